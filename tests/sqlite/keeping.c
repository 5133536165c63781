/* What a database keeps, when it writes, and how a changed program opens it. */
#include <jansson.h>
#include <poll.h>
#include <quiver/reflect.h>
#include <string.h>
#include <sys/stat.h>

#include "internal_storage.h"
#include "sqlite/fixture.h"

static qv_entity spawn_ann(qv_world *w) {
    return qv_spawn_with(w, qv_value_of(qv_name, {"ann"}), qv_value_of(Purse, {30}));
}

static int gold_of_ann(qv_world *w) { return qv_get(w, qv_find(w, "ann"), Purse)->gold; }

static const char *file_with_ann(void) {
    const char *path = fresh_path();
    qv_world *w = open_game();
    assert_true(qv_database_is_new(open_database(w, path)));
    qv_entity ann = spawn_ann(w);
    qv_timer_start(w, .after = 10, .event = qv_value_of(Gift, {5}), .target = ann);
    pass(w, 4);
    close_world(w);
    return path;
}

TEST(a_world_goes_on_from_where_it_was_destroyed) {
    const char *path = file_with_ann();
    qv_world *w = open_game();
    assert_false(qv_database_is_new(open_database(w, path)));
    assert_time(qv_now(w), 4);
    pass(w, 5.5);
    assert_int_equal(gold_of_ann(w), 30);
    pass(w, 0.5);
    assert_int_equal(gold_of_ann(w), 35);
    close_world(w);

    struct stat info;
    assert_int_equal(stat(path, &info), 0);
    assert_int_equal(info.st_mode & 0777, 0600);
}

TEST(a_change_is_written_though_nothing_waits_for_it) {
    const char *path = fresh_path();
    qv_world *w = open_game();
    qv_database *db = qv_database_open(w, path, .interval = 0.001);
    await_stored(w, db);
    for (int gold = 1; gold <= 2; gold++) {
        qv_set(w, QV_WORLD, Purse, {gold});
        while (*sql(path, "SELECT value ->> 'gold' FROM components") != '0' + gold) {
            struct pollfd woken = {.fd = qv_loop_fd(w), .events = POLLIN};
            assert_true(qv_loop_timeout(w) == 0 || poll(&woken, 1, 60000) == 1);
            pass(w, 0);
        }
    }
    close_world(w);
}

/* The triggers count the rows that SQLite is asked to write. */
TEST(a_transaction_has_only_what_changed) {
    const char *path = file_with_ann();
    sql(path,
        "CREATE TABLE log (name);"
        "CREATE TRIGGER a BEFORE INSERT ON components BEGIN INSERT INTO log VALUES ('value'); END;"
        "CREATE TRIGGER b BEFORE INSERT ON entities BEGIN INSERT INTO log VALUES ('entity'); END;"
        "CREATE TRIGGER c BEFORE INSERT ON links BEGIN INSERT INTO log VALUES ('link'); END;"
        "CREATE TRIGGER d BEFORE INSERT ON timers BEGIN INSERT INTO log VALUES ('timer'); END;"
        "CREATE TRIGGER e BEFORE INSERT ON ties BEGIN INSERT INTO log VALUES ('tie'); END;"
        "CREATE TRIGGER f BEFORE INSERT ON members BEGIN INSERT INTO log VALUES ('member'); END");
    qv_world *w = open_game();
    qv_database *db = open_database(w, path);
    qv_entity ann = qv_find(w, "ann"), last = QV_NONE;
    for (int i = 0; i <= 500; i++) {
        if (i == 500) {
            await_stored(w, db);
            assert_string_equal(sql(path, "SELECT count(*) > 3000 FROM log"), "1");
            pass(w, 1);
        }
        last = qv_spawn_with(w, qv_value_of(Purse), qv_value_of(qv_parent, {ann}));
        qv_link(w, ann, last, Trust);
        qv_tie(w, last, qv_owned_by(ann));
        qv_timer_start(w, .after = 99, .event = qv_value_of(Gift), .owner = qv_owned_by(ann));
        qv_crowd_attach(qv_find_crowd(w, "guards"), last, NULL);
    }
    await_stored(w, db);

    /* The last child's row changes too, and the crowd has the timer that steps it. */
    assert_string_equal(sql(path, "SELECT name, count(*) FROM (SELECT name FROM log ORDER BY rowid"
                                  " DESC LIMIT 9) GROUP BY name"),
                        "entity|2 link|1 member|1 tie|1 timer|2 value|2");
    assert_string_equal(
        sql(path, "SELECT count(*) FROM log WHERE name IN ('link', 'tie', 'member')"), "1503");
    assert_string_equal(sql(path, "SELECT count(*) FROM log WHERE name = 'value'"), "1004");
    close_world(w);
}

