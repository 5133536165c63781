/* The commonest tree is a chain: the last observer of a notice causes one more. While that goes on
 * from the root, each new notice is handed on like a baton and delivered in place, and the open
 * reactions are only noted down, as legs. Anything else lands the relay: the legs become reactions
 * on the agenda and the baton a task, just as if they had been all along. */
#ifndef QV_REACT_RELAY_H
#define QV_REACT_RELAY_H

#include "react/root.h"

/* Whether the running observer is the last of a notice delivered in place, and has done nothing. */
static ALWAYS_INLINE bool qv__relay_is_open(const qv_world *w) {
    return !w->stirred && !w->lone && qv__list_empty(&w->agenda) && w->running;
}

/* Gives the room for the notice's values, which is not that of the notice being heard. */
static ALWAYS_INLINE small_values *qv__relay_hand_on(qv_world *w, subject *s, qv_notice_kind kind,
                                                     qv_entity e, trigger *listeners) {
    relay *r = &w->relay;
    small_values *values = &w->values[~r->count & 1];
    r->baton.subject = s;
    r->baton.notice.kind = kind;
    r->baton.notice.entity = e;
    r->baton.notice.before = kind == QV_CHANGE ? values->before : NULL;
    r->baton.notice.after = values->after;
    r->baton.reason = w->reason;
    r->listeners = listeners;
    w->lone = &r->baton;
    w->stirred = STIRRED_BY_BATON;
    return values;
}

/* Makes the baton the root notice. Gives false if that needs the guard, or memory that is lacking.
 * A family has at most one more reaction than there are legs that revisit an entity. */
static ALWAYS_INLINE bool qv__relay_take_baton(qv_world *w) {
    relay *r = &w->relay;
    if (UNLIKELY(r->revisits + 2 >= w->guard.family_limit) ||
        !RESERVE(qv__allocator(w), r->legs, r->capacity, r->count + 1)) {
        return false;
    }
    uint32_t slot = qv__slot(w->root.notice.entity);
    r->legs[r->count++] = (leg){w->running, w->root.subject, slot};
    r->revisits += qv__flagged(qv__entities(w), slot, ENTITY_RELAYED);
    qv__flag(qv__entities(w), slot, ENTITY_RELAYED);

    qv__aim(&w->root, r->baton.subject, r->baton.notice.kind, r->baton.notice.entity);
    w->root.notice.before = r->baton.notice.before;
    w->root.notice.after = r->baton.notice.after;
    w->running = NULL;
    w->stirred = false;
    return true;
}

static inline bool qv__baton_is_in_the_air(const qv_world *w) {
    return w->lone == &w->relay.baton && w->relay.listeners;
}

/* Forgets the legs. */
void qv__relay_finish(qv_world *w);

/* Does nothing if there is no relay. With no memory for the reactions, the tree's callbacks end. */
void qv__relay_land(qv_world *w);

#endif
