#include "script.h"

#include "windows.h"

enum {
    ROW_UNIT = 4,
    ALIGNMENT = 64,
    MOST_HALVINGS = 32
};

static size_t real_size(const wc_script *script) {
    return wc_is_double(script->scene.type) ? 8 : 4;
}

/* Scratch has no address while it is only being measured, so these are sums of integers. */
static void *advance(const void *data, size_t count, size_t size) {
    return (void *)((uintptr_t)data + count * size);
}

void wc_script_begin(wc_script *script, wc_type type, const wc_quantizer *quantizer, int exponent) {
    script->scene.type = type;
    script->scene.quantizer = *quantizer;
    script->scene.middle = quantizer->low / 2 + quantizer->high / 2;
    script->scene.unit = ldexp(1, exponent);
}

static void *take_reals(wc_script *script, size_t count) {
    void *taken = (void *)(script->scratch + script->used);
    script->used += wc_round_up(count * real_size(script), ALIGNMENT);
    return taken;
}

wc_view wc_script_take(wc_script *script, const uint32_t extent[3]) {
    size_t pitch = wc_round_up(extent[2], extent[2] > 2 * ROW_UNIT ? ROW_UNIT : 1), plane = pitch * extent[1];
    return (wc_view){take_reals(script, plane * extent[0]), {extent[0], extent[1], extent[2]}, plane, pitch};
}

void wc_script_add(wc_script *script, wc_op *op, const uint32_t size[3]) {
    memmove(op->size, size, sizeof op->size);
    if (script->perform && wc_points(size))
        script->perform(script, op);
}

wc_view wc_script_load(wc_script *script, const wc_view *values, const uint32_t extent[3]) {
    wc_op op = {.kind = WC_OP_LOAD, .from = *values, .to = wc_script_take(script, extent)};
    wc_script_add(script, &op, extent);
    return op.to;
}

void wc_script_fill(wc_script *script, const wc_view *from, const wc_view *to, const wc_view *coarse,
                    int axes, const uint32_t skip[3], int order) {
    wc_op op = {.kind = WC_OP_FILL, .order = order, .from = *from, .to = *to, .other = *coarse, .axes = axes};
    memcpy(op.skip, skip, sizeof op.skip);
    wc_script_add(script, &op, to->extent);
}

/* Means of ever larger boxes, and then each level's gaps from the next. */
static void fill_alone(wc_script *script, const wc_view *values, int axes) {
    wc_view means[MOST_HALVINGS + 1] = {*values};
    int count = 0;
    for (;; count++) {
        wc_site site = wc_site_alone(means[count].extent);
        wc_region halved = wc_halve_region(&site.chunk, axes);
        if (wc_points(halved.extent) == wc_points(means[count].extent))
            break;
        means[count + 1] = wc_script_take(script, halved.extent);
        wc_op op = {
            .kind = WC_OP_MEAN, .order = count, .from = means[count], .to = means[count + 1], .axes = axes};
        wc_script_add(script, &op, halved.extent);
    }
    for (; count >= 0; count--)
        wc_script_fill(script, &means[count], &means[count], &means[count + 1], axes, (uint32_t[3]){0},
                       -count);
}

/* One chunk's transform. Arrays are those of the held windows; a DCT has only the first. */
typedef struct stage {
    wc_script *script;
    const wc_plan *plan;
    const wc_work *work;
    bool blocks;
    int last; /* the approximation's depth */
    wc_window window[WC_MAX_TRANSFORM_LEVELS + 1];
    wc_view array[WC_MAX_TRANSFORM_LEVELS + 1];
    int stacked; /* the levels of the stack, each with the array that it halves */
    wc_view stack[WC_MOST_STACK];
    void *coefficients, *scratch;
} stage;

static const wc_level *level_at(const stage *self, int depth) {
    return &self->plan->layout.level[self->plan->corrected + depth];
}

