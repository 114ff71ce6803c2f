/* From rANS streams to residuals: a warp for each stream. */
#include "group.cuh"

/* The lanes hold the next 64 words between them, and have asked for 32 more. Past the end they get zeros. */
struct warp_reader {
    const uint8_t *bytes;
    uint32_t words, fetched, taken; /* `taken` counts in the window */
    uint32_t window, coming, state;

    __device__ __forceinline__ uint32_t fetch() {
        size_t at = fetched + lane_number();
        fetched += WC_LANES;
        return at < words ? __ldg(bytes + 2 * at) | __ldg(bytes + 2 * at + 1) << 8 : 0;
    }

    __device__ __forceinline__ explicit warp_reader(const wc_gpu_part &part)
        : bytes(part.bytes), words((uint32_t)(part.size / 2)), fetched(WC_STATE_BYTES / 2), taken(0),
          state(0) {
        for (int byte = 0; byte < 4; byte++)
            state |= (uint32_t)bytes[4 * lane_number() + byte] << 8 * byte;
        window = fetch();
        window |= fetch() << WC_WORD_BITS;
        coming = fetch();
    }

    __device__ __forceinline__ uint32_t position() const {
        return fetched - 3 * WC_LANES + taken;
    }

    __device__ __forceinline__ void refill() {
        bool low = state < WC_STATE_FLOOR;
        unsigned votes = __ballot_sync(ALL_LANES, low), at = taken + lanes_before(votes);
        uint32_t both = __shfl_sync(ALL_LANES, window, at);
        if (low)
            state = __byte_perm(both, state, at < WC_LANES ? 0x5410 : 0x5432);
        taken += __popc(votes);
        if (__builtin_expect(taken >= WC_LANES, 0)) {
            window = __byte_perm(window, coming, 0x5432);
            coming = fetch();
            taken -= WC_LANES;
        }
    }

    __device__ __forceinline__ int token(const wc_gpu_tables &tables, int sharp, int context) {
        int precision = context < sharp ? WC_SHARP_PRECISION : WC_PRECISION;
        uint32_t rest = state >> precision, slot = state - (rest << precision);
        int found = tables.token[context][min(slot, WC_SLOTS - 1)];
        uint32_t entry = tables.entry[context][found];
        state = wc_entry_frequency(entry) * rest + slot - wc_entry_start(entry);
        refill();
        return found;
    }

    __device__ __forceinline__ uint32_t bits(int count) {
        uint32_t value = state & ((1U << count) - 1);
        state >>= count;
        refill();
        return value;
    }

    /* The general path: escapes, and raw bits in several rounds. */
    __device__ __forceinline__ int64_t residual(int token, int shift) {
        int length = wc_raw_count(token, shift);
        if (__any_sync(ALL_LANES, token == WC_ESCAPE)) {
            int given = (int)bits(token == WC_ESCAPE ? WC_LENGTH_BITS : 0);
            length = token == WC_ESCAPE ? min(given, 64) : length;
        }
        uint64_t raw = 0;
#pragma unroll 1
        for (int round = 0; __any_sync(ALL_LANES, round * WC_WORD_BITS < length); round++)
            raw |= (uint64_t)bits(wc_round_bits(length, round)) << round * WC_WORD_BITS;
        return wc_unzigzag64(wc_code_of(token, shift, raw));
    }
};

