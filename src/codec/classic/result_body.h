/* From the inverse transform to decoded values. */

/* The transform's result is the prediction of a point. Without a level of corrections it also stands.
 * `plain` says that the type is the working one, that there are no corrections, and that `to` is not wanted. */
WC_INLINE void WC_NAME(wc_correct_row)(const wc_op *op, WC_NAME(wc_row) * row, bool plain) {
    const wc_scene *scene = op->scene;
    wc_type type = plain ? WC_NATIVE : scene->type;
    WC_NAME(wc_rule) rule = row->rule;
    rule.integers &= !plain;
    WC_REAL unit = (WC_REAL)scene->unit, middle = (WC_REAL)scene->middle, scale = (WC_REAL)scene->error_scale;
    const WC_REAL *from = WC_NAME(wc_reals)(&op->from, row->z, row->y);
    const void *values = op->other.data;
    size_t start = WC_NAME(wc_row_start)(&op->other, row->z, row->y), slot = WC_NAME(wc_first_slot)(op, row->z, row->y);
    WC_EACH_POINT(x, op->size[2]) {
        WC_REAL value = WC_NAME(wc_load)(values, start + x, type), prediction = WC_MATH(fma)(from[x], unit, middle);
        WC_NAME(wc_outcome) outcome;
        if (!plain && op->residuals) {
            outcome = WC_NAME(wc_quantize)(&rule, WC_UNIFORM, prediction, value, true);
            row->wide |= WC_NAME(wc_store_residual)(op, slot + x, outcome.residual);
            if (outcome.exact)
                op->residuals[slot + x] = WC_ABSENT;
        } else {
            outcome.exact = !WC_NAME(wc_is_coded)(&rule, value, false);
            outcome.decoded = WC_NAME(wc_restore)(&rule, WC_UNIFORM, prediction, 0, false);
            outcome.error = outcome.exact ? 0 : WC_MATH(fabs)(outcome.decoded - value);
        }
        if (outcome.exact) {
            wc_set_mask_bit(scene->mask + wc_mask_row(op->size, row->z, row->y), (uint32_t)x);
            row->exact++;
        }
        row->worst = WC_MAX(row->worst, outcome.error);
        WC_NAME(wc_add_square)(&row->squares, outcome.error * scale);
        if (!plain && op->to.data)
            wc_store_bits(op->to.data, slot + x, wc_value_size(type),
                          outcome.exact ? wc_load_bits(values, start + x, wc_value_size(type))
                                        : WC_NAME(wc_stored_bits)(outcome.decoded, type));
    }
    WC_NAME(wc_mark_tail)(op, row);
}

/* `plain` says that the type is the working one, that there are no corrections, and that every point is wanted. */
WC_INLINE void WC_NAME(wc_emit_row)(const wc_op *op, const WC_NAME(wc_row) * row, bool plain) {
    wc_type type = plain ? WC_NATIVE : op->scene->type;
    WC_NAME(wc_rule) rule = row->rule;
    rule.integers &= !plain;
    int coarsen = plain ? 0 : op->coarsen;
    WC_REAL unit = (WC_REAL)op->scene->unit, middle = (WC_REAL)op->scene->middle;
    const WC_REAL *from = WC_NAME(wc_reals)(&op->from, row->z << coarsen, row->y << coarsen);
    void *to = (char *)op->to.data + WC_NAME(wc_row_start)(&op->to, row->z, row->y) * wc_value_size(type);
    size_t slot = WC_NAME(wc_first_slot)(op, row->z << coarsen, row->y << coarsen);
    WC_EACH_POINT_TOGETHER(x, op->size[2]) {
        WC_WHOLE residual = !plain && op->residuals ? WC_NAME(wc_load_residual)(op, slot + (x << coarsen)) : 0;
        WC_REAL value = WC_NAME(wc_restore)(&rule, WC_UNIFORM, WC_MATH(fma)(from[x << coarsen], unit, middle), residual, false);
        wc_store_bits(to, x, wc_value_size(type), WC_NAME(wc_stored_bits)(value, type));
    }
}
