/* Sending events, now or once the world has settled. */
#include <quiver/event.h>

#include "executor/call_frame.h"
#include "executor/value_callbacks.h"
#include "observer/listeners.h"
#include "world/gate.h"
#include "world/world.h"

enum { UNREACHABLE = ENTITY_DEAD | ENTITY_REFUSES_EVENTS };

/* Those who hear one that bubbles are found as it goes. */
static ALWAYS_INLINE void address(qv_world *w, task *t, uint32_t traits) {
    if (traits & TRAIT_BUBBLES) {
        qv__set_step(t, qv__bubbling_step);
    } else {
        qv__set_step(t, NULL);
        qv__set_listeners(w, t, qv__listeners(w, t->record, QV_EMIT, qv__slot(t->notice.target)));
    }
}

static map_key settled_key(const task *t) { return qv__key(t->record, t->notice.target); }

static void settled_step(qv_world *w, task *t) {
    qv_entity target = t->notice.target;
    qv__map_remove(&w->settled_by_target, settled_key(t));
    if ((target != QV_NONE && !qv__entity_alive(qv__entities(w), target)) ||
        !qv__may_repeat(w, t->record, target, "settled deliveries of", t->record->name,
                        *t->as.event.sender)) {
        qv__task_finish(w, t);
        return;
    }
    qv__unqueue(w, t);
    qv__include_waiting_listeners(t);
    address(w, t, t->record->traits);
    qv__post(w, t, QV_EMIT);
}

typedef struct logged_settling {
    log_entry entry;
    task *event, *earlier; /* whose place it took; that may be NULL */
} logged_settling;

static void call_off(qv_world *w, void *entry) {
    const logged_settling *s = entry;
    qv__unqueue_settled(w, s->event, s->earlier);
    if (s->earlier) {
        qv__map_find(&w->settled_by_target, settled_key(s->event))->pointer = s->earlier;
    } else {
        qv__map_remove(&w->settled_by_target, settled_key(s->event));
    }
    qv__task_discard(w, s->event);
}

static void discard_earlier(qv_world *w, void *entry) {
    task *earlier = ((logged_settling *)entry)->earlier;
    if (earlier) qv__task_discard(w, earlier);
}

/* Room in the map must have been reserved. */
static void wait_until_settled(qv_world *w, task *t) {
    static const log_kind kind = {.undo = call_off, .keep = discard_earlier, .is_request = true};
    logged_settling unlogged;
    logged_settling *s =
        qv__is_attempting(w, AS_BLOCK) ? LOG_ENTRY(w, logged_settling, &kind) : &unlogged;
    if (!s) {
        qv__task_discard(w, t);
        return;
    }
    map_value *entry = qv__map_ensure(&w->settled_by_target, qv__allocator(w), settled_key(t));
    s->event = t;
    s->earlier = entry->pointer;
    entry->pointer = t;
    qv__queue_when_settled(w, t, settled_step, s->earlier);
    if (s == &unlogged) discard_earlier(w, s);
}

static void destroy_payload(qv_world *w, void *entry) {
    const logged_event *logged = entry;
    if (logged->sent.event.data)
        qv__destroy_value(w, logged->record, (void *)logged->sent.event.data);
}

const log_kind qv__event_entry = {.free = destroy_payload};

static bool gets_receipt(const qv_world *w, uint32_t frames) {
    return qv__is_logging(w) && qv__attempt(w)->send_depth &&
           qv__attempt(w)->send_depth + frames == qv__depth_without_batches(w);
}

/* The payload lives in the log, so that the trial's look sees it as amended. */
static NOINLINE qv_status keep_in_log(qv_world *w, task *t, const void *payload) {
    type_record *r = t->record;
    logged_event *logged =
        qv__log_entry(w, &qv__event_entry, sizeof *logged + r->type->align + r->pool.size);
    void *copy = logged ? qv__align_up(logged + 1, r->type->align) : NULL;
    qv_status status = logged ? qv__copy_value(w, r, copy, payload) : QV_NO_MEMORY;
    if (logged) {
        *logged =
            (logged_event){logged->entry,
                           r,
                           {.event = {r->type, status ? NULL : copy}, .target = t->notice.target}};
    }
    if (status) {
        qv__task_free(w, t);
        return status;
    }
    t->notice.after = copy;
    t->as.event.stopped = &logged->sent.stopped;
    t->flags |= TASK_HAS_RECEIPT;
    return QV_OK;
}

