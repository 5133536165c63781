/* What a trace records, and which cause it gives each entry. */
#include <string.h>

#include "trace/trace_text.h"

static qv_world *w;
static qv_entity orc;

static void begin(void) {
    w = open_world_with((qv_world_desc){.family_limit = 3});
    orc = spawn_named(w, "orc");
    qv_set(w, orc, Health, {30});
}

OBSERVER(hurt) { qv_edit(w, n->entity, Health)->n -= qv_payload(n, Hit)->n; }
OBSERVER(drain) { qv_set(w, n->entity, Mana, {qv_after(n, Health)->n}); }
OBSERVER(idle) {}

TEST(each_reaction_is_shown_beneath_its_cause) {
    begin();
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = hurt);
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = despawn_it, .name = "reaper");
    qv_observe(w, .on = {qv_on_change(Health)}, .run = drain);
    qv_observe(w, .on = {qv_on_remove(Mana)}, .run = idle);
    assert_ok(qv_trace_start(w));
    qv_emit(w, orc, Hit, {40});
    assert_trace(w, "tree\n"
                    "  event Hit on orc: {n: 40}\n"
                    "    observer hurt\n"
                    "      change Health on orc: {n: 30} -> {n: -10}\n"
                    "        observer drain\n"
                    "          add Mana on orc: {n: -10}\n"
                    "    observer reaper\n"
                    "      dying orc\n"
                    "      remove Mana on orc: {n: -10}\n"
                    "        observer idle\n");
    assert_string_equal(why(w, orc, "Health"), "tree\n"
                                               "  event Hit on orc: {n: 40}\n"
                                               "    observer reaper\n"
                                               "      dying orc\n");
    close_world(w);
}

TEST(what_nobody_hears_is_recorded_too) {
    begin();
    qv_entity other = qv_spawn(w);
    qv_set(w, other, Shield, {1});
    qv_observe(w, .on = {qv_at(other, qv_on_change(Health))}, .run = idle);
    qv_trace_start(w);
    qv_set(w, orc, Health, {5});
    qv_set(w, orc, Shield, {6});
    qv_remove(w, orc, Shield);
    qv_broadcast(w, Ping);
    qv_broadcast(w, Ping);
    qv_despawn(w, orc);
    assert_trace(w, "tree\n  change Health on orc: {n: 30} -> {n: 5}\n"
                    "tree\n  add Shield on orc: {n: 6}\n"
                    "tree\n  remove Shield on orc: {n: 6}\n"
                    "tree\n  event Ping\n"
                    "tree\n  event Ping\n"
                    "tree\n  dying orc\n");
    close_world(w);
}

OBSERVER(heal) { qv_set(w, n->entity, Health, {qv_after(n, Health)->n + 1}); }

TEST(a_loop_is_marked_where_it_was_stopped) {
    begin();
    qv_observe(w, .on = {qv_on_change(Health)}, .run = heal);
    qv_trace_start(w);
    assert_status(qv_set(w, orc, Health, {1}), QV_LOOP);
    assert_error("heal is muted");
    assert_trace(w, "tree\n"
                    "  change Health on orc: {n: 30} -> {n: 1}\n"
                    "    observer heal\n"
                    "      change Health on orc: {n: 1} -> {n: 2}\n"
                    "        observer heal\n"
                    "          change Health on orc: {n: 2} -> {n: 3}\n"
                    "            observer heal\n"
                    "              change Health on orc: {n: 3} -> {n: 4}\n"
                    "              trouble: loop: heal(Health, orc) -> heal(Health, orc); heal; "
                    "heal is muted there after 3 runs\n");
    close_world(w);
}

typedef enum { CALM, ANGRY } Mood;
static QV_STATE(Mood, QV_CONSTANTS(QV_CONSTANT(CALM), QV_CONSTANT(ANGRY)));

static qv_signal rage;

static void give_shield(qv_world *w, const qv_timer_call *call, void *user) {
    qv_set(w, orc, Shield, {7});
}

