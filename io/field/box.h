/* Parts of a field: boxes along its own axes, and blocks along the grid's. */
#ifndef WC_FIELD_BOX_H
#define WC_FIELD_BOX_H

#include "codec/context.h"
#include "codec/portable.h"

static inline uint64_t wc_least(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t wc_most(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

typedef struct wc_box {
    int rank;
    uint64_t start[WC_MAX_RANK], count[WC_MAX_RANK];
} wc_box;

uint64_t wc_shape_points(const wc_shape *shape);
bool wc_shape_equals(const wc_shape *a, const wc_shape *b);
uint64_t wc_box_points(const wc_box *box);
wc_box wc_box_overlap(const wc_box *a, const wc_box *b);
bool wc_box_contains(const wc_box *outer, const wc_box *inner);

/* The smallest box that holds the points of both. */
wc_box wc_box_hull(const wc_box *a, const wc_box *b);

/* The slowest axis with `enough` points, since that leaves the longest runs; or else the longest. */
int wc_box_axis_to_cut(const wc_box *box, uint64_t enough);

/* The k-th of so many slices across an axis. Some may be empty. */
wc_box wc_box_slice(const wc_box *box, int axis, uint64_t k, uint64_t slices);

/* A point's position in C order, and the reverse. */
uint64_t wc_shape_offset(const wc_shape *shape, const uint64_t *point);
void wc_shape_point(const wc_shape *shape, uint64_t offset, uint64_t *point);

/* Steps `index` through `count` in C order; false once it has wrapped round to zero. */
bool wc_next_index(uint64_t *index, const uint64_t *count, int rank);

void wc_dense_strides(const uint64_t *count, int rank, size_t *stride);

/* Host memory only. Strides count values. */
void wc_copy_strided(void *to, const size_t *to_stride, const void *from, const size_t *from_stride,
                     const uint64_t *count, int rank, size_t value_size);
void wc_swap_bytes(void *values, size_t count, size_t value_size);
void wc_to_doubles(double *to, const void *from, size_t count, wc_type type);

/* A fill as the type holds it. */
double wc_fill_in_type(double fill, wc_type type);

bool wc_host_is_big_endian(void);

/* Axes run batch, z, y, x. */
#define WC_BLOCK_RANK 4

typedef struct wc_block {
    uint64_t origin[WC_BLOCK_RANK], extent[WC_BLOCK_RANK];
    size_t stride[WC_BLOCK_RANK]; /* in values */
    size_t value_size;
    char *data; /* the value at `origin` */
} wc_block;

uint64_t wc_block_points(const wc_block *block);

/* Lays the block out densely at `data`. */
void wc_block_attach(wc_block *block, void *data, size_t value_size);

/* A chunk's points, without memory. */
wc_block wc_block_of_place(const wc_place *place, bool with_halo);

/* The points of `block` that also lie in `other`, in the memory of `block`; perhaps none. */
wc_block wc_block_overlap(const wc_block *block, const wc_block *other);

/* One batch entry of a block whose x is contiguous. */
wc_view wc_block_view(const wc_block *block, uint64_t entry);

/* Host memory only. */
void wc_block_fill(const wc_block *block, const void *value);

/* The last axis along which batch entries differ; -1 if there is only one entry. */
int wc_batch_axis(const wc_grid *grid, const wc_shape *shape);

/* The longest run of a block's entries, from `entry` on, that is one box of the field. Gives that box and its
 * strides in the block's memory, and returns the number of entries. */
uint64_t wc_block_run(const wc_block *block, uint64_t entry, const wc_grid *grid, const wc_shape *shape,
                      wc_box *box, size_t *stride);

#endif
