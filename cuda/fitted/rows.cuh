/* The fitted wavelet's fast path. A block goes down the rows of a plane, with the odd rows a little behind
 * the even ones that they are predicted from. Even planes come before odd planes. */
#pragma once

#include "row_coder.cuh"
#include "src/entropy/mask_sets.h"

enum {
    USUAL_THREADS = 64,
    ENOUGH_BLOCKS = 500,
    MOST_ROUNDS = 16,
    MOST_FUSED_ROUNDS = 33,
    ODD_ROW_LAG = 2,
    EVEN_ROWS = 1,
    ODD_ROWS = 2
};

/* A block takes so many rows of cells of one plane. */
struct row_tiles {
    int index;
    uint32_t rows, per_plane;
    uint32_t width, together; /* the threads of a row, and the rows that go at once */
    int kinds;                /* of rows */
};

template <class T, int AXES, bool FORWARD, bool BITS, int PLANE>
WC_DEVICE void code_rows(const row_block<T> &block, const row_tiles &tiles, point_results<T> &found) {
    constexpr int CELLS = cell_values<T>::COUNT;
    uint32_t line = threadIdx.x / tiles.width;
    int x = CELLS * (int)(threadIdx.x - line * tiles.width), together = (int)tiles.together;
    int first = (int)(blockIdx.x % tiles.per_plane * tiles.rows),
        end = min(first + (int)tiles.rows, block.rows.even + 1);
    int own_end = line < tiles.together && x <= block.columns.even ? end : 0;
    int lag = tiles.kinds == EVEN_ROWS + ODD_ROWS ? ODD_ROW_LAG : 0;
    row_taps<T, AXES> taps = {block.plane.near,  block.values,      block.rows, block.columns,
                              block.level.pitch, first + (int)line, x};
    extern __shared__ uint4 fresh_rows[]; /* each thread's cells of an even row, and then of an odd one */
    typename T::real *fresh = (typename T::real *)(fresh_rows + line * tiles.width);
#pragma unroll 1
    for (; first < end + lag; first += together, taps.y += together) {
        row_coder<T, AXES, FORWARD, BITS, PLANE> even = {taps, block, block.plane, found};
        row_coder<T, AXES, FORWARD, BITS, PLANE + WC_AXIS_Y> odd = {taps, block, block.plane, found};
        odd.y -= lag;
        if (tiles.kinds & EVEN_ROWS) {
            if (even.y + together < own_end)
                even.prefetch(together);
            even.code_row(even.y < own_end, fresh);
        }
        __syncthreads();
        if (tiles.kinds & ODD_ROWS) {
            if (odd.y + together >= 0 && odd.y + together < own_end)
                odd.prefetch(together);
            odd.code_row(odd.y >= 0 && odd.y < own_end, fresh + CELLS * blockDim.x);
        }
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
    plane.mask = chunk.work.mask + wc_mask_row(chunk.extent, at, 0);
    plane.z = z;
    plane.exists = in_grid < level->size[0];
    plane.own = at < chunk.extent[0];
}

template <class T, bool FORWARD>
WC_DEVICE void describe_rows(row_block<T> &block, const wc_gpu_chunk &chunk, const wc_level *level,
                             int index) {
    constexpr uint32_t SIZE = sizeof(typename T::real);
    wc_view target = target_of<T>(chunk, level, index);
    block.rows = {(int)level->coarse[1] - 1, (int)level->cells[1] - 1, (int)level->size[1] / 2 - 1};
    block.columns = {(int)level->coarse[2] - 1, (int)level->cells[2] - 1, (int)level->size[2] / 2 - 1};
    block.rule = T::wc_make_point_quantizer(&chunk.quantizer, T::native);
    block.band_bytes = (uint32_t)(wc_band_slots(level) * sizeof(int16_t));
    block.input_row_bytes = (uint32_t)(chunk.view.row_stride << level->shift[1]) * SIZE;
    block.target_row_bytes = (uint32_t)target.row_stride * SIZE;
    block.own_rows = (int)min(level->size[1], ((chunk.extent[1] - 1) >> level->shift[1]) + 1);
    block.own_columns = (int)min(level->size[2], ((chunk.extent[2] - 1) >> level->shift[2]) + 1);
    block.target_rows = (int)target.extent[1];
    block.target_columns = (int)target.extent[2];
    block.aligned_in = !level->shift[2] && holds_quads(chunk.view, SIZE);
    block.aligned_out = holds_quads(target, SIZE);
    block.target_has_margins = index && wc_takes_rows(&chunk, level - 1);
    block.screened = chunk.quantizer.exact_zeros || chunk.quantizer.fill_count || chunk.quantizer.wide;
    block.stores_common = !FORWARD && index == 0 && wc_rows_store_common(&chunk);
    block.common = block.stores_common ? T::from_bits((typename T::bits)chunk.work.sets->common[0]) : 0;
    block.values = (typename T::real *)chunk.work.grids + level->first_value;
}

template <class T, int AXES, bool FORWARD, bool BITS, int PLANE>
__global__ void __launch_bounds__(WC_ROW_THREADS, 2)
    row_pass(const wc_gpu_chunk *__restrict__ chunks, row_tiles tiles) {
    __shared__ row_block<T> block;
    const wc_gpu_chunk &chunk = chunks[blockIdx.y];
    const wc_level *level = global(chunk.level) + tiles.index;
    uint32_t z = blockIdx.x / tiles.per_plane;
    if (!wc_has_pass(&chunk, tiles.index) || !wc_takes_rows(&chunk, level) || level->axes != AXES ||
        (chunk.quantizer.kind == WC_BITS) != BITS || z >= level->cells[0])
        return;
    if (threadIdx.x == blockDim.x - 1)
        describe_rows<T, FORWARD>(block, chunk, level, tiles.index);
    if (threadIdx.x == 0)
        describe_plane(block.plane, chunk, level, tiles.index, PLANE, z);
    for (uint32_t k = threadIdx.x; k < (AXES + 1) * PLANE_STEPS; k += blockDim.x) {
        uint32_t step = k % PLANE_STEPS, coset = k / PLANE_STEPS;
        uint32_t at = wc_clamp_cell(z, (int)step - WC_STENCIL_REACH, wc_coset_size(level, (int)coset, 0));
        block.plane.near[coset][step] =
            (uint32_t)((wc_grid_row(level, (int)coset, at, 0) - level->first_value) *
                       sizeof(typename T::real));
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

    point_results<T> found = {};
    code_rows<T, AXES, FORWARD, BITS, PLANE>(block, tiles, found);
    if (FORWARD)
        found.report(block.chunk.measures);
}

template <class T, int AXES, bool FORWARD, bool BITS>
static void launch_rows(const wc_gpu_batch *batch, int index) {
    uint32_t cells[3] = {};
    for (unsigned number = 0; number < batch->count; number++) {
        const wc_gpu_chunk *chunk = &batch->on_host[number];
        const wc_level *level = &batch->plans[number].layout.level[index];
        if (wc_has_pass(chunk, index) && wc_takes_rows(chunk, level) && level->axes == AXES &&
            (chunk->quantizer.kind == WC_BITS) == BITS)
            for (int axis = 0; axis < 3; axis++)
                cells[axis] = WC_MAX(cells[axis], level->cells[axis]);
    }
    if (!cells[0])
        return;
    uint32_t width = blocks_for(cells[2], cell_values<T>::COUNT);
    uint32_t rounds = blocks_for(cells[1] + ODD_ROW_LAG, WC_MAX(USUAL_THREADS / width, 1)),
             together = blocks_for(cells[1] + ODD_ROW_LAG, rounds);
    uint32_t wanted =
        WC_MIN(blocks_for((uint64_t)rounds * cells[0] * batch->count, ENOUGH_BLOCKS), MOST_ROUNDS);
    /* Odd rows need only the even rows of their plane, so a block that has a whole plane does both. */
    bool fused = rounds <= (AXES == WC_ALL_AXES ? MOST_FUSED_ROUNDS : WC_MAX(wanted, 4));
    row_tiles tiles = {index, fused ? cells[1] : together * wanted, 0, width, together, 0};
    tiles.per_plane = blocks_for(cells[1], tiles.rows);
    unsigned threads = (unsigned)wc_round_up(width * together, WC_LANES);
    auto launch = [&](auto kernel) {
        for (tiles.kinds = fused ? EVEN_ROWS + ODD_ROWS : EVEN_ROWS; tiles.kinds <= EVEN_ROWS + ODD_ROWS;
             tiles.kinds *= 2)
            launch_behind(index ? 0 : WC_FINEST_LEVEL_DELAY, kernel,
                          dim3(cells[0] * tiles.per_plane, batch->count), threads,
                          2 * threads * sizeof(uint4), batch->stream, batch->chunks, tiles);
    };
    launch(row_pass<T, AXES, FORWARD, BITS, 0>);
    if constexpr (AXES == WC_ALL_AXES)
        launch(row_pass<T, AXES, FORWARD, BITS, WC_AXIS_Z>);
}

template <class T, bool BITS> static void launch_rows(const wc_gpu_batch *batch, int index, bool forward) {
    constexpr int PLANAR = WC_AXIS_X | WC_AXIS_Y;
    (forward ? launch_rows<T, WC_ALL_AXES, true, BITS> : launch_rows<T, WC_ALL_AXES, false, BITS>)(batch,
                                                                                                   index);
    (forward ? launch_rows<T, PLANAR, true, BITS> : launch_rows<T, PLANAR, false, BITS>)(batch, index);
}
