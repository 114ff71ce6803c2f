/* The fitted wavelet for any axes, type and quantiser: a thread for each point, and a pass for each band. */
#include "findings.cuh"

enum {
    PASS_THREADS = 256,
    TOP_THREADS = 512
};

/* Gives a finished point to the next finer level, or to the decoder's view. */
template <class T, bool FORWARD>
WC_DEVICE void hand_on(const wc_gpu_chunk &chunk, int index, int parity, const uint32_t cell[3],
                       typename T::real value) {
    const wc_level *level = chunk.level + index;
    uint32_t place[3];
    bool wanted = true;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t at = wc_coordinate(level, parity, axis, cell[axis]);
        place[axis] = at >> (index > chunk.finest ? level->shift[axis] : chunk.coarsen);
        wanted &= place[axis] << chunk.coarsen == at && place[axis] < chunk.visible[axis];
    }
    if (index > chunk.finest)
        ((typename T::real *)chunk.work.grids)[wc_grid_row(level - 1, 0, place[0], place[1]) + place[2]] =
            value;
    else if (!FORWARD && wanted)
        wc_store_bits(chunk.view.data, view_index(chunk.view, place), wc_value_size(chunk.type),
                      T::wc_stored_bits(value, chunk.type));
}

template <class T>
WC_DEVICE typename T::real predict(const wc_gpu_chunk &chunk, const wc_stencil &stencil, int index, int band,
                                   const uint32_t cell[3]) {
    const wc_level *level = chunk.level + index;
    typename T::real sums[WC_PAIRS], weights[WC_PAIRS];
    const typename T::real *grid = (const typename T::real *)chunk.work.grids + level->first_value;
    uint32_t strides[3] = {(uint32_t)level->plane_stride, level->pitch, 1}, sizes[3][3];
    for (int axis = 0; axis < 3; axis++) {
        sizes[axis][0] = level->coarse[axis];
        sizes[axis][1] = level->cells[axis];
        sizes[axis][2] = level->size[axis] / 2;
    }
    WC_UNROLL
    for (int number = 0; number < 2 * WC_PAIRS; number++) {
        wc_tap tap = stencil.tap[number];
        uint32_t offset = tap.coset * (uint32_t)level->coset_stride;
        for (int axis = 0; axis < 3; axis++) {
            const uint32_t *size = sizes[axis];
            uint32_t count = !tap.parity ? size[0] : wc_has_axis(tap.parity, axis) ? size[2] : size[1];
            offset += wc_clamp_cell(cell[axis], tap.step[axis], count) * strides[axis];
        }
        sums[number / 2] = number % 2 ? sums[number / 2] + grid[offset] : grid[offset];
        weights[number / 2] = chunk.weights[index][band][number / 2];
    }
    return T::wc_blend(sums, weights, chunk.quantizer.kind == WC_BITS);
}

template <class T, bool FORWARD>
WC_DEVICE void code_cell(const wc_gpu_chunk &chunk, const wc_gpu_constants *constants,
                         const typename T::wc_rule &rule, int index, int band, uint32_t number,
                         findings<T> &found) {
    const wc_level *level = chunk.level + index;
    typename T::real *grids = (typename T::real *)chunk.work.grids, value = 0, decoded;
    int parity = wc_band_parity(level->axes, band);
    uint32_t cell[3], place[3];
    unfold(number, level->cells[1], level->cells[2], cell);
    if (cell[0] >= level->cells[0])
        return;
    if (band == 0 && level->axes)
        hand_on<T, FORWARD>(chunk, index, 0, cell, grids[wc_grid_row(level, 0, cell[0], cell[1]) + cell[2]]);
    bool halo = false;
    for (int axis = 0; axis < 3; axis++) {
        if (cell[axis] >= wc_coset_size(level, parity, axis))
            return;
        place[axis] = wc_coordinate(level, parity, axis, cell[axis]);
        halo |= place[axis] >= chunk.extent[axis];
    }

    size_t slot = wc_slot_row(level, band, cell[0], cell[1]) + cell[2];
    int narrow = FORWARD ? 0 : chunk.work.residuals[slot];
    if (FORWARD)
        value = T::wc_load(chunk.view.data, view_index(chunk.view, place), chunk.type);
    typename T::real prediction =
        level->axes ? predict<T>(chunk, constants->stencil[level->axes][band], index, band, cell) : rule.low;
    wc_quantizer_kind kind = chunk.quantizer.kind;
    if (FORWARD) {
        typename T::wc_outcome outcome = halo ? T::wc_quantize_halo(&rule, kind, prediction, value)
                                              : T::wc_quantize(&rule, kind, prediction, value, true);
        chunk.work.residuals[slot] = (int16_t)found.note(chunk, outcome, slot, place[0], place[1], place[2]);
        decoded = outcome.decoded;
    } else {
        typename T::whole residual =
            narrow == WC_WIDE ? ((typename T::whole *)chunk.work.wide)[slot] : narrow;
        decoded = T::wc_restore(&rule, kind, prediction, residual, narrow == WC_ABSENT);
    }
    if (level->axes)
        grids[wc_grid_row(level, band + 1, cell[0], cell[1]) + cell[2]] = decoded;
    hand_on<T, FORWARD>(chunk, index, parity, cell, decoded);
}

