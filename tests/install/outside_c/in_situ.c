/* Writes the ramp i / 7, of which each rank has a part, to /ramp in the named file. */
#include <wavecompress_mpi.h>

enum {
    POINTS = 10000
};

int main(int argc, char **argv) {
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    static float values[POINTS];
    int first = rank * POINTS / ranks, count = (rank + 1) * POINTS / ranks - first;
    for (int i = 0; i < count; i++)
        values[i] = (float)(first + i) / 7;

    wc_settings settings = wc_default_settings();
    settings.mode = WC_MODE_ABSOLUTE;
    settings.bound = 0.5;
    wc_shape shape = {.type = WC_FLOAT32, .rank = 1, .size = {POINTS}};
    wc_mpi_block block = {.start = {first}, .count = {count}};
    wc_mpi_file *file;
    int failed = argc != 2 || wc_mpi_open(MPI_COMM_WORLD, argv[1], WC_MPI_CREATE, NULL, &file) ||
                 wc_mpi_write(file, "ramp", &settings, &shape, &block, values) || wc_mpi_close(file);
    MPI_Finalize();
    return failed;
}
