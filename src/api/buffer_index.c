#include "buffer_index.h"

#include "src/backend/backend.h"
#include "src/base/crc32c.h"

/* The start of the index, with `rank` sizes. The chunks' sizes follow, and then their checksum. */
typedef struct preamble {
    char signature[4];
    uint8_t version, type, rank, zero;
    uint32_t chunk[3];
    uint32_t checksum; /* of the fields above and the field's sizes */
    uint64_t size[WC_MAX_RANK];
} preamble;

static size_t preamble_size(int rank) {
    return offsetof(preamble, size) + (size_t)rank * sizeof(uint64_t);
}

size_t wc_index_size(const wc_buffer_layout *layout) {
    return preamble_size(layout->shape.rank) + (layout->chunks + 1) * sizeof(uint64_t);
}

static uint32_t preamble_checksum(preamble head) {
    head.checksum = 0;
    return wc_crc32c(&head, preamble_size(head.rank));
}

wc_shape wc_fold_shape(const wc_shape *shape) {
    wc_shape folded = {shape->type, 3, {1, 1, 1}};
    for (int axis = shape->rank, slot = 2; axis--;) {
        folded.size[slot] *= shape->size[axis];
        slot -= slot > 0 && shape->size[axis] != 1;
    }
    return folded;
}

wc_status wc_lay_out_buffer(wc_buffer_layout *layout, const wc_shape *shape, const wc_settings *settings) {
    wc_status status = wc_grid_init(&layout->grid, shape, NULL);
    if (status)
        return status;
    wc_shape folded = wc_fold_shape(shape);
    status = wc_grid_choose(&layout->grid, &folded, settings);
    layout->shape = *shape;
    layout->value_size = wc_type_size(shape->type);
    layout->chunks = status ? 0 : wc_grid_chunk_count(&layout->grid);
    layout->bytes = wc_grid_points(&layout->grid) * layout->value_size;
    return status;
}

size_t wc_largest_buffer(const wc_buffer_layout *layout) {
    return wc_index_size(layout) + layout->bytes +
           layout->chunks * (wc_chunk_bound(layout->shape.type, 0) + 1);
}

void wc_write_index(const wc_buffer_layout *layout, const wc_encoded *results, uint8_t *index) {
    preamble head = {.signature = {'W', 'C', 'B', 'F'},
                     .version = WC_FORMAT_VERSION,
                     .type = (uint8_t)layout->shape.type,
                     .rank = (uint8_t)layout->shape.rank};
    memcpy(head.chunk, layout->grid.chunk, sizeof head.chunk);
    memcpy(head.size, layout->shape.size, head.rank * sizeof *head.size);
    head.checksum = preamble_checksum(head);
    memcpy(index, &head, preamble_size(head.rank));
    uint64_t *sizes = (uint64_t *)(index + preamble_size(head.rank));
    for (size_t chunk = 0; chunk < layout->chunks; chunk++)
        sizes[chunk] = results[chunk].size;
    sizes[layout->chunks] = wc_crc32c(sizes, layout->chunks * sizeof *sizes);
}

static wc_status fetch(wc_context *context, void *to, const void *from, size_t size) {
    wc_status status = wc_copy(context, to, from, size);
    return status ? status : wc_wait(context);
}

static wc_status fail_damaged(wc_context *context, const char *cause) {
    return wc_fail(context, WC_ERROR_DAMAGED, "the compressed buffer is damaged or truncated: %s", cause);
}

wc_status wc_read_layout(wc_context *context, const void *compressed, size_t size, wc_buffer_layout *layout) {
    preamble head = {0};
    if (!compressed)
        return wc_fail(context, WC_ERROR_ARGUMENT, "the compressed buffer is NULL");
    wc_status status = fetch(context, layout->start, compressed, WC_MIN(size, sizeof layout->start));
    if (status)
        return status;
    memcpy(&head, layout->start, WC_MIN(size, sizeof head));
    if (memcmp(head.signature, "WCBF", sizeof head.signature) != 0)
        return fail_damaged(context, "it lacks the wavecompress signature");
    if (head.version > WC_FORMAT_VERSION)
        return wc_fail(context, WC_ERROR_VERSION, "the buffer claims format version %d: upgrade wavecompress",
                       head.version);
    if (head.rank > WC_MAX_RANK || size < preamble_size(head.rank) ||
        head.checksum != preamble_checksum(head))
        return fail_damaged(context, "the checksum of its shape does not match");
    if (!head.version || !head.chunk[0] || !head.chunk[1] || !head.chunk[2] ||
        (head.version < WC_FORMAT_VERSION && head.type > WC_UINT32))
        return fail_damaged(context, "its header is invalid");
    wc_shape shape = {.type = (wc_type)head.type, .rank = head.rank};
    memcpy(shape.size, head.size, head.rank * sizeof *head.size);
    wc_settings chunked = wc_default_settings();
    memcpy(chunked.chunk, head.chunk, sizeof head.chunk);
    if (wc_lay_out_buffer(layout, &shape, &chunked) || layout->chunks > size / sizeof(uint64_t) ||
        size < wc_index_size(layout))
        return fail_damaged(context, "its shape does not fit its size");
    return WC_OK;
}

wc_status wc_find_chunks(wc_context *context, const wc_buffer_layout *layout, const uint8_t *compressed,
                         size_t size, uint64_t *sizes, wc_stored *chunks) {
    size_t table_size = (layout->chunks + 1) * sizeof *sizes, used = wc_index_size(layout);
    wc_status status = WC_OK;
    if (used <= sizeof layout->start)
        memcpy(sizes, layout->start + used - table_size, table_size);
    else if ((status = fetch(context, sizes, compressed + used - table_size, table_size)))
        return status;
    if (sizes[layout->chunks] != wc_crc32c(sizes, layout->chunks * sizeof *sizes))
        return fail_damaged(context, "the checksum of its index does not match");
    for (size_t index = 0; index < layout->chunks; used += sizes[index++]) {
        if (sizes[index] > size - used)
            return fail_damaged(context, "a chunk lies past its end");
        chunks[index] = (wc_stored){.bytes = compressed + used, .size = sizes[index]};
    }
    return WC_OK;
}
