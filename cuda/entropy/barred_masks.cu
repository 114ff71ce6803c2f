/* Masks that are coded in bars. A block codes a chunk's; all that touches values takes the whole GPU. */
#include "cuda/common/common.cuh"
#include "src/entropy/mask_sets.h"

enum {
    MASK_THREADS = 256,
    CODER_THREADS = 512,
    NEAR_BYTES = 128 << 10 /* what the first cache holds */
};

WC_DEVICE wc_mask mask_of(const wc_gpu_chunk &chunk, const wc_view &values) {
    return {global(chunk.work.mask), values, wc_value_size(chunk.type)};
}

__global__ void __launch_bounds__(WC_MASK_SAMPLES) choose_commons(const wc_gpu_chunk *chunks) {
    const wc_gpu_chunk &chunk = chunks[blockIdx.y];
    wc_mask mask = mask_of(chunk, chunk.view);
    if (chunk.barred)
        wc_choose_common_values(wc_team({}), chunk.work.sets, &mask);
}

/* A thread has a word, and its warp goes through the points of each that has any. */
__global__ void __launch_bounds__(MASK_THREADS) sort_points(const wc_gpu_chunk *chunks) {
    constexpr int TOGETHER = 4;
    const wc_gpu_chunk &chunk = chunks[blockIdx.y];
    if (!chunk.barred)
        return;
    const wc_mask mask = mask_of(chunk, chunk.view);
    const wc_mask_sets sets = *chunk.work.sets;
    uint32_t number = blockIdx.x * MASK_THREADS + threadIdx.x,
             word = number < sets.words ? mask.words[number] : 0;
    uint32_t sorted[WC_COMMON_VALUES] = {};
    size_t first = wc_word_in_view(&mask.values, number);
    for (uint32_t waiting = __ballot_sync(ALL_LANES, word); waiting;) {
        uint64_t values[TOGETHER];
        int owners[TOGETHER];
        WC_UNROLL
        for (int k = 0; k < TOGETHER; k++, waiting &= waiting - 1) {
            owners[k] = __ffs(waiting) - 1;
            size_t at = __shfl_sync(ALL_LANES, first, owners[k]) + lane_number();
            bool masked = __shfl_sync(ALL_LANES, word, owners[k]) >> lane_number() & 1;
            values[k] = waiting && masked ? wc_load_bits(global(mask.values.data), at, mask.value_size) : 0;
        }
        WC_UNROLL
        for (int k = 0; k < TOGETHER; k++)
            for (uint32_t set = 0; set < WC_COMMON_VALUES; set++) {
                uint32_t points = __ballot_sync(ALL_LANES, wc_set_of_value(&sets, values[k]) == set);
                sorted[set] = owners[k] == (int)lane_number() ? points & word : sorted[set];
            }
    }
    uint32_t filled = 0;
    for (uint32_t set = 0; number < sets.words && set < WC_MASK_SETS; set++) {
        uint32_t points = set == 0 ? sorted[0] : set == 1 ? sorted[1] : word & ~(sorted[0] | sorted[1]);
        wc_set_words(chunk.work.sets, set)[number] = points;
        filled |= (points != 0) << set;
    }
    filled = warp_any_bits(filled) & ~sets.filled;
    if (filled && !lane_number())
        atomicOr(&chunk.work.sets->filled, filled);
}

__global__ void __launch_bounds__(CODER_THREADS) write_masks(const wc_gpu_chunk *chunks) {
    const wc_gpu_chunk &chunk = chunks[blockIdx.y];
    if (!chunk.barred)
        return;
    wc_mask mask = mask_of(chunk, chunk.view);
    wc_gpu_part part = chunk.parts[chunk.first_segment];
    uint64_t size = wc_write_mask_sets(wc_team({}), chunk.work.sets, &mask, part.bytes, part.size);
    if (!threadIdx.x)
        chunk.sizes[chunk.first_segment] = size;
}

__global__ void __launch_bounds__(CODER_THREADS) read_masks(const wc_gpu_chunk *chunks) {
    const wc_gpu_chunk &chunk = chunks[blockIdx.y];
    if (!chunk.barred)
        return;
    wc_mask mask = mask_of(chunk, wc_dense_view(chunk.exact, chunk.extent));
    wc_gpu_part part = chunk.parts[chunk.first_segment];
    /* A warp would otherwise wait for one bar's bytes or another's at nearly every word. */
    wc_bring_near(wc_team({}), part.bytes, WC_MIN(part.size, NEAR_BYTES));
    if (!wc_read_mask_sets(wc_team({}), chunk.work.sets, &mask, part.bytes, part.size))
        *chunk.damaged = 1;
}

