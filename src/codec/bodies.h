/* The arithmetic that all back ends share, for the type that WC_DOUBLE selects. The order matters. */
#include "real.h"

#include "point_body.h"

#include "fit_body.h"

#include "classic/ops_body.h"
