/* Segments and streams that decode without a fault. */
#include "../plain/contexts.h"
#include "inventor.h"

/* Any bytes decode to some mask. They are cut until none is left unread, and zeros make up the size. */
void invent_segments(inventor *self, chunk *c) {
    int64_t room = 16 + 12 * LANES * least(c->segment_words, mask_words(c)), bytes_read[MOST_PARTS];
    uint8_t *bytes = allocate(c->segments, room);
    for (int s = 0; s < c->segments; s++) {
        c->segment[s] = (part){bytes + s * room, any_from(self, 1, now_and_then(self, 2) ? 8 : room)};
        for (int64_t i = 0; i < c->segment[s].size; i++)
            bytes[s * room + i] = (uint8_t)any_bits(self, 8);
    }
    for (bool cut = true; cut;) {
        cut = false;
        read_segments(c, bytes_read);
        for (int s = 0; s < c->segments; s++) {
            cut |= bytes_read[s] - 3 < c->segment[s].size;
            c->segment[s].size = least(bytes_read[s] - 3, c->segment[s].size);
        }
    }
    for (int s = 0; s < c->segments; s++) {
        uint8_t *whole = allocate(bytes_read[s], 1);
        memcpy(whole, c->segment[s].bytes, c->segment[s].size);
        int64_t size = bytes_read[s] - 3;
        bool can_shorten = size > c->segment[s].size;
        c->segment[s] = (part){whole, size + breaks(self, "long-segment") -
                                          (can_shorten && breaks(self, "short-segment"))};
    }
}

/* What a lane takes from its state. Raw bits are a symbol with a frequency of 1. */
typedef struct symbol {
    int lane, precision;
    uint32_t start, frequency;
} symbol;

/* A band's token, an escape's length, and four pieces of raw bits. */
enum {
    STEPS = 6
};

typedef struct symbols {
    symbol *list; /* in the order of decoding */
    int64_t count;
} symbols;

/* Chooses a residual, as a rule within the chunk's reach, and lays its symbols out at intervals of LANES. */
static void invent_residual(inventor *self, const chunk *c, const frequencies *f, lane_statistics *statistics,
                            int lane, symbol *out) {
    bool wild = now_and_then(self, 300);
    int t = ESCAPE;
    uint64_t raw = 0;
    for (int tries = 0; tries < 8 && t == ESCAPE; tries++) {
        t = (int)any_bits(self, (int)any_from(self, 1, 6));
        raw = any_bits(self, length_of(statistics, t));
        int64_t r = residual_of(statistics, t, raw);
        if (!f->frequency[t] || (!wild && width(r < 0 ? ~r : r) > self->reach))
            t = ESCAPE;
    }
    int length = length_of(statistics, t);
    if (t == ESCAPE) {
        int claimed = (int)any_from(self, 0, wild ? 127 : self->reach);
        out[LANES] = (symbol){lane, 7, claimed, 1};
        length = (int)least(claimed, 64);
        raw = any_bits(self, length);
        /* Around the edge of wide residuals, and wide ones that wrap to small. */
        if (length >= 17 && now_and_then(self, 4))
            raw = (now_and_then(self, 2) ? 65528 : raw >> 33 << 33) + any_bits(self, 4);
    }
    out[0] = (symbol){lane, f->p, f->start[t], f->frequency[t]};
    for (int k = 0; k < 4; k++)
        out[(2 + k) * LANES] = (symbol){lane, (int)clamp(length - 16 * k, 0, 16), raw >> 16 * k & 0xFFFF, 1};
    note_residual(statistics, residual_of(statistics, t, raw), c->type.W);
}

static void invent_group(inventor *self, const chunk *c, const level *l, level_statistics *statistics,
                         const frequencies *contexts, int64_t g, int64_t behind, symbols *out) {
    for (int j = 0; j < LANES; j++) {
        lane_statistics lane = begin_lane(statistics, LANES * g + j, behind);
        for (int b = 0; b < l->bands; b++) {
            expect_band(&lane, statistics, b);
            if (is_absent(c, l, b, LANES * g + j))
                note_absent(&lane, statistics);
            else
                invent_residual(self, c, &contexts[lane.context], &lane, j,
                                out->list + out->count + b * STEPS * LANES + j);
        }
        statistics->activity[LANES * g + j] = lane.so_far;
    }
    out->count += l->bands * STEPS * LANES;
}

/* rANS runs backwards, and so the stream is written from its end. */
static part encode(inventor *self, symbols in) {
    uint64_t state[LANES];
    for (int j = 0; j < LANES; j++)
        state[j] = TWO_TO(16) + breaks(self, "final-state");
    int64_t room = 4 * LANES + 2 * in.count + 2;
    uint8_t *end = (uint8_t *)allocate(room, 1) + room;
    uint8_t *at = end - (breaks(self, "long-stream") ? 2 : breaks(self, "odd-stream"));
    for (int64_t i = in.count - 1; i >= 0; i--) {
        symbol s = in.list[i];
        if (!s.precision)
            continue;
        uint64_t x = state[s.lane];
        if (x >= (uint64_t)s.frequency << (32 - s.precision)) {
            *--at = (uint8_t)(x >> 8);
            *--at = (uint8_t)x;
            x >>= 16;
        }
        state[s.lane] = (x / s.frequency << s.precision) + x % s.frequency + s.start;
    }
    for (int byte = 4 * LANES - 1; byte >= 0; byte--)
        *--at = (uint8_t)(state[byte / 4] >> 8 * (byte % 4));

    /* Only a last word of zero would go unnoticed by a decoder that reads zeros past the end. */
    if (end - at > 4 * LANES && !end[-1] && !end[-2] && breaks(self, "short-stream"))
        end -= 2;
    return (part){at, end - at};
}

void invent_streams(inventor *self, chunk *c) {
    frequencies contexts[CONTEXTS];
    derive_frequencies(&c->model, contexts);
    symbols stream = {0};
    int64_t number = 0;
    for (int index = c->levels - 1; index >= 0; index--) {
        const level *l = &c->level[index];
        level_statistics statistics = begin_level(c, l);
        for (int64_t g = 0; g < l->groups; g++, number++) {
            int64_t earlier = number % c->stream_groups;
            if (earlier == 0)
                stream =
                    (symbols){allocate(c->stream_groups * MOST_BANDS * STEPS * LANES, sizeof(symbol)), 0};
            invent_group(self, c, l, &statistics, contexts, g, LANES * least(g, earlier), &stream);
            if ((earlier + 1 == c->stream_groups || number + 1 == c->groups) && !now_and_then(self, 10))
                c->stream[number / c->stream_groups] = encode(self, stream);
        }
    }
}
