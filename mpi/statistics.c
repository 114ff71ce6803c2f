#include "statistics.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    SPAN = 512
};

/* Part of a row, widened. */
typedef struct span {
    double original[SPAN], decoded[SPAN];
    const char *original_bytes, *decoded_bytes;
    size_t count, value_size;
    uint64_t point[WC_BLOCK_RANK]; /* of the first */
    double fills[WC_MAX_FILLS];
    int fill_count;
} span;

typedef void span_visitor(void *sums, const wc_measure *measure, const span *values);

static void visit_spans(void *sums, const wc_measure *measure, const wc_block *original,
                        const wc_block *decoded, span_visitor *visit) {
    wc_type type = measure->grid->type;
    span values = {.value_size = original->value_size, .fill_count = measure->promise->fill_count};
    for (int k = 0; k < values.fill_count; k++)
        values.fills[k] = wc_fill_in_type(measure->promise->fills[k], type);
    const uint64_t *extent = original->extent;
    const uint64_t spans[WC_BLOCK_RANK] = {extent[0], extent[1], extent[2], wc_divide_up(extent[3], SPAN)};
    uint64_t index[WC_BLOCK_RANK] = {0};
    do {
        size_t in_original = 0;
        size_t in_decoded = 0;
        for (int a = 0; a < WC_BLOCK_RANK; a++) {
            uint64_t at = a == 3 ? index[a] * SPAN : index[a];
            values.point[a] = original->origin[a] + at;
            in_original += at * original->stride[a];
            in_decoded += at * decoded->stride[a];
        }
        values.count = wc_least(SPAN, extent[3] - index[3] * SPAN);
        values.original_bytes = original->data + in_original * values.value_size;
        values.decoded_bytes = decoded->data + in_decoded * values.value_size;
        wc_to_doubles(values.original, values.original_bytes, values.count, type);
        wc_to_doubles(values.decoded, values.decoded_bytes, values.count, type);
        visit(sums, measure, &values);
    } while (wc_next_index(index, spans, WC_BLOCK_RANK));
}

static inline bool is_valid(const span *values, double value) {
    bool valid = fabs(value) <= DBL_MAX;
    for (int k = 0; k < values->fill_count; k++)
        valid &= value != values->fills[k];
    return valid;
}

static bool same_bits(const span *values, size_t i) {
    size_t offset = i * values->value_size;
    return memcmp(values->original_bytes + offset, values->decoded_bytes + offset, values->value_size) == 0;
}

/* Exact, though the difference of two float64 may round down to the limit. */
static inline bool exceeds(double decoded, double original, double limit) {
    double error = decoded - original;
    if (fabs(error) != limit)
        return fabs(error) > limit;
    double moved = error - decoded;
    double lost = (decoded - (error - moved)) + (-original - moved);
    return error > 0 ? lost > 0 : lost < 0;
}

static inline bool breaks_promise(const wc_settings *promise, const span *values, size_t i) {
    if (promise->mode == WC_MODE_LOSSLESS || promise->bound == 0)
        return !same_bits(values, i);
    double scale = promise->mode == WC_MODE_POINTWISE ? fabs(values->original[i]) : 1;
    return exceeds(values->decoded[i], values->original[i], promise->bound * scale);
}

wc_statistics wc_statistics_empty(void) {
    return (wc_statistics){.low = INFINITY, .high = -INFINITY, .max_error_at = UINT64_MAX};
}

void wc_statistics_merge(void *into, const void *other) {
    wc_statistics *sums = into;
    const wc_statistics *part = other;
    sums->valid += part->valid;
    sums->out_of_bound += part->out_of_bound;
    sums->mask_changed += part->mask_changed;
    sums->low = part->low < sums->low ? part->low : sums->low;
    sums->high = part->high > sums->high ? part->high : sums->high;
    sums->max_pointwise =
        part->max_pointwise > sums->max_pointwise ? part->max_pointwise : sums->max_pointwise;
    if (part->max_error > sums->max_error ||
        (part->max_error == sums->max_error && part->max_error_at < sums->max_error_at)) {
        sums->max_error = part->max_error;
        sums->max_error_at = part->max_error_at;
    }
    sums->sum += part->sum;
    sums->absolute_sum += part->absolute_sum;
    sums->square_sum += part->square_sum;
}

