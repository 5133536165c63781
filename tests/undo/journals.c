#include <quiver/journal.h>

#include "undo/fixture.h"
#include "json/folder.h"

typedef struct session {
    qv_world *world;
    qv_journal *journal;
    qv_undo_stack stack;
    qv_entity orc, imp;
} session;

OBSERVER(ward) {
    if (qv_in_trial(w) && qv_after(n, Hp)->n == 1) qv_veto(w, "a ward");
}

static void ignore(qv_world *w, const qv_outcome *outcome, void *user) {}

OBSERVER(tax) { qv_try(w, .run = hit_for_3, .done = ignore, .user = user); }

static void open_session(session *s, const char *path, qv_journal_mode mode) {
    qv_world *w = s->world = open_arena();
    s->journal = qv_journal_open(w, path, .mode = mode);
    s->stack = qv_undo_stack_create(w);
    s->orc = spawn_unit(w, "orc", 10);
    s->imp = spawn_unit(w, "imp", 100);
    qv_observe(w, .on = {qv_on_change(Hp)}, .run = ward);
    qv_observe(w, .on = {qv_on_change(Gold)}, .run = tax, .user = &s->imp);
    qv_fault fault = {0};
    if (qv_journal_start(s->journal, &fault)) fail_msg("%s", fault.text);
}

/* The next id shows what the stack holds, and what dropped blocks used up. */
static void assert_replays(session *s, const char *path) {
    uint64_t recorded, replayed;
    qv_entity last = qv_spawn(s->world);
    size_t undos = qv_undo_count(s->world, s->stack), redos = qv_redo_count(s->world, s->stack);
    assert_ok(qv_checksum(s->world, NULL, &recorded));
    close_world(s->world);

    open_session(s, path, QV_REPLAY);
    assert_ok(qv_checksum(s->world, NULL, &replayed));
    assert_int_equal(recorded, replayed);
    assert_true(qv_alive(s->world, last));
    assert_int_equal(qv_undo_count(s->world, s->stack), undos);
    assert_int_equal(qv_redo_count(s->world, s->stack), redos);
    close_world(s->world);
}

MOVE(spawn_and_pay) {
    spawn_unit(w, "rat", 1);
    qv_edit(w, e, Gold)->n--;
}

MOVE(spawn_and_refuse) {
    spawn_and_pay(w, &e);
    refuse(w, NULL);
}

MOVE(nest) {
    qv_atomic(w, .run = spawn_and_refuse, .user = &e);
    qv_atomic(w, .run = spawn_and_pay, .user = &e);
}

TEST(blocks_and_trials_of_outside_code_replay) {
    const char *path = fresh_path();
    session s;
    open_session(&s, path, QV_RECORD);
    qv_world *w = s.world;
    uint64_t steps = qv_journal_steps(s.journal);
    assert_ok(qv_preview(w, .run = nest, .user = &s.orc));
    assert_int_equal(qv_journal_steps(s.journal), steps);

    for (int i = 0; i < 3; i++)
        note("%s", qv_status_name(qv_try(w, .run = hit_for_3, .user = &s.orc)));
    assert_log("QV_OK QV_OK QV_VETOED");
    assert_status(qv_try(w, .run = spawn_and_refuse, .user = &s.orc), QV_VETOED);
    assert_status(qv_atomic(w, .run = spawn_and_refuse, .user = &s.orc), QV_VETOED);
    assert_ok(qv_atomic(w, .run = nest, .user = &s.orc));
    assert_ok(qv_try(w, .run = nest, .user = &s.orc));
    assert_int_equal(hp_of(w, s.imp), 94);
    assert_replays(&s, path);
}

static void lift_limit(void) { limit_file_size(0); }

static void hit_and_fill_the_disk(qv_world *w, void *e) {
    hit_for_3(w, e);
    limit_file_size(1);
}

TEST(a_disk_that_fills_during_a_trial_does_not_drop_it) {
    const char *path = fresh_path();
    session s;
    open_session(&s, path, QV_RECORD);
    qv_outcome outcome;
    after_test = lift_limit;
    qv_status status =
        qv_try(s.world, .run = hit_and_fill_the_disk, .user = &s.orc, .outcome = &outcome);
    lift_limit();
    assert_error("cannot write it");
    assert_status(status, QV_SYSTEM);
    assert_ok(outcome.status);
    assert_replays(&s, path);
}

TEST(steps_and_undos_of_outside_code_replay) {
    const char *path = fresh_path();
    session s;
    open_session(&s, path, QV_RECORD);
    qv_world *w = s.world;
    assert_ok(qv_undo_step(w, s.stack, .run = nest, .user = &s.orc));
    assert_ok(qv_undo_step(w, s.stack, .run = hit_for_3, .user = &s.orc, .merge = true));
    assert_ok(qv_undo_step(w, s.stack, .run = kill_it, .user = &s.orc));
    assert_ok(qv_undo(w, s.stack));
    assert_ok(qv_undo(w, s.stack));
    assert_ok(qv_redo(w, s.stack));
    assert_int_equal(hp_of(w, s.orc), 7);
    assert_replays(&s, path);
}

TEST(a_compaction_empties_the_stack_and_the_journal_replays) {
    const char *path = fresh_path();
    session s;
    open_session(&s, path, QV_RECORD);
    assert_ok(qv_undo_step(s.world, s.stack, .run = kill_it, .user = &s.orc));
    assert_ok(qv_journal_compact(s.journal, NULL));
    assert_status(qv_undo(s.world, s.stack), QV_ABSENT);
    assert_ok(qv_undo_step(s.world, s.stack, .run = hit_for_3, .user = &s.imp));
    assert_replays(&s, path);
}

static void refuse_in_look(qv_world *w, void *e) { note("%s", qv_status_name(qv_veto(w, "no"))); }

TEST(what_a_journal_could_not_replay_is_refused) {
    const char *path = fresh_path();
    session s;
    open_session(&s, path, QV_RECORD);
    qv_undo_stack late = qv_undo_stack_create(s.world);
    assert_status(qv_undo_step(s.world, late, .run = hit_for_3, .user = &s.orc), QV_MISUSE);
    assert_error("make the stack before that");
    qv_try(s.world, .run = hit_for_3, .look = refuse_in_look, .user = &s.orc);
    assert_log("QV_MISUSE");
    assert_error("may only read");
    assert_replays(&s, path);
}
