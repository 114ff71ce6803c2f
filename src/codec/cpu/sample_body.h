/* What is learnt from the input before coding: its range, and the sums of the fit. */

/* Extremes are kept as ordered integers, whose minima vectorise without fast-math. */
typedef struct WC_NAME(tally) {
    WC_WHOLE low, high;
    WC_UNSIGNED any_bits, all_bits;
    uint64_t valid, zeros;
} WC_NAME(tally);

WC_INLINE WC_WHOLE WC_NAME(flip_negative)(WC_WHOLE bits) {
    return bits ^ (WC_WHOLE)((WC_UNSIGNED) - (bits < 0) >> 1);
}

WC_INLINE void WC_NAME(scan_loop)(WC_NAME(tally) * tally, const wc_sieve *sieve, const WC_REAL *values,
                                  size_t count, int fill_count) {
    const WC_WHOLE top = (WC_WHOLE)((WC_UNSIGNED)-1 >> 1);
    WC_REAL least = (WC_REAL)sieve->least, most = (WC_REAL)sieve->most, fills[WC_MAX_FILLS];
    for (int k = 0; k < fill_count; k++)
        fills[k] = k < sieve->fill_count ? (WC_REAL)sieve->fills[k] : (WC_REAL)NAN;
    WC_WHOLE low = tally->low, high = tally->high, valid = 0, zeros = 0;
    WC_UNSIGNED any_bits = tally->any_bits, all_bits = tally->all_bits;
    for (size_t x = 0; x < count; x++) {
        WC_REAL value = values[x], size = WC_MATH(fabs)(value);
        bool counts = (size >= least) & (size <= most);
        WC_UNROLL
        for (int k = 0; k < fill_count; k++)
            counts &= value != fills[k];
        WC_WHOLE ordered = WC_NAME(flip_negative)((WC_WHOLE)WC_TO_BITS(value));
        WC_WHOLE keep = counts & (value != 0) ? -1 : 0;
        WC_WHOLE as_low = (ordered & keep) | (top & ~keep), as_high = (ordered & keep) | (~top & ~keep);
        low = WC_MIN(low, as_low);
        high = WC_MAX(high, as_high);
        valid += counts ? 1 : 0;
        zeros += counts & (value == 0) ? 1 : 0;
        any_bits |= WC_TO_BITS(value);
        all_bits &= WC_TO_BITS(value);
    }
    *tally = (WC_NAME(tally)){low, high, any_bits, all_bits, tally->valid + valid, tally->zeros + zeros};
}

static void WC_NAME(scan_span)(WC_NAME(tally) * tally, const wc_sieve *sieve, const WC_REAL *values,
                               size_t count) {
    if (sieve->fill_count <= 2)
        WC_NAME(scan_loop)(tally, sieve, values, count, 2);
    else
        WC_NAME(scan_loop)(tally, sieve, values, count, WC_MAX_FILLS);
}

static wc_range WC_NAME(scan)(wc_type type, const wc_sieve *sieve, const wc_view *view) {
    const WC_WHOLE top = (WC_WHOLE)((WC_UNSIGNED)-1 >> 1);
    enum {
        ROWS_AHEAD = 6
    };
    WC_NAME(tally) tally = {top, ~top, 0, (WC_UNSIGNED)-1, 0, 0};
    uint32_t rows = view->extent[1], width = view->extent[2];
    if (view->row_stride == width) {
        width *= rows;
        rows = 1;
    }
    for (uint32_t z = 0; z < view->extent[0]; z++)
        for (uint32_t y = 0; y < rows; y++) {
            size_t first = z * view->plane_stride + y * view->row_stride;
            if (rows > 1)
                WC_NAME(prefetch_span)
            (view, first + ROWS_AHEAD * view->row_stride, width, (size_t)wc_value_size(type));
            if (type == WC_NATIVE)
                WC_NAME(scan_span)(&tally, sieve, (const WC_REAL *)view->data + first, width);
            for (uint32_t x = 0; type != WC_NATIVE && x < width; x += SPAN) {
                WC_REAL values[SPAN];
                WC_NAME(load_span)(view->data, first + x, 1, WC_MIN(width - x, SPAN), type, values);
                WC_NAME(scan_span)(&tally, sieve, values, WC_MIN(width - x, SPAN));
            }
        }
    wc_range range = {INFINITY, -INFINITY, tally.valid, tally.zeros, tally.any_bits, tally.all_bits};
    if (tally.valid > tally.zeros) {
        range.low = WC_FROM_BITS((WC_UNSIGNED)WC_NAME(flip_negative)(tally.low));
        range.high = WC_FROM_BITS((WC_UNSIGNED)WC_NAME(flip_negative)(tally.high));
    }
    return range;
}

