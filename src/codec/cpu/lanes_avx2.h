/* The rANS steps on four vectors of 8 lanes. */
#include "lanes.h"

#include <immintrin.h>

enum {
    WIDTH = 8
};

WC_INLINE __m256i load(const void *lanes, int first) {
    return _mm256_loadu_si256((const void *)((const int32_t *)lanes + first));
}
WC_INLINE void store(void *lanes, int first, __m256i value) {
    _mm256_storeu_si256((void *)((int32_t *)lanes + first), value);
}
WC_INLINE __m256i all(int value) {
    return _mm256_set1_epi32(value);
}
WC_INLINE __m256i is_zero(__m256i value) {
    return _mm256_cmpeq_epi32(value, _mm256_setzero_si256());
}
WC_INLINE unsigned lane_bits(__m256i mask) {
    return (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(mask));
}
WC_INLINE __m256i low_bits(__m256i value, __m256i count) {
    return _mm256_andnot_si256(_mm256_sllv_epi32(all(-1), count), value);
}
WC_INLINE __m256i start_of(__m256i entry) {
    return _mm256_and_si256(_mm256_srli_epi32(entry, 6), all(1023));
}
WC_INLINE __m256i precisions(__m256i context, int sharp) {
    __m256i extra =
        _mm256_and_si256(_mm256_cmpgt_epi32(all(sharp), context), all(WC_SHARP_PRECISION - WC_PRECISION));
    return _mm256_add_epi32(all(WC_PRECISION), extra);
}
WC_INLINE __m256i permute(__m256i value, uint64_t places) {
    return _mm256_permutevar8x32_epi32(value, _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((long long)places)));
}

/* Byte k counts the set bits below bit k. Multiplies serve where PDEP would be slow, as on early Zen. */
WC_INLINE uint64_t ranks_of(unsigned bits) {
    uint64_t spread = (bits & 127) * UINT64_C(0x0002040810204081) & UINT64_C(0x0101010101010101);
    return spread * UINT64_C(0x0101010101010100);
}

/* The places of the set bits, in the top bytes. */
WC_INLINE uint64_t places_of(unsigned bits) {
    static const uint32_t top[16] = {0x00000000, 0x00000000, 0x01000000, 0x01000000, 0x02000000, 0x02000000,
                                     0x02010000, 0x02010000, 0x03000000, 0x03000000, 0x03010000, 0x03010000,
                                     0x03020000, 0x03020000, 0x03020100, 0x03020100};
    int upper_bits = 8 * __builtin_popcount(bits >> 4);
    uint64_t upper = (uint64_t)(top[bits >> 4] + 0x04040404) << 32 & ~(UINT64_MAX >> upper_bits);
    return upper | (uint64_t)top[bits & 15] << (32 - upper_bits);
}

WC_INLINE void refill(lane_reader *reader) {
    if (near_end(reader)) {
        refill_each(reader);
        return;
    }
    for (int first = 0; first < WC_LANES; first += WIDTH) {
        __m256i state = load(reader->state, first), low = is_zero(_mm256_srli_epi32(state, WC_WORD_BITS));
        __m256i words =
            _mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)(reader->bytes + reader->position)));
        words =
            _mm256_or_si256(permute(words, ranks_of(lane_bits(low))), _mm256_slli_epi32(state, WC_WORD_BITS));
        store(reader->state, first, _mm256_blendv_epi8(state, words, low));
        reader->position += 2 * (size_t)__builtin_popcount(lane_bits(low));
    }
}

WC_INLINE void lanes_read_tokens(lane_reader *reader, const wc_slot_table *table, const int32_t *contexts,
                                 int32_t *tokens) {
    for (int first = 0; first < WC_LANES; first += WIDTH) {
        __m256i state = load(reader->state, first), context = load(contexts, first);
        __m256i precision = precisions(context, table->sharp), slot = low_bits(state, precision);
        __m256i index = _mm256_add_epi32(_mm256_slli_epi32(context, WC_PRECISION),
                                         _mm256_min_epu32(slot, all(WC_SLOTS - 1)));
        __m256i entry = _mm256_i32gather_epi32((const int *)table->entry, index, 4);
        state = _mm256_mullo_epi32(_mm256_srli_epi32(entry, 16), _mm256_srlv_epi32(state, precision));
        store(reader->state, first, _mm256_add_epi32(state, _mm256_sub_epi32(slot, start_of(entry))));
        store(tokens, first, _mm256_and_si256(entry, all(WC_TOKENS - 1)));
    }
    refill(reader);
}

