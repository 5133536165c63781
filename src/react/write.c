#include "react/write.h"

#include <quiver/entity.h>

#include "react/delivery.h"
#include "react/edit.h"
#include "react/filter.h"
#include "react/hooks.h"

qv_status qv__write_create(qv_world *w, subject *s, qv_entity e, const void *value, task **out) {
    qv_status status = qv__task_create(w, QV_ADD, s, e, 0, out);
    if (status) return status;
    (*out)->as.write.ties = NULL;
    return qv__task_keep_value(w, *out, value);
}

void qv__write_keep_before(task *t, const void *stored) {
    const subject *s = t->subject;
    char *before = qv__task_values(t) + s->pool.size;
    qv__copy_bytes(before, stored, s->pool.size);
    t->notice.kind = QV_CHANGE;
    t->notice.before = before;
    if (s->traits & TRAIT_OWNS_MEMORY) t->flags |= TASK_OWNS_BEFORE;
}

/* The store now owns the value after. Whatever replaces it is behind this task in the lane, so the
 * notice's copy of its bytes stays good. */
void qv__write_store(qv_world *w, task *t) {
    subject *s = t->subject;
    uint32_t slot = qv__slot(t->notice.entity);
    const void *stored = qv__pool_find(&s->pool, slot);
    if (stored) qv__write_keep_before(t, stored);
    qv__store_commit(&w->store, &s->pool, slot, t->notice.after);
    t->flags &= (uint16_t)~TASK_OWNS_AFTER;
    t->born = w->clock;
    qv__witness_write(w, t);
    qv__hooks_fall_due(w, t);
}

void qv__write_announce(qv_world *w, task *t) {
    const subject *s = t->subject;
    if (!qv__heard(w, s, WRITE_KINDS) && !(s->traits & (TRAIT_OWNS_MEMORY | TRAIT_HOOKED))) {
        qv__task_free(w, t);
        return;
    }
    qv__history_join(w, t);
    qv__queue(w, t, qv__notice_step);
}

static bool changes_nothing(qv_world *w, const task *t, const void *stored) {
    const subject *s = t->subject;
    if (!stored || s->pool.size == 0) return stored != NULL;
    return s->traits & TRAIT_SKIPS_EQUAL && qv__equal_values(w, s, stored, t->notice.after);
}

static qv_status drop(qv_world *w, task *t, qv_status status) {
    qv__end_ties(w, &t->as.write.ties);
    qv__task_discard(w, t);
    return status;
}

static void hand_over_ties(task *t) {
    if (!t->as.write.ties) return;
    qv__move_ties(&t->as.write.ties, qv__component_ties(t->subject, qv__slot(t->notice.entity)));
}

static qv_status apply(qv_world *w, task *t) {
    subject *s = t->subject;
    qv_entity e = t->notice.entity;
    const void *stored = qv__pool_find(&s->pool, qv__slot(e));
    if (changes_nothing(w, t, stored)) {
        hand_over_ties(t);
        return drop(w, t, QV_OK);
    }

    list *matches = NULL;
    qv_status status = qv__store_reserve(&w->store, &s->pool, qv__slot(e), t->notice.after, 1);
    if (!status && !stored) status = qv__find_matches(w, s, e, true, &matches);
    if (status) {
        qv__discard_ring(w, &matches);
        return drop(w, t, status);
    }
    hand_over_ties(t);
    qv__write_store(w, t);
    qv__write_announce(w, t);
    if (matches) qv__queue_ring(w, &matches, qv__notice_step);
    return QV_OK;
}

/* The reaction that asks for a held write has closed by the time it is applied. It is opened again
 * then, so that a loop through held writes is seen as one. */
static qv_status hold(qv_world *w, task *removal, task *t) {
    if (!removal->as.removal.holder && w->running) {
        reaction *holder = qv__arena_take(&w->arena, qv__allocator(w), sizeof *holder);
        if (!holder) return qv__arena_failure(w);
        *holder = *w->cause;
        removal->as.removal.holder = holder;
    }
    qv__ring_append(&removal->as.removal.held, &t->step.link);
    return QV_OK;
}

