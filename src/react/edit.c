#include "react/edit.h"

#include <quiver/entity.h>

#include "react/delivery.h"
#include "react/hooks.h"
#include "react/write.h"

static void cancelled_step(qv_world *w, task *t) {
    qv__unqueue(w, t);
    qv__task_discard(w, t);
}

void qv__end_edit(qv_world *w, task *edit) {
    subject *s = edit->subject;
    const void *stored = qv__pool_find(&s->pool, qv__slot(edit->notice.entity));
    edit->flags &= (uint16_t)~TASK_OPEN_EDIT;
    if (s->traits & TRAIT_SKIPS_EQUAL && qv__equal_values(w, s, edit->notice.before, stored)) {
        qv__touch(w, s, qv__slot(edit->notice.entity));
        qv__history_leave(w, edit);
        edit->step.run = cancelled_step;
        return;
    }
    qv__copy_bytes(qv__task_values(edit), stored, s->pool.size);
    qv__witness_write(w, edit);
    qv__hooks_fall_due(w, edit);
    qv__run_due_hooks(w);
}

void qv__end_edits(qv_world *w, task **from) {
    for (task *edit = *from; edit; edit = edit->as.write.next_edit) {
        if (edit->flags & TASK_OPEN_EDIT) qv__end_edit(w, edit);
    }
    *from = NULL;
    w->edits_end = from;
}

/* For a type that owns memory the store gets a copy, and notices and earlier readers keep the
 * original, which the task owns. */
static qv_status edit_in_place(qv_world *w, subject *s, qv_entity e, bool quiet, void *place) {
    task *t;
    qv_status status = qv__write_create(w, s, e, place, &t);
    if (status) return status;
    qv__write_keep_before(t, place);
    qv__copy_bytes(place, t->notice.after, s->pool.size);
    t->flags &= (uint16_t)~TASK_OWNS_AFTER;
    if (quiet) {
        qv__task_discard(w, t);
        return QV_OK;
    }
    qv__touch(w, s, qv__slot(e));
    t->flags |= TASK_OPEN_EDIT;
    t->as.write.next_edit = NULL;
    *w->edits_end = t;
    w->edits_end = &t->as.write.next_edit;
    qv__history_join(w, t);
    qv__queue(w, t, qv__notice_step);
    return QV_OK;
}

static qv_status edit_in_waiting(qv_world *w, subject *s, qv_entity e, void **value) {
    task *t;
    qv_status status = qv__write_create(w, s, e, *value, &t);
    if (status) return status;
    *value = qv__task_values(t);
    return qv__write_submit(w, t);
}

qv_status qv__edit(qv_world *w, subject *s, qv_entity e, bool quiet, void **out) {
    uint32_t slot = qv__slot(e);
    if (!qv__entity_writable(qv__entities(w), e)) return QV_GONE;
    if (w->lone && !qv__history_admit_lone(w)) return QV_NO_MEMORY;
    qv__end_edit_of(w, s, slot);
    *out = qv__visible(w, s, slot);
    if (!*out) return QV_ABSENT;
    if (s->pool.size == 0) return QV_OK;

    const lane *l = qv__lane(s, slot);
    if (quiet && l && l->waiting) return QV_OK;
    if (!quiet && qv__must_wait(l)) return edit_in_waiting(w, s, e, out);
    return qv__edits_are_plain(w, s, quiet) ? QV_OK : edit_in_place(w, s, e, quiet, *out);
}

qv_status qv__check_editable(qv_world *w, const subject *s) {
    if (s->traits & TRAIT_GATED) {
        return qv__mistake(w, "%s is a state, so it cannot be edited; use qv_patch", s->name);
    }
    if (s->traits & TRAIT_BUILT_IN)
        return qv__mistake(w, "%s cannot be edited; use qv_set", s->name);
    return QV_OK;
}

static NOINLINE void *edit_in_full(qv_world *w, qv_entity e, const qv_type *type, unsigned flags) {
    subject *s = NULL;
    void *value = NULL;
    qv_status status = qv__subject_for(w, type, TRAIT_NO_COMPONENT, "qv_edit", &s);
    if (!status) status = qv__check_editable(w, s);
    if (!status && w->depth == 0) {
        status = qv__mistake(w, "%s was edited outside any callback or batch; use qv_set", s->name);
    }
    if (!status) {
        status = qv__begin(w);
        if (!status) status = qv__edit(w, s, e, flags & QV_EDIT_QUIET, &value);
        qv__end(w, status);
    }

    /* The caller cannot tell scratch from the value, so the root call is told instead. */
    if (status == QV_NO_MEMORY && w->depth > 0) qv__dropped(w, status, "an edit of", type->name);
    if (!status) return value;
    return flags & QV_EDIT_TRY ? NULL : qv__scratch(w, s);
}

void *qv_edit_value(qv_world *w, qv_entity e, const qv_type *type, unsigned flags) {
    const subject *s = qv__known(w, type);
    bool plain = s && !(s->traits & (TRAIT_NO_COMPONENT | TRAIT_GATED | TRAIT_BUILT_IN)) &&
                 qv__edits_are_plain(w, s, flags & QV_EDIT_QUIET);
    void *place = plain && w->depth > 0 && !w->refusal && qv__is_idle(w, e)
                      ? qv__pool_find(&s->pool, qv__slot(e))
                      : NULL;
    return place ? place : edit_in_full(w, e, type, flags);
}
