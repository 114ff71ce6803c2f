/* The fitted wavelet's fast path. A thread takes four neighbours of a row of the level's grid: two of a band
 * that is even in x, then two of the next. So input, output and the finer level move in their natural order.
 * Even rows come before odd rows, and even planes before odd planes. */
#pragma once

#include "findings.cuh"
#include "row_taps.cuh"

enum { MOST_DEPTH = 4 };

/* A block takes so many planes and rows of cells. `kinds` has a bit for even and one for odd rows. */
struct row_tiles {
    int index;
    uint32_t depth, rows, per_plane;
    int kinds;
};

/* What the threads of one plane of cells share. */
template <class T> struct row_plane {
    near_planes<T> near;
    const typename T::real *input;
    typename T::real *target; /* in the finer level's even points, or in the output; NULL for neither */
    int16_t *residuals;       /* of the first band */
    uint32_t z;
    bool exists, own; /* `own` if it is not halo */
};

/* What a block shares. Rows and columns are those of the level's grid. */
template <class T> struct row_block {
    alignas(16) typename T::real weights[WC_MAX_BANDS][WC_PAIRS], fresh[2][2 * WC_ROW_THREADS];
    last_cells rows, columns;
    typename T::wc_rule rule;
    uint32_t band_bytes, input_row_bytes, target_row_bytes;
    int own_rows, own_columns, target_rows, target_columns;
    bool quads_in, quads_out;
    row_plane<T> plane[MOST_DEPTH];
    wc_gpu_chunk chunk;
    wc_level level;
};

/* Points that are missing, in the halo, exact or wide. These are few, and kept apart to keep the loop small. */
template <class T>
static __device__ __noinline__ coded_point<T> quantize_unusual(const row_block<T> &block, int parity, uint32_t z, uint32_t y,
                                                               uint32_t x, typename T::real prediction,
                                                               typename T::real value) {
    const wc_level *level = &block.level;
    if (x >= wc_coset_size(level, parity, 2))
        return {0, 0, WC_ABSENT, false};
    uint32_t place[3] = {wc_coordinate(level, parity, 0, z), wc_coordinate(level, parity, 1, y),
                         wc_coordinate(level, parity, 2, x)};
    return quantize_point<T>(block.chunk, block.rule, place, wc_slot_row(level, parity - 1, z, y) + x, prediction, value);
}

