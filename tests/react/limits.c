/* Loops are stopped and named; what merely looks like one is left alone. */
#include <string.h>

#include "react/game.h"

static void assert_usable(qv_world *w) {
    qv_observe(w, .on = {qv_on_add(Wet)}, .run = say, .user = "usable");
    assert_ok(qv_set(w, QV_WORLD, Wet));
    assert_log("usable");
    close_world(w);
}

OBSERVER(echo_twice) {
    ++*(long *)user;
    qv_broadcast(w, Ping);
    qv_broadcast(w, Ping);
}

TEST(an_observer_that_emits_its_own_event_twice_is_muted_for_that_tree) {
    qv_world *w = open_world();
    long runs = 0;
    qv_observe(w, .on = {qv_on_event(Ping)}, .run = echo_twice, .user = &runs);
    for (int tree = 1; tree <= 2; tree++) {
        assert_status(qv_broadcast(w, Ping), QV_LOOP);
        assert_error("loop: echo_twice(Ping) -> echo_twice(Ping); echo_twice at ");
        assert_int_equal(runs, 100 * tree);
    }
    assert_usable(w);
}

OBSERVER(heal) { qv_edit(w, n->entity, Mana)->n++; }
OBSERVER(poison) { qv_edit(w, n->entity, Health)->n--; }

TEST(two_observers_that_set_each_others_component_are_named_with_their_lines) {
    qv_world *w = open_world();
    qv_entity orc =
        qv_spawn_with(w, qv_value_of(qv_name, {"o\nrc"}), qv_value_of(Health), qv_value_of(Mana));
    qv_observe(w, .on = {qv_on_change(Health)}, .run = heal);
    qv_observe(w, .on = {qv_on_change(Mana)}, .run = poison);
    int line = __LINE__;
    assert_status(qv_set(w, orc, Health), QV_LOOP);
    const char *file = __FILE__;
    while (strncmp(file, "../", 3) == 0) file += 3;
    note("loop: heal(Health, o\\x0Arc) -> poison(Mana, o\\x0Arc) -> heal(Health, o\\x0Arc); heal "
         "at %s:%d, "
         "poison at %s:%d; heal is muted there after 100 runs\n",
         file, line - 2, file, line - 1);
    assert_log(take_errors());
    assert_usable(w);
}

OBSERVER(set_twice) {
    ++*(long *)user;
    qv_set(w, n->entity, Health);
    qv_set(w, n->entity, Health);
}

OBSERVER(raise_to_ten) {
    if (qv_after(n, Health)->n < 10) qv_set(w, n->entity, Health, {10});
}

OBSERVER(lower_from_ten) {
    if (qv_after(n, Health)->n == 10) qv_set(w, n->entity, Health, {9});
}

TEST(the_cycle_is_of_runs_that_caused_something) {
    qv_world *w = open_world();
    qv_set(w, QV_WORLD, Health, {20});
    qv_observe(w, .on = {qv_on_change(Health)}, .run = raise_to_ten);
    qv_observe(w, .on = {qv_on_change(Health)}, .run = lower_from_ten);
    assert_status(qv_set(w, QV_WORLD, Health, {5}), QV_LOOP);
    assert_error(
        "loop: raise_to_ten(Health, world) -> lower_from_ten(Health, world) -> raise_to_ten(");
    assert_usable(w);
}

TEST(a_family_that_grows_wide_under_the_history_rule_is_stopped_too) {
    qv_world *w = open_world();
    long runs = 0;
    qv_set(w, QV_WORLD, Health);
    qv_observe(w, .on = {qv_on_change(Health)}, .run = set_twice, .user = &runs);
    assert_status(qv_set(w, QV_WORLD, Health), QV_LOOP);
    assert_error("set_twice(Health, world) -> set_twice(Health, world)");
    assert_int_equal(runs, 100);
    assert_usable(w);
}

OBSERVER(flicker) {
    qv_set(w, n->entity, Shield);
    qv_remove(w, n->entity, Shield);
}

TEST(a_loop_through_held_writes_is_seen) {
    qv_world *w = open_world();
    qv_set(w, QV_WORLD, Shield);
    qv_observe(w, .on = {qv_on_remove(Shield)}, .run = flicker);
    assert_status(qv_remove(w, QV_WORLD, Shield), QV_LOOP);
    assert_error("flicker(Shield, world) -> flicker(Shield, world)");
    assert_false(qv_has(w, QV_WORLD, Shield));
    assert_usable(w);
}

