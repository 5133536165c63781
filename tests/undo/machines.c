/* Machines and routines in blocks, trials and undo. */
#include "support/world.h"

typedef struct {
    int amount;
    const char *text;
} Blow, Order;
typedef struct {
    int alarms;
} Nerves;
typedef enum { DOZING, ALARMED } Watch;
static QV_EVENT(Blow, QV_FIELDS(amount, text));
static QV_EVENT(Order, QV_FIELDS(amount, text));
static QV_EVENT_TAG(Bell);
static QV_DATA(Nerves, QV_FIELDS(alarms));
static QV_STATE(Watch);

#define STATE_FN(name) static void name(qv_machine *m, void *data, void *user)
#define ROUTINE(name) static void name(qv_routine *r, void *locals, void *user)
#define TRIAL(name) static void name(qv_world *w, void *user)

static qv_crowd *guards;
static qv_entity guard;

static qv_machine *his(void) { return qv_crowd_machine(guards, qv_crowd_member_of(guards, guard)); }

static void pass(qv_world *w, double seconds) {
    qv_clock_advance(w, seconds);
    qv_loop_step(w, NULL);
}

STATE_FN(raise_alarm) { ((Nerves *)data)->alarms++; }
STATE_FN(obey) { note("%s", qv_machine_event(m, Order)->text); }
STATE_FN(say_user) { note("%s", (const char *)user); }

ROUTINE(listen) {
    QV_BEGIN(r);
    note("%s:began", (const char *)user);
    QV_WAIT_EVENT(r, Blow);
    note("%s:%s", (const char *)user, qv_heard(r, Blow)->text);
    QV_WAIT_EVENT(r, Bell);
    note("%s:bell", (const char *)user);
    QV_WAIT(r, 100);
    QV_END(r);
}

ROUTINE(clean_up) { note("%s:over", (const char *)user); }

static qv_body listener(const char *name) {
    return (qv_body){.run = listen, .cleanup = clean_up, .user = (void *)name};
}

static qv_chart *guard_chart(qv_body body) {
    return qv_chart_create(.name = "guard", .shown_as = qv_type_of(Watch),
                           QV_STATES({.name = "dozing"}, {.name = "alarmed",
                                                          .enter = raise_alarm,
                                                          .defers = QV_TYPES(Order),
                                                          .body = body}),
                           QV_TRANSITIONS({"dozing", "alarmed", .event = qv_type_of(Blow)},
                                          {"dozing", "alarmed", .seconds = 10},
                                          {"alarmed", "dozing", .seconds = 5},
                                          {"dozing", .event = qv_type_of(Order), .action = obey}));
}

static void make_guards(qv_world *w, qv_chart *chart) {
    guards = qv_crowd_create(chart, .world = w, .rate = 10, .data_type = qv_type_of(Nerves),
                             .history = 2);
    qv_chart_release(chart);
}

static qv_world *open_post(qv_body body) {
    qv_world *w = open_world();
    assert_ok(qv_loop_open(w, .manual_clock = true));
    make_guards(w, guard_chart(body));
    guard = qv_spawn(w);
    qv_crowd_attach(guards, guard, NULL);
    return w;
}

TRIAL(strike) { qv_emit(w, guard, Blow, {1, "ouch"}); }
TRIAL(give_order) { qv_emit(w, guard, Order, {1, user}); }
TRIAL(slay) { qv_despawn(w, guard); }
TRIAL(calm) { qv_machine_change(his(), "dozing"); }

OBSERVER(ring) {
    qv_emit(w, guard, Bell);
    if (user) slay(w, NULL);
}

/* A routine hears only the events that are sent once it has begun to wait. */
TRIAL(strike_and_ring) {
    qv_observe(w, .on = {qv_on_event(Blow)}, .run = ring, .user = user, .once = true);
    strike(w, NULL);
}

TRIAL(strike_ring_and_slay) { strike_and_ring(w, "slay"); }

TRIAL(describe) {
    const Nerves *nerves = qv_machine_data(his());
    if (!nerves) note("none");
    if (!nerves) return;
    note("%s:%g:%d", qv_machine_current(his()), qv_machine_time(his()), nerves->alarms);
    assert_int_equal(*qv_get(w, guard, Watch), qv_machine_state(his()));
}

