/* Full and slow disks, other writers, files that cannot be used, and kills. */
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sqlite/fixture.h"

#define GOLD "SELECT sum(value ->> 'gold') FROM components WHERE type = 'Purse'"

static void lift_limit(void) { limit_file_size(0); }

TEST(a_full_disk_is_reported_once_and_holds_changes_back_in_bounded_memory) {
    const char *path = fresh_path();
    qv_world *w = open_game();
    qv_database *db = qv_database_open(w, path, .interval = 1e-6);
    qv_set(w, QV_WORLD, Purse, {1});
    qv_entity hero = qv_spawn_with(w, qv_value_of(Hero, {.motto = "first"}));
    assert_ok(qv_database_sync(db, NULL));

    after_test = lift_limit;
    limit_file_size(1);
    qv_set(w, QV_WORLD, Purse, {2});
    qv_database_wait(db, .done = note_answer);
    qv_status status = qv_database_sync(db, NULL);
    long blocks = 0;
    for (int i = 0; i < 300; i++) {
        qv_set(w, hero, Hero, {.motto = "later"});
        qv_despawn(w, qv_spawn_with(w, qv_value_of(Purse)));
        qv_loop_step(w, NULL);
        if (i == 10) blocks = memory.live;
    }
    qv_fault fault;
    qv_status while_full = qv_database_status(db, &fault);
    lift_limit();
    assert_true(status == QV_SYSTEM && while_full == QV_SYSTEM && memory.live == blocks);
    assert_contains(fault.text, "cannot write it", __FILE__, __LINE__);
    const char *errors = take_errors();
    assert_true(strstr(errors, "cannot write it") && strchr(errors, '\n') == strrchr(errors, '\n'));
    assert_log("");

    assert_ok(qv_database_sync(db, NULL));
    assert_ok(qv_database_status(db, NULL));
    assert_log("QV_OK");
    assert_holds(path, w);
    close_world(w);
}

TEST(closing_on_a_full_disk_says_so_and_keeps_what_was_acknowledged) {
    const char *path = fresh_path();
    qv_world *w = open_game();
    qv_database *db = open_database(w, path);
    qv_set(w, QV_WORLD, Purse, {1});
    assert_ok(qv_database_sync(db, NULL));
    after_test = lift_limit;
    limit_file_size(1);
    qv_set(w, QV_WORLD, Purse, {2});
    qv_database_wait(db, .done = note_answer);
    qv_world_destroy(w);
    lift_limit();
    assert_error("cannot write it");
    assert_log("QV_SYSTEM");
    assert_string_equal(sql(path, GOLD), "1");
}

TEST(a_slow_transaction_is_reported) {
    qv_world *w = open_game();
    qv_database *db = open_database(w, fresh_path(), .slow_after = 1e-9);
    await_stored(w, db);
    assert_error("the disk is slow");
    qv_database_close(db, NULL);
    take_errors();
    close_world(w);
}

TEST(a_second_world_is_refused_until_the_first_has_closed) {
    const char *path = fresh_path();
    qv_world *w = open_game(), *second = open_second_game();
    qv_database *db = open_database(w, path);
    assert_null(open_database(w, fresh_path()));
    assert_error("has a database already");
    assert_null(open_database(second, path));
    assert_status(qv_last_status(second), QV_FULL);
    assert_error("something else is writing it");
    qv_set(w, QV_WORLD, Purse, {1});
    assert_ok(qv_database_close(db, NULL));
    assert_non_null(open_database(second, path));
    assert_true(qv_has(second, QV_WORLD, Purse));
    qv_world_destroy(second);
    close_world(w);
}

