#include "world/edit.h"

#include <quiver/entity.h>

#include "executor/call_frame.h"
#include "executor/value_callbacks.h"
#include "store/items.h"
#include "world/deferred_writes.h"
#include "world/edit_marks.h"
#include "world/gate.h"
#include "world/world.h"
#include "world/write.h"

static void cancelled_step(qv_world *w, task *t) {
    qv__unqueue(w, t);
    qv__task_discard(w, t);
}

static NOINLINE void cancel(qv_world *w, task *edit) {
    qv__touch(w, edit->record, qv__slot(edit->notice.entity));
    qv__history_leave(edit);
    edit->flags &= ~(uint32_t)TASK_TO_TRACE;
    qv__stop_delivery(edit);
    qv__set_step(edit, cancelled_step);
}

/* The functions that take `traits` are compiled twice, as in write.c. */
static ALWAYS_INLINE void end_edit(qv_world *w, task *edit, uint32_t traits) {
    type_record *r = edit->record;
    uint32_t slot = qv__slot(edit->notice.entity);
    const void *stored = edit->notice.after;
    edit->notice.after = qv__task_values(edit, traits);
    edit->flags &= ~(uint32_t)TASK_OPEN_EDIT;
    qv__sync_value(w, r, stored, true, traits);
    if (traits & TRAIT_SKIPS_EQUAL && qv__equal_values(w, r, edit->notice.before, stored)) {
        cancel(w, edit);
        return;
    }
    if (traits & TRAIT_MOVES) {
        qv__write_copy_after(w, edit, stored);
    } else {
        qv__copy_sized((void *)edit->notice.after, stored, r->pool.size, qv__is_plain(traits));
    }
    if (qv__is_plain(traits)) return;
    uint64_t outer = qv__is_traced(w) ? qv__trace_write(w, edit) : qv__reason(w);
    qv__touch(w, r, slot);
    qv__use_reason(w, outer);
    if (traits & TRAIT_HOOKED) qv__hooks_fall_due(w, edit);
    qv__run_due_hooks(w);
}

/* Those that hooks open meanwhile end with the hooks. */
static NOINLINE void end_any_edits(qv_world *w, task **from) {
    for (task *t; (t = qv__queued_at(w, from)); from = &t->next) {
        if (t->flags & TASK_OPEN_EDIT) end_edit(w, t, t->record->traits | ANY_WRITE);
    }
}

void qv__end_open_edits(qv_world *w, task **from) {
    for (task *t; (t = qv__queued_at(w, from)); from = &t->next) {
        if (!(t->flags & TASK_OPEN_EDIT)) continue;
        if (UNLIKELY(!qv__changes_plainly(w, t->record, qv__slot(t->notice.entity), 0, false))) {
            end_any_edits(w, from);
            return;
        }
        end_edit(w, t, 0);
    }
}

void qv__end_edit_of(qv_world *w, const type_record *r, uint32_t slot) {
    task *edit = qv__open_edit(w, r, slot);
    if (edit) end_edit(w, edit, r->traits | ANY_WRITE);
}

/* For a type that owns memory the store gets a copy, and notices and earlier readers keep the
 * original, which the task owns. */
static NOINLINE qv_status swap_in_a_copy(qv_world *w, task *t, void *place) {
    const type_record *r = t->record;
    qv_status status = qv__task_keep_value(w, t, place, r->traits);
    if (status) return status;
    void *before = qv__write_replaces(w, t, place, r->traits);
    if (before) qv__store_move_value(&r->pool, before, place);
    qv__store_move_value(&r->pool, place, (void *)t->notice.after);
    t->flags &= ~(uint32_t)TASK_OWNS_AFTER;
    return QV_OK;
}

