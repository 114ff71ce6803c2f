#include "steps.h"

#include "src/api/settings.h"

#include <math.h>
#include <string.h>

wc_earlier_steps wc_earlier_steps_read(const wc_dataset *dataset) {
    wc_earlier_steps earlier = {.count = dataset->shape.size[0],
                                .record = wc_record_read(dataset->id),
                                .valid = wc_valid_range_read(dataset->id)};
    wc_type type = earlier.type = dataset->shape.type;
    wc_scoped_id creation = H5Dget_create_plist(dataset->id);
    wc_fills_read(dataset->id, creation, type, &earlier.fills);
    unsigned values[WC_FILTER_MAX_VALUES];
    size_t count = WC_FILTER_MAX_VALUES;
    wc_filter_parameters parameters;
    if (H5Pget_filter2(creation, 0, NULL, &count, values, 0, NULL, NULL) < 0 ||
        !wc_filter_unpack(values, count, &parameters, &(wc_error){0}))
        return earlier;
    wc_record_add_filter(&earlier.record, &parameters);
    wc_fills_add_filter(&earlier.fills, type, &parameters);
    wc_settings later = wc_filter_settings(&parameters);
    bool lossy = later.mode != WC_MODE_LOSSLESS;
    earlier.filter = (wc_record){.known = true,
                                 .mode = later.mode,
                                 .bound = lossy ? later.bound : 0,
                                 .floor = lossy ? later.floor : 0};
    earlier.has_lattice = later.rewritable;
    earlier.coarse_lattice = later.coarse_lattice;
    memcpy(earlier.anchors, later.anchors, sizeof earlier.anchors);
    return earlier;
}

wc_earlier_steps wc_declarations_read(const wc_dataset *dataset) {
    wc_earlier_steps none = {.type = dataset->shape.type, .valid = wc_valid_range_read(dataset->id)};
    wc_scoped_id creation = H5Dget_create_plist(dataset->id);
    wc_fills_read(dataset->id, creation, none.type, &none.fills);
    none.fills.count = none.fills.declared;
    return none;
}

/* If they do not all fit, every value is kept exact. */
static void add_fills(const wc_fills *fills, wc_settings *settings) {
    bool fit = !fills->overflow;
    for (int k = 0; k < fills->count; k++) {
        int same = 0;
        while (same < settings->fill_count && settings->fills[same] != fills->values[k])
            same++;
        fit &= same < WC_MAX_FILLS;
        if (same == settings->fill_count && same < WC_MAX_FILLS)
            settings->fills[settings->fill_count++] = fills->values[k];
    }
    if (!fit)
        wc_settings_make_lossless(settings);
}

static void add_valid_range(const wc_valid_range *valid, wc_settings *settings) {
    if (!valid->declared)
        return;
    double low = fmax(settings->valid_min, valid->low);
    double high = fmin(settings->valid_max, valid->high);
    if (low < high) {
        settings->valid_min = low;
        settings->valid_max = high;
    } else {
        wc_settings_make_lossless(settings);
    }
}

/* No record can keep a pointwise bound together with another kind, so one that was asked for must not mix. */
static bool can_join(const wc_record *record, wc_mode mode) {
    return record->mode == WC_MODE_LOSSLESS || mode == WC_MODE_LOSSLESS || mode == WC_MODE_AUTO ||
           (record->mode == WC_MODE_POINTWISE) == (mode == WC_MODE_POINTWISE);
}

