#include "compress.h"

#include "io/file/elsewhere.h"
#include "io/file/roles.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>

#define RAW_DATASET_NAME "field"

/* --chunk is laid against the last axes, and the axes before them get 1. */
static void fit_chunk(const options *o, const wc_dataset_info *dataset, task_plan *plan) {
    plan->has_chunk = o->chunk_rank > 0;
    for (int axis = 0; axis < dataset->shape.rank; axis++) {
        int given = axis + o->chunk_rank - dataset->shape.rank;
        uint64_t length = given >= 0 ? o->chunk[given] : 1;
        plan->chunk[axis] = length < dataset->limit[axis] ? length : dataset->limit[axis];
    }
}

static wc_status add_dataset(compression *c, size_t index) {
    rewrite *r = &c->rewrite;
    const wc_dataset_info *dataset = &r->inventory.datasets[index];
    const wc_rule *rule = c->choices[index].rule;
    task_plan plan = plan_task(&r->inventory, dataset, rule->mode, rule->bound);
    if ((dataset->fills.overflow || dataset->read_as_unsigned) && rule->mode != WC_MODE_LOSSLESS) {
        warn(r->session, "%s %s, so it is compressed losslessly", dataset->path,
             dataset->fills.overflow ? "has more fill values than can be masked"
                                     : "is signed but marked _Unsigned");
        plan.settings.mode = WC_MODE_LOSSLESS;
        plan.settings.bound = 0;
    }
    fit_chunk(r->session->options, dataset, &plan);
    return add_task(&r->tasks, &plan, dataset->path, r->session->cause);
}

static wc_status explain_kept(compression *c, size_t index) {
    session *s = c->rewrite.session;
    wc_dataset_info *dataset = &c->rewrite.inventory.datasets[index];
    const wc_choice *choice = &c->choices[index];
    if (choice->named == WC_MATCH_NAME && dataset->sources_missing) {
        wc_check_sources(&c->rewrite.inventory, dataset, NULL, s->cause);
        return WC_ERROR_IO;
    }
    const char *pattern = choice->rule->pattern;
    bool singled_out = choice->named == WC_MATCH_NAME ||
                       (pattern && choice->rule->mode != WC_MODE_LOSSLESS && !strpbrk(pattern, "*?["));
    if (singled_out) {
        const char *remedy = dataset->ours                    ? "; --recompress makes a second pass"
                             : choice->named == WC_MATCH_NONE ? "; name it with -d to compress it"
                                                              : "";
        warn(s, "%s is copied as it is (%s)%s", dataset->path, choice->kept, remedy);
    }
    return WC_OK;
}

static wc_status plan_dataset(compression *c, size_t index) {
    session *s = c->rewrite.session;
    wc_dataset_info *dataset = &c->rewrite.inventory.datasets[index];
    wc_choice *choice = &c->choices[index];
    choice->named = s->options->raw.given ? WC_MATCH_NAME : choice->named;
    choice->kept = wc_reason_to_keep(dataset, &s->options->request, choice->named);
    if (choice->kept) {
        return explain_kept(c, index);
    }
    for (int k = 0; k < s->options->fill_count; k++) {
        wc_fills_add(&dataset->fills, dataset->shape.type, s->options->fills[k]);
    }
    wc_status status = wc_check_filters(dataset, s->cause);
    return status == WC_OK ? add_dataset(c, index) : status;
}

static wc_status read_input(rewrite *r) {
    session *s = r->session;
    const options *o = s->options;
    if (o->raw.given) {
        const char *name = o->request.name_count ? o->request.names[0] : RAW_DATASET_NAME;
        return wc_inventory_of_raw(o->inputs[0], name, &o->raw.shape, o->raw.big_endian, &r->inventory,
                                   s->cause);
    }
    wc_status status = wc_inventory_read(o->inputs[0], &r->inventory, s->cause);
    status = status == WC_OK ? wc_find_roles(&r->inventory, s->cause) : status;
    return status == WC_OK ? check_sources(r) : status;
}

static void warn_of_no_work(compression *c) {
    const wc_inventory *inventory = &c->rewrite.inventory;
    bool any_ours = false;
    for (size_t k = 0; k < inventory->dataset_count; k++) {
        any_ours |= inventory->datasets[k].ours;
    }
    warn(c->rewrite.session, "nothing to compress in %s, so it is copied as it is; %s", inventory->path,
         any_ours ? "it is already compressed, and --recompress would make a second lossy pass"
         : c->rewrite.session->options->request.name_count
             ? "-d names no field that holds values"
             : "coordinates, integers and small datasets must be named with -d");
}

/* The files that they lead to are easily taken for part of the output, and deleted with the input. */
static void warn_of_external_links(compression *c) {
    const wc_inventory *inventory = &c->rewrite.inventory;
    const char *example = NULL;
    uint64_t count = 0;
    for (size_t k = 0; k < inventory->link_count; k++) {
        if (inventory->links[k].type == H5L_TYPE_EXTERNAL && count++ == 0) {
            example = inventory->links[k].path;
        }
    }
    if (example) {
        warn(c->rewrite.session,
             "%s has %s, such as %s; only the links are copied, so keep the files that they lead to",
             inventory->path, say_count(count, "external link").text, example);
    }
}

wc_status plan_compression(compression *c) {
    rewrite *r = &c->rewrite;
    session *s = r->session;
    wc_status status = check_paths(r);
    status = status == WC_OK ? read_input(r) : status;
    if (status != WC_OK) {
        return status;
    }
    size_t count = r->inventory.dataset_count;
    c->choices = calloc(count + 1, sizeof *c->choices);
    c->outcomes = calloc(count + 1, sizeof *c->outcomes);
    if (!c->choices || !c->outcomes) {
        return wc_out_of_memory(s->cause);
    }
    wc_request request = s->options->request;
    request.name_count = s->options->raw.given ? 0 : request.name_count;
    status = wc_apply_request(&r->inventory, &request, c->choices, s->cause);
    for (size_t k = 0; k < count && status == WC_OK; k++) {
        status = plan_dataset(c, k);
    }
    if (status == WC_OK && r->tasks.count == 0) {
        warn_of_no_work(c);
    }
    if (status == WC_OK) {
        warn_of_external_links(c);
    }
    return status;
}
