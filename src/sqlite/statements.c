#include "sqlite/statements.h"

#include "json/snapshot.h"

#define UPDATING(column) " ON CONFLICT DO UPDATE SET " column " = excluded." column

/* An update that changes nothing dirties no page, where a REPLACE would. */
#define STATEMENTS(X)                                                                              \
    X(CLEAR_TYPES, "DELETE FROM types")                                                            \
    X(CLEAR_ENTITIES, "DELETE FROM entities")                                                      \
    X(CLEAR_SPARES, "DELETE FROM spares")                                                          \
    X(CLEAR_VALUES, "DELETE FROM components")                                                      \
    X(CLEAR_LINKS, "DELETE FROM links")                                                            \
    X(CLEAR_TIES, "DELETE FROM ties")                                                              \
    X(CLEAR_TIMERS, "DELETE FROM timers")                                                          \
    X(CLEAR_MEMBERS, "DELETE FROM members")                                                        \
    X(CLEAR_TIMES, "DELETE FROM times")                                                            \
    X(PUT_WORLD, "INSERT INTO world VALUES (?, ?)" UPDATING("value"))                              \
    X(PUT_TIME, "REPLACE INTO times VALUES (?, ?)")                                                \
    X(PUT_TYPE, "REPLACE INTO types VALUES (?, ?, ?)")                                             \
    X(DROP_TYPE, "DELETE FROM types WHERE name = ?")                                               \
    X(DROP_VALUES, "DELETE FROM components WHERE type = ?")                                        \
    X(DROP_LINKS, "DELETE FROM links WHERE relation = ?")                                          \
    X(PUT_ENTITY, "REPLACE INTO entities VALUES (?, ?, ?, ?, ?)")                                  \
    X(DROP_ENTITY, "DELETE FROM entities WHERE id = ?")                                            \
    X(PUT_SPARE, "REPLACE INTO spares VALUES (?, ?)")                                              \
    X(DROP_SPARE, "DELETE FROM spares WHERE slot = ?")                                             \
    X(PUT_VALUE, "INSERT INTO components VALUES (?, ?, ?)" UPDATING("value"))                      \
    X(KEEP_VALUE, "INSERT OR IGNORE INTO components VALUES (?, ?, ?)")                             \
    X(DROP_VALUE, "DELETE FROM components WHERE type = ? AND entity = ?")                          \
    X(PUT_LINK, "REPLACE INTO links VALUES (?, ?, ?, ?, ?, ?)")                                    \
    X(DROP_LINK, "DELETE FROM links WHERE relation = ? AND number = ?")                            \
    X(PUT_TIE, "REPLACE INTO ties VALUES (?, ?)")                                                  \
    X(DROP_TIE, "DELETE FROM ties WHERE serial = ?")                                               \
    X(PUT_TIMER, "REPLACE INTO timers VALUES (?, ?, ?, ?, ?)")                                     \
    X(DROP_TIMER, "DELETE FROM timers WHERE number = ?")                                           \
    X(PUT_MEMBER,                                                                                  \
      "INSERT INTO members VALUES (?, ?, ?, ?)" UPDATING("items") ", runs = excluded.runs")        \
    X(DROP_MEMBER, "DELETE FROM members WHERE crowd = ? AND entity = ?")                           \
    X(DROP_MEMBERS, "DELETE FROM members WHERE crowd = ?")                                         \
    X(PUT_SUBTREE, "REPLACE INTO subtrees VALUES (?, ?)")                                          \
    X(DROP_SUBTREE, "DELETE FROM subtrees WHERE key = ?")

#define AS_NAME(name, sql) name,
#define AS_SQL(name, sql) sql,
typedef enum statement { STATEMENTS(AS_NAME) } statement;
static const char *const sql_of[] = {STATEMENTS(AS_SQL)};
_Static_assert(COUNT_OF(sql_of) == STATEMENT_KINDS, "each has a place");

/* In a list, a statement is one byte. Each of its arguments is one of these bytes, then for the
 * last two a number of eight bytes, and then for text that many bytes more. */
enum { NO_VALUE, NUMBER, TEXT };

typedef struct lister {
    text_buffer *to;
    error_state error; /* of the row */
    error_state *mistake;
} lister;

static void add_byte(text_buffer *to, unsigned byte) { qv__buffer_add(to, &(char){(char)byte}, 1); }

static void add_tagged(text_buffer *to, unsigned tag, uint64_t number) {
    add_byte(to, tag);
    qv__buffer_add(to, &number, sizeof number);
}

