/* Putting subtrees away and fetching them. */
#include <stdlib.h>
#include <string.h>

#include "sqlite/fixture.h"

static qv_entity spawn_player(qv_world *w, const char *name) {
    qv_entity e = qv_spawn_with(w, qv_value_of(qv_name, {name}), qv_value_of(Purse, {30}));
    qv_entity dog = qv_spawn_with(w, qv_value_of(qv_parent, {e}), qv_value_of(Hero, {.friend = e}));
    qv_link(w, e, dog, Trust, {1});
    return e;
}

TEST(a_subtree_returns_with_new_ids_frozen_timers_and_no_outside_links) {
    const char *path = fresh_path();
    qv_world *w = open_game();
    qv_database *db = open_database(w, path);
    qv_entity ann = spawn_player(w, "ann"), bob = spawn_player(w, "bob");
    qv_link(w, ann, bob, Trust);
    qv_link(w, bob, ann, Trust);
    qv_set(w, ann, Hero, {.friend = bob});
    qv_timer_start(w, .after = 3, .event = qv_value_of(Gift, {5}), .target = ann);
    pass(w, 1);
    qv_observe(w, .on = {qv_on_dying()}, .without = QV_TYPES(qv_put_away), .run = say,
               .user = "died");
    qv_database_put_away(db, "Ann's", ann, .done = note_answer);
    assert_true(qv_alive(w, ann));
    await_stored(w, db);
    assert_false(qv_alive(w, ann));
    pass(w, 100);
    close_world(w);
    assert_log("QV_OK Ann's");

    w = open_game();
    db = open_database(w, path);
    assert_true(qv_database_has(db, "Ann's") && !qv_find(w, "ann"));
    qv_database_fetch(db, "Ann's", .parent = bob, .done = note_answer);
    assert_ok(qv_database_sync(db, NULL));
    assert_log("QV_OK Ann's ann");
    qv_entity back = qv_find(w, "ann"), dog = qv_first_child(w, back);
    assert_true(back != ann && qv_parent_of(w, back) == bob && !qv_has(w, back, qv_put_away));
    assert_true(qv_get(w, dog, Hero)->friend == back && !qv_get(w, back, Hero)->friend);
    assert_true(qv_count_targets(w, back, Trust) == 1 && qv_linked(w, back, dog, Trust));
    assert_int_equal(qv_count_sources(w, back, Trust), 0);
    pass(w, 1.5);
    assert_int_equal(qv_get(w, back, Purse)->gold, 30);
    pass(w, 0.5);
    assert_int_equal(qv_get(w, back, Purse)->gold, 35);
    assert_string_equal(sql(path, "SELECT count(*) FROM subtrees"), "0");
    close_world(w);
}

TEST(a_subtree_is_never_doubled_or_written_over) {
    qv_world *w = open_game();
    qv_database *db = open_database(w, fresh_path());
    qv_entity bob = spawn_player(w, "bob");
    qv_database_fetch(db, "key", .done = note_answer);
    qv_database_put_away(db, "key", spawn_player(w, "ann"));
    qv_database_put_away(db, "key", bob, .done = note_answer);
    qv_database_fetch(db, "key", .done = note_answer);
    qv_database_fetch(db, "key", .done = note_answer);
    assert_ok(qv_database_sync(db, NULL));
    assert_log("QV_ABSENT key QV_FULL key QV_OK key ann QV_ABSENT key");
    assert_true(qv_alive(w, bob) && qv_count(w, Purse) == 2);
    close_world(w);
}

static void put_away_now(qv_world *w, qv_database *db, const char *name) {
    qv_database_put_away(db, name, qv_find(w, name));
    assert_ok(qv_database_sync(db, NULL));
}

static void fetch_now(qv_database *db, const char *name) {
    qv_database_fetch(db, name);
    assert_ok(qv_database_sync(db, NULL));
}

static void assert_load_is_refused(qv_world *w, const char *text) {
    assert_int_equal(qv_load(w, NULL, .text = text), QV_INVALID);
    assert_error("has other entities put away");
}

