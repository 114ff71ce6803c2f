/* From chunks to values. The host reads the headers; the checksums are found beside the decoding, which is
 * safe on any bytes, and have the last word. */
#include "device.h"

enum {
    FEW_CHUNKS = 32 /* the host reads more headers than these for longer than their streams take */
};

typedef struct decode_call {
    wc_type type;
    const uint32_t *shape;
    int coarsen;
    const wc_stored *chunks;
    size_t count;
    const wc_error **failures;
} decode_call;

/* What the device tells the host about a chunk. */
typedef struct chunk_readback {
    uint8_t header[WC_HEADER_BYTES];
    uint32_t bad_checksum, bad_stream;
} chunk_readback;

static wc_status fetch_headers(wc_context *context, wc_queue *queue, void *argument) {
    const decode_call *call = argument;
    size_t upload = wc_chunk_upload_size() + sizeof(wc_gpu_checksum);
    size_t size = queue->count * sizeof(chunk_readback), list = queue->count * sizeof(wc_gpu_piece);
    wc_status status =
        wc_queue_reserve(context, queue, queue->count * upload, size + list + WC_GPU_ALIGNMENT);
    if (status)
        return status;
    chunk_readback *readback = queue->result = wc_arena_take(&queue->readback, size);
    wc_gpu_piece *pieces = wc_arena_take(&queue->readback, list);
    for (size_t number = 0; number < queue->count; number++) {
        const wc_stored *stored = &call->chunks[queue->first + number];
        pieces[number] = (wc_gpu_piece){readback[number].header, stored->bytes, stored->size};
        readback[number].bad_checksum = readback[number].bad_stream = 0;
    }
    wc_launch_headers(queue->stream, pieces, (unsigned)queue->count);
    return WC_OK;
}

/* `generation` is that of the model of the chunk before, or zero. */
static void describe(wc_gpu *gpu, wc_queue *queue, const decode_call *call, size_t number,
                     uint64_t generation) {
    const wc_stored *stored = &call->chunks[queue->first + number];
    const wc_plan *plan = &queue->plans[number];
    const uint64_t *offset = gpu->parts.offset;
    wc_gpu_chunk *chunk = &queue->chunks[number];
    bool same_model = generation == gpu->cache.generation;
    chunk->view = stored->view;
    chunk->coarsen = call->coarsen;
    chunk->exact = (uint8_t *)stored->bytes + offset[0];
    chunk->damaged = &((chunk_readback *)queue->result)[number].bad_stream;
    wc_visible_extent(plan, call->coarsen, &stored->view, chunk->visible);
    wc_describe_chunk(queue, number, &gpu->cache.model, same_model);
    if (!wc_has_streams(plan->method))
        return;
    chunk->finest = wc_layout_level_for(&plan->layout, call->coarsen);
    wc_describe_tables(queue, number, &gpu->cache.tables, same_model && generation ? chunk - 1 : NULL, true);
    wc_gpu_part *parts = wc_describe_parts(queue, chunk, plan);
    for (uint32_t part = 0; part < gpu->parts.count; part++)
        parts[part] = (wc_gpu_part){(uint8_t *)stored->bytes + offset[part], offset[part + 1] - offset[part]};
}

/* A chunk whose header is refused stays all zero, which gives no kernel any work. */
static void read_headers(wc_gpu *gpu, wc_queue *queue, const decode_call *call) {
    queue->chunks = wc_queue_upload(queue, queue->count * sizeof *queue->chunks);
    uint64_t generation = 0;
    for (size_t number = 0; number < queue->count; number++) {
        wc_plan *plan = &queue->plans[number];
        const wc_error *failure =
            wc_frame_read(plan, &gpu->parts, &gpu->cache, ((chunk_readback *)queue->result)[number].header,
                          call->chunks[queue->first + number].size, WC_GPU_ROWS);
        if (!failure)
            failure = wc_frame_match(plan, call->type, call->shape);
        if (!failure)
            describe(gpu, queue, call, number, generation);
        call->failures[queue->first + number] = failure;
        queue->chunks[number].type = call->type;
        generation = queue->chunks[number].levels ? gpu->cache.generation : 0;
    }
}

