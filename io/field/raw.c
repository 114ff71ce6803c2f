#include "raw.h"

#include <errno.h>
#include <unistd.h>

int wc_read_at(int file, void *bytes, size_t size, uint64_t address) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(file, (char *)bytes + done, size - done, (off_t)(address + done));
        if (count == 0)
            return ENODATA;
        if (count > 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

int wc_write_at(int file, const void *bytes, size_t size, uint64_t address) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(file, (const char *)bytes + done, size - done, (off_t)(address + done));
        if (count == 0)
            return EIO;
        if (count > 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

/* The number of leading axes to loop over; the others form one span, in the file as in memory. */
static int outer_axes(const wc_box *box, const size_t *file_stride, const size_t *stride, uint64_t *span) {
    int axes = box->rank;
    for (*span = 1; axes > 0; axes--) {
        int a = axes - 1;
        if (box->count[a] > 1 && (file_stride[a] != *span || stride[a] != *span))
            break;
        *span *= box->count[a];
    }
    return axes;
}

static int move_span(const wc_raw_array *array, char *values, uint64_t count, uint64_t offset, bool writing) {
    size_t size = wc_type_size(array->shape.type);
    uint64_t address = array->address + offset * size;
    if (writing && array->swapped)
        wc_swap_bytes(values, count, size);
    if (writing)
        return wc_write_at(array->file, values, count * size, address);
    int failure = wc_read_at(array->file, values, count * size, address);
    if (!failure && array->swapped)
        wc_swap_bytes(values, count, size);
    return failure;
}

static int move_box(const wc_raw_array *array, const wc_box *box, char *values, const size_t *stride,
                    bool writing) {
    if (wc_box_points(box) == 0)
        return 0;
    size_t size = wc_type_size(array->shape.type);
    size_t file_stride[WC_MAX_RANK];
    wc_dense_strides(array->shape.size, box->rank, file_stride);
    uint64_t span = 0;
    int axes = outer_axes(box, file_stride, stride, &span);
    uint64_t first = wc_shape_offset(&array->shape, box->start);
    uint64_t index[WC_MAX_RANK] = {0};
    int failure = 0;
    do {
        uint64_t in_file = first;
        size_t in_memory = 0;
        for (int a = 0; a < axes; a++) {
            in_file += index[a] * file_stride[a];
            in_memory += index[a] * stride[a];
        }
        failure = move_span(array, values + in_memory * size, span, in_file, writing);
    } while (!failure && wc_next_index(index, box->count, axes));
    return failure;
}

int wc_raw_read(const wc_raw_array *array, const wc_box *box, void *values, const size_t *stride) {
    return move_box(array, box, values, stride, false);
}

int wc_raw_write(const wc_raw_array *array, const wc_box *box, void *values) {
    size_t stride[WC_MAX_RANK];
    wc_dense_strides(box->count, box->rank, stride);
    return move_box(array, box, values, stride, true);
}
