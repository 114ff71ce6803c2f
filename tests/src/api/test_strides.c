/* Arrays that are not dense, and boxes of a buffer. With MOCK_DEVICE, on the stand-in for a GPU. */
#include "round_trip.h"
#include "src/backend/context.h"
#include "src/base/box.h"

#ifdef MOCK_DEVICE
#include "tests/mpi/mock_device.h"
#endif

#include <stdlib.h>

enum {
    ROUNDS = 60,
    UNTOUCHED = 0xA5
};

/* An array among other bytes. */
typedef struct scattered {
    int64_t strides[WC_MAX_RANK];
    size_t first, bytes; /* where its first value is, and the size of all */
    char *memory;
} scattered;

/* Axes get gaps. Unless it is to be a box, they also change places and run backwards. */
static scattered scatter(const wc_shape *shape, bool box, dice *random) {
    scattered array = {0};
    int order[WC_MAX_RANK] = {0};
    for (int axis = 0; axis < shape->rank; axis++) {
        int other = box ? axis : (int)roll(random, (uint64_t)axis + 1);
        order[axis] = order[other];
        order[other] = axis;
    }
    size_t stride = box ? 1 : 1 + roll(random, 2), value_size = wc_type_size(shape->type);
    for (int place = shape->rank; place--;) {
        int axis = order[place];
        bool backwards = !box && one_in(random, 3);
        array.strides[axis] = backwards ? -(int64_t)stride : (int64_t)stride;
        array.first += backwards ? stride * (shape->size[axis] - 1) * value_size : 0;
        stride *= shape->size[axis] + (box && shape->rank > 3 ? 0 : roll(random, 3));
    }
    array.bytes = stride * value_size;
    array.memory = memset(zeroed(array.bytes), UNTOUCHED, array.bytes);
    return array;
}

/* Puts a box of a dense field in its places. */
static void place_values(scattered *array, const wc_shape *shape, const uint64_t *start,
                         const wc_shape *field, const char *values) {
    size_t value_size = wc_type_size(shape->type);
    uint64_t index[WC_MAX_RANK] = {0}, point[WC_MAX_RANK];
    do {
        int64_t offset = 0;
        for (int axis = 0; axis < shape->rank; axis++) {
            offset += (int64_t)index[axis] * array->strides[axis];
            point[axis] = start[axis] + index[axis];
        }
        memcpy(array->memory + array->first + offset * (int64_t)value_size,
               values + wc_shape_offset(field, point) * value_size, value_size);
    } while (wc_next_index(index, shape->size, shape->rank));
}

static char *to_work_memory(wc_context *context, const scattered *array) {
    void *memory = NULL;
    assert_int_equal(wc_allocate(context, WC_MEMORY_WORK, array->bytes, &memory), WC_OK);
    assert_int_equal(wc_copy(context, memory, array->memory, array->bytes), WC_OK);
    assert_int_equal(wc_wait(context), WC_OK);
    return memory;
}

static test_case small_case(uint64_t round) {
    const wc_shape shapes[] = {
        SHAPE(WC_FLOAT32, 14, 19, 37),        SHAPE(WC_FLOAT64, 45, 70),           SHAPE(WC_INT16, 900),
        SHAPE(WC_FLOAT32, 3, 1, 4, 9, 1, 20), SHAPE(WC_UINT8, 2, 5, 3, 10, 14, 1), {.type = WC_FLOAT32},
        SHAPE(WC_FLOAT32, 18, 20, 24)};
    test_case field = case_smooth(shapes[round % COUNT_OF(shapes)]);
    case_take_route(&field, (route[]){PHASED_ROUTE, FITTED_ROUTE, FAST_ROUTE}[round % 3]);
    if (round % COUNT_OF(shapes) == COUNT_OF(shapes) - 1) {
        field.settings.transform = WC_TRANSFORM_CDF97;
        field.settings.effort = WC_EFFORT_DEFAULT;
        field.settings.seamless = 1;
    }
    memcpy(field.settings.chunk, (uint32_t[]){8, 8, 16}, sizeof field.settings.chunk);
    return field;
}

