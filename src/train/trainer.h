/* The state of training, and the passes over chunks that it rests on. Every decision follows from sums that
 * all processes share, so all decide alike. */
#pragma once

#include "src/classic/density.h"
#include "src/fitted/normal_equations.h"
#include "train.h"

enum {
    WC_MAX_CANDIDATES = 8
};

#define WC_WHOLE_CHUNKS UINT64_MAX /* in place of a number of points */

typedef struct wc_trainer wc_trainer;
typedef wc_status wc_training_work(wc_trainer *self, wc_chunk_job *jobs, size_t count);

/* A way to code the field. The variant means something to the method alone. */
typedef struct wc_candidate {
    wc_method method;
    int variant;
} wc_candidate;

/* What training asks of each method of WC_METHODS. Steps count in octaves of the field's units. */
typedef struct wc_method_training {
    /* Appends those that the settings allow. */
    wc_status (*list_candidates)(wc_trainer *self, wc_candidate *candidates, int *count);
    /* Fits the codebook to the sample, or to every chunk. Under a target it sets a first step. */
    wc_status (*take_up)(wc_trainer *self, int variant, bool every);
    double (*finest_step)(const wc_trainer *self);
    wc_status (*set_step)(wc_trainer *self, double octave);
    /* Whether the first step comes from a histogram, and so need only be moved by what the sample shows. */
    bool foretells;
    /* Whether the codebook can still meet a target by correcting points, once its own steps have failed. */
    bool corrects;
} wc_method_training;

#define WC_TRAINING_DECLARATION(name, constant, number) extern const wc_method_training wc_##name##_training;
WC_METHODS(WC_TRAINING_DECLARATION)
const wc_method_training *wc_training_of(wc_method method);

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
    bool every;
    uint64_t crop; /* points, from the middle of each */
    uint32_t patch_points;
    void *sums;

    wc_fit_sample sampling;
    wc_normal_equations equations;
    wc_histogram histogram;
    bool has_histogram;      /* the histogram will serve for the next tables */
    wc_outcome_sums outcome; /* of the last trial */

    wc_coefficient_counts coefficient_counts;
    wc_density density;
    double octave; /* log2 of the step, in the field's units, under a target */
    double slope;  /* how the target's measure follows it */
};

/* Gives `work` the jobs of the sample or of every chunk, and sums its integers over all processes. */
wc_status wc_reduce_jobs(wc_trainer *self, wc_training_work *work, bool every, void *sums, size_t size);

/* Fits the fitted wavelet's weights for a schedule. */
wc_status wc_fit_weights(wc_trainer *self, wc_level_schedule schedule);

/* Fills the histogram, from so many points in the middle of each chunk. */
wc_status wc_count_sample_tokens(wc_trainer *self, uint64_t points);

/* The axes that the last fit found much smoother than the others, or none. */
int wc_smooth_axes(const wc_trainer *self);

/* Chooses the fitted wavelet's schedule, and fits its weights. */
wc_status wc_fit_wavelet(wc_trainer *self);

/* Whether the phased method's indices can count the steps of the field's range. */
bool wc_phased_reaches(const wc_trainer *self);

/* Has it take the chunks in which the fitted wavelet's errors do not cancel; more of them if the histogram
 * shows that to be the rule. */
void wc_start_guarding_totals(wc_trainer *self);
void wc_tighten_guard(wc_trainer *self);

/* Whether a field of float32 that is to be lossless shows no lattice, plateau or repetition. */
wc_status wc_holds_plain_floats(wc_trainer *self, bool *plain);

/* Replaces the fitted wavelet by lossless coding, if that makes the sample smaller. */
wc_status wc_prefer_lossless(wc_trainer *self);

/* Whether the phased method takes a target in place of the other methods, which do worse wherever it reaches.
 */
bool wc_phased_serves_target(const wc_trainer *self);

/* Keeps the jobs that have streams, and returns their number. */
size_t wc_keep_coded_jobs(wc_chunk_job *jobs, size_t count);

/* Completes a trainer's codebook with its tables. */
wc_status wc_make_tables(void *trainer);

/* Trials set the trainer's outcome. These two make the tables, and encode the sample or every chunk. */
wc_status wc_try_sample(wc_trainer *self);
wc_status wc_try_field(wc_trainer *self);

/* The same for so many points in the middle of each sampled chunk. */
wc_status wc_try_middles(wc_trainer *self, uint64_t points);

/* A quicker trial on the sample, which finds no sizes. */
wc_status wc_try_errors(wc_trainer *self);

/* Chooses among the transforms that the settings allow, and under a target a first step. */
wc_status wc_choose_transform(wc_trainer *self);
