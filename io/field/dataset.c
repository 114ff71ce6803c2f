#include "dataset.h"

#include "wavecompress_hdf5.h"

#include <string.h>

/* HDF5 keeps a few kilobytes for each chunk that one call touches. */
enum {
    CHUNKS_PER_READ = 2048
};

hid_t wc_native_type(wc_type type) {
    switch (type) {
    case WC_FLOAT32: return H5T_NATIVE_FLOAT;
    case WC_FLOAT64: return H5T_NATIVE_DOUBLE;
    case WC_INT8: return H5T_NATIVE_INT8;
    case WC_UINT8: return H5T_NATIVE_UINT8;
    case WC_INT16: return H5T_NATIVE_INT16;
    case WC_UINT16: return H5T_NATIVE_UINT16;
    case WC_INT32: return H5T_NATIVE_INT32;
    case WC_UINT32: return H5T_NATIVE_UINT32;
    }
    return H5I_INVALID_HID;
}

hid_t wc_create_with_checksums(hid_t file, hid_t type, hid_t space, hid_t creation) {
    H5F_libver_t low = H5F_LIBVER_EARLIEST;
    H5F_libver_t high = H5F_LIBVER_LATEST;
    hid_t access = H5Fget_access_plist(file);
    herr_t known = H5Pget_libver_bounds(access, &low, &high);
    H5Pclose(access);
    if (known < 0 || H5Fset_libver_bounds(file, H5F_LIBVER_V110, high) < 0)
        return H5I_INVALID_HID;
    hid_t id = H5Dcreate_anon(file, type, space, creation, H5P_DEFAULT);
    /* After a failure, a further call would wipe the cause off the error stack. */
    if (id < 0 || H5Fset_libver_bounds(file, low, high) >= 0)
        return id;
    H5Dclose(id);
    return H5I_INVALID_HID;
}

static void to_hsize(hsize_t *to, const uint64_t *from, int rank) {
    for (int a = 0; a < rank; a++)
        to[a] = from[a];
}

static bool describe_type(wc_dataset *dataset) {
    hid_t stored = H5Dget_type(dataset->id);
    bool found = false;
    for (wc_type type = WC_FLOAT32; type <= WC_UINT32 && !found; type++) {
        hid_t native = wc_native_type(type);
        found = H5Tget_class(stored) == H5Tget_class(native) && H5Tget_size(stored) == H5Tget_size(native) &&
                (H5Tget_class(native) == H5T_FLOAT || H5Tget_sign(stored) == H5Tget_sign(native));
        dataset->shape.type = type;
    }
    dataset->swapped = (H5Tget_order(stored) == H5T_ORDER_BE) != wc_host_is_big_endian();
    H5Tclose(stored);
    return found;
}

static bool describe_space(wc_dataset *dataset) {
    hsize_t size[H5S_MAX_RANK];
    hsize_t limit[H5S_MAX_RANK];
    hid_t space = H5Dget_space(dataset->id);
    dataset->shape.rank = H5Sget_simple_extent_dims(space, size, limit);
    for (int a = 0; a < dataset->shape.rank; a++) {
        dataset->shape.size[a] = size[a];
        dataset->unlimited[a] = limit[a] > size[a];
    }
    H5Sclose(space);
    return dataset->shape.rank > 0;
}

static void describe_storage(wc_dataset *dataset, hid_t creation) {
    H5D_layout_t layout = H5Pget_layout(creation);
    dataset->contiguous = layout == H5D_CONTIGUOUS && H5Pget_external_count(creation) == 0;
    hsize_t chunk[H5S_MAX_RANK];
    dataset->chunked =
        layout == H5D_CHUNKED && H5Pget_chunk(creation, H5S_MAX_RANK, chunk) == dataset->shape.rank;
    if (!dataset->chunked)
        return;
    for (int a = 0; a < dataset->shape.rank; a++)
        dataset->chunk[a] = chunk[a];
    dataset->filters = H5Pget_nfilters(creation);
    unsigned options = 0;
    H5Pget_chunk_opts(creation, &options);
    /* With this option, edge chunks are stored raw though their filter mask does not say so. */
    dataset->ours = dataset->filters == 1 && !(options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) &&
                    H5Pget_filter2(creation, 0, NULL, NULL, NULL, 0, NULL, NULL) == H5Z_FILTER_WAVECOMPRESS;
}

