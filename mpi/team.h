/* Ranks that work together and fail together.
 *
 * A rank notes its own failure in `error`, and goes on through the collective calls until the next agreement.
 * From then on `failed` is set on every rank, and all the calls below return false without communicating, so
 * that no rank can be left waiting however the others unwind. */
#ifndef WC_TEAM_H
#define WC_TEAM_H

#include "io/field/box.h"
#include "io/field/error.h"

#include <mpi.h>
#include <signal.h>

typedef enum wc_tag {
    WC_TAG_HALO = 1,
    WC_TAG_PIECE,
    WC_TAG_BOX
} wc_tag;

typedef struct wc_team {
    MPI_Comm comm;
    int rank, size;
    wc_error error;
    bool failed;
    const volatile sig_atomic_t *stop; /* or NULL */
    uint64_t collectives;
} wc_team;

/* Forgets any failure, at the start of a public call. */
void wc_team_reset(wc_team *team);

/* Whether this rank knows of no failure. */
static inline bool wc_team_is_well(const wc_team *team) {
    return team->error.status == WC_OK;
}

/* Notes the failure of an MPI call, where the communicator's error handler lets it return. */
bool wc_team_check(wc_team *team, int code);

/* Collective, like all below. If any rank has failed, gives every rank the error of the lowest. */
bool wc_team_agree(wc_team *team);

/* The same, but also fails if any rank was asked to stop. */
bool wc_team_proceed(wc_team *team);

/* These agree first. */
bool wc_team_reduce(wc_team *team, void *values, size_t count, MPI_Datatype type, MPI_Op operation);
bool wc_team_broadcast(wc_team *team, void *bytes, size_t size);

/* Whether `condition` holds on any rank. Does not agree. */
bool wc_team_any(wc_team *team, bool condition);

/* Replaces each rank's record with the merger of them all, in order of rank. */
bool wc_team_merge(wc_team *team, void *record, size_t size, void (*merge)(void *into, const void *other));

/* A box from each rank, on all ranks. */
typedef struct wc_boxes {
    int axes;
    uint64_t *numbers; /* to free(), after a failure too */
} wc_boxes;

bool wc_team_share_box(wc_team *team, const wc_box *own, wc_boxes *boxes);
wc_box wc_boxes_at(const wc_boxes *boxes, int rank);

/* Items from all ranks, in order of rank; empty except on rank 0. */
typedef struct wc_gathered {
    void *items;
    size_t total;
    int *counts, *firsts;
} wc_gathered;

/* Free the result after a failure too. */
bool wc_team_gather(wc_team *team, const void *items, size_t count, size_t size, wc_gathered *gathered);
void wc_gathered_free(wc_gathered *gathered);

/* Returns one of rank 0's `answers` for each of the `count` items that a rank gave. */
bool wc_team_answer(wc_team *team, const wc_gathered *gathered, const void *answers, void *mine, size_t count,
                    size_t size);

/* Between two ranks, of any size. */
void wc_team_send(wc_team *team, const void *bytes, size_t size, int to, wc_tag tag);
void wc_team_receive(wc_team *team, void *bytes, size_t size, int from, wc_tag tag);

#endif
