#include "sqlite/connection.h"

#include <errno.h>
#include <quiver/sqlite.h>

#include "json/atomic_file.h"
#include "json/snapshot.h"

#define APPLICATION_ID 1366713442 /* "Qvdb" */

/* How long to wait for another program's lock before saying so. */
enum { BUSY_MS = 250 };

static const char schema[] =
    "BEGIN IMMEDIATE;"
    "CREATE TABLE world (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE types (name TEXT PRIMARY KEY, place INTEGER, layout TEXT NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE entities (id INTEGER PRIMARY KEY, next_sibling INTEGER, next_namesake INTEGER,"
    " successor INTEGER, states TEXT);"
    "CREATE TABLE spares (slot INTEGER PRIMARY KEY, id INTEGER);"
    "CREATE TABLE components (type TEXT, entity INTEGER, value TEXT NOT NULL,"
    " PRIMARY KEY (type, entity)) WITHOUT ROWID;"
    "CREATE TABLE links (relation TEXT, number INTEGER, serial INTEGER NOT NULL,"
    " source INTEGER NOT NULL, target INTEGER NOT NULL, value TEXT NOT NULL,"
    " PRIMARY KEY (relation, number)) WITHOUT ROWID;"
    "CREATE TABLE ties (serial INTEGER PRIMARY KEY, item TEXT NOT NULL);"
    "CREATE TABLE timers (number INTEGER PRIMARY KEY, serial INTEGER NOT NULL, entity INTEGER,"
    " clock INTEGER, item TEXT NOT NULL);"
    "CREATE TABLE members (crowd TEXT, entity INTEGER, runs INTEGER NOT NULL, items TEXT NOT NULL,"
    " PRIMARY KEY (crowd, entity)) WITHOUT ROWID;"
    "CREATE TABLE times (of PRIMARY KEY, time INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE subtrees (key TEXT PRIMARY KEY, snapshot TEXT NOT NULL);"
    "PRAGMA application_id = " QV_LINE_(APPLICATION_ID) ";"
                                                        "PRAGMA user_version = " QV_LINE_(
                                                            QV_DATABASE_VERSION) ";"
                                                                                 "COMMIT";

/* In WAL mode a reader, such as a backup, never holds up the writer. FULL syncs the log at each
 * commit, where NORMAL could lose the latest in a power cut. */
static const char settings[] = "PRAGMA journal_mode = WAL;"
                               "PRAGMA synchronous = FULL;"
                               "PRAGMA fullfsync = ON;"
                               "PRAGMA journal_size_limit = 67108864";

bool qv__check_sql(connection *c, int result, const char *doing, error_state *err) {
    const char *text = sqlite3_errmsg(c->sql);
    int cause = sqlite3_system_errno(c->sql);
    switch (result & 0xFF) {
    case SQLITE_OK:
    case SQLITE_ROW:
    case SQLITE_DONE: return true;
    case SQLITE_NOMEM: return qv__fail_for_memory(err);
    case SQLITE_NOTADB: return INVALID(err, NULL, "it is not a Quiver database");
    case SQLITE_ERROR: /* our statements do not fit its tables */
    case SQLITE_CORRUPT: return INVALID(err, NULL, "it is damaged (%s); restore a backup", text);
    case SQLITE_FULL: text = "the disk is full"; break;
    case SQLITE_BUSY: text = "another program has locked it"; break;
    case SQLITE_CANTOPEN:
    case SQLITE_IOERR: text = cause ? strerror(cause) : text; break;
    default: break;
    }
    return qv__fail(err, QV_SYSTEM, NULL, "cannot %s it: %s", doing, text);
}

bool qv__run_sql(connection *c, const char *sql, error_state *err) {
    return qv__check_sql(c, sqlite3_exec(c->sql, sql, NULL, NULL, NULL), "write", err);
}

bool qv__query_number(connection *c, const char *sql, int64_t *number, error_state *err) {
    sqlite3_stmt *query = NULL;
    int result = sqlite3_prepare_v2(c->sql, sql, -1, &query, NULL);
    if (result == SQLITE_OK) result = sqlite3_step(query);
    if (result == SQLITE_ROW) *number = sqlite3_column_int64(query, 0);
    bool worked = qv__check_sql(c, result, "read", err);
    sqlite3_finalize(query);
    return worked;
}

/* SQLite would let everyone read it. Its other files take these permissions. */
static bool create_if_absent(const char *path, error_state *err) {
    file_facts facts;
    if (qv__describe_path(path, &facts))
        return facts.is_regular || qv__fail(err, QV_SYSTEM, NULL, "it is not a regular file");
    int fd = qv__open_file(path, OPEN_TO_UPDATE);
    if (fd < 0) return qv__fail(err, QV_SYSTEM, NULL, "cannot make it: %s", strerror(errno));
    qv__close_file(fd);
    return true;
}

/* The lock has a file of its own, as closing any descriptor of the database would end the locks
 * that SQLite holds on it in this process. */
static bool take_lock(connection *c, const char *whole_path, error_state *err) {
    size_t size = strlen(whole_path) + sizeof "-lock";
    char *name = malloc(size);
    if (!name) return qv__fail_for_memory(err);
    snprintf(name, size, "%s-lock", whole_path);
    c->lock = qv__open_locked(err, name, OPEN_TO_WRITE);
    if (c->lock >= 0) c->lock_name = name;
    if (c->lock < 0) free(name);
    return c->lock >= 0;
}

static bool check_contents(connection *c, bool *is_empty, error_state *err) {
    int64_t id = 0, version = 0, tables = 0, is_sound = 0;
    if (!qv__query_number(c, "PRAGMA application_id", &id, err) ||
        !qv__query_number(c, "PRAGMA user_version", &version, err) ||
        !qv__query_number(c, "SELECT count(*) FROM sqlite_schema", &tables, err))
        return false;
    *is_empty = id == 0 && version == 0 && tables == 0;
    if (*is_empty) return true;
    if (id != APPLICATION_ID) return INVALID(err, NULL, "it is not a Quiver database");
    if (!qv__check_version(err, version, QV_DATABASE_VERSION) ||
        !qv__query_number(c, "SELECT quick_check = 'ok' FROM pragma_quick_check", &is_sound, err))
        return false;
    return is_sound ||
           INVALID(err, NULL, "it is damaged (it fails SQLite's check); restore a backup");
}

/* By its whole path, SQLite takes no name for a URI or for ":memory:". */
bool qv__open_database_file(connection *c, const char *path, error_state *err) {
    *c = (connection){0};
    if (!create_if_absent(path, err)) return false;
    char whole_path[LONGEST_PATH];
    if (!qv__real_path(path, whole_path)) return qv__fail_for_errno(err, "open it");
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    bool is_open = take_lock(c, whole_path, err) &&
                   qv__check_sql(c, sqlite3_open_v2(whole_path, &c->sql, flags, NULL), "open", err);
    if (!is_open) return false;
    if (sqlite3_db_readonly(c->sql, "main"))
        return qv__fail(err, QV_SYSTEM, NULL, "cannot write it: %s", strerror(EACCES));
    sqlite3_busy_timeout(c->sql, BUSY_MS);
    bool is_empty = false;
    return check_contents(c, &is_empty, err) && qv__run_sql(c, settings, err) &&
           (!is_empty || qv__run_sql(c, schema, err));
}

void qv__close_database_file(connection *c) {
    sqlite3_close_v2(c->sql);
    if (c->lock_name) {
        qv__delete_file(c->lock_name);
        qv__close_file(c->lock);
    }
    free(c->lock_name);
    *c = (connection){0};
}
