/* The range of each view. */
#include "common.cuh"

enum {
    SCAN_THREADS = 256,
    SCAN_ROUNDS = 32,
    IN_FLIGHT = 4
};

/* Doubles as unsigned integers of the same order. */
WC_INLINE uint64_t to_ordered(double value) {
    uint64_t bits = wc_double_bits(value);
    return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

static double from_ordered(uint64_t ordered) {
    return wc_bits_double(ordered >> 63 ? ordered << 1 >> 1 : ~ordered);
}

WC_DEVICE void widen(wc_gpu_extremes *extremes, total not_low, total high) {
    atomicMax(&extremes->not_low, not_low);
    atomicMax(&extremes->high, high);
}

template <class T> struct scanner {
    typedef typename T::real real;
    real least, most, fill, low, high;
    typename T::bits any_bits, all_bits;
    uint32_t valid, others; /* `others` are not zero */
    bool fractions;

    __device__ __forceinline__ void add(const wc_validity &validity, real value, bool several) {
        bool counts = fabs(value) >= least && fabs(value) <= most && value != fill;
        for (int k = 1; several && k < validity.fill_count; k++)
            counts &= value != (real)validity.fills[k];
        valid += counts;
        if (counts && value != 0) {
            others++;
            fractions |= value != rint(value);
            low = fmin(low, value);
            high = fmax(high, value);
        }
        add_bits(value);
    }

    __device__ __forceinline__ void add_bits(real value) {
        typename T::bits bits = (typename T::bits)T::wc_stored_bits(value, T::native);
        any_bits |= bits;
        all_bits &= bits;
    }

    /* Most runs have neither zeros nor values to leave out, and that takes few instructions to see. */
    __device__ __forceinline__ void add_run(const wc_validity &validity, const quad<real> (&run)[IN_FLIGHT]) {
        real smallest = INFINITY, run_low = INFINITY, run_high = -INFINITY, sum = 0;
        for (int k = 0; k < 4 * IN_FLIGHT; k++) {
            real value = run[k / 4].at[k % 4];
            smallest = fmin(smallest, fabs(value));
            run_low = fmin(run_low, value);
            run_high = fmax(run_high, value);
            sum += value;
        }
        if (smallest > least && fmax(-run_low, run_high) <= most && !isnan(sum) &&
            !(fill >= run_low && fill <= run_high)) {
            valid += 4 * IN_FLIGHT;
            others += 4 * IN_FLIGHT;
            low = fmin(low, run_low);
            high = fmax(high, run_high);
            for (int k = 0; k < 4 * IN_FLIGHT; k++)
                add_bits(run[k / 4].at[k % 4]);
            if (!fractions)
                for (int k = 0; k < 4 * IN_FLIGHT; k++)
                    fractions |= run[k / 4].at[k % 4] != rint(run[k / 4].at[k % 4]);
            return;
        }
        for (int k = 0; k < 4 * IN_FLIGHT; k++)
            add(validity, run[k / 4].at[k % 4], false);
    }

    __device__ __forceinline__ void report(wc_gpu_range *range, wc_gpu_extremes *share) const {
        total found[] = {others ? ~to_ordered(low) : 0, others ? to_ordered(high) : 0};
        total not_low = warp_max(found[0]), highest = warp_max(found[1]);
        total any = warp_or(any_bits), not_all = warp_or(~all_bits);
        total counted = warp_sum(valid), zeros = warp_sum(valid - others);
        bool any_fraction = __any_sync(ALL_LANES, fractions);
        if (lane_number())
            return;
        if (any_fraction)
            range->fractions = 1;
        widen(&range->extremes, not_low, highest);
        if (share)
            widen(share, not_low, highest);
        atomicOr(&range->any_bits, any);
        atomicOr(&range->not_all_bits, not_all);
        atomicAdd(&range->valid, counted);
        if (zeros)
            atomicAdd(&range->zeros, zeros);
    }
};

template <class T>
__global__ void __launch_bounds__(SCAN_THREADS)
    scan_views(wc_type type, const __grid_constant__ wc_validity validity, const wc_view *views,
               wc_gpu_range *ranges, wc_gpu_extremes *extremes) {
    typedef typename T::real real;
    /* The first views go last, and so are still in the cache for what follows. */
    unsigned number = gridDim.y - 1 - blockIdx.y;
    wc_view view = views[number];
    scanner<T> scan = {(real)validity.least,
                       (real)validity.most,
                       validity.fill_count ? (real)validity.fills[0] : (real)NAN,
                       (real)INFINITY,
                       (real)-INFINITY,
                       0,
                       (typename T::bits) - 1,
                       0,
                       0,
                       false};
    uint32_t points = (uint32_t)wc_points(view.extent), place[3];
    uint32_t first = blockIdx.x * SCAN_THREADS * SCAN_ROUNDS * 4,
             end = min(first + SCAN_THREADS * SCAN_ROUNDS * 4, points);
    if (first >= points)
        return;
    bool simple = type == T::native && validity.fill_count <= 1;
    if (simple && end - first == SCAN_THREADS * SCAN_ROUNDS * 4 && view.extent[2] % 4 == 0 &&
        holds_quads(view, sizeof(real))) {
        uint32_t step[3];
        unfold(first + 4 * threadIdx.x, view.extent[1], view.extent[2], place);
        unfold(4 * SCAN_THREADS, view.extent[1], view.extent[2], step);
        for (int round = 0; round < SCAN_ROUNDS; round += IN_FLIGHT) {
            quad<real> values[IN_FLIGHT];
            for (int k = 0; k < IN_FLIGHT; k++) {
                values[k] = *(const quad<real> *)(global((const real *)view.data) + view_index(view, place));
                move_on(place, step, view.extent);
            }
            scan.add_run(validity, values);
        }
    } else {
#pragma unroll 4
        for (uint32_t at = first + threadIdx.x; at < end; at += SCAN_THREADS) {
            unfold(at, view.extent[1], view.extent[2], place);
            scan.add(validity, T::wc_load(view.data, view_index(view, place), type), true);
        }
    }
    unsigned warp = ((blockIdx.y * gridDim.x + blockIdx.x) * SCAN_THREADS + threadIdx.x) / WC_LANES;
    scan.report(ranges + number, extremes ? extremes + warp % WC_EXTREMES : NULL);
}

void wc_launch_scan(cudaStream_t stream, wc_type type, const wc_validity *validity, const wc_view *views,
                    unsigned count, uint64_t most_points, wc_gpu_range *ranges, wc_gpu_extremes *extremes) {
    dim3 grid(blocks_for(most_points, SCAN_THREADS * SCAN_ROUNDS * 4), count);
    (wc_is_double(type) ? scan_views<f64> : scan_views<f32>)<<<grid, SCAN_THREADS, 0, stream>>>(
        type, *validity, views, ranges, extremes);
}

void wc_add_gpu_extremes(wc_tails *tails, const wc_gpu_extremes *extremes) {
    for (const wc_gpu_extremes *share = extremes; share < extremes + WC_EXTREMES; share++)
        if (share->high) {
            wc_tail_add(&tails->end[0], from_ordered(~share->not_low), 0);
            wc_tail_add(&tails->end[1], -from_ordered(share->high), 0);
        }
}

wc_range wc_range_from_gpu(const wc_gpu_range *found, wc_type type) {
    uint64_t all_bits = wc_is_double(type) ? ~found->not_all_bits : (uint32_t)~found->not_all_bits;
    wc_range range = {INFINITY,        -INFINITY, found->valid,    found->zeros,
                      found->any_bits, all_bits,  found->fractions};
    if (found->valid > found->zeros) {
        range.low = from_ordered(~found->extremes.not_low);
        range.high = from_ordered(found->extremes.high);
    }
    return range;
}