OBSERVER(pass_on) {
    qv_emit(w, ((qv_entity *)user)[(qv_get(w, n->entity, Mana)->n + 1) % 50], Ping);
}

TEST(a_long_ring_is_reported_in_short) {
    qv_world *w = open_world();
    qv_entity ring[50];
    for (int i = 0; i < 50; i++) ring[i] = qv_spawn_with(w, qv_value_of(Mana, {i}));
    qv_observe(w, .on = {qv_on_event(Ping)}, .run = pass_on, .user = ring, .name = "relay");
    assert_status(qv_emit(w, ring[0], Ping), QV_LOOP);
    assert_error("loop: relay(Ping, #2) -> (37 more) -> relay(Ping, #40)");
    assert_usable(w);
}

HOOK(bump) { qv_set(w, call->entity, Health, {qv_hooked(call, Health)->n + 1}); }

TEST(a_hook_that_sets_its_own_component_is_stopped) {
    qv_world *w = open_world();
    qv_hook(w, Health, .insert = bump);
    for (int tree = 0; tree < 2; tree++) {
        assert_status(qv_set(w, QV_WORLD, Health, {0}), QV_LOOP);
        assert_error(
            "loop: insert hook(Health, world) -> insert hook(Health, world); insert hook at ");
        assert_int_equal(qv_get(w, QV_WORLD, Health)->n, 100);
    }
    assert_usable(w);
}

OBSERVER(breed) {
    ++*(long *)user;
    qv_spawn_with(w, qv_value_of(Burning));
}

HOOK(breed_in_hook) { qv_spawn_with(w, qv_value_of(Mana)); }
HOOK(count_hook) { ++*(long *)user; }

TEST(a_chain_through_new_entities_meets_the_callback_limit) {
    qv_world *w = open_world_with((qv_world_desc){.callback_limit = 5000});
    long runs = 0;
    qv_observe(w, .on = {qv_on_add(Burning)}, .run = breed, .user = &runs);
    assert_status(qv_set(w, QV_WORLD, Burning), QV_CALLBACK_LIMIT);
    assert_error("5000 callbacks, and the rest are skipped; most were breed at ");
    assert_int_equal(runs, 5000);

    qv_hook(w, Mana, .add = breed_in_hook);
    assert_status(qv_set(w, QV_WORLD, Mana), QV_CALLBACK_LIMIT);
    assert_error("most were add hook at ");
    assert_usable(w);
}

TEST(a_teardown_and_its_hooks_finish_past_the_callback_limit) {
    qv_world *w = open_world_with((qv_world_desc){.callback_limit = 10});
    long hooks = 0;
    long runs = 0;
    qv_entity parent = qv_spawn(w);
    for (int i = 0; i < 20; i++)
        qv_spawn_with(w, qv_value_of(qv_parent, {parent}), qv_value_of(Box, {&i}));
    qv_hook(w, Box, .remove = count_hook, .user = &hooks);
    qv_observe(w, .on = {qv_on_dying()}, .run = count, .user = &runs);
    assert_status(qv_despawn(w, parent), QV_CALLBACK_LIMIT);
    assert_error("10 callbacks");
    assert_true(hooks == 20 && runs == 4 && live_boxes == 0 && !qv_alive(w, parent));
    assert_usable(w);
}

TEST(the_call_that_would_pass_the_queue_limit_fails) {
    qv_world *w = open_world_with((qv_world_desc){.queue_limit = 64 << 10});
    long runs = 0;
    long accepted = 0;
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = count, .user = &runs);
    qv_batch_begin(w);
    while (qv_broadcast(w, Hit) == QV_OK) accepted++;
    assert_status(qv_broadcast(w, Hit), QV_QUEUE_LIMIT);
    assert_status(qv_batch_end(w), QV_QUEUE_LIMIT);
    assert_string_equal(
        take_errors(),
        "one tree queued more than 65536 bytes; use smaller batches, or raise .queue_limit\n");
    assert_true(accepted > 100 && runs == accepted);
    assert_usable(w);
}