WC_INLINE void lanes_read_bits(lane_reader *reader, const int32_t *counts, int32_t *bits) {
    for (int first = 0; first < WC_LANES; first += WIDTH) {
        __m256i state = load(reader->state, first), count = load(counts, first);
        store(bits, first, low_bits(state, count));
        store(reader->state, first, _mm256_srlv_epi32(state, count));
    }
    refill(reader);
}

/* Spills the lanes that are not `kept`. The words land at the top of a store that ends at the front. */
WC_INLINE __m256i spill(lane_writer *writer, __m256i state, __m256i kept) {
    unsigned full = lane_bits(kept) ^ 255;
    __m256i words = permute(_mm256_and_si256(state, all(0xFFFF)), places_of(full));
    __m128i packed = _mm_packus_epi32(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
    _mm_storeu_si128((void *)(writer->front - sizeof packed), packed);
    writer->front -= 2 * (ptrdiff_t)__builtin_popcount(full);
    return _mm256_blendv_epi8(_mm256_srli_epi32(state, WC_WORD_BITS), state, kept);
}

WC_INLINE bool lanes_look_up(const wc_tables *tables, const int32_t *contexts, const int32_t *tokens,
                             uint32_t *entries) {
    unsigned missing = 0;
    for (int first = 0; first < WC_LANES; first += WIDTH) {
        __m256i index = _mm256_add_epi32(_mm256_slli_epi32(load(contexts, first), 6), load(tokens, first));
        __m256i entry = _mm256_i32gather_epi32((const int *)tables->entry, index, 4);
        store(entries, first, entry);
        missing |= lane_bits(is_zero(_mm256_srli_epi32(entry, 16)));
    }
    return missing;
}

WC_INLINE void lanes_write_tokens(lane_writer *writer, int sharp, const int32_t *contexts,
                                  const uint32_t *entries) {
    for (int first = WC_LANES - WIDTH; first >= 0; first -= WIDTH) {
        __m256i entry = load(entries, first), frequency = _mm256_srli_epi32(entry, 16);
        __m256i precision = precisions(load(contexts, first), sharp), state = load(writer->state, first);
        __m256i top = _mm256_srlv_epi32(state, _mm256_sub_epi32(all(32), precision));
        state = spill(writer, state, _mm256_cmpgt_epi32(frequency, top));

        /* The quotient is below 2^22, so a float is off by one at most. Halving keeps the state signed. */
        __m256 inverse = _mm256_div_ps(_mm256_set1_ps(2), _mm256_cvtepi32_ps(frequency));
        __m256i quotient =
            _mm256_cvttps_epi32(_mm256_mul_ps(_mm256_cvtepi32_ps(_mm256_srli_epi32(state, 1)), inverse));
        __m256i rest = _mm256_sub_epi32(state, _mm256_mullo_epi32(quotient, frequency));
        quotient = _mm256_add_epi32(_mm256_add_epi32(quotient, all(1)), _mm256_srai_epi32(rest, 31));
        quotient = _mm256_add_epi32(quotient, _mm256_cmpgt_epi32(frequency, rest));
        __m256i others = _mm256_sub_epi32(_mm256_sllv_epi32(all(1), precision), frequency);
        state = _mm256_add_epi32(state, start_of(entry));
        store(writer->state, first, _mm256_add_epi32(state, _mm256_mullo_epi32(quotient, others)));
    }
}

WC_INLINE void lanes_write_bits(lane_writer *writer, const int32_t *counts, const int32_t *bits) {
    for (int first = WC_LANES - WIDTH; first >= 0; first -= WIDTH) {
        __m256i state = load(writer->state, first), count = load(counts, first);
        state = spill(writer, state, is_zero(_mm256_srlv_epi32(state, _mm256_sub_epi32(all(32), count))));
        store(writer->state, first, _mm256_or_si256(_mm256_sllv_epi32(state, count), load(bits, first)));
    }
}

WC_INLINE void lanes_take_evens(const float *values, float *evens) {
    for (int first = 0; first < 16; first += WIDTH) {
        const float *from = values + 2 * first;
        __m256 mixed =
            _mm256_shuffle_ps(_mm256_loadu_ps(from), _mm256_loadu_ps(from + 7), _MM_SHUFFLE(3, 1, 2, 0));
        __m256d ordered = _mm256_permute4x64_pd(_mm256_castps_pd(mixed), _MM_SHUFFLE(3, 1, 2, 0));
        _mm256_storeu_ps(evens + first, _mm256_castpd_ps(ordered));
    }
}
