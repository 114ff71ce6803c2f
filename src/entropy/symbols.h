/* How a residual becomes a context, a token and raw bits. Shared by every back end. */
#pragma once

#include "layout.h"

/* Residuals are kept in 16 bits, with two values set aside. */
enum {
    WC_ABSENT = -32768, /* no residual: the point does not exist, or is stored exactly */
    WC_WIDE = -32767,   /* the residual is in the array of wide ones */
    WC_NARROW_MAX = 32766
};

enum {
    WC_FOLD = 18, /* from this context on, low bits are sent raw and two contexts take turns */
    WC_CONTEXTS = WC_FOLD + 2,
    WC_IDLE = WC_CONTEXTS, /* the context of an absent point, whose one token costs nothing */
    WC_TOKENS = 64,
    WC_ESCAPE = 0,
    WC_ZERO_TOKEN = 1,
    WC_DIRECT_TOKENS = 32,
    WC_TOKEN_REACH = 1 << 13,
    WC_LENGTH_BITS = 7, /* of an escaped residual's length */
    WC_WORD_BITS = 16,
    WC_STATE_FLOOR = 1 << 16,
    WC_STATE_BYTES = 4 * WC_LANES,
    WC_PRECISION = 10,
    WC_SHARP_PRECISION = 12, /* for contexts in which nearly all residuals are zero */
    WC_SLOTS = 1 << WC_PRECISION
};

/* A token's share of its context. The zero token comes last, and owns every slot past the table. */
WC_INLINE uint32_t wc_entry(uint32_t token, uint32_t start, uint32_t frequency) {
    return token | start << 6 | frequency << 16;
}
WC_INLINE uint32_t wc_entry_token(uint32_t entry) {
    return entry & 63;
}
WC_INLINE uint32_t wc_entry_start(uint32_t entry) {
    return entry >> 6 & 1023;
}
WC_INLINE uint32_t wc_entry_frequency(uint32_t entry) {
    return entry >> 16;
}

typedef struct wc_tables {
    int sharp; /* contexts below this one have the higher precision */
    uint32_t entry[WC_CONTEXTS + 1][WC_TOKENS];
} wc_tables;

/* Turns the residuals around a point into the size expected of its own. */
typedef struct wc_scales {
    float typical; /* a cell's mean activity, the sum of its residuals' sizes */
    float band[WC_MAX_BANDS];
} wc_scales;

#define WC_NEIGHBOUR_WEIGHT 2.0F
#define WC_PRIOR_WEIGHT 0.0625F
#define WC_CONTEXT_GAIN 16.0F

/* What a group may look back on: only cells of its own stream and level. */
typedef struct wc_context_reach {
    bool row, far; /* `far` is the plane before, or failing that the second row before */
    uint32_t far_lag, far_spread;
} wc_context_reach;

WC_INLINE wc_context_reach wc_look_back(const wc_level *level, uint32_t cells_behind) {
    wc_context_reach reach;
    bool plane = level->plane_lag && cells_behind >= level->plane_lag;
    reach.row = cells_behind > level->row_lag;
    reach.far_lag = plane ? level->plane_lag : 2 * level->row_lag;
    reach.far_spread = plane ? level->row_lag : 0;
    reach.far = cells_behind >= reach.far_lag;
    return reach;
}

/* The activities that a cell looks back on: three in the row before, and two further. */
typedef struct wc_neighbours {
    float left, above, right, behind, behind_next;
} wc_neighbours;

/* `activity` points at the cell's own. */
WC_INLINE wc_neighbours wc_find_neighbours(const float *activity, const wc_level *level,
                                           const wc_context_reach *reach) {
    wc_neighbours found = {0, 0, 0, 0, 0};
    if (reach->row) {
        const float *above = activity - level->row_lag;
        found.left = above[-1];
        found.above = above[0];
        found.right = above[1];
    }
    if (reach->far) {
        const float *behind = activity - reach->far_lag;
        found.behind = behind[0];
        found.behind_next = behind[reach->far_spread];
    }
    return found;
}

WC_INLINE float wc_weigh_neighbours(const wc_neighbours *found, const wc_context_reach *reach,
                                    float typical) {
    float near = reach->row ? fmaf(found->left + found->right, 0.25F, found->above * 0.5F) : typical;
    float far = reach->far ? fmaf(found->behind, 0.75F, found->behind_next * 0.25F) : near;
    float share = reach->far_spread ? 0.625F : 0.125F;
    return fmaf(fmaf(far, share, near * (1 - share)), WC_NEIGHBOUR_WEIGHT, typical * WC_PRIOR_WEIGHT);
}

WC_INLINE float wc_surroundings(const float *activity, const wc_level *level, const wc_context_reach *reach,
                                float typical) {
    wc_neighbours found = wc_find_neighbours(activity, level, reach);
    return wc_weigh_neighbours(&found, reach, typical);
}

/* One plus a multiple of the expected size, given the sizes in the cell's earlier bands. */
WC_INLINE float wc_expectation(float surroundings, float so_far, float scale) {
    return fmaf(surroundings + so_far, scale, 1.0F);
}

/* Half octaves, read off the float's exponent and first bit. */
WC_INLINE int wc_fine_context(float expectation) {
    return (int)(wc_float_bits(expectation) >> 22) - 254;
}
WC_INLINE int wc_context_of(int fine_context) {
    return WC_MIN(fine_context, WC_FOLD | (fine_context & 1));
}
WC_INLINE int wc_shift_of(int fine_context) {
    return WC_MIN(WC_MAX((fine_context - WC_FOLD + 2) >> 1, 0), 60);
}

