#include "engine.h"

#include "memory_field.h"
#include "src/backend/jobs.h"
#include "src/base/crc32c.h"

#include <stdlib.h>

size_t wc_scratch_size(const wc_context *context, const wc_grid *grid, size_t count) {
    size_t expected = context->backend->scratch_size(context, grid, count);
    if (grid->lean || grid->phased)
        return expected;
    /* Stored chunks may be of any method. A classic transform keeps its coefficients and a second copy of
     * the chunk besides what the fitted wavelet does. */
    wc_grid other = *grid;
    other.phased = wc_grid_chunk_points(grid) <= WC_MOST_PHASED_POINTS;
    return WC_MAX(2 * expected, context->backend->scratch_size(context, &other, count));
}

wc_status wc_scan(wc_context *context, wc_type type, const wc_settings *settings, wc_chunk *chunks,
                  size_t count, wc_tails *seen) {
    for (size_t index = 0; index < count; index++)
        chunks[index].scanned = false;
    fenv_t saved = wc_enter_arithmetic();
    wc_point_bound point_bound = wc_point_bound_of(settings);
    wc_status status = wc_scan_chunks(context, type, &point_bound, chunks, count, false, seen);
    wc_leave_arithmetic(&saved);
    return status;
}

wc_status wc_encode_field(wc_context *context, const wc_grid *grid, const wc_field_source *source,
                          wc_fitted_field *field) {
    wc_field_source ranged = *source;
    ranged.sampler.range = &field->range;
    fenv_t saved = wc_enter_arithmetic();
    wc_status status = wc_settle_bound(context, grid, &ranged, field);
    if (!status)
        status = source->prepare(source->sampler.user, &field->settings, &field->range);
    if (!status && wc_grid_chunk_count(grid))
        status =
            wc_train(context, grid, &field->settings, source->padding, &ranged.sampler, &field->codebook);
    wc_leave_arithmetic(&saved);
    return status;
}

wc_status wc_encode(wc_context *context, const wc_codebook *codebook, wc_chunk *chunks, size_t count,
                    void *out, size_t capacity, wc_encoded *results) {
    return wc_encode_jobs(context, codebook, NULL, chunks, count, out, capacity, results);
}

static bool views_fit(const uint32_t shape[3], int coarsen, const wc_stored *chunks, size_t count) {
    for (size_t index = 0; index < count; index++)
        for (int axis = 0; axis < 3; axis++)
            if (chunks[index].view.extent[axis] > wc_divide_up(shape[axis], UINT64_C(1) << coarsen))
                return false;
    return true;
}

wc_status wc_decode(wc_context *context, wc_type type, const uint32_t shape[3], int coarsen,
                    wc_stored *chunks, size_t count) {
    if (!count)
        return WC_OK;
    const wc_error **failures = (const wc_error **)calloc(count, sizeof(wc_error *));
    wc_status batch = WC_ERROR_MEMORY;
    fenv_t saved = wc_enter_arithmetic();
    if (!failures)
        wc_fail_batch(context, count);
    else if (coarsen < 0 || coarsen > 30 || !views_fit(shape, coarsen, chunks, count))
        batch = wc_fail(context, WC_ERROR_ARGUMENT, "more points were asked for than a chunk holds");
    else
        batch = context->backend->decode(context, type, shape, coarsen, chunks, count, failures);
    wc_leave_arithmetic(&saved);

    wc_status first = batch;
    for (size_t index = 0; index < count; index++) {
        chunks[index].status = batch || !failures[index] ? batch : failures[index]->status;
        if (!first && chunks[index].status)
            first = wc_fail_with(context, failures[index]);
    }
    free((void *)failures);
    return first;
}

wc_status wc_compare(wc_context *context, const wc_error_criteria *criteria, const wc_view *originals,
                     const wc_view *decoded, size_t count, wc_error_statistics *statistics,
                     wc_histograms *histograms) {
    wc_pairs pairs = {criteria, originals, decoded, statistics, histograms};
    return count ? context->backend->compare(context, &pairs, count) : WC_OK;
}

