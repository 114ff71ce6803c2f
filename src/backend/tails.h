/* The outermost distinct values of a field. */
#pragma once

#include "src/format/chunk.h"
#include "src/format/quantizer.h"

enum {
    WC_TAIL_VALUES = WC_MAX_FILLS + 2 /* the marks, and two values to tell how far apart the others lie */
};

/* From the outside in, and so ascending. */
typedef struct wc_tail {
    int count;
    double value[WC_TAIL_VALUES];
    uint64_t repeats[WC_TAIL_VALUES];
} wc_tail;

/* All zero is empty. The second tail holds the largest values, negated. */
typedef struct wc_tails {
    wc_tail end[2];
} wc_tails;

/* No value above this can enter the tail. */
static inline double wc_tail_limit(const wc_tail *tail) {
    return tail->count < WC_TAIL_VALUES ? DBL_MAX : tail->value[WC_TAIL_VALUES - 1];
}

void wc_tail_add(wc_tail *tail, double value, uint64_t repeats);
void wc_tails_add(wc_tails *tails, double value, uint64_t repeats);
void wc_tails_merge(wc_tails *into, const wc_tails *other);

/* Adds the valid values of scanned chunks. The result does not depend on their order or batching, unless
 * `suffice` is given: that is shown tails which hold the extremes and some other values, and may end the
 * search. */
wc_status wc_find_tails(wc_context *context, wc_type type, const wc_settings *settings,
                        const wc_chunk *chunks, size_t count, bool (*suffice)(const wc_tails *tails),
                        wc_tails *tails);
