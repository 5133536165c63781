/* Keeping entities, and moving them between nodes. */
#include <stdlib.h>

#include <signal.h>

#include "real_broker.h"

typedef enum { CALM, ANGRY } Temper;
static QV_STATE(Temper, QV_CONSTANTS(QV_CONSTANT(CALM), QV_CONSTANT(ANGRY)));

#define PATIENTLY .timeout = QV_SECONDS(3600)

static const Token *token_named(node *n, const char *name) {
    return qv_get(n->world, qv_find(n->world, name), Token);
}

static void move(node *from, const char *name, node *to) {
    assert_ok(qv_nats_move(from->nats, qv_find(from->world, name), .to = to->name, PATIENTLY));
    AWAIT(token_named(to, name));
    settle(from);
    settle(to);
}

static node *restart(node *n, const char *saved) {
    char name[sizeof n->name];
    memcpy(name, n->name, sizeof name);
    end_node(n);
    n = add_world(name);
    qv_register(n->world, qv_nats_passport);
    if (saved) assert_ok(qv_load(n->world, NULL, .text = saved));
    add_bridge(n, (qv_nats_desc){.moves = true});
    settle(n);
    return n;
}

OBSERVER(note_temper) { note("temper=%d", *qv_get(w, n->entity, Temper)); }

OBSERVER(keep_receipt) {
    const qv_nats_delivered *receipt = qv_payload(n, qv_nats_delivered);
    snprintf(user, 64, "%s %s", receipt->to, receipt->passport);
}

TEST(a_subtree_moves_with_its_references_states_and_timers) {
    begin();
    node *a = add_node("a", true), *b = add_node("b", true);
    qv_register(b->world, Temper, Nod);
    char receipt[64] = "";
    qv_observe(a->world, .on = {qv_on_event(qv_nats_delivered)}, .run = keep_receipt,
               .user = receipt);
    qv_observe(b->world, .on = {qv_on_event(qv_nats_arrived)}, .run = note_temper);
    qv_observe(b->world, .on = {qv_on_event(Nod)}, .run = say, .user = "timer");

    qv_entity room = add_token(a, "room", 0), ann = add_token(a, "ann", 1);
    qv_entity sword = add_token(a, "sword", 2);
    qv_set(a->world, ann, qv_parent, {room});
    qv_set(a->world, sword, qv_parent, {ann});
    qv_set(a->world, ann, Token, {.friend = sword, .text = "é\n"});
    qv_set(a->world, sword, Token, {.friend = room});
    qv_set(a->world, ann, Temper, ANGRY);
    qv_clock_pause(a->world);
    qv_timer_start(a->world, .after = QV_MS(1), .event = qv_value_of(Nod), .target = sword);
    qv_clock_pause(b->world);

    move(a, "ann", b);
    await_log("a:departs(ann>b) b:moved(ann<a) temper=1");
    assert_int_equal(qv_count(a->world, Token), 1);
    assert_int_equal(qv_count(b->world, Token), 2);
    ann = qv_find(b->world, "ann");
    assert_int_equal(qv_parent_of(b->world, ann), QV_NONE);
    assert_int_equal(token_named(b, "ann")->friend, qv_first_child(b->world, ann));
    assert_string_equal(token_named(b, "ann")->text, "é\n");
    assert_int_equal(token_named(b, "sword")->friend, QV_NONE);
    assert_int_equal(receipt[0], 'b');
    assert_string_equal(receipt + 2, qv_get(b->world, ann, qv_nats_passport)->id);
    qv_clock_resume(b->world);
    await_log("timer");
    finish();
}

TEST(a_disabled_entity_arrives_disabled_and_is_announced) {
    begin();
    node *a = add_node("a", true), *b = add_node("b", true);
    qv_disable(a->world, add_token(a, "ann", 1));
    move(a, "ann", b);
    await_log("a:departs(ann>b) b:moved(ann<a)");
    assert_false(qv_enabled(b->world, qv_find(b->world, "ann")));
    finish();
}

OBSERVER(move_twice) {
    assert_ok(qv_nats_move(user, n->entity, .to = "b", PATIENTLY));
    assert_ok(qv_nats_move(user, n->entity, .to = "c", PATIENTLY));
    qv_edit(w, n->entity, Token)->number = 9;
}

TEST(a_move_waits_for_the_tree_and_the_first_one_wins) {
    begin();
    node *a = add_node("a", true), *b = add_node("b", true), *c = add_node("c", true);
    qv_observe(a->world, .on = {qv_on_event(Nod)}, .run = move_twice, .user = a->nats);
    qv_emit(a->world, add_token(a, "ann", 1), Nod);
    await_log("a:departs(ann>b) b:moved(ann<a)");
    settle(a);
    assert_int_equal(token_named(b, "ann")->number, 9);
    assert_null(token_named(c, "ann"));
    finish();
}

