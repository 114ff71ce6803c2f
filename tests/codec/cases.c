#include "cases.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void *zeroed(size_t size) {
    void *memory = calloc(1, size ? size : 1);
    if (!memory) {
        fprintf(stderr, "The test could not get %zu bytes.\n", size);
        abort();
    }
    return memory;
}

test_case case_blank(wc_shape shape) {
    test_case field = {.shape = shape, .settings = wc_default_settings(), .points = 1};
    field.settings.mode = WC_MODE_ABSOLUTE;
    field.settings.bound = 0.01;
    for (int axis = 0; axis < shape.rank; axis++)
        field.points *= shape.size[axis];
    field.bytes = field.points * wc_type_size(shape.type);
    field.values = zeroed(field.bytes);
    return field;
}

test_case case_smooth(wc_shape shape) {
    test_case field = case_blank(shape);
    dice random = {0};
    for (size_t index = 0; index < field.points; index++) {
        double value = 280 + roll_between(&random, -0.02, 0.02);
        size_t rest = index;
        for (int axis = shape.rank; axis--; rest /= shape.size[axis])
            value += 5 * sin((double)(rest % shape.size[axis]) * (0.11 + 0.03 * axis) + axis);
        case_set(&field, index, value);
    }
    return field;
}

void case_free(test_case *field) {
    free(field->values);
    field->values = NULL;
}

double case_get(const test_case *field, const void *values, size_t index) {
    switch (field->shape.type) {
    case WC_FLOAT32: return ((const float *)values)[index];
    case WC_FLOAT64: return ((const double *)values)[index];
    case WC_INT8: return ((const int8_t *)values)[index];
    case WC_UINT8: return ((const uint8_t *)values)[index];
    case WC_INT16: return ((const int16_t *)values)[index];
    case WC_UINT16: return ((const uint16_t *)values)[index];
    case WC_INT32: return ((const int32_t *)values)[index];
    default: return ((const uint32_t *)values)[index];
    }
}

static double whole(double value, double least, double most) {
    return fmin(fmax(rint(value), least), most);
}

void case_set(test_case *field, size_t index, double value) {
    void *values = field->values;
    switch (field->shape.type) {
    case WC_FLOAT32: ((float *)values)[index] = (float)value; break;
    case WC_FLOAT64: ((double *)values)[index] = value; break;
    case WC_INT8: ((int8_t *)values)[index] = (int8_t)whole(value, INT8_MIN, INT8_MAX); break;
    case WC_UINT8: ((uint8_t *)values)[index] = (uint8_t)whole(value, 0, UINT8_MAX); break;
    case WC_INT16: ((int16_t *)values)[index] = (int16_t)whole(value, INT16_MIN, INT16_MAX); break;
    case WC_UINT16: ((uint16_t *)values)[index] = (uint16_t)whole(value, 0, UINT16_MAX); break;
    case WC_INT32: ((int32_t *)values)[index] = (int32_t)whole(value, INT32_MIN, INT32_MAX); break;
    default: ((uint32_t *)values)[index] = (uint32_t)whole(value, 0, UINT32_MAX);
    }
}

void case_fill_with_random_bits(test_case *field, dice *random) {
    for (size_t byte = 0; byte < field->bytes; byte++)
        ((uint8_t *)field->values)[byte] = (uint8_t)roll_bits(random);
}

bool case_is_valid(const test_case *field, double value) {
    for (int k = 0; k < field->settings.fill_count; k++) {
        double fill = field->settings.fills[k];
        if (value == (field->shape.type == WC_FLOAT32 ? (float)fill : fill))
            return false;
    }
    return isfinite(value);
}

const char *case_describe(const test_case *field) {
    static _Thread_local char text[1024];
    const wc_settings *settings = &field->settings;
    int used = snprintf(text, sizeof text,
                        "seed %" PRIu64 ", type %d, mode %d, bound %.17g, rewritable %d, %d fills, "
                        "chunk %" PRIu32 "x%" PRIu32 "x%" PRIu32 ", shape",
                        field->seed, field->shape.type, settings->mode, settings->bound, settings->rewritable,
                        settings->fill_count, settings->chunk[0], settings->chunk[1], settings->chunk[2]);
    for (int axis = 0; axis < field->shape.rank; axis++)
        used += snprintf(text + used, sizeof text - (size_t)used, " %" PRIu64, field->shape.size[axis]);
    snprintf(text + used, sizeof text - (size_t)used,
             ", transform %d, seamless %d, levels %d %d %d, spacing %d, %d bins, threshold %g, drop %g, "
             "table %dx%d",
             settings->transform, settings->seamless, settings->levels[0], settings->levels[1],
             settings->levels[2], settings->spacing, settings->bins, settings->threshold, settings->drop,
             settings->table.rows, settings->table.columns);
    return text;
}

uint64_t count_argument(int argc, char **argv, int index, uint64_t otherwise) {
    if (index >= argc)
        return otherwise;
    char *end;
    uint64_t count = strtoull(argv[index], &end, 10);
    if (*end || argv[index][0] < '0' || argv[index][0] > '9') {
        fprintf(stderr, "%s is not a count.\n", argv[index]);
        exit(2);
    }
    return count;
}
