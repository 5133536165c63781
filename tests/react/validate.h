/* The invariants of the store and the registry, for a world at rest. */
#ifndef QV_TESTS_VALIDATE_H
#define QV_TESTS_VALIDATE_H

#include <quiver/base.h>

void validate_world(qv_world *w);

bool is_in_batch(const qv_world *w);

#endif
