/* Going through a dataset of any size in pieces that fit in memory. */
#ifndef WC_FILE_BLOCKS_H
#define WC_FILE_BLOCKS_H

#include "dataset.h"

/* The pieces are its chunks if it has any, else slabs. */
typedef struct wc_blocks {
    const wc_dataset *dataset;
    hsize_t shape[WC_MAX_RANK];
    size_t capacity; /* values in a whole block */
    hsize_t origin[WC_MAX_RANK], extent[WC_MAX_RANK];
    size_t count; /* values in the current block; zero before the first */
} wc_blocks;

wc_blocks wc_blocks_of(const wc_dataset *dataset);

/* Moves to the next block, and tells whether there is one. */
bool wc_blocks_next(wc_blocks *blocks);

wc_status wc_block_read(const wc_blocks *blocks, hid_t id, hid_t type, void *values, char *cause);
wc_status wc_block_write(const wc_blocks *blocks, hid_t id, hid_t type, const void *values, char *cause);

#endif
