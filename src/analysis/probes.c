#include "probes.h"

#include "src/backend/backend.h"

#include <stdlib.h>

enum {
    PATCH_POINTS = WC_PATCH_SIDE * WC_PATCH_SIDE,
    LINE_POINTS = 64,
    SHORTEST_LINE = 8,
    BATCH_AXIS = 3
};

/* The k-th of `count` numbers below `total`: one from each of equal stretches, out of step with any rows. */
static uint64_t spread(uint64_t k, uint64_t count, uint64_t total) {
    uint64_t first = k * (total / count) + k * (total % count) / count;
    uint64_t next = (k + 1) * (total / count) + (k + 1) * (total % count) / count;
    uint64_t mixed = (k + 1) * UINT64_C(0x9E3779B97F4A7C15);
    return first + ((mixed ^ mixed >> 29) * UINT64_C(0xBF58476D1CE4E5B9) >> 6) % (next - first);
}

/* `point` gets z, y, x and the batch. */
static void unfold(uint64_t number, const uint64_t size[3], uint64_t point[WC_PROBE_AXES]) {
    for (int axis = 3; axis--; number /= size[axis])
        point[axis] = number % size[axis];
    point[BATCH_AXIS] = number;
}

static wc_probe probe_at(const wc_grid *grid, const uint64_t point[WC_PROBE_AXES]) {
    wc_probe probe = {.chunk = point[BATCH_AXIS]};
    for (int axis = 0; axis < 3; axis++) {
        probe.chunk = probe.chunk * grid->chunks[axis] + point[axis] / grid->chunk[axis];
        probe.offset[axis] = (uint32_t)(point[axis] % grid->chunk[axis]);
    }
    return probe;
}

/* Among equals, the later axis counts as the longer. */
static int longest_axis(const uint64_t length[3], int except) {
    int longest = except == 2 ? 1 : 2;
    for (int axis = longest; axis--;)
        longest = axis != except && length[axis] > length[longest] ? axis : longest;
    return longest;
}

static void place_boxes(wc_probes *probes, wc_probe_boxes *boxes, const wc_grid *grid, uint64_t most) {
    uint64_t along[3], total = grid->batch;
    for (int axis = 0; axis < 3; axis++)
        total *= along[axis] = wc_divide_up(grid->size[axis], boxes->shape[axis]);
    boxes->first = probes->first_pair;
    boxes->count = WC_MIN(total, most);
    for (size_t k = 0; k < boxes->count; k++) {
        uint64_t point[WC_PROBE_AXES];
        unfold(spread(k, boxes->count, total), along, point);
        for (int axis = 0; axis < 3; axis++)
            point[axis] *= boxes->shape[axis];
        probes->place[probes->first_pair++] = probe_at(grid, point);
    }
}

static void place_patches_and_lines(wc_probes *probes, const wc_grid *grid) {
    uint64_t length[3];
    for (int axis = 0; axis < 3; axis++)
        length[axis] = WC_MIN(grid->chunk[axis], grid->size[axis]);
    int first = longest_axis(length, -1), axes[2] = {first, longest_axis(length, first)};
    bool square = length[axes[1]] >= WC_PATCH_SIDE;
    wc_probe_boxes *patches = &probes->boxes[WC_PATCHES];
    *patches = (wc_probe_boxes){.shape = {1, 1, 1}};
    patches->shape[axes[0]] = square ? WC_PATCH_SIDE : PATCH_POINTS;
    patches->shape[axes[1]] = square ? WC_PATCH_SIDE : 1;
    place_boxes(probes, patches, grid, WC_MOST_PATCHES);
    for (int k = 0; k < 2 && length[axes[k]] >= SHORTEST_LINE; k++) {
        wc_probe_boxes *lines = &probes->boxes[WC_LINES + k];
        *lines = (wc_probe_boxes){.shape = {1, 1, 1}};
        /* Where a patch is a whole row, only short lines tell the row's parts from each other. */
        lines->shape[axes[k]] = !square && length[axes[0]] < PATCH_POINTS ? WC_PATCH_SIDE : LINE_POINTS;
        place_boxes(probes, lines, grid, WC_MOST_LINES);
    }
}

