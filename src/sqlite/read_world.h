/* Reading a database, on the world's thread. Its rows are made into the items of a snapshot, so all
 * that a load does about migrations, renames and unknown data holds here too. */
#ifndef QV_SQLITE_READ_WORLD_H
#define QV_SQLITE_READ_WORLD_H

#include <jansson.h>
#include <quiver/snapshot.h>

#include "sqlite/connection.h"

/* Gives NULL on failure, or if it holds no world yet. `keys` gains those of its subtrees. */
qv_image *qv__read_database(qv_world *w, connection *c, const qv_load_desc *desc, json_t *keys,
                            uint64_t *sum, error_state *err);

/* The function above adds each subtree's to `sum`. With no text it is 0. */
uint64_t qv__hash_of_subtree(const char *key, const char *text);

#endif
