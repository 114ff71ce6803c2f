#include "mock_device.h"

#include "src/backend/backend.h"
#include "src/classic/ops.h"
#include "src/classic/windows.h"
#include "src/fitted/normal_equations.h"

#include <malloc.h>
#include <mpi.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

size_t mock_device_free = (size_t)1 << 30;
size_t mock_device_peak, mock_bytes_to_host, mock_bytes_sent;
const char *mock_gpu_name = "mock";
bool mock_cuda_aware;
static size_t allocated;

enum {

    MOST_COPIES = 4096
};

typedef struct copy {
    wc_view to, from;
    size_t value_size;
} copy;

static const wc_backend *cpu;
static copy pending[MOST_COPIES];
static size_t pending_count;

static const uintptr_t device_bit = (uintptr_t)1 << 55;

static bool on_device(const void *pointer) {
    return (uintptr_t)pointer & device_bit;
}

static void *on_host(const void *pointer) {
    return (void *)((uintptr_t)pointer & ~device_bit);
}

static void *reach(const void *pointer) {
    assert_true(on_device(pointer));
    return on_host(pointer);
}

/* ---- Memory ---- */

static wc_status run_copies(wc_context *context) {
    for (const copy *next = pending; next < pending + pending_count; next++)
        assert_int_equal(cpu->copy_view(context, &next->to, &next->from, next->value_size), WC_OK);
    pending_count = 0;
    return WC_OK;
}

static void destroy(wc_context *context) {
    run_copies(context);
    cpu->destroy(context);
}

static wc_status allocate(wc_context *context, wc_memory kind, size_t size, void **memory) {
    wc_status status = cpu->allocate(context, kind, size, memory);
    if (status == WC_OK && kind == WC_MEMORY_WORK) {
        allocated += malloc_usable_size(*memory);
        mock_device_peak = WC_MAX(allocated, mock_device_peak);
        *memory = (void *)((uintptr_t)memset(*memory, 0x7F, size) | device_bit);
    }
    return status;
}

static void release(wc_context *context, wc_memory kind, void *memory) {
    run_copies(context);
    if (kind == WC_MEMORY_WORK) {
        memory = reach(memory);
        allocated -= malloc_usable_size(memory);
    }
    cpu->release(context, kind, memory);
}

static size_t memory_free(wc_context *context) {
    (void)context;
    return mock_device_free;
}

static bool is_work_memory(wc_context *context, const void *memory) {
    (void)context;
    return on_device(memory);
}

static wc_status copy_view(wc_context *context, const wc_view *to, const wc_view *from, size_t value_size) {
    assert_memory_equal(to->extent, from->extent, sizeof to->extent);
    if (on_device(from->data) && !on_device(to->data))
        mock_bytes_to_host += wc_points(to->extent) * value_size;
    if (pending_count == MOST_COPIES)
        run_copies(context);
    copy *next = &pending[pending_count++];
    *next = (copy){*to, *from, value_size};
    next->to.data = on_host(to->data);
    next->from.data = on_host(from->data);
    return WC_OK;
}

static wc_status copy_bytes(wc_context *context, void *to, const void *from, size_t size) {
    const wc_view target = {to, {1, 1, (uint32_t)size}, size, size};
    const wc_view source = {(void *)from, {1, 1, (uint32_t)size}, size, size};
    return copy_view(context, &target, &source, 1);
}

static size_t scratch_size(const wc_context *context, const wc_grid *grid, size_t count) {
    return cpu->scratch_size(context, grid, count);
}

/* ---- The stages. Each follows the copies, and gives the CPU its arguments with host pointers. ---- */

/* A copy of the items to free(), with `extra` bytes after each of them at the end. */
static void *arguments(wc_context *context, const void *items, size_t count, size_t size, size_t extra) {
    run_copies(context);
    void *copied = calloc(count + 1, size + extra);
    assert_non_null(copied);
    return memcpy(copied, items, count * size);
}

static wc_status freeing(void *memory, wc_status status) {
    free(memory);
    return status;
}

static wc_view *reach_views(wc_context *context, const wc_view *views, size_t count) {
    wc_view *host = arguments(context, views, count, sizeof *views, 0);
    for (size_t k = 0; k < count; k++)
        host[k].data = reach(host[k].data);
    return host;
}

/* One for each level that is transformed or else for the field, and one that fills a mask. */
static int count_windows(const wc_codebook *codebook, const wc_chunk_job *job) {
    wc_plan plan;
    wc_plan_start(&plan, codebook, job, WC_BARE_ROWS);
    int levels = 0;
    wc_window window;
    for (wc_first_window(&window, plan.basis, &plan.placement); window.axes; levels++)
        wc_next_window(&window, plan.basis, &window);
    return levels ? levels + job->masked : 1;
}

static wc_chunk_job *reach_jobs(wc_context *context, const wc_codebook *codebook, const wc_chunk_job *jobs,
                                size_t count) {
    wc_chunk_job *host = arguments(context, jobs, count, sizeof *jobs, WC_MAX_NEEDS * sizeof(wc_view));
    wc_view *window = (wc_view *)(host + count);
    for (size_t k = 0; k < count; k++) {
        host[k].view.data = reach(jobs[k].view.data);
        if (!codebook || !jobs[k].windows)
            continue;
        host[k].windows = window;
        for (int w = 0, windows = count_windows(codebook, &jobs[k]); w < windows; w++, window++) {
            *window = jobs[k].windows[w];
            window->data = reach(window->data);
        }
    }
    return host;
}

static wc_status scan(wc_context *context, wc_type type, const wc_validity *validity, const wc_view *views,
                      size_t count, wc_range *ranges, wc_tails *seen) {
    wc_view *host = reach_views(context, views, count);
    return freeing(host, cpu->scan(context, type, validity, host, count, ranges, seen));
}

