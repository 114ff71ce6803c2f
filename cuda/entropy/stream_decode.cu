/* From rANS streams to residuals: a warp for each stream. */
#include "absent_bands.cuh"
#include "group.cuh"

enum {
    SHORT_RAW_BITS = 10, /* a rank has up to five bits above its raw ones, and must stay below 2^15 */
    WINDOW_BYTES = 1536,
    GROUP_BYTES = WC_MAX_BANDS * 2 * WC_LANES * 2 /* the most that a group takes without read_long() */
};

/* A table entry with its token worked out: the residual in the low half of `meaning`, under the top half of
 * its size as a float. For a token that needs more bits it is negative, and holds the token, the number of
 * its own bits and its first code. */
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
    int more = token == WC_ESCAPE ? (SHORT_RAW_BITS + 1) << 16
                                  : token << 24 | wc_token_bits(token) << 16 | (wc_token_rank(token) - 1);
    return {(uint16_t)wc_entry_frequency(entry), (uint16_t)wc_entry_start(entry),
            simple ? (int32_t)(size | (uint16_t)residual) : INT32_MIN | more};
}

/* A stream has a header before it and a checksum after it, so the aligned words around it can be read. */
static __device__ __noinline__ void load_window(uint32_t window, const wc_gpu_part *part, uint32_t position) {
    const uint8_t *from = global(part->bytes) + position;
    uint32_t skew = (uintptr_t)from % 4;
    int64_t left = (int64_t)part->size + skew - position;
    const uint32_t *words = (const uint32_t *)(from - skew) + lane_number();
    int bytes = (int)WC_MIN(WC_MAX(left, 0), 2 * WINDOW_BYTES) - 4 * (int)lane_number();
    if (bytes > WINDOW_BYTES + 28 * (int)lane_number())
        bring_nearer(words + WINDOW_BYTES / 4 + 7 * lane_number());
    __syncwarp();
#pragma unroll 6
    for (int word = 0; word < WINDOW_BYTES / 4; word += WC_LANES)
        shared_at<uint32_t>(window + 4 * (word + lane_number())) =
            __funnelshift_r(4 * word < bytes ? __ldg(words + word) : 0,
                            skew && 4 * word + 4 < bytes ? __ldg(words + word + 1) : 0, 8 * skew);
    __syncwarp();
}

/* Reads through a window in shared memory. What lies past the stream's end is never judged sound. */
struct warp_reader {
    const wc_gpu_part *part;
    uint32_t window, next; /* addresses */
    uint32_t passed;       /* the bytes before the window */
    uint32_t before, state;

    __device__ __forceinline__ warp_reader(const wc_gpu_part *stream, uint32_t address)
        : part(stream), window(address), next(address), passed(WC_STATE_BYTES), before(lanes_before()),
          state(0) {
        for (int byte = 0; byte < 4; byte++)
            state |= (uint32_t)part->bytes[4 * lane_number() + byte] << 8 * byte;
        load_window(window, part, passed);
    }

    /* This stops short of wrapping, at a size that no stream has. */
    __device__ __forceinline__ uint32_t position() const {
        return (uint32_t)WC_MIN((uint64_t)passed + (next - window), UINT32_MAX);
    }

    __device__ __forceinline__ void top_up() {
        if (__builtin_expect(next - window <= WINDOW_BYTES - GROUP_BYTES, 1))
            return;
        passed = position();
        next = window;
        load_window(window, part, passed);
    }

    __device__ __forceinline__ void refill() {
        bool low = state < WC_STATE_FLOOR;
        unsigned votes = __ballot_sync(ALL_LANES, low);
        uint32_t word = shared_at<uint16_t>(next + 2 * __popc(votes & before));
        state = low ? state * WC_STATE_FLOOR + word : state;
        next += 2 * __popc(votes);
    }

