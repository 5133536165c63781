#include "world/gate.h"

#include <quiver/reflect.h>
#include <quiver/world.h>

#include "base/reserve.h"
#include "executor/call_frame.h"
#include "executor/error_report.h"
#include "executor/value_callbacks.h"
#include "world/deferred_writes.h"
#include "world/edit.h"

/* An edit's value is known only later, so it is told again as QV_INPUT_EDITED. */
typedef struct outside_edit {
    type_record *record; /* NULL once it has ended */
    qv_entity entity;
} outside_edit;

void qv__set_gate(qv_world *w, admit_fn *tell) {
    w->gate.tell = tell;
    qv__set_gated(w, tell != NULL);
}

void qv__gate_free(qv_world *w) {
    qv__free(qv__allocator(w), w->gate.edits);
    qv__map_free(&w->gate.open_edits, qv__allocator(w));
}

/* A script's load is input too, and the gate is open meanwhile. */
void qv__note_lack_of_memory(qv_world *w) {
    gate *g = &w->gate;
    bool is_told = g->in_input || (qv__depth(w) > 0 && g->told_in == qv__tree(w));
    g->lacked_memory |= g->keeper && (is_told || !g->tell);
}

bool qv__take_lack_of_memory(qv_world *w) {
    bool lacked = atomic_exchange(&qv__allocator(w)->reserve->has_refused_a_user, false);
    lacked |= w->gate.lacked_memory;
    w->gate.lacked_memory = false;
    return lacked;
}

static void on_refusal(void *world) { qv__note_lack_of_memory(world); }

void qv__set_input_keeper(qv_world *w, const input_keeper *keeper) {
    reserve *r = qv__allocator(w)->reserve;
    w->gate.keeper = keeper;
    qv__take_lack_of_memory(w);
    r->on_refusal = keeper ? on_refusal : NULL;
    r->user = w;
}

const input_keeper *qv__input_keeper(const qv_world *w) { return w->gate.keeper; }

bool qv__is_unrecorded(const qv_world *w, const qv_type *type) {
    const qv_type *const *skip = w->gate.keeper ? w->gate.keeper->skip : NULL;
    while (skip && *skip && *skip != type) skip++;
    return type && (type->transient || (skip && *skip));
}

/* `frames` is how many the call has begun. */
static bool is_outside(const qv_world *w, uint32_t frames) {
    return qv__depth_without_batches(w) == w->gate.outside_depth + frames;
}

bool qv__is_called_from_outside(const qv_world *w) { return qv__is_gated(w) && is_outside(w, 1); }

static bool is_running_late(const qv_world *w) {
    return w->gate.late_runs || (qv__running(w) && qv__running(w)->made.is_late);
}

/* Until a batch ends, only its changes' hooks run as they will in a replay. */
static bool is_repeated(const qv_world *w) {
    const gate *g = &w->gate;
    if (!g->tell || qv__is_closing(w)) return true;
    if (is_running_late(w)) return false;
    return g->in_input || (g->told_in == qv__tree(w) && (!g->in_batch || qv__in_hook(w)));
}

bool qv__meets_gate(const qv_world *w) {
    return qv__is_gated(w) && !qv__is_closing(w) && (is_outside(w, 0) || !is_repeated(w));
}

bool qv__is_recording(const qv_world *w) { return qv__is_gated(w); }
bool qv__is_feeding(const qv_world *w) { return w->gate.is_feeding; }

bool qv__needs_no_replay(const qv_world *w) {
    return qv__is_gated(w) ? is_outside(w, 0) : !w->gate.keeper && !w->gate.is_feeding;
}

bool qv__makes_late_callbacks(const qv_world *w) {
    return qv__is_called_from_outside(w) || !is_repeated(w);
}

/* Not in a journal of format version 1, whose callbacks were free to load files. */
bool qv__is_in_recorded_callback(const qv_world *w) {
    if (qv__depth_without_batches(w) == w->gate.outside_depth) return false;
    return w->gate.tell ? is_repeated(w) : w->gate.is_feeding && !w->visit;
}