__global__ void __launch_bounds__(MASK_THREADS) join_sets(const wc_gpu_chunk *chunks) {
    const wc_gpu_chunk &chunk = chunks[blockIdx.y];
    uint32_t number = blockIdx.x * MASK_THREADS + threadIdx.x, word = 0;
    if (!chunk.barred || number >= chunk.work.sets->words)
        return;
    for (uint32_t set = 0; set < WC_MASK_SETS; set++)
        word |= wc_word_of_set(chunk.work.sets, set, number);
    chunk.work.mask[number] = word;
}

/* Writes all masked points into the view if that shows the whole chunk, and else the common values among the
 * others. */
__global__ void __launch_bounds__(MASK_THREADS) store_commons(const wc_gpu_chunk *chunks) {
    const wc_gpu_chunk &chunk = chunks[blockIdx.y];
    if (!chunk.barred)
        return;
    const wc_mask_sets sets = *chunk.work.sets;
    uint32_t first_set = wc_rows_store_common(&chunk);
    if (!(sets.widths >> WC_LENGTH_WIDTH_BITS * first_set))
        return;
    const wc_view dense = wc_dense_view(chunk.exact, chunk.extent),
                  view = wc_only_lacks_mask(&chunk) ? chunk.view : dense;
    uint32_t number = blockIdx.x * MASK_THREADS + threadIdx.x, words[WC_MASK_SETS];
    for (uint32_t set = 0; set < WC_MASK_SETS; set++)
        words[set] =
            number < sets.words && set >= first_set ? wc_word_of_set(chunk.work.sets, set, number) : 0;
    int size = wc_value_size(chunk.type);
    size_t first = wc_word_in_view(&view, number), source = wc_word_in_view(&dense, number);
    WC_UNROLL
    for (uint32_t set = 0; set < WC_MASK_SETS; set++) {
        uint32_t word = words[set] & ~(set < 1 ? words[1] : 0) & ~(set < 2 ? words[2] : 0);
        for (uint32_t waiting = __ballot_sync(ALL_LANES, word); waiting; waiting &= waiting - 1) {
            int owner = __ffs(waiting) - 1;
            size_t to = __shfl_sync(ALL_LANES, first, owner) + lane_number();
            size_t from = set < WC_COMMON_VALUES ? 0 : __shfl_sync(ALL_LANES, source, owner) + lane_number();
            if (__shfl_sync(ALL_LANES, word, owner) >> lane_number() & 1)
                wc_store_bits(global(view.data), to, size,
                              set < WC_COMMON_VALUES ? sets.common[set % WC_COMMON_VALUES]
                                                     : wc_load_bits(dense.data, from, size));
        }
    }
}

/* A thread for each word of each mask; none if no mask is in bars. */
static dim3 grid_of_words(const wc_gpu_batch *batch) {
    size_t most = 0;
    for (const wc_gpu_chunk *chunk = batch->on_host; chunk < batch->on_host + batch->count; chunk++)
        most = WC_MAX(most, chunk->barred ? wc_mask_words(chunk->extent) : 0);
    return dim3((unsigned)wc_divide_up(most, MASK_THREADS), batch->count);
}

void wc_launch_barred_masks(const wc_gpu_batch *batch, bool decoding) {
    dim3 words = grid_of_words(batch), chunks(1, batch->count);
    if (words.x && decoding) {
        read_masks<<<chunks, CODER_THREADS, 0, batch->stream>>>(batch->chunks);
        join_sets<<<words, MASK_THREADS, 0, batch->stream>>>(batch->chunks);
    } else if (words.x) {
        choose_commons<<<chunks, WC_MASK_SAMPLES, 0, batch->stream>>>(batch->chunks);
        sort_points<<<words, MASK_THREADS, 0, batch->stream>>>(batch->chunks);
        write_masks<<<chunks, CODER_THREADS, 0, batch->stream>>>(batch->chunks);
    }
}

void wc_launch_common_values(const wc_gpu_batch *batch) {
    dim3 words = grid_of_words(batch);
    if (words.x)
        store_commons<<<words, MASK_THREADS, 0, batch->stream>>>(batch->chunks);
}
