#include "file_feed.h"

#include "budget.h"
#include "halo.h"

#include <stdlib.h>

static uint64_t slot_of(const wc_file_feed *self, uint64_t round) {
    return self->feed.resident ? round : round % 2;
}

/* A GPU that is not to keep tiles needs room for only one. */
static char *work_of(const wc_file_feed *self, uint64_t round) {
    bool single = self->staging[0] && !self->feed.resident;
    return self->work + (single ? 0 : slot_of(self, round) * self->tile_size);
}

static char *host_of(const wc_file_feed *self, uint64_t round) {
    return self->staging[0] ? self->staging[round % 2] : work_of(self, round);
}

static wc_block block_of(const wc_file_feed *self, uint64_t round, char *data) {
    wc_tile tile = wc_tiling_tile(&self->tiling, round, self->team->rank);
    wc_block block = wc_tile_block(&tile, self->grid, true);
    wc_block_attach(&block, data, wc_type_size(self->grid->type));
    return block;
}

static bool is_wanted(const wc_file_feed *self, const wc_place *place) {
    if (self->finished && self->finished[place->index / 8] >> place->index % 8 & 1)
        return false;
    return !wc_source_is_unwritten(self->source, self->grid, place);
}

static size_t list_chunks(wc_file_feed *self, uint64_t round) {
    wc_tile tile = wc_tiling_tile(&self->tiling, round, self->team->rank);
    wc_block block = block_of(self, round, work_of(self, round));
    wc_chunk *chunks = self->chunks + slot_of(self, round) * self->feed.tile_chunks;
    size_t count = 0;
    for (uint64_t k = 0; k < wc_tile_chunks(&tile); k++) {
        wc_place place = wc_tile_place(&tile, self->grid, k);
        if (is_wanted(self, &place))
            chunks[count++] = wc_chunk_in(&block, &place);
    }
    return self->counts[slot_of(self, round)] = count;
}

static void load(void *user, uint64_t round) {
    wc_file_feed *self = user;
    wc_team *team = self->team;
    if (round < self->loaded)
        return;
    if (self->feed.resident)
        self->loaded++;
    /* A rank with nothing to encode may still have a neighbour's halo. */
    if (!wc_team_any(team, list_chunks(self, round) > 0))
        return;
    double start = wc_clock();
    wc_block block = block_of(self, round, host_of(self, round));
    wc_block own = wc_halo_own_part(team, &self->tiling, self->grid, round, &block);
    wc_source_read(self->source, self->grid, &own, &team->error);
    wc_job_charge(self->job, WC_STAGE_READ, start);

    start = wc_clock();
    self->job->timing.halo_bytes += wc_halo_exchange(team, &self->tiling, self->grid, round, &block);
    wc_job_charge(self->job, WC_STAGE_HALO, start);
}

static bool upload(const wc_file_feed *self, const wc_block *block, const char *host, wc_error *error) {
    return wc_job_transfer(self->job, block->data, host, wc_block_points(block) * block->value_size, error);
}

static bool stage(void *user, uint64_t round, wc_chunk **chunks, size_t *count, wc_error *error) {
    wc_file_feed *self = user;
    *chunks = self->chunks + slot_of(self, round) * self->feed.tile_chunks;
    *count = self->counts[slot_of(self, round)];
    if (round < self->staged)
        return true;
    if (self->feed.resident)
        self->staged++;
    wc_block block = block_of(self, round, work_of(self, round));
    return !self->staging[0] || *count == 0 || upload(self, &block, host_of(self, round), error);
}

static bool holds(void *user, const wc_place *place) {
    const wc_file_feed *self = user;
    return wc_tiling_owner(&self->tiling, self->grid, place) == self->team->rank && is_wanted(self, place);
}

static bool fetch(void *user, const wc_block *block, wc_error *error) {
    wc_file_feed *self = user;
    wc_block host = *block;
    if (self->staging[0])
        host.data = self->staging[0];
    return wc_source_read(self->source, self->grid, &host, error) &&
           (!self->staging[0] || upload(self, block, host.data, error));
}

static bool plan(wc_file_feed *self) {
    wc_job *job = self->job;
    const wc_grid *grid = self->grid;
    size_t values = wc_chunk_size(grid);
    size_t coded = wc_chunk_bound(grid->type, wc_grid_chunk_points(grid));
    size_t fixed = wc_source_overhead(self->source, grid, 0);
    size_t reading = wc_source_overhead(self->source, grid, values) - fixed;
    wc_demand streaming = {fixed, 2 * values + 2 * coded + reading, values + coded};
    wc_demand training = {fixed, 2 * values + reading, values};
    wc_demand besides_tiles = {fixed, 2 * coded + reading, coded};

    wc_tiling_request request = {.region = wc_tile_of_grid(grid), .ranks = self->team->size};
    wc_source_granule(self->source, grid, request.granule);
    if (!wc_budget_tiles(job, self->team, grid, &streaming, &request))
        return false;
    wc_tiling *tiling = &self->tiling;
    *tiling = wc_tiling_choose(grid, &request);
    self->tile_size = wc_divide_up(wc_tile_size(tiling->tile, grid), 256) * 256;

    size_t per_round = self->tile_size + tiling->tile_chunks * sizeof(wc_chunk);
    size_t spare = wc_budget_spare(job, grid, &besides_tiles, tiling->tile_chunks);
    bool fits = tiling->rounds <= 1 || tiling->rounds <= spare / per_round;
    self->feed.resident = !wc_team_any(self->team, !fits);
    self->feed.sample_memory = wc_budget_spare(job, grid, &training, tiling->tile_chunks);
    self->feed.rounds = tiling->rounds;
    self->feed.tile_chunks = tiling->tile_chunks;
    return true;
}

static void allocate(wc_file_feed *self) {
    wc_job *job = self->job;
    wc_error *error = &self->team->error;
    uint64_t slots = self->feed.resident ? self->feed.rounds : 2;
    uint64_t tiles = slots;
    if (wc_context_on_gpu(job->context)) {
        for (uint64_t k = 0; k < wc_least(self->feed.rounds, 2); k++)
            self->staging[k] = wc_job_buffer(job, WC_BUFFER_VALUES + (int)k, self->tile_size, error);
        tiles = self->feed.resident ? slots : 1;
    }
    self->work = wc_job_buffer(job, WC_BUFFER_WORK_VALUES, tiles * self->tile_size, error);
    self->chunks = wc_error_calloc(error, slots * self->feed.tile_chunks, sizeof *self->chunks);
    self->counts = wc_error_calloc(error, slots, sizeof *self->counts);
}

bool wc_file_feed_open(wc_file_feed *self, wc_job *job, wc_team *team, wc_source *source,
                       const wc_grid *grid) {
    *self =
        (wc_file_feed){.feed = {.user = self, .load = load, .stage = stage, .holds = holds, .fetch = fetch},
                       .job = job,
                       .team = team,
                       .source = source,
                       .grid = grid};
    if (plan(self))
        allocate(self);
    return wc_team_agree(team);
}

void wc_file_feed_close(wc_file_feed *self) {
    free(self->chunks);
    free(self->counts);
}
