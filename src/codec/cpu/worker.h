/* One thread's scratch, and its path through one chunk. */
#ifndef WC_WORKER_H
#define WC_WORKER_H

#include "codec/exact.h"
#include "codec/frame.h"
#include "kernels.h"

typedef struct wc_block {
    void *memory;
    size_t size;
} wc_block;

typedef struct wc_worker {
    const wc_kernels *kernels;
    wc_block arena, coded, stream;
    wc_work work;
    uint16_t *symbols;
    void *exact; /* a decoder's exact values, in their places in the chunk */
    wc_plan plan;
    wc_parts parts;
    wc_measures measures;
    bool graded, nonzero[WC_MAX_STREAMS]; /* after a tally */
    uint32_t models[WC_MODELS];
    uint8_t header[WC_HEADER_BYTES];
    wc_model_cache cache;
    uint64_t slots_generation;
    wc_slot_table *slots;
    wc_statistics *statistics;
    wc_histogram histogram;
    wc_histograms errors;
    wc_spectrum spectrum;
} wc_worker;

/* Makes a block at least so large, dropping what it holds. */
bool wc_block_reserve(wc_block *block, size_t size);

/* Lays out the work arrays for the worker's plan. */
bool wc_worker_prepare(wc_worker *worker, bool encoding);
size_t wc_worker_bytes(const wc_plan *plan, bool encoding);
void wc_worker_free(wc_worker *worker);

/* A script whose steps the worker performs as they are written. */
typedef struct wc_worker_script {
    wc_script script;
    wc_worker *worker;
} wc_worker_script;

wc_worker_script wc_worker_begin_script(wc_worker *worker, const wc_basis *basis, void *scratch);

void wc_scan_together(const wc_kernels *kernels, wc_type type, const wc_sieve *sieve, const wc_view *views,
                      size_t count, wc_range *ranges);

/* Takes a job as far as residuals and a finished plan. */
bool wc_worker_analyse(wc_worker *worker, const wc_codebook *codebook, const wc_chunk_job *job);

/* Adds the analysed job to the worker's histogram. */
void wc_worker_tally(wc_worker *worker);

/* Codes the analysed job into a chunk from malloc(), or returns NULL for lack of memory. */
uint8_t *wc_worker_encode(wc_worker *worker, const wc_codebook *codebook, const wc_chunk_job *job,
                          wc_encoded *result);

wc_failure wc_worker_decode(wc_worker *worker, wc_type type, const uint32_t shape[3], int coarsen,
                            const wc_stored *chunk);

/* Marks the slots that have no point. */
void wc_mark_ragged(const wc_level *level, int16_t *residuals);

/* Between absent residuals and the mask, from the root to level `finest`. */
void wc_collect_mask(const wc_plan *plan, const wc_work *work);
void wc_spread_mask(const wc_plan *plan, const wc_work *work, int finest);

void wc_copy_rows(const wc_view *to, const wc_view *from, size_t value_size);

#endif
