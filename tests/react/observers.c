/* Registering, ordering, filtering and ending observers. */
#include "react/game.h"

TEST(observers_run_by_priority_then_registration_across_entity_and_any) {
    qv_world *w = open_world();
    qv_entity e = qv_spawn(w);
    qv_observe(w, .on = {qv_at(e, qv_on_event(Hit))}, .run = say, .user = "c");
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = say, .user = "f", .priority = -1);
    qv_observe(w, .on = {qv_on_any(QV_EMIT)}, .run = say, .user = "d");
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = say, .user = "a", .priority = 2);
    qv_observe(w, .on = {qv_at(e, qv_on_any(QV_EMIT))}, .run = say, .user = "e");
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = say, .user = "b", .priority = 1);
    qv_emit(w, e, Hit);
    assert_log("a b c d e f");
    close_world(w);
}

TEST(an_observer_runs_once_however_many_triggers_match) {
    qv_world *w = open_world();
    qv_entity e = qv_spawn(w);
    qv_observe(w, .on = {qv_on_event(Hit), qv_on_event(Hit)}, .run = say, .user = "a");
    qv_emit(w, e, Hit);
    qv_observe(w, .on = {qv_at(e, qv_on_event(Hit)), qv_on_any(QV_EMIT)}, .run = say, .user = "b");
    qv_emit(w, e, Hit);
    assert_log("a a b");
    close_world(w);
}

TEST(triggers_are_added_and_dropped_and_the_observer_keeps_its_place) {
    qv_world *w = open_world();
    qv_observer early = qv_observe(w, .run = say, .user = "early");
    qv_observe(w, .on = {qv_on_event(Ping)}, .run = say, .user = "late");
    assert_ok(qv_observer_add(w, early, qv_on_event(Ping)));
    qv_broadcast(w, Ping);
    assert_ok(qv_observer_drop(w, early, qv_on_event(Ping)));
    assert_status(qv_observer_drop(w, early, qv_on_event(Ping)), QV_ABSENT);
    qv_broadcast(w, Ping);
    assert_log("early late late");
    assert_true(qv_observer_alive(w, early));
    close_world(w);
}

OBSERVER(reshuffle) {
    note("first");
    qv_observer_revoke(w, qv_observer_self(w));
    qv_observer_revoke(w, *(qv_observer *)user);
    qv_observe(w, .on = {qv_on_event(Ping)}, .run = say, .user = "new");
    note("returns");
}

static void note_release(qv_world *w, void *user) { note("released"); }

TEST(revoked_and_new_observers_miss_the_notice_under_way) {
    qv_world *w = open_world();
    qv_observer next;
    qv_observe(w, .on = {qv_on_event(Ping)}, .run = reshuffle, .user = &next,
               .release = note_release);
    next = qv_observe(w, .on = {qv_on_event(Ping)}, .run = say, .user = "next",
                      .release = say_released);
    qv_observe(w, .on = {qv_on_event(Ping)}, .run = say, .user = "last");
    qv_broadcast(w, Ping);
    assert_log("first released:next returns released last");
    qv_broadcast(w, Ping);
    assert_log("last new");
    assert_status(qv_observer_revoke(w, next), QV_STALE);
    assert_status(qv_observer_pause(w, next), QV_STALE);
    assert_status(qv_observer_run(w, (qv_observer){0}, QV_NONE), QV_STALE);
    close_world(w);
}

OBSERVER(echo) {
    note("echo");
    qv_broadcast(w, Ping);
}

TEST(a_one_shot_that_emits_its_own_event_runs_once) {
    qv_world *w = open_world();
    qv_observer once = qv_observe(w, .on = {qv_on_event(Ping)}, .run = echo, .once = true);
    qv_broadcast(w, Ping);
    assert_log("echo");
    assert_false(qv_observer_alive(w, once));
    close_world(w);
}

OBSERVER(pause_other) { qv_observer_pause(w, *(qv_observer *)user); }

TEST(a_paused_observer_hears_nothing_even_mid_delivery) {
    qv_world *w = open_world();
    qv_observer other;
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = pause_other, .user = &other);
    other = qv_observe(w, .on = {qv_on_any(QV_EMIT)}, .run = show);
    qv_broadcast(w, Hit, {1});
    qv_broadcast(w, Ping);
    assert_ok(qv_observer_resume(w, other));
    qv_broadcast(w, Ping);
    assert_log("event");
    close_world(w);
}

