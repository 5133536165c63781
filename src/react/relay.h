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

/* The room for the baton's values, which is not that of the notice being heard. */
static ALWAYS_INLINE small_values *qv__baton_values(qv_world *w) {
    return &w->values[~w->relay.count & 1];
}

/* Gives the room for the notice's values. */
static ALWAYS_INLINE small_values *qv__relay_hand_on(qv_world *w, subject *s, qv_notice_kind kind,
                                                     qv_entity e, trigger *listeners) {
    relay *r = &w->relay;
    r->baton.subject = s;
    r->baton.notice.kind = kind;
    r->baton.notice.entity = e;
    r->baton.reason = w->reason;
    r->listeners = listeners;
    w->lone = &r->baton;
    w->stirred = STIRRED_BY_BATON;
    return qv__baton_values(w);
}

/* Gives false if one more leg needs the guard, or memory that is lacking. */
bool qv__relay_make_room(qv_world *w);

/* Makes the baton the root notice, if there is room for the leg. */
static ALWAYS_INLINE bool qv__relay_take_baton(qv_world *w) {
    relay *r = &w->relay;
    if (UNLIKELY(r->count >= r->room) && !qv__relay_make_room(w)) return false;
    const small_values *values = qv__baton_values(w);
    uint32_t slot = qv__slot(w->root.notice.entity);
    r->legs[r->count++] = (leg){w->running, w->root.subject, slot};
    if (UNLIKELY(qv__flagged(qv__entities(w), slot, ENTITY_RELAYED))) {
        r->revisits++;
        r->room = 0;
    }
    qv__flag(qv__entities(w), slot, ENTITY_RELAYED);

    qv__aim(&w->root, r->baton.subject, r->baton.notice.kind, r->baton.notice.entity);
    qv__show_values(&w->root, values);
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
