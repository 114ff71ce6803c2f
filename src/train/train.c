/* From settings to a codebook. */
#include "src/classic/setup.h"
#include "target.h"

#include <stdlib.h>

enum {
    FULL_BUDGET = 1 << 17, /* samples at the finest level */
    QUICK_BUDGET = 1 << 14
};

wc_choices wc_codebook_choices(const wc_codebook *codebook) {
    const wc_basis *basis = &codebook->basis;
    return (wc_choices){basis->transform ? basis->transform : WC_TRANSFORM_FITTED,
                        basis->transform && basis->seamless, codebook->met, codebook->rmse};
}

bool wc_leaves_method_open(const wc_grid *grid, const wc_settings *settings) {
    const int *levels = settings->levels;
    return wc_is_always_exact(grid->type) ||
           (settings->transform == WC_TRANSFORM_AUTO && !wc_wants_classic(settings) &&
            levels[0] == WC_AUTO_LEVELS && levels[1] == WC_AUTO_LEVELS && levels[2] == WC_AUTO_LEVELS);
}

size_t wc_codebook_size(void) {
    return sizeof(wc_codebook);
}

static void describe_field(wc_codebook *codebook, const wc_grid *grid, const wc_settings *settings,
                           const void *padding) {
    codebook->type = grid->type;
    codebook->method = WC_FITTED;
    codebook->effort = settings->effort;
    codebook->chunks = wc_grid_chunk_count(grid);
    codebook->points = wc_grid_points(grid);
    codebook->point_bound = wc_point_bound_of(settings);
    codebook->large = wc_grid_written_points(grid) >= WC_LARGE_FIELD_POINTS;
    codebook->met = true;
    memcpy(codebook->shape, grid->chunk, sizeof codebook->shape);
    memcpy(codebook->whole, grid->size, sizeof codebook->whole);
    codebook->volume_chunks = grid->chunks[0] * grid->chunks[1] * grid->chunks[2];
    size_t size = wc_type_size(grid->type);
    for (size_t part = 0; padding && part < 2; part++)
        memcpy(&codebook->padding[part], (const char *)padding + (grid->is_complex ? part * size : 0), size);
}

/* On plain floats the phased method saves about a tenth, which a large field gives up for speed. Doubles can
 * lie on a lattice that is too fine for a sample to show, and would then lose far more. */
static wc_status start_lossless(wc_trainer *self) {
    bool plain = false, hurried = self->codebook->large && self->settings.effort == WC_EFFORT_DEFAULT;
    wc_status status = hurried && self->grid.type == WC_FLOAT32 ? wc_holds_plain_floats(self, &plain) : WC_OK;
    if (plain)
        return wc_fit_wavelet(self);
    self->codebook->method = WC_PHASED;
    return status;
}

static wc_status start(wc_trainer *self) {
    const wc_settings *settings = &self->settings;
    if (settings->mode == WC_MODE_RELATIVE || settings->mode == WC_MODE_AUTO ||
        settings->mode == WC_MODE_PSNR)
        return wc_fail(self->context, WC_ERROR_ARGUMENT, "the settings must be resolved before training");
    bool needs_field =
        wc_is_target(settings->mode) || settings->seamless || settings->ordered || wc_needs_density(settings);
    if (needs_field && (!self->sampler->range || !self->sampler->every))
        return wc_fail(self->context, WC_ERROR_ARGUMENT, "these settings need the whole field for training");
    if (needs_field)
        self->codebook->range = *self->sampler->range;
    bool bounded = !wc_is_target(settings->mode);
    if (bounded && wc_wants_fast(&self->grid, settings)) {
        self->codebook->method = WC_FAST;
        return WC_OK;
    }
    if (bounded && wc_wants_phased(&self->grid, settings) && wc_phased_reaches(self)) {
        if (settings->mode == WC_MODE_LOSSLESS)
            return start_lossless(self);
        self->codebook->method = WC_PHASED;
        return WC_OK;
    }
    if (!bounded || wc_wants_classic(settings))
        return wc_choose_transform(self);
    wc_status status = wc_fit_wavelet(self);
    if (!status)
        status = wc_prefer_lossless(self);
    wc_start_guarding_totals(self);
    return status;
}

/* Settles all but the tables. Free the trainer and the codebook with free(), also after a failure. */
static wc_status start_training(wc_context *context, const wc_grid *grid, const wc_settings *settings,
                                const void *padding, const wc_sampler *sampler, bool quick,
                                wc_trainer **trainer, wc_codebook **codebook) {
    wc_trainer *self = *trainer = malloc(sizeof *self);
    wc_codebook *made = *codebook = calloc(1, sizeof *made);
    wc_status status =
        self && made ? WC_OK : wc_fail(context, WC_ERROR_MEMORY, "out of memory for a codebook");
    status = wc_sampler_sum(sampler, status, &(int64_t){0}, 1);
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
    self->has_histogram = false;
    self->budget = quick ? QUICK_BUDGET : FULL_BUDGET;
    self->hurried = quick || made->large;
    return start(self);
}

wc_status wc_train(wc_context *context, const wc_grid *grid, const wc_settings *settings, const void *padding,
                   const wc_sampler *sampler, wc_codebook **codebook) {
    wc_trainer *trainer;
    fenv_t saved = wc_enter_arithmetic();
    wc_status status =
        start_training(context, grid, settings, padding, sampler, sampler->quick, &trainer, codebook);
    if (!status && wc_is_target(settings->mode))
        status = wc_confirm_target(trainer);
    else if (!status)
        status = sampler->encode ? wc_try_field(trainer) : wc_make_tables(trainer);
    wc_leave_arithmetic(&saved);
    free(trainer);
    if (status) {
        free(*codebook);
        *codebook = NULL;
    }
    return status;
}

wc_status wc_size_of_sample(wc_context *context, const wc_grid *grid, const wc_settings *settings,
                            const wc_sampler *sampler, int64_t *size) {
    wc_trainer *trainer;
    wc_codebook *codebook;
    wc_status status = start_training(context, grid, settings, NULL, sampler, true, &trainer, &codebook);
    if (!status)
        status = wc_try_sample(trainer);
    *size = status ? 0 : trainer->outcome.bytes;
    free(trainer);
    free(codebook);
    return status;
}
