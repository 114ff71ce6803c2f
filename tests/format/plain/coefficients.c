#include "coefficients.h"

static const float EVEN[][4] = {[CDF97] = {1.1398f, 1.1771f, 1.1615f, 1.1518f},
                                [CDF53] = {1.2247f, 1.3540f, 1.3981f, 1.4117f},
                                [HAAR] = {1.4142f, 1.4142f, 1.4142f, 1.4142f}};
static const float ODD[][4] = {[CDF97] = {0.8873f, 0.8629f, 0.8737f, 0.8802f},
                               [CDF53] = {0.8478f, 0.7840f, 0.7594f, 0.7515f},
                               [HAAR] = {0.7071f, 0.7071f, 0.7071f, 0.7071f}};

float norm_of(const chunk *c, triple halvings, int axes, int parity) {
    int transform = c->model.transform;
    float norm = 1;
    for (int axis = Z; axis <= X && transform != DCT; axis++) {
        for (int h = 0; h < halvings.at[axis]; h++)
            norm *= EVEN[transform][least(h, 3)];
        if (has(axes, axis))
            norm *= (has(parity, axis) ? ODD : EVEN)[transform][least(halvings.at[axis], 3)];
    }
    return norm;
}

static float least_of_row(const model *m, int64_t row) {
    float entry = m->table[row][0];
    for (int j = 1; j < m->columns; j++)
        entry = fminf(entry, m->table[row][j]);
    return entry;
}

static float factor_of(const model *m, const level *l, int d, int band) {
    if (!m->rows)
        return 1;
    if (!l->axes)
        return m->columns == 8 ? m->table[0][0] : least_of_row(m, m->rows - 1);
    int64_t row = least(d, m->rows - 1);
    int64_t j = l->bands == m->columns ? band + 1 : l->parity[band] & m->columns;
    return j ? m->table[row][j - 1] : least_of_row(m, row);
}

float spread_of_band(const chunk *c, int d, int band) {
    const level *l = level_at_depth(c, d);
    return factor_of(&c->model, l, d, band) / norm_of(c, l->halvings, l->axes, l->parity[band]);
}

real coefficient(const chunk *c, int64_t r, float spread) {
    const model *m = &c->model;
    int W = c->type.W;
    if (m->bins)
        return times(rounded(W, m->bin[clamp(r, -m->zero, m->bins - 1 - m->zero) + m->zero]),
                     rounded(W, spread));
    real steps = rounded_integer(W, r);
    if (r == 1 || r == -1)
        steps = times(steps, plus(rounded(W, 1), rounded(W, m->bias)));
    return times(times(steps, rounded(W, m->delta)), rounded(W, spread));
}

grid approximation(const chunk *c) {
    int d = halving_depths(c), W = c->type.W;
    const level *l = level_at_depth(c, d);
    int64_t *sums = l->residuals[0];
    for (int axis = Z; axis <= X; axis++)
        for (int64_t i = 0; i < volume(l->size); i++) {
            triple before = position_of(i, l->size);
            if (before.at[axis]-- > 0)
                sums[i] = wrap((uint64_t)sums[i] + (uint64_t)sums[index_of(before, l->size)], W);
        }

    grid g = new_grid(l->size);
    real step = times(rounded(W, c->model.delta), rounded(W, spread_of_band(c, d, 0)));
    for (int64_t i = 0; i < volume(l->size); i++)
        g.values[i] = times(rounded_integer(W, sums[i]), step);
    return g;
}
