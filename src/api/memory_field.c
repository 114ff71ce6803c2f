#include "memory_field.h"

#include "src/backend/jobs.h"
#include "src/classic/layers.h"
#include "src/classic/setup.h"

#include <stdlib.h>

typedef struct field {
    wc_context *context;
    const wc_grid *grid;
    wc_chunk *chunks;
    size_t count;
    wc_layers *layers;
    bool targeted;
    const wc_destination *destination;
    bool overflowed;
} field;

static wc_status visit_all(void *user, wc_visitor *visitor, void *argument) {
    const field *self = user;
    return visitor(argument, self->chunks, self->count);
}

static wc_status profile_all(void *user, const wc_settings *settings, wc_profile *profile) {
    const field *self = user;
    profile->at_once = true;
    wc_status status = wc_scan(self->context, self->grid->type, settings, self->chunks, self->count,
                               settings->mode == WC_MODE_LOSSLESS ? NULL : &profile->tails);
    for (size_t index = 0; !status && index < self->count; index++)
        wc_range_merge(&profile->range, &self->chunks[index].range);
    return status ? status
                  : wc_profile_add(self->context, self->grid->type, settings, self->chunks, self->count,
                                   profile);
}

static wc_status encode_all(const field *self, const wc_codebook *codebook, const wc_pending *tables,
                            uint8_t *out) {
    wc_encoded *results = self->destination->results;
    size_t batch = wc_encoding_batch(self->context), capacity = out ? self->destination->capacity : SIZE_MAX;
    wc_status status = WC_OK;
    for (size_t first = 0, used = 0; !status && first < self->count; first += batch) {
        size_t count = WC_MIN(self->count - first, batch);
        status = wc_encode_jobs(self->context, codebook, first ? NULL : tables, self->chunks + first, count,
                                out ? out + used : NULL, capacity - used, results + first);
        for (size_t index = first; !status && index < first + count; used += results[index++].size)
            results[index].offset = used;
    }
    return status;
}

/* A step on the way to the target may not fit the buffer, though the last one will. */
static wc_status try_in_place(void *user, const wc_codebook *codebook, const wc_pending *tables,
                              wc_outcome_sums *outcome) {
    field *self = user;
    wc_status status = encode_all(self, codebook, tables, self->destination->out);
    self->overflowed = self->targeted && status == WC_ERROR_CAPACITY;
    if (self->overflowed)
        status = encode_all(self, codebook, NULL, NULL);
    *outcome = (wc_outcome_sums){.bytes = (int64_t)self->destination->overhead};
    for (size_t index = 0; !status && index < self->count; index++)
        wc_add_outcome(outcome, wc_points(self->chunks[index].place.extent), self->chunks[index].range.valid,
                       &self->destination->results[index]);
    return status;
}

static wc_status prepare(void *user, wc_settings *settings, const wc_range *range) {
    field *self = user;
    self->targeted = wc_is_target(settings->mode);
    /* The next writer would not know this field's anchors. */
    if (!settings->rewritable)
        wc_settings_anchor(settings, self->grid->type, range);
    return wc_can_be_seamless(self->grid, settings, range)
               ? wc_layers_build(self->context, self->grid, settings, range, self->chunks, &self->layers)
               : WC_OK;
}

wc_status wc_encode_in_memory(wc_context *context, const wc_grid *grid, const wc_settings *settings,
                              bool quick, wc_chunk *chunks, const wc_destination *destination) {
    field self = {context, grid, chunks, wc_grid_chunk_count(grid), .destination = destination};
    wc_field_source source = {.sampler = {.user = &self,
                                          .each = visit_all,
                                          .every = visit_all,
                                          .encode = try_in_place,
                                          .quick = quick},
                              .profile = profile_all,
                              .prepare = prepare};
    wc_fitted_field fitted = {.settings = *settings};
    wc_status status = wc_encode_field(context, grid, &source, &fitted);
    free(fitted.codebook);
    wc_layers_free(context, self.layers);
    return !status && self.overflowed ? wc_fail_capacity(context, destination->capacity) : status;
}

wc_status wc_settle_in_memory(wc_context *context, const wc_grid *grid, wc_chunk *chunks,
                              wc_fitted_field *fitted) {
    field self = {.context = context, .grid = grid, .chunks = chunks, .count = wc_grid_chunk_count(grid)};
    wc_field_source source = {
        .sampler = {.user = &self, .each = visit_all, .every = visit_all, .range = &fitted->range},
        .profile = profile_all};
    return wc_settle_bound(context, grid, &source, fitted);
}