TEST(a_label_owns_an_observer_of_a_player_and_either_may_go_first) {
    for (int label_first = 0; label_first < 2; label_first++) {
        qv_world *w = open_world();
        qv_entity player = qv_spawn(w);
        qv_entity label = qv_spawn(w);
        qv_observe(w, .on = {qv_at(player, qv_on_add(Health))}, .run = show, .user = "text",
                   .release = say_released, .owner = qv_owned_by(label));
        qv_set(w, player, Health, {3});
        qv_despawn(w, label_first ? label : player);
        assert_log("text:add(3) released:text");
        qv_despawn(w, label_first ? player : label);
        close_world(w);
        assert_log("");
    }
}

TEST(an_observer_that_ends_with_an_entity_hears_its_despawn) {
    qv_world *w = open_world();
    qv_entity a = qv_spawn_with(w, qv_value_of(Shield));
    qv_entity b = qv_spawn(w);
    qv_observe(w, .on = {qv_at(a, qv_on_despawn()), qv_at(b, qv_on_despawn())}, .run = say,
               .user = "both", .release = say_released);
    qv_observe(w, .on = {qv_on_despawn()}, .run = say, .user = "owned", .release = say_released,
               .owner = qv_owned_by_component(a, Shield));
    qv_despawn(w, a);
    assert_log("both owned released:owned");
    qv_despawn(w, b);
    assert_log("both released:both");
    close_world(w);
}

TEST(watching_or_being_owned_by_what_is_gone_fails_quietly_and_releases) {
    qv_world *w = open_world();
    qv_entity gone = qv_spawn(w);
    qv_despawn(w, gone);
    assert_false(qv_observe(w, .on = {qv_on_event(Hit), qv_at(gone, qv_on_dying())}, .run = say,
                            .user = "a", .release = say_released)
                     .id);
    assert_status(qv_last_status(w), QV_GONE);
    assert_false(qv_observe(w, .on = {qv_at(QV_NONE, qv_on_event(Hit))}, .run = say).id);
    assert_false(qv_observe(w, .run = say, .owner = qv_owned_by_component(QV_WORLD, Mana)).id);
    assert_status(qv_last_status(w), QV_ABSENT);
    qv_broadcast(w, Hit);
    assert_log("released:a");
    close_world(w);
}

TEST(what_is_tied_after_a_waiting_set_belongs_to_the_new_value) {
    qv_world *w = open_world();
    qv_entity e = qv_spawn_with(w, qv_value_of(Shield, {1}));
    qv_cleanup_create(w, qv_owned_by_component(e, Shield), say_released, "old");
    qv_set(w, e, Shield, {2});
    assert_log("");
    qv_batch_begin(w);
    qv_remove(w, e, Shield);
    assert_false(qv_cleanup_create(w, qv_owned_by_component(e, Shield), say_released, "none").id);
    qv_set(w, e, Shield, {3});
    qv_cleanup_create(w, qv_owned_by_component(e, Shield), say_released, "new");
    qv_batch_end(w);
    assert_log("released:old");
    qv_remove(w, e, Shield);
    assert_log("released:new");
    close_world(w);
}

TEST(owned_things_end_in_the_order_tied) {
    qv_world *w = open_world();
    qv_entity owner = spawn_named(w, "owner");
    qv_observe(w, .on = {qv_on_dying()}, .run = show_who);
    qv_cleanup_create(w, qv_owned_by(owner), say_released, "1");
    qv_cleanup cancelled = qv_cleanup_create(w, qv_owned_by(owner), say_released, "never");
    assert_ok(qv_tie(w, spawn_named(w, "pet"), qv_owned_by(owner)));
    assert_ok(qv_tie(w, spawn_named(w, "stray"), qv_owned_by(owner)));
    assert_ok(qv_tie(w, spawn_named(w, "hat"), qv_owned_by(owner)));
    qv_cleanup_create(w, qv_owned_by(owner), say_released, "2");
    assert_ok(qv_cleanup_cancel(w, cancelled));
    assert_status(qv_cleanup_cancel(w, cancelled), QV_STALE);
    qv_despawn(w, qv_find(w, "stray"));
    qv_despawn(w, owner);
    assert_log("dying:stray dying:owner released:1 released:2 dying:pet dying:hat");
    close_world(w);
}

OBSERVER(ignite) { qv_set(w, n->entity, Burning); }

