/* Writes sound inputs for the fuzzers to start from, into the folders chunk and parameters of the working
 * directory. */
#include "batch.h"
#include "io/filter/parameters.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CASES = 600,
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
    for (uint64_t seed = 0; seed < CASES; seed++) {
        test_case field = case_random(seed);
        batch encoded = batch_encode(context, &field, NULL);
        if (encoded.count) {
            const wc_encoded *chunk = &encoded.results[seed % 2 ? 0 : encoded.count - 1];
            save("chunk", seed, "", 0, encoded.bytes + chunk->offset, chunk->size);
            save_parameters(&field);
        }
        batch_free(&encoded);
        case_free(&field);
    }
    wc_context_free(context);
    return EXIT_SUCCESS;
}
