#include "attempt.h"

#include <setjmp.h>
#include <stdlib.h>

typedef struct allocation {
    struct allocation *earlier;
    max_align_t content[];
} allocation;

static jmp_buf way_out;
static plain_result outcome;
static allocation *latest;

plain_result attempt(size_t (*decode)(void *), void *argument) {
    outcome = (plain_result){PLAIN_DECODED, NULL, 0};
    if (!setjmp(way_out))
        outcome.size = decode(argument);
    while (latest) {
        allocation *earlier = latest->earlier;
        free(latest);
        latest = earlier;
    }
    return outcome;
}

void give_up(plain_verdict verdict, const char *rule) {
    outcome = (plain_result){verdict, rule, 0};
    longjmp(way_out, 1);
}

void *allocate(int64_t count, size_t size) {
    allocation *fresh = calloc(1, sizeof *fresh + (size_t)count * size);
    if (!fresh)
        give_up(PLAIN_NO_ROOM, "memory ran out");
    fresh->earlier = latest;
    latest = fresh;
    return fresh->content;
}
