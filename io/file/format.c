#include "format.h"

bool wc_format_use_checksums(wc_format *format, hid_t file, bool wanted) {
    if (wanted == format->with_checksums) {
        return true;
    }
    if (wanted) {
        wc_scoped_id access = H5Fget_access_plist(file);
        if (H5Pget_libver_bounds(access, &format->own, NULL) < 0) {
            return false;
        }
    }
    format->with_checksums = wanted;
    return H5Fset_libver_bounds(file, wanted ? H5F_LIBVER_V110 : format->own, H5F_LIBVER_LATEST) >= 0;
}
