/* Where the encoder gets a rank's chunks from: a file, or a simulation's memory. */
#ifndef WC_FEED_H
#define WC_FEED_H

#include "codec/engine.h"
#include "io/field/box.h"
#include "io/field/error.h"

typedef struct wc_feed {
    void *user;
    uint64_t rounds;      /* the same on all ranks; any number of passes may be made over them */
    size_t tile_chunks;   /* the most in a round */
    bool resident;        /* whether chunks stay where they are after the first pass; the same on all ranks */
    size_t sample_memory; /* work memory that training may use for copies of its sample */

    /* Collective, on the calling thread. */
    void (*load)(void *user, uint64_t round);
    /* On the worker thread. Brings the round's chunks into work memory. Chunks that no rank lists are taken
     * to hold nothing but the padding value. */
    bool (*stage)(void *user, uint64_t round, wc_chunk **chunks, size_t *count, wc_error *error);

    /* These are local, and called between passes. The second fills a dense block in work memory with one
     * chunk, of those that this rank holds, and its halo. */
    bool (*holds)(void *user, const wc_place *place);
    bool (*fetch)(void *user, const wc_block *block, wc_error *error);
} wc_feed;

/* A chunk as it lies in a block that includes its halo. */
static inline wc_chunk wc_chunk_in(const wc_block *block, const wc_place *place) {
    wc_block own = wc_block_of_place(place, false);
    own = wc_block_overlap(block, &own);
    return (wc_chunk){.place = *place, .view = wc_block_view(&own, 0)};
}

#endif
