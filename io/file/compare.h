/* Checks that a copy has everything that its original has: links, types, shapes, attributes, exact values. */
#ifndef WC_FILE_COMPARE_H
#define WC_FILE_COMPARE_H

#include "inventory.h"

/* Hears of one difference. `what` continues a sentence that begins with the path. */
typedef void wc_difference_listener(void *user, const char *path, const char *what);

/* Compares all but the datasets' values. What only the copy has, such as our record, is no difference. */
wc_status wc_compare_structure(const wc_inventory *original, const wc_inventory *copy,
                               wc_difference_listener *listen, void *user, char *cause);

/* Why the values of two datasets cannot be set side by side, or NULL. */
const char *wc_dataset_mismatch(const wc_inventory *const files[2], const wc_dataset_info *const datasets[2]);

/* Compares the values of two datasets with no mismatch, bit for bit. */
wc_status wc_compare_values(const wc_inventory *const files[2], const wc_dataset_info *const datasets[2],
                            bool *same, char *cause);

#endif
