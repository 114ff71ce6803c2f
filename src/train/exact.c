/* The fitted wavelet is blind to data that is already quantised, and to floats that are too coarse for the
 * bound. A few patches tell whether a field is such. If so, it takes the phased method's lossless coding
 * where that is smaller, so that no bound costs more than none. */
#include "src/backend/backend.h"
#include "src/base/value_copy.h"
#include "src/phased/exact/keys.h"
#include "trainer.h"

enum {
    MOST_PATCHES = 2, /* one to a sampled chunk */
    PATCH_POINTS = 1024,
    PATCH_WIDTH = 32,
    SLOT_BITS = 12,
    ENOUGH_VALUES = 256, /* distinct ones, to judge their last bits */
    SCREENING_POINTS = 1 << 14
};

/* Of the distinct values in the patches. Bins are a quarter of the bound wide, or without a bound four units
 * in the last place. */
typedef struct coincidences {
    int64_t recurring, crowded; /* met again; in the bin of another */
    int64_t binned, ragged;     /* first in their bins; those of them that end in the bits 01 */
} coincidences;

/* A hash table that stays in the first cache, since a GPU waits for this. */
typedef struct bin_table {
    uint16_t slots[1 << SLOT_BITS]; /* one more than the number of a bin, or zero */
    struct {
        double bin, value;
    } firsts[PATCH_POINTS];
    bool recurs[PATCH_POINTS];
} bin_table;

/* Short rows from all over the middle plane, since each plane may have a scale of its own. */
static wc_view patch_of(wc_view view, size_t value_size) {
    const uint32_t *extent = view.extent;
    uint32_t rows = WC_MIN(extent[1], PATCH_POINTS / WC_MIN(extent[2], PATCH_WIDTH));
    uint32_t width = WC_MIN(extent[2], PATCH_POINTS / rows);
    uint32_t planes = WC_MIN(extent[0], PATCH_POINTS / rows / width);
    return (wc_view){wc_view_at(&view, (extent[0] - planes) / 2, 0, (extent[2] - width) / 2, value_size),
                     {planes, rows, width},
                     view.plane_stride,
                     view.row_stride * (extent[1] / rows)};
}

static void count_in_patch(const wc_codebook *codebook, const double *values, size_t count, bin_table *table,
                           coincidences *found) {
    const wc_point_bound *point_bound = &codebook->point_bound;
    wc_validity validity = wc_validity_of(codebook->type, point_bound);
    bool pointwise = point_bound->mode == WC_MODE_POINTWISE;
    uint16_t *slots = memset(table->slots, 0, sizeof table->slots), bins = 0;
    for (size_t at = 0; at < count; at++) {
        double value = values[at];
        if (!wc_is_valid(&validity, value))
            continue;
        double place = pointwise ? (double)wc_order_bits(wc_double_bits(value)) * 0x1p-52 : value;
        uint64_t units =
            wc_double_bits(value) >> (codebook->type == WC_FLOAT32 ? DBL_MANT_DIG - FLT_MANT_DIG : 0);
        double bin = point_bound->mode == WC_MODE_LOSSLESS ? (double)(units >> 2)
                                                           : floor(4 * place / point_bound->bound);
        uint64_t bits = wc_double_bits(bin);
        size_t slot = (bits ^ bits >> 32) * UINT64_C(0x9E3779B97F4A7C15) >> (64 - SLOT_BITS);
        while (slots[slot] && table->firsts[slots[slot] - 1].bin != bin)
            slot = (slot + 1) % (1 << SLOT_BITS);
        if (!slots[slot]) {
            table->firsts[bins].bin = bin;
            table->firsts[bins].value = value;
            table->recurs[bins] = false;
            slots[slot] = ++bins;
            found->binned++;
            found->ragged += units % 4 == 1;
        } else if (table->firsts[slots[slot] - 1].value != value) {
            found->crowded++;
        } else {
            found->recurring += !table->recurs[slots[slot] - 1];
            table->recurs[slots[slot] - 1] = true;
        }
    }
}

static uint64_t patch_count(const wc_trainer *self) {
    return WC_MIN(self->sampled, (uint64_t)MOST_PATCHES);
}

