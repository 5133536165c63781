/* The functions that take `traits` are compiled more than once. One copy is given the type's own,
 * with ANY_WRITE. The others are given constants, for changes that are known to need few of the
 * steps. */
#include "world/write.h"

#include <quiver/entity.h>

#include "executor/call_frame.h"
#include "observer/filter.h"
#include "world/deferred_writes.h"
#include "world/edit.h"
#include "world/gate.h"
#include "world/owners.h"

static ALWAYS_INLINE qv_status create(qv_world *w, type_record *r, qv_notice_kind kind, qv_entity e,
                                      const void *value, uint32_t traits, task **out) {
    *out = !qv__is_plain(traits) ? qv__task_create(w, r, kind, e) : qv__task_reuse(w, r, kind, e);
    return LIKELY(*out) ? qv__task_keep_value(w, *out, value, traits) : qv__arena_failure(w);
}

qv_status qv__write_create(qv_world *w, type_record *r, qv_entity e, const void *value,
                           task **out) {
    return create(w, r, QV_ADD, e, value, r->traits | ANY_WRITE, out);
}

void qv__write_copy_after(qv_world *w, task *t, const void *stored) {
    qv_status status = qv__copy_value(w, t->record, (void *)t->notice.after, stored);
    if (status) {
        t->notice.after = stored;
        qv__dropped(w, status, "the notice's own copy of", t->record->name);
    } else {
        t->flags |= TASK_OWNS_AFTER;
    }
}

uint64_t qv__trace_write(qv_world *w, task *t) {
    uint64_t outer = qv__reason(w);
    qv__trace_notice(w, t);
    qv__use_reason(w, qv__trace_id(t));
    return outer;
}

/* The store now owns the value after. Whatever replaces it is behind this task in the component's
 * queue, so the notice's copy of its bytes stays good. */
static ALWAYS_INLINE void move_to_store(qv_world *w, task *t, void *stored, uint32_t traits) {
    pool *p = &t->record->pool;
    uint32_t slot = qv__slot(t->notice.entity);
    void *after = qv__task_values(t, traits);
    if (stored) {
        qv__store_replace(qv__store(w), p, slot, stored, after,
                          qv__write_replaces(w, t, stored, traits), qv__is_plain(traits));
    } else {
        t->notice.before = NULL;
        qv__store_add(qv__store(w), p, slot, after);
    }
    if (traits & TRAIT_OWNS_MEMORY) t->flags &= ~(uint32_t)TASK_OWNS_AFTER;
    if (traits & TRAIT_MOVES) qv__write_copy_after(w, t, qv__stored(w, t->record, slot));
    if (traits & TRAIT_HOOKED) qv__hooks_fall_due(w, t);
}

static NOINLINE void store_traced(qv_world *w, task *t, void *stored) {
    if (stored) t->notice.kind = QV_CHANGE;
    t->notice.before = stored;
    uint64_t outer = qv__trace_write(w, t);
    move_to_store(w, t, stored, t->record->traits | ANY_WRITE);
    qv__use_reason(w, outer);
}

static ALWAYS_INLINE void store_write(qv_world *w, task *t, void *stored, uint32_t traits) {
    if (!qv__is_plain(traits) && qv__is_traced(w)) {
        store_traced(w, t, stored);
    } else {
        move_to_store(w, t, stored, traits);
    }
}

void qv__write_store(qv_world *w, task *t) {
    qv__task_renew(w, t);
    store_write(w, t, qv__stored(w, t->record, qv__slot(t->notice.entity)),
                t->record->traits | ANY_WRITE);
}

/* Nobody hearing it is not enough, as it may have to give its turn to an older notice. */
void qv__write_announce(qv_world *w, task *t) {
    const type_record *r = t->record;
    if (qv__heard(w, r, WRITE_KINDS) || r->traits & (TRAIT_OWNS_MEMORY | TRAIT_HOOKED)) {
        t->flags &= ~(uint32_t)TASK_HAS_STEP;
        qv__set_listeners(w, t, qv__listeners(w, r, t->notice.kind, qv__slot(t->notice.entity)));
        qv__post(w, t, QV_CHANGE);
    } else {
        qv__task_free(w, t);
    }
}

static ALWAYS_INLINE bool changes_nothing(qv_world *w, const type_record *r, const void *stored,
                                          const void *value, uint32_t traits) {
    if (!stored || traits & TRAIT_TAG) return stored != NULL;
    return traits & TRAIT_SKIPS_EQUAL && qv__equal_values(w, r, stored, value);
}

