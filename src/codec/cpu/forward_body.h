/* The forward transform: predicts and quantises from the root to the finest level. */

typedef struct WC_NAME(span) {
    WC_REAL values[SPAN], predictions[SPAN];
    WC_REAL worst[SPAN];  /* the largest error at each place of all spans so far */
    WC_WHOLE least[SPAN]; /* and the least residual, which tells whether any was absent */
    WC_REAL *decoded;
    int16_t *residuals;
    WC_WHOLE *wide;
    wc_squares squares;
} WC_NAME(span);

WC_INLINE void WC_NAME(quantize_loop)(WC_NAME(span) * span, WC_NAME(wc_rule) rule, wc_quantizer_kind kind,
                                      uint32_t count, bool wide, bool several) {
    WC_REAL *restrict decoded = span->decoded;
    int16_t *restrict residuals = span->residuals;
    WC_WHOLE *restrict wides = span->wide;
    WC_VECTORIZE
    for (size_t x = 0; x < count; x++) {
        WC_NAME(wc_outcome)
        outcome = WC_NAME(wc_quantize)(&rule, kind, span->predictions[x], span->values[x], several);
        WC_WHOLE residual = outcome.residual;
        if (wide) {
            wides[x] = residual;
            residual = (residual < -WC_NARROW_MAX) | (residual > WC_NARROW_MAX) ? WC_WIDE : residual;
        }
        decoded[x] = outcome.decoded;
        residual = outcome.exact ? WC_ABSENT : residual;
        residuals[x] = (int16_t)residual;
        span->least[x] = WC_MIN(span->least[x], residual);
        span->worst[x] = WC_MAX(span->worst[x], outcome.error);
    }
}

/* The common cases get loops of their own, in which the compiler knows the rule's flags. */
static void WC_NAME(quantize_span)(WC_NAME(span) * span, const WC_NAME(wc_rule) * given,
                                   const wc_quantizer *quantizer, uint32_t count) {
    WC_NAME(wc_rule) rule = *given;
    wc_quantizer_kind kind = quantizer->kind;
    if (rule.fill_count > 1 || (kind == WC_BITS && rule.step > 1)) {
        WC_NAME(quantize_loop)(span, rule, kind, count, true, true);
        return;
    }
    if (rule.integers) {
        rule.integers = true;
        if (kind == WC_LATTICE)
            WC_NAME(quantize_loop)(span, rule, WC_LATTICE, count, true, false);
        else
            WC_NAME(quantize_loop)(span, rule, WC_UNIFORM, count, true, false);
        return;
    }
    rule.integers = false;
    if (kind == WC_BITS) {
        rule.step = 1;
        WC_NAME(quantize_loop)(span, rule, WC_BITS, count, true, false);
    } else if (kind == WC_LATTICE && quantizer->wide) {
        WC_NAME(quantize_loop)(span, rule, WC_LATTICE, count, true, false);
    } else if (kind == WC_LATTICE) {
        WC_NAME(quantize_loop)(span, rule, WC_LATTICE, count, false, false);
    } else if (quantizer->wide) {
        WC_NAME(quantize_loop)(span, rule, WC_UNIFORM, count, true, false);
    } else {
        WC_NAME(quantize_loop)(span, rule, WC_UNIFORM, count, false, false);
    }
}

static void WC_NAME(add_squares)(WC_NAME(span) * span, WC_REAL scale, uint32_t count) {
    for (uint32_t x = 0; scale > 0 && x < count; x++)
        if (span->residuals[x] != WC_ABSENT)
            WC_NAME(wc_add_square)(&span->squares, (span->decoded[x] - span->values[x]) * scale);
}

static void WC_NAME(quantize_halo)(WC_NAME(span) * span, const WC_NAME(wc_rule) * rule,
                                   wc_quantizer_kind kind, uint32_t first, uint32_t count) {
    for (uint32_t x = first; x < count; x++) {
        WC_NAME(wc_outcome)
        outcome = WC_NAME(wc_quantize_halo)(rule, kind, span->predictions[x], span->values[x]);
        span->decoded[x] = outcome.decoded;
        span->residuals[x] = (int16_t)(wc_is_narrow(outcome.residual) ? outcome.residual : WC_WIDE);
        if (span->residuals[x] == WC_WIDE)
            span->wide[x] = outcome.residual;
    }
}

