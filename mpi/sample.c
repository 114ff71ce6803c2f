#include "sample.h"

#include "budget.h"

#include <stdlib.h>

static void plan_slots(wc_sample *sample) {
    sample->slot_size = wc_divide_up(wc_chunk_size(sample->grid), 256) * 256;
    sample->slots = wc_least(sample->count, wc_most(sample->feed->sample_memory / sample->slot_size, 1));
    size_t in_turn = wc_least(sample->slots, (uint64_t)wc_context_threads(sample->job->context));
    sample->kept = sample->slots == sample->count ? sample->count : sample->slots - wc_most(in_turn, 1);
}

bool wc_sample_open(wc_sample *sample, wc_job *job, wc_team *team, const wc_feed *feed, const wc_grid *grid) {
    *sample = (wc_sample){.job = job, .team = team, .feed = feed, .grid = grid};
    uint64_t total = wc_grid_sample_count(grid);
    sample->chunks = wc_error_calloc(&team->error, total, sizeof *sample->chunks);
    if (!sample->chunks)
        return false;
    for (uint64_t k = 0; k < total; k++) {
        wc_place place = wc_grid_place(grid, wc_grid_sample(grid, k));
        if (feed->holds(feed->user, &place))
            sample->chunks[sample->count++].place = place;
    }
    sample->kept = sample->count;
    if (feed->resident || sample->count == 0)
        return true;
    plan_slots(sample);
    sample->memory =
        wc_job_buffer(job, WC_BUFFER_WORK_SPARE, sample->slots * sample->slot_size, &team->error);
    return sample->memory != NULL;
}

void wc_sample_close(wc_sample *sample) {
    if (sample->memory)
        wc_job_release(sample->job, WC_BUFFER_WORK_SPARE);
    free(sample->chunks);
    *sample = (wc_sample){0};
}

/* Points the k-th chunk at a slot, and returns that slot as a block with the halo. */
static wc_block assign_slot(wc_sample *sample, size_t k, size_t slot) {
    wc_place place = sample->chunks[k].place;
    wc_block block = wc_block_of_place(&place, true);
    wc_block_attach(&block, sample->memory + slot * sample->slot_size, wc_type_size(sample->grid->type));
    sample->chunks[k] = wc_chunk_in(&block, &place);
    return block;
}

static int compare_indices(const void *first, const void *second) {
    uint64_t a = ((const wc_chunk *)first)->place.index;
    uint64_t b = ((const wc_chunk *)second)->place.index;
    return (a > b) - (a < b);
}

static bool copy_to_slot(wc_sample *sample, size_t k, const wc_chunk *chunk, wc_error *error) {
    wc_context *context = sample->job->context;
    wc_block slot = assign_slot(sample, k, k);
    wc_view to = wc_block_view(&slot, 0);
    wc_view from = chunk->view;
    for (int a = 0; a < 3; a++)
        from.extent[a] = to.extent[a];
    return wc_error_check(error, context, wc_copy_view(context, &to, &from, slot.value_size));
}

bool wc_sample_capture(wc_sample *sample, const wc_chunk *chunks, size_t count, wc_error *error) {
    for (const wc_chunk *chunk = chunks; chunk < chunks + count; chunk++) {
        wc_chunk *own = bsearch(chunk, sample->chunks, sample->kept, sizeof *own, compare_indices);
        if (!own)
            continue;
        if (sample->feed->resident)
            *own = *chunk;
        else if (!copy_to_slot(sample, (size_t)(own - sample->chunks), chunk, error))
            return false;
        own->scanned = chunk->scanned;
        own->range = chunk->range;
    }
    return true;
}

static bool fetch(wc_sample *sample, size_t k, size_t slot) {
    wc_block block = assign_slot(sample, k, slot);
    return sample->feed->fetch(sample->feed->user, &block, &sample->team->error);
}

static wc_status visit_each(void *user, wc_visitor *visit, void *argument) {
    wc_sample *sample = user;
    wc_error *error = &sample->team->error;
    size_t batch = sample->feed->tile_chunks;
    for (size_t first = 0, count = 0; first < sample->count && error->status == WC_OK; first += count) {
        bool kept = first < sample->kept;
        count = kept ? sample->kept - first : wc_least(sample->count - first, sample->slots - sample->kept);
        count = wc_least(count, batch);
        for (size_t k = first; k < first + count; k++)
            if ((!kept || !sample->chunks[k].view.data) &&
                !fetch(sample, k, kept ? k : sample->kept + k - first))
                return error->status;
        wc_error_check(error, sample->job->context, visit(argument, sample->chunks + first, count));
    }
    return error->status;
}

static wc_status sum_over_ranks(void *user, wc_status local, int64_t *values, size_t count) {
    wc_sample *sample = user;
    wc_team *team = sample->team;
    wc_error_check(&team->error, sample->job->context, local);
    return wc_team_reduce(team, values, count, MPI_INT64_T, MPI_SUM) ? WC_OK : team->error.status;
}

wc_codebook *wc_sample_train(wc_sample *sample, const wc_settings *settings, const void *padding) {
    wc_team *team = sample->team;
    wc_context *context = sample->job->context;
    wc_sampler sampler = {.user = sample, .each = visit_each, .sum = sum_over_ranks};
    wc_codebook *codebook = NULL;
    if (!wc_team_agree(team) ||
        !wc_error_check(&team->error, context,
                        wc_train(context, sample->grid, settings, padding, &sampler, &codebook)))
        codebook = NULL;
    if (wc_team_agree(team))
        return codebook;
    free(codebook);
    return NULL;
}
