/* Writes that are held back to be made together, so that a full disk cannot leave a file half changed. Calls
 * that can fail return zero or an errno value. */
#ifndef WC_FIELD_BACKLOG_H
#define WC_FIELD_BACKLOG_H

#include <stddef.h>
#include <stdint.h>

typedef struct wc_held_write wc_held_write;

/* All zero is empty. */
typedef struct wc_backlog {
    wc_held_write *first, *last;
} wc_backlog;

int wc_backlog_add(wc_backlog *backlog, const void *bytes, size_t size, uint64_t address);

/* Brings bytes that were read from the file up to date. */
void wc_backlog_overlay(const wc_backlog *backlog, void *bytes, size_t size, uint64_t address);

/* Makes the writes and gives the file its length, or, if there is no room for that, alters none of its bytes.
 */
int wc_backlog_commit(wc_backlog *backlog, int file, uint64_t length);

void wc_backlog_clear(wc_backlog *backlog);

#endif
