/* The CPU back end: each thread takes whole chunks. */
#include "worker.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    SCAN_NEIGHBOURS = 8,
    SUMS_BYTES = 128 << 10 /* more than any stage takes */
};

typedef struct cpu_state {
    const wc_kernels *kernels;
    wc_worker *workers[]; /* made when their thread first has a chunk */
} cpu_state;

typedef struct batch batch;

/* Returns false for lack of memory. */
typedef bool chunk_task(batch *work, wc_worker *worker, size_t index);

/* The arguments of whichever stage is running. */
struct batch {
    cpu_state *state;
    chunk_task *task;
    atomic_bool starved;
    void *sums; /* 64-bit integers that the workers' own sums are added to, or NULL */
    size_t sums_size;
    wc_type type;
    const wc_validity *validity;
    const wc_view *views;
    wc_range *ranges;
    wc_tails *tails;
    size_t count, neighbours;
    const wc_codebook *codebook;
    const wc_chunk_job *jobs;
    bool analysed;
    uint8_t **coded;
    wc_encoded *results;
    const uint32_t *shape;
    int coarsen;
    const wc_stored *stored;
    const wc_error **failures;
    const wc_pairs *pairs;
    const wc_pass *pass;
};

static bool start_sums(wc_worker *worker, size_t size) {
    if (!worker->has_sums && wc_scratch_reserve(&worker->sums, size)) {
        memset(worker->sums.memory, 0, size);
        worker->has_sums = true;
    }
    return worker->has_sums;
}

static void run_one(void *argument, size_t index, int thread) {
    batch *work = argument;
    wc_worker **worker = &work->state->workers[thread];
    if (!*worker && (*worker = calloc(1, sizeof **worker)))
        (*worker)->kernels = work->state->kernels;
    fenv_t saved = wc_enter_arithmetic();
    if (!*worker || (work->sums && !start_sums(*worker, work->sums_size)) ||
        !work->task(work, *worker, index))
        work->starved = true;
    wc_leave_arithmetic(&saved);
}

static wc_status run(wc_context *context, batch *work, chunk_task *task, size_t count) {
    work->state = context->state;
    work->task = task;
    wc_parallel_for(context->pool, count, run_one, work);
    for (int thread = 0; work->sums && thread < context->threads; thread++) {
        wc_worker *worker = work->state->workers[thread];
        if (worker && worker->has_sums) {
            wc_add_sums(work->sums, worker->sums.memory, work->sums_size);
            worker->has_sums = false;
        }
    }
    return work->starved ? wc_fail_with(context, &wc_no_memory) : WC_OK;
}

static bool scan_some(batch *work, wc_worker *worker, size_t index) {
    size_t first = index * work->neighbours;
    wc_scan_together(worker->kernels, work->type, work->validity, work->views + first,
                     WC_MIN(work->count - first, work->neighbours), work->ranges + first);
    return true;
}

static wc_status scan(wc_context *context, wc_type type, const wc_validity *validity, const wc_view *views,
                      size_t count, wc_range *ranges, wc_tails *seen) {
    (void)seen;
    batch work = {.type = type, .validity = validity, .views = views, .ranges = ranges, .count = count};
    work.neighbours = WC_MIN(WC_MAX(count / (size_t)context->threads, 1), SCAN_NEIGHBOURS);
    return run(context, &work, scan_some, wc_divide_up(count, work.neighbours));
}

static bool tails_of_one(batch *work, wc_worker *worker, size_t index) {
    worker->kernels->real[wc_is_double(work->type)].tails(work->type, work->validity, &work->views[index],
                                                          &work->tails[index]);
    return true;
}

static wc_status find_tails(wc_context *context, wc_type type, const wc_validity *validity,
                            const wc_view *views, size_t count, wc_tails *tails) {
    batch work = {.type = type, .validity = validity, .views = views, .tails = calloc(count, sizeof *tails)};
    if (!work.tails)
        return wc_fail_with(context, &wc_no_memory);
    for (size_t index = 0; index < count; index++)
        for (int end = 0; end < 2; end++)
            for (int k = 0; k < tails->end[end].count; k++)
                wc_tail_add(&work.tails[index].end[end], tails->end[end].value[k], 0);
    wc_status status = run(context, &work, tails_of_one, count);
    for (size_t index = 0; index < count; index++)
        wc_tails_merge(tails, &work.tails[index]);
    free(work.tails);
    return status;
}

