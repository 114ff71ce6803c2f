#include "blocks.h"

#include <stdlib.h>
#include <string.h>

static uint64_t cut(uint64_t size, int pieces, int piece) {
    return piece == pieces ? size : size * (uint64_t)piece * 6 / 7 / (uint64_t)pieces;
}

static void arrange(test_block *own, arrangement kind) {
    int rank = own->shape.rank;
    size_t step = kind == INTERLEAVED ? 3 : 1;
    for (int k = 0; k < rank; k++) {
        int a = kind == TRANSPOSED ? k : rank - 1 - k;
        own->block.ghost[a] = kind == GHOSTED ? 2 : 0;
        own->block.stride[a] = kind == DENSE || kind == GHOSTED ? 0 : step;
        own->stride[a] = step;
        step *= own->block.count[a] + 2 * own->block.ghost[a];
    }
    own->size = step * wc_type_size(own->shape.type);
}

test_block make_block(const wc_shape *shape, const int *pieces, arrangement kind) {
    test_block own = {.shape = *shape};
    int seat = world_size - 1 - world_rank;
    for (int a = 0; a < shape->rank; a++) {
        int piece = seat % pieces[a];
        seat /= pieces[a];
        own.block.start[a] = cut(shape->size[a], pieces[a], piece);
        own.block.count[a] = cut(shape->size[a], pieces[a], piece + 1) - own.block.start[a];
    }
    if (seat > 0)
        own.block.count[0] = 0;
    arrange(&own, kind);
    own.values = malloc(own.size + 1);
    memset(own.values, 0xFF, own.size);
    return own;
}

static size_t count_points(const test_block *own) {
    size_t points = 1;
    for (int a = 0; a < own->shape.rank; a++)
        points *= own->block.count[a];
    return points;
}

/* The place of the block's k-th point in its array, and in the field. */
static size_t locate(const test_block *own, size_t k, uint64_t *point) {
    size_t offset = 0;
    for (int a = own->shape.rank - 1; a >= 0; a--) {
        uint64_t index = k % own->block.count[a];
        k /= own->block.count[a];
        point[a] = own->block.start[a] + index;
        offset += (own->block.ghost[a] + index) * own->stride[a];
    }
    return offset;
}

void fill_block(const test_block *own, double scale) {
    uint64_t point[WC_MAX_RANK];
    for (size_t k = 0; k < count_points(own); k++) {
        size_t offset = locate(own, k, point);
        store_value(own->values, offset, own->shape.type, scale * value_at(&own->shape, point));
    }
}

void copy_to_block(const test_block *own, const double *field) {
    uint64_t point[WC_MAX_RANK];
    for (size_t k = 0; k < count_points(own); k++) {
        size_t offset = locate(own, k, point);
        store_value(own->values, offset, own->shape.type, field[wc_shape_offset(&own->shape, point)]);
    }
}

void assert_block_holds(const test_block *own, const double *expected) {
    test_block wanted = *own;
    wanted.values = memset(malloc(own->size + 1), 0xFF, own->size);
    copy_to_block(&wanted, expected);
    assert_true(memcmp(own->values, wanted.values, own->size) == 0);
    free(wanted.values);
}

void assert_mpi_done(wc_status status) {
    assert_string_equal(status == WC_OK ? "" : wc_mpi_error(), "");
    assert_int_equal(status, WC_OK);
}
