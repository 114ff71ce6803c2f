/* The contexts of residuals that are all known, as an encoder's are. */
#pragma once

#include "group.cuh"

static __device__ __noinline__ int64_t wide_residual(const wc_gpu_chunk &chunk, const int16_t *place) {
    return wc_load_wide(chunk.work.wide, (size_t)(place - chunk.work.residuals), wc_is_double(chunk.type));
}

WC_DEVICE uint64_t code_at(const wc_gpu_chunk &chunk, const int16_t *place, int narrow) {
    return narrow == WC_ABSENT ? 0 : wc_zigzag64(narrow == WC_WIDE ? wide_residual(chunk, place) : narrow);
}

enum size_rule {
    ALL_PRESENT, /* and narrow */
    PLAIN_SIZES, /* the chunk has no mask, and the level no wide residuals */
    ANY_SIZES
};

/* A group's residuals, and what earlier groups say of it. With WIDE, see wc_is_mostly_wide(). */
template <int BANDS, bool WIDE = false> struct group {
    int narrow[BANDS], wide[WIDE ? BANDS : 1];
    wc_neighbours neighbours;

    __device__ __forceinline__ group(const level_walk<BANDS> &walk, uint32_t number) {
        load_residuals(walk, number);
        neighbours = walk.neighbours(number);
    }

    __device__ __forceinline__ void load_residuals(const level_walk<BANDS> &walk, uint32_t number) {
        int16_t *place = walk.residual(number, 0);
        for (int band = 0; band < BANDS; band++, place = walk.next_band(place)) {
            narrow[band] = opaque(*place);
            if (WIDE)
                wide[band] = *walk.wide_of(place);
        }
    }

    /* Returns the cell's activity. */
    __device__ __forceinline__ float find_contexts(const wc_gpu_chunk &chunk, const level_walk<BANDS> &walk,
                                                   uint32_t number, size_rule rule,
                                                   int fine_contexts[BANDS]) const {
        float surroundings = walk.surroundings(number, neighbours), so_far = 0;
        WC_UNROLL
        for (int band = 0; band < BANDS; band++) {
            float expectation = wc_expectation(surroundings, so_far, walk.scale[band]);
            fine_contexts[band] = wc_fine_context(expectation);
            if (rule == ALL_PRESENT)
                so_far += wc_narrow_size(narrow[band]);
            else if (rule == PLAIN_SIZES)
                so_far += (float)(abs(narrow[band]) & 0x7FFF);
            else if (narrow[band] == WC_WIDE)
                so_far += WIDE ? wc_capped_size((float)wide[WIDE ? band : 0], expectation)
                               : wc_wide_size(wide_residual(chunk, walk.residual(number, band)), expectation);
            else
                so_far += narrow[band] == WC_ABSENT ? wc_absent_size(expectation, walk.carry)
                                                    : wc_narrow_size(narrow[band]);
        }
        return so_far;
    }
};

/* Plain sizes do not depend on their contexts, so a lane takes eight cells at a time, and warps can share. */
template <int BANDS>
WC_DEVICE uint32_t sum_plain_sizes(const level_walk<BANDS> &walk, uint32_t warp, uint32_t warps) {
    uint32_t any = 0;
#pragma unroll 2
    for (uint32_t cell = walk.span.first * WC_LANES + 8 * (warp * WC_LANES + lane_number());
         cell < walk.span.end * WC_LANES; cell += 8 * WC_LANES * warps) {
        uint32_t sums[8] = {};
        WC_UNROLL
        for (int band = 0; band < BANDS; band++) {
            uint4 eight = *(const uint4 *)(walk.residual(0, band) - lane_number() + cell);
            uint32_t pairs[4] = {eight.x, eight.y, eight.z, eight.w};
            for (int k = 0; k < 8; k++)
                sums[k] += abs((int16_t)(pairs[k / 2] >> k % 2 * 16)) & 0x7FFF;
        }
        quad<float> *to = (quad<float> *)(walk.activity - lane_number() + cell);
        for (int k = 0; k < 8; k += 4) {
            to[k / 4] = {{(float)sums[k], (float)sums[k + 1], (float)sums[k + 2], (float)sums[k + 3]}};
            any |= sums[k] | sums[k + 1] | sums[k + 2] | sums[k + 3];
        }
    }
    return any;
}

template <bool WIDE, int BANDS>
WC_DEVICE uint32_t sum_any_sizes(const wc_gpu_chunk &chunk, const level_walk<BANDS> &walk) {
    uint32_t any = 0;
    group<BANDS, WIDE> next(walk, walk.span.first);
    for (uint32_t number = walk.span.first; number < walk.span.end; number++) {
        int fine_contexts[BANDS];
        /* Only the residuals can be loaded ahead. */
        group<BANDS, WIDE> cells = next;
        cells.neighbours = walk.neighbours(number);
        next.load_residuals(walk, min(number + 1, walk.span.end - 1));
        walk.activity[number * WC_LANES] = cells.find_contexts(chunk, walk, number, ANY_SIZES, fine_contexts);
        for (int band = 0; band < BANDS; band++)
            any |= cells.narrow[band] & 0x7FFF;
        __syncwarp();
    }
    return any;
}

/* For one of the warps that share a stream. Returns whether it met a residual other than zero. */
template <bool WIDE>
WC_DEVICE bool find_activity(const wc_gpu_chunk &chunk, uint32_t stream, uint32_t warp, uint32_t warps) {
    uint32_t any = 0;
    for (int index = uniform(chunk.levels); index--;)
        walk_level(chunk, index, stream, [&](const auto &walk) {
            any |= walk.plain_sizes ? sum_plain_sizes(walk, warp, warps)
                   : warp           ? 0
                                    : sum_any_sizes<WIDE>(chunk, walk);
        });
    __syncwarp();
    return __any_sync(ALL_LANES, any);
}
