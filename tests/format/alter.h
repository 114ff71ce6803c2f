/* Random damage that gets past the checksums. */
#ifndef WC_TESTS_ALTER_H
#define WC_TESTS_ALTER_H

#include "random.h"

#include <stddef.h>

/* Changes a few bits or bytes of a sound buffer, and repairs the checksum that covers them. */
void alter_buffer(dice *random, uint8_t *bytes, size_t size);

#endif
