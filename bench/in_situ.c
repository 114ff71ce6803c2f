/* Times a write from device memory in situ, beside a plain collective HDF5 write of the same field. Each rank
 * has a slab of a cube that is read from a raw float32 file. Prints a JSON object.
 *
 *     mpirun -n RANKS bench_in_situ CUBE EDGE BOUND OUTPUT
 */
#include <cuda_runtime_api.h>
#include <hdf5.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wavecompress_mpi.h>

enum {
    ROUNDS = 3
};

typedef struct bench {
    int rank;
    const char *path;
    wc_shape shape;
    wc_mpi_block block;
    wc_settings settings;
    size_t bytes;
    void *on_device, *pinned;
} bench;

static void require(bool holds, const char *complaint) {
    if (holds)
        return;
    (void)fprintf(stderr, "bench_in_situ: %s\n", complaint);
    MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

static void check(wc_status status) {
    require(status == WC_OK, wc_mpi_error());
}

static void write_in_situ(const bench *self) {
    wc_mpi_file *file;
    check(wc_mpi_open(MPI_COMM_WORLD, self->path, WC_MPI_CREATE, NULL, &file));
    check(wc_mpi_write(file, "field", &self->settings, &self->shape, &self->block, self->on_device));
    check(wc_mpi_close(file));
}

/* Flushed, as the other is. */
static void write_plainly(const bench *self) {
    hsize_t size[3], start[3], count[3];
    for (int axis = 0; axis < 3; axis++) {
        size[axis] = self->shape.size[axis];
        start[axis] = self->block.start[axis];
        count[axis] = self->block.count[axis];
    }
    require(cudaMemcpy(self->pinned, self->on_device, self->bytes, cudaMemcpyDeviceToHost) == cudaSuccess,
            "the copy failed");
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), whole = H5Screate_simple(3, size, NULL),
          part = H5Screate_simple(3, count, NULL);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    hid_t file = H5Fcreate(self->path, H5F_ACC_EXCL, H5P_DEFAULT, access);
    hid_t dataset = H5Dcreate2(file, "field", H5T_NATIVE_FLOAT, whole, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    H5Sselect_hyperslab(whole, H5S_SELECT_SET, start, NULL, count, NULL);
    require(H5Dwrite(dataset, H5T_NATIVE_FLOAT, part, whole, H5P_DEFAULT, self->pinned) >= 0 &&
                H5Fflush(file, H5F_SCOPE_GLOBAL) >= 0,
            "the plain write failed");
    H5Dclose(dataset);
    H5Fclose(file);
    H5Sclose(part);
    H5Sclose(whole);
    H5Pclose(access);
}

/* The best of a few, from opening the file to closing it. */
static double seconds_of(const bench *self, void (*write_file)(const bench *), double *file_size) {
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double start = MPI_Wtime();
        write_file(self);
        MPI_Barrier(MPI_COMM_WORLD);
        double seconds = MPI_Wtime() - start;
        best = !round || seconds < best ? seconds : best;
        struct stat status = {0};
        require(self->rank || (stat(self->path, &status) == 0 && unlink(self->path) == 0),
                "the output is missing");
        *file_size = (double)status.st_size;
    }
    return best;
}

static void load(bench *self, const char *path) {
    const uint64_t *size = self->shape.size;
    self->bytes = self->block.count[0] * size[1] * size[2] * sizeof(float);
    require(cudaMalloc(&self->on_device, self->bytes) == cudaSuccess &&
                cudaMallocHost(&self->pinned, self->bytes) == cudaSuccess,
            "there is no GPU with room for the field");
    FILE *file = fopen(path, "rb");
    require(file &&
                fseek(file, (long)(self->block.start[0] * size[1] * size[2] * sizeof(float)), SEEK_SET) ==
                    0 &&
                fread(self->pinned, 1, self->bytes, file) == self->bytes,
            "the cube is missing or too short");
    (void)fclose(file);
    cudaMemcpy(self->on_device, self->pinned, self->bytes, cudaMemcpyHostToDevice);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    require(argc == 5, "usage: bench_in_situ CUBE EDGE BOUND OUTPUT");
    uint64_t edge = strtoull(argv[2], NULL, 10);
    bench self = {
        .path = argv[4], .shape = {WC_FLOAT32, 3, {edge, edge, edge}}, .settings = wc_default_settings()};
    int ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &self.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    uint64_t first = edge * (uint64_t)self.rank / (uint64_t)ranks,
             end = edge * (uint64_t)(self.rank + 1) / (uint64_t)ranks;
    self.block = (wc_mpi_block){.start = {first}, .count = {end - first, edge, edge}};
    self.settings.bound = strtod(argv[3], NULL);
    load(&self, argv[1]);
    double small, large, in_situ = seconds_of(&self, write_in_situ, &small),
                         plain = seconds_of(&self, write_plainly, &large);
    if (self.rank == 0)
        printf("{\"ranks\": %d, \"in_situ\": %.3f, \"plain\": %.3f, \"ratio\": %.2f}\n", ranks, in_situ,
               plain, large / small);
    MPI_Finalize();
    return 0;
}
