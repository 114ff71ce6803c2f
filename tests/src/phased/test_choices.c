/* Which map and which method a field gets, as its size and its mean error show. */
#include "round_trip.h"
#include "src/api/buffer_index.h"

#include <math.h>
#include <stdlib.h>

static wc_context *last_back_end(void) {
    return back_ends[back_end_count - 1];
}

static size_t size_under(test_case *field, wc_mode mode, double bound) {
    field->settings.mode = mode;
    field->settings.bound = bound;
    coded stream = compress_case(last_back_end(), field);
    free(stream.bytes);
    return stream.size;
}

/* In bounds. */
static double mean_error(const test_case *field, const void *decoded) {
    double sum = 0;
    for (size_t index = 0; index < field->points; index++)
        sum += case_get(field, decoded, index) - case_get(field, field->values, index);
    return fabs(sum) / (double)field->points / field->settings.bound;
}

static double packed(double value) {
    return rint(value * 40) * 0.0137 + 250;
}

static double widened(double value) {
    return (float)value;
}

static double label(double value) {
    static const double labels[] = {3, 17, 200, 1000, 40, 41, 7, 90000};
    return labels[(int)fmod(fabs(value) / 3, 8)];
}

static double tens(double value) {
    return rint(value * 50) * 10;
}

static void a_looser_bound_is_never_larger(void **state) {
    (void)state;
    static const struct {
        wc_type type;
        double (*value)(double smooth);
    } kinds[] = {{WC_FLOAT32, packed},  {WC_FLOAT64, packed}, {WC_FLOAT64, widened},
                 {WC_FLOAT32, widened}, {WC_INT32, label},    {WC_INT32, tens}};
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        test_case smooth = case_smooth(SHAPE(WC_FLOAT64, 96, 128)),
                  field = case_blank(SHAPE(kinds[k].type, 96, 128));
        for (size_t index = 0; index < field.points; index++)
            case_set(&field, index, kinds[k].value(case_get(&smooth, smooth.values, index)));
        size_t lossless = size_under(&field, WC_MODE_LOSSLESS, 0);
        for (wc_mode mode = WC_MODE_RELATIVE; mode <= WC_MODE_POINTWISE; mode++) {
            size_t least = lossless;
            for (int octave = -39; octave < -6; octave += 3) {
                size_t size = size_under(&field, mode, ldexp(1, octave));
                assert_in_range(size, 1, least + least / 100);
                least = size < least ? size : least;
            }
        }
        field.settings.mode = WC_MODE_ABSOLUTE;
        field.settings.bound = 1e-5;
        assert_in_range(round_trip(&field, NULL), 1, lossless + lossless / 100);
        case_free(&smooth);
        case_free(&field);
    }
}

/* Steps of 17, 29 and 47 have no divisors to serve as units. */
static void integers_use_their_whole_bound_evenly(void **state) {
    (void)state;
    static const double bounds[] = {3, 8, 14, 23}, offsets[] = {-2000, 0, 2000};
    for (size_t k = 0; k < COUNT_OF(bounds); k++) {
        test_case field = case_blank(SHAPE(WC_INT16, 192, 256));
        dice random = {k};
        for (size_t index = 0; index < field.points; index++)
            case_set(&field, index, offsets[k % COUNT_OF(offsets)] + roll_between(&random, -300, 300));
        field.settings.bound = bounds[k];
        void *decoded;
        round_trip(&field, &decoded);
        assert_true(mean_error(&field, decoded) < 0.01);
        double least = 0, most = 0;
        for (size_t index = 0; index < field.points; index++) {
            double error = case_get(&field, decoded, index) - case_get(&field, field.values, index);
            least = fmin(least, error);
            most = fmax(most, error);
        }
        assert_true(least == -bounds[k] && most == bounds[k]);
        free(decoded);
        case_free(&field);
    }
}

