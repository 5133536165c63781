#include <quiver/sqlite.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness.h"
#include "quiver/server.h"

static char folder[] = "/tmp/quiver-bench-XXXXXX", path[sizeof folder + 16];

/* The first transaction holds the whole world, and is no part of a tick. */
static void open_database(qv_world *w) {
    if (!mkdtemp(folder)) abort();
    snprintf(path, sizeof path, "%s/zone.db", folder);
    if (qv_database_sync(qv_database_open(w, path), NULL) != QV_OK) abort();
}

JOB(persist, "persist") {
    serve_zone(size, rounds, open_database);
    if (unlink(path) != 0 || rmdir(folder) != 0) abort();
}
