#include "grid.h"

#include "portable.h"

/* Chunks of about 128^3 or 1024^2 points lose little at their borders, and still share out well. */
enum {
    VOLUME_POINTS = 1 << 21,
    PLANE_POINTS = 1 << 20,
    LEAST_SAMPLE = 4,
    MOST_SAMPLE = 256,
    SAMPLE_SHARE = 16
};

static bool valid_shape(const wc_shape *shape) {
    if (!shape || shape->rank < 0 || shape->rank > WC_MAX_RANK || !wc_type_size(shape->type))
        return false;
    uint64_t bytes = 64;
    for (int axis = 0; axis < shape->rank; axis++)
        if (__builtin_mul_overflow(bytes, WC_MAX(shape->size[axis], 1), &bytes))
            return false;
    return true;
}

/* Takes the three axes of greatest `length` as the volume; among equals, the later ones. */
static void choose_axes(wc_grid *grid, const wc_shape *shape, const uint64_t *length) {
    *grid = (wc_grid){.type = shape->type, .axis = {-1, -1, -1}, .batch = 1, .size = {1, 1, 1}};
    int slot = 3 - WC_MIN(shape->rank, 3);
    for (int axis = 0; axis < shape->rank; axis++) {
        int ahead = 0;
        for (int other = 0; other < shape->rank; other++)
            ahead += length[other] > length[axis] || (length[other] == length[axis] && other > axis);
        if (ahead < 3) {
            grid->axis[slot] = axis;
            grid->size[slot++] = shape->size[axis];
        } else {
            grid->batch *= shape->size[axis];
        }
    }
}

static wc_status set_chunk(wc_grid *grid, const uint64_t chunk[3]) {
    uint64_t points = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (chunk[axis] > WC_MAX_CHUNK_POINTS || points * chunk[axis] > WC_MAX_CHUNK_POINTS)
            return WC_ERROR_LIMIT;
        points *= chunk[axis];
        grid->chunk[axis] = (uint32_t)chunk[axis];
        grid->chunks[axis] = wc_divide_up(grid->size[axis], chunk[axis]);
    }
    return WC_OK;
}

/* Divides an axis evenly into pieces near `edge`, each a multiple of 16 so that the finer levels line up. */
static uint64_t even_piece(uint64_t size, uint64_t edge) {
    uint64_t pieces = (size + edge / 2) / edge;
    return pieces <= 1 ? size : wc_round_up(wc_divide_up(size, pieces), 16);
}

/* Short axes are taken whole, and leave more room for the others. */
static void choose_chunk(const wc_grid *grid, bool larger, uint64_t chunk[3]) {
    const uint64_t size[3] = {WC_MAX(grid->size[0], 1), WC_MAX(grid->size[1], 1), WC_MAX(grid->size[2], 1)};
    uint64_t limit = size[0] > 1 && size[1] > 1 && size[2] > 1 ? VOLUME_POINTS : PLANE_POINTS, edge = 64;
    limit *= !larger ? 1 : limit == VOLUME_POINTS ? 8 : 4;
    while (edge < limit &&
           WC_MIN(size[0], 2 * edge) * WC_MIN(size[1], 2 * edge) * WC_MIN(size[2], 2 * edge) <= limit)
        edge *= 2;
    for (int axis = 0; axis < 3; axis++)
        chunk[axis] = even_piece(size[axis], edge);
}

wc_status wc_grid_divide(wc_grid *grid, const wc_shape *shape, const uint32_t chunk[3], bool larger) {
    if (!valid_shape(shape))
        return WC_ERROR_ARGUMENT;
    choose_axes(grid, shape, shape->size);
    uint64_t chosen[3];
    choose_chunk(grid, larger, chosen);
    for (int axis = 0; chunk && (chunk[0] || chunk[1] || chunk[2]) && axis < 3; axis++) {
        uint64_t size = WC_MAX(grid->size[axis], 1);
        chosen[axis] = chunk[axis] ? WC_MIN(chunk[axis], size) : size;
    }
    return set_chunk(grid, chosen);
}

wc_status wc_grid_init(wc_grid *grid, const wc_shape *shape, const uint32_t chunk[3]) {
    return wc_grid_divide(grid, shape, chunk, false);
}