template <class T, int AXES, bool FORWARD, int EVEN> struct row_coder : row_taps<T, AXES> {
    typedef row_taps<T, AXES> taps;
    typedef typename T::real real;
    typedef typename T::real2 real2;
    using taps::columns;
    using taps::x;
    using taps::y;

    const row_block<T> &block;
    const row_plane<T> &plane;
    findings<T> &found;

    __device__ __forceinline__ int row() const {
        return 2 * y + EVEN / WC_AXIS_Y % 2;
    }

    __device__ __forceinline__ quad<real> load_input() const {
        const real *from = step_on(plane.input, row(), block.input_row_bytes);
        if (block.quads_in && x < columns.odd)
            return *(const quad<real> *)(from + 2 * x);
        quad<real> values;
        for (int k = 0; k < 4; k++)
            values.at[k] = from[min(2 * x + k, columns.even + columns.odd + 1) << block.level.shift[2]];
        return values;
    }

    __device__ __forceinline__ int16_t *residuals(int parity) const {
        return step_on(plane.residuals + (uint32_t)(y * (columns.even + 1) + x), parity - 1, block.band_bytes);
    }

    /* Slots without a point may be read and written freely, but not those of the next row. */
    __device__ __forceinline__ uint32_t load_residuals(int parity) const {
        const uint16_t *at = (const uint16_t *)residuals(parity);
        return columns.even % 2 ? *(const uint32_t *)at : at[0] | at[x < columns.even] << 16;
    }

    __device__ __forceinline__ void store_residuals(int parity, int first, int second) const {
        int16_t *at = residuals(parity);
        if (columns.even % 2) {
            *(uint32_t *)at = __byte_perm(first, second, 0x5410);
            return;
        }
        at[0] = (int16_t)first;
        if (x < columns.even)
            at[1] = (int16_t)second;
    }

    __device__ __forceinline__ typename T::wc_rule plain_rule() const {
        typename T::wc_rule rule = block.rule;
        rule.integers = false;
        return rule;
    }

    template <int OWN> __device__ __forceinline__ void quantize(const real predictions[2], quad<real> &values) {
        typename T::wc_rule rule = plain_rule();
        int owned = plane.own && row() < block.own_rows ? block.own_columns - 2 * x - OWN % 2 : 0;
        coded_point<T> points[2];
        bool usual[2];
        for (int k = 0; k < 2; k++) {
            typename T::wc_outcome outcome = T::wc_quantize(&rule, WC_UNIFORM, predictions[k], values.at[2 * k + OWN % 2], false);
            points[k] = {outcome.decoded, outcome.error, (int)outcome.residual, false};
            usual[k] = 2 * k < owned && !outcome.exact && is_narrow<T>(outcome.residual);
        }
        WC_UNROLL
        for (int k = 0; k < 2; k++) {
            real &value = values.at[2 * k + OWN % 2];
            if (__builtin_expect(!usual[k], 0))
                points[k] = quantize_unusual(block, OWN, plane.z, y, x + k, predictions[k], value);
            found.note(points[k]);
            value = points[k].decoded;
        }
        store_residuals(OWN, points[0].narrow, points[1].narrow);
    }

    template <int OWN>
    __device__ __forceinline__ void restore(const real predictions[2], uint32_t both, quad<real> &values) const {
        typename T::wc_rule rule = plain_rule();
        int narrow[2] = {(int16_t)both, (int32_t)both >> 16};
        for (int k = 0; k < 2; k++)
            values.at[2 * k + OWN % 2] = T::wc_restore(&rule, WC_UNIFORM, predictions[k], narrow[k], false);
        if (__builtin_expect(min(narrow[0], narrow[1]) > WC_WIDE, 1))
            return;
        const wc_work &work = block.chunk.work;
        const typename T::whole *wide = (const typename T::whole *)work.wide + (residuals(OWN) - work.residuals);
        for (int k = 0; k < 2; k++)
            if (narrow[k] <= WC_WIDE)
                values.at[2 * k + OWN % 2] = T::wc_restore(&rule, WC_UNIFORM, predictions[k], wide[k], narrow[k] == WC_ABSENT);
    }

    /* Turns the band's two places in `values` from input, if there is any, into decoded values. */
    template <int OWN>
    __device__ __forceinline__ void code_band(const real sums[2][WC_PAIRS], const real far[2], uint32_t both, quad<real> &values) {
        real predictions[2];
        for (int k = 0; k < 2; k++)
            predictions[k] = T::wc_blend_pairs(sums[k], block.weights[OWN - 1], false, 0, taps::NEAR_PAIRS, far[k]);
        if (FORWARD)
            quantize<OWN>(predictions, values);
        else
            restore<OWN>(predictions, both, values);
        /* Nothing is predicted from the last two bands. */
        if ((OWN | WC_AXIS_X) != AXES)
            *(real2 *)taps::place(OWN, OWN, 0, 0, x) = {values.at[OWN % 2], values.at[2 + OWN % 2]};
    }

    template <int OWN> __device__ __forceinline__ void start_band(real sums[2][WC_PAIRS], real far[2]) const {
        taps::template sum_pairs<OWN>(sums);
        for (int k = 0; k < 2; k++)
            far[k] = T::wc_blend_pairs(sums[k], block.weights[OWN - 1], false, taps::NEAR_PAIRS, WC_PAIRS, 0);
    }

    __device__ __forceinline__ void hand_on(const quad<real> &values) const {
        if (!plane.target || row() >= block.target_rows)
            return;
        real *to = step_on(plane.target, row(), block.target_row_bytes) + 2 * x;
        int room = block.target_columns - 2 * x;
        if (block.quads_out && room >= 4) {
            *(quad<real> *)to = values;
            return;
        }
        for (int k = 0; k < 4; k++)
            if (k < room)
                to[k] = values.at[k];
    }

    /* For the whole block. `fresh` is the thread's row in shared memory. */
    __device__ __forceinline__ void code_row(bool has_slots, real *fresh) {
        bool active = has_slots && plane.exists && y <= taps::rows.of(EVEN + 1, 1);
        real even_sums[2][WC_PAIRS], odd_sums[2][WC_PAIRS], even_far[2], odd_far[2];
        quad<real> values = {};
        uint32_t odd_residuals = 0;
        if (active) {
            if (FORWARD)
                values = load_input();
            else
                odd_residuals = load_residuals(EVEN + 1);
            if constexpr (EVEN == 0) {
                real2 known = *(const real2 *)taps::place(1, 0, 0, 0, x);
                values.at[0] = known.x;
                values.at[2] = known.y;
                start_band<1>(odd_sums, odd_far);
            } else {
                uint32_t even_residuals = FORWARD ? 0 : load_residuals(EVEN);
                start_band<EVEN>(even_sums, even_far);
                start_band<EVEN + 1>(odd_sums, odd_far);
                code_band<EVEN>(even_sums, even_far, even_residuals, values);
                *(real2 *)(fresh + x) = {values.at[0], values.at[2]};
            }
        } else if (FORWARD && EVEN && has_slots) {
            store_residuals(EVEN, WC_ABSENT, WC_ABSENT);
            store_residuals(EVEN + 1, WC_ABSENT, WC_ABSENT);
        }
        if (EVEN)
            __syncthreads();
        if (!active)
            return;
        taps::template sum_fresh_pairs<EVEN + 1>(fresh, odd_sums);
        code_band<EVEN + 1>(odd_sums, odd_far, odd_residuals, values);
        hand_on(values);
    }
};

