/* Virtual and external datasets, whose values lie in other files. HDF5 reads a missing source of a virtual
 * dataset as fill values, and says nothing. */
#ifndef WC_FILE_ELSEWHERE_H
#define WC_FILE_ELSEWHERE_H

#include "inventory.h"

/* Sets dataset->sources_missing, and then names the source and the remedy in `cause`. Fails if `output`,
 * which may be NULL, is one of the sources. */
wc_status wc_check_sources(const wc_inventory *inventory, wc_dataset_info *dataset, const char *output,
                           char *cause);

#endif
