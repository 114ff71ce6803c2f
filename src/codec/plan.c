#include "plan.h"

#include "classic/script.h"

void wc_plan_windows(wc_plan *plan) {
    wc_layout_windows(&plan->layout, plan->basis, &plan->site, plan->corrected);
    plan->layout.values = wc_script_reals(plan);
}

void wc_plan_start(wc_plan *plan, const wc_codebook *codebook, const wc_chunk_job *job, wc_row_format rows) {
    memset(plan, 0, offsetof(wc_plan, layout.level));
    plan->type = codebook->type;
    plan->method = job->method;
    plan->padding = codebook->padding;
    plan->constant = job->constant;
    plan->quantizer = job->quantizer;
    memcpy(plan->shape, codebook->shape, sizeof plan->shape);
    memcpy(plan->extent, job->view.extent, sizeof plan->extent);
    plan->error_scale = codebook->error_scale;
    if (job->method == WC_CLASSIC) {
        plan->basis = &codebook->basis;
        plan->site = wc_site_alone(plan->extent);
        if (plan->basis->seamless) {
            memcpy(plan->site.chunk.origin, job->origin, sizeof job->origin);
            memcpy(plan->site.whole, codebook->whole, sizeof codebook->whole);
        }
        /* Only a correction can keep a value from landing on a fill. */
        plan->corrected = codebook->corrects || job->quantizer.fill_count;
        plan->quantizer.wide = true;
        wc_plan_windows(plan);
    }
    if (job->method != WC_FITTED)
        return;

    int axes = wc_next_axes(plan->extent, codebook->model.schedule, 0);
    for (int axis = 0; axis < 3; axis++)
        plan->halo[axis] = job->halo[axis] && wc_has_axis(axes, axis) && plan->extent[axis] % 2 == 0;
    wc_layout_init(&plan->layout, plan->extent, plan->halo, codebook->model.schedule, rows);
}

void wc_plan_largest(wc_plan *plan, const wc_grid *grid, wc_row_format rows) {
    memset(plan, 0, offsetof(wc_plan, layout.level));
    plan->type = grid->type;
    plan->segments = 1;
    memcpy(plan->extent, grid->chunk, sizeof plan->extent);
    wc_schedule by_planes = {WC_AXIS_X | WC_AXIS_Y, WC_MAX_LEVELS};
    wc_layout_init(&plan->layout, plan->extent, NULL, by_planes, rows);
}

static double measured_error(const wc_plan *plan, const wc_measures *measures) {
    double error = wc_bits_double(measures->error_bits);
    if (error == 0 || wc_is_integer(plan->type))
        return error;
    /* The subtraction may have rounded down, so report the next value up. */
    return wc_is_double(plan->type) ? wc_bits_double(measures->error_bits + 1)
                                    : wc_bits_float(wc_float_bits((float)error) + 1);
}

wc_encoded wc_plan_result(const wc_plan *plan, const wc_measures *measures, uint64_t exact, size_t size) {
    if (!wc_has_streams(plan->method) && !wc_is_seamless(plan))
        return (wc_encoded){.size = size, .exact = wc_points(plan->extent)};
    return (wc_encoded){.size = size,
                        .max_error = measured_error(plan, measures),
                        .exact = exact,
                        .squares = measures->squares};
}
