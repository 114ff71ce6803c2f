#include "scales.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

/* netCDF hides the file's _NCProperties too, but in a classic file as well, and nothing depends on its value.
 */
bool wc_netcdf_reserves(const char *name, bool global) {
    static const char *const names[] = {"CLASS",         WC_SCALE_LIST,        "NAME",
                                        WC_SCALE_USERS,  "_ARRAY_DIMENSIONS",  "_Codecs",
                                        "_Format",       "_IsNetcdf4",         "_Netcdf4Coordinates",
                                        "_Netcdf4Dimid", "_SuperblockVersion", "_nc3_strict"};
    for (size_t k = 0; k < sizeof names / sizeof *names; k++)
        if (strcmp(name, names[k]) == 0)
            return true;
    return strncasecmp(name, "_nczarr_", strlen("_nczarr_")) == 0 ||
           (!global && strcmp(name, "_NCProperties") == 0);
}

/* A count of zero makes a scalar. */
static bool mark(hid_t object, const char *name, hid_t type, hsize_t count, const void *values) {
    wc_scoped_id space = count ? H5Screate_simple(1, &count, NULL) : H5Screate(H5S_SCALAR);
    wc_scoped_id attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    return attribute >= 0 && H5Awrite(attribute, type, values) >= 0;
}

static bool mark_with_text(hid_t object, const char *name, const char *text) {
    wc_scoped_id type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, strlen(text) + 1);
    return mark(object, name, type, 0, text);
}

bool wc_mark_as_scale(hid_t dataset, const char *name, uint64_t length) {
    char bare[96];
    (void)snprintf(bare, sizeof bare, "This is a netCDF dimension but not a netCDF variable.%10" PRIu64,
                   length);
    return mark_with_text(dataset, "CLASS", "DIMENSION_SCALE") &&
           mark_with_text(dataset, "NAME", name ? name : bare);
}

bool wc_visit_scale_list(hid_t dataset, int rank, wc_scale_list_visitor *visit, void *user) {
    if (H5Aexists(dataset, WC_SCALE_LIST) <= 0)
        return true;
    wc_scoped_id list = H5Aopen(dataset, WC_SCALE_LIST, H5P_DEFAULT);
    wc_scoped_id space = H5Aget_space(list);
    wc_scoped_id type = H5Tvlen_create(H5T_STD_REF_OBJ);
    hvl_t lists[H5S_MAX_RANK];
    if (rank < 1 || H5Sget_simple_extent_npoints(space) != rank || H5Aread(list, type, lists) < 0)
        return false;
    for (int axis = 0; axis < rank; axis++)
        for (size_t k = 0; k < lists[axis].len; k++)
            visit(user, axis, ((const hobj_ref_t *)lists[axis].p)[k]);
    wc_hdf_reclaim(type, (size_t)rank, lists);
    return true;
}

static void keep_first(void *scales, int axis, hobj_ref_t scale) {
    hobj_ref_t *first = (hobj_ref_t *)scales + axis;
    *first = *first ? *first : scale;
}

bool wc_read_scale_list(hid_t dataset, int rank, hobj_ref_t *scales) {
    return wc_visit_scale_list(dataset, rank, keep_first, memset(scales, 0, (size_t)rank * sizeof *scales));
}

typedef struct scale_search {
    hobj_ref_t scale;
    bool found;
} scale_search;

static void look_on_first_axis(void *user, int axis, hobj_ref_t scale) {
    scale_search *search = user;
    search->found |= axis == 0 && scale == search->scale;
}

bool wc_first_axis_has_scale(hid_t dataset, hobj_ref_t scale) {
    wc_scoped_id space = H5Dget_space(dataset);
    scale_search search = {scale, false};
    wc_visit_scale_list(dataset, H5Sget_simple_extent_ndims(space), look_on_first_axis, &search);
    return search.found;
}

bool wc_write_scale_list(hid_t dataset, int rank, const hobj_ref_t *scales) {
    hvl_t lists[WC_MAX_RANK];
    for (int axis = 0; axis < rank; axis++)
        lists[axis] = (hvl_t){1, (void *)&scales[axis]};
    wc_scoped_id type = H5Tvlen_create(H5T_STD_REF_OBJ);
    return mark(dataset, WC_SCALE_LIST, type, (hsize_t)rank, lists);
}

static hid_t new_user_type(void) {
    hid_t type = H5Tcreate(H5T_COMPOUND, sizeof(wc_scale_user));
    H5Tinsert(type, "dataset", offsetof(wc_scale_user, dataset), H5T_STD_REF_OBJ);
    H5Tinsert(type, "dimension", offsetof(wc_scale_user, axis), H5T_NATIVE_INT);
    return type;
}

wc_scale_user *wc_read_scale_users(hid_t scale, size_t spare, size_t *count) {
    *count = 0;
    if (H5Aexists(scale, WC_SCALE_USERS) <= 0)
        return calloc(spare + 1, sizeof(wc_scale_user));
    wc_scoped_id list = H5Aopen(scale, WC_SCALE_USERS, H5P_DEFAULT);
    wc_scoped_id space = H5Aget_space(list);
    wc_scoped_id type = new_user_type();
    hssize_t found = H5Sget_simple_extent_npoints(space);
    wc_scale_user *users = found < 0 ? NULL : calloc((size_t)found + spare + 1, sizeof *users);
    if (users && H5Aread(list, type, users) >= 0) {
        *count = (size_t)found;
        return users;
    }
    free(users);
    return NULL;
}

bool wc_write_scale_users(hid_t scale, const wc_scale_user *users, size_t count) {
    wc_scoped_id type = new_user_type();
    return (H5Aexists(scale, WC_SCALE_USERS) <= 0 || H5Adelete(scale, WC_SCALE_USERS) >= 0) &&
           (count == 0 || mark(scale, WC_SCALE_USERS, type, count, users));
}
