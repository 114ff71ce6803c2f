/* The dataset that an in-situ call writes to, as rank 0 makes, extends and annotates it. */
#ifndef WC_ENTRY_H
#define WC_ENTRY_H

#include "mpi/writer.h"

typedef struct wc_entry {
    wc_store *store;
    const char *name;
    bool stepped;
    wc_mode mode; /* this and the bound as the caller gave them */
    double bound;
    wc_target target; /* its dataset is open if `open` */
    bool open;
    bool fresh;    /* made by this call, and linked only once it is complete */
    bool extended; /* by this call */
    uint64_t step;
} wc_entry;

/* Opens the dataset to append to, if there is one, and checks that the field suits it; its chunk shape along
 * the field's axes is then put in `chunk`. Fails if the name is taken by anything else. */
bool wc_entry_find(wc_entry *entry, const wc_shape *shape, const wc_settings *settings, uint64_t *chunk);

/* Makes room for the field. */
bool wc_entry_extend(wc_entry *entry, const wc_layout *layout);

/* Records the result, and makes the field visible. */
bool wc_entry_commit(wc_entry *entry, const wc_result *result);

/* Unless committed, undoes what the calls above did. */
void wc_entry_close(wc_entry *entry);

#endif