static void note_stored(qv_world *w, stored_waiter *waiter, qv_status status) {
    note("%s", qv_status_name(status));
}

static void note_rows(qv_world *w, const qv_database_answer *answer, void *path) {
    note("%s", sql(path, "SELECT value FROM components WHERE type = 'Purse'"));
}

typedef struct {
    qv_database *database;
    const char *path;
} waiting;

OBSERVER(wait_early) {
    const waiting *it = user;
    qv_database_wait(it->database, .done = note_rows, .user = (void *)it->path);
}

TEST(a_wait_covers_the_rest_of_its_tree) {
    waiting it = {.path = fresh_path()};
    qv_world *w = open_game();
    stored_waiter waiter = {.run = note_stored};
    assert_false(qv__wait_until_stored(w, &waiter));
    it.database = open_database(w, it.path);
    qv_observe(w, .on = {qv_on_event(Gift)}, .run = wait_early, .user = &it, .priority = 1);
    qv_emit(w, spawn_ann(w), Gift, {5});
    assert_true(qv__wait_until_stored(w, &waiter));
    qv_database_request cancelled = qv_database_wait(it.database, .done = note_answer);
    assert_ok(qv_database_cancel(it.database, cancelled));
    assert_log("");
    await_stored(w, it.database);
    assert_log("{\"gold\":35} QV_OK");

    assert_true(qv__wait_until_stored(w, &waiter));
    close_world(w);
    assert_log("QV_OK");
}

OBSERVER(destroy_world) { qv_world_destroy(w); }

TEST(a_world_that_is_destroyed_in_a_tree_stores_none_of_that) {
    const char *path = file_with_ann();
    qv_world *w = open_game();
    qv_database *db = open_database(w, path);
    qv_observe(w, .on = {qv_on_change(Purse)}, .run = destroy_world);
    qv_database_wait(db, .done = note_answer);
    assert_status(qv_emit(w, qv_find(w, "ann"), Gift, {5}), QV_CLOSED);
    assert_error("in the middle of a tree");
    assert_log("QV_MISUSE");
    assert_string_equal(sql(path, "SELECT value FROM components WHERE type = 'Purse'"),
                        "{\"gold\":30}");
}

static void destroy_on_answer(qv_world *w, const qv_database_answer *answer, void *user) {
    qv_set(w, QV_WORLD, Haste);
    qv_world_destroy(w);
}

TEST(an_answer_may_destroy_the_world) {
    const char *path = fresh_path();
    qv_world *w = open_game();
    qv_database *db = open_database(w, path);
    qv_database_wait(db, .done = destroy_on_answer);
    qv_database_wait(db, .done = note_answer, .release = say_released, .user = "user");
    assert_status(qv_database_sync(db, NULL), QV_CLOSED);
    assert_log("QV_OK released:user");
    assert_string_equal(sql(path, "SELECT type FROM components"), "Haste");
}

static qv_world *open_bare_world(void) {
    qv_world *w = open_world();
    qv_loop_open(w, .manual_clock = true);
    return w;
}

TEST(the_data_of_unknown_types_is_left_whole) {
    const char *path = file_with_ann();
    qv_world *w = open_bare_world();
    qv_database *db = open_database(w, path);
    assert_error("this program has no Purse, so its data is kept");
    qv_database_put_away(db, "ann", qv_find(w, "ann"));
    assert_ok(qv_database_close(db, NULL));
    close_world(w);

    w = open_bare_world();
    db = open_database(w, path);
    qv_database_fetch(db, "ann");
    assert_ok(qv_database_close(db, NULL));
    assert_error("this program has no Gift");
    close_world(w);

    w = open_game();
    open_database(w, path);
    pass(w, 6);
    assert_int_equal(gold_of_ann(w), 35);
    close_world(w);
}