/* Everything that can fail. Only an index or the log needs room for a value that replaces another.
 */
static ALWAYS_INLINE qv_status prepare(qv_world *w, type_record *r, qv_entity e, const void *stored,
                                       const void *value, uint32_t traits, task_list *matches) {
    if (stored && !(traits & TRAIT_BUILT_IN) && !qv__is_logging(w)) return QV_OK;
    qv_status status = qv__store_reserve(qv__store(w), &r->pool, qv__slot(e), value, 1);
    if (status || stored || !(traits & TRAIT_FILTERED)) return status;
    status = qv__find_matches(w, r, e, true, matches);
    if (status) qv__discard_tasks(w, matches);
    return status;
}

static NOINLINE qv_status drop(qv_world *w, task *t, qv_status status) {
    if (t->flags & TASK_WAITED) qv__end_waiting_ties(w, &t->as.write.ties);
    qv__task_discard(w, t);
    return status;
}

static void hand_over_ties(task *t) {
    if (!(t->flags & TASK_WAITED) || !t->as.write.ties) return;
    qv__move_ties(&t->as.write.ties, qv__component_ties(t->record, qv__slot(t->notice.entity)));
}

static qv_status apply(qv_world *w, task *t) {
    type_record *r = t->record;
    qv_entity e = t->notice.entity;
    const void *stored = qv__stored(w, r, qv__slot(e));
    task_list matches = {0};
    bool is_idle = changes_nothing(w, r, stored, t->notice.after, r->traits);
    qv_status status =
        is_idle ? QV_OK : prepare(w, r, e, stored, t->notice.after, r->traits, &matches);
    if (!status) hand_over_ties(t);
    if (status || is_idle) return drop(w, t, status);
    qv__write_store(w, t);
    qv__write_announce(w, t);
    qv__post_all(w, &matches);
    return QV_OK;
}

void qv__write_resume(qv_world *w, task *t) {
    const char *name = t->record->name;
    qv__sync_value(w, t->record, t->notice.after, true, t->record->traits); /* it may be an edit */
    qv_status status = qv__entity_writable(qv__entities(w), t->notice.entity)
                           ? qv__write_submit(w, t)
                           : drop(w, t, QV_GONE);
    if (status && status != QV_GONE) qv__dropped(w, status, "a waiting set of", name);
    qv__run_due_hooks(w);
}

static void waiting_step(qv_world *w, task *t) {
    qv__unqueue(w, t);
    qv__write_resume(w, t);
}

qv_status qv__write_submit(qv_world *w, task *t) {
    if (!qv__must_wait(w, t->record, qv__slot(t->notice.entity))) return apply(w, t);
    if (!(t->flags & TASK_WAITED)) t->as.write.ties = NULL;
    t->flags |= TASK_WAITED;
    qv__write_wait(w, t, waiting_step);
    return QV_OK;
}

/* For a set that may have to wait for something else. */
static qv_status set_in_turn(qv_world *w, qv_entity e, const qv_type *type, const void *value) {
    type_record *r;
    qv_status status = qv__record_for(w, type, TRAITS_OF_UNWRITABLE, "qv_set", &r);
    if (!status) status = qv__check_mirror(w, "set", type);
    if (status) return status;
    if (!qv__entity_writable(qv__entities(w), e)) return QV_GONE;
    bool is_state = r->traits & TRAIT_STATE;
    if (is_state) status = w->state_ops->reserve(w, r, e, false);

    /* In a callback, another request may yet bring a sub-state about. */
    if (!status && r->traits & TRAIT_DERIVED && qv__depth(w) == 1 && !qv__stored(w, r, qv__slot(e)))
        status = QV_ABSENT;
    if (!status) status = qv__admit(w, QV_INPUT_SET, .entity = e, .component = {type, value});

    /* The copy comes first, as `value` may point at something that a hook is about to change. */
    task *t;
    if (!status) status = qv__write_create(w, r, e, value, &t);
    if (status) return status;
    if (is_state) {
        w->state_ops->submit(w, t);
        return QV_OK;
    }
    qv__end_edit_of(w, r, qv__slot(e));
    status = qv__write_submit(w, t);
    qv__run_due_hooks(w);
    return status;
}

static NOINLINE qv_status call_set_in_turn(qv_world *w, qv_entity e, const qv_type *type,
                                           const void *value, const char *site) {
    qv_status status = qv__begin_at(w, site);
    if (!status) status = set_in_turn(w, e, type, value);
    return qv__end(w, status);
}

