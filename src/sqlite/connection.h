/* A connection is a database file that is open, checked and locked against other worlds. One thread
 * uses it at a time: the world's to load it, and then the writer's. docs/formats.md has the schema.
 */
#ifndef QV_SQLITE_CONNECTION_H
#define QV_SQLITE_CONNECTION_H

#include <sqlite3.h>

#include "json/error.h"

typedef struct connection {
    sqlite3 *sql;
    char *lock_name;
    int lock; /* a descriptor, if it has that name */
} connection;

/* It needs closing even if this fails. A file that it refuses is left as it was. */
bool qv__open_database_file(connection *c, const char *path, error_state *err);
void qv__close_database_file(connection *c);

/* Each gives false on failure. The first takes SQLite's result, and says what went wrong with
 * `doing`. The third gives the first column of the first row, or leaves `*number` as it is. */
bool qv__check_sql(connection *c, int result, const char *doing, error_state *err);
bool qv__run_sql(connection *c, const char *sql, error_state *err);
bool qv__query_number(connection *c, const char *sql, int64_t *number, error_state *err);

#endif
