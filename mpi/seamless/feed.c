#include "feed.h"

#include "plan.h"

#include <stdlib.h>

static int windows_of_round(const wc_seamless_feed *self, uint64_t round, wc_stack_window *windows) {
    wc_box tile = wc_territory_tile(&self->stack.territory, round);
    return wc_windows_of_chunks(&self->stack, &tile, windows);
}

static bool chunk_at(void *user, uint64_t round, size_t k, wc_place *place) {
    const wc_territory *territory = &((const wc_seamless_feed *)user)->stack.territory;
    wc_box tile = wc_territory_tile(territory, round);
    if (k >= wc_box_points(&tile))
        return false;
    *place = wc_territory_place(territory, &tile, k);
    return true;
}

static bool has_work(const wc_seamless_feed *self, uint64_t round) {
    wc_box tile = wc_territory_tile(&self->stack.territory, round);
    for (size_t k = 0; k < wc_box_points(&tile); k++)
        if (!wc_feed_skips(&self->feed, round, k))
            return true;
    return false;
}

static void load(void *user, uint64_t round) {
    wc_seamless_feed *self = user;
    wc_stack_window windows[WC_MAX_NEEDS];
    if (self->stack.stream && has_work(self, round) && windows_of_round(self, round, windows) > 0)
        wc_window_read(&self->stack, &windows[0], self->ahead[round % 2], &self->stack.team->error);
}

/* A chunk as it lies in open windows that span its own. */
static wc_chunk chunk_in(const wc_seamless_feed *self, const wc_place *place, const wc_stack_window *open,
                         wc_view *views) {
    const wc_stack *stack = &self->stack;
    wc_box box = wc_territory_chunk(&stack->territory, place);
    wc_stack_window own[WC_MAX_NEEDS];
    for (int k = wc_windows_of_chunks(stack, &box, own); k-- > 0;)
        views[k] = wc_array_view(&open[k].array, &own[k].array.box);
    box = wc_territory_points(&stack->territory, &box, NULL);
    return (wc_chunk){.place = *place,
                      .view = wc_array_view(&open[0].array, &box),
                      .windows = stack->pyramid.layers > 0 ? views : NULL};
}

static bool stage(void *user, uint64_t round, wc_chunk **chunks, size_t *count, wc_error *error) {
    wc_seamless_feed *self = user;
    wc_stack *stack = &self->stack;
    *chunks = self->chunks;
    *count = 0;
    if (!has_work(self, round))
        return true;
    wc_stack_window windows[WC_MAX_NEEDS];
    int needs = windows_of_round(self, round, windows);
    if (stack->stream)
        windows[0].array.data = self->ahead[round % 2];
    char *room =
        wc_job_buffer(stack->job, WC_BUFFER_WORK_VALUES, wc_windows_room(stack, windows, needs), error);
    if (!room || !wc_windows_open(stack, windows, needs, room, error))
        return false;
    wc_place place;
    for (size_t k = 0; chunk_at(self, round, k, &place); k++)
        if (!wc_feed_skips(&self->feed, round, k))
            self->chunks[(*count)++] = chunk_in(self, &place, windows, self->views + k * (size_t)needs);
    return true;
}

static bool holds(void *user, const wc_place *place) {
    const wc_territory *territory = &((const wc_seamless_feed *)user)->stack.territory;
    wc_box chunk = wc_territory_chunk(territory, place);
    return wc_box_contains(&territory->chunks, &chunk);
}

static int windows_of_place(const wc_seamless_feed *self, const wc_place *place, wc_stack_window *windows) {
    wc_box chunk = wc_territory_chunk(&self->stack.territory, place);
    return wc_windows_of_chunks(&self->stack, &chunk, windows);
}

static bool fetch(void *user, wc_chunk *chunk, const wc_slot *slot, wc_error *error) {
    wc_seamless_feed *self = user;
    wc_stack_window windows[WC_MAX_NEEDS];
    int needs = windows_of_place(self, &chunk->place, windows);
    if (!wc_windows_open(&self->stack, windows, needs, slot->memory, error))
        return false;
    *chunk = chunk_in(self, &chunk->place, windows, slot->windows);
    return true;
}

static size_t largest_sample(wc_seamless_feed *self) {
    const wc_grid *grid = self->stack.territory.grid;
    size_t size = 0;
    for (uint64_t k = 0; k < wc_grid_sample_count(grid); k++) {
        wc_place place = wc_grid_place(grid, wc_grid_sample(grid, k));
        wc_stack_window windows[WC_MAX_NEEDS];
        if (holds(self, &place))
            size = wc_most(size,
                           wc_windows_room(&self->stack, windows, windows_of_place(self, &place, windows)));
    }
    return size;
}

