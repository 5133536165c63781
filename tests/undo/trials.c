#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "undo/fixture.h"

static void say_later(qv_world *w, const qv_timer_call *call, void *user) {
    note("%s", (char *)user);
}

MOVE(note_life) { note(qv_alive(w, e) ? "alive" : "dead"); }

TEST(a_previewed_kill_leaves_all_that_the_unit_owns) {
    qv_world *w = open_arena();
    qv_entity orc = spawn_unit(w, "orc", 10), axe = spawn_unit(w, "axe", 1);
    qv_set(w, axe, qv_parent, {orc});
    qv_link(w, orc, axe, Wields);
    qv_timer_start(w, .after = 1, .run = say_later, .user = "timer", .owner = qv_owned_by(orc));
    qv_observe(w, .on = {qv_at(orc, qv_on_event(Hit))}, .run = say, .user = "once", .once = true,
               .release = say_released);

    assert_ok(qv_preview(w, .run = kill_it, .look = note_life, .user = &orc));
    assert_log("once dead");
    assert_int_equal(qv_first_child(w, orc), axe);
    assert_int_equal(qv_target(w, orc, Wields), axe);
    let_pass(w, 1);
    hit_for_3(w, &orc);
    assert_log("timer once released:once");
    close_world(w);
}

static void spawn_one(qv_world *w, void *made) { *(qv_entity *)made = spawn_unit(w, "imp", 1); }

TEST(an_id_from_a_preview_stays_stale_and_changes_no_later_one) {
    qv_world *w = open_arena();
    qv_entity first = qv_spawn(w);
    close_world(w);

    w = open_arena();
    qv_entity previewed, again;
    qv_preview(w, .run = spawn_one, .user = &previewed);
    qv_preview(w, .run = spawn_one, .user = &again);
    assert_int_not_equal(previewed, again);
    assert_int_equal(qv_spawn(w), first);
    assert_false(qv_alive(w, previewed));
    close_world(w);
}

OBSERVER(armour) {
    qv_amend(n, Hit)->n -= 2;
    if (qv_payload(n, Hit)->n <= 0) qv_stop(n);
}

MOVE(hit_twice) {
    qv_emit(w, e, Hit, {5});
    qv_emit(w, e, Hit, {1});
}

MOVE(note_sent) {
    qv_sent sent;
    for (size_t i = 0; (sent = qv_sent_at(w, i)).event.type; i++)
        note("%d:%d:%d", ((const Hit *)sent.event.data)->n, sent.stopped, sent.target == e);
}

TEST(the_sender_learns_what_became_of_its_events) {
    qv_world *w = open_arena();
    qv_entity orc = spawn_unit(w, "orc", 10);
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = armour, .priority = 1);
    assert_ok(qv_try(w, .run = hit_twice, .look = note_sent, .user = &orc));
    assert_log("3:0:1 -1:1:1");
    assert_int_equal(hp_of(w, orc), 7);
    close_world(w);
}

OBSERVER(heal_for_ever) { qv_edit(w, n->entity, Hp)->n++; }

TEST(a_trial_that_loops_is_vetoed) {
    qv_world *w = open_arena();
    qv_entity orc = spawn_unit(w, "orc", 10);
    qv_observe(w, .on = {qv_on_change(Hp)}, .run = heal_for_ever);
    qv_outcome outcome;
    assert_status(qv_try(w, .run = hit_for_3, .user = &orc, .outcome = &outcome), QV_LOOP);
    assert_error("loop");
    assert_contains(outcome.reason, "loop", __FILE__, __LINE__);
    assert_int_equal(hp_of(w, orc), 10);
    close_world(w);
}

OBSERVER(draw_corpse) {
    note("%s at %g", qv_name_of(w, n->entity), (double)qv_get(w, n->entity, Place)->x);
}

TEST(a_mirror_can_read_what_a_kept_trial_killed) {
    qv_world *w = open_arena();
    qv_entity orc = spawn_unit(w, "orc", 10);
    qv_set(w, orc, Place, {4, 0});
    qv_observe(w, .on = {qv_on_dying()}, .run = draw_corpse, .mirror = true);
    assert_ok(qv_preview(w, .run = kill_it, .user = &orc));
    assert_ok(qv_try(w, .run = kill_it, .look = note_life, .user = &orc));
    assert_log("dead orc at 4");
    assert_null(qv_get(w, orc, Place));
    close_world(w);
}

static void note_outcome(qv_world *w, const qv_outcome *outcome, void *e) {
    note("%s:%d", qv_status_name(outcome->status), hp_of(w, *(qv_entity *)e));
}

OBSERVER(ask_for_trials) {
    assert_reported_here(qv_try(w, .run = hit_for_3, .user = user));
    assert_status(qv_try(w, .run = hit_for_3, .done = note_outcome, .user = user), QV_QUEUED);
    qv_try(w, .run = hit_for_3, .look = refuse, .done = note_outcome, .user = user);
    note("asked");
}

static void read_gold(qv_world *w, void *e) {
    note("effect:%d", qv_get(w, *(qv_entity *)e, Gold)->n);
}

TEST(a_trial_in_a_reaction_runs_after_the_effects) {
    qv_world *w = open_arena();
    qv_entity orc = spawn_unit(w, "orc", 10);
    qv_observe(w, .on = {qv_on_change(Gold)}, .run = ask_for_trials, .user = &orc);
    qv_effect_create(w, .run = read_gold, .user = &orc);
    qv_set(w, orc, Gold, {1});
    assert_log("effect:100 asked effect:1 QV_OK:7 QV_VETOED:7");
    close_world(w);
}

