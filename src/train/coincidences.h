/* How often values recur or nearly do, in two patches of the sample. That tells quantised data from a
 * simulation's own floats, for far less than coding it would take. */
#pragma once

#include "trainer.h"

enum {
    WC_MOST_PATCH_POINTS = 4096
};

/* Bins are a quarter of the bound wide, or without a bound four units in the last place of a float32. */
typedef struct wc_coincidences {
    int64_t valid;
    int64_t binned,
        ragged;        /* the first values of their bins; those of them that as float32 end in the bits 01 */
    int64_t recurring; /* those of them that are met again */
    int64_t crowded;   /* values in the bin of another */
} wc_coincidences;

uint64_t wc_patch_count(const wc_trainer *self);

/* Sums over all processes. `points`, of each patch, is a power of two. */
wc_status wc_count_coincidences(wc_trainer *self, uint32_t points, wc_coincidences *found);
