#include "react/event.h"

#include <quiver/event.h>

#include "react/delivery.h"

enum { UNREACHABLE = ENTITY_DEAD | ENTITY_DEAF };

static step_fn *step_of(const task *t) {
    return t->subject->traits & TRAIT_BUBBLES ? qv__bubbling_step : qv__notice_step;
}

static map_key settled_key(const task *t) { return qv__key(t->subject, t->notice.target); }

static void settled_step(qv_world *w, task *t) {
    qv_entity target = t->notice.target;
    qv__map_remove(&w->settled_by_target, settled_key(t));
    if ((target != QV_NONE && !qv__entity_alive(qv__entities(w), target)) ||
        !qv__may_repeat(w, t->subject, target, "settled deliveries of", t->subject->name,
                        *t->as.event.sender)) {
        qv__task_finish(w, t);
        return;
    }
    qv__history_join(w, t);
    t->step.run = step_of(t);
}

/* Room in the map must have been reserved. */
static void wait_until_settled(qv_world *w, task *t) {
    qv__queue_when_settled(w, t, settled_step);
    map_value *entry = qv__map_ensure(&w->settled_by_target, qv__allocator(w), settled_key(t));
    task *earlier = entry->pointer;
    entry->pointer = t;
    if (!earlier) return;
    qv__list_remove(&t->step.link);
    qv__list_insert_before(&earlier->step.link, &t->step.link);
    qv__list_remove(&earlier->step.link);
    qv__task_discard(w, earlier);
}

static size_t count_aimed(const qv_send_desc *desc) {
    size_t count = 0;
    while (desc->aimed && count <= QV_MAX_AIMED && desc->aimed[count]) count++;
    return count;
}

static qv_status make_event(qv_world *w, subject *s, qv_entity target, const qv_send_desc *desc,
                            list **events) {
    size_t aimed_count = count_aimed(desc);
    size_t aimed_size = aimed_count ? (aimed_count + 1) * sizeof(qv_type *) : 0;
    size_t sender_size = desc->settled ? sizeof(culprit) : 0;
    task *t;
    qv_status status = qv__task_create(w, QV_EMIT, s, target, sender_size + aimed_size, &t);
    if (!status) status = qv__task_keep_value(w, t, desc->event.data);
    if (status) return status;

    char *extra = (char *)t + s->task_size;
    if (desc->settled) {
        t->as.event.sender = (culprit *)(void *)extra;
        *t->as.event.sender = qv__culprit(w);
    }
    if (aimed_count) {
        t->as.event.aimed = memcpy(extra + sender_size, desc->aimed, aimed_size);
        t->flags |= TASK_AIMED;
    }
    qv__ring_append(events, &t->step.link);
    return QV_OK;
}

static qv_status make_events(qv_world *w, subject *s, const qv_send_desc *desc, list **events,
                             bool *skipped) {
    if (!desc->targets) return make_event(w, s, QV_NONE, desc, events);
    qv_status status = QV_OK;
    for (size_t i = 0; i < desc->target_count && !status; i++) {
        if (qv__entity_lacks(qv__entities(w), desc->targets[i], UNREACHABLE)) {
            status = make_event(w, s, desc->targets[i], desc, events);
        } else {
            *skipped = true;
        }
    }
    return status;
}

static qv_status send(qv_world *w, const qv_send_desc *desc) {
    subject *s;
    qv_status status = qv__subject_for(w, desc->event.type, TRAIT_NO_EVENT, "sending an event", &s);
    if (status) return status;
    if (count_aimed(desc) > QV_MAX_AIMED) {
        return qv__mistake(w, "qv_send: %s is aimed at more than %d components", s->name,
                           QV_MAX_AIMED);
    }
    if (desc->target_count && !desc->targets) return qv__mistake(w, "qv_send: .targets is NULL");
    if (UNLIKELY(w->on_root_send) && w->depth == 1 && (status = w->on_root_send(w, desc)))
        return status;

    list *events = NULL;
    bool skipped = false;
    status = make_events(w, s, desc, &events, &skipped);
    if (!status && desc->settled &&
        !qv__map_reserve(&w->settled_by_target, qv__allocator(w), desc->target_count + 1)) {
        status = QV_NO_MEMORY;
    }
    if (status) qv__discard_ring(w, &events);
    while (events && desc->settled) wait_until_settled(w, qv__ring_take(&events));
    if (events) qv__queue_ring(w, &events, step_of(qv__task_of(events)));
    return status ? status : skipped ? QV_GONE : QV_OK;
}

qv_status qv_send_sized(qv_world *w, const qv_send_desc *given, size_t size) {
    qv_send_desc spare;
    const qv_send_desc *desc = qv__descriptor(given, size, &spare, sizeof spare);
    qv_status status = qv__begin(w);
    if (!status) status = desc ? send(w, desc) : qv__bad_descriptor(w, "qv_send");
    return qv__end(w, status);
}

