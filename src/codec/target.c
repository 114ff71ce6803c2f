/* Chooses the transform, and finds the step that meets a target. */
#include "classic/bins.h"
#include "classic/setup.h"
#include "trainer.h"

#include <stdlib.h>

/* A coefficient's step under a bound, in bounds. */
#define STEP_PER_BOUND 2.4

/* Half the width of the span that a target may land in, in octaves of squared error or of size. */
#define ERROR_LEEWAY 0.03
#define RATIO_LEEWAY 0.02
#define LONGEST_MOVE 4.0
#define USUAL_SLOPE 1.8 /* octaves of squared error for one of the step */

enum {
    SAMPLE_ROUNDS = 5,
    FIELD_ROUNDS = 24,
    BISECTIONS = 24
};

static bool for_ratio(const wc_trainer *self) {
    return self->settings.mode == WC_MODE_RATIO;
}

static double leeway(const wc_trainer *self) {
    return for_ratio(self) ? RATIO_LEEWAY : ERROR_LEEWAY;
}

static bool is_classic(const wc_trainer *self) {
    return wc_is_classic(self->codebook->basis.transform);
}

/* Otherwise the step is that of the points. */
static bool steps_coefficients(const wc_trainer *self) {
    return is_classic(self) && !self->codebook->corrects;
}

static double range_octave(const wc_trainer *self) {
    return wc_log2(wc_range_width(self->sampler->range));
}

/* Below this, the largest coefficients would outgrow their indices, or the uniform bins. */
static double finest_classic(const wc_trainer *self) {
    const wc_basis *basis = &self->codebook->basis;
    int halvings = basis->stack + basis->levels[0] + basis->levels[1] + basis->levels[2];
    double finest =
        range_octave(self) + WC_MIN(halvings, 30) / 2.0 - (wc_is_double(self->grid.type) ? 54 : 25);
    if (!self->settings.bins || basis->spacing != WC_SPACING_UNIFORM)
        return finest;
    return WC_MAX(finest, wc_log2(2 * self->density.largest / self->settings.bins) + basis->exponent);
}

/* Steps go from below the values' own precision to where every coefficient is zero. */
static double within_reach(const wc_trainer *self, double octave) {
    double top = range_octave(self), finest = top - (wc_is_double(self->grid.type) ? 54 : 28);
    finest = steps_coefficients(self) ? finest_classic(self) : finest;
    return WC_MIN(WC_MAX(octave, WC_MAX(finest, -1020)), WC_MIN(top + 16, 1020));
}

static wc_status set_step(wc_trainer *self, double octave) {
    wc_codebook *codebook = self->codebook;
    self->octave = octave;
    double reference =
        for_ratio(self) ? wc_exp2(WC_MIN(octave, range_octave(self)) - 2) : self->settings.bound;
    double scale = WC_MIN(64 / reference, wc_is_double(self->grid.type) ? DBL_MAX : FLT_MAX);
    codebook->error_scale = wc_is_double(self->grid.type) ? scale : WC_MAX((float)scale, FLT_MIN);
    if (steps_coefficients(self)) {
        wc_design_bins(&codebook->basis, &self->settings, &self->density,
                       wc_exp2(octave - codebook->basis.exponent));
        return WC_OK;
    }
    codebook->promise.bound = wc_exp2(octave - 1);
    return is_classic(self) ? WC_OK : wc_fit_weights(self, codebook->model.schedule);
}

static double rmse_of(const wc_trainer *self, const wc_outcome_sums *outcome) {
    double squares = (double)outcome->squares.low + 0x1p32 * (double)outcome->squares.high;
    return sqrt(squares / (double)WC_MAX(outcome->valid, 1)) / self->codebook->error_scale;
}

/* How far an outcome is from the middle of the span; it rises with the step. */
static double miss_of(const wc_trainer *self, const wc_outcome_sums *outcome) {
    double ratio =
        (double)outcome->points * (double)wc_type_size(self->grid.type) / (double)WC_MAX(outcome->bytes, 1);
    double share = (for_ratio(self) ? ratio : rmse_of(self, outcome)) / self->settings.bound;
    double octaves = wc_log2(WC_MIN(WC_MAX(share, 0x1p-40), 0x1p40));
    return for_ratio(self) ? octaves - RATIO_LEEWAY : 2 * octaves + ERROR_LEEWAY;
}

