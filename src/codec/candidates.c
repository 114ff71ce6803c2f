/* Chooses among the transforms that the settings allow, by trying each on the sample. */
#include "classic/bins.h"
#include "classic/setup.h"
#include "target.h"

/* A coefficient's step under a bound, in bounds. */
#define STEP_PER_BOUND 2.4

enum {
    SAMPLE_ROUNDS = 5
};

static wc_status try_sample(void *user, wc_trainer *self, wc_outcome_sums *outcome) {
    (void)user;
    return wc_try_codebook(self, false, outcome);
}

static wc_status try_errors(void *user, wc_trainer *self, wc_outcome_sums *outcome) {
    (void)user;
    return wc_try_errors(self, outcome);
}

/* Makes the codebook a classic transform's along `axes`, or without any the fitted wavelet's. */
static wc_status take_up(wc_trainer *self, int axes, bool every) {
    wc_codebook *codebook = self->codebook;
    const wc_settings *settings = &self->settings;
    bool target = wc_is_target(settings->mode);
    memset(&codebook->model, 0, sizeof codebook->model);
    codebook->basis.transform = WC_TRANSFORM_AUTO;
    codebook->promise = wc_classic_promise(settings, self->sampler->range);
    codebook->corrects = !target;
    if (!axes) {
        double octave = target ? wc_first_step(self) : 0;
        codebook->promise.bound = target ? wc_exp2(octave - 1) : settings->bound;
        self->slope = wc_for_ratio(self)
                          ? WC_MIN(settings->bound / 10 / (double)wc_type_size(self->grid.type), 1)
                          : WC_USUAL_SLOPE;
        wc_status status = wc_fit_wavelet(self);
        return status || !target ? status : wc_set_step(self, octave);
    }
    uint64_t chunk[3] = {codebook->shape[0], codebook->shape[1], codebook->shape[2]};
    wc_basis *basis = &codebook->basis;
    wc_basis_start(basis, codebook->type, settings, self->sampler->range,
                   settings->seamless ? self->grid.size : chunk, axes);
    if (target)
        return wc_solve_on_histogram(self, every);
    wc_status status = wc_wants_spectrum(settings) ? wc_find_density(self, every) : WC_OK;
    double step = settings->table.rows ? wc_least_step(&settings->table)
                                       : STEP_PER_BOUND * WC_MIN(settings->bound, DBL_MAX / 8);
    if (!status)
        wc_design_bins(basis, settings, &self->density, ldexp(step, -basis->exponent));
    return status;
}

typedef struct verdict {
    double score; /* less is better: the size that the sample would have at its target, or its error */
    double octave, slope; /* where it would meet the target */
    double surprise;      /* how far that is from the first guess */
} verdict;

/* A lone candidate whose error the histogram foretells needs one round, and no score. */
static wc_status judge(wc_trainer *self, bool foretold, verdict *found) {
    wc_probe best = {0};
    double guess = self->octave;
    bool target = wc_is_target(self->settings.mode);
    wc_status status = target ? wc_search_step(self, foretold ? try_errors : try_sample, NULL,
                                               foretold ? 1 : SAMPLE_ROUNDS, &best)
                              : try_sample(NULL, self, &best.outcome);
    /* A bit for each point that is not zero buys two octaves of squared error. */
    double bits = 8 * (double)best.outcome.bytes / (double)WC_MAX(best.outcome.valid, 1),
           octaves_per_size = 2 * bits + 1.2;
    if (wc_for_ratio(self))
        found->score = 2 * wc_log2(best.rmse + DBL_MIN) - octaves_per_size * best.miss;
    else
        found->score = wc_log2((double)best.outcome.bytes + 1) + WC_MAX(best.miss, -1) / octaves_per_size;
    if (!status && target) {
        found->slope = self->slope;
        found->octave = best.octave - WC_MIN(WC_MAX(best.miss / self->slope, -1), 1);
        found->surprise = found->octave - guess;
    }
    return status;
}

/* The axes of each candidate, as for take_up(). */
static wc_status list_candidates(wc_trainer *self, int candidates[4], int *count) {
    const wc_settings *settings = &self->settings;
    const int *levels = settings->levels;
    *count = 0;
    if (settings->transform == WC_TRANSFORM_FITTED || !wc_wants_classic(settings))
        candidates[(*count)++] = 0;
    if (settings->transform == WC_TRANSFORM_FITTED)
        return WC_OK;
    candidates[(*count)++] = WC_ALL_AXES;
    /* A seamless field must come out the same whatever its chunks, and so whatever its sample. */
    if (settings->seamless ||
        (levels[0] != WC_AUTO_LEVELS && levels[1] != WC_AUTO_LEVELS && levels[2] != WC_AUTO_LEVELS))
        return WC_OK;
    self->codebook->promise = wc_classic_promise(settings, self->sampler->range);
    if (wc_is_target(settings->mode))
        self->codebook->promise.bound = wc_exp2(wc_first_step(self) - 1);
    wc_status status = wc_fit_weights(self, (wc_schedule){0, 0});
    candidates[*count] = status ? 0 : wc_smooth_axes(self);
    *count += candidates[*count] != 0;
    /* Where planes differ much, as in time, their slow parts may still agree. */
    bool planar = candidates[*count - 1] == (WC_AXIS_X | WC_AXIS_Y) && levels[0] == WC_AUTO_LEVELS &&
                  self->grid.chunk[0] > 1;
    if (planar && !settings->table.rows && wc_classic_transform(settings) != WC_TRANSFORM_DCT8)
        candidates[(*count)++] = WC_STACKED | WC_AXIS_X | WC_AXIS_Y;
    return status;
}

wc_status wc_choose_transform(wc_trainer *self) {
    int candidates[4], count, chosen = 0;
    wc_status status = list_candidates(self, candidates, &count);
    /* Edges and contexts are in no histogram, and the sample is the cheaper place to learn what they change.
     */
    bool target = wc_is_target(self->settings.mode),
         tried = count > 1 || (target && self->sampled < self->codebook->chunks);
    bool foretold = count == 1 && candidates[0] && !wc_for_ratio(self) && !wc_wants_spectrum(&self->settings);
    verdict best = {0};
    for (int index = 0; !status && tried && index < count; index++) {
        verdict found = {0};
        if (!(status = take_up(self, candidates[index], false)))
            status = judge(self, foretold, &found);
        if (!index || found.score < best.score) {
            best = found;
            chosen = index;
        }
    }
    if (!status)
        status = take_up(self, candidates[chosen], true);
    if (status || !tried || !target)
        return status;
    self->slope = best.slope;
    double octave =
        wc_step_within_reach(self, candidates[chosen] ? self->octave + best.surprise : best.octave);
    /* Contexts follow the sizes of the residuals, so tables made for a step nearby are as good. */
    self->tallied = foretold && fabs(octave - (best.octave - best.surprise)) < 0.25;
    return wc_set_step(self, octave);
}
