/* From residuals to rANS streams: a warp for each stream. */
#include "contexts.cuh"
#include "warp_writer.cuh"

/* Most residuals are a token and no more, and are looked up as they are. */
enum {
    SMALL_REACH = WC_DIRECT_TOKENS / 2 - 1
};

struct write_tables {
    token_code of_token[WC_CONTEXTS + 1][WC_TOKENS];
    token_code of_small[WC_FOLD][2 * SMALL_REACH + 1];
};

WC_DEVICE token_code load_token_code(const token_code *from) {
    uint4 words = *(const uint4 *)from;
    return {words.x, words.y, words.z, (uint16_t)words.w, (uint16_t)(words.w >> 16)};
}

/* Any residual, with escapes and raw bits in several rounds. It is kept apart so that the loops stay small.
 */
static __device__ __noinline__ warp_writer write_any(warp_writer writer, const wc_gpu_chunk &chunk,
                                                     const write_tables &tables, int fine_context,
                                                     const int16_t *place) {
    int narrow = *place;
    const token_code *token_codes =
        tables.of_token[narrow == WC_ABSENT ? WC_IDLE : wc_context_of(fine_context)];
    uint64_t code = code_at(chunk, place, narrow);
    wc_symbol symbol = wc_symbol_of(code, narrow == WC_ABSENT ? 0 : wc_shift_of(fine_context));
    if (!token_codes[symbol.token].most)
        symbol = wc_escaped(code);
    int rounds = (uniform(warp_max(symbol.raw_count)) + WC_WORD_BITS - 1) / WC_WORD_BITS;
#pragma unroll 1
    while (rounds--)
        writer.bits((uint16_t)(symbol.raw >> rounds * WC_WORD_BITS), wc_round_bits(symbol.raw_count, rounds));
    bool escaped = symbol.token == WC_ESCAPE;
    writer.bits(escaped ? symbol.raw_count : 0, escaped ? WC_LENGTH_BITS : 0);
    writer.token(token_codes[symbol.token]);
    return writer;
}

/* The next three have no branches. They return false if the residual is not
 * for them after all, and what they wrote must then be dropped. */
WC_DEVICE bool write_small(warp_writer &writer, const write_tables &tables, int fine_context, int narrow,
                           bool absent) {
    token_code made = load_token_code(absent ? &tables.of_token[WC_IDLE][WC_ZERO_TOKEN]
                                             : &tables.of_small[fine_context][SMALL_REACH] + narrow);
    writer.token(made);
    return made.most;
}

WC_DEVICE bool write_usual(warp_writer &writer, const write_tables &tables, int fine_context, int narrow,
                           bool absent) {
    int shift = absent ? 0 : max((fine_context - WC_FOLD + 2) >> 1, 0);
    uint32_t biased = (absent ? 0 : wc_zigzag32(narrow)) + __funnelshift_lc(0, 1, shift);
    int rank = (int)__funnelshift_rc(biased, 0, shift), token = wc_token_of(rank);
    int count = wc_token_bits(token) + shift;
    token_code made =
        load_token_code(&tables.of_token[absent ? WC_IDLE : wc_context_of(fine_context)][token]);
    writer.bits(biased & (__funnelshift_lc(0, 1, count) - 1), count % 32);
    writer.token(made);
    return made.most && token != WC_ESCAPE && count <= WC_WORD_BITS && narrow != WC_WIDE;
}

WC_DEVICE bool write_wide(warp_writer &writer, const write_tables &tables, int fine_context, int residual,
                          bool absent) {
    int shift = absent ? 0 : max((fine_context - WC_FOLD + 2) >> 1, 0);
    uint32_t code = absent ? 0 : wc_zigzag32(residual);
    int token = wc_token_of((int)min(__funnelshift_rc(code, 0, shift), WC_TOKEN_REACH) + 1);
    const token_code *token_codes = tables.of_token[absent ? WC_IDLE : wc_context_of(fine_context)];
    token = token_codes[token].most ? token : WC_ESCAPE;
    bool escaped = token == WC_ESCAPE;
    int count = escaped ? 32 - __clz(code) : wc_token_bits(token) + shift;
    uint32_t raw = escaped ? code : code - __funnelshift_lc(0, wc_token_rank(token) - 1, shift);
    writer.bits(raw >> WC_WORD_BITS, wc_round_bits(count, 1));
    writer.bits((uint16_t)raw, wc_round_bits(count, 0));
    writer.bits(escaped ? count : 0, escaped ? WC_LENGTH_BITS : 0);
    writer.token(load_token_code(token_codes + token));
    return count <= 2 * WC_WORD_BITS;
}

template <bool MARKED, int BANDS>
WC_DEVICE bool write_group(warp_writer &writer, const write_tables &tables, const group<BANDS, true> &cells,
                           const int fine_contexts[BANDS]) {
    bool written = true;
    WC_UNROLL
    for (int band = BANDS - 1; band >= 0; band--) {
        int narrow = cells.narrow[band];
        written &= write_wide(writer, tables, fine_contexts[band],
                              narrow == WC_WIDE ? cells.wide[band] : narrow, narrow == WC_ABSENT);
    }
    return __all_sync(ALL_LANES, written);
}

