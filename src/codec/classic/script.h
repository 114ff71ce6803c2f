/* The scripts of the classic transforms. */
#ifndef WC_SCRIPT_H
#define WC_SCRIPT_H

#include "codec/plan.h"
#include "ops.h"

/* From values to residuals, and back again to measure and correct the result. */
void wc_script_encode(wc_script *script, const wc_plan *plan, const wc_chunk_job *job, const wc_work *work);

void wc_script_decode(wc_script *script, const wc_plan *plan, const wc_work *work, int coarsen,
                      const wc_view *output);

/* Counts the coefficients that stand within the chunk. */
void wc_script_count(wc_script *script, const wc_plan *plan, const wc_chunk_job *job);

/* The transform alone, unquantised, between a view of reals and coefficients in the order of their slots,
 * which start on 16 bytes. */
void wc_script_transform(wc_script *script, const wc_plan *plan, const wc_view *values, void *coefficients,
                         bool forward);

/* The most scratch that encoding or decoding takes, in reals. */
size_t wc_script_reals(const wc_plan *plan);

/* What scripts are made of. */
void wc_script_begin(wc_script *script, wc_type type, const wc_quantizer *quantizer, int exponent);
wc_view wc_script_take(wc_script *script, const uint32_t extent[3]);
void *wc_script_take_reals(wc_script *script, size_t count);
size_t wc_script_used_reals(const wc_script *script);

/* Scratch has no address while it is only being measured, so this is a sum of integers. */
void *wc_script_advance(const wc_script *script, const void *reals, size_t count);
void wc_script_add(wc_script *script, wc_op *op, const uint32_t size[3]);

/* Values into units, in a view of their own. */
wc_view wc_script_load(wc_script *script, const wc_view *values, const uint32_t extent[3]);
void wc_script_fill(wc_script *script, const wc_view *from, const wc_view *to, const wc_view *coarse,
                    int axes, const uint32_t skip[3], int order);

/* Means of ever larger boxes, and then each level's gaps from the next. */
void wc_script_fill_alone(wc_script *script, const wc_view *values, int axes);

#endif
