/* Blocks do not line up with chunks. A chunk goes to the rank whose block holds its middle, and the rest of
 * it, with its halo, is sent there: these are the remainders, and the only values that leave a GPU raw. */
#ifndef WC_REMAINDERS_H
#define WC_REMAINDERS_H

#include "array.h"
#include "mpi/job.h"

/* The chunks that go to a block, as a box of chunks along the field's axes. */
wc_box wc_chunks_of_block(const wc_box *block, const wc_grid *grid, const wc_shape *shape);

typedef struct wc_remainders {
    wc_array *arrays; /* in work memory; the list is the caller's to free() */
    size_t count;
} wc_remainders;

/* Collective. Fails unless the ranks' blocks cover the field exactly once. */
bool wc_remainders_exchange(wc_remainders *remainders, wc_job *job, const wc_array *own, const wc_grid *grid,
                            const wc_shape *shape);

#endif