#if !WC_DOUBLE
enum {
    BATCH = 64
}; /* samples whose features are found together */

/* Doubles hold these sums exactly, and multiply faster than 64-bit integers. */
static void add_products(int32_t features[WC_FEATURES][BATCH], wc_moments *moments) {
    double wide[BATCH][WC_FEATURE_PITCH] = {0};
    for (int feature = 0; feature < WC_FEATURES; feature++)
        for (int sample = 0; sample < BATCH; sample++)
            wide[sample][feature] = features[feature][sample];
    for (int row = 0; row < WC_FEATURES; row += 2) {
        double upper[WC_FEATURE_PITCH] = {0}, lower[WC_FEATURE_PITCH] = {0};
        for (int sample = 0; sample < BATCH; sample++) {
            WC_VECTORIZE
            for (int column = 0; column < WC_FEATURE_PITCH; column++) {
                upper[column] += wide[sample][row] * wide[sample][column];
                lower[column] += wide[sample][row + 1] * wide[sample][column];
            }
        }
        for (int column = 0; column < WC_FEATURE_PITCH; column++) {
            moments->sum[row][column] += column >= row ? (int64_t)upper[column] : 0;
            moments->sum[row + 1][column] += column > row ? (int64_t)lower[column] : 0;
        }
    }
}
#endif

WC_INLINE void WC_NAME(batch_features)(const WC_NAME(wc_rule) * rule, wc_quantizer_kind kind,
                                       WC_REAL values[2 * WC_PAIRS + 1][BATCH],
                                       int32_t features[WC_FEATURES][BATCH], bool several) {
    WC_VECTORIZE
    for (int sample = 0; sample < BATCH; sample++) {
        WC_REAL taps[2 * WC_PAIRS];
        int32_t own[WC_FEATURES];
        WC_UNROLL
        for (int tap = 0; tap < 2 * WC_PAIRS; tap++)
            taps[tap] = values[tap][sample];
        WC_NAME(wc_features)(rule, kind, values[2 * WC_PAIRS][sample], taps, several, own);
        WC_UNROLL
        for (int feature = 0; feature < WC_FEATURES; feature++)
            features[feature][sample] = own[feature];
    }
}

/* Where the sampled band's points and their taps lie in the input. The last tap is the point itself. */
typedef struct WC_NAME(sampling) {
    const wc_level *level;
    const wc_view *view;
    wc_type type;
    wc_tap tap[2 * WC_PAIRS + 1];
    uint32_t z, y; /* the row of cells that `row` is for */
    size_t row[2 * WC_PAIRS + 1];
    uint32_t size[3][2 * WC_PAIRS + 1], first[3][2 * WC_PAIRS + 1]; /* of each tap's coset */
} WC_NAME(sampling);

static void WC_NAME(start_sampling)(WC_NAME(sampling) * sampling, int band) {
    const wc_level *level = sampling->level;
    wc_stencil stencil;
    wc_stencil_init(&stencil, level->axes, band);
    memcpy(sampling->tap, stencil.tap, sizeof stencil.tap);
    sampling->tap[2 * WC_PAIRS] = (wc_tap){.parity = (uint8_t)wc_band_parity(level->axes, band)};
    sampling->z = UINT32_MAX;
    for (int axis = 0; axis < 3; axis++)
        for (int tap = 0; tap <= 2 * WC_PAIRS; tap++) {
            sampling->size[axis][tap] = wc_coset_size(level, sampling->tap[tap].parity, axis);
            sampling->first[axis][tap] = wc_coordinate(level, sampling->tap[tap].parity, axis, 0);
        }
}