bool wc_steps_admit(const wc_earlier_steps *earlier, wc_settings *settings, const char *name,
                    wc_error *error) {
    const wc_record *record = &earlier->record;
    /* A record beside such a filter is read as that of an earlier pass, and so would widen with every step.
     */
    if (earlier->filter.floor > 0)
        return wc_error_set(
            error, WC_ERROR_ARGUMENT,
            "cannot append to %s: its filter has a floor; append through HDF5, or to a new dataset", name);
    if (!can_join(record, settings->mode))
        return wc_error_set(error, WC_ERROR_ARGUMENT, "cannot append to %s: its steps have %s", name,
                            record->mode == WC_MODE_POINTWISE ? "a pointwise bound"
                            : wc_is_target(record->mode)      ? "a target"
                                                              : "an absolute bound");
    /* Such steps could not be given an absolute bound, should this one get it. */
    if (settings->mode == WC_MODE_AUTO && record->mode == WC_MODE_POINTWISE &&
        (!record->measured || earlier->filter.mode == WC_MODE_POINTWISE))
        wc_settings_make_lossless(settings);
    /* Copying tools encode decoded values again, which adds no error only on the filter's own lattice. */
    if (earlier->has_lattice) {
        settings->floor = 0;
        settings->coarse_lattice = earlier->coarse_lattice;
        memcpy(settings->anchors, earlier->anchors, sizeof settings->anchors);
    }
    if (earlier->has_lattice && settings->mode == earlier->filter.mode &&
        settings->bound >= earlier->filter.bound) {
        settings->bound = earlier->filter.bound;
        /* The fast method cannot keep to the fine lattice. */
        if (settings->effort == WC_EFFORT_FAST && settings->mode == WC_MODE_ABSOLUTE &&
            !wc_is_integer(earlier->type) && !earlier->coarse_lattice)
            settings->effort = WC_EFFORT_DEFAULT;
        settings->rewritable |= !wc_is_on_lattice(settings, earlier->type);
    }
    add_fills(&earlier->fills, settings);
    add_valid_range(&earlier->valid, settings);
    return true;
}

/* What is true of these values beside others with a bound of another kind. */
static wc_record beside(const wc_record *record, wc_mode other) {
    wc_record each = wc_record_for_each_point(record);
    if (each.mode == WC_MODE_POINTWISE && other != WC_MODE_LOSSLESS) {
        each.mode = WC_MODE_ABSOLUTE;
        each.floor = 0;
        each.bound = each.measured ? each.max_error : INFINITY;
    }
    return each;
}

/* The weaker of two bounds or targets of one kind holds for all steps together. */
static wc_record join_bounds(wc_record earlier, wc_record step) {
    wc_mode earlier_mode = earlier.mode;
    if (earlier_mode != step.mode) {
        earlier = beside(&earlier, step.mode);
        step = beside(&step, earlier_mode);
    }
    bool at_least = step.mode == WC_MODE_PSNR || step.mode == WC_MODE_RATIO;
    wc_record both = {.known = true,
                      .mode = step.mode == WC_MODE_LOSSLESS ? earlier.mode : step.mode,
                      .bound = at_least ? fmin(step.bound, earlier.bound) : fmax(step.bound, earlier.bound),
                      .floor = fmax(step.floor, earlier.floor),
                      .measured = earlier.measured && step.measured,
                      .max_error = fmax(step.max_error, earlier.max_error),
                      .rmse = NAN,
                      .psnr = NAN,
                      .transform = step.transform == earlier.transform ? step.transform : WC_TRANSFORM_AUTO};
    memcpy(both.reason, step.bound > earlier.bound ? step.reason : earlier.reason, sizeof both.reason);
    return both;
}

/* A record whose count of points no longer fitted its dataset still does not. */
static void join_extents(const wc_earlier_steps *earlier, const wc_record *step, wc_record *both) {
    const wc_record *first = &earlier->record;
    both->points = (first->points ? first->points : earlier->count * step->points) + step->points;
    both->has_range = first->has_range;
    both->range[0] = step->has_range ? fmin(first->range[0], step->range[0]) : first->range[0];
    both->range[1] = step->has_range ? fmax(first->range[1], step->range[1]) : first->range[1];
}

wc_record wc_steps_join(const wc_earlier_steps *earlier, wc_record step, const wc_settings *settings) {
    const wc_record *filter = &earlier->filter;
    bool on_lattice = earlier->has_lattice && wc_is_on_lattice(settings, earlier->type) &&
                      settings->mode == filter->mode && settings->bound == filter->bound;
    if (filter->mode != WC_MODE_LOSSLESS && !on_lattice) {
        double largest = step.has_range ? fmax(fabs(step.range[0]), fabs(step.range[1])) + step.max_error : 0;
        wc_record copied = wc_record_after(&step, filter, largest);
        step.mode = copied.mode;
        step.bound = copied.bound;
        step.measured = false;
    }
    if (earlier->count == 0)
        return step;
    wc_record both = join_bounds(earlier->record, step);
    join_extents(earlier, &step, &both);
    return both;
}