static bool holds_routines(qv_world *w, qv_trial_fn *run) {
    qv_outcome outcome;
    assert_ok(qv_preview(w, .run = run, .outcome = &outcome));
    return outcome.held_routines;
}

TEST(a_previewed_hit_raises_the_alarm_and_leaves_the_guard_his_time) {
    qv_world *w = open_post((qv_body){0});
    qv_effect_create(w, .run = describe);
    pass(w, 4);
    assert_ok(qv_preview(w, .run = strike, .look = describe));
    assert_ok(qv_preview(w, .run = slay, .look = describe));
    assert_false(holds_routines(w, strike));
    describe(w, NULL);
    pass(w, 5.95);
    assert_log("dozing:0:0 alarmed:0:1 none dozing:4:0");
    pass(w, 0.05);
    assert_log("alarmed:0:1");
    close_world(w);
}

TEST(a_preview_keeps_the_deferred_events_that_it_has_handled) {
    qv_world *w = open_post((qv_body){0});
    strike(w, NULL);
    give_order(w, "march");
    assert_ok(qv_preview(w, .run = give_order, .user = "flee"));
    assert_ok(qv_preview(w, .run = calm));
    assert_ok(qv_try(w, .run = give_order, .user = "halt"));
    pass(w, 5);
    assert_log("march march halt");
    close_world(w);
}

TEST(a_states_body_waits_for_the_trial_to_be_kept) {
    qv_world *w = open_post(listener("body"));
    assert_true(holds_routines(w, strike));
    strike(w, NULL);
    pass(w, 1);
    assert_log("body:began");
    assert_true(holds_routines(w, strike) && holds_routines(w, calm) && holds_routines(w, slay));
    assert_log("");
    assert_ok(qv_try(w, .run = strike_ring_and_slay, .look = describe));
    assert_log("none body:ouch body:bell body:over");
    close_world(w);
}

ROUTINE(jump_when_struck) {
    QV_BEGIN(r);
    QV_WAIT_EVENT(r, Blow);
    QV_JUMP(r, "alarmed");
    QV_END(r);
}

OBSERVER(calm_him) { calm(w, NULL); }

TEST(a_held_bodys_jump_ends_with_its_state) {
    qv_world *w = open_post((qv_body){.run = jump_when_struck});
    qv_observe(w, .on = {qv_on_event(Bell)}, .run = calm_him);
    strike(w, NULL);
    pass(w, 1);
    assert_ok(qv_try(w, .run = strike_and_ring));
    pass(w, 1);
    describe(w, NULL);
    assert_log("dozing:1:1");
    close_world(w);
}

static qv_task errand;

TRIAL(start_errand) { errand = qv_task_start(w, .body = listener("task"), .entity = guard); }
TRIAL(cancel_errand) { qv_task_cancel(w, errand); }

OBSERVER(strike_on_order) { strike_and_ring(w, NULL); }

TRIAL(start_strike_and_ring) {
    qv_observe(w, .on = {qv_on_event(Order)}, .run = strike_on_order, .once = true);
    start_errand(w, NULL);
    qv_broadcast(w, Order, {1, "go"});
}

TEST(a_previewed_death_leaves_a_running_routine_to_do_what_it_would_have) {
    qv_world *w = open_post((qv_body){0});
    start_errand(w, NULL);
    assert_true(holds_routines(w, strike_ring_and_slay) && holds_routines(w, slay));
    assert_true(holds_routines(w, strike) && holds_routines(w, cancel_errand));
    assert_false(holds_routines(w, calm));
    assert_log("task:began");
    strike_and_ring(w, NULL);
    assert_log("task:ouch task:bell");
    slay(w, NULL);
    assert_log("task:over");
    close_world(w);
}

TEST(a_routine_hears_all_of_a_kept_trial_in_order) {
    qv_world *w = open_post((qv_body){0});
    assert_ok(qv_try(w, .run = start_strike_and_ring, .look = describe));
    assert_log("go alarmed:0:1 task:began task:ouch task:bell");
    cancel_errand(w, NULL);
    start_errand(w, NULL);
    assert_ok(qv_try(w, .run = strike_ring_and_slay));
    assert_log("task:over task:began task:ouch task:bell task:over");
    close_world(w);
}

