/* From a rANS stream to residuals. */
#include "group.h"

typedef struct tokens {
    _Alignas(64) int32_t context[WC_LANES];
    int32_t token[WC_LANES], shift[WC_LANES], count[WC_LANES], bits[WC_LANES];
} tokens;

/* The general path: escapes, and raw bits in several rounds. Returns whether a residual is wide. */
static bool read_any_band(lane_reader *reader, tokens *band, const wc_work *work, size_t slot, bool doubles) {
    int length[WC_LANES], longest = 0;
    uint64_t raw[WC_LANES] = {0};
    for (int lane = 0; lane < WC_LANES; lane++)
        band->count[lane] = band->token[lane] == WC_ESCAPE ? WC_LENGTH_BITS : 0;
    lanes_read_bits(reader, band->count, band->bits);
    for (int lane = 0; lane < WC_LANES; lane++) {
        length[lane] = band->token[lane] == WC_ESCAPE ? WC_MIN(band->bits[lane], 64)
                                                      : wc_raw_count(band->token[lane], band->shift[lane]);
        longest = WC_MAX(longest, length[lane]);
    }
    for (int round = 0; round * WC_WORD_BITS < longest; round++) {
        for (int lane = 0; lane < WC_LANES; lane++)
            band->count[lane] = wc_round_bits(length[lane], round);
        lanes_read_bits(reader, band->count, band->bits);
        for (int lane = 0; lane < WC_LANES; lane++)
            raw[lane] |= (uint64_t)band->bits[lane] << round * WC_WORD_BITS;
    }
    bool wide = false;
    for (int lane = 0; lane < WC_LANES; lane++) {
        int64_t residual = wc_unzigzag64(wc_code_of(band->token[lane], band->shift[lane], raw[lane]));
        int narrow = band->context[lane] == WC_IDLE ? WC_ABSENT
                     : wc_is_narrow(residual)       ? (int)residual
                                                    : WC_WIDE;
        work->residuals[slot + lane] = (int16_t)narrow;
        if (narrow == WC_WIDE)
            wc_store_wide(work->wide, slot + lane, doubles, residual);
        wide |= narrow == WC_WIDE;
    }
    return wide;
}

/* Adds the raw bits to the tokens' ranks, unless some lane needs the general path. */
WC_INLINE bool read_short_ranks(lane_reader *reader, const group *cells, tokens *band) {
    int32_t rare = 0;
    FOR_LANES (lane) {
        int32_t shift = wc_shift_of(cells->grade[lane]);
        band->shift[lane] = band->context[lane] == WC_IDLE ? 0 : shift;
        band->count[lane] = wc_token_bits(band->token[lane]) + band->shift[lane];
        /* A rank has up to five bits above its raw ones, and must stay below 2^15. */
        rare |= (band->token[lane] == WC_ESCAPE) | (band->count[lane] > 10) ? 1 : 0;
    }
    if (rare)
        return false;
    lanes_read_bits(reader, band->count, band->bits);
    FOR_LANES (lane) {
        band->token[lane] =
            ((wc_token_rank(band->token[lane]) - 1) << band->shift[lane]) + band->bits[lane] + 1;
    }
    return true;
}

/* Where `marked`, the residuals already say which points are absent. */
WC_INLINE void read_band(lane_reader *reader, const wc_slot_table *table, group *cells, const wc_work *work,
                         size_t slot, bool marked, bool doubles, bool *wide) {
    int16_t *restrict residuals = work->residuals + slot;
    tokens band;
    FOR_LANES (lane) {
        int32_t context = wc_context_of(cells->grade[lane]);
        band.context[lane] = marked && residuals[lane] == WC_ABSENT ? WC_IDLE : context;
    }
    lanes_read_tokens(reader, table, band.context, band.token);

    uint32_t large = 0;
    FOR_LANES (lane) {
        /* Reaches 32 for an escape, a token with raw bits, or a folded context. */
        uint32_t excess = (uint32_t)(band.token[lane] | (band.token[lane] - 1) |
                                     (cells->grade[lane] + WC_DIRECT_TOKENS - WC_FOLD));
        large |= excess;
    }
    if (large >= WC_DIRECT_TOKENS && !read_short_ranks(reader, cells, &band)) {
        *wide |= read_any_band(reader, &band, work, slot, doubles);
        add_any_sizes(cells, work, slot, doubles);
        return;
    }
    FOR_LANES (lane) {
        int32_t residual = wc_unzigzag32((uint32_t)band.token[lane] - 1);
        bool absent = marked && band.context[lane] == WC_IDLE;
        float passed_on = wc_absent_size(cells->expectation[lane], cells->carry),
              size = wc_narrow_size(residual);
        residuals[lane] = (int16_t)(absent ? WC_ABSENT : residual);
        cells->so_far[lane] += absent ? passed_on : size;
    }
}

/* An empty stream stands for residuals that are all zero. Marked levels have been cleared already. */
static void clear_stream(const wc_plan *plan, const wc_work *work, uint32_t stream, int finest) {
    for (int index = finest; index < plan->layout.levels; index++) {
        const wc_level *level = &plan->layout.level[index];
        wc_span span = wc_stream_span(level, plan->stream_groups, stream);
        for (int band = 0; !wc_is_marked(plan, level) && band < level->bands; band++)
            memset(work->residuals + first_slot(level, band, span.first), 0,
                   (size_t)(span.end - span.first) * WC_LANES * sizeof *work->residuals);
    }
}

static bool decode_stream(const wc_plan *plan, const wc_work *work, uint32_t stream,
                          const wc_slot_table *table, const uint8_t *bytes, size_t size, int finest,
                          bool *wide) {
    if (!size) {
        clear_stream(plan, work, stream, finest);
        return true;
    }
    lane_reader reader = {.bytes = bytes, .size = size, .position = WC_STATE_BYTES};
    memcpy(reader.state, bytes, WC_STATE_BYTES);
    bool sound = true, doubles = wc_is_double(plan->type);
    for (int lane = 0; lane < WC_LANES; lane++)
        sound &= reader.state[lane] >= WC_STATE_FLOOR;
    group cells;
    for (int index = plan->layout.levels; sound && index--;) {
        const wc_level *level = &plan->layout.level[index];
        wc_span span = wc_stream_span(level, plan->stream_groups, stream);
        if (index < finest && span.first < span.end)
            return true;
        for (uint32_t number = span.first; number < span.end && reader.position <= size; number++) {
            open_group(&cells, plan, work, index, span, number);
            for (int band = 0; band < level->bands; band++) {
                size_t slot = first_slot(level, band, number);
                grade_band(&cells, plan->scales[index].band[band]);
                if (wc_is_marked(plan, level))
                    read_band(&reader, table, &cells, work, slot, true, doubles, wide);
                else
                    read_band(&reader, table, &cells, work, slot, false, doubles, wide);
            }
            close_group(&cells);
        }
        sound = reader.position <= size;
    }
    for (int lane = 0; lane < WC_LANES; lane++)
        sound &= reader.state[lane] == WC_STATE_FLOOR;
    return sound && reader.position == size;
}
