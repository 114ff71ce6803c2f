/* The passes of training, and the fitted wavelet's use of them. */
#include "classic/script.h"
#include "classic/setup.h"
#include "jobs.h"
#include "trainer.h"

#include <stdlib.h>

enum {
    TRIAL_POINTS = 1 << 17, /* of a chunk, where schedules are compared in a hurry */
    FULL_BUDGET = 1 << 17,  /* samples at the finest level */
    QUICK_BUDGET = 1 << 14,
    ALL_LEVELS = 31
};

/* Keeps the middle of a chunk. */
static void crop(wc_chunk_job *job, size_t value_size) {
    uint32_t *extent = job->view.extent;
    size_t strides[3] = {job->view.plane_stride, job->view.row_stride, 1};
    memset(job->halo, 0, sizeof job->halo);
    while (wc_points(extent) > TRIAL_POINTS) {
        int axis = extent[0] >= WC_MAX(extent[1], extent[2]) ? 0 : extent[1] >= extent[2] ? 1 : 2;
        job->view.data = (char *)job->view.data + extent[axis] / 4 * strides[axis] * value_size;
        extent[axis] /= 2;
    }
}

/* Keeps the jobs whose method is `least` or a later one. */
static size_t keep_jobs(wc_chunk_job *jobs, size_t count, wc_method least) {
    size_t kept = 0;
    for (size_t index = 0; index < count; index++)
        if (jobs[index].method >= least)
            jobs[kept++] = jobs[index];
    return kept;
}

static wc_status survey_jobs(wc_trainer *self, wc_chunk_job *jobs, size_t count) {
    count = keep_jobs(jobs, count, WC_FITTED);
    return count ? self->context->backend->survey(self->context, self->grid.type, &self->survey, jobs, count,
                                                  &self->statistics)
                 : WC_OK;
}

static wc_status tally_jobs(wc_trainer *self, wc_chunk_job *jobs, size_t count) {
    for (size_t index = 0; index < count; index++)
        self->histogram.valid += (int64_t)jobs[index].valid;
    count = keep_jobs(jobs, count, WC_FITTED);
    for (size_t index = 0; self->cropping && index < count; index++)
        crop(&jobs[index], wc_type_size(self->grid.type));
    return count ? self->context->backend->tally(self->context, self->codebook, jobs, count, &self->histogram)
                 : WC_OK;
}

typedef struct counting {
    const wc_codebook *codebook;
    const wc_chunk_job *jobs;
} counting;

static void write_count(const void *user, size_t index, wc_script *script) {
    const counting *call = user;
    wc_plan plan;
    wc_plan_start(&plan, call->codebook, &call->jobs[index], WC_BARE_ROWS);
    wc_script_count(script, &plan, &call->jobs[index]);
}

static wc_status count_jobs(wc_trainer *self, wc_chunk_job *jobs, size_t count) {
    counting call = {self->codebook, jobs};
    wc_errands errands = {write_count, &call, &self->codebook->basis, wc_grid_chunk_points(&self->grid),
                          &self->spectrum};
    count = keep_jobs(jobs, count, WC_CLASSIC);
    return count ? self->context->backend->perform(self->context, &errands, count) : WC_OK;
}

void wc_add_outcome(wc_outcome_sums *sums, uint64_t points, uint64_t valid, const wc_encoded *result) {
    sums->points += (int64_t)points;
    sums->valid += (int64_t)valid;
    sums->bytes += (int64_t)result->size;
    wc_add_squares(&sums->squares, &result->squares);
}

static wc_status try_jobs(wc_trainer *self, wc_chunk_job *jobs, size_t count) {
    size_t batch = WC_MIN(wc_encoding_batch(self->context), count);
    wc_encoded *results = malloc(batch * sizeof *results);
    wc_status status =
        results ? WC_OK
                : wc_fail(self->context, WC_ERROR_MEMORY, "out of memory for a batch of %zu chunks", batch);
    for (size_t first = 0; results && !status && first < count; first += batch) {
        size_t taken = WC_MIN(count - first, batch);
        status = self->context->backend->encode(self->context, self->codebook, NULL, jobs + first, taken,
                                                NULL, SIZE_MAX, results);
        for (size_t index = 0; !status && index < taken; index++)
            wc_add_outcome(&self->outcome, wc_points(jobs[first + index].view.extent),
                           jobs[first + index].valid, &results[index]);
    }
    free(results);
    return status;
}