static void add_number(text_buffer *to, uint64_t number) { add_tagged(to, NUMBER, number); }

static void add_unless_zero(text_buffer *to, uint64_t number) {
    if (number) add_number(to, number);
    if (!number) add_byte(to, NO_VALUE);
}

static void add_text(text_buffer *to, const char *text) {
    add_tagged(to, TEXT, strlen(text));
    qv__buffer_put(to, text);
}

static void begin_named(text_buffer *to, statement kind, const char *name) {
    add_byte(to, kind);
    add_text(to, name);
}

static void begin_numbered(text_buffer *to, statement kind, uint64_t number) {
    add_byte(to, kind);
    add_number(to, number);
}

/* One fact's JSON, or with `count` an array of them. */
static void add_json(lister *l, const qv_fact *facts, uint32_t count, bool is_list) {
    text_buffer *to = l->to;
    add_tagged(to, TEXT, 0);
    size_t start = to->length;
    if (is_list) qv__buffer_put(to, "[");
    for (uint32_t i = 0; i < count && !to->failed && !l->error.status; i++) {
        if (i) qv__buffer_put(to, ",");
        if (!to->failed) qv__write_fact(&l->error, to, &facts[i]);
    }
    if (is_list) qv__buffer_put(to, "]");
    uint64_t length = to->length - start;
    if (!to->failed) memcpy(to->bytes + start - sizeof length, &length, sizeof length);
}

/* Something may be owned by a value that cannot be written, so one must stand in for it. */
static void add_value(lister *l, const delta_row *row, bool stands_in) {
    qv_kind kind = row->value.type->kind;
    if (stands_in) {
        add_text(l->to, kind == QV_KIND_STRUCT ? "{}" : "\"\"");
    } else {
        add_json(l, &(qv_fact){QV_FACT_VALUE, .value = row->value}, 1, false);
    }
}

static void list_value(lister *l, const delta_row *row, bool stands_in) {
    statement kind = row->is_gone ? DROP_VALUE : stands_in ? KEEP_VALUE : PUT_VALUE;
    begin_named(l->to, kind, row->value.type->name);
    add_number(l->to, row->entity);
    if (!row->is_gone) add_value(l, row, stands_in);
}

static void list_link(lister *l, const delta_row *row, bool stands_in) {
    begin_named(l->to, row->is_gone ? DROP_LINK : PUT_LINK, row->value.type->name);
    add_number(l->to, row->number);
    if (row->is_gone) return;
    add_number(l->to, row->serial);
    add_number(l->to, row->entity);
    add_number(l->to, row->target);
    add_value(l, row, stands_in);
}

static void list_type(lister *l, const delta_row *row) {
    const qv_type *type = row->value.type;
    begin_named(l->to, row->is_gone ? DROP_TYPE : PUT_TYPE, type->name);
    if (row->is_gone) {
        begin_named(l->to, type->role == QV_ROLE_RELATION ? DROP_LINKS : DROP_VALUES, type->name);
        return;
    }
    add_unless_zero(l->to, row->number);
    add_json(l, &(qv_fact){QV_FACT_TYPE, .value.type = type}, 1, false);
}

static void list_entity(lister *l, const delta_row *row) {
    begin_numbered(l->to, row->is_gone ? DROP_ENTITY : PUT_ENTITY, row->entity);
    if (row->is_gone) return;
    add_unless_zero(l->to, row->next_sibling);
    add_unless_zero(l->to, row->next_namesake);
    add_unless_zero(l->to, row->successor);
    if (row->fact_count) add_json(l, row->facts, row->fact_count, true);
    if (!row->fact_count) add_byte(l->to, NO_VALUE);
}

static void list_timer(lister *l, const delta_row *row, bool is_gone) {
    begin_numbered(l->to, is_gone ? DROP_TIMER : PUT_TIMER, row->number);
    if (is_gone) return;
    add_number(l->to, row->serial);
    add_unless_zero(l->to, row->facts->entity);
    if (row->stands_still) add_byte(l->to, NO_VALUE);
    if (!row->stands_still) add_number(l->to, row->facts->clock.id);
    add_json(l, row->facts, 1, false);
}

static void list_member(lister *l, const delta_row *row) {
    begin_named(l->to, row->is_gone ? DROP_MEMBER : PUT_MEMBER, row->name);
    add_number(l->to, row->entity);
    if (row->is_gone) return;
    add_number(l->to, !row->stands_still);
    add_json(l, row->facts, row->fact_count, true);
}

