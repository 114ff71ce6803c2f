/* Performs the scripts of a batch together: steps that agree in kind and order go in one launch. */
#include "device.h"

#include <stdlib.h>

static void record_step(wc_script *script, wc_op *op) {
    wc_scripts *self = (wc_scripts *)script;
    if (self->used == self->room) {
        size_t room = WC_MAX(2 * self->room, 256);
        wc_op *ops = realloc(self->ops, room * sizeof *ops);
        self->starved |= !ops;
        if (!ops)
            return;
        self->ops = ops;
        self->room = room;
    }
    *self->scene = script->scene;
    op->scene = self->scene_on_device;
    self->ops[self->used++] = *op;
    self->end[self->count - 1] = self->used;
}

wc_script *wc_lane_script(wc_lane *lane, wc_scene scene, void *scratch) {
    wc_scripts *self = &lane->scripts;
    self->script = (wc_script){record_step, scene, (uintptr_t)scratch, 0, true};
    self->scene = wc_lane_note(lane, sizeof scene);
    self->scene_on_device = wc_lane_mirror(lane, self->scene);
    self->end[self->count++] = self->used;
    return &self->script;
}

const wc_basis *wc_describe_basis(wc_lane *lane, const wc_basis *basis) {
    return wc_lane_mirror(lane, memcpy(wc_lane_note(lane, sizeof *basis), basis, sizeof *basis));
}

static int precedence(const wc_op *op) {
    return (int)op->kind * 256 + op->order;
}

/* Takes from each script its next step, if that is among the earliest. Returns how many. */
static unsigned take_group(const wc_scripts *self, size_t *next, wc_op *group) {
    int earliest = INT32_MAX;
    unsigned count = 0;
    for (size_t script = 0; script < self->count; script++)
        if (next[script] < self->end[script])
            earliest = WC_MIN(earliest, precedence(&self->ops[next[script]]));
    for (size_t script = 0; script < self->count; script++)
        if (next[script] < self->end[script] && precedence(&self->ops[next[script]]) == earliest)
            group[count++] = self->ops[next[script]++];
    return count;
}

wc_status wc_lane_perform(wc_context *context, wc_lane *lane, wc_spectrum *spectrum) {
    wc_scripts *self = &lane->scripts;
    size_t size = self->used * sizeof(wc_op), next[WC_BATCH_CHUNKS];
    if (self->starved)
        return wc_fail(context, wc_no_memory.status, "%s", wc_no_memory.cause);
    if (!size)
        return WC_OK;
    wc_status status =
        wc_arena_reserve(context, &self->sorted, WC_MEMORY_STAGING, size + self->used * sizeof(unsigned));
    if (status || (status = wc_arena_reserve(context, &self->mirror, WC_MEMORY_WORK, size)))
        return status;
    wc_op *sorted = (wc_op *)self->sorted.memory;
    unsigned *counts = (unsigned *)(sorted + self->used);
    for (size_t script = 0; script < self->count; script++)
        next[script] = script ? self->end[script - 1] : 0;
    for (size_t first = 0; first < self->used; first += counts[first])
        counts[first] = take_group(self, next, sorted + first);

    cudaMemcpyAsync(self->mirror.memory, sorted, size, cudaMemcpyHostToDevice, lane->stream);
    for (size_t first = 0; first < self->used; first += counts[first]) {
        wc_gpu_ops group = {lane->stream,
                            (const wc_op *)self->mirror.memory + first,
                            sorted + first,
                            counts[first],
                            ((wc_gpu *)context->state)->multiprocessors,
                            wc_is_double(self->script.scene.type)};
        wc_launch_ops(&group, spectrum);
    }
    return WC_OK;
}

static wc_status start_errands(wc_context *context, wc_lane *lane, void *argument) {
    const wc_errands *errands = argument;
    size_t scratch[WC_BATCH_CHUNKS] = {0}, total = 0;
    for (size_t number = 0; number < lane->count; number++) {
        wc_script measured = {0};
        errands->write(errands->user, lane->first + number, &measured);
        total += scratch[number] = wc_round_up(measured.used, WC_GPU_ALIGNMENT);
    }
    size_t notes = lane->count * wc_chunk_notes() + sizeof(wc_basis) + sizeof(wc_spectrum);
    wc_status status = wc_lane_reserve(context, lane, notes, sizeof(wc_spectrum));
    if (status || (status = wc_arena_reserve(context, &lane->work, WC_MEMORY_WORK, total)))
        return status;
    wc_scene scene = {.basis = wc_describe_basis(lane, errands->basis)};
    wc_spectrum *spectrum =
        errands->spectrum ? wc_lane_mirror(lane, wc_lane_note(lane, sizeof *spectrum)) : NULL;
    for (size_t number = 0; number < lane->count; number++)
        errands->write(errands->user, lane->first + number,
                       wc_lane_script(lane, scene, wc_arena_take(&lane->work, scratch[number])));
    wc_lane_send(lane);
    status = wc_lane_perform(context, lane, spectrum);
    if (spectrum)
        wc_lane_fetch(lane, spectrum, sizeof *spectrum);
    return status;
}

static wc_status finish_errands(wc_context *context, wc_lane *lane, void *argument) {
    (void)context;
    const wc_errands *errands = argument;
    if (errands->spectrum)
        wc_add_sums(errands->spectrum, lane->reply, sizeof *errands->spectrum);
    return WC_OK;
}

wc_status wc_gpu_perform(wc_context *context, const wc_errands *errands, size_t count) {
    static wc_step *const steps[] = {start_errands, finish_errands, NULL};
    wc_errands call = *errands;
    return wc_run_batches(context, count, wc_batch_size(errands->points), steps, &call, NULL);
}
