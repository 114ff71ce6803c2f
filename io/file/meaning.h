/* Comparing values from two files: pointers are followed, and references stand for their targets. */
#ifndef WC_FILE_MEANING_H
#define WC_FILE_MEANING_H

#include "inventory.h"

/* Tells whether two buffers of `count` values, each read from its own file, mean the same. */
wc_status wc_same_meaning(const wc_inventory *const files[2], hid_t type, void *const values[2], size_t count,
                          bool *same, char *cause);

#endif