static size_t count_aimed(const qv_send_desc *desc) {
    size_t count = 0;
    while (desc->aimed && count <= QV_MAX_AIMED && desc->aimed[count]) count++;
    return count;
}

static qv_status make_event(qv_world *w, type_record *r, qv_entity target, const qv_send_desc *desc,
                            task_list *events) {
    size_t aimed_count = count_aimed(desc);
    size_t aimed_size = aimed_count ? (aimed_count + 1) * sizeof(qv_type *) : 0;
    size_t sender_size = desc->settled ? sizeof(callback_run) : 0;
    task *t = qv__task_create_with(w, r, QV_EMIT, target, sender_size + aimed_size);
    if (!t) return qv__arena_failure(w);
    qv_status status = gets_receipt(w, 1) ? keep_in_log(w, t, desc->event.data)
                                          : qv__task_keep_value(w, t, desc->event.data, r->traits);
    if (status) return status;

    char *extra = (char *)t + r->task_size;
    if (desc->settled) {
        t->as.event.sender = (callback_run *)(void *)extra;
        *t->as.event.sender = qv__running_callback(w);
    } else {
        address(w, t, r->traits);
    }
    if (aimed_count) {
        t->as.event.aimed = memcpy(extra + sender_size, desc->aimed, aimed_size);
        t->flags |= TASK_AIMED;
    }
    qv__task_list_append(events, t);
    return QV_OK;
}

static qv_status make_events(qv_world *w, type_record *r, const qv_send_desc *desc,
                             task_list *events, bool *skipped) {
    if (!desc->targets) return make_event(w, r, QV_NONE, desc, events);
    qv_status status = QV_OK;
    for (size_t i = 0; i < desc->target_count && !status; i++) {
        if (qv__entity_lacks(qv__entities(w), desc->targets[i], UNREACHABLE)) {
            status = make_event(w, r, desc->targets[i], desc, events);
        } else {
            *skipped = true;
        }
    }
    return status;
}

static qv_status send(qv_world *w, const qv_send_desc *desc) {
    type_record *r;
    qv_status status = qv__record_for(w, desc->event.type, TRAIT_NO_EVENT, "sending an event", &r);
    if (!status) status = qv__check_mirror(w, "send an event", NULL);
    if (status) return status;
    if (count_aimed(desc) > QV_MAX_AIMED) {
        return qv__mistake(w, "qv_send: %s is aimed at more than %d components", r->name,
                           QV_MAX_AIMED);
    }
    if (desc->target_count && !desc->targets) return qv__mistake(w, "qv_send: .targets is NULL");
    status = qv__admit(w, QV_INPUT_SEND, .event = desc->event, .targets = desc->targets,
                       .target_count = desc->target_count, .aimed = desc->aimed,
                       .settled = desc->settled);
    if (status) return status;

    task_list events = {0};
    bool skipped = false;
    status = make_events(w, r, desc, &events, &skipped);
    if (!status && desc->settled &&
        !qv__map_reserve(&w->settled_by_target, qv__allocator(w), desc->target_count + 1)) {
        status = QV_NO_MEMORY;
    }
    if (status) qv__discard_tasks(w, &events);
    while (events.first && desc->settled) wait_until_settled(w, qv__task_list_take(&events));
    qv__post_all(w, &events);
    return status ? status : skipped ? QV_GONE : QV_OK;
}

qv_status qv_send_using(qv_world *w, const qv_send_desc *desc) {
    if (qv__is_missing(w, desc, "qv_send")) return QV_MISUSE;
    qv_status status = qv__begin_at(w, desc->site);
    if (!status) status = send(w, desc);
    return qv__end(w, status);
}

static NOINLINE qv_status describe_and_send(qv_world *w, const qv_type *type, const void *payload,
                                            qv_entity target, bool broadcast, const char *site) {
    qv_send_desc desc = {.event = {type, payload},
                         .targets = broadcast ? NULL : &target,
                         .target_count = !broadcast,
                         .site = site};
    return qv_send_using(w, &desc);
}

static NOINLINE qv_status post(qv_world *w, task *t) {
    qv__post(w, t, QV_EMIT);
    return QV_OK;
}

static NOINLINE qv_status send_to_mixed(qv_world *w, task *t, bool at_root) {
    t->reason = qv__reason(w);
    qv__find_listeners(w, t);
    if (at_root && t->cursor && !(t->flags & TASK_TO_TRACE)) return qv__deliver_at_root(w, t);
    post(w, t);
    return at_root ? qv__finish_from_root(w) : QV_OK;
}

