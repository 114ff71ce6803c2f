/* From residuals to measures, histograms and rANS streams: a warp for each stream. */
#include "group.cuh"

enum {
    MEASURE_BLOCKS = 32
};

template <int BANDS>
WC_DEVICE void load_group(const wc_gpu_chunk &chunk, const wc_level &level, const int16_t *residuals,
                          uint32_t band_slots, bool ragged, uint32_t number, int narrow[BANDS]) {
    for (int band = 0; band < BANDS; band++)
        narrow[band] = residuals[band * band_slots + number * WC_LANES];
    if (!ragged)
        return;
    uint32_t absences = absent_bands<BANDS>(chunk, level, number, false);
    for (int band = 0; band < BANDS; band++)
        narrow[band] = absences >> band & 1 ? WC_ABSENT : narrow[band];
}

template <int BANDS> WC_DEVICE void measure_level(const wc_gpu_chunk &chunk, int index, uint32_t warp) {
    const wc_level &level = chunk.level[index];
    const int16_t *residuals = chunk.work.residuals + level.first_slot + lane_number();
    uint32_t stride = wc_group_stride(&level), band_slots = level.groups * WC_LANES;
    uint32_t present[BANDS] = {}, size[BANDS] = {};
    wc_band_sums *sums = chunk.measures->band[index];
    if (warp * stride >= level.groups)
        return;
    for (uint32_t number = warp * stride; number < level.groups;
         number += MEASURE_BLOCKS * STREAM_WARPS * stride) {
        int narrow[BANDS];
        load_group<BANDS>(chunk, level, residuals, band_slots, level.ragged, number, narrow);
        WC_UNROLL
        for (int band = 0; band < BANDS; band++) {
            present[band] += narrow[band] != WC_ABSENT;
            size[band] += abs(narrow[band]) & 0x7FFF;
            unsigned wide = __ballot_sync(ALL_LANES, narrow[band] == WC_WIDE), bits = 0;
            if (!wide)
                continue;
            size_t slot = level.first_slot + band * band_slots + number * WC_LANES + lane_number();
            if (narrow[band] == WC_WIDE)
                bits = wc_wide_bits(wc_load_wide(chunk.work.wide, slot, wc_is_double(chunk.type)));
            bits = warp_sum(bits);
            if (lane_number() == 0) {
                atomicAdd(&sums[band].wide, (total)__popc(wide));
                atomicAdd(&sums[band].wide_bits, (total)bits);
            }
        }
    }
    WC_UNROLL
    for (int band = 0; band < BANDS; band++) {
        total both = warp_sum((total)size[band] << 24 | present[band]);
        if (lane_number() == 0) {
            atomicAdd(&sums[band].present, both & 0xFFFFFF);
            atomicAdd(&sums[band].size, both >> 24);
        }
    }
}

__global__ void __launch_bounds__(STREAM_THREADS) measure_bands(const wc_gpu_chunk *chunks) {
    const wc_gpu_chunk &chunk = chunks[blockIdx.y];
    for (int index = (int)blockIdx.z; index < chunk.levels; index += (int)gridDim.z)
        with_bands(chunk.level[index],
                   [&](auto bands) { measure_level<bands.value>(chunk, index, stream_number()); });
}

/* A group's residuals, and what earlier groups say of it. `GENERAL` allows for absent and wide ones. */
template <int BANDS, bool GENERAL> struct group {
    int narrow[BANDS];
    float surroundings;

    __device__ __forceinline__ void load(const level_walk<BANDS> &walk, uint32_t number) {
        load_group<BANDS>(walk.chunk, walk.level, walk.residuals, walk.band_slots,
                          GENERAL && walk.lags.ragged, number, narrow);
        surroundings = walk.surroundings(number);
    }

    /* Returns the cell's activity. */
    __device__ __forceinline__ float grade(const level_walk<BANDS> &walk, uint32_t number,
                                           int grades[BANDS]) const {
        float so_far = 0;
        WC_UNROLL
        for (int band = 0; band < BANDS; band++) {
            float expectation = wc_expectation(surroundings, so_far, walk.scale[band]);
            grades[band] = wc_grade(expectation);
            so_far += GENERAL ? wc_slot_size(narrow[band], walk.chunk.work.wide, walk.slot(number, band),
                                             wc_is_double(walk.chunk.type), expectation)
                              : wc_narrow_size(narrow[band]);
        }
        return so_far;
    }

    __device__ __forceinline__ uint64_t code(const level_walk<BANDS> &walk, uint32_t number, int band) const {
        return wc_slot_code(narrow[band], walk.chunk.work.wide, walk.slot(number, band),
                            wc_is_double(walk.chunk.type));
    }
};

