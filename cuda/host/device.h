/* The back end's state on the host. A call divides its chunks into batches, and several batches are under way
 * at once, each in a queue with a CUDA stream and memory of its own. One's kernels hide another's waits. */
#pragma once

#include "cuda/common/kernels.h"

enum {
    WC_GPU_QUEUES = 8,
    WC_REGISTERED_BUFFERS = 8,
    WC_BATCH_CHUNKS = 128,
    WC_BATCH_POINTS = 1 << 25,
    WC_GPU_ALIGNMENT = 256
};

/* Memory that is handed out in order, and only ever grows. */
typedef struct wc_arena {
    char *memory;
    size_t size, used;
} wc_arena;

/* The steps of a batch's operation lists, as they were written and then as they are launched. */
typedef struct wc_op_lists {
    wc_op_list op_list; /* the one being written */
    wc_op_setup *setup;
    const wc_op_setup *setup_on_device;
    wc_op *ops;
    size_t used, room, count, end[WC_BATCH_CHUNKS];
    bool starved;
    wc_arena sorted, on_device;
} wc_op_lists;

typedef struct wc_queue {
    cudaStream_t stream;
    cudaStream_t beside; /* for work that overlaps the stream's, and joins it within a step */
    cudaEvent_t meeting;
    wc_arena work;
    wc_arena upload;    /* what kernels are told, in pinned memory */
    wc_arena on_device; /* its copy, at the same offsets */
    wc_arena readback;  /* pinned memory that the device writes */
    wc_op_lists op_lists;
    const wc_gpu_constants *constants;
    wc_plan *plans;
    wc_gpu_chunk *chunks; /* in the upload, like the next three */
    wc_gpu_checksum *checksums;
    struct wc_gpu_crew *crews;
    struct wc_gpu_tiles *tiles;
    unsigned crew_count, tiles_count;

    size_t first, count; /* the batch, among the call's chunks */
    int step;            /* the next one */
    bool follows_on;     /* set by a step whose successor need not wait for the device */
    void *result;        /* what that step waits for */
} wc_queue;

/* What the GPU asks of each method of WC_METHODS. A batch may mix methods, so each call leaves the others'
 * chunks alone. */
typedef struct wc_gpu_method {
    /* Adds to the description of one of its chunks. With `same_model` it may share the last chunk's. */
    void (*describe)(wc_queue *queue, size_t number, const wc_model *model, bool same_model);
    /* Adds to the upload once the chunks have their arrays; or NULL. A decoder has no jobs. */
    void (*prepare)(wc_queue *queue, const wc_chunk_job *jobs);
    /* From values to residuals and the mask, or from residuals to the views. */
    wc_status (*launch)(wc_context *context, wc_queue *queue, bool forward);
    wc_status (*perform)(wc_context *context, const wc_pass *pass, size_t count);

    /* A method without bands has these in place of `describe`. */
    size_t (*own_bytes)(const wc_plan *plan, bool encoding);
    /* Gives an encoder's streams their room, and says where its side lies. */
    void (*place_own_parts)(wc_queue *queue, size_t number, wc_gpu_part *parts);
    void (*launch_own_streams)(wc_context *context, wc_queue *queue); /* or NULL */
    /* Writes the sides that it gave no place, straight into the chunks; or NULL. */
    void (*gather_sides)(wc_context *context, wc_queue *queue, uint8_t *const *sides);
} wc_gpu_method;

#define WC_GPU_DECLARATION(name, constant, number) extern const wc_gpu_method wc_gpu_##name;
WC_METHODS(WC_GPU_DECLARATION)
const wc_gpu_method *wc_gpu_method_of(wc_method method);

/* These go through all methods. */
void wc_prepare_methods(wc_queue *queue, const wc_chunk_job *jobs);
wc_status wc_launch_methods(wc_context *context, wc_queue *queue, bool forward);

typedef struct wc_run wc_run;

typedef struct wc_gpu {
    int number;
    unsigned multiprocessors;
    cudaStream_t stream; /* the context's; every call follows what is queued on it */
    bool own_stream;
    cudaEvent_t queued;
    wc_gpu_constants *constants;
    wc_queue queues[WC_GPU_QUEUES + 1]; /* the last is for a call made while the others are busy */
    wc_run *run;
    bool can_register;
    void *registered[WC_REGISTERED_BUFFERS]; /* pinned memory that the C library allocated */
    wc_model_cache cache;
    wc_parts parts;
} wc_gpu;

/* A context may be used from any thread, whose current device is put back afterwards. */
int wc_gpu_enter(const wc_context *context);
wc_status wc_gpu_leave(const wc_context *context, int previous, wc_status status);

/* `doing` completes "the GPU failed while". */
wc_status wc_gpu_check(wc_context *context, cudaError_t error, const char *doing);

