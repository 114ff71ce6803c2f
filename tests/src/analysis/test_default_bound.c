/* What the default settings keep, and marks under any bound. */
#include "round_trip.h"

#include "src/api/engine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef double formula(size_t index, dice *random);

static test_case with_defaults(wc_shape shape, formula *value_at) {
    test_case field = case_blank(shape);
    field.settings = wc_default_settings();
    dice random = {7};
    for (size_t index = 0; index < field.points; index++)
        case_set(&field, index, value_at(index, &random));
    return field;
}

static double wave(size_t index, dice *random) {
    size_t row = index / 128;
    return sin((double)(index % 128) / 9) * cos((double)row / 13) + roll_between(random, -0.01, 0.01);
}

static double largest_error(const test_case *field, const void *decoded, size_t first, size_t end) {
    double largest = 0;
    for (size_t index = first; index < end; index++)
        largest =
            fmax(largest, fabs(case_get(field, decoded, index) - case_get(field, field->values, index)));
    return largest;
}

static void an_even_field_is_left_alone(void **state) {
    (void)state;
    test_case field = with_defaults(SHAPE(WC_FLOAT32, 160, 128), wave);
    coded chosen = compress_case(back_ends[0], &field);
    field.settings.mode = WC_MODE_RELATIVE;
    coded given = compress_case(back_ends[0], &field);
    assert_int_equal(chosen.size, given.size);
    assert_memory_equal(chosen.bytes, given.bytes, given.size);
    free(chosen.bytes);
    free(given.bytes);
    case_free(&field);
}

static double spikes(size_t index, dice *random) {
    return index < 40 ? 1e7 * (1 + roll_between(random, 0, 9)) : wave(index, random);
}

static double loud_then_quiet(size_t index, dice *random) {
    return wave(index, random) * (index < 16384 ? 1e6 : 1);
}

static void quiet_parts_keep_their_detail(void **state) {
    (void)state;
    formula *const formulas[] = {spikes, loud_then_quiet};
    for (size_t k = 0; k < 2 * COUNT_OF(formulas); k++) {
        wc_shape shape = k % 2 ? SHAPE(WC_FLOAT64, 20480) : SHAPE(WC_FLOAT32, 160, 128);
        test_case field = with_defaults(shape, formulas[k / 2]);
        void *decoded;
        assert_true(round_trip(&field, &decoded) < field.bytes * 2 / 3);
        assert_true(largest_error(&field, decoded, 16384, field.points) < 0.01);
        free(decoded);
        case_free(&field);
    }
}

static double hot_pixels(size_t index, dice *random) {
    return one_in(random, index < 10240 ? 40 : 8) ? pow(10, roll_between(random, 6, 9)) : wave(index, random);
}

static double columns_of_many_scales(size_t index, dice *random) {
    return roll_between(random, -1, 1) * pow(10, (double)(index % 128 % 7));
}

static void detail_that_no_patch_shows_is_kept(void **state) {
    (void)state;
    formula *const formulas[] = {hot_pixels, columns_of_many_scales};
    for (size_t k = 0; k < COUNT_OF(formulas); k++) {
        test_case field = with_defaults(SHAPE(WC_FLOAT64, 160, 128), formulas[k]);
        void *decoded;
        round_trip(&field, &decoded);
        for (size_t index = 0; index < field.points; index++)
            if (k ? index % 128 % 7 == 0 : case_get(&field, field.values, index) < 2)
                assert_true(largest_error(&field, decoded, index, index + 1) < 0.02);
        free(decoded);
        case_free(&field);
    }
}

static double depths(size_t index, dice *random) {
    return index % 500 ? 1e4 * fabs(wave(index, random)) : -30;
}

static void the_only_negative_value_is_a_mark(void **state) {
    (void)state;
    test_case field = with_defaults(SHAPE(WC_FLOAT32, 160, 128), depths);
    field.settings.mode = WC_MODE_ABSOLUTE;
    field.settings.bound = 50;
    void *decoded;
    round_trip(&field, &decoded);
    for (size_t index = 0; index < field.points; index++)
        assert_int_equal(case_get(&field, decoded, index) == -30, index % 500 == 0);
    free(decoded);
    case_free(&field);
}

static double decades(size_t index, dice *random) {
    return pow(10, 6 * wave(index, random));
}