static wc_status visit(void *argument, wc_chunk *chunks, size_t count) {
    wc_trainer *self = argument;
    wc_chunk_job *jobs = NULL;
    /* The visitor may be called on a thread of the sampler's. */
    fenv_t saved = wc_enter_arithmetic();
    wc_status status =
        wc_make_jobs(self->context, self->codebook, chunks, count, !self->every, &jobs, &count);
    if (!status && count)
        status = self->work(self, jobs, count);
    wc_leave_arithmetic(&saved);
    free(jobs);
    return status;
}

static wc_status reduce(wc_trainer *self, wc_training_work *work, bool every, void *sums, size_t size) {
    const wc_sampler *sampler = self->sampler;
    self->work = work;
    self->every = every && self->sampled < self->codebook->chunks;
    memset(sums, 0, size);
    wc_status status = (self->every ? sampler->every : sampler->each)(sampler->user, visit, self);
    return sampler->sum ? sampler->sum(sampler->user, status, sums, size / sizeof(int64_t)) : status;
}

wc_status wc_fit_weights(wc_trainer *self, wc_schedule schedule) {
    wc_chunk_layout layout;
    wc_layout_init(&layout, self->codebook->shape, NULL, schedule, WC_BARE_ROWS);
    self->survey = wc_survey_plan(&layout, schedule, self->sampled, self->budget);
    size_t size = (size_t)self->survey.levels * sizeof self->statistics.band[0];
    wc_status status = size ? reduce(self, survey_jobs, false, &self->statistics, size) : WC_OK;
    if (!status)
        wc_fit_filters(&self->codebook->model, &self->survey, &layout, &self->statistics);
    return status;
}

static wc_status tally(wc_trainer *self, bool cropping) {
    self->cropping = cropping;
    return reduce(self, tally_jobs, false, &self->histogram, sizeof self->histogram);
}

wc_status wc_find_density(wc_trainer *self, bool every) {
    self->codebook->counting = true;
    wc_status status = reduce(self, count_jobs, every, &self->spectrum, sizeof self->spectrum);
    self->codebook->counting = false;
    if (!status)
        wc_density_init(&self->density, &self->spectrum);
    return status;
}

wc_status wc_try_codebook(wc_trainer *self, bool every, wc_outcome_sums *outcome) {
    wc_status status = wc_train_finish(self);
    if (!status)
        status = reduce(self, try_jobs, every, &self->outcome, sizeof self->outcome);
    *outcome = self->outcome;
    return status;
}

wc_status wc_try_errors(wc_trainer *self, wc_outcome_sums *outcome) {
    wc_status status = tally(self, false);
    *outcome = (wc_outcome_sums){.valid = self->histogram.valid, .squares = self->histogram.squares};
    return status;
}

/* Where one axis is much rougher than another, leaving it for later levels may pay. */
int wc_smooth_axes(const wc_trainer *self) {
    double roughness[3], least = INFINITY, most = 0;
    wc_axis_roughness(&self->survey, &self->statistics, roughness);
    for (int axis = 0; axis < 3; axis++) {
        least = roughness[axis] > 0 ? WC_MIN(least, roughness[axis]) : least;
        most = WC_MAX(most, roughness[axis]);
    }
    if (!(most > (self->hurried ? 5 : 1.5) * least))
        return 0;
    int axes = 0;
    for (int axis = 0; axis < 3; axis++)
        if (roughness[axis] > 0 && roughness[axis] / least < most / roughness[axis])
            axes |= 4 >> axis;
    return axes;
}

