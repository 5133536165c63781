#include "sqlite/fixture.h"

#include <inttypes.h>
#include <jansson.h>
#include <poll.h>
#include <quiver/reflect.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    int rounds;
} Patrol;

QV_COMPONENT(Purse, QV_FIELDS(gold));
QV_COMPONENT(Hero, QV_FIELDS(motto, QV_ENTITY(friend), size));
QV_EVENT(Gift, QV_FIELDS(gold));
QV_RELATION(Trust, QV_FIELDS(gold));
QV_STATE(Phase, QV_CONSTANTS(QV_CONSTANT(DAY), QV_CONSTANT(NIGHT)));
QV_STATE(Mood, QV_CONSTANTS(QV_CONSTANT(DAY), QV_CONSTANT(NIGHT)));
QV_TAG(Haste);
static QV_DATA(Patrol, QV_FIELDS(rounds));

OBSERVER(take_gift) {
    Purse *purse = qv_try_edit(w, n->entity, Purse);
    if (purse) purse->gold += qv_payload(n, Gift)->gold;
}

static void walk(qv_machine *m, void *data, void *user) { ((Patrol *)data)->rounds++; }

void set_up_game(qv_world *w) {
    qv_register(w, Purse, Hero, Trust, Phase, Mood, Haste);
    qv_observe(w, .on = {qv_on_event(Gift)}, .run = take_gift);
    qv_tick_start(w, .rate = 2);
    qv_chart *chart =
        qv_chart_create(.name = "guards",
                        QV_STATES(
                            {.name = "alive", .parallel = true}, {.name = "job", .parent = "alive"},
                            {.name = "duty", .parent = "job"}, {.name = "rest", .parent = "duty"},
                            {.name = "walk", .parent = "duty", .update = walk},
                            {.name = "party", .parent = "job"},
                            {.name = "hands", .parent = "alive"},
                            {.name = "empty", .parent = "hands"},
                            {.name = "full", .parent = "hands", .defers = QV_TYPES(Gift)}),
                        QV_TRANSITIONS({.from = "rest", .to = "walk", .seconds = 3},
                                       {.from = "walk", .to = "rest", .seconds = 0.5},
                                       {.from = "duty", .to = "party", .seconds = 9},
                                       {.from = "empty", .to = "full", .event = qv_type_of(Gift)},
                                       {.from = "full", .to = "empty", .seconds = 2},
                                       {.from = "party", .to = "duty", .event = qv_type_of(Gift)}));
    qv_crowd_create(chart, .world = w, .rate = 4, .data_type = qv_type_of(Patrol), .history = 2);
    qv_chart_release(chart);
}

qv_world *open_game(void) {
    qv_world *w = open_world();
    qv_loop_open(w, .manual_clock = true);
    set_up_game(w);
    return w;
}

qv_world *open_second_game(void) {
    long of_first = memory.live;
    qv_world *w = open_game();
    memory.live += of_first;
    return w;
}

void pass(qv_world *w, qv_time seconds) {
    assert_ok(qv_clock_advance(w, seconds));
    assert_ok(qv_loop_step(w, NULL));
}

static void set_flag(qv_world *w, const qv_database_answer *answer, void *flag) {
    assert_ok(answer->status);
    *(bool *)flag = true;
}

void await_stored(qv_world *w, qv_database *db) {
    bool is_stored = false;
    assert_true(qv_database_wait(db, .done = set_flag, .user = &is_stored).id);
    for (qv_time timeout; qv_loop_step(w, &timeout), !is_stored;) {
        struct pollfd woken = {.fd = qv_loop_fd(w), .events = POLLIN};
        assert_true(timeout == 0 || poll(&woken, 1, 60000) == 1);
    }
}

void note_answer(qv_world *w, const qv_database_answer *answer, void *user) {
    note("%s", qv_status_name(answer->status));
    if (answer->key) note("%s", answer->key);
    if (qv_name_of(w, answer->entity)) note("%s", qv_name_of(w, answer->entity));
}

