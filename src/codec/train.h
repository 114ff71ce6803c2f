/* Training in stages, so that chunks can be transformed while their tables are still being counted, and so
 * that the encoding that confirms a target can be the final one. */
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

/* Totals over encoded chunks. */
typedef struct wc_outcome_sums {
    int64_t points, valid, bytes;
    wc_square_sums squares;
} wc_outcome_sums;

void wc_add_outcome(wc_outcome_sums *sums, uint64_t points, uint64_t valid, const wc_encoded *result);

/* Finishes the training, and encodes every chunk. */
typedef wc_status wc_trial(void *user, wc_trainer *trainer, wc_outcome_sums *outcome);

/* Under a target this takes the place of finishing: it moves the step until a trial meets the target. The
 * last trial is of the final codebook. With `trial` NULL the sampler gives the chunks. */
wc_status wc_train_confirm(wc_trainer *self, wc_trial *trial, void *user);

#endif