/* Calls `work` on a level of a stream, if the stream has any of it. */
template <class Work>
WC_DEVICE void walk_level(const wc_gpu_chunk &chunk, int index, uint32_t stream, Work work) {
    const wc_level &level = chunk.level[index];
    wc_span span = wc_stream_span(&level, chunk.stream_groups, stream);
    if (span.first == span.end)
        return;
    with_bands(level, [&](auto bands) {
        level_walk<bands.value> walk(chunk, index, span);
        if (level.ragged || chunk.segments || chunk.quantizer.wide)
            work(walk, group<bands.value, true>());
        else
            work(walk, group<bands.value, false>());
    });
}

/* These return the OR of the residuals' sizes. Plain ones do not depend on their contexts, so many can be
 * on their way at once. */
template <int BANDS> WC_DEVICE int find_activity(const level_walk<BANDS> &walk, group<BANDS, false>) {
    constexpr uint32_t AT_ONCE = 28 / BANDS > 12 ? 12 : 28 / BANDS;
    int any = 0;
    for (uint32_t first = walk.span.first; first < walk.span.end; first += AT_ONCE) {
        int sums[AT_ONCE] = {};
        WC_UNROLL
        for (uint32_t k = 0; k < AT_ONCE; k++)
            for (int band = 0; band < BANDS; band++)
                sums[k] += abs(walk.residual(min(first + k, walk.span.end - 1), band));
        WC_UNROLL
        for (uint32_t k = 0; k < AT_ONCE; k++) {
            walk.activity[min(first + k, walk.span.end - 1) * WC_LANES] = (float)sums[k];
            any |= sums[k];
        }
    }
    return any;
}

template <int BANDS> WC_DEVICE int find_activity(const level_walk<BANDS> &walk, group<BANDS, true> cells) {
    int any = 0, grades[BANDS];
    for (uint32_t number = walk.span.first; number < walk.span.end; number++) {
        cells.load(walk, number);
        walk.activity[number * WC_LANES] = cells.grade(walk, number, grades);
        for (int band = 0; band < BANDS; band++)
            any |= cells.narrow[band] & 0x7FFF;
        __syncwarp();
    }
    return any;
}

/* Returns whether any residual is not zero. */
WC_DEVICE bool find_stream_activity(const wc_gpu_chunk &chunk, uint32_t stream) {
    int any = 0;
    for (int index = 0; index < chunk.levels; index++)
        walk_level(chunk, index, stream,
                   [&](const auto &walk, auto cells) { any |= find_activity(walk, cells); });
    __syncwarp();
    return __any_sync(ALL_LANES, any);
}

template <int BANDS, bool GENERAL>
WC_DEVICE void tally_level(const level_walk<BANDS> &walk, group<BANDS, GENERAL> cells,
                           uint32_t (*counts)[WC_TOKENS], total &raw_bits) {
    uint32_t stride = wc_group_stride(&walk.level);
    for (uint32_t number = (walk.span.first + stride - 1) / stride * stride; number < walk.span.end;
         number += stride) {
        int grades[BANDS];
        cells.load(walk, number);
        cells.grade(walk, number, grades);
        WC_UNROLL
        for (int band = 0; band < BANDS; band++) {
            if (cells.narrow[band] == WC_ABSENT)
                continue;
            wc_symbol symbol = wc_symbol_of(cells.code(walk, number, band), wc_shift_of(grades[band]));
            atomicAdd(&counts[wc_context_of(grades[band])][symbol.token], stride);
            raw_bits += symbol.raw_count * stride;
        }
    }
}

