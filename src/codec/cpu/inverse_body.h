/* The inverse transform, and the copy of its result into the caller's view. */

WC_INLINE void WC_NAME(restore_loop)(WC_NAME(wc_rule) rule, wc_quantizer_kind kind,
                                     const WC_REAL *predictions, const int16_t *residuals,
                                     const WC_WHOLE *wides, uint32_t count, WC_REAL *restrict decoded,
                                     bool wide) {
    WC_VECTORIZE
    for (size_t x = 0; x < count; x++) {
        WC_WHOLE narrow = residuals[x], residual = narrow;
        if (wide && narrow == WC_WIDE)
            residual = wides[x];
        decoded[x] = WC_NAME(wc_restore)(&rule, kind, predictions[x], residual, narrow == WC_ABSENT);
    }
}

static void WC_NAME(restore_span)(const WC_NAME(wc_rule) * given, const wc_quantizer *quantizer,
                                  const WC_REAL *predictions, const wc_work *work, size_t slot,
                                  uint32_t count, WC_REAL *decoded) {
    WC_NAME(wc_rule) rule = *given;
    const int16_t *residuals = work->residuals + slot;
    const WC_WHOLE *wides = (const WC_WHOLE *)work->wide + slot;
    if (quantizer->kind == WC_BITS && rule.step == 1) {
        rule.step = 1;
        rule.integers = false;
        WC_NAME(restore_loop)(rule, WC_BITS, predictions, residuals, wides, count, decoded, true);
        return;
    }
    if (rule.integers || quantizer->wide || quantizer->kind == WC_BITS) {
        WC_NAME(restore_loop)(rule, quantizer->kind, predictions, residuals, wides, count, decoded, true);
        return;
    }
    rule.integers = false;
    if (quantizer->kind == WC_LATTICE) {
        WC_NAME(restore_loop)(rule, WC_LATTICE, predictions, residuals, wides, count, decoded, false);
    } else {
        WC_NAME(restore_loop)(rule, WC_UNIFORM, predictions, residuals, wides, count, decoded, false);
    }
}

static void WC_NAME(inverse_band)(const wc_plan *plan, WC_NAME(pass) * pass, const WC_NAME(wc_rule) * rule,
                                  int band, const wc_work *work) {
    const wc_level *level = pass->level;
    WC_REAL *grids = work->grids;
    _Alignas(64) WC_REAL predictions[SPAN];
    uint32_t width = pass->size[2];
    for (uint32_t z = 0; z < pass->size[0]; z++)
        for (uint32_t y = 0; y < pass->size[1]; y++) {
            WC_REAL *decoded = grids + wc_grid_row(level, band + 1, z, y);
            WC_NAME(aim_taps)(pass, z, y);
            for (uint32_t x = 0; x < width; x += SPAN) {
                uint32_t count = WC_MIN(width - x, SPAN);
                WC_NAME(predict_span)
                (pass, plan->quantizer.kind, grids + wc_grid_row(level, 0, z, y) + x, count, predictions);
                WC_NAME(restore_span)
                (rule, &plan->quantizer, predictions, work, wc_slot_row(level, band, z, y) + x, count,
                 decoded + x);
            }
            WC_NAME(fill_margins)(level, decoded, width);
        }
}

static void WC_NAME(inverse)(const wc_plan *plan, const wc_model *model, const wc_work *work, int finest) {
    int index = plan->layout.levels - 1;
    const wc_level *level = &plan->layout.level[index];
    WC_NAME(wc_rule) rule = WC_NAME(wc_make_rule)(&plan->quantizer, plan->type);
    WC_NAME(restore_span)
    (&rule, &plan->quantizer, &rule.low, work, level->first_slot, 1,
     (WC_REAL *)work->grids + level->first_value);
    while (index-- > finest) {
        WC_NAME(hand_down)(level, level - 1, work->grids);
        level--;
        for (int band = 0; band < level->bands; band++) {
            WC_NAME(pass) pass;
            WC_NAME(start_pass)(&pass, plan, model, index, band);
            WC_NAME(inverse_band)(plan, &pass, &rule, band, work);
        }
    }
}

static void WC_NAME(emit)(const wc_plan *plan, const wc_work *work, int coarsen, const wc_view *output) {
    const wc_level *level = &plan->layout.level[wc_layout_level_for(&plan->layout, coarsen)];
    const WC_REAL *grids = work->grids;
    uint32_t size[3];
    wc_visible_extent(plan, coarsen, output, size);
    int value_size = wc_value_size(plan->type);
    for (uint32_t z = 0; z < size[0]; z++)
        for (uint32_t y = 0; y < size[1]; y++) {
            size_t target = z * output->plane_stride + y * output->row_stride;
            if (!coarsen && plan->type == WC_NATIVE) {
                WC_NAME(merge_row)(level, grids, z, y, size[2], (WC_REAL *)output->data + target);
                continue;
            }
            for (uint32_t x = 0; x < size[2]; x++) {
                WC_REAL value =
                    grids[wc_grid_point(level, z << coarsen >> level->shift[0],
                                        y << coarsen >> level->shift[1], x << coarsen >> level->shift[2])];
                wc_store_bits(output->data, target + x, value_size,
                              WC_NAME(wc_stored_bits)(value, plan->type));
            }
        }
}