TEST(an_offer_that_is_not_taken_comes_back_and_cannot_be_taken_late) {
    begin();
    node *a = add_node("a", true), *b = add_node("b", true);
    b->stalled = true;
    qv_nats_move(a->nats, add_token(a, "ann", 1), .to = "b", .timeout = QV_MS(20));
    await_log("a:departs(ann>b) a:returned(ann<b)");
    b->stalled = false;
    add_token(a, "bob", 2);
    move(a, "bob", b);
    await_log("a:departs(bob>b) b:moved(bob<a)");
    assert_null(token_named(b, "ann"));
    assert_non_null(token_named(a, "ann"));
    finish();
}

TEST(an_offer_waits_for_a_node_that_starts_later) {
    begin();
    node *a = add_node("a", true);
    qv_nats_move(a->nats, add_token(a, "ann", 1), .to = "b", PATIENTLY);
    await_log("a:departs(ann>b)");
    add_node("b", true);
    await_log("b:moved(ann<a)");
    finish();
}

TEST(a_node_that_lacks_a_type_leaves_the_offer_standing) {
    begin();
    node *a = add_node("a", true), *b = add_node("b", true);
    qv_entity ann = add_token(a, "ann", 1);
    qv_set(a->world, ann, Temper, ANGRY);
    qv_nats_move(a->nats, ann, .to = "b", PATIENTLY);
    await_error(b, "Temper");
    assert_int_equal(qv_count(b->world, Token), 0);
    assert_int_equal(qv_nats_state_of(a->nats)->unsettled, 1);

    end_node(b);
    b = add_world("b");
    qv_register(b->world, Temper);
    add_bridge(b, (qv_nats_desc){.moves = true});
    await_log("a:departs(ann>b) b:moved(ann<a)");
    finish();
}

TEST(what_cannot_be_sent_stays_and_says_why) {
    enum { SIZE = 1 << 20 };
    begin();
    node *a = add_node("a", true);
    qv_entity ann = add_token(a, "ann", 1), room = add_token(a, "room", 2);
    char *text = memset(calloc(1, SIZE + 1), 'x', SIZE);
    qv_set(a->world, ann, Token, {.text = text});
    free(text);
    qv_nats_move(a->nats, ann, .to = "b");
    await_log("a:returned(ann<b)");
    await_error(a, "ann cannot be kept or moved: it takes");
    settle(a);

    qv_set(a->world, ann, Token);
    qv_set(a->world, ann, qv_parent, {room});
    qv_nats_keep(a->nats, ann);
    qv_nats_move(a->nats, room, .to = "b");
    await_log("a:returned(room<b)");
    await_error(a, "a descendant has a passport");
    assert_true(qv_alive(a->world, ann) && !qv_has(a->world, room, qv_nats_passport));
    assert_status(qv_nats_move(a->nats, ann, .to = "b c"), QV_MISUSE);
    await_error(a, ".to must be the name of a node");
    qv_despawn(a->world, room);
    assert_status(qv_nats_move(a->nats, ann, .to = "b"), QV_GONE);
    finish();
}

TEST(a_subtree_just_under_the_limit_moves) {
    enum { SIZE = (1 << 20) - 2000 };
    begin();
    node *a = add_node("a", true), *b = add_node("b", true);
    char *text = memset(calloc(1, SIZE + 1), 'x', SIZE);
    qv_set(a->world, add_token(a, "ann", 1), Token, {.text = text});
    move(a, "ann", b);
    assert_string_equal(token_named(b, "ann")->text, text);
    free(text);
    finish();
}

TEST(a_restart_recovers_the_latest_copy_of_what_had_not_ended) {
    begin();
    node *a = add_node("a", true);
    qv_entity ann = add_token(a, "ann", 1), bob = add_token(a, "bob", 2),
              cy = add_token(a, "cy", 3);
    qv_nats_keep(a->nats, ann);
    qv_nats_keep(a->nats, bob);
    qv_nats_keep(a->nats, cy);
    step(real_time(), "");
    qv_despawn(a->world, bob);
    qv_set(a->world, ann, Token, {.number = 7});
    qv_nats_keep(a->nats, ann);
    settle(a);
    qv_remove(a->world, cy, qv_nats_passport);
    qv_set(a->world, ann, Token, {.number = 8});
    settle(a);

    a = restart(a, NULL);
    assert_log("a:recovered(ann<a)");
    assert_int_equal(token_named(a, "ann")->number, 8);
    finish();
}

OBSERVER(close_bridge) { qv_nats_close(user); }

