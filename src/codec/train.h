/* Training as the codec's own callers need it. */
#ifndef WC_TRAIN_H
#define WC_TRAIN_H

#include "engine.h"

/* wc_train(); `quick` takes a smaller sample, for a codebook that serves one chunk. */
wc_status wc_train_with(wc_context *context, const wc_grid *grid, const wc_settings *settings,
                        const void *padding, const wc_sampler *sampler, bool quick, wc_codebook **codebook);

typedef struct wc_batch {
    wc_chunk *chunks;
    size_t count;
} wc_batch;

/* A sampler over chunks that are all at hand. */
wc_sampler wc_batch_sampler(wc_batch *batch);

#endif
