/* Comparing the library with the plain decoder. */
#ifndef WC_TESTS_AGREEMENT_H
#define WC_TESTS_AGREEMENT_H

#include "plain/plain.h"
#include "wavecompress.h"

/* The document does not tell damage from a size past its limits. Any other failure matches no verdict. */
static inline int verdict_of_status(wc_status status) {
    switch (status) {
    case WC_OK: return PLAIN_DECODED;
    case WC_ERROR_DAMAGED:
    case WC_ERROR_LIMIT: return PLAIN_REFUSED;
    case WC_ERROR_VERSION: return PLAIN_LATER_FORMAT;
    case WC_ERROR_CAPACITY: return PLAIN_NO_ROOM;
    default: return -1;
    }
}

#endif