static void list_statements_of(lister *l, const delta_row *row) {
    text_buffer *to = l->to;
    switch (row->kind) {
    case ROW_TYPE: list_type(l, row); break;
    case ROW_ENTITY: list_entity(l, row); break;
    case ROW_VALUE: list_value(l, row, false); break;
    case ROW_LINK: list_link(l, row, false); break;
    case ROW_TIMER: list_timer(l, row, row->is_gone); break;
    case ROW_MEMBER: list_member(l, row); break;
    case ROW_CROWD: begin_named(to, DROP_MEMBERS, row->name); break;
    case ROW_SPARE:
        begin_numbered(to, row->is_gone ? DROP_SPARE : PUT_SPARE, row->number);
        if (!row->is_gone) add_unless_zero(to, row->entity);
        break;
    case ROW_TIE:
        begin_numbered(to, row->is_gone ? DROP_TIE : PUT_TIE, row->serial);
        if (!row->is_gone) add_json(l, row->facts, 1, false);
        break;
    case ROW_WORLD:
        begin_named(to, PUT_WORLD, row->name);
        add_json(l, row->facts, row->fact_count, true);
        break;
    case ROW_TIME:
        if (row->name) begin_named(to, PUT_TIME, row->name);
        if (!row->name) begin_numbered(to, PUT_TIME, row->number);
        add_number(to, row->serial);
        break;
    }
}

static qv_status list_row(const delta_row *row, void *user) {
    lister *l = user;
    size_t start = l->to->length;
    l->error.entity = row->entity;
    list_statements_of(l, row);
    if (l->error.status == QV_NO_MEMORY || l->to->failed) return QV_NO_MEMORY;
    if (!l->error.status) return QV_OK;

    if (!l->mistake->status) *l->mistake = l->error;
    l->error.status = QV_OK;
    l->to->length = start;
    if (row->kind == ROW_VALUE) list_value(l, row, true);
    if (row->kind == ROW_LINK) list_link(l, row, true);
    if (row->kind == ROW_TIMER) list_timer(l, row, true);
    return QV_OK;
}

void qv__list_delta(text_buffer *to, const world_delta *delta, uint32_t revision,
                    error_state *mistake) {
    for (unsigned kind = qv__delta_is_whole(delta) ? CLEAR_TYPES : CLEAR_TIMES; kind <= CLEAR_TIMES;
         kind++)
        add_byte(to, kind);
    if (qv__delta_is_whole(delta)) {
        begin_named(to, PUT_WORLD, "revision");
        add_number(to, revision);
    }
    if (qv__describe_delta(delta, list_row, &(lister){.to = to, .mistake = mistake}))
        to->failed = true;
}

void qv__list_subtree_change(text_buffer *to, const char *key, const char *text) {
    begin_named(to, text ? PUT_SUBTREE : DROP_SUBTREE, key);
    if (text) add_text(to, text);
}

static int bind_next(sqlite3_stmt *s, int position, const char **at) {
    char tag = *(*at)++;
    if (tag == NO_VALUE) return sqlite3_bind_null(s, position);
    uint64_t number;
    memcpy(&number, *at, sizeof number);
    *at += sizeof number;
    if (tag == NUMBER) return sqlite3_bind_int64(s, position, (int64_t)number);
    *at += number;
    return sqlite3_bind_text64(s, position, *at - number, number, SQLITE_STATIC, SQLITE_UTF8);
}

bool qv__run_statements(connection *c, prepared_statements *prepared, const text_buffer *all,
                        error_state *err) {
    for (size_t done = 0; done < all->length && !err->status;) {
        const char *at = all->bytes + done;
        unsigned char kind = (unsigned char)*at++;
        sqlite3_stmt **s = &prepared->by_kind[kind];
        int result = *s ? SQLITE_OK : sqlite3_prepare_v2(c->sql, sql_of[kind], -1, s, NULL);
        for (int i = 1; result == SQLITE_OK && i <= sqlite3_bind_parameter_count(*s); i++)
            result = bind_next(*s, i, &at);
        if (result == SQLITE_OK) result = sqlite3_step(*s);
        if (result != SQLITE_DONE) qv__check_sql(c, result, "write", err);
        sqlite3_reset(*s);
        done = (size_t)(at - all->bytes);
    }
    return !err->status;
}

void qv__finalize_statements(prepared_statements *prepared) {
    for (size_t i = 0; i < STATEMENT_KINDS; i++) sqlite3_finalize(prepared->by_kind[i]);
    *prepared = (prepared_statements){0};
}
