#include "codec/engine.h"
#include "io/file/roles.h"
#include "session.h"
#include "table.h"
#include "text.h"

#include <stdlib.h>

/* Describes the first stored chunk. Returns NULL, or why it cannot. */
static const char *inspect_first_chunk(wc_context *context, const wc_inventory *inventory,
                                       const wc_dataset_info *dataset, wc_chunk_info *info) {
    wc_scoped_id id = wc_inventory_open(inventory, dataset->object);
    wc_scoped_id space = H5Dget_space(id);
    hsize_t origin[WC_MAX_RANK] = {0};
    if (wc_hdf_chunk_size(id, origin) == 0) {
        H5Dget_chunk_info(id, space, 0, origin, NULL, NULL, NULL);
    }
    size_t size = wc_hdf_chunk_size(id, origin);
    uint32_t skipped = 0;
    void *bytes = size ? malloc(size) : NULL;
    bool read = bytes && wc_hdf_read_chunk(id, origin, &skipped, bytes, size) && skipped == 0;
    const char *fault = !read                                             ? "no chunk to inspect"
                        : wc_inspect(context, bytes, size, info) != WC_OK ? wc_context_error(context)
                                                                          : NULL;
    free(bytes);
    return fault;
}

static void put_chunk_info(json_object *entry, const wc_chunk_info *info) {
    json_object *chunk = put_object(entry, "first_chunk");
    put_count(chunk, "format_version", (uint64_t)info->version);
    put_text(chunk, "method", info->method);
    put_text(chunk, "quantizer", info->quantizer);
    put_number(chunk, "step", info->step);
    put_counts(chunk, "levels", 3, (uint64_t[]){info->levels[0], info->levels[1], info->levels[2]});
    put_count(chunk, "streams", (uint64_t)info->streams);
    put_count(chunk, "codebook_bytes", info->codebook_bytes);
}

static phrase say_storage(const wc_dataset_info *dataset) {
    const char *how = dataset->layout == H5D_VIRTUAL ? "virtual"
                      : dataset->elsewhere           ? "external"
                      : dataset->missing_filter      ? "needs a missing plugin"
                      : dataset->promise.known       ? "decompressed"
                                                     : "not compressed by wavecompress";
    return dataset->role ? say("%s (%s)", how, dataset->role) : say("%s", how);
}

static phrase describe_method(wc_context *context, const wc_inventory *inventory,
                              const wc_dataset_info *dataset, json_object *entry) {
    if (!dataset->ours) {
        return say_storage(dataset);
    }
    wc_chunk_info info;
    const char *fault = inspect_first_chunk(context, inventory, dataset, &info);
    if (fault) {
        put_text(entry, "first_chunk_error", fault);
        return say("wavecompress; %s", fault);
    }
    put_chunk_info(entry, &info);
    return say("%s, %s quantiser, format %d", info.method, info.quantizer, info.version);
}

static void describe(wc_context *context, const wc_inventory *inventory, const wc_dataset_info *dataset,
                     table *t, json_object *list) {
    const wc_promise *promise = &dataset->promise;
    bool chunked = dataset->layout == H5D_CHUNKED;
    json_object *entry = put_dataset(list, dataset);
    put_storage(entry, dataset->raw_bytes, dataset->stored_bytes);
    put_flag(entry, "compressed", dataset->ours);
    put_text(entry, "role", dataset->role);
    put_promise(entry, promise);
    put_numbers(entry, "fills", (size_t)dataset->fills.count, dataset->fills.values);
    if (chunked) {
        put_counts(entry, "chunk", (size_t)dataset->shape.rank, dataset->chunk);
    }
    phrase method = describe_method(context, inventory, dataset, entry);
    if (t) {
        table_row(t, dataset->path, dataset->type_name,
                  say_shape(dataset->shape.rank, dataset->shape.size).text,
                  chunked ? say_shape(dataset->shape.rank, dataset->chunk).text : "",
                  say_bytes(dataset->raw_bytes).text, say_bytes(dataset->stored_bytes).text,
                  say_ratio(dataset->raw_bytes, dataset->stored_bytes).text,
                  promise->known ? say_bound(promise->mode, promise->bound).text : "",
                  promise->measured ? say("%.4g", promise->max_error).text : "", method.text);
    }
}

static wc_status list_datasets(session *s, const wc_inventory *inventory, const wc_choice *choices) {
    wc_context *context = NULL;
    if (wc_context_create_serial(WC_SIMD_AUTO, &context) != WC_OK) {
        return wc_refuse(s->cause, WC_ERROR_ARGUMENT, "cannot start the codec; check WAVECOMPRESS_SIMD");
    }
    table t = {.alignment = "llllrrrlrl"};
    put_text(s->json, "input", inventory->path);
    json_object *list = put_array(s->json, "datasets");
    if (prints_text(s)) {
        table_row(&t, "dataset", "type", "shape", "chunk", "size", "stored", "ratio", "bound", "max error",
                  "method");
    }
    for (size_t k = 0; k < inventory->dataset_count; k++) {
        if (!s->options->request.name_count || choices[k].named != WC_MATCH_NONE) {
            describe(context, inventory, &inventory->datasets[k], prints_text(s) ? &t : NULL, list);
        }
    }
    table_print(&t);
    wc_context_free(context);
    return WC_OK;
}

wc_status run_info(session *s) {
    wc_inventory inventory;
    wc_status status = wc_inventory_read(s->options->inputs[0], &inventory, s->cause);
    wc_choice *choices = calloc(inventory.dataset_count + 1, sizeof *choices);
    status = status == WC_OK && !choices ? wc_out_of_memory(s->cause) : status;
    status = status == WC_OK ? wc_find_roles(&inventory, s->cause) : status;
    status = status == WC_OK ? wc_apply_request(&inventory, &s->options->request, choices, s->cause) : status;
    status = status == WC_OK ? list_datasets(s, &inventory, choices) : status;
    free(choices);
    wc_inventory_free(&inventory);
    return status;
}