static void small_values_of_a_density_keep_their_size(void **state) {
    (void)state;
    test_case field = with_defaults(SHAPE(WC_FLOAT32, 160, 128), decades);
    void *decoded;
    round_trip(&field, &decoded);
    for (size_t index = 0; index < field.points; index++)
        assert_float_equal(case_get(&field, decoded, index) / case_get(&field, field.values, index), 1, 0.01);
    free(decoded);
    case_free(&field);
}

static double counts(size_t index, dice *random) {
    return round(1e5 * wave(index, random));
}

static double signed_zeros(size_t index, dice *random) {
    return round(3 * wave(index, random));
}

static double labels(size_t index, dice *random) {
    return 0.37 * round(20 * wave(index, random));
}

static double times(size_t index, dice *random) {
    return 1.6e9 + 0.01 * (double)index + roll_between(random, 0, 1e-3) + (index > 9000) * 1e6;
}

static double log_with_times(size_t index, dice *random) {
    return index % 4 == 1 ? times(index, random) : wave(index, random);
}

static double table_with_identifiers(size_t index, dice *random) {
    return index % 4 == 3 ? (double)roll(random, 1000000) : wave(index, random);
}

static void what_is_no_measured_quantity_is_exact(void **state) {
    (void)state;
    const struct {
        wc_shape shape;
        formula *value_at;
    } fields[] = {{SHAPE(WC_FLOAT32, 160, 128), counts},
                  {SHAPE(WC_FLOAT64, 160, 128), signed_zeros},
                  {SHAPE(WC_INT32, 160, 128), counts},
                  {SHAPE(WC_FLOAT32, 160, 128), labels},
                  {SHAPE(WC_FLOAT64, 20000), times},
                  {SHAPE(WC_FLOAT64, 200, 100), times},
                  {SHAPE(WC_FLOAT64, 5000, 4), log_with_times},
                  {SHAPE(WC_FLOAT64, 5000, 4), table_with_identifiers}};
    for (size_t k = 0; k < COUNT_OF(fields); k++) {
        test_case field = with_defaults(fields[k].shape, fields[k].value_at);
        void *decoded;
        size_t size = round_trip(&field, &decoded);
        assert_memory_equal(decoded, field.values, field.bytes);
        assert_true(k > 2 || size < field.points * 2);
        free(decoded);
        case_free(&field);
    }
}

static double huge(size_t index, dice *random) {
    return (float)(1e15 * wave(index, random));
}

static void floats_too_large_for_fractions_are_no_counts(void **state) {
    (void)state;
    for (wc_type type = WC_FLOAT32; type <= WC_FLOAT64; type++) {
        test_case field = with_defaults(SHAPE(type, 160, 128), huge);
        assert_true(round_trip(&field, NULL) < field.points * 3 / 2);
        case_free(&field);
    }
}

static void a_running_total_never_falls(void **state) {
    (void)state;
    const size_t plane = (size_t)48 * 128;
    test_case field = with_defaults(SHAPE(WC_FLOAT32, 24, 48, 128), wave);
    for (size_t index = 0; index < field.points; index++) {
        double before = index < plane ? 0 : case_get(&field, field.values, index - plane);
        case_set(&field, index, before + pow(fmax(case_get(&field, field.values, index), 0), 4));
    }
    memcpy(field.settings.chunk, (uint32_t[]){4, 24, 64}, sizeof field.settings.chunk);
    void *decoded;
    assert_true(round_trip(&field, &decoded) < field.bytes / 2);
    for (size_t index = plane; index < field.points; index++)
        assert_true(case_get(&field, decoded, index) >= case_get(&field, decoded, index - plane));
    free(decoded);
    case_free(&field);
}

/* Each mark stands at every 97th point, from a start of its own. */
static void assert_marks_survive(wc_mode mode, double bound, const double *marks, size_t count) {
    test_case field = with_defaults(SHAPE(WC_FLOAT32, 160, 128), wave);
    field.settings.mode = mode;
    field.settings.bound = bound;
    field.settings.chunk[1] = field.settings.chunk[2] = 16;
    for (size_t index = 0; index < field.points; index++)
        if (index % 97 < count)
            case_set(&field, index, marks[index % 97]);
    void *decoded;
    round_trip(&field, &decoded);
    for (size_t index = 0; index < field.points; index++)
        assert_true(largest_error(&field, decoded, index, index + 1) <= (index % 97 < count ? 0 : 0.05));
    free(decoded);
    case_free(&field);
}

