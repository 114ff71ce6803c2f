/* The fitted wavelet's fast path. A thread takes a run of a row of the level's grid: its points of a band
 * that is even in x, then those of the next. So input, output and the finer level move in their natural
 * order. Even rows come before odd rows, and even planes before odd planes. */
#pragma once

#include "findings.cuh"
#include "row_taps.cuh"

enum {
    USUAL_THREADS = 128,
    ENOUGH_BLOCKS = 500,
    MOST_ROUNDS = 16
};

/* A block takes so many rows of cells of one plane. `kinds` has a bit for even and one for odd rows. */
struct row_tiles {
    int index;
    uint32_t rows, per_plane;
    uint32_t width, together; /* the threads of a row, and the rows of a plane that go at once */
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
    alignas(16) typename T::real weights[WC_MAX_BANDS][WC_PAIRS],
        fresh[2][cell_values<T>::COUNT * WC_ROW_THREADS];
    last_cells rows, columns;
    typename T::wc_rule rule;
    uint32_t band_bytes, input_row_bytes, target_row_bytes;
    int own_rows, own_columns, target_rows, target_columns;
    bool aligned_in, aligned_out;
    row_plane<T> plane;
    wc_gpu_chunk chunk;
    wc_level level;
};

/* Points that are exact or wide, or far out in the halo. These are kept apart to keep the loop small. */
template <class T>
static __device__ __noinline__ coded_point<T>
quantize_unusual(const row_block<T> &block, int parity, uint32_t z, uint32_t y, uint32_t x,
                 typename T::real prediction, typename T::real value) {
    const wc_level *level = &block.level;
    uint32_t place[3] = {wc_coordinate(level, parity, 0, z), wc_coordinate(level, parity, 1, y),
                         wc_coordinate(level, parity, 2, x)};
    return quantize_point<T>(block.chunk, block.rule, place, wc_slot_row(level, parity - 1, z, y) + x,
                             prediction, value);
}

