#include "references.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static bool all_zero(const unsigned char *bytes, size_t size) {
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0;
}

static void aim(wc_target *target, const wc_inventory *inventory, size_t object) {
    if (object != WC_NO_OBJECT) {
        target->kind = WC_TARGET_HERE;
        target->object = object;
        target->path = inventory->objects[object].path;
    }
}

static void read_region(const wc_inventory *inventory, const void *reference, wc_target *target) {
    hdset_reg_ref_t copy;
    memcpy(&copy, reference, sizeof copy);
    wc_scoped_id dataset = H5Rdereference2(inventory->file, H5P_DEFAULT, H5R_DATASET_REGION, &copy);
    target->region =
        dataset < 0 ? H5I_INVALID_HID : H5Rget_region(inventory->file, H5R_DATASET_REGION, &copy);
    if (target->region >= 0) {
        aim(target, inventory, wc_inventory_object(inventory, dataset));
    }
}

#if H5_VERSION_GE(1, 12, 0)

static bool is_revised(hid_t type) {
    return H5Tequal(type, H5T_STD_REF) > 0;
}

static bool leaves_file(hid_t file, const H5R_ref_t *reference) {
    char own[PATH_MAX] = "", other[PATH_MAX] = "";
    H5Fget_name(file, own, sizeof own);
    return H5Rget_file_name(reference, other, sizeof other) > 0 && strcmp(own, other) != 0;
}

static void read_revised(const wc_inventory *inventory, void *reference, wc_target *target) {
    H5R_ref_t copy;
    memcpy(&copy, reference, sizeof copy);
    if (leaves_file(inventory->file, &copy)) {
        target->kind = WC_TARGET_FOREIGN;
        return;
    }
    wc_scoped_id object = H5Ropen_object(&copy, H5P_DEFAULT, H5P_DEFAULT);
    H5R_type_t kind = H5Rget_type(&copy);
    if (kind == H5R_DATASET_REGION1 || kind == H5R_DATASET_REGION2) {
        target->region = H5Ropen_region(&copy, H5P_DEFAULT, H5P_DEFAULT);
    } else if (kind == H5R_ATTR) {
        size_t size = (size_t)H5Rget_attr_name(&copy, NULL, 0) + 1;
        target->attribute = calloc(size, 1);
        H5Rget_attr_name(&copy, target->attribute, size);
    }
    aim(target, inventory, wc_inventory_object(inventory, object));
    memcpy(reference, &copy, sizeof copy);
}

static bool redirect_revised(hid_t file, const wc_target *target, void *reference) {
    H5R_ref_t copy;
    memcpy(&copy, reference, sizeof copy);
    H5Rdestroy(&copy);
    memset(&copy, 0, sizeof copy);
    herr_t made =
        target->kind != WC_TARGET_HERE ? 0
        : target->attribute   ? H5Rcreate_attr(file, target->path, target->attribute, H5P_DEFAULT, &copy)
        : target->region >= 0 ? H5Rcreate_region(file, target->path, target->region, H5P_DEFAULT, &copy)
                              : H5Rcreate_object(file, target->path, H5P_DEFAULT, &copy);
    memcpy(reference, &copy, sizeof copy);
    return made >= 0;
}

#endif

wc_target wc_reference_target(const wc_inventory *inventory, hid_t type, void *reference) {
    wc_target target = {.kind = WC_TARGET_NULL, .region = H5I_INVALID_HID};
    if (all_zero(reference, H5Tget_size(type))) {
        return target;
    }
    target.kind = WC_TARGET_GONE;
#if H5_VERSION_GE(1, 12, 0)
    if (is_revised(type)) {
        read_revised(inventory, reference, &target);
        return target;
    }
#endif
    if (H5Tequal(type, H5T_STD_REF_DSETREG) > 0) {
        read_region(inventory, reference, &target);
    } else {
        hobj_ref_t address = 0;
        memcpy(&address, reference, sizeof address);
        aim(&target, inventory, wc_inventory_at(inventory, address));
    }
    return target;
}

void wc_target_release(wc_target *target) {
    wc_hdf_close(&target->region);
    free(target->attribute);
}

bool wc_reference_redirect(hid_t file, hid_t type, const wc_target *target, void *reference) {
    if (target->kind == WC_TARGET_NULL || target->kind == WC_TARGET_FOREIGN) {
        return true;
    }
#if H5_VERSION_GE(1, 12, 0)
    if (is_revised(type)) {
        return redirect_revised(file, target, reference);
    }
#endif
    union {
        hobj_ref_t object;
        hdset_reg_ref_t region;
    } made;
    memset(&made, 0, sizeof made);
    H5R_type_t kind = target->region >= 0 ? H5R_DATASET_REGION : H5R_OBJECT;
    if (target->kind == WC_TARGET_HERE && H5Rcreate(&made, file, target->path, kind, target->region) < 0) {
        return false;
    }
    memcpy(reference, &made, H5Tget_size(type));
    return true;
}
