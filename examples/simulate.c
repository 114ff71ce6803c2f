/* Sound from three pulses in a periodic box, by the wave equation. Writes the final pressure to a plain HDF5
 * file, as something for wavecompress to work on.
 *
 *     simulate field.h5 [POINTS_PER_SIDE] */
#include <hdf5.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void start(float *pressure, size_t n) {
    static const double centres[3][3] = {{0.3, 0.4, 0.5}, {0.7, 0.3, 0.4}, {0.5, 0.7, 0.6}};
    for (size_t i = 0; i < n * n * n; i++) {
        const size_t point[3] = {i / n / n, i / n % n, i % n};
        double sum = 0;
        for (int pulse = 0; pulse < 3; pulse++) {
            double square = 0;
            for (int axis = 0; axis < 3; axis++) {
                double distance = (double)point[axis] / (double)n - centres[pulse][axis];
                square += distance * distance;
            }
            sum += 1000 * exp(-square * 400);
        }
        pressure[i] = (float)(101325 + sum);
    }
}

/* One leapfrog step at a Courant number of 1/2. `past` becomes the future. */
static void advance(float *past, const float *now, size_t n) {
    for (size_t z = 0; z < n; z++)
        for (size_t y = 0; y < n; y++) {
            const float *row = now + (z * n + y) * n;
            const float *north = now + (z * n + (y + 1) % n) * n,
                        *south = now + (z * n + (y + n - 1) % n) * n;
            const float *up = now + ((z + 1) % n * n + y) * n, *down = now + ((z + n - 1) % n * n + y) * n;
            float *out = past + (z * n + y) * n;
            for (size_t x = 0; x < n; x++) {
                double around = (double)row[x + 1 < n ? x + 1 : 0] + row[x ? x - 1 : n - 1] + north[x] +
                                south[x] + up[x] + down[x];
                out[x] = (float)(2.0 * row[x] - out[x] + 0.25 * (around - 6.0 * row[x]));
            }
        }
}

static int save(const char *path, const float *pressure, size_t n) {
    hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    if (file < 0)
        return 1;
    hid_t space = H5Screate_simple(3, (hsize_t[]){n, n, n}, NULL);
    hid_t dataset =
        H5Dcreate2(file, "pressure", H5T_NATIVE_FLOAT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    herr_t written = H5Dwrite(dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, pressure);
    H5Dclose(dataset);
    H5Sclose(space);
    return H5Fclose(file) < 0 || written < 0;
}

int main(int argc, char **argv) {
    size_t n = argc > 2 ? strtoul(argv[2], NULL, 10) : 192;
    if (argc < 2 || argc > 3 || n < 8 || n > 2048) {
        fprintf(stderr, "Usage: simulate FILE [POINTS_PER_SIDE, from 8 to 2048]\n");
        return 2;
    }
    float *memory = calloc(2 * n * n * n, sizeof *memory);
    if (!memory) {
        perror("simulate");
        return 1;
    }
    float *past = memory, *now = memory + n * n * n;
    start(past, n);
    start(now, n);
    for (size_t step = 0; step < n / 2; step++) {
        advance(past, now, n);
        advance(now, past, n);
    }
    int failed = save(argv[1], now, n);
    if (!failed)
        printf("Wrote /pressure, %zu x %zu x %zu float32, to %s\n", n, n, n, argv[1]);
    free(memory);
    return failed;
}