template <bool MARKED, int BANDS>
WC_DEVICE bool write_group(warp_writer &writer, const write_tables &tables, const group<BANDS, false> &cells,
                           const int fine_contexts[BANDS]) {
    const int *narrow = cells.narrow;
    unsigned large = 0;
    for (int band = 0; band < BANDS; band++) {
        bool small = (uint32_t)narrow[band] + SMALL_REACH <= 2 * SMALL_REACH && fine_contexts[band] < WC_FOLD;
        large |= small || (MARKED && narrow[band] == WC_ABSENT) ? 0 : 1 << band;
    }
    large = warp_any_bits(large);
    bool written = true;
    auto write_bands = [&](unsigned usual) {
        WC_UNROLL
        for (int band = BANDS - 1; band >= 0; band--) {
            bool absent = MARKED && narrow[band] == WC_ABSENT;
            written &= usual >> band & 1
                           ? write_usual(writer, tables, fine_contexts[band], narrow[band], absent)
                           : write_small(writer, tables, fine_contexts[band], narrow[band], absent);
        }
    };
    /* Under a tight bound nearly all are large, and without branches between them the bands overlap. */
    if (__popc(large) >= BANDS - 1 && large)
        write_bands(~0U);
    else
        write_bands(large);
    return __all_sync(ALL_LANES, written);
}

template <bool MARKED, bool WIDE, int BANDS>
WC_DEVICE void write_level(warp_writer &writer, const wc_gpu_chunk &chunk, const write_tables &tables,
                           const level_walk<BANDS> &walk) {
    group<BANDS, WIDE> next(walk, walk.span.end - 1);
    for (uint32_t number = walk.span.end; number-- > walk.span.first;) {
        int fine_contexts[BANDS];
        group<BANDS, WIDE> cells = next;
        if (!MARKED)
            cells.find_contexts(chunk, walk, number, ALL_PRESENT, fine_contexts);
        else if (!WIDE && walk.plain_sizes)
            cells.find_contexts(chunk, walk, number, PLAIN_SIZES, fine_contexts);
        else
            cells.find_contexts(chunk, walk, number, ANY_SIZES, fine_contexts);
        next = group<BANDS, WIDE>(walk, number - (number > walk.span.first));
        warp_writer tried = writer;
        if (__builtin_expect(write_group<MARKED, BANDS>(tried, tables, cells, fine_contexts), 1)) {
            writer = tried;
            continue;
        }
        __syncwarp();
        WC_UNROLL
        for (int band = BANDS - 1; band >= 0; band--) {
            tried = write_any(writer, chunk, tables, fine_contexts[band], walk.residual(number, band));
            writer.front = uniform(tried.front);
            writer.state = tried.state;
        }
    }
}

WC_DEVICE void make_tables(write_tables &tables, const wc_gpu_chunk &chunk) {
    for (int context = threadIdx.x / WC_TOKENS, token = threadIdx.x % WC_TOKENS; context <= WC_CONTEXTS;
         context += STREAM_THREADS / WC_TOKENS) {
        token_code made = make_token_code(__ldg(&chunk.tables->entry[context][token]),
                                          context < chunk.sharp ? WC_SHARP_PRECISION : WC_PRECISION);
        tables.of_token[context][token] = made;
        if (context < WC_FOLD && token != WC_ESCAPE && token < WC_DIRECT_TOKENS)
            tables.of_small[context][SMALL_REACH + wc_unzigzag32(token - 1)] = made;
    }
}

template <bool WIDE>
__global__ void __launch_bounds__(STREAM_THREADS, WIDE ? 2 : 3) encode_streams(const wc_gpu_chunk *chunks) {
    __shared__ write_tables tables;
    const wc_gpu_chunk &chunk = chunks[blockIdx.x];
    if (blockIdx.y * STREAM_WARPS >= chunk.streams || wc_is_mostly_wide(&chunk, true) != WIDE)
        return;
    make_tables(tables, chunk);
    __syncthreads();
    uint32_t stream = blockIdx.y * STREAM_WARPS + warp_number();
    if (uniform(stream >= chunk.streams))
        return;

    /* No stream comes near 2^32 words, though the room for one may. */
    wc_gpu_part part = chunk.parts[stream];
    uint32_t room = (uint32_t)WC_MIN(part.size / 2, UINT32_MAX);
    warp_writer writer = {(uint16_t *)(part.bytes + part.size) - room, room, WC_STATE_FLOOR, lanes_before()};
    const write_tables &lookup = shared_at<write_tables>(shared_address(&tables));
    if (find_activity<WIDE>(chunk, stream, 0, 1)) {
        for (int index = 0, levels = uniform(chunk.levels); index < levels; index++)
            walk_level(chunk, index, stream, [&](const auto &walk) {
                if (WIDE || uniform(walk.lags.ragged || !walk.plain_sizes))
                    write_level<true, WIDE>(writer, chunk, lookup, walk);
                else
                    write_level<false, WIDE>(writer, chunk, lookup, walk);
            });
        writer.finish();
    }
    if (lane_number() == 0)
        chunk.sizes[stream] = 2 * (uint64_t)(room - writer.front);
}

void wc_launch_stream_encode(const wc_gpu_batch *batch) {
    launch_streams(batch, true, {encode_streams<false>, encode_streams<true>});
}
