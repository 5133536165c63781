#include "undo/fixture.h"

static qv_entity spawn_child(qv_world *w, const char *name, qv_entity parent) {
    qv_entity e = spawn_unit(w, name, 5);
    qv_set(w, e, qv_parent, {parent});
    return e;
}

static void note_children(qv_world *w, qv_entity e) {
    for (qv_entity c = qv_first_child(w, e); c; c = qv_next_sibling(w, c))
        note("%s", qv_name_of(w, c));
}

TEST(a_subtree_comes_back_under_its_ids_after_other_spawns) {
    qv_world *w = open_arena();
    qv_undo_stack stack = qv_undo_stack_create(w);
    qv_entity camp = spawn_unit(w, "camp", 5);
    spawn_child(w, "rat", camp);
    qv_entity orc = spawn_child(w, "orc", camp), axe = spawn_child(w, "axe", orc);
    qv_entity imp = spawn_child(w, "imp", camp);
    spawn_child(w, "cap", orc);
    qv_link(w, orc, axe, Wields);
    qv_link(w, imp, axe, Wields);

    assert_ok(qv_undo_step(w, stack, .run = kill_it, .user = &orc));
    for (int i = 0; i < 100; i++) {
        qv_entity e = qv_spawn(w);
        assert_true(e != orc && e != axe);
    }
    assert_false(qv_alive(w, axe));
    assert_ok(qv_undo(w, stack));
    note_children(w, camp);
    note_children(w, orc);
    for (qv_links l = qv_sources(w, axe, Wields); qv_next_link(&l);)
        note("%s", qv_name_of(w, l.source));
    assert_log("rat orc imp axe cap orc imp");
    assert_int_equal(hp_of(w, orc), 5);
    close_world(w);
}

TEST(a_link_that_would_break_exclusivity_is_left_out) {
    qv_world *w = open_arena();
    qv_undo_stack stack = qv_undo_stack_create(w);
    qv_entity hero = spawn_unit(w, "hero", 5), sword = spawn_unit(w, "sword", 5);
    qv_entity axe = spawn_unit(w, "axe", 5);
    qv_link(w, hero, sword, Wields);
    qv_undo_step(w, stack, .run = kill_it, .user = &sword);
    qv_link(w, hero, axe, Wields);

    qv_outcome outcome;
    assert_ok(qv_undo(w, stack, .outcome = &outcome));
    assert_int_equal(outcome.left_out, 1);
    assert_true(qv_alive(w, sword));
    assert_int_equal(qv_target(w, hero, Wields), axe);
    close_world(w);
}

TEST(steps_merge_and_are_bounded_and_a_new_one_drops_the_redos) {
    qv_world *w = open_arena();
    qv_undo_stack stack = qv_undo_stack_create(w, .limit = 2);
    qv_entity orc = spawn_unit(w, "orc", 100);
    for (int i = 0; i < 4; i++)
        qv_undo_step(w, stack, .run = hit_for_3, .user = &orc, .merge = i == 3);
    assert_status(qv_undo_step(w, stack, .run = hit_for_3, .look = refuse, .user = &orc),
                  QV_VETOED);
    while (qv_undo(w, stack) == QV_OK) note("%d", hp_of(w, orc));
    assert_log("94 97");
    assert_int_equal(qv_redo_count(w, stack), 2);
    qv_undo_step(w, stack, .run = hit_for_3, .user = &orc);
    assert_status(qv_redo(w, stack), QV_ABSENT);
    close_world(w);
}

MOVE(change_all) {
    for (qv_entity c = qv_first_child(w, e); c; c = qv_next_sibling(w, c)) {
        qv_set(w, c, Gold, {0});
        qv_set(w, c, Hp, {1});
    }
    qv_set(w, e, Gold, {0});
}

TEST(a_stack_covers_only_its_types_and_its_subtree) {
    qv_world *w = open_arena();
    qv_entity camp = spawn_unit(w, "camp", 5), orc = spawn_child(w, "orc", camp);
    qv_entity imp = spawn_child(w, "imp", camp);
    qv_undo_stack stack = qv_undo_stack_create(w, .types = QV_TYPES(Gold), .top = orc);
    qv_undo_step(w, stack, .run = change_all, .user = &camp);
    qv_undo(w, stack);
    note("%d %d %d %d", qv_get(w, orc, Gold)->n, hp_of(w, orc), qv_get(w, imp, Gold)->n,
         qv_get(w, camp, Gold)->n);
    assert_log("100 1 0 0");
    close_world(w);
}

OBSERVER(note_change) {
    note("%d>%d%s", qv_before(n, Hp)->n, qv_after(n, Hp)->n, n->restored ? "!" : "");
}

MOVE(hit_twice) {
    hit_for_3(w, &e);
    hit_for_3(w, &e);
}