/* For a set that has nothing to wait for. It makes a task only if something needs one, and leaves
 * that in `*out` with its listeners, unless nobody needs it once the hooks have run. */
static ALWAYS_INLINE qv_status set_now(qv_world *w, qv_entity e, type_record *r, const void *value,
                                       void *stored, const subscription *listeners, uint32_t traits,
                                       task_list *matches, task **out) {
    task *t = NULL;
    qv_status status = QV_OK;
    if (listeners || traits & TRAITS_OF_NOTICED_WRITES) {
        status = create(w, r, stored ? QV_CHANGE : QV_ADD, e, value, traits, &t);
        if (UNLIKELY(status)) return status;
        if (!qv__is_plain(traits)) value = t->notice.after;
    }
    if (!qv__is_plain(traits) &&
        (UNLIKELY(changes_nothing(w, r, stored, value, traits)) ||
         UNLIKELY(status = prepare(w, r, e, stored, value, traits, matches)))) {
        return t ? drop(w, t, status) : status;
    }
    if (t) {
        store_write(w, t, stored, traits);
        t->cursor = listeners;
        if (!qv__is_plain(traits)) qv__set_listeners(w, t, listeners);
    } else if (stored) {
        qv__store_replace(qv__store(w), &r->pool, qv__slot(e), stored, (void *)value, NULL,
                          qv__is_plain(traits));
    } else {
        qv__store_add(qv__store(w), &r->pool, qv__slot(e), (void *)value);
    }
    *out = t;
    return QV_OK;
}

/* A hook with no observer needs the task only while it runs, unless that is to be later. */
static ALWAYS_INLINE qv_status call_set_now(qv_world *w, qv_entity e, type_record *r,
                                            const void *value, void *stored,
                                            const subscription *listeners, uint32_t traits) {
    task_list matches = {0};
    task *t = NULL;
    qv__enter(w);
    qv_status status = set_now(w, e, r, value, stored, listeners, traits, &matches, &t);
    bool is_notice = t && (listeners || traits & TRAIT_OWNS_MEMORY || qv__in_hook(w));
    if (is_notice) {
        qv__history_start_queue(w, t, qv__component_queue(r, qv__slot(e)));
        if (qv__is_only_work(w, t) && !(traits & TRAIT_HOOKED) && !matches.first)
            return qv__deliver_at_root(w, t);
        qv__queue(w, t);
    }
    if (!qv__is_plain(traits) && matches.first) qv__post_all(w, &matches);
    if (traits & TRAIT_HOOKED) qv__run_due_hooks(w);
    if (t && !is_notice) qv__task_recycle(t);
    return qv__end(w, status);
}

static NOINLINE qv_status set_any(qv_world *w, qv_entity e, type_record *r, const void *value,
                                  void *stored, const subscription *listeners) {
    return call_set_now(w, e, r, value, stored, listeners, r->traits | ANY_WRITE);
}

static NOINLINE qv_status change_hooked(qv_world *w, qv_entity e, type_record *r, const void *value,
                                        void *stored, const subscription *listeners) {
    ASSUME(stored && value);
    return call_set_now(w, e, r, value, stored, listeners, TRAIT_HOOKED);
}

static NOINLINE qv_status change_owning(qv_world *w, qv_entity e, type_record *r, const void *value,
                                        void *stored, const subscription *listeners) {
    ASSUME(stored && value);
    return call_set_now(w, e, r, value, stored, listeners, TRAIT_OWNS_MEMORY);
}

static NOINLINE qv_status add(qv_world *w, qv_entity e, type_record *r, const void *value) {
    const subscription *listeners = qv__listeners(w, r, QV_ADD, qv__slot(e));
    if (UNLIKELY(r->traits & ~(uint32_t)(TRAIT_NO_EVENT | TRAIT_TIED | TRAIT_TAG | TRAIT_MIXED) ||
                 !qv__store_has_room(qv__store(w), &r->pool, qv__slot(e)) ||
                 (listeners && !qv__has_plain_task(r, listeners)))) {
        return set_any(w, e, r, value, NULL, listeners);
    }
    ASSUME(value);
    return call_set_now(w, e, r, value, NULL, listeners, 0);
}

static ALWAYS_INLINE task *make_change(qv_world *w, qv_entity e, type_record *r, const void *value,
                                       void *stored, const subscription *listeners) {
    ASSUME(stored && value && listeners);
    task *t = NULL;
    set_now(w, e, r, value, stored, listeners, 0, NULL, &t);
    return t;
}