/* A band skips rows, which defeats the processor's own prefetching. The address may lie past the input. */
WC_INLINE void WC_NAME(prefetch_span)(const wc_view *input, size_t first, size_t count, size_t value_size) {
    uintptr_t start = (uintptr_t)input->data + first * value_size;
    for (size_t byte = 0; byte < WC_MIN(count * value_size, 1024); byte += 64)
        __builtin_prefetch((const void *)(start + byte));
}

static void WC_NAME(forward_band)(const wc_plan *plan, WC_NAME(pass) * pass, const WC_NAME(wc_rule) * rule,
                                  int band, const wc_view *input, const wc_work *work, WC_NAME(span) * span) {
    const wc_level *level = pass->level;
    WC_REAL *grids = work->grids;
    size_t start = wc_coordinate(level, pass->parity, 2, 0), stride = wc_coordinate(level, 0, 2, 1);
    size_t ahead = wc_coordinate(level, 0, 1, 2) * input->row_stride,
           value_size = (size_t)wc_value_size(plan->type);
    uint32_t width = pass->size[2], inner = wc_inner_cells(level, pass->parity, 2, plan->extent);
    for (uint32_t z = 0; z < pass->size[0]; z++)
        for (uint32_t y = 0; y < pass->size[1]; y++) {
            size_t plane = wc_coordinate(level, pass->parity, 0, z),
                   row = wc_coordinate(level, pass->parity, 1, y);
            size_t source = plane * input->plane_stride + row * input->row_stride + start;
            uint32_t own = plane < plan->extent[0] && row < plan->extent[1] ? inner : 0;
            WC_REAL *decoded = grids + wc_grid_row(level, band + 1, z, y);
            WC_NAME(aim_taps)(pass, z, y);
            for (uint32_t x = 0; x < width; x += SPAN) {
                uint32_t count = WC_MIN(width - x, SPAN), owned = own > x ? WC_MIN(own - x, count) : 0;
                size_t slot = wc_slot_row(level, band, z, y) + x;
                span->decoded = decoded + x;
                span->residuals = work->residuals + slot;
                span->wide = (WC_WHOLE *)work->wide + slot;
                WC_NAME(prefetch_span)(input, source + x * stride + ahead, count * stride, value_size);
                WC_NAME(load_span)(input->data, source + x * stride, stride, count, plan->type, span->values);
                WC_NAME(predict_span)
                (pass, plan->quantizer.kind, grids + wc_grid_row(level, 0, z, y) + x, count,
                 span->predictions);
                WC_NAME(quantize_span)(span, rule, &plan->quantizer, owned);
                WC_NAME(add_squares)(span, (WC_REAL)plan->error_scale, owned);
                if (owned < count)
                    WC_NAME(quantize_halo)(span, rule, plan->quantizer.kind, owned, count);
            }
            WC_NAME(fill_margins)(level, decoded, width);
        }
}

static void WC_NAME(forward)(const wc_plan *plan, const wc_model *model, const wc_view *input,
                             const wc_work *work, wc_measures *measures) {
    int index = plan->layout.levels - 1;
    const wc_level *level = &plan->layout.level[index];
    WC_NAME(wc_rule) rule = WC_NAME(wc_make_rule)(&plan->quantizer, plan->type);
    _Alignas(64) WC_NAME(span) span = {0};
    span.values[0] = WC_NAME(wc_load)(input->data, 0, plan->type);
    span.predictions[0] = rule.low;
    span.decoded = (WC_REAL *)work->grids + level->first_value;
    span.residuals = work->residuals + level->first_slot;
    span.wide = (WC_WHOLE *)work->wide + level->first_slot;
    WC_NAME(quantize_span)(&span, &rule, &plan->quantizer, 1);
    WC_NAME(add_squares)(&span, (WC_REAL)plan->error_scale, 1);

    while (index--) {
        WC_NAME(hand_down)(level, level - 1, work->grids);
        level--;
        for (int band = 0; band < level->bands; band++) {
            WC_NAME(pass) pass;
            WC_NAME(start_pass)(&pass, plan, model, index, band);
            WC_NAME(forward_band)(plan, &pass, &rule, band, input, work, &span);
        }
    }
    WC_REAL worst = 0;
    measures->exact = 0;
    measures->squares = span.squares;
    for (int x = 0; x < SPAN; x++) {
        worst = WC_MAX(worst, span.worst[x]);
        measures->exact |= span.least[x] == WC_ABSENT;
    }
    measures->error_bits = wc_double_bits(worst);
}
