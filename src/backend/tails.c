#include "tails.h"

#include "backend.h"

enum {
    BATCH = 256
};

void wc_tail_add(wc_tail *tail, double value, uint64_t repeats) {
    if (value > wc_tail_limit(tail))
        return;
    int at = 0;
    while (at < tail->count && tail->value[at] < value)
        at++;
    if (at == tail->count || tail->value[at] != value) {
        tail->count += tail->count < WC_TAIL_VALUES;
        for (int k = tail->count - 1; k > at; k--) {
            tail->value[k] = tail->value[k - 1];
            tail->repeats[k] = tail->repeats[k - 1];
        }
        tail->value[at] = value;
        tail->repeats[at] = 0;
    }
    tail->repeats[at] += repeats;
}

void wc_tails_add(wc_tails *tails, double value, uint64_t repeats) {
    wc_tail_add(&tails->end[0], value, repeats);
    wc_tail_add(&tails->end[1], -value, repeats);
}

void wc_tails_merge(wc_tails *into, const wc_tails *other) {
    for (int end = 0; end < 2; end++)
        for (int k = 0; k < other->end[end].count; k++)
            wc_tail_add(&into->end[end], other->end[end].value[k], other->end[end].repeats[k]);
}

static bool reaches(const wc_range *range, const wc_tails *tails) {
    return range->low <= wc_tail_limit(&tails->end[0]) || -range->high <= wc_tail_limit(&tails->end[1]);
}

wc_status wc_find_tails(wc_context *context, wc_type type, const wc_settings *settings,
                        const wc_chunk *chunks, size_t count, bool (*suffice)(const wc_tails *tails),
                        wc_tails *tails) {
    if (!count)
        return WC_OK;
    /* The chunks' own extremes, not yet counted, rule out most chunks. */
    const wc_chunk *lowest = chunks, *highest = chunks;
    for (const wc_chunk *chunk = chunks; chunk < chunks + count; chunk++) {
        lowest = chunk->range.low < lowest->range.low ? chunk : lowest;
        highest = chunk->range.high > highest->range.high ? chunk : highest;
        if (chunk->range.zeros)
            wc_tails_add(tails, 0, chunk->range.zeros);
        if (chunk->range.valid > chunk->range.zeros) {
            wc_tail_add(&tails->end[0], chunk->range.low, 0);
            wc_tail_add(&tails->end[1], -chunk->range.high, 0);
        }
    }
    if (suffice && suffice(tails))
        return WC_OK;
    wc_point_bound point_bound = wc_point_bound_of(settings);
    wc_validity validity = wc_validity_of(type, &point_bound);
    /* The two that hold the ends go first. What lies around those rules out nearly all the rest. */
    wc_view views[BATCH] = {wc_chunk_view(lowest), wc_chunk_view(highest)};
    bool wanted = reaches(&lowest->range, tails) || reaches(&highest->range, tails);
    wc_status status =
        wanted ? context->backend->tails(context, type, &validity, views, 1 + (highest != lowest), tails)
               : WC_OK;
    if (suffice && suffice(tails))
        return status;
    for (const wc_chunk *next = chunks; !status && next < chunks + count;) {
        size_t taken = 0;
        for (; next < chunks + count && taken < BATCH; next++)
            if (next != lowest && next != highest && reaches(&next->range, tails))
                views[taken++] = wc_chunk_view(next);
        status = taken ? context->backend->tails(context, type, &validity, views, taken, tails) : WC_OK;
    }
    return status;
}
