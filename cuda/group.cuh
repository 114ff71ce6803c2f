/* One level of one stream, as the warp that codes it sees it. Each lane has one cell of a group. */
#pragma once

#include "common.cuh"

enum {
    STREAM_WARPS = 8,
    STREAM_THREADS = STREAM_WARPS * WC_LANES
};

/* A bit for each band in which a cell has no point, or with `masked`, one that is stored exactly. */
template <int BANDS>
WC_DEVICE uint32_t absent_bands(const wc_gpu_chunk &chunk, const wc_level &level, uint32_t number,
                                bool masked) {
    uint32_t cell[3], absent = 0;
    unfold(number * WC_LANES + lane_number(), level.cells[1], level.cells[2], cell);
    if (cell[0] >= level.cells[0])
        return ~0U;
    int lacking = 0;
    for (int axis = 0; axis < 3; axis++)
        lacking |= (cell[axis] >= level.size[axis] / 2) << (2 - axis);
    WC_UNROLL
    for (int band = 0; band < BANDS; band++) {
        int parity = BANDS == WC_MAX_BANDS ? band + 1 : wc_band_parity(level.axes, band);
        absent |= (uint32_t)((parity & lacking) != 0) << band;
        if (!masked)
            continue;
        uint32_t z = wc_coordinate(&level, parity, 0, cell[0]), y = wc_coordinate(&level, parity, 1, cell[1]);
        uint32_t x = wc_coordinate(&level, parity, 2, cell[2]);
        if (z < chunk.extent[0] && y < chunk.extent[1] && x < chunk.extent[2])
            absent |= (uint32_t)wc_mask_bit(chunk.work.mask + wc_mask_row(chunk.extent, z, y), x) << band;
    }
    return absent;
}

template <int BANDS> struct level_walk {
    const wc_gpu_chunk &chunk;
    const wc_level &level;
    wc_level lags; /* a copy, of which only what the contexts need stays in registers */
    wc_span span;
    float typical, scale[BANDS];
    int16_t *residuals; /* the lane's, in the first band and group */
    float *activity;
    uint32_t band_slots;

    __device__ __forceinline__ level_walk(const wc_gpu_chunk &of, int index, wc_span groups)
        : chunk(of), level(of.level[index]), lags(level), span(groups) {
        typical = chunk.scales[index].typical;
        for (int band = 0; band < BANDS; band++)
            scale[band] = chunk.scales[index].band[band];
        residuals = chunk.work.residuals + level.first_slot + lane_number();
        activity = chunk.work.activity + (size_t)level.first_group * WC_LANES + lane_number();
        band_slots = level.groups * WC_LANES;
    }

    __device__ __forceinline__ int16_t &residual(uint32_t number, int band) const {
        return residuals[band * band_slots + number * WC_LANES];
    }

    __device__ __forceinline__ size_t slot(uint32_t number, int band) const {
        return (size_t)(&residual(number, band) - chunk.work.residuals);
    }

    __device__ __forceinline__ float surroundings(uint32_t number) const {
        wc_outlook outlook = wc_look_back(&lags, (number - span.first) * WC_LANES);
        return wc_surroundings(activity + number * WC_LANES, &lags, &outlook, typical);
    }
};

template <int COUNT> struct band_count { static constexpr int value = COUNT; };

/* Calls `work` with the number of bands as a constant. */
template <class Work> WC_DEVICE void with_bands(const wc_level &level, Work work) {
    if (level.bands == WC_MAX_BANDS)
        work(band_count<WC_MAX_BANDS>());
    else if (level.bands == 3)
        work(band_count<3>());
    else
        work(band_count<1>());
}

WC_DEVICE uint32_t stream_number() {
    return blockIdx.x * STREAM_WARPS + threadIdx.x / WC_LANES;
}

WC_DEVICE unsigned lanes_before(unsigned votes) {
    return __popc(votes & ((1U << lane_number()) - 1));
}

/* No blocks if no chunk has a stream. */
static inline dim3 stream_grid(const wc_gpu_batch *batch) {
    uint32_t most = 0;
    for (unsigned number = 0; number < batch->count; number++)
        most = WC_MAX(most, batch->on_host[number].streams);
    return dim3((unsigned)wc_divide_up(most, STREAM_WARPS), batch->count);
}
