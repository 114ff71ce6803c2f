/* Runs the GPU example's solver on a cube from a raw float32 file, and times its output. Prints a JSON object
 * for each writer: "fast" and "default" are ours behind the solver, and "fast-at-once" is ours without that.
 * "plain" is parallel HDF5, and "zfp" is the same through the ZFP filter, which HDF5 must be able to load.
 *
 *     mpirun -n RANKS bench_in_situ CUBE EDGE ABSOLUTE_BOUND OUTPUTS STEPS_PER_OUTPUT FILE WRITER...
 */
#include "examples/heat_solver.cuh"

#include <algorithm>
#include <hdf5.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <vector>

enum {
    ZFP_FILTER = 32013,
    ZFP_ACCURACY_MODE = 3,
    ZFP_CHUNK_EDGE = 128
};

/* So little that the field stays as hard to compress as it came. */
static const float diffusivity = 1e-4F;

struct run {
    int edge, outputs, steps_per_output;
    double bound;
    const char *path;
    slab own;
    size_t bytes;
    float *first_values, *on_host;
};

static void require(bool holds, const char *complaint) {
    if (holds)
        return;
    fprintf(stderr, "bench_in_situ: %s\n", complaint);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

struct our_writer {
    wc_settings settings = wc_default_settings();
    wc_mpi_file *file = NULL;

    our_writer(const run &self, wc_effort effort, bool behind) {
        settings.mode = WC_MODE_ABSOLUTE;
        settings.bound = self.bound;
        settings.effort = effort;
        wc_options options = options_of_solver();
        check(wc_mpi_open(MPI_COMM_WORLD, self.path, WC_MPI_CREATE, &options, &file));
        if (behind)
            check(wc_mpi_write_behind(file));
        wc_mpi_begin(file);
        wc_mpi_define_axis(file, "time", WC_MPI_STEPS, NULL);
        for (const char *axis : {"z", "y", "x"})
            wc_mpi_define_axis(file, axis, self.edge, NULL);
        wc_mpi_define(file, "heat", WC_FLOAT32, "time z y x");
        check(wc_mpi_commit(file));
    }

    void append(const run &self, int output) {
        uint64_t edge = self.edge;
        wc_shape shape = {WC_FLOAT32, 3, {edge, edge, edge}};
        wc_mpi_block block = {{(uint64_t)self.own.first}, {(uint64_t)self.own.planes, edge, edge}, {1}};
        wc_mpi_begin_step(file, "time", output);
        wc_mpi_append(file, "heat", &settings, &shape, &block, self.own.heat);
        check(wc_mpi_commit(file));
    }

    void close() {
        check(wc_mpi_close(file));
    }
};

struct hdf5_writer {
    hid_t file, dataset, transfer = H5Pcreate(H5P_DATASET_XFER);

    hdf5_writer(const run &self, bool zfp) {
        hsize_t edge = self.edge, side = std::min<hsize_t>(edge, ZFP_CHUNK_EDGE);
        hsize_t size[] = {(hsize_t)self.outputs, edge, edge, edge}, chunk[] = {1, side, side, side};
        hid_t access = H5Pcreate(H5P_FILE_ACCESS), creation = H5Pcreate(H5P_DATASET_CREATE);
        hid_t space = H5Screate_simple(4, size, NULL);
        H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
        H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
        if (zfp) {
            unsigned parameters[4] = {ZFP_ACCURACY_MODE};
            memcpy(parameters + 2, &self.bound, sizeof self.bound);
            H5Pset_chunk(creation, 4, chunk);
            H5Pset_filter(creation, ZFP_FILTER, H5Z_FLAG_MANDATORY, 4, parameters);
            /* A filter needs this. Without one, each rank's slab is a single write already. */
            H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
        }
        file = H5Fcreate(self.path, H5F_ACC_EXCL, H5P_DEFAULT, access);
        dataset = H5Dcreate2(file, "heat", H5T_NATIVE_FLOAT, space, H5P_DEFAULT, creation, H5P_DEFAULT);
        require(dataset >= 0, "HDF5 cannot make the dataset");
        H5Sclose(space);
        H5Pclose(creation);
        H5Pclose(access);
    }

    void append(const run &self, int output) {
        const slab &own = self.own;
        check(cudaMemcpy(self.on_host, own.heat + own.plane_points(), self.bytes, cudaMemcpyDeviceToHost));
        hsize_t start[] = {(hsize_t)output, (hsize_t)own.first, 0, 0};
        hsize_t count[] = {1, (hsize_t)own.planes, (hsize_t)self.edge, (hsize_t)self.edge};
        hid_t whole = H5Dget_space(dataset), part = H5Screate_simple(4, count, NULL);
        H5Sselect_hyperslab(whole, H5S_SELECT_SET, start, NULL, count, NULL);
        require(H5Dwrite(dataset, H5T_NATIVE_FLOAT, part, whole, transfer, self.on_host) >= 0,
                "HDF5 cannot write");
        H5Sclose(part);
        H5Sclose(whole);
    }

    /* Flushed, as ours is. */
    void close() {
        require(H5Fflush(file, H5F_SCOPE_GLOBAL) >= 0, "HDF5 cannot flush");
        H5Pclose(transfer);
        H5Dclose(dataset);
        H5Fclose(file);
    }
};

/* Once every rank's kernels are done. */
static double now(void) {
    check(cudaDeviceSynchronize());
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

/* All but the solver's steps counts as output, from opening the file to closing it. */
template <class Writer, class... Choices>
static void measure(run &self, const char *name, Choices... choices) {
    check(cudaMemcpy(self.own.heat + self.own.plane_points(), self.first_values, self.bytes,
                     cudaMemcpyHostToDevice));
    std::vector<double> holds;
    double start = now(), solving = 0;
    Writer writer(self, choices...);
    for (int output = 0; output < self.outputs; output++) {
        double began = now();
        for (int step = 0; step < self.steps_per_output; step++)
            advance(self.own);
        double solved = now();
        writer.append(self, output);
        holds.push_back(1e3 * (now() - solved));
        solving += solved - began;
    }
    writer.close();
    double seconds = now() - start, first = holds[0];
    if (rank != 0)
        return;
    struct stat status = {};
    require(stat(self.path, &status) == 0 && unlink(self.path) == 0, "the output is missing");
    std::sort(holds.begin() + 1, holds.end());
    double raw = (double)self.outputs * self.edge * (double)self.own.plane_points() * sizeof(float);
    printf(
        "{\"ranks\": %d, \"writer\": \"%s\", \"seconds\": %.3f, \"solving\": %.3f, \"output_share\": %.3f, "
        "\"first_ms\": %.2f, \"median_ms\": %.2f, \"longest_ms\": %.2f, \"ratio\": %.2f}\n",
        ranks, name, seconds, solving, 1 - solving / seconds, first, holds[(holds.size() + 1) / 2],
        holds.back(), raw / (double)status.st_size);
    fflush(stdout);
}

static void load(run &self, const char *path) {
    size_t plane = self.own.plane_points() * sizeof(float);
    self.bytes = self.own.planes * plane;
    check(cudaMallocHost(&self.first_values, self.bytes));
    check(cudaMallocHost(&self.on_host, self.bytes));
    FILE *file = fopen(path, "rb");
    require(file && fseek(file, (long)(self.own.first * plane), SEEK_SET) == 0 &&
                fread(self.first_values, 1, self.bytes, file) == self.bytes,
            "the cube is missing or too short");
    fclose(file);
}

int main(int argc, char **argv) {
    start_ranks(&argc, &argv);
    require(argc > 7,
            "usage: bench_in_situ CUBE EDGE ABSOLUTE_BOUND OUTPUTS STEPS_PER_OUTPUT FILE WRITER...");
    run self = {atoi(argv[2]), atoi(argv[4]), atoi(argv[5]), strtod(argv[3], NULL), argv[6]};
    require(self.edge >= ranks && self.outputs > 2, "give a plane for each rank, and three outputs or more");
    self.own = make_slab(self.edge, self.edge, self.edge, diffusivity);
    load(self, argv[1]);
    for (char **name = argv + 7; *name; name++)
        if (!strcmp(*name, "fast") || !strcmp(*name, "fast-at-once"))
            measure<our_writer>(self, *name, WC_EFFORT_FAST, !strcmp(*name, "fast"));
        else if (!strcmp(*name, "default"))
            measure<our_writer>(self, *name, WC_EFFORT_DEFAULT, true);
        else if (!strcmp(*name, "plain") || !strcmp(*name, "zfp"))
            measure<hdf5_writer>(self, *name, !strcmp(*name, "zfp"));
        else
            require(false, "a writer is unknown");
    free_slab(self.own);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
