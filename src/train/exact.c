/* The fitted wavelet is blind to data that is already quantised, and to floats that are too coarse for the
 * bound. Such a field takes the phased method's lossless coding if that is smaller, so that no bound costs
 * more than none. */
#include "coincidences.h"
#include "src/backend/backend.h"

enum {
    PATCH_POINTS = 1024,
    ENOUGH_VALUES = 256, /* to judge their last bits */
    CHANCE_RECURRENCES = 3,
    SCREENING_POINTS = 1 << 14
};

static bool is_uncrowded(const wc_coincidences *found) {
    return 2 * found->crowded <= found->recurring;
}

typedef struct end_counts {
    int64_t valid, at_ends;
} end_counts;

/* A fill that nobody declared lies at one end of its chunk's range, perhaps far from the patches. */
static wc_status count_at_ends(wc_trainer *self, wc_chunk_job *jobs, size_t count) {
    end_counts *sums = self->sums;
    count = wc_keep_coded_jobs(jobs, count);
    for (const wc_chunk_job *job = jobs; job < jobs + count; job++) {
        wc_validity inside = wc_validity_of(self->grid.type, &self->codebook->point_bound);
        wc_range range = {0};
        wc_status status = WC_OK;
        if (inside.fill_count + 2 <= WC_MAX_FILLS) {
            inside.fills[inside.fill_count++] = job->quantizer.low;
            inside.fills[inside.fill_count++] = job->quantizer.high;
            status = self->context->backend->scan(self->context, self->grid.type, &inside, &job->view, 1,
                                                  &range, NULL);
        }
        if (status)
            return status;
        sums->valid += (int64_t)job->valid;
        sums->at_ends += (int64_t)(job->valid - range.valid);
    }
    return WC_OK;
}

wc_status wc_holds_plain_floats(wc_trainer *self, bool *plain) {
    wc_coincidences found;
    wc_status status = wc_count_coincidences(self, WC_MOST_PATCH_POINTS, &found);
    /* Of a simulation's own floats an eighth to a quarter are ragged, and of rounded or groomed ones none. */
    bool uses_last_bits = found.binned >= ENOUGH_VALUES && 16 * found.ragged > found.binned;
    bool on_lattice = found.recurring > CHANCE_RECURRENCES && is_uncrowded(&found);
    bool has_plateau = 16 * (found.valid - found.binned - found.crowded) > found.valid;
    *plain = false;
    if (status || !uses_last_bits || on_lattice || has_plateau)
        return status;
    end_counts ends;
    status = wc_reduce_jobs(self, count_at_ends, false, &ends, sizeof ends);
    *plain = !status && 256 * ends.at_ends < ends.valid;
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
    wc_coincidences found;
    wc_status status = wc_count_coincidences(self, PATCH_POINTS, &found);
    bool uncrowded = is_uncrowded(&found);
    if (status || !(uncrowded || is_near_precision(self)))
        return status;
    /* A screening is quicker, but too small to pay for a table of many values. Under a tight bound the
     * patches may show nothing either way. */
    int64_t recurring = uncrowded ? found.recurring / (int64_t)wc_patch_count(self) : 0;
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