TRIAL(ask_for_much_and_veto) {
    qv_machine *m = user;
    qv_machine_change(m, "c");
    qv_machine_jump(m, "c");
    qv_machine_raise(m, Order, {1, "never"});
    *(int *)qv_machine_state_data(m) = 1;
    qv_veto(w, "no");
}

STATE_FN(cancel_a_block) {
    assert_status(qv_atomic(qv_machine_world(m), .run = ask_for_much_and_veto, .user = m),
                  QV_VETOED);
    note("%d", *(int *)qv_machine_state_data(m));
}

TEST(a_block_in_a_machines_callback_takes_back_what_it_asked_of_it) {
    qv_world *w = open_world();
    qv_chart *chart = qv_chart_create(
        QV_STATES({.name = "a"}, {.name = "b", .enter = cancel_a_block, .data_size = sizeof(int)},
                  {.name = "c"}),
        QV_TRANSITIONS({.to = "c", .any_event = true}));
    qv_crowd *crowd = qv_crowd_create(chart, .world = w);
    qv_machine *single = qv_machine_create(chart, .world = w);
    qv_member member = qv_crowd_join(crowd, NULL);
    qv_machine_change(single, "b");
    qv_machine_update(single, 1);
    qv_machine_change(qv_crowd_machine(crowd, member), "b");
    qv_crowd_step(crowd, 1);
    note("%s %s", qv_machine_current(single), qv_machine_current(qv_crowd_machine(crowd, member)));
    assert_log("0 0 b b");
    qv_machine_destroy(single);
    qv_chart_release(chart);
    close_world(w);
}

STATE_FN(take_memory) { *(void **)qv_machine_state_data(m) = test_resize(NULL, 1, NULL); }

STATE_FN(free_memory) {
    note("freed");
    test_resize(*(void **)qv_machine_state_data(m), 0, NULL);
}

static qv_chart *owning_chart(void) {
    return qv_chart_create(.name = "guard", QV_STATES({.name = "a",
                                                       .create = take_memory,
                                                       .destroy = free_memory,
                                                       .exit = say_user,
                                                       .user = "left",
                                                       .data_size = sizeof(void *)}));
}

static qv_member recruit;

TRIAL(enlist) { recruit = qv_crowd_attach(guards, guard, NULL); }
TRIAL(say_looked) { note("looked:%d", qv_find_crowd(w, "guard") != NULL); }
TRIAL(disband) { qv_crowd_destroy(guards); }

TRIAL(found_and_enlist) {
    make_guards(w, owning_chart());
    enlist(w, NULL);
}

TEST(each_create_has_one_destroy_and_that_waits_for_the_trial) {
    qv_world *w = open_world();
    guard = qv_spawn(w);
    assert_ok(qv_preview(w, .run = found_and_enlist, .look = say_looked));
    assert_null(qv_find_crowd(w, "guard"));
    make_guards(w, owning_chart());
    assert_ok(qv_preview(w, .run = enlist, .look = say_looked));
    assert_log("looked:1 freed looked:1 freed");
    qv_member stale = recruit;
    enlist(w, NULL);
    assert_null(qv_crowd_machine(guards, stale));

    assert_ok(qv_preview(w, .run = slay));
    assert_ok(qv_preview(w, .run = disband, .look = say_looked));
    assert_ok(qv_try(w, .run = slay, .look = say_looked));
    assert_log("left looked:0 left looked:1 freed");
    assert_ok(qv_try(w, .run = disband));
    assert_null(qv_find_crowd(w, "guard"));
    close_world(w);
}

static qv_machine *single;

TRIAL(make_single) {
    single = qv_machine_create(user, .world = w, .rate = 10, .data = &(Nerves){0});
}
TRIAL(strike_single) { qv_machine_send(single, Blow, {1, "ouch"}); }
TRIAL(end_single) { qv_machine_destroy(single); }
TRIAL(show_single) { note("%s", qv_machine_running(single) ? qv_machine_current(single) : "off"); }