/* Tries ever more levels along the smooth axes alone, for as long as the sample shrinks. */
static wc_status choose_schedule(wc_trainer *self) {
    static const uint8_t depths[] = {1, 2, 3, ALL_LEVELS};
    int axes = wc_smooth_axes(self);
    if (!axes)
        return WC_OK;
    wc_model *model = &self->codebook->model, best = *model;
    wc_status status = tally(self, self->hurried);
    double least = wc_histogram_bits(&self->histogram);
    for (size_t index = 0; !status && index < sizeof depths; index++) {
        status = wc_fit_weights(self, (wc_schedule){(uint8_t)axes, depths[index]});
        if (!status)
            status = tally(self, self->hurried);
        double bits = wc_histogram_bits(&self->histogram);
        if (bits >= least)
            break;
        least = bits;
        best = *model;
    }
    *model = best;
    return status;
}

/* The axes that are given the most levels go first, by as many levels as they have more, or all the way if
 * the others have none. */
static wc_schedule given_schedule(const int given[3]) {
    int levels[3], most = 0, next = 0, axes = 0;
    for (int axis = 0; axis < 3; axis++) {
        levels[axis] = given[axis] == WC_AUTO_LEVELS ? ALL_LEVELS : given[axis];
        most = WC_MAX(most, levels[axis]);
    }
    for (int axis = 0; axis < 3; axis++) {
        axes |= (levels[axis] == most) << (2 - axis);
        next = levels[axis] == most ? next : WC_MAX(next, levels[axis]);
    }
    return axes == WC_ALL_AXES ? (wc_schedule){0, 0}
                               : (wc_schedule){(uint8_t)axes, (uint8_t)(next ? most - next : ALL_LEVELS)};
}

wc_status wc_fit_wavelet(wc_trainer *self) {
    const int *levels = self->settings.levels;
    wc_status status = wc_fit_weights(self, given_schedule(levels));
    bool open = levels[0] == WC_AUTO_LEVELS && levels[1] == WC_AUTO_LEVELS && levels[2] == WC_AUTO_LEVELS;
    return !status && open ? choose_schedule(self) : status;
}

wc_choices wc_codebook_choices(const wc_codebook *codebook) {
    bool classic = wc_is_classic(codebook->basis.transform);
    return (wc_choices){classic ? codebook->basis.transform : WC_TRANSFORM_FITTED,
                        classic && codebook->basis.seamless, codebook->met, codebook->rmse};
}

size_t wc_codebook_size(void) {
    return sizeof(wc_codebook);
}

static void describe_field(wc_codebook *codebook, const wc_grid *grid, const wc_settings *settings,
                           const void *padding) {
    codebook->type = grid->type;
    codebook->chunks = wc_grid_chunk_count(grid);
    codebook->points = wc_grid_points(grid);
    codebook->promise = wc_promise_of(settings);
    codebook->large = codebook->points >= WC_LARGE_FIELD_POINTS;
    codebook->met = true;
    memcpy(codebook->shape, grid->chunk, sizeof codebook->shape);
    memcpy(codebook->whole, grid->size, sizeof codebook->whole);
    if (padding)
        memcpy(&codebook->padding, padding, wc_type_size(grid->type));
}

/* Under a bound 9/7 seldom wins, so it is tried only where the time does not count, and no chunk needs a
 * lattice. */
static bool leaves_choice(const wc_trainer *self) {
    const wc_settings *settings = &self->settings;
    const bool *growing = self->grid.growing;
    return settings->transform == WC_TRANSFORM_AUTO && settings->mode == WC_MODE_ABSOLUTE &&
           !settings->rewritable && !self->hurried && self->codebook->points >= TRIAL_POINTS && !growing[0] &&
           !growing[1] && !growing[2];
}

/* And only where a point takes less than a bit. */
static wc_status find_sparse(wc_trainer *self, bool *sparse) {
    wc_status status = tally(self, true);
    double points = 0;
    for (int context = 0; context < WC_CONTEXTS; context++)
        for (int token = 0; token < WC_TOKENS; token++)
            points += (double)self->histogram.count[context][token];
    *sparse = wc_histogram_bits(&self->histogram) < points;
    return status;
}

