/* Takes a call's chunks through their steps, several batches at a time. */
#include "device.h"

enum {
    UPLOAD_ALIGNMENT = 16,
    PATIENCE = 20000 /* rounds, which take longer than any usual step */
};

size_t wc_batch_size(uint64_t chunk_points) {
    return WC_MIN(WC_MAX(WC_BATCH_POINTS / chunk_points, 1), WC_BATCH_CHUNKS);
}

wc_status wc_queue_reserve(wc_context *context, wc_queue *queue, size_t upload, size_t readback) {
    wc_status status = wc_arena_reserve(context, &queue->upload, WC_MEMORY_STAGING, upload);
    if (!status)
        status = wc_arena_reserve(context, &queue->on_device, WC_MEMORY_WORK, upload);
    return status ? status : wc_arena_reserve(context, &queue->readback, WC_MEMORY_STAGING, readback);
}

void *wc_queue_upload(wc_queue *queue, size_t size) {
    void *uploaded = queue->upload.memory + queue->upload.used;
    queue->upload.used += wc_round_up(size, UPLOAD_ALIGNMENT);
    return memset(uploaded, 0, size);
}

void *wc_queue_on_device(const wc_queue *queue, const void *uploaded) {
    return queue->on_device.memory + ((const char *)uploaded - queue->upload.memory);
}

const void *wc_queue_on_host(const wc_queue *queue, const void *on_device) {
    return queue->upload.memory + ((const char *)on_device - queue->on_device.memory);
}

void *wc_queue_put(wc_queue *queue, const void *bytes, size_t size) {
    return wc_queue_on_device(queue, memcpy(wc_queue_upload(queue, size), bytes, size));
}

void wc_queue_send(wc_queue *queue) {
    size_t sent = queue->on_device.used;
    cudaMemcpyAsync(queue->on_device.memory + sent, queue->upload.memory + sent, queue->upload.used - sent,
                    cudaMemcpyHostToDevice, queue->stream);
    queue->on_device.used = queue->upload.used;
}

void wc_queue_fetch(wc_queue *queue, const void *memory, size_t size) {
    queue->result = wc_arena_take(&queue->readback, size);
    cudaMemcpyAsync(queue->result, memory, size, cudaMemcpyDeviceToHost, queue->stream);
}

void wc_queue_follow(const wc_queue *queue, cudaStream_t later, cudaStream_t earlier) {
    cudaEventRecord(queue->meeting, earlier);
    cudaStreamWaitEvent(later, queue->meeting, 0);
}

wc_gpu_batch wc_queue_batch(const wc_context *context, const wc_queue *queue) {
    const wc_gpu *gpu = context->state;
    return (wc_gpu_batch){queue->stream, gpu->constants, wc_queue_on_device(queue, queue->chunks),
                          queue->chunks, queue->plans,   (unsigned)queue->count};
}

struct wc_run {
    wc_context *context;
    wc_step *const *steps;
    void *call;
    wc_queue *queues;
    size_t queue_count, count, batch;
    wc_run *outer;       /* the run whose pending work this is */
    int idle;            /* rounds in which no batch could go on */
    size_t oldest, next; /* the batches under way */
};

unsigned wc_batches_at_once(const wc_context *context) {
    const wc_run *self = ((const wc_gpu *)context->state)->run;
    return (unsigned)WC_MIN(wc_divide_up(self->count, self->batch), self->queue_count);
}

static wc_queue *queue_of(const wc_run *self, size_t batch) {
    return &self->queues[batch % self->queue_count];
}

/* Errors of launches and queued copies stay with the runtime, so one check serves a whole step. */
static wc_status take_step(const wc_run *self, wc_queue *queue) {
    queue->follows_on = false;
    wc_status status = self->steps[queue->step++](self->context, queue, self->call);
    return status ? status : wc_gpu_check(self->context, cudaGetLastError(), "starting a kernel");
}

static bool can_start(const wc_run *self) {
    return self->next * self->batch < self->count && self->next < self->oldest + self->queue_count;
}

static wc_status start_batch(wc_run *self) {
    wc_queue *queue = queue_of(self, self->next);
    queue->first = self->next++ * self->batch;
    queue->count = WC_MIN(self->count - queue->first, self->batch);
    queue->step = 0;
    queue->op_lists.used = queue->op_lists.count = 0;
    queue->op_lists.starved = false;
    cudaStreamWaitEvent(queue->stream, ((wc_gpu *)self->context->state)->queued, 0);
    return take_step(self, queue);
}

static wc_status advance(wc_run *self) {
    bool moved = false;
    for (size_t batch = self->oldest; batch < self->next; batch++) {
        wc_queue *queue = queue_of(self, batch);
        if (batch > self->oldest && queue_of(self, batch - 1)->step <= queue->step)
            continue;
        cudaError_t error = queue->follows_on ? cudaSuccess : cudaStreamQuery(queue->stream);
        if (error == cudaErrorNotReady)
            continue;
        wc_status status = wc_gpu_check(self->context, error, "running a kernel");
        if (!status && self->steps[queue->step])
            status = take_step(self, queue);
        else
            self->oldest++;
        if (status)
            return status;
        moved = true;
    }
    if (!moved && self->outer && can_start(self->outer))
        return start_batch(self->outer);
    self->idle = moved ? 0 : self->idle + 1;
    if (self->idle < PATIENCE)
        return WC_OK;
    /* The GPU is shared or slow, and asking on and on would only hold up others. */
    self->idle = 0;
    return wc_gpu_check(self->context, cudaStreamSynchronize(queue_of(self, self->oldest)->stream),
                        "running a kernel");
}

wc_status wc_run_batches(wc_context *context, size_t count, size_t batch, wc_step *const *steps, void *call,
                         const wc_pending *pending) {
    wc_gpu *gpu = context->state;
    int previous = wc_gpu_enter(context);
    wc_run self = {.context = context,
                   .steps = steps,
                   .call = call,
                   .queues = gpu->queues + (gpu->run ? WC_GPU_QUEUES : 0),
                   .queue_count = gpu->run ? 1 : WC_GPU_QUEUES,
                   .count = count,
                   .batch = batch,
                   .outer = gpu->run};
    gpu->run = &self;
    /* An error that the caller left unread is not this call's. */
    if (!self.outer)
        cudaGetLastError();
    wc_status status = wc_gpu_check(context, cudaEventRecord(gpu->queued, gpu->stream), "joining the stream");
    if (!status && count)
        status = start_batch(&self);
    if (!status)
        status = wc_run_pending(pending);
    while (!status && self.oldest * batch < count)
        status = can_start(&self) ? start_batch(&self) : advance(&self);
    for (size_t index = 0; status && index < self.queue_count; index++)
        cudaStreamSynchronize(self.queues[index].stream);
    gpu->run = self.outer;
    return wc_gpu_leave(context, previous, status);
}

static wc_status add_pass_sums(wc_context *context, wc_queue *queue, void *argument) {
    (void)context;
    const wc_pass *pass = argument;
    wc_add_sums(pass->sums, queue->result, pass->sums_size);
    return WC_OK;
}

wc_status wc_run_pass(wc_context *context, const wc_pass *pass, size_t count, size_t batch, wc_step *start) {
    wc_step *const steps[] = {start, add_pass_sums, NULL};
    return wc_run_batches(context, count, batch, steps, (void *)pass, NULL);
}