__global__ void __launch_bounds__(STREAM_THREADS)
    tally_streams(const wc_gpu_chunk *chunks, wc_histogram *histogram) {
    __shared__ uint32_t counts[STREAM_WARPS][WC_CONTEXTS][WC_TOKENS];
    const wc_gpu_chunk &chunk = chunks[blockIdx.y];
    uint32_t stream = stream_number(), (*own)[WC_TOKENS] = counts[threadIdx.x / WC_LANES];
    for (unsigned bin = lane_number(); bin < WC_CONTEXTS * WC_TOKENS; bin += WC_LANES)
        own[bin / WC_TOKENS][bin % WC_TOKENS] = 0;
    if (stream < chunk.streams) {
        total raw_bits = 0;
        find_stream_activity(chunk, stream);
        for (int index = 0; index < chunk.levels; index++)
            walk_level(chunk, index, stream,
                       [&](const auto &walk, auto cells) { tally_level(walk, cells, own, raw_bits); });
        raw_bits = warp_sum(raw_bits);
        if (lane_number() == 0)
            atomicAdd((total *)&histogram->raw_bits, raw_bits);
    }
    __syncthreads();
    for (unsigned bin = threadIdx.x; bin < WC_CONTEXTS * WC_TOKENS; bin += STREAM_THREADS) {
        total sum = 0;
        for (int warp = 0; warp < STREAM_WARPS; warp++)
            sum += counts[warp][bin / WC_TOKENS][bin % WC_TOKENS];
        if (sum)
            atomicAdd((total *)&histogram->count[bin / WC_TOKENS][bin % WC_TOKENS], sum);
    }
}

/* A table entry as the encoder wants it. */
struct alignas(8) recipe {
    uint32_t entry, reciprocal;
};

struct warp_writer {
    uint16_t *words;
    uint32_t front, state; /* words are written in front of those so far */

    __device__ __forceinline__ void spill(bool full) {
        unsigned votes = __ballot_sync(ALL_LANES, full);
        front -= __popc(votes);
        if (full) {
            words[front + lanes_before(votes)] = (uint16_t)state;
            state >>= WC_WORD_BITS;
        }
    }

    __device__ __forceinline__ void token(recipe made, int precision) {
        uint32_t frequency = wc_entry_frequency(made.entry);
        spill(state >> (32 - precision) >= frequency);
        /* The reciprocal was rounded down, so the quotient may be one short. */
        uint32_t quotient = __umulhi(state, made.reciprocal);
        quotient += state - quotient * frequency >= frequency;
        state += quotient * ((1U << precision) - frequency) + wc_entry_start(made.entry);
    }

    __device__ __forceinline__ void bits(uint32_t value, int count) {
        spill(state >> WC_WORD_BITS >> (WC_WORD_BITS - count));
        state = state << count | value;
    }

    /* The general path: escapes, and raw bits in several rounds. Returns the token that must follow. */
    __device__ __forceinline__ int residual(uint64_t code, int shift, const recipe *recipes) {
        wc_symbol symbol = wc_symbol_of(code, shift);
        if (!wc_entry_frequency(recipes[symbol.token].entry))
            symbol = wc_escaped(code);
        int rounds = __any_sync(ALL_LANES, symbol.raw_count > WC_WORD_BITS) ? 64 / WC_WORD_BITS : 1;
#pragma unroll 1
        while (rounds--)
            bits((uint16_t)(symbol.raw >> rounds * WC_WORD_BITS), wc_round_bits(symbol.raw_count, rounds));
        bool escaped = symbol.token == WC_ESCAPE;
        if (__any_sync(ALL_LANES, escaped))
            bits(escaped ? symbol.raw_count : 0, escaped ? WC_LENGTH_BITS : 0);
        return symbol.token;
    }
};

