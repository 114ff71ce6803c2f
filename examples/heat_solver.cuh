/* Heat diffusion in a periodic box, on GPUs. Each rank has a slab of planes between two ghost planes. */
#pragma once

#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <wavecompress_mpi.h>

enum {
    NO_GPU = 77,
    THREADS = 256
};

struct slab {
    int first, planes, rows, columns;
    int above, below; /* ranks */
    float diffusivity;
    float *heat, *next, *staged;

    __host__ __device__ size_t plane_points() const {
        return (size_t)rows * columns;
    }
};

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

/* Starts MPI, and shares the node's GPUs among its ranks. Exits unless all ranks have one. */
static void start_ranks(int *argc, char ***argv) {
    MPI_Comm node;
    int threading, place, gpus, all_have_one;
    MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &place);
    MPI_Comm_free(&node);
    int has_one =
        cudaGetDeviceCount(&gpus) == cudaSuccess && gpus > 0 && cudaSetDevice(place % gpus) == cudaSuccess;
    MPI_Allreduce(&has_one, &all_have_one, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    if (all_have_one)
        return;
    if (rank == 0)
        fprintf(stderr, "This program needs a GPU for every rank.\n");
    MPI_Finalize();
    exit(NO_GPU);
}

static slab make_slab(int planes, int rows, int columns, float diffusivity) {
    int first = rank * planes / ranks, end = (rank + 1) * planes / ranks;
    slab own = {first,      end - first, rows, columns, (rank + ranks - 1) % ranks, (rank + 1) % ranks,
                diffusivity};
    size_t plane = own.plane_points() * sizeof(float);
    check(cudaMalloc(&own.heat, (own.planes + 2) * plane));
    check(cudaMalloc(&own.next, (own.planes + 2) * plane));
    check(cudaMallocHost(&own.staged, plane));
    return own;
}

static void free_slab(const slab &own) {
    check(cudaFree(own.heat));
    check(cudaFree(own.next));
    check(cudaFreeHost(own.staged));
}

/* A thread takes one column of points through all planes. */
__global__ void diffuse(slab own) {
    int x = (int)(blockIdx.x * THREADS + threadIdx.x), y = (int)blockIdx.y;
    if (x >= own.columns)
        return;
    int row = y * own.columns, plane = (int)own.plane_points();
    int left = row + (x + own.columns - 1) % own.columns, right = row + (x + 1) % own.columns;
    int front = (y + own.rows - 1) % own.rows * own.columns + x, back = (y + 1) % own.rows * own.columns + x;
    for (size_t z = 1; z <= (size_t)own.planes; z++) {
        const float *u = own.heat + z * plane;
        float centre = u[row + x], around = u[left] + u[right] + u[front] + u[back];
        around += u[row + x - plane] + u[row + x + plane];
        own.next[z * plane + row + x] = centre + own.diffusivity * (around - 6 * centre);
    }
}

/* By way of the host, so that any MPI will do. */
static void pass_plane(const slab &own, int edge, int to, int ghost, int from) {
    size_t points = own.plane_points(), bytes = points * sizeof(float);
    check(cudaMemcpy(own.staged, own.heat + edge * points, bytes, cudaMemcpyDeviceToHost));
    MPI_Sendrecv_replace(own.staged, (int)points, MPI_FLOAT, to, 0, from, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    check(cudaMemcpy(own.heat + ghost * points, own.staged, bytes, cudaMemcpyHostToDevice));
}

static void advance(slab &own) {
    pass_plane(own, 1, own.above, own.planes + 1, own.below);
    pass_plane(own, own.planes, own.below, 0, own.above);
    diffuse<<<dim3((own.columns + THREADS - 1) / THREADS, own.rows), THREADS>>>(own);
    check(cudaGetLastError());
    float *old = own.heat;
    own.heat = own.next;
    own.next = old;
}

/* The library then queues its work on our stream, behind the kernels that make the values. */
static wc_options options_of_solver(void) {
    wc_options options = wc_default_options();
    options.device = WC_DEVICE_CUDA;
    options.cuda_stream = cudaStreamLegacy;
    return options;
}