TEST(filters_are_tested_at_the_observers_turn) {
    qv_world *w = open_world();
    qv_entity e = qv_spawn(w);
    qv_observe(w, .on = {qv_on_event(Hit)}, .with = QV_TYPES(Burning), .run = say, .user = "early");
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = ignite);
    qv_observe(w, .on = {qv_on_event(Hit)}, .with = QV_TYPES(Burning), .without = QV_TYPES(Wet),
               .run = say, .user = "late");
    qv_observe(w, .on = {qv_on_event(Hit)}, .when = qv_in(QV_NONE, Health, QV_GT(Health, n, 5)),
               .run = say, .user = "fit");
    qv_emit(w, e, Hit);
    assert_log("late");
    qv_set(w, e, Wet);
    qv_set(w, e, Health, {6});
    qv_emit(w, e, Hit);
    qv_broadcast(w, Hit);
    assert_log("early fit");
    close_world(w);
}

TEST(catching_up_tells_only_the_new_observer_and_keeps_history_in_order) {
    qv_world *w = open_world();
    qv_entity e = qv_spawn_with(w, qv_value_of(Box, {&(int){1}}), qv_value_of(Wet));
    qv_spawn_with(w, qv_value_of(Box, {&(int){5}}));
    observe_writes(w, Box, .run = show, .user = "old");
    qv_batch_begin(w);
    qv_set(w, e, Box, {&(int){2}});
    observe_writes(w, Box, .run = show, .catch_up = true);
    qv_set(w, e, Box, {&(int){3}});
    qv_batch_end(w);
    assert_log("old:change(1>2) add(2) add(5) old:change(2>3) change(2>3)");
    qv_observe(w,
               .on = {qv_on_match(.with = QV_TYPES(Box, Wet)), qv_at(e, qv_on_any(QV_ADD)),
                      qv_on_add(Wet)},
               .run = show, .catch_up = true);
    assert_log("match add(3) add");
    close_world(w);
}

TEST(catching_up_between_two_edits_leaves_each_its_own_change) {
    qv_world *w = open_world();
    qv_entity e = qv_spawn_with(w, qv_value_of(Health, {2}));
    observe_writes(w, Health, .run = show, .user = "old");
    qv_batch_begin(w);
    qv_edit(w, e, Health)->n = 3;
    observe_writes(w, Health, .run = show, .catch_up = true);
    qv_edit(w, e, Health)->n = 4;
    qv_batch_end(w);
    assert_log("old:change(2>3) add(3) old:change(3>4) change(3>4)");
    close_world(w);
}

TEST(a_run_by_hand_is_queued_like_a_notice) {
    qv_world *w = open_world();
    qv_entity e = spawn_named(w, "orc");
    qv_observer o = qv_observe(w, .run = show_who);
    qv_observe(w, .on = {qv_on_dying()}, .run = show_who);
    qv_batch_begin(w);
    qv_despawn(w, e);
    assert_ok(qv_observer_run(w, o, QV_NONE));
    assert_ok(qv_observer_run(w, o, e));
    assert_log("");
    qv_batch_end(w);
    assert_log("run:orc dying:orc run:-");
    assert_status(qv_observer_run(w, o, e), QV_GONE);
    close_world(w);
}

OBSERVER(note_fit) {
    note("%s(%d)", n->kind == QV_MATCH ? "match" : "unmatch", qv_has(w, n->entity, Wet));
}

#define STEAM .with = QV_TYPES(Burning, Wet), .without = QV_TYPES(Shield)

TEST(match_and_unmatch_fire_once_after_the_write_that_did_it) {
    qv_world *w = open_world();
    qv_entity already = qv_spawn_with(w, qv_value_of(Wet), qv_value_of(Burning));
    qv_observe(w, .on = {qv_on_match(STEAM), qv_on_unmatch(STEAM)}, .run = note_fit);
    qv_observe(w, .on = {qv_on_add(Wet), qv_on_remove(Wet)}, .run = show);
    qv_entity e = qv_spawn(w);
    qv_batch_begin(w);
    qv_set(w, e, Burning);
    qv_set(w, e, Wet);
    qv_set(w, e, Wet);
    qv_batch_end(w);
    assert_log("add match(1)");
    qv_set(w, e, Shield);
    qv_remove(w, e, Shield);
    assert_log("unmatch(1) match(1)");
    qv_remove(w, already, Wet);
    assert_log("remove unmatch(0)");
    qv_spawn_with(w, qv_value_of(Wet), qv_value_of(Burning), qv_value_of(Shield));
    qv_spawn_with(w, qv_value_of(Wet), qv_value_of(Burning));
    assert_log("add add match(1)");
    close_world(w);
}

