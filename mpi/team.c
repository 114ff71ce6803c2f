#include "team.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    LONGEST_MESSAGE = 1 << 27
}; /* items; MPI counts in int */

void wc_team_reset(wc_team *team) {
    team->error.status = WC_OK;
    team->error.cause[0] = '\0';
    team->failed = false;
}

bool wc_team_check(wc_team *team, int code) {
    if (code == MPI_SUCCESS)
        return true;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(code, text, &length);
    return wc_error_set(&team->error, WC_ERROR_MPI, "MPI failed: %s", text);
}

static bool counted(wc_team *team, int code) {
    team->collectives++;
    return wc_team_check(team, code);
}

/* MPI waits by spinning, which takes the core from this rank's worker thread, so long waits sleep. */
static int least_patiently(wc_team *team, int value) {
    const double spin_seconds = 200e-6;
    const struct timespec pause = {.tv_nsec = 50000};
    int least = value;
    MPI_Request request = MPI_REQUEST_NULL;
    if (team->size == 1 ||
        !counted(team, MPI_Iallreduce(&value, &least, 1, MPI_INT, MPI_MIN, team->comm, &request)))
        return value;
    double start = MPI_Wtime();
    int done = 0;
    while (wc_team_check(team, MPI_Test(&request, &done, MPI_STATUS_IGNORE)) && !done)
        if (MPI_Wtime() - start > spin_seconds)
            nanosleep(&pause, NULL);
    return least;
}

/* Files, memory and GPUs differ between nodes, so it matters where one of them failed. */
static void name_rank(wc_team *team) {
    wc_error *error = &team->error;
    size_t length = strlen(error->cause);
    bool local =
        error->status == WC_ERROR_IO || error->status == WC_ERROR_MEMORY || error->status == WC_ERROR_DEVICE;
    if (local && !strstr(error->cause, "rank "))
        (void)snprintf(error->cause + length, sizeof error->cause - length, " (on rank %d)", team->rank);
}

bool wc_team_agree(wc_team *team) {
    if (team->failed)
        return false;
    int first = least_patiently(team, wc_team_is_well(team) ? team->size : team->rank);
    if (first > 0 && first == team->rank)
        name_rank(team);
    if (first < team->size && team->size > 1)
        counted(team, MPI_Bcast(&team->error, sizeof team->error, MPI_BYTE, first, team->comm));
    team->failed = first < team->size;
    return !team->failed;
}

bool wc_team_proceed(wc_team *team) {
    if (team->stop && *team->stop)
        wc_error_set(&team->error, WC_ERROR_INTERRUPTED, "stopped by a signal");
    return wc_team_agree(team);
}

bool wc_team_reduce(wc_team *team, void *values, size_t count, MPI_Datatype type, MPI_Op operation) {
    if (!wc_team_agree(team))
        return false;
    int size = 0;
    MPI_Type_size(type, &size);
    for (size_t done = 0; team->size > 1 && done < count; done += LONGEST_MESSAGE)
        counted(team,
                MPI_Allreduce(MPI_IN_PLACE, (char *)values + done * (size_t)size,
                              (int)wc_least(count - done, LONGEST_MESSAGE), type, operation, team->comm));
    return true;
}

bool wc_team_broadcast(wc_team *team, void *bytes, size_t size) {
    if (!wc_team_agree(team))
        return false;
    for (size_t done = 0; team->size > 1 && done < size; done += LONGEST_MESSAGE)
        counted(team, MPI_Bcast((char *)bytes + done, (int)wc_least(size - done, LONGEST_MESSAGE), MPI_BYTE,
                                0, team->comm));
    return true;
}

bool wc_team_any(wc_team *team, bool condition) {
    return !team->failed && least_patiently(team, !condition) == 0;
}

bool wc_team_merge(wc_team *team, void *record, size_t size, void (*merge)(void *into, const void *other)) {
    wc_gathered all;
    if (wc_team_gather(team, record, 1, size, &all))
        for (size_t rank = 1; rank < all.total; rank++)
            merge(record, (const char *)all.items + rank * size);
    wc_gathered_free(&all);
    return wc_team_broadcast(team, record, size);
}

