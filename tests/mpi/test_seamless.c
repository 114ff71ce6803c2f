/* A seamless field's chunks are those of one process, and its values do not depend on the chunks. */
#include "blocks.h"
#include "reference.h"

#include <stdlib.h>

static const field_spec volumes[] = {{"plain", {WC_FLOAT32, 3, {45, 48, 47}}},
                                     {"masked", {WC_FLOAT32, 3, {45, 48, 47}}, .masked = true}};

/* Compresses as asked, and then checks the values against those of whole.h5. */
static run_report expect_same_values(run_options options, const wc_task *task) {
    run_report report = expect_digest(options, task, reference_digest("in.h5", task));
    assert_true(report.result.choices.seamless);
    assert_true(largest_difference("whole.h5", "out.h5", task->name) == 0);
    return report;
}

static void compress_whole(const wc_task *task) {
    wc_task whole = *task;
    for (int a = 0; a < 3; a++)
        whole.settings.chunk[a] = UINT32_MAX;
    run_report report = run_compress(&(run_options){.output.force = true}, "in.h5", "whole.h5", &whole, 1);
    assert_done(&report);
    assert_int_equal(report.result.chunks, wc_shape_points(&task->shape) > 0);
    double error = largest_difference("in.h5", "whole.h5", task->name);
    assert_true(error > 0);
    assert_error_reported(error, &report.result);
}

/* Each rank has one chunk, so edges and corners travel, and coarse halos span several ranks. */
static void a_cube_of_ranks(void **state) {
    (void)state;
    make_file("in.h5", volumes, COUNT(volumes));
    for (size_t v = 0; v < COUNT(volumes); v++) {
        wc_task task = seamless_task_for(&volumes[v], 0, 0, 0);
        compress_whole(&task);
        for (uint32_t side = 3; side <= 4; side++) {
            task = seamless_task_for(&volumes[v], 48 / side, 48 / side, 48 / side);
            run_report report = expect_same_values((run_options){.ranks = (int)(side * side * side)}, &task);
            assert_int_equal(report.result.chunks, side * side * side);
            assert_int_equal(report.timing.bytes_read, report.result.raw_bytes);
        }
    }
}

static void any_ranks_chunks_and_budget(void **state) {
    (void)state;
    make_file("in.h5", volumes, COUNT(volumes));
    const int ranks[] = {1, 2, 6};
    const size_t budgets[] = {0, 1 << 20, 1};
    const uint32_t chunks[][3] = {{16, 16, 16}, {7, 48, 21}, {23, 13, 32}};
    for (size_t v = 0; v < COUNT(volumes); v++) {
        wc_task task = seamless_task_for(&volumes[v], 0, 0, 0);
        compress_whole(&task);
        for (size_t r = 0; r < COUNT(ranks); r++)
            for (size_t b = 0; b < COUNT(budgets); b++) {
                const uint32_t *chunk = chunks[(r + b + v) % COUNT(chunks)];
                task = seamless_task_for(&volumes[v], chunk[0], chunk[1], chunk[2]);
                run_options options = {.ranks = ranks[r],
                                       .job = {.memory = budgets[b], .threads = 1 + b % 2}};
                run_report report = expect_same_values(options, &task);
                assert_int_equal(report.timing.halo_bytes > 0, ranks[r] > 1);
                assert_true(budgets[b] != 0 || report.timing.bytes_read == report.result.raw_bytes);
                assert_true(budgets[b] != 1 || report.timing.bytes_read > 2 * report.result.raw_bytes);
            }
    }
    assert_int_equal(files_in_folder(), 3);
}

static void other_wavelets_levels_and_shapes(void **state) {
    (void)state;
    const field_spec fields[] = {
        {"plane", {WC_FLOAT64, 2, {131, 90}}, .masked = true},
        {"line", {WC_FLOAT32, 1, {3001}}, .masked = true},
        {"stack", {WC_FLOAT32, 3, {5, 70, 66}}, .storage = {1, 70, 66}, .deflated = true}};
    const wc_transform wavelets[] = {WC_TRANSFORM_CDF53, WC_TRANSFORM_CDF97, WC_TRANSFORM_HAAR};
    make_file("in.h5", fields, COUNT(fields));
    for (size_t k = 0; k < COUNT(fields); k++) {
        wc_task task = seamless_task_for(&fields[k], 2, 25, k == 1 ? 300 : 40);
        task.settings.transform = wavelets[k];
        task.settings.levels[0] = 0;
        task.settings.levels[2] = k == 1 ? 9 : WC_AUTO_LEVELS;
        compress_whole(&task);
        run_report report = expect_same_values((run_options){.ranks = 5, .job.memory = k % 2}, &task);
        assert_int_equal(report.result.choices.transform, wavelets[k]);
    }
}

static void too_tight_a_bound_leaves_chunks_alone(void **state) {
    (void)state;
    make_file("in.h5", volumes, 1);
    wc_task task = seamless_task_for(&volumes[0], 16, 16, 16);
    task.settings.bound = 1e-9;
    uint64_t digest = reference_digest("in.h5", &task);
    for (size_t memory = 0; memory < 2; memory++)
        assert_false(expect_digest((run_options){.ranks = 4, .job.memory = memory}, &task, digest)
                         .result.choices.seamless);
}