HOOK(mirror) { qv_set(w, call->entity, Mana, {qv_hooked(call, Shield)->n}); }
OBSERVER(anger) { qv_set(w, n->entity, Mood, ANGRY); }
OBSERVER(enrage) { qv_signal_set(w, rage, int, 9); }

static void arm_later(qv_world *w, void *user) {
    if (qv_signal_get(w, rage, int)) qv_timer_start(w, .after = QV_SECONDS(1), .run = give_shield);
}

TEST(why_goes_back_through_a_hook_a_timer_an_effect_a_signal_and_a_transition) {
    begin();
    assert_ok(qv_loop_open(w, .manual_clock = true));
    qv_set(w, orc, Mood, CALM);
    rage = qv_signal_create(w, qv_value_of(int), .name = "rage");
    qv_effect_create(w, .run = arm_later);
    qv_hook(w, Shield, .insert = mirror);
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = anger);
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = hurt);
    qv_observe(w, .on = {qv_on_enter(Mood, QV_IS(Mood, ANGRY))}, .run = enrage);
    qv_trace_start(w);
    qv_emit(w, orc, Hit, {1});
    qv_set(w, orc, Health, {2});
    qv_clock_advance(w, QV_SECONDS(1));
    qv_loop_step(w, NULL);
    assert_string_equal(why(w, orc, "Mana"), "tree\n"
                                             "  event Hit on orc: {n: 1}\n"
                                             "    observer anger\n"
                                             "      enter Mood on orc: CALM -> ANGRY\n"
                                             "        observer enrage\n"
                                             "          signal rage: 0 -> 9\n"
                                             "            effect arm_later\n"
                                             "tree, set off by tree\n"
                                             "  timer give_shield\n"
                                             "    add Shield on orc: {n: 7}\n"
                                             "      insert hook of Shield on orc\n"
                                             "        add Mana on orc: {n: 7}\n");
    assert_string_equal(why(w, orc, "Health"), "tree\n  change Health on orc: {n: 29} -> {n: 2}\n");
    close_world(w);
}

static void arm_soon(qv_world *w, const qv_notice *n, void *user) {
    qv_set_after(w, orc, 1, Shield, {7});
}

TEST(why_goes_back_through_a_timed_change) {
    begin();
    assert_ok(qv_loop_open(w, .manual_clock = true));
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = arm_soon);
    qv_trace_start(w);
    qv_emit(w, orc, Hit, {1});
    qv_clock_advance(w, 1);
    qv_loop_step(w, NULL);
    assert_string_equal(why(w, orc, "Shield"), "tree\n"
                                               "  event Hit on orc: {n: 1}\n"
                                               "    observer arm_soon\n"
                                               "tree, set off by tree\n"
                                               "  timer qv_set_after on orc\n"
                                               "    add Shield on orc: {n: 7}\n");
    close_world(w);
}

static void copy_health(qv_world *w, void *user) {
    qv_set(w, orc, Mana, {qv_get(w, orc, Health)->n});
}

TEST(an_effect_is_caused_by_the_write_that_woke_it) {
    begin();
    qv_effect_create(w, .run = copy_health);
    qv_trace_start(w);
    qv_set(w, orc, Health, {2});
    assert_trace(w, "tree\n"
                    "  change Health on orc: {n: 30} -> {n: 2}\n"
                    "    effect copy_health\n"
                    "      change Mana on orc: {n: 30} -> {n: 2}\n");
    close_world(w);
}

