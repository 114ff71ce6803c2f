#include "entry.h"

#include "file.h"
#include "io/file/format.h"
#include "io/file/storage.h"
#include "mpi/promise.h"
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

/* One record describes all steps, and none can join a pointwise bound with another kind. */
static bool can_join(const wc_promise *promise, wc_mode mode) {
    return promise->mode == WC_MODE_LOSSLESS || mode == WC_MODE_LOSSLESS ||
           (promise->mode == WC_MODE_POINTWISE) == (mode == WC_MODE_POINTWISE);
}

bool wc_entry_find(wc_entry *entry, const wc_shape *shape, const wc_settings *settings, uint64_t *chunk) {
    wc_error *error = error_of(entry);
    hid_t file = entry->store->file;
    entry->mode = settings->mode;
    entry->bound = settings->bound;
    if (settings->mode == WC_MODE_POINTWISE && settings->bound >= 1)
        return wc_error_set(error, WC_ERROR_ARGUMENT,
                            "a pointwise bound is a share of each value, and must be below 1");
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
        return wc_error_set(error, WC_ERROR_ARGUMENT, "cannot append to %s: its steps have %s", entry->name,
                            promise.mode == WC_MODE_POINTWISE ? "a pointwise bound"
                            : wc_is_target(promise.mode)      ? "a target"
                                                              : "an absolute bound");
    memcpy(chunk, dataset->chunk + 1, (size_t)shape->rank * sizeof *chunk);
    return true;
}

static hid_t space_of(const wc_shape *shape, bool stepped) {
    hsize_t size[H5S_MAX_RANK];
    hsize_t limit[H5S_MAX_RANK];
    for (int a = 0; a < shape->rank; a++) {
        size[a] = shape->size[a];
        limit[a] = stepped && a == 0 ? H5S_UNLIMITED : size[a];
    }
    return H5Screate_simple(shape->rank, size, limit);
}

static bool create(wc_entry *entry, const wc_layout *layout) {
    hid_t file = entry->store->file;
    wc_shape shape = entry->stepped ? wc_shape_of_steps(&layout->shape, 1) : layout->shape;
    uint64_t chunk[WC_MAX_RANK] = {1};
    memcpy(chunk + entry->stepped, layout->chunk, (size_t)layout->shape.rank * sizeof *chunk);
    wc_scoped_id space = space_of(&shape, entry->stepped);
    wc_scoped_id creation =
        wc_storage_for_field(H5I_INVALID_HID, &(wc_storage){&shape, chunk, &layout->settings});
    wc_format format = {0};
    hid_t id = creation >= 0 && wc_format_use_checksums(&format, file, true)
                   ? H5Dcreate_anon(file, wc_native_type(shape.type), space, creation, H5P_DEFAULT)
                   : H5I_INVALID_HID;
    entry->fresh = true;
    bool made = id >= 0 ? adopt(entry, id) : wc_error_hdf5(error_of(entry), "cannot create %s", entry->name);
    return (wc_format_use_checksums(&format, file, false) ||
            wc_error_hdf5(error_of(entry), "cannot create %s", entry->name)) &&
           made;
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

static wc_fills fills_of(const wc_dataset *dataset) {
    wc_fills fills = {0};
    hid_t creation = H5Dget_create_plist(dataset->id);
    wc_fills_read(dataset->id, creation, dataset->shape.type, &fills);
    H5Pclose(creation);
    return fills;
}

/* The weaker of two targets of one kind holds for all steps together. Of others, only the largest error. */
static wc_promise join(wc_promise earlier, wc_promise step) {
    if (earlier.mode != step.mode) {
        earlier = wc_promise_for_each_point(&earlier);
        step = wc_promise_for_each_point(&step);
    }
    bool at_least = step.mode == WC_MODE_PSNR || step.mode == WC_MODE_RATIO;
    return (wc_promise){.known = true,
                        .mode = step.mode == WC_MODE_LOSSLESS ? earlier.mode : step.mode,
                        .bound = at_least ? fmin(step.bound, earlier.bound) : fmax(step.bound, earlier.bound),
                        .measured = earlier.measured,
                        .max_error = fmax(step.max_error, earlier.max_error),
                        .rmse = NAN,
                        .psnr = NAN,
                        .transform =
                            step.transform == earlier.transform ? step.transform : WC_TRANSFORM_AUTO};
}

static bool record(const wc_entry *entry, const wc_result *result) {
    const wc_dataset *dataset = &entry->target.dataset;
    wc_promise promise = wc_promise_of_result(entry->mode, entry->bound, result);
    if (!result->choices.met)
        promise = wc_promise_for_each_point(&promise);
    if (entry->step > 0)
        promise = join(promise_of(dataset->id), promise);
    wc_fills fills = fills_of(dataset);
    for (int k = 0; k < result->fill_count; k++)
        wc_fills_add(&fills, dataset->shape.type, result->fills[k]);
    wc_promise_erase(dataset->id);
    char cause[WC_CAUSE_SIZE] = "";
    wc_status status = wc_promise_write(dataset->id, entry->name, &promise, &fills, cause);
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
