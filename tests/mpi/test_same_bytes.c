/* A field's chunks are the same bytes however the work is divided. */
#include "io/filter/parameters.h"
#include "reference.h"

static const field_spec volume = {.name = "volume", .shape = {WC_FLOAT32, 3, {61, 64, 59}}};

/* The pipeline rounds a bound down to a short decimal, which the codec alone does not. */
static uint64_t expected_digest(const wc_task *task) {
    wc_range range = wc_range_empty();
    uint64_t point[3] = {0};
    do {
        double value = (float)value_at(&volume.shape, point);
        wc_range_merge(&range, &(wc_range){.low = value, .high = value, .valid = 1});
    } while (world_rank == 0 && wc_next_index(point, volume.shape.size, 3));
    wc_task rounded = *task;
    wc_settings_resolve(&rounded.settings, &range);
    rounded.settings.bound = wc_decimal_value(wc_decimal_at_most(rounded.settings.bound));
    return reference_digest("in.h5", &rounded);
}

/* With 64 ranks each has one chunk, so faces, edges and corners all travel. */
static void all_ranks_read_each_point_once(void **state) {
    (void)state;
    make_file("in.h5", &volume, 1);
    wc_task task = task_for(&volume, 16, 16, 16);
    task.settings.transform = WC_TRANSFORM_FITTED;
    run_report report = expect_digest((run_options){.ranks = world_size}, &task, expected_digest(&task));
    assert_int_equal(report.timing.bytes_read, report.result.raw_bytes);
    assert_true(report.timing.halo_bytes > 0);
    assert_error_reported(largest_difference("in.h5", "out.h5", "volume"), &report.result);
}

static void any_ranks_threads_and_budget(void **state) {
    (void)state;
    make_file("in.h5", &volume, 1);
    const wc_mode modes[] = {WC_MODE_RELATIVE, WC_MODE_ABSOLUTE};
    const wc_transform transforms[] = {WC_TRANSFORM_FITTED, WC_TRANSFORM_AUTO};
    const int ranks[] = {1, 2, 3, 8};
    const size_t budgets[] = {0, 1 << 20, 1};
    for (size_t m = 0; m < COUNT(modes); m++) {
        wc_task task = task_for(&volume, 16, 16, 16);
        task.settings.mode = modes[m];
        task.settings.transform = transforms[m];
        uint64_t digest = expected_digest(&task);
        for (size_t r = 0; r < COUNT(ranks); r++)
            for (size_t b = 0; b < COUNT(budgets); b++) {
                run_options options = {.ranks = ranks[r],
                                       .job = {.memory = budgets[b], .threads = 1 + (r + b) % 3}};
                run_report report = expect_digest(options, &task, digest);
                assert_true(report.timing.halo_bytes > 0 ? ranks[r] > 1 : ranks[r] == 1 || !transforms[m]);
                assert_true(budgets[b] != 1 || report.timing.rounds >= 64U / (unsigned)ranks[r]);
            }
    }
}

static void edges_and_corner_travel(void **state) {
    (void)state;
    make_file("in.h5", &volume, 1);
    wc_task task = task_for(&volume, 32, 32, 32);
    task.settings.transform = WC_TRANSFORM_FITTED;
    run_report report = expect_digest((run_options){.ranks = 8}, &task, expected_digest(&task));
    uint64_t with_halos = (61 + 1) * (64 + 1) * (59 + 1);
    assert_int_equal(report.timing.halo_bytes, with_halos * sizeof(float) - report.result.raw_bytes);
}

static void lossless_and_pointwise(void **state) {
    (void)state;
    make_file("in.h5", &volume, 1);
    wc_task task = task_for(&volume, 16, 32, 15);
    task.settings.mode = WC_MODE_POINTWISE;
    expect_digest((run_options){.ranks = 5}, &task, expected_digest(&task));
    task.settings.mode = WC_MODE_LOSSLESS;
    expect_digest((run_options){.ranks = 7, .job.memory = 1}, &task, expected_digest(&task));
    assert_true(largest_difference("in.h5", "out.h5", "volume") == 0);
}

static void the_other_efforts(void **state) {
    (void)state;
    make_file("in.h5", &volume, 1);
    wc_task task = task_for(&volume, 32, 32, 32);
    task.settings.effort = WC_EFFORT_MAX;
    expect_digest((run_options){.ranks = 3, .job.threads = 2}, &task, expected_digest(&task));
    task.settings.effort = WC_EFFORT_FAST;
    run_report report =
        expect_digest((run_options){.ranks = 5, .job.memory = 1}, &task, expected_digest(&task));
    assert_int_equal(report.timing.halo_bytes, 0);
}

