#include "entry.h"

#include "file.h"
#include "io/file/record.h"
#include "wavecompress_hdf5.h"

#include <math.h>
#include <string.h>

static wc_error *error_of(const wc_entry *entry) {
    return &entry->store->job->all.error;
}

static bool adopt(wc_entry *entry, hid_t id) {
    entry->open = true;
    return wc_dataset_describe(&entry->target.dataset, id, entry->name, error_of(entry));
}

static bool takes_steps_of(const wc_dataset *dataset, const wc_shape *shape) {
    wc_shape steps = wc_shape_of_steps(shape, dataset->shape.size[0]);
    return dataset->ours && dataset->unlimited[0] && dataset->chunk[0] == 1 &&
           wc_shape_equals(&dataset->shape, &steps);
}

/* Steps that were written through the filter have no record, but the filter's bound. */
static wc_promise promise_of(hid_t dataset) {
    wc_promise promise = wc_promise_read(dataset);
    H5Z_wavecompress_mode_t mode = H5Z_WAVECOMPRESS_LOSSLESS;
    hid_t creation = H5Dget_create_plist(dataset);
    if (!promise.known && H5Pget_wavecompress(creation, &mode, &promise.bound) >= 0 &&
        mode != H5Z_WAVECOMPRESS_LOSSLESS)
        promise.mode = mode == H5Z_WAVECOMPRESS_POINTWISE ? WC_MODE_POINTWISE : WC_MODE_ABSOLUTE;
    H5Pclose(creation);
    return promise;
}

/* One record describes all steps, so they must make the same kind of promise. */
static bool can_join(const wc_promise *promise, wc_mode mode) {
    return promise->mode == WC_MODE_LOSSLESS || mode == WC_MODE_LOSSLESS ||
           (promise->mode == WC_MODE_POINTWISE) == (mode == WC_MODE_POINTWISE);
}

bool wc_entry_find(wc_entry *entry, const wc_shape *shape, const wc_settings *settings, uint64_t *chunk) {
    wc_error *error = error_of(entry);
    hid_t file = entry->store->file;
    /* This fails if a group on the path is missing, which is as good as no. */
    if (H5Lexists(file, entry->name, H5P_DEFAULT) <= 0)
        return true;
    if (!entry->stepped)
        return wc_error_set(error, WC_ERROR_ARGUMENT, "%s exists in %s", entry->name, entry->store->name);
    hid_t id = H5Dopen2(file, entry->name, H5P_DEFAULT);
    if (id < 0)
        return wc_error_hdf5(error, "cannot append to %s", entry->name);
    const wc_dataset *dataset = &entry->target.dataset;
    if (!adopt(entry, id))
        return false;
    if (!takes_steps_of(dataset, shape))
        return wc_error_set(error, WC_ERROR_ARGUMENT,
                            "cannot append to %s: it does not hold compressed steps of this type and shape",
                            entry->name);
    wc_promise promise = promise_of(id);
    if (!can_join(&promise, settings->mode))
        return wc_error_set(error, WC_ERROR_ARGUMENT, "cannot append to %s: its steps have a%s bound",
                            entry->name, promise.mode == WC_MODE_POINTWISE ? " pointwise" : "n absolute");
    memcpy(chunk, dataset->chunk + 1, (size_t)shape->rank * sizeof *chunk);
    return true;
}

static bool set_filter(hid_t creation, const wc_settings *settings) {
    H5Z_wavecompress_mode_t mode = settings->mode == WC_MODE_LOSSLESS    ? H5Z_WAVECOMPRESS_LOSSLESS
                                   : settings->mode == WC_MODE_POINTWISE ? H5Z_WAVECOMPRESS_POINTWISE
                                                                         : H5Z_WAVECOMPRESS_ABSOLUTE;
    bool has_sentinel = settings->fill_count > 0 && isfinite(settings->fills[0]);
    return H5Pset_wavecompress(creation, mode, settings->bound) >= 0 &&
           (!has_sentinel || H5Pset_wavecompress_sentinel(creation, settings->fills[0]) >= 0);
}

