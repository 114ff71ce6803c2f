/* Chooses which axes the fitted wavelet halves first. */
#include "trainer.h"

enum {
    ALL_LEVELS = 31
};

/* Where one axis is much rougher than another, leaving it for later levels may pay. */
int wc_smooth_axes(const wc_trainer *self) {
    double roughness[3], least = INFINITY, most = 0;
    wc_axis_roughness(&self->survey, &self->statistics, roughness);
    for (int axis = 0; axis < 3; axis++) {
        least = roughness[axis] > 0 ? WC_MIN(least, roughness[axis]) : least;
        most = WC_MAX(most, roughness[axis]);
    }
    if (!(most > (self->hurried ? 5 : 1.5) * least))
        return 0;
    int axes = 0;
    for (int axis = 0; axis < 3; axis++)
        if (roughness[axis] > 0 && roughness[axis] / least < most / roughness[axis])
            axes |= 4 >> axis;
    return axes;
}

/* Tries ever more levels along the smooth axes alone, for as long as the sample shrinks. */
static wc_status choose_schedule(wc_trainer *self) {
    static const uint8_t depths[] = {1, 2, 3, ALL_LEVELS};
    int axes = wc_smooth_axes(self);
    if (!axes)
        return WC_OK;
    wc_model *model = &self->codebook->model, best = *model;
    wc_status status = wc_tally_sample(self, self->hurried);
    double least = wc_histogram_bits(&self->histogram);
    for (size_t index = 0; !status && index < sizeof depths; index++) {
        status = wc_fit_weights(self, (wc_schedule){(uint8_t)axes, depths[index]});
        if (!status)
            status = wc_tally_sample(self, self->hurried);
        double bits = wc_histogram_bits(&self->histogram);
        if (bits >= least)
            break;
        least = bits;
        best = *model;
    }
    *model = best;
    return status;
}

/* The axes that are given the most levels go first, by as many levels as they have more, or all the way if
 * the others have none. */
static wc_schedule given_schedule(const int given[3]) {
    int levels[3], most = 0, next = 0, axes = 0;
    for (int axis = 0; axis < 3; axis++) {
        levels[axis] = given[axis] == WC_AUTO_LEVELS ? ALL_LEVELS : given[axis];
        most = WC_MAX(most, levels[axis]);
    }
    for (int axis = 0; axis < 3; axis++) {
        axes |= (levels[axis] == most) << (2 - axis);
        next = levels[axis] == most ? next : WC_MAX(next, levels[axis]);
    }
    return axes == WC_ALL_AXES ? (wc_schedule){0, 0}
                               : (wc_schedule){(uint8_t)axes, (uint8_t)(next ? most - next : ALL_LEVELS)};
}

wc_status wc_fit_wavelet(wc_trainer *self) {
    const int *levels = self->settings.levels;
    wc_status status = wc_fit_weights(self, given_schedule(levels));
    bool open = levels[0] == WC_AUTO_LEVELS && levels[1] == WC_AUTO_LEVELS && levels[2] == WC_AUTO_LEVELS;
    return !status && open ? choose_schedule(self) : status;
}
