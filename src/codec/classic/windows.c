#include "windows.h"

#include "codec/plan.h"

wc_site wc_site_alone(const uint32_t extent[3]) {
    return (wc_site){{{0}, {extent[0], extent[1], extent[2]}}, {extent[0], extent[1], extent[2]}};
}

wc_region wc_halve_region(const wc_region *region, int axes) {
    wc_region cells;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t halved = wc_has_axis(axes, axis);
        cells.origin[axis] = region->origin[axis] >> halved;
        cells.extent[axis] = (region->extent[axis] + halved) >> halved;
    }
    return cells;
}

wc_region wc_coarser_region(const wc_region *region, const uint64_t whole[3], int axes, uint32_t skip[3]) {
    wc_region coarser;
    for (int axis = 0; axis < 3; axis++) {
        uint64_t halved = wc_has_axis(axes, axis), first = region->origin[axis];
        uint64_t last = WC_MIN(first + region->extent[axis] - 1 + halved, whole[axis] - 1);
        coarser.origin[axis] = (first - WC_MIN(first, halved)) >> halved;
        coarser.extent[axis] = (uint32_t)((last >> halved) + 1 - coarser.origin[axis]);
        skip[axis] = (uint32_t)(first - (coarser.origin[axis] << halved));
    }
    return coarser;
}

wc_region wc_widen_region(const wc_region *region, const uint64_t whole[3], int axes,
                          wc_transform transform) {
    wc_lifting lifting = wc_lifting_of(transform);
    uint64_t reach = lifting.paired ? 0 : (uint64_t)lifting.steps;
    wc_region wider = *region;
    for (int axis = 0; axis < 3; axis++) {
        if (!wc_has_axis(axes, axis))
            continue;
        uint64_t first = region->origin[axis], end = wc_round_up(first + region->extent[axis] + reach, 2);
        wider.origin[axis] = (first - WC_MIN(first, reach)) & ~UINT64_C(1);
        wider.extent[axis] = (uint32_t)(WC_MIN(end, whole[axis]) - wider.origin[axis]);
    }
    return wider;
}

static wc_window open_window(const wc_basis *basis, wc_window window) {
    window.axes = 0;
    for (int axis = 0; axis < 3; axis++)
        window.axes |= (window.depth < basis->levels[axis] && window.whole[axis] > 1) << (2 - axis);
    window.held = wc_widen_region(&window.needed, window.whole, window.axes, basis->transform);
    window.source = wc_widen_region(&window.held, window.whole, window.axes, basis->transform);
    return window;
}

wc_window wc_first_window(const wc_basis *basis, const wc_site *site) {
    wc_window window = {.needed = site->chunk};
    for (int axis = 0; axis < 3; axis++) {
        window.whole[axis] = site->whole[axis];
        /* The DCT takes whole blocks. */
        if (basis->transform == WC_TRANSFORM_DCT8 && basis->levels[axis] && site->whole[axis] > 1)
            window.whole[axis] = window.needed.extent[axis] =
                (uint32_t)wc_round_up(site->whole[axis], WC_BLOCK);
    }
    return open_window(basis, window);
}

wc_window wc_next_window(const wc_basis *basis, const wc_window *window) {
    wc_window next = {.depth = window->depth + 1, .needed = wc_halve_region(&window->held, window->axes)};
    for (int axis = 0; axis < 3; axis++) {
        uint32_t halved = wc_has_axis(window->axes, axis);
        next.halvings[axis] = (uint8_t)(window->halvings[axis] + halved);
        next.whole[axis] = (window->whole[axis] + halved) >> halved;
    }
    return open_window(basis, next);
}

bool wc_window_fits(const wc_basis *basis, const wc_site *site) {
    return wc_points(wc_first_window(basis, site).source.extent) <= WC_MAX_WINDOW_POINTS;
}

void wc_layout_windows(wc_chunk_layout *layout, const wc_basis *basis, const wc_site *site, bool corrected) {
    wc_layout_begin(layout);
    if (corrected)
        wc_layout_add(layout, site->chunk.extent, 0, NULL)->masked = true;
    wc_window window = wc_first_window(basis, site);
    for (; window.axes; window = wc_next_window(basis, &window))
        wc_layout_add(layout, window.held.extent, window.axes, NULL);
    wc_layout_add(layout, window.held.extent, 0, NULL);
    wc_layout_end(layout);
}
