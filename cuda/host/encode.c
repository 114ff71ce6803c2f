/* From values to histograms or to chunks. Between the steps the host decides what the CPU would. */
#include "device.h"

typedef struct encode_call {
    const wc_codebook *codebook;
    const wc_chunk_job *jobs;
    wc_histogram *histogram;
    uint8_t *out;
    size_t capacity, used;
    wc_encoded *results;
} encode_call;

static size_t measures_size(const wc_plan *plan) {
    return offsetof(wc_measures, band) + (size_t)plan->layout.levels * sizeof(wc_band_sums[WC_MAX_BANDS]);
}

/* The measures come first and the masks next, so that one call clears both and one fetches the first. */
static void place_batch(wc_queue *queue, wc_arena *arena, size_t *measured, size_t *cleared) {
    for (size_t number = 0; number < queue->count; number++) {
        const wc_plan *plan = &queue->plans[number];
        queue->chunks[number].measures = wc_arena_take(arena, measures_size(plan));
        if (wc_has_streams(plan->method) && wc_method_ops_of(plan->method)->has_own_tables)
            queue->chunks[number].result = wc_arena_take(arena, sizeof(wc_phased_result));
    }
    *measured = arena->used;
    for (size_t number = 0; number < queue->count; number++)
        if (wc_has_streams(queue->plans[number].method))
            queue->chunks[number].work.mask =
                wc_arena_take(arena, wc_mask_words(queue->plans[number].extent) * sizeof(uint32_t));
    *cleared = arena->used;
    for (size_t number = 0; number < queue->count; number++)
        if (wc_has_streams(queue->plans[number].method))
            wc_place_arrays(arena, &queue->chunks[number], &queue->plans[number], true);
}

static wc_status analyse(wc_context *context, wc_queue *queue, void *argument) {
    const encode_call *call = argument;
    size_t upload = wc_chunk_upload_size() + WC_HEADER_BYTES + (WC_MAX_PARTS + 2) * sizeof(wc_gpu_piece) +
                    sizeof(wc_gpu_checksum) + WC_GPU_ALIGNMENT;
    size_t readback = sizeof(wc_measures) + sizeof(wc_phased_result) + WC_MAX_PARTS * sizeof(uint64_t) +
                      3 * (size_t)WC_GPU_ALIGNMENT;
    wc_status status = wc_queue_reserve(context, queue, queue->count * upload + sizeof(wc_histogram),
                                        queue->count * readback + sizeof(wc_histogram));
    if (status)
        return status;
    queue->chunks = wc_queue_upload(queue, queue->count * sizeof *queue->chunks);
    for (size_t number = 0; number < queue->count; number++) {
        const wc_chunk_job *job = &call->jobs[queue->first + number];
        wc_plan_start(&queue->plans[number], call->codebook, job, WC_GPU_ROWS);
        queue->chunks[number].view = job->view;
        wc_describe_chunk(queue, number, &call->codebook->model, true);
        queue->chunks[number].sums_errors =
            (call->histogram || call->codebook->most_mean_error > 0) && job->quantizer.kind != WC_BITS;
    }
    wc_arena counted = {0};
    size_t measured, cleared;
    place_batch(queue, &counted, &measured, &cleared);
    if ((status = wc_arena_reserve(context, &queue->work, WC_MEMORY_WORK, counted.used)))
        return status;
    place_batch(queue, &queue->work, &measured, &cleared);
    wc_prepare_methods(queue, call->jobs + queue->first);

    wc_gpu_batch batch = wc_queue_batch(context, queue);
    wc_queue_send(queue);
    cudaMemsetAsync(queue->work.memory, 0, cleared, queue->stream);
    if ((status = wc_launch_methods(context, queue, true)))
        return status;
    wc_launch_measure(&batch);
    wc_queue_fetch(queue, queue->work.memory, measured);
    return WC_OK;
}

static const void *fetched(const wc_queue *queue, const void *on_device) {
    return queue->readback.memory + ((const char *)on_device - queue->work.memory);
}

const wc_measures *wc_queue_measures(const wc_queue *queue, size_t number) {
    return fetched(queue, queue->chunks[number].measures);
}

/* Starts a second description of the batch, since the first has been sent. */
static void finish_plans(wc_queue *queue, const wc_codebook *codebook) {
    size_t size = queue->count * sizeof *queue->chunks;
    queue->chunks = memcpy(wc_queue_upload(queue, size), queue->chunks, size);
    for (size_t number = 0; number < queue->count; number++) {
        wc_plan *plan = &queue->plans[number];
        if (queue->chunks[number].result)
            plan->phased = *(const wc_phased_result *)fetched(queue, queue->chunks[number].result);
        if (wc_has_streams(plan->method))
            wc_plan_finish(plan, codebook, wc_queue_measures(queue, number));
        queue->chunks[number].wide_levels |= wc_queue_measures(queue, number)->wide_levels;
    }
}