static void describe_fill(wc_dataset *dataset, hid_t creation) {
    H5D_fill_value_t state = H5D_FILL_VALUE_UNDEFINED;
    H5D_fill_time_t time = H5D_FILL_TIME_IFSET;
    H5Pfill_value_defined(creation, &state);
    H5Pget_fill_time(creation, &time);
    dataset->has_fill = state == H5D_FILL_VALUE_USER_DEFINED &&
                        H5Pget_fill_value(creation, wc_native_type(dataset->shape.type), dataset->fill) >= 0;
    dataset->unfilled = time == H5D_FILL_TIME_NEVER || state == H5D_FILL_VALUE_UNDEFINED;
    if (dataset->contiguous && H5Dget_storage_size(dataset->id) > 0)
        dataset->unfilled = false;
}

bool wc_dataset_describe(wc_dataset *dataset, hid_t id, const char *name, wc_error *error) {
    *dataset = (wc_dataset){.id = id, .name = name};
    if (!describe_type(dataset) || !describe_space(dataset))
        return wc_error_set(error, WC_ERROR_ARGUMENT,
                            "%s is not an array of 32- or 64-bit floats, or of integers up to 32 bits", name);
    hid_t creation = H5Dget_create_plist(id);
    if (creation < 0)
        return wc_error_hdf5(error, "cannot read the properties of %s", name);
    describe_storage(dataset, creation);
    describe_fill(dataset, creation);
    H5Pclose(creation);
    return true;
}

static hid_t select_in_file(const wc_dataset *dataset, const wc_box *box) {
    hsize_t start[H5S_MAX_RANK];
    hsize_t count[H5S_MAX_RANK];
    to_hsize(start, box->start, box->rank);
    to_hsize(count, box->count, box->rank);
    hid_t space = H5Dget_space(dataset->id);
    if (H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL) >= 0)
        return space;
    H5Sclose(space);
    return H5I_INVALID_HID;
}

/* A selection of the same rank and shape as the file's, which HDF5 needs to copy whole rows at a time. */
static hid_t select_in_memory(const wc_box *box, const size_t *stride) {
    const hsize_t start[H5S_MAX_RANK] = {0};
    hsize_t count[H5S_MAX_RANK];
    hsize_t size[H5S_MAX_RANK];
    to_hsize(count, box->count, box->rank);
    size_t inner = 1;
    for (int a = box->rank; a-- > 0;) {
        int outer = a - 1;
        while (outer >= 0 && count[outer] == 1)
            outer--;
        size[a] = outer >= 0 ? stride[outer] / inner : count[a];
        inner *= size[a];
    }
    hid_t space = H5Screate_simple(box->rank, size, NULL);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);
    return space;
}

static bool read_at_once(const wc_dataset *dataset, const wc_box *box, void *values, const size_t *stride,
                         wc_error *error) {
    hid_t in_file = select_in_file(dataset, box);
    hid_t in_memory = select_in_memory(box, stride);
    hid_t type = wc_native_type(dataset->shape.type);
    bool ok = H5Dread(dataset->id, type, in_memory, in_file, H5P_DEFAULT, values) >= 0 ||
              wc_error_hdf5(error, "cannot read %s", dataset->name);
    H5Sclose(in_memory);
    H5Sclose(in_file);
    return ok;
}

/* The chunks that a box touches, as a box of chunks. */
static wc_box chunks_touched(const wc_dataset *dataset, const wc_box *box) {
    wc_box chunks = {.rank = box->rank};
    for (int a = 0; a < box->rank; a++) {
        chunks.start[a] = box->start[a] / dataset->chunk[a];
        chunks.count[a] = wc_divide_up(box->start[a] + box->count[a], dataset->chunk[a]) - chunks.start[a];
    }
    return chunks;
}

