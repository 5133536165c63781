/* The invariants of a crowd's roster. */
#ifndef QV_TESTS_MACHINE_VALIDATE_H
#define QV_TESTS_MACHINE_VALIDATE_H

#include "machine/crowd.h"

/* Whether slots, buckets and bounds all agree. */
bool roster_is_valid(const roster *r);

#endif
