#include "flags.h"
#include "method.h"
#include "resources.h"
#include "signals.h"
#include "wavecompress_hdf5.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIT_USAGE = 2
};

static bool has_launcher(void) {
    return getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK") || getenv("PMI_RANK");
}

/* Returns this process's rank. */
static int start_mpi(void) {
    if (!has_launcher()) {
        /* A lone process needs neither a daemon, which needs ssh, nor a slow search for networks. */
        setenv("OMPI_MCA_ess_singleton_isolated", "1", false);
        setenv("OMPI_MCA_pml", "ob1", false);
        setenv("OMPI_MCA_btl", "self", false);
    }
    int provided = 0, rank = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

static wc_status start_hdf5(char *cause) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    return H5Zregister_wavecompress() < 0 ? wc_hdf_fail(cause, "cannot register the HDF5 filter") : WC_OK;
}

static bool needs_job(command which) {
    return which == COMMAND_COMPRESS || which == COMMAND_DECOMPRESS || which == COMMAND_VERIFY;
}

static wc_status run_in_job(session *s) {
    command which = s->options->command;
    wc_status status = agree(s, start_hdf5(s->cause));
    if (status != WC_OK) {
        return status;
    }
    s->began = seconds_now();
    s->progress =
        progress_begin(s->options->quiet ? PROGRESS_NONE : s->options->progress, command_name(which));
    if (s->leader) {
        report_placements(s);
    }
    status = which == COMMAND_COMPRESS     ? run_compress(s)
             : which == COMMAND_DECOMPRESS ? run_decompress(s)
                                           : run_verify(s);
    return status == WC_OK ? report_timing(s) : status;
}

static void pass_on_warning(void *user, const char *text) {
    warn(user, "%s", text);
}

static wc_status run_job(session *s) {
    wc_job_options wanted = s->options->job;
    wanted.stop = handle_signals(s->leader);
    wanted.warn = pass_on_warning;
    wanted.user = s;
    wc_status status = wc_job_create(MPI_COMM_WORLD, &wanted, &s->job);
    status = status == WC_OK ? run_in_job(s) : status;
    if (status != WC_OK) {
        snprintf(s->cause, sizeof s->cause, "%s", wc_job_error(s->job));
    }
    wc_job_free(s->job);
    return status;
}

static wc_status run_alone(session *s) {
    if (s->options->command == COMMAND_FILTER_ARGS) {
        return run_filter_args(s);
    }
    wc_status status = start_hdf5(s->cause);
    if (status != WC_OK) {
        return status;
    }
    return s->options->command == COMMAND_SWEEP ? run_sweep(s) : run_info(s);
}

/* For causes that come from layers which know nothing of the command line. */
static const char *remedy(const session *s, wc_status status) {
    if (strchr(s->cause, ';')) {
        return "";
    }
    if (status == WC_ERROR_INTERRUPTED && s->options->command == COMMAND_COMPRESS) {
        return "; the same command with --resume goes on from here";
    }
    if (status == WC_ERROR_DAMAGED && s->options->command != COMMAND_VERIFY && !s->options->salvage) {
        return "; verify names all damaged chunks, and decompress --salvage recovers the others";
    }
    return "";
}

static void conclude(session *s, wc_status status) {
    if (status != WC_OK) {
        char message[2 * WC_CAUSE_SIZE];
        snprintf(message, sizeof message, "%s%s", s->cause, remedy(s, status));
        progress_clear(&s->progress);
        print_message("", message);
        put_text(s->json, "error", message);
    }
    put_flag(s->json, "ok", status == WC_OK && !s->flawed);
    if (s->json) {
        print_json(s->json);
        json_object_put(s->json);
    }
}

static int run_command(session *s) {
    const options *o = s->options;
    if (s->leader && o->json) {
        s->json = json_object_new_object();
        put_text(s->json, "command", command_name(o->command));
        put_text(s->json, "version", wc_version());
        put_flag(s->json, "ok", false);
        put_array(s->json, "warnings");
    }
    wc_status status = needs_job(o->command) ? run_job(s) : s->leader ? run_alone(s) : WC_OK;
    if (s->leader) {
        conclude(s, status);
    }
    return status == WC_OK && !s->flawed ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void print_version(void) {
    unsigned major = 0, minor = 0, release = 0;
    H5get_libversion(&major, &minor, &release);
    printf("wavecompress %s (HDF5 %u.%u.%u)\n", wc_version(), major, minor, release);
}

static int answer(session *s, bool well_formed) {
    const options *o = s->options;
    if (well_formed && !o->help && !o->version) {
        return run_command(s);
    }
    if (s->leader && !well_formed) {
        print_message("", s->cause);
        fprintf(stderr, "Try 'wavecompress %s%s--help'.\n", o->command_given ? command_name(o->command) : "",
                o->command_given ? " " : "");
    } else if (s->leader && o->help) {
        print_help(o);
    } else if (s->leader) {
        print_version();
    }
    return well_formed ? EXIT_SUCCESS : EXIT_USAGE;
}

int main(int argc, char **argv) {
    /* HDF5's own clean-up crashes on a file that could not be closed, as on a full disk. Opening the library
     * ahead of MPI keeps a parallel build from running that clean-up in MPI_Finalize(). */
    H5dont_atexit();
    H5open();
    setvbuf(stderr, NULL, _IOLBF, 0);

    options parsed;
    session s = {.options = &parsed, .launched = seconds_now()};
    bool well_formed = parse_options(argc, argv, &parsed, s.cause);
    bool has_work = well_formed && !parsed.help && !parsed.version;
    bool uses_mpi = has_launcher() || (has_work && needs_job(parsed.command));
    s.leader = !uses_mpi || start_mpi() == 0;
    /* A table of steps need only be where the leader is. */
    if (has_work && s.leader) {
        well_formed = check_method(&parsed, s.cause);
    }
    if (uses_mpi) {
        MPI_Bcast(&well_formed, 1, MPI_C_BOOL, 0, MPI_COMM_WORLD);
    }

    int exit_status = answer(&s, well_formed);
    if (fflush(stdout) != 0 && exit_status == EXIT_SUCCESS) {
        print_message("cannot write to standard output: ", strerror(errno));
        exit_status = EXIT_FAILURE;
    }
    if (uses_mpi) {
        MPI_Bcast(&exit_status, 1, MPI_INT, 0, MPI_COMM_WORLD);
        MPI_Finalize();
    }
    free_options(&parsed);
    return exit_status;
}
