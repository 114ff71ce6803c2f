/* From values to the bars' streams. */
#include "tiles.cuh"

typedef uint32_t patch_codes[WC_PATCH_HEIGHT][WC_PATCH_COLUMNS];

/* What a thread has found of its points. */
template <class T> struct tally {
    typename T::real error;
    uint32_t exact;
    wc_squares squares;
};

/* Finds one layer of a row's indices, and returns a bit for each point that has one. The first layer also
 * measures the points and masks them. */
template <class T>
WC_DEVICE uint32_t index_row(const wc_gpu_chunk &chunk, const wc_bar_row &row, uint32_t layer,
                             uint32_t *words, tally<T> &found) {
    auto rule = T::wc_make_point_quantizer(&chunk.quantizer, chunk.type);
    uint32_t indexed = 0, exact = 0, place[3];
    WC_UNROLL
    for (uint32_t x = 0; x < WC_PATCH_COLUMNS; x++) {
        if (x >= row.points)
            continue;
        wc_place_in_row(&row, x, place);
        auto point = T::wc_index_point(&rule, chunk.quantizer.kind == WC_BITS, global(chunk.view.data),
                                       view_index(chunk.view, place), chunk.type);
        words[x] = (uint32_t)((int64_t)point.index >> 32 * layer);
        indexed |= point.indexed << x;
        exact |= (point.exact && !layer) << x;
        found.error = fmax(found.error, point.error);
        if (!layer && chunk.error_scale > 0)
            T::wc_add_square(&found.squares, point.error * (typename T::real)chunk.error_scale);
    }
    found.exact += __popc(exact);
    for (uint32_t x = 0; exact; x++, exact >>= row.axis == 2 ? WC_PATCH_COLUMNS : 1) {
        wc_place_in_row(&row, x, place);
        atomicOr(chunk.work.mask + wc_mask_row(chunk.extent, place[0], place[1]) + place[2] / 32,
                 (row.axis == 2 ? exact : exact & 1) << place[2] % 32);
    }
    return indexed;
}

WC_DEVICE void difference_row(differences &last, uint32_t y, const uint32_t *words, uint32_t left,
                              uint32_t *codes) {
    WC_UNROLL
    for (int x = 0; x < WC_PATCH_COLUMNS; left = words[x++]) {
        uint32_t along_x = words[x] - left, along_y = along_x - last.above[x];
        codes[x] = wc_zigzag32((int32_t)(along_y - last.behind[y][x]));
        last.above[x] = along_x;
        last.behind[y][x] = along_y;
    }
}

/* A point without an index takes the last one to its left, which may be in another bar. Returns the index
 * before the first. */
WC_DEVICE uint32_t fill_gaps(const wc_bar &bar, uint32_t *words, uint32_t indexed) {
    uint32_t own = 0;
    WC_UNROLL
    for (int x = 0; x < WC_PATCH_COLUMNS; x++)
        own = indexed >> x & 1 ? words[x] : own;
    uint32_t givers = __ballot_sync(ALL_LANES, indexed) & ((1U << bar.chained) - 1)
                                                              << (lane_number() - bar.chained);
    uint32_t left = __shfl_sync(ALL_LANES, own, 31 - __clz(givers));
    own = left = givers ? left : 0;
    WC_UNROLL
    for (int x = 0; x < WC_PATCH_COLUMNS; x++)
        own = words[x] = indexed >> x & 1 ? words[x] : own;
    return left;
}

template <class T> struct general_source {
    static constexpr int UNROLLED_ROWS = 1;
    static constexpr bool WHOLE = false; /* whether all patches have all their rows */
    const wc_gpu_chunk &chunk;
    const wc_bars &bars;
    const wc_bar &bar;
    uint32_t layer;

    __device__ __forceinline__ void fetch(uint32_t, uint32_t) {}
    __device__ __forceinline__ void finish(tally<T> &) {}

    /* Returns the sum of the codes. */
    __device__ __forceinline__ uint64_t find_codes(uint32_t patch, uint32_t rows, differences &last,
                                                   patch_codes &codes, tally<T> &found) {
        uint64_t sum = 0;
#pragma unroll 1
        for (uint32_t y = 0; y < WC_PATCH_HEIGHT && __any_sync(ALL_LANES, y < rows); y++) {
            uint32_t words[WC_PATCH_COLUMNS] = {};
            uint32_t indexed =
                y < rows ? index_row<T>(chunk, wc_row_of_bar(&bars, &bar, patch, y), layer, words, found) : 0;
            difference_row(last, y, words, fill_gaps(bar, words, indexed), codes[y]);
            if (bars.folded)
                last.leave_folded_row(bar);
            for (int x = 0; y < rows && x < WC_PATCH_COLUMNS; x++)
                sum += codes[y][x];
        }
        return sum;
    }
};

