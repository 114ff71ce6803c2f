/* The codec on batches of chunks: scan, train one codebook, encode, decode. The buffer calls, the filter and
 * the MPI pipeline are all built on these. Values and compressed bytes lie in work memory, everything else
 * on the host, and each call returns when its work is done. A chunk's bytes never depend on its batch. */
#pragma once

#include "settings.h"
#include "src/analysis/bound.h"
#include "src/analysis/resolve.h"
#include "src/backend/context.h"
#include "src/backend/error_statistics.h"
#include "src/base/names.h"

/* Finds the ranges of chunks, anew. Some outer values may enter `seen`, which shortens a search for the tails
 * that follows. It may be NULL. */
wc_status wc_scan(wc_context *context, wc_type type, const wc_settings *settings, wc_chunk *chunks,
                  size_t count, wc_tails *seen);

/* The one way from a field to its codebook: settle the bound, prepare, train. Collective if the sampler is,
 * which needs no range. Encodes the field too, if the sampler has a call for that. */
wc_status wc_encode_field(wc_context *context, const wc_grid *grid, const wc_field_source *source,
                          wc_fitted_field *field);

/* With `out` NULL it only fills in the results. */
wc_status wc_encode(wc_context *context, const wc_codebook *codebook, wc_chunk *chunks, size_t count,
                    void *out, size_t capacity, wc_encoded *results);

/* Decodes chunks of the given type and shape. With `coarsen` K, views receive every 2^K-th point along each
 * axis, counted from the chunk's origin. Returns the first failure, whose cause is in the context. */
wc_status wc_decode(wc_context *context, wc_type type, const uint32_t shape[3], int coarsen,
                    wc_stored *chunks, size_t count);

/* Compares pairs of views of equal extent. With `histograms` NULL, sets one set of statistics for each pair,
 * whose `worst` counts the view's points in C order. Otherwise adds to `histograms`. */
wc_status wc_compare(wc_context *context, const wc_error_criteria *criteria, const wc_view *originals,
                     const wc_view *decoded, size_t count, wc_error_statistics *statistics,
                     wc_histograms *histograms);

/* Work memory that the calls above hold on to, at most, for batches of `count` chunks of this grid. On the
 * CPU it grows with the threads that have a chunk to work on. The CPU path keeps chunks that it has encoded
 * until their batch is packed; that is counted. */
size_t wc_scratch_size(const wc_context *context, const wc_grid *grid, size_t count);

/* One chunk in host memory with a codebook of its own, as the filter writes it. Needs a CPU context. */
wc_status wc_encode_alone(wc_context *context, const wc_settings *settings, wc_type type,
                          const uint32_t shape[3], const void *values, void *out, size_t capacity,
                          size_t *size);

/* Checks the checksum of a chunk in host memory, and describes it. */
wc_status wc_inspect(wc_context *context, const void *bytes, size_t size, wc_chunk_info *info);

/* The same without the checksum, for a chunk that wc_decode() is about to check. */
wc_status wc_inspect_header(wc_context *context, const void *bytes, size_t size, wc_chunk_info *info);

/* Of two chunks that follow each other in host memory, the size of the first. All of `size` if its header is
 * too damaged to tell, and zero if memory ran out. */
size_t wc_first_chunk_size(const void *bytes, size_t size);

/* A one-thread CPU context that needs no CUDA at link time. */
wc_status wc_context_create_serial(wc_simd simd, wc_context **context);

/* Usable GPUs; zero without CUDA. In the full library only. */
int wc_gpu_count(void);
