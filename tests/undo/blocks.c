#include "undo/fixture.h"

typedef struct deal {
    qv_entity buyer, seller, sword;
} deal;

static void trade(qv_world *w, void *user) {
    const deal *d = user;
    qv_edit(w, d->buyer, Gold)->n -= 60;
    qv_set(w, d->sword, Place, {50, 50});
    qv_set(w, d->seller, Gold, {160});
    qv_set(w, d->sword, qv_parent, {d->buyer});
}

TEST(a_trade_that_fails_half_way_changes_nothing) {
    qv_world *w = open_arena();
    deal d = {spawn_unit(w, "buyer", 1), spawn_unit(w, "seller", 1), spawn_unit(w, "sword", 1)};
    qv_grid grid = qv_grid_create(w, qv_type_of(Place), .cell = 4);
    qv_despawn(w, d.seller);
    qv_observe(w, .on = {qv_on_change(Gold), qv_on_change(Place), qv_on_add(qv_parent)}, .run = say,
               .user = "heard");

    qv_outcome outcome;
    assert_status(qv_atomic(w, .run = trade, .user = &d, .outcome = &outcome), QV_GONE);
    assert_contains(outcome.reason, "blocks.c:", __FILE__, __LINE__);
    assert_int_equal(qv_get(w, d.buyer, Gold)->n, 100);
    assert_int_equal(qv_parent_of(w, d.sword), QV_NONE);
    assert_int_equal(qv_grid_within(w, grid, 0, 0, 1), 2);
    assert_log("");

    d.seller = spawn_unit(w, "seller", 1);
    assert_ok(qv_atomic(w, .run = trade, .user = &d));
    assert_log("heard heard heard heard");
    close_world(w);
}

MOVE(ask_for_everything) {
    qv_emit(w, e, Hit, {1});
    qv_remove(w, e, Gold);
    qv_despawn_after(w, e, 1);
    qv_observe(w, .on = {qv_on_change(Hp)}, .run = say, .user = "new", .release = say_released);
    qv_despawn(w, e);
    qv_veto(w, NULL);
}

OBSERVER(run_a_block) {
    qv_entity e = n->entity;
    qv_set(w, e, Place, {1, 1});
    note("%s", qv_status_name(qv_atomic(w, .run = ask_for_everything, .user = &e)));
    assert_false(qv_dying(w, e));
    assert_true(qv_has(w, e, Gold));
}

TEST(a_cancelled_block_withdraws_its_requests_and_leaves_its_callers) {
    qv_world *w = open_arena();
    qv_entity orc = spawn_unit(w, "orc", 10);
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = run_a_block, .once = true, .priority = 1);
    qv_observe(w, .on = {qv_on_change(Place)}, .run = say, .user = "moved");
    hit_for_3(w, &orc);
    let_pass(w, 2);
    assert_log("released:new QV_VETOED moved");
    assert_int_equal(hp_of(w, orc), 7);
    close_world(w);
}

MOVE(spend_and_refuse) {
    qv_edit(w, e, Gold)->n -= 10;
    refuse(w, NULL);
}

MOVE(spend_around_a_refusal) {
    qv_edit(w, e, Gold)->n -= 1;
    qv_atomic(w, .run = spend_and_refuse, .user = &e);
    qv_edit(w, e, Gold)->n -= 2;
}

TEST(blocks_nest) {
    qv_world *w = open_arena();
    qv_entity orc = spawn_unit(w, "orc", 10);
    assert_ok(qv_atomic(w, .run = spend_around_a_refusal, .user = &orc));
    assert_int_equal(qv_get(w, orc, Gold)->n, 97);
    close_world(w);
}

static void nest_for_ever(qv_world *w, void *depth) {
    ++*(int *)depth;
    qv_atomic(w, .run = nest_for_ever, .user = depth);
}

TEST(blocks_nest_only_so_deep) {
    qv_world *w = open_arena();
    int depth = 0;
    qv_atomic(w, .run = nest_for_ever, .user = &depth);
    assert_int_equal(depth, QV_MAX_TRIAL_DEPTH);
    assert_error("nested over 100 deep");
    close_world(w);
}

TEST(a_veto_needs_a_block_or_a_trial) {
    qv_world *w = open_arena();
    assert_reported_here(qv_veto(w, "no"));
    assert_reported_here(qv_atomic(w, .user = w));
    close_world(w);
}

static void spawn_a_prefab(qv_world *w, void *image) {
    qv_entity copy = qv_image_spawn(image);
    note("%s:%s", qv_name_of(w, copy), qv_name_of(w, qv_first_child(w, copy)));
    refuse(w, NULL);
}

TEST(a_prefab_that_a_block_spawned_is_taken_back) {
    qv_world *w = open_arena();
    qv_entity orc = spawn_unit(w, "orc", 10), axe = spawn_unit(w, "axe", 1);
    qv_set(w, axe, qv_parent, {orc});
    qv_link(w, orc, axe, Wields);
    qv_remove_after(w, orc, 1, Gold);
    qv_image *image = qv_image_capture(w, orc, NULL);
    uint64_t before, after;
    assert_ok(qv_checksum(w, NULL, &before));
    assert_status(qv_preview(w, .run = spawn_a_prefab, .user = image), QV_VETOED);
    assert_ok(qv_checksum(w, NULL, &after));
    assert_int_equal(before, after);
    assert_status(qv_atomic(w, .run = spawn_a_prefab, .user = image), QV_VETOED);
    assert_log("orc:axe orc:axe");
    let_pass(w, 2);
    assert_int_equal(qv_count(w, Hp), 2);
    assert_int_equal(qv_count(w, Gold), 1);
    qv_image_destroy(image);
    close_world(w);
}
