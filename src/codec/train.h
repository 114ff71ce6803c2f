/* Training in two halves, so that chunks can be transformed while their tables are still being counted. */
#ifndef WC_TRAIN_H
#define WC_TRAIN_H

#include "backend.h"

typedef struct wc_trainer wc_trainer;

/* Settles all but the tables. `quick` takes a smaller sample, for a codebook that serves one chunk. Free the
 * trainer and the codebook with free(), also after a failure. */
wc_status wc_train_start(wc_context *context, const wc_grid *grid, const wc_settings *settings,
                         const void *padding, const wc_sampler *sampler, bool quick, wc_trainer **trainer,
                         wc_codebook **codebook);
wc_status wc_train_finish(void *trainer);

#endif