bool wc_team_share_box(wc_team *team, const wc_box *own, wc_boxes *boxes) {
    size_t axes = (size_t)own->rank;
    size_t count = 2 * axes * (size_t)team->size;
    *boxes = (wc_boxes){own->rank, wc_error_calloc(&team->error, count, sizeof *boxes->numbers)};
    if (boxes->numbers) {
        uint64_t *numbers = boxes->numbers + 2 * axes * (size_t)team->rank;
        memcpy(numbers, own->start, axes * sizeof *numbers);
        memcpy(numbers + axes, own->count, axes * sizeof *numbers);
    }
    return wc_team_reduce(team, boxes->numbers, count, MPI_UINT64_T, MPI_SUM);
}

wc_box wc_boxes_at(const wc_boxes *boxes, int rank) {
    size_t axes = (size_t)boxes->axes;
    const uint64_t *numbers = boxes->numbers + 2 * axes * (size_t)rank;
    wc_box box = {.rank = boxes->axes};
    memcpy(box.start, numbers, axes * sizeof *numbers);
    memcpy(box.count, numbers + axes, axes * sizeof *numbers);
    return box;
}

static void make_room(wc_team *team, wc_gathered *gathered, size_t size) {
    for (int rank = 0; rank < team->size && gathered->total <= INT_MAX; rank++) {
        gathered->firsts[rank] = (int)gathered->total;
        gathered->total += (size_t)gathered->counts[rank];
    }
    if (gathered->total > INT_MAX)
        wc_error_set(&team->error, WC_ERROR_LIMIT, "too many chunks in one round");
    else
        gathered->items = wc_error_calloc(&team->error, gathered->total, size);
}

static MPI_Datatype type_of_size(size_t size) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_contiguous((int)size, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    return type;
}

bool wc_team_gather(wc_team *team, const void *items, size_t count, size_t size, wc_gathered *gathered) {
    *gathered = (wc_gathered){0};
    if (team->rank == 0) {
        gathered->counts = wc_error_calloc(&team->error, (size_t)team->size, sizeof(int));
        gathered->firsts = wc_error_calloc(&team->error, (size_t)team->size, sizeof(int));
    }
    if (!wc_team_agree(team))
        return false;
    int mine = (int)count;
    counted(team, MPI_Gather(&mine, 1, MPI_INT, gathered->counts, 1, MPI_INT, 0, team->comm));
    if (gathered->counts && gathered->firsts)
        make_room(team, gathered, size);
    if (!wc_team_agree(team))
        return false;
    MPI_Datatype item = type_of_size(size);
    counted(team, MPI_Gatherv(items, mine, item, gathered->items, gathered->counts, gathered->firsts, item, 0,
                              team->comm));
    MPI_Type_free(&item);
    return true;
}

void wc_gathered_free(wc_gathered *gathered) {
    free(gathered->items);
    free(gathered->counts);
    free(gathered->firsts);
    *gathered = (wc_gathered){0};
}

bool wc_team_answer(wc_team *team, const wc_gathered *gathered, const void *answers, void *mine, size_t count,
                    size_t size) {
    if (!wc_team_agree(team))
        return false;
    MPI_Datatype item = type_of_size(size);
    counted(team, MPI_Scatterv(answers, gathered->counts, gathered->firsts, item, mine, (int)count, item, 0,
                               team->comm));
    MPI_Type_free(&item);
    return true;
}

void wc_team_send(wc_team *team, const void *bytes, size_t size, int to, wc_tag tag) {
    /* Synchronous, so that small messages cannot pile up at a receiver that is busy with another rank. */
    for (size_t done = 0; done < size; done += LONGEST_MESSAGE)
        wc_team_check(team, MPI_Ssend((const char *)bytes + done, (int)wc_least(size - done, LONGEST_MESSAGE),
                                      MPI_BYTE, to, (int)tag, team->comm));
}

void wc_team_receive(wc_team *team, void *bytes, size_t size, int from, wc_tag tag) {
    for (size_t done = 0; done < size; done += LONGEST_MESSAGE)
        wc_team_check(team, MPI_Recv((char *)bytes + done, (int)wc_least(size - done, LONGEST_MESSAGE),
                                     MPI_BYTE, from, (int)tag, team->comm, MPI_STATUS_IGNORE));
}