template <class T, int AXES, bool FORWARD, int EVEN> struct row_coder : row_taps<T, AXES> {
    typedef row_taps<T, AXES> taps;
    typedef typename T::real real;
    typedef cell_values<T> values;
    static constexpr int CELLS = values::COUNT;
    using taps::columns;
    using taps::x;
    using taps::y;

    struct alignas(2 * CELLS) narrows {
        int16_t at[CELLS];
    };

    /* A band's cells, as far as they can be worked out before the band that precedes them is known. */
    struct band {
        real sums[CELLS][WC_PAIRS], far[CELLS];
        values points; /* the input, if there is any, and then the decoded values */
        narrows residuals;
    };

    const row_block<T> &block;
    const row_plane<T> &plane;
    findings<T> &found;

    __device__ __forceinline__ int row() const {
        return 2 * y + EVEN / WC_AXIS_Y % 2;
    }

    __device__ __forceinline__ void load_input(values &even, values &odd) const {
        const real *from = step_on(plane.input, row(), block.input_row_bytes);
        if (block.aligned_in && x + CELLS - 1 <= columns.odd) {
            values run[2] = {load_cells(from + 2 * x), load_cells(from + 2 * x + CELLS)};
            for (int k = 0; k < 2 * CELLS; k++)
                (k % 2 ? odd : even).at[k / 2] = run[k / CELLS].at[k % CELLS];
            return;
        }
        for (int k = !EVEN; k < 2 * CELLS; k += 1 + !EVEN)
            (k % 2 ? odd : even).at[k / 2] =
                from[min(2 * x + k, columns.even + columns.odd + 1) << block.level.shift[2]];
    }

    __device__ __forceinline__ int16_t *residuals(int parity) const {
        return step_on(plane.residuals + (uint32_t)(y * (columns.even + 1) + x), parity - 1,
                       block.band_bytes);
    }

    /* Slots without a point may be read and written freely, but not those of the next row. */
    __device__ __forceinline__ narrows load_residuals(int parity) const {
        const int16_t *from = residuals(parity);
        if ((columns.even + 1) % CELLS == 0)
            return *(const narrows *)from;
        narrows loaded = {};
        for (int k = 0; k < CELLS; k++)
            if (x + k <= columns.even)
                loaded.at[k] = from[k];
        return loaded;
    }

    __device__ __forceinline__ void store_residuals(int parity, const narrows &stored) const {
        int16_t *to = residuals(parity);
        if ((columns.even + 1) % CELLS == 0) {
            *(narrows *)to = stored;
            return;
        }
        for (int k = 0; k < CELLS; k++)
            if (x + k <= columns.even)
                to[k] = stored.at[k];
    }

    __device__ __forceinline__ typename T::wc_rule plain_rule() const {
        typename T::wc_rule rule = block.rule;
        rule.integers = false;
        rule.signless_zero = true;
        return rule;
    }

    /* A halo point that could be coded like any other comes out the same, except that its error does not
     * count. */
    template <int OWN> __device__ __forceinline__ void quantize(const real predictions[CELLS], band &cells) {
        typename T::wc_rule rule = plain_rule();
        int owned = plane.own && row() < block.own_rows ? block.own_columns - 2 * x - OWN % 2 : 0;
        WC_UNROLL
        for (int k = 0; k < CELLS; k++) {
            real value = cells.points.at[k];
            typename T::wc_outcome outcome = T::wc_quantize(&rule, WC_UNIFORM, predictions[k], value, false);
            bool exists = x + k <= columns.of(OWN, 2);
            coded_point<T> point = {outcome.proposed, outcome.proposed - value,
                                    exists ? (int)outcome.residual : WC_ABSENT};
            if (__builtin_expect(exists && (outcome.exact || !is_narrow<T>(outcome.residual)), 0)) {
                point = quantize_unusual(block, OWN, plane.z, y, x + k, predictions[k], value);
                found.exact += point.narrow == WC_ABSENT;
            }
            if (2 * k < owned)
                found.worst = fmax(found.worst, fabs(point.error));
            cells.points.at[k] = point.decoded;
            cells.residuals.at[k] = (int16_t)point.narrow;
        }
        store_residuals(OWN, cells.residuals);
    }

    template <int OWN>
    __device__ __forceinline__ void restore(const real predictions[CELLS], band &cells) const {
        typename T::wc_rule rule = plain_rule();
        int least = 0, narrow[CELLS];
        for (int k = 0; k < CELLS; k++) {
            narrow[k] = opaque((int)cells.residuals.at[k]);
            cells.points.at[k] = T::wc_restore(&rule, WC_UNIFORM, predictions[k], narrow[k], false);
            least = min(least, narrow[k]);
        }
        if (__builtin_expect(least > WC_WIDE, 1))
            return;
        const wc_work &work = block.chunk.work;
        const typename T::whole *wide =
            (const typename T::whole *)work.wide + (residuals(OWN) - work.residuals);
        for (int k = 0; k < CELLS; k++)
            if (narrow[k] <= WC_WIDE)
                cells.points.at[k] =
                    T::wc_restore(&rule, WC_UNIFORM, predictions[k], narrow[k] == WC_WIDE ? wide[k] : 0,
                                  narrow[k] == WC_ABSENT);
    }

    template <int OWN> __device__ __forceinline__ void start_band(band &cells) const {
        taps::template sum_pairs<OWN>(cells.sums);
        for (int k = 0; k < CELLS; k++)
            cells.far[k] = T::wc_blend_pairs(cells.sums[k], block.weights[OWN - 1], false, taps::NEAR_PAIRS,
                                             WC_PAIRS, 0);
    }

    template <int OWN> __device__ __forceinline__ void finish_band(band &cells) {
        real predictions[CELLS];
        for (int k = 0; k < CELLS; k++)
            predictions[k] = T::wc_blend_pairs(cells.sums[k], block.weights[OWN - 1], false, 0,
                                               taps::NEAR_PAIRS, cells.far[k]);
        if (FORWARD)
            quantize<OWN>(predictions, cells);
        else
            restore<OWN>(predictions, cells);
        /* Nothing is predicted from the last two bands. */
        if ((OWN | WC_AXIS_X) != AXES)
            *(values *)taps::place(OWN, OWN, 0, 0, x) = cells.points;
    }

    __device__ __forceinline__ void hand_on(const values &even, const values &odd) const {
        if (!plane.target || row() >= block.target_rows)
            return;
        real *to = step_on(plane.target, row(), block.target_row_bytes) + 2 * x;
        int room = block.target_columns - 2 * x;
        values run[2];
        for (int k = 0; k < 2 * CELLS; k++)
            run[k / CELLS].at[k % CELLS] = (k % 2 ? odd : even).at[k / 2];
        if (block.aligned_out && room >= 2 * CELLS) {
            ((values *)to)[0] = run[0];
            ((values *)to)[1] = run[1];
            return;
        }
        for (int k = 0; k < 2 * CELLS; k++)
            if (k < room)
                to[k] = run[k / CELLS].at[k % CELLS];
    }

    /* For the whole block. `fresh` is the thread's row in shared memory. */
    __device__ __forceinline__ void code_row(bool has_slots, real *fresh) {
        bool active = has_slots && plane.exists && y <= taps::rows.of(EVEN + 1, 1);
        band even, odd;
        if (active) {
            if (FORWARD)
                load_input(even.points, odd.points);
            else
                odd.residuals = load_residuals(EVEN + 1);
            if constexpr (EVEN == 0) {
                even.points = load_cells(taps::place(1, 0, 0, 0, x));
                start_band<1>(odd);
            } else {
                if (!FORWARD)
                    even.residuals = load_residuals(EVEN);
                start_band<EVEN>(even);
                start_band<EVEN + 1>(odd);
                finish_band<EVEN>(even);
                for (int k = 1; k < CELLS; k++)
                    even.points.at[k] = x + k > columns.even ? even.points.at[k - 1] : even.points.at[k];
                *(values *)(fresh + x) = even.points;
            }
        } else if (FORWARD && EVEN && has_slots) {
            for (int k = 0; k < CELLS; k++)
                odd.residuals.at[k] = WC_ABSENT;
            store_residuals(EVEN, odd.residuals);
            store_residuals(EVEN + 1, odd.residuals);
        }
        if (EVEN)
            __syncthreads();
        if (!active)
            return;
        real near[CELLS + 3];
        for (int k = -1; EVEN && k < CELLS + 2; k++)
            near[k + 1] = k < 0       ? fresh[max(x + k, 0)]
                          : k < CELLS ? even.points.at[k]
                                      : fresh[min(x + k, columns.even)];
        taps::template sum_fresh_pairs<EVEN + 1>(near, odd.sums);
        finish_band<EVEN + 1>(odd);
        hand_on(even.points, odd.points);
    }
};

