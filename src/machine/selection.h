/* Selection finds the transitions that an event sets off, or that need none. Each leaf offers the
 * first that passes of its own, its ancestors' and the any-transitions. Of two that would exit the
 * same state, the one from a descendant of the other's source is kept, or else the earlier. */
#ifndef QV_MACHINE_SELECTION_H
#define QV_MACHINE_SELECTION_H

#include "machine/microstep.h"

bool qv__are_targets_active(const qv_machine *m, const chart_transition *e);
bool qv__conditions_hold(const qv_machine *m, const chart_transition *e);

static ALWAYS_INLINE const chart_transition *qv__first_passing(qv_machine *m, const outgoing *out,
                                                               const qv_type *event) {
    const transition_list tried = event ? out->on_event : out->followed;
    EACH_TRANSITION(e, tried) {
        if (e->event != event && !e->on_any_event) continue;
        if (e->has_conditions && !qv__conditions_hold(m, e)) continue;
        if (!e->guard || e->guard(m, m->data, e->user)) return e;
    }
    return NULL;
}

/* A final state with no parent is the end. */
static inline bool qv__has_halted(const qv_machine *m) {
    return m->state->is_final && !m->state->parent;
}

/* For a chart with one lane. It may be a deferral. */
static ALWAYS_INLINE const chart_transition *qv__select_one(qv_machine *m, const qv_type *event) {
    ASSUME(m->state);
    for (const chart_state *n = m->state; n; n = n->parent) {
        const chart_transition *e = qv__first_passing(m, &n->outgoing, event);
        if (e) return e;
    }
    return qv__has_halted(m) ? NULL : qv__first_passing(m, &qv__chart_of(m)->any, event);
}

/* The domain of a move with no source, whose targets are all below `n`. */
const chart_state *qv__active_domain(const qv_machine *m, const chart_state *n);

/* The state whose age a delay is compared with. */
static inline const chart_state *qv__timing_state(const qv_machine *m, const chart_transition *e) {
    return e->from ? e->from : qv__leaf_in(m, qv__first_lane(qv__active_domain(m, e->domain)));
}

static ALWAYS_INLINE machine_move qv__move_by(const qv_machine *m, const chart_transition *e) {
    return (machine_move){
        .by = e, .to = e->to, .domain = e->from ? e->domain : qv__active_domain(m, e->domain)};
}

typedef struct selection {
    uint32_t count;
    bool is_deferred;                       /* and so there are no moves */
    machine_move moves[QV_MAX_REGIONS + 1]; /* each in the lane of the leaf that offered it */
} selection;

void qv__select(qv_machine *m, const qv_type *event, selection *chosen);

#endif
