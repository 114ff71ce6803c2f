/* "Residuals" and "A stream". */
#include "contexts.h"

typedef struct lane {
    uint32_t state;
    lane_statistics statistics;

    /* The band being decoded. */
    bool present;
    int token, length;
    uint64_t raw;
} lane;

typedef struct stream {
    part input;
    int64_t bytes_read;
    lane lanes[LANES];
} stream;

static uint32_t next_bytes(stream *s, int size) {
    must(s->bytes_read + size <= s->input.size, "no word of a stream is missing");
    s->bytes_read += size;
    return (uint32_t)little_endian(s->input.bytes + s->bytes_read - size, size);
}

static void open_stream(stream *s, part input) {
    *s = (stream){.input = input};
    for (int j = 0; j < LANES && input.size; j++) {
        s->lanes[j].state = next_bytes(s, 4);
        must(s->lanes[j].state >= TWO_TO(16), "a state starts at 2^16 or more");
    }
}

static void close_stream(const stream *s) {
    must(s->bytes_read == s->input.size, "every word of a stream is used");
    for (int j = 0; j < LANES && s->input.size; j++)
        must(s->lanes[j].state == TWO_TO(16), "a state ends at 2^16");
}

static void refill(stream *s) {
    for (lane *a = s->lanes; a < s->lanes + LANES; a++)
        if (a->state < TWO_TO(16))
            a->state = a->state << 16 | next_bytes(s, 2);
}

static uint64_t take(lane *a, int n) {
    uint64_t bits = a->state % TWO_TO(n);
    a->state >>= n;
    return bits;
}

static void find_token(lane *a, const frequencies *f) {
    int64_t slot = a->state % TWO_TO(f->p);
    int t = 0;
    while (slot < f->start[t] || slot >= f->start[t] + f->frequency[t])
        t++;
    a->token = t;
    a->state = (uint32_t)(f->frequency[t] * (a->state >> f->p) + slot - f->start[t]);
}

static void find_length(lane *a) {
    a->length =
        a->token == ESCAPE ? (int)least((int64_t)take(a, 7), 64) : length_of(&a->statistics, a->token);
    a->raw = 0;
}

/* Steps 1 to 3. */
static void read_band(stream *s, const frequencies *contexts) {
    lane *end = s->lanes + LANES;
    for (lane *a = s->lanes; a < end; a++)
        if (a->present)
            find_token(a, &contexts[a->statistics.context]);
    refill(s);
    for (lane *a = s->lanes; a < end; a++)
        if (a->present)
            find_length(a);
    refill(s);
    for (int k = 0; k < 4; k++) {
        for (lane *a = s->lanes; a < end; a++)
            if (a->present)
                a->raw |= take(a, (int)clamp(a->length - 16 * k, 0, 16)) << 16 * k;
        refill(s);
    }
}

static void decode_group(const chunk *c, level *l, level_statistics *statistics, const frequencies *contexts,
                         stream *s, int64_t g, int64_t behind) {
    int64_t first = LANES * g;
    for (int j = 0; j < LANES; j++)
        s->lanes[j].statistics = begin_lane(statistics, first + j, behind);
    for (int b = 0; b < l->bands; b++) {
        for (int j = 0; j < LANES; j++) {
            s->lanes[j].present = !is_absent(c, l, b, first + j);
            expect_band(&s->lanes[j].statistics, statistics, b);
        }
        read_band(s, contexts);
        for (int j = 0; j < LANES; j++) {
            lane *a = &s->lanes[j];
            if (a->present)
                l->residuals[b][first + j] =
                    note_residual(&a->statistics, residual_of(&a->statistics, a->token, a->raw), c->type.W);
            else
                note_absent(&a->statistics, statistics);
        }
    }
    for (int j = 0; j < LANES; j++)
        statistics->activity[first + j] = s->lanes[j].statistics.so_far;
}

void decode_residuals(chunk *c) {
    frequencies contexts[CONTEXTS];
    derive_frequencies(&c->model, contexts);

    stream s = {0};
    int64_t number = 0; /* of the group, through all levels */
    for (int index = c->levels - 1; index >= 0; index--) {
        level *l = &c->level[index];
        level_statistics statistics = begin_level(c, l);
        for (int b = 0; b < l->bands; b++)
            l->residuals[b] = allocate(LANES * l->groups, sizeof(int64_t));
        for (int64_t g = 0; g < l->groups; g++, number++) {
            int64_t earlier_in_stream = number % c->stream_groups;
            if (earlier_in_stream == 0) {
                close_stream(&s);
                open_stream(&s, c->stream[number / c->stream_groups]);
            }
            if (s.input.size)
                decode_group(c, l, &statistics, contexts, &s, g, LANES * least(g, earlier_in_stream));
        }
    }
    close_stream(&s);
}
