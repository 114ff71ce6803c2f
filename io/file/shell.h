/* The properties of a file as a whole, which its copy must be created with. */
#ifndef WC_FILE_SHELL_H
#define WC_FILE_SHELL_H

#include "inventory.h"

typedef struct wc_shell {
    hid_t creation, access;
    void *user_block; /* the bytes ahead of the HDF5 data, or NULL */
    size_t user_block_size;
} wc_shell;

/* Free the shell after a failure too. */
wc_status wc_shell_read(const wc_inventory *source, wc_shell *shell, char *cause);
void wc_shell_free(wc_shell *shell);

/* Gives the group or file creation properties `to` the tracking of order that `group` has. */
bool wc_copy_group_tracking(hid_t group, hid_t to);

#endif
