#include "resources.h"
#include "table.h"
#include "verify.h"

#include <math.h>

bool finding_holds(const finding *f) {
    const wc_comparison *c = &f->comparison;
    return !f->fault && !f->target_missed && !c->out_of_bound && !c->mask_changed && !c->decoded.damaged;
}

double l1_norm(const wc_comparison *c) {
    return c->mean_absolute * (double)c->valid;
}

double l2_norm(const wc_comparison *c) {
    return c->rmse * sqrt((double)c->valid);
}

phrase say_verdict(const finding *f) {
    const wc_comparison *c = &f->comparison;
    if (f->fault) {
        return say("DIFFERS: %s", f->fault);
    }
    if (c->decoded.damaged) {
        return say("DAMAGED: %s", say_count(c->decoded.damaged, "chunk").text);
    }
    if (f->target_missed) {
        return say("TARGET MISSED");
    }
    if (c->out_of_bound) {
        return say("%s at %s", wc_is_target(f->mode) ? "RECORDED LARGEST ERROR PASSED" : "BOUND MISSED",
                   say_count(c->out_of_bound, "point").text);
    }
    if (c->mask_changed) {
        return say("BOUND MISSED: fills, NaN or infinities changed at %s",
                   say_count(c->mask_changed, "point").text);
    }
    switch (f->check) {
    case CHECK_BOUND: return say(wc_is_target(f->mode) ? "target met" : "bound held");
    case CHECK_CHUNKS: return say("%s intact", say_count(c->decoded.chunks, "chunk").text);
    default:
        return say(f->original && f->original->sources_missing ? "not checked: its sources are missing"
                                                               : "identical");
    }
}

phrase say_sample(const plane_sample *sample) {
    return say("%s of %s", say_count((uint64_t)sample->count, "plane").text, say_shape(2, sample->size).text);
}

phrase say_ssim(const plane_quality *quality) {
    return quality->ssim_points > 0 ? say("%.8f", quality_ssim(quality)) : say("-");
}

bool verification_holds(const verification *v) {
    for (size_t k = 0; k < v->compressed.dataset_count; k++) {
        if (!finding_holds(&v->findings[k])) {
            return false;
        }
    }
    return json_object_array_length(v->differences) == 0;
}

static void put_comparison(json_object *entry, const wc_comparison *c, int rank) {
    put_number(entry, "max_error", c->max_error);
    put_counts(entry, "max_error_at", (size_t)rank, c->max_error_at);
    put_number(entry, "max_pointwise_error", c->max_pointwise);
    put_number(entry, "bias", c->bias);
    put_number(entry, "l1", l1_norm(c));
    put_number(entry, "l2", l2_norm(c));
    put_number(entry, "mean_absolute_error", c->mean_absolute);
    put_number(entry, "rmse", c->rmse);
    put_number(entry, "psnr", c->psnr);
    put_numbers(entry, "range", 2, (double[]){c->low, c->high});
    put_count(entry, "valid_points", c->valid);
    put_count(entry, "out_of_bound", c->out_of_bound);
    put_count(entry, "mask_changed", c->mask_changed);
}

static void put_quality(json_object *entry, const plane_quality *quality, const plane_sample *sample,
                        double smoothing) {
    json_object *described = put_object(entry, "sample");
    put_counts(described, "axes", 2, (uint64_t[]){sample->axes[0], sample->axes[1]});
    put_counts(described, "shape", 2, sample->size);
    json_object *origins = put_array(described, "origins");
    for (int k = 0; k < sample->count; k++) {
        wc_box box = sampled_plane(sample, k);
        put_counts(origins, NULL, (size_t)box.rank, box.start);
    }
    put_count(described, "gpu_planes", (uint64_t)quality->gpu_planes);
    put_number(entry, "ssim", quality_ssim(quality));
    json_object *smoothed = put_object(entry, "smoothed_error");
    put_number(smoothed, "sigma", smoothing);
    put_number(smoothed, "max", quality->smoothed_max);
    put_number(smoothed, "rms", quality->smoothed_rms);
    double power[2][MAX_SPECTRUM];
    size_t length = quality_spectra(quality, sample, power);
    json_object *spectra = put_object(entry, "spectra");
    put_numbers(spectra, "original", length, power[0]);
    put_numbers(spectra, "error", length, power[1]);
}