TEST(a_reader_holds_nothing_up_and_another_writer_is_reported) {
    const char *path = fresh_path();
    qv_world *w = open_game();
    qv_database *db = open_database(w, path);
    qv_set(w, QV_WORLD, Purse, {1});
    await_stored(w, db);
    sqlite3 *shell;
    sqlite3_open(path, &shell);
    assert_int_equal(sqlite3_exec(shell, "BEGIN;" GOLD, NULL, NULL, NULL), SQLITE_OK);
    qv_set(w, QV_WORLD, Purse, {2});
    assert_ok(qv_database_sync(db, NULL));

    assert_int_equal(sqlite3_exec(shell, "COMMIT; BEGIN; DELETE FROM components", NULL, NULL, NULL),
                     SQLITE_OK);
    assert_status(qv_database_sync(db, NULL), QV_SYSTEM);
    assert_error("another program has locked it");
    assert_int_equal(sqlite3_exec(shell, "COMMIT", NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(shell);
    assert_ok(qv_database_sync(db, NULL));
    assert_error("another program has changed it");
    assert_string_equal(sql(path, GOLD), "2");

    unlink(path);
    assert_status(qv_database_close(db, NULL), QV_SYSTEM);
    assert_error("it has been deleted");
    close_world(w);
}

static size_t read_bytes(const char *path, char *bytes, size_t size) {
    FILE *file = fopen(path, "r");
    size_t length = fread(bytes, 1, size, file);
    fclose(file);
    return length;
}

static void assert_refused(const char *path, const char *why) {
    static char before[1 << 17], after[sizeof before];
    size_t length = read_bytes(path, before, sizeof before);
    qv_world *w = open_game();
    assert_null(open_database(w, path));
    assert_status(qv_last_status(w), QV_INVALID);
    assert_error(why);
    assert_int_equal(qv_count(w, Purse), 0);
    close_world(w);
    assert_int_equal(read_bytes(path, after, sizeof after), length);
    assert_memory_equal(before, after, length);
}

static const char *file_after(const char *statements) {
    const char *path = fresh_path();
    qv_world *w = open_game();
    qv_spawn_with(w, qv_value_of(Purse));
    open_database(w, path);
    close_world(w);
    sql(path, statements);
    return path;
}

TEST(a_file_that_cannot_be_used_is_refused_and_left_as_it_is) {
    assert_refused(file_after("PRAGMA user_version = 2"),
                   "version 2, and this library reads up to 1");
    assert_refused(file_after("PRAGMA application_id = 7"), "not a Quiver database");
    assert_refused(file_after("DROP TABLE timers"), "it is damaged (no such table: timers)");
    assert_refused(file_after("UPDATE components SET value = '{'"), "Purse");
    assert_refused(file_after("DELETE FROM entities WHERE id = 2"), "not among the entities");

    static char bytes[1 << 17];
    const char *path = file_after("");
    size_t length = read_bytes(path, bytes, sizeof bytes);
    memset(bytes + length - 4096, 0xAB, 4096);
    write_file(path, bytes, length);
    assert_refused(path, "it is damaged");
    write_file(path, bytes, length / 2);
    assert_refused(path, "it is damaged");
    write_file(path, "These are my notes, and no database at all.", 43);
    assert_refused(path, "not a Quiver database");

    qv_world *w = open_game();
    assert_null(open_database(w, "/nonexistent/world.db"));
    assert_error("cannot make it");
    close_world(w);
}

enum { TRADERS = 8, EACH = 100 };

static void acknowledge(qv_world *w, const qv_database_answer *answer, void *trade) {
    progress(*(int *)trade);
    free(trade);
}

static void fetch_trader(qv_database *db) { qv_database_fetch(db, "away", .done = note_answer); }

typedef struct market {
    qv_database *database;
    uint64_t seed;
    qv_entity pair[2];
    uint32_t seen;
} market;

ROWS(pick_pair) {
    market *m = user;
    for (size_t i = 0; i < rows->count; i++) {
        uint32_t place = m->seen < 2 ? m->seen : random_below(&m->seed, m->seen + 1);
        if (place < 2) m->pair[place] = qv_row_entity(rows, i);
        m->seen++;
    }
}

/* The other half of each trade is the rule's, later in the tree. */
static void trade(qv_world *w, const qv_timer_call *call, void *user) {
    market *m = user;
    m->seen = 0;
    qv_query(w, .terms = {qv_reads(Purse)}, .run = pick_pair, .user = m);
    qv_edit(w, m->pair[0], Purse)->gold -= 3;
    qv_emit(w, m->pair[1], Gift, {3});
    int number = (int)++qv_edit(w, QV_WORLD, Hero)->size;
    if (number % 5 == 0 && qv_database_has(m->database, "away")) {
        fetch_trader(m->database);
    } else if (number % 5 == 0) {
        qv_database_put_away(m->database, "away", m->pair[0], .done = note_answer);
    }
    take_log();
    int *kept = malloc(sizeof *kept);
    *kept = number;
    qv_database_wait(m->database, .done = acknowledge, .user = kept);
}

static void trade_for_ever(const char *path) {
    qv_world *w = open_world();
    set_up_game(w);
    qv_set(w, QV_WORLD, Hero);
    for (int i = 0; i < TRADERS; i++) qv_spawn_with(w, qv_value_of(Purse, {EACH}));
    market m = {.database = qv_database_open(w, path), .seed = 1};
    qv_timer_start(w, .every = QV_MS(1), .run = trade, .user = &m);
    qv_loop_run(w);
}

TEST(a_kill_at_any_moment_shows_no_half_trade_and_loses_none_that_was_acknowledged) {
    const char *path = fresh_path();
    uint64_t seed = 1;
    for (int kills = 0; kills < 10; kills++) {
        int acknowledged = kill_after(trade_for_ever, path, random_below(&seed, 30000));
        assert_true(strtol(sql(path, "SELECT value ->> 'size' FROM components WHERE type = 'Hero'"),
                           NULL, 10) >= acknowledged);
        assert_string_equal(sql(path, "SELECT (" GOLD
                                      ") + total(snapshot ->> '$.components[0].values[0][1].gold')"
                                      " FROM subtrees"),
                            "800.0");
    }
}
