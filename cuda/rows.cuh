/* The fitted wavelet's fast path. A thread takes four neighbours of a row of the level's grid: two of a band
 * that is even in x, then two of the next. So input, output and the finer level move in their natural order.
 * Even rows come before odd rows, and even planes before odd planes. */
#pragma once

#include "findings.cuh"
#include "row_taps.cuh"

enum {
    ROW_THREADS = 256,
    MOST_ROW_THREADS = 512,
    FUSED_THREADS = 4096, /* one block does both kinds of row in a plane that takes no more */
    TILE_ROUNDS = 4
};

template <class T, int AXES, bool FORWARD> struct row_coder : row_taps<T, AXES> {
    typedef row_taps<T, AXES> taps;
    typedef typename T::real real;
    using taps::x;
    using taps::y;
    using taps::z;

    const wc_gpu_chunk &chunk;
    const wc_level &level;
    const real (*weights)[WC_PAIRS];
    const typename T::wc_rule &rule;
    const wc_view &target; /* the finer level's even points, or the output; no data if neither is wanted */
    bool finest, quads_in, quads_out;
    findings<T> found;

    __device__ __forceinline__ uint32_t coordinate(int parity, int axis, int cell) const {
        return (wc_has_axis(AXES, axis) ? 2 * cell + wc_has_axis(parity, axis) : cell) << level.shift[axis];
    }

    template <int EVEN> __device__ __forceinline__ quad<real> load_input() const {
        const wc_view &view = chunk.view;
        const real *row = (const real *)view.data + coordinate(EVEN, 0, z) * view.plane_stride +
                          coordinate(EVEN, 1, y) * view.row_stride;
        if (quads_in && x < taps::odd[2])
            return *(const quad<real> *)(row + 2 * x);
        quad<real> values;
        for (int k = 0; k < 4; k++)
            values.at[k] = row[min(2 * x + k, (int)level.size[2] - 1) << level.shift[2]];
        return values;
    }

    template <int OWN> __device__ __forceinline__ uint32_t first_slot() const {
        return (OWN - 1) * level.groups * WC_LANES + (z * (taps::even[1] + 1) + y) * (taps::even[2] + 1) + x;
    }

    /* Slots without a point may be read and written freely, but not those of the next row. */
    template <int OWN> __device__ __forceinline__ short2 load_residuals() const {
        const int16_t *at = chunk.work.residuals + level.first_slot + first_slot<OWN>();
        return taps::even[2] % 2 ? *(const short2 *)at : make_short2(at[0], x < taps::even[2] ? at[1] : 0);
    }

    template <int OWN> __device__ __forceinline__ void store_residuals(const int narrow[2]) const {
        int16_t *at = chunk.work.residuals + level.first_slot + first_slot<OWN>();
        if (taps::even[2] % 2) {
            *(short2 *)at = make_short2((short)narrow[0], (short)narrow[1]);
            return;
        }
        at[0] = (int16_t)narrow[0];
        if (x < taps::even[2])
            at[1] = (int16_t)narrow[1];
    }

    template <int OWN>
    __device__ __forceinline__ real quantize(real prediction, real value, int second, int &narrow) {
        uint32_t plane = coordinate(OWN, 0, z), row = coordinate(OWN, 1, y),
                 column = coordinate(OWN, 2, x + second);
        typename T::wc_rule plain = rule;
        plain.integers = false;
        plain.fill_count = 1;
        bool halo =
            !finest && (plane >= chunk.extent[0] || row >= chunk.extent[1] || column >= chunk.extent[2]);
        typename T::wc_outcome outcome = halo ? T::wc_quantize_halo(&plain, WC_UNIFORM, prediction, value)
                                              : T::wc_quantize(&plain, WC_UNIFORM, prediction, value, false);
        narrow =
            found.note(chunk, outcome, level.first_slot + first_slot<OWN>() + second, plane, row, column);
        return outcome.decoded;
    }

    template <int OWN>
    __device__ __forceinline__ real restore(real prediction, int second, int narrow) const {
        typename T::wc_rule plain = rule;
        plain.integers = false;
        typename T::whole residual = narrow;
        if (narrow == WC_WIDE)
            residual =
                ((const typename T::whole *)chunk.work.wide)[level.first_slot + first_slot<OWN>() + second];
        return T::wc_restore(&plain, WC_UNIFORM, prediction, residual, narrow == WC_ABSENT);
    }

    /* Turns the band's two places in `values` from input, if there is any, into decoded values. */
    template <int OWN>
    __device__ __forceinline__ void code_band(const real sums[2][WC_PAIRS], short2 residuals,
                                              quad<real> &values) {
        int narrow[2] = {residuals.x, residuals.y};
        WC_UNROLL
        for (int second = 0; second < 2; second++) {
            real prediction = T::wc_blend(sums[second], weights[OWN - 1], false);
            real &value = values.at[2 * second + OWN % 2];
            if (!FORWARD)
                value = restore<OWN>(prediction, second, narrow[second]);
            else if (x + second <= taps::last(OWN, 2))
                value = quantize<OWN>(prediction, value, second, narrow[second]);
        }
        if (FORWARD)
            store_residuals<OWN>(narrow);
        /* Nothing is predicted from the last two bands. */
        if ((OWN | WC_AXIS_X) != AXES)
            *(typename T::real2 *)(taps::grid + (taps::row(OWN, OWN, 0, 0) + x)) = {values.at[OWN % 2],
                                                                                    values.at[2 + OWN % 2]};
    }

    template <int EVEN> __device__ __forceinline__ void hand_on(const quad<real> &values) const {
        uint32_t plane = AXES & WC_AXIS_Z ? 2 * z + EVEN / 4 : z, row = 2 * y + EVEN / 2 % 2;
        if (plane >= target.extent[0] || row >= target.extent[1])
            return;
        real *to = (real *)target.data + plane * target.plane_stride + row * target.row_stride + 2 * x;
        int room = (int)target.extent[2] - 2 * x;
        if (quads_out && room >= 4) {
            *(quad<real> *)to = values;
            return;
        }
        for (int k = 0; k < 4; k++)
            if (k < room)
                to[k] = values.at[k];
    }

    /* For the whole block. `fresh` is the thread's row in shared memory. */
    template <int EVEN> __device__ __forceinline__ void code_row(bool active, real *fresh) {
        real even_sums[2][WC_PAIRS], odd_sums[2][WC_PAIRS];
        quad<real> values = {};
        short2 even_residuals = {}, odd_residuals = {};
        if (active) {
            if (FORWARD)
                values = load_input<EVEN>();
            else
                odd_residuals = load_residuals<EVEN + 1>();
            taps::template sum_pairs<EVEN + 1>(odd_sums);
            if constexpr (EVEN == 0) {
                typename T::real2 known =
                    *(const typename T::real2 *)(taps::grid + (taps::row(1, 0, 0, 0) + x));
                values.at[0] = known.x;
                values.at[2] = known.y;
            } else {
                if (!FORWARD)
                    even_residuals = load_residuals<EVEN>();
                taps::template sum_pairs<EVEN>(even_sums);
                code_band<EVEN>(even_sums, even_residuals, values);
                *(typename T::real2 *)(fresh + x) = {values.at[0], values.at[2]};
            }
        }
        if (EVEN)
            __syncthreads();
        if (!active)
            return;
        taps::template sum_fresh_pairs<EVEN + 1>(fresh, odd_sums);
        code_band<EVEN + 1>(odd_sums, odd_residuals, values);
        hand_on<EVEN>(values);
    }

    template <int EVEN>
    __device__ __forceinline__ void code_rows(int first, int end, real (*fresh)[2 * MOST_ROW_THREADS]) {
        int pairs = taps::even[2] / 2 + 1, together = (int)blockDim.x / pairs, own = (int)threadIdx.x / pairs;
        end = min(end, taps::last(EVEN + 1, 1) + 1);
        x = 2 * ((int)threadIdx.x - own * pairs);
        for (int turn = 0; first < end; first += together, turn ^= 1) {
            y = first + own;
            code_row<EVEN>(own < together && y < end, fresh[turn] + 2 * own * pairs);
        }
    }
};

