#include "io/file/inspection.h"
#include "rewrite.h"
#include "table.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>

typedef struct decompression {
    rewrite rewrite;
    bool excerpt; /* only some datasets, or parts of them, are wanted */
    wc_result *results;
    wc_window *windows; /* the leader's, for each dataset */
} decompression;

static wc_status fit_window(const options *o, const wc_dataset_info *dataset, wc_window *window,
                            char *cause) {
    const wc_shape *shape = &dataset->shape;
    if (o->region.rank > shape->rank) {
        return wc_refuse(cause, WC_ERROR_ARGUMENT, "--region has %d axes, but %s is %s", o->region.rank,
                         dataset->path, say_shape(shape->rank, shape->size).text);
    }
    window->step = UINT64_C(1) << o->coarsen;
    for (int axis = 0; axis < shape->rank; axis++) {
        bool given = axis < o->region.rank;
        window->start[axis] = given ? o->region.start[axis] : 0;
        window->stop[axis] =
            given && o->region.stop[axis] < shape->size[axis] ? o->region.stop[axis] : shape->size[axis];
        if (window->start[axis] >= window->stop[axis]) {
            return wc_refuse(cause, WC_ERROR_ARGUMENT, "--region lies outside %s, which is %s", dataset->path,
                             say_shape(shape->rank, shape->size).text);
        }
    }
    return WC_OK;
}

static bool is_wanted(const decompression *d, const wc_dataset_info *dataset, wc_match named) {
    const options *o = d->rewrite.session->options;
    if (o->request.name_count > 0) {
        return named == WC_MATCH_NAME || (named == WC_MATCH_GLOB && dataset->ours);
    }
    return dataset->ours && (!d->excerpt || dataset->points > 0) &&
           (o->region.rank == 0 || o->region.rank == dataset->shape.rank);
}

/* What cannot be inspected is left for the decoder to report. */
static void warn_of_full_decoding(const rewrite *r, const wc_dataset_info *dataset) {
    wc_chunk_info info;
    if (dataset->ours &&
        !wc_inspect_dataset(wc_job_context(r->session->job), &r->inventory, dataset, &info) &&
        wc_transform_named(info.method) > WC_TRANSFORM_FITTED) {
        warn(
            r->session,
            "%s has the transform %s, so every level has to be decoded, and --coarsen saves no decoding time",
            dataset->path, info.method);
    }
}

static wc_status plan_dataset(decompression *d, size_t index) {
    rewrite *r = &d->rewrite;
    char *cause = r->session->cause;
    const wc_dataset_info *dataset = &r->inventory.datasets[index];
    if (!dataset->codable || dataset->shape.rank == 0 || dataset->sources_missing) {
        return wc_refuse(cause, WC_ERROR_ARGUMENT, "%s is not a field that can be decompressed by itself",
                         dataset->path);
    }
    task_plan plan = plan_task(&r->inventory, dataset, WC_MODE_LOSSLESS, 0);
    wc_status status = wc_check_filters(dataset, cause);
    if (status == WC_OK && d->excerpt) {
        status = fit_window(r->session->options, dataset, &plan.window, cause);
        d->windows[index] = plan.window;
    }
    if (status == WC_OK && r->session->options->coarsen > 0) {
        warn_of_full_decoding(r, dataset);
    }
    return status == WC_OK ? add_task(&r->tasks, &plan, dataset->path, cause) : status;
}

static wc_shape shape_of(const wc_dataset_info *dataset, const wc_window *window) {
    wc_shape shape = dataset->shape;
    for (int axis = 0; window->step && axis < shape.rank; axis++) {
        shape.size[axis] = (window->stop[axis] - window->start[axis] + window->step - 1) / window->step;
    }
    return shape;
}

static bool same_sizes(const wc_shape *a, const wc_shape *b) {
    return a->rank == b->rank && memcmp(a->size, b->size, (size_t)a->rank * sizeof *a->size) == 0;
}

/* A target says nothing of a part. */
static wc_promise promise_of(const wc_dataset_info *dataset, const wc_shape *taken) {
    return same_sizes(taken, &dataset->shape) ? dataset->promise
                                              : wc_promise_for_each_point(&dataset->promise);
}

