#include "values.h"

#include <string.h>

bool wc_type_is_flat(hid_t type) {
    switch (H5Tget_class(type)) {
    case H5T_VLEN:
    case H5T_REFERENCE: return false;
    case H5T_STRING: return H5Tis_variable_str(type) <= 0;
    case H5T_ARRAY: {
        wc_scoped_id element = H5Tget_super(type);
        return wc_type_is_flat(element);
    }
    case H5T_COMPOUND:
        for (int k = 0; k < H5Tget_nmembers(type); k++) {
            wc_scoped_id member = H5Tget_member_type(type, (unsigned)k);
            if (!wc_type_is_flat(member)) {
                return false;
            }
        }
        return true;
    default: return true;
    }
}

/* Values of one type, `stride` bytes apart. */
typedef struct run {
    char *first;
    size_t count, stride;
} run;

static wc_status visit_run(hid_t type, run values, const wc_value_visitor *visitor);

static wc_status visit_bytes(const wc_value_visitor *visitor, const void *bytes, size_t size) {
    return visitor->bytes ? visitor->bytes(visitor->user, bytes, size) : WC_OK;
}

static wc_status visit_flat(size_t size, run values, const wc_value_visitor *visitor) {
    if (values.stride == size) {
        return visit_bytes(visitor, values.first, values.count * size);
    }
    wc_status status = WC_OK;
    for (size_t k = 0; k < values.count && status == WC_OK; k++) {
        status = visit_bytes(visitor, values.first + k * values.stride, size);
    }
    return status;
}

static wc_status visit_members(hid_t type, run values, const wc_value_visitor *visitor) {
    wc_status status = WC_OK;
    for (int k = 0; k < H5Tget_nmembers(type) && status == WC_OK; k++) {
        wc_scoped_id member = H5Tget_member_type(type, (unsigned)k);
        run members = {values.first + H5Tget_member_offset(type, (unsigned)k), values.count, values.stride};
        status = visit_run(member, members, visitor);
    }
    return status;
}

static wc_status visit_sequences(hid_t type, bool ragged, run values, const wc_value_visitor *visitor) {
    wc_scoped_id element = H5Tget_super(type);
    size_t size = H5Tget_size(element), length = H5Tget_size(type) / size;
    wc_status status = WC_OK;
    for (size_t k = 0; k < values.count && status == WC_OK; k++) {
        hvl_t sequence = {length, values.first + k * values.stride};
        if (ragged) {
            memcpy(&sequence, values.first + k * values.stride, sizeof sequence);
            status = visit_bytes(visitor, &sequence.len, sizeof sequence.len);
        }
        if (status == WC_OK && sequence.len > 0) {
            status = visit_run(element, (run){sequence.p, sequence.len, size}, visitor);
        }
    }
    return status;
}

static wc_status visit_string(const char *place, const wc_value_visitor *visitor) {
    const char *text = NULL;
    memcpy(&text, place, sizeof text);
    return text ? visit_bytes(visitor, text, strlen(text) + 1) : visit_bytes(visitor, "", 1);
}

static wc_status visit_run(hid_t type, run values, const wc_value_visitor *visitor) {
    if (wc_type_is_flat(type)) {
        return visit_flat(H5Tget_size(type), values, visitor);
    }
    H5T_class_t kind = H5Tget_class(type);
    if (kind == H5T_COMPOUND) {
        return visit_members(type, values, visitor);
    }
    if (kind == H5T_VLEN || kind == H5T_ARRAY) {
        return visit_sequences(type, kind == H5T_VLEN, values, visitor);
    }
    wc_status status = WC_OK;
    for (size_t k = 0; k < values.count && status == WC_OK; k++) {
        char *value = values.first + k * values.stride;
        status = kind == H5T_STRING ? visit_string(value, visitor)
                                    : visitor->reference(visitor->user, type, value);
    }
    return status;
}

wc_status wc_visit_values(hid_t type, void *values, size_t count, const wc_value_visitor *visitor) {
    return visit_run(type, (run){values, count, H5Tget_size(type)}, visitor);
}