TEST(a_load_that_would_double_or_lose_a_subtree_is_refused) {
    const char *path = fresh_path();
    qv_world *w = open_game();
    qv_database *db = open_database(w, path);
    spawn_player(w, "ann");
    char *while_present = qv_save_text(w, QV_WORLD);
    qv_image *image = qv_image_capture(w, QV_WORLD, NULL);
    put_away_now(w, db, "ann");
    char *while_away = qv_save_text(w, QV_WORLD);
    assert_load_is_refused(w, while_present);
    qv_fault fault;
    assert_int_equal(qv_image_restore(image, NULL, &fault), QV_INVALID);
    qv_image_destroy(image);
    assert_ok(qv_load(w, NULL, .text = while_away));
    close_world(w);

    w = open_game();
    db = open_database(w, path);
    assert_load_is_refused(w, while_present);
    assert_ok(qv_load(w, NULL, .text = while_away));
    fetch_now(db, "ann");
    assert_load_is_refused(w, while_away);
    assert_ok(qv_load(w, NULL, .text = while_present));
    assert_true(qv_count(w, Purse) == 1 && !qv_database_has(db, "ann"));

    qv_set(w, qv_find(w, "ann"), Purse, {1000});
    put_away_now(w, db, "ann");
    assert_load_is_refused(w, while_away);
    close_world(w);

    w = open_game();
    assert_ok(qv_load(w, NULL, .text = while_away));
    close_world(w);
    w = open_game();
    open_database(w, fresh_path());
    assert_load_is_refused(w, while_away);
    close_world(w);
    free(while_present);
    free(while_away);
}

TEST(the_sum_follows_the_file_even_if_that_was_edited) {
    const char *path = fresh_path();
    qv_world *w = open_game();
    qv_database *db = open_database(w, path);
    spawn_player(w, "ann");
    char *while_present = qv_save_text(w, QV_WORLD);
    put_away_now(w, db, "ann");
    close_world(w);
    sql(path, "DELETE FROM subtrees");

    w = open_game();
    await_stored(w, open_database(w, path));
    assert_ok(qv_load(w, NULL, .text = while_present));
    assert_int_equal(qv_count(w, Purse), 1);
    close_world(w);
    free(while_present);
}

TEST(a_request_never_takes_the_entity_of_another_run_that_has_its_id) {
    qv_world *w = open_game();
    qv_entity bob = spawn_player(w, "bob");
    char *other_run = qv_save_text(w, QV_WORLD);
    close_world(w);

    w = open_game();
    qv_database *db = open_database(w, fresh_path());
    qv_entity ann = spawn_player(w, "ann");
    assert_true(ann == bob);
    qv_database_put_away(db, "ann", ann, .done = note_answer);
    assert_ok(qv_load(w, NULL, .text = other_run));
    assert_ok(qv_database_sync(db, NULL));
    assert_log("QV_GONE ann");
    assert_true(qv_alive(w, bob) && !qv_database_has(db, "ann"));
    close_world(w);
    free(other_run);
}

static void never(qv_world *w, const qv_timer_call *call, void *user) {}

TEST(a_request_that_fails_or_is_cancelled_leaves_the_subtree_where_it_is) {
    const char *path = fresh_path();
    qv_world *w = open_game();
    qv_database *db = open_database(w, path);
    qv_entity ann = spawn_player(w, "ann"), client = qv_spawn(w);
    qv_timer fuse = qv_timer_start(w, .after = 5, .run = never, .target = ann);
    qv_database_put_away(db, "ann", ann);
    assert_ok(qv_database_sync(db, NULL));
    assert_error("cannot put away \"ann\": it cannot be saved: the timer never");
    qv_timer_cancel(w, fuse);

    qv_database_put_away(db, "ann", ann);
    qv_database_fetch(db, "ann", .owner = qv_owned_by(client), .done = note_answer,
                      .release = say_released, .user = "user");
    pass(w, 0);
    qv_despawn(w, client);
    qv_database_fetch(db, "ann", .parent = client, .done = note_answer);
    assert_ok(qv_database_sync(db, NULL));
    assert_log("released:user QV_GONE ann");
    assert_true(qv_database_has(db, "ann") && qv_count(w, Purse) == 0);
    assert_string_equal(sql(path, "SELECT key FROM subtrees"), "ann");
    close_world(w);
}

TEST(keys_are_checked) {
    char too_long[QV_MAX_DATABASE_KEY + 2] = "";
    memset(too_long, 'k', QV_MAX_DATABASE_KEY + 1);
    const char *keys[] = {NULL, "", "\xff", too_long};
    qv_world *w = open_game();
    qv_database *db = open_database(w, fresh_path());
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        assert_false(qv_database_fetch(db, keys[i], .release = say_released, .user = "user").id);
        assert_error("a key is 1 to 1024 bytes of UTF-8");
        assert_log("released:user");
    }
    assert_false(qv_database_put_away(db, "all", QV_WORLD).id);
    assert_error("the world's own entity");
    close_world(w);
}
