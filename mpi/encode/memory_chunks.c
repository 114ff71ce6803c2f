#include "memory_chunks.h"

#include "mpi/job/budget.h"

#include <stdlib.h>

enum {
    /* The memory is the simulation's first, so copies are kept between passes only up to this size. */
    MOST_COPIED_BYTES = 1 << 30,
    /* With the fast method a GPU codes this in half a millisecond, which is what each further round costs.
     * The other methods would take too much scratch. */
    FAST_ROUND_BYTES = 512 << 20
};

static wc_place owned_place(const wc_memory_chunks *self, uint64_t k) {
    return wc_subdomain_place(&self->subdomain, &self->subdomain.chunks, k);
}

static wc_array array_of(const wc_memory_chunks *self, const wc_array *block) {
    return wc_block_run(block, &(uint64_t){0}, self->grid, self->shape);
}

/* Finds a chunk in the array, if it lies there whole with its halo. */
static bool find_in_place(const wc_memory_chunks *self, wc_chunk *chunk) {
    const wc_array *own = &self->block.own.array;
    wc_array block = wc_block_of_place(&chunk->place, true, NULL, self->grid->type);
    wc_box wanted = array_of(self, &block).box;
    if (!self->usable || !wc_box_contains(&own->box, &wanted))
        return false;
    block.data = wc_array_at(own, wanted.start);
    for (int a = 0; a < 2; a++)
        if (block.box.count[a + 1] > 1)
            block.stride[a + 1] = own->stride[self->grid->axis[a]];
    chunk->view = wc_block_view(&block, &chunk->place);
    return true;
}

static bool assemble(void *user, wc_chunk *chunk, const wc_slot *slot, wc_error *error) {
    wc_memory_chunks *self = user;
    wc_array block = wc_chunk_move(chunk, slot->memory, self->grid->type);
    wc_array to = array_of(self, &block);
    return wc_ghosted_get(&self->block, &self->spill, &to, error);
}

static bool stage(void *user, uint64_t round, wc_chunk **chunks, size_t *count, wc_error *error) {
    wc_memory_chunks *self = user;
    uint64_t total = wc_box_points(&self->subdomain.chunks);
    uint64_t first = wc_least(round * self->source.tile_chunks, total);
    *count = wc_least(total - first, self->source.tile_chunks);
    *chunks = self->chunks + (self->source.resident ? first : 0);
    if (round < self->staged)
        return true;
    if (self->source.resident)
        self->staged++;
    else
        self->slots_used = 0;
    for (size_t k = 0; k < *count; k++) {
        wc_chunk *chunk = &(*chunks)[k];
        *chunk = (wc_chunk){.place = owned_place(self, first + k)};
        if (find_in_place(self, chunk))
            continue;
        wc_slot slot = {.memory = self->slots + self->slots_used++ * self->source.slot_size};
        if (!assemble(self, chunk, &slot, error))
            return false;
    }
    return true;
}

static bool holds(void *user, const wc_place *place) {
    return wc_subdomain_holds(&((const wc_memory_chunks *)user)->subdomain, place);
}

static uint64_t count_assembled(const wc_memory_chunks *self) {
    uint64_t count = 0;
    for (uint64_t k = 0; k < wc_box_points(&self->subdomain.chunks); k++)
        count += !find_in_place(self, &(wc_chunk){.place = owned_place(self, k)});
    return count;
}

static void plan(wc_memory_chunks *self) {
    wc_job *job = self->job;
    wc_comm *comm = &job->all;
    const wc_grid *grid = self->grid;
    size_t coded = wc_chunk_bound(grid->type, wc_grid_chunk_points(grid));
    size_t slot_size = self->source.slot_size = wc_round_up(wc_chunk_size(grid), 256);
    wc_demand demand = {.host_per_chunk = slot_size + 2 * coded, .device_per_chunk = slot_size + coded};
    wc_tiling_request limits = {0};
    uint64_t total = wc_box_points(&self->subdomain.chunks);
    struct {
        int64_t owned, on_cpu;
    } most = {(int64_t)total, !wc_context_on_gpu(job->context)};
    if (!wc_budget_tiles(job, comm, grid, &demand, &limits) || !wc_comm_reduce(comm, &most, 2, WC_MAX_INT64))
        return;
    uint64_t wanted =
        most.on_cpu || !grid->fast
            ? limits.wanted_chunks
            : wc_divide_up(FAST_ROUND_BYTES, wc_grid_chunk_points(grid) * wc_type_size(grid->type));
    wc_chunk_source *source = &self->source;
    source->rounds = wc_divide_up((uint64_t)most.owned, wc_least(limits.most_chunks, wanted));
    source->tile_chunks = wc_divide_up((uint64_t)most.owned, wc_most(source->rounds, 1));
    source->sample_memory =
        wc_least(wc_budget_spare(job, grid, &demand, source->tile_chunks), MOST_COPIED_BYTES);

    uint64_t assembled = count_assembled(self);
    bool fits = assembled <= source->tile_chunks || assembled <= source->sample_memory / slot_size;
    source->resident = !wc_comm_any(comm, !fits);
    uint64_t slots = source->resident ? assembled : wc_least(assembled, source->tile_chunks);
    self->slots = wc_job_buffer(job, WC_BUFFER_WORK_VALUES, slots * slot_size, &comm->error);
    self->chunks =
        wc_error_calloc(&comm->error, source->resident ? total : source->tile_chunks, sizeof *self->chunks);
}

bool wc_memory_chunks_open(wc_memory_chunks *self, wc_job *job, const wc_array *own, const wc_grid *grid,
                           const wc_shape *shape) {
    int x = grid->axis[2];
    wc_box owned = wc_chunks_of_block(&own->box, grid, shape);
    wc_array reordered = *own;
    *self = (wc_memory_chunks){.source = {.user = self, .stage = stage, .holds = holds, .fetch = assemble},
                               .job = job,
                               .spill = {.context = job->context, .limit = {SIZE_MAX}},
                               .block = wc_ghosted_borrow(job->context, own),
                               .grid = grid,
                               .shape = shape,
                               .subdomain = wc_subdomain_of_chunks(grid, shape, &owned, &reordered),
                               .usable = own->data && wc_is_work_memory(job->context, own->data) &&
                                         (own->stride[x] == 1 || own->box.count[x] == 1)};
    if (wc_remainders_exchange(job, &self->block, &self->spill, grid, shape))
        plan(self);
    return wc_comm_agree(&job->all);
}

void wc_memory_chunks_close(wc_memory_chunks *self) {
    wc_ghosted_free(&self->block, &self->spill);
    wc_spill_close(&self->spill);
    free(self->chunks);
}
