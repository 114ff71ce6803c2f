#include "worker.h"

#include "codec/exact.h"
#include "codec/pages.h"

#include <stdlib.h>

enum {
    ALIGNMENT = 64,
    ARRAYS = 7
};

bool wc_block_reserve(wc_block *block, size_t size) {
    if (size <= block->size)
        return true;
    free(block->memory);
    /* Plain malloc() reuses freed memory better than aligned_alloc(), which matters to the filter. */
    block->memory = wc_malloc_dense(size);
    block->size = block->memory ? size : 0;
    return block->memory;
}

static size_t array_sizes(const wc_plan *plan, bool encoding, size_t sizes[ARRAYS]) {
    const wc_chunk_layout *layout = &plan->layout;
    size_t real = wc_is_double(plan->type) ? 8 : 4, total = ALIGNMENT;
    sizes[0] = layout->values * real;
    sizes[1] = layout->slots * sizeof(int16_t);
    sizes[2] = (size_t)layout->groups * WC_LANES * sizeof(float);
    sizes[3] = wc_mask_words(plan->extent) * sizeof(uint32_t);
    sizes[4] = encoding ? sizes[1] : plan->segments ? wc_points(plan->extent) * wc_value_size(plan->type) : 0;
    sizes[5] = layout->slots * real;
    sizes[6] = encoding && wc_is_seamless(plan) ? wc_points(plan->extent) * wc_value_size(plan->type) : 0;
    for (int index = 0; index < ARRAYS; index++) {
        sizes[index] = wc_round_up(sizes[index], ALIGNMENT);
        total += sizes[index];
    }
    return total;
}

size_t wc_worker_bytes(const wc_plan *plan, bool encoding) {
    size_t sizes[ARRAYS];
    return array_sizes(plan, encoding, sizes);
}

bool wc_worker_prepare(wc_worker *worker, bool encoding) {
    size_t sizes[ARRAYS];
    if (worker->plan.method == WC_FITTED)
        wc_keep_planes(&worker->plan.layout);
    if (!wc_block_reserve(&worker->arena, array_sizes(&worker->plan, encoding, sizes)))
        return false;
    char *next = worker->arena.memory;
    next += -(uintptr_t)next % ALIGNMENT;
    void *arrays[ARRAYS];
    for (int index = 0; index < ARRAYS; next += sizes[index++])
        arrays[index] = next;
    worker->work = (wc_work){.grids = arrays[0],
                             .residuals = arrays[1],
                             .activity = arrays[2],
                             .mask = arrays[3],
                             .wide = arrays[5],
                             .decoded = sizes[6] ? arrays[6] : NULL};
    worker->symbols = worker->exact = arrays[4];
    return true;
}

static void perform_step(wc_script *script, wc_op *op) {
    wc_worker *worker = ((wc_worker_script *)script)->worker;
    op->scene = &script->scene;
    worker->kernels->real[wc_is_double(script->scene.type)].perform(op, &worker->spectrum);
}

wc_worker_script wc_worker_begin_script(wc_worker *worker, const wc_basis *basis, void *scratch) {
    wc_scene scene = {.basis = basis, .mask = worker->work.mask, .measures = &worker->measures};
    return (wc_worker_script){{perform_step, scene, (uintptr_t)scratch, 0, false}, worker};
}

void wc_worker_free(wc_worker *worker) {
    if (!worker)
        return;
    free(worker->arena.memory);
    free(worker->coded.memory);
    free(worker->stream.memory);
    free(worker->slots);
    free(worker->statistics);
    free(worker);
}

void wc_copy_rows(const wc_view *to, const wc_view *from, size_t value_size) {
    for (size_t z = 0; z < from->extent[0]; z++)
        for (size_t y = 0; y < from->extent[1]; y++)
            memcpy((char *)to->data + (z * to->plane_stride + y * to->row_stride) * value_size,
                   (const char *)from->data + (z * from->plane_stride + y * from->row_stride) * value_size,
                   from->extent[2] * value_size);
}
