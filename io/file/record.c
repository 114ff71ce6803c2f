#include "record.h"

#include "attributes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *wc_mode_name(wc_mode mode) {
    switch (mode) {
    case WC_MODE_LOSSLESS: return "lossless";
    case WC_MODE_ABSOLUTE: return "absolute";
    case WC_MODE_RELATIVE: return "relative";
    case WC_MODE_POINTWISE: return "pointwise";
    case WC_MODE_PSNR: return "psnr";
    case WC_MODE_RMSE: return "rmse";
    case WC_MODE_RATIO: return "ratio";
    }
    return "unknown";
}

bool wc_is_record_attribute(const char *name) {
    return strcmp(name, WC_ATTRIBUTE_MODE) == 0 || strcmp(name, WC_ATTRIBUTE_BOUND) == 0 ||
           strcmp(name, WC_ATTRIBUTE_MAX_ERROR) == 0 || strcmp(name, WC_ATTRIBUTE_FILLS) == 0;
}

static bool read_size(hid_t dataset, const char *name, double *size) {
    size_t count = 0;
    bool single = false;
    double *values = wc_attribute_numbers(dataset, name, &count, &single);
    bool found = values && count == 1 && values[0] >= 0;
    if (found) {
        *size = values[0];
    }
    free(values);
    return found;
}

wc_promise wc_promise_read(hid_t dataset) {
    static const wc_mode modes[] = {WC_MODE_LOSSLESS, WC_MODE_ABSOLUTE, WC_MODE_POINTWISE};
    wc_promise promise = {0};
    char *mode = wc_attribute_text(dataset, WC_ATTRIBUTE_MODE);
    for (size_t k = 0; mode && k < sizeof modes / sizeof *modes; k++) {
        if (strcmp(mode, wc_mode_name(modes[k])) == 0 &&
            read_size(dataset, WC_ATTRIBUTE_BOUND, &promise.bound)) {
            promise.known = true;
            promise.mode = modes[k];
            promise.measured = read_size(dataset, WC_ATTRIBUTE_MAX_ERROR, &promise.max_error);
        }
    }
    free(mode);
    return promise;
}

wc_status wc_promise_write(hid_t dataset, const char *path, const wc_promise *promise, const wc_fills *fills,
                           char *cause) {
    size_t undeclared = (size_t)(fills->count - fills->declared);
    if (!wc_write_text_attribute(dataset, WC_ATTRIBUTE_MODE, wc_mode_name(promise->mode)) ||
        !wc_write_number_attribute(dataset, WC_ATTRIBUTE_BOUND, &promise->bound, 1) ||
        (promise->measured &&
         !wc_write_number_attribute(dataset, WC_ATTRIBUTE_MAX_ERROR, &promise->max_error, 1)) ||
        (undeclared && !wc_write_number_attribute(dataset, WC_ATTRIBUTE_FILLS,
                                                  fills->values + fills->declared, undeclared))) {
        return wc_hdf_fail(cause, "cannot record the bound of %s", path);
    }
    return WC_OK;
}

/* Bounds are combined with rounding upwards, so that they stay bounds. */
static double sum_up(double a, double b) {
    double sum = a + b;
    bool exact = sum - a == b && sum - b == a;
    return exact ? sum : nextafter(sum, INFINITY);
}

static double product_up(double a, double b) {
    return nextafter(a * b, INFINITY);
}

static double combined_bound(const wc_promise *first, const wc_promise *second, double largest) {
    if (first->mode == WC_MODE_ABSOLUTE) {
        return sum_up(first->bound,
                      second->mode == WC_MODE_ABSOLUTE ? second->bound : product_up(second->bound, largest));
    }
    if (second->mode == WC_MODE_POINTWISE) {
        return sum_up(sum_up(first->bound, second->bound), product_up(first->bound, second->bound));
    }
    /* The first pass may have shrunk the largest value by its share. */
    double share =
        first->bound < 1 ? nextafter(first->bound / nextafter(1 - first->bound, 0), INFINITY) : INFINITY;
    return sum_up(second->bound, product_up(share, largest));
}

wc_promise wc_promise_after(const wc_promise *first, const wc_promise *second, double largest) {
    if (!first->known || first->mode == WC_MODE_LOSSLESS) {
        return *second;
    }
    if (second->mode == WC_MODE_LOSSLESS) {
        return *first;
    }
    return (wc_promise){.known = true,
                        .mode = first->mode == second->mode ? first->mode : WC_MODE_ABSOLUTE,
                        .bound = combined_bound(first, second, largest),
                        .measured = first->measured && second->measured,
                        .max_error = sum_up(first->max_error, second->max_error)};
}

void wc_promise_add_filter(wc_promise *promise, const wc_filter_parameters *parameters) {
    wc_promise filter = {.known = true, .bound = wc_decimal_value(parameters->bound)};
    if (parameters->mode == WC_FILTER_LOSSLESS || filter.bound == 0) {
        filter.bound = 0;
    } else {
        filter.mode = parameters->mode == WC_FILTER_POINTWISE ? WC_MODE_POINTWISE : WC_MODE_ABSOLUTE;
    }
    /* A looser filter than the record means that another tool compressed the data again. */
    bool looser =
        filter.bound > promise->bound && (promise->mode == filter.mode || promise->mode == WC_MODE_LOSSLESS);
    if (!promise->known || looser) {
        *promise = wc_promise_after(promise, &filter, 0);
    }
}