static bool count_tokens_of_one(batch *work, wc_worker *worker, size_t index) {
    if (!wc_worker_analyse(worker, work->codebook, &work->jobs[index]))
        return false;
    wc_worker_count_tokens(worker);
    return true;
}

static wc_status count_tokens(wc_context *context, const wc_codebook *codebook, const wc_chunk_job *jobs,
                              size_t count, wc_histogram *histogram) {
    batch work = {.codebook = codebook, .jobs = jobs, .sums = histogram, .sums_size = sizeof *histogram};
    return run(context, &work, count_tokens_of_one, count);
}

static bool encode_one(batch *work, wc_worker *worker, size_t index) {
    const wc_chunk_job *job = &work->jobs[index];
    bool analysed = work->analysed && wc_has_streams(job->method);
    if (analysed || wc_worker_analyse(worker, work->codebook, job))
        work->coded[index] = wc_worker_encode(worker, work->codebook, job, &work->results[index]);
    return work->coded[index];
}

static wc_status encode(wc_context *context, const wc_codebook *codebook, const wc_pending *pending,
                        const wc_chunk_job *jobs, size_t count, uint8_t *out, size_t capacity,
                        wc_encoded *results) {
    wc_status status = wc_run_pending(pending);
    if (status)
        return status;
    batch work = {
        .codebook = codebook, .jobs = jobs, .coded = calloc(count, sizeof(uint8_t *)), .results = results};
    if (!work.coded)
        return wc_fail_batch(context, count);
    /* Training has just counted the tokens of a lone chunk, so its residuals are still there. */
    work.analysed = pending && codebook->chunks == 1 && wc_has_bands(codebook->method);
    status = run(context, &work, encode_one, count);
    for (size_t index = 0, used = 0; index < count; index++) {
        if (!status && results[index].size > capacity - used)
            status = wc_fail_capacity(context, capacity);
        if (!status && work.coded[index]) {
            if (out)
                memcpy(out + used, work.coded[index], results[index].size);
            results[index].offset = used;
            used += results[index].size;
        }
        free(work.coded[index]);
    }
    free(work.coded);
    return status;
}

static bool decode_one(batch *work, wc_worker *worker, size_t index) {
    work->failures[index] =
        wc_worker_decode(worker, work->type, work->shape, work->coarsen, &work->stored[index]);
    return work->failures[index] != &wc_no_memory;
}

static wc_status decode(wc_context *context, wc_type type, const uint32_t shape[3], int coarsen,
                        const wc_stored *chunks, size_t count, const wc_error **failures) {
    batch work = {.type = type, .shape = shape, .coarsen = coarsen, .stored = chunks, .failures = failures};
    return run(context, &work, decode_one, count);
}

static bool compare_one(batch *work, wc_worker *worker, size_t index) {
    const wc_pairs *pairs = work->pairs;
    const wc_view *original = &pairs->originals[index], *decoded = &pairs->decoded[index];
    if (pairs->histograms)
        wc_histograms_of_views(pairs->criteria, original, decoded, worker->sums.memory);
    else
        pairs->statistics[index] = wc_error_statistics_of_views(pairs->criteria, original, decoded);
    return true;
}

static wc_status compare(wc_context *context, const wc_pairs *pairs, size_t count) {
    batch work = {.pairs = pairs, .sums = pairs->histograms, .sums_size = sizeof *pairs->histograms};
    return run(context, &work, compare_one, count);
}

static bool perform_one(batch *work, wc_worker *worker, size_t index) {
    return wc_worker_method(worker, work->pass->method)->perform(worker, work->pass, index);
}

static wc_status perform(wc_context *context, const wc_pass *pass, size_t count) {
    batch work = {.pass = pass, .sums = pass->sums, .sums_size = pass->sums_size};
    return run(context, &work, perform_one, count);
}

