/* wc_mpi_write(), wc_mpi_append() and wc_mpi_replace(): from the ranks' arrays, through the encoder, to a
 * dataset. */
#include "change.h"
#include "live_dataset.h"
#include "mpi/encode/driver.h"
#include "mpi/encode/remainders.h"
#include "mpi/job/hash.h"

#include <string.h>

/* What rank 0 found in the file. */
typedef struct existing {
    uint64_t arguments; /* a hash of its own */
    uint64_t chunk[WC_MAX_RANK];
    wc_earlier_steps earlier;
    _Alignas(double) unsigned char fill[sizeof(double)];
} existing;

typedef struct writing {
    wc_write_queue *queue; /* or NULL */
    wc_live_dataset live;
    wc_writer writer;
    wc_field_encoder encoder;
    wc_grid grid;
    existing found;
    uint64_t first_point; /* of the step, in the dataset */
} writing;

static void send_batch(void *user, const wc_write_batch *batch) {
    writing *self = user;
    for (size_t k = 0; k < batch->count; k++)
        batch->items[k].origin += self->first_point;
    if (self->encoder.comm->rank == 0)
        wc_live_renew(self->live.file);
    wc_store *store = self->writer.store;
    store->behind = batch->buffer && batch->count ? self->queue : NULL;
    wc_writer_write(&self->writer, batch);
    if (store->behind)
        wc_write_queue_take_buffer(store->behind, batch->buffer);
    store->behind = NULL;
}

/* Collective. Ranks that disagreed about the field would write chunks that do not fit together. */
static bool choose_grid(writing *self) {
    wc_field_encoder *encoder = &self->encoder;
    wc_comm *comm = encoder->comm;
    wc_live_dataset *live = &self->live;
    existing *found = &self->found;
    wc_task task = {.name = live->name, .shape = *encoder->shape, .settings = encoder->settings};
    uint64_t arguments = found->arguments = wc_hash_task(live->manner, &task);
    if (comm->rank == 0 && wc_live_dataset_open(live, encoder->shape, &encoder->settings, found->chunk)) {
        found->earlier = live->earlier;
        memcpy(found->fill, live->fill, sizeof found->fill);
    }
    if (!wc_comm_broadcast(comm, found, sizeof *found))
        return false;
    if (arguments != found->arguments)
        wc_error_set(&comm->error, WC_ERROR_ARGUMENT,
                     "ranks 0 and %d give different names, shapes or settings", comm->rank);
    wc_steps_admit(&found->earlier, &encoder->settings, live->name, &comm->error);
    encoder->has_lattice = found->earlier.has_lattice;
    live->given_fills = encoder->settings.fill_count;
    self->first_point = found->earlier.count * wc_shape_points(encoder->shape);
    wc_encoder_grid_in_situ(&self->grid, encoder->shape, &encoder->settings,
                            found->chunk[0] ? found->chunk : NULL, live->name, &comm->error);
    return wc_comm_agree(comm);
}

static bool begin(void *user, const wc_dataset_layout *layout) {
    writing *self = user;
    if (self->encoder.comm->rank == 0)
        wc_live_dataset_extend(&self->live, layout);
    return wc_comm_agree(self->encoder.comm);
}

static wc_status write_field(wc_mpi_file *file, const char *name, const wc_settings *settings,
                             const wc_shape *shape, const wc_mpi_block *block, const void *values,
                             wc_write_manner manner) {
    if (!file)
        return wc_mpi_no_file();
    wc_hdf5_printer printer = wc_mpi_enter_change(file);
    wc_job *job = file->job;
    wc_comm *comm = &job->all;
    if (manner == WC_REPLACE)
        wc_mpi_make_durable(file);
    /* Pinning memory anew would take longer than all the rest. */
    for (int slot = 0; file->queue && slot < 2; slot++)
        wc_write_queue_return_buffer(file->queue, &job->buffers[WC_BUFFER_CODED + slot]);
    wc_array own;
    writing self = {
        .queue = file->queue,
        .live = {.file = &file->live, .step_counts = &file->step_counts, .name = name, .manner = manner}};
    self.writer = (wc_writer){.store = &file->live.store, .datasets = &self.live.written, .dataset_count = 1};
    self.encoder = (wc_field_encoder){.job = job,
                                      .comm = comm,
                                      .shape = shape,
                                      .grid = &self.grid,
                                      .padding = self.found.fill,
                                      .begin = begin,
                                      .send = send_batch,
                                      .user = &self};
    if (wc_mpi_accept(file, name, shape, manner == WC_APPEND, block, values, &own))
        wc_error_check(&comm->error, job->context,
                       wc_settings_accept(job->context, settings, &self.encoder.settings));
    wc_field_input input = {.own = &own, .beside = file->live.store.name};
    wc_result result;
    if (wc_comm_agree(comm) && choose_grid(&self) && wc_blocks_cover(comm, &own.box, shape) &&
        wc_encoder_drive(&self.encoder, &input, &result) && comm->rank == 0)
        wc_live_dataset_complete(&self.live, &self.encoder.settings, &result);
    /* Nothing may still be reading the caller's values when this returns. */
    wc_wait(job->context);
    wc_live_dataset_close(&self.live);
    file->change.has_fields = true;
    return wc_mpi_leave_change(file, printer);
}

wc_status wc_mpi_write(wc_mpi_file *file, const char *name, const wc_settings *settings,
                       const wc_shape *shape, const wc_mpi_block *block, const void *values) {
    return write_field(file, name, settings, shape, block, values, WC_WRITE_NEW);
}

wc_status wc_mpi_append(wc_mpi_file *file, const char *name, const wc_settings *settings,
                        const wc_shape *shape, const wc_mpi_block *block, const void *values) {
    return write_field(file, name, settings, shape, block, values, WC_APPEND);
}

wc_status wc_mpi_replace(wc_mpi_file *file, const char *name, const wc_settings *settings,
                         const wc_shape *shape, const wc_mpi_block *block, const void *values) {
    return write_field(file, name, settings, shape, block, values, WC_REPLACE);
}
