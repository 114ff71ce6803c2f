/* From values to histograms or to chunks. Between the steps the host decides what the CPU would. */
#include "device.h"

#include "codec/classic/script.h"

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
static void place_batch(wc_lane *lane, wc_arena *arena, size_t *measured, size_t *cleared) {
    for (size_t number = 0; number < lane->count; number++)
        lane->chunks[number].measures = wc_arena_take(arena, measures_size(&lane->plans[number]));
    *measured = arena->used;
    for (size_t number = 0; number < lane->count; number++)
        if (lane->plans[number].layout.levels)
            lane->chunks[number].work.mask =
                wc_arena_take(arena, wc_mask_words(lane->plans[number].extent) * sizeof(uint32_t));
    *cleared = arena->used;
    for (size_t number = 0; number < lane->count; number++)
        if (lane->plans[number].layout.levels)
            wc_place_arrays(arena, &lane->chunks[number], &lane->plans[number], true);
}

static void write_scripts(wc_lane *lane, const encode_call *call) {
    const wc_basis *basis = NULL;
    for (size_t number = 0; number < lane->count; number++) {
        const wc_gpu_chunk *chunk = &lane->chunks[number];
        if (chunk->method != WC_CLASSIC)
            continue;
        basis = basis ? basis : wc_describe_basis(lane, &call->codebook->basis);
        wc_scene scene = {.basis = basis, .mask = chunk->work.mask, .measures = chunk->measures};
        wc_script_encode(wc_lane_script(lane, scene, chunk->work.grids), &lane->plans[number],
                         &call->jobs[lane->first + number], &chunk->work);
    }
}

static wc_status analyse(wc_context *context, wc_lane *lane, void *argument) {
    const encode_call *call = argument;
    size_t notes = wc_chunk_notes() + WC_HEADER_BYTES + (WC_MAX_PARTS + 2) * sizeof(wc_gpu_piece) +
                   sizeof(wc_gpu_checksum);
    size_t replies = sizeof(wc_measures) + WC_MAX_PARTS * sizeof(uint64_t) + 2 * (size_t)WC_GPU_ALIGNMENT;
    wc_status status = wc_lane_reserve(
        context, lane, lane->count * notes + sizeof(wc_gpu_tables) + sizeof(wc_basis) + sizeof(wc_histogram),
        lane->count * replies + sizeof(wc_histogram));
    if (status)
        return status;
    lane->chunks = wc_lane_note(lane, lane->count * sizeof *lane->chunks);
    for (size_t number = 0; number < lane->count; number++) {
        const wc_chunk_job *job = &call->jobs[lane->first + number];
        wc_plan_start(&lane->plans[number], call->codebook, job, WC_GPU_ROWS);
        lane->chunks[number].view = job->view;
        wc_describe_chunk(lane, number, &call->codebook->model, true);
    }
    wc_arena counted = {0};
    size_t measured, cleared;
    place_batch(lane, &counted, &measured, &cleared);
    if ((status = wc_arena_reserve(context, &lane->work, WC_MEMORY_WORK, counted.used)))
        return status;
    place_batch(lane, &lane->work, &measured, &cleared);
    write_scripts(lane, call);

    wc_gpu_batch batch = wc_lane_batch(context, lane);
    wc_lane_send(lane);
    cudaMemsetAsync(lane->work.memory, 0, cleared, lane->stream);
    wc_launch_passes(&batch, true);
    if ((status = wc_lane_perform(context, lane, NULL)))
        return status;
    wc_launch_measure(&batch);
    wc_lane_fetch(lane, lane->work.memory, measured);
    return WC_OK;
}

static const wc_measures *measures_of(const wc_lane *lane, size_t number) {
    return (const wc_measures *)(lane->replies.memory +
                                 ((char *)lane->chunks[number].measures - lane->work.memory));
}

/* Starts a second description of the batch, since the first has been sent. */
static void finish_plans(wc_lane *lane, const wc_codebook *codebook) {
    size_t size = lane->count * sizeof *lane->chunks;
    lane->chunks = memcpy(wc_lane_note(lane, size), lane->chunks, size);
    for (size_t number = 0; number < lane->count; number++) {
        wc_plan *plan = &lane->plans[number];
        if (plan->layout.levels)
            wc_plan_finish(plan, codebook, measures_of(lane, number));
        lane->chunks[number].wide_levels = plan->method == WC_FITTED && plan->quantizer.wide
                                               ? UINT64_MAX
                                               : measures_of(lane, number)->wide_levels;
    }
}

static wc_status start_tally(wc_context *context, wc_lane *lane, void *argument) {
    const encode_call *call = argument;
    finish_plans(lane, call->codebook);
    for (size_t number = 0; number < lane->count; number++) {
        const wc_plan *plan = &lane->plans[number];
        wc_describe_parts(lane, &lane->chunks[number], plan);
        wc_add_squares(&call->histogram->squares, &measures_of(lane, number)->squares);
        for (int index = 0; index < plan->layout.levels; index++)
            call->histogram->thinned += wc_group_stride(&plan->layout.level[index]) > 1;
    }
    wc_histogram *sums = wc_lane_mirror(lane, wc_lane_note(lane, sizeof *sums));
    wc_gpu_batch batch = wc_lane_batch(context, lane);
    wc_lane_send(lane);
    wc_launch_tally(&batch, sums);
    wc_lane_fetch(lane, sums, sizeof *sums);
    return WC_OK;
}

