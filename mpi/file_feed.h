/* Feeds the encoder from a file: each rank reads its own tile of each window, and gets the halo from its
 * neighbours. Tiles stay in work memory if all fit. Chunks that the input never wrote are left out. */
#ifndef WC_FILE_FEED_H
#define WC_FILE_FEED_H

#include "feed.h"
#include "io/field/source.h"
#include "job.h"
#include "tiling.h"

typedef struct wc_file_feed {
    wc_feed feed;
    const uint8_t *finished; /* a bit for each chunk that is to be left out, or NULL */

    wc_job *job;
    wc_team *team;
    wc_source *source;
    const wc_grid *grid;
    wc_tiling tiling;
    size_t tile_size;
    char *staging[2]; /* NULL where tiles are read straight into work memory */
    char *work;
    wc_chunk *chunks; /* for each slot; there are two slots, or one for each round if resident */
    size_t *counts;
    uint64_t loaded, staged; /* rounds that are resident */
} wc_file_feed;

/* Collective. `self` must stay where it is. Close it after a failure too. */
bool wc_file_feed_open(wc_file_feed *self, wc_job *job, wc_team *team, wc_source *source,
                       const wc_grid *grid);
void wc_file_feed_close(wc_file_feed *self);

#endif