TEST(a_machines_move_causes_its_entitys_transition) {
    begin();
    qv_chart *chart =
        qv_chart_create(QV_STATES({.name = "calm"}, {.name = "angry"}),
                        QV_TRANSITIONS({.from = "calm", .to = "angry", .event = qv_type_of(Hit)}));
    qv_crowd *crowd = qv_crowd_create(chart, .world = w, .name = "orcs", .state = qv_type_of(Mood));
    qv_crowd_attach(crowd, orc, NULL);
    qv_trace_start(w);
    qv_emit(w, orc, Hit, {1});
    assert_string_equal(why(w, orc, "Mood"), "tree\n"
                                             "  event Hit on orc: {n: 1}\n"
                                             "    observer orcs\n"
                                             "      machine orcs on orc: calm -> angry\n"
                                             "        change Mood on orc: CALM -> ANGRY\n");
    close_world(w);
    qv_chart_release(chart);
}

OBSERVER(toggle_tracing) {
    if (qv_tracing(w)) {
        qv_trace_stop(w);
    } else {
        qv_trace_start(w, .capacity = 8);
    }
    qv_set(w, n->entity, Health, {qv_payload(n, Hit)->n});
}

TEST(a_callback_can_start_and_stop_the_recording) {
    begin();
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = toggle_tracing);
    qv_emit(w, orc, Hit, {1});
    qv_emit(w, orc, Hit, {2});
    qv_set(w, orc, Health, {3});
    assert_trace(w, "tree\n  change Health on orc: {n: 30} -> {n: 1}\n"
                    "tree\n  event Hit on orc: {n: 2}\n    observer toggle_tracing\n");
    close_world(w);
}

TEST(why_says_when_it_does_not_know) {
    begin();
    char said[200];
    FILE *out = fmemopen(said, sizeof said, "w");
    assert_status(qv_why(w, orc, Health, out), QV_ABSENT);
    fclose(out);
    assert_string_equal(said,
                        "the trace has no write of Health on orc; call qv_trace_start first\n");
    close_world(w);
}

static void nap(qv_routine *r, void *locals, void *user) {
    QV_BEGIN(r);
    QV_WAIT(r, 1);
    QV_END(r);
}

static void redraw(qv_world *w, const qv_diff *diffs, size_t count, void *user) {}

TEST(what_the_library_runs_for_a_program_is_shown_at_the_programs_lines) {
    qv_world *w = open_world();
    qv_loop_open(w, .manual_clock = true);
    qv_chart *chart =
        qv_chart_create(QV_STATES({.name = "A"}),
                        QV_TRANSITIONS({.from = "A", .to = "A", .event = qv_type_of(Ping)}));
    qv_entity rat = qv_spawn(w);
    qv_crowd_attach(qv_crowd_create(chart, .world = w, .name = "rats"), rat, NULL);
    qv_chart_release(chart);
    qv_task_start(w, .body = {.run = nap, .user = NULL});
    qv_list numbers = qv_list_create(w, int);
    qv_list_watch(w, numbers, .run = redraw);
    qv_signal typed = qv_signal_create(w, qv_value_of(int));
    qv_debounce(w, typed, QV_SECONDS(2));
    qv_signal_set(w, typed, int, 1);

    qv_trace_start(w);
    qv_broadcast(w, Ping);
    qv_despawn(w, rat);
    qv_list_insert(w, numbers, 0, int, 1);
    qv_clock_advance(w, QV_SECONDS(2));
    qv_loop_step(w, NULL);
    qv_trace *trace = qv_trace_take(w, 0);
    for (size_t i = 0; i < qv_trace_count(trace); i++) {
        const qv_trace_entry *e = qv_trace_at(trace, i);
        const char *place = !*e->source ? "" : strstr(e->source, "causes.c:") ? "@here" : e->source;
        if (e->is_run) note("%s:%s%s", e->kind, e->name, place);
    }
    assert_log("observer:rats@here observer:rats@here effect:a list effect:redraw@here "
               "timer:nap@here observer:nap@here timer:a debounce");
    qv_trace_destroy(trace);
    close_world(w);
}

TEST(a_mistake_in_asking_why_names_its_line) {
    qv_world *w = open_world();
    assert_reported_here(qv_why(w, QV_WORLD, Health, NULL));
    close_world(w);
}
