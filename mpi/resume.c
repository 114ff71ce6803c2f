#include "resume.h"

#include "hash.h"
#include "io/field/raw.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Followed by the codebook. */
typedef struct recipe {
    uint64_t found;
    wc_settings settings;
} recipe;

static void identify(wc_output *output, const wc_input *input, const wc_task *tasks, size_t count) {
    wc_error *error = &output->job->all.error;
    struct stat file;
    if (stat(input->path, &file) != 0) {
        wc_error_system(error, errno, "cannot open %s", input->path);
        return;
    }
    /* No program can set the change time back, as it can the modification time. */
    const int64_t marks[] = {file.st_size,         (int64_t)file.st_ino, file.st_mtim.tv_sec,
                             file.st_mtim.tv_nsec, file.st_ctim.tv_sec,  file.st_ctim.tv_nsec};
    const uint64_t build[] = {wc_codebook_size(), sizeof(wc_journal_entry), input->raw, input->big_endian};
    wc_identity identity = {wc_hash(0, marks, sizeof marks),
                            wc_hash(wc_hash(0, WC_VERSION, sizeof WC_VERSION), build, sizeof build)};
    for (size_t task = 0; task < count; task++)
        identity.work = wc_hash_task(identity.work, &tasks[task]);
    wc_journal_identify(output->journal, &identity, error);
}

bool wc_resume_identify(wc_output *output, const wc_input *input, const wc_task *tasks, size_t count) {
    if (output->journal)
        identify(output, input, tasks, count);
    return wc_team_agree(&output->job->all);
}

bool wc_resume_recall(wc_output *output, wc_encoder *encoder) {
    wc_team *team = encoder->team;
    if (!output->options.resume)
        return false;
    size_t size = sizeof(recipe) + wc_codebook_size();
    recipe *earlier = wc_error_calloc(&team->error, 1, size);
    if (earlier && output->journal)
        wc_journal_find_recipe(output->journal, encoder->task, earlier, size);
    if (!wc_team_broadcast(team, earlier, size) || !earlier || !earlier->found) {
        free(earlier);
        return false;
    }
    encoder->settings = earlier->settings;
    encoder->codebook = memmove(earlier, earlier + 1, wc_codebook_size());
    return true;
}

bool wc_resume_remember(wc_output *output, const wc_encoder *encoder) {
    wc_error *error = &encoder->team->error;
    size_t size = sizeof(recipe) + wc_codebook_size();
    recipe *own = output->journal && encoder->codebook ? wc_error_calloc(error, 1, size) : NULL;
    if (own) {
        *own = (recipe){.found = 1, .settings = encoder->settings};
        memcpy(own + 1, encoder->codebook, wc_codebook_size());
        wc_journal_add_recipe(output->journal, encoder->task, own, size, error);
    }
    free(own);
    return wc_team_agree(encoder->team);
}

typedef struct replay {
    wc_output *output;
    wc_encoder *encoder;
    uint8_t *finished;
    size_t chunk_bound;
    wc_parcel parcel;
    int descriptor; /* of the file of `token` */
    uint64_t token;
} replay;

static bool read_entry(replay *self, const wc_journal_entry *entry, char *bytes) {
    if (self->descriptor < 0 || self->token != entry->token) {
        if (self->descriptor >= 0)
            close(self->descriptor);
        wc_path partial = wc_partial_path(self->output->path, entry->token);
        self->descriptor = open(partial.text, O_RDONLY | O_CLOEXEC);
        self->token = entry->token;
    }
    return self->descriptor >= 0 &&
           wc_read_at(self->descriptor, bytes, entry->piece.size, entry->address) == 0;
}

/* A chunk that never reached the disk is no error: it is encoded again. */
static void take_over(replay *self, const wc_journal_entry *entry) {
    wc_encoder *encoder = self->encoder;
    const wc_piece *piece = &entry->piece;
    wc_parcel *parcel = &self->parcel;
    char *bytes = parcel->bytes + parcel->size;
    wc_chunk_info info;
    if (piece->index >= wc_grid_chunk_count(encoder->grid) || piece->size > self->chunk_bound ||
        !read_entry(self, entry, bytes) ||
        wc_inspect(encoder->job->context, bytes, piece->size, &info) != WC_OK)
        return;
    parcel->pieces[parcel->count++] = *piece;
    parcel->size += piece->size;
    self->finished[piece->index / 8] |= (uint8_t)(1U << piece->index % 8);
    wc_tally_add(&encoder->tally, piece, encoder->grid);
    encoder->tally.resumed++;
}

static void replay_rounds(replay *self, const wc_journal_entry *all, size_t total,
                          wc_journal_entry *entries) {
    wc_encoder *encoder = self->encoder;
    wc_team *team = encoder->team;
    size_t per_round = encoder->feed->tile_chunks * (size_t)team->size;
    for (size_t first = 0; first < total && wc_team_proceed(team); first += per_round) {
        size_t count = wc_least(total - first, per_round);
        if (all)
            memcpy(entries, all + first, count * sizeof *entries);
        wc_team_broadcast(team, entries, count * sizeof *entries);
        size_t share = wc_divide_up(count, (uint64_t)team->size);
        self->parcel.count = self->parcel.size = 0;
        for (size_t k = share * (size_t)team->rank; k < wc_least(share * (size_t)(team->rank + 1), count);
             k++)
            take_over(self, &entries[k]);
        encoder->send(encoder->user, &self->parcel);
    }
}

uint8_t *wc_resume_replay(wc_output *output, wc_encoder *encoder) {
    wc_team *team = encoder->team;
    const wc_grid *grid = encoder->grid;
    size_t total = 0;
    const wc_journal_entry *all =
        output->journal ? wc_journal_find_chunks(output->journal, encoder->task, &total) : NULL;
    if (!wc_team_broadcast(team, &total, sizeof total) || total == 0)
        return NULL;

    size_t most = encoder->feed->tile_chunks;
    size_t bitmap_size = wc_divide_up(wc_grid_chunk_count(grid), 8);
    replay self = {.output = output,
                   .encoder = encoder,
                   .finished = wc_error_calloc(&team->error, bitmap_size, 1),
                   .chunk_bound = wc_chunk_bound(grid->type, wc_grid_chunk_points(grid)),
                   .descriptor = -1};
    self.parcel.pieces = wc_error_calloc(&team->error, most, sizeof(wc_piece));
    self.parcel.bytes = wc_error_calloc(&team->error, most, self.chunk_bound);
    wc_journal_entry *entries =
        wc_error_calloc(&team->error, wc_least(total, most * (size_t)team->size), sizeof *entries);
    replay_rounds(&self, all, total, entries);
    wc_team_reduce(team, self.finished, bitmap_size, MPI_BYTE, MPI_BOR);
    if (self.descriptor >= 0)
        close(self.descriptor);
    free(entries);
    free(self.parcel.pieces);
    free(self.parcel.bytes);
    return self.finished;
}
