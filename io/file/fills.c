#include "fills.h"

#include "attributes.h"
#include "record.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NETCDF_DEFAULT_FILL 9.9692099683868690e+36

static bool holds_integer(wc_type type, double value) {
    bool is_signed = type == WC_INT8 || type == WC_INT16 || type == WC_INT32;
    double end = ldexp(1, 8 * (int)wc_type_size(type) - is_signed);
    return value == floor(value) && value < end && value >= (is_signed ? -end : 0);
}

void wc_fills_add(wc_fills *fills, wc_type type, double value) {
    if (type == WC_FLOAT32) {
        value = (float)value;
    }
    if (!isfinite(value) || (type != WC_FLOAT32 && type != WC_FLOAT64 && !holds_integer(type, value))) {
        return;
    }
    for (int k = 0; k < fills->count; k++) {
        if (fills->values[k] == value) {
            return;
        }
    }
    if (fills->count == WC_MAX_FILLS) {
        fills->overflow = true;
    } else {
        fills->values[fills->count++] = value;
    }
}

void wc_fills_add_filter(wc_fills *fills, wc_type type, const wc_filter_parameters *parameters) {
    if (parameters->has_sentinel) {
        wc_fills_add(fills, type, parameters->sentinel);
    }
}

static double to_digits(double value, int digits) {
    char text[32];
    snprintf(text, sizeof text, "%.*g", digits, value);
    return strtod(text, NULL);
}

/* The shortest decimal that rounds to this float: what its author typed. */
static double as_typed(double value) {
    for (int digits = 1; digits < FLT_DECIMAL_DIG; digits++) {
        if ((float)to_digits(value, digits) == (float)value) {
            return to_digits(value, digits);
        }
    }
    return value;
}

static void add_numbers(hid_t dataset, const char *name, wc_type type, wc_fills *fills) {
    size_t count = 0;
    bool single = false;
    double *values = wc_attribute_numbers(dataset, name, &count, &single);
    for (size_t k = 0; values && k < count; k++) {
        wc_fills_add(fills, type, values[k]);
        /* Doubles under a float attribute of 1e20 may hold either reading of it. */
        if (single && type == WC_FLOAT64) {
            wc_fills_add(fills, type, as_typed(values[k]));
        }
    }
    free(values);
}

static void add_spelled_numbers(hid_t dataset, const char *name, wc_type type, wc_fills *fills) {
    char *text = wc_attribute_text(dataset, name);
    for (char *at = text, *end = NULL; at && *at; at = end + (*end == ',' || *end == 'f')) {
        double value = strtod(at, &end);
        if (end == at) {
            break;
        }
        wc_fills_add(fills, type, value);
    }
    free(text);
}

void wc_fills_read(hid_t dataset, hid_t creation, wc_type type, wc_fills *fills) {
    static const char *const names[] = {"_FillValue", "missing_value"};
    for (size_t k = 0; k < sizeof names / sizeof *names; k++) {
        add_numbers(dataset, names[k], type, fills);
        add_spelled_numbers(dataset, names[k], type, fills);
    }
    H5D_fill_value_t state = H5D_FILL_VALUE_UNDEFINED;
    double value = 0;
    if (H5Pfill_value_defined(creation, &state) >= 0 && state == H5D_FILL_VALUE_USER_DEFINED &&
        H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, &value) >= 0) {
        wc_fills_add(fills, type, value);
    }
    fills->declared = fills->count;
    add_numbers(dataset, WC_ATTRIBUTE_FILLS, type, fills);
}

static bool read_limits(hid_t dataset, const char *name, size_t wanted, double *limits) {
    size_t count = 0;
    bool single = false;
    double *values = wc_attribute_numbers(dataset, name, &count, &single);
    bool found = values && count == wanted;
    if (found) {
        memcpy(limits, values, count * sizeof *values);
    }
    free(values);
    return found;
}

wc_valid_range wc_valid_range_read(hid_t dataset) {
    double limits[2] = {-INFINITY, INFINITY};
    bool declared = read_limits(dataset, "valid_min", 1, &limits[0]);
    declared |= read_limits(dataset, "valid_max", 1, &limits[1]);
    declared |= read_limits(dataset, "valid_range", 2, limits);
    return (wc_valid_range){declared, limits[0], limits[1]};
}

bool wc_is_outside(const wc_valid_range *valid, double value) {
    return valid->declared && (value < valid->low || value > valid->high);
}

static bool is_customary(double value) {
    static const double customary[] = {-99,  99999, 999999, -32767, -32768, 1e20,    -1e20,
                                       1e30, -1e30, -1e34,  1e35,   1e36,   9.97e36, NETCDF_DEFAULT_FILL};
    for (size_t k = 0; k < sizeof customary / sizeof *customary; k++) {
        if (value == customary[k] || value == (float)customary[k]) {
            return true;
        }
    }
    return false;
}

/* As in 9999, -99.9, -8888 and -9.99e8. */
static bool repeats_one_digit(double size) {
    char text[32];
    snprintf(text, sizeof text, "%.8e", as_typed(size));
    size_t repeats = strspn(text + 2, (char[]){text[0], '\0'});
    return repeats >= 2 && text[2 + repeats + strspn(text + 2 + repeats, "0")] == 'e';
}

bool wc_looks_like_fill(wc_type type, const wc_valid_range *valid, double extreme, double other_end) {
    if (extreme == other_end || (type != WC_FLOAT32 && type != WC_FLOAT64)) {
        return false;
    }
    double size = fabs(extreme), rounded = to_digits(size, 4);
    /* A number that a person would choose. */
    bool chosen = size == rounded || size == (float)rounded || size == FLT_MAX || size == DBL_MAX;
    bool dwarfs = size >= 1e10 && size >= 1e6 * fabs(other_end);
    bool shut_out = wc_is_outside(valid, extreme) && !wc_is_outside(valid, other_end);
    return is_customary(extreme) || (chosen && (dwarfs || shut_out)) ||
           (size > 99 && (extreme < 0 || size > 2 * fabs(other_end)) && repeats_one_digit(size));
}