static void any_storage_of_the_input(void **state) {
    (void)state;
    const field_spec fields[] = {{.storage = {1, 64, 59}, .deflated = true},
                                 {.storage = {7, 9, 11}},
                                 {.storage = {2, 2, 2}},
                                 {.storage = {61, 1, 1}, .big_endian = true}};
    make_file("in.h5", &volume, 1);
    wc_task task = task_for(&volume, 32, 32, 32);
    uint64_t digest = expected_digest(&task);
    for (size_t k = 0; k < COUNT(fields); k++) {
        field_spec field = fields[k];
        field.name = volume.name;
        field.shape = volume.shape;
        make_file("in.h5", &field, 1);
        expect_digest((run_options){.ranks = 3}, &task, digest);
    }
}

/* Contiguous values are read without HDF5, so they must be found in their own file, past its user block. */
static void input_behind_an_external_link(void **state) {
    (void)state;
    make_file("first.h5", &volume, 1);
    wc_task task = task_for(&volume, 32, 32, 32);
    run_report copied = run_decompress(&(run_options){.user_block = 512}, "first.h5", "linked.h5", &task, 1);
    assert_done(&copied);
    if (world_rank == 0) {
        hid_t file = H5Fcreate("in.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
        assert_true(H5Lcreate_external("linked.h5", "volume", file, "volume", H5P_DEFAULT, H5P_DEFAULT) >= 0);
        H5Fclose(file);
    }
    expect_digest((run_options){.job.threads = 3}, &task, expected_digest(&task));
}

static void datasets_of_one_layout_share_buffers(void **state) {
    (void)state;
    const field_spec fields[] = {
        {"before", {WC_INT32, 3, {61, 64, 59}}}, volume, {"after", {WC_FLOAT64, 2, {400, 400}}}};
    make_file("in.h5", fields, COUNT(fields));
    wc_task tasks[COUNT(fields)];
    for (size_t k = 0; k < COUNT(fields); k++)
        tasks[k] = task_for(&fields[k], 32, 32, 32);
    run_options options = {.ranks = 2, .job.memory = 6 << 20, .output.force = true};
    run_report packed = run_compress(&options, "in.h5", "out.h5", tasks, COUNT(tasks));
    run_report restored = run_decompress(&options, "out.h5", "back.h5", tasks, COUNT(tasks));
    assert_done(&packed);
    assert_done(&restored);
    assert_int_equal(chunk_digest("out.h5", "volume"), expected_digest(&tasks[1]));
    for (size_t k = 0; k < COUNT(fields); k++)
        assert_true(largest_difference("out.h5", "back.h5", fields[k].name) == 0);
}

static void one_writer_and_a_user_block(void **state) {
    (void)state;
    make_file("in.h5", &volume, 1);
    wc_task task = task_for(&volume, 16, 16, 16);
    uint64_t digest = expected_digest(&task);
    expect_digest((run_options){.ranks = 4, .job = {.one_writer = true, .memory = 1}}, &task, digest);
    expect_digest((run_options){.ranks = 4, .user_block = 1024}, &task, digest);
}

static void collectives_do_not_grow_with_chunks(void **state) {
    (void)state;
    make_file("in.h5", &volume, 1);
    wc_task few = task_for(&volume, 32, 32, 32);
    wc_task many = task_for(&volume, 8, 8, 8);
    few.settings.transform = many.settings.transform = WC_TRANSFORM_FITTED;
    run_report a = expect_digest((run_options){.ranks = 2}, &few, expected_digest(&few));
    run_report b = expect_digest((run_options){.ranks = 2}, &many, expected_digest(&many));
    assert_int_equal(b.result.chunks, 64 * a.result.chunks);
    assert_int_equal(a.timing.rounds, b.timing.rounds);
    /* Training may take a few more steps on one sample than on another. */
    assert_true(b.timing.collectives <= a.timing.collectives + 24);
}

int main(int argc, char **argv) {
    start_fixture(&argc, &argv);
    const struct CMUnitTest tests[] = {cmocka_unit_test(all_ranks_read_each_point_once),
                                       cmocka_unit_test(any_ranks_threads_and_budget),
                                       cmocka_unit_test(edges_and_corner_travel),
                                       cmocka_unit_test(lossless_and_pointwise),
                                       cmocka_unit_test(the_other_efforts),
                                       cmocka_unit_test(any_storage_of_the_input),
                                       cmocka_unit_test(input_behind_an_external_link),
                                       cmocka_unit_test(datasets_of_one_layout_share_buffers),
                                       cmocka_unit_test(one_writer_and_a_user_block),
                                       cmocka_unit_test(collectives_do_not_grow_with_chunks)};
    return stop_fixture(cmocka_run_group_tests(tests, NULL, NULL));
}
