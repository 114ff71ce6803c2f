/* Values of any HDF5 type in memory, which may point to more values and to objects. */
#ifndef WC_FILE_VALUES_H
#define WC_FILE_VALUES_H

#include "hdf.h"

/* Whether a value is just its bytes: it holds nothing of variable length, and no reference. */
bool wc_type_is_flat(hid_t type);

typedef struct wc_value_visitor {
    void *user;
    /* Gets flat parts, strings and the lengths of sequences; may be NULL. */
    wc_status (*bytes)(void *user, const void *bytes, size_t size);
    /* `reference` may be unaligned. */
    wc_status (*reference)(void *user, hid_t type, void *reference);
} wc_value_visitor;

/* Visits every part of `count` values, in an order that depends only on the type and the lengths. */
wc_status wc_visit_values(hid_t type, void *values, size_t count, const wc_value_visitor *visitor);

#endif