static wc_status start(wc_trainer *self) {
    wc_settings *settings = &self->settings;
    if (settings->mode == WC_MODE_RELATIVE || settings->mode == WC_MODE_PSNR)
        return wc_fail(self->context, WC_ERROR_ARGUMENT, "the settings must be resolved before training");
    if (!wc_is_target(settings->mode) && !wc_wants_classic(settings)) {
        wc_status status = wc_fit_wavelet(self);
        bool sparse = false;
        if (!status && leaves_choice(self))
            status = find_sparse(self, &sparse);
        if (status || !sparse)
            return status;
    }
    if (wc_settings_need_range(settings) && (!self->sampler->range || !self->sampler->every))
        return wc_fail(self->context, WC_ERROR_ARGUMENT, "these settings need the whole field for training");
    if (settings->transform != WC_TRANSFORM_FITTED && !wc_chunks_fit_windows(&self->grid, settings))
        return wc_fail(
            self->context, WC_ERROR_LIMIT,
            "a chunk with what its transform adds would pass the limit of 2^29 points: choose a smaller one");
    if (settings->seamless) {
        self->codebook->range = *self->sampler->range;
        settings->transform = wc_classic_transform(settings);
        settings->seamless = wc_can_be_seamless(&self->grid, settings, self->sampler->range);
    }
    return wc_choose_transform(self);
}

wc_status wc_train_start(wc_context *context, const wc_grid *grid, const wc_settings *settings,
                         const void *padding, const wc_sampler *sampler, bool quick, wc_trainer **trainer,
                         wc_codebook **codebook) {
    wc_trainer *self = *trainer = malloc(sizeof *self);
    wc_codebook *made = *codebook = calloc(1, sizeof *made);
    wc_status status =
        self && made ? WC_OK : wc_fail(context, WC_ERROR_MEMORY, "out of memory for a codebook");
    if (sampler->sum) {
        int64_t nothing = 0;
        status = sampler->sum(sampler->user, status, &nothing, 1);
    }
    if (status || !self || !made)
        return status ? status : WC_ERROR_MEMORY;
    describe_field(made, grid, settings, padding);
    self->context = context;
    self->sampler = sampler;
    self->grid = *grid;
    self->settings = *settings;
    self->codebook = made;
    self->sampled = wc_grid_sample_count(grid);
    self->octave = self->slope = 0;
    self->tallied = false;
    self->budget = quick ? QUICK_BUDGET : FULL_BUDGET;
    self->hurried = quick || made->large;
    fenv_t saved = wc_enter_arithmetic();
    status = start(self);
    wc_leave_arithmetic(&saved);
    return status;
}

wc_status wc_train_finish(void *trainer) {
    wc_trainer *self = trainer;
    wc_codebook *codebook = self->codebook;
    fenv_t saved = wc_enter_arithmetic();
    wc_status status = self->tallied ? WC_OK : tally(self, false);
    self->tallied = false;
    if (!status) {
        wc_choose_shares(&codebook->model, &self->histogram, self->sampled < codebook->chunks);
        wc_build_tables(&codebook->tables, &codebook->model);
        codebook->model_size = wc_model_write(&codebook->model, &codebook->basis, codebook->model_bytes);
    }
    wc_leave_arithmetic(&saved);
    return status;
}

wc_status wc_train(wc_context *context, const wc_grid *grid, const wc_settings *settings, const void *padding,
                   const wc_sampler *sampler, wc_codebook **codebook) {
    wc_trainer *trainer;
    wc_status status = wc_train_start(context, grid, settings, padding, sampler, false, &trainer, codebook);
    if (!status)
        status =
            wc_is_target(settings->mode) ? wc_train_confirm(trainer, NULL, NULL) : wc_train_finish(trainer);
    free(trainer);
    if (status) {
        free(*codebook);
        *codebook = NULL;
    }
    return status;
}
