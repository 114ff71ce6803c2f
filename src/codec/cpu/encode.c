/* One chunk from values to bytes. */
#include "worker.h"

#include "codec/classic/script.h"
#include "codec/crc32c.h"
#include "codec/exact.h"

#include <stdlib.h>

static void transform(wc_worker *worker, const wc_codebook *codebook, const wc_chunk_job *job) {
    const wc_plan *plan = &worker->plan;
    if (plan->method == WC_CLASSIC) {
        wc_worker_script own = wc_worker_begin_script(worker, plan->basis, worker->work.grids);
        memset(worker->work.mask, 0, wc_mask_words(plan->extent) * sizeof *worker->work.mask);
        wc_script_encode(&own.script, plan, job, &worker->work);
        return;
    }
    worker->kernels->real[wc_is_double(plan->type)].forward(plan, &codebook->model, &job->view, &worker->work,
                                                            &worker->measures);
    for (int index = 0; index < plan->layout.levels; index++)
        wc_mark_ragged(&plan->layout.level[index], worker->work.residuals);
}

bool wc_worker_analyse(wc_worker *worker, const wc_codebook *codebook, const wc_chunk_job *job) {
    wc_plan *plan = &worker->plan;
    worker->graded = false;
    wc_plan_start(plan, codebook, job, WC_CPU_ROWS);
    if (!wc_has_streams(plan->method))
        return true;
    if (!wc_worker_prepare(worker, true))
        return false;
    transform(worker, codebook, job);
    worker->kernels->measure(plan, &worker->work, &worker->measures);
    wc_plan_finish(plan, codebook, &worker->measures);
    return true;
}

void wc_worker_tally(wc_worker *worker) {
    const wc_plan *plan = &worker->plan;
    uint16_t *symbols = worker->symbols;
    for (uint32_t stream = 0; stream < plan->streams; symbols += wc_stream_slots(plan, stream++))
        worker->nonzero[stream] = worker->kernels->grade(plan, &worker->work, stream, symbols);
    worker->kernels->tally(plan, &worker->work, worker->symbols, &worker->histogram);
    worker->graded = true;
}

/* Parts follow each other in `coded`. Once they outgrow the values the chunk will be raw, so they are only
 * measured. */
static void keep_part(wc_worker *worker, size_t *used, const uint8_t *part, size_t size) {
    if (*used + size <= worker->coded.size)
        memcpy((uint8_t *)worker->coded.memory + *used, part, size);
    *used += size;
}

static bool code_parts(wc_worker *worker, const wc_codebook *codebook, const wc_chunk_job *job,
                       uint64_t *sizes, uint64_t *exact) {
    const wc_plan *plan = &worker->plan;
    size_t used = 0, room = wc_segment_capacity(plan), words = wc_mask_words(plan->extent);
    for (uint32_t stream = 0; stream < plan->streams; stream++)
        room = WC_MAX(room, wc_stream_capacity(plan, stream));
    if (!wc_block_reserve(&worker->stream, room) ||
        !wc_block_reserve(&worker->coded, wc_chunk_bound(plan->type, wc_points(plan->extent))))
        return false;

    uint8_t *scratch = worker->stream.memory;
    uint16_t *symbols = worker->symbols;
    for (uint32_t stream = 0; stream < plan->streams; stream++) {
        /* Unless a tally has left them all, each stream's symbols take the last one's place in the cache. */
        bool nonzero = worker->graded ? worker->nonzero[stream]
                                      : worker->kernels->grade(plan, &worker->work, stream, symbols);
        sizes[stream] = nonzero ? worker->kernels->encode(plan, &worker->work, stream, symbols,
                                                          &codebook->tables, scratch + room)
                                : 0;
        symbols += worker->graded ? wc_stream_slots(plan, stream) : 0;
        keep_part(worker, &used, scratch + room - sizes[stream], sizes[stream]);
    }
    if (!plan->segments)
        return true;

    if (plan->method == WC_FITTED)
        wc_collect_mask(plan, &worker->work);
    wc_mask mask = {worker->work.mask, job->view, wc_value_size(plan->type)};
    for (size_t word = 0; word < words; word++)
        *exact += mask.words[word] ? (uint64_t)__builtin_popcount(mask.words[word]) : 0;
    for (uint32_t segment = 0; segment < plan->segments; segment++) {
        size_t first = (size_t)segment * plan->segment_words;
        size_t size = wc_exact_segment(&mask, first, WC_MIN(first + plan->segment_words, words), false,
                                       scratch, room, worker->models);
        sizes[plan->streams + segment] = size;
        keep_part(worker, &used, scratch, WC_MIN(size, room));
    }
    return true;
}

uint8_t *wc_worker_encode(wc_worker *worker, const wc_codebook *codebook, const wc_chunk_job *job,
                          wc_encoded *result) {
    wc_plan *plan = &worker->plan;
    const wc_parts *parts = &worker->parts;
    uint64_t sizes[WC_MAX_PARTS], exact = 0;
    if (wc_has_streams(plan->method) && !code_parts(worker, codebook, job, sizes, &exact))
        return NULL;
    size_t size = wc_frame_write(plan, codebook, sizes, worker->header, &worker->parts);
    uint8_t *chunk = malloc(size);
    if (!chunk)
        return NULL;

    chunk[size - WC_CHECKSUM_BYTES - 1] = 0;
    memcpy(chunk, worker->header, parts->offset[0]);
    if (wc_has_streams(plan->method))
        memcpy(chunk + parts->offset[0], worker->coded.memory,
               parts->offset[parts->count] - parts->offset[0]);
    if (plan->method == WC_RAW) {
        wc_view dense = wc_dense_view(chunk + parts->offset[0], plan->extent);
        wc_view decoded = wc_dense_view(worker->work.decoded, plan->extent);
        wc_copy_rows(&dense, wc_is_seamless(plan) ? &decoded : &job->view, wc_type_size(plan->type));
    }
    wc_checksum_seal(chunk, size);
    *result = wc_plan_result(plan, &worker->measures, exact, size);
    return chunk;
}
