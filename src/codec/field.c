#include "field.h"

#include "jobs.h"
#include "train.h"

#include <stdlib.h>

enum {
    GPU_BATCH = 4096,
    CHUNKS_PER_THREAD = 16
};

typedef struct field {
    wc_chunk *chunks;
    size_t count;
} field;

static wc_status visit_all(void *user, wc_visitor *visitor, void *argument) {
    const field *self = user;
    return visitor(argument, self->chunks, self->count);
}

wc_status wc_encode_field(wc_context *context, const wc_grid *grid, const wc_settings *settings, bool quick,
                          wc_chunk *chunks, uint8_t *out, size_t capacity, wc_encoded *results) {
    field self = {chunks, wc_grid_chunk_count(grid)};
    wc_status status = wc_scan(context, grid->type, settings, chunks, self.count);
    if (status)
        return status;
    wc_range range = wc_range_empty();
    for (size_t index = 0; index < self.count; index++)
        wc_range_merge(&range, &chunks[index].range);
    wc_settings resolved = *settings;
    wc_settings_resolve(&resolved, &range);

    wc_sampler sampler = {.user = &self, .each = visit_all};
    wc_trainer *trainer;
    wc_codebook *codebook;
    status = wc_train_start(context, grid, &resolved, NULL, &sampler, quick, &trainer, &codebook);
    wc_pending tables = {wc_train_finish, trainer};
    size_t batch = context->on_gpu ? GPU_BATCH : CHUNKS_PER_THREAD * (size_t)context->threads;
    for (size_t first = 0, used = 0; !status && first < self.count; first += batch) {
        size_t count = WC_MIN(self.count - first, batch);
        status = wc_encode_jobs(context, codebook, first ? NULL : &tables, chunks + first, count, out + used,
                                capacity - used, results + first);
        for (size_t index = first; !status && index < first + count; used += results[index++].size)
            results[index].offset = used;
    }
    free(trainer);
    free(codebook);
    return status;
}
