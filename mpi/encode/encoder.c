#include "encoder.h"

#include "mpi/job/rounds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MANY_CHUNKS = 1 << 16
};

wc_chunk_totals wc_totals_empty(void) {
    return (wc_chunk_totals){.range = wc_range_empty()};
}

static void merge_totals(void *into, const void *other) {
    wc_chunk_totals *sum = into;
    const wc_chunk_totals *part = other;
    wc_range_merge(&sum->range, &part->range);
    sum->max_error = fmax(sum->max_error, part->max_error);
    sum->points += part->points;
    sum->exact += part->exact;
    sum->stored_bytes += part->stored_bytes;
    sum->chunks += part->chunks;
    sum->resumed += part->resumed;
}

void wc_totals_add(wc_chunk_totals *totals, const wc_write_item *item, const wc_grid *grid) {
    wc_place place = wc_grid_place(grid, item->index);
    wc_chunk_totals part = {.range = item->range,
                            .max_error = item->max_error,
                            .points = wc_points(place.extent) * wc_grid_parts(grid),
                            .exact = item->exact,
                            .stored_bytes = item->size,
                            .chunks = 1};
    merge_totals(totals, &part);
}

wc_range wc_encoder_unwritten(const wc_field_encoder *encoder, const wc_chunk_totals *totals, uint64_t part) {
    wc_type type = encoder->grid->type;
    uint64_t points = (wc_grid_points(encoder->grid) - totals->points) / wc_grid_parts(encoder->grid);
    const char *padding = (const char *)encoder->padding + part * wc_type_size(type);
    double value = 0;
    wc_to_doubles(&value, padding, 1, type);
    bool valid = points > 0 && !wc_is_always_exact(type) && isfinite(value);
    for (int k = 0; k < encoder->settings.fill_count; k++)
        valid = valid && value != wc_fill_in_type(encoder->settings.fills[k], type);
    wc_range range = wc_range_empty();
    range.valid = valid ? points : 0;
    range.zeros = value == 0 ? range.valid : 0;
    range.fractions = valid && value != floor(value);
    if (valid && value != 0)
        range.low = range.high = value;
    if (points > 0) {
        memcpy(&range.any_bits, padding, wc_type_size(type));
        range.all_bits = range.any_bits;
    }
    return range;
}

bool wc_encoder_total(const wc_field_encoder *encoder, wc_chunk_totals *totals) {
    if (!wc_comm_merge(encoder->comm, totals, sizeof *totals, merge_totals))
        return false;
    for (uint64_t part = 0; part < wc_grid_parts(encoder->grid); part++) {
        wc_range unwritten = wc_encoder_unwritten(encoder, totals, part);
        wc_range_merge(&totals->range, &unwritten);
    }
    totals->exact += wc_grid_points(encoder->grid) - totals->points;
    return true;
}

bool wc_encoder_grid(wc_grid *grid, const wc_shape *shape, const wc_settings *settings, const uint64_t *chunk,
                     const char *name, wc_error *error) {
    wc_status status = chunk ? wc_grid_from_chunk(grid, shape, chunk) : wc_grid_choose(grid, shape, settings);
    if (chunk && status == WC_OK)
        wc_grid_expect(grid, settings);
    if (status == WC_ERROR_LIMIT)
        return wc_error_set(error, status,
                            "%s or its chunks are too large; a chunk holds 2^30 points at most", name);
    return status == WC_OK ||
           wc_error_set(error, status, "%s cannot have that shape of chunk: at most three sides may exceed 1",
                        name);
}

bool wc_encoder_grid_in_situ(wc_grid *grid, const wc_shape *shape, const wc_settings *settings,
                             const uint64_t *chunk, const char *name, wc_error *error) {
    if (!wc_encoder_grid(grid, shape, settings, chunk, name, error))
        return false;
    bool given = chunk || settings->chunk[0] || settings->chunk[1] || settings->chunk[2];
    if (given || settings->seamless || wc_grid_chunk_count(grid) <= MANY_CHUNKS)
        return true;
    wc_settings larger = *settings;
    for (int a = 0; a < 3; a++)
        larger.chunk[a] = 2 * grid->chunk[a];
    return wc_encoder_grid(grid, shape, &larger, NULL, name, error);
}

typedef struct passing {
    const wc_field_encoder *encoder;
    wc_chunk_pass pass;
} passing;

static void load(void *user, uint64_t round) {
    const wc_chunk_source *source = ((passing *)user)->encoder->source;
    if (source->load)
        source->load(source->user, round);
}

static void compute(void *user, uint64_t round, wc_error *error) {
    const passing *self = user;
    const wc_field_encoder *encoder = self->encoder;
    wc_job *job = encoder->job;
    wc_chunk *chunks = NULL;
    size_t count = 0;
    if (!encoder->source->stage(encoder->source->user, round, &chunks, &count, error) || count == 0)
        return;
    if (self->pass.rescan || !chunks->scanned) {
        double start = wc_clock();
        wc_status status =
            wc_scan(job->context, encoder->grid->type, &encoder->settings, chunks, count, NULL);
        wc_job_charge(job, WC_STAGE_SCAN, start);
        if (!wc_error_check(error, job->context, status))
            return;
    }
    self->pass.compute(self->pass.user, round, chunks, count, error);
}

static void store(void *user, uint64_t round) {
    const wc_chunk_pass *pass = &((passing *)user)->pass;
    pass->store(pass->user, round);
}