/* Whether a chunked dataset's box touches a chunk that was written; or one that was not. */
static bool touches(const wc_dataset *dataset, const wc_box *box, bool written) {
    wc_box chunks = chunks_touched(dataset, box);
    uint64_t index[WC_MAX_RANK] = {0};
    do {
        uint64_t origin[WC_MAX_RANK];
        for (int a = 0; a < box->rank; a++)
            origin[a] = (chunks.start[a] + index[a]) * dataset->chunk[a];
        if ((wc_dataset_chunk_size(dataset, origin) != 0) == written)
            return true;
    } while (wc_next_index(index, chunks.count, box->rank));
    return false;
}

/* With `gaps`, goes chunk by chunk and passes over those that were never written. */
static bool read_in_parts(const wc_dataset *dataset, const wc_box *box, bool gaps, char *values,
                          const size_t *stride, wc_error *error) {
    wc_box chunks = chunks_touched(dataset, box);
    uint64_t step[WC_MAX_RANK];
    uint64_t parts[WC_MAX_RANK];
    uint64_t room = gaps ? 1 : CHUNKS_PER_READ;
    for (int a = box->rank - 1; a >= 0; a--) {
        step[a] = wc_most(wc_least(chunks.count[a], room), 1);
        parts[a] = wc_divide_up(chunks.count[a], step[a]);
        room /= step[a];
    }
    uint64_t index[WC_MAX_RANK] = {0};
    do {
        wc_box part = {.rank = box->rank};
        size_t offset = 0;
        for (int a = 0; a < box->rank; a++) {
            uint64_t low = (chunks.start[a] + index[a] * step[a]) * dataset->chunk[a];
            uint64_t high = wc_least(low + step[a] * dataset->chunk[a], box->start[a] + box->count[a]);
            part.start[a] = wc_most(low, box->start[a]);
            part.count[a] = high - part.start[a];
            offset += (part.start[a] - box->start[a]) * stride[a];
        }
        if (gaps && !touches(dataset, &part, true))
            continue;
        if (!read_at_once(dataset, &part, values + offset * wc_type_size(dataset->shape.type), stride, error))
            return false;
    } while (wc_next_index(index, parts, box->rank));
    return true;
}

bool wc_dataset_read(const wc_dataset *dataset, const wc_box *box, void *values, const size_t *stride,
                     wc_error *error) {
    if (wc_box_points(box) == 0)
        return true;
    /* HDF5 would keep an unwritten chunk in its cache, and report it as written for as long as it is there.
     */
    bool gaps = dataset->chunked && touches(dataset, box, false);
    if (dataset->unfilled || gaps) {
        const size_t standing[WC_MAX_RANK] = {0};
        wc_copy_strided(values, stride, dataset->fill, standing, box->count, box->rank,
                        wc_type_size(dataset->shape.type));
    }
    return dataset->chunked ? read_in_parts(dataset, box, gaps, values, stride, error)
                            : read_at_once(dataset, box, values, stride, error);
}

bool wc_dataset_write(const wc_dataset *dataset, const wc_box *box, const void *values, wc_error *error) {
    size_t stride[WC_MAX_RANK];
    wc_dense_strides(box->count, box->rank, stride);
    hid_t in_file = select_in_file(dataset, box);
    hid_t in_memory = select_in_memory(box, stride);
    hid_t type = wc_native_type(dataset->shape.type);
    bool ok = H5Dwrite(dataset->id, type, in_memory, in_file, H5P_DEFAULT, values) >= 0 ||
              wc_error_hdf5(error, "cannot write %s", dataset->name);
    H5Sclose(in_memory);
    H5Sclose(in_file);
    return ok;
}

/* HDF5 reports an unwritten chunk as an error, which only its text tells from a broken index. Should the text
 * change, such chunks are merely read like any other. */
static herr_t note_unwritten(unsigned depth, const H5E_error2_t *entry, void *unwritten) {
    if (depth == 0)
        *(bool *)unwritten =
            entry->maj_num == H5E_DATASET && entry->desc && strstr(entry->desc, "not allocated");
    return 0;
}