/* These values are too far from zero for the fine lattice. */
static void a_plateau_at_the_end_of_the_range_stays_exact(void **state) {
    (void)state;
    test_case field = case_smooth(SHAPE(WC_FLOAT32, 60, 70));
    float *values = field.values;
    for (int round = 0; round < 4; round++) {
        float freezing = values[1000] + 0.0015F;
        for (size_t index = 0; index < field.points; index++)
            values[index] = fmaxf(values[index], freezing);
        field.settings.bound = 0.003;
        void *decoded;
        round_trip(&field, &decoded);
        for (size_t index = 0; index < field.points; index++)
            assert_true(values[index] != freezing || ((float *)decoded)[index] == freezing);
        free(decoded);
    }
    case_free(&field);
}

static void the_most_effort_shrinks_lossless_spectral_fields(void **state) {
    (void)state;
    test_case field = case_spectral(SHAPE(WC_FLOAT32, 16, 24, 32));
    field.settings.mode = WC_MODE_LOSSLESS;
    size_t size = round_trip(&field, NULL);
    field.settings.effort = WC_EFFORT_DEFAULT;
    assert_in_range(size, 1, size_under(&field, WC_MODE_LOSSLESS, 0) * 9 / 10);
    case_free(&field);
}

enum {
    SIDE = 256,
    AREA = SIDE * SIDE
};

/* A plane to a chunk. Constant planes take no time. */
static test_case large_field(wc_grid *grid) {
    test_case field = case_blank(SHAPE(WC_FLOAT32, WC_LARGE_FIELD_POINTS / AREA, SIDE, SIDE));
    field.settings.chunk[0] = 1;
    assert_int_equal(wc_grid_init(grid, &field.shape, field.settings.chunk), WC_OK);
    return field;
}

static void fill_plane(test_case *field, uint64_t plane, double (*value)(double smooth)) {
    test_case smooth = case_smooth(SHAPE(WC_FLOAT64, SIDE, SIDE));
    for (size_t index = 0; index < AREA; index++)
        case_set(field, plane * AREA + index, value(case_get(&smooth, smooth.values, index)));
    case_free(&smooth);
}

static void *decoded_on_two_back_ends(const test_case *field) {
    coded stream = compress_case(back_ends[0], field);
    void *decoded = decompress_case(back_ends[0], field, stream);
    assert_agrees(last_back_end(), field, stream, decoded);
    free(stream.bytes);
    return decoded;
}

static void a_large_field_that_is_packed_stays_exact(void **state) {
    (void)state;
    wc_grid grid;
    test_case field = large_field(&grid);
    for (uint64_t k = 0; k < 2; k++)
        fill_plane(&field, wc_grid_sample(&grid, k), packed);
    size_t lossless = size_under(&field, WC_MODE_LOSSLESS, 0);
    assert_in_range(size_under(&field, WC_MODE_ABSOLUTE, 0.1), 1, lossless * 9 / 10);
    assert_int_equal(size_under(&field, WC_MODE_ABSOLUTE, 0.001), lossless);
    void *decoded = decoded_on_two_back_ends(&field);
    assert_memory_equal(decoded, field.values, field.bytes);
    free(decoded);
    case_free(&field);
}

static double rounded(double value) {
    return wc_bits_float(wc_float_bits((float)(value - 280)) & ~UINT32_C(1));
}

static double centred(double value) {
    return value - 280;
}

/* Sums that are rounded to even, as those of a Fourier transform are, seldom end in a one. */
static double summed(double value) {
    float half = (float)(value / 2 - 140);
    return half + nextafterf(half * 1.01F, 0);
}

/* Too little of it for a patch to tell. */
static double with_land(double value) {
    return value > 289 ? 1e20 : centred(value);
}

