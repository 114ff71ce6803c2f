#include "remainders.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    LONGEST_MESSAGE = 1 << 30,
    OUTGOING = 0,
    INCOMING = 1
};

/* The number of chunks along an axis whose middle lies before a position. */
static uint64_t middles_before(uint64_t position, uint64_t side, uint64_t size) {
    uint64_t chunk = position / side;
    uint64_t origin = chunk * side;
    return origin < size && origin + wc_least(side, size - origin) / 2 < position ? chunk + 1 : chunk;
}

wc_box wc_chunks_of_block(const wc_box *block, const wc_grid *grid, const wc_shape *shape) {
    wc_box chunks = *block;
    for (int a = 0; a < 3; a++) {
        int axis = grid->axis[a];
        if (axis < 0)
            continue;
        uint64_t end = block->start[axis] + block->count[axis];
        chunks.start[axis] = middles_before(block->start[axis], grid->chunk[a], shape->size[axis]);
        chunks.count[axis] = middles_before(end, grid->chunk[a], shape->size[axis]) - chunks.start[axis];
    }
    return chunks;
}

/* The points of a block's chunks and their halos. */
static wc_box needs_of(const wc_box *block, const wc_grid *grid, const wc_shape *shape) {
    wc_box needs = wc_chunks_of_block(block, grid, shape);
    if (wc_box_points(&needs) == 0)
        return needs;
    wc_place corner = wc_grid_place(grid, 0);
    for (int a = 0; a < 3; a++) {
        int axis = grid->axis[a];
        if (axis < 0)
            continue;
        uint64_t end = (needs.start[axis] + needs.count[axis]) * grid->chunk[a] + corner.halo[a];
        needs.start[axis] *= grid->chunk[a];
        needs.count[axis] = wc_least(end, shape->size[axis]) - needs.start[axis];
    }
    return needs;
}

/* What travels in one direction, packed one box after another. */
typedef struct traffic {
    wc_array *arrays;
    int *ranks;
    size_t count, size;
    char *host;
} traffic;

typedef struct exchange {
    wc_job *job;
    const wc_array *own;
    const wc_grid *grid;
    const wc_shape *shape;
    uint64_t *blocks; /* each rank's start, then its count */
    traffic ways[2];
} exchange;

static wc_box block_of(const exchange *self, int rank) {
    wc_box box = {.rank = self->shape->rank};
    const uint64_t *numbers = self->blocks + (size_t)rank * 2 * (size_t)box.rank;
    for (int a = 0; a < box.rank; a++) {
        box.start[a] = numbers[a];
        box.count[a] = numbers[box.rank + a];
    }
    return box;
}

static bool share_blocks(exchange *self) {
    wc_team *team = &self->job->all;
    const wc_box *own = &self->own->box;
    size_t numbers = 2 * (size_t)own->rank;
    self->blocks = wc_error_calloc(&team->error, (size_t)team->size * numbers, sizeof *self->blocks);
    for (int a = 0; self->blocks && a < own->rank; a++) {
        self->blocks[(size_t)team->rank * numbers + (size_t)a] = own->start[a];
        self->blocks[(size_t)team->rank * numbers + (size_t)(own->rank + a)] = own->count[a];
    }
    return wc_team_reduce(team, self->blocks, (size_t)team->size * numbers, MPI_UINT64_T, MPI_SUM) &&
           self->blocks;
}

static bool check_cover(const exchange *self) {
    wc_team *team = &self->job->all;
    uint64_t covered = 0;
    for (int rank = 0; rank < team->size; rank++) {
        wc_box other = block_of(self, rank);
        wc_box both = wc_box_overlap(&other, &self->own->box);
        if (rank != team->rank && wc_box_points(&both) > 0)
            wc_error_set(&team->error, WC_ERROR_ARGUMENT, "the blocks of ranks %d and %d overlap", team->rank,
                         rank);
        covered += wc_box_points(&other);
    }
    if (wc_team_agree(team) && covered != wc_shape_points(self->shape))
        wc_error_set(&team->error, WC_ERROR_ARGUMENT,
                     "the ranks' blocks hold %" PRIu64 " of the field's %" PRIu64 " points", covered,
                     wc_shape_points(self->shape));
    return wc_team_agree(team);
}

static wc_box travelling(const exchange *self, int way, int rank) {
    wc_box other = block_of(self, rank);
    const wc_box *sender = way == OUTGOING ? &self->own->box : &other;
    wc_box needs = needs_of(way == OUTGOING ? &other : &self->own->box, self->grid, self->shape);
    needs = wc_box_overlap(&needs, sender);
    if (rank == self->job->all.rank)
        needs.count[0] = 0;
    return needs;
}

static size_t size_of(const wc_array *array) {
    return wc_box_points(&array->box) * array->value_size;
}