bool wc_encoder_pass(wc_field_encoder *encoder, const wc_chunk_pass *pass) {
    passing self = {encoder, *pass};
    wc_rounds rounds = {&self,
                        encoder->source->rounds,
                        load,
                        pass->store ? store : NULL,
                        compute,
                        .share_before = encoder->progress,
                        .share = pass->progress - encoder->progress};
    encoder->progress = pass->progress;
    return wc_rounds_run(encoder->job, encoder->comm, &rounds);
}

/* The last pass. */
typedef struct encoding {
    wc_field_encoder *encoder;
    wc_write_batch batches[2];
    wc_encoded *encoded;
} encoding;

/* The parts of a complex chunk follow each other, and are stored as one. */
static wc_write_item item_of(const wc_field_encoder *encoder, const wc_chunk *chunk,
                             const wc_encoded *encoded) {
    uint64_t origin[WC_MAX_RANK];
    wc_grid_coordinates(encoder->grid, encoder->shape, chunk->place.batch, chunk->place.origin, origin);
    wc_write_item item = {.task = encoder->task,
                          .kind = WC_ITEM_CHUNK,
                          .size = encoded->size,
                          .origin = wc_shape_offset(encoder->shape, origin),
                          .index = chunk->place.index,
                          .exact = encoded->exact,
                          .max_error = encoded->max_error,
                          .range = chunk->range};
    if (encoder->grid->is_complex) {
        item.size += encoded[1].size;
        item.exact += encoded[1].exact;
        item.max_error = fmax(item.max_error, encoded[1].max_error);
        wc_range_merge(&item.range, &chunk[1].range);
    }
    return item;
}

/* Pins only what the chunks came to, with a margin so that the next round seldom needs more. */
static char *download(wc_job *job, int use, const char *coded, size_t size, size_t capacity,
                      wc_error *error) {
    size_t room = size <= job->buffers[use].size ? size : wc_least(size + size / 2, capacity);
    char *host = wc_job_buffer(job, use, room, error);
    return host && wc_job_transfer(job, host, coded, size, error) ? host : NULL;
}

static void encode_round(void *user, uint64_t round, wc_chunk *chunks, size_t count, wc_error *error) {
    encoding *self = user;
    wc_field_encoder *encoder = self->encoder;
    wc_job *job = encoder->job;
    wc_write_batch *batch = &self->batches[round % 2];
    bool on_gpu = wc_context_on_gpu(job->context);
    int host = WC_BUFFER_CODED + (int)(round % 2);
    size_t capacity = encoder->source->tile_chunks *
                      wc_chunk_bound(encoder->grid->type, wc_grid_chunk_points(encoder->grid));
    char *coded = wc_job_buffer(job, on_gpu ? WC_BUFFER_WORK_CODED : host, capacity, error);
    double start = wc_clock();
    if (!coded || !wc_error_check(error, job->context,
                                  wc_encode(job->context, encoder->codebook, chunks, count, coded, capacity,
                                            self->encoded)))
        return;
    wc_job_charge(job, WC_STAGE_ENCODE, start);

    size_t parts = wc_grid_parts(encoder->grid);
    batch->count = count / parts;
    for (size_t k = 0; k < batch->count; k++) {
        batch->items[k] = item_of(encoder, &chunks[k * parts], &self->encoded[k * parts]);
        batch->size += batch->items[k].size;
        wc_totals_add(&encoder->totals, &batch->items[k], encoder->grid);
    }
    batch->bytes = on_gpu ? download(job, host, coded, batch->size, capacity, error) : coded;
    batch->buffer = &job->buffers[host];
}

static void send_round(void *user, uint64_t round) {
    encoding *self = user;
    wc_write_batch *batch = &self->batches[round % 2];
    self->encoder->send(self->encoder->user, batch);
    batch->count = batch->size = 0;
}

static wc_result result_of(const wc_field_encoder *encoder) {
    const wc_chunk_totals *totals = &encoder->totals;
    wc_result result = {.mode = encoder->settings.mode,
                        .bound = encoder->settings.bound,
                        .floor = encoder->settings.floor,
                        .notes = encoder->notes,
                        .fill_count = encoder->settings.fill_count,
                        .range = totals->range,
                        .max_error = totals->max_error,
                        .exact = totals->exact,
                        .raw_bytes = wc_grid_points(encoder->grid) * wc_type_size(encoder->grid->type),
                        .stored_bytes = totals->stored_bytes,
                        .chunks = totals->chunks - totals->resumed,
                        .resumed = totals->resumed};
    result.choices = encoder->codebook ? wc_codebook_choices(encoder->codebook)
                                       : (wc_choices){.transform = WC_TRANSFORM_FITTED, .met = true};
    memcpy(result.fills, encoder->settings.fills, sizeof result.fills);
    return result;
}

bool wc_encoder_run(wc_field_encoder *encoder, wc_result *result) {
    wc_comm *comm = encoder->comm;
    size_t most = encoder->source->tile_chunks;
    encoding self = {.encoder = encoder, .encoded = wc_error_calloc(&comm->error, most, sizeof(wc_encoded))};
    for (int slot = 0; slot < 2; slot++)
        self.batches[slot].items = wc_error_calloc(&comm->error, most, sizeof(wc_write_item));
    wc_chunk_pass pass = {&self, .progress = 1, .compute = encode_round, .store = send_round};
    bool ok = wc_encoder_pass(encoder, &pass) && wc_encoder_total(encoder, &encoder->totals);
    if (ok)
        *result = result_of(encoder);
    free(self.encoded);
    free(self.batches[0].items);
    free(self.batches[1].items);
    return ok;
}
