/* From rANS streams to residuals: a warp for each stream. */
#include "group.cuh"

/* A bit for each band in which a cell has no point, or one that is stored exactly. */
static __device__ __noinline__ uint32_t absent_bands(const wc_gpu_chunk &chunk, const wc_level &level,
                                                     uint32_t number) {
    uint32_t cell[3], absent = 0;
    unfold(number * WC_LANES + lane_number(), level.cells[1], level.cells[2], cell);
    if (cell[0] >= level.cells[0])
        return ~0U;
    /* The bands that are odd along the last, the middle and the first of the halved axes. */
    uint32_t odd_bands = 0x786655;
    for (int axis = 2; axis >= 0; axis--)
        if (wc_has_axis(level.axes, axis)) {
            absent |= cell[axis] >= level.size[axis] / 2 ? odd_bands & 0xFF : 0;
            odd_bands >>= 8;
        }
#pragma unroll 1
    for (int band = 0; chunk.segments && level.masked && band < level.bands; band++) {
        int parity = wc_band_parity(level.axes, band);
        uint32_t z = wc_coordinate(&level, parity, 0, cell[0]), y = wc_coordinate(&level, parity, 1, cell[1]);
        uint32_t x = wc_coordinate(&level, parity, 2, cell[2]);
        if (z < chunk.extent[0] && y < chunk.extent[1] && x < chunk.extent[2])
            absent |= (uint32_t)wc_mask_bit(chunk.work.mask + wc_mask_row(chunk.extent, z, y), x) << band;
    }
    return absent;
}

/* A table entry with its token worked out: the residual in the low half of `meaning`, under the top half of
 * its size as a float. A token that needs more bits has a negative size, and itself for a residual. */
struct alignas(8) reading {
    uint16_t frequency, start;
    int32_t meaning;
};

struct read_tables {
    alignas(16) uint8_t token[WC_CONTEXTS + 1][WC_SLOTS];
    reading of_token[WC_CONTEXTS + 1][WC_TOKENS];
};

WC_DEVICE reading make_reading(int context, int token, uint32_t entry) {
    int residual = context == WC_IDLE ? WC_ABSENT : wc_unzigzag32(token - 1);
    uint32_t size = context == WC_IDLE ? 0 : wc_float_bits(wc_narrow_size(residual));
    bool simple = context == WC_IDLE || (context < WC_FOLD && token != WC_ESCAPE && token < WC_DIRECT_TOKENS);
    return {(uint16_t)wc_entry_frequency(entry), (uint16_t)wc_entry_start(entry),
            simple ? (int32_t)(size | (uint16_t)residual) : INT32_MIN | token};
}

/* The lanes hold the next 64 words between them, and have asked for 32 more. Past the end they get zeros. */
struct warp_reader {
    const uint8_t *bytes;
    uint32_t words, next, taken; /* `next` is the lane's next word to ask for; `taken` counts in the window */
    uint32_t window, coming[2], state;

    /* The two bytes are not joined until they are needed, or the warp would wait for them here. */
    __device__ __forceinline__ void move_window() {
        window = __byte_perm(window, __byte_perm(coming[0], coming[1], 0x40), 0x5432);
        coming[0] = coming[1] = 0;
        if (next < words) {
            coming[0] = __ldg(bytes + 2 * (size_t)next);
            coming[1] = __ldg(bytes + 2 * (size_t)next + 1);
        }
        next += WC_LANES;
    }

    __device__ __forceinline__ void start(const wc_gpu_part &part) {
        *this = {part.bytes, (uint32_t)(part.size / 2), WC_STATE_BYTES / 2 + lane_number()};
        for (int byte = 0; byte < 4; byte++)
            state |= (uint32_t)bytes[4 * lane_number() + byte] << 8 * byte;
        for (int move = 0; move < 3; move++)
            move_window();
    }

    __device__ __forceinline__ uint32_t position() const {
        return next - lane_number() - 3 * WC_LANES + taken;
    }