static void place_pairs(wc_probes *probes, const wc_grid *grid) {
    const uint64_t size[WC_PROBE_AXES] = {grid->size[0], grid->size[1], grid->size[2], grid->batch};
    uint64_t points = wc_grid_points(grid);
    int rows = longest_axis(size, -1), axes[WC_PROBE_AXES] = {rows}, axis_count = 1;
    probes->columns = points / size[rows] < WC_PATCH_SIDE ? (int)(points / size[rows]) : 0;
    for (int axis = 0; axis < WC_PROBE_AXES && !probes->columns; axis++)
        if (axis != rows && size[axis] > 1)
            axes[axis_count++] = axis;
    probes->pairs = WC_MIN(wc_divide_up(points, 2), WC_MOST_PAIRS);
    for (size_t k = 0; k < probes->pairs; k++) {
        uint64_t point[WC_PROBE_AXES], column = 0;
        unfold(spread(k, probes->pairs, points), size, point);
        for (int axis = 0; axis < WC_PROBE_AXES && probes->columns; axis++)
            column = axis == rows ? column : column * size[axis] + point[axis];
        int axis = axes[k % (size_t)axis_count];
        wc_probe *pair = &probes->place[probes->first_pair + 2 * k];
        pair[0] = probe_at(grid, point);
        pair[0].axis = (uint8_t)axis;
        pair[0].column = (uint8_t)column;
        pair[1] = ++point[axis] < size[axis] ? probe_at(grid, point) : (wc_probe){.chunk = UINT64_MAX};
    }
}

/* The written chunks alone, in a row along the axis that has the most. */
static wc_grid without_gaps(const wc_grid *grid) {
    wc_grid row = *grid;
    int along = longest_axis(grid->chunks, -1);
    row.batch = 1;
    for (int axis = 0; axis < 3; axis++) {
        row.chunks[axis] = axis == along ? grid->written_count : 1;
        row.size[axis] = axis == along ? grid->written_count * grid->chunk[axis]
                                       : WC_MIN(grid->chunk[axis], grid->size[axis]);
    }
    return row;
}

void wc_probes_place(wc_probes *probes, const wc_grid *grid) {
    memset(probes, 0, offsetof(wc_probes, place));
    if (!wc_grid_points(grid))
        return;
    wc_grid probed = grid->written ? without_gaps(grid) : *grid;
    place_patches_and_lines(probes, &probed);
    place_pairs(probes, &probed);
    for (wc_probe *probe = probes->place; probe < probes->place + wc_probe_count(probes); probe++)
        probe->chunk = probe->chunk == UINT64_MAX ? UINT64_MAX : wc_grid_written(grid, probe->chunk);
}

static int compare_chunk(const void *index, const void *chunk) {
    uint64_t a = *(const uint64_t *)index, b = ((const wc_chunk *)chunk)->place.index;
    return (a > b) - (a < b);
}

/* A patch that would stick out of its chunk moves inwards, since a sliver would seem smoother than it is. */
static wc_view view_of(const wc_chunk *chunk, const wc_probe *probe, const uint32_t extent[3], wc_type type) {
    wc_view view = chunk->view;
    size_t first[3];
    for (int axis = 0; axis < 3; axis++) {
        view.extent[axis] = WC_MIN(extent[axis], chunk->place.extent[axis]);
        first[axis] = WC_MIN(probe->offset[axis], chunk->place.extent[axis] - view.extent[axis]);
    }
    view.data = wc_view_at(&view, first[0], first[1], first[2], wc_type_size(type));
    return view;
}

static const uint32_t *shape_of(const wc_probes *probes, size_t probe) {
    static const uint32_t point[3] = {1, 1, 1};
    for (const wc_probe_boxes *boxes = probes->boxes; boxes < probes->boxes + WC_PROBE_SHAPES; boxes++)
        if (probe < boxes->first + boxes->count)
            return boxes->shape;
    return point;
}

wc_status wc_probes_read(wc_context *context, wc_type type, const wc_settings *settings,
                         const wc_chunk *chunks, size_t count, wc_probes *probes) {
    struct {
        wc_view view[WC_MOST_PROBES];
        wc_range range[WC_MOST_PROBES];
        size_t probe[WC_MOST_PROBES];
    } *found = malloc(sizeof *found);
    if (!found)
        return wc_fail(context, WC_ERROR_MEMORY, "out of memory for a sample of the field");
    size_t taken = 0;
    for (size_t k = 0; k < wc_probe_count(probes); k++) {
        const wc_probe *probe = &probes->place[k];
        const wc_chunk *chunk = bsearch(&probe->chunk, chunks, count, sizeof *chunks, compare_chunk);
        if (chunk) {
            found->view[taken] = view_of(chunk, probe, shape_of(probes, k), type);
            found->probe[taken++] = k;
        }
    }
    wc_point_bound point_bound = wc_point_bound_of(settings);
    wc_validity validity = wc_validity_of(type, &point_bound);
    wc_status status =
        taken ? context->backend->scan(context, type, &validity, found->view, taken, found->range, NULL)
              : WC_OK;
    for (size_t k = 0; !status && k < taken; k++) {
        wc_reading *reading = &probes->reading[found->probe[k]];
        reading->found = found->range[k].valid > 0;
        wc_range_limits(&found->range[k], &reading->low.value, &reading->high.value);
    }
    free(found);
    return status;
}