static bool create(wc_entry *entry, const wc_layout *layout) {
    hsize_t size[H5S_MAX_RANK] = {1};
    hsize_t limit[H5S_MAX_RANK] = {H5S_UNLIMITED};
    hsize_t chunk[H5S_MAX_RANK] = {1};
    int rank = layout->shape.rank + entry->stepped;
    for (int a = entry->stepped; a < rank; a++) {
        size[a] = limit[a] = layout->shape.size[a - entry->stepped];
        chunk[a] = layout->chunk[a - entry->stepped];
    }
    hid_t space = H5Screate_simple(rank, size, limit);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    hid_t id = H5I_INVALID_HID;
    if (H5Pset_chunk(creation, rank, chunk) >= 0 && set_filter(creation, &layout->settings))
        id =
            wc_create_with_checksums(entry->store->file, wc_native_type(layout->shape.type), space, creation);
    if (id < 0)
        wc_error_hdf5(error_of(entry), "cannot create %s", entry->name);
    H5Pclose(creation);
    H5Sclose(space);
    entry->fresh = true;
    return id >= 0 && adopt(entry, id);
}

static bool set_steps(wc_entry *entry, uint64_t steps) {
    wc_shape *shape = &entry->target.dataset.shape;
    shape->size[0] = steps;
    hsize_t size[H5S_MAX_RANK];
    for (int a = 0; a < shape->rank; a++)
        size[a] = shape->size[a];
    return H5Dset_extent(entry->target.dataset.id, size) >= 0 ||
           wc_error_hdf5(error_of(entry), "cannot append to %s", entry->name);
}

bool wc_entry_extend(wc_entry *entry, const wc_layout *layout) {
    if (!entry->open)
        return create(entry, layout);
    entry->step = entry->target.dataset.shape.size[0];
    return entry->extended = set_steps(entry, entry->step + 1);
}

/* Makes way for a new record, and returns the fills of the earlier steps. */
static wc_fills take_record_off(const wc_dataset *dataset) {
    static const char *const names[] = {WC_ATTRIBUTE_MODE, WC_ATTRIBUTE_BOUND, WC_ATTRIBUTE_MAX_ERROR,
                                        WC_ATTRIBUTE_FILLS};
    wc_fills fills = {0};
    hid_t creation = H5Dget_create_plist(dataset->id);
    wc_fills_read(dataset->id, creation, dataset->shape.type, &fills);
    H5Pclose(creation);
    for (size_t k = 0; k < sizeof names / sizeof *names; k++)
        if (H5Aexists(dataset->id, names[k]) > 0)
            H5Adelete(dataset->id, names[k]);
    return fills;
}

static bool record(const wc_entry *entry, const wc_result *result) {
    hid_t id = entry->target.dataset.id;
    wc_promise earlier = entry->step > 0 ? promise_of(id) : (wc_promise){0};
    wc_promise promise = {.known = true,
                          .mode = result->mode == WC_MODE_LOSSLESS ? earlier.mode : result->mode,
                          .bound = fmax(result->bound, earlier.bound),
                          .measured = earlier.measured || entry->step == 0,
                          .max_error = fmax(result->max_error, earlier.max_error)};
    wc_fills fills = take_record_off(&entry->target.dataset);
    for (int k = 0; k < result->fill_count; k++)
        wc_fills_add(&fills, entry->target.dataset.shape.type, result->fills[k]);
    char cause[WC_CAUSE_SIZE] = "";
    wc_status status = wc_promise_write(id, entry->name, &promise, &fills, cause);
    return status == WC_OK || wc_error_set(error_of(entry), status, "%s", cause);
}

static bool give_name(const wc_entry *entry) {
    hid_t creation = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_create_intermediate_group(creation, 1);
    bool ok =
        H5Olink(entry->target.dataset.id, entry->store->file, entry->name, creation, H5P_DEFAULT) >= 0 ||
        wc_error_hdf5(error_of(entry), "cannot create %s", entry->name);
    H5Pclose(creation);
    return ok;
}

bool wc_entry_commit(wc_entry *entry, const wc_result *result) {
    if (!record(entry, result) || (entry->fresh && !give_name(entry)))
        return false;
    entry->extended = false;
    return true;
}

void wc_entry_close(wc_entry *entry) {
    if (!entry->open)
        return;
    if (entry->extended)
        set_steps(entry, entry->step);
    /* The flush leaves a readable file, should the simulation die before it closes it. */
    if (H5Dclose(entry->target.dataset.id) < 0 || H5Fflush(entry->store->file, H5F_SCOPE_LOCAL) < 0)
        wc_error_hdf5(error_of(entry), "cannot complete %s", entry->name);
    wc_store_check(entry->store, entry->store->driver.failure);
    entry->open = false;
}
