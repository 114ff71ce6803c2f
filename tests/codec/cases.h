/* Fields with their settings, and what decoding them must give. Nothing here calls cmocka. */
#ifndef WC_TESTS_CASES_H
#define WC_TESTS_CASES_H

#include "random.h"
#include "wavecompress.h"

typedef struct test_case {
    wc_shape shape;
    wc_settings settings;
    size_t points, bytes;
    void *values;
    uint64_t seed; /* of a random case */
} test_case;

/* Zeroed memory. A test that cannot have it ends. */
void *zeroed(size_t size);

/* All zeros, with an absolute bound of 0.01. */
test_case case_blank(wc_shape shape);

/* Near 280 and smooth, with slight noise. */
test_case case_smooth(wc_shape shape);

/* Any shape, type, values, mask and settings, decided by the seed alone. */
test_case case_random(uint64_t seed);

void case_free(test_case *field);

/* Value `index` of an array of the case's type. */
double case_get(const test_case *field, const void *values, size_t index);

/* Stores the nearest value that the type has. */
void case_set(test_case *field, size_t index, double value);

void case_fill_with_random_bits(test_case *field, dice *random);

/* Whether a value is finite and no fill. */
bool case_is_valid(const test_case *field, double value);

double case_rmse(const test_case *field, const void *decoded);

/* These two return text that lasts until the thread's next call. */
const char *case_describe(const test_case *field);

/* The first promise of the case's settings that `decoded` breaks, or NULL. */
const char *case_broken_promise(const test_case *field, const void *decoded);

/* Ends a test program unless its argument `index`, if it has one, is a count. */
uint64_t count_argument(int argc, char **argv, int index, uint64_t otherwise);

#endif
