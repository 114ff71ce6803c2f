/* A box of a compressed buffer. In the buffer's folded volume it is a rectangle in each of some planes, which
 * ascend but need not adjoin. */
#include "buffer_index.h"
#include "buffer_strides.h"
#include "src/backend/backend.h"
#include "src/base/box.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    LEAST_SCRATCH_BYTES = 32 << 20
};

/* A chunk that the box cuts, and the planes of the box that lie in it. */
typedef struct cut_chunk {
    wc_view decoded;
    uint64_t origin[3], first_plane, end_plane;
} cut_chunk;

typedef struct region {
    wc_context *context;
    wc_buffer_layout layout;
    wc_box box;
    int leading_axes;            /* those that fold into z */
    uint64_t start[3], count[3]; /* folded; along z, the box's own planes count from zero */
    wc_view target;
    bool target_is_work_memory;

    wc_stored *stored, *batch; /* all chunks; those that wait to be decoded */
    cut_chunk *cut;            /* those of the batch that go to the scratch */
    size_t batch_count, cut_count, most_cut;
    void *scratch, *coded, *dense;
} region;

static wc_status place_box(region *self, const uint64_t *start, const wc_shape *shape) {
    const wc_shape *field = &self->layout.shape;
    if (!shape || shape->type != field->type || shape->rank != field->rank)
        return wc_fail(self->context, WC_ERROR_ARGUMENT,
                       "the region must have the buffer's type, and its %d axes", field->rank);
    self->box.rank = field->rank;
    self->count[0] = self->count[1] = self->count[2] = 1;
    for (int axis = field->rank, slot = 2; axis--; slot -= slot > 0 && field->size[axis] != 1) {
        uint64_t first = start ? start[axis] : 0, count = shape->size[axis];
        if (first > field->size[axis] || count > field->size[axis] - first)
            return wc_fail(self->context, WC_ERROR_ARGUMENT,
                           "the region passes the end of axis %d, which has %" PRIu64 " points", axis,
                           field->size[axis]);
        if (!start && count != field->size[axis])
            return wc_fail(self->context, WC_ERROR_ARGUMENT,
                           "a region without a start must have all %" PRIu64 " points of axis %d",
                           field->size[axis], axis);
        self->box.start[axis] = first;
        self->box.count[axis] = count;
        self->start[slot] += slot ? first : 0;
        self->count[slot] *= count;
        self->leading_axes += !slot;
    }
    return WC_OK;
}

static uint64_t plane_in_field(const region *self, uint64_t plane) {
    uint64_t z = 0, stride = 1;
    for (int axis = self->leading_axes; axis--; stride *= self->layout.shape.size[axis]) {
        z += (self->box.start[axis] + plane % self->box.count[axis]) * stride;
        plane /= self->box.count[axis];
    }
    return z;
}

/* `y` and `x` are the field's. */
static wc_view in_target(const region *self, uint64_t plane, uint64_t y, uint64_t x,
                         const uint32_t extent[3]) {
    wc_view view = self->target;
    view.data = wc_view_at(&view, plane, y - self->start[1], x - self->start[2], self->layout.value_size);
    memcpy(view.extent, extent, sizeof view.extent);
    return view;
}

static wc_status copy_overlap(const region *self, const cut_chunk *chunk) {
    uint64_t first[3];
    wc_view from = chunk->decoded;
    for (int axis = 1; axis < 3; axis++) {
        first[axis] = WC_MAX(self->start[axis], chunk->origin[axis]);
        uint64_t end = WC_MIN(self->start[axis] + self->count[axis], chunk->origin[axis] + from.extent[axis]);
        from.extent[axis] = (uint32_t)(end - first[axis]);
    }
    wc_status status = WC_OK;
    for (uint64_t plane = chunk->first_plane; !status && plane < chunk->end_plane; plane += from.extent[0]) {
        uint64_t z = plane_in_field(self, plane);
        from.extent[0] = 1;
        while (plane + from.extent[0] < chunk->end_plane &&
               plane_in_field(self, plane + from.extent[0]) == z + from.extent[0])
            from.extent[0]++;
        from.data = wc_view_at(&chunk->decoded, z - chunk->origin[0], first[1] - chunk->origin[1],
                               first[2] - chunk->origin[2], self->layout.value_size);
        wc_view to = in_target(self, plane, first[1], first[2], from.extent);
        status = wc_copy_view(self->context, &to, &from, self->layout.value_size);
    }
    return status;
}

static wc_status decode_batch(region *self) {
    const wc_grid *grid = &self->layout.grid;
    wc_status status = wc_decode(self->context, grid->type, grid->chunk, 0, self->batch, self->batch_count);
    for (size_t index = 0; !status && index < self->cut_count; index++)
        status = copy_overlap(self, &self->cut[index]);
    self->batch_count = self->cut_count = 0;
    return status ? status : wc_wait(self->context);
}

static size_t chunk_bytes(const region *self) {
    return wc_grid_chunk_points(&self->layout.grid) * self->layout.value_size;
}

