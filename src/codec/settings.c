/* Defaults, checks on settings, and ranges. */
#include "backend.h"

static void fill_struct(void *target, size_t target_size, const void *defaults, size_t size) {
    memset(target, 0, target_size);
    memcpy(target, defaults, WC_MIN(target_size, size));
}

void wc_init_settings(wc_settings *settings, size_t struct_size) {
    wc_settings defaults = {.struct_size = struct_size,
                            .mode = WC_MODE_RELATIVE,
                            .bound = 1e-4,
                            .levels = {WC_AUTO_LEVELS, WC_AUTO_LEVELS, WC_AUTO_LEVELS}};
    fill_struct(settings, struct_size, &defaults, sizeof defaults);
}

void wc_init_options(wc_options *options, size_t struct_size) {
    wc_options defaults = {.struct_size = struct_size, .gpu = -1};
    fill_struct(options, struct_size, &defaults, sizeof defaults);
}

const char *wc_settings_fault(const wc_settings *given, wc_settings *settings) {
    if (!given || given->struct_size < offsetof(wc_settings, rewritable))
        return "the settings are missing, or did not start from wc_default_settings()";
    wc_settings copy = wc_default_settings();
    memcpy(&copy, given, WC_MIN(given->struct_size, sizeof copy));
    copy.struct_size = sizeof copy;
    if ((unsigned)copy.mode > WC_MODE_POINTWISE)
        return "the mode is unknown";
    if (copy.mode != WC_MODE_LOSSLESS && !(isfinite(copy.bound) && copy.bound >= 0))
        return "the bound must be a finite number, zero or more";
    if (copy.fill_count < 0 || copy.fill_count > WC_MAX_FILLS)
        return "there may be 8 fill values at most";
    /* Compared as bits, because a host may treat denormals as zero. */
    if (copy.mode == WC_MODE_LOSSLESS || wc_double_bits(copy.bound) << 1 == 0) {
        copy.mode = WC_MODE_LOSSLESS;
        copy.bound = 0;
    }
    *settings = copy;
    return NULL;
}

wc_status wc_settings_accept(wc_context *context, const wc_settings *given, wc_settings *settings) {
    const char *fault = wc_settings_fault(given, settings);
    return fault ? wc_fail(context, WC_ERROR_ARGUMENT, "%s", fault) : WC_OK;
}

void wc_settings_resolve(wc_settings *settings, const wc_range *range) {
    if (settings->mode != WC_MODE_RELATIVE)
        return;
    fenv_t saved = wc_enter_arithmetic();
    double low, high;
    wc_range_limits(range, &low, &high);
    double bound =
        isfinite(high - low) ? settings->bound * (high - low) : settings->bound * (high / 2 - low / 2) * 2;
    settings->bound = WC_MIN(bound, DBL_MAX);
    settings->mode = bound > 0 ? WC_MODE_ABSOLUTE : WC_MODE_LOSSLESS;
    wc_leave_arithmetic(&saved);
}

wc_range wc_range_empty(void) {
    return (wc_range){.low = INFINITY, .high = -INFINITY, .all_bits = UINT64_MAX};
}

void wc_range_merge(wc_range *into, const wc_range *other) {
    into->low = WC_MIN(into->low, other->low);
    into->high = WC_MAX(into->high, other->high);
    into->valid += other->valid;
    into->zeros += other->zeros;
    into->any_bits |= other->any_bits;
    into->all_bits &= other->all_bits;
}

void wc_range_limits(const wc_range *range, double *low, double *high) {
    bool with_zero = range->zeros || !range->valid;
    *low = with_zero ? WC_MIN(range->low, 0) : range->low;
    *high = with_zero ? WC_MAX(range->high, 0) : range->high;
}
