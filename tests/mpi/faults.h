/* Makes one of this process's calls fail. The linker routes the project's own calls through here. */
#ifndef TESTS_MPI_FAULTS_H
#define TESTS_MPI_FAULTS_H

#include <stdbool.h>

typedef enum fault {
    FAULT_NONE,
    FAULT_HEAP,        /* malloc, calloc and realloc */
    FAULT_WORK_MEMORY, /* wc_allocate */
    FAULT_READ,        /* H5Dread and pread */
    FAULT_DISK_FULL,   /* pwrite, from then on */
    FAULT_SYNC,        /* fdatasync */
    FAULT_COPYING_HDF5 /* H5Dwrite_chunk passes on a copy of its buffer, from then on */
} fault;

/* The fault strikes after so many calls have passed. */
void arm_fault(fault kind, long after);

/* Returns whether it struck. */
bool disarm_fault(void);

#endif
