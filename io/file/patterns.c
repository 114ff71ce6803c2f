#include "patterns.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#define NEAR_NAMES 5
#define COMPARED_LENGTH 128

/* netCDF stores a variable under this prefix if it has a dimension's name, but is not its coordinate. */
#define NETCDF_PREFIX "_nc4_non_coord_"

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Levenshtein's distance, ignoring case. */
static size_t edit_distance(const char *a, const char *b) {
    size_t row[COMPARED_LENGTH + 1], width = strnlen(b, COMPARED_LENGTH);
    for (size_t j = 0; j <= width; j++) {
        row[j] = j;
    }
    for (size_t i = 0; a[i] && i < COMPARED_LENGTH; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= width; j++) {
            size_t replace = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]));
            diagonal = row[j];
            row[j] = smaller(replace, smaller(row[j], row[j - 1]) + 1);
        }
    }
    return row[width];
}

static size_t distance_to(const char *pattern, const char *path) {
    const char *slash = strrchr(pattern, '/');
    return smaller(edit_distance(pattern + (pattern[0] == '/'), path + 1),
                   edit_distance(slash ? slash + 1 : pattern, strrchr(path, '/') + 1) + (slash != NULL));
}

static void append_near_names(const wc_inventory *inventory, const char *pattern, char *cause) {
    struct {
        size_t distance;
        const char *path;
    } near[NEAR_NAMES + 1];
    size_t count = 0;
    for (size_t k = 0; k < inventory->dataset_count; k++) {
        size_t distance = distance_to(pattern, inventory->datasets[k].path), place = count;
        for (; place > 0 && near[place - 1].distance > distance; place--) {
            near[place] = near[place - 1];
        }
        near[place].distance = distance;
        near[place].path = inventory->datasets[k].path;
        count = smaller(count + 1, NEAR_NAMES);
    }
    for (size_t k = 0; k < count && near[k].distance <= near[0].distance + 2; k++) {
        size_t length = strlen(cause);
        snprintf(cause + length, WC_CAUSE_SIZE - length, "%s%s",
                 k ? ", " : "; the nearest names: ", near[k].path);
    }
}

static const char *name_in_netcdf(const char *name) {
    return strncmp(name, NETCDF_PREFIX, strlen(NETCDF_PREFIX)) == 0 ? name + strlen(NETCDF_PREFIX) : name;
}

/* Where a variable hides behind its dimension, the user means the variable. */
static size_t find_named(const wc_inventory *inventory, const char *path) {
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    char hidden[PATH_MAX];
    snprintf(hidden, sizeof hidden, "%.*s" NETCDF_PREFIX "%s", (int)(name - path), path, name);
    size_t object = wc_inventory_named(inventory, hidden);
    return object != WC_NO_OBJECT ? object : wc_inventory_named(inventory, path);
}

static bool match_globs(const wc_inventory *inventory, const char *pattern, wc_match *matches) {
    bool any = false;
    for (size_t k = 0; k < inventory->link_count; k++) {
        const wc_link *link = &inventory->links[k];
        if (link->object == WC_NO_OBJECT || inventory->objects[link->object].kind != H5O_TYPE_DATASET) {
            continue;
        }
        wc_match *match = &matches[inventory->objects[link->object].dataset];
        if (strcmp(pattern, name_in_netcdf(link->name)) == 0 || strcmp(pattern, link->path) == 0) {
            *match = WC_MATCH_NAME;
        } else if (*match == WC_MATCH_NONE &&
                   (fnmatch(pattern, link->path, 0) == 0 || fnmatch(pattern, link->path + 1, 0) == 0 ||
                    fnmatch(pattern, name_in_netcdf(link->name), 0) == 0)) {
            *match = WC_MATCH_GLOB;
        }
        any |= *match != WC_MATCH_NONE;
    }
    return any;
}

wc_status wc_match_datasets(const wc_inventory *inventory, const char *option, const char *pattern,
                            wc_match *matches, char *cause) {
    memset(matches, 0, inventory->dataset_count * sizeof *matches);
    size_t named = find_named(inventory, pattern);
    if (named != WC_NO_OBJECT && inventory->objects[named].kind == H5O_TYPE_DATASET) {
        matches[inventory->objects[named].dataset] = WC_MATCH_NAME;
        return WC_OK;
    }
    if (match_globs(inventory, pattern, matches)) {
        return WC_OK;
    }
    if (named != WC_NO_OBJECT && inventory->objects[named].kind == H5O_TYPE_GROUP) {
        return wc_refuse(cause, WC_ERROR_ARGUMENT, "%s %s: that is a group; '%s/*' names its datasets",
                         option, pattern, named ? inventory->objects[named].path : "");
    }
    wc_write_cause(cause, "%s %s: no such dataset in %s", option, pattern, inventory->path);
    append_near_names(inventory, pattern, cause);
    return WC_ERROR_ARGUMENT;
}