/* The margin is for the rounding in wc_log2(). */
static bool is_met(const wc_trainer *self, double miss) {
    return (for_ratio(self) ? -miss : miss) < leeway(self) - 0.0005;
}

/* The same miss, as the histogram foretells it. */
static double foretold_miss(const wc_trainer *self, double octave, double share_counted) {
    const wc_basis *basis = &self->codebook->basis;
    double step = wc_exp2(octave - basis->exponent),
           zone = wc_dead_zone(basis, &self->settings, &self->density, step);
    double points = (double)wc_grid_points(&self->grid) * share_counted;
    if (for_ratio(self)) {
        /* Contexts save about a fifth. */
        double bits = 0.8 * wc_uniform_bits(&self->density, step, zone) + 1;
        return wc_log2(8 * (double)wc_type_size(self->grid.type) * points / bits / self->settings.bound) -
               RATIO_LEEWAY;
    }
    double uncounted = WC_MAX(points - wc_mass_of_sizes(&self->density, 0, INFINITY).count, 0);
    double squares = wc_uniform_distortion(&self->density, step, zone) + uncounted * step * step / 12;
    double valid = (double)self->sampler->range->valid * share_counted;
    return wc_log2(squares / valid + DBL_MIN) + 2 * (basis->exponent - wc_log2(self->settings.bound)) +
           ERROR_LEEWAY;
}

static double sampled_share(const wc_grid *grid) {
    uint64_t points = 0;
    for (uint64_t k = 0; k < wc_grid_sample_count(grid); k++)
        points += wc_points(wc_grid_place(grid, wc_grid_sample(grid, k)).extent);
    return (double)points / (double)wc_grid_points(grid);
}

static wc_status solve_on_histogram(wc_trainer *self, bool every) {
    wc_status status = wc_find_density(self, every);
    if (status)
        return status;
    double share = every ? 1 : sampled_share(&self->grid);
    double fine = within_reach(self, -INFINITY), coarse = within_reach(self, INFINITY);
    for (int round = 0; round < BISECTIONS; round++)
        *(foretold_miss(self, (fine + coarse) / 2, share) < 0 ? &fine : &coarse) = (fine + coarse) / 2;
    self->slope = 4 * (foretold_miss(self, fine + 0.25, share) - foretold_miss(self, fine, share));
    return set_step(self, fine);
}

/* For the fitted wavelet, whose errors fill their bound evenly until most residuals are zero. */
static double first_guess(const wc_trainer *self) {
    double bits = 8 * (double)wc_type_size(self->grid.type) / self->settings.bound;
    return within_reach(self, for_ratio(self) ? range_octave(self) - 7 - bits + 1 / (bits + 0.3)
                                              : wc_log2(self->settings.bound) + 1.85);
}

typedef struct probe {
    double octave, miss, rmse;
    wc_outcome_sums outcome;
} probe;

static bool is_better(const wc_trainer *self, const probe *tried, const probe *best) {
    bool met = is_met(self, tried->miss);
    /* A finer step does worse once the bins or the indices run out. */
    if (for_ratio(self) && met && is_met(self, best->miss))
        return tried->rmse < best->rmse;
    return met != is_met(self, best->miss) ? met : fabs(tried->miss) < fabs(best->miss);
}

/* Follows the slope until the target lies between two steps, and then closes in. Leaves the codebook at the
 * last step tried. */
static wc_status search(wc_trainer *self, wc_trial *trial, void *user, int rounds, probe *best) {
    double fine = -INFINITY, coarse = INFINITY;
    probe last = {0};
    for (int round = 0;; round++) {
        probe tried = {.octave = self->octave};
        wc_status status = trial(user, self, &tried.outcome);
        if (status)
            return status;
        tried.miss = miss_of(self, &tried.outcome);
        tried.rmse = rmse_of(self, &tried.outcome);
        if (!round || is_better(self, &tried, best))
            *best = tried;
        *(tried.miss < 0 ? &fine : &coarse) = tried.octave;
        if (round)
            self->slope = (tried.miss - last.miss) / (tried.octave - last.octave);
        self->slope = WC_MIN(WC_MAX(self->slope, 0.05), 4);
        double move = WC_MIN(WC_MAX(-tried.miss / self->slope, -LONGEST_MOVE), LONGEST_MOVE);
        double next = within_reach(self, tried.octave + move), margin = (coarse - fine) / 16;
        if (isfinite(margin) && (next < fine + margin || next > coarse - margin || round % 4 == 3))
            next = (fine + coarse) / 2;
        bool landed = is_met(self, tried.miss) && fabs(tried.miss) <= leeway(self);
        if (landed || round + 1 == rounds || fabs(next - tried.octave) < 1e-4)
            return WC_OK;
        if ((status = set_step(self, next)))
            return status;
        last = tried;
    }
}

