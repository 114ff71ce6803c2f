/* The part of each level of a classic transform that a chunk holds. A chunk that is transformed alone holds
 * all of its own. A seamless one holds a window on the field's, wide enough to give back its points exactly.
 */
#ifndef WC_WINDOWS_H
#define WC_WINDOWS_H

#include "basis.h"
#include "codec/layout.h"
#include "codec/pyramid.h"

#define WC_MAX_WINDOW_POINTS (UINT64_C(1) << 29)

/* Where a chunk lies in what is transformed as one. */
typedef struct wc_site {
    wc_region chunk;
    uint64_t whole[3];
} wc_site;

/* One level; regions count in its whole grid. The last level is the approximation, which halves no axis. */
typedef struct wc_window {
    int depth, axes;
    uint8_t halvings[3];
    uint64_t whole[3];
    wc_region needed; /* what the finer level, or the chunk, takes from it */
    wc_region held;   /* the coefficients that give those points, interleaved; it starts on an even point */
    wc_region source; /* the points that give those coefficients */
} wc_window;

wc_site wc_site_alone(const uint32_t extent[3]);

wc_window wc_first_window(const wc_basis *basis, const wc_site *site);
wc_window wc_next_window(const wc_basis *basis, const wc_window *window);

/* Whether the first window is small enough to work on. */
bool wc_window_fits(const wc_basis *basis, const wc_site *site);

/* The cells that a region of even origin divides into. */
wc_region wc_halve_region(const wc_region *region, int axes);

/* The points of the next coarser filling that a region is filled from, and where it starts in them, doubled.
 */
wc_region wc_coarser_region(const wc_region *region, const uint64_t whole[3], int axes, uint32_t skip[3]);

/* Adds what lifting reaches along `axes`, as far as the grid goes. */
wc_region wc_widen_region(const wc_region *region, const uint64_t whole[3], int axes, wc_transform transform);

/* With `corrected`, the first level has a slot for each point of the chunk. */
void wc_layout_windows(wc_chunk_layout *layout, const wc_basis *basis, const wc_site *site, bool corrected);

#endif