wc_status wc_grid_from_chunk(wc_grid *grid, const wc_shape *shape, const uint64_t *chunk) {
    if (!valid_shape(shape))
        return WC_ERROR_ARGUMENT;
    int long_axes = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        long_axes += chunk[axis] > 1;
        if (!chunk[axis] || long_axes > 3)
            return WC_ERROR_ARGUMENT;
    }
    choose_axes(grid, shape, chunk);
    uint64_t chosen[3];
    for (int axis = 0; axis < 3; axis++)
        chosen[axis] = grid->axis[axis] < 0 ? 1 : chunk[grid->axis[axis]];
    return set_chunk(grid, chosen);
}

uint64_t wc_grid_chunk_count(const wc_grid *grid) {
    return grid->batch * grid->chunks[0] * grid->chunks[1] * grid->chunks[2];
}

uint64_t wc_grid_chunk_points(const wc_grid *grid) {
    return (uint64_t)grid->chunk[0] * grid->chunk[1] * grid->chunk[2];
}

uint64_t wc_grid_points(const wc_grid *grid) {
    return grid->batch * grid->size[0] * grid->size[1] * grid->size[2];
}

uint64_t wc_grid_written_count(const wc_grid *grid) {
    return grid->written ? grid->written_count : wc_grid_chunk_count(grid);
}

uint64_t wc_grid_written_points(const wc_grid *grid) {
    uint64_t all = wc_grid_points(grid);
    return grid->written ? WC_MIN(grid->written_count * wc_grid_chunk_points(grid), all) : all;
}

uint64_t wc_grid_written(const wc_grid *grid, uint64_t k) {
    return grid->written ? grid->written[k] : k;
}

bool wc_grid_find_written(const wc_grid *grid, uint64_t index, uint64_t *k) {
    *k = grid->written ? 0 : index;
    for (uint64_t end = grid->written_count; grid->written && *k < end;) {
        uint64_t middle = (*k + end) / 2;
        if (grid->written[middle] < index)
            *k = middle + 1;
        else
            end = middle;
    }
    return *k < wc_grid_written_count(grid) && wc_grid_written(grid, *k) == index;
}

uint64_t wc_grid_sample_count(const wc_grid *grid) {
    uint64_t count = wc_grid_written_count(grid);
    uint64_t wanted = WC_MIN(WC_MAX(count / SAMPLE_SHARE, LEAST_SAMPLE), MOST_SAMPLE);
    return WC_MIN(count, wanted);
}

/* One chunk from each of equal stretches, at a place that does not keep step with the rows of chunks. */
uint64_t wc_grid_sample(const wc_grid *grid, uint64_t k) {
    uint64_t stretch = wc_grid_written_count(grid) / WC_MAX(wc_grid_sample_count(grid), 1);
    return wc_grid_written(grid,
                           k * stretch + ((k + 1) * UINT64_C(0x9E3779B97F4A7C15) >> 20) % WC_MAX(stretch, 1));
}

static bool is_sampled(const wc_grid *grid, uint64_t index) {
    uint64_t samples = wc_grid_sample_count(grid), position = 0;
    if (samples == 0 || !wc_grid_find_written(grid, index, &position))
        return false;
    uint64_t k = position / (wc_grid_written_count(grid) / samples);
    return k < samples && wc_grid_sample(grid, k) == index;
}

wc_place wc_grid_place(const wc_grid *grid, uint64_t index) {
    wc_place place = {.index = index, .sampled = is_sampled(grid, index)};
    for (int axis = 3; axis--;) {
        place.origin[axis] = index % grid->chunks[axis] * grid->chunk[axis];
        index /= grid->chunks[axis];
        uint64_t left = grid->size[axis] - place.origin[axis];
        place.extent[axis] = (uint32_t)WC_MIN(left, grid->chunk[axis]);
        place.halo[axis] = !grid->fast && left > grid->chunk[axis] && grid->chunk[axis] % 2 == 0;
        place.rewritable |= grid->growing[axis] && left < grid->chunk[axis];
    }
    place.batch = index;
    return place;
}

void wc_grid_coordinates(const wc_grid *grid, const wc_shape *shape, uint64_t batch, const uint64_t point[3],
                         uint64_t *coordinates) {
    for (int axis = shape->rank, slot = 2; axis--;) {
        if (slot >= 0 && grid->axis[slot] == axis) {
            coordinates[axis] = point[slot--];
        } else {
            coordinates[axis] = batch % WC_MAX(shape->size[axis], 1);
            batch /= WC_MAX(shape->size[axis], 1);
        }
    }
}