static wc_status start_count(wc_context *context, wc_queue *queue, void *argument) {
    const encode_call *call = argument;
    finish_plans(queue, call->codebook);
    for (size_t number = 0; number < queue->count; number++) {
        const wc_plan *plan = &queue->plans[number];
        wc_describe_parts(queue, &queue->chunks[number], plan);
        wc_add_squares(&call->histogram->squares, &wc_queue_measures(queue, number)->squares);
        call->histogram->error_sum += wc_queue_measures(queue, number)->error_sum;
        for (int index = 0; index < plan->layout.levels; index++)
            call->histogram->thinned += wc_group_stride(&plan->layout.level[index]) > 1;
    }
    wc_histogram *sums = wc_queue_on_device(queue, wc_queue_upload(queue, sizeof *sums));
    wc_gpu_batch batch = wc_queue_batch(context, queue);
    wc_queue_send(queue);
    wc_launch_token_count(&batch, sums);
    wc_queue_fetch(queue, sums, sizeof *sums);
    return WC_OK;
}

static wc_status finish_count(wc_context *context, wc_queue *queue, void *argument) {
    (void)context;
    wc_add_sums(((const encode_call *)argument)->histogram, queue->result, sizeof(wc_histogram));
    return WC_OK;
}

wc_status wc_gpu_count_tokens(wc_context *context, const wc_codebook *codebook, const wc_chunk_job *jobs,
                              size_t count, wc_histogram *histogram) {
    static wc_step *const steps[] = {analyse, start_count, finish_count, NULL};
    encode_call call = {.codebook = codebook, .jobs = jobs, .histogram = histogram};
    return wc_run_batches(context, count, wc_batch_size(wc_points(codebook->shape)), steps, &call, NULL);
}

static void place_parts(wc_queue *queue, size_t number) {
    const wc_plan *plan = &queue->plans[number];
    wc_gpu_chunk *chunk = &queue->chunks[number];
    wc_gpu_part *parts = wc_describe_parts(queue, chunk, plan);
    chunk->sizes = wc_arena_take(&queue->readback, wc_part_count(plan) * sizeof *chunk->sizes);
    uint8_t *room = chunk->work.grids;
    for (uint32_t part = plan->streams - chunk->streams; part < plan->streams + plan->segments;
         room += parts[part++].size)
        parts[part] = (wc_gpu_part){room, part < plan->streams ? wc_stream_capacity(plan, part)
                                                               : wc_segment_capacity(plan)};
    if (wc_has_streams(plan->method) && !wc_has_bands(plan->method))
        wc_gpu_method_of(plan->method)->place_own_parts(queue, number, parts);
}

static wc_status code_parts(wc_context *context, wc_queue *queue, void *argument) {
    const wc_codebook *codebook = ((const encode_call *)argument)->codebook;
    finish_plans(queue, codebook);
    const wc_gpu_chunk *with_tables = NULL;
    size_t streams = 0, segments = 0;
    for (size_t number = 0; number < queue->count; number++) {
        place_parts(queue, number);
        streams += queue->plans[number].streams;
        segments += queue->plans[number].segments;
        if (wc_has_streams(queue->plans[number].method))
            wc_describe_tables(queue, number, &codebook->tables, with_tables, false);
        with_tables = wc_has_bands(queue->plans[number].method) ? &queue->chunks[number] : with_tables;
    }
    if (!streams && !segments)
        return WC_OK;
    wc_gpu_batch batch = wc_queue_batch(context, queue);
    wc_queue_send(queue);
    /* Masks take long, but little of the GPU. */
    wc_gpu_batch masks = batch;
    masks.stream = queue->beside;
    if (segments)
        wc_queue_follow(queue, queue->beside, queue->stream);
    wc_launch_segments(&masks, false);
    wc_launch_stream_encode(&batch);
    for (wc_method method = WC_FIRST_METHOD; method < WC_METHOD_END; method++)
        if (wc_gpu_method_of(method)->launch_own_streams)
            wc_gpu_method_of(method)->launch_own_streams(context, queue);
    if (segments)
        wc_queue_follow(queue, queue->stream, queue->beside);
    return WC_OK;
}

/* Lists the copies that assemble a batch's chunks, to be launched together. */
typedef struct packing {
    wc_chunk_writer writer;
    wc_queue *queue;
    const encode_call *call;
    wc_gpu_piece *pieces;
    wc_gpu_checksum *checksums;
    uint8_t **sides; /* where each chunk's goes, if its method gathers it */
    size_t number;   /* of the chunk in hand */
    unsigned piece_count, chunk_count;
    uint64_t longest_piece, longest_chunk;
} packing;