    __device__ __forceinline__ int32_t token(uint32_t tables, int sharp, int context) {
        int precision = context < sharp ? WC_SHARP_PRECISION : WC_PRECISION;
        uint32_t slot = state & ((1U << precision) - 1);
        const read_tables &lookup = shared_at<read_tables>(tables);
        uint2 found =
            *(const uint2 *)&lookup.of_token[context][lookup.token[context][min(slot, WC_SLOTS - 1)]];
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
                                                      int32_t meaning, float expectation,
                                                      const int16_t *place) {
    int token = meaning < 0 ? meaning >> 24 & (WC_TOKENS - 1) : WC_ZERO_TOKEN;
    int shift = meaning < 0 ? wc_shift_of(wc_fine_context(expectation)) : 0;
    reader.top_up();
    int given = (int)reader.bits(token == WC_ESCAPE ? WC_LENGTH_BITS : 0);
    int length = token == WC_ESCAPE ? min(given, 64) : wc_raw_count(token, shift);
    uint64_t raw = 0;
#pragma unroll 1
    for (int round = 0; __any_sync(ALL_LANES, round * WC_WORD_BITS < length); round++)
        raw |= (uint64_t)reader.bits(wc_round_bits(length, round)) << round * WC_WORD_BITS;
    reader.top_up();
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
    int shift = max((wc_fine_context(expectation) - WC_FOLD + 2) >> 1, 0),
        count = more ? (narrow >> 16 & 0xFF) + shift : 0;
    int residual;
    float found_size;
    if (__builtin_expect(__any_sync(ALL_LANES, count > SHORT_RAW_BITS), 0)) {
        long_reading found = read_long(reader, chunk, narrow, expectation, place);
        reader.next = found.reader.next;
        reader.passed = found.reader.passed;
        reader.state = found.reader.state;
        residual = found.narrow;
        found_size = found.size;
    } else {
        residual = wc_unzigzag32(__funnelshift_l(0, narrow & 0xFFFF, shift) + reader.bits(count));
        found_size = wc_narrow_size(residual);
    }
    narrow = more ? residual : narrow;
    size = more ? found_size : size;
}

/* The same for a chunk that is mostly wide. */
WC_DEVICE void read_wide_rest(warp_reader &reader, const wc_gpu_chunk &chunk, float expectation,
                              const int16_t *place, int32_t *wide, int32_t &narrow, float &size) {
    bool more = narrow < 0;
    int token = more ? narrow >> 24 & (WC_TOKENS - 1) : WC_ZERO_TOKEN;
    int shift = more ? wc_shift_of(wc_fine_context(expectation)) : 0;
    bool escaped = token == WC_ESCAPE;
    reader.top_up();
    int length = escaped ? (int)(reader.state % (1 << WC_LENGTH_BITS)) : wc_token_bits(token) + shift;
    uint64_t first = escaped ? 0 : (uint64_t)(wc_token_rank(token) - 1) << min(shift, 32);
    if (__builtin_expect(
            __any_sync(ALL_LANES, length > 32 || (first + (UINT64_C(1) << min(length, 32)) - 1) >> 32), 0)) {
        read_rest(reader, chunk, expectation, place, narrow, size);
        return;
    }
    reader.bits(escaped ? WC_LENGTH_BITS : 0);
    uint32_t raw = reader.bits(wc_round_bits(length, 0));
    raw |= reader.bits(wc_round_bits(length, 1)) << WC_WORD_BITS;
    int residual = wc_unzigzag32((uint32_t)first + raw);
    bool fits = wc_is_narrow(residual);
    if (!fits)
        *wide = residual;
    narrow = !more ? narrow : fits ? residual : WC_WIDE;
    size = !more ? size : wc_capped_size((float)residual, expectation);
}

template <bool MARKED, bool WIDE, int BANDS>
WC_DEVICE void read_level(warp_reader &reader, uint32_t tables, const wc_gpu_chunk &chunk, int index,
                          const level_walk<BANDS> &walk) {
    int sharp = chunk.sharp;
    edge_walk edges(walk.lags, walk.span.first);
    for (uint32_t number = walk.span.first; number < walk.span.end; number++) {
        uint32_t absent_bands = MARKED ? edges.next() : 0;
        if (MARKED && walk.carry > 0)
            absent_bands |= masked_bands(chunk, chunk.level[index], number);
        reader.top_up();
        float surroundings = walk.surroundings(number, walk.neighbours(number)), so_far = 0;
        int16_t *place = walk.residual(number, 0);
        WC_UNROLL
        for (int band = 0; band < BANDS; band++, place = walk.next_band(place)) {
            bool absent = absent_bands >> band & 1;
            float expectation = wc_expectation(surroundings, so_far, walk.scale[band]);
            int32_t narrow =
                reader.token(tables, sharp, absent ? WC_IDLE : wc_context_of(wc_fine_context(expectation)));
            float size = wc_bits_float(narrow & 0xFFFF0000);
            if (WIDE)
                read_wide_rest(reader, chunk, expectation, place, walk.wide_of(place), narrow, size);
            else if (__builtin_expect(__any_sync(ALL_LANES, narrow < 0), 0))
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
            uint32_t absent_bands = chunk.segments && level.masked ? masked_bands(chunk, level, number) : 0;
            for (int band = 0; band < level.bands; band++)
                residuals[band * band_slots + number * WC_LANES] = absent_bands >> band & 1 ? WC_ABSENT : 0;
        }
    }
}

template <bool WIDE>
WC_DEVICE bool read_stream(const wc_gpu_chunk &chunk, uint32_t tables, uint32_t window, uint32_t stream) {
    warp_reader reader(chunk.parts + stream, window);
    bool sound = __all_sync(ALL_LANES, reader.state >= WC_STATE_FLOOR), enough = false;
    for (int index = uniform(chunk.levels); sound && !enough && index--;) {
        walk_level(chunk, index, stream, [&](const auto &walk) {
            enough = uniform(index < chunk.finest);
            if (enough)
                return;
            if (uniform(walk.lags.ragged || walk.carry > 0))
                read_level<true, WIDE>(reader, tables, chunk, index, walk);
            else
                read_level<false, WIDE>(reader, tables, chunk, index, walk);
        });
        sound = uniform(reader.position() <= reader.part->size);
    }
    return enough || (sound && reader.state == WC_STATE_FLOOR && reader.position() == reader.part->size);
}

template <bool WIDE>
__global__ void __launch_bounds__(STREAM_THREADS, 4) decode_streams(const wc_gpu_chunk *chunks) {
    __shared__ read_tables tables;
    /* Every lane reads a word, whether it takes one or not. */
    __shared__ uint32_t windows[STREAM_WARPS][WINDOW_BYTES / 4 + 1];
    const wc_gpu_chunk &chunk = chunks[blockIdx.x];
    if (blockIdx.y * STREAM_WARPS >= chunk.streams || wc_is_mostly_wide(&chunk, false) != WIDE)
        return;
    for (unsigned at = threadIdx.x; at < sizeof tables.token / sizeof(uint4); at += STREAM_THREADS)
        ((uint4 *)tables.token)[at] = __ldg((const uint4 *)chunk.tables->token + at);
    for (int context = threadIdx.x / WC_TOKENS, token = threadIdx.x % WC_TOKENS; context <= WC_CONTEXTS;
         context += STREAM_THREADS / WC_TOKENS)
        tables.of_token[context][token] =
            make_reading(context, token, __ldg(&chunk.tables->entry[context][token]));
    __syncthreads();
    uint32_t stream = blockIdx.y * STREAM_WARPS + warp_number();
    if (uniform(stream >= chunk.streams))
        return;
    if (uniform(!chunk.parts[stream].size))
        clear_stream(chunk, stream);
    else if (!read_stream<WIDE>(chunk, shared_address(&tables), shared_address(windows[warp_number()]),
                                stream))
        *chunk.damaged = 1;
}

void wc_launch_stream_decode(const wc_gpu_batch *batch) {
    launch_streams(batch, false, {decode_streams<false>, decode_streams<true>});
}