TEST(a_bridge_that_closes_keeps_each_entity_as_it_is_then) {
    begin();
    node *a = add_node("a", true);
    qv_nats_keep(a->nats, add_token(a, "ann", 0));
    for (int number = 1; number <= 3; number++) {
        qv_entity ann = qv_find(a->world, "ann");
        qv_nats_keep(a->nats, ann);
        step(real_time(), ""); /* so that a write is on its way */
        if (number == 1)
            qv_observe(a->world, .on = {qv_on_change(Token)}, .run = close_bridge, .user = a->nats);
        qv_set(a->world, ann, Token, {.number = number});
        if (number == 2) qv_nats_close(a->nats);
        a = restart(a, NULL);
        assert_log("a:recovered(ann<a)");
        assert_int_equal(token_named(a, "ann")->number, number);
    }
    finish();
}

TEST(an_entity_that_has_ended_stays_so_when_the_broker_is_killed_at_once) {
    begin();
    node *a = add_node("a", true);
    qv_entity ann = add_token(a, "ann", 1);
    qv_nats_keep(a->nats, ann);
    qv_nats_keep(a->nats, add_token(a, "bob", 2));
    settle(a);
    qv_despawn(a->world, ann);
    settle(a);
    child_stop(&broker.process, SIGKILL);
    end_node(a);
    assert_true(broker_start(&broker));
    settle(add_node("a", true));
    assert_log("a:recovered(bob<a)");
    finish();
}

TEST(an_old_save_does_not_double_what_has_moved_since) {
    begin();
    node *a = add_node("a", true), *b = add_node("b", true);
    const char *names[] = {"stayed", "left", "toured"};
    for (int i = 0; i < 3; i++) qv_nats_keep(a->nats, add_token(a, names[i], 1));
    settle(a);
    qv_set(a->world, qv_find(a->world, "stayed"), Token, {.number = 2});
    char *saved = qv_save_text(a->world, QV_WORLD);
    move(a, "left", b);
    move(a, "toured", b);
    qv_set(b->world, qv_find(b->world, "toured"), Token, {.number = 3});
    move(b, "toured", a);

    a = restart(a, saved);
    free(saved);
    assert_int_equal(qv_count(a->world, Token), 2);
    assert_int_equal(token_named(a, "stayed")->number, 2);
    assert_int_equal(token_named(a, "toured")->number, 3);
    assert_non_null(token_named(b, "left"));
    finish();
}

TEST(a_copy_of_a_kept_entity_loses_the_passport) {
    begin();
    node *a = add_node("a", true);
    qv_entity ann = add_token(a, "ann", 1);
    qv_nats_keep(a->nats, ann);
    qv_image *prefab = qv_image_capture(a->world, ann, NULL);
    qv_entity twin = qv_image_spawn(prefab);
    qv_image_destroy(prefab);
    AWAIT(!qv_has(a->world, twin, qv_nats_passport));
    settle(a);
    restart(a, NULL);
    assert_log("a:recovered(ann<a)");
    finish();
}

TEST(a_replaced_process_gives_up_its_copies_when_it_wakes) {
    begin();
    node *old = add_node("a", true);
    qv_nats_keep(old->nats, add_token(old, "ann", 1));
    settle(old);
    old->stalled = true;
    node *young = add_node("a", true), *b = add_node("b", true);
    await_log("a:recovered(ann<a)");

    /* It acts on the old world before it has heard anything. */
    qv_nats_move(old->nats, qv_find(old->world, "ann"), .to = "b", PATIENTLY);
    old->stalled = false;
    await_log("a:departs(ann>b)");
    settle(old);
    add_token(young, "bob", 2);
    old->stalled = true;
    move(young, "bob", b);
    assert_null(token_named(old, "ann"));
    assert_null(token_named(b, "ann"));
    assert_non_null(token_named(young, "ann"));
    finish();
}

TEST(an_entity_that_arrived_and_ended_unseen_is_not_taken_back) {
    begin();
    node *a = add_world("a"), *b = add_node("b", true);
    add_bridge(a, (qv_nats_desc){.moves = true});
    settle(a);
    qv_entity ann = add_token(a, "ann", 1);
    qv_nats_keep(a->nats, ann);
    settle(a);
    qv_nats_move(a->nats, ann, .to = "b", .timeout = 1e-9);
    qv_loop_step(a->world, NULL);
    a->stalled = true;
    await_log("a:departs(ann>b) b:moved(ann<a)");
    qv_despawn(b->world, qv_find(b->world, "ann"));
    settle(b);
    a->stalled = false;
    settle(a);
    restart(a, NULL);
    restart(b, NULL);
    assert_log("");
    finish();
}
