/* Measures decoded values against the originals, in host memory. It shares no arithmetic with the codec, so
 * that it can catch the codec out. */
#ifndef WC_STATISTICS_H
#define WC_STATISTICS_H

#include "io/field/box.h"
#include "pipeline.h"

/* Sums that can be merged. Squares of float64 errors need the range of long double. */
typedef struct wc_statistics {
    uint64_t valid, out_of_bound, mask_changed;
    double low, high, max_error, max_pointwise;
    uint64_t max_error_at; /* as wc_shape_offset() counts; the first of equals */
    long double sum, absolute_sum, square_sum;
} wc_statistics;

typedef struct wc_measure {
    const wc_grid *grid;
    const wc_shape *shape;
    const wc_settings *promise;
    const wc_comparison *limits; /* of the histograms */
    int bins;
} wc_measure;

wc_statistics wc_statistics_empty(void);
void wc_statistics_merge(void *into, const void *other);

/* The blocks hold the same points. The first call adds to `statistics`, the second to `histograms`. */
void wc_statistics_add(wc_statistics *statistics, const wc_measure *measure, const wc_block *original,
                       const wc_block *decoded);
void wc_histograms_add(wc_histograms *histograms, const wc_measure *measure, const wc_block *original,
                       const wc_block *decoded);

/* Fills in all but the comparison's `decoded`. */
void wc_statistics_conclude(const wc_statistics *statistics, const wc_shape *shape,
                            wc_comparison *comparison);

#endif