static void place_batch(wc_queue *queue, wc_arena *arena) {
    for (size_t number = 0; number < queue->count; number++) {
        wc_gpu_chunk *chunk = &queue->chunks[number];
        if (chunk->segments)
            chunk->work.mask = wc_arena_take(arena, wc_mask_words(chunk->extent) * sizeof(uint32_t));
        if (wc_has_streams(chunk->method))
            wc_place_arrays(arena, chunk, &queue->plans[number], false);
    }
}

static bool is_last(const decode_call *call, const wc_queue *queue) {
    return queue->first + queue->count == call->count;
}

static wc_status restore_values(wc_context *context, wc_queue *queue, void *argument) {
    wc_gpu_batch batch = wc_queue_batch(context, queue);
    wc_status status = wc_launch_methods(context, queue, false);
    if (status)
        return status;
    wc_launch_stored_values(&batch);
    uint64_t longest = 0;
    for (size_t number = 0; number < queue->count; number++)
        longest = WC_MAX(longest, queue->checksums[number].size);
    /* No later batch would hide the last one's checksums. */
    bool beside = is_last(argument, queue);
    wc_launch_checksums(beside ? queue->beside : queue->stream, batch.constants,
                        wc_queue_on_device(queue, queue->checksums), batch.count, longest);
    if (beside)
        wc_queue_follow(queue, queue->stream, queue->beside);
    return WC_OK;
}

/* Streams are slow and take little of the GPU, so those of all batches start before any transform. */
static wc_status decode_streams(wc_context *context, wc_queue *queue, void *argument) {
    const decode_call *call = argument;
    wc_gpu *gpu = context->state;
    read_headers(gpu, queue, call);
    wc_arena counted = {0};
    place_batch(queue, &counted);
    wc_status status = wc_arena_reserve(context, &queue->work, WC_MEMORY_WORK, counted.used);
    if (status)
        return status;
    place_batch(queue, &queue->work);
    wc_prepare_methods(queue, NULL);
    wc_gpu_checksum *checksums = queue->checksums = wc_queue_upload(queue, queue->count * sizeof *checksums);
    for (size_t number = 0; number < queue->count; number++) {
        const wc_stored *stored = &call->chunks[queue->first + number];
        queue->follows_on |= queue->chunks[number].streams > 0 && queue->count <= FEW_CHUNKS;
        checksums[number] = (wc_gpu_checksum){(uint8_t *)stored->bytes, stored->size,
                                              &((chunk_readback *)queue->result)[number].bad_checksum, 0, 0};
    }
    wc_gpu_batch batch = wc_queue_batch(context, queue);
    wc_queue_send(queue);
    if (is_last(call, queue))
        wc_queue_follow(queue, queue->beside, queue->stream);
    wc_launch_segments(&batch, true);
    wc_launch_stream_decode(&batch);
    if (queue->follows_on)
        return WC_OK;
    queue->step++;
    return restore_values(context, queue, argument);
}

static wc_status judge(wc_context *context, wc_queue *queue, void *argument) {
    (void)context;
    const decode_call *call = argument;
    for (size_t number = 0; number < queue->count; number++) {
        const chunk_readback *found = (const chunk_readback *)queue->result + number;
        if (wc_frame_recognise(found->header, call->chunks[queue->first + number].size))
            continue;
        if (found->bad_checksum || found->bad_stream)
            call->failures[queue->first + number] = found->bad_checksum ? &wc_bad_checksum : &wc_bad_stream;
    }
    return WC_OK;
}

wc_status wc_gpu_decode(wc_context *context, wc_type type, const uint32_t shape[3], int coarsen,
                        const wc_stored *chunks, size_t count, const wc_error **failures) {
    static wc_step *const steps[] = {fetch_headers, decode_streams, restore_values, judge, NULL};
    decode_call call = {type, shape, coarsen, chunks, count, failures};
    return wc_run_batches(context, count, wc_batch_size(wc_points(shape)), steps, &call, NULL);
}