static void add_entry(const verification *v, json_object *list, const wc_dataset_info *dataset,
                      const finding *f) {
    static const char *const checks[] = {
        [CHECK_BOUND] = "bound", [CHECK_CHUNKS] = "chunks", [CHECK_EXACT] = "exact"};
    json_object *entry = put_dataset(list, dataset);
    put_storage(entry, dataset->raw_bytes, dataset->stored_bytes);
    put_text(entry, "check", checks[f->check]);
    put_flag(entry, "ok", finding_holds(f));
    put_text(entry, "verdict", say_verdict(f).text);
    if (f->check == CHECK_BOUND) {
        put_promise(entry, &(wc_promise){.known = true, .mode = f->mode, .bound = f->bound});
        put_comparison(entry, &f->comparison, dataset->shape.rank);
    }
    if (f->histograms) {
        json_object *histograms = put_object(entry, "histograms");
        put_counts(histograms, "values", (size_t)v->bins, f->histograms->values);
        put_counts(histograms, "errors", (size_t)v->bins, f->histograms->errors);
    }
    if (f->quality) {
        plane_sample sample = sample_planes(&dataset->shape, v->session->options->planes);
        put_quality(entry, f->quality, &sample, v->session->options->smoothing);
    }
    if (f->check != CHECK_EXACT) {
        put_count(entry, "chunks", f->comparison.decoded.chunks);
        put_count(entry, "damaged_chunks", f->comparison.decoded.damaged);
    }
}

static void add_row(table *t, const wc_dataset_info *dataset, const finding *f) {
    const wc_comparison *c = &f->comparison;
    if (f->check != CHECK_BOUND) {
        table_row(t, dataset->path, "", "", "", "", "", "", "", "", "", say_verdict(f).text);
        return;
    }
    table_row(t, dataset->path, say_ratio(dataset->raw_bytes, dataset->stored_bytes).text,
              say_bound(f->mode, f->bound).text, say("%.4g", c->max_error).text,
              c->max_error > 0 ? say_point(dataset->shape.rank, c->max_error_at).text : "",
              say("%.2g", c->bias).text, say("%.3g", l1_norm(c)).text, say("%.3g", l2_norm(c)).text,
              say("%.4g", c->rmse).text, say_psnr(c->psnr).text, say_verdict(f).text);
}

static void print_findings(const verification *v) {
    table t = {.alignment = v->has_original ? "lrlrlrrrrrl" : "lrl"};
    if (v->has_original) {
        table_row(&t, "dataset", "ratio", "bound", "max error", "at", "bias", "L1", "L2", "RMSE", "PSNR",
                  "verdict");
    } else {
        table_row(&t, "dataset", "ratio", "verdict");
    }
    for (size_t k = 0; k < v->compressed.dataset_count; k++) {
        const wc_dataset_info *dataset = &v->compressed.datasets[k];
        const finding *f = &v->findings[k];
        if (f->check == CHECK_CHUNKS) {
            table_row(&t, dataset->path, say_ratio(dataset->raw_bytes, dataset->stored_bytes).text,
                      say_verdict(f).text);
        } else if (f->check != CHECK_NONE) {
            add_row(&t, dataset, f);
        }
    }
    table_print(&t);
}

static void print_quality(const verification *v) {
    const options *o = v->session->options;
    table t = {.alignment = "llrrr"};
    for (size_t k = 0; k < v->compressed.dataset_count; k++) {
        const wc_dataset_info *dataset = &v->compressed.datasets[k];
        const finding *f = &v->findings[k];
        if (!f->quality) {
            continue;
        }
        if (t.cell_count == 0) {
            putchar('\n');
            table_row(&t, "dataset", "sample", "SSIM",
                      say("smoothed (sigma %g): max error", o->smoothing).text, "RMSE");
        }
        plane_sample sample = sample_planes(&dataset->shape, o->planes);
        table_row(&t, dataset->path, say_sample(&sample).text, say_ssim(f->quality).text,
                  say("%.3g", f->quality->smoothed_max).text, say("%.3g", f->quality->smoothed_rms).text);
    }
    table_print(&t);
}