qv_status qv__write_wait(qv_world *w, task *t, step_fn *run) {
    lane *l = qv__lane(t->subject, qv__slot(t->notice.entity));
    task *removal = qv__leaving(l);
    if (removal) {
        qv_status status = hold(w, removal, t);
        if (status) return status;
    } else {
        qv__queue(w, t, run);
    }
    l->waiting = t;
    qv__touch(w, t->subject, qv__slot(t->notice.entity));
    if (!l->next_waiting) {
        l->next_waiting = w->waiting ? w->waiting : l; /* the last one points at itself */
        w->waiting = l;
    }
    return QV_OK;
}

void qv__forget_waiting(qv_world *w) {
    while (w->waiting) {
        lane *l = w->waiting;
        w->waiting = l->next_waiting == l ? NULL : l->next_waiting;
        l->next_waiting = NULL;
        qv__stop_showing(w, l);
    }
}

void qv__write_resume(qv_world *w, task *t) {
    const char *name = t->subject->name;
    qv_status status =
        qv__entity_writable(qv__entities(w), t->notice.entity) ? qv__prepare(w) : QV_GONE;
    status = status ? drop(w, t, status) : qv__write_submit(w, t);
    if (status && status != QV_GONE) qv__dropped(w, status, "a waiting set of", name);
    qv__run_due_hooks(w);
}

static void waiting_step(qv_world *w, task *t) {
    qv__unqueue(w, t);
    qv__write_resume(w, t);
}

qv_status qv__write_submit(qv_world *w, task *t) {
    lane *l = TABLE_AT(&t->subject->lanes, lane, qv__slot(t->notice.entity));
    if (!qv__must_wait(l)) return apply(w, t);
    qv_status status = qv__write_wait(w, t, waiting_step);
    return status ? drop(w, t, status) : QV_OK;
}

static qv_status set(qv_world *w, qv_entity e, const qv_type *type, const void *value) {
    subject *s;
    qv_status status = qv__subject_for(w, type, TRAIT_NO_COMPONENT, "qv_set", &s);
    if (status) return status;
    if (!qv__entity_writable(qv__entities(w), e)) return QV_GONE;
    if (s->traits & TRAIT_GATED) status = w->gate->reserve(w, s, e, false);

    /* The copy comes first, as `value` may point at something that a hook is about to change. */
    task *t;
    if (!status) status = qv__write_create(w, s, e, value, &t);
    if (status) return status;
    if (s->traits & TRAIT_GATED) {
        w->gate->submit(w, t);
        return QV_OK;
    }
    qv__end_edit_of(w, s, qv__slot(e));
    status = qv__write_submit(w, t);
    qv__run_due_hooks(w);
    return status;
}

static NOINLINE qv_status set_in_full(qv_world *w, qv_entity e, const qv_type *type,
                                      const void *value) {
    qv_status status = qv__begin(w);
    if (!status) status = set(w, e, type, value);
    return qv__end(w, status);
}

static ALWAYS_INLINE void queue_change(qv_world *w, task *t, void *place, const void *value) {
    uint32_t size = t->subject->pool.size;
    char *after = (char *)t + TASK_SIZE;
    t->notice.after = after;
    t->notice.before = after + size;
    qv__exchange_bytes(place, value, after + size, after, size);
    qv__queue(w, t, qv__notice_step);
}

static qv_status change_in_turn(qv_world *w, qv_entity e, subject *s, void *place,
                                const void *value) {
    task *t;
    qv_status status = qv__task_create(w, QV_CHANGE, s, e, 0, &t);
    if (UNLIKELY(status)) return status;
    queue_change(w, t, place, value);
    qv__history_join(w, t);
    return QV_OK;
}

/* The first thing that a callback asks for runs next, so it can be the lone task. */
static ALWAYS_INLINE qv_status change_as_lone_task(qv_world *w, qv_entity e, subject *s,
                                                   void *place, const void *value) {
    qv_status status = qv__lay_floor(w);
    if (UNLIKELY(status)) return status;
    task *t = qv__task_take(w, s->task_size, QV_CHANGE, s, e);
    if (UNLIKELY(!t)) return qv__arena_failure(w);
    queue_change(w, t, place, value);
    w->lone = t;
    return QV_OK;
}

