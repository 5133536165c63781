/* The signal graph's invariants. */
#ifndef QV_TESTS_SIGNAL_VALIDATE_H
#define QV_TESTS_SIGNAL_VALIDATE_H

#include <quiver/base.h>

/* For a world at rest, in which no limit has tripped. */
void validate_graph(const qv_world *w);

#endif
