/* A copy of a list's order that is kept by its diffs alone. */
#ifndef QV_TESTS_SIGNAL_REPLICA_H
#define QV_TESTS_SIGNAL_REPLICA_H

#include "support/world.h"

enum { MOST_ROWS = 256 };

typedef struct replica {
    qv_signal rows[MOST_ROWS];
    size_t count;
    size_t heard[QV_ROW_UPDATED + 1];
} replica;

void patch_replica(qv_world *w, const qv_diff *diffs, size_t count, void *user);
void assert_replicates(qv_world *w, const replica *r, qv_list list);

/* Notes `-2`, `+2`, `0>2` or `~2` for each. */
void note_diffs(qv_world *w, const qv_diff *diffs, size_t count, void *user);

#endif
