/* Row operations that the forward and inverse transforms share. Include real.h and point_body.h first. */

/* One band's prediction. The taps' offsets are kept from row to row, as they change only near an edge. */
typedef struct WC_NAME(pass) {
    const wc_level *level;
    int parity;
    uint32_t size[3];
    wc_stencil stencil;
    WC_REAL weights[WC_PAIRS];
    ptrdiff_t offsets[2 * WC_PAIRS];
} WC_NAME(pass);

static void WC_NAME(start_pass)(WC_NAME(pass) * pass, const wc_plan *plan, const wc_model *model, int index,
                                int band) {
    const wc_level *level = pass->level = &plan->layout.level[index];
    pass->parity = wc_band_parity(level->axes, band);
    for (int axis = 0; axis < 3; axis++)
        pass->size[axis] = wc_coset_size(level, pass->parity, axis);
    float weights[WC_PAIRS];
    wc_stencil_init(&pass->stencil, level->axes, band);
    wc_model_weights(model, index, level->axes, band, weights);
    for (int pair = 0; pair < WC_PAIRS; pair++)
        pass->weights[pair] = weights[pair];
}

/* Rows are visited in order. Offsets count from the cell's place in coset 0. */
WC_INLINE void WC_NAME(aim_taps)(WC_NAME(pass) * pass, uint32_t z, uint32_t y) {
    const wc_level *level = pass->level;
    bool steady = y > WC_STENCIL_REACH && y + WC_STENCIL_REACH < level->size[1] / 2;
    if (wc_has_axis(level->axes, 1) ? steady : y > 0)
        return;
    for (int index = 0; index < 2 * WC_PAIRS; index++) {
        const wc_tap *tap = &pass->stencil.tap[index];
        uint32_t plane = wc_clamp_cell(z, tap->step[0], wc_coset_size(level, tap->parity, 0));
        uint32_t row = wc_clamp_cell(y, tap->step[1], wc_coset_size(level, tap->parity, 1));
        pass->offsets[index] =
            (ptrdiff_t)(wc_grid_row(level, tap->coset, plane, row) - wc_grid_row(level, 0, z, y)) +
            tap->step[2];
    }
}

WC_INLINE void WC_NAME(blend_span)(const WC_NAME(pass) * pass, const WC_REAL *origin, uint32_t count,
                                   WC_REAL *restrict predictions, bool centred) {
    const WC_REAL *taps[2 * WC_PAIRS];
    WC_UNROLL
    for (int tap = 0; tap < 2 * WC_PAIRS; tap++)
        taps[tap] = origin + pass->offsets[tap];
    WC_VECTORIZE
    for (size_t x = 0; x < count; x++) {
        WC_REAL sums[WC_PAIRS];
        WC_UNROLL
        for (int pair = 0; pair < WC_PAIRS; pair++)
            sums[pair] = taps[2 * pair][x] + taps[2 * pair + 1][x];
        predictions[x] = WC_NAME(wc_blend)(sums, pass->weights, centred);
    }
}

static void WC_NAME(predict_span)(const WC_NAME(pass) * pass, wc_quantizer_kind kind, const WC_REAL *origin,
                                  uint32_t count, WC_REAL *restrict predictions) {
    if (kind == WC_BITS)
        WC_NAME(blend_span)(pass, origin, count, predictions, true);
    else
        WC_NAME(blend_span)(pass, origin, count, predictions, false);
}

WC_INLINE void WC_NAME(fill_margins)(const wc_level *level, WC_REAL *row, uint32_t count) {
    if (!(level->axes & WC_AXIS_X))
        return;
    WC_REAL first = row[0], last = row[count - 1];
    for (int step = 1; step <= WC_STENCIL_REACH; step++) {
        row[-step] = first;
        row[count - 1 + step] = last;
    }
}

/* The first points of a row of the level's grid, in their natural order. */
static void WC_NAME(merge_row)(const wc_level *level, const WC_REAL *grids, uint32_t z, uint32_t y,
                               uint32_t count, WC_REAL *restrict row) {
    const WC_REAL *even = grids + wc_grid_point(level, z, y, 0);
    if (!(level->axes & WC_AXIS_X)) {
        memcpy(row, even, count * sizeof *row);
        return;
    }
    const WC_REAL *odd = even + level->coset_stride;
    WC_VECTORIZE
    for (size_t x = 0; x < count / 2; x++) {
        row[2 * x] = even[x];
        row[2 * x + 1] = odd[x];
    }
    if (count % 2)
        row[count - 1] = even[count / 2];
}

/* Makes a finished level the even points of the next finer one. */
static void WC_NAME(hand_down)(const wc_level *level, const wc_level *finer, WC_REAL *grids) {
    for (uint32_t z = 0; z < level->size[0]; z++)
        for (uint32_t y = 0; y < level->size[1]; y++) {
            WC_REAL *row = grids + wc_grid_row(finer, 0, z, y);
            WC_NAME(merge_row)(level, grids, z, y, level->size[2], row);
            WC_NAME(fill_margins)(finer, row, level->size[2]);
        }
}

/* Every `stride`-th value, in the working type. */
static void WC_NAME(load_span)(const void *values, size_t first, size_t stride, uint32_t count, wc_type type,
                               WC_REAL *restrict span) {
    size_t x = 0;
#if !WC_DOUBLE
    for (; type == WC_FLOAT32 && stride == 2 && x + 16 <= count; x += 16)
        lanes_take_evens((const float *)values + first + 2 * x, span + x);
#endif
    for (; type == WC_NATIVE && x < count; x++)
        span[x] = ((const WC_REAL *)values)[first + x * stride];
    for (; x < count; x++)
        span[x] = WC_NAME(wc_load)(values, first + x * stride, type);
}
