#include "backlog.h"

#include "raw.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct wc_held_write {
    wc_held_write *next;
    uint64_t address;
    size_t size;
    char bytes[];
};

int wc_backlog_add(wc_backlog *backlog, const void *bytes, size_t size, uint64_t address) {
    wc_held_write *held = malloc(sizeof *held + size);
    if (!held)
        return ENOMEM;
    *held = (wc_held_write){.address = address, .size = size};
    memcpy(held->bytes, bytes, size);
    *(backlog->last ? &backlog->last->next : &backlog->first) = held;
    backlog->last = held;
    return 0;
}

void wc_backlog_overlay(const wc_backlog *backlog, void *bytes, size_t size, uint64_t address) {
    for (const wc_held_write *held = backlog->first; held; held = held->next) {
        uint64_t start = wc_most(address, held->address);
        uint64_t end = wc_least(address + size, held->address + held->size);
        if (start < end)
            memcpy((char *)bytes + (start - address), held->bytes + (start - held->address), end - start);
    }
}

/* Writing what is there already makes the file system find the room. */
static int claim_room(int file, const wc_held_write *held) {
    int failure = 0;
    for (size_t done = 0; done < held->size && !failure;) {
        char present[4096] = {0};
        size_t size = wc_least(held->size - done, sizeof present);
        failure = wc_read_at(file, present, size, held->address + done);
        if (!failure || failure == ENODATA)
            failure = wc_write_at(file, present, size, held->address + done);
        done += size;
    }
    return failure;
}

int wc_backlog_commit(wc_backlog *backlog, int file, uint64_t length) {
    struct stat status;
    if (fstat(file, &status) != 0 ||
        ((uint64_t)status.st_size < length && ftruncate(file, (off_t)length) != 0))
        return errno;
    int failure = 0;
    for (const wc_held_write *held = backlog->first; held && !failure; held = held->next)
        failure = claim_room(file, held);
    for (const wc_held_write *held = backlog->first; held && !failure; held = held->next)
        failure = wc_write_at(file, held->bytes, held->size, held->address);
    if (failure)
        return failure;
    wc_backlog_clear(backlog);
    return ftruncate(file, (off_t)length) != 0 ? errno : 0;
}

void wc_backlog_clear(wc_backlog *backlog) {
    while (backlog->first) {
        wc_held_write *held = backlog->first;
        backlog->first = held->next;
        free(held);
    }
    backlog->last = NULL;
}
