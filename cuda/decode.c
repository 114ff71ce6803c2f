/* From chunks to values. The host reads the headers; the checksums are found beside the decoding, which is
 * safe on any bytes, and have the last word. */
#include "device.h"

#include "codec/classic/script.h"

typedef struct decode_call {
    wc_type type;
    const uint32_t *shape;
    int coarsen;
    const wc_stored *chunks;
    wc_failure *failures;
} decode_call;

/* What the device tells the host about a chunk. */
typedef struct reply {
    uint8_t header[WC_HEADER_BYTES];
    uint32_t bad_checksum, bad_stream;
} reply;

static wc_status fetch_headers(wc_context *context, wc_lane *lane, void *argument) {
    const decode_call *call = argument;
    size_t notes = wc_chunk_notes() + sizeof(wc_gpu_tables) + sizeof(wc_basis) + sizeof(wc_gpu_checksum);
    size_t size = lane->count * sizeof(reply), list = lane->count * sizeof(wc_gpu_piece);
    wc_status status = wc_lane_reserve(context, lane, lane->count * notes, size + list + WC_GPU_ALIGNMENT);
    if (status)
        return status;
    reply *replies = lane->reply = wc_arena_take(&lane->replies, size);
    wc_gpu_piece *pieces = wc_arena_take(&lane->replies, list);
    for (size_t number = 0; number < lane->count; number++) {
        const wc_stored *stored = &call->chunks[lane->first + number];
        pieces[number] = (wc_gpu_piece){replies[number].header, stored->bytes, stored->size};
        replies[number].bad_checksum = replies[number].bad_stream = 0;
    }
    wc_launch_headers(lane->stream, pieces, (unsigned)lane->count);
    return WC_OK;
}

/* `generation` is that of the model of the chunk before, or zero. */
static void describe(wc_gpu *gpu, wc_lane *lane, const decode_call *call, size_t number,
                     uint64_t generation) {
    const wc_stored *stored = &call->chunks[lane->first + number];
    const wc_plan *plan = &lane->plans[number];
    const uint64_t *offset = gpu->parts.offset;
    wc_gpu_chunk *chunk = &lane->chunks[number];
    bool same_model = generation == gpu->cache.generation;
    chunk->view = stored->view;
    chunk->coarsen = call->coarsen;
    chunk->exact = (uint8_t *)stored->bytes + offset[0];
    chunk->damaged = &((reply *)lane->reply)[number].bad_stream;
    wc_visible_extent(plan, call->coarsen, &stored->view, chunk->visible);
    wc_describe_chunk(lane, number, &gpu->cache.model, same_model);
    if (!plan->layout.levels)
        return;
    chunk->finest = wc_layout_level_for(&plan->layout, call->coarsen);
    chunk->tables = same_model ? chunk[-1].tables : wc_describe_tables(lane, &gpu->cache.tables, true);
    if (plan->basis) {
        /* The next header may replace the cache's basis, so the plan keeps the one among the notes. */
        chunk->basis = same_model && chunk[-1].basis ? chunk[-1].basis : wc_describe_basis(lane, plan->basis);
        lane->plans[number].basis = wc_lane_original(lane, chunk->basis);
    }
    chunk->sharp = gpu->cache.tables.sharp;
    wc_gpu_part *parts = wc_describe_parts(lane, chunk, plan);
    for (uint32_t part = 0; part < gpu->parts.count; part++)
        parts[part] = (wc_gpu_part){(uint8_t *)stored->bytes + offset[part], offset[part + 1] - offset[part]};
}

