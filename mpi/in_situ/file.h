/* What the calls of wavecompress_mpi.h share. */
#pragma once

#include "io/dataset/source.h"
#include "live_file.h"
#include "step_counts.h"
#include "thread_state.h"

#include <sys/stat.h>

/* On a dataset that wc_mpi_define() has made, until it has values. */
#define WC_ATTRIBUTE_UNWRITTEN "wavecompress_unwritten"

/* What has been changed, and is neither committed nor undone. The flags are the same on all ranks. */
typedef struct wc_open_change {
    bool has_fields;
    bool durable;         /* it takes values away, so what replaces them must reach storage first */
    bool awaits_writes;   /* it is complete, but for values that are being written behind the caller */
    hobj_ref_t step_axis; /* that it has added a time to, or zero; on rank 0 */
} wc_open_change;

struct wc_mpi_file {
    wc_job *job;
    char *path;
    char *absolute_path;  /* since the caller may change its folder */
    wc_thread_state host; /* during a call */
    /* For reading. If the file is being written too, this is open only during a call. */
    wc_source_file source;
    time_t source_time;        /* when it was opened */
    struct stat source_status; /* then */
    /* For writing. */
    bool writing;
    wc_live_file live;
    wc_open_change change;
    bool grouping;              /* between a begin and its commit */
    wc_error group_failure;     /* which each call gives until then */
    wc_write_queue *queue;      /* on all ranks or on none: values are written behind the caller */
    wc_step_counts step_counts; /* on rank 0 */
};

/* wc_mpi_open(), with `devices` as in wc_job_options. */
wc_status wc_mpi_open_on(wc_raw_comm raw, const wc_devices *devices, const char *path, wc_mpi_access access,
                         const wc_options *options, wc_mpi_file **file);

/* These bracket a call. The second agrees, keeps the cause for wc_mpi_error(), and returns the outcome. */
wc_hdf5_printer wc_mpi_enter(wc_mpi_file *file);
wc_status wc_mpi_leave(wc_mpi_file *file, wc_hdf5_printer printer);

/* The outcome of a call that was given no file. */
wc_status wc_mpi_no_file(void);

/* Local. Checks the arguments that reads and writes share. A `stepped` dataset has one more axis. */
bool wc_mpi_accept(wc_mpi_file *file, const char *name, const wc_shape *shape, bool stepped,
                   const wc_mpi_block *block, const void *values, wc_array *array);

/* The shape of so many steps of a field. */
wc_shape wc_shape_of_steps(const wc_shape *shape, uint64_t steps);
