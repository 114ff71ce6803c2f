#include "sweep.h"

#include "fields.h"
#include "src/analysis/marks.h"
#include "src/base/cpus.h"

/* Small chunks are made up for by taking more of them. */
#define LEAST_BOXES 4
#define WANTED_POINTS (UINT64_C(1) << 22)

static const wc_bound_rule default_rules[] = {{.mode = WC_MODE_RELATIVE, .bound = 1e-2},
                                              {.mode = WC_MODE_RELATIVE, .bound = 1e-3},
                                              {.mode = WC_MODE_RELATIVE, .bound = 1e-4},
                                              {.mode = WC_MODE_RELATIVE, .bound = 1e-5}};

#define DEFAULT_RULES (sizeof default_rules / sizeof *default_rules)

/* Of one trial on one chunk. */
typedef struct chunk_result {
    size_t size;
    wc_error_statistics errors;
    wc_error error;
} chunk_result;

typedef struct sweep {
    wc_file_call call;
    const wc_sweep_request *request;
    wc_source_file file;
    /* For each bound to try, a choice for each dataset. The first is by the rules that have patterns. */
    wc_dataset_choice **bounds;
    size_t bound_count;
    bool has_defaults; /* the others were not asked for */
    wc_thread_pool *pool;
    wc_context **contexts; /* one for each thread, made when it is first needed */
    /* Of the field in hand. */
    wc_swept_field *field;
    wc_chunk chunks[WC_MAX_SAMPLE_BOXES];
    wc_settings *settings; /* of each trial, resolved on the sample's range */
    chunk_result *results;
} sweep;

static bool has_context(const sweep *w, int thread, wc_error *error) {
    return w->contexts[thread] || wc_context_create_serial(WC_SIMD_AUTO, &w->contexts[thread]) == WC_OK ||
           wc_error_set(error, WC_ERROR_MEMORY, "out of memory");
}

/* ---- The sample ---- */

/* One from each of equal stretches, at a place that does not keep step with the rows of chunks. */
static void place_chunks(wc_swept_field *field, const wc_grid *grid, wc_chunk *chunks) {
    static const double golden = 0.6180339887498949;
    uint64_t all = wc_grid_written_count(grid);
    uint64_t wanted = wc_most(WANTED_POINTS / wc_grid_chunk_points(grid), LEAST_BOXES);
    field->box_count = wc_least(wc_least(wanted, WC_MAX_SAMPLE_BOXES), all);
    for (size_t k = 0; k < field->box_count; k++) {
        uint64_t first = k * all / field->box_count, stretch = (k + 1) * all / field->box_count - first;
        uint64_t offset = (uint64_t)(fmod((double)(k + 1) * golden, 1) * (double)stretch);
        chunks[k].place = wc_grid_place(grid, wc_grid_written(grid, first + offset));
        memset(chunks[k].place.halo, 0, sizeof chunks[k].place.halo);
    }
}

static bool read_chunk(wc_source *source, wc_swept_field *field, wc_chunk *chunk, wc_box *box,
                       wc_error *error) {
    size_t value_size = wc_type_size(field->grid.type), points = wc_points(chunk->place.extent);
    void *values = wc_error_calloc(error, points, value_size);
    if (!values)
        return false;
    wc_array block = wc_block_of_place(&chunk->place, false, values, field->grid.type);
    chunk->view = wc_block_view(&block, &chunk->place);
    *box = wc_box_in_field(&chunk->place, &field->grid, &source->dataset.shape);
    box->rank = field->dataset->shape.rank;
    field->points += points;
    field->raw_bytes += points * value_size;
    return wc_source_read(source, &field->grid, &block, error);
}

