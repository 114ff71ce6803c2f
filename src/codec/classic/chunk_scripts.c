/* What is done to a chunk, from the parts of its transform. */
#include "stage.h"

/* A step on so many cells of each band. */
static void add_bands(const wc_stage *self, wc_op *op, const uint32_t cells[3]) {
    const uint32_t runs[3] = {1, (uint32_t)wc_divide_up(wc_band_slots(&op->level), WC_FLAT_RUN), WC_FLAT_RUN};
    op->flat = op->coefficients && !op->level.ragged && wc_points(cells) == wc_points(op->level.cells);
    if (op->flat)
        cells = runs;
    wc_script_add(self->script, op, (uint32_t[]){cells[0] * op->level.bands, cells[1], cells[2]});
}

static void add_levels(const wc_stage *self, wc_op_kind kind) {
    for (int depth = 0; depth < self->last; depth++) {
        if (wc_stage_fuses(self, kind, depth))
            continue;
        wc_op op = wc_stage_op(self, kind, depth);
        add_bands(self, &op, op.level.cells);
    }
}

static void add_approximation(const wc_stage *self, wc_op_kind kind, const wc_view *indices) {
    wc_op op = wc_stage_op(self, kind, self->last);
    const wc_view *array = &self->array[self->last];
    size_t strides[3] = {array->plane_stride, array->row_stride, 1};
    for (int axis = 0; axis < 3; axis++)
        op.stride[axis] =
            strides[axis] * (self->blocks && wc_has_axis(self->window[0].axes, axis) ? WC_BLOCK : 1);
    if (wc_by_frequency(&self->plan->basis->table))
        op.spread[0] = self->plan->basis->table.step[0];
    op.order = 0;
    op.from = kind == WC_OP_DIFFER ? *array : *indices;
    op.to = kind == WC_OP_WIDEN ? *indices : *array;
    wc_script_add(self->script, &op, op.level.cells);
}

static void restore_approximation(const wc_stage *self) {
    const wc_level *level = wc_stage_level(self, self->last);
    size_t before = self->blocks ? 0 : level->first_slot - wc_stage_level(self, 0)->first_slot;
    wc_view indices =
        wc_dense_view(wc_script_advance(self->script, self->coefficients, before), level->cells);
    add_approximation(self, WC_OP_WIDEN, &indices);
    for (int axis = 0; axis < 3; axis++)
        if (level->cells[axis] > 1)
            wc_stage_lines(self, WC_OP_SUM, &indices, axis, level->cells[axis]);
    add_approximation(self, WC_OP_PLACE, &indices);
}

static wc_op points_op(const wc_stage *self, wc_op_kind kind) {
    wc_op op = {.kind = kind, .from = self->stacked ? self->stack[0] : wc_stage_needed(self, 0)};
    memcpy(op.level.cells, self->plan->extent, sizeof op.level.cells);
    if (self->plan->corrected)
        wc_stage_attach(self, &op, 0);
    return op;
}

void wc_script_encode(wc_script *script, const wc_plan *plan, const wc_chunk_job *job, const wc_work *work) {
    wc_stage self;
    wc_stage_set(&self, script, plan, work);
    wc_stage_analyse(&self, job, WC_OP_QUANTIZE);
    add_levels(&self, WC_OP_QUANTIZE);
    add_approximation(&self, WC_OP_DIFFER, NULL);
    add_approximation(&self, WC_OP_PLACE, &(wc_view){0});
    wc_op op = points_op(&self, WC_OP_CORRECT);
    op.other = job->view;
    op.to.data = work ? work->decoded : NULL;
    memcpy(op.size, plan->extent, sizeof op.size);
    wc_stage_synthesise(&self, &op);
}

void wc_script_decode(wc_script *script, const wc_plan *plan, const wc_work *work, int coarsen,
                      const wc_view *output) {
    wc_stage self;
    wc_stage_set(&self, script, plan, work);
    restore_approximation(&self);
    add_levels(&self, WC_OP_RESTORE);
    wc_op op = points_op(&self, WC_OP_EMIT);
    op.to = *output;
    op.coarsen = coarsen;
    wc_visible_extent(plan, coarsen, output, op.size);
    wc_stage_synthesise(&self, &op);
}

void wc_script_count(wc_script *script, const wc_plan *plan, const wc_chunk_job *job) {
    wc_stage self;
    wc_stage_set(&self, script, plan, NULL);
    wc_stage_analyse(&self, job, WC_OP_COUNT);
    const wc_region *chunk = &plan->site.chunk;
    for (int depth = 0; depth < self.last; depth++) {
        if (wc_stage_fuses(&self, WC_OP_COUNT, depth))
            continue;
        const wc_window *coarser = &self.window[depth + 1];
        wc_op op = wc_stage_op(&self, WC_OP_COUNT, depth);
        memcpy(op.size, op.level.cells, sizeof op.size);
        for (int axis = 0; plan->basis->seamless && axis < 3; axis++) {
            uint64_t spacing = UINT64_C(1) << coarser->halvings[axis],
                     first = wc_divide_up(chunk->origin[axis], spacing);
            op.skip[axis] = (uint32_t)(first - coarser->needed.origin[axis]);
            op.size[axis] =
                (uint32_t)(wc_divide_up(chunk->origin[axis] + chunk->extent[axis], spacing) - first);
        }
        add_bands(&self, &op, op.size);
    }
}

void wc_script_transform(wc_script *script, const wc_plan *plan, const wc_view *values, void *coefficients,
                         bool forward) {
    wc_stage self;
    wc_stage_set(&self, script, plan, NULL);
    const wc_level *last = wc_stage_level(&self, self.last);
    self.coefficients = coefficients;
    if (self.blocks || self.last)
        self.array[0] = *values;
    if (self.blocks) {
        wc_stage_blocks(&self, forward);
        return;
    }
    self.array[self.last] =
        wc_dense_view(wc_script_advance(script, coefficients, last->first_slot), last->cells);
    if (forward)
        wc_stage_analyse(&self, &(wc_chunk_job){.view = *values}, WC_OP_ANALYSE);
    else
        wc_stage_synthesise(&self, NULL);
}

size_t wc_script_reals(const wc_plan *plan) {
    static const wc_view windows[WC_MAX_NEEDS];
    wc_script script = {0};
    wc_chunk_job job = {.masked = true, .windows = plan->basis->seamless ? windows : NULL};
    const wc_view *next = job.windows;
    wc_stage self;
    bool raw;
    wc_stage_set(&self, &script, plan, NULL);
    wc_stage_source(&self, &job, &next, &raw);
    return wc_script_used_reals(&script);
}