static uint8_t *reserve(wc_chunk_writer *writer, size_t size) {
    const encode_call *call = ((packing *)writer)->call;
    return call->out && size <= call->capacity - call->used ? call->out + call->used : NULL;
}

static void copy(wc_chunk_writer *writer, uint8_t *to, const uint8_t *from, size_t size) {
    packing *self = (packing *)writer;
    if (!from) {
        self->sides[self->number] = to;
        return;
    }
    self->pieces[self->piece_count] = (wc_gpu_piece){NULL, from, size};
    self->pieces[self->piece_count].to = to;
    self->piece_count += size > 0;
    self->longest_piece = WC_MAX(self->longest_piece, size);
}

/* The kernel reads whole words, and so a little past the end. */
static void copy_from_host(wc_chunk_writer *writer, uint8_t *to, const uint8_t *from, size_t size) {
    wc_queue *queue = ((packing *)writer)->queue;
    copy(writer, to, wc_queue_on_device(queue, memcpy(wc_queue_upload(queue, size + 8), from, size)), size);
}

static void copy_view(wc_chunk_writer *writer, const wc_view *to, const wc_view *from, size_t value_size) {
    wc_launch_copy_view(((packing *)writer)->queue->stream, to, from, value_size);
}

static void seal(wc_chunk_writer *writer, uint8_t *chunk, size_t size) {
    packing *self = (packing *)writer;
    self->checksums[self->chunk_count].bytes = chunk;
    self->checksums[self->chunk_count++].size = size;
    self->longest_chunk = WC_MAX(self->longest_chunk, size);
}

static wc_encoded pack_chunk(packing *self, size_t number) {
    const wc_gpu_chunk *chunk = &self->queue->chunks[number];
    const wc_gpu_part *rooms = wc_queue_on_host(self->queue, chunk->parts);
    const uint8_t *parts[WC_MAX_PARTS];
    /* A stream is written backwards from the end of its room. */
    for (uint32_t part = 0; part < wc_part_count(&self->queue->plans[number]); part++)
        parts[part] = part < chunk->first_segment ? rooms[part].bytes + rooms[part].size - chunk->sizes[part]
                                                  : rooms[part].bytes;
    self->number = number;
    const wc_measures *measures = wc_queue_measures(self->queue, number);
    wc_coded_chunk coded = {
        &self->queue->plans[number], measures, measures->exact, chunk->sizes, parts, &chunk->view,
        chunk->work.decoded};
    return wc_assemble_chunk(self->call->codebook, &coded, &self->writer);
}

static wc_status pack(wc_context *context, wc_queue *queue, void *argument) {
    encode_call *call = argument;
    size_t pieces = 0;
    for (size_t number = 0; number < queue->count; number++)
        pieces += wc_part_count(&queue->plans[number]) + 2;
    packing list = {.writer = {reserve, copy_from_host, copy, copy_view, seal}, .queue = queue, .call = call};
    list.pieces = wc_queue_upload(queue, pieces * sizeof *list.pieces);
    list.sides = (uint8_t **)wc_queue_upload(queue, queue->count * sizeof *list.sides);
    list.checksums = wc_queue_upload(queue, queue->count * sizeof *list.checksums);
    for (size_t number = 0; number < queue->count; number++) {
        wc_encoded *result = &call->results[queue->first + number];
        *result = pack_chunk(&list, number);
        if (result->size > call->capacity - call->used)
            return wc_fail_capacity(context, call->capacity);
        result->offset = call->used;
        call->used += result->size;
    }
    if (!call->out)
        return WC_OK;
    wc_queue_send(queue);
    wc_launch_pieces(queue->stream, wc_queue_on_device(queue, list.pieces), list.piece_count,
                     list.longest_piece);
    for (wc_method method = WC_FIRST_METHOD; method < WC_METHOD_END; method++)
        if (wc_gpu_method_of(method)->gather_sides)
            wc_gpu_method_of(method)->gather_sides(context, queue,
                                                   (uint8_t **)wc_queue_on_device(queue, (void *)list.sides));
    wc_launch_checksums(queue->stream, ((wc_gpu *)context->state)->constants,
                        wc_queue_on_device(queue, list.checksums), list.chunk_count, list.longest_chunk);
    return WC_OK;
}

wc_status wc_gpu_encode(wc_context *context, const wc_codebook *codebook, const wc_pending *pending,
                        const wc_chunk_job *jobs, size_t count, uint8_t *out, size_t capacity,
                        wc_encoded *results) {
    static wc_step *const steps[] = {analyse, code_parts, pack, NULL};
    encode_call call = {.codebook = codebook, .jobs = jobs, .capacity = capacity, .results = results};
    call.out = out;
    return wc_run_batches(context, count, wc_batch_size(wc_points(codebook->shape)), steps, &call, pending);
}
