/* How the datasets of an output file are stored. */
#ifndef WC_FILE_STORAGE_H
#define WC_FILE_STORAGE_H

#include "dataset_info.h"

typedef struct wc_storage {
    const wc_shape *shape;
    const uint64_t *chunk;       /* NULL for contiguous */
    const wc_settings *settings; /* compressed to this bound, which is not relative; NULL for plain */
} wc_storage;

/* These return creation properties for the caller to close, or a negative value. */

/* For a dataset that the pipeline fills. `original`, which is negative if there is none, gives the fill value
 * and the tracking of attributes. */
hid_t wc_storage_for_field(hid_t original, const wc_storage *storage);

/* For an exact copy: the same layout and filters, except that values kept elsewhere move into the file. */
hid_t wc_storage_like(hid_t original, const wc_dataset_info *dataset);

#endif