wc_status wc_encode_alone(wc_context *context, const wc_settings *settings, wc_type type,
                          const uint32_t shape[3], const void *values, void *out, size_t capacity,
                          size_t *size) {
    wc_settings accepted;
    wc_status status = wc_settings_accept(context, settings, &accepted);
    if (status)
        return status;
    wc_grid grid;
    wc_shape field = {type, 3, {shape[0], shape[1], shape[2]}};
    status = context->on_gpu ? WC_ERROR_ARGUMENT : wc_grid_from_chunk(&grid, &field, field.size);
    if (status)
        return wc_fail(context, status, "a chunk needs a CPU context, a known type, and 1 to 2^30 points");

    wc_chunk chunk = {.place = wc_grid_place(&grid, 0), .view = wc_dense_view((void *)values, shape)};
    wc_encoded result = {0};
    status = wc_encode_in_memory(context, &grid, &accepted, true, &chunk,
                                 &(wc_destination){out, capacity, 0, &result});
    *size = result.size;
    return status;
}

static void describe(wc_chunk_info *info, const wc_plan *plan, const wc_model_cache *cache, int version) {
    static const char *const quantizers[] = {"uniform", "lattice", "bits", "fine"};
    *info =
        (wc_chunk_info){.version = version,
                        .type = plan->type,
                        .method = plan->method == WC_RAW ? "raw" : "constant",
                        .quantizer = wc_has_streams(plan->method) ? quantizers[plan->quantizer.kind] : "none",
                        .step = plan->quantizer.step,
                        .streams = (int)plan->streams,
                        .codebook_bytes = cache->size};
    memcpy(info->shape, plan->shape, sizeof info->shape);
    memcpy(info->extent, plan->extent, sizeof info->extent);
    memcpy(info->halo, plan->halo, sizeof info->halo);
    if (wc_has_streams(plan->method))
        wc_method_ops_of(plan->method)->describe(plan, info);
}

typedef struct parsed_header {
    wc_plan plan;
    wc_parts parts;
    wc_model_cache cache;
} parsed_header;

size_t wc_first_chunk_size(const void *bytes, size_t size) {
    parsed_header *read = calloc(1, sizeof *read);
    if (!read)
        return 0;
    fenv_t saved = wc_enter_arithmetic();
    size_t first = wc_frame_size(&read->plan, &read->parts, &read->cache, bytes, size);
    wc_leave_arithmetic(&saved);
    free(read);
    return first > 0 && first < size ? first : size;
}

wc_status wc_inspect_header(wc_context *context, const void *bytes, size_t size, wc_chunk_info *info) {
    parsed_header *read = calloc(1, sizeof *read);
    if (!read)
        return wc_fail_with(context, &wc_no_memory);
    fenv_t saved = wc_enter_arithmetic();
    const wc_error *failure =
        wc_frame_read(&read->plan, &read->parts, &read->cache, bytes, size, WC_BARE_ROWS);
    if (!failure)
        describe(info, &read->plan, &read->cache, ((const uint8_t *)bytes)[2]);
    wc_leave_arithmetic(&saved);
    free(read);
    return failure ? wc_fail_with(context, failure) : WC_OK;
}

wc_status wc_inspect(wc_context *context, const void *bytes, size_t size, wc_chunk_info *info) {
    if (!wc_frame_recognise(bytes, size) && !wc_checksum_holds(bytes, size))
        return wc_fail_with(context, &wc_bad_checksum);
    return wc_inspect_header(context, bytes, size, info);
}

wc_status wc_context_create_serial(wc_simd simd, wc_context **context) {
    *context = calloc(1, sizeof **context);
    wc_status status = *context ? wc_cpu_attach(*context, simd, 1) : WC_ERROR_MEMORY;
    if (status) {
        wc_context_free(*context);
        *context = NULL;
    }
    return status;
}
