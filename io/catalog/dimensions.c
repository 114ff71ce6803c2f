#include "dimensions.h"

#include "attributes.h"
#include "globs.h"
#include "io/hdf/scales.h"

bool wc_is_scale(hid_t id) {
    wc_scoped char *kind = wc_attribute_text(id, "CLASS");
    return kind && strcmp(kind, "DIMENSION_SCALE") == 0;
}

/* Outside netCDF, nothing says which axis of a larger scale is meant. */
static bool names_one_axis(const wc_inventory *inventory, const wc_dataset_info *scale) {
    if (scale->shape.rank <= 1)
        return scale->shape.rank == 1;
    wc_scoped_id id = wc_inventory_open(inventory, scale->object);
    return H5Aexists(id, WC_DIMENSION_IDS) > 0;
}

static const wc_dataset_info *scale_at(const wc_inventory *inventory, haddr_t address) {
    size_t object = wc_inventory_at(inventory, address);
    if (object == WC_NO_OBJECT || inventory->objects[object].kind != H5O_TYPE_DATASET ||
        inventory->objects[object].dataset == WC_NO_OBJECT)
        return NULL;
    const wc_dataset_info *scale = &inventory->datasets[inventory->objects[object].dataset];
    return names_one_axis(inventory, scale) ? scale : NULL;
}

static const wc_dataset_info *scale_numbered(const wc_inventory *inventory, double number) {
    for (size_t k = 0; k < inventory->dataset_count; k++) {
        wc_scoped_id id = wc_inventory_open(inventory, inventory->datasets[k].object);
        if (wc_attribute_number(id, WC_DIMENSION_ID) == number && wc_is_scale(id))
            return &inventory->datasets[k];
    }
    return NULL;
}

static void visit_own_axes(const wc_inventory *inventory, const wc_dataset_info *scale, hid_t id,
                           wc_scale_visitor *visit, void *user) {
    double numbers[WC_MAX_RANK];
    visit(user, 0, scale);
    if (scale->shape.rank == 1 ||
        !wc_attribute_array(id, WC_DIMENSION_IDS, numbers, (size_t)scale->shape.rank))
        return;
    for (int axis = 1; axis < scale->shape.rank; axis++) {
        const wc_dataset_info *other = scale_numbered(inventory, numbers[axis]);
        if (other)
            visit(user, axis, other);
    }
}

typedef struct scale_walk {
    const wc_inventory *inventory;
    wc_scale_visitor *visit;
    void *user;
} scale_walk;

static void visit_listed(void *user, int axis, hobj_ref_t reference) {
    const scale_walk *walk = user;
    const wc_dataset_info *scale = scale_at(walk->inventory, reference);
    if (scale)
        walk->visit(walk->user, axis, scale);
}

void wc_each_scale(const wc_inventory *inventory, const wc_dataset_info *dataset, wc_scale_visitor *visit,
                   void *user) {
    wc_scoped_id id = wc_inventory_open(inventory, dataset->object);
    if (H5Aexists(id, WC_SCALE_LIST) > 0)
        wc_visit_scale_list(id, dataset->shape.rank, visit_listed, &(scale_walk){inventory, visit, user});
    else if (wc_is_scale(id) && names_one_axis(inventory, dataset))
        visit_own_axes(inventory, dataset, id, visit, user);
}

static void keep_first(void *user, int axis, const wc_dataset_info *scale) {
    wc_dimensions *found = user;
    if (!found->scale[axis])
        found->scale[axis] = scale;
}

wc_dimensions wc_dimensions_of(const wc_inventory *inventory, const wc_dataset_info *dataset) {
    wc_dimensions found = {.dataset = dataset};
    wc_each_scale(inventory, dataset, keep_first, &found);
    return found;
}

static bool may_match(const wc_dimensions *field, int along, const wc_dimensions *other, int axis) {
    return field->scale[along] && other->scale[axis]
               ? field->scale[along] == other->scale[axis]
               : field->dataset->shape.size[along] == other->dataset->shape.size[axis];
}

/* Whether the first `count` axes of `other` may be those of `field` from `first` on. */
static bool lines_up(const wc_dimensions *field, int first, const wc_dimensions *other, int count) {
    bool all = first >= 0;
    for (int axis = 0; all && axis < count; axis++)
        all = may_match(field, first + axis, other, axis);
    return all;
}

uint32_t wc_matching_axes(const wc_dimensions *field, const wc_dimensions *other, int axis) {
    int rank = field->dataset->shape.rank, other_rank = other->dataset->shape.rank;
    /* Cell bounds add a last axis, and a grid's coordinates lack the first ones. */
    if (other_rank >= rank && lines_up(field, 0, other, rank))
        return axis < rank ? UINT32_C(1) << axis : 0;
    if (other_rank > 1 && lines_up(field, rank - other_rank, other, other_rank))
        return UINT32_C(1) << (rank - other_rank + axis);
    uint32_t axes = 0;
    for (int along = 0; along < rank; along++)
        axes |= (uint32_t)may_match(field, along, other, axis) << along;
    return axes;
}

static bool attribute_matches(hid_t object, const char *name, const char *globs) {
    wc_scoped char *text = wc_attribute_text(object, name);
    return text && wc_matches_any(globs, text);
}

bool wc_is_time_scale(const wc_inventory *inventory, size_t object) {
    const char *name = strrchr(inventory->objects[object].path, '/');
    wc_scoped_id id = wc_inventory_open(inventory, object);
    return (name && wc_matches_any("t time* *_time", name + 1)) || attribute_matches(id, "axis", "T") ||
           attribute_matches(id, "units", "*?since?*") || attribute_matches(id, "standard_name", "time");
}