static void any_strides_give_the_bytes_of_a_dense_array(void **state) {
    (void)state;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        dice random = {round};
        wc_context *context = back_ends[roll(&random, back_end_count)];
        test_case field = small_case(round);
        coded dense = compress_case(context, &field), again = {zeroed(dense.size), 0};
        bool box = one_in(&random, 2);
        scattered array = scatter(&field.shape, box, &random);
        place_values(&array, &field.shape, (uint64_t[WC_MAX_RANK]){0}, &field.shape, field.values);
        char *work = box && one_in(&random, 2) ? to_work_memory(context, &array) : NULL;
        assert_int_equal(wc_compress_strided(context, &field.settings, &field.shape,
                                             (work ? work : array.memory) + array.first, array.strides,
                                             again.bytes, dense.size, &again.size),
                         WC_OK);
        assert_int_equal(again.size, dense.size);
        assert_memory_equal(again.bytes, dense.bytes, dense.size);
        if (work)
            wc_release(context, WC_MEMORY_WORK, work);
        free(array.memory);
        free(again.bytes);
        free(dense.bytes);
        case_free(&field);
    }
}

static void assert_region(wc_context *context, const test_case *field, coded stream, const void *whole,
                          dice *random) {
    wc_shape shape = field->shape;
    uint64_t start[WC_MAX_RANK] = {0};
    for (int axis = 0; axis < shape.rank; axis++)
        if (!one_in(random, 3)) {
            start[axis] = roll(random, shape.size[axis]);
            shape.size[axis] = 1 + roll(random, shape.size[axis] - start[axis]);
        }
    bool box = one_in(random, 2);
    scattered array = scatter(&shape, box, random);
    char *work = box ? to_work_memory(context, &array) : NULL;
    char *host = memcpy(zeroed(array.bytes), array.memory, array.bytes);
    bool in_work_memory = work && one_in(random, 2);
    assert_int_equal(wc_decompress_region(context, stream.bytes, stream.size, start, &shape,
                                          (in_work_memory ? work : host) + array.first, array.strides),
                     WC_OK);
    if (in_work_memory)
        assert_int_equal(wc_copy(context, host, work, array.bytes) | wc_wait(context), WC_OK);
    place_values(&array, &shape, start, &field->shape, whole);
    assert_memory_equal(host, array.memory, array.bytes);
    if (work)
        wc_release(context, WC_MEMORY_WORK, work);
    free(host);
    free(array.memory);
}

static void a_region_is_that_part_of_the_whole(void **state) {
    (void)state;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        dice random = {round};
        wc_context *context = back_ends[roll(&random, back_end_count)];
        test_case field = small_case(round);
        coded stream = compress_case(context, &field);
        void *whole = decompress_case(context, &field, stream);
        for (int again = 0; again < 4; again++)
            assert_region(context, &field, stream, whole, &random);
        free(whole);
        free(stream.bytes);
        case_free(&field);
    }
}

static void a_region_decodes_only_the_chunks_that_it_touches(void **state) {
    (void)state;
    wc_context *context = back_ends[back_end_count - 1];
    test_case field = small_case(0);
    coded stream = compress_case(context, &field);
    stream.bytes[stream.size - 9] ^= 1;
    const uint64_t origin[3] = {0};
    /* The last chunk begins at (8, 16, 32). */
    for (int axis = 0; axis < 3; axis++) {
        wc_shape shape = field.shape;
        shape.size[axis] = (uint64_t[]){8, 16, 32}[axis];
        assert_int_equal(
            wc_decompress_region(context, stream.bytes, stream.size, origin, &shape, field.values, NULL),
            WC_OK);
        shape.size[axis]++;
        assert_int_equal(
            wc_decompress_region(context, stream.bytes, stream.size, origin, &shape, field.values, NULL),
            WC_ERROR_DAMAGED);
    }
    free(stream.bytes);
    case_free(&field);
}

