/* The machines of a mod that is off, in subtrees that are put away, fetched and copied. */
#include <quiver/sqlite.h>

#include "mods/game.h"
#include "json/folder.h"

static const char stances[] = "local Stance = qv.machine('Stance', { 'low', 'high' })\n"
                              "qv.on(qv.types.Ping, function()\n"
                              "    local hero = qv.find 'ann'\n"
                              "    note(hero[Stance] and hero[Stance].state)\n"
                              "    if not hero[Stance] then hero[Stance] = true end\n"
                              "    hero[Stance]:change 'high'\n"
                              "end)\n";

static qv_world *play_and_switch_off(void) {
    qv_world *w = open_host();
    qv_spawn_with(w, qv_value_of(qv_name, {"ann"}));
    assert_ok(load_rules(open_mod(w, "stances"), stances));
    qv_broadcast(w, Ping);
    assert_log("nil");
    assert_ok(qv_mod_unload(qv_find_mod(w, "stances")));
    return w;
}

TEST(a_member_outlasts_being_put_away_and_fetched_while_its_mod_is_off) {
    const char *path = fresh_path();
    qv_world *w = play_and_switch_off();
    qv_database *db = qv_database_open(w, path);
    for (int i = 0; i < 3; i++) {
        qv_database_put_away(db, "ann", qv_find(w, "ann"));
        assert_ok(qv_database_sync(db, NULL));
        qv_database_fetch(db, "ann");
        assert_ok(qv_database_sync(db, NULL));
    }
    assert_int_equal(count_facts(w, QV_FACT_MEMBER), 1);
    close_world(w);

    w = open_host();
    assert_ok(load_rules(open_mod(w, "stances"), stances));
    assert_non_null(qv_database_open(w, path));
    qv_broadcast(w, Ping);
    assert_log("high");
    close_world(w);
}

static void spawn_copy(qv_world *w, void *image) { assert_true(qv_image_spawn(image)); }

static void look_at_nothing(qv_world *w, void *user) {}

TEST(a_copy_that_a_preview_made_leaves_no_member_for_a_later_entity) {
    qv_world *w = play_and_switch_off();
    qv_image *ann = qv_image_capture(w, qv_find(w, "ann"), NULL);
    assert_ok(qv_preview(w, .run = spawn_copy, .look = look_at_nothing, .user = ann));
    qv_spawn(w);
    assert_int_equal(count_facts(w, QV_FACT_MEMBER), 1);
    spawn_copy(w, ann);
    assert_int_equal(count_facts(w, QV_FACT_MEMBER), 2);
    qv_image_destroy(ann);
    close_world(w);
}
