/* The simulation of parallel_filter.c on GPUs. Each rank appends its band straight from device memory, so
 * only compressed bytes cross to the host, and they are written while the solver goes on. Run again on the
 * same file, with any number of ranks, it restarts from the last step there.
 *
 *     mpirun -n 4 gpu_in_situ plate.nc */
#include "heat_solver.cuh"

enum {
    ROWS = 384,
    COLUMNS = 256,
    OUTPUTS = 2,
    STEPS_PER_OUTPUT = 20
};

static const wc_shape whole = {WC_FLOAT32, 2, {ROWS, COLUMNS}};

/* A block of threads takes one row. */
__global__ void heat_a_spot(float *plate, int first_row) {
    int x = (int)threadIdx.x - COLUMNS / 2, y = first_row + (int)blockIdx.x - ROWS / 2;
    plate[(blockIdx.x + 1) * COLUMNS + threadIdx.x] = x * x + y * y < 40 * 40 ? 400 : 280;
}

static void describe(wc_mpi_file *file) {
    wc_mpi_begin(file);
    wc_mpi_define_axis(file, "time", WC_MPI_STEPS, NULL);
    wc_mpi_define_axis(file, "y", ROWS, NULL);
    wc_mpi_define_axis(file, "x", COLUMNS, NULL);
    wc_mpi_define(file, "temperature", WC_FLOAT32, "time y x");
    wc_mpi_set_text(file, "time", "units", "s");
    wc_mpi_set_text(file, "temperature", "units", "K");
    check(wc_mpi_commit(file));
}

static void simulate(const char *path) {
    /* A plate is a box whose planes have one row each. */
    slab own = make_slab(ROWS, 1, COLUMNS, 0.2F);
    wc_mpi_block band = {};
    band.start[0] = own.first;
    band.count[0] = own.planes;
    band.count[1] = COLUMNS;
    band.ghost[0] = 1;
    wc_options options = options_of_solver();
    wc_settings settings = wc_default_settings();
    settings.mode = WC_MODE_ABSOLUTE;
    settings.bound = 0.005;
    settings.effort = WC_EFFORT_FAST;

    wc_mpi_file *file;
    wc_shape times;
    check(wc_mpi_open(MPI_COMM_WORLD, path, WC_MPI_UPDATE, &options, &file));
    check(wc_mpi_write_behind(file));
    describe(file);
    check(wc_mpi_shape(file, "time", &times));
    uint64_t done = times.size[0];
    if (done)
        check(wc_mpi_read_step(file, "temperature", done - 1, &whole, &band, own.heat));
    else
        heat_a_spot<<<own.planes, COLUMNS>>>(own.heat, own.first);

    for (uint64_t output = done + 1; output <= done + OUTPUTS; output++) {
        for (int step = 0; step < STEPS_PER_OUTPUT; step++)
            advance(own);
        wc_mpi_begin_step(file, "time", (double)(output * STEPS_PER_OUTPUT));
        wc_mpi_append(file, "temperature", &settings, &whole, &band, own.heat);
        check(wc_mpi_commit(file));
    }
    check(wc_mpi_close(file));
    free_slab(own);
}

int main(int argc, char **argv) {
    start_ranks(&argc, &argv);
    simulate(argc > 1 ? argv[1] : "plate.nc");
    MPI_Finalize();
    return EXIT_SUCCESS;
}