static qv_status tell(qv_world *w, qv_input in, bool is_batched) {
    gate *g = &w->gate;
    in.batched = is_batched;
    in.site = qv__site_of_call(w);
    qv_status status = g->tell(w, &in);
    if (status && qv_input_can_be_refused(in.kind)) return status;
    g->told_in = qv__tree(w);
    g->in_batch = is_batched;
    if (is_batched) qv__call_at_callback_end(w);
    return status;
}

static void tell_edited(qv_world *w, uint32_t index, bool ends) {
    gate *g = &w->gate;
    outside_edit edit = g->edits[index];
    if (!edit.record) return;
    uint32_t slot = qv__slot(edit.entity);
    if (ends) {
        g->edits[index].record = NULL;
        qv__map_remove(&g->open_edits, qv__key(edit.record->type, edit.entity));
    }
    const void *value = g->tell ? qv__visible(w, edit.record, slot) : NULL;
    if (!value) return;
    qv__sync_value(w, edit.record, value, false, edit.record->traits);
    tell(w,
         (qv_input){QV_INPUT_EDITED, .entity = edit.entity, .component = {edit.record->type, value},
                    .ends = ends},
         true);
    if (ends) qv__end_edit_of(w, edit.record, slot);
}

static void end_edits(qv_world *w, uint32_t first) {
    gate *g = &w->gate;
    for (uint32_t i = first; i < g->edit_count; i++) tell_edited(w, i, true);
    g->edit_count = first;
    if (g->edits_told > first) g->edits_told = first;
}

/* The next change may end an edit, or run a hook that reads one. */
static void tell_edits_before(qv_world *w, const qv_input *in) {
    gate *g = &w->gate;
    const map_value *same = qv__map_find(&g->open_edits, qv__key(in->component.type, in->entity));
    if (same) tell_edited(w, (uint32_t)same->number, true);
    while (in->kind != QV_INPUT_EDIT && g->edits_told < g->edit_count)
        tell_edited(w, g->edits_told++, false);
}

static qv_status refuse(qv_world *w, const qv_type *type) {
    bool is_late = is_running_late(w);
    return qv__mistake(w, "the journal cannot record this %s%s, as %s",
                       !type                         ? "change"
                       : type->role == QV_ROLE_EVENT ? "sending of "
                                                     : "change of ",
                       type ? type->name : "",
                       is_late ? "its callback was made after the journal started; make it before "
                                 "that, or from a rule"
                               : "its callback was set off by a signal or something transient, "
                                 "which no replay has; send an event instead");
}

qv_status qv__admit_type(qv_world *w, const qv_type *type) {
    const type_record *r = type ? qv__known(w, type) : NULL;
    if (!type || (r && !qv__world_type(r)->is_late) || qv__is_unrecorded(w, type)) return QV_OK;
    return qv__mistake(w,
                       "the journal cannot record %s, which its replay would not know; register it "
                       "before qv_journal_start",
                       type->name);
}

static qv_status admit_types(qv_world *w, const qv_input *in, const qv_type *type) {
    /* No rule can be waiting for an event that a replay would not know. */
    qv_status status = in->kind == QV_INPUT_SEND ? QV_OK : qv__admit_type(w, type);
    if (!status) status = qv__admit_type(w, in->owner.type);
    for (const qv_value *v = in->components; !status && v && v->type; v++)
        status = qv__admit_type(w, v->type);
    for (const qv_type *const *aimed = in->aimed; !status && aimed && *aimed; aimed++)
        status = qv__admit_type(w, *aimed);
    return status;
}

qv_status qv__register_library_types(qv_world *w, const qv_type *const *types) {
    qv_status status = qv_register_types(w, types);
    for (; !status && *types; types++) {
        world_type *known = qv__world_type(qv__known(w, *types));
        known->is_late = known->is_newer_than_set_up = false;
    }
    return status;
}

bool qv__is_known_from_set_up(const qv_world *w, const qv_type *type) {
    const type_record *r = qv__known(w, type);
    return r && !qv__world_type(r)->is_newer_than_set_up;
}

