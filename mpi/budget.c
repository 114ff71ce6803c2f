#include "budget.h"

enum {
    /* Small enough that reading overlaps coding on a modest field, large enough to fill a GPU. */
    CPU_TILE_BYTES = 64 << 20,
    GPU_TILE_BYTES = 128 << 20,
    MOST_TILE_CHUNKS = 4096 /* bounds the lists that rank 0 gathers */
};

size_t wc_chunk_size(const wc_grid *grid) {
    const uint64_t one[WC_BLOCK_RANK] = {1, 1, 1, 1};
    return wc_tile_size(one, grid);
}

static size_t host_need(const wc_job *job, const wc_grid *grid, const wc_demand *demand, uint64_t chunks) {
    size_t scratch = wc_context_on_gpu(job->context) ? 0 : wc_scratch_size(job->context, grid, chunks);
    return demand->host_fixed + chunks * demand->host_per_chunk + scratch;
}

static size_t device_need(const wc_job *job, const wc_grid *grid, const wc_demand *demand, uint64_t chunks) {
    if (!wc_context_on_gpu(job->context))
        return 0;
    return chunks * demand->device_per_chunk + wc_scratch_size(job->context, grid, chunks);
}

static uint64_t affordable_chunks(const wc_job *job, const wc_grid *grid, const wc_demand *demand) {
    uint64_t low = 1;
    uint64_t high = wc_least(MOST_TILE_CHUNKS, wc_grid_chunk_count(grid));
    while (low < high) {
        uint64_t middle = (low + high + 1) / 2;
        if (host_need(job, grid, demand, middle) <= job->memory &&
            device_need(job, grid, demand, middle) <= job->device_memory)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static uint64_t wanted_chunks(const wc_job *job, const wc_grid *grid) {
    uint64_t size = wc_most(wc_grid_chunk_points(grid) * wc_type_size(grid->type), 1);
    if (wc_context_on_gpu(job->context))
        return wc_most(GPU_TILE_BYTES / size, 1);
    return wc_most(CPU_TILE_BYTES / size, 2 * (uint64_t)wc_context_threads(job->context));
}

bool wc_budget_tiles(wc_job *job, wc_team *team, const wc_grid *grid, const wc_demand *demand,
                     wc_tiling_request *request) {
    int64_t limits[2] = {(int64_t)affordable_chunks(job, grid, demand), (int64_t)wanted_chunks(job, grid)};
    bool ok = wc_team_reduce(team, limits, 2, MPI_INT64_T, MPI_MIN);
    request->most_chunks = (uint64_t)limits[0];
    request->wanted_chunks = (uint64_t)limits[1];
    return ok;
}

size_t wc_budget_spare(const wc_job *job, const wc_grid *grid, const wc_demand *demand, uint64_t chunks) {
    bool on_gpu = wc_context_on_gpu(job->context);
    size_t budget = on_gpu ? job->device_memory : job->memory;
    size_t need = on_gpu ? device_need(job, grid, demand, chunks) : host_need(job, grid, demand, chunks);
    return budget > need ? budget - need : 0;
}