static wc_status finish_tally(wc_context *context, wc_lane *lane, void *argument) {
    (void)context;
    wc_add_sums(((const encode_call *)argument)->histogram, lane->reply, sizeof(wc_histogram));
    return WC_OK;
}

wc_status wc_gpu_tally(wc_context *context, const wc_codebook *codebook, const wc_chunk_job *jobs,
                       size_t count, wc_histogram *histogram) {
    static wc_step *const steps[] = {analyse, start_tally, finish_tally, NULL};
    encode_call call = {.codebook = codebook, .jobs = jobs, .histogram = histogram};
    return wc_run_batches(context, count, wc_batch_size(wc_points(codebook->shape)), steps, &call, NULL);
}

static wc_status code_parts(wc_context *context, wc_lane *lane, void *argument) {
    const wc_codebook *codebook = ((const encode_call *)argument)->codebook;
    finish_plans(lane, codebook);
    const wc_gpu_tables *tables = wc_describe_tables(lane, &codebook->tables, false);
    for (size_t number = 0; number < lane->count; number++) {
        const wc_plan *plan = &lane->plans[number];
        wc_gpu_chunk *chunk = &lane->chunks[number];
        wc_gpu_part *parts = wc_describe_parts(lane, chunk, plan);
        uint8_t *room = chunk->work.grids;
        for (uint32_t part = 0; part < plan->streams + plan->segments; room += parts[part++].size)
            parts[part] = (wc_gpu_part){room, part < plan->streams ? wc_stream_capacity(plan, part)
                                                                   : wc_segment_capacity(plan)};
        chunk->tables = tables;
        chunk->sharp = codebook->tables.sharp;
        chunk->sizes = wc_arena_take(&lane->replies, (plan->streams + plan->segments) * sizeof *chunk->sizes);
    }
    wc_gpu_batch batch = wc_lane_batch(context, lane);
    wc_lane_send(lane);
    wc_launch_stream_encode(&batch);
    wc_launch_segments(&batch, false);
    return WC_OK;
}

/* The copies that assemble a batch's chunks. */
typedef struct packing {
    wc_gpu_piece *pieces;
    unsigned count;
    uint64_t longest;
} packing;

static void add_piece(packing *list, uint8_t *to, const uint8_t *from, uint64_t size) {
    list->pieces[list->count] = (wc_gpu_piece){NULL, from, size};
    list->pieces[list->count].to = to;
    list->count += size > 0;
    list->longest = WC_MAX(list->longest, size);
}

static void pack_chunk(wc_lane *lane, size_t number, const wc_parts *parts, const uint8_t *header,
                       uint8_t *out, packing *list) {
    const wc_gpu_chunk *chunk = &lane->chunks[number];
    const wc_plan *plan = &lane->plans[number];
    const uint64_t *offset = parts->offset;
    /* The zero after the header serves to make the size even. */
    const uint8_t *sent = wc_lane_mirror(lane, memcpy(wc_lane_note(lane, offset[0] + 8), header, offset[0]));
    add_piece(list, out, sent, offset[0]);
    add_piece(list, out + offset[parts->count], sent + offset[0], offset[parts->count] % 2);
    if (plan->method == WC_RAW) {
        wc_view dense = wc_dense_view(out + offset[0], plan->extent);
        wc_view decoded = wc_dense_view(chunk->work.decoded, plan->extent);
        wc_launch_copy_view(lane->stream, &dense, wc_is_seamless(plan) ? &decoded : &chunk->view,
                            wc_type_size(plan->type));
        return;
    }
    const wc_gpu_part *rooms = wc_lane_original(lane, chunk->parts);
    for (uint32_t part = 0; part < parts->count; part++) {
        uint64_t size = offset[part + 1] - offset[part];
        add_piece(list, out + offset[part],
                  rooms[part].bytes + (part < plan->streams ? rooms[part].size - size : 0), size);
    }
}

static wc_status pack(wc_context *context, wc_lane *lane, void *argument) {
    encode_call *call = argument;
    wc_gpu *gpu = context->state;
    size_t pieces = 0, longest = 0;
    for (size_t number = 0; number < lane->count; number++)
        pieces += lane->chunks[number].streams + lane->chunks[number].segments + 2;
    packing list = {.pieces = wc_lane_note(lane, pieces * sizeof(wc_gpu_piece))};
    wc_gpu_checksum *checksums = wc_lane_note(lane, lane->count * sizeof *checksums);
    for (size_t number = 0; number < lane->count; number++) {
        wc_plan *plan = &lane->plans[number];
        const wc_measures *measures = measures_of(lane, number);
        uint8_t header[WC_HEADER_BYTES];
        size_t size = wc_frame_write(plan, call->codebook, lane->chunks[number].sizes, header, &gpu->parts);
        if (size > call->capacity - call->used)
            return wc_fail_capacity(context, call->capacity);
        if (call->out) {
            pack_chunk(lane, number, &gpu->parts, header, call->out + call->used, &list);
            checksums[number] = (wc_gpu_checksum){.bytes = call->out + call->used, .size = size};
        }
        call->results[lane->first + number] = wc_plan_result(plan, measures, measures->exact, size);
        call->results[lane->first + number].offset = call->used;
        call->used += size;
        longest = WC_MAX(longest, size);
    }
    if (!call->out)
        return WC_OK;
    wc_lane_send(lane);
    wc_launch_pieces(lane->stream, wc_lane_mirror(lane, list.pieces), list.count, list.longest);
    wc_launch_checksums(lane->stream, gpu->constants, wc_lane_mirror(lane, checksums), (unsigned)lane->count,
                        longest);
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
