/* Large buffers that are written all over and soon freed, as the filter's are. */
#ifndef WC_PAGES_H
#define WC_PAGES_H

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

/* malloc(), asking for huge pages: faulting in small ones takes as long as coding what they hold. */
static inline void *wc_malloc_dense(size_t size) {
    char *memory = malloc(size);
#ifdef MADV_HUGEPAGE
    const size_t huge = (size_t)2 << 20, skipped = -(uintptr_t)memory % huge;
    if (memory && size >= skipped + huge)
        (void)madvise(memory + skipped, (size - skipped) / huge * huge, MADV_HUGEPAGE);
#endif
    return memory;
}

#endif