TEST(a_mirror_hears_the_net_difference_and_a_rule_hears_nothing) {
    qv_world *w = open_arena();
    qv_undo_stack stack = qv_undo_stack_create(w);
    qv_entity orc = spawn_unit(w, "orc", 10);
    qv_observe(w, .on = {qv_on_change(Hp)}, .run = note_change, .mirror = true);
    qv_observe(w, .on = {qv_on_change(Hp)}, .run = say, .user = "rule");
    qv_undo_step(w, stack, .run = hit_twice, .user = &orc);
    assert_log("rule rule 10>7 7>4");
    qv_undo(w, stack);
    qv_redo(w, stack);
    assert_log("4>10! 10>4!");
    close_world(w);
}

static void say_later(qv_world *w, const qv_timer_call *call, void *user) { note("callback"); }

TEST(a_revived_entity_has_its_delayed_events_and_ties_but_no_callbacks) {
    qv_world *w = open_arena();
    qv_undo_stack stack = qv_undo_stack_create(w);
    qv_entity orc = spawn_unit(w, "orc", 10), aura = spawn_unit(w, "aura", 1);
    qv_tie(w, aura, qv_owned_by(orc));
    qv_timer_start(w, .after = 3, .event = qv_value_of(Hit, {10}), .target = orc);
    qv_timer_start(w, .after = 2, .run = say_later, .owner = qv_owned_by(orc));
    let_pass(w, 1);
    qv_undo_step(w, stack, .run = kill_it, .user = &orc);
    let_pass(w, 10);
    qv_undo(w, stack);
    let_pass(w, 1.5);
    assert_true(qv_alive(w, aura));
    let_pass(w, 0.5);
    assert_false(qv_alive(w, aura));
    assert_log("");
    close_world(w);
}

TEST(a_load_empties_a_stack_and_frees_its_ids) {
    qv_world *w = open_arena();
    qv_undo_stack stack = qv_undo_stack_create(w);
    qv_entity orc = spawn_unit(w, "orc", 10);
    qv_undo_step(w, stack, .run = kill_it, .user = &orc);
    qv_image *image = qv_image_capture(w, QV_WORLD, NULL);
    assert_ok(qv_image_restore(image, NULL, NULL));
    assert_status(qv_undo(w, stack), QV_ABSENT);
    qv_entity next = qv_spawn(w);
    assert_true(next != orc && (uint32_t)next == (uint32_t)orc);
    qv_image_destroy(image);
    close_world(w);
}

TEST(a_stack_ends_with_its_owner) {
    qv_world *w = open_arena();
    qv_entity editor = qv_spawn(w), orc = spawn_unit(w, "orc", 10);
    qv_undo_stack stack = qv_undo_stack_create(w, .owner = qv_owned_by(editor));
    qv_undo_step(w, stack, .run = kill_it, .user = &orc);
    qv_despawn(w, editor);
    assert_status(qv_undo(w, stack), QV_STALE);
    assert_status(qv_undo_stack_cancel(w, stack), QV_STALE);
    close_world(w);
}

/* Quadratic time, or recursion, would not get through these. */
TEST(a_deep_and_a_wide_subtree_are_undone) {
    enum { COUNT = 50000 };
    for (int is_deep = 0; is_deep < 2; is_deep++) {
        qv_world *w = open_arena();
        qv_entity top = spawn_unit(w, "top", 1), last = top;
        for (int i = 0; i < COUNT; i++)
            last = qv_spawn_with(w, qv_value_of(qv_parent, {is_deep ? last : top}),
                                 qv_value_of(Gold, {i}));
        qv_undo_stack stack = qv_undo_stack_create(w, .top = top);
        assert_ok(qv_preview(w, .run = kill_it, .user = &top));
        assert_ok(qv_undo_step(w, stack, .run = kill_it, .user = &top));
        assert_ok(qv_undo(w, stack));
        assert_int_equal(qv_count(w, Gold), COUNT + 1);
        assert_int_equal(qv_parent_of(w, last) == top, !is_deep);
        assert_ok(qv_redo(w, stack));
        assert_int_equal(qv_count(w, Gold), 0);
        close_world(w);
    }
}

typedef Hp FoesHp;
static QV_COMPONENT(FoesHp, QV_FIELDS(n));

static void read_foe(qv_world *w, qv_entity e, void *foe) {
    const Hp *hp = qv_get(w, *(qv_entity *)foe, Hp);
    qv_set_result(w, FoesHp, {hp ? hp->n : -1});
}

MOVE(kill_and_spawn) {
    qv_despawn(w, e);
    spawn_unit(w, "rat", 1);
}

TEST(a_value_that_a_redo_works_out_does_not_read_what_it_despawned) {
    qv_world *w = open_arena();
    qv_entity orc = spawn_unit(w, "orc", 10);
    qv_derive(w, FoesHp, .with = QV_TYPES(Hp), .run = read_foe, .user = &orc);
    qv_undo_stack stack = qv_undo_stack_create(w);
    assert_ok(qv_undo_step(w, stack, .run = kill_and_spawn, .user = &orc));
    assert_ok(qv_undo(w, stack));
    assert_ok(qv_redo(w, stack));
    assert_int_equal(qv_get(w, qv_find(w, "rat"), FoesHp)->n, -1);
    close_world(w);
}