static NOINLINE qv_status change_at_root(qv_world *w, qv_entity e, type_record *r,
                                         const void *value, void *stored,
                                         const subscription *listeners) {
    ASSUME(qv__depth(w) == 0);
    qv__enter_without_frame(w);
    task *t = make_change(w, e, r, value, stored, listeners);
    if (t->cursor->next)
        qv__history_start_queue(w, t, qv__component_queue(t->record, qv__slot(t->notice.entity)));
    return qv__deliver_at_root(w, t);
}

static NOINLINE qv_status change_in_tree(qv_world *w, qv_entity e, type_record *r,
                                         const void *value, void *stored,
                                         const subscription *listeners) {
    uint64_t queue = qv__component_queue(r, qv__slot(e));
    task *t = make_change(w, e, r, value, stored, listeners);
    qv__history_start_queue(w, t, queue);
    qv__queue(w, t);
    return QV_OK;
}

/* Chooses the copy of set_now that does all that this set needs. */
static ALWAYS_INLINE qv_status dispatch(qv_world *w, qv_entity e, type_record *r, const void *value,
                                        bool is_usual) {
    uint32_t slot = qv__slot(e);
    void *stored = qv__stored(w, r, slot);
    if (!stored) return add(w, e, r, value);
    const subscription *listeners = qv__change_listeners(w, r, slot, is_usual);
    if (LIKELY(qv__changes_plainly(w, r, slot, 0, is_usual))) {
        if (!listeners) {
            task *none;
            qv__enter_without_frame(w);
            return set_now(w, e, r, value, stored, NULL, 0, NULL, &none);
        }
        if (LIKELY(is_usual ? r->spare_tasks != NULL : qv__has_plain_task(r, listeners))) {
            return qv__depth(w) == 0 ? change_at_root(w, e, r, value, stored, listeners)
                                     : change_in_tree(w, e, r, value, stored, listeners);
        }
    } else if (qv__has_plain_task(r, listeners)) {
        if (qv__changes_plainly(w, r, slot, TRAIT_HOOKED, is_usual))
            return change_hooked(w, e, r, value, stored, listeners);
        if (qv__changes_plainly(w, r, slot, TRAIT_OWNS_MEMORY, is_usual))
            return change_owning(w, e, r, value, stored, listeners);
    }
    return set_any(w, e, r, value, stored, listeners);
}

static ALWAYS_INLINE bool must_take_turn(const qv_world *w, qv_entity e, const type_record *r) {
    return !qv__entity_writable(qv__entities(w), e) ||
           qv__may_have_queue(w, qv__component_queue(r, qv__slot(e)));
}

static NOINLINE qv_status set_unusual(qv_world *w, qv_entity e, type_record *r, const void *value) {
    if (must_take_turn(w, e, r)) return call_set_in_turn(w, e, r->type, value, NULL);
    return dispatch(w, e, r, value, false);
}

static NOINLINE qv_status set_checked(qv_world *w, qv_entity e, type_record *r, const void *value,
                                      const char *site) {
    if (qv__refusal(w) || (qv__is_gated(w) && qv__meets_gate(w)) || qv__needs_place(w) ||
        must_take_turn(w, e, r))
        return call_set_in_turn(w, e, r->type, value, site);
    if (!qv__is_logging(w) && !qv__is_traced(w)) return dispatch(w, e, r, value, false);
    void *stored = qv__stored(w, r, qv__slot(e));
    return set_any(w, e, r, value, stored,
                   qv__listeners(w, r, stored ? QV_CHANGE : QV_ADD, qv__slot(e)));
}

qv_status qv_set_at_(qv_world *w, qv_entity e, const qv_type *type, const void *value,
                     const char *site) {
    type_record *r = qv__known(w, type);
    if (UNLIKELY(!r) || UNLIKELY(r->traits & (TRAITS_OF_UNWRITABLE | TRAIT_STATE)) ||
        UNLIKELY(!value))
        return call_set_in_turn(w, e, type, value, site);
    if (UNLIKELY(qv__checks_writes(w))) return set_checked(w, e, r, value, site);
    if (!qv__entity_lacks(qv__entities(w), e, ENTITY_UNUSUAL) ||
        qv__may_have_history(w, qv__slot(e)))
        return set_unusual(w, e, r, value);
    return dispatch(w, e, r, value, true);
}

qv_status qv_set_value(qv_world *w, qv_entity e, const qv_type *type, const void *value) {
    return qv_set_at_(w, e, type, value, NULL);
}
