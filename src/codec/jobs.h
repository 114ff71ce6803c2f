/* Decides from its scan how each chunk is to be coded. */
#ifndef WC_JOBS_H
#define WC_JOBS_H

#include "backend.h"

/* Scans the chunks that need it. Free the jobs with free(). */
wc_status wc_make_jobs(wc_context *context, const wc_codebook *codebook, wc_chunk *chunks, size_t count,
                       bool sampled_only, wc_chunk_job **jobs, size_t *job_count);

/* How many chunks to encode in a call. The CPU holds them all until the last is done. */
size_t wc_encoding_batch(const wc_context *context);

/* wc_encode(), for a codebook that may lack its tables. */
wc_status wc_encode_jobs(wc_context *context, const wc_codebook *codebook, const wc_pending *pending,
                         wc_chunk *chunks, size_t count, uint8_t *out, size_t capacity, wc_encoded *results);

#endif