/* Threads of neighbouring planes run side by side, so that they find each other's loads in the cache. */
template <class T, int AXES, bool FORWARD, int EVEN>
WC_DEVICE void code_rows(row_block<T> &block, const row_tiles &tiles, findings<T> &found) {
    int pairs = block.columns.even / 2 + 1, together = (int)blockDim.x / pairs / (int)tiles.depth;
    int line = (int)threadIdx.x / pairs, first = (int)(blockIdx.x % tiles.per_plane * tiles.rows);
    int end = min(first + (int)tiles.rows, block.rows.even + 1);
    const row_plane<T> &plane = block.plane[line % tiles.depth];
    bool used = line < together * (int)tiles.depth && plane.residuals;
    row_coder<T, AXES, FORWARD, EVEN> coder = {{plane.near, block.rows, block.columns, block.level.pitch,
                                                first + line / (int)tiles.depth, 2 * ((int)threadIdx.x - line * pairs)},
                                               block, plane, found};
#pragma unroll 1
    for (int turn = 0; first < end; first += together, coder.y += together, turn ^= 1)
        coder.code_row(used && coder.y < end, block.fresh[turn] + 2 * line * pairs);
}

template <class T> WC_DEVICE wc_view target_of(const wc_gpu_chunk &chunk, const wc_level *level, int index) {
    if (index)
        return {(typename T::real *)chunk.work.grids + level[-1].first_value,
                {level->size[0], level->size[1], level->size[2]}, level[-1].plane_stride, level[-1].pitch};
    return {chunk.view.data, {chunk.visible[0], chunk.visible[1], chunk.visible[2]}, chunk.view.plane_stride,
            chunk.view.row_stride};
}

template <class T>
WC_DEVICE void describe_plane(row_plane<T> &plane, const wc_gpu_chunk &chunk, const wc_level *level, int index, int parity,
                              uint32_t z) {
    typedef typename T::real real;
    wc_view target = target_of<T>(chunk, level, index);
    uint32_t at = wc_coordinate(level, parity, 0, z), in_grid = at >> level->shift[0];
    plane.input = (const real *)chunk.view.data + at * chunk.view.plane_stride;
    plane.target = in_grid < target.extent[0] ? (real *)target.data + in_grid * target.plane_stride : NULL;
    plane.residuals = z < level->cells[0] ? chunk.work.residuals + wc_slot_row(level, 0, z, 0) : NULL;
    plane.z = z;
    plane.exists = in_grid < level->size[0];
    plane.own = at < chunk.extent[0];
}

template <class T> WC_DEVICE void describe_rows(row_block<T> &block, const wc_gpu_chunk &chunk, const wc_level *level, int index) {
    constexpr uint32_t SIZE = sizeof(typename T::real);
    wc_view target = target_of<T>(chunk, level, index);
    block.rows = {(int)level->coarse[1] - 1, (int)level->cells[1] - 1, (int)level->size[1] / 2 - 1, 0};
    block.columns = {(int)level->coarse[2] - 1, (int)level->cells[2] - 1, (int)level->size[2] / 2 - 1, SIZE};
    block.rule = T::wc_make_rule(&chunk.quantizer, T::native);
    block.band_bytes = (uint32_t)(wc_band_slots(level) * sizeof(int16_t));
    block.input_row_bytes = (uint32_t)(chunk.view.row_stride << level->shift[1]) * SIZE;
    block.target_row_bytes = (uint32_t)target.row_stride * SIZE;
    block.own_rows = (int)min(level->size[1], ((chunk.extent[1] - 1) >> level->shift[1]) + 1);
    block.own_columns = (int)min(level->size[2], ((chunk.extent[2] - 1) >> level->shift[2]) + 1);
    block.target_rows = (int)target.extent[1];
    block.target_columns = (int)target.extent[2];
    block.quads_in = !level->shift[2] && holds_quads(chunk.view, SIZE);
    block.quads_out = holds_quads(target, SIZE);
}

