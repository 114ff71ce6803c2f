/* What a back end provides: memory, and the codec's stages on batches of chunks. */
#pragma once

#include "context.h"
#include "error_statistics.h"
#include "src/base/arithmetic.h"
#include "src/base/names.h"
#include "src/base/thread_pool.h"
#include "src/format/frame.h"
#include "tails.h"

/* The arguments of wc_compare(). */
typedef struct wc_pairs {
    const wc_error_criteria *criteria;
    const wc_view *originals, *decoded;
    wc_error_statistics *statistics;
    wc_histograms *histograms;
} wc_pairs;

/* Work that completes a codebook. An encoder runs it before it needs the tables, as late as helps. */
typedef struct wc_pending {
    wc_status (*run)(void *argument);
    void *argument;
} wc_pending;

static inline wc_status wc_run_pending(const wc_pending *pending) {
    return pending ? pending->run(pending->argument) : WC_OK;
}

/* Work of a method's own besides coding, such as the sums that it is fitted to. The method defines a struct
 * that begins with this, and its tables for the back ends perform it. */
typedef struct wc_pass {
    wc_method method;
    void *sums; /* 64-bit integers that the pass adds to, or NULL */
    size_t sums_size;
} wc_pass;

typedef struct wc_backend {
    void (*destroy)(wc_context *context);
    wc_status (*allocate)(wc_context *context, wc_memory kind, size_t size, void **memory);
    void (*release)(wc_context *context, wc_memory kind, void *memory);
    size_t (*memory_free)(wc_context *context);
    bool (*is_work_memory)(wc_context *context, const void *memory);
    wc_status (*copy_view)(wc_context *context, const wc_view *to, const wc_view *from, size_t value_size);
    wc_status (*copy)(wc_context *context, void *to, const void *from, size_t size);
    wc_status (*wait)(wc_context *context);
    size_t (*scratch_size)(const wc_context *context, const wc_grid *grid, size_t count);

    /* If `seen` is not NULL, this may add to it outer values other than zero, without their repeats. */
    wc_status (*scan)(wc_context *context, wc_type type, const wc_validity *validity, const wc_view *views,
                      size_t count, wc_range *ranges, wc_tails *seen);
    /* Adds the values other than zero. The tails begin with the extremes of the views, or further out. */
    wc_status (*tails)(wc_context *context, wc_type type, const wc_validity *validity, const wc_view *views,
                       size_t count, wc_tails *tails);
    /* Adds to the histogram, and is given only jobs that have streams. */
    wc_status (*count_tokens)(wc_context *context, const wc_codebook *codebook, const wc_chunk_job *jobs,
                              size_t count, wc_histogram *histogram);
    wc_status (*encode)(wc_context *context, const wc_codebook *codebook, const wc_pending *pending,
                        const wc_chunk_job *jobs, size_t count, uint8_t *out, size_t capacity,
                        wc_encoded *results);
    /* Points to a failure for each chunk that has one. The status is for what stops the whole batch. */
    wc_status (*decode)(wc_context *context, wc_type type, const uint32_t shape[3], int coarsen,
                        const wc_stored *chunks, size_t count, const wc_error **failures);
    wc_status (*compare)(wc_context *context, const wc_pairs *pairs, size_t count);
    wc_status (*perform)(wc_context *context, const wc_pass *pass, size_t count);
} wc_backend;

struct wc_context {
    const wc_backend *backend;
    void *state; /* the back end's own */
    const char *backend_name;
    bool on_gpu;
    int threads;
    wc_thread_pool *pool; /* NULL for one thread */
    char gpu_name[320];
    wc_error error; /* the last */
};

wc_status wc_cpu_attach(wc_context *context, wc_simd simd, int threads);

wc_status wc_cuda_attach(wc_context *context, int number, void *stream);
int wc_cuda_count(void);

wc_status wc_fail_capacity(wc_context *context, size_t capacity);
#define wc_fail_batch(context, count)                                                                        \
    wc_fail(context, WC_ERROR_MEMORY, "out of memory for a batch of %zu chunks", count)
