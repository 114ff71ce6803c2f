/* The 32 rANS states of a stream, and the steps that every instruction set does one lane at a time.
 *
 * lanes_scalar.h defines the four steps that the others must match:
 *   lanes_read_tokens and lanes_write_tokens code one token in each lane;
 *   lanes_read_bits and lanes_write_bits pass up to 16 raw bits through each state. */
#ifndef WC_LANES_H
#define WC_LANES_H

#include "kernels.h"

#if defined(WC_LANES_SCALAR)
#define WC_VECTORIZE
#elif defined(__clang__)
#define WC_VECTORIZE _Pragma("clang loop vectorize(assume_safety) interleave(disable)")
#else
#define WC_VECTORIZE _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#endif

#define FOR_LANES(lane)                                                                                      \
    WC_VECTORIZE                                                                                             \
    for (int lane = 0; lane < WC_LANES; lane++) // NOLINT(bugprone-macro-parentheses)

typedef struct lane_reader {
    _Alignas(64) uint32_t state[WC_LANES];
    const uint8_t *bytes;
    size_t size, position; /* a damaged stream may run past its size, and then reads zeros */
} lane_reader;

typedef struct lane_writer {
    _Alignas(64) uint32_t state[WC_LANES];
    uint8_t *front; /* words are written in front of those so far */
} lane_writer;

WC_INLINE int precision_of(int context, int sharp) {
    return context < sharp ? WC_SHARP_PRECISION : WC_PRECISION;
}

/* Vector code may read a word for every lane, whether it needs one or not. */
WC_INLINE bool near_end(const lane_reader *reader) {
    return reader->position + 2 * WC_LANES > reader->size;
}

static void refill_each(lane_reader *reader) {
    for (int lane = 0; lane < WC_LANES; lane++) {
        if (reader->state[lane] >= WC_STATE_FLOOR)
            continue;
        uint16_t word = 0;
        if (reader->position + sizeof word <= reader->size)
            memcpy(&word, reader->bytes + reader->position, sizeof word);
        reader->position += sizeof word;
        reader->state[lane] = reader->state[lane] << WC_WORD_BITS | word;
    }
}

#endif