static bool first_chunk_is_phased(coded stream) {
    wc_buffer_layout layout;
    wc_chunk_info info;
    assert_int_equal(wc_read_layout(back_ends[0], stream.bytes, stream.size, &layout), WC_OK);
    const uint8_t *chunk = (const uint8_t *)stream.bytes + wc_index_size(&layout);
    size_t size = wc_first_chunk_size(chunk, stream.size - wc_index_size(&layout));
    assert_int_equal(wc_inspect(back_ends[0], chunk, size, &info), WC_OK);
    return info.alone;
}

static void only_plain_floats_give_up_the_phased_method(void **state) {
    (void)state;
    static const struct {
        double (*value)(double smooth);
        wc_effort effort;
        bool phased;
    } kinds[] = {{widened, WC_EFFORT_DEFAULT, false}, {centred, WC_EFFORT_DEFAULT, false},
                 {summed, WC_EFFORT_DEFAULT, false},  {with_land, WC_EFFORT_DEFAULT, true},
                 {centred, WC_EFFORT_MAX, true},      {packed, WC_EFFORT_DEFAULT, true},
                 {rounded, WC_EFFORT_DEFAULT, true}};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        wc_grid grid;
        test_case field = large_field(&grid);
        field.settings.mode = WC_MODE_LOSSLESS;
        field.settings.effort = kinds[kind].effort;
        fill_plane(&field, 0, kinds[kind].value);
        for (uint64_t k = 0; k < 2; k++)
            fill_plane(&field, wc_grid_sample(&grid, k * wc_grid_sample_count(&grid) / 2), kinds[kind].value);
        coded stream = compress_case(last_back_end(), &field);
        assert_int_equal(first_chunk_is_phased(stream), kinds[kind].phased);
        void *decoded = decoded_on_two_back_ends(&field);
        assert_memory_equal(decoded, field.values, field.bytes);
        free(decoded);
        free(stream.bytes);
        case_free(&field);
    }
}

/* Each plane is plain, so only a look at several tells. */
static void a_large_field_of_one_plane_repeated_stays_small(void **state) {
    (void)state;
    test_case field = case_blank(SHAPE(WC_FLOAT32, WC_LARGE_FIELD_POINTS / AREA, SIDE, SIDE));
    fill_plane(&field, 0, centred);
    for (size_t index = AREA; index < field.points; index++)
        ((float *)field.values)[index] = ((float *)field.values)[index - AREA];
    assert_in_range(size_under(&field, WC_MODE_LOSSLESS, 0), 1, field.bytes / 50);
    case_free(&field);
}

static double skewed(double value) {
    return fmax(exp((value - 280) / 4) - 0.01, 0);
}

/* The rain falls where the sample does not look. */
static void a_large_field_keeps_its_total(void **state) {
    (void)state;
    wc_grid grid;
    test_case field = large_field(&grid);
    uint64_t dry = wc_grid_sample(&grid, 1), wet = dry ^ 1;
    fill_plane(&field, dry, widened);
    fill_plane(&field, wet, skewed);
    field.settings.bound = 0.5;
    float *decoded = decoded_on_two_back_ends(&field);
    test_case rain = field;
    rain.values = (float *)field.values + wet * AREA;
    rain.points = AREA;
    assert_true(mean_error(&rain, decoded + wet * AREA) < 0.01);
    free(decoded);
    case_free(&field);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_looser_bound_is_never_larger),
        cmocka_unit_test(integers_use_their_whole_bound_evenly),
        cmocka_unit_test(a_plateau_at_the_end_of_the_range_stays_exact),
        cmocka_unit_test(the_most_effort_shrinks_lossless_spectral_fields),
        cmocka_unit_test(a_large_field_that_is_packed_stays_exact),
        cmocka_unit_test(only_plain_floats_give_up_the_phased_method),
        cmocka_unit_test(a_large_field_of_one_plane_repeated_stays_small),
        cmocka_unit_test(a_large_field_keeps_its_total),
    };
    return cmocka_run_group_tests(tests, open_back_ends, close_back_ends);
}
