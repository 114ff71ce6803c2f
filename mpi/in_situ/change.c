#include "change.h"

#include "axes.h"

/* Agrees once more after a failure. Until every rank's writes are over, their room must not be given back. */
static void meet_after_failure(wc_comm *comm) {
    wc_error failure = comm->error;
    wc_comm_reset(comm);
    wc_comm_agree(comm);
    comm->error = failure;
    comm->failed = true;
}

/* Commits the change, unless any rank has failed. */
static bool end_change(wc_mpi_file *file) {
    wc_comm *comm = &file->job->all;
    wc_store *store = &file->live.store;
    wc_store_check(store, wc_write_queue_wait(file->queue));
    if (file->change.durable && wc_comm_is_well(comm))
        wc_store_sync(store);
    if (comm->failed && file->queue)
        meet_after_failure(comm);
    bool commit = wc_comm_agree(comm);
    if (comm->rank == 0)
        wc_step_counts_settle(&file->step_counts, wc_live_end(&file->live, commit));
    file->change = (wc_open_change){0};
    return wc_comm_agree(comm);
}

bool wc_mpi_settle(wc_mpi_file *file) {
    return !file->change.awaits_writes || end_change(file);
}

void wc_mpi_end_changes(wc_mpi_file *file) {
    wc_error *error = &file->job->all.error;
    if (file->grouping && file->group_failure.status == WC_OK)
        wc_error_set(error, WC_ERROR_ARGUMENT, "the last changes to %s were not committed, and are undone",
                     file->path);
    else if (file->grouping)
        *error = file->group_failure;
    if (file->grouping || file->change.awaits_writes)
        end_change(file);
}

static bool check_writing(wc_mpi_file *file) {
    return file->writing ||
           wc_error_set(&file->job->all.error, WC_ERROR_ARGUMENT, "%s is open for reading only", file->path);
}

wc_hdf5_printer wc_mpi_enter_change(wc_mpi_file *file) {
    wc_hdf5_printer printer = wc_mpi_enter(file);
    wc_comm *comm = &file->job->all;
    if (file->grouping && wc_comm_is_well(comm))
        comm->error = file->group_failure;
    if (check_writing(file) && wc_mpi_settle(file) && comm->rank == 0 && wc_comm_is_well(comm))
        wc_live_begin(&file->live);
    return printer;
}

wc_status wc_mpi_leave_change(wc_mpi_file *file, wc_hdf5_printer printer) {
    wc_comm *comm = &file->job->all;
    bool well = wc_comm_agree(comm);
    if (well && !file->grouping && file->queue && file->change.has_fields) {
        file->change.awaits_writes = true;
        wc_write_queue_release(file->queue);
    } else if (file->writing && (!well || !file->grouping)) {
        end_change(file);
    }
    if (file->grouping)
        file->group_failure = comm->error;
    return wc_mpi_leave(file, printer);
}

void wc_mpi_make_durable(wc_mpi_file *file) {
    file->change.durable = file->live.transaction.durable = true;
}

static bool is_editor(const wc_mpi_file *file) {
    return file->job->all.rank == 0 && wc_comm_is_well(&file->job->all);
}

wc_status wc_mpi_edit(wc_mpi_file *file, wc_edit *edit, const void *arguments) {
    if (!file)
        return wc_mpi_no_file();
    wc_hdf5_printer printer = wc_mpi_enter_change(file);
    if (is_editor(file))
        edit(file, arguments);
    return wc_mpi_leave_change(file, printer);
}

/* A group that has failed holds nothing, so another may take its place. */
static wc_status begin(wc_mpi_file *file, const char *axis, const double *time) {
    if (!file)
        return wc_mpi_no_file();
    bool nested = file->grouping && file->group_failure.status == WC_OK;
    file->grouping = false;
    wc_hdf5_printer printer = wc_mpi_enter_change(file);
    file->grouping = file->writing;
    if (nested)
        wc_error_set(&file->job->all.error, WC_ERROR_ARGUMENT,
                     "the changes to %s that were begun before were not committed, and are undone",
                     file->path);
    if (time && is_editor(file))
        wc_axis_add_step(file, axis, *time);
    return wc_mpi_leave_change(file, printer);
}

wc_status wc_mpi_begin(wc_mpi_file *file) {
    return begin(file, NULL, NULL);
}

wc_status wc_mpi_begin_step(wc_mpi_file *file, const char *axis, double time) {
    return begin(file, axis, &time);
}

wc_status wc_mpi_commit(wc_mpi_file *file) {
    if (!file)
        return wc_mpi_no_file();
    wc_hdf5_printer printer = wc_mpi_enter_change(file);
    if (!file->grouping)
        wc_error_set(&file->job->all.error, WC_ERROR_ARGUMENT, "no changes to %s were begun", file->path);
    if (is_editor(file) && file->change.step_axis)
        wc_axis_check_step(file);
    file->grouping = false;
    return wc_mpi_leave_change(file, printer);
}

wc_status wc_mpi_wait(wc_mpi_file *file) {
    if (!file)
        return wc_mpi_no_file();
    if (!file->grouping) {
        wc_hdf5_printer printer = wc_mpi_enter(file);
        wc_mpi_settle(file);
        return wc_mpi_leave(file, printer);
    }
    wc_hdf5_printer printer = wc_mpi_enter_change(file);
    wc_store_check(&file->live.store, wc_write_queue_wait(file->queue));
    return wc_mpi_leave_change(file, printer);
}

wc_status wc_mpi_write_behind(wc_mpi_file *file) {
    if (!file)
        return wc_mpi_no_file();
    wc_hdf5_printer printer = wc_mpi_enter(file);
    wc_job *job = file->job;
    const wc_store *store = &file->live.store;
    if (check_writing(file) && wc_mpi_settle(file) && !file->queue &&
        !wc_comm_any(&job->all, !store->direct || !job->threaded)) {
        wc_write_queue *queue = wc_write_queue_start(store->descriptor, job->memory, &job->all.error);
        if (wc_comm_agree(&job->all))
            file->queue = queue;
        else
            wc_write_queue_stop(queue, job->context);
    }
    return wc_mpi_leave(file, printer);
}
