#include "quantizer.h"

#include "symbols.h"

static double to_working(wc_type type, double value) {
    return wc_is_double(type) ? value : (float)value;
}
static double largest_working(wc_type type) {
    return wc_is_double(type) ? DBL_MAX : FLT_MAX;
}
static double working_epsilon(wc_type type) {
    return wc_is_double(type) ? DBL_EPSILON : FLT_EPSILON;
}

static double round_down(wc_type type, double value) {
    double rounded = to_working(type, value);
    return rounded > value ? wc_bits_float(wc_float_bits((float)rounded) - 1) : rounded;
}

wc_promise wc_promise_of(const wc_settings *settings) {
    wc_promise promise = {settings->mode, settings->bound, settings->rewritable, settings->fill_count, {0}};
    memcpy(promise.fills, settings->fills, sizeof promise.fills);
    return promise;
}

wc_sieve wc_sieve_valid(wc_type type, const wc_promise *promise) {
    wc_sieve sieve = {.most = largest_working(type)};
    for (int k = 0; k < promise->fill_count; k++) {
        double fill = to_working(type, promise->fills[k]);
        if (isfinite(fill))
            sieve.fills[sieve.fill_count++] = fill;
    }
    return sieve;
}

/* Zero where only exact storage will do. The caps keep the step and its inverse finite. */
static double absolute_bound(wc_type type, const wc_promise *promise) {
    double smallest = 4 * (wc_is_double(type) ? DBL_MIN : FLT_MIN);
    if (promise->mode != WC_MODE_ABSOLUTE || promise->bound < smallest)
        return 0;
    return WC_MIN(promise->bound, largest_working(type) / 64);
}

double wc_precision_limit(wc_type type, const wc_promise *promise) {
    double bound = absolute_bound(type, promise), largest = largest_working(type);
    if (wc_is_integer(type) || bound == 0)
        return largest;
    double limit = bound / (2 * working_epsilon(type));
    return round_down(type, WC_MIN(limit, largest / 8));
}

/* Zeros are kept as a mask where they form a plateau, or lie far from the other values as padding does. */
static bool zeros_stand_apart(const wc_range *range, uint64_t points) {
    if (!range->zeros || range->zeros == range->valid)
        return false;
    double gap = WC_MAX(range->low, -range->high);
    return range->zeros >= WC_MIN(range->valid, points) / 8 || gap > range->high / 4 - range->low / 4;
}

bool wc_has_mask(const wc_range *range, uint64_t points) {
    return range->valid < points || zeros_stand_apart(range, points);
}

static void step_integers(wc_quantizer *quantizer, wc_type type, const wc_promise *promise) {
    double bound = floor(WC_MIN(absolute_bound(type, promise), wc_is_double(type) ? 0x1p32 : 0x1p16));
    quantizer->kind = promise->rewritable || bound == 0 ? WC_LATTICE : WC_UNIFORM;
    quantizer->step = 2 * bound + 1;
    quantizer->bound = bound + 0.5;
}

static void step_bits(wc_quantizer *quantizer, wc_type type, const wc_promise *promise) {
    double share = promise->mode == WC_MODE_POINTWISE ? WC_MIN(promise->bound, 0.5) : 0;
    double step = floor(2 * share * (1 - 0x1p-10) / working_epsilon(type));
    quantizer->kind = WC_BITS;
    quantizer->step = WC_MAX(step, 1);
    quantizer->bound = round_down(type, share * (1 - 0x1p-20));
}

static void step_floats(wc_quantizer *quantizer, wc_type type, const wc_promise *promise) {
    double bound = round_down(type, absolute_bound(type, promise));
    quantizer->bound = bound;
    if (promise->rewritable) {
        /* The step depends on the bound alone. Nine significant bits keep most of its multiples exact. */
        quantizer->kind = WC_LATTICE;
        quantizer->step = wc_bits_double(wc_double_bits(2 * bound * (1 - 0x1p-10)) >> 44 << 44);
        return;
    }
    /* A margin for rounding, so that almost no value has to be stored exactly. */
    double largest = WC_MAX(-quantizer->low, quantizer->high);
    double margin = working_epsilon(type) * (largest / 2 + (quantizer->high - quantizer->low) + 2 * bound);
    quantizer->kind = WC_UNIFORM;
    quantizer->step = round_down(type, 2 * (bound - WC_MIN(margin, bound / 4)));
}

wc_quantizer wc_quantizer_choose(wc_type type, const wc_promise *promise, const wc_range *range,
                                 uint64_t points) {
    wc_quantizer quantizer = {.exact_zeros = zeros_stand_apart(range, points)};
    wc_range coded = *range;
    if (quantizer.exact_zeros)
        coded.zeros = 0;
    wc_range_limits(&coded, &quantizer.low, &quantizer.high);

    wc_sieve sieve = wc_sieve_valid(type, promise);
    for (int k = 0; k < sieve.fill_count; k++)
        if (sieve.fills[k] >= quantizer.low && sieve.fills[k] <= quantizer.high)
            quantizer.fills[quantizer.fill_count++] = sieve.fills[k];

    if (wc_is_integer(type))
        step_integers(&quantizer, type, promise);
    else if (absolute_bound(type, promise) == 0)
        step_bits(&quantizer, type, promise);
    else
        step_floats(&quantizer, type, promise);
    quantizer.wide =
        quantizer.kind == WC_BITS || (quantizer.high - quantizer.low) / quantizer.step > WC_NARROW_MAX - 4;
    return quantizer;
}