/* A scan may find marks, which change the range, and so calls for another. */
static bool find_range(sweep *w, wc_settings *settings) {
    wc_swept_field *field = w->field;
    wc_context *context = w->contexts[0];
    for (int fills = -1; fills < settings->fill_count;) {
        wc_tails tails = {0};
        fills = settings->fill_count;
        if (wc_scan(context, field->grid.type, settings, w->chunks, field->box_count, NULL) != WC_OK ||
            wc_find_tails(context, field->grid.type, settings, w->chunks, field->box_count, NULL, &tails) !=
                WC_OK)
            return wc_error_set(w->call.error, WC_ERROR_ARGUMENT, "%s", wc_context_error(context));
        field->range = wc_range_empty();
        for (size_t k = 0; k < field->box_count; k++)
            wc_range_merge(&field->range, &w->chunks[k].range);
        wc_add_marks(settings, &tails);
    }
    field->fill_count = settings->fill_count;
    memcpy(field->fills, settings->fills, sizeof field->fills);
    return true;
}

/* Each chunk is dense in memory. Free their values after a failure too. */
static bool read_sample(sweep *w, const wc_task_plan *plan) {
    wc_swept_field *field = w->field;
    if (!wc_grid_of_plan(plan, &field->grid)) {
        return wc_error_set(w->call.error, WC_ERROR_LIMIT,
                            "%s or its chunks are too large; a chunk holds 2^30 points at most",
                            field->dataset->path);
    }
    if (plan->is_complex)
        wc_grid_make_complex(&field->grid);
    wc_source source;
    wc_grid grid = field->grid;
    wc_chunk_set written = {0};
    bool ok = wc_source_open(&source, &w->file, field->dataset->path, &plan->shape, w->call.error) &&
              (!plan->sparse || wc_find_written_chunks(&source.dataset, &grid, &written, w->call.error));
    place_chunks(field, &grid, w->chunks);
    free(written.indices);
    for (size_t k = 0; ok && k < field->box_count; k++)
        ok = read_chunk(&source, field, &w->chunks[k], &field->boxes[k], w->call.error);
    field->points /= wc_grid_parts(&grid);
    wc_source_close(&source);
    return ok;
}

/* ---- The trials ---- */

/* Transforms that the other options rule out are passed over. */
static void add_trials(sweep *w, const wc_dataset_choice *choice, wc_task_plan plan) {
    wc_swept_field *field = w->field;
    const wc_bound_rule *rule = &choice->rule;
    wc_apply_rule(&w->request->method, rule, &plan);
    plan.settings.floor = choice->floor;
    wc_transform only = wc_takes_method(rule->mode) ? w->request->method.transform : WC_TRANSFORM_FITTED;
    for (wc_transform transform = WC_TRANSFORM_FITTED; transform <= WC_LAST_TRANSFORM; transform++) {
        wc_settings *settings = &w->settings[field->trial_count];
        plan.settings.transform = transform;
        if ((only == WC_TRANSFORM_AUTO || only == transform) &&
            !wc_settings_fault(&plan.settings, settings)) {
            wc_settings_resolve(settings, &field->range);
            settings->chunk[0] = settings->chunk[1] = settings->chunk[2] = UINT32_MAX;
            field->trials[field->trial_count++] =
                (wc_sweep_trial){*rule, choice->floor, .transform = settings->transform};
        }
    }
}

/* Compresses a chunk, and decodes it again. */
static void try_chunk(void *argument, size_t index, int thread) {
    const sweep *w = argument;
    const wc_settings *settings = &w->settings[index / w->field->box_count];
    const wc_view *view = &w->chunks[index % w->field->box_count].view;
    chunk_result *result = &w->results[index];
    wc_error *error = &result->error;
    if (!has_context(w, thread, error))
        return;
    wc_context *context = w->contexts[thread];
    wc_shape shape = {w->field->grid.type, 3, {view->extent[0], view->extent[1], view->extent[2]}};
    wc_error_criteria criteria = {
        .type = shape.type, .mode = WC_MODE_ABSOLUTE, .fill_count = settings->fill_count};
    memcpy(criteria.fills, settings->fills, sizeof criteria.fills);
    size_t capacity = wc_compress_bound(settings, &shape);
    size_t bytes = wc_shape_points(&shape) * wc_type_size(shape.type);
    wc_scoped void *coded = wc_error_calloc(error, capacity, 1);
    wc_view decoded = *view;
    decoded.data = wc_error_calloc(error, bytes, 1);
    if (coded && decoded.data &&
        wc_error_check(error, context,
                       wc_compress(context, settings, &shape, view->data, coded, capacity, &result->size)) &&
        wc_error_check(error, context, wc_decompress(context, coded, result->size, decoded.data, bytes)))
        result->errors = wc_error_statistics_of_views(&criteria, view, &decoded);
    free(decoded.data);
}