/* Each row of the next patch is loaded as soon as this one's codes have left their registers. */
template <class T, bool BITS> struct plain_source {
    static constexpr int UNROLLED_ROWS = WC_PATCH_HEIGHT;
    static constexpr bool WHOLE = true;
    typedef typename T::real real;
    const wc_gpu_chunk &chunk;
    const wc_bars &bars;
    const wc_bar &bar;
    uint32_t layer;
    typename T::wc_point_quantizer rule = T::wc_make_point_quantizer(&chunk.quantizer, T::native);
    uint32_t pitch = (uint32_t)chunk.view.row_stride * sizeof(real);
    uint32_t depth = bars.flat ? WC_PATCH_HEIGHT * pitch : (uint32_t)chunk.view.plane_stride * sizeof(real);
    const quad<real> *first = (const quad<real> *)wc_view_at(&chunk.view, bar.z, bar.y, bar.x, sizeof(real));
    quad<real> values[WC_PATCH_HEIGHT] = {};
    uint32_t missed = 0; /* a bit for each patch */

    __device__ __forceinline__ void fetch(uint32_t patch, uint32_t y) {
        /* Past the end it loads the last again, since a load that may not happen would tie up the registers.
         */
        values[y] = *step_on(step_on(first, min(patch, max(bar.patches, 1) - 1), depth), y, pitch);
    }

    __device__ __forceinline__ uint64_t find_codes(uint32_t patch, uint32_t rows, differences &last,
                                                   patch_codes &codes, tally<T> &found) {
        /* Steps are so few that their sum needs no carries. */
        std::conditional_t<BITS, uint64_t, uint32_t> sum = 0;
        real worst = 0, unclamped = 0;
        rule.signless_zero = true;
        rule.step = BITS ? 1 : rule.step;
        WC_UNROLL
        for (uint32_t y = 0; y < WC_PATCH_HEIGHT; y++) {
            uint32_t words[WC_PATCH_COLUMNS];
            WC_UNROLL
            for (int x = 0; x < WC_PATCH_COLUMNS; x++) {
                real value = values[y].at[x], rounded = T::wc_round_to_step(&rule, value);
                if (BITS) {
                    words[x] =
                        (uint32_t)(T::wc_bits_index(&rule, value) >> (sizeof(real) == 8 ? 32 * layer : 0));
                } else {
                    words[x] = (uint32_t)T::wc_stored_bits(rounded, T::native);
                    real nearest = (rounded - T::rounder) * rule.step;
                    unclamped = fmax(unclamped, fabs(nearest - value));
                    worst = fmax(worst, fabs(T::wc_clamp(&rule, nearest) - value));
                }
            }
            /* The rounder cancels in every difference but the first. */
            uint32_t left = __shfl_up_sync(ALL_LANES, words[WC_PATCH_COLUMNS - 1], 1);
            difference_row(last, y, words,
                           bar.chained ? left
                           : BITS      ? 0
                                       : (uint32_t)T::wc_stored_bits(T::rounder, T::native),
                           codes[y]);
            WC_UNROLL
            for (int x = 0; x < WC_PATCH_COLUMNS; x++)
                sum += codes[y][x];
        }
        bool within = BITS || unclamped < rule.bound;
        missed |= (rows && !within) << patch;
        found.error = rows && within ? fmax(found.error, worst) : found.error;
        return sum;
    }

    /* Goes back to the patches in which a point has missed the bound. */
    __device__ __forceinline__ void finish(tally<T> &found) {
        uint32_t words[WC_PATCH_COLUMNS];
        for (; missed; missed &= missed - 1)
#pragma unroll 1
            for (uint32_t y = 0; y < WC_PATCH_HEIGHT; y++)
                index_row<T>(chunk, wc_row_of_bar(&bars, &bar, __ffs(missed) - 1, y), 0, words, found);
    }
};