static ALWAYS_INLINE qv_status open_edit(qv_world *w, type_record *r, qv_entity e, bool quiet,
                                         void *place, const subscription *listeners,
                                         uint32_t traits) {
    task *t = !qv__is_plain(traits) ? qv__task_create(w, r, QV_CHANGE, e)
                                    : qv__task_reuse(w, r, QV_CHANGE, e);
    if (UNLIKELY(!t)) return qv__arena_failure(w);
    if (traits & TRAIT_OWNS_MEMORY) {
        qv_status status = swap_in_a_copy(w, t, place);
        if (!status && quiet) qv__task_discard(w, t);
        if (status || quiet) return status;
    }
    t->flags |= TASK_OPEN_EDIT;
    t->notice.after = place;
    t->cursor = listeners;
    if (!qv__is_plain(traits)) {
        qv__touch(w, r, qv__slot(e));
        qv__set_listeners(w, t, listeners);
        qv__history_join(w, t, qv__component_queue(r, qv__slot(e)));
    } else {
        qv__history_start_queue(w, t, qv__component_queue(r, qv__slot(e)));
    }
    qv__note_open_edit(w);
    qv__queue(w, t);
    if (!(traits & TRAIT_OWNS_MEMORY))
        qv__copy_sized(qv__write_before(t, traits), place, r->pool.size, qv__is_plain(traits));
    return QV_OK;
}

/* One that is behind a notice may have to give its turn to that, even if nobody hears it. */
static qv_status edit_stored(qv_world *w, type_record *r, qv_entity e, bool quiet, void *place) {
    uint32_t slot = qv__slot(e);
    if (qv__is_logging(w) && !qv__log_value(qv__store(w), &r->pool, slot)) return QV_NO_MEMORY;
    if (r->traits & TRAIT_MARKED) qv__mark_edit(w, r, slot, quiet);
    if (quiet) qv__trace(w, (trace_event){.kind = TRACED_QUIET, .entity = e, .record = r});
    const subscription *listeners = quiet ? NULL : qv__listeners(w, r, QV_CHANGE, slot);
    bool is_noticed =
        !quiet &&
        (listeners || qv__store_tracks(qv__store(w), &r->pool, slot) ||
         (qv__heard(w, r, WRITE_KINDS) && qv__oldest_in(w, qv__component_queue(r, slot))));
    if (is_noticed || qv__edits_need_tasks(r, quiet))
        return open_edit(w, r, e, quiet, place, listeners, r->traits | ANY_WRITE);
    if (!quiet) qv__note_plain_edit(w, r);
    return QV_OK;
}

qv_status qv__edit(qv_world *w, type_record *r, qv_entity e, bool quiet, void **out) {
    uint32_t slot = qv__slot(e);
    if (!qv__entity_writable(qv__entities(w), e)) return QV_GONE;
    qv__end_edit_of(w, r, slot);
    *out = qv__visible(w, r, slot);
    if (!*out) return QV_ABSENT;
    if (r->traits & TRAIT_TAG) return QV_OK;
    if (quiet && qv__waiting_write(w, r, slot)) {
        if (!qv__is_logging(w)) return qv__unshare_lists(w, qv__allocator(w), r->type, *out);
        quiet = false; /* that write may be older than the block */
    }
    if (quiet || !qv__must_wait(w, r, slot)) return edit_stored(w, r, e, quiet, *out);

    task *t;
    qv_status status = qv__write_create(w, r, e, *out, &t);
    if (status) return status;
    *out = (void *)t->notice.after;
    return qv__write_submit(w, t);
}

/* Gives false, and does nothing, unless the edit has nothing to wait for and changes plainly. */
static ALWAYS_INLINE bool try_plain_edit(qv_world *w, type_record *r, qv_entity e, void *place,
                                         bool is_usual) {
    uint32_t slot = qv__slot(e);
    if (UNLIKELY(!qv__changes_plainly(w, r, slot, 0, is_usual))) return false;
    if (qv__may_have_history(w, slot) && qv__may_have_queue(w, qv__component_queue(r, slot)))
        return false;
    const subscription *listeners = qv__change_listeners(w, r, slot, is_usual);
    if (!listeners) {
        qv__note_plain_edit(w, r);
        return true;
    }
    if (UNLIKELY(is_usual ? !r->spare_tasks : !qv__has_plain_task(r, listeners))) return false;
    open_edit(w, r, e, false, place, listeners, 0);
    return true;
}

