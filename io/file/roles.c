#include "roles.h"

#include "attributes.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char coordinate[] = "coordinate", cell_bounds[] = "cell bounds", cell_measure[] = "cell measure";

/* `patterns` are globs separated by spaces. Case is ignored. */
static bool matches_any(const char *patterns, const char *text) {
    for (const char *at = patterns; *at; at += strspn(at, " ")) {
        char pattern[40];
        int length = (int)strcspn(at, " ");
        snprintf(pattern, sizeof pattern, "%.*s", length, at);
        if (fnmatch(pattern, text, FNM_CASEFOLD) == 0) {
            return true;
        }
        at += length;
    }
    return false;
}

static bool attribute_matches(hid_t id, const char *name, const char *patterns) {
    char *text = wc_attribute_text(id, name);
    bool matches = text && matches_any(patterns, text);
    free(text);
    return matches;
}

static const char *role_by_name(const wc_dataset_info *dataset) {
    const char *name = strrchr(dataset->path, '/') + 1;
    if (matches_any("*_bnds *_bounds *_vertices bounds_* vertices_* grid_corner_*", name)) {
        return cell_bounds;
    }
    if (matches_any(
            "lat lon lats lons latitude longitude lat2d lon2d nav_lat nav_lon xlat xlong xlat_? xlong_? "
            "geolat geolon lat_rho lon_rho lat_[uv] lon_[uv] grid_center_* coord coords coordinate "
            "coordinates coordinate[xyz] [xyz]_coord* coord_[xyz] coords_[xyz] [xyz]coord*",
            name)) {
        return coordinate;
    }
    /* With more axes, z and t are as likely to be geopotential and temperature. */
    bool axis_name = matches_any("x y z t r time times depth height altitude lev level levels plev", name);
    return axis_name && dataset->shape.rank == 1 ? coordinate : NULL;
}

static const char *role_by_attributes(hid_t id) {
    bool is_coordinate =
        attribute_matches(id, "CLASS", "DIMENSION_SCALE") || attribute_matches(id, "axis", "[XYZT]") ||
        attribute_matches(id, "_CoordinateAxisType", "?*") ||
        attribute_matches(
            id, "units",
            "degree*north degree*east degree_[NE] degrees_[NE] degree[NE] degrees[NE] *?since?*") ||
        attribute_matches(id, "standard_name",
                          "latitude longitude grid_l*itude time projection_?_coordinate");
    return is_coordinate ? coordinate : NULL;
}

/* CF looks for a name beside the dataset that gives it, and then in each group above. */
static wc_dataset_info *resolve(const wc_inventory *inventory, const char *from, const char *name) {
    if (name[0] == '/') {
        return wc_inventory_dataset(inventory, name);
    }
    char folder[PATH_MAX], path[2 * PATH_MAX];
    snprintf(folder, sizeof folder, "%s", from);
    while (strncmp(name, "../", 3) == 0) {
        name += 3;
    }
    for (char *slash = strrchr(folder, '/'); slash; slash = strrchr(folder, '/')) {
        *slash = '\0';
        snprintf(path, sizeof path, "%s/%s", folder, name);
        wc_dataset_info *dataset = wc_inventory_dataset(inventory, path);
        if (dataset) {
            return dataset;
        }
    }
    return NULL;
}

static void mark_named(const wc_inventory *inventory, hid_t id, const char *from) {
    static const struct {
        const char *attribute, *role;
        int max_rank;
    } pointers[] = {
        {"coordinates", coordinate, WC_MAX_RANK},
        {"node_coordinates", coordinate, WC_MAX_RANK},
        {"face_coordinates", coordinate, WC_MAX_RANK},
        {"edge_coordinates", coordinate, WC_MAX_RANK},
        {"formula_terms", coordinate, 1}, /* the others are fields, such as the surface pressure */
        {"bounds", cell_bounds, WC_MAX_RANK},
        {"climatology", cell_bounds, WC_MAX_RANK},
        {"edges", cell_bounds, WC_MAX_RANK},
        {"cell_measures", cell_measure, WC_MAX_RANK},
    };
    for (size_t k = 0; k < sizeof pointers / sizeof *pointers; k++) {
        char *names = wc_attribute_text(id, pointers[k].attribute), *rest = names;
        for (char *name; rest && (name = strsep(&rest, " ,\t\n"));) {
            wc_dataset_info *dataset = name[0] ? resolve(inventory, from, name) : NULL;
            if (dataset && dataset->shape.rank <= pointers[k].max_rank) {
                dataset->role = pointers[k].role;
            }
        }
        free(names);
    }
}

static int compare_lengths(const void *a, const void *b) {
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

/* Plain HDF5 files often declare nothing: a list as long as an axis of a field, or one longer, may label it.
 */
static wc_status mark_axis_labels(wc_inventory *inventory, char *cause) {
    uint64_t *lengths = malloc((inventory->dataset_count + 1) * WC_MAX_RANK * sizeof *lengths);
    if (!lengths) {
        return wc_out_of_memory(cause);
    }
    size_t count = 0;
    for (size_t k = 0; k < inventory->dataset_count; k++) {
        const wc_shape *shape = &inventory->datasets[k].shape;
        bool is_field = shape->rank > 1 && !inventory->datasets[k].role;
        for (int axis = 0; is_field && axis < shape->rank; axis++) {
            lengths[count++] = shape->size[axis];
        }
    }
    qsort(lengths, count, sizeof *lengths, compare_lengths);
    for (size_t k = 0; k < inventory->dataset_count; k++) {
        wc_dataset_info *dataset = &inventory->datasets[k];
        uint64_t points = dataset->points, cells = points - 1;
        if (!dataset->role && dataset->shape.rank == 1 && !dataset->integer &&
            (bsearch(&points, lengths, count, sizeof *lengths, compare_lengths) ||
             bsearch(&cells, lengths, count, sizeof *lengths, compare_lengths))) {
            dataset->role = "may be a coordinate";
        }
    }
    free(lengths);
    return WC_OK;
}

wc_status wc_find_roles(wc_inventory *inventory, char *cause) {
    for (size_t k = 0; k < inventory->dataset_count; k++) {
        wc_dataset_info *dataset = &inventory->datasets[k];
        wc_scoped_id id = wc_inventory_open(inventory, dataset->object);
        if (id < 0) {
            return wc_hdf_fail(cause, "cannot open %s", dataset->path);
        }
        dataset->role = dataset->role ? dataset->role : role_by_name(dataset);
        dataset->role = dataset->role ? dataset->role : role_by_attributes(id);
        mark_named(inventory, id, dataset->path);
    }
    return mark_axis_labels(inventory, cause);
}