template <class T, int AXES, bool FORWARD, int PLANE>
__global__ void __launch_bounds__(WC_ROW_THREADS, sizeof(typename T::real) == 4 ? 2 : 1)
    row_pass(const wc_gpu_chunk *__restrict__ chunks, row_tiles tiles) {
    __shared__ row_block<T> block;
    const wc_gpu_chunk &chunk = chunks[blockIdx.y];
    const wc_level *level = global(chunk.level) + tiles.index;
    uint32_t z = blockIdx.x / tiles.per_plane * tiles.depth;
    if (!wc_has_pass(&chunk, tiles.index) || !wc_takes_rows(&chunk, level) || level->axes != AXES || z >= level->cells[0])
        return;
    if (threadIdx.x == blockDim.x - 1)
        describe_rows(block, chunk, level, tiles.index);
    if (threadIdx.x < tiles.depth)
        describe_plane(block.plane[threadIdx.x], chunk, level, tiles.index, PLANE, z + threadIdx.x);
    for (uint32_t k = threadIdx.x; k < tiles.depth * (AXES + 1) * PLANE_STEPS; k += blockDim.x) {
        uint32_t step = k % PLANE_STEPS, coset = k / PLANE_STEPS % (AXES + 1), own = k / PLANE_STEPS / (AXES + 1);
        uint32_t at = wc_clamp_cell(z + own, (int)step - WC_STENCIL_REACH, wc_coset_size(level, (int)coset, 0));
        block.plane[own].near[coset][step] = (typename T::real *)chunk.work.grids + wc_grid_row(level, (int)coset, at, 0);
    }
    for (unsigned k = threadIdx.x; k < AXES * WC_PAIRS; k += blockDim.x)
        block.weights[k / WC_PAIRS][k % WC_PAIRS] = chunk.weights[tiles.index][k / WC_PAIRS][k % WC_PAIRS];
    copy_to_shared(block.chunk, &chunk);
    copy_to_shared(block.level, level);
    if (FORWARD && !PLANE && blockIdx.x == 0)
        for (size_t slot = wc_points(level->cells) + threadIdx.x; slot < wc_band_slots(level); slot += blockDim.x)
            for (int band = 0; band < AXES; band++)
                chunk.work.residuals[wc_slot_row(level, band, 0, 0) + slot] = WC_ABSENT;
    __syncthreads();

    findings<T> found = {};
    if (tiles.kinds & 1)
        code_rows<T, AXES, FORWARD, PLANE>(block, tiles, found);
    __syncthreads();
    if (tiles.kinds & 2)
        code_rows<T, AXES, FORWARD, PLANE + WC_AXIS_Y>(block, tiles, found);
    if (FORWARD)
        found.report(block.chunk.measures);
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
    const uint32_t THREADS = wc_knob("THREADS", 256), ENOUGH_BLOCKS = wc_knob("BLOCKS", 800), MOST_ROUNDS = wc_knob("ROUNDS", 16);
    uint32_t pairs = (cells[2] + 1) / 2, lines = WC_MAX(WC_MIN(THREADS + pairs / 2, WC_ROW_THREADS) / pairs, 1);
    uint32_t depth = AXES == WC_ALL_AXES && lines >= 8 && pairs > 24 ? wc_knob("DEPTH", 1) : 1;
    uint32_t rounds = blocks_for(cells[1], lines / depth), together = blocks_for(cells[1], rounds);
    uint32_t slabs = blocks_for(cells[0], depth);
    uint32_t wanted = WC_MIN(blocks_for((uint64_t)rounds * slabs * batch->count, ENOUGH_BLOCKS), MOST_ROUNDS);
    /* Odd rows need only the even rows of their plane, so a block that has a whole plane does both. */
    bool fused = rounds <= WC_MAX(wanted, 4) || (AXES == WC_ALL_AXES && rounds <= wc_knob("FUSE", 0));
    row_tiles tiles = {index, depth, fused ? cells[1] : together * wanted, 0, 0};
    tiles.per_plane = blocks_for(cells[1], tiles.rows);
    unsigned threads = (unsigned)wc_round_up(pairs * together * depth, WC_LANES);
    dim3 grid(slabs * tiles.per_plane, batch->count);
    for (tiles.kinds = fused ? 3 : 1; tiles.kinds < 4; tiles.kinds *= 2)
        row_pass<T, AXES, FORWARD, 0><<<grid, threads, 0, batch->stream>>>(batch->chunks, tiles);
    if constexpr (AXES == WC_ALL_AXES)
        for (tiles.kinds = fused ? 3 : 1; tiles.kinds < 4; tiles.kinds *= 2)
            row_pass<T, AXES, FORWARD, WC_AXIS_Z><<<grid, threads, 0, batch->stream>>>(batch->chunks, tiles);
}

template <class T> static void launch_rows(const wc_gpu_batch *batch, int index, bool forward) {
    constexpr int PLANAR = WC_AXIS_X | WC_AXIS_Y;
    (forward ? launch_rows<T, WC_ALL_AXES, true> : launch_rows<T, WC_ALL_AXES, false>)(batch, index);
    (forward ? launch_rows<T, PLANAR, true> : launch_rows<T, PLANAR, false>)(batch, index);
}
