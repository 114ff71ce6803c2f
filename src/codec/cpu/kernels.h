/* The CPU's work on one chunk. One source is compiled for each instruction set; the scalar build is the
 * definition. */
#ifndef WC_KERNELS_H
#define WC_KERNELS_H

#include "codec/classic/ops.h"
#include "codec/exact.h"
#include "codec/fit.h"
#include "codec/plan.h"
#include "codec/tables.h"

/* Rows keep copies of their end values, so that loops need no edge cases. */
#define WC_CPU_ROWS ((wc_row_format){WC_STENCIL_REACH, 16})

typedef struct wc_real_kernels {
    wc_range (*scan)(wc_type type, const wc_sieve *sieve, const wc_view *view);
    void (*survey)(wc_type type, const wc_survey *survey, const wc_chunk_job *job, wc_statistics *statistics);
    /* Fills the residuals, and the measures' error and exact flag. */
    void (*forward)(const wc_plan *plan, const wc_model *model, const wc_view *input, const wc_work *work,
                    wc_measures *measures);
    /* Restores the grids from the root to level `finest`. */
    void (*inverse)(const wc_plan *plan, const wc_model *model, const wc_work *work, int finest);
    /* Writes every 2^coarsen-th point that lies in both the chunk's extent and the view. */
    void (*emit)(const wc_plan *plan, const wc_work *work, int coarsen, const wc_view *output);
    /* One step of a classic transform. */
    void (*perform)(const wc_op *op, wc_spectrum *spectrum);
} wc_real_kernels;

/* The entry of each slot of each context. */
typedef struct wc_slot_table {
    int sharp;
    uint32_t entry[(WC_CONTEXTS + 1) * WC_SLOTS];
} wc_slot_table;

typedef struct wc_kernels {
    const char *name;
    wc_real_kernels real[2]; /* float, double */
    void (*measure)(const wc_plan *plan, const wc_work *work, wc_measures *measures);
    /* Finds the grade of each slot of a stream, and returns whether any residual is not zero. */
    bool (*grade)(const wc_plan *plan, const wc_work *work, uint32_t stream, int16_t *grades);
    void (*tally)(const wc_plan *plan, const wc_work *work, const int16_t *grades, wc_histogram *histogram);
    /* Writes backwards from `end`, and returns the size. */
    size_t (*encode)(const wc_plan *plan, const wc_work *work, uint32_t stream, const int16_t *grades,
                     const wc_tables *tables, uint8_t *end);
    /* Decodes as far as level `finest`. Returns false for damage, and sets `wide` if a residual is. */
    bool (*decode)(const wc_plan *plan, const wc_work *work, uint32_t stream, const wc_slot_table *table,
                   const uint8_t *bytes, size_t size, int finest, bool *wide);
} wc_kernels;

extern const wc_kernels wc_kernels_scalar, wc_kernels_avx2, wc_kernels_avx512;

#endif
