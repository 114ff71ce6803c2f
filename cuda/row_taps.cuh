/* Reads the stencils of two neighbouring cells. The taps are known at compile time, so that those which
 * share a row or a value share its address or its load. */
#pragma once

#include "common.cuh"

#include "codec/stencil_table.h"

struct fixed_tap {
    int parity, step[3];
};

/* For levels that halve x and y, and perhaps z; there a coset's number is its parity. */
static __host__ __device__ constexpr fixed_tap tap_of(int axes, int parity, int number) {
    fixed_tap tap = {};
    for (int axis = 0; axis < 3; axis++) {
        int offset = wc_stencil_offsets[(axes == WC_ALL_AXES ? 3 : 0) + parity][number / 2][axis];
        int at = (parity >> (2 - axis) & 1) + (number % 2 ? -offset : offset);
        tap.step[axis] = (at - (at & 1)) / 2;
        tap.parity |= (at & 1) << (2 - axis);
    }
    return tap;
}

/* Where each coset's planes near one plane of cells begin. */
enum { PLANE_STEPS = 2 * WC_STENCIL_REACH + 1 };
template <class T> using near_planes = typename T::real *[WC_MAX_BANDS + 1][PLANE_STEPS];

/* The last cell along an axis of the even coset, of the others that are even along it, and of the odd ones. */
struct alignas(16) last_cells {
    int coarse, even, odd;
    uint32_t step_bytes;

    __device__ __forceinline__ int of(int parity, int axis) const {
        return !parity ? coarse : wc_has_axis(parity, axis) ? odd : even;
    }
};

template <class T, int AXES> struct row_taps {
    typedef typename T::real real;
    typedef typename T::real2 real2;

    const near_planes<T> &planes;
    last_cells rows, columns;
    uint32_t pitch;
    int y, x; /* the first of the thread's two cells */

    /* The cell itself exists in `own`, which often spares one side of the clamp. */
    __device__ __forceinline__ real *place(int own, int parity, int dz, int dy, int column) const {
        bool shorter = parity & ~own & WC_AXIS_Y;
        int row = dy < 0 ? max(y + dy, 0) : dy > 0 || shorter ? min(y + dy, rows.of(parity, 1)) : y;
        return step_on(planes[parity][dz + WC_STENCIL_REACH], row * pitch + column, columns.step_bytes);
    }

    /* A tap of the first or second cell. Taps within the thread's two cells come from one wide load. */
    template <int OWN, int NUMBER, int SECOND> __device__ __forceinline__ real value() const {
        constexpr fixed_tap tap = tap_of(AXES, OWN, NUMBER);
        constexpr int at = SECOND + tap.step[2];
        constexpr bool odd_x = tap.parity & WC_AXIS_X, shorter = odd_x && !(OWN & WC_AXIS_X);
        int end = columns.of(tap.parity, 2);
        if (at < 0 || at > 1)
            return *place(OWN, tap.parity, tap.step[0], tap.step[1], at < 0 ? max(x + at, 0) : min(x + at, end));
        real2 both = *(const real2 *)place(OWN, tap.parity, tap.step[0], tap.step[1], odd_x ? min(x, end & ~1) : x);
        if (at == 0)
            return shorter && !SECOND && x > end ? both.y : both.x;
        return (shorter || !SECOND) && x >= end ? both.x : both.y;
    }

    /* Whether a pair lies in the band just before, which the same block is still working on. */
    static __host__ __device__ constexpr bool is_fresh(int own, int pair) {
        return own > 1 && own % 2 && tap_of(AXES, own, 2 * pair).parity == own - 1;
    }

    template <int OWN, int PAIR = 0> __device__ __forceinline__ void sum_pairs(real sums[2][WC_PAIRS]) const {
        if constexpr (PAIR + 1 < WC_PAIRS)
            sum_pairs<OWN, PAIR + 1>(sums);
        if constexpr (!is_fresh(OWN, PAIR)) {
            sums[0][PAIR] = value<OWN, 2 * PAIR, 0>() + value<OWN, 2 * PAIR + 1, 0>();
            sums[1][PAIR] = value<OWN, 2 * PAIR, 1>() + value<OWN, 2 * PAIR + 1, 1>();
        }
    }

    template <int OWN, int PAIR = 0>
    __device__ __forceinline__ void sum_fresh_pairs(const real *fresh, real sums[2][WC_PAIRS]) const {
        if constexpr (is_fresh(OWN, PAIR)) {
            constexpr fixed_tap ahead = tap_of(AXES, OWN, 2 * PAIR), behind = tap_of(AXES, OWN, 2 * PAIR + 1);
            static_assert(!ahead.step[0] && !ahead.step[1] && ahead.step[2] > 0, "must lie in the same row");
            static_assert(PAIR < NEAR_PAIRS, "must not have been blended yet");
            for (int second = 0; second < 2; second++)
                sums[second][PAIR] = fresh[min(x + second + ahead.step[2], columns.even)] +
                                     fresh[max(x + second + behind.step[2], 0)];
        }
        if constexpr (PAIR + 1 < WC_PAIRS)
            sum_fresh_pairs<OWN, PAIR + 1>(fresh, sums);
    }

    /* The pairs from this one on can be blended before the fresh ones are known. */
    static constexpr int NEAR_PAIRS = AXES == WC_ALL_AXES ? 4 : 5;
};
