/* From token counts to stored shares, and from shares to the coder's tables. */
#ifndef WC_TABLES_H
#define WC_TABLES_H

#include "engine.h"
#include "model.h"

/* Squared errors of many chunks. */
typedef struct wc_square_sums {
    int64_t low, high; /* `high` counts 2^32 */
} wc_square_sums;

static inline void wc_add_squares(wc_square_sums *sums, const wc_squares *chunk) {
    sums->low += (uint32_t)chunk->low;
    /* One chunk's share is capped, far above any target, so that the total cannot wrap. */
    sums->high += (int64_t)WC_MIN(chunk->high + (chunk->low >> 32), UINT64_C(1) << 36);
}

typedef struct wc_histogram {
    int64_t count[WC_CONTEXTS][WC_TOKENS];
    int64_t raw_bits;
    int64_t thinned; /* nonzero if some groups were skipped, and others counted in their place */
    int64_t valid;   /* points, and under a target their errors */
    wc_square_sums squares;
} wc_histogram;

/* `partial` says that the data may hold tokens and contexts that were not counted. */
void wc_choose_shares(wc_model *model, const wc_histogram *histogram, bool partial);

void wc_build_tables(wc_tables *tables, const wc_model *model);

/* The ideal coded size. */
double wc_histogram_bits(const wc_histogram *histogram);

/* log2 to about four places, the same on every machine. */
double wc_log2(double value);

/* Its inverse, to about twelve. */
double wc_exp2(double octaves);

#endif