static void allocate(wc_seamless_feed *self) {
    wc_stack *stack = &self->stack;
    wc_error *error = &stack->team->error;
    wc_feed *feed = &self->feed;
    feed->rounds = stack->rounds;
    feed->tile_chunks = wc_most(stack->territory.tiling.tile_chunks, 1);
    feed->slot_size = largest_sample(self);
    feed->sample_memory = wc_vault_room(&stack->vault, WC_TIER_WORK);
    size_t largest = 0;
    for (uint64_t round = 0; round < stack->territory.tiles; round++) {
        wc_stack_window windows[WC_MAX_NEEDS];
        feed->windows = (size_t)windows_of_round(self, round, windows);
        largest = wc_most(largest, wc_array_size(&windows[0].array));
    }
    for (uint64_t k = 0; stack->stream && k < wc_least(stack->territory.tiles, 2); k++)
        self->ahead[k] = wc_job_buffer(stack->job, WC_BUFFER_VALUES + (int)k, largest, error);
    free(self->chunks);
    free(self->views);
    self->chunks = wc_error_calloc(error, feed->tile_chunks, sizeof *self->chunks);
    self->views = wc_error_calloc(error, feed->tile_chunks * feed->windows, sizeof *self->views);
}

static bool build(wc_seamless_feed *self) {
    if (wc_stack_build(&self->stack))
        allocate(self);
    return wc_team_agree(self->stack.team);
}

/* Those made for tiles of another size could add up past the budget. A lone rank's fields are too small. */
static void release_buffers(const wc_stack *stack) {
    if (stack->team == &stack->job->all)
        wc_job_release_all(stack->job);
}

static bool settle(void *user, const wc_settings *settings, const wc_range *range) {
    wc_seamless_feed *self = user;
    wc_stack *stack = &self->stack;
    if (stack->rounds == 0 || !wc_pyramid_plan(&stack->pyramid, stack->territory.grid, settings, range)) {
        stack->pyramid.layers = 0;
        wc_budget_check(stack->job, stack->territory.grid, &stack->demand);
        return wc_team_agree(stack->team);
    }
    stack->derived = wc_error_calloc(&stack->team->error, (size_t)stack->pyramid.layers, sizeof(wc_holding));
    release_buffers(stack);
    if (!wc_stack_plan(stack, self->source))
        return false;
    wc_budget_check(stack->job, stack->territory.grid, &stack->demand);
    return build(self);
}

static void start(wc_seamless_feed *self, wc_job *job, wc_team *team, const char *output) {
    *self = (wc_seamless_feed){.feed = {.user = self,
                                        .load = load,
                                        .stage = stage,
                                        .holds = holds,
                                        .fetch = fetch,
                                        .chunk_at = chunk_at,
                                        .settle = settle},
                               .stack = {.job = job, .team = team, .vault = {.job = job, .beside = output}}};
    release_buffers(&self->stack);
}

bool wc_seamless_feed_of_file(wc_seamless_feed *self, wc_job *job, wc_team *team, wc_source *source,
                              const wc_grid *grid, const char *output) {
    start(self, job, team, output);
    uint64_t granule[WC_BLOCK_RANK];
    wc_source_granule(source, grid, granule);
    self->source = source;
    self->stack.territory = wc_territory_of_rank(grid, granule, team->rank, team->size);
    return wc_stack_plan(&self->stack, source) && wc_stack_take_field(&self->stack, source) && build(self);
}

bool wc_seamless_feed_of_array(wc_seamless_feed *self, wc_job *job, wc_array own, const wc_box *chunks,
                               const wc_grid *grid, const wc_shape *shape, const char *output) {
    start(self, job, &job->all, output);
    self->stack.territory = wc_territory_of_chunks(grid, shape, chunks, &own);
    self->stack.field = wc_holding_borrow(job->context, &own);
    return wc_stack_plan(&self->stack, NULL) && build(self);
}

void wc_seamless_feed_close(wc_seamless_feed *self) {
    wc_stack *stack = &self->stack;
    for (int layer = 1; stack->derived && layer < stack->pyramid.layers; layer++)
        wc_holding_free(&stack->derived[layer], &stack->vault);
    wc_holding_free(&stack->field, &stack->vault);
    wc_vault_close(&stack->vault);
    free(stack->derived);
    free(self->chunks);
    free(self->views);
}
