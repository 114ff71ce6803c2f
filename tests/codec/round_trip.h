/* The buffer calls on a case, with cmocka's checks. */
#ifndef WC_TESTS_ROUND_TRIP_H
#define WC_TESTS_ROUND_TRIP_H

#include "cases.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define SHAPE(type, ...) ((wc_shape){type, COUNT_OF(((uint64_t[]){__VA_ARGS__})), {__VA_ARGS__}})

/* Every way in which this machine can run the codec: first scalar C on one thread, which is the definition,
 * then each instruction set, several threads, and last a GPU if there is one. */
extern wc_context *back_ends[];
extern size_t back_end_count;

/* cmocka's group set-up and tear-down. */
int open_back_ends(void **state);
int close_back_ends(void **state);

typedef struct coded {
    uint8_t *bytes; /* from malloc(), with none to spare */
    size_t size;
} coded;

coded compress_case(wc_context *context, const test_case *field);

/* Returns values from malloc(), which have kept the case's promises. */
void *decompress_case(wc_context *context, const test_case *field, coded stream);

/* Checks that `context` gives the same stream and the same values. */
void assert_agrees(wc_context *context, const test_case *field, coded stream, const void *decoded);

/* Takes the case through every back end and returns its compressed size. `decoded` may be NULL. */
size_t round_trip(const test_case *field, void **decoded);

void assert_fails(wc_context *context, wc_status status, wc_status expected, const char *cause);

#endif
