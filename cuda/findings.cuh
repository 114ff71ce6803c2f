/* What a forward transform notes about each point, besides its residual. */
#pragma once

#include "common.cuh"

template <class T> struct findings {
    typename T::real worst;
    uint32_t exact;

    /* Returns the 16-bit residual. `place` is only used if the point must be stored exactly. */
    __device__ __forceinline__ int note(const wc_gpu_chunk &chunk, const typename T::wc_outcome &outcome,
                                        size_t slot, uint32_t z, uint32_t y, uint32_t x) {
        worst = WC_MAX(worst, outcome.error);
        if (outcome.exact) {
            atomicOr(chunk.work.mask + wc_mask_row(chunk.extent, z, y) + x / 32, 1U << x % 32);
            exact++;
            return WC_ABSENT;
        }
        if ((typename T::bits)outcome.residual + WC_NARROW_MAX <= 2 * WC_NARROW_MAX)
            return (int)outcome.residual;
        ((typename T::whole *)chunk.work.wide)[slot] = outcome.residual;
        return WC_WIDE;
    }

    /* For whole warps. */
    __device__ __forceinline__ void report(wc_measures *measures) const {
        total error_bits = wc_double_bits(warp_max(worst));
        uint32_t count = warp_sum(exact);
        if (lane_number() == 0 && error_bits)
            atomicMax(&measures->error_bits, error_bits);
        if (lane_number() == 0 && count)
            atomicAdd(&measures->exact, (total)count);
    }
};