static void print_histogram(const char *label, const uint64_t *counts, int bins, double low, double high) {
    static const char shades[] = " .:-=+*#";
    uint64_t tallest = 1;
    for (int k = 0; k < bins; k++) {
        tallest = wc_most(tallest, counts[k]);
    }
    printf("  %-6s %11s |", label, say_on_scale(low, low, high).text);
    for (int k = 0; k < bins; k++) {
        putchar(shades[(int)ceil((double)counts[k] / (double)tallest * (sizeof shades - 2))]);
    }
    printf("| %s\n", say_on_scale(high, low, high).text);
}

static void print_histograms(const verification *v) {
    for (size_t k = 0; k < v->compressed.dataset_count; k++) {
        const finding *f = &v->findings[k];
        const wc_comparison *c = &f->comparison;
        if (f->histograms) {
            putchar('\n');
            put_safely(stdout, v->compressed.datasets[k].path);
            putchar('\n');
            print_histogram("values", f->histograms->values, v->bins, c->low, c->high);
            print_histogram("errors", f->histograms->errors, v->bins, -c->max_error, c->max_error);
        }
    }
}

static void print_difference(const char *path, const char *what) {
    char text[2 * WC_CAUSE_SIZE];
    snprintf(text, sizeof text, "%s %s", path, what);
    print_message("in the compressed file, ", text);
}

static void print_faults(const verification *v) {
    bool swapped = false;
    for (size_t k = 0; k < v->compressed.dataset_count; k++) {
        const finding *f = &v->findings[k];
        swapped |= f->fault && f->original->ours && !v->compressed.datasets[k].promise.known;
        if (v->session->options->quiet && !finding_holds(f)) {
            print_difference(v->compressed.datasets[k].path, say_verdict(f).text);
        }
    }
    for (size_t k = 0; k < json_object_array_length(v->differences); k++) {
        json_object *entry = json_object_array_get_idx(v->differences, k);
        print_difference(json_object_get_string(json_object_object_get(entry, "path")),
                         json_object_get_string(json_object_object_get(entry, "difference")));
    }
    if (swapped) {
        warn(v->session, "the first file is the compressed one; the order is verify ORIGINAL COMPRESSED");
    }
}

const char *say_conclusion(const verification *v) {
    const options *o = v->session->options;
    if (v->session->flawed) {
        return v->has_original ? "FAILED: keep the original."
                               : "FAILED: decompress --salvage recovers the other chunks.";
    }
    if (!v->has_original) {
        return "Every chunk is intact.";
    }
    return o->raw.given || o->request.name_count
               ? "Every bound checked holds."
               : "Every bound holds, and the rest of the original is there unchanged.";
}

void report_verification(const verification *v) {
    session *s = v->session;
    if (s->json) {
        put_text(s->json, "original", v->has_original ? v->original.path : NULL);
        put_text(s->json, "input", v->compressed.path);
        json_object_object_add(s->json, "differences", json_object_get(v->differences));
        json_object *list = put_array(s->json, "datasets");
        for (size_t k = 0; k < v->compressed.dataset_count; k++) {
            if (v->findings[k].check != CHECK_NONE) {
                add_entry(v, list, &v->compressed.datasets[k], &v->findings[k]);
            }
        }
    } else if (prints_text(s)) {
        print_findings(v);
        print_quality(v);
        if (s->options->bins) {
            print_histograms(v);
        }
    }
    print_faults(v);
    if (prints_text(s)) {
        printf("\n%s Checked in %s.\n", say_conclusion(v), say_resources(s).text);
    }
}