template <class T> struct ragged_source : plain_source<T, false> {
    static constexpr bool WHOLE = false;
    typedef plain_source<T, false> plain;
    typedef typename T::real real;
    using plain::bar;
    using plain::bars;
    using plain::rule;
    using plain::values;
    uint32_t columns = min(bars.size[2] - bar.x, WC_PATCH_COLUMNS), mask_pitch = wc_mask_row_words(bars.size);

    /* A point that does not exist is as good as a missing one. */
    __device__ __forceinline__ void fetch(uint32_t patch, uint32_t y) {
        const real *row = (const real *)step_on(step_on(plain::first, patch, plain::depth), y, plain::pitch);
        uint32_t points = y < wc_patch_rows(&bars, &bar, patch) ? columns : 0;
        WC_UNROLL
        for (uint32_t x = 0; x < WC_PATCH_COLUMNS; x++)
            values[y].at[x] = x < points ? row[x] : (real)NAN;
    }

    __device__ __forceinline__ uint64_t find_codes(uint32_t patch, uint32_t rows, differences &last,
                                                   patch_codes &codes, tally<T> &found) {
        uint32_t sum = 0, exact = 0;
        rule.signless_zero = true;
        WC_UNROLL
        for (uint32_t y = 0; y < WC_PATCH_HEIGHT; y++) {
            uint32_t words[WC_PATCH_COLUMNS], indexed = 0;
            WC_UNROLL
            for (int x = 0; x < WC_PATCH_COLUMNS; x++) {
                real value = values[y].at[x], rounded = T::wc_round_to_step(&rule, value);
                real nearest = (rounded - T::rounder) * rule.step, decoded = T::wc_clamp(&rule, nearest),
                     error = fabs(decoded - value);
                bool coded = T::wc_is_coded(&rule, value, false),
                     kept = coded & (fabs(nearest - value) < rule.bound) & (decoded != rule.fill);
                words[x] = (uint32_t)T::wc_step_index(rounded);
                indexed |= coded << x;
                exact |= !kept << (WC_PATCH_COLUMNS * y + x);
                found.error = kept ? fmax(found.error, error) : found.error;
            }
            difference_row(last, y, words, fill_gaps(bar, words, indexed), codes[y]);
            sum += y < rows ? codes[y][0] + codes[y][1] + codes[y][2] + codes[y][3] : 0;
        }
        exact &= ((1U << columns) - 1) * 0x11111111U & __funnelshift_lc(~0U, 0, WC_PATCH_COLUMNS * rows);
        found.exact += __popc(exact);
        if (__any_sync(ALL_LANES, exact))
            mask_patch(patch, exact);
        return sum;
    }

    /* `exact` has four bits for each row. */
    __device__ __forceinline__ void mask_patch(uint32_t patch, uint32_t exact) const {
        uint32_t row = bar.z * bars.size[1] + bar.y + patch * (bars.flat ? WC_PATCH_HEIGHT : bars.size[1]);
        uint32_t before = bar.patches ? min(bar.chained, bar.x % 32 / WC_PATCH_COLUMNS) : 0;
        bool last = !__shfl_down_sync(ALL_LANES, before, 1) || lane_number() == WC_LANES - 1;
        uint32_t *word = global(plain::chunk.work.mask) + (row * mask_pitch + bar.x / 32);
        WC_UNROLL
        for (uint32_t y = 0; y < WC_PATCH_HEIGHT; y++, word += mask_pitch, exact >>= WC_PATCH_COLUMNS) {
            uint32_t bits = join_bits_before(ALL_LANES, exact % 16 << bar.x % 32, before);
            if (last && bits)
                atomicOr(word, bits);
        }
    }
};

/* Returns the stream's length. */
template <class Source, class T>
WC_DEVICE uint32_t encode_bar(Source source, const tile_place &place, wc_bar_writer writer, tally<T> &found) {
    const bool flat = source.bars.flat;
    differences last = {};
    uint32_t own = 0, coded = 0;
    WC_UNROLL
    for (uint32_t y = 0; y < WC_PATCH_HEIGHT; y++)
        source.fetch(0, y);
#pragma unroll 1
    for (uint32_t patch = 0; patch < place.patches; patch++) {
        uint32_t rows = !Source::WHOLE              ? wc_patch_rows(&source.bars, &place.bar, patch)
                        : patch < place.bar.patches ? WC_PATCH_HEIGHT
                                                    : 0;
        patch_codes codes;
        last.start_patch(flat);
        uint64_t sum = source.find_codes(patch, rows, last, codes, found);
        uint32_t before = own;
        own = rows ? wc_choose_class(codes[0][0], sum - codes[0][0], rows) : 0;
        coded |= own;
        if (rows)
            wc_write_class(&writer, before, own);
#pragma unroll Source::UNROLLED_ROWS
        for (uint32_t y = 0; y < WC_PATCH_HEIGHT; y++) {
            if (own && (Source::WHOLE || y < rows))
                wc_write_row(&writer, codes[y], own - 1);
            source.fetch(patch + 1, y);
        }
        writer.flush(writer.position / 32);
    }
    source.finish(found);
    return coded ? writer.finish() : 0;
}

