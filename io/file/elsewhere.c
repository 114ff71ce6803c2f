#include "elsewhere.h"

#include "input.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Joins a prefix of the given length to `name`, and tells whether that file can be read. */
static bool try_prefix(const char *input, const char *prefix, int length, const char *name, char *found) {
    static const char origin[] = "${ORIGIN}";
    int skip = (int)strlen(origin), written = 0;
    if (strncmp(prefix, origin, (size_t)skip) == 0) {
        const char *slash = strrchr(input, '/');
        written = snprintf(found, PATH_MAX, "%.*s/%.*s/%s", slash ? (int)(slash - input) : 1,
                           slash ? input : ".", length - skip, prefix + skip, name);
    } else {
        written = snprintf(found, PATH_MAX, "%.*s%s%s", length, prefix, length ? "/" : "", name);
    }
    return written < PATH_MAX && access(found, R_OK) == 0;
}

/* Looks where HDF5 does, in the same order. */
static bool find_virtual_source(const char *input, const char *name, char *found) {
    if (strcmp(name, ".") == 0) {
        return try_prefix(input, "", 0, input, found);
    }
    if (name[0] == '/') {
        if (try_prefix(input, "", 0, name, found)) {
            return true;
        }
        name = strrchr(name, '/') + 1;
    }
    const char *prefixes = getenv("HDF5_VDS_PREFIX");
    for (const char *at = prefixes ? prefixes : ""; *at; at += strspn(at, ":")) {
        int length = (int)strcspn(at, ":");
        if (try_prefix(input, at, length, name, found)) {
            return true;
        }
        at += length;
    }
    return try_prefix(input, "${ORIGIN}", (int)strlen("${ORIGIN}"), name, found) ||
           try_prefix(input, "", 0, name, found);
}

static bool holds_dataset(const char *path, const char *name) {
    wc_scoped_id file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    wc_scoped_id dataset = H5Dopen2(file, name, H5P_DEFAULT);
    return dataset >= 0;
}

/* Undoes the %% escape. Returns false for a name with %b, which stands for as many sources as there are. */
static bool unescape(char *name) {
    char *to = name;
    for (const char *from = name; *from; from++) {
        if (*from == '%' && *++from != '%') {
            return false;
        }
        *to++ = *from;
    }
    *to = '\0';
    return true;
}

static wc_status check_not_output(const wc_dataset_info *dataset, const char *source, const char *output,
                                  char *cause) {
    if (output && wc_same_file(source, output)) {
        return wc_refuse(cause, WC_ERROR_IO,
                         "%s holds values of the input's %s; choose another output with -o", output,
                         dataset->path);
    }
    return WC_OK;
}

static wc_status check_virtual(const char *input, hid_t creation, wc_dataset_info *dataset,
                               const char *output, char *cause) {
    size_t count = 0;
    wc_status status = WC_OK;
    H5Pget_virtual_count(creation, &count);
    for (size_t k = 0; k < count && status == WC_OK; k++) {
        char file[PATH_MAX] = "", name[PATH_MAX] = "", found[PATH_MAX];
        H5Pget_virtual_filename(creation, k, file, sizeof file - 1);
        H5Pget_virtual_dsetname(creation, k, name, sizeof name - 1);
        if (!unescape(file) || !unescape(name)) {
            continue;
        }
        if (find_virtual_source(input, file, found) && holds_dataset(found, name)) {
            status = check_not_output(dataset, found, output, cause);
        } else {
            dataset->sources_missing = true;
            wc_write_cause(cause,
                           "%s is a virtual dataset whose source, %s in %s, is missing; put that file beside "
                           "the input, or name its folder in HDF5_VDS_PREFIX",
                           dataset->path, name, file);
        }
    }
    return status;
}

/* HDF5 would read zeros for what is not there. */
static void check_length(wc_dataset_info *dataset, const char *source, uint64_t end, char *cause) {
    struct stat status;
    if (stat(source, &status) == 0 && S_ISREG(status.st_mode) && (uint64_t)status.st_size < end) {
        dataset->sources_missing = true;
        wc_write_cause(
            cause, "%s keeps its values in the external file %s, which is truncated; copy or write it again",
            dataset->path, source);
    }
}

static wc_status check_external(const char *input, hid_t creation, wc_dataset_info *dataset,
                                const char *output, char *cause) {
    wc_status status = WC_OK;
    uint64_t needed = dataset->raw_bytes;
    for (int k = 0; k < H5Pget_external_count(creation) && needed > 0 && status == WC_OK; k++) {
        char name[PATH_MAX] = "", found[PATH_MAX];
        hsize_t size = 0;
        off_t offset = 0;
        H5Pget_external(creation, (unsigned)k, sizeof name - 1, name, &offset, &size);
        size = size < needed ? size : needed;
        needed -= size;
        const char *prefix = getenv("HDF5_EXTFILE_PREFIX");
        prefix = prefix && name[0] != '/' ? prefix : "";
        if (try_prefix(input, prefix, (int)strlen(prefix), name, found)) {
            check_length(dataset, found, (uint64_t)offset + size, cause);
            status = check_not_output(dataset, found, output, cause);
        } else {
            dataset->sources_missing = true;
            wc_write_cause(cause,
                           "%s keeps its values in the external file %s, which is missing; run from that "
                           "file's folder, or name the folder in HDF5_EXTFILE_PREFIX",
                           dataset->path, name);
        }
    }
    return status;
}

wc_status wc_check_sources(const wc_inventory *inventory, wc_dataset_info *dataset, const char *output,
                           char *cause) {
    if (!dataset->elsewhere) {
        return WC_OK;
    }
    wc_scoped_id id = wc_inventory_open(inventory, dataset->object);
    wc_scoped_id creation = H5Dget_create_plist(id);
    if (creation < 0) {
        return wc_hdf_fail(cause, "cannot read where %s keeps its values", dataset->path);
    }
    return dataset->layout == H5D_VIRTUAL ? check_virtual(inventory->path, creation, dataset, output, cause)
                                          : check_external(inventory->path, creation, dataset, output, cause);
}
