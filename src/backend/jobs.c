#include "jobs.h"

#include <stdlib.h>

enum {
    GPU_BATCH = 4096,
    CHUNKS_PER_THREAD = 16,
    CHANCE_BOUNDS = 8 /* what the errors of a few points may add up to */
};

static bool needs_scan(const wc_chunk *chunk, bool sampled_only) {
    return !chunk->scanned && (chunk->place.sampled || !sampled_only);
}

/* Of a type that is always exact, a scan only tells whether all bit patterns are the same. The kernels of
 * another type of its size do that. */
static wc_type scanned_as(wc_type type) {
    return !wc_is_always_exact(type) ? type : type == WC_FLOAT16 ? WC_UINT16 : WC_FLOAT64;
}

static wc_range without_numbers(wc_range scanned) {
    return (wc_range){INFINITY, -INFINITY, .any_bits = scanned.any_bits, .all_bits = scanned.all_bits};
}

wc_status wc_scan_chunks(wc_context *context, wc_type type, const wc_point_bound *point_bound,
                         wc_chunk *chunks, size_t count, bool sampled_only, wc_tails *seen) {
    size_t pending = 0;
    for (size_t index = 0; index < count; index++)
        pending += needs_scan(&chunks[index], sampled_only);
    if (!pending)
        return WC_OK;
    wc_range *ranges = calloc(pending, sizeof(wc_range) + sizeof(wc_view));
    if (!ranges)
        return wc_fail(context, WC_ERROR_MEMORY, "out of memory for the ranges of %zu chunks", pending);
    wc_view *views = (wc_view *)(ranges + pending);
    for (size_t index = 0, next = 0; index < count; index++)
        if (needs_scan(&chunks[index], sampled_only))
            views[next++] = wc_chunk_view(&chunks[index]);

    wc_validity validity = wc_validity_of(type, point_bound);
    wc_status status = context->backend->scan(context, scanned_as(type), &validity, views, pending, ranges,
                                              wc_is_always_exact(type) ? NULL : seen);
    for (size_t index = 0, next = 0; !status && index < count; index++)
        if (needs_scan(&chunks[index], sampled_only)) {
            wc_range range = ranges[next++];
            chunks[index].range = wc_is_always_exact(type) ? without_numbers(range) : range;
            chunks[index].scanned = true;
        }
    free(ranges);
    return status;
}

/* Values too large for the bound are stored exactly if they are few, or all one undeclared fill. Otherwise
 * lossless coding is smaller. */
static wc_status set_aside_huge(wc_context *context, wc_type type, wc_point_bound *point_bound,
                                const wc_view *view, wc_range *range) {
    double limit = wc_precision_limit(type, point_bound);
    if (range->low >= -limit && range->high <= limit)
        return WC_OK;
    wc_validity small = wc_validity_of(type, point_bound), huge = small;
    small.most = huge.least = limit;
    wc_range of_small, of_huge;
    wc_status status = context->backend->scan(context, type, &small, view, 1, &of_small, NULL);
    if (!status)
        status = context->backend->scan(context, type, &huge, view, 1, &of_huge, NULL);
    if (status)
        return status;
    if (of_huge.low == of_huge.high || of_huge.valid < of_small.valid / 2)
        *range = of_small;
    else
        point_bound->mode = WC_MODE_LOSSLESS;
    return WC_OK;
}

/* A scan sees integers as the real numbers that they are computed on. */
static uint64_t stored_bits(wc_type type, uint64_t scanned) {
    if (!wc_is_integer(type))
        return scanned;
    int64_t value =
        (int64_t)(wc_is_double(type) ? wc_bits_double(scanned) : wc_bits_float((uint32_t)scanned));
    return (uint64_t)value & ((UINT64_C(1) << 8 * wc_value_size(type)) - 1);
}

wc_point_bound wc_chunk_point_bound(const wc_codebook *codebook, const wc_chunk *chunk) {
    wc_point_bound point_bound = codebook->point_bound;
    /* Under a target nothing is promised of later writes. */
    point_bound.partial = chunk->place.rewritable && !point_bound.targeted;
    return point_bound;
}

