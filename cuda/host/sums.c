/* The calls that only read values and add them up: ranges, tails and comparisons. */
#include "device.h"

enum {
    SCAN_BATCH = 4096
};

static uint64_t most_points(const wc_view *views, size_t count) {
    uint64_t most = 1;
    for (size_t number = 0; number < count; number++)
        most = WC_MAX(most, wc_points(views[number].extent));
    return most;
}

typedef struct scan_call {
    wc_type type;
    const wc_validity *validity;
    const wc_view *views;
    wc_range *ranges;
    wc_tails *seen;
} scan_call;

static wc_status start_scan(wc_context *context, wc_queue *queue, void *argument) {
    const scan_call *call = argument;
    size_t views_size = queue->count * sizeof(wc_view);
    size_t size =
        queue->count * sizeof(wc_gpu_range) + (call->seen ? WC_EXTREMES * sizeof(wc_gpu_extremes) : 0);
    wc_status status = wc_queue_reserve(context, queue, views_size + size + WC_GPU_ALIGNMENT, size);
    if (status)
        return status;
    const wc_view *views = wc_queue_put(queue, call->views + queue->first, views_size);
    wc_gpu_range *ranges = wc_queue_on_device(queue, wc_queue_upload(queue, size));
    wc_queue_send(queue);
    wc_launch_scan(queue->stream, call->type, call->validity, views, (unsigned)queue->count,
                   most_points(call->views + queue->first, queue->count), ranges,
                   call->seen ? (wc_gpu_extremes *)(ranges + queue->count) : NULL);
    wc_queue_fetch(queue, ranges, size);
    return WC_OK;
}

static wc_status finish_scan(wc_context *context, wc_queue *queue, void *argument) {
    (void)context;
    const scan_call *call = argument;
    const wc_gpu_range *ranges = queue->result;
    for (size_t number = 0; number < queue->count; number++)
        call->ranges[queue->first + number] = wc_range_from_gpu(ranges + number, call->type);
    if (call->seen)
        wc_add_gpu_extremes(call->seen, (const wc_gpu_extremes *)(ranges + queue->count));
    return WC_OK;
}

wc_status wc_gpu_scan(wc_context *context, wc_type type, const wc_validity *validity, const wc_view *views,
                      size_t count, wc_range *ranges, wc_tails *seen) {
    static wc_step *const steps[] = {start_scan, finish_scan, NULL};
    scan_call call = {type, validity, views, ranges, seen};
    return wc_run_batches(context, count, SCAN_BATCH, steps, &call, NULL);
}

typedef struct tails_call {
    wc_type type;
    const wc_validity *validity;
    const wc_view *views;
    size_t blocks; /* for each view */
    wc_tails *tails;
} tails_call;

static wc_gpu_tails place_tails(const wc_queue *queue, const tails_call *call) {
    wc_tail *tails = (wc_tail *)queue->readback.memory;
    return (wc_gpu_tails){{wc_tail_limit(&call->tails->end[0]), wc_tail_limit(&call->tails->end[1])},
                          (uint8_t *)(tails + 2 * queue->count * call->blocks),
                          tails};
}

static wc_status start_tails(wc_context *context, wc_queue *queue, void *argument) {
    const tails_call *call = argument;
    size_t views_size = queue->count * sizeof(wc_view), ends = 2 * queue->count * call->blocks;
    wc_status status =
        wc_queue_reserve(context, queue, views_size + WC_GPU_ALIGNMENT, ends * (sizeof(wc_tail) + 1));
    if (status)
        return status;
    const wc_view *views = wc_queue_put(queue, call->views + queue->first, views_size);
    wc_gpu_tails found = place_tails(queue, call);
    memset(found.lengths, 0, ends);
    wc_queue_send(queue);
    wc_launch_tails(queue->stream, call->type, call->validity, views, (unsigned)queue->count,
                    (unsigned)call->blocks, &found);
    return WC_OK;
}

static wc_status finish_tails(wc_context *context, wc_queue *queue, void *argument) {
    (void)context;
    const tails_call *call = argument;
    wc_gpu_tails found = place_tails(queue, call);
    for (size_t end = 0; end < 2 * queue->count * call->blocks; end++)
        for (int k = 0; k < found.lengths[end]; k++)
            wc_tail_add(&call->tails->end[end % 2], found.tails[end].value[k], found.tails[end].repeats[k]);
    return WC_OK;
}

wc_status wc_gpu_find_tails(wc_context *context, wc_type type, const wc_validity *validity,
                            const wc_view *views, size_t count, wc_tails *tails) {
    static wc_step *const steps[] = {start_tails, finish_tails, NULL};
    uint64_t most = most_points(views, count);
    tails_call call = {type, validity, views, wc_divide_up(most, WC_TAIL_BLOCK_POINTS), tails};
    return wc_run_batches(context, count, wc_batch_size(most), steps, &call, NULL);
}

static wc_status start_compare(wc_context *context, wc_queue *queue, void *argument) {
    const wc_pairs *call = argument;
    size_t views_size = 2 * queue->count * sizeof(wc_view),
           size = queue->count * WC_COMPARE_BLOCKS * sizeof(wc_error_statistics);
    wc_status status = wc_queue_reserve(context, queue, views_size + sizeof(wc_histograms) + WC_GPU_ALIGNMENT,
                                        WC_MAX(size, sizeof(wc_histograms)));
    if (status)
        return status;
    wc_view *views = wc_queue_upload(queue, views_size);
    for (size_t number = 0; number < queue->count; number++) {
        views[2 * number] = call->originals[queue->first + number];
        views[2 * number + 1] = call->decoded[queue->first + number];
    }
    wc_histograms *counts =
        call->histograms ? wc_queue_on_device(queue, wc_queue_upload(queue, sizeof *counts)) : NULL;
    queue->result = queue->readback.memory;
    wc_queue_send(queue);
    wc_launch_compare(queue->stream, call->criteria, wc_queue_on_device(queue, views), (unsigned)queue->count,
                      queue->result, counts);
    if (counts)
        wc_queue_fetch(queue, counts, sizeof *counts);
    return WC_OK;
}

static wc_status finish_compare(wc_context *context, wc_queue *queue, void *argument) {
    (void)context;
    const wc_pairs *call = argument;
    const wc_error_statistics *part = queue->result;
    if (call->histograms)
        wc_add_sums(call->histograms, queue->result, sizeof *call->histograms);
    for (size_t index = queue->first; !call->histograms && index < queue->first + queue->count; index++) {
        call->statistics[index] = wc_error_statistics_empty();
        for (int block = 0; block < WC_COMPARE_BLOCKS; block++)
            wc_error_statistics_merge(&call->statistics[index], *part++);
    }
    return WC_OK;
}

wc_status wc_gpu_compare(wc_context *context, const wc_pairs *pairs, size_t count) {
    static wc_step *const steps[] = {start_compare, finish_compare, NULL};
    wc_pairs call = *pairs;
    return wc_run_batches(context, count, WC_BATCH_CHUNKS, steps, &call, NULL);
}
