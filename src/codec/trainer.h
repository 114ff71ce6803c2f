/* The state of training, and the passes over chunks that it rests on. Every decision follows from sums that
 * all processes share, so all decide alike. */
#ifndef WC_TRAINER_H
#define WC_TRAINER_H

#include "classic/density.h"
#include "train.h"

enum {
    WC_TRIAL_POINTS = 1 << 17 /* of a chunk, where choices are compared in a hurry */
};

typedef wc_status wc_training_work(wc_trainer *self, wc_chunk_job *jobs, size_t count);

struct wc_trainer {
    wc_context *context;
    const wc_sampler *sampler;
    wc_grid grid;
    wc_settings settings;
    wc_codebook *codebook;
    uint64_t sampled; /* chunks */
    uint32_t budget;
    bool hurried;

    /* What the current pass does, and on which chunks. */
    wc_training_work *work;
    bool every, cropping;

    wc_survey survey;
    wc_statistics statistics;
    wc_histogram histogram;
    bool tallied; /* the histogram will serve for the next tables */
    wc_outcome_sums outcome;

    wc_spectrum spectrum;
    wc_density density;
    double octave; /* log2 of the step, in the field's units, under a target */
    double slope;  /* how the target's measure follows it */
};

/* Fits the weights for a schedule. */
wc_status wc_fit_weights(wc_trainer *self, wc_schedule schedule);

/* Fills the histogram, from the middle of each chunk if `cropping`. */
wc_status wc_tally_sample(wc_trainer *self, bool cropping);

/* The axes that the last fit found much smoother than the others, or none. */
int wc_smooth_axes(const wc_trainer *self);

/* Chooses the fitted wavelet's schedule, and fits its weights. */
wc_status wc_fit_wavelet(wc_trainer *self);

/* These work on the sample, or on every chunk. A trial makes the tables first. */
wc_status wc_find_density(wc_trainer *self, bool every);
wc_status wc_try_codebook(wc_trainer *self, bool every, wc_outcome_sums *outcome);

/* A quicker trial on the sample, which finds no sizes. */
wc_status wc_try_errors(wc_trainer *self, wc_outcome_sums *outcome);

/* Chooses among the transforms that the settings allow, and under a target a first step. */
wc_status wc_choose_transform(wc_trainer *self);

#endif
