/* The measures that targets are set in. */
#ifndef WC_CLI_TARGETS_H
#define WC_CLI_TARGETS_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* Not finite if there is no error. */
static inline double psnr_of(double low, double high, double rmse) {
    return (double)(20 * log10l(((long double)high - low) / rmse));
}

static inline bool reaches_ratio(uint64_t raw_bytes, uint64_t stored_bytes, double ratio) {
    return (double)raw_bytes / (double)stored_bytes >= ratio;
}

#endif
