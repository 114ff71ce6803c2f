/* The shared arithmetic for each working type, and sums across a warp. */
#pragma once

#include "kernels.h"

#define WC_DEVICE static __device__ __forceinline__

struct f32 {
    typedef float real;

    typedef int32_t whole;
    typedef uint32_t bits;
    static constexpr wc_type native = WC_FLOAT32;
#define WC_DOUBLE 0
#include "codec/bodies.h"
#undef WC_DOUBLE
};

struct f64 {
    typedef double real;

    typedef int64_t whole;
    typedef uint64_t bits;
    static constexpr wc_type native = WC_FLOAT64;
#define WC_DOUBLE 1
#include "codec/bodies.h"
#undef WC_DOUBLE
};

constexpr unsigned ALL_LANES = 0xFFFFFFFF;
typedef unsigned long long total;

WC_DEVICE unsigned lane_number() {
    return threadIdx.x % WC_LANES;
}

template <class V, class Join> WC_DEVICE V warp_join(V value, Join join) {
    for (int distance = WC_LANES / 2; distance; distance /= 2)
        value = join(value, __shfl_xor_sync(ALL_LANES, value, distance));
    return value;
}

template <class V> WC_DEVICE V warp_sum(V value) {
    return warp_join(value, [](V a, V b) { return a + b; });
}

template <class V> WC_DEVICE V warp_max(V value) {
    return warp_join(value, [](V a, V b) { return WC_MAX(a, b); });
}

template <class V> WC_DEVICE V warp_or(V value) {
    return warp_join(value, [](V a, V b) { return a | b; });
}

/* Four neighbours, moved in as few accesses as their alignment allows. */
template <class V> struct alignas(16) quad { V at[4]; };

WC_DEVICE bool holds_quads(const wc_view &view, size_t value_size) {
    return ((uintptr_t)view.data | view.plane_stride * value_size | view.row_stride * value_size) % 16 == 0;
}

/* The place of a number that counts in C order through a box. */
WC_DEVICE void unfold(uint32_t number, uint32_t rows, uint32_t width, uint32_t place[3]) {
    place[2] = number % width;
    place[1] = number / width % rows;
    place[0] = number / width / rows;
}

WC_DEVICE size_t view_index(const wc_view &view, const uint32_t place[3]) {
    return place[0] * view.plane_stride + place[1] * view.row_stride + place[2];
}

static inline unsigned blocks_for(uint64_t items, uint64_t per_block) {
    return (unsigned)WC_MAX(wc_divide_up(items, per_block), 1);
}

/* For the whole block, before a barrier. */
template <class V> WC_DEVICE void copy_to_shared(V &to, const V *from) {
    for (unsigned word = threadIdx.x; word < sizeof(V) / 4; word += blockDim.x)
        ((uint32_t *)&to)[word] = ((const uint32_t *)from)[word];
}

/* Says that a value is the same across the warp, so that the compiler need not allow for lanes that part. */
template <class V> WC_DEVICE V uniform(V value) {
    return (V)__shfl_sync(ALL_LANES, value, 0);
}

/* Says that a pointer read from memory is to device memory, which has faster instructions. */
template <class V> WC_DEVICE V *global(V *pointer) {
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}

/* One instruction, where pointer arithmetic takes two or more. */
template <class V> WC_DEVICE V *step_on(V *pointer, uint32_t steps, uint32_t step_bytes) {
    V *moved;
    asm("mad.wide.u32 %0, %1, %2, %3;" : "=l"(moved) : "r"(steps), "r"(step_bytes), "l"(pointer));
    return global(moved);
}

/* Hides where a value came from, where knowing leads the compiler to slower code. */
WC_DEVICE int opaque(int value) {
    asm("" : "+r"(value));
    return value;
}
