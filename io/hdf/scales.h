/* HDF5's dimension scales, as netCDF-4 writes them. HDF5's own calls for them lie in another library, and
 * rewrite a scale's list of users for each new one. Failures are left on HDF5's error stack. */
#pragma once

#include "hdf.h"

#define WC_SCALE_LIST "DIMENSION_LIST"
#define WC_SCALE_USERS "REFERENCE_LIST"

typedef struct wc_scale_user {
    hobj_ref_t dataset;
    int axis;
} wc_scale_user;

/* Whether netCDF-4 keeps its own bookkeeping in attributes of this name, and hides them from readers. */
bool wc_netcdf_reserves(const char *name, bool global);

/* `name` is NULL for a dimension without coordinates, whose dataset is never written. */
bool wc_mark_as_scale(hid_t dataset, const char *name, uint64_t length);

/* Shows each scale of each axis, in order. Fails if the list is there but cannot be read. */
typedef void wc_scale_list_visitor(void *user, int axis, hobj_ref_t scale);
bool wc_visit_scale_list(hid_t dataset, int rank, wc_scale_list_visitor *visit, void *user);

/* The first scale of each axis, or zero. */
bool wc_read_scale_list(hid_t dataset, int rank, hobj_ref_t *scales);
bool wc_write_scale_list(hid_t dataset, int rank, const hobj_ref_t *scales);
bool wc_first_axis_has_scale(hid_t dataset, hobj_ref_t scale);

/* Gives room for `spare` more, for the caller to free; NULL on failure. Writing replaces the list. */
wc_scale_user *wc_read_scale_users(hid_t scale, size_t spare, size_t *count);
bool wc_write_scale_users(hid_t scale, const wc_scale_user *users, size_t count);
