#include "io/filter/parameters.h"
#include "session.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>

#define PLACEHOLDER "DATASET"

static wc_filter_parameters parameters_for(const options *o) {
    const wc_rule *rule = &o->request.general;
    wc_filter_parameters parameters = {.has_sentinel = o->fill_count > 0, .sentinel = o->fills[0]};
    if (rule->mode == WC_MODE_LOSSLESS) {
        return parameters;
    }
    parameters.mode = rule->mode == WC_MODE_POINTWISE ? WC_FILTER_POINTWISE
                      : o->write_once                 ? WC_FILTER_WRITE_ONCE
                                                      : WC_FILTER_ABSOLUTE;
    parameters.bound = wc_decimal_at_most(rule->bound);
    /* 100,0 is easier to read and to pass on than 1,4294967294. */
    while (parameters.bound.places < 0 && parameters.bound.digits <= INT32_MAX / 10) {
        parameters.bound.digits *= 10;
        parameters.bound.places++;
    }
    return parameters;
}

static phrase join_values(const unsigned *values, size_t count, const char *separator,
                          const char *large_suffix) {
    phrase joined = {""};
    for (size_t k = 0; k < count; k++) {
        joined = say("%s%s%u%s", joined.text, k ? separator : "", values[k],
                     values[k] > INT32_MAX ? large_suffix : "");
    }
    return joined;
}

/* Writes OPTION 'NAME TAIL' for each dataset, quoted for a shell. */
static void write_options(FILE *stream, const wc_request *request, const char *option, const char *tail) {
    for (size_t k = 0; k < request->name_count || k == 0; k++) {
        fprintf(stream, "%s%s '", k ? " " : "", option);
        for (const char *at = request->name_count ? request->names[k] : PLACEHOLDER; *at; at++) {
            fprintf(stream, *at == '\'' ? "'\\%c'" : "%c", *at);
        }
        fprintf(stream, "%s'", tail);
    }
}

static wc_status give_tool(session *s, const char *tool, const char *option, const char *tail) {
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (!stream) {
        return wc_out_of_memory(s->cause);
    }
    write_options(stream, &s->options->request, option, tail);
    fclose(stream);
    put_text(s->json, tool, text);
    if (prints_text(s)) {
        printf("%s %s IN OUT\n", tool, text);
    }
    free(text);
    return WC_OK;
}

wc_status run_filter_args(session *s) {
    wc_filter_parameters parameters = parameters_for(s->options);
    unsigned values[WC_FILTER_MAX_VALUES];
    size_t count = wc_filter_pack(&parameters, values);
    put_count(s->json, "filter_id", WC_FILTER_ID);
    json_object *list = put_array(s->json, "cd_values");
    for (size_t k = 0; k < count; k++) {
        put_count(list, NULL, values[k]);
    }

    wc_status status =
        give_tool(s, "h5repack", "-f",
                  say(":UD=%d,0,%zu,%s", WC_FILTER_ID, count, join_values(values, count, ",", "").text).text);
    if (status == WC_OK) {
        status = give_tool(s, "nccopy", "-F",
                           say(",%d,%s", WC_FILTER_ID, join_values(values, count, ",", "u").text).text);
    }
    phrase h5py =
        say("compression=%d, compression_opts=(%s)", WC_FILTER_ID, join_values(values, count, ", ", "").text);
    put_text(s->json, "h5py", h5py.text);
    if (status == WC_OK && prints_text(s)) {
        printf("h5py: create_dataset(..., %s)\n\n", h5py.text);
        puts("Each needs the plugin's folder in HDF5_PLUGIN_PATH. Name only fields, never coordinates.");
        if (!parameters.has_sentinel && parameters.mode != WC_FILTER_LOSSLESS) {
            puts("The filter sees no attributes: add --fill VALUE to keep a _FillValue or missing_value "
                 "exact.");
        }
    }
    return status;
}