static NOINLINE qv_status edit_row(qv_world *w, const edited_column *c, uint32_t slot) {
    return edit_stored(w, c->record, qv__entity_at(qv__entities(w), slot), c->quiet,
                       qv__store_at(qv__store(w), &c->record->pool, slot));
}

static ALWAYS_INLINE qv_status edit_cell(qv_world *w, const edited_column *c, type_record *r,
                                         uint32_t slot) {
    const entities *es = qv__entities(w);
    if (UNLIKELY(c->quiet || qv__flagged(es, slot, ENTITY_UNUSUAL))) return edit_row(w, c, slot);
    void *place = qv__store_at(qv__store(w), &r->pool, slot);
    return LIKELY(try_plain_edit(w, r, qv__entity_at(es, slot), place, true))
               ? QV_OK
               : edit_row(w, c, slot);
}

qv_status qv__edit_rows(qv_world *w, const edited_column *columns, uint32_t column_count,
                        const uint32_t *slots, size_t count) {
    const edited_column *c = columns;
    for (const uint32_t *slot = slots; slot < slots + count;) {
        qv_status status = edit_cell(w, c, c->record, *slot);
        if (status) return status;
        if (++c < columns + column_count) continue;
        c = columns;
        slot++;
    }
    return QV_OK;
}

qv_status qv__check_editable(qv_world *w, const type_record *r) {
    if (r->traits & TRAIT_STATE)
        return qv__mistake(w, "%s is a state, so it cannot be edited; use qv_patch", r->name);
    if (r->traits & TRAIT_READ_ONLY)
        return qv__mistake(w, "%s is derived, so it cannot be edited", r->name);
    if (r->traits & TRAIT_BUILT_IN)
        return qv__mistake(w, "%s cannot be edited; use qv_set", r->name);
    return qv__check_mirror(w, "edit", r->type);
}

static qv_status check(qv_world *w, const qv_type *type, type_record **r) {
    qv_status status = qv__record_for(w, type, TRAIT_NO_COMPONENT, "qv_edit", r);
    if (!status) status = qv__check_editable(w, *r);
    if (status) return status;
    if (qv__depth(w) > 0) return qv__refusal(w) ? qv__refuse(w) : QV_OK;
    return qv__mistake(w, "%s was edited outside any callback or batch; use qv_set", type->name);
}

/* An entity that is going, or a component that the caller has removed, is an ordinary race. */
static COLD void report_absent(qv_world *w, const type_record *r, qv_entity e, const char *site) {
    uint32_t slot = qv__slot(e);
    if (qv__flagged(qv__entities(w), slot, ENTITY_DYING) || qv__waiting_write(w, r, slot)) return;
    message who = {0};
    qv__add_entity(w, &who, e);
    qv__report_at(w, site, QV_MISUSE,
                  "qv_edit: %s has no %s, so the edit is lost; use qv_set, or qv_try_edit",
                  who.text, r->name);
}

static NOINLINE void *edit_any(qv_world *w, qv_entity e, const qv_type *type, unsigned flags,
                               const char *site) {
    type_record *r;
    void *value = NULL;
    qv__use_site(w, site);
    qv_status status = check(w, type, &r);
    if (!status) status = qv__admit_edit(w, r, e, flags & QV_EDIT_QUIET);
    qv__use_site(w, NULL);
    if (!status) status = qv__edit(w, r, e, flags & QV_EDIT_QUIET, &value);
    if (!status) return value;
    if (status == QV_ABSENT && !(flags & QV_EDIT_TRY)) report_absent(w, r, e, site);

    /* The caller cannot tell scratch from the value, so the root call is told instead. */
    if (status == QV_NO_MEMORY && qv__depth(w) > 0)
        qv__dropped(w, status, "an edit of", type->name);
    if (qv__is_logging(w) && !(flags & QV_EDIT_TRY)) qv__note_failed_call(w, status);
    return flags & QV_EDIT_TRY ? NULL : qv__scratch(w, r);
}