template <class T, wc_tile_kernel KERNEL>
__global__ void __launch_bounds__(TILE_WARPS *WC_LANES,
                                  (sizeof(typename T::real) == 8 && KERNEL) || KERNEL == WC_RAGGED_STEPS ? 3
                                                                                                         : 4)
    encode_tiles(const wc_gpu_tiles *list, const wc_gpu_chunk *chunks) {
    __shared__ bar_ring rings[TILE_WARPS];
    __shared__ wc_gpu_tiles tiles;
    __shared__ wc_gpu_chunk chunk;
    if (list[blockIdx.y].kernel != KERNEL)
        return;
    copy_to_shared(tiles, list + blockIdx.y);
    copy_to_shared(chunk, chunks + list[blockIdx.y].chunk);
    __syncthreads();
    const tile_place place(tiles.bars);
    tally<T> found = {};
    for (uint32_t layer = 0; place.bars && layer < tiles.layers; layer++) {
        uint32_t number = place.tile * tiles.layers + layer, stream = number * WC_TILE_BARS + lane_number();
        wc_bar_writer writer = {lane_ring(rings),
                                global((uint4 *)(tiles.rooms + (size_t)stream * tiles.room))};
        uint32_t length;
        if constexpr (KERNEL == WC_GENERAL_TILES)
            length = encode_bar(general_source<T>{chunk, tiles.bars, place.bar, layer}, place, writer, found);
        else if constexpr (KERNEL == WC_RAGGED_STEPS)
            length =
                encode_bar(ragged_source<T>{{chunk, tiles.bars, place.bar, layer}}, place, writer, found);
        else
            length = encode_bar(plain_source<T, KERNEL == WC_PLAIN_BITS>{chunk, tiles.bars, place.bar, layer},
                                place, writer, found);
        tiles.lengths[stream] = (uint16_t)length;
        tiles.ends[number] = warp_sum(length) + place.bars * WC_BAR_LENGTH_BYTES;
    }
    total error = warp_max((total)wc_double_bits(found.error)), exact = warp_sum(found.exact);
    total squares[2] = {KERNEL ? 0 : warp_sum((total)found.squares.low),
                        KERNEL ? 0 : warp_sum((total)found.squares.high)};
    if (lane_number())
        return;
    atomicMax(&chunk.measures->error_bits, error);
    if (exact)
        atomicAdd(&chunk.measures->exact, exact);
    if (squares[0] | squares[1]) {
        atomicAdd((total *)&chunk.measures->squares.low, squares[0]);
        atomicAdd((total *)&chunk.measures->squares.high, squares[1]);
    }
}

/* One warp turns a chunk's sizes of tiles into their ends. */
__global__ void sum_tiles(const wc_gpu_tiles *list, const wc_gpu_chunk *chunks) {
    const wc_gpu_tiles &tiles = list[blockIdx.x];
    uint32_t count = wc_tile_count(&tiles.bars) * tiles.layers, *ends = tiles.ends, sum = 0;
    for (uint32_t first = 0; first < count; first += 4 * WC_LANES) {
        uint32_t own = first + 4 * lane_number(), sizes[4], all = 0;
        for (uint32_t k = 0; k < 4; k++)
            sizes[k] = all += own + k < count ? ends[own + k] : 0;
        sum += running_sum(all, lane_number());
        for (uint32_t k = 0; k < 4; k++)
            if (own + k < count)
                ends[own + k] = sum - all + sizes[k];
        sum = __shfl_sync(ALL_LANES, sum, WC_LANES - 1);
    }
    chunks[tiles.chunk].measures->side_size = (total)count * WC_TILE_END_BYTES + sum;
}

void wc_launch_tile_encode(const wc_gpu_batch *batch, const wc_gpu_tile_list *list) {
    static tile_kernel *const kernels[2][WC_TILE_KERNELS] = {
        {encode_tiles<fast_f32, WC_GENERAL_TILES>, encode_tiles<fast_f32, WC_PLAIN_STEPS>,
         encode_tiles<fast_f32, WC_PLAIN_BITS>, encode_tiles<fast_f32, WC_RAGGED_STEPS>},
        {encode_tiles<fast_f64, WC_GENERAL_TILES>, encode_tiles<fast_f64, WC_PLAIN_STEPS>,
         encode_tiles<fast_f64, WC_PLAIN_BITS>, encode_tiles<fast_f64, WC_RAGGED_STEPS>}};
    launch_tiles(batch, list, kernels);
    sum_tiles<<<list->count, WC_LANES, 0, batch->stream>>>(list->tiles, batch->chunks);
}
