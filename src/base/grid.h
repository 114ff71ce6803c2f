/* How a field divides into chunks. Nothing here depends on ranks, threads or memory. */
#pragma once

#include "wavecompress.h"

#include <stdbool.h>

#define WC_LARGE_FIELD_POINTS (UINT64_C(1) << 24) /* enough to fill a GPU */
#define WC_MAX_CHUNK_POINTS (UINT64_C(1) << 30)

/* A batch of volumes. Axes run z, y, x; the field's other axes fold into the batch, one entry a chunk. */
typedef struct wc_grid {
    wc_type type;
    int axis[3]; /* the field's axis behind z, y and x, ascending; -1 where it has too few */
    uint64_t batch;
    uint64_t size[3];
    uint32_t chunk[3];
    uint64_t chunks[3]; /* chunks along each axis of one volume */
    bool lean;          /* from wc_grid_expect(): the fitted wavelet, with less scratch, is sure to serve */
    bool phased;        /* or the phased method, with the most, may */
    bool thorough;      /* and will try its cosine coder too */
    bool fast;          /* or the fast method is sure to, which needs no halo */
    bool growing[3];    /* set by the caller where the axis may be appended to */
    bool is_complex;    /* the volumes come in pairs, which are the two parts of the same points */
    /* Lent by the caller for a sparse field, and else NULL: the only chunks that hold values, ascending. */
    const uint64_t *written;
    uint64_t written_count;
} wc_grid;

/* One chunk's place. Chunks are numbered in C order over (batch, z, y, x). */
typedef struct wc_place {
    uint64_t index;
    uint64_t batch;
    uint64_t origin[3];
    uint32_t extent[3]; /* the part inside the field */
    bool halo[3];       /* whether the plane just past the upper face is coded too */
    bool rewritable;    /* left partial along a growing axis, so it must survive appending */
    bool sampled;       /* one of the chunks that the codebook is fitted to */
} wc_place;

/* Takes the three longest axes as the volume. `chunk` is its chunk shape, or NULL or zeros to choose one;
 * a zero entry among others means the whole axis. Fails on a bad shape or too large a chunk. */
wc_status wc_grid_init(wc_grid *grid, const wc_shape *shape, const uint32_t chunk[3]);

/* The same, with chunks of twice the edge if `larger`. */
wc_status wc_grid_divide(wc_grid *grid, const wc_shape *shape, const uint32_t chunk[3], bool larger);

/* The same for a chunk shape given along every axis of the field, at most three of them longer than 1. */
wc_status wc_grid_from_chunk(wc_grid *grid, const wc_shape *shape, const uint64_t *chunk);

/* Makes the grid of a complex field from that of its shape. The parts are one more axis, the last. */
static inline void wc_grid_make_complex(wc_grid *grid) {
    grid->is_complex = true;
    grid->batch *= 2;
}

static inline uint64_t wc_grid_parts(const wc_grid *grid) {
    return grid->is_complex ? 2 : 1;
}

uint64_t wc_grid_chunk_count(const wc_grid *grid);
uint64_t wc_grid_chunk_points(const wc_grid *grid);
uint64_t wc_grid_points(const wc_grid *grid);
wc_place wc_grid_place(const wc_grid *grid, uint64_t index);

/* The same counts, for the chunks that may hold values; the index of the k-th of those, and the reverse. */
uint64_t wc_grid_written_count(const wc_grid *grid);
uint64_t wc_grid_written_points(const wc_grid *grid);
uint64_t wc_grid_written(const wc_grid *grid, uint64_t k);
bool wc_grid_find_written(const wc_grid *grid, uint64_t index, uint64_t *k);

/* The field coordinates, one per axis of `shape`, of a point of the batch. */
void wc_grid_coordinates(const wc_grid *grid, const wc_shape *shape, uint64_t batch, const uint64_t point[3],
                         uint64_t *coordinates);

/* The sampled chunks' indices, ascending with k. */
uint64_t wc_grid_sample_count(const wc_grid *grid);
uint64_t wc_grid_sample(const wc_grid *grid, uint64_t k);