/* Errors are summed as shares of the span's largest, so that their squares neither overflow nor vanish. */
static void sum_errors(wc_statistics *part, const double *errors, size_t count) {
    double largest = part->max_error;
    if (largest == 0)
        return;
    double unit = largest < DBL_MIN ? DBL_MIN : largest > 0x1p1000 ? 0x1p1000 : largest;
    double inverse = 1 / unit;
    double sum = 0;
    double absolute_sum = 0;
    double square_sum = 0;
#pragma omp simd reduction(+ : sum, absolute_sum, square_sum)
    for (size_t i = 0; i < count; i++) {
        double share = errors[i] * inverse;
        sum += share;
        absolute_sum += fabs(share);
        square_sum += share * share;
    }
    part->sum = (long double)unit * sum;
    part->absolute_sum = (long double)unit * absolute_sum;
    part->square_sum = (long double)unit * unit * square_sum;
}

static uint64_t offset_of(const wc_measure *measure, const span *values, size_t i) {
    const uint64_t point[3] = {values->point[1], values->point[2], values->point[3] + i};
    uint64_t coordinates[WC_MAX_RANK];
    wc_grid_coordinates(measure->grid, measure->shape, values->point[0], point, coordinates);
    return wc_shape_offset(measure->shape, coordinates);
}

static void add_statistics(void *sums, const wc_measure *measure, const span *values) {
    wc_statistics part = wc_statistics_empty();
    double errors[SPAN];
    size_t worst = 0;
    for (size_t i = 0; i < values->count; i++) {
        double original = values->original[i];
        bool valid = is_valid(values, original);
        if (!valid || !is_valid(values, values->decoded[i])) {
            part.mask_changed += valid || !same_bits(values, i);
            continue;
        }
        double error = errors[part.valid++] = values->decoded[i] - original;
        part.out_of_bound += breaks_promise(measure->promise, values, i);
        part.low = original < part.low ? original : part.low;
        part.high = original > part.high ? original : part.high;
        if (fabs(error) > part.max_error || part.valid == 1) {
            part.max_error = fabs(error);
            worst = i;
        }
        if (fabs(error) > part.max_pointwise * fabs(original))
            part.max_pointwise = fabs(error / original);
    }
    if (part.valid > 0 && part.max_error >= ((wc_statistics *)sums)->max_error)
        part.max_error_at = offset_of(measure, values, worst);
    sum_errors(&part, errors, part.valid);
    wc_statistics_merge(sums, &part);
}

void wc_statistics_add(wc_statistics *statistics, const wc_measure *measure, const wc_block *original,
                       const wc_block *decoded) {
    visit_spans(statistics, measure, original, decoded, add_statistics);
}

/* Halves keep the width of a float64 range finite. An empty range has one bin, in the middle. */
static int bin_of(double value, double low, double high, int bins) {
    double position = high > low ? (value / 2 - low / 2) / (high / 2 - low / 2) : 0.5;
    return position >= 1 ? bins - 1 : position > 0 ? (int)(position * bins) : 0;
}

static void add_histograms(void *sums, const wc_measure *measure, const span *values) {
    wc_histograms *histograms = sums;
    const wc_comparison *limits = measure->limits;
    for (size_t i = 0; i < values->count; i++) {
        double original = values->original[i];
        if (!is_valid(values, original) || !is_valid(values, values->decoded[i]))
            continue;
        double error = values->decoded[i] - original;
        histograms->values[bin_of(original, limits->low, limits->high, measure->bins)]++;
        histograms->errors[bin_of(error, -limits->max_error, limits->max_error, measure->bins)]++;
    }
}

void wc_histograms_add(wc_histograms *histograms, const wc_measure *measure, const wc_block *original,
                       const wc_block *decoded) {
    visit_spans(histograms, measure, original, decoded, add_histograms);
}

void wc_statistics_conclude(const wc_statistics *statistics, const wc_shape *shape,
                            wc_comparison *comparison) {
    *comparison = (wc_comparison){.valid = statistics->valid,
                                  .max_error = statistics->max_error,
                                  .max_pointwise = statistics->max_pointwise,
                                  .psnr = INFINITY,
                                  .out_of_bound = statistics->out_of_bound,
                                  .mask_changed = statistics->mask_changed,
                                  .decoded = comparison->decoded};
    if (statistics->valid == 0)
        return;
    long double count = (long double)statistics->valid;
    long double rmse = sqrtl(statistics->square_sum / count);
    comparison->low = statistics->low;
    comparison->high = statistics->high;
    comparison->bias = (double)(statistics->sum / count);
    comparison->mean_absolute = (double)(statistics->absolute_sum / count);
    comparison->rmse = (double)rmse;
    if (rmse > 0)
        comparison->psnr = (double)(20 * log10l(((long double)statistics->high - statistics->low) / rmse));
    wc_shape_point(shape, statistics->max_error_at, comparison->max_error_at);
}