/* For one that does not change plainly, perhaps only because it has to be marked. */
static NOINLINE void *edit_marked(qv_world *w, qv_entity e, type_record *r, unsigned flags,
                                  const char *site, void *place) {
    uint32_t slot = qv__slot(e);
    if (!(r->traits & TRAIT_MARKED) || flags & QV_EDIT_QUIET ||
        !qv__changes_plainly(w, r, slot, TRAIT_MARKED, false) || qv__may_have_history(w, slot) ||
        qv__listeners(w, r, QV_CHANGE, slot))
        return edit_any(w, e, r->type, flags, site);
    qv__note_plain_edit(w, r);
    qv__mark_edit(w, r, slot, false);
    return place;
}

/* The entity is writable. */
static ALWAYS_INLINE void *dispatch(qv_world *w, qv_entity e, type_record *r, unsigned flags,
                                    const char *site, bool is_usual) {
    void *place = qv__stored(w, r, qv__slot(e));
    if (UNLIKELY(!place)) return edit_any(w, e, r->type, flags, site);
    bool is_open = UNLIKELY(flags & QV_EDIT_QUIET)
                       ? qv__changes_plainly(w, r, qv__slot(e), 0, is_usual) &&
                             !qv__may_have_queue(w, qv__component_queue(r, qv__slot(e)))
                       : try_plain_edit(w, r, e, place, is_usual);
    return LIKELY(is_open) ? place : edit_marked(w, e, r, flags, site, place);
}

static NOINLINE void *edit_unusual(qv_world *w, qv_entity e, type_record *r, unsigned flags,
                                   const char *site) {
    return qv__entity_writable(qv__entities(w), e) ? dispatch(w, e, r, flags, site, false)
                                                   : edit_any(w, e, r->type, flags, site);
}

/* If the edit turns out not to be plain, its value is logged twice, which does no harm. */
static NOINLINE void *edit_checked(qv_world *w, qv_entity e, type_record *r, unsigned flags,
                                   const char *site) {
    if (qv__needs_place(w)) qv__note_place(w, site);
    if (qv__refusal(w) || (qv__is_gated(w) && qv__meets_gate(w)) ||
        !qv__entity_writable(qv__entities(w), e) || r->traits & TRAITS_OF_UNWRITABLE ||
        (qv__is_logging(w) && !qv__log_value(qv__store(w), &r->pool, qv__slot(e))))
        return edit_any(w, e, r->type, flags, site);
    return dispatch(w, e, r, flags, site, false);
}

void *qv_edit_at_(qv_world *w, qv_entity e, const qv_type *type, unsigned flags, const char *site) {
    type_record *r = qv__known(w, type);
    if (UNLIKELY(!r) || UNLIKELY(qv__depth(w) == 0)) return edit_any(w, e, type, flags, site);
    if (UNLIKELY(qv__checks_writes(w))) return edit_checked(w, e, r, flags, site);
    if (UNLIKELY(!qv__entity_lacks(qv__entities(w), e, ENTITY_UNUSUAL)))
        return edit_unusual(w, e, r, flags, site);
    return dispatch(w, e, r, flags, site, true);
}

void *qv_edit_value(qv_world *w, qv_entity e, const qv_type *type, unsigned flags) {
    return qv_edit_at_(w, e, type, flags, NULL);
}

/* An edit that needed no task is opened again, as notices may share the stored value's memory. */
qv_status qv__write_to_edit(qv_world *w, qv_entity e, qv_value value, bool ends) {
    type_record *r;
    qv_status status = check(w, value.type, &r);
    if (status || !qv__entity_alive(qv__entities(w), e)) return status;
    void *place = qv__visible(w, r, qv__slot(e));
    if (!qv__open_edit(w, r, qv__slot(e))) status = qv__edit(w, r, e, true, &place);
    if (!status) status = qv__copy_value(w, r, r->removed_value, value.data);
    if (status) return status;
    qv__destroy_value(w, r, place);
    qv__store_move_value(&r->pool, place, r->removed_value);
    if (ends) qv__end_edit_of(w, r, qv__slot(e));
    return QV_OK;
}
