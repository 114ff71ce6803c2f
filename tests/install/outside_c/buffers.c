/* Compresses a ramp in memory, and succeeds if it comes back within the bound. */
#include <wavecompress.h>

#include <stdlib.h>

enum {
    POINTS = 10000
};

int main(void) {
    static float values[POINTS], decoded[POINTS];
    static char compressed[2 * sizeof values];
    for (int i = 0; i < POINTS; i++)
        values[i] = (float)i / 7;

    wc_settings settings = wc_default_settings();
    settings.mode = WC_MODE_ABSOLUTE;
    settings.bound = 0.5;
    wc_shape shape = {.type = WC_FLOAT32, .rank = 1, .size = {POINTS}};
    wc_context *context;
    size_t size;
    if (wc_context_create(NULL, &context) ||
        wc_compress(context, &settings, &shape, values, compressed, sizeof compressed, &size) ||
        wc_decompress(context, compressed, size, decoded, sizeof decoded))
        return EXIT_FAILURE;
    wc_context_free(context);

    for (int i = 0; i < POINTS; i++)
        if (decoded[i] - values[i] > 0.5 || values[i] - decoded[i] > 0.5)
            return EXIT_FAILURE;
    return size < sizeof values / 4 ? EXIT_SUCCESS : EXIT_FAILURE;
}