static bool list_traffic(exchange *self, int way) {
    wc_team *team = &self->job->all;
    traffic *list = &self->ways[way];
    size_t partners = 0;
    for (int rank = 0; rank < team->size; rank++) {
        wc_box box = travelling(self, way, rank);
        partners += wc_box_points(&box) > 0;
    }
    list->arrays = wc_error_calloc(&team->error, partners, sizeof *list->arrays);
    list->ranks = wc_error_calloc(&team->error, partners, sizeof *list->ranks);
    if (!list->arrays || !list->ranks)
        return false;
    for (int rank = 0; rank < team->size; rank++) {
        wc_box box = travelling(self, way, rank);
        if (wc_box_points(&box) == 0)
            continue;
        list->ranks[list->count] = rank;
        list->arrays[list->count] = wc_array_dense(&box, NULL, self->own->value_size);
        list->size += size_of(&list->arrays[list->count++]);
    }
    list->host = wc_job_buffer(self->job, WC_BUFFER_VALUES + way, list->size, &team->error);
    return list->host != NULL;
}

static void lay_out(traffic *list, char *memory) {
    for (size_t k = 0; k < list->count; memory += size_of(&list->arrays[k++]))
        list->arrays[k].data = memory;
}

static char *device_buffer(const exchange *self) {
    size_t size = wc_most(self->ways[OUTGOING].size, self->ways[INCOMING].size);
    return wc_job_buffer(self->job, WC_BUFFER_WORK_REMAINDERS, size, &self->job->all.error);
}

/* Device values are packed there, and cross to the host in one piece. */
static bool pack(exchange *self) {
    wc_job *job = self->job;
    wc_error *error = &job->all.error;
    traffic *list = &self->ways[OUTGOING];
    bool on_device =
        list->count && wc_context_on_gpu(job->context) && wc_is_work_memory(job->context, self->own->data);
    char *packed = on_device ? device_buffer(self) : list->host;
    if (!packed)
        return false;
    lay_out(list, packed);
    for (size_t k = 0; k < list->count; k++)
        if (!wc_array_copy(job->context, &list->arrays[k], self->own, error))
            return false;
    return on_device ? wc_job_transfer(job, list->host, packed, list->size, error)
                     : wc_error_check(error, job->context, wc_wait(job->context));
}

static int post(wc_team *team, const traffic *list, int way, MPI_Request *requests) {
    int posted = 0;
    char *bytes = list->host;
    for (size_t k = 0; k < list->count; k++)
        for (size_t left = size_of(&list->arrays[k]); left > 0;) {
            int size = (int)wc_least(left, LONGEST_MESSAGE);
            MPI_Request *request = &requests[posted++];
            int rank = list->ranks[k];
            wc_team_check(
                team, way == OUTGOING
                          ? MPI_Isend(bytes, size, MPI_BYTE, rank, WC_TAG_REMAINDER, team->comm, request)
                          : MPI_Irecv(bytes, size, MPI_BYTE, rank, WC_TAG_REMAINDER, team->comm, request));
            bytes += size;
            left -= (size_t)size;
        }
    return posted;
}

static bool travel(exchange *self) {
    wc_team *team = &self->job->all;
    const traffic *in = &self->ways[INCOMING];
    const traffic *out = &self->ways[OUTGOING];
    size_t most = in->count + out->count + (in->size + out->size) / LONGEST_MESSAGE;
    MPI_Request *requests = wc_error_calloc(&team->error, most, sizeof(MPI_Request));
    if (wc_team_agree(team)) {
        int posted = post(team, in, INCOMING, requests);
        posted += post(team, out, OUTGOING, requests + posted);
        wc_team_check(team, MPI_Waitall(posted, requests, MPI_STATUSES_IGNORE));
        self->job->timing.halo_bytes += out->size;
    }
    free(requests);
    return !team->failed;
}

static void unpack(exchange *self) {
    traffic *list = &self->ways[INCOMING];
    char *work = list->host;
    if (wc_context_on_gpu(self->job->context)) {
        work = device_buffer(self);
        if (!work || !wc_job_transfer(self->job, work, list->host, list->size, &self->job->all.error))
            return;
    }
    lay_out(list, work);
}

bool wc_remainders_exchange(wc_remainders *remainders, wc_job *job, const wc_array *own, const wc_grid *grid,
                            const wc_shape *shape) {
    double start = wc_clock();
    exchange self = {.job = job, .own = own, .grid = grid, .shape = shape};
    if (share_blocks(&self) && check_cover(&self)) {
        if (list_traffic(&self, OUTGOING) && list_traffic(&self, INCOMING))
            pack(&self);
        if (travel(&self))
            unpack(&self);
    }
    *remainders = (wc_remainders){self.ways[INCOMING].arrays, self.ways[INCOMING].count};
    free(self.ways[OUTGOING].arrays);
    free(self.ways[OUTGOING].ranks);
    free(self.ways[INCOMING].ranks);
    free(self.blocks);
    wc_job_charge(job, WC_STAGE_HALO, start);
    return wc_team_agree(&job->all);
}
