/* References of every kind, turned into what they mean and back. */
#ifndef WC_FILE_REFERENCES_H
#define WC_FILE_REFERENCES_H

#include "inventory.h"

typedef enum wc_target_kind {
    WC_TARGET_NULL,
    WC_TARGET_GONE,    /* an object that was deleted, or has no name */
    WC_TARGET_FOREIGN, /* something in another file */
    WC_TARGET_HERE
} wc_target_kind;

typedef struct wc_target {
    wc_target_kind kind;
    size_t object;
    const char *path; /* of the object */
    hid_t region;     /* a selection in that dataset, or negative */
    char *attribute;  /* an attribute of that object, or NULL */
} wc_target;

/* `reference` was read from the inventory's file. Release the result. */
wc_target wc_reference_target(const wc_inventory *inventory, hid_t type, void *reference);
void wc_target_release(wc_target *target);

/* Replaces `reference` by one to the same target in `file`, or by a null one if the target is gone. */
bool wc_reference_redirect(hid_t file, hid_t type, const wc_target *target, void *reference);

#endif
