#include "write_queue.h"

#include "io/dataset/raw.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

enum {
    MOST_WRITES = 1024,
    MOST_BUFFERS = 64
};

typedef struct queued_write {
    const void *bytes;
    size_t size;
    uint64_t address;
} queued_write;

typedef struct kept_buffer {
    wc_buffer buffer;
    uint64_t free_after; /* so many writes */
} kept_buffer;

struct wc_write_queue {
    int descriptor;
    pthread_t thread;
    /* The caller's alone. */
    size_t most_bytes;
    kept_buffer kept[MOST_BUFFERS];
    size_t kept_count;
    uint64_t added;
    queued_write writes[MOST_WRITES]; /* until they are released */
    /* Under the mutex. */
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    uint64_t released, done;
    int failure;
    bool stopping;
};

static void *write_in_turn(void *user) {
    wc_write_queue *queue = user;
    pthread_mutex_lock(&queue->mutex);
    while (!queue->stopping || queue->done < queue->released) {
        if (queue->done == queue->released) {
            pthread_cond_wait(&queue->changed, &queue->mutex);
            continue;
        }
        queued_write next = queue->writes[queue->done % MOST_WRITES];
        int failure = queue->failure;
        pthread_mutex_unlock(&queue->mutex);
        if (!failure)
            failure = wc_write_at(queue->descriptor, next.bytes, next.size, next.address);
        pthread_mutex_lock(&queue->mutex);
        queue->failure = failure;
        queue->done++;
        pthread_cond_broadcast(&queue->changed);
    }
    pthread_mutex_unlock(&queue->mutex);
    return NULL;
}

wc_write_queue *wc_write_queue_start(int descriptor, size_t most_bytes, wc_error *error) {
    wc_write_queue *queue = wc_error_calloc(error, 1, sizeof *queue);
    if (!queue)
        return NULL;
    *queue = (wc_write_queue){.descriptor = descriptor,
                              .most_bytes = most_bytes,
                              .mutex = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER};
    /* The thread must take none of the host's signals, nor end it by writing past a limit. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int failure = pthread_create(&queue->thread, NULL, write_in_turn, queue);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!failure)
        return queue;
    free(queue);
    wc_error_system(error, failure, "cannot start a thread to write");
    return NULL;
}

void wc_write_queue_release(wc_write_queue *queue) {
    pthread_mutex_lock(&queue->mutex);
    queue->released = queue->added;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->mutex);
}

/* Gives how many are done by then. */
static uint64_t wait_for(wc_write_queue *queue, uint64_t writes) {
    if (writes > queue->released)
        wc_write_queue_release(queue);
    pthread_mutex_lock(&queue->mutex);
    while (queue->done < writes)
        pthread_cond_wait(&queue->changed, &queue->mutex);
    uint64_t done = queue->done;
    pthread_mutex_unlock(&queue->mutex);
    return done;
}

void wc_write_queue_add(wc_write_queue *queue, const void *bytes, size_t size, uint64_t address) {
    if (queue->added >= MOST_WRITES)
        wait_for(queue, queue->added - MOST_WRITES + 1);
    queue->writes[queue->added++ % MOST_WRITES] = (queued_write){bytes, size, address};
}

void wc_write_queue_take_buffer(wc_write_queue *queue, wc_buffer *buffer) {
    kept_buffer *oldest = NULL;
    size_t bytes = buffer->size;
    for (size_t k = 0; k < queue->kept_count; k++) {
        bytes += queue->kept[k].buffer.size;
        if (!oldest || queue->kept[k].free_after < oldest->free_after)
            oldest = &queue->kept[k];
    }
    bool has_room = queue->kept_count < MOST_BUFFERS && bytes <= queue->most_bytes;
    wc_buffer left = {.kind = buffer->kind};
    if (oldest && (!has_room || wait_for(queue, 0) >= oldest->free_after)) {
        wait_for(queue, oldest->free_after);
        left = oldest->buffer;
    } else {
        oldest = &queue->kept[queue->kept_count++];
    }
    *oldest = (kept_buffer){*buffer, queue->added};
    *buffer = left;
}

void wc_write_queue_return_buffer(wc_write_queue *queue, wc_buffer *buffer) {
    uint64_t done = wait_for(queue, 0);
    kept_buffer *largest = NULL;
    for (kept_buffer *kept = queue->kept; buffer->size == 0 && kept < queue->kept + queue->kept_count; kept++)
        if (kept->free_after <= done && (!largest || kept->buffer.size > largest->buffer.size))
            largest = kept;
    if (!largest)
        return;
    *buffer = largest->buffer;
    *largest = queue->kept[--queue->kept_count];
}

int wc_write_queue_wait(wc_write_queue *queue) {
    if (!queue)
        return 0;
    wait_for(queue, queue->added);
    int failure = queue->failure;
    queue->failure = 0;
    return failure;
}

void wc_write_queue_stop(wc_write_queue *queue, wc_context *context) {
    if (!queue)
        return;
    pthread_mutex_lock(&queue->mutex);
    queue->stopping = true;
    queue->released = queue->added;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->mutex);
    pthread_join(queue->thread, NULL);
    for (size_t k = 0; k < queue->kept_count; k++)
        wc_buffer_release(&queue->kept[k].buffer, context);
    free(queue);
}
