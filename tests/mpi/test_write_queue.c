/* When the thread that writes behind a caller starts, and what becomes of the buffers. */
#include "mpi/output/write_queue.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <cmocka.h>

enum {
    SIZE = 1000
};

typedef struct writing {
    wc_context *context;
    FILE *file;
    wc_write_queue *queue;
    wc_buffer buffer;
} writing;

static writing start(size_t most_bytes) {
    writing self = {.file = tmpfile(), .buffer.kind = WC_MEMORY_STAGING};
    assert_int_equal(wc_context_create(NULL, &self.context), WC_OK);
    self.queue = wc_write_queue_start(fileno(self.file), most_bytes, &(wc_error){0});
    assert_non_null(self.queue);
    return self;
}

static void stop(writing *self) {
    wc_write_queue_stop(self->queue, self->context);
    wc_buffer_release(&self->buffer, self->context);
    wc_context_free(self->context);
    assert_int_equal(fclose(self->file), 0);
}

static const char *add(writing *self, int number) {
    char *bytes = memset(wc_buffer_reserve(&self->buffer, self->context, SIZE, &(wc_error){0}), number, SIZE);
    wc_write_queue_add(self->queue, bytes, SIZE, (uint64_t)number * SIZE);
    wc_write_queue_take_buffer(self->queue, &self->buffer);
    return bytes;
}

static off_t length_after_a_pause(const writing *self) {
    nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    return lseek(fileno(self->file), 0, SEEK_END);
}

static void writes_begin_once_they_are_released(void **state) {
    (void)state;
    writing self = start(SIZE_MAX);
    add(&self, 0);
    add(&self, 1);
    assert_int_equal(length_after_a_pause(&self), 0);
    wc_write_queue_release(self.queue);
    while (length_after_a_pause(&self) < (off_t)2 * SIZE) {
    }
    stop(&self);
}

static void a_full_queue_writes_unasked(void **state) {
    (void)state;
    writing self = start(SIZE);
    for (int number = 0; number < 5; number++)
        add(&self, number);
    assert_true(length_after_a_pause(&self) >= (off_t)4 * SIZE);
    assert_int_equal(wc_write_queue_wait(self.queue), 0);
    for (int number = 0; number < 5; number++) {
        char byte = -1;
        assert_int_equal(pread(fileno(self.file), &byte, 1, (off_t)number * SIZE + 1), 1);
        assert_int_equal(byte, number);
    }
    stop(&self);
}

static void a_buffer_returns_only_when_it_is_written(void **state) {
    (void)state;
    writing self = start(SIZE_MAX);
    const char *bytes = add(&self, 0);
    wc_write_queue_return_buffer(self.queue, &self.buffer);
    assert_null(self.buffer.data);
    assert_int_equal(wc_write_queue_wait(self.queue), 0);
    wc_write_queue_return_buffer(self.queue, &self.buffer);
    assert_ptr_equal(self.buffer.data, bytes);
    stop(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(writes_begin_once_they_are_released),
                                       cmocka_unit_test(a_full_queue_writes_unasked),
                                       cmocka_unit_test(a_buffer_returns_only_when_it_is_written)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
