/* Seeded random numbers (SplitMix64), the same on every machine. */
#ifndef WC_TESTS_RANDOM_H
#define WC_TESTS_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

typedef struct dice {
    uint64_t state;
} dice;

static inline uint64_t roll_bits(dice *self) {
    uint64_t bits = self->state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

/* From 0 to count - 1. */
static inline uint64_t roll(dice *self, uint64_t count) {
    return count ? roll_bits(self) % count : 0;
}

static inline bool one_in(dice *self, uint64_t count) {
    return roll(self, count) == 0;
}

static inline double roll_between(dice *self, double low, double high) {
    return low + (high - low) * ((double)(roll_bits(self) >> 11) * 0x1p-53);
}

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define PICK(self, array) (array)[roll(self, COUNT_OF(array))]

#endif
