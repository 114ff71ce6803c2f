/* The simulation of parallel_filter.c on GPUs. Each rank appends its band straight from device memory, so
 * only compressed bytes cross to the host. Run again on the same file, with any number of ranks, it restarts
 * from the last step there.
 *
 *     mpirun -n 4 gpu_in_situ plate.h5 */
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <wavecompress_mpi.h>

enum {
    ROWS = 384,
    COLUMNS = 256,
    OUTPUTS = 2,
    STEPS_PER_OUTPUT = 20,
    NO_GPU = 77
};

static const wc_shape whole = {WC_FLOAT32, 2, {ROWS, COLUMNS}};
static int rank, ranks;

/* Every rank has the same status, so all stop together. */
static void check(wc_status status) {
    if (status == WC_OK)
        return;
    if (rank == 0)
        fprintf(stderr, "%s\n", wc_mpi_error());
    MPI_Finalize();
    exit(EXIT_FAILURE);
}

static void check(cudaError_t error) {
    if (error == cudaSuccess)
        return;
    fprintf(stderr, "rank %d: %s\n", rank, cudaGetErrorString(error));
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

/* A plate holds this rank's rows between two ghost rows. A block of threads takes one row. */
__global__ void heat_a_spot(float *plate, int first_row) {
    int x = (int)threadIdx.x - COLUMNS / 2, y = first_row + (int)blockIdx.x - ROWS / 2;
    plate[(blockIdx.x + 1) * COLUMNS + threadIdx.x] = x * x + y * y < 40 * 40 ? 400 : 280;
}

__global__ void diffuse(const float *plate, float *next) {
    int x = (int)threadIdx.x, row = ((int)blockIdx.x + 1) * COLUMNS;
    next[row + x] = 0.2F * (plate[row + x] + plate[row - COLUMNS + x] + plate[row + COLUMNS + x] +
                            plate[row + (x + 1) % COLUMNS] + plate[row + (x + COLUMNS - 1) % COLUMNS]);
}

/* By way of the host, so that any MPI will do. */
static void pass_row(const float *edge, int to, float *ghost, int from) {
    float row[COLUMNS];
    check(cudaMemcpy(row, edge, sizeof row, cudaMemcpyDeviceToHost));
    MPI_Sendrecv_replace(row, COLUMNS, MPI_FLOAT, to, 0, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    check(cudaMemcpy(ghost, row, sizeof row, cudaMemcpyHostToDevice));
}

static void advance(float *&plate, float *&next, int rows) {
    int above = (rank + ranks - 1) % ranks, below = (rank + 1) % ranks;
    pass_row(plate + COLUMNS, above, plate + (rows + 1) * COLUMNS, below);
    pass_row(plate + rows * COLUMNS, below, plate, above);
    diffuse<<<rows, COLUMNS>>>(plate, next);
    check(cudaGetLastError());
    float *old = plate;
    plate = next;
    next = old;
}

/* Shares the node's GPUs among its ranks. Returns whether all ranks have one. */
static bool choose_gpu(void) {
    MPI_Comm node;
    int place, gpus, all_have_one;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &place);
    MPI_Comm_free(&node);
    int has_one =
        cudaGetDeviceCount(&gpus) == cudaSuccess && gpus > 0 && cudaSetDevice(place % gpus) == cudaSuccess;
    MPI_Allreduce(&has_one, &all_have_one, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    return all_have_one;
}

static void restart(const char *path, const wc_options *options, const wc_mpi_block *band, float *plate) {
    wc_mpi_file *file;
    wc_shape stored;
    check(wc_mpi_open(MPI_COMM_WORLD, path, WC_MPI_READ, options, &file));
    check(wc_mpi_shape(file, "temperature", &stored));
    check(wc_mpi_read_step(file, "temperature", stored.size[0] - 1, &whole, band, plate));
    check(wc_mpi_close(file));
}

static void simulate(const char *path) {
    int first_row = rank * ROWS / ranks, rows = (rank + 1) * ROWS / ranks - first_row;
    wc_mpi_block band = {};
    band.start[0] = first_row;
    band.count[0] = rows;
    band.count[1] = COLUMNS;
    band.ghost[0] = 1;
    float *plate, *next;
    check(cudaMalloc(&plate, (rows + 2) * COLUMNS * sizeof(float)));
    check(cudaMalloc(&next, (rows + 2) * COLUMNS * sizeof(float)));

    /* The library queues its work on our stream, behind the kernels that make the values. */
    wc_options options = wc_default_options();
    options.device = WC_DEVICE_CUDA;
    options.cuda_stream = cudaStreamLegacy;
    wc_settings settings = wc_default_settings();
    settings.mode = WC_MODE_ABSOLUTE;
    settings.bound = 0.005;

    int restarting = access(path, F_OK) == 0;
    MPI_Bcast(&restarting, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (restarting)
        restart(path, &options, &band, plate);
    else
        heat_a_spot<<<rows, COLUMNS>>>(plate, first_row);

    wc_mpi_file *file;
    check(wc_mpi_open(MPI_COMM_WORLD, path, WC_MPI_UPDATE, &options, &file));
    for (int output = 0; output < OUTPUTS; output++) {
        for (int step = 0; step < STEPS_PER_OUTPUT; step++)
            advance(plate, next, rows);
        check(wc_mpi_append(file, "temperature", &settings, &whole, &band, plate));
    }
    check(wc_mpi_close(file));
    check(cudaFree(plate));
    check(cudaFree(next));
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    bool possible = choose_gpu();
    if (possible)
        simulate(argc > 1 ? argv[1] : "plate.h5");
    else if (rank == 0)
        fprintf(stderr, "This example needs a GPU for every rank.\n");
    MPI_Finalize();
    return possible ? EXIT_SUCCESS : NO_GPU;
}
