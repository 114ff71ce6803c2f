/* One level of one stream, as the warp that codes it sees it. Each lane has one cell of a group. */
#pragma once

#include "cuda/common/common.cuh"

#include <initializer_list>

enum {
    STREAM_WARPS = WC_STREAM_TEAM,
    STREAM_THREADS = STREAM_WARPS * WC_LANES
};

/* Lossless float32 has residuals of over 16 bits in nearly every group, and so has kernels of its own. Under
 * a pointwise bound each change of sign makes one, which is often enough for an encoder to gain too. */
WC_INLINE bool wc_is_mostly_wide(const wc_gpu_chunk *chunk, bool encoding) {
    const wc_quantizer *quantizer = &chunk->quantizer;
    return quantizer->kind == WC_BITS && chunk->type == WC_FLOAT32 &&
           (quantizer->step == 1 || (encoding && quantizer->low < 0 && quantizer->high > 0));
}

template <int BANDS> struct level_walk {
    wc_level lags; /* a copy, of which only what the contexts need stays in registers */
    wc_span span;
    float typical, scale[BANDS], carry;
    int16_t *residuals; /* the lane's, in the first band and group */
    float *activity;
    uintptr_t wide_base; /* a 32-bit wide residual lies here plus twice the address of its narrow one */
    uint32_t band_bytes;
    bool plain_sizes; /* for an encoder: no size depends on its context */

    __device__ __forceinline__ level_walk(const wc_gpu_chunk &chunk, int index, wc_span groups)
        : lags(chunk.level[index]), span(groups) {
        lags.row_lag = uniform(lags.row_lag);
        lags.plane_lag = uniform(lags.plane_lag);
        typical = chunk.scales[index].typical;
        for (int band = 0; band < BANDS; band++)
            scale[band] = chunk.scales[index].band[band];
        carry = wc_carry(chunk.segments && lags.masked);
        plain_sizes = uniform(carry == 0 && !(chunk.wide_levels >> index & 1));
        residuals = global(chunk.work.residuals) + lags.first_slot + lane_number();
        activity = global(chunk.work.activity) + (size_t)lags.first_group * WC_LANES + lane_number();
        wide_base = (uintptr_t)chunk.work.wide - 2 * (uintptr_t)chunk.work.residuals;
        band_bytes = uniform(lags.groups) * WC_LANES * (uint32_t)sizeof(int16_t);
    }

    __device__ __forceinline__ int16_t *residual(uint32_t number, int band) const {
        return step_on(step_on(residuals, number, WC_LANES * sizeof *residuals), band, band_bytes);
    }

    __device__ __forceinline__ int16_t *next_band(int16_t *place) const {
        return step_on(place, band_bytes, 1);
    }

    __device__ __forceinline__ int32_t *wide_of(const int16_t *place) const {
        return global((int32_t *)(wide_base + 2 * (uintptr_t)place));
    }

    __device__ __forceinline__ wc_context_reach reach(uint32_t number) const {
        return wc_look_back(&lags, (number - span.first) * WC_LANES);
    }

    /* These are apart so that an encoder need not wait for its loads at once. */
    __device__ __forceinline__ wc_neighbours neighbours(uint32_t number) const {
        wc_context_reach seen = reach(number);
        return wc_find_neighbours(activity + number * WC_LANES, &lags, &seen);
    }

    __device__ __forceinline__ float surroundings(uint32_t number, const wc_neighbours &found) const {
        wc_context_reach seen = reach(number);
        return wc_weigh_neighbours(&found, &seen, typical);
    }
};

template <int COUNT> struct band_count { static constexpr int value = COUNT; };

/* Calls `work` with the number of bands as a constant. */
template <class Work> WC_DEVICE void with_bands(const wc_level &level, Work work) {
    int bands = uniform(level.bands);
    if (bands == WC_MAX_BANDS)
        work(band_count<WC_MAX_BANDS>());
    else if (bands == 3)
        work(band_count<3>());
    else
        work(band_count<1>());
}

/* Calls `work` on a level of a stream, if the stream has any of it. */
template <class Work>
WC_DEVICE void walk_level(const wc_gpu_chunk &chunk, int index, uint32_t stream, Work work) {
    wc_span span = wc_stream_span(chunk.level + index, chunk.stream_groups, stream);
    span = {uniform(span.first), uniform(span.end)};
    if (span.first < span.end)
        with_bands(chunk.level[index],
                   [&](auto bands) { work(level_walk<bands.value>(chunk, index, span)); });
}

WC_DEVICE uint32_t warp_number() {
    return uniform(threadIdx.x / WC_LANES);
}

/* The shuffles in these two keep the compiler from working the value out again at every use. */
WC_DEVICE unsigned lanes_before() {
    return __shfl_sync(ALL_LANES, (1U << lane_number()) - 1, lane_number());
}

WC_DEVICE uint32_t shared_address(const void *memory) {
    return uniform((uint32_t)__cvta_generic_to_shared(memory));
}

template <class V> WC_DEVICE V &shared_at(uint32_t address) {
    return *(V *)__cvta_shared_to_generic(address);
}

/* The streams of the coarse levels are the slowest, so those of all chunks start first. No blocks if no chunk
 * that is `wanted` has a stream. */
template <class Choice>
static dim3 stream_grid(const wc_gpu_batch *batch, unsigned per_block, Choice wanted) {
    uint32_t most = 0;
    for (const wc_gpu_chunk *chunk = batch->on_host; chunk < batch->on_host + batch->count; chunk++)
        most = WC_MAX(most, wanted(chunk) ? chunk->streams : 0);
    return dim3(batch->count, (unsigned)wc_divide_up(most, per_block));
}

/* `kernels` has the usual one, and that for chunks which are mostly wide. */
static inline void launch_streams(const wc_gpu_batch *batch, bool encoding,
                                  void (*const (&kernels)[2])(const wc_gpu_chunk *)) {
    for (bool wide : {false, true}) {
        dim3 grid = stream_grid(batch, STREAM_WARPS, [&](const wc_gpu_chunk *chunk) {
            return wc_is_mostly_wide(chunk, encoding) == wide;
        });
        if (grid.y)
            launch_behind(encoding ? WC_STREAMS_DELAY : 0, kernels[wide], grid, STREAM_THREADS, 0,
                          batch->stream, batch->chunks);
    }
}
