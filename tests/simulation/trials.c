/* Changes that are taken back: previews, vetoes, blocks and undos. rules.lua has trials of its own.
 */
#include "simulation/faults.h"
#include "support/world.h"

static qv_undo_stack moves, grudges;

void add_undo_stacks(qv_world *w) {
    moves = qv_undo_stack_create(w, .limit = 1);
    grudges = qv_undo_stack_create(w, .types = QV_TYPES(Grudge), .limit = 4);
}

/* A call in a trial that fails for lack of memory vetoes it, and is told by its status. */
static void cause_trouble(qv_world *w, void *unused) {
    qv_entity monster = anything_with(w, qv_type_of(Monster));
    qv_entity chest = anything_with(w, qv_find_type(w, "Chest"));
    if (one_in(2)) qv_broadcast(w, Summon);
    if (one_in(2)) qv_emit(w, chest, Pay, {qv_find(w, "bank"), 1});
    if (one_in(3)) qv_set(w, QV_WORLD, Phase, one_in(2) ? DAY : NIGHT);
    if (!monster) return;
    if (one_in(3)) qv_set(w, monster, qv_parent, {room_numbered(w, 1 + (int)roll(2))});
    qv_emit(w, monster, Hit, {(int)roll(9)});
}

static void refuse(qv_world *w, void *unused) { qv_veto(w, "the simulation says no"); }

static void wreck_and_refuse(qv_world *w, void *unused) {
    cause_trouble(w, NULL);
    qv_despawn(w, room_numbered(w, 1));
    qv_set(w, qv_find(w, "bank"), Purse, {0});
    refuse(w, NULL);
}

static void look_further(qv_world *w, void *unused) {
    if (one_in(2)) qv_try(w, .run = cause_trouble);
    if (one_in(2)) qv_preview(w, .run = cause_trouble);
    qv_despawn(w, room_numbered(w, 2));
}

/* A script that lacks memory reports that as its error, which vetoes the trial. */
static qv_status cause_of(qv_status status) {
    return status == QV_MISUSE && lacked_memory() ? QV_NO_MEMORY : status;
}

static bool was_vetoed(qv_status status) { return status == QV_VETOED || works(cause_of(status)); }

ACTION(drop_a_trial, 8) {
    static summary before;
    qv_world *w = g->world;
    summarize(w, &before);
    uint32_t kind = roll(3);
    begin_fault();
    qv_status status = kind == 0   ? qv_preview(w, .run = cause_trouble, .look = look_further)
                       : kind == 1 ? qv_try(w, .run = wreck_and_refuse)
                                   : qv_atomic(w, .run = wreck_and_refuse);
    end_fault();
    expect(status || kind == 0, "a veto was lost");
    expect_summary(w, &before, "a dropped trial has left a trace");
    return was_vetoed(status);
}

ACTION(keep_a_trial, 4) { return attempt(cause_of(qv_try(g->world, .run = cause_trouble))); }

/* A later change of a purse would be overwritten, so nothing comes between these. */
ACTION(step_undo_and_redo, 5) {
    qv_world *w = g->world;
    size_t monsters = qv_count(w, Monster);
    int banked = gold_of(w, qv_find(w, "bank"));
    if (!works(qv_undo_step(w, moves, .run = cause_trouble))) return false;
    if (!attempt(qv_undo(w, moves))) return false;
    expect(qv_count(w, Monster) == monsters && gold_of(w, qv_find(w, "bank")) == banked,
           "an undo has not brought the game back");
    return has_struck() || one_in(2) || works(qv_redo(w, moves));
}

static void change_a_grudge(qv_world *w, void *unused) {
    qv_entity source = anything_with(w, qv_type_of(Monster)), old = qv_target(w, source, Grudge);
    if (old && one_in(2)) {
        qv_unlink(w, source, old, Grudge);
    } else {
        qv_link_value(w, source, anything_with(w, qv_type_of(Purse)), qv_type_of(Grudge), NULL);
    }
}

ACTION(step_of_grudges, 3) {
    return attempt(cause_of(qv_undo_step(g->world, grudges, .run = change_a_grudge)));
}

/* Anything may have happened since the step. */
ACTION(undo_an_old_step, 4) {
    qv_world *w = g->world;
    if (qv_redo_count(w, grudges) && one_in(2)) return attempt(qv_redo(w, grudges));
    return qv_undo_count(w, grudges) && attempt(qv_undo(w, grudges));
}