static NOINLINE qv_status send_in_full(qv_world *w, const qv_type *type, const void *payload,
                                       qv_entity target, bool broadcast) {
    qv_send_desc desc = {.event = {type, payload},
                         .targets = broadcast ? NULL : &target,
                         .target_count = !broadcast};
    return qv_send_sized(w, &desc, sizeof desc);
}

/* The first thing that a callback asks for runs next, so it can be the lone task. */
static NOINLINE qv_status send_nested(qv_world *w, subject *s, const void *payload,
                                      qv_entity target) {
    if (!w->refusal && !qv__heard(w, s, KIND_BIT(QV_EMIT))) return QV_OK;
    if (w->refusal || w->floor || w->lone ||
        qv__flagged(qv__entities(w), qv__slot(target), ENTITY_BUSY)) {
        return send_in_full(w, s->type, payload, target, target == QV_NONE);
    }
    qv_status status = qv__lay_floor(w);
    if (status) return status;
    task *t = qv__task_take(w, s->task_size, QV_EMIT, s, target);
    if (!t) return qv__arena_failure(w);
    t->notice.after = (char *)t + TASK_SIZE;
    qv__copy_bytes((char *)t + TASK_SIZE, payload, s->pool.size);
    qv__queue(w, t, qv__notice_step);
    if (target != QV_NONE) w->lone = t;
    return QV_OK;
}

static NOINLINE qv_status send_from_callback(qv_world *w, subject *s, const void *payload,
                                             qv_entity target) {
    trigger *first;
    if (!qv__relay_is_open(w) || !qv__sole_list(w, s, QV_EMIT, target, &first) || !first)
        return send_nested(w, s, payload, target);
    qv__copy_bytes(qv__relay_hand_on(w, s, QV_EMIT, target, first)->after, payload, s->pool.size);
    return QV_OK;
}

/* With no memory for the callee, the next event is only slower. */
static NOINLINE qv_status deliver_and_note_callee(qv_world *w, subject *s, qv_entity target,
                                                  trigger *first) {
    const observer *o = first->observer;
    callee *c = first == &o->first && !first->next && !o->flags
                    ? TABLE_ENSURE(&s->callees, qv__allocator(w), callee, qv__slot(target))
                    : NULL;
    if (c) *c = (callee){o->run, o->user};
    return qv__deliver_at_root(w, s, QV_EMIT, target, first);
}

static ALWAYS_INLINE qv_status send_at_root(qv_world *w, subject *s, const void *payload,
                                            qv_entity target, trigger *first) {
    qv__copy_bytes(w->values[0].after, payload, s->pool.size);
    if (target == QV_NONE || s->channels[QV_EMIT].any_entity)
        return qv__deliver_at_root(w, s, QV_EMIT, target, first);

    const callee *known = TABLE_FIND(&s->callees, callee, qv__slot(target));
    if (!known || !known->run || w->witness) return deliver_and_note_callee(w, s, target, first);
    qv__begin_at_root(w, s, QV_EMIT, target);
    return qv__run_only_observer(w, CONTAINER_OF(first, observer, first), *known);
}

static NOINLINE qv_status send_odd_size(qv_world *w, subject *s, const void *payload,
                                        qv_entity target, trigger *first) {
    return send_at_root(w, s, payload, target, first);
}

static ALWAYS_INLINE qv_status send_one(qv_world *w, const qv_type *type, const void *payload,
                                        qv_entity target, bool broadcast) {
    subject *s = qv__known(w, type);
    if (UNLIKELY(!s || s->traits & (uint32_t)TRAITS_OF_SLOW_EVENT || !payload) ||
        UNLIKELY(!broadcast && !qv__entity_lacks(qv__entities(w), target, UNREACHABLE))) {
        return send_in_full(w, type, payload, target, broadcast);
    }
    if (w->depth > 0) return send_from_callback(w, s, payload, target);

    trigger *first;
    if (UNLIKELY(!qv__sole_list(w, s, QV_EMIT, target, &first) || (!first && w->witness))) {
        return send_in_full(w, type, payload, target, broadcast);
    }
    w->root.notice.tree++;
    if (!first) return QV_OK;

    /* Keeping memmove out of this function spares it the saving of registers. */
    if (!qv__is_word(s->pool.size)) return send_odd_size(w, s, payload, target, first);
    return send_at_root(w, s, payload, target, first);
}

qv_status qv_emit_value(qv_world *w, qv_entity target, const qv_type *type, const void *payload) {
    return send_one(w, type, payload, target, false);
}

qv_status qv__broadcast(qv_world *w, const qv_type *type, const void *payload) {
    return send_one(w, type, payload, QV_NONE, true);
}