template <class T, int AXES, bool FORWARD, int EVEN>
WC_DEVICE void code_rows(row_block<T> &block, const row_tiles &tiles, findings<T> &found) {
    constexpr int CELLS = cell_values<T>::COUNT;
    uint32_t line = threadIdx.x / tiles.width, x = CELLS * (threadIdx.x - line * tiles.width);
    int first = (int)(blockIdx.x % tiles.per_plane * tiles.rows),
        end = min(first + (int)tiles.rows, block.rows.even + 1);
    const row_plane<T> &plane = block.plane;
    bool used = line < tiles.together && (int)x <= block.columns.even;
    row_coder<T, AXES, FORWARD, EVEN> coder = {
        {plane.near, block.rows, block.columns, block.level.pitch, first + (int)line, (int)x},
        block,
        plane,
        found};
#pragma unroll 1
    for (int turn = 0; first < end; first += tiles.together, coder.y += tiles.together, turn ^= 1) {

        coder.code_row(used && coder.y < end, block.fresh[turn] + CELLS * line * tiles.width);
    }
}

template <class T> WC_DEVICE wc_view target_of(const wc_gpu_chunk &chunk, const wc_level *level, int index) {
    if (index)
        return {(typename T::real *)chunk.work.grids + level[-1].first_value,
                {level->size[0], level->size[1], level->size[2]},
                level[-1].plane_stride,
                level[-1].pitch};
    return {chunk.view.data,
            {chunk.visible[0], chunk.visible[1], chunk.visible[2]},
            chunk.view.plane_stride,
            chunk.view.row_stride};
}

template <class T>
WC_DEVICE void describe_plane(row_plane<T> &plane, const wc_gpu_chunk &chunk, const wc_level *level,
                              int index, int parity, uint32_t z) {
    typedef typename T::real real;
    wc_view target = target_of<T>(chunk, level, index);
    uint32_t at = wc_coordinate(level, parity, 0, z), in_grid = at >> level->shift[0];
    plane.input = (const real *)chunk.view.data + at * chunk.view.plane_stride;
    plane.target = in_grid < target.extent[0] ? (real *)target.data + in_grid * target.plane_stride : NULL;
    plane.residuals = chunk.work.residuals + wc_slot_row(level, 0, z, 0);
    plane.z = z;
    plane.exists = in_grid < level->size[0];
    plane.own = at < chunk.extent[0];
}

