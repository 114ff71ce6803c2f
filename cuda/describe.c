/* Turns plans into what kernels read, and gives chunks their arrays. */
#include "device.h"

size_t wc_chunk_notes(void) {
    return 2 * sizeof(wc_gpu_chunk) +
           WC_MAX_LEVELS * (sizeof(wc_level) + sizeof(wc_level_weights) + sizeof(wc_scales)) +
           WC_MAX_PARTS * sizeof(wc_gpu_part) + sizeof(wc_scene) + WC_GPU_ALIGNMENT;
}

static bool same_axes(const wc_chunk_layout *a, const wc_chunk_layout *b) {
    bool same = a->levels <= b->levels;
    for (int index = 0; same && index + 1 < a->levels; index++)
        same = a->level[index].axes == b->level[index].axes;
    return same;
}

static const wc_level_weights *describe_weights(wc_lane *lane, const wc_chunk_layout *layout,
                                                const wc_model *model) {
    wc_level_weights *weights = wc_lane_note(lane, (size_t)layout->levels * sizeof *weights);
    for (int index = 0; index + 1 < layout->levels; index++)
        for (int band = 0; band < layout->level[index].bands; band++)
            wc_model_weights(model, index, layout->level[index].axes, band, weights[index][band]);
    return wc_lane_mirror(lane, weights);
}

void wc_describe_chunk(wc_lane *lane, size_t number, const wc_model *model, bool same_model) {
    const wc_plan *plan = &lane->plans[number];
    const wc_chunk_layout *layout = &plan->layout;
    wc_gpu_chunk *chunk = &lane->chunks[number];
    chunk->type = plan->type;
    chunk->method = plan->method;
    chunk->quantizer = plan->quantizer;
    chunk->padding = plan->padding;
    chunk->constant = plan->constant;
    memcpy(chunk->extent, plan->extent, sizeof chunk->extent);
    if (!layout->levels)
        return;

    size_t size = (size_t)layout->levels * sizeof(wc_level);
    chunk->level = wc_lane_mirror(lane, memcpy(wc_lane_note(lane, size), layout->level, size));
    chunk->levels = chunk->top = layout->levels;
    chunk->error_scale = plan->error_scale;
    if (plan->method == WC_CLASSIC)
        return;
    while (chunk->top && wc_band_slots(&layout->level[chunk->top - 1]) <= WC_TOP_CELLS)
        chunk->top--;
    chunk->plain = plan->quantizer.kind == WC_UNIFORM && !wc_is_integer(plan->type) &&
                   plan->quantizer.fill_count <= 1 && !chunk->coarsen && plan->error_scale == 0;
    if (same_model && number && chunk[-1].weights && same_axes(layout, &plan[-1].layout))
        chunk->weights = chunk[-1].weights;
    else if (model)
        chunk->weights = describe_weights(lane, layout, model);
}

wc_gpu_part *wc_describe_parts(wc_lane *lane, wc_gpu_chunk *chunk, const wc_plan *plan) {
    size_t size = (size_t)plan->layout.levels * sizeof(wc_scales);
    chunk->scales = wc_lane_mirror(lane, memcpy(wc_lane_note(lane, size), plan->scales, size));
    chunk->streams = plan->streams;
    chunk->stream_groups = plan->stream_groups;
    chunk->segments = plan->segments;
    chunk->segment_words = plan->segment_words;
    wc_gpu_part *parts = wc_lane_note(lane, (plan->streams + plan->segments) * sizeof *parts);
    chunk->parts = wc_lane_mirror(lane, parts);
    return parts;
}

const wc_gpu_tables *wc_describe_tables(wc_lane *lane, const wc_tables *tables, bool decoding) {
    wc_gpu_tables *copy = wc_lane_note(lane, decoding ? sizeof *copy : sizeof copy->entry);
    memcpy(copy->entry, tables->entry, sizeof copy->entry);
    for (int context = 0; decoding && context <= WC_CONTEXTS; context++)
        for (int token = 0; token < WC_TOKENS; token++) {
            uint32_t start = wc_entry_start(tables->entry[context][token]);
            uint32_t count = WC_MIN(wc_entry_frequency(tables->entry[context][token]), WC_SLOTS - start);
            if (count)
                memset(copy->token[context] + start, token, count);
        }
    return wc_lane_mirror(lane, copy);
}

void wc_place_arrays(wc_arena *arena, wc_gpu_chunk *chunk, const wc_plan *plan, bool encoding) {
    const wc_chunk_layout *layout = &plan->layout;
    size_t real = wc_is_double(plan->type) ? 8 : 4, grids = layout->values * real;
    /* The encoder is done with the grids by the time that it needs room for its parts. */
    chunk->work.grids = wc_arena_take(arena, encoding ? WC_MAX(grids, wc_parts_capacity(plan)) : grids);
    chunk->work.residuals = wc_arena_take(arena, layout->slots * sizeof(int16_t));
    chunk->work.activity = wc_arena_take(arena, (size_t)layout->groups * WC_LANES * sizeof(float));
    if (!encoding || plan->quantizer.wide)
        chunk->work.wide = wc_arena_take(arena, layout->slots * real);
    if (encoding && wc_is_seamless(plan))
        chunk->work.decoded = wc_arena_take(arena, wc_points(plan->extent) * wc_type_size(plan->type));
    if (!encoding && plan->segments)
        chunk->exact = wc_arena_take(arena, wc_points(plan->extent) * wc_type_size(plan->type));
}