/* In a chunk with a mask an absent point passes its expectation on, so that activity carries across. In
 * others it adds nothing, and so an encoder can find all activities at once. */
WC_INLINE float wc_carry(bool masked) {
    return masked ? 0.96875F / WC_CONTEXT_GAIN : 0;
}
WC_INLINE float wc_absent_size(float expectation, float carry) {
    return (expectation - 1.0F) * carry;
}

WC_INLINE float wc_narrow_size(int residual) {
    return fabsf((float)residual);
}

/* Capped, so that one jump does not spoil the contexts around it. */
WC_INLINE float wc_capped_size(float residual, float expectation) {
    float size = fabsf(residual), cap = WC_MAX(expectation * (4 / WC_CONTEXT_GAIN), 32768.0F);
    return WC_MIN(size, cap);
}
WC_INLINE float wc_wide_size(int64_t residual, float expectation) {
    return wc_capped_size((float)residual, expectation);
}

WC_INLINE int64_t wc_load_wide(const void *wide, size_t slot, bool doubles) {
    return doubles ? ((const int64_t *)wide)[slot] : ((const int32_t *)wide)[slot];
}

WC_INLINE void wc_store_wide(void *wide, size_t slot, bool doubles, int64_t residual) {
    if (doubles)
        ((int64_t *)wide)[slot] = residual;
    else
        ((int32_t *)wide)[slot] = (int32_t)residual;
}

WC_INLINE float wc_slot_size(int narrow, const void *wide, size_t slot, bool doubles, float expectation,
                             float carry) {
    if (narrow == WC_WIDE)
        return wc_wide_size(wc_load_wide(wide, slot, doubles), expectation);
    return narrow == WC_ABSENT ? wc_absent_size(expectation, carry) : wc_narrow_size(narrow);
}

WC_INLINE bool wc_is_narrow(int64_t residual) {
    return residual >= -WC_NARROW_MAX && residual <= WC_NARROW_MAX;
}

/* 0, -1, 1, -2, 2 become 0, 1, 2, 3, 4. */
WC_INLINE uint32_t wc_zigzag32(int32_t value) {
    return (uint32_t)value << 1 ^ (uint32_t)(value >> 31);
}
WC_INLINE uint64_t wc_zigzag64(int64_t value) {
    return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}
WC_INLINE int32_t wc_unzigzag32(uint32_t code) {
    return (int32_t)(code >> 1 ^ (0 - (code & 1)));
}
WC_INLINE int64_t wc_unzigzag64(uint64_t code) {
    return (int64_t)(code >> 1 ^ (0 - (code & 1)));
}

WC_INLINE uint64_t wc_slot_code(int narrow, const void *wide, size_t slot, bool doubles) {
    return narrow == WC_ABSENT ? 0
                               : wc_zigzag64(narrow == WC_WIDE ? wc_load_wide(wide, slot, doubles) : narrow);
}

WC_INLINE unsigned wc_wide_bits(int64_t residual) {
    return (unsigned)wc_bit_length(wc_zigzag64(residual) >> 1);
}

/* A rank is a shifted zigzag code plus one. Small ranks are their own token; then four tokens an octave. */
WC_INLINE int wc_token_of(int rank) {
    int coarse = (int)(wc_float_bits((float)rank) >> 21) - (127 + 5) * 4 + WC_DIRECT_TOKENS;
    return rank < WC_DIRECT_TOKENS ? rank : rank < WC_TOKEN_REACH ? coarse : WC_ESCAPE;
}

WC_INLINE int wc_token_bits(int token) {
    return token < WC_DIRECT_TOKENS ? 0 : (token >> 2) - 5;
}

WC_INLINE int wc_token_rank(int token) {
    return token < WC_DIRECT_TOKENS ? token : (4 + (token & 3)) << wc_token_bits(token);
}

WC_INLINE int wc_raw_count(int token, int shift) {
    return WC_MIN(wc_token_bits(token) + shift, 64);
}

typedef struct wc_symbol {
    int token, raw_count;
    uint64_t raw;
} wc_symbol;

/* The raw bits count from the first code that has the token. An escape sends the whole code. */
WC_INLINE wc_symbol wc_escaped(uint64_t code) {
    wc_symbol symbol = {WC_ESCAPE, wc_bit_length(code), code};
    return symbol;
}

WC_INLINE wc_symbol wc_symbol_of(uint64_t code, int shift) {
    if (code >> shift >= WC_TOKEN_REACH - 1)
        return wc_escaped(code);
    wc_symbol symbol;
    symbol.token = wc_token_of((int)(code >> shift) + 1);
    symbol.raw_count = wc_raw_count(symbol.token, shift);
    symbol.raw = code - ((uint64_t)(wc_token_rank(symbol.token) - 1) << shift);
    return symbol;
}

WC_INLINE uint64_t wc_code_of(int token, int shift, uint64_t raw) {
    return token == WC_ESCAPE ? raw : ((uint64_t)(wc_token_rank(token) - 1) << shift) + raw;
}

/* The part of `count` raw bits that goes in the given round. */
WC_INLINE int wc_round_bits(int count, int round) {
    return WC_MIN(WC_MAX(count - round * WC_WORD_BITS, 0), WC_WORD_BITS);
}