static NOINLINE qv_status set_nested(qv_world *w, qv_entity e, subject *s, const void *value) {
    if (UNLIKELY(w->refusal || !qv__is_idle(w, e))) return set_in_full(w, e, s->type, value);
    void *place = qv__pool_find(&s->pool, qv__slot(e));
    if (qv__heard(w, s, WRITE_KINDS)) {
        if (!place || s->pool.size == 0) return set_in_full(w, e, s->type, value);
        if (w->floor || w->lone) return change_in_turn(w, e, s, place, value);
        return change_as_lone_task(w, e, s, place, value);
    }
    if (!place) place = qv__store_try_append(&w->store, &s->pool, qv__slot(e));
    if (!place) return set_in_full(w, e, s->type, value);
    qv__copy_bytes(place, value, s->pool.size);
    return QV_OK;
}

/* Keeping memcpy out of the functions below spares them the saving of registers. */
static NOINLINE qv_status exchange_odd_size(void *place, const void *value, small_values *kept,
                                            size_t size) {
    qv__exchange_bytes(place, value, kept->before, kept->after, size);
    return QV_OK;
}

static NOINLINE qv_status set_from_callback(qv_world *w, qv_entity e, subject *s,
                                            const void *value) {
    trigger *first;
    void *place;
    if (UNLIKELY(!qv__relay_is_open(w) || !qv__sole_list(w, s, QV_CHANGE, e, &first) || !first ||
                 s->pool.size == 0 || !qv__store_find(&w->store, &s->pool, e, &place))) {
        return set_nested(w, e, s, value);
    }
    small_values *kept = qv__relay_hand_on(w, s, QV_CHANGE, e, first);
    if (!qv__is_word(s->pool.size)) return exchange_odd_size(place, value, kept, s->pool.size);
    qv__exchange_bytes(place, value, kept->before, kept->after, s->pool.size);
    return QV_OK;
}

static NOINLINE qv_status add_at_root(qv_world *w, qv_entity e, subject *s, const void *value) {
    trigger *first;
    void *place = qv__entity_alive(qv__entities(w), e) && qv__sole_list(w, s, QV_ADD, e, &first) &&
                          (first || !w->witness)
                      ? qv__store_try_append(&w->store, &s->pool, qv__slot(e))
                      : NULL;
    if (UNLIKELY(!place)) return set_in_full(w, e, s->type, value);
    w->root.notice.tree++;
    qv__copy_bytes(place, value, s->pool.size);
    if (!first) return QV_OK;
    qv__copy_bytes(w->values[0].after, value, s->pool.size);
    return qv__deliver_at_root(w, s, QV_ADD, e, first);
}

static ALWAYS_INLINE qv_status change_at_root(qv_world *w, qv_entity e, subject *s,
                                              const void *value, void *place) {
    trigger *first;
    if (UNLIKELY(!qv__sole_list(w, s, QV_CHANGE, e, &first) || (!first && w->witness) ||
                 s->pool.size == 0)) {
        return set_in_full(w, e, s->type, value);
    }
    w->root.notice.tree++;
    qv__exchange_bytes(place, value, w->values[0].before, w->values[0].after, s->pool.size);
    return first ? qv__deliver_at_root(w, s, QV_CHANGE, e, first) : QV_OK;
}

static NOINLINE qv_status change_odd_size(qv_world *w, qv_entity e, subject *s, const void *value,
                                          void *place) {
    return change_at_root(w, e, s, value, place);
}

static NOINLINE qv_status change_heard(qv_world *w, qv_entity e, subject *s, const void *value,
                                       void *place) {
    return qv__is_word(s->pool.size) ? change_at_root(w, e, s, value, place)
                                     : change_odd_size(w, e, s, value, place);
}

qv_status qv_set_value(qv_world *w, qv_entity e, const qv_type *type, const void *value) {
    subject *s = qv__known(w, type);
    if (UNLIKELY(!s || s->traits & (uint32_t)TRAITS_OF_SLOW_COMPONENT || !value)) {
        return set_in_full(w, e, type, value);
    }
    if (w->depth > 0) return set_from_callback(w, e, s, value);

    void *place;
    if (!qv__store_find(&w->store, &s->pool, e, &place)) return add_at_root(w, e, s, value);
    if (qv__heard(w, s, KIND_BIT(QV_CHANGE))) return change_heard(w, e, s, value, place);
    w->root.notice.tree++;
    qv__copy_bytes(place, value, s->pool.size);
    return QV_OK;
}