static qv_status admit(qv_world *w, const qv_input *in, uint32_t frames) {
    const qv_type *type = in->event.type ? in->event.type : in->component.type;
    bool is_only_a_value = in->kind != QV_INPUT_MACHINE;
    if ((is_only_a_value && qv__is_unrecorded(w, type)) || qv__is_closing(w)) return QV_OK;
    if (!is_outside(w, frames)) return is_repeated(w) ? QV_OK : refuse(w, type);
    qv_status status = admit_types(w, in, type);
    if (status) return status;
    tell_edits_before(w, in);

    /* A restore's record is long, so the end of a batch must show that it is whole. */
    return tell(w, *in,
                in->kind == QV_INPUT_RESTORE || in->kind == QV_INPUT_TRIAL ||
                    qv__depth(w) > frames);
}

qv_status qv__admit_slowly(qv_world *w, const qv_input *in) { return admit(w, in, 1); }

qv_status qv__admit_edit(qv_world *w, type_record *r, qv_entity e, bool quiet) {
    gate *g = &w->gate;
    if (!qv__meets_gate(w) || !qv__entity_writable(qv__entities(w), e) ||
        !qv__visible(w, r, qv__slot(e)))
        return QV_OK;
    bool is_input = is_outside(w, 0) && !qv__is_unrecorded(w, r->type);
    if (is_input && (!qv__map_reserve(&g->open_edits, qv__allocator(w), 1) ||
                     !RESERVE(qv__allocator(w), g->edits, g->edit_capacity, g->edit_count + 1U)))
        return QV_NO_MEMORY;
    qv_input in = {QV_INPUT_EDIT, .entity = e, .component.type = r->type, .quiet = quiet};
    qv_status status = admit(w, &in, 0);
    if (status || !is_input) return status;
    qv__map_ensure(&g->open_edits, qv__allocator(w), qv__key(r->type, e))->number = g->edit_count;
    g->edits[g->edit_count++] = (outside_edit){r, e};
    return QV_OK;
}

qv_status qv__admit_unrecordable(qv_world *w, const char *what, const char *instead) {
    if (!qv__makes_late_callbacks(w)) return QV_OK;
    return qv__mistake(w, "the journal cannot record %s; %s", what, instead);
}

outside_scope qv__open_outside_scope(qv_world *w) {
    outside_scope opened = {true, w->gate.outside_depth, w->gate.edit_count};
    w->gate.outside_depth = qv__depth_without_batches(w);
    return opened;
}

void qv__close_outside_scope(qv_world *w, outside_scope opened) {
    end_edits(w, opened.first_edit);
    w->gate.outside_depth = opened.outer_depth;
}

void qv__end_outside_edits(qv_world *w) { end_edits(w, 0); }

/* The batch has happened whether or not this works, but its caller must not rely on the record. */
static qv_status tell_of_end(qv_world *w) {
    qv_status status = w->gate.tell ? tell(w, (qv_input){.kind = QV_INPUT_END}, false) : QV_OK;
    w->gate.in_batch = false;
    return status;
}

void qv__end_outside_batch(qv_world *w) { qv__set_tree_status(w, tell_of_end(w)); }

void qv__tell_in_batch(qv_world *w, const qv_input *in) {
    if (w->gate.tell && !qv__is_closing(w)) tell(w, *in, true);
}

outer_gate qv__begin_inner_gate(qv_world *w, bool is_preview) {
    gate *g = &w->gate;
    outer_gate outer = {g->outside_depth, g->late_runs, g->in_batch, g->in_input};
    g->outside_depth = 0;
    g->in_batch = false;
    g->in_input |= is_preview;
    if (is_preview) g->late_runs = 0;
    return outer;
}

qv_status qv__pause_outside_batch(qv_world *w, outer_gate *outer, bool ends) {
    qv_status status = ends && !qv__is_closing(w) ? tell_of_end(w) : QV_OK;
    outer->in_batch &= !ends;
    w->gate.in_batch = false;
    return status;
}

void qv__end_inner_gate(qv_world *w, outer_gate outer) {
    gate *g = &w->gate;
    g->outside_depth = outer.outside_depth;
    g->late_runs = outer.late_runs;
    g->in_batch = outer.in_batch;
    g->in_input = outer.in_input;
}