template <class T>
WC_DEVICE void describe_rows(row_block<T> &block, const wc_gpu_chunk &chunk, const wc_level *level,
                             int index) {
    constexpr uint32_t SIZE = sizeof(typename T::real);
    wc_view target = target_of<T>(chunk, level, index);
    block.rows = {(int)level->coarse[1] - 1, (int)level->cells[1] - 1, (int)level->size[1] / 2 - 1};
    block.columns = {(int)level->coarse[2] - 1, (int)level->cells[2] - 1, (int)level->size[2] / 2 - 1};
    block.rule = T::wc_make_rule(&chunk.quantizer, T::native);
    block.band_bytes = (uint32_t)(wc_band_slots(level) * sizeof(int16_t));
    block.input_row_bytes = (uint32_t)(chunk.view.row_stride << level->shift[1]) * SIZE;
    block.target_row_bytes = (uint32_t)target.row_stride * SIZE;
    block.own_rows = (int)min(level->size[1], ((chunk.extent[1] - 1) >> level->shift[1]) + 1);
    block.own_columns = (int)min(level->size[2], ((chunk.extent[2] - 1) >> level->shift[2]) + 1);
    block.target_rows = (int)target.extent[1];
    block.target_columns = (int)target.extent[2];
    block.aligned_in = !level->shift[2] && holds_quads(chunk.view, SIZE);
    block.aligned_out = holds_quads(target, SIZE);
}

template <class T, int AXES, bool FORWARD, int PLANE>
__global__ void __launch_bounds__(WC_ROW_THREADS, 2)
    row_pass(const wc_gpu_chunk *__restrict__ chunks, row_tiles tiles) {
    __shared__ row_block<T> block;
    const wc_gpu_chunk &chunk = chunks[blockIdx.y];
    const wc_level *level = global(chunk.level) + tiles.index;
    uint32_t z = blockIdx.x / tiles.per_plane;
    if (!wc_has_pass(&chunk, tiles.index) || !wc_takes_rows(&chunk, level) || level->axes != AXES ||
        z >= level->cells[0])
        return;
    if (threadIdx.x == blockDim.x - 1)
        describe_rows(block, chunk, level, tiles.index);
    if (threadIdx.x == 0)
        describe_plane(block.plane, chunk, level, tiles.index, PLANE, z);
    for (uint32_t k = threadIdx.x; k < (AXES + 1) * PLANE_STEPS; k += blockDim.x) {
        uint32_t step = k % PLANE_STEPS, coset = k / PLANE_STEPS;
        uint32_t at = wc_clamp_cell(z, (int)step - WC_STENCIL_REACH, wc_coset_size(level, (int)coset, 0));
        block.plane.near[coset][step] =
            (typename T::real *)chunk.work.grids + wc_grid_row(level, (int)coset, at, 0);
    }
    for (unsigned k = threadIdx.x; k < AXES * WC_PAIRS; k += blockDim.x)
        block.weights[k / WC_PAIRS][k % WC_PAIRS] = chunk.weights[tiles.index][k / WC_PAIRS][k % WC_PAIRS];
    copy_to_shared(block.chunk, &chunk);
    copy_to_shared(block.level, level);
    if (FORWARD && !PLANE && blockIdx.x == 0)
        for (size_t slot = wc_points(level->cells) + threadIdx.x; slot < wc_band_slots(level);
             slot += blockDim.x)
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
    uint32_t width = blocks_for(cells[2], cell_values<T>::COUNT);
    uint32_t rounds = blocks_for(cells[1], WC_MAX(USUAL_THREADS / width, 1)),
             together = blocks_for(cells[1], rounds);
    uint32_t wanted =
        WC_MIN(blocks_for((uint64_t)rounds * cells[0] * batch->count, ENOUGH_BLOCKS), MOST_ROUNDS);
    /* Odd rows need only the even rows of their plane, so a block that has a whole plane does both. */
    bool fused = rounds <= (AXES == WC_ALL_AXES ? MOST_ROUNDS : WC_MAX(wanted, 4));
    row_tiles tiles = {index, fused ? cells[1] : together * wanted, 0, width, together, 0};
    tiles.per_plane = blocks_for(cells[1], tiles.rows);
    unsigned threads = (unsigned)wc_round_up(width * together, WC_LANES);
    dim3 grid(cells[0] * tiles.per_plane, batch->count);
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