static wc_status try_sample(void *user, wc_trainer *self, wc_outcome_sums *outcome) {
    (void)user;
    return wc_try_codebook(self, false, outcome);
}

static wc_status try_errors(void *user, wc_trainer *self, wc_outcome_sums *outcome) {
    (void)user;
    return wc_try_errors(self, outcome);
}

static wc_status try_field(void *user, wc_trainer *self, wc_outcome_sums *outcome) {
    (void)user;
    return wc_try_codebook(self, true, outcome);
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
        double octave = target ? first_guess(self) : 0;
        codebook->promise.bound = target ? wc_exp2(octave - 1) : settings->bound;
        self->slope = for_ratio(self)
                          ? WC_MIN(settings->bound / 10 / (double)wc_type_size(self->grid.type), 1)
                          : USUAL_SLOPE;
        wc_status status = wc_fit_wavelet(self);
        return status || !target ? status : set_step(self, octave);
    }
    uint64_t chunk[3] = {codebook->shape[0], codebook->shape[1], codebook->shape[2]};
    wc_basis *basis = &codebook->basis;
    wc_basis_start(basis, codebook->type, settings, self->sampler->range,
                   settings->seamless ? self->grid.size : chunk, axes);
    if (target)
        return solve_on_histogram(self, every);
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
    probe best = {0};
    double guess = self->octave;
    bool target = wc_is_target(self->settings.mode);
    wc_status status =
        target ? search(self, foretold ? try_errors : try_sample, NULL, foretold ? 1 : SAMPLE_ROUNDS, &best)
               : try_sample(NULL, self, &best.outcome);
    /* A bit for each point that is not zero buys two octaves of squared error. */
    double bits = 8 * (double)best.outcome.bytes / (double)WC_MAX(best.outcome.valid, 1),
           octaves_per_size = 2 * bits + 1.2;
    if (for_ratio(self))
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
        self->codebook->promise.bound = wc_exp2(first_guess(self) - 1);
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
    bool foretold = count == 1 && candidates[0] && !for_ratio(self) && !wc_wants_spectrum(&self->settings);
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
    double octave = within_reach(self, candidates[chosen] ? self->octave + best.surprise : best.octave);
    /* Contexts follow the sizes of the residuals, so tables made for a step nearby are as good. */
    self->tallied = foretold && fabs(octave - (best.octave - best.surprise)) < 0.25;
    return set_step(self, octave);
}

/* Where the bins or the precision run out, corrections take over, and the step becomes theirs. */
static wc_status search_corrections(wc_trainer *self, wc_trial *trial, void *user, probe *best) {
    wc_status status = set_step(self, best->octave);
    self->codebook->corrects = true;
    self->slope = USUAL_SLOPE;
    if (!status)
        status = set_step(self, first_guess(self));
    return status ? status : search(self, trial, user, FIELD_ROUNDS, best);
}

wc_status wc_train_confirm(wc_trainer *self, wc_trial *trial, void *user) {
    wc_codebook *codebook = self->codebook;
    trial = trial ? trial : try_field;
    probe best = {0};
    fenv_t saved = wc_enter_arithmetic();
    wc_status status = search(self, trial, user, FIELD_ROUNDS, &best);
    if (!status && !for_ratio(self) && !is_met(self, best.miss) && is_classic(self))
        status = search_corrections(self, trial, user, &best);
    bool last_resort = !for_ratio(self) && !is_met(self, best.miss);
    if (!status && (last_resort || best.octave != self->octave)) {
        /* The mean error is within the target if every point's is. */
        if (last_resort)
            codebook->promise.bound = self->settings.bound;
        else
            status = set_step(self, best.octave);
        if (!status)
            status = trial(user, self, &best.outcome);
    }
    codebook->met = !status && (last_resort || is_met(self, best.miss));
    codebook->rmse = status ? 0 : rmse_of(self, &best.outcome);
    wc_leave_arithmetic(&saved);
    return status;
}