static void set_stage(stage *self, wc_script *script, const wc_plan *plan, const wc_work *work) {
    self->script = script;
    self->plan = plan;
    self->work = work;
    self->blocks = plan->basis->transform == WC_TRANSFORM_DCT8;
    wc_script_begin(script, plan->type, &plan->quantizer, plan->basis->exponent);
    script->scene.error_scale = plan->error_scale;
    self->window[0] = wc_first_window(plan->basis, &plan->site);
    for (self->last = 0; self->window[self->last].axes; self->last++)
        self->window[self->last + 1] = wc_next_window(plan->basis, &self->window[self->last]);

    uint32_t size[3] = {plan->extent[0], plan->extent[1], plan->extent[2]};
    for (self->stacked = 0; self->stacked < plan->basis->stack && size[0] > 1; size[0] = (size[0] + 1) / 2)
        self->stack[self->stacked++] = wc_script_take(script, size);
    size_t largest = 0;
    for (int depth = 0; depth <= self->last; depth++) {
        self->array[depth] =
            self->blocks && depth ? self->array[0] : wc_script_take(script, self->window[depth].held.extent);
        largest = WC_MAX(largest, wc_points(self->window[depth].source.extent));
    }
    if (self->stacked)
        self->array[0] = wc_dense_view(self->array[0].data, plan->extent);
    self->coefficients =
        take_reals(script, plan->layout.slots - level_at(self, self->blocks ? self->last : 0)->first_slot);
    self->scratch = take_reals(script, self->blocks ? 0 : largest);
}

static void attach_level(const stage *self, wc_op *op, int index) {
    op->level = self->plan->layout.level[index];
    op->index = index;
    if (!self->work)
        return;
    op->residuals = advance(self->work->residuals, op->level.first_slot, sizeof(int16_t));
    op->wide = advance(self->work->wide, op->level.first_slot, real_size(self->script));
}

static wc_op level_op(const stage *self, wc_op_kind kind, int depth) {
    const wc_window *window = &self->window[depth];
    wc_op op = {.kind = kind, .order = depth, .depth = depth, .axes = window->axes, .scratch = self->scratch};
    attach_level(self, &op, self->plan->corrected + depth);
    bool spreads = self->script->perform && kind != WC_OP_ANALYSE && kind != WC_OP_SYNTHESISE;
    for (int band = 0; spreads && band < op.level.bands; band++)
        op.spread[band] = wc_band_spread(self->plan->basis, depth, op.axes, wc_band_parity(op.axes, band),
                                         window->halvings);
    if (self->blocks)
        op.to = self->array[0];
    else
        op.coefficients = advance(self->coefficients, op.level.first_slot - level_at(self, 0)->first_slot,
                                  real_size(self->script));
    return op;
}

/* The part of a level's array that the finer level, or the chunk, takes. */
static wc_view needed_part(const stage *self, int depth) {
    const wc_window *window = &self->window[depth];
    wc_view view = self->array[depth];
    size_t strides[3] = {view.plane_stride, view.row_stride, 1};
    for (int axis = 0; axis < 3; axis++) {
        size_t skip = window->needed.origin[axis] - window->held.origin[axis];
        view.data = advance(view.data, skip * strides[axis], real_size(self->script));
        view.extent[axis] = window->needed.extent[axis];
    }
    return view;
}

static void add_lines(const stage *self, wc_op_kind kind, const wc_view *view, int axis, uint32_t length) {
    wc_op op = {.kind = kind,
                .order = kind == WC_OP_DCT ? -axis : axis,
                .to = *view,
                .length = length,
                .stride = {view->plane_stride, view->row_stride, 1}};
    uint32_t size[3] = {view->extent[0], view->extent[1], view->extent[2]};
    op.line_stride = op.stride[axis];
    op.stride[axis] *= length;
    size[axis] /= length;
    /* Lines that span their rows are better taken side by side. */
    if (kind == WC_OP_SUM && axis == 2) {
        op.stride[2] = op.stride[1];
        size[2] = size[1];
        size[1] = 1;
    }
    wc_script_add(self->script, &op, size);
}

static void transform_blocks(const stage *self, bool forward) {
    for (int turn = 0; turn < 3; turn++) {
        int axis = forward ? 2 - turn : turn;
        if (wc_has_axis(self->window[0].axes, axis))
            add_lines(self, forward ? WC_OP_DCT : WC_OP_UNDO_DCT, &self->array[0], axis, WC_BLOCK);
    }
}

/* The stack's bands become planes of the first array, from the approximation to the finest details. */
static wc_op stack_op(const stage *self, int depth, bool forward) {
    wc_op op = {
        .kind = forward ? WC_OP_ANALYSE : WC_OP_SYNTHESISE, .axes = WC_AXIS_Z, .scratch = self->scratch};
    wc_chunk_layout layout;
    wc_layout_begin(&layout);
    op.level = *wc_layout_add(&layout, self->stack[depth].extent, WC_AXIS_Z, NULL);
    op.order = forward ? depth - WC_MOST_STACK : WC_MOST_STACK - depth;
    op.coefficients = advance(self->array[0].data, wc_points(op.level.cells), real_size(self->script));
    *(forward ? &op.from : &op.to) = self->stack[depth];
    *(forward ? &op.to : &op.from) = depth + 1 < self->stacked ? self->stack[depth + 1] : self->array[0];
    return op;
}