OBSERVER(raise_shield) { qv_set(w, n->entity, Shield); }

TEST(an_unmatch_never_overtakes_its_match) {
    qv_world *w = open_world();
    qv_entity e = qv_spawn_with(w, qv_value_of(Burning));
    qv_observe(w, .on = {qv_on_add(Wet)}, .run = raise_shield);
    qv_observe(w, .on = {qv_on_unmatch(STEAM), qv_on_match(STEAM)}, .run = show);
    qv_set(w, e, Wet);
    assert_log("match unmatch");
    close_world(w);
}

OBSERVER(misread) {
    note("%d", qv_after(n, Mana)->n);
    assert_error("read a notice about Health as Mana");
    assert_status(qv_stop(n), QV_MISUSE);
    qv_amend(n, Health)->n = 9;
    assert_error("qv_amend works on events only");
    qv_batch_begin(w);
}

TEST(mistakes_are_named) {
    qv_world *w = open_world();
    qv_trigger t = qv_on_event(Hit);
    assert_false(qv_observe(w, .on = {t, t, t, t, t}, .run = say).id);
    assert_error(".on takes four triggers");
    assert_false(qv_observe(w, .on = {t}, .name = "idle").id);
    assert_error("observer idle at ");
    assert_false(qv_observe(w, .on = {t, qv_on_change(Hit)}, .run = say).id);
    assert_error(".on[1]: needs a component");
    assert_false(qv_observe(w, .on = {qv_on_match(.without = QV_TYPES(Wet))}, .run = say).id);
    assert_error("must have a component in .with");
    assert_false(qv_observe(w, .with = QV_TYPES(Wet), .without = QV_TYPES(Wet), .run = say).id);
    assert_error("names Wet twice");
    assert_status(qv_emit(w, QV_WORLD, Health), QV_MISUSE);
    assert_error("Health was not declared with QV_EVENT");
    assert_status(qv_batch_end(w), QV_MISUSE);
    assert_error("no batch was begun");

    qv_observe(w, .on = {qv_on_add(Health)}, .run = misread);
    qv_set(w, QV_WORLD, Health, {4});
    assert_error("did not end it");
    assert_log("0");
    assert_int_equal(qv_get(w, QV_WORLD, Health)->n, 4);
    close_world(w);
}

TEST(untying_frees_an_entity_from_every_tie_to_that_owner_and_no_other) {
    qv_world *w = open_world();
    qv_entity orc = qv_spawn_with(w, qv_value_of(Health), qv_value_of(Mana));
    qv_entity bar = qv_spawn(w);
    qv_tie(w, bar, qv_owned_by_component(orc, Health));
    qv_tie(w, bar, qv_owned_by(orc));
    qv_tie(w, bar, qv_owned_by_component(orc, Health));
    assert_status(qv_untie(w, bar, qv_owned_by_component(orc, Mana)), QV_ABSENT);
    assert_status(qv_untie(w, bar, qv_owned_by(QV_WORLD)), QV_ABSENT);
    assert_ok(qv_untie(w, bar, qv_owned_by_component(orc, Health)));
    qv_remove(w, orc, Health);
    assert_true(qv_alive(w, bar));
    qv_despawn(w, orc);
    assert_status(qv_untie(w, bar, qv_owned_by(orc)), QV_GONE);
    close_world(w);
}

OBSERVER(read_before) { note("%d", qv_before(n, Health)->n); }

TEST(the_value_before_an_add_is_reported_and_reads_as_zeros) {
    qv_world *w = open_world();
    qv_observe(w, .on = {qv_on_add(Health)}, .run = read_before);
    qv_set(w, QV_WORLD, Health, {5});
    assert_log("0");
    assert_error("this notice about Health has no value before");
    close_world(w);
}

TEST(an_observer_made_with_no_trigger_outlasts_the_entities_that_it_watches) {
    qv_world *w = open_world();
    qv_observer shared = qv_observe(w, .run = say, .user = "hit");
    for (int wave = 0; wave < 2; wave++) {
        qv_entity orc = qv_spawn(w);
        assert_ok(qv_observer_add(w, shared, qv_at(orc, qv_on_event(Hit))));
        qv_emit(w, orc, Hit);
        qv_despawn(w, orc);
    }
    assert_log("hit hit");
    close_world(w);
}