OBSERVER(again_when_settled) {
    ++*(long *)user;
    qv_send(w, qv_value_of(Ping), .settled = true);
}

TEST(a_settled_event_that_sends_itself_is_stopped) {
    qv_world *w = open_world();
    long runs = 0;
    qv_observe(w, .on = {qv_on_event(Ping)}, .run = again_when_settled, .user = &runs);
    assert_status(qv_send(w, qv_value_of(Ping), .settled = true), QV_LOOP);
    assert_error("100 settled deliveries of Ping in one tree, and the rest are skipped: "
                 "again_when_settled(Ping) -> again_when_settled(Ping)");
    assert_int_equal(runs, 100);
    assert_usable(w);
}

OBSERVER(lethal) {
    qv_edit(w, n->entity, Health)->n -= 100;
    qv_despawn(w, n->entity);
}

OBSERVER(clamp) {
    if (qv_after(n, Health)->n > 100) qv_set(w, n->entity, Health, {100});
}

TEST(many_unrelated_open_reactions_are_no_loop) {
    qv_world *w = open_world();
    long changes = 0;
    qv_entity e = qv_spawn_with(w, qv_value_of(Health));
    qv_observe(w, .on = {qv_on_change(Health)}, .run = clamp);
    qv_observe(w, .on = {qv_on_change(Health)}, .run = count, .user = &changes);
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = lethal);
    qv_observe(w, .on = {qv_on_dying()}, .run = show);
    qv_batch_begin(w);
    for (int i = 0; i < 10000; i++) qv_set(w, e, Health, {200});
    assert_ok(qv_batch_end(w));
    assert_int_equal(changes, 20000);

    qv_batch_begin(w);
    for (int i = 0; i < 10000; i++) qv_emit(w, e, Hit);
    assert_ok(qv_batch_end(w));
    assert_int_equal(changes, 30000);
    assert_log("dying");
    close_world(w);
}

OBSERVER(count_down) {
    int left = *(const int *)n->after;
    if (left > 0) qv_set_value(w, n->entity, n->type, &(int){left - 1});
}

TEST(countdowns_within_their_limit_finish_unreported) {
    qv_world *w = open_world();
    qv_observe(w, .on = {qv_on_add(Health), qv_on_change(Health)}, .run = count_down);
    qv_observe(w, .on = {qv_on_add(Mana), qv_on_change(Mana)}, .run = count_down,
               .family_limit = 5001);
    assert_ok(qv_set(w, QV_WORLD, Health, {50}));
    assert_ok(qv_set(w, QV_WORLD, Health, {99}));
    assert_ok(qv_set(w, QV_WORLD, Mana, {5000}));
    assert_true(qv_get(w, QV_WORLD, Health)->n == 0 && qv_get(w, QV_WORLD, Mana)->n == 0);
    assert_status(qv_set(w, QV_WORLD, Health, {100}), QV_LOOP);
    assert_error("count_down");
    close_world(w);
}

OBSERVER(echo_here) { qv_emit(w, n->entity, Ping); }

TEST(a_flood_of_loops_makes_a_few_reports) {
    qv_world *w = open_world_with((qv_world_desc){.family_limit = 3});
    qv_observe(w, .on = {qv_on_event(Ping)}, .run = echo_here);
    qv_batch_begin(w);
    for (int i = 0; i < 1000; i++) qv_emit(w, qv_spawn(w), Ping);
    assert_status(qv_batch_end(w), QV_LOOP);
    assert_error("after 3 runs\nthis tree has more such trouble, not listed\n");
    close_world(w);
}

HOOK(raise_mana) { qv_set(w, call->entity, Mana, {qv_hooked(call, Health)->n + 1}); }
HOOK(raise_health) { qv_set(w, call->entity, Health, {qv_hooked(call, Mana)->n + 1}); }

TEST(two_hooks_that_set_each_others_component_are_both_named) {
    qv_world *w = open_world();
    qv_hook(w, Health, .insert = raise_mana);
    qv_hook(w, Mana, .insert = raise_health);
    assert_status(qv_set(w, QV_WORLD, Health), QV_LOOP);
    assert_error("insert hook(Health, world) -> a hook(Mana, world) -> insert hook(Health, world)");
    close_world(w);
}
