/* From the inverse transform to decoded values. Its result is the prediction of a point, which a level of
 * corrections may mend. */

WC_INLINE WC_REAL WC_NAME(wc_from_units)(WC_REAL units, WC_REAL middle, WC_REAL unit) {
    return WC_MATH(fma)(units, unit, middle);
}

WC_INLINE void WC_NAME(wc_note_error)(WC_NAME(wc_row) * row, WC_REAL error, WC_REAL scale) {
    row->worst = WC_MAX(row->worst, error);
    WC_NAME(wc_add_square)(&row->squares, error * scale);
}

WC_INLINE void WC_NAME(wc_note_exact)(const wc_op *op, WC_NAME(wc_row) * row, size_t x) {
    wc_set_mask_bit(op->scene->mask + wc_mask_row(op->size, row->z, row->y), (uint32_t)x);
    row->exact++;
}

/* For the working type without corrections. The first loop has no branches or stores, so that its loads can
 * go together; the second is for masked points and huge errors. */
WC_INLINE void WC_NAME(wc_measure_row)(const wc_op *op, WC_NAME(wc_row) * row) {
    WC_NAME(wc_rule) rule = row->rule;
    rule.integers = false;
    WC_REAL unit = (WC_REAL)op->scene->unit, middle = (WC_REAL)op->scene->middle,
            scale = (WC_REAL)op->scene->error_scale;
    const WC_REAL *from = WC_NAME(wc_reals)(&op->from, row->z, row->y),
                  *values = WC_NAME(wc_reals)(&op->other, row->z, row->y);
    WC_REAL worst = 0, limit = (WC_REAL)0x1p15 / scale;
    unsigned long long squares = 0;
    bool unusual = false;
    WC_EACH_POINT_UNROLLED (x, op->size[2]) {
        WC_REAL error = WC_MATH(fabs)(
            WC_NAME(wc_settle)(&rule, WC_NAME(wc_from_units)(from[x], middle, unit)) - values[x]);
        bool usual = WC_NAME(wc_is_coded)(&rule, values[x], false) & (error < limit);
        error = usual ? error : 0;
        worst = WC_MAX(worst, error);
        squares += (uint32_t)(int32_t)WC_MATH(ceil)(error * scale * (error * scale));
        unusual |= !usual;
    }
    row->worst = WC_MAX(row->worst, worst);
    row->squares.low += squares;
    WC_EACH_POINT (x, unusual ? op->size[2] : 0) {
        WC_REAL error = WC_MATH(fabs)(
            WC_NAME(wc_settle)(&rule, WC_NAME(wc_from_units)(from[x], middle, unit)) - values[x]);
        if (!WC_NAME(wc_is_coded)(&rule, values[x], false))
            WC_NAME(wc_note_exact)(op, row, x);
        else if (!(error < limit))
            WC_NAME(wc_note_error)(row, error, scale);
    }
}

WC_INLINE void WC_NAME(wc_correct_row)(const wc_op *op, WC_NAME(wc_row) * row) {
    const wc_scene *scene = op->scene;
    WC_REAL unit = (WC_REAL)scene->unit, middle = (WC_REAL)scene->middle, scale = (WC_REAL)scene->error_scale;
    const WC_REAL *from = WC_NAME(wc_reals)(&op->from, row->z, row->y);
    size_t start = WC_NAME(wc_row_start)(&op->other, row->z, row->y),
           slot = WC_NAME(wc_first_slot)(op, row->z, row->y);
    int size = wc_value_size(scene->type);
    WC_EACH_POINT (x, op->size[2]) {
        WC_REAL value = WC_NAME(wc_load)(op->other.data, start + x, scene->type);
        WC_REAL prediction = WC_NAME(wc_from_units)(from[x], middle, unit);
        WC_NAME(wc_outcome) outcome;
        if (op->residuals) {
            outcome = WC_NAME(wc_quantize)(&row->rule, WC_UNIFORM, prediction, value, true);
            row->wide |= WC_NAME(wc_store_residual)(op, slot + x, outcome.residual);
            if (outcome.exact)
                op->residuals[slot + x] = WC_ABSENT;
        } else {
            outcome.exact = !WC_NAME(wc_is_coded)(&row->rule, value, false);
            outcome.decoded = WC_NAME(wc_restore)(&row->rule, WC_UNIFORM, prediction, 0, false);
            outcome.error = outcome.exact ? 0 : WC_MATH(fabs)(outcome.decoded - value);
        }
        if (outcome.exact)
            WC_NAME(wc_note_exact)(op, row, x);
        WC_NAME(wc_note_error)(row, outcome.error, scale);
        if (op->to.data)
            wc_store_bits(op->to.data, slot + x, size,
                          outcome.exact ? wc_load_bits(op->other.data, start + x, size)
                                        : WC_NAME(wc_stored_bits)(outcome.decoded, scene->type));
    }
    WC_NAME(wc_mark_tail)(op, row);
}

/* For the working type without corrections, where every point is wanted. */
WC_INLINE void WC_NAME(wc_emit_plain_row)(const wc_op *op, const WC_NAME(wc_row) * row,
                                          const WC_REAL *__restrict from, WC_REAL *__restrict to) {
    WC_NAME(wc_rule) rule = row->rule;
    rule.integers = false;
    WC_REAL unit = (WC_REAL)op->scene->unit, middle = (WC_REAL)op->scene->middle;
    WC_EACH_POINT_TOGETHER (x, op->size[2])
        to[x] =
            WC_NAME(wc_restore)(&rule, WC_UNIFORM, WC_NAME(wc_from_units)(from[x], middle, unit), 0, false);
}

WC_INLINE void WC_NAME(wc_emit_row)(const wc_op *op, const WC_NAME(wc_row) * row) {
    wc_type type = op->scene->type;
    int coarsen = op->coarsen;
    WC_REAL unit = (WC_REAL)op->scene->unit, middle = (WC_REAL)op->scene->middle;
    const WC_REAL *from = WC_NAME(wc_reals)(&op->from, row->z << coarsen, row->y << coarsen);
    size_t start = WC_NAME(wc_row_start)(&op->to, row->z, row->y);
    size_t slot = WC_NAME(wc_first_slot)(op, row->z << coarsen, row->y << coarsen);
    WC_EACH_POINT (x, op->size[2]) {
        WC_WHOLE residual = op->residuals ? WC_NAME(wc_load_residual)(op, slot + (x << coarsen)) : 0;
        WC_REAL value =
            WC_NAME(wc_restore)(&row->rule, WC_UNIFORM,
                                WC_NAME(wc_from_units)(from[x << coarsen], middle, unit), residual, false);
        wc_store_bits(op->to.data, start + x, wc_value_size(type), WC_NAME(wc_stored_bits)(value, type));
    }
}