template <int BANDS, bool MARKED>
WC_DEVICE void read_level(warp_reader &reader, const wc_gpu_tables &tables, const level_walk<BANDS> &walk) {
    const wc_gpu_chunk &chunk = walk.chunk;
    int sharp = chunk.sharp;
    for (uint32_t number = walk.span.first; number < walk.span.end; number++) {
        float surroundings = walk.surroundings(number), so_far = 0;
        uint32_t absences = MARKED ? absent_bands<BANDS>(chunk, walk.level, number, chunk.segments) : 0;
        WC_UNROLL
        for (int band = 0; band < BANDS; band++) {
            bool absent = absences >> band & 1;
            float expectation = wc_expectation(surroundings, so_far, walk.scale[band]);
            int grade = wc_grade(expectation), context = absent ? WC_IDLE : wc_context_of(grade);
            int token = reader.token(tables, sharp, context), narrow = wc_unzigzag32(token - 1);
            float size = wc_narrow_size(narrow);
            bool simple = absent || ((unsigned)token - 1 < WC_DIRECT_TOKENS - 1 && grade < WC_FOLD);
            if (__builtin_expect(!__all_sync(ALL_LANES, simple), 0)) {
                int64_t residual = reader.residual(token, absent ? 0 : wc_shift_of(grade));
                narrow = wc_is_narrow(residual) ? (int)residual : WC_WIDE;
                size = wc_narrow_size(narrow);
                if (narrow == WC_WIDE) {
                    bool doubles = wc_is_double(chunk.type);
                    wc_store_wide(chunk.work.wide, walk.slot(number, band), doubles, residual);
                    size = wc_wide_size(doubles ? residual : (int32_t)residual, expectation);
                }
            }
            walk.residual(number, band) = (int16_t)(absent ? WC_ABSENT : narrow);
            so_far += absent ? wc_absent_size(expectation) : size;
        }
        walk.activity[number * WC_LANES] = so_far;
        __syncwarp();
    }
}

/* An empty stream stands for residuals that are all zero. */
template <int BANDS> WC_DEVICE void clear_level(const level_walk<BANDS> &walk) {
    for (uint32_t number = walk.span.first; number < walk.span.end; number++) {
        uint32_t absences =
            walk.chunk.segments ? absent_bands<BANDS>(walk.chunk, walk.level, number, true) : 0;
        for (int band = 0; band < BANDS; band++)
            walk.residual(number, band) = absences >> band & 1 ? WC_ABSENT : 0;
    }
}

WC_DEVICE void clear_stream(const wc_gpu_chunk &chunk, uint32_t stream) {
    for (int index = chunk.finest; index < chunk.levels; index++) {
        wc_span span = wc_stream_span(chunk.level + index, chunk.stream_groups, stream);
        with_bands(chunk.level[index],
                   [&](auto bands) { clear_level(level_walk<bands.value>(chunk, index, span)); });
    }
}

WC_DEVICE bool read_stream(const wc_gpu_chunk &chunk, const wc_gpu_tables &tables, uint32_t stream) {
    warp_reader reader(chunk.parts[stream]);
    bool sound = __all_sync(ALL_LANES, reader.state >= WC_STATE_FLOOR);
    for (int index = chunk.levels; sound && index--;) {
        const wc_level &level = chunk.level[index];
        wc_span span = wc_stream_span(&level, chunk.stream_groups, stream);
        if (span.first == span.end)
            continue;
        if (index < chunk.finest)
            return true;
        with_bands(level, [&](auto bands) {
            level_walk<bands.value> walk(chunk, index, span);
            if (level.ragged || chunk.segments)
                read_level<bands.value, true>(reader, tables, walk);
            else
                read_level<bands.value, false>(reader, tables, walk);
        });
        sound = reader.position() <= reader.words;
    }
    return sound && reader.state == WC_STATE_FLOOR && reader.position() == reader.words;
}

__global__ void __launch_bounds__(STREAM_THREADS, 4) decode_streams(const wc_gpu_chunk *chunks) {
    __shared__ __align__(16) wc_gpu_tables tables;
    const wc_gpu_chunk &chunk = chunks[blockIdx.y];
    if (blockIdx.x * STREAM_WARPS >= chunk.streams)
        return;
    for (unsigned at = threadIdx.x; at < sizeof tables / sizeof(uint4); at += STREAM_THREADS)
        ((uint4 *)&tables)[at] = ((const uint4 *)chunk.tables)[at];
    __syncthreads();
    uint32_t stream = stream_number();
    if (stream >= chunk.streams)
        return;
    if (!chunk.parts[stream].size)
        clear_stream(chunk, stream);
    else if (!read_stream(chunk, tables, stream))
        *chunk.damaged = 1;
}

void wc_launch_stream_decode(const wc_gpu_batch *batch) {
    dim3 grid = stream_grid(batch);
    if (grid.x)
        decode_streams<<<grid, STREAM_THREADS, 0, batch->stream>>>(batch->chunks);
}
