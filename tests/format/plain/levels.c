/* "Levels". */
#include "chunk.h"

static level *add_level(chunk *c, triple size, int axes, bool masked) {
    level *l = &c->level[c->levels++];
    *l = (level){.size = size, .cells = size, .axes = axes, .masked = masked};
    for (int axis = Z; axis <= X; axis++) {
        if (has(axes, axis))
            l->cells.at[axis] = ceil_of(size.at[axis], 2);
        for (const level *earlier = c->level; earlier < l; earlier++)
            l->halvings.at[axis] += has(earlier->axes, axis);
    }
    for (int parity = axes ? 1 : 0; parity < 8; parity++)
        if ((parity & axes) == parity)
            l->parity[l->bands++] = parity;
    l->groups = ceil_of(volume(l->cells), LANES);
    c->groups += l->groups;
    return l;
}

static int long_axes(triple size) {
    return 4 * (size.at[Z] > 1) + 2 * (size.at[Y] > 1) + (size.at[X] > 1);
}

static void lay_out_fitted(chunk *c) {
    triple size = c->extent;
    for (int number = 0;; number++) {
        int leading = number < c->model.lead_levels ? c->model.lead_axes & long_axes(size) : 0;
        const level *l = add_level(c, size, leading ? leading : long_axes(size), true);
        if (!l->axes)
            return;
        size = number == 0 ? moved(l->cells, c->halo) : l->cells;
    }
}

/* [start, end) in a grid of n points. */
typedef struct window {
    int64_t start, end, n;
} window;

static window widen(const chunk *c, window w) {
    int reach = c->model.transform == CDF97 ? 4 : c->model.transform == CDF53 ? 2 : 0;
    return (window){2 * (most(w.start - reach, 0) / 2), least(up(w.end + reach, 2), w.n), w.n};
}

static void lay_out_classic(chunk *c) {
    const model *m = &c->model;
    if (c->corrected)
        add_level(c, c->extent, 0, true);

    window needed[3];
    for (int axis = Z; axis <= X; axis++) {
        int64_t origin = c->origin.at[axis], extent = c->extent.at[axis];
        needed[axis] = (window){origin, origin + extent, c->whole.at[axis]};
        if (m->transform == DCT && m->depth[axis] > 0 && extent > 1)
            needed[axis].n = needed[axis].end = up(extent, 8);
    }

    for (int d = 0;; d++) {
        int axes = 0;
        triple size, skip, widened_twice;
        for (int axis = Z; axis <= X; axis++) {
            bool halved = d < m->depth[axis] && needed[axis].n > 1;
            window w = halved ? widen(c, needed[axis]) : needed[axis], wider = halved ? widen(c, w) : w;
            size.at[axis] = w.end - w.start;
            skip.at[axis] = needed[axis].start - w.start;
            widened_twice.at[axis] = wider.end - wider.start;
            if (halved) {
                axes |= set_of(axis);
                needed[axis] = (window){w.start / 2, ceil_of(w.end, 2), ceil_of(w.n, 2)};
            }
        }
        must(d > 0 || volume_at_most(widened_twice, TWO_TO(29)), "a widened window has at most 2^29 points");
        add_level(c, size, axes, false)->skip = skip;
        if (!axes)
            return;
    }
}

void lay_out_levels(chunk *c) {
    if (c->method == FITTED)
        lay_out_fitted(c);
    else
        lay_out_classic(c);
}

triple point_of_cell(const level *l, int parity, triple cell) {
    for (int axis = Z; axis <= X; axis++)
        if (has(l->axes, axis))
            cell.at[axis] = 2 * cell.at[axis] + has(parity, axis);
    return cell;
}

bool is_absent(const chunk *c, const level *l, int band, int64_t cell) {
    if (cell >= volume(l->cells))
        return true;
    triple p = point_of_cell(l, l->parity[band], position_of(cell, l->cells));
    if (!within(p, l->size))
        return true;
    if (!l->masked)
        return false;
    for (int axis = Z; axis <= X; axis++)
        p.at[axis] <<= l->halvings.at[axis];
    return within(p, c->extent) && c->in_mask[index_of(p, c->extent)];
}