/* In a fixed order, so that the thread count changes no figure. */
static bool add_up(const sweep *w, wc_sweep_trial *trial, const chunk_result *results) {
    wc_error_statistics all = wc_error_statistics_empty();
    for (const chunk_result *r = results; r < results + w->field->box_count; r++) {
        if (r->error.status != WC_OK)
            return wc_error_set(w->call.error, r->error.status, "%s: %s", w->field->dataset->path,
                                r->error.cause);
        trial->stored_bytes += r->size;
        wc_error_statistics_merge(&all, r->errors);
    }
    trial->max_error = all.max_error;
    trial->rmse = sqrt(all.square_sum / (double)all.valid) / all.scale;
    trial->psnr = wc_psnr(all.low, all.high, trial->rmse);
    return true;
}

static bool is_smallest(const wc_swept_field *field, const wc_sweep_trial *trial) {
    size_t rivals = 0;
    for (const wc_sweep_trial *other = field->trials; other < field->trials + field->trial_count; other++) {
        bool rival = other->rule.mode == trial->rule.mode && other->rule.bound == trial->rule.bound;
        if (rival && other->stored_bytes < trial->stored_bytes)
            return false;
        rivals += rival;
    }
    return rivals > 1 && trial->rule.mode != WC_MODE_RATIO;
}

static bool run_trials(sweep *w, const wc_task_plan *plan) {
    wc_swept_field *field = w->field;
    size_t most = w->bound_count * WC_LAST_TRANSFORM;
    field->trials = wc_error_calloc(w->call.error, most, sizeof *field->trials);
    w->settings = wc_error_calloc(w->call.error, most, sizeof *w->settings);
    w->results = wc_error_calloc(w->call.error, most * field->box_count, sizeof *w->results);
    bool ok = field->trials && w->settings && w->results;
    bool matched = w->bounds[0][plan->dataset].rule.pattern != NULL;
    size_t end = matched && w->has_defaults ? 1 : w->bound_count;
    for (size_t k = matched ? 0 : 1; ok && k < end && field->range.valid > 0; k++)
        add_trials(w, &w->bounds[k][plan->dataset], *plan);
    wc_parallel_for(w->pool, field->trial_count * field->box_count, try_chunk, w);
    for (size_t k = 0; ok && k < field->trial_count; k++)
        ok = add_up(w, &field->trials[k], &w->results[k * field->box_count]);
    for (size_t k = 0; ok && k < field->trial_count; k++)
        field->trials[k].smallest = is_smallest(field, &field->trials[k]);
    free(w->settings);
    free(w->results);
    return ok;
}

static bool sweep_field(sweep *w, wc_dataset_info *dataset, const wc_dataset_choice *choice,
                        wc_swept_field *field) {
    wc_task_plan plan;
    w->field = field;
    field->dataset = dataset;
    memset(w->chunks, 0, sizeof w->chunks);
    bool ok = wc_plan_field(&w->call, &w->request->method, dataset, choice, &plan) &&
              has_context(w, 0, w->call.error) && read_sample(w, &plan) && find_range(w, &plan.settings) &&
              run_trials(w, &plan);
    for (size_t k = 0; k < field->box_count; k++)
        free(w->chunks[k].view.data);
    if (ok && w->request->field_done)
        w->request->field_done(w->request->file.listener.user, field);
    return ok;
}

/* What compress would choose with this as its only bound, or for NULL with those that have patterns. */
static bool add_bound(sweep *w, const wc_bound_rule *general) {
    const wc_selection *given = &w->call.request->datasets;
    wc_scoped wc_bound_rule *patterns = wc_error_calloc(w->call.error, given->rule_count, sizeof *patterns);
    if (!patterns)
        return false;
    wc_selection wanted = *given;
    wanted.recompress = true;
    wanted.general = general ? *general : (wc_bound_rule){.mode = WC_MODE_AUTO};
    wanted.rules = patterns;
    wanted.rule_count = 0;
    for (size_t k = 0; !general && k < given->rule_count; k++)
        if (given->rules[k].pattern)
            patterns[wanted.rule_count++] = given->rules[k];
    return (w->bounds[w->bound_count++] = wc_choose_fields(&w->call, &wanted)) != NULL;
}

