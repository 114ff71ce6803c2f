/* Decides from its scan how each chunk is to be coded. */
#pragma once

#include "backend.h"

/* Finds the ranges of the chunks that lack one. `seen` is as for a back end's scan. */
wc_status wc_scan_chunks(wc_context *context, wc_type type, const wc_point_bound *point_bound,
                         wc_chunk *chunks, size_t count, bool sampled_only, wc_tails *seen);

/* What holds for each point of a chunk. */
wc_point_bound wc_chunk_point_bound(const wc_codebook *codebook, const wc_chunk *chunk);

/* For a method's make_job(): starts a job for a constant chunk, or else one of `method` with a quantiser for
 * `range`, the values that are not stored exactly. */
wc_status wc_start_job(wc_context *context, const wc_codebook *codebook, const wc_chunk *chunk,
                       wc_method method, wc_chunk_job *job, wc_range *range);

/* Scans the chunks that need it. Free the jobs with free(). */
wc_status wc_make_jobs(wc_context *context, const wc_codebook *codebook, wc_chunk *chunks, size_t count,
                       bool sampled_only, wc_chunk_job **jobs, size_t *job_count);

/* How many chunks to encode in a call. The CPU holds them all until the last is done. */
size_t wc_encoding_batch(const wc_context *context);

/* wc_encode(), for a codebook that may lack its tables. */
wc_status wc_encode_jobs(wc_context *context, const wc_codebook *codebook, const wc_pending *pending,
                         wc_chunk *chunks, size_t count, uint8_t *out, size_t capacity, wc_encoded *results);
