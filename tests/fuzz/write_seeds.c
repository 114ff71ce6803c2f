/* Writes sound inputs for the fuzzers to start from, into the folders chunk, parameters and table of the
 * working directory. Fails if some kind of chunk is not among them. */
#include "batch.h"
#include "io/filter/parameters.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CASES = 1500,
    LARGEST_SEED = 8192
};

static void save(const char *folder, uint64_t seed, const void *head, size_t head_size, const void *body,
                 size_t body_size) {
    if (head_size + body_size > LARGEST_SEED)
        return;
    char name[64];
    snprintf(name, sizeof name, "%s/seed-%d", folder, (int)seed);
    FILE *file = fopen(name, "wb");
    if (!file ||
        fwrite(head, 1, head_size, file) + fwrite(body, 1, body_size, file) != head_size + body_size ||
        fclose(file) != 0) {
        perror(name);
        exit(EXIT_FAILURE);
    }
}

/* Each with its own separator, and every other one as a spreadsheet exports it. */
static void save_table(const test_case *field) {
    const wc_step_table *table = &field->settings.table;
    const char *head = field->seed % 2 ? "\xEF\xBB\xBF" : "# steps\n\n",
               *end = field->seed % 2 ? "\r\n" : "\n";
    static const char *const separators[] = {" ", ",", ";", "\t", ", "};
    char text[WC_MAX_STEPS * 16];
    size_t used = 0;
    for (int index = 0; index < table->rows * table->columns; index++)
        used += (size_t)snprintf(text + used, sizeof text - used, "%.3g%s", table->step[index],
                                 (index + 1) % table->columns ? separators[field->seed % 5] : end);
    if (used)
        save("table", field->seed, head, strlen(head), text, used);
}

static const char *const kinds[] = {"raw",  "constant", "fitted",   "cdf97", "cdf53",
                                    "haar", "dct8",     "lattice",  "bits",  "uniform",
                                    "log",  "lloyd",    "seamless", "table", "uncorrected"};

static void count_kinds(const wc_chunk_info *info, int counts[]) {
    const char *const traits[] = {info->method, info->quantizer, info->seamless ? "seamless" : "",
                                  info->table.rows ? "table" : "",
                                  info->seamless && !info->corrected ? "uncorrected" : ""};
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        for (size_t trait = 0; trait < COUNT_OF(traits); trait++)
            counts[kind] += strcmp(kinds[kind], traits[trait]) == 0;
}

static bool report_kinds(const int counts[]) {
    bool complete = true;
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        printf("%s chunks: %d\n", kinds[kind], counts[kind]);
        complete &= counts[kind] > 0;
    }
    return complete;
}

static void save_parameters(const test_case *field) {
    wc_filter_parameters parameters = {.mode = (wc_filter_mode)(field->seed % 4),
                                       .bound = wc_decimal_at_most(field->settings.bound),
                                       .has_sentinel = field->settings.fill_count > 1,
                                       .sentinel = field->settings.fills[1]};
    wc_filter_describe(&parameters, field->shape.type, field->seed % 5 == 0, field->shape.rank,
                       field->shape.size, field->settings.fill_count ? field->settings.fills : NULL);
    unsigned values[WC_FILTER_MAX_VALUES];
    uint8_t head[1 + sizeof values] = {(uint8_t)wc_filter_pack(&parameters, values)};
    memcpy(head + 1, values, sizeof values);
    save("parameters", field->seed, head, 1 + head[0] * sizeof *values, field->values, field->bytes);
}

int main(void) {
    wc_context *context;
    if (wc_context_create_serial(WC_SIMD_AUTO, &context))
        return EXIT_FAILURE;
    int counts[COUNT_OF(kinds)] = {0};
    for (uint64_t seed = 0; seed < CASES; seed++) {
        test_case field = case_random(seed);
        batch encoded = batch_encode(context, &field, NULL);
        if (encoded.count) {
            const wc_encoded *chunk = &encoded.results[seed % 2 ? 0 : encoded.count - 1];
            save("chunk", seed, "", 0, encoded.bytes + chunk->offset, chunk->size);
            wc_chunk_info info;
            if (chunk->size <= LARGEST_SEED &&
                wc_inspect(context, encoded.bytes + chunk->offset, chunk->size, &info) == WC_OK)
                count_kinds(&info, counts);
            save_parameters(&field);
            save_table(&field);
        }
        batch_free(&encoded);
        case_free(&field);
    }
    wc_context_free(context);
    return report_kinds(counts) ? EXIT_SUCCESS : EXIT_FAILURE;
}
