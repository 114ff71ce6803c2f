/* Finds the step that meets a target. Steps are counted in octaves of the field's units. */
#ifndef WC_TARGET_H
#define WC_TARGET_H

#include "trainer.h"

#define WC_USUAL_SLOPE 1.8 /* octaves of squared error for one of the step */

/* A step that was tried. Its miss rises with the step, and is zero in the middle of the span to land in. */
typedef struct wc_probe {
    double octave, miss, rmse;
    wc_outcome_sums outcome;
} wc_probe;

bool wc_for_ratio(const wc_trainer *self);

/* Steps go from below the values' own precision to where every coefficient is zero. */
double wc_step_within_reach(const wc_trainer *self, double octave);

/* For the fitted wavelet, whose errors fill their bound evenly until most residuals are zero. */
double wc_first_step(const wc_trainer *self);
wc_status wc_set_step(wc_trainer *self, double octave);

/* Sets a classic transform's step by the coefficients of the sample, or of every chunk. */
wc_status wc_solve_on_histogram(wc_trainer *self, bool every);

/* Follows the slope until the target lies between two steps, and then closes in. Leaves the codebook at the
 * last step tried. */
wc_status wc_search_step(wc_trainer *self, wc_trial *trial, void *user, int rounds, wc_probe *best);

#endif