template <int BANDS, bool GENERAL>
WC_DEVICE void write_level(warp_writer &writer, const recipe (*recipes)[WC_TOKENS],
                           const level_walk<BANDS> &walk, group<BANDS, GENERAL> next) {
    int sharp = walk.chunk.sharp;
    next.load(walk, walk.span.end - 1);
    for (uint32_t number = walk.span.end; number-- > walk.span.first;) {
        group<BANDS, GENERAL> cells = next;
        next.load(walk, number - (number > walk.span.first));
        int grades[BANDS];
        cells.grade(walk, number, grades);
        WC_UNROLL
        for (int band = BANDS - 1; band >= 0; band--) {
            bool absent = GENERAL && cells.narrow[band] == WC_ABSENT;
            int context = absent ? WC_IDLE : wc_context_of(grades[band]), grade = absent ? 0 : grades[band];
            uint32_t token = absent ? WC_ZERO_TOKEN : wc_zigzag32(cells.narrow[band]) + 1;
            recipe made = recipes[context][token % WC_TOKENS];
            bool simple = token < WC_DIRECT_TOKENS && grade < WC_FOLD && wc_entry_frequency(made.entry);
            if (__builtin_expect(!__all_sync(ALL_LANES, simple), 0)) {
                uint64_t code = GENERAL ? cells.code(walk, number, band) : token - 1;
                made = recipes[context][writer.residual(code, wc_shift_of(grade), recipes[context])];
            }
            writer.token(made, context < sharp ? WC_SHARP_PRECISION : WC_PRECISION);
        }
    }
}

__global__ void __launch_bounds__(STREAM_THREADS, 4) encode_streams(const wc_gpu_chunk *chunks) {
    __shared__ recipe recipes[WC_CONTEXTS + 1][WC_TOKENS];
    const wc_gpu_chunk &chunk = chunks[blockIdx.y];
    if (blockIdx.x * STREAM_WARPS >= chunk.streams)
        return;
    for (unsigned at = threadIdx.x; at < (WC_CONTEXTS + 1) * WC_TOKENS; at += STREAM_THREADS) {
        uint32_t entry = chunk.tables->entry[at / WC_TOKENS][at % WC_TOKENS];
        recipes[at / WC_TOKENS][at % WC_TOKENS] = {entry, UINT32_MAX / max(wc_entry_frequency(entry), 1U)};
    }
    __syncthreads();
    uint32_t stream = stream_number();
    if (stream >= chunk.streams)
        return;

    /* A stream that outgrew 2^32 words would be far larger than the raw chunk, which cannot be. */
    uint32_t room = (uint32_t)WC_MIN(chunk.parts[stream].size / 2, UINT32_MAX);
    warp_writer writer = {(uint16_t *)(chunk.parts[stream].bytes + chunk.parts[stream].size) - room, room,
                          WC_STATE_FLOOR};
    if (find_stream_activity(chunk, stream)) {
        for (int index = 0; index < chunk.levels; index++)
            walk_level(chunk, index, stream,
                       [&](const auto &walk, auto cells) { write_level(writer, recipes, walk, cells); });
        writer.front -= WC_STATE_BYTES / 2;
        writer.words[writer.front + 2 * lane_number()] = (uint16_t)writer.state;
        writer.words[writer.front + 2 * lane_number() + 1] = (uint16_t)(writer.state >> WC_WORD_BITS);
    }
    if (lane_number() == 0)
        chunk.sizes[stream] = 2 * (uint64_t)(room - writer.front);
}

void wc_launch_measure(const wc_gpu_batch *batch) {
    measure_bands<<<dim3(MEASURE_BLOCKS, batch->count, 4), STREAM_THREADS, 0, batch->stream>>>(batch->chunks);
}

void wc_launch_tally(const wc_gpu_batch *batch, wc_histogram *histogram) {
    dim3 grid = stream_grid(batch);
    if (grid.x)
        tally_streams<<<grid, STREAM_THREADS, 0, batch->stream>>>(batch->chunks, histogram);
}

void wc_launch_stream_encode(const wc_gpu_batch *batch) {
    dim3 grid = stream_grid(batch);
    if (grid.x)
        encode_streams<<<grid, STREAM_THREADS, 0, batch->stream>>>(batch->chunks);
}
