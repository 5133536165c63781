/* Broadcasts often come in runs of one type. Each leaves the root notice filled in, so an encore
 * needs only its payload, and none of the checks that the last one passed.
 *
 * An encore is offered before its first delivery. It is cancelled if that leaves the short path,
 * and by any change to who listens. Other uses of the root notice give it an entity. */
#include "react/event.h"
#include "react/root.h"

static ALWAYS_INLINE bool follows_broadcast(const qv_world *w, const qv_type *type) {
    return w->root.notice.type == type && w->root.notice.entity == QV_NONE;
}

static void offer(qv_world *w) {
    const subject *s = w->root.subject;
    const channel *c = &s->channels[QV_EMIT];
    if (!c->any_entity || qv__watching(c, qv__slot(QV_NONE)) ||
        s->traits & (uint32_t)TRAITS_OF_SLOW_EVENT || w->heard_anyway & KIND_BIT(QV_EMIT)) {
        return;
    }
    uint32_t count = 0;
    for (const trigger *t = c->any_entity; t; t = t->next) count++;
    bool simplest = count == 1 && s->pool.size == sizeof(uint32_t);
    w->encore =
        (encore){simplest ? ENCORE_OF_ONE_WORD : ENCORE_OF_ANY, count, c->any_entity->observer};
}

static NOINLINE qv_status repeat(qv_world *w, const void *payload) {
    const subject *s = w->root.subject;
    qv__copy_bytes(w->values[0].after, payload, s->pool.size);
    w->root.notice.tree++;
    w->depth = 1;
    trigger *t = s->channels[QV_EMIT].any_entity;
    w->lone = &w->root;
#pragma GCC unroll 2 /* the jump back is a tenth of the time */
    for (uint32_t left = w->encore.count; --left > 0;) {
        observer *o = w->running = t->observer;
        o->run(w, &w->root.notice, o->user);
        if (UNLIKELY(w->stirred))
            return qv__carry_on(w, t->next, w->guard.first_fuel - (w->encore.count - left));
        t = t->next;
    }
    w->lone = NULL;
    observer *last = w->running = t->observer;
    last->run(w, &w->root.notice, last->user);
    return UNLIKELY(w->stirred) ? qv__carry_on(w, NULL, w->guard.first_fuel - w->encore.count)
                                : qv__come_to_rest(w);
}

qv_status qv_broadcast_value(qv_world *w, const qv_type *type, const void *payload) {
    if (UNLIKELY(w->depth > 0 || !payload)) return qv__broadcast(w, type, payload);
    if (UNLIKELY(!follows_broadcast(w, type))) {
        qv__cancel_encore(w);
        return qv__broadcast(w, type, payload);
    }
    if (UNLIKELY(w->encore.kind != ENCORE_OF_ONE_WORD)) {
        if (w->encore.kind == ENCORE_OF_ANY) return repeat(w, payload);
        if (type) offer(w);
        return qv__broadcast(w, type, payload);
    }
    memcpy(w->values[0].after, payload, sizeof(uint32_t));
    w->root.notice.tree++;
    w->depth = 1;
    observer *o = w->encore.first;
    return qv__run_only_observer(w, o, (callee){o->run, o->user});
}
