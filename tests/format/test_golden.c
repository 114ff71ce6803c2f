/* Each golden buffer gives the outcome and the values in the manifest, with the plain decoder and with every
 * back end. This uses the public calls alone, and no cmocka, so that it is easily built for another machine.
 *
 *     test_format_golden FOLDER */
#include "plain/plain.h"
#include "wavecompress.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CAPACITY = 1 << 23,
    MOST_BACK_ENDS = 5
};

typedef struct entry {
    char name[100], outcome[16];
    uint64_t file_checksum, values_checksum;
} entry;

typedef struct back_end {
    const char *name;
    wc_context *context;
} back_end;

static _Alignas(8) uint8_t stream[CAPACITY], values[CAPACITY];

/* FNV-1a. A CRC would not do: that of data followed by its own CRC is the same for all data. */
static uint64_t checksum(const uint8_t *bytes, size_t size) {
    uint64_t sum = UINT64_C(0xCBF29CE484222325);
    for (size_t i = 0; i < size; i++)
        sum = (sum ^ bytes[i]) * UINT64_C(0x100000001B3);
    return sum;
}

static FILE *open_in(const char *folder, const char *name) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        exit(1);
    }
    return file;
}

/* An instruction set that the machine lacks falls back on the next below. */
static int open_back_ends(back_end *list) {
    static const struct {
        const char *name;
        wc_device device;
        wc_simd simd;
        int threads;
    } wanted[MOST_BACK_ENDS] = {{"scalar", WC_DEVICE_CPU, WC_SIMD_SCALAR, 1},
                                {"up to AVX2", WC_DEVICE_CPU, WC_SIMD_AVX2, 1},
                                {"up to AVX-512", WC_DEVICE_CPU, WC_SIMD_AVX512, 1},
                                {"3 threads", WC_DEVICE_CPU, WC_SIMD_AUTO, 3},
                                {"CUDA", WC_DEVICE_CUDA, WC_SIMD_AUTO, 1}};
    int count = 0;
    for (int i = 0; i < MOST_BACK_ENDS; i++) {
        wc_options options = wc_default_options();
        options.device = wanted[i].device;
        options.simd = wanted[i].simd;
        options.threads = wanted[i].threads;
        list[count].name = wanted[i].name;
        if (wc_context_create(&options, &list[count].context) == WC_OK)
            count++;
        else if (wanted[i].device == WC_DEVICE_CUDA)
            printf("Not tested, for want of it: CUDA\n");
        else
            exit(1);
    }
    return count;
}

static const char *outcome_of(wc_status status) {
    switch (status) {
    case WC_OK: return "decoded";
    case WC_ERROR_DAMAGED: return "damaged";
    case WC_ERROR_LIMIT: return "limit";
    case WC_ERROR_VERSION: return "version";
    default: return wc_status_text(status);
    }
}

static bool matches(const entry *golden, const char *decoder, const char *outcome, size_t size) {
    if (strcmp(outcome, golden->outcome) != 0)
        printf("%s, %s: the outcome is \"%s\", not \"%s\"\n", golden->name, decoder, outcome,
               golden->outcome);
    else if (!strcmp(outcome, "decoded") && checksum(values, size) != golden->values_checksum)
        printf("%s, %s: the values differ\n", golden->name, decoder);
    else
        return true;
    return false;
}

static bool check_buffer(const entry *golden, size_t size, const back_end *back_ends, int count) {
    plain_result plain = plain_decode_buffer(stream, size, values, CAPACITY);
    /* The plain decoder does not tell a size past the limit from other damage. */
    const char *refused = strcmp(golden->outcome, "limit") ? "damaged" : "limit";
    const char *outcomes[] = {[PLAIN_DECODED] = "decoded",
                              [PLAIN_REFUSED] = refused,
                              [PLAIN_LATER_FORMAT] = "version",
                              [PLAIN_NO_ROOM] = "too large"};
    bool passed = matches(golden, "the plain decoder", outcomes[plain.verdict], plain.size);
    for (int i = 0; i < count; i++) {
        memset(values, 0xA5 + i, plain.size);
        wc_status status = wc_decompress(back_ends[i].context, stream, size, values, CAPACITY);
        passed &= matches(golden, back_ends[i].name, outcome_of(status), plain.size);
    }
    return passed;
}

static bool check(const char *folder, const entry *golden, const back_end *back_ends, int count) {
    FILE *file = open_in(folder, golden->name);
    size_t size = fread(stream, 1, CAPACITY, file);
    fclose(file);
    if (checksum(stream, size) == golden->file_checksum)
        return check_buffer(golden, size, back_ends, count);
    printf("%s: the file has changed\n", golden->name);
    return false;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "Usage: %s FOLDER\n", argv[0]);
        return 2;
    }
    back_end back_ends[MOST_BACK_ENDS];
    int count = open_back_ends(back_ends), checked = 0, failed = 0;

    FILE *manifest = open_in(argv[1], "manifest.txt");
    for (char line[256]; fgets(line, sizeof line, manifest);) {
        entry golden = {0};
        int fields = sscanf(line, "%99s %" SCNx64 " %15s %" SCNx64, golden.name, &golden.file_checksum,
                            golden.outcome, &golden.values_checksum);
        if (fields < 1 || !strstr(golden.name, ".wcb"))
            continue;
        checked++;
        failed += !check(argv[1], &golden, back_ends, count);
    }
    fclose(manifest);

    for (int i = 0; i < count; i++)
        wc_context_free(back_ends[i].context);
    printf("%d golden buffers, %d failed.\n", checked, failed);
    return failed || !checked;
}