/* A block takes `tile_rows` rows of cells in one plane. `kinds` has a bit for even and one for odd rows. */
template <class T, int AXES, bool FORWARD, int PLANE>
__global__ void __launch_bounds__(MOST_ROW_THREADS, sizeof(typename T::real) == 4 ? 2 : 1)
    row_pass(const wc_gpu_chunk *chunks, int index, uint32_t tile_rows, uint32_t tiles, int kinds) {
    typedef typename T::real real;
    __shared__ __align__(16) real weights[WC_MAX_BANDS][WC_PAIRS], fresh[2][2 * MOST_ROW_THREADS];
    __shared__ wc_gpu_chunk chunk;
    __shared__ wc_level level;
    __shared__ wc_view target;
    __shared__ typename T::wc_rule rule;

    const wc_gpu_chunk *given = chunks + blockIdx.y;
    if (!wc_has_pass(given, index))
        return;
    const wc_level *own = given->level + index;
    uint32_t z = blockIdx.x / tiles, first = blockIdx.x % tiles * tile_rows;
    if (!wc_takes_rows(given, own) || own->axes != AXES || z >= wc_coset_size(own, PLANE + 1, 0))
        return;
    copy_to_shared(chunk, given);
    copy_to_shared(level, own);
    for (unsigned k = threadIdx.x; k < WC_MAX_BANDS * WC_PAIRS; k += blockDim.x)
        weights[k / WC_PAIRS][k % WC_PAIRS] = given->weights[index][k / WC_PAIRS][k % WC_PAIRS];
    if (threadIdx.x == 0) {
        rule = T::wc_make_rule(&given->quantizer, T::native);
        if (index)
            target = {(real *)given->work.grids + own[-1].first_value,
                      {own->size[0], own->size[1], own->size[2]},
                      own[-1].plane_stride,
                      own[-1].pitch};
        else
            target = {given->view.data,
                      {given->visible[0], given->visible[1], given->visible[2]},
                      given->view.plane_stride,
                      given->view.row_stride};
    }
    __syncthreads();

    row_coder<T, AXES, FORWARD> coder = {{},
                                         chunk,
                                         level,
                                         weights,
                                         rule,
                                         target,
                                         index == 0,
                                         index == 0 && holds_quads(chunk.view, sizeof(real)),
                                         holds_quads(target, sizeof(real)),
                                         {}};
    coder.start(level, chunk.work.grids);
    coder.z = (int)z;
    if (kinds & 1)
        coder.template code_rows<PLANE>(first, first + tile_rows, fresh);
    __syncthreads();
    if (kinds & 2)
        coder.template code_rows<PLANE + WC_AXIS_Y>(first, first + tile_rows, fresh);
    if (FORWARD)
        coder.found.report(chunk.measures);
}

