#include "state/app.h"

static void watch_exits_and_enters(qv_world *w) {
    qv_observe(w, .on = {qv_on_any(QV_EXIT), qv_on_any(QV_ENTER)}, .run = show_state);
}

TEST(a_sub_state_exists_while_its_parent_fits_and_children_exit_first) {
    qv_world *w = open_world();
    declare_pause(w, false);
    qv_set(w, QV_WORLD, Screen, MENU);
    watch_exits_and_enters(w);
    qv_set(w, QV_WORLD, Pause, PAUSED);
    assert_log("");
    qv_set(w, QV_WORLD, Screen, GAME);
    assert_log("exit:Screen(0>2) enter:Screen(0>2) enter:Pause(->0)");
    qv_set(w, QV_WORLD, Pause, PAUSED);
    qv_set(w, QV_WORLD, Screen, OPTIONS);
    assert_log("exit:Pause(0>1) enter:Pause(0>1) exit:Screen(2>1) enter:Screen(2>1)");
    qv_set(w, QV_WORLD, Screen, MENU);
    assert_log("exit:Pause(1>-) exit:Screen(1>0) enter:Screen(1>0)");
    close_world(w);
}

TEST(a_strict_sub_state_starts_afresh_between_matching_values) {
    qv_world *w = open_world();
    qv_set(w, QV_WORLD, Screen, GAME);
    declare_pause(w, true);
    qv_set(w, QV_WORLD, Pause, PAUSED);
    watch_exits_and_enters(w);
    qv_set(w, QV_WORLD, Screen, OPTIONS);
    assert_log("exit:Pause(1>0) exit:Screen(2>1) enter:Screen(2>1) enter:Pause(1>0)");
    qv_set(w, QV_WORLD, Screen, GAME);
    assert_log("exit:Pause(0>0) exit:Screen(1>2) enter:Screen(1>2) enter:Pause(0>0)");
    close_world(w);
}

TEST(a_parent_and_its_sub_state_set_together_enter_once_with_the_value_asked_for) {
    qv_world *w = open_world();
    declare_pause(w, true);
    watch_exits_and_enters(w);
    qv_batch_begin(w);
    qv_set(w, QV_WORLD, Pause, PAUSED);
    qv_set(w, QV_WORLD, Screen, GAME);
    qv_batch_end(w);
    assert_log("enter:Screen(->2) enter:Pause(->1)");
    close_world(w);
}

typedef int Sum;
static QV_STATE(Sum);

static bool add_up(const void *const *sources, void *value, void *user) {
    if (!sources[0] || !sources[1]) return false;
    *(Sum *)value = (int)*(const Screen *)sources[0] + ((const App *)sources[1])->lives;
    return true;
}

static void set_both(qv_world *w, Screen screen, int lives) {
    qv_batch_begin(w);
    qv_set(w, QV_WORLD, Screen, screen);
    qv_set(w, QV_WORLD, App, {.lives = lives});
    qv_batch_end(w);
}

TEST(a_computed_state_has_no_value_in_between) {
    qv_world *w = open_world();
    assert_ok(qv_computed_state(w, Sum, .sources = QV_TYPES(Screen, App), .compute = add_up));
    qv_observe(w, .on = {qv_on_add(Sum), qv_on_transition(Sum), qv_on_remove(Sum)},
               .run = show_state);
    qv_set(w, QV_WORLD, Screen, MENU);
    set_both(w, OPTIONS, 3);
    set_both(w, GAME, 5);
    set_both(w, MENU, 7);
    qv_remove(w, QV_WORLD, App);
    assert_log("add:Sum(->4) move:Sum(4>7) remove:Sum(7>-)");

    assert_status(qv_set(w, QV_WORLD, Sum, 1), QV_MISUSE);
    assert_error("change its sources instead");
    close_world(w);
}

TEST(cycles_and_late_declarations_are_refused) {
    qv_world *w = open_world();
    declare_pause(w, false);
    assert_status(qv_computed_state(w, Screen, .sources = QV_TYPES(App, Pause), .compute = add_up),
                  QV_CYCLE);
    assert_error("Screen would depend on itself, through Pause");
    assert_status(qv_substate(w, qv_value_of(Pause), .parent = qv_type_of(App)), QV_MISUSE);
    assert_error("derived already");
    qv_set(w, QV_WORLD, Screen, GAME);
    assert_status(qv_substate(w, qv_value_of(Screen), .parent = qv_type_of(App)), QV_MISUSE);
    assert_error("before any entity has it");
    assert_status(qv_remove(w, QV_WORLD, Pause), QV_MISUSE);
    assert_error("goes when its parent changes");
    close_world(w);
}
