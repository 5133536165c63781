#include "react/game.h"

static qv_entity child_of(qv_world *w, qv_entity parent, const char *name) {
    return qv_spawn_with(w, qv_value_of(qv_name, {name}), qv_value_of(qv_parent, {parent}));
}

static void note_children(qv_world *w, qv_entity parent) {
    for (qv_entity e = qv_first_child(w, parent); e; e = qv_next_sibling(w, e))
        note("%s", qv_name_of(w, e));
}

TEST(children_keep_their_order_and_can_be_reordered) {
    qv_world *w = open_world();
    qv_entity root = qv_spawn(w);
    qv_entity a = child_of(w, root, "a");
    qv_entity b = child_of(w, root, "b");
    qv_entity c = child_of(w, root, "c");
    qv_entity d = child_of(w, root, "d");
    qv_despawn(w, b);
    note_children(w, root);
    assert_log("a c d");

    assert_ok(qv_reorder(w, d, a));
    assert_ok(qv_reorder(w, a, QV_NONE));
    assert_ok(qv_reorder(w, c, c));
    assert_status(qv_reorder(w, c, b), QV_GONE);
    assert_status(qv_reorder(w, root, QV_NONE), QV_ABSENT);
    assert_status(qv_reorder(w, c, root), QV_MISUSE);
    assert_error("different parents");

    qv_observe(w, .on = {qv_on_dying()}, .run = show_who);
    qv_despawn(w, root);
    assert_log("dying:- dying:d dying:c dying:a");
    close_world(w);
}

OBSERVER(note_move) {
    note("%s>%s", qv_get(w, qv_before(n, qv_parent)->entity, qv_name)->text,
         qv_get(w, qv_after(n, qv_parent)->entity, qv_name)->text);
}

TEST(a_move_is_a_change_of_the_parent_link) {
    qv_world *w = open_world();
    qv_entity hall = spawn_named(w, "hall");
    qv_entity cellar = spawn_named(w, "cellar");
    qv_entity rat = child_of(w, hall, "rat");
    child_of(w, cellar, "bat");
    qv_observe(w, .on = {qv_on_change(qv_parent)}, .run = note_move);
    qv_set(w, rat, qv_parent, {cellar});
    note_children(w, hall);
    note_children(w, cellar);
    assert_log("hall>cellar bat rat");

    qv_remove(w, rat, qv_parent);
    qv_despawn(w, cellar);
    assert_true(qv_alive(w, rat) && qv_parent_of(w, rat) == QV_NONE);
    close_world(w);
}

TEST(a_cycle_or_a_dead_parent_is_refused) {
    qv_world *w = open_world();
    qv_entity top = qv_spawn(w);
    qv_entity bottom = child_of(w, child_of(w, top, "middle"), "bottom");
    qv_entity gone = qv_spawn(w);
    qv_despawn(w, gone);
    assert_status(qv_set(w, top, qv_parent, {top}), QV_CYCLE);
    assert_status(qv_set(w, top, qv_parent, {bottom}), QV_CYCLE);
    assert_status(qv_set(w, top, qv_parent, {gone}), QV_GONE);
    assert_int_equal(child_of(w, gone, "orphan"), QV_NONE);
    assert_false(qv_has(w, top, qv_parent));
    close_world(w);
}
