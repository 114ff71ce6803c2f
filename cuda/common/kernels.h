/* What the host side tells the kernels, and the calls that launch them. All pointers are the device's. */
#pragma once

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "src/backend/tails.h"
#include "src/base/crc32c.h"
#include "src/classic/ops.h"
#include "src/entropy/exact.h"
#include "src/fitted/normal_equations.h"
#include "src/format/assembly.h"

/* The fast kernels read past the ends of a row, where its end values are repeated. */
#define WC_GPU_ROWS ((wc_row_format){WC_STENCIL_REACH, 8, WC_NARROWEST_ROW})

enum {
    WC_NARROWEST_ROW = 8,
    WC_TOP_CELLS = 1024, /* levels this small are all done by one block */
    WC_ROW_THREADS = 256,
    WC_COMPARE_BLOCKS = 64,
    WC_CRC_THREADS = 128,
    WC_CRC_SLICE = 256 /* bytes for each thread */
};

/* What is the same for every call. */
typedef struct wc_gpu_constants {
    wc_stencil stencil[WC_ALL_AXES + 1][WC_MAX_BANDS];
    wc_offsets offsets;
    uint32_t crc_table[4][256];
    uint32_t crc_slices[WC_CRC_THREADS]; /* the factor that moves a checksum past so many slices */
    uint32_t crc_blocks[32];             /* and past 2^k blocks of them */
} wc_gpu_constants;

typedef struct wc_gpu_tables {
    uint32_t entry[WC_CONTEXTS + 1][WC_TOKENS];
    uint8_t token[WC_CONTEXTS + 1][WC_SLOTS]; /* of each slot; for decoding only */
} wc_gpu_tables;

/* A stream or a segment; for an encoder, the room that it may take. */
typedef struct wc_gpu_part {
    uint8_t *bytes;
    uint64_t size;
} wc_gpu_part;

typedef float wc_level_weights[WC_MAX_BANDS][WC_PAIRS];

/* A chunk's plan, without the levels that it does not have. */
typedef struct wc_gpu_chunk {
    wc_type type;
    wc_method method;
    uint32_t extent[3];
    wc_view view; /* the encoder's input or the decoder's output */
    wc_quantizer quantizer;
    wc_work work;

    int levels, top; /* levels from `top` on are small */
    bool plain;      /* floats with one fill at most, and nothing to keep, aim at or coarsen */
    bool sums_errors;
    const wc_level *level;
    const wc_level_weights *weights;

    const wc_scales *scales;
    const wc_basis *basis;
    const wc_gpu_tables *tables;
    int sharp;
    uint32_t streams, stream_groups; /* of bands */
    uint32_t first_segment, segments, segment_words;
    bool barred;
    const wc_gpu_part *parts;

    /* Encoding. */
    wc_measures *measures;    /* `exact` counts the points */
    wc_phased_result *result; /* of a method without bands */
    double error_scale;
    uint64_t wide_levels; /* a bit for each level that may have wide residuals */
    uint64_t *sizes;      /* of the parts */

    /* Decoding. */
    int coarsen, finest;
    uint32_t visible[3];
    uint64_t padding, constant;
    void *exact; /* the values under the mask, or a raw chunk's, which may be unaligned */
    uint32_t *damaged;
} wc_gpu_chunk;

/* Kernels of many batches share the GPU. Small ones go first, since much waits on them, and an encoder's
 * streams last, since their blocks stay long. These count steps of priority. */
enum {
    WC_FINEST_LEVEL_DELAY = 1,
    WC_STREAMS_DELAY = 2
};

/* Chunks of one type. The host's copy tells a launch what sizes it needs. */
typedef struct wc_gpu_batch {
    cudaStream_t stream;
    const wc_gpu_constants *constants;
    const wc_gpu_chunk *chunks, *on_host;
    const wc_plan *plans;
    unsigned count;
} wc_gpu_batch;

/* As ordered integers, of which zero stands for nothing seen. */
typedef struct wc_gpu_extremes {
    unsigned long long not_low, high;
} wc_gpu_extremes;

typedef struct wc_gpu_range {
    wc_gpu_extremes extremes;
    unsigned long long valid, zeros, any_bits, not_all_bits, fractions;
} wc_gpu_range;

enum {
    WC_EXTREMES = 251, /* a prime, so that a field's regular parts are spread over all */
    WC_TAIL_BLOCK_POINTS = 8192
};

/* The tails of each block of a view's points. Only those with a length are written. */
typedef struct wc_gpu_tails {
    double limit[2];
    uint8_t *lengths; /* two for each block */
    wc_tail *tails;
} wc_gpu_tails;

typedef struct wc_gpu_piece {
    uint8_t *to;
    const uint8_t *from;
    uint64_t size;
} wc_gpu_piece;

typedef struct wc_gpu_checksum {
    uint8_t *bytes;
    uint64_t size;     /* with the checksum */
    uint32_t *damaged; /* set if it does not hold; NULL to write it */
    uint32_t sum, blocks_done;
} wc_gpu_checksum;

