#include "plan.h"

void wc_plan_start(wc_plan *plan, const wc_codebook *codebook, const wc_chunk_job *job, wc_row_format rows) {
    memset(plan, 0, offsetof(wc_plan, layout.level));
    plan->type = codebook->type;
    plan->method = job->method;
    plan->padding = codebook->padding;
    plan->constant = job->constant;
    plan->quantizer = job->quantizer;
    memcpy(plan->shape, codebook->shape, sizeof plan->shape);
    memcpy(plan->extent, job->view.extent, sizeof plan->extent);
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

double wc_measured_error(const wc_plan *plan, const wc_measures *measures) {
    if (plan->method != WC_FITTED)
        return 0;
    double error = wc_bits_double(measures->error_bits);
    if (error == 0 || wc_is_integer(plan->type))
        return error;
    /* The subtraction may have rounded down, so report the next value up. */
    return wc_is_double(plan->type) ? wc_bits_double(measures->error_bits + 1)
                                    : wc_bits_float(wc_float_bits((float)error) + 1);
}