    __device__ __forceinline__ void refill() {
        bool low = state < WC_STATE_FLOOR;
        unsigned votes = __ballot_sync(ALL_LANES, low), at = taken + lanes_before(votes);
        uint32_t both = __shfl_sync(ALL_LANES, window, at);
        if (low)
            state = __byte_perm(both, state, at < WC_LANES ? 0x5410 : 0x5432);
        taken += __popc(votes);
        if (__builtin_expect(taken >= WC_LANES, 0)) {
            move_window();
            taken -= WC_LANES;
        }
    }

    __device__ __forceinline__ int32_t token(const read_tables &tables, int sharp, int context) {
        int precision = context < sharp ? WC_SHARP_PRECISION : WC_PRECISION;
        uint32_t slot = state & ((1U << precision) - 1);
        uint2 found =
            *(const uint2 *)&tables.of_token[context][tables.token[context][min(slot, WC_SLOTS - 1)]];
        state = (found.x & 0xFFFF) * (state >> precision) + slot - (found.x >> 16);
        refill();
        return (int32_t)found.y;
    }

    __device__ __forceinline__ uint32_t bits(int count) {
        uint32_t value = state & ((1U << count) - 1);
        state >>= count;
        refill();
        return value;
    }
};

struct long_reading {
    warp_reader reader;
    int narrow;
    float size;
};

/* Escapes, and raw bits in several rounds. This is rare, and kept apart so that the loops stay small. */
static __device__ __noinline__ long_reading read_long(warp_reader reader, const wc_gpu_chunk &chunk,
                                                      int token, int shift, float expectation,
                                                      const int16_t *place) {
    int given = (int)reader.bits(token == WC_ESCAPE ? WC_LENGTH_BITS : 0);
    int length = token == WC_ESCAPE ? min(given, 64) : wc_raw_count(token, shift);
    uint64_t raw = 0;
#pragma unroll 1
    for (int round = 0; __any_sync(ALL_LANES, round * WC_WORD_BITS < length); round++)
        raw |= (uint64_t)reader.bits(wc_round_bits(length, round)) << round * WC_WORD_BITS;
    int64_t residual = wc_unzigzag64(wc_code_of(token, shift, raw));
    if (wc_is_narrow(residual))
        return {reader, (int)residual, wc_narrow_size((int)residual)};
    bool doubles = wc_is_double(chunk.type);
    wc_store_wide(chunk.work.wide, (size_t)(place - chunk.work.residuals), doubles, residual);
    return {reader, WC_WIDE, wc_wide_size(doubles ? residual : (int32_t)residual, expectation)};
}

/* For a band in which some lane needs raw bits. Lanes that do not, act as if they had the zero token. */
WC_DEVICE void read_rest(warp_reader &reader, const wc_gpu_chunk &chunk, float expectation,
                         const int16_t *place, int32_t &narrow, float &size) {
    bool more = narrow < 0;
    int token = more ? narrow & 0xFF : WC_ZERO_TOKEN, shift = more ? wc_shift_of(wc_grade(expectation)) : 0;
    int count = wc_token_bits(token) + shift;
    long_reading found;
    /* A rank has up to five bits above its raw ones, and must stay below 2^15. */
    if (__builtin_expect(__any_sync(ALL_LANES, token == WC_ESCAPE || count > 10), 0)) {
        found = read_long(reader, chunk, token, shift, expectation, place);
        reader = found.reader;
    } else {
        found.narrow = wc_unzigzag32(((wc_token_rank(token) - 1) << shift) + reader.bits(count));
        found.size = wc_narrow_size(found.narrow);
    }
    narrow = more ? found.narrow : narrow;
    size = more ? found.size : size;
}