/* `extremes` is NULL, or gets those of WC_EXTREMES shares of all the values. */
void wc_launch_scan(cudaStream_t stream, wc_type type, const wc_validity *validity, const wc_view *views,
                    unsigned count, uint64_t most_points, wc_gpu_range *ranges, wc_gpu_extremes *extremes);
void wc_add_gpu_extremes(wc_tails *tails, const wc_gpu_extremes *extremes);
wc_range wc_range_from_gpu(const wc_gpu_range *found, wc_type type);
void wc_launch_tails(cudaStream_t stream, wc_type type, const wc_validity *validity, const wc_view *views,
                     unsigned count, unsigned blocks_per_view, const wc_gpu_tails *found);
void wc_launch_normal_equations(const wc_gpu_batch *batch, const wc_fit_sample *sampling,
                                wc_normal_equations *equations);

/* The fitted wavelet: from values to residuals and the mask, or from residuals to the views. */
void wc_launch_passes(const wc_gpu_batch *batch, bool forward);

/* One level of the chunks for which wc_takes_rows() holds. */
void wc_launch_rows_f32(const wc_gpu_batch *batch, int level, bool forward);
void wc_launch_rows_f64(const wc_gpu_batch *batch, int level, bool forward);

WC_INLINE bool wc_has_pass(const wc_gpu_chunk *chunk, int level) {
    return chunk->method == WC_FITTED && level >= chunk->finest && level < chunk->top;
}

/* Whether the fast kernels serve a level: they give a thread 16 bytes of cells, and a block whole rows. */
WC_INLINE bool wc_takes_rows(const wc_gpu_chunk *chunk, const wc_level *level) {
    uint32_t cells = wc_is_double(chunk->type) ? 2 : 4;
    return chunk->plain && (level->axes | WC_AXIS_Z) == WC_ALL_AXES && level->cells[2] >= WC_NARROWEST_ROW &&
           level->coset_stride < 1 << 26 && level->cells[2] <= cells * WC_ROW_THREADS &&
           chunk->view.row_stride << level->shift[1] < 1 << 28;
}

/* Steps of one kind, from different operation lists. */
typedef struct wc_gpu_ops {
    cudaStream_t stream;
    const wc_op *ops, *on_host;
    unsigned count, multiprocessors;
    bool doubles;
} wc_gpu_ops;

void wc_launch_ops(const wc_gpu_ops *group, wc_coefficient_counts *coefficient_counts);
/* Each of these leaves the other's steps out. */
void wc_launch_regular_lifting(const wc_gpu_ops *group, wc_coefficient_counts *coefficient_counts);
void wc_launch_lifting(const wc_gpu_ops *group);

void wc_launch_measure(const wc_gpu_batch *batch);
void wc_launch_token_count(const wc_gpu_batch *batch, wc_histogram *histogram);
void wc_launch_stream_encode(const wc_gpu_batch *batch);
void wc_launch_stream_decode(const wc_gpu_batch *batch);
void wc_launch_segments(const wc_gpu_batch *batch, bool decoding);

/* Masks that are in bars. A decoder's second call stores their common values. */
void wc_launch_barred_masks(const wc_gpu_batch *batch, bool decoding);
void wc_launch_common_values(const wc_gpu_batch *batch);

/* Whether that is all that is left to write of a chunk. */
WC_INLINE bool wc_only_lacks_mask(const wc_gpu_chunk *chunk) {
    return chunk->barred && !chunk->coarsen && wc_points(chunk->view.extent) == wc_points(chunk->extent) &&
           wc_points(chunk->visible) == wc_points(chunk->extent);
}

/* Whether the finest level gives every masked point the first common value, as it writes the others. */
WC_INLINE bool wc_rows_store_common(const wc_gpu_chunk *chunk) {
    return wc_only_lacks_mask(chunk) && wc_has_pass(chunk, 0) && wc_takes_rows(chunk, chunk->level);
}

/* Writes what no transform does: exact values, raw and constant chunks, and padding. */
void wc_launch_stored_values(const wc_gpu_batch *batch);

void wc_launch_pieces(cudaStream_t stream, const wc_gpu_piece *pieces, unsigned count, uint64_t longest);

/* Copies from each piece as much as its header says that it takes. */
void wc_launch_headers(cudaStream_t stream, const wc_gpu_piece *pieces, unsigned count);
void wc_launch_copy_view(cudaStream_t stream, const wc_view *to, const wc_view *from, size_t value_size);
void wc_launch_checksums(cudaStream_t stream, const wc_gpu_constants *constants, wc_gpu_checksum *checksums,
                         unsigned count, uint64_t longest);

/* `pairs` has each original before its decoded view. Each pair gets WC_COMPARE_BLOCKS sets of statistics. */
void wc_launch_compare(cudaStream_t stream, const wc_error_criteria *criteria, const wc_view *pairs,
                       unsigned count, wc_error_statistics *statistics, wc_histograms *histograms);

/* Fails if the build has no code that this GPU can run. */
cudaError_t wc_probe_kernels(void);

#ifdef __cplusplus
}
#endif
