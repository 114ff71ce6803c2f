/* Targets and trained quantisers rest on sums over all ranks, and so give the bytes of one process. */
#include "blocks.h"
#include "io/file/record.h"
#include "reference.h"
#include "wavecompress_hdf5.h"

#include <math.h>
#include <stdlib.h>

static const field_spec field = {"field", {WC_FLOAT32, 3, {45, 48, 47}}, .masked = true};

static wc_task target_task(wc_mode mode, double target) {
    wc_task task = task_for(&field, 24, 16, 24);
    task.settings.mode = mode;
    task.settings.bound = target;
    return task;
}

/* Returns what verify finds. */
static run_report same_bytes_however_divided(const wc_task *task) {
    uint64_t digest = 0;
    if (task->settings.mode == WC_MODE_RATIO) {
        /* A buffer's ratio counts its index too, so its step may differ. */
        assert_int_equal(run_compress(&(run_options){0}, "in.h5", "one.h5", task, 1).status, WC_OK);
        digest = chunk_digest("one.h5", task->name);
    } else {
        digest = reference_digest("in.h5", task);
    }
    run_report streamed = expect_digest((run_options){.ranks = 3, .job.memory = 1}, task, digest);
    run_report resident = expect_digest((run_options){.ranks = world_size}, task, digest);
    assert_int_equal(resident.timing.bytes_read, resident.result.raw_bytes);
    assert_true(streamed.result.choices.met && streamed.result.choices.rmse == resident.result.choices.rmse);
    run_report verified = run_verify(&(run_options){.ranks = 2}, "in.h5", "out.h5", task, 1);
    assert_done(&verified);
    assert_int_equal(verified.faults, 0);
    assert_true(verified.comparison.max_error <= resident.result.max_error);
    verified.result = resident.result;
    return verified;
}

static void targets_are_met(void **state) {
    (void)state;
    make_file("in.h5", &field, 1);
    for (int seamless = 0; seamless < 2; seamless++) {
        wc_task task = target_task(WC_MODE_PSNR, 55);
        task.settings.seamless = seamless;
        run_report report = same_bytes_however_divided(&task);
        assert_true(report.comparison.psnr >= 55 && report.comparison.psnr < 55.2);
        assert_true(fabs(report.result.choices.rmse / report.comparison.rmse - 1) < 1e-3);
        assert_int_equal(report.result.choices.seamless, seamless);
    }
    wc_task task = target_task(WC_MODE_RMSE, 0.3);
    task.settings.transform = WC_TRANSFORM_FITTED;
    assert_true(same_bytes_however_divided(&task).comparison.rmse <= 0.3);
    task = target_task(WC_MODE_RATIO, 12);
    wc_result result = same_bytes_however_divided(&task).result;
    assert_in_range(result.raw_bytes, 12 * result.stored_bytes, 12 * result.stored_bytes * 103 / 100);
}

static void verify_checks_masks_under_a_target(void **state) {
    (void)state;
    field_spec unmasked = field;
    unmasked.masked = false;
    make_file("in.h5", &field, 1);
    make_file("other.h5", &unmasked, 1);
    wc_task task = target_task(WC_MODE_RMSE, 0.3);
    run_report report = run_verify(&(run_options){.ranks = 2}, "in.h5", "other.h5", &task, 1);
    assert_done(&report);
    assert_true(report.comparison.mask_changed > 0);
    assert_int_equal(report.comparison.mask_changed + report.comparison.valid, wc_shape_points(&field.shape));
}

static void trained_quantisers_hold_a_bound(void **state) {
    (void)state;
    make_file("in.h5", &field, 1);
    wc_task task = target_task(WC_MODE_ABSOLUTE, 0.125);
    task.settings.transform = WC_TRANSFORM_CDF53;
    task.settings.spacing = WC_SPACING_LLOYD;
    task.settings.bins = 63;
    assert_int_equal(same_bytes_however_divided(&task).result.choices.transform, WC_TRANSFORM_CDF53);
    task.settings.transform = WC_TRANSFORM_DCT8;
    task.settings.spacing = WC_SPACING_LOG;
    task.settings.drop = 0.9;
    assert_int_equal(same_bytes_however_divided(&task).result.choices.transform, WC_TRANSFORM_DCT8);
}

int main(int argc, char **argv) {
    start_fixture(&argc, &argv);
    const struct CMUnitTest tests[] = {cmocka_unit_test(targets_are_met),
                                       cmocka_unit_test(verify_checks_masks_under_a_target),
                                       cmocka_unit_test(trained_quantisers_hold_a_bound)};
    return stop_fixture(cmocka_run_group_tests(tests, NULL, NULL));
}
