/* From residuals to rANS streams: a warp for each stream. */
#include "grades.cuh"

/* A table entry worked out. A state above `most` must give up a word first; zero means no such token. */
struct alignas(16) recipe {
    uint32_t most, reciprocal, frequency;
    uint16_t start, others;
};

struct write_tables {
    recipe of_token[WC_CONTEXTS + 1][WC_TOKENS];
};

WC_DEVICE recipe make_recipe(uint32_t entry, int precision) {
    uint32_t frequency = wc_entry_frequency(entry);
    if (!frequency)
        return {};
    return {(frequency << (32 - precision)) - 1, UINT32_MAX / frequency, frequency,
            (uint16_t)wc_entry_start(entry), (uint16_t)((1U << precision) - frequency)};
}

struct warp_writer {
    uint16_t *words;
    uint32_t front, state; /* words are written in front of those so far */

    __device__ __forceinline__ void spill(bool full) {
        unsigned votes = __ballot_sync(ALL_LANES, full);
        front -= __popc(votes);
        uint16_t *place = step_on(words, front + lanes_before(votes), sizeof *words);
        if (full)
            *place = (uint16_t)state;
        state = full ? state >> WC_WORD_BITS : state;
    }

    __device__ __forceinline__ void token(const recipe &made) {
        spill(state > made.most);
        /* The reciprocal was rounded down, so the quotient may be one short. */
        uint32_t quotient = __umulhi(state, made.reciprocal);
        quotient += state - quotient * made.frequency >= made.frequency;
        state += quotient * made.others + made.start;
    }

    __device__ __forceinline__ void bits(uint32_t value, int count) {
        spill(state >> WC_WORD_BITS >> (WC_WORD_BITS - count));
        state = state << count | value;
    }
};

WC_DEVICE recipe load_recipe(const recipe *from) {
    uint4 words = *(const uint4 *)from;
    return {words.x, words.y, words.z, (uint16_t)words.w, (uint16_t)(words.w >> 16)};
}

/* Escapes, and raw bits in several rounds. This is rare, and kept apart so that the loops stay small. */
static __device__ __noinline__ warp_writer write_long(warp_writer writer, const wc_gpu_chunk &chunk,
                                                      const recipe *recipes, int shift, int narrow,
                                                      const int16_t *place) {
    uint64_t code = code_at(chunk, place, narrow);
    wc_symbol symbol = wc_symbol_of(code, shift);
    if (!recipes[symbol.token].most)
        symbol = wc_escaped(code);
    int rounds = (warp_max(symbol.raw_count) + WC_WORD_BITS - 1) / WC_WORD_BITS;
#pragma unroll 1
    while (rounds--)
        writer.bits((uint16_t)(symbol.raw >> rounds * WC_WORD_BITS), wc_round_bits(symbol.raw_count, rounds));
    bool escaped = symbol.token == WC_ESCAPE;
    writer.bits(escaped ? symbol.raw_count : 0, escaped ? WC_LENGTH_BITS : 0);
    writer.token(recipes[symbol.token]);
    return writer;
}

/* For a band in which some lane needs raw bits. */
WC_DEVICE void write_more(warp_writer &writer, const wc_gpu_chunk &chunk, const write_tables &tables,
                          int grade, int narrow, const int16_t *place) {
    bool absent = narrow == WC_ABSENT;
    const recipe *recipes = tables.of_token[absent ? WC_IDLE : wc_context_of(grade)];
    int shift = absent ? 0 : wc_shift_of(grade), code = absent ? 0 : (int)wc_zigzag32(narrow);
    int token = wc_token_of((code >> min(shift, WC_WORD_BITS)) + 1), count = wc_token_bits(token) + shift;
    recipe made = load_recipe(recipes + token);
    bool rare = token == WC_ESCAPE || count > WC_WORD_BITS || narrow == WC_WIDE || !made.most;
    if (__builtin_expect(__any_sync(ALL_LANES, rare), 0)) {
        writer = write_long(writer, chunk, recipes, shift, narrow, place);
        return;
    }
    writer.bits(code - ((wc_token_rank(token) - 1) << shift), count);
    writer.token(made);
}

template <int BANDS>
WC_DEVICE void write_level(warp_writer &writer, const wc_gpu_chunk &chunk, const write_tables &tables,
                           const level_walk<BANDS> &walk) {

    group<BANDS> next(walk, walk.span.end - 1);
    for (uint32_t number = walk.span.end; number-- > walk.span.first;) {
        int grades[BANDS];
        group<BANDS> cells = next;
        if (walk.plain_sizes)
            cells.grade(chunk, walk, number, true, grades);
        else
            cells.grade(chunk, walk, number, false, grades);
        next = group<BANDS>(walk, number - (number > walk.span.first));
        WC_UNROLL
        for (int band = BANDS - 1; band >= 0; band--) {
            int narrow = cells.narrow[band];
            bool absent = narrow == WC_ABSENT;
            uint32_t code = wc_zigzag32(narrow);
            bool simple = absent || (code < WC_DIRECT_TOKENS - 1 && grades[band] < WC_FOLD);
            uint32_t at = absent || !simple ? WC_IDLE * WC_TOKENS : grades[band] * WC_TOKENS + code;
            recipe made = load_recipe(&tables.of_token[0][WC_ZERO_TOKEN] + at);
            if (__builtin_expect(__all_sync(ALL_LANES, simple && made.most), 1))
                writer.token(made);
            else
                write_more(writer, chunk, tables, grades[band], narrow, walk.residual(number, band));
        }
    }
}

__global__ void __launch_bounds__(STREAM_THREADS, 4) encode_streams(const wc_gpu_chunk *chunks) {
    __shared__ write_tables tables;
    const wc_gpu_chunk &chunk = chunks[blockIdx.y];
    if (blockIdx.x * STREAM_WARPS >= chunk.streams)
        return;
    for (int context = threadIdx.x / WC_TOKENS, token = threadIdx.x % WC_TOKENS; context <= WC_CONTEXTS;
         context += STREAM_THREADS / WC_TOKENS)
        tables.of_token[context][token] =
            make_recipe(__ldg(&chunk.tables->entry[context][token]),
                        context < chunk.sharp ? WC_SHARP_PRECISION : WC_PRECISION);
    __syncthreads();
    uint32_t stream = blockIdx.x * STREAM_WARPS + warp_number();
    if (uniform(stream >= chunk.streams))
        return;

    /* No stream comes near 2^32 words, though the room for one may. */
    wc_gpu_part part = chunk.parts[stream];
    uint32_t room = (uint32_t)WC_MIN(part.size / 2, UINT32_MAX);
    warp_writer writer = {(uint16_t *)(part.bytes + part.size) - room, room, WC_STATE_FLOOR};
    if (find_activity(chunk, stream, 0, 1)) {
        for (int index = 0, levels = uniform(chunk.levels); index < levels; index++)
            walk_level(chunk, index, stream,
                       [&](const auto &walk) { write_level(writer, chunk, tables, walk); });
        writer.front -= WC_STATE_BYTES / 2;
        writer.words[writer.front + 2 * lane_number()] = (uint16_t)writer.state;
        writer.words[writer.front + 2 * lane_number() + 1] = (uint16_t)(writer.state >> WC_WORD_BITS);
    }
    if (lane_number() == 0)
        chunk.sizes[stream] = 2 * (uint64_t)(room - writer.front);
}

void wc_launch_stream_encode(const wc_gpu_batch *batch) {
    dim3 grid = stream_grid(batch, STREAM_WARPS);
    if (grid.x)
        encode_streams<<<grid, STREAM_THREADS, 0, batch->stream>>>(batch->chunks);
}
