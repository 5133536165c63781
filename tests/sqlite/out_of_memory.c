/* Whichever allocation is refused, the file comes to hold the world, with no subtree lost. */
#include <stdio.h>

#include "sqlite/fixture.h"
#include "support/failing_allocator.h"

static void ignore_answer(qv_world *w, const qv_database_answer *answer, void *user) {}

static void play(void) {
    char path[320];
    snprintf(path, sizeof path, "%s", fresh_path());
    qv_world *w = open_test_world();
    qv_entity ann = qv_spawn_with(w, qv_value_of(Purse, {30}));
    qv_entity bob = qv_spawn_with(w, qv_value_of(Purse, {12}));
    start_failing();
    qv_database *db = open_database(w, path);
    if (db) {
        qv_database_put_away(db, "ann", ann, .done = ignore_answer);
        succeeded(qv_database_sync(db, NULL));
        qv_link(w, bob, bob, Trust);
        qv_despawn_after(w, bob, 5);
        qv_database_fetch(db, "ann", .done = ignore_answer);
        succeeded(qv_database_sync(db, NULL));
        stop_failing();
        assert_ok(qv_database_close(db, NULL));
        assert_string_equal(sql(path, "SELECT (SELECT count(*) FROM subtrees) * 30 + sum(value ->>"
                                      " 'gold') FROM components WHERE type = 'Purse'"),
                            "42");
        assert_int_equal(*sql(path, "SELECT count(*) FROM links") - '0',
                         qv_count_targets(w, bob, Trust));
    }
    take_errors();
    close_test_world(w);
}

TEST(storing_survives_a_lack_of_memory) { fail_each_allocation(play, ONE_REFUSAL, 50); }
