/* What the CPU back end offers beyond its table. */
#ifndef WC_CPU_H
#define WC_CPU_H

#include "codec/context.h"

/* Promises that the next wc_encode() is of the one chunk that was just trained on, so that its residuals
 * serve again. */
void wc_cpu_reuse_tally(wc_context *context);

#endif
