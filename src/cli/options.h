/* The command line. */
#ifndef WC_CLI_OPTIONS_H
#define WC_CLI_OPTIONS_H

#include "io/file/selection.h"
#include "mpi/pipeline.h"

/* Bits, so that an option can list the commands that take it. */
typedef enum command {
    COMMAND_COMPRESS = 1,
    COMMAND_DECOMPRESS = 2,
    COMMAND_VERIFY = 4,
    COMMAND_INFO = 8,
    COMMAND_FILTER_ARGS = 16
} command;

typedef enum progress_style {
    PROGRESS_AUTO,
    PROGRESS_BAR,
    PROGRESS_LINES,
    PROGRESS_NONE
} progress_style;

typedef struct raw_format {
    bool given;
    wc_shape shape; /* of rank 0 if it is to be taken from the compressed file */
    bool big_endian;
} raw_format;

typedef struct region {
    int rank; /* 0 if none was given */
    uint64_t start[WC_MAX_RANK], stop[WC_MAX_RANK];
} region;

typedef struct options {
    command command;
    bool command_given;
    const char *inputs[2];
    int input_count;
    const char *output;
    bool help, version, force, json, quiet, verbose, timing, salvage, resume, write_once;
    progress_style progress;

    wc_request request;
    double fills[WC_MAX_FILLS];
    int fill_count;
    uint64_t chunk[WC_MAX_RANK];
    int chunk_rank;
    raw_format raw;
    region region;
    int coarsen;
    const char *report;
    int planes, bins; /* no bins means histograms only where they are shown anyway */
    double smoothing;
    wc_job_options job;
} options;

/* Returns false for wrong usage, with the cause. Free the options either way; they point into `argv`, whose
 * strings may be changed. */
bool parse_options(int argc, char **argv, options *parsed, char *cause);
void free_options(options *parsed);

const char *command_name(command which);

#endif