static void marks_are_exact_and_out_of_the_range(void **state) {
    (void)state;
    static const double apart[] = {-1.7, 31415.9, -2.6e33},
                        codes[] = {-91, -92, -93, -94, -95, 70, 71, 72, 73};
    static const double bounds[] = {[WC_MODE_ABSOLUTE] = 0.04,
                                    [WC_MODE_RELATIVE] = 0.01,
                                    [WC_MODE_POINTWISE] = 0.01,
                                    [WC_MODE_PSNR] = 50,
                                    [WC_MODE_RMSE] = 0.005};
    for (wc_mode mode = WC_MODE_ABSOLUTE; mode <= WC_MODE_RMSE; mode++) {
        assert_marks_survive(mode, bounds[mode], apart, 1);
        assert_marks_survive(mode, bounds[mode], apart, COUNT_OF(apart));
        assert_marks_survive(mode, bounds[mode], codes, 4);
        assert_marks_survive(mode, bounds[mode], codes, COUNT_OF(codes));
    }
}

static wc_tails tails_one_by_one(const test_case *field) {
    wc_tails tails = {0};
    for (size_t index = 0; index < field->points; index++)
        if (case_is_valid(field, case_get(field, field->values, index)))
            wc_tails_add(&tails, case_get(field, field->values, index), 1);
    return tails;
}

static wc_tails tails_in_pieces(wc_context *context, const test_case *field, size_t piece) {
    size_t count = (field->points + piece - 1) / piece, size = wc_type_size(field->shape.type);
    wc_chunk *chunks = zeroed(count * sizeof *chunks);
    void *values;
    assert_int_equal(wc_allocate(context, WC_MEMORY_WORK, field->bytes + 1, &values), WC_OK);
    assert_int_equal(wc_copy(context, values, field->values, field->bytes), WC_OK);
    for (size_t k = 0; k < count; k++) {
        uint32_t extent[3] = {1, 1, (uint32_t)WC_MIN(piece, field->points - k * piece)};
        chunks[k].view = wc_dense_view((char *)values + k * piece * size, extent);
        memcpy(chunks[k].place.extent, extent, sizeof extent);
    }
    wc_tails tails = {0};
    wc_type type = field->shape.type;
    assert_int_equal(wc_scan(context, type, &field->settings, chunks, count, NULL), WC_OK);
    assert_int_equal(wc_find_tails(context, type, &field->settings, chunks, count / 2, NULL, &tails), WC_OK);
    assert_int_equal(
        wc_find_tails(context, type, &field->settings, chunks + count / 2, count - count / 2, NULL, &tails),
        WC_OK);
    wc_release(context, WC_MEMORY_WORK, values);
    free(chunks);
    return tails;
}

static void every_back_end_finds_the_same_tails(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 300; seed++) {
        test_case field = case_random(seed);
        wc_tails wanted = tails_one_by_one(&field);
        for (size_t k = 0; k < back_end_count && !wc_is_always_exact(field.shape.type); k++) {
            wc_tails found = tails_in_pieces(back_ends[k], &field, seed % 2 ? 20011 : 131);
            for (int end = 0; end < 2; end++) {
                assert_int_equal(found.end[end].count, wanted.end[end].count);
                for (int at = 0; at < wanted.end[end].count; at++) {
                    assert_true(found.end[end].value[at] == wanted.end[end].value[at]);
                    assert_int_equal(found.end[end].repeats[at], wanted.end[end].repeats[at]);
                }
            }
        }
        case_free(&field);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_even_field_is_left_alone),
        cmocka_unit_test(quiet_parts_keep_their_detail),
        cmocka_unit_test(detail_that_no_patch_shows_is_kept),
        cmocka_unit_test(the_only_negative_value_is_a_mark),
        cmocka_unit_test(small_values_of_a_density_keep_their_size),
        cmocka_unit_test(what_is_no_measured_quantity_is_exact),
        cmocka_unit_test(floats_too_large_for_fractions_are_no_counts),
        cmocka_unit_test(a_running_total_never_falls),
        cmocka_unit_test(marks_are_exact_and_out_of_the_range),
        cmocka_unit_test(every_back_end_finds_the_same_tails),
    };
    return cmocka_run_group_tests(tests, open_back_ends, close_back_ends);
}