template <class T, bool FORWARD>
__global__ void __launch_bounds__(PASS_THREADS)
    band_pass(const wc_gpu_chunk *chunks, const wc_gpu_constants *constants, int index, int band) {
    const wc_gpu_chunk &chunk = chunks[blockIdx.y];
    if (!wc_has_pass(&chunk, index) || wc_takes_rows(&chunk, chunk.level + index) ||
        band >= chunk.level[index].bands)
        return;
    findings<T> found = {};
    code_cell<T, FORWARD>(chunk, constants, T::wc_make_rule(&chunk.quantizer, chunk.type), index, band,
                          blockIdx.x * PASS_THREADS + threadIdx.x, found);
    if (FORWARD)
        found.report(chunk.measures);
}

/* Each of these passes waits for the one before, so what they read is first brought into shared memory. */
template <class T, bool FORWARD>
__global__ void __launch_bounds__(TOP_THREADS)
    top_passes(const wc_gpu_chunk *chunks, const wc_gpu_constants *constants) {
    __shared__ wc_gpu_chunk chunk;
    __shared__ wc_level levels[WC_MAX_LEVELS];
    if (chunks[blockIdx.x].method != WC_FITTED)
        return;
    if (threadIdx.x == 0) {
        chunk = chunks[blockIdx.x];
        chunk.level = levels;
    }
    if ((int)threadIdx.x < chunks[blockIdx.x].levels)
        levels[threadIdx.x] = chunks[blockIdx.x].level[threadIdx.x];
    __syncthreads();

    typename T::wc_rule rule = T::wc_make_rule(&chunk.quantizer, chunk.type);
    findings<T> found = {};
    for (int index = chunk.levels - 1; index >= WC_MAX(chunk.top, chunk.finest); index--)
        for (int band = 0; band < levels[index].bands; band++) {
            for (uint32_t number = threadIdx.x; number < wc_band_slots(levels + index); number += TOP_THREADS)
                code_cell<T, FORWARD>(chunk, constants, rule, index, band, number, found);
            __syncthreads();
        }
    if (FORWARD)
        found.report(chunk.measures);
}

template <class T, bool FORWARD> static void launch_level(const wc_gpu_batch *batch, int index) {
    size_t slots = 0;
    int bands = 0;
    for (unsigned number = 0; number < batch->count; number++) {
        const wc_level *level = &batch->plans[number].layout.level[index];
        if (wc_has_pass(&batch->on_host[number], index) && !wc_takes_rows(&batch->on_host[number], level)) {
            slots = WC_MAX(slots, wc_band_slots(level));
            bands = WC_MAX(bands, level->bands);
        }
    }
    dim3 grid(blocks_for(slots, PASS_THREADS), batch->count);
    for (int band = 0; band < bands; band++)
        band_pass<T, FORWARD>
            <<<grid, PASS_THREADS, 0, batch->stream>>>(batch->chunks, batch->constants, index, band);
    (T::native == WC_FLOAT32 ? wc_launch_rows_f32 : wc_launch_rows_f64)(batch, index, FORWARD);
}

template <class T, bool FORWARD> static void launch_passes(const wc_gpu_batch *batch) {
    int top = -1;
    for (unsigned number = 0; number < batch->count; number++)
        if (batch->on_host[number].method == WC_FITTED)
            top = WC_MAX(top, batch->on_host[number].top);
    if (top >= 0)
        top_passes<T, FORWARD>
            <<<batch->count, TOP_THREADS, 0, batch->stream>>>(batch->chunks, batch->constants);
    for (int index = top - 1; index >= 0; index--)
        launch_level<T, FORWARD>(batch, index);
}

void wc_launch_passes(const wc_gpu_batch *batch, bool forward) {
    if (wc_is_double(batch->on_host[0].type))
        (forward ? launch_passes<f64, true> : launch_passes<f64, false>)(batch);
    else
        (forward ? launch_passes<f32, true> : launch_passes<f32, false>)(batch);
}
