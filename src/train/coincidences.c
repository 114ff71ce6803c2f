#include "coincidences.h"

#include "src/backend/backend.h"
#include "src/base/value_copy.h"
#include "src/phased/exact/keys.h"

#include <stdlib.h>

enum {
    MOST_PATCHES = 2, /* one to a sampled chunk */
    PATCH_WIDTH = 32,
    SLOTS_PER_POINT = 4
};

typedef struct bin {
    double number, first;
    bool recurs;
} bin;

/* A GPU waits for this, so only as much of it is touched as a patch needs. */
typedef struct census {
    uint16_t
        slots[SLOTS_PER_POINT * WC_MOST_PATCH_POINTS]; /* a hash table: one past a bin's index, or zero */
    bin bins[WC_MOST_PATCH_POINTS];
    double stored[WC_MOST_PATCH_POINTS], values[WC_MOST_PATCH_POINTS];
} census;

/* Short rows from all over the middle plane, since each plane may have a scale of its own. Without a bound
 * the planes beside it have a share, as they may be the same. */
static wc_view patch_of(const wc_trainer *self, wc_view view, size_t value_size) {
    const uint32_t *extent = view.extent;
    uint32_t points = self->patch_points;
    uint32_t in_plane = points / (self->settings.mode == WC_MODE_LOSSLESS ? WC_MIN(extent[0], 3) : 1);
    uint32_t rows = WC_MIN(extent[1], in_plane / WC_MIN(extent[2], PATCH_WIDTH));
    uint32_t width = WC_MIN(extent[2], in_plane / rows);
    uint32_t planes = WC_MIN(extent[0], points / rows / width);
    return (wc_view){wc_view_at(&view, (extent[0] - planes) / 2, 0, (extent[2] - width) / 2, value_size),
                     {planes, rows, width},
                     view.plane_stride,
                     view.row_stride * (extent[1] / rows)};
}

static double bin_of(const wc_codebook *codebook, double value) {
    const wc_point_bound *point_bound = &codebook->point_bound;
    if (point_bound->mode == WC_MODE_LOSSLESS)
        return wc_float_bits((float)value) >> 2;
    bool pointwise = point_bound->mode == WC_MODE_POINTWISE;
    double place = pointwise ? (double)wc_order_bits(wc_double_bits(value)) * 0x1p-52 : value;
    return floor(4 * place / point_bound->bound);
}

static void count_in_patch(const wc_trainer *self, census *room, size_t count, wc_coincidences *found) {
    const wc_codebook *codebook = self->codebook;
    wc_validity validity = wc_validity_of(codebook->type, &codebook->point_bound);
    size_t slot_count = SLOTS_PER_POINT * (size_t)self->patch_points;
    uint16_t *slots = memset(room->slots, 0, slot_count * sizeof *slots), bins = 0;
    for (const double *value = room->values; value < room->values + count; value++) {
        if (!wc_is_valid(&validity, *value))
            continue;
        double number = bin_of(codebook, *value);
        uint64_t bits = wc_double_bits(number);
        size_t slot = ((bits ^ bits >> 32) * UINT64_C(0x9E3779B97F4A7C15) >> 32) * slot_count >> 32;
        while (slots[slot] && room->bins[slots[slot] - 1].number != number)
            slot = (slot + 1) & (slot_count - 1);
        found->valid++;
        if (!slots[slot]) {
            room->bins[bins] = (bin){number, *value, false};
            slots[slot] = ++bins;
            found->ragged += wc_float_bits((float)*value) % 4 == 1;
            continue;
        }
        bin *own = &room->bins[slots[slot] - 1];
        found->crowded += own->first != *value;
        found->recurring += own->first == *value && !own->recurs;
        own->recurs |= own->first == *value;
    }
    found->binned += bins;
}

uint64_t wc_patch_count(const wc_trainer *self) {
    return WC_MIN(self->sampled, (uint64_t)MOST_PATCHES);
}

static bool has_patch(const wc_trainer *self, const wc_chunk_job *job) {
    bool chosen = false;
    for (uint64_t patch = 0; patch < wc_patch_count(self); patch++)
        chosen |= job->index == wc_grid_sample(&self->grid, patch * self->sampled / wc_patch_count(self));
    return chosen;
}

static wc_status count_in_jobs(wc_trainer *self, wc_chunk_job *jobs, size_t count) {
    census *room = malloc(sizeof *room);
    if (!room)
        return wc_fail(self->context, WC_ERROR_MEMORY, "out of memory for a sample of the field");
    const wc_backend *backend = self->context->backend;
    size_t value_size = wc_type_size(self->grid.type);
    wc_status status = WC_OK;
    count = wc_keep_coded_jobs(jobs, count);
    for (size_t index = 0; index < count; index++) {
        if (!has_patch(self, &jobs[index]))
            continue;
        wc_view patch = patch_of(self, jobs[index].view, value_size),
                copy = wc_dense_view(room->stored, patch.extent);
        if ((status = backend->copy_view(self->context, &copy, &patch, value_size)) ||
            (status = backend->wait(self->context)))
            break;
        wc_to_doubles(room->values, room->stored, wc_points(patch.extent), self->grid.type);
        count_in_patch(self, room, wc_points(patch.extent), self->sums);
    }
    free(room);
    return status;
}

wc_status wc_count_coincidences(wc_trainer *self, uint32_t points, wc_coincidences *found) {
    self->patch_points = points;
    return wc_reduce_jobs(self, count_in_jobs, false, found, sizeof *found);
}
