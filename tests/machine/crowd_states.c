/* A crowd's `.state`: what writing it does to the member, and which enums fit a chart. */
#include <quiver/image.h>

#include "fixture.h"

typedef enum { GRAZING, RESTING, DOZING, SLEEPING } Mood;
static QV_STATE(Mood);

static qv_crowd *herd;
static qv_entity cow;

OBSERVER(say_entered) { note("mood:%d", (int)*qv_after(n, Mood)); }

/* The cow is grazing. `on_sleeping` may be NULL. */
static qv_world *open_field(qv_state_fn *on_sleeping) {
    qv_world *w = open_world();
    qv_chart *chart = qv_chart_create(.name = "herd", .enter = note_enter,
                                      QV_STATES({.name = "grazing"}, {.name = "resting"},
                                                {.name = "dozing", .parent = "resting"},
                                                {.name = "sleeping", .enter = on_sleeping}));
    herd = qv_crowd_create(chart, .world = w, .state = qv_type_of(Mood));
    qv_chart_release(chart);
    cow = spawn_named(w, "cow");
    qv_crowd_attach(herd, cow, NULL);
    qv_observe(w, .on = {qv_on_enter(Mood)}, .run = say_entered);
    assert_log("+grazing");
    return w;
}

static qv_machine *machine_of(qv_entity e) {
    return qv_crowd_machine(herd, qv_crowd_member_of(herd, e));
}

static void assert_both_are(qv_world *w, Mood mood) {
    assert_int_equal(qv_machine_state(machine_of(cow)), mood);
    assert_int_equal(*qv_get(w, cow, Mood), mood);
}

TEST(setting_the_state_moves_the_member_once_and_is_not_echoed) {
    qv_world *w = open_field(NULL);
    assert_ok(qv_set(w, cow, Mood, SLEEPING));
    assert_log("mood:3 +sleeping");
    assert_both_are(w, SLEEPING);

    qv_machine_change(machine_of(cow), "grazing");
    assert_log("+grazing mood:0");
    qv_machine_restart(machine_of(cow));
    assert_log("+grazing mood:0");
    close_world(w);
}

TEST(setting_the_state_to_a_parent_goes_on_to_its_child) {
    qv_world *w = open_field(NULL);
    qv_set(w, cow, Mood, RESTING);
    assert_log("mood:1 +resting +dozing mood:2");
    assert_both_are(w, DOZING);
    close_world(w);
}

TEST(removing_the_state_disables_the_member_and_setting_it_enables) {
    qv_world *w = open_field(NULL);
    qv_remove(w, cow, Mood);
    assert_null(qv_machine_current(machine_of(cow)));
    qv_set(w, cow, Mood, SLEEPING);
    assert_log("mood:3 +sleeping");
    assert_both_are(w, SLEEPING);
    close_world(w);
}

TEST(a_value_outside_the_chart_is_reported_and_put_back) {
    qv_world *w = open_field(NULL);
    const int values[] = {4, -1};
    for (int i = 0; i < 2; i++) {
        assert_status(qv_set(w, cow, Mood, (Mood)values[i]), QV_MISUSE);
        assert_error("crowd \"herd\": the Mood of cow was set to the index of no state");
        assert_both_are(w, GRAZING);
    }
    assert_log("mood:4 mood:0 mood:-1 mood:0");
    close_world(w);
}

TEST(the_later_of_a_move_and_a_write_wins) {
    qv_world *w = open_field(NULL);
    qv_batch_begin(w);
    qv_machine_change(machine_of(cow), "sleeping");
    qv_set(w, cow, Mood, GRAZING); /* so the entity has no transition at all */
    qv_batch_end(w);
    assert_log("+sleeping +grazing");
    assert_both_are(w, GRAZING);

    qv_batch_begin(w);
    qv_set(w, cow, Mood, DOZING);
    qv_machine_change(machine_of(cow), "sleeping");
    qv_batch_end(w);
    assert_log("+sleeping mood:3");
    assert_both_are(w, SLEEPING);
    close_world(w);
}

OBSERVER(make_doze) { qv_machine_change(machine_of(n->entity), "dozing"); }

TEST(a_move_during_the_entitys_transition_is_not_undone) {
    qv_world *w = open_field(NULL);
    qv_observe(w, .on = {qv_on_enter(Mood, QV_IS(Mood, SLEEPING))}, .run = make_doze);
    qv_machine_change(machine_of(cow), "sleeping");
    assert_log("+sleeping mood:3 +resting +dozing mood:2");
    assert_both_are(w, DOZING);
    close_world(w);
}

STATE_FN(destroy_the_herd) { qv_crowd_destroy(herd); }
STATE_FN(despawn_the_cow) { qv_despawn(qv_machine_world(m), cow); }

TEST(the_move_that_a_write_causes_may_end_the_crowd_or_the_entity) {
    qv_state_fn *const endings[] = {destroy_the_herd, despawn_the_cow};
    for (int i = 0; i < 2; i++) {
        qv_world *w = open_field(endings[i]);
        assert_ok(qv_set(w, cow, Mood, SLEEPING));
        assert_log("mood:3 +sleeping");
        assert_false(qv_has(w, cow, Mood));
        close_world(w);
    }
}

TEST(restores_and_prefabs_bring_the_state_without_moving_the_member) {
    qv_world *w = open_field(NULL);
    qv_set(w, cow, Mood, SLEEPING);
    qv_crowd_step(herd, 2);
    qv_image *whole = qv_image_capture(w, QV_WORLD, NULL);
    qv_image *prefab = qv_image_capture(w, cow, NULL);
    qv_set(w, cow, Mood, GRAZING);
    take_log();

    assert_ok(qv_image_restore(whole, NULL, NULL));
    assert_both_are(w, SLEEPING);
    assert_true(qv_machine_time(machine_of(qv_image_spawn(prefab))) == 2);
    assert_log("mood:3");
    qv_image_destroy(whole);
    qv_image_destroy(prefab);
    close_world(w);
}

typedef enum { CHASE, LUNGE, RECOVER = 3 } Plan;
static QV_STATE(Plan, QV_CONSTANTS(QV_CONSTANT(CHASE), QV_CONSTANT(LUNGE), QV_CONSTANT(RECOVER)));

static bool fits_plan(qv_world *w, qv_chart *chart) {
    qv_crowd *crowd = qv_crowd_create(chart, .world = w, .state = qv_type_of(Plan));
    qv_chart_release(chart);
    return crowd != NULL;
}

TEST(a_chart_must_fit_the_constants_of_its_enum) {
    qv_world *w = open_world();
    assert_false(fits_plan(w, qv_chart_create(QV_STATES({.name = "lunge"}, {.name = "chase"}))));
    assert_error("\"lunge\" is state 0, but Plan's LUNGE is 1");
    assert_false(
        fits_plan(w, qv_chart_create(QV_STATES({.name = "a"}, {.name = "b"}, {.name = "c"}))));
    assert_error("\"c\" is state 2, and Plan has no constant with that value");

    /* Names may differ, constants may be spare, and a parent needs none. */
    assert_true(fits_plan(w, qv_chart_create(QV_STATES({.name = "run"}))));
    assert_true(fits_plan(
        w, qv_chart_create(QV_STATES({.name = "chase"}, {.name = "lunge"}, {.name = "tired"},
                                     {.name = "recover", .parent = "tired"}))));
    close_world(w);
}