static wc_status check_raw_output(const decompression *d, size_t index) {
    const rewrite *r = &d->rewrite;
    const wc_shape *named = &r->session->options->raw.shape;
    if (r->tasks.count > 1) {
        return wc_refuse(r->session->cause, WC_ERROR_ARGUMENT,
                         "--raw writes one array, but there are %zu; choose one with -d", r->tasks.count);
    }
    const wc_dataset_info *dataset = &r->inventory.datasets[index];
    wc_shape shape = shape_of(dataset, &d->windows[index]);
    if (named->rank > 0 && (named->type != shape.type || !same_sizes(named, &shape))) {
        return wc_refuse(r->session->cause, WC_ERROR_ARGUMENT, "%s gives %s:%s, which is not what --raw says",
                         dataset->path, say_shape(shape.rank, shape.size).text, dataset->type_name);
    }
    return WC_OK;
}

static wc_status plan_datasets(decompression *d, wc_choice *choices) {
    rewrite *r = &d->rewrite;
    session *s = r->session;
    size_t last = 0;
    wc_status status = wc_apply_request(&r->inventory, &s->options->request, choices, s->cause);
    for (size_t k = 0; k < r->inventory.dataset_count && status == WC_OK; k++) {
        if (is_wanted(d, &r->inventory.datasets[k], choices[k].named)) {
            status = plan_dataset(d, k);
            last = k;
        }
    }
    if (status != WC_OK || r->tasks.count > 0) {
        return status == WC_OK && r->raw_output ? check_raw_output(d, last) : status;
    }
    if (d->excerpt) {
        return wc_refuse(s->cause, WC_ERROR_ARGUMENT, "%s has no compressed dataset%s; name one with -d",
                         r->inventory.path,
                         s->options->region.rank ? " with as many axes as --region" : " to take");
    }
    warn(s, "nothing in %s is compressed by wavecompress, so it is copied as it is", r->inventory.path);
    return WC_OK;
}

static wc_status plan(decompression *d) {
    rewrite *r = &d->rewrite;
    session *s = r->session;
    wc_status status = check_paths(r);
    status = status == WC_OK ? wc_inventory_read(s->options->inputs[0], &r->inventory, s->cause) : status;
    status = status == WC_OK ? check_sources(r) : status;
    if (status != WC_OK) {
        return status;
    }
    wc_choice *choices = calloc(r->inventory.dataset_count + 1, sizeof *choices);
    d->windows = calloc(r->inventory.dataset_count + 1, sizeof *d->windows);
    status = choices && d->windows ? plan_datasets(d, choices) : wc_out_of_memory(s->cause);
    free(choices);
    return status;
}

/* Contiguous, unless the dataset must be able to grow, or has parts that were never written. */
static wc_status create_dataset(void *user, size_t task, const wc_layout *layout, hid_t *id, char *cause) {
    rewrite *r = user;
    const wc_dataset_info *dataset = dataset_of(r, task);
    wc_scoped_id original = wc_inventory_open(&r->inventory, dataset->object);
    bool chunked =
        same_sizes(&layout->shape, &dataset->shape) && (dataset->growing || wc_is_sparse(original, dataset));
    wc_storage storage = {&layout->shape, chunked ? layout->chunk : NULL, NULL};
    return wc_copier_replace(&r->copier, dataset, &storage, id, cause);
}

static void note_damage(void *user, size_t task, const uint64_t *origin, const char *cause) {
    rewrite *r = user;
    report_damage(r->session, dataset_of(r, task), origin, cause);
}