static void do_nothing(qv_world *w, void *user) {}

static void ask_again(qv_world *w, const qv_outcome *outcome, void *count) {
    ++*(int *)count;
    qv_try(w, .run = do_nothing, .done = ask_again, .user = count);
}

TEST(trials_that_each_ask_for_the_next_are_stopped) {
    qv_world *w = open_arena();
    int count = 0;
    qv_try(w, .run = do_nothing, .done = ask_again, .user = &count);
    assert_int_equal(count, QV_MAX_TRIAL_DEPTH + 1);
    assert_error("loop: queued trials");
    close_world(w);
}

typedef struct search {
    qv_entity orc;
    int depth, leaves;
} search;

static void search_on(qv_world *w, void *user) {
    search *s = user;
    int moves = s->depth == 0 ? 1000 : s->depth == 1 ? 10 : 0;
    s->leaves += moves == 0 && hp_of(w, s->orc) == 4;
    s->depth++;
    for (int i = 0; i < moves; i++) qv_preview(w, .run = hit_for_3, .look = search_on, .user = s);
    s->depth--;
}

OBSERVER(think) {
    qv_preview(w, .run = do_nothing, .look = search_on, .done = note_outcome, .user = user);
}

TEST(each_trial_of_a_search_has_limits_of_its_own) {
    qv_world *w = open_arena_with((qv_world_desc){.callback_limit = 100});
    search s = {.orc = spawn_unit(w, "orc", 10)};
    qv_observe(w, .on = {qv_on_change(Gold)}, .run = think, .user = &s);
    long blocks = memory.live;
    assert_ok(qv_set(w, s.orc, Gold, {1}));
    assert_log("QV_OK:10");
    assert_int_equal(s.leaves, 10000);
    assert_in_range(memory.live, 0, blocks + 10);
    close_world(w);
}

MOVE(try_to_save) { qv_image_destroy(qv_image_capture(w, QV_WORLD, NULL)); }
MOVE(try_to_advance) { qv_clock_advance(w, 1); }

TEST(a_trial_cannot_save_and_takes_back_time) {
    qv_world *w = open_arena();
    assert_status(qv_try(w, .run = do_nothing, .look = try_to_save), QV_MISUSE);
    assert_error("a trial or an atomic block is under way");
    assert_ok(qv_preview(w, .run = try_to_advance));
    let_pass(w, 0);
    assert_time(qv_now(w), 0);
    close_world(w);
}

static void end_the_world(qv_world *w, void *user) { qv_world_destroy(w); }

TEST(a_world_can_be_destroyed_in_a_trial) {
    qv_world *w = open_arena();
    qv_entity orc = spawn_unit(w, "orc", 10);
    assert_status(qv_try(w, .run = kill_it, .look = end_the_world, .user = &orc), QV_CLOSED);
    assert_int_equal(memory.live, 0);
}

OBSERVER(ward) {
    if (qv_after(n, Hp)->n < 5) qv_veto(w, "a ward");
}

static void assert_in_text(const qv_trace *t, const char *part, bool is_wanted) {
    char text[4096] = "";
    FILE *out = tmpfile();
    assert_ok(qv_trace_write(t, QV_TRACE_TEXT, out));
    rewind(out);
    assert_true(fread(text, 1, sizeof text - 1, out) > 0);
    fclose(out);
    if (is_wanted) assert_contains(text, part, __FILE__, __LINE__);
    if (!is_wanted) assert_null(strstr(text, part));
}

TEST(a_trace_shows_a_dropped_trial_and_why_never_cites_it) {
    qv_world *w = open_arena();
    qv_entity orc = spawn_unit(w, "orc", 10);
    qv_observe(w, .on = {qv_on_change(Hp)}, .run = ward);
    assert_ok(qv_trace_start(w));
    assert_ok(qv_try(w, .run = hit_for_3, .user = &orc));
    assert_status(qv_try(w, .run = hit_for_3, .user = &orc), QV_VETOED);
    qv_trace *all = qv_trace_take(w, 0), *why = qv_trace_why(all, orc, "Hp");
    assert_in_text(all, "(dropped)", true);
    assert_in_text(all, "a ward", true);
    assert_in_text(why, "7", true);
    assert_in_text(why, "n: 4", false);
    assert_in_text(why, "dropped", false);
    qv_trace_destroy(all);
    qv_trace_destroy(why);
    close_world(w);
}

TEST(input_that_stops_inside_a_trial_drops_it) {
    qv_world *w = open_arena();
    qv_entity orc = spawn_unit(w, "orc", 10);
    assert_ok(qv_input_hold(w));
    assert_ok(qv_input_feed(w, &(qv_input){QV_INPUT_TRIAL, .batched = true, .call = "try"}));
    assert_ok(qv_input_feed(w, &(qv_input){QV_INPUT_SET, .batched = true, .entity = orc,
                                           .component = qv_value_of(Hp, {1})}));
    assert_ok(qv_input_resume(w, NULL, NULL));
    assert_false(qv_in_trial(w));
    hit_for_3(w, &orc);
    assert_int_equal(hp_of(w, orc), 7);
    close_world(w);
}
