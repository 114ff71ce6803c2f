/* Takes a call's chunks through their steps, several batches at a time. */
#include "device.h"

enum {
    NOTE_ALIGNMENT = 16,
    PATIENCE = 1000
};

size_t wc_batch_size(uint64_t chunk_points) {
    return WC_MIN(WC_MAX(WC_BATCH_POINTS / chunk_points, 1), WC_BATCH_CHUNKS);
}

wc_status wc_lane_reserve(wc_context *context, wc_lane *lane, size_t notes, size_t replies) {
    wc_status status = wc_arena_reserve(context, &lane->notes, WC_MEMORY_STAGING, notes);
    if (!status)
        status = wc_arena_reserve(context, &lane->mirror, WC_MEMORY_WORK, notes);
    return status ? status : wc_arena_reserve(context, &lane->replies, WC_MEMORY_STAGING, replies);
}

void *wc_lane_note(wc_lane *lane, size_t size) {
    void *note = lane->notes.memory + lane->notes.used;
    lane->notes.used += wc_round_up(size, NOTE_ALIGNMENT);
    return memset(note, 0, size);
}

void *wc_lane_mirror(const wc_lane *lane, const void *note) {
    return lane->mirror.memory + ((const char *)note - lane->notes.memory);
}

const void *wc_lane_original(const wc_lane *lane, const void *mirrored) {
    return lane->notes.memory + ((const char *)mirrored - lane->mirror.memory);
}

void wc_lane_send(wc_lane *lane) {
    size_t sent = lane->mirror.used;
    cudaMemcpyAsync(lane->mirror.memory + sent, lane->notes.memory + sent, lane->notes.used - sent,
                    cudaMemcpyHostToDevice, lane->stream);
    lane->mirror.used = lane->notes.used;
}

void wc_lane_fetch(wc_lane *lane, const void *memory, size_t size) {
    lane->reply = wc_arena_take(&lane->replies, size);
    cudaMemcpyAsync(lane->reply, memory, size, cudaMemcpyDeviceToHost, lane->stream);
}

wc_gpu_batch wc_lane_batch(const wc_context *context, const wc_lane *lane) {
    const wc_gpu *gpu = context->state;
    return (wc_gpu_batch){lane->stream, gpu->constants, wc_lane_mirror(lane, lane->chunks),
                          lane->chunks, lane->plans,    (unsigned)lane->count};
}

struct wc_run {
    wc_context *context;
    wc_step *const *steps;
    void *call;
    wc_lane *lanes;
    size_t lane_count, count, batch;
    wc_run *outer;       /* the run whose pending work this is */
    int idle;            /* rounds in which no batch could go on */
    size_t oldest, next; /* the batches under way */
};

static wc_lane *lane_of(const wc_run *self, size_t batch) {
    return &self->lanes[batch % self->lane_count];
}

/* Errors of launches and queued copies stay with the runtime, so one check serves a whole step. */
static wc_status take_step(const wc_run *self, wc_lane *lane) {
    wc_status status = self->steps[lane->step++](self->context, lane, self->call);
    return status ? status : wc_gpu_check(self->context, cudaGetLastError(), "starting a kernel");
}

static bool can_start(const wc_run *self) {
    return self->next * self->batch < self->count && self->next < self->oldest + self->lane_count;
}

static wc_status start_batch(wc_run *self) {
    wc_lane *lane = lane_of(self, self->next);
    lane->first = self->next++ * self->batch;
    lane->count = WC_MIN(self->count - lane->first, self->batch);
    lane->step = 0;
    lane->scripts.used = lane->scripts.count = 0;
    lane->scripts.starved = false;
    cudaStreamWaitEvent(lane->stream, ((wc_gpu *)self->context->state)->queued, 0);
    return take_step(self, lane);
}

static wc_status advance(wc_run *self) {
    bool moved = false;
    for (size_t batch = self->oldest; batch < self->next; batch++) {
        wc_lane *lane = lane_of(self, batch);
        if (batch > self->oldest && lane_of(self, batch - 1)->step <= lane->step)
            continue;
        cudaError_t error = cudaStreamQuery(lane->stream);
        if (error == cudaErrorNotReady)
            continue;
        wc_status status = wc_gpu_check(self->context, error, "running a kernel");
        if (!status && self->steps[lane->step])
            status = take_step(self, lane);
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
    return wc_gpu_check(self->context, cudaStreamSynchronize(lane_of(self, self->oldest)->stream),
                        "running a kernel");
}

wc_status wc_run_batches(wc_context *context, size_t count, size_t batch, wc_step *const *steps, void *call,
                         const wc_pending *pending) {
    wc_gpu *gpu = context->state;
    int previous = wc_gpu_enter(context);
    wc_run self = {.context = context,
                   .steps = steps,
                   .call = call,
                   .lanes = gpu->lanes + (gpu->run ? WC_GPU_LANES : 0),
                   .lane_count = gpu->run ? 1 : WC_GPU_LANES,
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
    for (size_t index = 0; status && index < self.lane_count; index++)
        cudaStreamSynchronize(self.lanes[index].stream);
    gpu->run = self.outer;
    return wc_gpu_leave(context, previous, status);
}
