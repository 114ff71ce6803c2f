/* From residuals to measures, histograms and rANS streams. */
#include "group.h"

WC_INLINE bool any_wide(const int16_t *residuals) {
    int16_t found = 0;
    FOR_LANES (lane) {
        found |= residuals[lane] == WC_WIDE ? 1 : 0;
    }
    return found;
}

static void measure_group(const wc_plan *plan, const wc_work *work, size_t slot, wc_band_sums *sums) {
    const int16_t *residuals = work->residuals + slot;
    int32_t present = 0, size = 0;
    FOR_LANES (lane) {
        int32_t residual = residuals[lane];
        present += residual != WC_ABSENT ? 1 : 0;
        size += (residual < 0 ? -residual : residual) & 0x7FFF;
    }
    sums->present += (unsigned)present;
    sums->size += (unsigned)size;
    for (int lane = 0; plan->quantizer.wide && lane < WC_LANES; lane++)
        if (residuals[lane] == WC_WIDE) {
            sums->wide++;
            sums->wide_bits += wc_wide_bits(wc_load_wide(work->wide, slot + lane, wc_is_double(plan->type)));
        }
}

static void measure(const wc_plan *plan, const wc_work *work, wc_measures *measures) {
    for (int index = 0; index < plan->layout.levels; index++) {
        const wc_level *level = &plan->layout.level[index];
        memset(measures->band[index], 0, sizeof measures->band[index]);
        for (int band = 0; band < level->bands; band++)
            for (uint32_t number = 0; number < level->groups; number += wc_group_stride(level))
                measure_group(plan, work, first_slot(level, band, number), &measures->band[index][band]);
    }
}

static bool grade_stream(const wc_plan *plan, const wc_work *work, uint32_t stream, int16_t *grades) {
    _Alignas(64) int16_t nonzero[WC_LANES] = {0};
    group cells;
    for (int index = plan->layout.levels; index--;) {
        const wc_level *level = &plan->layout.level[index];
        wc_span span = wc_stream_span(level, plan->stream_groups, stream);
        for (uint32_t number = span.first; number < span.end; number++) {
            open_group(&cells, plan, work, index, span, number);
            for (int band = 0; band < level->bands; band++) {
                size_t slot = first_slot(level, band, number);
                const int16_t *residuals = work->residuals + slot;
                grade_band(&cells, plan->scales[index].band[band]);
                FOR_LANES (lane) {
                    grades[slot + lane] = (int16_t)cells.grade[lane];
                    nonzero[lane] |= residuals[lane] & 0x7FFF;
                }
                if (plan->quantizer.wide && any_wide(residuals))
                    add_any_sizes(&cells, work, slot, wc_is_double(plan->type));
                else
                    add_narrow_sizes(&cells, residuals);
            }
            close_group(&cells);
        }
    }
    int found = 0;
    for (int lane = 0; lane < WC_LANES; lane++)
        found |= nonzero[lane];
    return found;
}

/* What one band of a group sends. */
typedef struct symbols {
    _Alignas(64) int32_t context[WC_LANES];
    int32_t token[WC_LANES], raw_count[WC_LANES], raw[WC_LANES];
    uint32_t entry[WC_LANES];
} symbols;

enum {
    RARE = 1 << 16
}; /* set among the raw counts if some lane needs the general path */

/* Returns the OR of the raw counts. */
WC_INLINE int32_t narrow_symbols(symbols *restrict band, const int16_t *residuals, const int16_t *grades) {
    int32_t large = 0;
    FOR_LANES (lane) {
        int32_t residual = residuals[lane], grade = grades[lane];
        bool absent = residual == WC_ABSENT;
        band->context[lane] = absent ? WC_IDLE : wc_context_of(grade);
        band->token[lane] = absent ? WC_ZERO_TOKEN : (int32_t)wc_zigzag32(residual) + 1;
        int32_t excess = band->token[lane] | (grade + WC_DIRECT_TOKENS - WC_FOLD);
        large |= excess;
    }
    if (large < WC_DIRECT_TOKENS)
        return 0;
    int32_t counts = 0;
    FOR_LANES (lane) {
        int32_t code = band->token[lane] - 1, grade = grades[lane];
        int32_t shift = band->context[lane] == WC_IDLE ? 0 : WC_MIN(wc_shift_of(grade), WC_WORD_BITS);
        int32_t token = wc_token_of((code >> shift) + 1);
        band->token[lane] = token;
        band->raw_count[lane] = wc_token_bits(token) + shift;
        band->raw[lane] = code - ((wc_token_rank(token) << shift) - (1 << shift));
        bool rare =
            (token == WC_ESCAPE) | (band->raw_count[lane] >= WC_WORD_BITS) | (code > 2 * WC_NARROW_MAX);
        counts |= rare ? RARE : band->raw_count[lane];
    }
    return counts;
}

