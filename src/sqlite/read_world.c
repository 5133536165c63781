#include "sqlite/read_world.h"

#include "base/text.h"
#include "json/snapshot.h"

/* Each row is a snapshot_piece: its text, and perhaps its shift and its type. */
typedef struct piece_query {
    const char *section;
    bool is_list;
    const char *sql;
} piece_query;

#define WORLD_ROW(name) "SELECT value FROM world WHERE name = '" name "'"
#define TIME_OF(clock) "coalesce((SELECT time FROM times WHERE of = " clock "), 0)"
#define IS_ALIVE(column) column " IN (SELECT id FROM entities)"

/* Goes along each chain from its first, which is nobody's next. */
#define CHAINS(next, type)                                                                         \
    "WITH RECURSIVE chain (id, next) AS ("                                                         \
    " SELECT id, " next " FROM entities WHERE " next " AND id NOT IN"                              \
    "  (SELECT " next " FROM entities WHERE " next ")"                                             \
    " UNION SELECT e.id, e." next " FROM chain JOIN entities e ON e.id = chain.next)"              \
    " SELECT json_array(id, '" type "') FROM chain"

/* A timer and a member that is set aside keep their rows when their entities end. */
static const piece_query queries[] = {
    {"types", false, "SELECT layout FROM types"},
    {"clock", true, WORLD_ROW("clock")},
    {"entities", false, "SELECT id FROM entities ORDER BY id"},
    {"spares", false, "SELECT id FROM spares WHERE id ORDER BY slot"},

    /* A slot that is used up is told as a gap, so something must follow it. */
    {"spares", false,
     "SELECT slot + 1 FROM spares WHERE id IS NULL AND slot = (SELECT max(slot) FROM spares)"
     " AND slot > (SELECT max(id & 0xFFFFFFFF) FROM entities)"},
    {"components", false, "SELECT NULL, 0, name FROM types WHERE place ORDER BY place"},
    {"components", false, "SELECT '[' || entity || ',' || value || ']', 0, type FROM components"},
    {"order", false, CHAINS("next_sibling", "qv_parent")},
    {"order", false, CHAINS("next_namesake", "qv_name")},
    {"order", true, "SELECT states FROM entities WHERE states IS NOT NULL"},
    {"links", false,
     "SELECT '[' || source || ',' || json_quote(relation) || ',' || target || ',' || value || ']'"
     " FROM links ORDER BY relation, serial"},
    {"ties", false, "SELECT item FROM ties ORDER BY serial"},
    {"members", true,
     "SELECT items, runs * " TIME_OF("crowd") " FROM members WHERE " IS_ALIVE("entity")},
    {"clocks", true, WORLD_ROW("clocks")},
    {"schedule", true, WORLD_ROW("ticks")},
    {"schedule", false,
     "SELECT item, " TIME_OF("0") " - " TIME_OF("clock") " FROM timers"
                                                         " WHERE entity IS NULL OR " IS_ALIVE(
                                                             "entity") " ORDER BY serial"},
    {"extras", true, WORLD_ROW("start-up")},
    {"extras", true, WORLD_ROW("extras")},
    {"successors", false, "SELECT successor FROM entities WHERE successor"},
    {"run", true, WORLD_ROW("run")},
};

typedef struct reading {
    connection *connection;
    error_state *error;
    sqlite3_stmt *query;
} reading;

static bool begin_query(reading *r, const char *sql) {
    int result = sqlite3_prepare_v2(r->connection->sql, sql, -1, &r->query, NULL);
    return qv__check_sql(r->connection, result, "read", r->error);
}

/* Ends the query when it gives false. */
static bool next_row(reading *r) {
    int result = r->error->status ? SQLITE_DONE : sqlite3_step(r->query);
    if (result == SQLITE_ROW) return true;
    qv__check_sql(r->connection, result, "read", r->error);
    sqlite3_finalize(r->query);
    return false;
}

static const char *text_at(const reading *r, int column) {
    if (column >= sqlite3_column_count(r->query)) return NULL;
    bool is_null = sqlite3_column_type(r->query, column) == SQLITE_NULL;
    const char *text = (const char *)sqlite3_column_text(r->query, column);
    if (!text && !is_null) qv__fail_for_memory(r->error);
    return text;
}

static void load_rows(snapshot_loader *l, reading *r, const piece_query *q) {
    if (!begin_query(r, q->sql)) return;
    while (next_row(r)) {
        snapshot_piece piece = {q->section, text_at(r, 0), .is_list = q->is_list,
                                .type = text_at(r, 2)};
        piece.length = (size_t)sqlite3_column_bytes(r->query, 0);
        if (sqlite3_column_count(r->query) > 1) piece.shift = sqlite3_column_int64(r->query, 1);
        if (!r->error->status) qv__load_piece(l, &piece);
    }
}

static void load_pieces(snapshot_loader *l, void *user) {
    reading *r = user;
    for (size_t i = 0; i < COUNT_OF(queries) && !r->error->status; i++)
        load_rows(l, r, &queries[i]);
}

uint64_t qv__hash_of_subtree(const char *key, const char *text) {
    if (!key || !text) return 0;
    return qv__hash_bytes(qv__hash_bytes(HASH_START, key, strlen(key) + 1), text, strlen(text));
}

static bool read_keys(reading *r, json_t *keys, uint64_t *sum) {
    if (!begin_query(r, "SELECT key, snapshot FROM subtrees WHERE key IS NOT NULL")) return false;
    while (next_row(r)) {
        if (json_object_set_new_nocheck(keys, text_at(r, 0), json_null()) != 0)
            qv__fail_for_memory(r->error);
        *sum += qv__hash_of_subtree(text_at(r, 0), text_at(r, 1));
    }
    return !r->error->status;
}

qv_image *qv__read_database(qv_world *w, connection *c, const qv_load_desc *desc, json_t *keys,
                            uint64_t *sum, error_state *err) {
    reading r = {.connection = c, .error = err};
    int64_t revision = 0, has_world = 0;
    qv_image *image = NULL;
    if (qv__run_sql(c, "BEGIN", err) && read_keys(&r, keys, sum) &&
        qv__query_number(c, WORLD_ROW("revision"), &revision, err) &&
        qv__query_number(c, "SELECT 1 FROM world UNION SELECT 1 FROM entities", &has_world, err) &&
        has_world) {
        uint32_t saved = revision < 0 || revision > UINT32_MAX ? UINT32_MAX : (uint32_t)revision;
        image = qv__read_pieces(w, desc, saved, load_pieces, &r, err);
    }
    sqlite3_exec(c->sql, "ROLLBACK", NULL, NULL, NULL);
    return image;
}
