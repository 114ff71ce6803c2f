/* A thread's run of one row of a level's grid: its points of a band that is even in x, then those of the
 * next. So input, output and the finer level move in their natural order. */
#pragma once

#include "cuda/common/point_results.cuh"
#include "row_taps.cuh"

/* What the threads of one plane of cells share. */
template <class T> struct row_plane {
    alignas(16) near_planes near;
    const typename T::real *input;
    typename T::real *target; /* in the finer level's even points, or in the output; NULL for neither */
    int16_t *residuals;       /* of the first band */
    uint32_t *mask;
    uint32_t z;
    bool exists, own; /* `own` if it is not halo */
};

/* What a block shares. Rows and columns are those of the level's grid. */
template <class T> struct row_block {
    alignas(16) typename T::real weights[WC_MAX_BANDS][WC_PAIRS];
    last_cells rows, columns;
    typename T::wc_point_quantizer rule;
    uint32_t band_bytes, input_row_bytes, target_row_bytes;
    int own_rows, own_columns, target_rows, target_columns;
    bool aligned_in, aligned_out, target_has_margins;
    bool screened; /* a value may be exact, or a residual wide, though it is in range and meets the bound */
    bool stores_common; /* see wc_rows_store_common() */
    typename T::real common, *values;
    row_plane<T> plane;
    wc_gpu_chunk chunk;
    wc_level level;
};

/* Points that are exact or wide, or far out in the halo. These are kept apart to keep the loop small. */
template <class T>
static __device__ __noinline__ coded_point<T>
quantize_unusual(const row_block<T> &block, int parity, uint32_t z, uint32_t y, uint32_t x,
                 typename T::real prediction, typename T::real value) {
    const wc_level *level = &block.level;
    uint32_t place[3] = {wc_coordinate(level, parity, 0, z), wc_coordinate(level, parity, 1, y),
                         wc_coordinate(level, parity, 2, x)};
    return quantize_point<T>(block.chunk, block.rule, place, wc_slot_row(level, parity - 1, z, y) + x,
                             prediction, value);
}