static bool list_bounds(sweep *w) {
    const wc_selection *given = &w->call.request->datasets;
    w->bounds = (wc_dataset_choice **)wc_error_calloc(w->call.error, 1 + given->rule_count + DEFAULT_RULES,
                                                      sizeof(wc_dataset_choice *));
    bool ok = w->bounds && add_bound(w, NULL);
    for (size_t k = 0; ok && k < given->rule_count; k++)
        ok = given->rules[k].pattern || add_bound(w, &given->rules[k]);
    w->has_defaults = w->bound_count == 1;
    for (size_t k = 0; ok && w->has_defaults && k < DEFAULT_RULES; k++)
        ok = add_bound(w, &default_rules[k]);
    return ok;
}

static bool sweep_fields(sweep *w, wc_sweep_result *result) {
    wc_file_call *call = &w->call;
    wc_inventory *input = &result->input;
    wc_error fault;
    for (size_t k = 0; k < input->dataset_count; k++)
        if (wc_file_check_sources(call->request, input, &input->datasets[k], &fault) != WC_OK)
            wc_file_warn(call, "%s", fault.cause);
    if (!list_bounds(w))
        return false;
    for (size_t k = 0; k < input->dataset_count; k++) {
        wc_dataset_info *dataset = &input->datasets[k];
        const wc_dataset_choice *choice = &w->bounds[w->bounds[0][k].rule.pattern ? 0 : 1][k];
        const char *obstacle = wc_is_always_exact(dataset->shape.type) ? "has a type that is always exact"
                                                                       : wc_why_only_lossless(dataset);
        if (choice->kept && choice->named == WC_MATCH_NAME)
            wc_file_warn(call, "%s is left out (%s)", dataset->path, choice->kept);
        else if (!choice->kept && obstacle)
            wc_file_warn(call, "%s is left out: it %s, and would be compressed losslessly", dataset->path,
                         obstacle);
        else if (!choice->kept && !sweep_field(w, dataset, choice, &result->fields[result->count++]))
            return false;
    }
    return result->count > 0 || wc_error_set(call->error, WC_ERROR_ARGUMENT,
                                             "%s has no field to try; coordinates, integers and small "
                                             "datasets must be named with `datasets`",
                                             input->path);
}

wc_status wc_sweep_file(const wc_sweep_request *request, wc_sweep_result *result, wc_error *error) {
    const wc_file_request *file = &request->file;
    *result = (wc_sweep_result){0};
    sweep w = {.request = request};
    if (!wc_file_begin(&w.call, NULL, file, &result->input, error) || !wc_read_fields(&w.call))
        return wc_file_end(&w.call, false);
    int threads = request->threads ? request->threads : wc_default_threads();
    result->fields = wc_error_calloc(error, result->input.dataset_count, sizeof *result->fields);
    w.contexts = (wc_context **)wc_error_calloc(error, (size_t)threads, sizeof(wc_context *));
    w.pool = wc_thread_pool_create(threads);
    bool ok =
        wc_source_file_open(&w.file, file->input, file->raw.given, file->raw.big_endian, error) &&
        (result->fields && w.contexts && w.pool ? sweep_fields(&w, result)
                                                : wc_error_set(error, WC_ERROR_MEMORY, "out of memory"));
    wc_source_file_close(&w.file);
    wc_thread_pool_free(w.pool);
    for (int thread = 0; w.contexts && thread < threads; thread++)
        wc_context_free(w.contexts[thread]);
    free((void *)w.contexts);
    for (size_t k = 0; k < w.bound_count; k++)
        free(w.bounds[k]);
    free((void *)w.bounds);
    return wc_file_end(&w.call, ok);
}

void wc_sweep_result_free(wc_sweep_result *result) {
    for (size_t k = 0; k < result->count; k++)
        free(result->fields[k].trials);
    free(result->fields);
    wc_inventory_free(&result->input);
}