WC_INLINE size_t WC_NAME(tap_coordinate)(const WC_NAME(sampling) * sampling, int tap, int axis,
                                         uint32_t cell) {
    uint32_t at = wc_clamp_cell(cell, sampling->tap[tap].step[axis], sampling->size[axis][tap]);
    return sampling->first[axis][tap] + wc_coordinate(sampling->level, 0, axis, at);
}

WC_INLINE void WC_NAME(fetch_sample)(WC_NAME(sampling) * sampling, const uint32_t cell[3], int sample,
                                     WC_REAL values[2 * WC_PAIRS + 1][BATCH]) {
    const wc_view *view = sampling->view;
    if (cell[0] != sampling->z || cell[1] != sampling->y)
        for (int tap = 0; tap <= 2 * WC_PAIRS; tap++)
            sampling->row[tap] = WC_NAME(tap_coordinate)(sampling, tap, 0, cell[0]) * view->plane_stride +
                                 WC_NAME(tap_coordinate)(sampling, tap, 1, cell[1]) * view->row_stride;
    sampling->z = cell[0];
    sampling->y = cell[1];
    size_t offsets[2 * WC_PAIRS + 1];
    for (int tap = 0; tap <= 2 * WC_PAIRS; tap++)
        offsets[tap] = sampling->row[tap] + WC_NAME(tap_coordinate)(sampling, tap, 2, cell[2]);
    for (int tap = 0; sampling->type == WC_NATIVE && tap <= 2 * WC_PAIRS; tap++)
        values[tap][sample] = ((const WC_REAL *)view->data)[offsets[tap]];
    for (int tap = 0; sampling->type != WC_NATIVE && tap <= 2 * WC_PAIRS; tap++)
        values[tap][sample] = WC_NAME(wc_load)(view->data, offsets[tap], sampling->type);
}

static void WC_NAME(survey_band)(WC_NAME(sampling) * sampling, const wc_quantizer *quantizer,
                                 uint32_t samples, wc_moments *moments) {
    WC_NAME(wc_rule) rule = WC_NAME(wc_make_rule)(quantizer, sampling->type);
    _Alignas(64) WC_REAL values[2 * WC_PAIRS + 1][BATCH] = {0};
    _Alignas(64) int32_t features[WC_FEATURES][BATCH];
    for (uint32_t first = 0; first < samples; first += BATCH) {
        bool any = false;
        for (int sample = 0; sample < BATCH; sample++) {
            uint32_t cell[3];
            bool found = wc_sample_cell(sampling->level, sampling->tap[2 * WC_PAIRS].parity, first + sample,
                                        samples, cell);
            if (found)
                WC_NAME(fetch_sample)(sampling, cell, sample, values);
            else
                values[2 * WC_PAIRS][sample] = (WC_REAL)NAN;
            any |= found;
        }
        if (!any)
            continue;
        if (rule.fill_count > 1)
            WC_NAME(batch_features)(&rule, quantizer->kind, values, features, true);
        else
            WC_NAME(batch_features)(&rule, quantizer->kind, values, features, false);
        add_products(features, moments);
    }
}

static void WC_NAME(survey)(wc_type type, const wc_survey *survey, const wc_chunk_job *job,
                            wc_statistics *statistics) {
    wc_chunk_layout layout;
    wc_layout_init(&layout, job->view.extent, NULL, survey->schedule, WC_CPU_ROWS);
    for (int index = 0; index < survey->levels && index < layout.levels; index++) {
        WC_NAME(sampling) sampling = {.level = &layout.level[index], .view = &job->view, .type = type};
        for (int band = 0; sampling.level->axes == survey->axes[index] && band < sampling.level->bands;
             band++) {
            WC_NAME(start_sampling)(&sampling, band);
            WC_NAME(survey_band)
            (&sampling, &job->quantizer, survey->samples[index], &statistics->band[index][band]);
        }
    }
}