static int add_row(void *file, int count, char **columns, char **names) {
    for (int i = 0; i < count; i++)
        fprintf(file, "%s%s", i ? "|" : ftell(file) ? " " : "", columns[i] ? columns[i] : "");
    return 0;
}

const char *sql(const char *path, const char *statements) {
    static char rows[4096];
    sqlite3 *connection;
    FILE *file = fmemopen(rows, sizeof rows, "w");
    rows[0] = '\0';
    assert_int_equal(sqlite3_open(path, &connection), SQLITE_OK);
    if (sqlite3_exec(connection, statements, add_row, file, NULL) != SQLITE_OK)
        fail_msg("%s", sqlite3_errmsg(connection));
    sqlite3_close(connection);
    fclose(file);
    return rows;
}

enum { MOST_LINES = 2048, LINE = 400 };

typedef struct listing {
    qv_world *world;
    size_t count, timers;
    char lines[MOST_LINES][LINE];
} listing;

static const char *or_dash(const char *text) { return text ? text : "-"; }

/* Timers keep their order. The checksum has that of siblings and links. */
static qv_status list_fact(const qv_fact *f, void *user) {
    listing *l = user;
    const qv_type *type = f->value.type;
    bool is_order = f->kind == QV_FACT_PLACE && type->role != QV_ROLE_STATE;
    is_order |= f->kind == QV_FACT_DETAIL && strcmp(f->key, "due") == 0;
    if (is_order || f->kind == QV_FACT_PAGE || f->kind == QV_FACT_RUN) return QV_OK;
    char value[LINE / 4] = "";
    json_t *json = f->value.data ? qv_to_json(l->world, f->value) : json_null();
    json_dumpb(json, value, sizeof value - 1, JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(json);
    uint64_t number = f->kind == QV_FACT_TIMER || f->kind == QV_FACT_TYPE ? l->timers++ : f->number;
    if (f->kind == QV_FACT_VALUE && type == qv_type_of(qv_name))
        number = qv_find(l->world, ((const qv_name *)f->value.data)->text);
    assert_true(l->count < MOST_LINES);
    snprintf(l->lines[l->count++], LINE,
             "%d %" PRIu64 " %" PRIu64 " %.20s %s by %d %" PRIu64 " at %" PRId64 " %" PRId64
             " %d %.20s %.20s %" PRIu64 " %" PRIu64 " %g",
             f->kind, f->entity, f->target, type ? type->name : "-", value, f->owner.kind,
             f->owner.id, f->exact_time, f->exact_every, f->paused, or_dash(f->state),
             or_dash(f->key), number, f->clock.id, f->rate);
    return QV_OK;
}

static int compare_lines(const void *a, const void *b) { return strcmp(a, b); }

static uint64_t list_world(qv_world *w, listing *l) {
    uint64_t sum;
    l->world = w;
    l->count = l->timers = 0;
    assert_ok(qv_describe(w, QV_WORLD, NULL, list_fact, l));
    qsort(l->lines, l->count, LINE, compare_lines);
    assert_ok(qv_checksum(w, NULL, &sum));
    return sum;
}

void assert_holds(const char *path, qv_world *w) {
    static listing wanted, found;
    char copy[320], statement[400];
    snprintf(copy, sizeof copy, "%s.copy", path);
    snprintf(statement, sizeof statement, "PRAGMA synchronous = OFF; VACUUM INTO '%s'", copy);
    unlink(copy);
    sql(path, statement);
    qv_world *other = open_second_game();
    assert_non_null(open_database(other, copy));
    uint64_t sums[] = {list_world(w, &wanted), list_world(other, &found)};
    for (size_t i = 0; i < wanted.count && i < found.count; i++)
        assert_string_equal(found.lines[i], wanted.lines[i]);
    assert_int_equal(found.count, wanted.count);
    assert_int_equal(sums[1], sums[0]);
    qv_world_destroy(other);
}