wc_status wc_start_job(wc_context *context, const wc_codebook *codebook, const wc_chunk *chunk,
                       wc_method method, wc_chunk_job *job, wc_range *range) {
    wc_type type = codebook->type;
    wc_point_bound point_bound = wc_chunk_point_bound(codebook, chunk);
    *job = (wc_chunk_job){.view = wc_chunk_view(chunk), .method = method};
    memcpy(job->halo, chunk->place.halo, sizeof job->halo);
    /* Order holds from chunk to chunk only if all round alike, and clamp to the same limits. */
    bool in_step = point_bound.ordered && chunk->range.valid > chunk->range.zeros;
    *range = in_step ? codebook->range : chunk->range;
    if (range->any_bits == range->all_bits && !in_step) {
        job->method = WC_CONSTANT;
        job->constant = stored_bits(scanned_as(type), range->any_bits);
        return WC_OK;
    }
    if (wc_is_always_exact(type)) {
        job->quantizer = (wc_quantizer){.kind = WC_BITS, .step = 1};
        return WC_OK;
    }
    wc_status status = in_step ? WC_OK : set_aside_huge(context, type, &point_bound, &job->view, range);
    *range = wc_range_to_code(type, &point_bound, range);
    uint64_t points = in_step ? codebook->points : wc_points(job->view.extent);
    job->quantizer = method == WC_FITTED
                         ? wc_masking_quantizer(type, &point_bound, range, points)
                         : wc_quantizer_choose(type, &point_bound, range,
                                               method == WC_PHASED && wc_zeros_stand_apart(range, points));
    return status;
}

wc_status wc_make_jobs(wc_context *context, const wc_codebook *codebook, wc_chunk *chunks, size_t count,
                       bool sampled_only, wc_chunk_job **jobs, size_t *job_count) {
    *job_count = 0;
    *jobs = malloc(WC_MAX(count, 1) * sizeof **jobs);
    if (!*jobs)
        return wc_fail_batch(context, count);
    wc_status status =
        wc_scan_chunks(context, codebook->type, &codebook->point_bound, chunks, count, sampled_only, NULL);
    for (size_t index = 0; !status && index < count; index++)
        if (chunks[index].place.sampled || !sampled_only) {
            status = wc_method_ops_of(codebook->method)
                         ->make_job(context, codebook, &chunks[index], &(*jobs)[*job_count]);
            (*jobs)[*job_count].index = chunks[index].place.index;
            (*jobs)[(*job_count)++].valid = chunks[index].range.valid;
        }
    return status;
}

size_t wc_encoding_batch(const wc_context *context) {
    return context->on_gpu ? GPU_BATCH : CHUNKS_PER_THREAD * (size_t)context->threads;
}

/* Totals must survive, and only the phased method can make its errors cancel. */
static wc_status hand_over_biased(wc_context *context, const wc_codebook *codebook, const wc_chunk *chunks,
                                  const wc_encoded *results, wc_chunk_job *jobs, size_t count, bool *any) {
    wc_status status = WC_OK;
    for (size_t index = 0; !status && codebook->most_mean_error > 0 && index < count; index++) {
        uint64_t valid = jobs[index].valid;
        if (wc_summed_bounds(results[index].error_sum) <=
            codebook->most_mean_error * (double)valid + CHANCE_BOUNDS)
            continue;
        status = wc_method_ops_of(WC_PHASED)->make_job(context, codebook, &chunks[index], &jobs[index]);
        jobs[index].valid = valid;
        *any = true;
    }
    return status;
}

wc_status wc_encode_jobs(wc_context *context, const wc_codebook *codebook, const wc_pending *pending,
                         wc_chunk *chunks, size_t count, uint8_t *out, size_t capacity, wc_encoded *results) {
    fenv_t saved = wc_enter_arithmetic();
    wc_chunk_job *jobs = NULL;
    bool again = false;
    capacity = out ? capacity : SIZE_MAX;
    wc_status status = wc_make_jobs(context, codebook, chunks, count, false, &jobs, &count);
    if (!status && count)
        status = context->backend->encode(context, codebook, pending, jobs, count, out, capacity, results);
    if (!status)
        status = hand_over_biased(context, codebook, chunks, results, jobs, count, &again);
    /* Chunks follow each other with no gaps, and the fitted ones take little time beside the others. */
    if (!status && again)
        status = context->backend->encode(context, codebook, NULL, jobs, count, out, capacity, results);
    free(jobs);
    wc_leave_arithmetic(&saved);
    return status;
}