/* So that the planes are orthonormal, and can share their steps. */
static void scale_stack(const stage *self, bool forward) {
    uint32_t end = self->plan->extent[0];
    for (int depth = 0; self->stacked && depth <= self->stacked; depth++) {
        int axes = depth < self->stacked ? WC_AXIS_Z : 0;
        uint32_t first = axes ? (end + 1) / 2 : 0;
        float spread = wc_band_spread(self->plan->basis, 0, axes, axes, (uint8_t[3]){(uint8_t)depth});
        wc_op op = {.kind = WC_OP_SCALE,
                    .order = depth,
                    .to = self->array[0],
                    .spread = {forward ? 1 / spread : spread}};
        op.to.data = advance(op.to.data, first * op.to.plane_stride, real_size(self->script));
        op.to.extent[0] = end - first;
        wc_script_add(self->script, &op, op.to.extent);
        end = first;
    }
}

static void transform_stack(const stage *self, bool forward) {
    if (!forward)
        scale_stack(self, false);
    for (int turn = 0; turn < self->stacked; turn++) {
        wc_op op = stack_op(self, forward ? turn : self->stacked - 1 - turn, forward);
        wc_script_add(self->script, &op, op.level.size);
    }
    if (forward)
        scale_stack(self, true);
}

/* The first level's points, in units and filled, or else as they are. A seamless job's next window follows.
 */
static wc_view first_source(stage *self, const wc_chunk_job *job, const wc_view **windows, bool *raw) {
    const wc_window *window = &self->window[0];
    wc_view source = *windows ? *(*windows)++ : job->view;
    if (*windows)
        memcpy(source.extent, window->source.extent, sizeof source.extent);
    *raw = !job->masked && !self->blocks && !self->stacked && self->last && !wc_is_integer(self->plan->type);
    if (*raw)
        return source;
    wc_op op = {.kind = WC_OP_LOAD, .from = source, .to = self->stacked ? self->stack[0] : self->array[0]};
    if (self->plan->basis->seamless && self->last)
        op.to = wc_script_take(self->script, window->source.extent);
    wc_script_add(self->script, &op, op.to.extent);
    if (job->masked && *windows && self->last) {
        uint32_t skip[3];
        wc_view coarse = *(*windows)++;
        wc_region region = wc_coarser_region(&window->source, window->whole, window->axes, skip);
        memcpy(coarse.extent, region.extent, sizeof coarse.extent);
        wc_script_fill(self->script, &op.to, &op.to, &coarse, window->axes, skip, 0);
    } else if (job->masked) {
        fill_alone(self->script, &op.to, window->axes);
    }
    transform_stack(self, true);
    return self->stacked ? self->array[0] : op.to;
}

static void analyse(stage *self, const wc_chunk_job *job) {
    const wc_view *windows = job->windows;
    bool raw;
    wc_view source = first_source(self, job, &windows, &raw);
    if (self->blocks)
        transform_blocks(self, true);
    for (int depth = 0; !self->blocks && depth < self->last; depth++) {
        const wc_window *window = &self->window[depth];
        wc_op op = level_op(self, WC_OP_ANALYSE, depth);
        op.from = !depth ? source : windows ? *windows++ : self->array[depth];
        op.raw = raw && !depth;
        for (int axis = 0; axis < 3; axis++) {
            op.from.extent[axis] = window->source.extent[axis];
            op.skip[axis] = (uint32_t)(window->held.origin[axis] - window->source.origin[axis]);
        }
        if (!windows || depth + 1 == self->last)
            op.to = self->array[depth + 1];
        wc_script_add(self->script, &op, op.level.size);
    }
}

static void synthesise(const stage *self) {
    if (self->blocks)
        transform_blocks(self, false);
    for (int depth = self->last - 1; !self->blocks && depth >= 0; depth--) {
        wc_op op = level_op(self, WC_OP_SYNTHESISE, depth);
        op.order = -depth;
        op.from = needed_part(self, depth + 1);
        op.to = self->array[depth];
        wc_script_add(self->script, &op, op.level.size);
    }
    transform_stack(self, false);
}