static size_t scratch_size(const wc_context *context, const wc_grid *grid, size_t count) {
    const wc_kernels *kernels = ((const cpu_state *)context->state)->kernels;
    wc_plan plan;
    wc_plan_largest(&plan, grid, WC_CPU_ROWS);
    size_t chunk = wc_chunk_bound(grid->type, wc_grid_chunk_points(grid));
    size_t fixed = sizeof(wc_worker) + SUMS_BYTES + sizeof(wc_slot_table);
    size_t each =
        fixed + WC_MAX(wc_worker_bytes(kernels, &plan, true) + chunk, wc_worker_bytes(kernels, &plan, false));
    return WC_MIN((size_t)context->threads, count) * each + count * (chunk + sizeof(wc_chunk_job));
}

static void destroy(wc_context *context) {
    cpu_state *state = context->state;
    for (int thread = 0; thread < context->threads; thread++)
        wc_worker_free(state->workers[thread]);
    free(state);
}

static wc_status allocate(wc_context *context, wc_memory kind, size_t size, void **memory) {
    (void)kind;
    /* Reading a file into a buffer is much faster if that is aligned. */
    *memory = aligned_alloc(64, wc_round_up(size, 64));
    return *memory ? WC_OK : wc_fail(context, WC_ERROR_MEMORY, "out of memory: %zu bytes were refused", size);
}

static void release(wc_context *context, wc_memory kind, void *memory) {
    (void)context, (void)kind;
    free(memory);
}

static size_t memory_free(wc_context *context) {
    (void)context;
    return 0;
}

static bool is_work_memory(wc_context *context, const void *memory) {
    (void)context, (void)memory;
    return true;
}

static wc_status copy_view(wc_context *context, const wc_view *to, const wc_view *from, size_t value_size) {
    (void)context;
    wc_copy_rows(to, from, value_size);
    return WC_OK;
}

static wc_status copy(wc_context *context, void *to, const void *from, size_t size) {
    (void)context;
    memcpy(to, from, size);
    return WC_OK;
}

static wc_status wait_for_nothing(wc_context *context) {
    (void)context;
    return WC_OK;
}

static const wc_backend cpu_backend = {.destroy = destroy,
                                       .allocate = allocate,
                                       .release = release,
                                       .memory_free = memory_free,
                                       .is_work_memory = is_work_memory,
                                       .copy_view = copy_view,
                                       .copy = copy,
                                       .wait = wait_for_nothing,
                                       .scratch_size = scratch_size,
                                       .scan = scan,
                                       .tails = find_tails,
                                       .count_tokens = count_tokens,
                                       .encode = encode,
                                       .decode = decode,
                                       .compare = compare,
                                       .perform = perform};

static const wc_kernels *choose_kernels(wc_simd widest) {
    const char *named = widest == WC_SIMD_AUTO ? getenv("WAVECOMPRESS_SIMD") : NULL;
    if (widest == WC_SIMD_SCALAR || (named && strcmp(named, "scalar") == 0))
        return &wc_kernels_scalar;
#ifdef WC_HAVE_AVX2
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
        return &wc_kernels_scalar;
#ifdef WC_HAVE_AVX512
    bool allowed = widest != WC_SIMD_AVX2 && !(named && strcmp(named, "avx2") == 0);
    if (allowed && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        return &wc_kernels_avx512;
#endif
    return &wc_kernels_avx2;
#else
    return &wc_kernels_scalar;
#endif
}

wc_status wc_cpu_attach(wc_context *context, wc_simd simd, int threads) {
    if (threads > 1 && !(context->pool = wc_thread_pool_create(threads)))
        return WC_ERROR_MEMORY;
    cpu_state *state = calloc(1, sizeof *state + (size_t)threads * sizeof(wc_worker *));
    if (!state)
        return WC_ERROR_MEMORY;
    state->kernels = choose_kernels(simd);
    context->backend = &cpu_backend;
    context->state = state;
    context->backend_name = state->kernels->name;
    context->threads = threads;
    return WC_OK;
}