/* The values are still those of a lossy pass, so the record stays with them. */
static wc_status complete_file(decompression *d) {
    rewrite *r = &d->rewrite;
    char *cause = r->session->cause;
    wc_status status = d->excerpt ? wc_excerpt_prepare(&r->copier, d->windows, cause) : WC_OK;
    status = status == WC_OK ? copy_the_rest(r) : status;
    for (size_t task = 0; task < r->tasks.count && status == WC_OK; task++) {
        const wc_dataset_info *dataset = dataset_of(r, task);
        const wc_window *window = &d->windows[r->tasks.plans[task]->dataset];
        wc_shape shape = shape_of(dataset, window);
        wc_scoped_id id = H5Oopen(r->copier.file, dataset->path, H5P_DEFAULT);
        wc_promise promise = promise_of(dataset, &shape);
        if (promise.known) {
            status = wc_promise_write(id, dataset->path, &promise, &dataset->fills, cause);
        }
        if (status == WC_OK && !same_sizes(&shape, &dataset->shape)) {
            status = wc_excerpt_record(id, dataset, window, cause);
        }
    }
    return status;
}

static wc_status write_output(decompression *d) {
    rewrite *r = &d->rewrite;
    session *s = r->session;
    wc_input input = {.path = s->options->inputs[0]};
    wc_hooks hooks = {.user = r,
                      .create = create_dataset,
                      .progress = show_rewrite_progress,
                      .damaged = s->options->salvage ? note_damage : NULL};
    d->results = calloc(r->tasks.count + 1, sizeof *d->results);
    wc_status status = agree(s, d->results ? WC_OK : wc_out_of_memory(s->cause));
    status = status == WC_OK ? open_output(r) : status;
    if (status == WC_OK && r->tasks.count > 0) {
        status =
            wc_job_decompress(s->job, &input, r->output, r->tasks.tasks, r->tasks.count, &hooks, d->results);
    }
    if (status == WC_OK && !r->raw_output) {
        status = agree(s, s->leader ? complete_file(d) : WC_OK);
    }
    return close_output(r, status);
}

static void report_dataset(const decompression *d, size_t task, table *t, json_object *list) {
    const wc_dataset_info *dataset = dataset_of(&d->rewrite, task);
    const wc_result *result = &d->results[task];
    wc_shape shape = shape_of(dataset, &d->windows[d->rewrite.tasks.plans[task]->dataset]);
    wc_promise promise = promise_of(dataset, &shape);
    json_object *entry = put_dataset(list, dataset);
    put_counts(entry, "output_shape", (size_t)shape.rank, shape.size);
    put_promise(entry, &promise);
    put_count(entry, "chunks", result->chunks);
    put_count(entry, "damaged_chunks", result->damaged);
    if (t) {
        table_row(t, dataset->path, dataset->type_name, say_shape(shape.rank, shape.size).text,
                  promise.known ? say_bound(promise.mode, promise.bound).text : "",
                  result->damaged ? say("%s lost", say_count(result->damaged, "damaged chunk").text).text
                  : dataset->ours ? "decompressed"
                                  : "copied");
    }
}

static void report(const decompression *d) {
    session *s = d->rewrite.session;
    table t = {.alignment = "lllll"};
    json_object *list = put_array(s->json, "datasets");
    uint64_t damaged = 0;
    if (prints_text(s)) {
        table_row(&t, "dataset", "type", "shape", "bound", "result");
    }
    for (size_t task = 0; task < d->rewrite.tasks.count; task++) {
        report_dataset(d, task, prints_text(s) ? &t : NULL, list);
        damaged += d->results[task].damaged;
    }
    table_print(&t);
    report_files(&d->rewrite);
    if (damaged) {
        warn(s, "%s could not be recovered; fill values, or NaN, stand there",
             say_count(damaged, "chunk").text);
    }
}

wc_status run_decompress(session *s) {
    const options *o = s->options;
    decompression d = {.rewrite = {.session = s, .output_path = o->output, .raw_output = o->raw.given},
                       .excerpt = o->raw.given || o->request.name_count || o->region.rank || o->coarsen};
    if (o->salvage) {
        put_array(s->json, "damaged");
    }
    wc_status status = share_tasks(s, s->leader ? plan(&d) : WC_OK, &d.rewrite.tasks);
    status = status == WC_OK ? write_output(&d) : status;
    if (status == WC_OK && s->leader) {
        report(&d);
    }
    free_rewrite(&d.rewrite);
    free(d.results);
    free(d.windows);
    return status;
}