WC_INLINE uint64_t code_at(const wc_plan *plan, const wc_work *work, size_t slot) {
    return wc_slot_code(work->residuals[slot], work->wide, slot, wc_is_double(plan->type));
}

static void tally_band(const wc_plan *plan, const wc_work *work, const int16_t *grades, size_t slot,
                       int64_t weight, wc_histogram *histogram) {
    symbols band;
    int32_t counts = narrow_symbols(&band, work->residuals + slot, grades + slot);
    for (int lane = 0; lane < WC_LANES; lane++) {
        if (band.context[lane] == WC_IDLE)
            continue;
        wc_symbol symbol = {band.token[lane], counts ? band.raw_count[lane] : 0, 0};
        if (counts & RARE)
            symbol = wc_symbol_of(code_at(plan, work, slot + lane), wc_shift_of(grades[slot + lane]));
        histogram->count[band.context[lane]][symbol.token] += weight;
        if (counts)
            histogram->raw_bits += symbol.raw_count * weight;
    }
}

static void tally(const wc_plan *plan, const wc_work *work, const int16_t *grades, wc_histogram *histogram) {
    for (int index = 0; index < plan->layout.levels; index++) {
        const wc_level *level = &plan->layout.level[index];
        uint32_t stride = wc_group_stride(level);
        histogram->thinned += stride > 1;
        for (int band = 0; band < level->bands; band++)
            for (uint32_t number = 0; number < level->groups; number += stride)
                tally_band(plan, work, grades, first_slot(level, band, number), stride, histogram);
    }
}

/* The general path: escapes, and raw bits in several rounds. A decoder meets all this in reverse. */
static void write_any_band(lane_writer *writer, const wc_plan *plan, const wc_work *work, size_t slot,
                           const int16_t *grades, const wc_tables *tables, symbols *band) {
    wc_symbol symbol[WC_LANES];
    int longest = 0, escapes = 0;
    for (int lane = 0; lane < WC_LANES; lane++) {
        uint64_t code = code_at(plan, work, slot + lane);
        const uint32_t *entries = tables->entry[band->context[lane]];
        symbol[lane] =
            wc_symbol_of(code, band->context[lane] == WC_IDLE ? 0 : wc_shift_of(grades[slot + lane]));
        if (!wc_entry_frequency(entries[symbol[lane].token]))
            symbol[lane] = wc_escaped(code);
        band->entry[lane] = entries[symbol[lane].token];
        longest = WC_MAX(longest, symbol[lane].raw_count);
        escapes += symbol[lane].token == WC_ESCAPE;
    }
    for (int round = (longest + WC_WORD_BITS - 1) / WC_WORD_BITS; round--;) {
        for (int lane = 0; lane < WC_LANES; lane++) {
            band->raw_count[lane] = wc_round_bits(symbol[lane].raw_count, round);
            band->raw[lane] = (uint16_t)(symbol[lane].raw >> round * WC_WORD_BITS);
        }
        lanes_write_bits(writer, band->raw_count, band->raw);
    }
    if (!escapes)
        return;
    for (int lane = 0; lane < WC_LANES; lane++) {
        bool escaped = symbol[lane].token == WC_ESCAPE;
        band->raw_count[lane] = escaped ? WC_LENGTH_BITS : 0;
        band->raw[lane] = escaped ? symbol[lane].raw_count : 0;
    }
    lanes_write_bits(writer, band->raw_count, band->raw);
}

static size_t encode_stream(const wc_plan *plan, const wc_work *work, uint32_t stream, const int16_t *grades,
                            const wc_tables *tables, uint8_t *end) {
    lane_writer writer;
    writer.front = end;
    FOR_LANES (lane) {
        writer.state[lane] = WC_STATE_FLOOR;
    }
    symbols band;
    for (int index = 0; index < plan->layout.levels; index++) {
        const wc_level *level = &plan->layout.level[index];
        wc_span span = wc_stream_span(level, plan->stream_groups, stream);
        for (uint32_t number = span.end; number-- > span.first;)
            for (int order = level->bands; order--;) {
                size_t slot = first_slot(level, order, number);
                int32_t counts = narrow_symbols(&band, work->residuals + slot, grades + slot);
                if (counts & RARE || lanes_look_up(tables, band.context, band.token, band.entry))
                    write_any_band(&writer, plan, work, slot, grades, tables, &band);
                else if (counts)
                    lanes_write_bits(&writer, band.raw_count, band.raw);
                lanes_write_tokens(&writer, tables->sharp, band.context, band.entry);
            }
    }
    writer.front -= WC_STATE_BYTES;
    memcpy(writer.front, writer.state, WC_STATE_BYTES);
    return (size_t)(end - writer.front);
}
