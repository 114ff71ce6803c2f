/* Finding datasets by the names and glob patterns that users type. */
#ifndef WC_FILE_PATTERNS_H
#define WC_FILE_PATTERNS_H

#include "inventory.h"

typedef enum wc_match {
    WC_MATCH_NONE,
    WC_MATCH_GLOB,
    WC_MATCH_NAME /* spelled out in full */
} wc_match;

/* Fills in one match for each dataset. A pattern is tried first as a path, and then as a glob against every
 * path, with or without its leading slash, and against every last name. If nothing matches, it fails with a
 * list of near names; `option` says where the pattern came from. */
wc_status wc_match_datasets(const wc_inventory *inventory, const char *option, const char *pattern,
                            wc_match *matches, char *cause);

#endif
