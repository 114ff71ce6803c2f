/* Reads the stencils of a few neighbouring cells. The taps are known at compile time, so that those which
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
enum {
    PLANE_STEPS = 2 * WC_STENCIL_REACH + 1
};
template <class T> using near_planes = typename T::real * [WC_MAX_BANDS + 1][PLANE_STEPS];

/* The last cell along an axis of the even coset, of the others that are even along it, and of the odd ones.
 */
struct alignas(16) last_cells {
    int coarse, even, odd;

    __device__ __forceinline__ int of(int parity, int axis) const {
        return !parity ? coarse : wc_has_axis(parity, axis) ? odd : even;
    }
};

/* A thread has as many cells as one load can bring. */
template <class T> struct alignas(16) cell_values {
    static constexpr int COUNT = 16 / sizeof(typename T::real);
    typename T::real at[COUNT];
};

/* Left to itself the compiler splits these. Their addresses come from shared memory, which keeps them behind
 * the block's barriers. */
WC_DEVICE cell_values<f32> load_cells(const float *from) {
    cell_values<f32> cells;
    asm("ld.global.v4.f32 {%0, %1, %2, %3}, [%4];"
        : "=f"(cells.at[0]), "=f"(cells.at[1]), "=f"(cells.at[2]), "=f"(cells.at[3])
        : "l"(from));
    return cells;
}

WC_DEVICE cell_values<f64> load_cells(const double *from) {
    cell_values<f64> cells;
    asm("ld.global.v2.f64 {%0, %1}, [%2];" : "=d"(cells.at[0]), "=d"(cells.at[1]) : "l"(from));
    return cells;
}

template <class T, int AXES> struct row_taps {
    typedef typename T::real real;
    static constexpr int CELLS = cell_values<T>::COUNT;

    const near_planes<T> &planes;
    last_cells rows, columns;
    uint32_t pitch;
    int y, x; /* the first of the thread's cells */

    /* The cell itself exists in `own`, which often spares one side of the clamp. */
    __device__ __forceinline__ real *place(int own, int parity, int dz, int dy, int column) const {
        bool shorter = parity & ~own & WC_AXIS_Y;
        int row = dy < 0 ? max(y + dy, 0) : dy > 0 || shorter ? min(y + dy, rows.of(parity, 1)) : y;
        return step_on(planes[parity][dz + WC_STENCIL_REACH], row * pitch + column, sizeof(real));
    }

    /* A tap of one of the cells. */
    template <int OWN, int NUMBER> __device__ __forceinline__ real value(int cell) const {
        constexpr fixed_tap tap = tap_of(AXES, OWN, NUMBER);
        constexpr bool odd_x = tap.parity & WC_AXIS_X, shorter = odd_x && !(OWN & WC_AXIS_X);
        int at = cell + tap.step[2], end = columns.of(tap.parity, 2);
        if (at < 0 || at >= CELLS)
            return *place(OWN, tap.parity, tap.step[0], tap.step[1],
                          at < 0 ? max(x + at, 0) : min(x + at, end));
        cell_values<T> cells =
            load_cells(place(OWN, tap.parity, tap.step[0], tap.step[1], odd_x ? min(x, end & -CELLS) : x));
        /* If the cell exists, its tap is past the end by no more than this. */
        int beyond = tap.step[2] + shorter;
        real found = cells.at[at];
        WC_UNROLL
        for (int back = 1; back <= beyond; back++)
            found = x + at - back >= end ? cells.at[(at - back + CELLS) % CELLS] : found;
        return found;
    }

    /* Whether a pair lies in the band just before, which the same block is still working on. */
    static __host__ __device__ constexpr bool is_fresh(int own, int pair) {
        return own > 1 && own % 2 && tap_of(AXES, own, 2 * pair).parity == own - 1;
    }

    template <int OWN, int PAIR = 0>
    __device__ __forceinline__ void sum_pairs(real sums[CELLS][WC_PAIRS]) const {
        if constexpr (PAIR + 1 < WC_PAIRS)
            sum_pairs<OWN, PAIR + 1>(sums);
        if constexpr (!is_fresh(OWN, PAIR)) {
            WC_UNROLL
            for (int cell = 0; cell < CELLS; cell++)
                sums[cell][PAIR] = value<OWN, 2 * PAIR>(cell) + value<OWN, 2 * PAIR + 1>(cell);
        }
    }

    /* `fresh` has the band before, from one cell before the thread's to two after. */
    template <int OWN, int PAIR = 0>
    __device__ __forceinline__ void sum_fresh_pairs(const real fresh[CELLS + 3],
                                                    real sums[CELLS][WC_PAIRS]) const {
        if constexpr (is_fresh(OWN, PAIR)) {
            constexpr fixed_tap ahead = tap_of(AXES, OWN, 2 * PAIR), behind = tap_of(AXES, OWN, 2 * PAIR + 1);
            static_assert(!ahead.step[0] && !ahead.step[1] && ahead.step[2] <= 2,
                          "must be near, in the same row");
            static_assert(PAIR < NEAR_PAIRS, "must not have been blended yet");
            for (int cell = 0; cell < CELLS; cell++)
                sums[cell][PAIR] = fresh[1 + cell + ahead.step[2]] + fresh[1 + cell + behind.step[2]];
        }
        if constexpr (PAIR + 1 < WC_PAIRS)
            sum_fresh_pairs<OWN, PAIR + 1>(fresh, sums);
    }

    /* The pairs from this one on can be blended before the fresh ones are known. */
    static constexpr int NEAR_PAIRS = AXES == WC_ALL_AXES ? 4 : 5;
};