uint64_t wc_dataset_chunk_size(const wc_dataset *dataset, const uint64_t *origin) {
    hsize_t offset[H5S_MAX_RANK];
    to_hsize(offset, origin, dataset->shape.rank);
    hsize_t size = 0;
    if (H5Dget_chunk_storage_size(dataset->id, offset, &size) >= 0)
        return size;
    bool unwritten = false;
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_unwritten, &unwritten);
    return unwritten ? 0 : UINT64_MAX;
}

bool wc_dataset_is_unwritten(const wc_dataset *dataset, const wc_box *box) {
    return dataset->chunked ? !touches(dataset, box, true)
                            : dataset->contiguous && H5Dget_storage_size(dataset->id) == 0;
}

bool wc_dataset_read_chunk(const wc_dataset *dataset, const uint64_t *origin, void *bytes, size_t size,
                           bool *filtered, wc_error *error) {
    hsize_t offset[H5S_MAX_RANK];
    to_hsize(offset, origin, dataset->shape.rank);
    uint32_t skipped = 0;
#if H5_VERSION_GE(2, 0, 0)
    herr_t status = H5Dread_chunk2(dataset->id, H5P_DEFAULT, offset, &skipped, bytes, &size);
#else
    (void)size;
    herr_t status = H5Dread_chunk(dataset->id, H5P_DEFAULT, offset, &skipped, bytes);
#endif
    *filtered = skipped == 0;
    return status >= 0 || wc_error_hdf5(error, "cannot read a chunk of %s", dataset->name);
}

bool wc_dataset_write_chunk(const wc_dataset *dataset, const uint64_t *origin, const void *bytes, size_t size,
                            wc_error *error) {
    hsize_t offset[H5S_MAX_RANK];
    to_hsize(offset, origin, dataset->shape.rank);
    return H5Dwrite_chunk(dataset->id, H5P_DEFAULT, 0, offset, size, bytes) >= 0 ||
           wc_error_hdf5(error, "cannot write a chunk of %s", dataset->name);
}

static bool has_standard_type(const wc_dataset *dataset) {
    hid_t stored = H5Dget_type(dataset->id);
    hid_t standard = H5Tcopy(wc_native_type(dataset->shape.type));
    bool same = H5Tset_order(standard, H5Tget_order(stored)) >= 0 && H5Tequal(stored, standard) > 0;
    H5Tclose(standard);
    H5Tclose(stored);
    return same;
}

/* The dataset's own file, which behind an external link is not the one that was opened. */
static int descriptor_of(const wc_dataset *dataset) {
    hid_t file = H5Iget_file_id(dataset->id);
    hid_t access = H5Fget_access_plist(file);
    void *handle = NULL;
    bool found = H5Pget_driver(access) == H5FD_SEC2 && H5Fget_vfd_handle(file, access, &handle) >= 0;
    int descriptor = found && handle ? *(int *)handle : -1;
    H5Pclose(access);
    H5Fclose(file);
    return descriptor;
}

bool wc_dataset_as_array(const wc_dataset *dataset, wc_raw_array *array) {
    uint64_t size = wc_shape_points(&dataset->shape) * wc_type_size(dataset->shape.type);
    if (!dataset->contiguous || size == 0 || H5Dget_storage_size(dataset->id) != size ||
        !has_standard_type(dataset))
        return false;
    *array =
        (wc_raw_array){descriptor_of(dataset), H5Dget_offset(dataset->id), dataset->shape, dataset->swapped};
    return array->file >= 0 && array->address != HADDR_UNDEF;
}

bool wc_dataset_locate(const wc_dataset *dataset, uint64_t *address) {
    if (!dataset->contiguous || wc_shape_points(&dataset->shape) == 0)
        return false;
    /* The first write makes HDF5 allocate the whole array. */
    wc_box corner = {.rank = dataset->shape.rank};
    for (int a = 0; a < corner.rank; a++)
        corner.count[a] = 1;
    wc_error ignored = {0};
    if (!wc_dataset_write(dataset, &corner, dataset->fill, &ignored))
        return false;
    *address = H5Dget_offset(dataset->id);
    return *address != HADDR_UNDEF;
}