/* An event that nobody hears makes no task. `traits` are the type's, or 0 if it has none and its
 * listeners are known to be one list. */
static ALWAYS_INLINE qv_status send_to(qv_world *w, type_record *r, const void *payload,
                                       qv_entity target, const subscription *listeners,
                                       uint32_t traits) {
    if (UNLIKELY(!r->spare_tasks) && listeners)
        return describe_and_send(w, r->type, payload, target, target == QV_NONE, NULL);
    bool at_root = qv__enter_without_frame(w);
    if (!listeners) return QV_OK;
    task *t = qv__task_reuse(w, r, QV_EMIT, target);
    t->cursor = listeners;
    bool is_mixed = traits && listeners == &qv__mixed_listeners &&
                    !qv__chain_listeners(w, t, r, QV_EMIT, qv__slot(target));
    qv__task_keep_value(w, t, payload, traits & TRAIT_LARGE);
    if (is_mixed) return send_to_mixed(w, t, at_root);
    return at_root ? qv__deliver_at_root(w, t) : post(w, t);
}

static NOINLINE qv_status send_unusual(qv_world *w, qv_entity target, type_record *r,
                                       const void *payload, bool broadcast, const char *site) {
    if ((r->traits & ~(uint32_t)(TRAIT_LARGE | TRAIT_MIXED)) != TRAIT_NO_COMPONENT ||
        (!broadcast && !qv__entity_lacks(qv__entities(w), target, UNREACHABLE))) {
        return describe_and_send(w, r->type, payload, target, broadcast, site);
    }
    ASSUME(payload && r->traits);
    return send_to(w, r, payload, target, qv__listeners(w, r, QV_EMIT, qv__slot(target)),
                   r->traits);
}

static NOINLINE qv_status send_to_watched(qv_world *w, qv_entity target, type_record *r,
                                          const void *payload) {
    ASSUME(payload && qv__flagged(qv__entities(w), qv__slot(target), ENTITY_WATCHED));
    return send_to(w, r, payload, target, qv__listeners(w, r, QV_EMIT, qv__slot(target)),
                   TRAIT_MIXED);
}

static NOINLINE qv_status send_checked(qv_world *w, qv_entity target, type_record *r,
                                       const void *payload, bool broadcast, const char *site) {
    if (qv__refusal(w) || (qv__is_gated(w) && qv__meets_gate(w)) || qv__needs_place(w) ||
        gets_receipt(w, 0))
        return describe_and_send(w, r->type, payload, target, broadcast, site);
    return send_unusual(w, target, r, payload, broadcast, site);
}

/* For an event with no options. */
static ALWAYS_INLINE qv_status send_one(qv_world *w, const qv_type *type, const void *payload,
                                        qv_entity target, bool broadcast, const char *site) {
    type_record *r = qv__known(w, type);
    if (UNLIKELY(!r) || UNLIKELY(!payload))
        return describe_and_send(w, type, payload, target, broadcast, site);
    if (UNLIKELY(qv__checks_writes(w))) return send_checked(w, target, r, payload, broadcast, site);
    const entities *es = qv__entities(w);
    if (UNLIKELY(r->traits != TRAIT_NO_COMPONENT) ||
        UNLIKELY(!broadcast && !qv__entity_lacks(es, target, UNREACHABLE)))
        return send_unusual(w, target, r, payload, broadcast, site);
    if (qv__flagged(es, qv__slot(target), ENTITY_WATCHED))
        return send_to_watched(w, target, r, payload);
    return send_to(w, r, payload, target, qv__unwatched_listeners(r, QV_EMIT), 0);
}

qv_status qv_emit_at_(qv_world *w, qv_entity target, const qv_type *type, const void *payload,
                      const char *site) {
    return send_one(w, type, payload, target, false, site);
}

qv_status qv_emit_value(qv_world *w, qv_entity target, const qv_type *type, const void *payload) {
    return qv_emit_at_(w, target, type, payload, NULL);
}

qv_status qv_broadcast_at_(qv_world *w, const qv_type *type, const void *payload,
                           const char *site) {
    return send_one(w, type, payload, QV_NONE, true, site);
}

qv_status qv_broadcast_value(qv_world *w, const qv_type *type, const void *payload) {
    return qv_broadcast_at_(w, type, payload, NULL);
}
