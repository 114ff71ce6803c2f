/* A compressed buffer is an index and then the chunks in order. The index has the field's shape, and the
 * chunks' sizes. */
#pragma once

#include "engine.h"

typedef struct wc_buffer_layout {
    wc_shape shape;
    wc_grid grid; /* leading axes fold into one, so that it is a single volume with contiguous rows */
    size_t chunks, value_size, bytes;
    uint8_t start[2048]; /* of a buffer that was read; as a rule it spares the index a second trip to a GPU */
} wc_buffer_layout;

/* The volume that a shape folds into. */
wc_shape wc_fold_shape(const wc_shape *shape);

wc_status wc_lay_out_buffer(wc_buffer_layout *layout, const wc_shape *shape, const wc_settings *settings);

size_t wc_index_size(const wc_buffer_layout *layout);
size_t wc_largest_buffer(const wc_buffer_layout *layout);

/* `index` is on the host. */
void wc_write_index(const wc_buffer_layout *layout, const wc_encoded *results, uint8_t *index);

/* Reads a buffer's shape, from any memory. */
wc_status wc_read_layout(wc_context *context, const void *compressed, size_t size, wc_buffer_layout *layout);

/* Finds the bytes of each chunk. `sizes` is scratch for one more than there are. */
wc_status wc_find_chunks(wc_context *context, const wc_buffer_layout *layout, const uint8_t *compressed,
                         size_t size, uint64_t *sizes, wc_stored *chunks);