template <bool MARKED, int BANDS>
WC_DEVICE void read_level(warp_reader &reader, const read_tables &tables, const wc_gpu_chunk &chunk,
                          int index, const level_walk<BANDS> &walk) {
    int sharp = chunk.sharp;

    for (uint32_t number = walk.span.first; number < walk.span.end; number++) {
        uint32_t absences = MARKED ? absent_bands(chunk, chunk.level[index], number) : 0;
        float surroundings = walk.surroundings(number), so_far = 0;
        int16_t *place = walk.residual(number, 0);
        WC_UNROLL
        for (int band = 0; band < BANDS; band++, place = walk.next_band(place)) {
            bool absent = absences >> band & 1;
            float expectation = wc_expectation(surroundings, so_far, walk.scale[band]);
            int32_t narrow =
                reader.token(tables, sharp, absent ? WC_IDLE : wc_context_of(wc_grade(expectation)));
            float size = wc_bits_float(narrow & 0xFFFF0000);
            if (__builtin_expect(__any_sync(ALL_LANES, narrow < 0), 0))
                read_rest(reader, chunk, expectation, place, narrow, size);
            *place = (int16_t)narrow;
            so_far += absent ? wc_absent_size(expectation, walk.carry) : size;
        }
        walk.activity[number * WC_LANES] = so_far;
        __syncwarp();
    }
}

/* An empty stream stands for residuals that are all zero. */
WC_DEVICE void clear_stream(const wc_gpu_chunk &chunk, uint32_t stream) {
    for (int index = chunk.finest; index < chunk.levels; index++) {
        const wc_level &level = chunk.level[index];
        wc_span span = wc_stream_span(&level, chunk.stream_groups, stream);
        int16_t *residuals = chunk.work.residuals + level.first_slot + lane_number();
        size_t band_slots = wc_band_slots(&level);
        for (uint32_t number = span.first; number < span.end; number++) {
            uint32_t absences = chunk.segments ? absent_bands(chunk, level, number) : 0;
            for (int band = 0; band < level.bands; band++)
                residuals[band * band_slots + number * WC_LANES] = absences >> band & 1 ? WC_ABSENT : 0;
        }
    }
}

WC_DEVICE bool read_stream(const wc_gpu_chunk &chunk, const read_tables &tables, uint32_t stream) {
    warp_reader reader;
    reader.start(chunk.parts[stream]);
    bool sound = __all_sync(ALL_LANES, reader.state >= WC_STATE_FLOOR), enough = false;
    for (int index = uniform(chunk.levels); sound && !enough && index--;) {
        walk_level(chunk, index, stream, [&](const auto &walk) {
            enough = uniform(index < chunk.finest);
            if (enough)
                return;
            if (uniform(walk.lags.ragged || walk.carry > 0))
                read_level<true>(reader, tables, chunk, index, walk);
            else
                read_level<false>(reader, tables, chunk, index, walk);
        });
        sound = uniform(reader.position() <= reader.words);
    }
    return enough || (sound && reader.state == WC_STATE_FLOOR && reader.position() == reader.words);
}

__global__ void __launch_bounds__(STREAM_THREADS, 4) decode_streams(const wc_gpu_chunk *chunks) {
    __shared__ read_tables tables;
    const wc_gpu_chunk &chunk = chunks[blockIdx.y];
    if (blockIdx.x * STREAM_WARPS >= chunk.streams)
        return;
    for (unsigned at = threadIdx.x; at < sizeof tables.token / sizeof(uint4); at += STREAM_THREADS)
        ((uint4 *)tables.token)[at] = __ldg((const uint4 *)chunk.tables->token + at);
    for (int context = threadIdx.x / WC_TOKENS, token = threadIdx.x % WC_TOKENS; context <= WC_CONTEXTS;
         context += STREAM_THREADS / WC_TOKENS)
        tables.of_token[context][token] =
            make_reading(context, token, __ldg(&chunk.tables->entry[context][token]));
    __syncthreads();
    uint32_t stream = blockIdx.x * STREAM_WARPS + warp_number();
    if (uniform(stream >= chunk.streams))
        return;
    if (uniform(!chunk.parts[stream].size))
        clear_stream(chunk, stream);
    else if (!read_stream(chunk, tables, stream))
        *chunk.damaged = 1;
}

void wc_launch_stream_decode(const wc_gpu_batch *batch) {
    dim3 grid = stream_grid(batch, STREAM_WARPS);
    if (grid.x)
        decode_streams<<<grid, STREAM_THREADS, 0, batch->stream>>>(batch->chunks);
}
