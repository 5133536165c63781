/* The reaction tree: depth first, history in order, removals and teardowns. */
#include "react/game.h"

typedef struct {
    char c;
} Letter;
static QV_EVENT(Letter);

/* `user` is the observer's name, the letters that it hears, a colon, and those that it emits. */
OBSERVER(relay) {
    const char *script = user;
    const char *c = script + 1;
    while (*c != ':' && *c != qv_payload(n, Letter)->c) c++;
    if (*c == ':') return;
    note("%c(%c)", script[0], *c);
    while (*c != ':') c++;
    while (*++c) qv_broadcast(w, Letter, {*c});
}

TEST(reactions_run_depth_first) {
    qv_world *w = open_world();
    char *scripts[] = {"Ax:yz", "Bx:", "Cy:q", "Dzq:"};
    for (int i = 0; i < 4; i++)
        qv_observe(w, .on = {qv_on_event(Letter)}, .run = relay, .user = scripts[i]);
    qv_broadcast(w, Letter, {'x'});
    assert_log("A(x) C(y) D(q) D(z) B(x)");
    close_world(w);
}

OBSERVER(clamp) {
    show(w, n, "clamp");
    if (qv_get(w, n->entity, Health)->n > 100) qv_set(w, n->entity, Health, {100});
}

TEST(history_stays_in_order) {
    qv_world *w = open_world();
    qv_entity e = qv_spawn_with(w, qv_value_of(Health, {50}));
    qv_observe(w, .on = {qv_on_change(Health)}, .run = clamp);
    qv_observe(w, .on = {qv_on_change(Health)}, .run = show, .user = "bar");
    qv_set(w, e, Health, {150});
    assert_log("clamp:change(50>150) bar:change(50>150) clamp:change(150>100) bar:change(150>100)");
    close_world(w);
}

OBSERVER(score) { note("score(%d)", qv_get(w, n->entity, Health)->n); }

TEST(despawn_waits_for_pending_events) {
    qv_world *w = open_world();
    qv_entity e = qv_spawn_with(w, qv_value_of(Health, {7}));
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = despawn_it, .user = "kill");
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = score);
    qv_observe(w, .on = {qv_on_despawn(), qv_on_remove(Health), qv_on_dying()}, .run = show);
    qv_emit(w, e, Hit);
    assert_log("kill score(7) dying remove(7) despawn");
    assert_false(qv_alive(w, e));
    close_world(w);
}

OBSERVER(ping_it) { assert_ok(qv_emit(w, n->entity, Ping)); }

TEST(an_event_sent_to_a_dying_entity_comes_before_its_teardown) {
    qv_world *w = open_world();
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = despawn_it, .user = "kill");
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = ping_it);
    qv_observe(w, .on = {qv_on_event(Ping), qv_on_dying(), qv_on_despawn()}, .run = show);
    qv_emit(w, qv_spawn(w), Hit);
    assert_log("kill event dying despawn");
    close_world(w);
}

OBSERVER(remove_then_set) {
    qv_remove(w, n->entity, Shield);
    assert_false(qv_has(w, n->entity, Shield));
    qv_set(w, n->entity, Shield, {2});
    assert_int_equal(qv_get(w, n->entity, Shield)->n, 2);
}

TEST(writes_during_a_removal_are_held) {
    qv_world *w = open_world();
    qv_entity e = qv_spawn_with(w, qv_value_of(Shield, {1}));
    qv_observe(w, .on = {qv_on_remove(Shield)}, .run = remove_then_set);
    observe_writes(w, Shield, .run = show);
    qv_remove(w, e, Shield);
    assert_log("remove(1) add(2)");
    close_world(w);
}

TEST(a_set_waits_behind_a_remove_in_one_batch) {
    qv_world *w = open_world();
    qv_entity e = qv_spawn_with(w, qv_value_of(Shield, {1}));
    observe_writes(w, Shield, .run = show);
    qv_batch_begin(w);
    qv_remove(w, e, Shield);
    qv_set(w, e, Shield, {2});
    assert_log("");
    assert_ok(qv_batch_end(w));
    assert_log("remove(1) add(2)");
    close_world(w);
}

