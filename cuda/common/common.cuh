/* The shared arithmetic for each working type, and sums across a warp. */
#pragma once

#include "kernels.h"

#define WC_DEVICE static __device__ __forceinline__

struct f32 {
    typedef float real;

    typedef int32_t whole;
    typedef uint32_t bits;
    static constexpr wc_type native = WC_FLOAT32;
    WC_INLINE real from_bits(bits pattern) {
        return wc_bits_float(pattern);
    }
#define WC_DOUBLE 0
#include "bodies.h"
#undef WC_DOUBLE
};

struct f64 {
    typedef double real;

    typedef int64_t whole;
    typedef uint64_t bits;
    static constexpr wc_type native = WC_FLOAT64;
    WC_INLINE real from_bits(bits pattern) {
        return wc_bits_double(pattern);
    }
#define WC_DOUBLE 1
#include "bodies.h"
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
    return warp_join(
        value, [](V a, V b) { return a + b; });
}

template <class V> WC_DEVICE V warp_max(V value) {
    return warp_join(
        value, [](V a, V b) { return WC_MAX(a, b); });
}

template <class V> WC_DEVICE V warp_or(V value) {
    return warp_join(
        value, [](V a, V b) { return a | b; });
}

/* The same in one instruction, where there is one. */
WC_DEVICE unsigned warp_any_bits(unsigned value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_or_sync(ALL_LANES, value);
#else
    return __shfl_sync(ALL_LANES, warp_or(value), 0);
#endif
}

/* Joins a lane's bits of a word of a mask with those of so many lanes before it, 7 at most. Atomics on one
 * word take turns, so only the word's last lane should make one. */
WC_DEVICE uint32_t join_bits_before(unsigned lanes, uint32_t bits, uint32_t before) {
    WC_UNROLL
    for (uint32_t distance = 1; distance < 8; distance *= 2) {
        uint32_t earlier = __shfl_up_sync(lanes, bits, distance);
        bits |= distance <= before ? earlier : 0;
    }
    return bits;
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

/* Adds two such places, which spares dividing again. */
WC_DEVICE void move_on(uint32_t place[3], const uint32_t step[3], const uint32_t extent[3]) {
    uint32_t carry = 0;
    for (int axis = 2; axis >= 0; axis--) {
        place[axis] += step[axis] + carry;
        carry = axis && place[axis] >= extent[axis];
        place[axis] -= carry ? extent[axis] : 0;
    }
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

/* Into the L2 cache. Any address will do. */
WC_DEVICE void bring_nearer(const void *memory) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(memory));
}

/* These saturate, where a cast would be undefined. */
WC_DEVICE int nearest_int(float value) {
    return __float2int_rn(value);
}

WC_DEVICE int nearest_int(double value) {
    return __double2int_rn(value);
}

/* The compiler may turn a plain choice into branches, and then part the lanes around the shuffles that
 * follow. */
WC_DEVICE float choose(bool first, float a, float b) {
    asm("{ .reg .pred p; setp.ne.b32 p, %2, 0; selp.f32 %0, %0, %1, p; }"
        : "+f"(a)
        : "f"(b), "r"((int)first));
    return a;
}

WC_DEVICE double choose(bool first, double a, double b) {
    asm("{ .reg .pred p; setp.ne.b32 p, %2, 0; selp.f64 %0, %0, %1, p; }"
        : "+d"(a)
        : "d"(b), "r"((int)first));
    return a;
}

/* A launch that gives way to others by so many steps of priority; the lowest is zero. */
template <class... Parameters, class... Arguments>
static void launch_behind(int steps, void (*kernel)(Parameters...), dim3 grid, unsigned threads,
                          size_t shared, cudaStream_t stream, Arguments... arguments) {
    cudaLaunchAttribute priority = {cudaLaunchAttributePriority};
    cudaStreamGetPriority(stream, &priority.val.priority);
    priority.val.priority = WC_MIN(priority.val.priority + steps, 0);
    cudaLaunchConfig_t config = {grid, threads, shared, stream, &priority, 1};
    cudaLaunchKernelEx(&config, kernel, arguments...);
}