TEST(a_single_machine_in_a_world_is_taken_back_too) {
    qv_world *w = open_post((qv_body){0});
    qv_chart *chart = guard_chart(listener("body"));
    assert_ok(qv_preview(w, .run = make_single, .look = show_single, .user = chart));
    show_single(w, NULL);
    assert_ok(qv_machine_destroy(single));
    assert_log("dozing off");

    single = qv_machine_create(chart, .world = w, .rate = 10, .data = &(Nerves){0});
    qv_effect label = qv_effect_create(w, .run = show_single);
    pass(w, 4);
    assert_ok(qv_preview(w, .run = strike_single, .look = show_single));
    assert_ok(qv_preview(w, .run = end_single, .look = show_single));
    pass(w, 5.9);
    assert_log("dozing alarmed off");
    pass(w, 0.3);
    assert_log("body:began alarmed");
    qv_effect_dispose(w, label);
    assert_ok(qv_try(w, .run = end_single, .look = show_single));
    assert_log("off body:over");
    qv_chart_release(chart);
    close_world(w);
}

TEST(an_undo_puts_a_machine_back_and_runs_no_rule) {
    qv_world *w = open_post((qv_body){0});
    qv_undo_stack stack = qv_undo_stack_create(w);
    qv_member member = qv_crowd_member_of(guards, guard);
    qv_observe(w, .on = {qv_on_enter(Watch)}, .run = say, .user = "rule");
    qv_effect_create(w, .run = describe);
    pass(w, 4);
    assert_ok(qv_undo_step(w, stack, .run = strike));
    pass(w, 2);
    assert_ok(qv_undo(w, stack));
    assert_ok(qv_redo(w, stack));
    assert_ok(qv_undo(w, stack));
    assert_log("dozing:0:0 rule alarmed:0:1 dozing:4:0 alarmed:2:1 dozing:4:0");
    assert_int_equal(qv_crowd_member_of(guards, guard).id, member.id);
    pass(w, 6);
    assert_log("rule alarmed:0:1");
    close_world(w);
}

TEST(a_revived_entity_has_its_machine_again_even_in_a_new_crowd) {
    qv_world *w = open_post(listener("body"));
    qv_undo_stack stack = qv_undo_stack_create(w);
    strike(w, NULL);
    give_order(w, "march");
    pass(w, 2);
    assert_ok(qv_undo_step(w, stack, .run = slay));
    assert_log("body:began body:over");
    qv_crowd_destroy(guards);
    make_guards(w, guard_chart(listener("new")));
    assert_ok(qv_undo(w, stack));
    assert_ok(qv_redo(w, stack));
    assert_ok(qv_undo(w, stack));
    describe(w, NULL);
    assert_string_equal(qv_machine_previous(his()), "dozing");
    pass(w, 3);
    assert_log("new:over alarmed:2:1 new:began new:over march");
    close_world(w);
}

TRIAL(step_a_second) { qv_crowd_step(guards, 1); }

TEST(undoing_a_step_of_a_crowd_gives_its_sleepers_their_time_back) {
    qv_world *w = open_world();
    qv_chart *chart = guard_chart((qv_body){0});
    guards = qv_crowd_create(chart, .world = w, .data_type = qv_type_of(Nerves));
    qv_chart_release(chart);
    qv_undo_stack stack = qv_undo_stack_create(w);
    guard = qv_spawn(w);
    assert_ok(qv_undo_step(w, stack, .run = enlist));
    for (int i = 0; i < 2; i++) assert_ok(qv_undo_step(w, stack, .run = step_a_second));
    for (int i = 0; i < 3; i++) {
        assert_ok(qv_undo(w, stack));
        describe(w, NULL);
    }
    assert_log("dozing:1:0 dozing:0:0 none");
    assert_false(qv_has(w, guard, Watch));
    close_world(w);
}

TEST(a_stack_of_some_types_covers_the_machines_that_show_them) {
    qv_world *w = open_post((qv_body){0});
    qv_undo_stack names = qv_undo_stack_create(w, .types = QV_TYPES(qv_name)),
                  watches = qv_undo_stack_create(w, .types = QV_TYPES(Watch));
    assert_ok(qv_undo_step(w, names, .run = strike));
    assert_ok(qv_undo(w, names));
    describe(w, NULL);
    assert_ok(qv_undo_step(w, watches, .run = calm));
    assert_ok(qv_undo(w, watches));
    describe(w, NULL);
    assert_log("alarmed:0:1 alarmed:0:1");
    close_world(w);
}