OBSERVER(restack) {
    qv_remove(w, n->entity, Shield);
    const Shield *now = qv_get(w, n->entity, Shield);
    qv_set(w, n->entity, Shield, {(now ? now->n : 0) + 1});
}

TEST(a_callback_reads_its_own_remove) {
    qv_world *w = open_world();
    qv_entity e = qv_spawn_with(w, qv_value_of(Shield, {5}));
    qv_observe(w, .on = {qv_on_event(Ping)}, .run = restack);
    qv_emit(w, e, Ping);
    assert_int_equal(qv_get(w, e, Shield)->n, 1);
    close_world(w);
}

TEST(a_waiting_set_is_dropped_by_an_earlier_teardown) {
    qv_world *w = open_world();
    qv_entity e = qv_spawn_with(w, qv_value_of(Box, {&(int){1}}));
    observe_writes(w, Box, .run = show);
    qv_batch_begin(w);
    qv_despawn(w, e);
    qv_remove(w, e, Box);
    qv_set(w, e, Box, {&(int){2}});
    assert_ok(qv_batch_end(w));
    assert_log("remove(1)");
    assert_int_equal(live_boxes, 0);
    close_world(w);
}

HOOK(note_despawn_hook) { note("despawn-hook:%s", call->type->name); }

HOOK(note_remove_hook) {
    note("remove-hook:%s", call->type->name);
    assert_true(call->despawning);
    assert_status(qv_emit(w, call->entity, Ping), QV_GONE);
}

OBSERVER(note_removal) {
    assert_true(n->despawning && qv_has(w, n->entity, Health) && qv_has(w, n->entity, Shield));
    assert_status(qv_set(w, n->entity, Mana), QV_GONE);
    note("remove:%s", n->type->name);
}

TEST(a_teardown_has_one_order) {
    qv_world *w = open_world();
    qv_set(w, QV_WORLD, Shield);
    qv_entity parent =
        qv_spawn_with(w, qv_value_of(Health), qv_value_of(Shield), qv_value_of(qv_name, {"p"}));
    qv_set(w, spawn_named(w, "a"), qv_parent, {parent});
    qv_set(w, spawn_named(w, "b"), qv_parent, {parent});
    qv_hook(w, Health, .despawn = note_despawn_hook, .remove = note_remove_hook);
    qv_hook(w, Shield, .despawn = note_despawn_hook);
    qv_observe(w, .on = {qv_on_dying(), qv_on_despawn(), qv_on_unmatch(.with = QV_TYPES(Health))},
               .run = show_who);
    qv_observe(w, .on = {qv_on_remove(Shield), qv_on_remove(Health)}, .run = note_removal);
    qv_despawn(w, parent);
    assert_log("dying:p unmatch:p dying:a despawn:- dying:b despawn:- remove:Health remove:Shield "
               "despawn-hook:Health despawn-hook:Shield remove-hook:Health despawn:-");
    close_world(w);
}

OBSERVER(drop_loot) {
    note("mana(%d)", qv_get(w, n->entity, Mana)->n);
    assert_true(qv_alive(w, spawn_named(w, "loot")));
    assert_ok(qv_emit(w, n->entity, Hit, {3}));
}

OBSERVER(take_hit) {
    qv_edit(w, n->entity, Health)->n -= qv_payload(n, Hit)->n;
    note("hit(%d)", qv_get(w, n->entity, Health)->n);
}

TEST(an_entity_in_teardown_is_readable_hears_events_and_ignores_edits) {
    qv_world *w = open_world();
    qv_entity e = qv_spawn_with(w, qv_value_of(Health, {10}), qv_value_of(Mana, {4}));
    qv_observe(w, .on = {qv_on_remove(Health)}, .run = drop_loot);
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = take_hit);
    qv_despawn(w, e);
    assert_log("mana(4) hit(10)");
    assert_true(qv_find(w, "loot"));
    close_world(w);
}