/* A chunk that lies wholly in the box is decoded in its place. */
static wc_status add_chunk(region *self, uint64_t index, uint64_t first_plane, uint64_t end_plane) {
    wc_place place = wc_grid_place(&self->layout.grid, index);
    bool inside = self->target_is_work_memory && end_plane - first_plane == place.extent[0];
    for (int axis = 1; axis < 3; axis++)
        inside = inside && place.origin[axis] >= self->start[axis] &&
                 place.origin[axis] + place.extent[axis] <= self->start[axis] + self->count[axis];
    wc_stored *chunk = &self->batch[self->batch_count++];
    *chunk = self->stored[index];
    if (inside) {
        chunk->view = in_target(self, first_plane, place.origin[1], place.origin[2], place.extent);
        return WC_OK;
    }
    wc_status status = self->scratch ? WC_OK
                                     : wc_allocate(self->context, WC_MEMORY_WORK,
                                                   self->most_cut * chunk_bytes(self), &self->scratch);
    if (status)
        return status;
    chunk->view = wc_dense_view((char *)self->scratch + self->cut_count * chunk_bytes(self), place.extent);
    self->cut[self->cut_count++] =
        (cut_chunk){chunk->view, {place.origin[0], place.origin[1], place.origin[2]}, first_plane, end_plane};
    return self->cut_count == self->most_cut ? decode_batch(self) : WC_OK;
}

static wc_status decode_touched_chunks(region *self) {
    const wc_grid *grid = &self->layout.grid;
    uint64_t first[3], last[3];
    for (int axis = 1; axis < 3; axis++) {
        first[axis] = self->start[axis] / grid->chunk[axis];
        last[axis] = (self->start[axis] + self->count[axis] - 1) / grid->chunk[axis];
    }
    wc_status status = WC_OK;
    for (uint64_t plane = 0, end = 0; !status && plane < self->count[0]; plane = end) {
        uint64_t z = plane_in_field(self, plane) / grid->chunk[0];
        while (end < self->count[0] && plane_in_field(self, end) / grid->chunk[0] == z)
            end++;
        for (uint64_t y = first[1]; !status && y <= last[1]; y++)
            for (uint64_t x = first[2]; !status && x <= last[2]; x++)
                status = add_chunk(self, (z * grid->chunks[1] + y) * grid->chunks[2] + x, plane, end);
    }
    return status ? status : decode_batch(self);
}

static wc_status find_chunks(region *self, const void *compressed, size_t size) {
    wc_context *context = self->context;
    size_t chunks = self->layout.chunks;
    size_t batch = WC_MAX(2 * (size_t)wc_context_threads(context), LEAST_SCRATCH_BYTES / chunk_bytes(self));
    self->most_cut = WC_MIN(chunks, batch);
    self->stored = malloc(2 * chunks * sizeof(wc_stored) + (chunks + 1) * sizeof(uint64_t));
    self->cut = malloc(self->most_cut * sizeof(cut_chunk));
    if (!self->stored || !self->cut)
        return wc_fail(context, WC_ERROR_MEMORY, "out of memory for the index of %zu chunks", chunks);
    self->batch = self->stored + chunks;
    wc_status status = WC_OK;
    if (!wc_is_work_memory(context, compressed) &&
        !(status = wc_allocate(context, WC_MEMORY_WORK, size, &self->coded)))
        status = wc_copy(context, self->coded, compressed, size);
    return status ? status
                  : wc_find_chunks(context, &self->layout, self->coded ? self->coded : compressed, size,
                                   (uint64_t *)(self->batch + chunks), self->stored);
}

/* Values that no view describes are decoded into a dense copy first. */
static wc_status choose_target(region *self, const wc_shape *shape, void *values, const int64_t *strides) {
    if (!values || (uintptr_t)values % self->layout.value_size)
        return wc_fail(self->context, WC_ERROR_ARGUMENT, "the values are NULL, or not aligned to their size");
    wc_status status = WC_OK;
    self->target = (wc_view){.plane_stride = self->count[1] * self->count[2], .row_stride = self->count[2]};
    if (!wc_fold_strides(&self->layout.shape, shape, strides, &self->target))
        status = wc_allocate_dense_copy(self->context, shape, values, &self->dense);
    self->target.data = self->dense ? self->dense : values;
    self->target_is_work_memory = wc_is_work_memory(self->context, self->target.data);
    return status;
}

wc_status wc_decompress_region(wc_context *context, const void *compressed, size_t size,
                               const uint64_t *start, const wc_shape *shape, void *values,
                               const int64_t *strides) {
    region self = {.context = context};
    wc_status status = context ? wc_read_layout(context, compressed, size, &self.layout) : WC_ERROR_ARGUMENT;
    if (status || (status = place_box(&self, start, shape)) || !wc_shape_points(shape))
        return status;
    status = choose_target(&self, shape, values, strides);
    if (!status)
        status = find_chunks(&self, compressed, size);
    if (!status)
        status = decode_touched_chunks(&self);
    if (!status && self.dense)
        wc_copy_array(context, shape, values, strides, self.dense, NULL);

    wc_status waited = wc_wait(context);
    wc_release(context, WC_MEMORY_WORK, self.scratch);
    wc_release(context, WC_MEMORY_WORK, self.coded);
    free(self.dense);
    free(self.cut);
    free(self.stored);
    return status ? status : waited;
}