static wc_status find_tails(wc_context *context, wc_type type, const wc_validity *validity,
                            const wc_view *views, size_t count, wc_tails *tails) {
    wc_view *host = reach_views(context, views, count);
    return freeing(host, cpu->tails(context, type, validity, host, count, tails));
}

static wc_status count_tokens(wc_context *context, const wc_codebook *codebook, const wc_chunk_job *jobs,
                              size_t count, wc_histogram *histogram) {
    wc_chunk_job *host = reach_jobs(context, codebook, jobs, count);
    return freeing(host, cpu->count_tokens(context, codebook, host, count, histogram));
}

static wc_status encode(wc_context *context, const wc_codebook *codebook, const wc_pending *training,
                        const wc_chunk_job *jobs, size_t count, uint8_t *out, size_t capacity,
                        wc_encoded *results) {
    wc_chunk_job *host = reach_jobs(context, codebook, jobs, count);
    return freeing(host, cpu->encode(context, codebook, training, host, count, out ? reach(out) : NULL,
                                     capacity, results));
}

static wc_status decode(wc_context *context, wc_type type, const uint32_t shape[3], int coarsen,
                        const wc_stored *chunks, size_t count, const wc_error **failures) {
    wc_stored *host = arguments(context, chunks, count, sizeof *chunks, 0);
    for (size_t k = 0; k < count; k++) {
        host[k].bytes = reach(host[k].bytes);
        host[k].view.data = reach(host[k].view.data);
    }
    return freeing(host, cpu->decode(context, type, shape, coarsen, host, count, failures));
}

static wc_status compare(wc_context *context, const wc_pairs *pairs, size_t count) {
    wc_view *originals = reach_views(context, pairs->originals, count);
    wc_view *decoded = reach_views(context, pairs->decoded, count);
    wc_pairs host = {pairs->criteria, originals, decoded, pairs->statistics, pairs->histograms};
    return freeing(originals, freeing(decoded, cpu->compare(context, &host, count)));
}

static _Thread_local void (*perform_on_cpu)(wc_op_list *op_list, wc_op *op);

/* What is not the list's own scratch must be on the device. */
static void perform_op(wc_op_list *op_list, wc_op *op) {
    wc_op host = *op;
    wc_view *views[] = {&host.from, &host.to, &host.other};
    for (int k = 0; k < 3; k++)
        if (views[k]->data && (uintptr_t)views[k]->data - op_list->scratch > op_list->used)
            views[k]->data = reach(views[k]->data);
    perform_on_cpu(op_list, &host);
}

static void write_ops(const void *user, size_t index, wc_op_list *op_list) {
    const wc_op_pass *lists = user;
    perform_on_cpu = op_list->perform;
    op_list->perform = perform_on_cpu ? perform_op : NULL;
    lists->write(lists->user, index, op_list);
}

static wc_status perform(wc_context *context, const wc_pass *pass, size_t count) {
    if (pass->method == WC_CLASSIC) {
        wc_op_pass lists = *(const wc_op_pass *)pass;
        lists.write = write_ops;
        lists.user = pass;
        run_copies(context);
        return cpu->perform(context, &lists.pass, count);
    }
    assert_int_equal(pass->method, WC_FITTED);
    wc_fit_pass fit = *(const wc_fit_pass *)pass;
    wc_chunk_job *host = reach_jobs(context, NULL, fit.jobs, count);
    fit.jobs = host;
    return freeing(host, cpu->perform(context, &fit.pass, count));
}

static const wc_backend mock_backend = {.destroy = destroy,
                                        .allocate = allocate,
                                        .release = release,
                                        .memory_free = memory_free,
                                        .is_work_memory = is_work_memory,
                                        .copy_view = copy_view,
                                        .copy = copy_bytes,
                                        .wait = run_copies,
                                        .scratch_size = scratch_size,
                                        .scan = scan,
                                        .tails = find_tails,
                                        .count_tokens = count_tokens,
                                        .encode = encode,
                                        .decode = decode,
                                        .compare = compare,
                                        .perform = perform};

/* ---- What a job asks ---- */

static int count_gpus(void) {
    return 1;
}

static wc_status open_context(const wc_options *options, wc_context **context) {
    wc_options on_cpu = options ? *options : wc_default_options();
    bool wants_gpu = on_cpu.device != WC_DEVICE_CPU;
    on_cpu.device = WC_DEVICE_CPU;
    wc_status status = wc_context_create(&on_cpu, context);
    if (status == WC_OK && wants_gpu) {
        cpu = (*context)->backend;
        (*context)->backend = &mock_backend;
        (*context)->on_gpu = true;
        (void)snprintf((*context)->gpu_name, sizeof(*context)->gpu_name, "%s", mock_gpu_name);
    }
    return status;
}

static bool mpi_takes_pointers(const struct wc_comm *comm) {
    (void)comm;
    return mock_cuda_aware;
}

const wc_devices mock_devices = {count_gpus, open_context, mpi_takes_pointers};

/* MPI's profiling interface lets the two calls below stand in for the library's. */
static void *for_mpi(const void *bytes) {
    assert_true(mock_cuda_aware || !on_device(bytes));
    return on_host(bytes);
}

int MPI_Isend(const void *bytes, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request *request) {
    mock_bytes_sent += on_device(bytes) ? (size_t)count : 0;
    return PMPI_Isend(for_mpi(bytes), count, type, rank, tag, comm, request);
}

int MPI_Irecv(void *bytes, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
              MPI_Request *request) {
    return PMPI_Irecv(for_mpi(bytes), count, type, rank, tag, comm, request);
}