template <class T, int AXES, bool FORWARD> static void launch_rows(const wc_gpu_batch *batch, int index) {
    uint32_t cells[3] = {};
    for (unsigned number = 0; number < batch->count; number++) {
        const wc_gpu_chunk *chunk = &batch->on_host[number];
        const wc_level *level = &batch->plans[number].layout.level[index];
        if (wc_has_pass(chunk, index) && wc_takes_rows(chunk, level) && level->axes == AXES)
            for (int axis = 0; axis < 3; axis++)
                cells[axis] = WC_MAX(cells[axis], level->cells[axis]);
    }
    if (!cells[0])
        return;
    uint32_t pairs = (cells[2] + 1) / 2, together = WC_MAX((ROW_THREADS + pairs / 2) / pairs, 1);
    bool fused = (uint64_t)pairs * cells[1] <= FUSED_THREADS;
    together = blocks_for(cells[1], blocks_for(cells[1], together));
    uint32_t tile_rows = fused ? cells[1] : together * TILE_ROUNDS, tiles = blocks_for(cells[1], tile_rows);
    uint32_t threads = (uint32_t)wc_round_up(pairs * together, WC_LANES);
    dim3 grid(cells[0] * tiles, batch->count);
    for (int kinds = fused ? 3 : 1; kinds < 4; kinds *= 2)
        row_pass<T, AXES, FORWARD, 0>
            <<<grid, threads, 0, batch->stream>>>(batch->chunks, index, tile_rows, tiles, kinds);
    if constexpr (AXES == WC_ALL_AXES)
        for (int kinds = fused ? 3 : 1; kinds < 4; kinds *= 2)
            row_pass<T, AXES, FORWARD, WC_AXIS_Z>
                <<<grid, threads, 0, batch->stream>>>(batch->chunks, index, tile_rows, tiles, kinds);
}

template <class T> static void launch_rows(const wc_gpu_batch *batch, int index, bool forward) {
    constexpr int PLANAR = WC_AXIS_X | WC_AXIS_Y;
    (forward ? launch_rows<T, WC_ALL_AXES, true> : launch_rows<T, WC_ALL_AXES, false>)(batch, index);
    (forward ? launch_rows<T, PLANAR, true> : launch_rows<T, PLANAR, false>)(batch, index);
}
