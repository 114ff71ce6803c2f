/* Finds the datasets that say where other data lies, which must not move. */
#ifndef WC_FILE_ROLES_H
#define WC_FILE_ROLES_H

#include "inventory.h"

/* Sets `role` in each dataset that is one, going by dimension scales, the CF conventions and common names. */
wc_status wc_find_roles(wc_inventory *inventory, char *cause);

#endif
