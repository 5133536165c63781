/* What machines and their routines do in outside code's blocks, trials and undos replays. */
#include <quiver/journal.h>

#include "undo/fixture.h"
#include "json/folder.h"

static void earn(qv_routine *r, void *locals, void *user) {
    qv_world *w = qv_routine_world(r);
    QV_BEGIN(r);
    QV_WAIT_EVENT(r, Hit);
    qv_edit(w, QV_WORLD, Gold)->n += 1;
    QV_END(r);
}

static void earn_at_end(qv_routine *r, void *locals, void *user) {
    Gold *gold = qv_try_edit(qv_routine_world(r), QV_WORLD, Gold);
    if (gold) gold->n += 100;
}

static qv_machine *mood_of(qv_world *w, qv_entity e) {
    qv_crowd *moods = qv_find_crowd(w, "mood");
    return qv_crowd_machine(moods, qv_crowd_member_of(moods, e));
}

static qv_world *open_session(const char *path, qv_journal_mode mode, qv_undo_stack *stack) {
    qv_world *w = open_arena();
    qv_journal *journal = qv_journal_open(w, path, .mode = mode);
    *stack = qv_undo_stack_create(w);
    qv_set(w, QV_WORLD, Gold, {0});
    qv_chart *chart =
        qv_chart_create(.name = "mood",
                        QV_STATES({.name = "calm"},
                                  {.name = "hurt", .body = {.run = earn, .cleanup = earn_at_end}}),
                        QV_TRANSITIONS({"calm", "hurt", .event = qv_type_of(Hit)}));
    qv_crowd_attach(qv_crowd_create(chart, .world = w, .rate = 10), spawn_unit(w, "orc", 100),
                    NULL);
    qv_chart_release(chart);
    assert_ok(qv_journal_start(journal, NULL));
    return w;
}

MOVE(restart_mood) { qv_machine_restart(mood_of(w, e)); }

TEST(machines_in_blocks_trials_and_undos_of_outside_code_replay) {
    const char *path = fresh_path();
    qv_undo_stack stack;
    qv_world *w = open_session(path, QV_RECORD, &stack);
    qv_entity orc = qv_find(w, "orc");
    assert_ok(qv_preview(w, .run = hit_for_3, .user = &orc));
    assert_ok(qv_try(w, .run = hit_for_3, .user = &orc));
    assert_ok(qv_atomic(w, .run = restart_mood, .user = &orc));
    assert_ok(qv_try(w, .run = hit_for_3, .user = &orc));
    assert_ok(qv_undo_step(w, stack, .run = kill_it, .user = &orc));
    assert_ok(qv_undo(w, stack));
    assert_ok(qv_try(w, .run = hit_for_3, .user = &orc));
    uint64_t sums[2];
    for (int i = 0; i < 2; i++) {
        if (i == 1) w = open_session(path, QV_REPLAY, &stack);
        assert_int_equal(qv_get(w, QV_WORLD, Gold)->n, 302);
        assert_string_equal(qv_machine_current(mood_of(w, orc)), "hurt");
        assert_ok(qv_checksum(w, NULL, &sums[i]));
        close_world(w);
    }
    assert_int_equal(sums[0], sums[1]);
}