/* They go to the fitted wavelet, which reads one plane further than Haar does. */
static void partial_chunks_along_a_growing_axis(void **state) {
    (void)state;
    const field_spec field = {"field", {WC_FLOAT64, 2, {31, 70}}, .storage = {8, 8}, .unlimited = true};
    make_file("in.h5", &field, 1);
    wc_task task = seamless_task_for(&field, 0, 20, 16);
    task.settings.transform = WC_TRANSFORM_HAAR;
    assert_int_equal(run_compress(&(run_options){0}, "in.h5", "one.h5", &task, 1).status, WC_OK);
    expect_digest((run_options){.ranks = 3, .job.memory = 1}, &task, chunk_digest("one.h5", field.name));
}

static void many_small_datasets(void **state) {
    (void)state;
    const field_spec fields[] = {{"a", {WC_FLOAT32, 2, {40, 50}}, .masked = true},
                                 {"b", {WC_INT16, 3, {9, 20, 30}}},
                                 {"c", {WC_FLOAT64, 1, {1}}},
                                 {"d", {WC_FLOAT32, 2, {0, 7}}},
                                 {"e", {WC_FLOAT64, 4, {2, 17, 18, 19}}}};
    wc_task tasks[COUNT(fields)];
    for (size_t k = 0; k < COUNT(fields); k++)
        tasks[k] = seamless_task_for(&fields[k], 16, 16, 16);
    tasks[1].settings.bound = 8;
    make_file("in.h5", fields, COUNT(fields));
    run_report dealt = run_compress(&(run_options){.ranks = 3}, "in.h5", "dealt.h5", tasks, COUNT(tasks));
    assert_done(&dealt);
    assert_int_equal(dealt.timing.halo_bytes, 0);
    for (size_t k = 0; k < COUNT(fields); k++)
        expect_digest((run_options){.ranks = 4}, &tasks[k], chunk_digest("dealt.h5", fields[k].name));
    run_report verified = run_verify(&(run_options){0}, "in.h5", "dealt.h5", tasks, COUNT(tasks));
    assert_done(&verified);
    assert_int_equal(verified.faults, 0);
}

static void write_in_situ(const wc_task *task, const double *values, const int *pieces, arrangement kind) {
    test_block own = make_block(&task->shape, pieces, kind);
    copy_to_block(&own, values);
    wc_options options = wc_default_options();
    options.device = WC_DEVICE_CPU;
    wc_mpi_file *file = NULL;
    assert_mpi_done(wc_mpi_open(MPI_COMM_WORLD, "live.h5", WC_MPI_REPLACE, &options, &file));
    assert_mpi_done(wc_mpi_write(file, task->name, &task->settings, &task->shape, &own.block, own.values));
    assert_mpi_done(wc_mpi_close(file));
    free(own.values);
}

/* The last field's batch has two axes, one of them between those of the volume. */
static void batches_from_files_and_in_situ(void **state) {
    (void)state;
    const field_spec fields[] = {volumes[1],
                                 {"plane", {WC_FLOAT64, 2, {20, 150}}},
                                 {"batch", {WC_FLOAT32, 5, {3, 18, 2, 20, 35}}, .masked = true}};
    const int pieces[][5] = {{3, 1, 2}, {5, 1}, {1, 1, 2, 1, 3}};
    make_file("in.h5", fields, COUNT(fields));
    for (size_t k = 0; k < COUNT(fields); k++) {
        wc_task task = seamless_task_for(&fields[k], 16, 16, 16);
        run_report one = run_compress(&(run_options){.output.force = true}, "in.h5", "one.h5", &task, 1);
        assert_done(&one);
        assert_error_reported(largest_difference("in.h5", "one.h5", task.name), &one.result);
        uint64_t digest = chunk_digest("one.h5", task.name);
        expect_digest((run_options){.ranks = 4, .job.memory = 1}, &task, digest);
        wc_shape shape;
        double *values = read_doubles("in.h5", task.name, &shape);
        for (arrangement kind = DENSE; kind < ARRANGEMENTS; kind++) {
            write_in_situ(&task, values, pieces[k], kind);
            assert_int_equal(chunk_digest("live.h5", task.name), digest);
        }
        free(values);
    }
}

int main(int argc, char **argv) {
    start_fixture(&argc, &argv);
    const struct CMUnitTest many_ranks[] = {cmocka_unit_test(a_cube_of_ranks)};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(any_ranks_chunks_and_budget, empty_folder),
        cmocka_unit_test_teardown(other_wavelets_levels_and_shapes, empty_folder),
        cmocka_unit_test_teardown(too_tight_a_bound_leaves_chunks_alone, empty_folder),
        cmocka_unit_test_teardown(partial_chunks_along_a_growing_axis, empty_folder),
        cmocka_unit_test_teardown(many_small_datasets, empty_folder),
        cmocka_unit_test_teardown(batches_from_files_and_in_situ, empty_folder)};
    return stop_fixture(world_size >= 64 ? cmocka_run_group_tests(many_ranks, NULL, NULL)
                                         : cmocka_run_group_tests(tests, NULL, NULL));
}
