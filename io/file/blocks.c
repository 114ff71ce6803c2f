#include "blocks.h"

#define SLAB_BYTES ((uint64_t)4 << 20)

wc_blocks wc_blocks_of(const wc_dataset *dataset) {
    wc_blocks blocks = {.dataset = dataset, .capacity = 1};
    uint64_t value_size = dataset->points ? dataset->raw_bytes / dataset->points : 1;
    uint64_t room = SLAB_BYTES / value_size;
    for (int axis = dataset->shape.rank - 1; axis >= 0; axis--) {
        uint64_t length = dataset->shape.size[axis] < room ? dataset->shape.size[axis] : room;
        blocks.shape[axis] = dataset->layout == H5D_CHUNKED ? dataset->chunk[axis] : length ? length : 1;
        blocks.capacity *= blocks.shape[axis];
        room /= blocks.shape[axis];
    }
    return blocks;
}

static bool advance(wc_blocks *blocks) {
    const wc_shape *shape = &blocks->dataset->shape;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        blocks->origin[axis] += blocks->shape[axis];
        if (blocks->origin[axis] < shape->size[axis]) {
            return true;
        }
        blocks->origin[axis] = 0;
    }
    return false;
}

bool wc_blocks_next(wc_blocks *blocks) {
    const wc_shape *shape = &blocks->dataset->shape;
    if (blocks->dataset->points == 0 || (blocks->count > 0 && !advance(blocks))) {
        return false;
    }
    blocks->count = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        hsize_t left = shape->size[axis] - blocks->origin[axis];
        blocks->extent[axis] = left < blocks->shape[axis] ? left : blocks->shape[axis];
        blocks->count *= blocks->extent[axis];
    }
    return true;
}

static hid_t select_block(const wc_blocks *blocks, hid_t id) {
    hid_t space = H5Dget_space(id);
    if (blocks->dataset->shape.rank > 0) {
        H5Sselect_hyperslab(space, H5S_SELECT_SET, blocks->origin, NULL, blocks->extent, NULL);
    }
    return space;
}

wc_status wc_block_read(const wc_blocks *blocks, hid_t id, hid_t type, void *values, char *cause) {
    wc_scoped_id stored = select_block(blocks, id);
    wc_scoped_id memory = H5Screate_simple(blocks->dataset->shape.rank, blocks->extent, NULL);
    if (H5Dread(id, type, memory, stored, H5P_DEFAULT, values) < 0) {
        return wc_hdf_fail(cause, "cannot read %s", blocks->dataset->path);
    }
    return WC_OK;
}

wc_status wc_block_write(const wc_blocks *blocks, hid_t id, hid_t type, const void *values, char *cause) {
    wc_scoped_id stored = select_block(blocks, id);
    wc_scoped_id memory = H5Screate_simple(blocks->dataset->shape.rank, blocks->extent, NULL);
    if (H5Dwrite(id, type, memory, stored, H5P_DEFAULT, values) < 0) {
        return wc_hdf_fail(cause, "cannot write %s", blocks->dataset->path);
    }
    return WC_OK;
}