/* These chunks are too many for one batch. */
static void a_thin_region_of_a_large_field(void **state) {
    (void)state;
    wc_context *context = back_ends[back_end_count - 1];
    test_case field = case_blank(SHAPE(WC_FLOAT64, 40, 128, 1024));
    field.settings.effort = WC_EFFORT_FAST;
    memcpy(field.settings.chunk, (uint32_t[]){1, 0, 0}, sizeof field.settings.chunk);
    for (size_t index = 0; index < field.points; index++)
        ((double *)field.values)[index] = (double)(index >> 17);
    coded stream = compress_case(context, &field);
    double column[40];
    assert_int_equal(wc_decompress_region(context, stream.bytes, stream.size, (uint64_t[]){0, 5, 7},
                                          &SHAPE(WC_FLOAT64, 40, 1, 1), column, NULL),
                     WC_OK);
    for (int z = 0; z < 40; z++)
        assert_true(column[z] == z);
    free(stream.bytes);
    case_free(&field);
}

static void wrong_regions_and_layouts_are_refused_by_name(void **state) {
    (void)state;
    wc_context *context = back_ends[back_end_count - 1];
    test_case field = small_case(0);
    coded stream = compress_case(context, &field);
    const struct {
        wc_shape shape;
        uint64_t start[3];
        void *values;
        const char *cause;
    } wrong[] = {{SHAPE(WC_FLOAT64, 1, 1, 1), {0}, field.values, "type"},
                 {SHAPE(WC_FLOAT32, 1, 1), {0}, field.values, "3 axes"},
                 {SHAPE(WC_FLOAT32, 1, 2, 1), {0, 18, 0}, field.values, "axis 1, which has 19"},
                 {SHAPE(WC_FLOAT32, 1, 1, 2), {0, 0, UINT64_MAX}, field.values, "axis 2"},
                 {SHAPE(WC_FLOAT32, 1, 1, 1), {0}, NULL, "NULL"}};
    for (size_t k = 0; k < COUNT_OF(wrong); k++)
        assert_fails(context,
                     wc_decompress_region(context, stream.bytes, stream.size, wrong[k].start, &wrong[k].shape,
                                          wrong[k].values, NULL),
                     WC_ERROR_ARGUMENT, wrong[k].cause);
    assert_fails(context,
                 wc_decompress_region(context, stream.bytes, stream.size, NULL, &SHAPE(WC_FLOAT32, 1, 1, 1),
                                      field.values, NULL),
                 WC_ERROR_ARGUMENT, "without a start");
    if (wc_context_on_gpu(context)) {
        char *work = to_work_memory(context, &(scattered){.bytes = field.bytes, .memory = field.values});
        const int64_t transposed[] = {1, 14, 14 * 19};
        assert_fails(
            context,
            wc_decompress_region(context, stream.bytes, stream.size, NULL, &field.shape, work, transposed),
            WC_ERROR_ARGUMENT, "device memory");
        assert_fails(context,
                     wc_compress_strided(context, &field.settings, &field.shape, work, transposed,
                                         stream.bytes, stream.size, &stream.size),
                     WC_ERROR_ARGUMENT, "device memory");
        wc_release(context, WC_MEMORY_WORK, work);
    }
    free(stream.bytes);
    case_free(&field);
}

static int open_contexts(void **state) {
#ifdef MOCK_DEVICE
    (void)state;
    back_end_count = 1;
    return mock_devices.open_context(NULL, back_ends);
#else
    return open_back_ends(state);
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_strides_give_the_bytes_of_a_dense_array),
        cmocka_unit_test(a_region_is_that_part_of_the_whole),
        cmocka_unit_test(a_region_decodes_only_the_chunks_that_it_touches),
        cmocka_unit_test(a_thin_region_of_a_large_field),
        cmocka_unit_test(wrong_regions_and_layouts_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, open_contexts, close_back_ends);
}
