#include "jobs.h"

#include <stdlib.h>

static wc_view chunk_view(const wc_chunk *chunk) {
    wc_view view = chunk->view;
    memcpy(view.extent, chunk->place.extent, sizeof view.extent);
    return view;
}

static bool needs_scan(const wc_chunk *chunk, bool sampled_only) {
    return !chunk->scanned && (chunk->place.sampled || !sampled_only);
}

static wc_status scan_chunks(wc_context *context, wc_type type, const wc_settings *settings, wc_chunk *chunks,
                             size_t count, bool sampled_only) {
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
            views[next++] = chunk_view(&chunks[index]);

    wc_sieve sieve = wc_sieve_valid(type, settings);
    wc_status status = context->backend->scan(context, type, &sieve, views, pending, ranges);
    for (size_t index = 0, next = 0; !status && index < count; index++)
        if (needs_scan(&chunks[index], sampled_only)) {
            chunks[index].range = ranges[next++];
            chunks[index].scanned = true;
        }
    free(ranges);
    return status;
}

wc_status wc_scan(wc_context *context, wc_type type, const wc_settings *settings, wc_chunk *chunks,
                  size_t count) {
    for (size_t index = 0; index < count; index++)
        chunks[index].scanned = false;
    fenv_t saved = wc_enter_arithmetic();
    wc_status status = scan_chunks(context, type, settings, chunks, count, false);
    wc_leave_arithmetic(&saved);
    return status;
}

/* Values too large for the bound are stored exactly if they are few, or all one undeclared fill. Otherwise
 * lossless coding is smaller. */
static wc_status set_aside_huge(wc_context *context, wc_type type, wc_settings *settings, const wc_view *view,
                                wc_range *range) {
    double limit = wc_precision_limit(type, settings);
    if (range->low >= -limit && range->high <= limit)
        return WC_OK;
    wc_sieve small = wc_sieve_valid(type, settings), huge = small;
    small.most = huge.least = limit;
    wc_range of_small, of_huge;
    wc_status status = context->backend->scan(context, type, &small, view, 1, &of_small);
    if (!status)
        status = context->backend->scan(context, type, &huge, view, 1, &of_huge);
    if (status)
        return status;
    if (of_huge.low == of_huge.high || of_huge.valid < of_small.valid / 2)
        *range = of_small;
    else
        settings->mode = WC_MODE_LOSSLESS;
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

static wc_status make_job(wc_context *context, wc_type type, wc_settings settings, const wc_chunk *chunk,
                          wc_chunk_job *job) {
    *job = (wc_chunk_job){.view = chunk_view(chunk), .method = WC_CONSTANT};
    if (chunk->range.any_bits == chunk->range.all_bits) {
        job->constant = stored_bits(type, chunk->range.any_bits);
        return WC_OK;
    }
    job->method = WC_FITTED;
    memcpy(job->halo, chunk->place.halo, sizeof job->halo);
    settings.rewritable |= chunk->place.rewritable;
    wc_range range = chunk->range;
    wc_status status = set_aside_huge(context, type, &settings, &job->view, &range);
    job->quantizer = wc_quantizer_choose(type, &settings, &range, wc_points(job->view.extent));
    return status;
}

wc_status wc_make_jobs(wc_context *context, wc_type type, const wc_settings *settings, wc_chunk *chunks,
                       size_t count, bool training, wc_chunk_job **jobs, size_t *job_count) {
    *job_count = 0;
    *jobs = malloc(WC_MAX(count, 1) * sizeof **jobs);
    if (!*jobs)
        return wc_fail(context, WC_ERROR_MEMORY, "out of memory for a batch of %zu chunks", count);
    wc_status status = scan_chunks(context, type, settings, chunks, count, training);
    for (size_t index = 0; !status && index < count; index++) {
        if (training && !chunks[index].place.sampled)
            continue;
        wc_chunk_job *job = &(*jobs)[*job_count];
        status = make_job(context, type, *settings, &chunks[index], job);
        *job_count += !training || job->method == WC_FITTED;
    }
    return status;
}

wc_status wc_encode_jobs(wc_context *context, const wc_codebook *codebook, const wc_pending *pending,
                         wc_chunk *chunks, size_t count, uint8_t *out, size_t capacity, wc_encoded *results) {
    fenv_t saved = wc_enter_arithmetic();
    wc_chunk_job *jobs = NULL;
    wc_status status =
        wc_make_jobs(context, codebook->type, &codebook->settings, chunks, count, false, &jobs, &count);
    if (!status && count)
        status = context->backend->encode(context, codebook, pending, jobs, count, out, capacity, results);
    free(jobs);
    wc_leave_arithmetic(&saved);
    return status;
}