/* A step on so many cells of each band. */
static void add_bands(const stage *self, wc_op *op, const uint32_t cells[3]) {
    const uint32_t runs[3] = {1, (uint32_t)wc_divide_up(wc_band_slots(&op->level), WC_FLAT_RUN), WC_FLAT_RUN};
    op->flat = op->coefficients && !op->level.ragged && wc_points(cells) == wc_points(op->level.cells);
    if (op->flat)
        cells = runs;
    wc_script_add(self->script, op, (uint32_t[]){cells[0] * op->level.bands, cells[1], cells[2]});
}

static void add_levels(const stage *self, wc_op_kind kind) {
    for (int depth = 0; depth < self->last; depth++) {
        wc_op op = level_op(self, kind, depth);
        add_bands(self, &op, op.level.cells);
    }
}

static void add_approximation(const stage *self, wc_op_kind kind, const wc_view *indices) {
    wc_op op = level_op(self, kind, self->last);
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

static void restore_approximation(const stage *self) {
    const wc_level *level = level_at(self, self->last);
    size_t before = self->blocks ? 0 : level->first_slot - level_at(self, 0)->first_slot;
    wc_view indices =
        wc_dense_view(advance(self->coefficients, before, real_size(self->script)), level->cells);
    add_approximation(self, WC_OP_WIDEN, &indices);
    for (int axis = 0; axis < 3; axis++)
        if (level->cells[axis] > 1)
            add_lines(self, WC_OP_SUM, &indices, axis, level->cells[axis]);
    add_approximation(self, WC_OP_PLACE, &indices);
}

static wc_op points_op(const stage *self, wc_op_kind kind) {
    wc_op op = {.kind = kind, .from = self->stacked ? self->stack[0] : needed_part(self, 0)};
    memcpy(op.level.cells, self->plan->extent, sizeof op.level.cells);
    if (self->plan->corrected)
        attach_level(self, &op, 0);
    return op;
}

void wc_script_encode(wc_script *script, const wc_plan *plan, const wc_chunk_job *job, const wc_work *work) {
    stage self;
    set_stage(&self, script, plan, work);
    analyse(&self, job);
    add_levels(&self, WC_OP_QUANTIZE);
    add_approximation(&self, WC_OP_DIFFER, NULL);
    restore_approximation(&self);
    synthesise(&self);
    wc_op op = points_op(&self, WC_OP_CORRECT);
    op.other = job->view;
    op.to.data = work ? work->decoded : NULL;
    wc_script_add(script, &op, plan->extent);
}

void wc_script_decode(wc_script *script, const wc_plan *plan, const wc_work *work, int coarsen,
                      const wc_view *output) {
    stage self;
    set_stage(&self, script, plan, work);
    restore_approximation(&self);
    add_levels(&self, WC_OP_RESTORE);
    synthesise(&self);
    wc_op op = points_op(&self, WC_OP_EMIT);
    op.to = *output;
    op.coarsen = coarsen;
    wc_visible_extent(plan, coarsen, output, op.size);
    wc_script_add(script, &op, op.size);
}

void wc_script_count(wc_script *script, const wc_plan *plan, const wc_chunk_job *job) {
    stage self;
    set_stage(&self, script, plan, NULL);
    analyse(&self, job);
    const wc_region *chunk = &plan->site.chunk;
    for (int depth = 0; depth < self.last; depth++) {
        const wc_window *coarser = &self.window[depth + 1];
        wc_op op = level_op(&self, WC_OP_COUNT, depth);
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
    stage self;
    set_stage(&self, script, plan, NULL);
    const wc_level *last = level_at(&self, self.last);
    self.coefficients = coefficients;
    if (self.blocks || self.last)
        self.array[0] = *values;
    if (self.blocks) {
        transform_blocks(&self, forward);
        return;
    }
    self.array[self.last] =
        wc_dense_view(advance(coefficients, last->first_slot, real_size(script)), last->cells);
    if (forward)
        analyse(&self, &(wc_chunk_job){.view = *values});
    else
        synthesise(&self);
}

size_t wc_script_reals(const wc_plan *plan) {
    static const wc_view windows[WC_MAX_NEEDS];
    wc_script script = {0};
    wc_chunk_job job = {.masked = true, .windows = plan->basis->seamless ? windows : NULL};
    const wc_view *next = job.windows;
    stage self;
    bool raw;
    set_stage(&self, &script, plan, NULL);
    first_source(&self, &job, &next, &raw);
    return script.used / real_size(&script);
}
