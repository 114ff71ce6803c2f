/* The promise that a dataset carries: its bound and measured error, kept as plain attributes. */
#ifndef WC_FILE_RECORD_H
#define WC_FILE_RECORD_H

#include "fills.h"

#define WC_ATTRIBUTE_MODE "wavecompress_mode"
#define WC_ATTRIBUTE_BOUND "wavecompress_bound"
#define WC_ATTRIBUTE_MAX_ERROR "wavecompress_max_error"
#define WC_ATTRIBUTE_FILLS "wavecompress_fills"

/* All zero for data that has never been through us. */
typedef struct wc_promise {
    bool known;
    wc_mode mode; /* lossless, absolute or pointwise */
    double bound;
    bool measured;
    double max_error; /* absolute */
} wc_promise;

const char *wc_mode_name(wc_mode mode);

bool wc_is_record_attribute(const char *name);

wc_promise wc_promise_read(hid_t dataset);

/* Also records those of the fills that the dataset does not declare. */
wc_status wc_promise_write(hid_t dataset, const char *path, const wc_promise *promise, const wc_fills *fills,
                           char *cause);

/* Takes in the bound of the dataset's filter, where the attributes do not cover it already. */
void wc_promise_add_filter(wc_promise *promise, const wc_filter_parameters *parameters);

/* What holds against the first original after two passes. `largest` is the largest size of a value that the
 * second pass was given. */
wc_promise wc_promise_after(const wc_promise *first, const wc_promise *second, double largest);

#endif
