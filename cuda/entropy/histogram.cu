/* Counts over a sample of the residuals: each band's sizes, and each context's tokens. */
#include "contexts.cuh"

#include <algorithm>

enum {
    MEASURE_WARPS = 2, /* so few that a block fits beside those of another batch's streams */
    MEASURE_BLOCKS = 32,
    MEASURE_LAYERS = 3
};

template <int BANDS> WC_DEVICE void measure_level(const wc_gpu_chunk &chunk, int index, uint32_t warp) {
    const wc_level &level = chunk.level[index];
    const int16_t *residuals = global(chunk.work.residuals) + level.first_slot + lane_number();
    uint32_t stride = wc_group_stride(&level), groups = level.groups;
    total present_and_size[BANDS] = {}, wide_and_bits[BANDS] = {};
    if (warp * stride >= groups)
        return;
    bool wide = (chunk.wide_levels | chunk.measures->wide_levels) >> index & 1;
#pragma unroll 4
    for (uint32_t number = warp * stride; number < groups; number += MEASURE_BLOCKS * MEASURE_WARPS * stride)
        for (int band = 0; band < BANDS; band++) {
            int narrow = __ldg(residuals + (band * groups + number) * WC_LANES);
            present_and_size[band] += (total)(abs(narrow) & 0x7FFF) << 24 | (narrow != WC_ABSENT);
        }
    const void *wide_residuals = global(chunk.work.wide);
    size_t first_slot = level.first_slot + lane_number();
    bool doubles = wc_is_double(chunk.type);
#pragma unroll 1
    for (uint32_t number = warp * stride; wide && number < groups;
         number += MEASURE_BLOCKS * MEASURE_WARPS * stride) {
        /* Loading what may not be needed lets the bands wait together. */
        WC_UNROLL
        for (int band = 0; band < BANDS; band++) {
            uint32_t slot = (band * groups + number) * WC_LANES;
            total bits = wc_wide_bits(wc_load_wide(wide_residuals, first_slot + slot, doubles));
            wide_and_bits[band] += __ldg(residuals + slot) == WC_WIDE ? bits << 24 | 1 : 0;
        }
    }
    WC_UNROLL
    for (int band = 0; band < BANDS; band++) {
        wc_band_sums &sums = chunk.measures->band[index][band];
        total narrow_sums = warp_sum(present_and_size[band]),
              wide_sums = wide ? warp_sum(wide_and_bits[band]) : 0;
        total own = lane_number() < 2 ? narrow_sums : wide_sums;
        static_assert(sizeof sums == 4 * sizeof(total), "a lane adds to each of the sums");
        if (lane_number() < 4 && own)
            atomicAdd(&sums.present + lane_number(), lane_number() % 2 ? own >> 24 : own & 0xFFFFFF);
    }
}

__global__ void __launch_bounds__(MEASURE_WARPS *WC_LANES, 16) measure_bands(const wc_gpu_chunk *chunks) {
    const wc_gpu_chunk &chunk = chunks[blockIdx.y];
    for (int index = (int)blockIdx.z; index < chunk.levels; index += MEASURE_LAYERS)
        with_bands(chunk.level[index], [&](auto bands) {
            measure_level<bands.value>(chunk, index, blockIdx.x * MEASURE_WARPS + warp_number());
        });
}

template <int BANDS>
WC_DEVICE void count_level(const wc_gpu_chunk &chunk, const level_walk<BANDS> &walk,
                           uint32_t (*counts)[WC_TOKENS], total &raw_bits) {
    uint32_t stride = wc_group_stride(&walk.lags),
             first = (walk.span.first + stride - 1) / stride + warp_number();
    for (uint32_t number = first * stride; number < walk.span.end; number += STREAM_WARPS * stride) {
        int fine_contexts[BANDS];
        group<BANDS> cells(walk, number);
        cells.find_contexts(chunk, walk, number, ANY_SIZES, fine_contexts);
        WC_UNROLL
        for (int band = 0; band < BANDS; band++) {
            if (cells.narrow[band] == WC_ABSENT)
                continue;
            uint64_t code = code_at(chunk, walk.residual(number, band), cells.narrow[band]);
            wc_symbol symbol = wc_symbol_of(code, wc_shift_of(fine_contexts[band]));
            atomicAdd(&counts[wc_context_of(fine_contexts[band])][symbol.token], stride);
            raw_bits += symbol.raw_count * stride;
        }
    }
}

/* A block takes a stream. Each warp counts into a histogram of its own, and the block merges them. */
__global__ void __launch_bounds__(STREAM_THREADS)
    count_streams(const wc_gpu_chunk *chunks, wc_histogram *histogram) {
    __shared__ uint32_t counts[STREAM_WARPS][WC_CONTEXTS][WC_TOKENS];
    const wc_gpu_chunk &chunk = chunks[blockIdx.x];
    if (blockIdx.y >= chunk.streams)
        return;
    uint32_t(*own)[WC_TOKENS] = counts[warp_number()];
    for (unsigned bin = lane_number(); bin < WC_CONTEXTS * WC_TOKENS; bin += WC_LANES)
        own[bin / WC_TOKENS][bin % WC_TOKENS] = 0;
    if (uniform(wc_is_mostly_wide(&chunk, true)))
        find_activity<true>(chunk, blockIdx.y, warp_number(), STREAM_WARPS);
    else
        find_activity<false>(chunk, blockIdx.y, warp_number(), STREAM_WARPS);
    __syncthreads();
    total raw_bits = 0;
    for (int index = 0; index < chunk.levels; index++)
        walk_level(chunk, index, blockIdx.y,
                   [&](const auto &walk) { count_level(chunk, walk, own, raw_bits); });
    raw_bits = warp_sum(raw_bits);
    if (lane_number() == 0 && raw_bits)
        atomicAdd((total *)&histogram->raw_bits, raw_bits);
    __syncthreads();
    for (unsigned bin = threadIdx.x; bin < WC_CONTEXTS * WC_TOKENS; bin += STREAM_THREADS) {
        total sum = 0;
        for (int warp = 0; warp < STREAM_WARPS; warp++)
            sum += counts[warp][bin / WC_TOKENS][bin % WC_TOKENS];
        if (sum)
            atomicAdd((total *)&histogram->count[bin / WC_TOKENS][bin % WC_TOKENS], sum);
    }
}

void wc_launch_measure(const wc_gpu_batch *batch) {
    if (std::any_of(batch->on_host, batch->on_host + batch->count,
                    [](const wc_gpu_chunk &chunk) { return chunk.levels; }))
        measure_bands<<<dim3(MEASURE_BLOCKS, batch->count, MEASURE_LAYERS), MEASURE_WARPS * WC_LANES, 0,
                        batch->stream>>>(batch->chunks);
}

void wc_launch_token_count(const wc_gpu_batch *batch, wc_histogram *histogram) {
    dim3 grid = stream_grid(batch, 1, [](const wc_gpu_chunk *) { return true; });
    if (grid.y)
        count_streams<<<grid, STREAM_THREADS, 0, batch->stream>>>(batch->chunks, histogram);
}
