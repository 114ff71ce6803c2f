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

typedef struct run {
    wc_context *context;
    wc_step *const *steps;
    void *call;
    wc_lane *lanes;
    size_t lane_count;
    int idle;            /* rounds in which no batch could go on */
    size_t oldest, next; /* the batches under way */
} run;

static wc_lane *lane_of(const run *self, size_t batch) {
    return &self->lanes[batch % self->lane_count];
}

/* Errors of launches and queued copies stay with the runtime, so one check serves a whole step. */
static wc_status take_step(const run *self, wc_lane *lane) {
    wc_status status = self->steps[lane->step++](self->context, lane, self->call);
    return status ? status : wc_gpu_check(self->context, cudaGetLastError(), "starting a kernel");
}

static wc_status advance(run *self) {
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
    self->idle = moved ? 0 : self->idle + 1;
    if (self->idle < PATIENCE)
        return WC_OK;
    /* The GPU is shared or slow, and asking on and on would only hold up others. */
    self->idle = 0;
    return wc_gpu_check(self->context, cudaStreamSynchronize(lane_of(self, self->oldest)->stream),
                        "running a kernel");
}

wc_status wc_run_batches(wc_context *context, size_t count, size_t batch, wc_step *const *steps, void *call) {
    wc_gpu *gpu = context->state;
    int previous = wc_gpu_enter(context);
    bool nested = gpu->busy;
    run self = {context, steps, call, gpu->lanes + (nested ? WC_GPU_LANES : 0), nested ? 1 : WC_GPU_LANES,
                0,       0,     0};
    gpu->busy = true;
    size_t batches = wc_divide_up(count, batch);
    wc_status status = wc_gpu_check(context, cudaEventRecord(gpu->queued, gpu->stream), "joining the stream");
    while (!status && self.oldest < batches) {
        if (self.next == batches || self.next == self.oldest + self.lane_count) {
            status = advance(&self);
            continue;
        }
        wc_lane *lane = lane_of(&self, self.next);
        lane->first = self.next++ * batch;
        lane->count = WC_MIN(count - lane->first, batch);
        lane->step = 0;
        lane->scripts.used = lane->scripts.count = 0;
        lane->scripts.starved = false;
        cudaStreamWaitEvent(lane->stream, gpu->queued, 0);
        status = take_step(&self, lane);
    }
    for (size_t index = 0; status && index < self.lane_count; index++)
        cudaStreamSynchronize(self.lanes[index].stream);
    gpu->busy = nested;
    return wc_gpu_leave(context, previous, status);
}