wc_status wc_gpu_allocate(wc_context *context, wc_memory kind, size_t size, void **memory);
void wc_gpu_release(wc_context *context, wc_memory kind, void *memory);
size_t wc_gpu_memory_free(wc_context *context);
bool wc_gpu_holds(wc_context *context, const void *memory);
wc_status wc_gpu_copy(wc_context *context, void *to, const void *from, size_t size);
wc_status wc_gpu_copy_view(wc_context *context, const wc_view *to, const wc_view *from, size_t value_size);
wc_status wc_gpu_wait(wc_context *context);

/* Empties an arena that no kernel is using, and makes it at least so large. */
wc_status wc_arena_reserve(wc_context *context, wc_arena *arena, wc_memory kind, size_t size);
void *wc_arena_take(wc_arena *arena, size_t size);

/* Parts of the upload are zeroed when taken, and reach the device when it is sent. */
wc_status wc_queue_reserve(wc_context *context, wc_queue *queue, size_t upload, size_t readback);
void *wc_queue_upload(wc_queue *queue, size_t size);
void *wc_queue_on_device(const wc_queue *queue, const void *uploaded);
const void *wc_queue_on_host(const wc_queue *queue, const void *on_device);
void wc_queue_send(wc_queue *queue);

/* Copies into the upload, and returns where the bytes will lie on the device. */
void *wc_queue_put(wc_queue *queue, const void *bytes, size_t size);

/* Makes a copy of device memory the next step's `result`. */
void wc_queue_fetch(wc_queue *queue, const void *memory, size_t size);
wc_gpu_batch wc_queue_batch(const wc_context *context, const wc_queue *queue);

/* Makes one of the queue's two streams wait for what the other has so far. */
void wc_queue_follow(const wc_queue *queue, cudaStream_t later, cudaStream_t earlier);

/* Of a chunk that an encoder has been through. */
const wc_measures *wc_queue_measures(const wc_queue *queue, size_t number);

/* A step queues work, and the next one runs when that is done. Batches take each step in order. */
typedef wc_status wc_step(wc_context *context, wc_queue *queue, void *call);

/* `steps` ends with NULL. Returns when no queue has work left, also after a failure. `pending`, which may
 * call this too, runs beside the first steps and before any other. */
wc_status wc_run_batches(wc_context *context, size_t count, size_t batch, wc_step *const *steps, void *call,
                         const wc_pending *pending);

/* Runs a method's pass. `start` is given the pass as its call, and fetches the sums if there are any. */
wc_status wc_run_pass(wc_context *context, const wc_pass *pass, size_t count, size_t batch, wc_step *start);

/* How many chunks of this size make a batch. */
size_t wc_batch_size(uint64_t chunk_points);

/* How many batches of the call in hand are under way together. */
unsigned wc_batches_at_once(const wc_context *context);

/* The most of the upload that wc_describe_chunk() and wc_describe_parts() take for one chunk. */
size_t wc_chunk_upload_size(void);

/* Fills in what follows from the plan's start. */
void wc_describe_chunk(wc_queue *queue, size_t number, const wc_model *model, bool same_model);

/* Fills in what follows from the finished plan, and returns the parts, to be placed. */
wc_gpu_part *wc_describe_parts(wc_queue *queue, wc_gpu_chunk *chunk, const wc_plan *plan);

/* Gives a chunk its tables: the codebook's, which it shares with `same` if that is not NULL, or its own. */
void wc_describe_tables(wc_queue *queue, size_t number, const wc_tables *shared, const wc_gpu_chunk *same,
                        bool decoding);

/* Takes the arrays of a chunk but for its mask; from an arena without memory, this only counts them. */
void wc_place_arrays(wc_arena *arena, wc_gpu_chunk *chunk, const wc_plan *plan, bool encoding);

wc_status wc_gpu_scan(wc_context *context, wc_type type, const wc_validity *validity, const wc_view *views,
                      size_t count, wc_range *ranges, wc_tails *seen);
wc_status wc_gpu_find_tails(wc_context *context, wc_type type, const wc_validity *validity,
                            const wc_view *views, size_t count, wc_tails *tails);
wc_status wc_gpu_count_tokens(wc_context *context, const wc_codebook *codebook, const wc_chunk_job *jobs,
                              size_t count, wc_histogram *histogram);
wc_status wc_gpu_encode(wc_context *context, const wc_codebook *codebook, const wc_pending *pending,
                        const wc_chunk_job *jobs, size_t count, uint8_t *out, size_t capacity,
                        wc_encoded *results);
wc_status wc_gpu_decode(wc_context *context, wc_type type, const uint32_t shape[3], int coarsen,
                        const wc_stored *chunks, size_t count, const wc_error **failures);
wc_status wc_gpu_compare(wc_context *context, const wc_pairs *pairs, size_t count);
