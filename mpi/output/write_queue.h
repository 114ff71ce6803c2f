/* Writes that a thread of their own makes, while the caller goes on. The thread calls neither MPI nor HDF5.
 */
#pragma once

#include "mpi/decomp/buffer.h"

typedef struct wc_write_queue wc_write_queue;

/* Borrows the descriptor. The queue keeps buffers of about `most_bytes` in all. NULL on failure. */
wc_write_queue *wc_write_queue_start(int descriptor, size_t most_bytes, wc_error *error);

/* The bytes must lie in the buffer that is handed over next. */
void wc_write_queue_add(wc_write_queue *queue, const void *bytes, size_t size, uint64_t address);

/* Lets the thread make the writes so far. It holds them back until then, or until the caller must wait for
 * them, because a file that is being written to blocks whoever would make it longer. */
void wc_write_queue_release(wc_write_queue *queue);

/* Takes over the memory of `buffer`, and leaves there memory that is done with, or none. Waits if the queue
 * is full. */
void wc_write_queue_take_buffer(wc_write_queue *queue, wc_buffer *buffer);

/* Gives an empty `buffer` the largest memory that is done with, if there is any. */
void wc_write_queue_return_buffer(wc_write_queue *queue, wc_buffer *buffer);

/* Waits for all writes. Gives the errno of the first that has failed since the last wait, or zero. These two
 * allow NULL. */
int wc_write_queue_wait(wc_write_queue *queue);
void wc_write_queue_stop(wc_write_queue *queue, wc_context *context);