OBSERVER(wreck_everything) {
    qv_remove(w, n->entity, Shield);
    qv_despawn(w, qv_parent_of(w, n->entity));
    qv_despawn(w, n->entity);
}

TEST(each_removal_and_despawn_is_heard_once) {
    for (int by_despawn = 0; by_despawn < 2; by_despawn++) {
        qv_world *w = open_world();
        qv_entity child = spawn_named(w, "child");
        qv_set(w, child, qv_parent, {spawn_named(w, "parent")});
        qv_set(w, child, Shield);
        qv_observe(w, .on = {qv_on_remove(Shield)}, .run = wreck_everything);
        qv_observe(w, .on = {qv_on_remove(Shield), qv_on_dying(), qv_on_despawn()},
                   .run = show_who);
        assert_ok(by_despawn ? qv_despawn(w, child) : qv_remove(w, child, Shield));
        assert_log(by_despawn ? "dying:child dying:parent remove:child despawn:- despawn:-"
                              : "dying:parent remove:child dying:child despawn:- despawn:-");
        close_world(w);
    }
}

OBSERVER(rescue_children) {
    for (qv_entity child; (child = qv_first_child(w, n->entity));) {
        assert_ok(qv_set(w, child, qv_parent, {QV_WORLD}));
    }
    assert_status(qv_set(w, qv_first_child(w, QV_WORLD), qv_parent, {n->entity}), QV_GONE);
}

TEST(a_dying_observer_can_rescue_children) {
    qv_world *w = open_world();
    qv_entity parent = qv_spawn(w);
    qv_entity child = qv_spawn_with(w, qv_value_of(qv_parent, {parent}));
    qv_observe(w, .on = {qv_at(parent, qv_on_dying())}, .run = rescue_children);
    qv_despawn(w, parent);
    assert_int_equal(qv_parent_of(w, child), QV_WORLD);
    close_world(w);
}

OBSERVER(note_origin) { note("%s:%d/%d", (char *)user, (int)n->origin, (int)n->tree); }

OBSERVER(heal_twice) {
    qv_set(w, n->entity, Health, {1});
    qv_set_origin(w, 9);
    qv_set(w, n->entity, Mana, {1});
}

TEST(notices_carry_their_tree_and_inherit_their_origin) {
    qv_world *w = open_world();
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = heal_twice, .once = true);
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = note_origin, .user = "hit");
    qv_observe(w, .on = {qv_on_any(QV_ADD)}, .run = note_origin, .user = "add");
    assert_int_equal(qv_set_origin(w, 7), 0);
    qv_emit(w, QV_WORLD, Hit);
    qv_batch_begin(w);
    qv_set_origin(w, 8);
    qv_emit(w, QV_WORLD, Hit);
    qv_batch_end(w);
    qv_emit(w, QV_WORLD, Hit);
    assert_log("add:7/4 add:9/4 hit:7/4 hit:8/5 hit:7/6");
    close_world(w);
}

typedef int Stance;
static QV_STATE(Stance);

OBSERVER(despawn_parent) { qv_despawn(w, qv_parent_of(w, n->entity)); }

TEST(exits_finish_when_one_despawns_the_parent) {
    qv_world *w = open_world();
    qv_entity horse = spawn_named(w, "horse");
    qv_entity rider = spawn_named(w, "rider");
    qv_set(w, rider, qv_parent, {horse});
    qv_set(w, rider, Stance, 1);
    qv_observe(w, .on = {qv_on_exit(Stance)}, .run = despawn_parent);
    qv_observe(w, .on = {qv_on_exit(Stance)}, .run = say, .user = "exit");
    qv_observe(w, .on = {qv_on_remove(Stance)}, .run = say, .user = "remove");
    qv_despawn(w, rider);
    assert_log("exit remove");
    assert_false(qv_alive(w, horse) || qv_alive(w, rider));
    close_world(w);
}
