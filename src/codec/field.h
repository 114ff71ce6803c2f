/* A field whose chunks are all at hand, from its values to their bytes. */
#ifndef WC_FIELD_H
#define WC_FIELD_H

#include "engine.h"

/* Scans, trains and encodes every chunk of the grid. `quick` is as for wc_train_start(). */
wc_status wc_encode_field(wc_context *context, const wc_grid *grid, const wc_settings *settings, bool quick,
                          wc_chunk *chunks, uint8_t *out, size_t capacity, wc_encoded *results);

#endif