/* With BITS the steps are along bit patterns. */
template <class T, int AXES, bool FORWARD, bool BITS, int EVEN> struct row_coder : row_taps<T, AXES> {
    typedef row_taps<T, AXES> taps;
    typedef typename T::real real;
    typedef cell_values<T> values;
    static constexpr int CELLS = values::COUNT;
    using taps::columns;
    using taps::x;
    using taps::y;

    /* Kept in pairs as they are loaded, or the thread would wait for them at once. */
    struct alignas(2 * CELLS) narrows {
        uint32_t pairs[CELLS / 2];

        __device__ __forceinline__ int at(int k) const {
            return (int16_t)(pairs[k / 2] >> k % 2 * 16);
        }

        __device__ __forceinline__ void set(int k, int narrow) {
            pairs[k / 2] = k % 2 ? __byte_perm(pairs[k / 2], narrow, 0x5410) : (uint32_t)narrow;
        }
    };

    /* A band's cells, as far as they can be worked out before the band that precedes them is known. */
    struct band {
        real sums[CELLS][WC_PAIRS], far[CELLS];
        values points; /* the input, if there is any, and then the decoded values */
        narrows residuals;
    };

    const row_block<T> &block;
    const row_plane<T> &plane;
    point_results<T> &found;
    uint32_t missing; /* the run's points that are yet to enter the mask, as its bits lie from the first on */

    __device__ __forceinline__ int row() const {
        return 2 * y + EVEN / WC_AXIS_Y % 2;
    }

    __device__ __forceinline__ void load_input(values &even, values &odd) const {
        const real *from = step_on(plane.input, row(), block.input_row_bytes);
        if (block.aligned_in && x + CELLS - 1 <= columns.odd) {
            values run[2] = {load_cells(from + 2 * x), load_cells(from + 2 * x + CELLS)};
            for (int k = 0; k < 2 * CELLS; k++)
                (k % 2 ? odd : even).at[k / 2] = run[k / CELLS].at[k % CELLS];
            return;
        }
        for (int k = !EVEN; k < 2 * CELLS; k += 1 + !EVEN)
            (k % 2 ? odd : even).at[k / 2] =
                from[min(2 * x + k, columns.even + columns.odd + 1) << block.level.shift[2]];
    }

    __device__ __forceinline__ int16_t *residuals(int parity) const {
        return step_on(plane.residuals + (uint32_t)(y * (columns.even + 1) + x), parity - 1,
                       block.band_bytes);
    }

    /* Slots without a point may be read and written freely, but not those of the next row. */
    __device__ __forceinline__ narrows load_residuals(int parity) const {
        const int16_t *from = residuals(parity);
        if ((columns.even + 1) % CELLS == 0)
            return *(const narrows *)from;
        narrows loaded;
        for (int k = 0; k < CELLS; k++)
            loaded.set(k, x + k <= columns.even ? from[k] : 0);
        return loaded;
    }

    __device__ __forceinline__ void store_residuals(int parity, const narrows &stored) const {
        int16_t *to = residuals(parity);
        if ((columns.even + 1) % CELLS == 0) {
            *(narrows *)to = stored;
            return;
        }
        for (int k = 0; k < CELLS; k++)
            if (x + k <= columns.even)
                to[k] = (int16_t)stored.at(k);
    }

    __device__ __forceinline__ typename T::wc_point_quantizer plain_rule() const {
        typename T::wc_point_quantizer rule = block.rule;
        rule.integers = false;
        rule.signless_zero = !BITS;
        return rule;
    }

    /* Gives each kind a loop of its own, so that a run of cells pays for one branch. */
    template <class Work> __device__ __forceinline__ void with_kind(Work work) const {
        wc_quantizer_kind kind = block.chunk.quantizer.kind;
        if (BITS)
            work(WC_BITS);
        else if (__builtin_expect(kind == WC_FINE, 1))
            work(WC_FINE);
        else if (kind == WC_LATTICE)
            work(WC_LATTICE);
        else
            work(WC_UNIFORM);
    }

    /* Lossless coding gets a loop of its own too, from which the arithmetic of larger steps drops out. */
    template <class Work> __device__ __forceinline__ void with_rule(Work work) const {
        typename T::wc_point_quantizer rule = plain_rule();
        if (BITS && rule.step == 1) {
            rule.step = 1;
            work(rule);
        } else {
            work(rule);
        }
    }

    __device__ __forceinline__ typename T::whole *wide_residuals(int parity) const {
        const wc_work &work = block.chunk.work;
        return (typename T::whole *)work.wide + (residuals(parity) - work.residuals);
    }

    __device__ __forceinline__ void quantize_steps(const typename T::wc_point_quantizer &rule,
                                                   const real predictions[CELLS], const band &cells,
                                                   coded_point<T> points[CELLS], bool fits[CELLS]) const {
        with_kind([&](wc_quantizer_kind kind) {
            for (int k = 0; k < CELLS; k++) {
                real value = cells.points.at[k], settled = T::wc_settle(&rule, predictions[k]);
                int residual = nearest_int(T::wc_steps_away(&rule, kind, settled, value));
                real unclamped = T::wc_steps_on(&rule, kind, settled, (real)residual),
                     decoded = T::wc_clamp(&rule, unclamped);
                fits[k] = (value >= rule.low) & (value <= rule.high) & (fabs(unclamped - value) < rule.bound);
                points[k] = {decoded, decoded - value, residual};
            }
        });
        if (block.screened)
            for (int k = 0; k < CELLS; k++)
                fits[k] &= (cells.points.at[k] != rule.zero) & (cells.points.at[k] != rule.fill) &
                           (points[k].decoded != rule.fill) & is_narrow<f32>(points[k].narrow);
    }

    /* Every change of sign makes a wide residual, so those are stored here. */
    template <int OWN>
    __device__ __forceinline__ void quantize_bits(const typename T::wc_point_quantizer &rule,
                                                  const real predictions[CELLS], const band &cells,
                                                  coded_point<T> points[CELLS], bool fits[CELLS]) const {
        for (int k = 0; k < CELLS; k++) {
            typename T::wc_quantized outcome =
                T::wc_quantize(&rule, WC_BITS, predictions[k], cells.points.at[k], false);
            bool narrow = is_narrow<T>(outcome.residual);
            fits[k] = !outcome.exact;
            points[k] = {outcome.decoded, outcome.error, narrow ? (int)outcome.residual : WC_WIDE};
            if (!narrow && x + k <= columns.of(OWN, 2))
                wide_residuals(OWN)[k] = outcome.residual;
        }
    }

    /* In the halo, such a point takes its prediction. */
    __device__ __forceinline__ bool is_missing_on_fine_lattice(const typename T::wc_point_quantizer &rule,
                                                               real value) const {
        return (isnan(value) || value == rule.fill || value == rule.zero) &&
               block.chunk.quantizer.kind == WC_FINE;
    }

    /* The common case of wc_quantize(). A halo point that could be coded like any other comes out the same,
     * except that its error does not count. */
    template <int OWN> __device__ __forceinline__ void quantize(const real predictions[CELLS], band &cells) {
        typename T::wc_point_quantizer rule = plain_rule();
        coded_point<T> points[CELLS];
        bool fits[CELLS], usual = true;
        if constexpr (BITS)
            with_rule(
                [&](const auto &known) { quantize_bits<OWN>(known, predictions, cells, points, fits); });
        else
            quantize_steps(rule, predictions, cells, points, fits);
        int owned = plane.own && row() < block.own_rows ? block.own_columns - 2 * x - OWN % 2 : 0;
        for (int k = 0; k < CELLS; k++)
            usual &= fits[k];
        if (!usual || owned < 2 * CELLS - 1) {
            uint32_t shift = block.level.shift[2];
            WC_UNROLL
            for (int k = 0; k < CELLS; k++) {
                if (x + k > columns.of(OWN, 2)) {
                    points[k].narrow = WC_ABSENT;
                } else if (!fits[k] && 2 * k < owned && shift <= 2 &&
                           !T::wc_is_coded(&rule, cells.points.at[k], false)) {
                    points[k] = {T::wc_settle(&rule, predictions[k]), 0, WC_ABSENT};
                    missing |= 1U << ((2 * k + OWN % 2) << shift);
                } else if (!BITS && 2 * k >= owned && is_missing_on_fine_lattice(rule, cells.points.at[k])) {
                    real settled = T::wc_settle(&rule, predictions[k]);
                    points[k] = {T::wc_clamp(&rule, T::wc_steps_on(&rule, WC_FINE, settled, 0)), 0, 0};
                } else if (__builtin_expect(!fits[k], 0)) {
                    points[k] =
                        quantize_unusual(block, OWN, plane.z, y, x + k, predictions[k], cells.points.at[k]);
                    found.exact += points[k].narrow == WC_ABSENT;
                }
                points[k].error = 2 * k < owned ? points[k].error : 0;
            }
        }
        for (int k = 0; k < CELLS; k++) {
            found.worst = fmax(found.worst, fabs(points[k].error));
            cells.points.at[k] = points[k].decoded;
            cells.residuals.set(k, points[k].narrow);
        }
        store_residuals(OWN, cells.residuals);
        if (__builtin_expect(block.chunk.sums_errors, 0))
            for (int k = 0; k < CELLS; k++)
                found.error_sum += T::wc_error_parts(&rule, points[k].error);
    }

    template <int OWN>
    __device__ __forceinline__ void restore(const typename T::wc_point_quantizer &rule,
                                            const real predictions[CELLS], band &cells) const {
        int least = 0, narrow[CELLS];
        for (int k = 0; k < CELLS; k++) {
            narrow[k] = opaque(cells.residuals.at(k));
            least = min(least, narrow[k]);
        }
        with_kind([&](wc_quantizer_kind kind) {
            for (int k = 0; k < CELLS; k++)
                cells.points.at[k] = T::wc_restore(&rule, kind, predictions[k], narrow[k], false);
        });
        if (__builtin_expect(least > WC_WIDE, 1))
            return;
        const typename T::whole *wide = wide_residuals(OWN);
        with_kind([&](wc_quantizer_kind kind) {
            for (int k = 0; k < CELLS; k++)
                if (narrow[k] <= WC_WIDE)
                    cells.points.at[k] =
                        T::wc_restore(&rule, kind, predictions[k], narrow[k] == WC_WIDE ? wide[k] : 0,
                                      narrow[k] == WC_ABSENT);
        });
    }

    template <int OWN> __device__ __forceinline__ void start_band(band &cells) const {
        /* Steps along bit patterns centre every pair on the nearest, so nothing can be blended early. */
        if (BITS)
            return;
        taps::template sum_pairs<OWN>(cells.sums);
        for (int k = 0; k < CELLS; k++)
            cells.far[k] = T::wc_blend_pairs(cells.sums[k], block.weights[OWN - 1], false, taps::NEAR_PAIRS,
                                             WC_PAIRS, 0);
    }

    template <int OWN> __device__ __forceinline__ void finish_band(band &cells) {
        real predictions[CELLS];
        if (BITS)
            taps::template sum_pairs<OWN>(cells.sums);
        for (int k = 0; k < CELLS; k++)
            predictions[k] = BITS ? T::wc_blend(cells.sums[k], block.weights[OWN - 1], true)
                                  : T::wc_blend_pairs(cells.sums[k], block.weights[OWN - 1], false, 0,
                                                      taps::NEAR_PAIRS, cells.far[k]);
        if (FORWARD)
            quantize<OWN>(predictions, cells);
        else
            with_rule([&](const auto &rule) { restore<OWN>(rule, predictions, cells); });
        /* Nothing is predicted from the last two bands. */
        if ((OWN | WC_AXIS_X) != AXES)
            taps::template keep<OWN>(cells.points);
    }

    __device__ __forceinline__ void hand_on(const values &even, const values &odd) const {
        if (!plane.target || row() >= block.target_rows)
            return;
        real *to = step_on(plane.target, row(), block.target_row_bytes) + 2 * x;
        int room = block.target_columns - 2 * x;
        alignas(16) real run[2 * CELLS];
        for (int k = 0; k < 2 * CELLS; k++)
            run[k] = (k % 2 ? odd : even).at[k / 2];
        if (!FORWARD && block.stores_common) {
            uint32_t word = global(plane.mask)[row() * wc_mask_row_words(block.chunk.extent) + 2 * x / 32];
            for (int k = 0; k < 2 * CELLS; k++)
                run[k] = word >> 2 * x % 32 >> k & 1 ? block.common : run[k];
        }
        if (block.aligned_out && room >= 2 * CELLS) {
            ((values *)to)[0] = ((values *)run)[0];
            ((values *)to)[1] = ((values *)run)[1];
        } else {
            for (int k = 0; k < 2 * CELLS; k++)
                if (k < room)
                    to[k] = run[k];
        }
        if (block.target_has_margins)
            fill_margins<WC_STENCIL_REACH - 1, WC_STENCIL_REACH>(to, run, x == 0, room - 1);
    }

    /* Missing points come in crowds, so those of one word of the mask are marked together. */
    __device__ __forceinline__ void mask_missing(unsigned lanes) const {
        uint32_t shift = block.level.shift[2], first = 2 * x << shift, run = 2 * CELLS << shift;
        uint32_t bits = join_bits_before(lanes, missing << first % 32,
                                         min(first % 32 / (2 * CELLS) >> shift, lane_number()));
        bool last = (first + run) % 32 == 0 || x + CELLS > columns.even || lane_number() == WC_LANES - 1;
        uint32_t width = wc_mask_row_words(block.chunk.extent);
        if (last && bits)
            atomicOr(global(plane.mask) + (((uint32_t)row() << block.level.shift[1]) * width + first / 32),
                     bits);
        found.exact += __popc(missing);
    }

    /* What a later round will be the first to read. */
    __device__ __forceinline__ void prefetch(int rows_ahead) const {
        row_coder later = *this;
        later.y += rows_ahead;
        if (!plane.exists)
            return;
        if constexpr (EVEN == 0 || EVEN == WC_AXIS_Z)
            for (int coset = 0; coset < (EVEN ? WC_AXIS_Z : 1); coset++)
                bring_nearer(later.place(coset, coset, 0, 0));
        if (FORWARD)
            bring_nearer(step_on(plane.input, later.row(), block.input_row_bytes) +
                         (2 * x << block.level.shift[2]));
        for (int parity = EVEN ? EVEN : 1; !FORWARD && parity <= EVEN + 1; parity++)
            bring_nearer(later.residuals(parity));
    }

    /* For the whole block. `fresh` is the thread's row in shared memory. */
    __device__ __forceinline__ void code_row(bool has_slots, real *fresh) {
        bool active = has_slots && plane.exists && y <= taps::rows.of(EVEN + 1, 1);
        band even, odd;
        if (active) {
            if (FORWARD)
                load_input(even.points, odd.points);
            else
                odd.residuals = load_residuals(EVEN + 1);
            if constexpr (EVEN == 0) {
                even.points = load_cells(taps::place(1, 0, 0, 0));
                start_band<1>(odd);
            } else {
                if (!FORWARD)
                    even.residuals = load_residuals(EVEN);
                start_band<EVEN>(even);
                start_band<EVEN + 1>(odd);
                finish_band<EVEN>(even);
                for (int k = 1; k < CELLS; k++)
                    even.points.at[k] = x + k > columns.even ? even.points.at[k - 1] : even.points.at[k];
                *(values *)(fresh + x) = even.points;
            }
        } else if (FORWARD && EVEN && has_slots) {
            for (int k = 0; k < CELLS; k++)
                odd.residuals.set(k, WC_ABSENT);
            store_residuals(EVEN, odd.residuals);
            store_residuals(EVEN + 1, odd.residuals);
        }
        if (EVEN)
            __syncthreads();
        unsigned lanes = FORWARD ? __ballot_sync(ALL_LANES, active) : 0;
        if (!active)
            return;
        real near[CELLS + 3];
        for (int k = -1; EVEN && k < CELLS + 2; k++)
            near[k + 1] = k < 0       ? fresh[max(x + k, 0)]
                          : k < CELLS ? even.points.at[k]
                                      : fresh[min(x + k, columns.even)];
        taps::template sum_fresh_pairs<EVEN + 1>(near, odd.sums);
        finish_band<EVEN + 1>(odd);
        hand_on(even.points, odd.points);
        if (FORWARD && __any_sync(lanes, missing))
            mask_missing(lanes);
    }
};
