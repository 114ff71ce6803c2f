/* Fits the shared codebook. Every decision rests on sums that all processes share, so all decide alike. */
#include "train.h"

#include "jobs.h"

#include <stdlib.h>

enum {
    LARGE_FIELD_POINTS = 1 << 24,
    TRIAL_POINTS = 1 << 17, /* of a chunk, where schedules are compared in a hurry */
    FULL_BUDGET = 1 << 17,  /* samples at the finest level */
    QUICK_BUDGET = 1 << 14,
    ALL_LEVELS = 31
};

struct wc_trainer {
    wc_context *context;
    const wc_sampler *sampler;
    uint64_t sampled;
    uint32_t budget;
    bool hurried;

    bool tallying, cropping; /* what the current visit does */
    wc_survey survey;
    wc_statistics statistics;
    wc_histogram histogram;
    wc_codebook *codebook;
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

static wc_status visit(void *argument, wc_chunk *chunks, size_t count) {
    wc_trainer *self = argument;
    const wc_codebook *codebook = self->codebook;
    const wc_backend *backend = self->context->backend;
    wc_chunk_job *jobs = NULL;
    wc_status status =
        wc_make_jobs(self->context, codebook->type, &codebook->settings, chunks, count, true, &jobs, &count);
    for (size_t index = 0; self->cropping && index < count; index++)
        crop(&jobs[index], wc_type_size(codebook->type));
    if (!status && count && self->tallying)
        status = backend->tally(self->context, codebook, jobs, count, &self->histogram);
    else if (!status && count)
        status =
            backend->survey(self->context, codebook->type, &self->survey, jobs, count, &self->statistics);
    free(jobs);
    return status;
}

static wc_status reduce(wc_trainer *self, void *sums, size_t size) {
    const wc_sampler *sampler = self->sampler;
    memset(sums, 0, size);
    wc_status status = sampler->each(sampler->user, visit, self);
    return sampler->sum ? sampler->sum(sampler->user, status, sums, size / sizeof(int64_t)) : status;
}

static wc_status fit(wc_trainer *self, wc_schedule schedule) {
    wc_chunk_layout layout;
    wc_layout_init(&layout, self->codebook->shape, NULL, schedule, (wc_row_format){0, 1});
    self->survey = wc_survey_plan(&layout, schedule, self->sampled, self->budget);
    self->tallying = self->cropping = false;
    size_t size = (size_t)self->survey.levels * sizeof self->statistics.band[0];
    wc_status status = size ? reduce(self, &self->statistics, size) : WC_OK;
    if (!status)
        wc_fit_filters(&self->codebook->model, &self->survey, &layout, &self->statistics);
    return status;
}

static wc_status tally(wc_trainer *self, bool cropping) {
    self->tallying = true;
    self->cropping = cropping;
    return reduce(self, &self->histogram, sizeof self->histogram);
}

/* Where one axis is much rougher than another, leaving it for later levels may pay. */
static int lead_axes(const wc_trainer *self) {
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
    int axes = lead_axes(self);
    if (!axes)
        return WC_OK;
    wc_model *model = &self->codebook->model, best = *model;
    wc_status status = tally(self, self->hurried);
    double least = wc_histogram_bits(&self->histogram);
    for (size_t index = 0; !status && index < sizeof depths; index++) {
        status = fit(self, (wc_schedule){(uint8_t)axes, depths[index]});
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

size_t wc_codebook_size(void) {
    return sizeof(wc_codebook);
}

wc_status wc_train_start(wc_context *context, const wc_grid *grid, const wc_settings *settings,
                         const void *padding, const wc_sampler *sampler, bool quick, wc_trainer **trainer,
                         wc_codebook **codebook) {
    wc_trainer *self = *trainer = malloc(sizeof *self);
    wc_codebook *made = *codebook = calloc(1, sizeof *made);
    if (settings->mode == WC_MODE_RELATIVE)
        return wc_fail(context, WC_ERROR_ARGUMENT, "a relative bound must be resolved before training");
    wc_status status =
        self && made ? WC_OK : wc_fail(context, WC_ERROR_MEMORY, "out of memory for a codebook");
    if (sampler->sum) {
        int64_t nothing = 0;
        status = sampler->sum(sampler->user, status, &nothing, 1);
    }
    if (status || !self || !made)
        return status;
    made->type = grid->type;
    made->chunks = wc_grid_chunk_count(grid);
    made->settings = *settings;
    made->large = wc_grid_points(grid) >= LARGE_FIELD_POINTS;
    memcpy(made->shape, grid->chunk, sizeof made->shape);
    if (padding)
        memcpy(&made->padding, padding, wc_type_size(grid->type));
    self->context = context;
    self->sampler = sampler;
    self->codebook = made;
    self->sampled = wc_grid_sample_count(grid);
    self->budget = quick ? QUICK_BUDGET : FULL_BUDGET;
    self->hurried = quick || made->large;
    fenv_t saved = wc_enter_arithmetic();
    status = fit(self, (wc_schedule){0, 0});
    if (!status)
        status = choose_schedule(self);
    wc_leave_arithmetic(&saved);
    return status;
}

wc_status wc_train_finish(void *trainer) {
    wc_trainer *self = trainer;
    wc_codebook *codebook = self->codebook;
    fenv_t saved = wc_enter_arithmetic();
    wc_status status = tally(self, false);
    if (!status) {
        wc_choose_shares(&codebook->model, &self->histogram, self->sampled < codebook->chunks);
        wc_build_tables(&codebook->tables, &codebook->model);
        codebook->model_size = wc_model_write(&codebook->model, codebook->model_bytes);
    }
    wc_leave_arithmetic(&saved);
    return status;
}

wc_status wc_train(wc_context *context, const wc_grid *grid, const wc_settings *settings, const void *padding,
                   const wc_sampler *sampler, wc_codebook **codebook) {
    wc_trainer *trainer;
    wc_status status = wc_train_start(context, grid, settings, padding, sampler, false, &trainer, codebook);
    if (!status)
        status = wc_train_finish(trainer);
    free(trainer);
    if (status) {
        free(*codebook);
        *codebook = NULL;
    }
    return status;
}