static bool has_patch(const wc_trainer *self, const wc_chunk_job *job) {
    bool chosen = false;
    for (uint64_t patch = 0; patch < patch_count(self); patch++)
        chosen |= job->index == wc_grid_sample(&self->grid, patch * self->sampled / patch_count(self));
    return chosen;
}

static wc_status count_coincidences(wc_trainer *self, wc_chunk_job *jobs, size_t count) {
    double stored[PATCH_POINTS], values[PATCH_POINTS];
    bin_table table;
    const wc_backend *backend = self->context->backend;
    size_t value_size = wc_type_size(self->grid.type);
    wc_status status = WC_OK;
    count = wc_keep_coded_jobs(jobs, count);
    for (size_t index = 0; !status && index < count; index++) {
        if (!has_patch(self, &jobs[index]))
            continue;
        wc_view patch = patch_of(jobs[index].view, value_size), copy = wc_dense_view(stored, patch.extent);
        if (!(status = backend->copy_view(self->context, &copy, &patch, value_size)))
            status = backend->wait(self->context);
        if (status)
            break;
        wc_to_doubles(values, stored, wc_points(patch.extent), self->grid.type);
        count_in_patch(self->codebook, values, wc_points(patch.extent), &table, self->sums);
    }
    return status;
}

static bool is_uncrowded(const coincidences *found) {
    return 2 * found->crowded <= found->recurring;
}

wc_status wc_holds_plain_floats(wc_trainer *self, bool *plain) {
    coincidences found;
    wc_status status = wc_reduce_jobs(self, count_coincidences, false, &found, sizeof found);
    /* A quarter of a simulation's own floats are ragged, and none of those that were rounded or groomed. */
    *plain = !status && found.binned >= ENOUGH_VALUES && 6 * found.ragged > found.binned &&
             (found.recurring <= 1 || !is_uncrowded(&found));
    return status;
}

static bool is_near_precision(const wc_trainer *self) {
    const wc_range *range = self->sampler->range;
    double largest = self->settings.mode == WC_MODE_POINTWISE ? 1
                     : range                                  ? WC_MAX(-range->low, range->high)
                                                              : 0;
    return !wc_is_integer(self->grid.type) &&
           self->settings.bound < 4 * largest * (self->grid.type == WC_FLOAT64 ? DBL_EPSILON : FLT_EPSILON);
}

static void make_lossless(wc_codebook *codebook) {
    codebook->method = WC_PHASED;
    codebook->point_bound.mode = WC_MODE_LOSSLESS;
}

/* Tries both on so many points of each sampled chunk. */
static wc_status lossless_is_within(wc_trainer *self, uint64_t points, double factor, bool *within) {
    wc_codebook *codebook = self->codebook;
    wc_status status = wc_try_middles(self, points);
    double bounded = (double)self->outcome.bytes;
    make_lossless(codebook);
    if (!status)
        status = wc_try_middles(self, points);
    codebook->method = WC_FITTED;
    codebook->point_bound.mode = self->settings.mode;
    *within = !status && (double)self->outcome.bytes < factor * bounded;
    return status;
}

wc_status wc_prefer_lossless(wc_trainer *self) {
    if (!wc_may_be_phased(&self->grid, &self->settings) || self->codebook->point_bound.coarse)
        return WC_OK;
    /* Integers stay exact under a pointwise bound in any case. */
    if (wc_is_integer(self->grid.type) && self->settings.mode == WC_MODE_POINTWISE) {
        make_lossless(self->codebook);
        return WC_OK;
    }
    coincidences found;
    wc_status status = wc_reduce_jobs(self, count_coincidences, false, &found, sizeof found);
    bool uncrowded = is_uncrowded(&found);
    if (status || !(uncrowded || is_near_precision(self)))
        return status;
    /* A screening is quicker, but too small to pay for a table of many values. Under a tight bound the
     * patches may show nothing either way. */
    int64_t recurring = uncrowded ? found.recurring / (int64_t)patch_count(self) : 0;
    bool smaller = recurring > 1 && recurring < PATCH_POINTS / 16;
    if (!smaller)
        status = lossless_is_within(self, SCREENING_POINTS, 1.2, &smaller);
    if (smaller)
        status = lossless_is_within(self, WC_WHOLE_CHUNKS, self->sampled < self->codebook->chunks ? 1.03 : 1,
                                    &smaller);
    if (smaller)
        make_lossless(self->codebook);
    return status;
}