/* A chunk whose header is refused stays all zero, which gives no kernel any work. */
static void read_headers(wc_gpu *gpu, wc_lane *lane, const decode_call *call) {
    lane->chunks = wc_lane_note(lane, lane->count * sizeof *lane->chunks);
    uint64_t generation = 0;
    for (size_t number = 0; number < lane->count; number++) {
        wc_plan *plan = &lane->plans[number];
        wc_failure failure =
            wc_frame_read(plan, &gpu->parts, &gpu->cache, ((reply *)lane->reply)[number].header,
                          call->chunks[lane->first + number].size, WC_GPU_ROWS);
        if (!failure.status)
            failure = wc_frame_match(plan, call->type, call->shape);
        if (!failure.status)
            describe(gpu, lane, call, number, generation);
        call->failures[lane->first + number] = failure;
        lane->chunks[number].type = call->type;
        generation = lane->chunks[number].levels ? gpu->cache.generation : 0;
    }
}

static void place_batch(wc_lane *lane, wc_arena *arena) {
    for (size_t number = 0; number < lane->count; number++) {
        wc_gpu_chunk *chunk = &lane->chunks[number];
        if (chunk->segments)
            chunk->work.mask = wc_arena_take(arena, wc_mask_words(chunk->extent) * sizeof(uint32_t));
        if (chunk->levels)
            wc_place_arrays(arena, chunk, &lane->plans[number], false);
    }
}

static wc_status decode_chunks(wc_context *context, wc_lane *lane, void *argument) {
    const decode_call *call = argument;
    wc_gpu *gpu = context->state;
    read_headers(gpu, lane, call);
    wc_arena counted = {0};
    place_batch(lane, &counted);
    wc_status status = wc_arena_reserve(context, &lane->work, WC_MEMORY_WORK, counted.used);
    if (status)
        return status;
    place_batch(lane, &lane->work);
    for (size_t number = 0; number < lane->count; number++) {
        const wc_gpu_chunk *chunk = &lane->chunks[number];
        if (chunk->method == WC_CLASSIC)
            wc_script_decode(wc_lane_script(lane, (wc_scene){.basis = chunk->basis}, chunk->work.grids),
                             &lane->plans[number], &chunk->work, call->coarsen, &chunk->view);
    }

    wc_gpu_checksum *checksums = wc_lane_note(lane, lane->count * sizeof *checksums);
    size_t longest = 0;
    for (size_t number = 0; number < lane->count; number++) {
        const wc_stored *stored = &call->chunks[lane->first + number];
        checksums[number] = (wc_gpu_checksum){(uint8_t *)stored->bytes, stored->size,
                                              &((reply *)lane->reply)[number].bad_checksum, 0, 0};
        longest = WC_MAX(longest, stored->size);
    }
    wc_gpu_batch batch = wc_lane_batch(context, lane);
    wc_lane_send(lane);
    wc_launch_segments(&batch, true);
    wc_launch_stream_decode(&batch);
    wc_launch_passes(&batch, false);
    if ((status = wc_lane_perform(context, lane, NULL)))
        return status;
    wc_launch_stored_values(&batch);
    wc_launch_checksums(lane->stream, gpu->constants, wc_lane_mirror(lane, checksums), batch.count, longest);
    return WC_OK;
}

static wc_status judge(wc_context *context, wc_lane *lane, void *argument) {
    (void)context;
    const decode_call *call = argument;
    for (size_t number = 0; number < lane->count; number++) {
        const reply *found = (const reply *)lane->reply + number;
        if (wc_frame_recognise(found->header, call->chunks[lane->first + number].size).status)
            continue;
        if (found->bad_checksum || found->bad_stream)
            call->failures[lane->first + number] = found->bad_checksum ? wc_bad_checksum : wc_bad_stream;
    }
    return WC_OK;
}

wc_status wc_gpu_decode(wc_context *context, wc_type type, const uint32_t shape[3], int coarsen,
                        const wc_stored *chunks, size_t count, wc_failure *failures) {
    static wc_step *const steps[] = {fetch_headers, decode_chunks, judge, NULL};
    decode_call call = {type, shape, coarsen, chunks, failures};
    return wc_run_batches(context, count, wc_batch_size(wc_points(shape)), steps, &call, NULL);
}