TEST(a_type_that_is_registered_too_late_cannot_write_over_the_files) {
    const char *path = file_with_ann();
    qv_world *w = open_bare_world();
    qv_database *db = open_database(w, path);
    take_errors();
    qv_set(w, qv_find(w, "ann"), Purse, {0});
    assert_ok(qv_database_sync(db, NULL));
    assert_error("register this one before the database is opened");
    assert_string_equal(sql(path, "SELECT value ->> 'gold' FROM components WHERE type = 'Purse'"),
                        "30");
    close_world(w);
}

static bool to_silver(qv_migration *m, void *user) {
    json_t *gold = strcmp(m->type, "Purse") == 0 ? json_object_get(m->value, "gold") : NULL;
    return !gold || json_integer_set(gold, 10 * json_integer_value(gold)) == 0;
}

TEST(the_world_and_its_subtrees_are_migrated_once) {
    const char *path = file_with_ann();
    qv_world *w = open_game();
    qv_database *db = open_database(w, path);
    qv_database_put_away(db, "bob", qv_spawn_with(w, qv_value_of(Purse, {7})));
    assert_ok(qv_database_close(db, NULL));
    close_world(w);

    for (int run = 0; run < 2; run++) {
        w = open_game();
        db = open_database(w, path, .revision = 1, .migrate = to_silver);
        if (run == 1) qv_database_fetch(db, "bob");
        assert_ok(qv_database_close(db, NULL));
        close_world(w);
    }
    assert_string_equal(sql(path, "SELECT value ->> 'gold' FROM components WHERE type = 'Purse'"),
                        "300 70");
    w = open_game();
    assert_null(open_database(w, path));
    assert_error("it is of revision 1");
    close_world(w);
}

TEST(an_unknown_field_refuses_the_file_unless_it_is_dropped) {
    const char *path = file_with_ann();
    sql(path, "UPDATE components SET value = json_set(value, '$.gems', 2) WHERE type = 'Purse'");
    qv_world *w = open_game();
    assert_null(open_database(w, path));
    assert_error("entity 2: Purse.gems: this program has no place for it");
    assert_non_null(open_database(w, path, .drop = QV_NAMES("Purse.gems", "Haste")));
    assert_int_equal(gold_of_ann(w), 30);
    close_world(w);
}

static void explode(qv_world *w, const qv_timer_call *call, void *user) {}

OBSERVER(light_fuse) {
    qv_timer_start(w, .after = 3, .run = explode, .transient = true);
    qv_timer_start(w, .after = 3, .run = explode);
    note("lit");
    qv_observe(w, .on = {qv_on_add(Haste)}, .run = say, .user = "late");
}

typedef struct {
    char code[4];
} Badge, Secret;
static QV_COMPONENT(Badge, QV_FIELDS(code));
static QV_COMPONENT(Secret);

static void give_gift(qv_world *w, void *to) { qv_emit(w, *(qv_entity *)to, Gift); }

TEST(what_would_refuse_a_save_is_reported_once_as_it_begins_and_drops_no_trial) {
    const char *path = fresh_path();
    qv_world *w = open_game();
    qv_database *db = open_database(w, path);
    qv_observe(w, .on = {qv_on_event(Gift)}, .run = light_fuse);
    qv_entity ann = spawn_ann(w);
    assert_ok(qv_try(w, .run = give_gift, .user = &ann));
    const char *errors = take_errors();
    assert_contains(errors, "the timer explode at", __FILE__, __LINE__);
    assert_contains(errors, "the observer say at", __FILE__, __LINE__);
    qv_emit(w, ann, Gift);
    assert_string_equal(take_errors(), "");

    qv_set(w, ann, Secret);
    qv_set(w, ann, Badge, {{'f', 'u', 'l', 'l'}});
    qv_remove_after(w, ann, 5, Badge);
    qv_remove_after(w, ann, 5, Secret);
    assert_ok(qv_database_close(db, NULL));
    errors = take_errors();
    assert_contains(errors, "Secret lists no fields", __FILE__, __LINE__);
    assert_contains(errors, "Badge.code: the text fills its array", __FILE__, __LINE__);
    close_world(w);

    w = open_game();
    qv_register(w, Badge);
    assert_non_null(open_database(w, path));
    assert_int_equal(gold_of_ann(w), 30);
    close_world(w);
}
