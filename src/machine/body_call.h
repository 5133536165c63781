/* A body call is one thing that a machine has a state's body do. It holds all that the routine
 * needs to know, so it can be made later; see held_calls.h. */
#ifndef QV_MACHINE_BODY_CALL_H
#define QV_MACHINE_BODY_CALL_H

#include "machine/configuration.h"
#include "machine/routine.h"

typedef enum body_action { BODY_START, BODY_RESUME, BODY_CANCEL } body_action;

typedef struct body_call {
    body_action action;
    const chart_part *part;
    micros now, slack;

    /* With an event, it resumes only those that wait for that, and first a new one if it may. */
    const qv_type *event;
    const void *payload;
    bool may_start;
} body_call;

static inline leaf_node **qv__leaves_of(const qv_machine *m, const chart_part *p) {
    return (leaf_node **)(void *)(m->storage + p->body_at);
}

void qv__call_body(qv_machine *m, const body_call *call);

/* Whether the call would start, wake or cancel a routine. */
bool qv__body_would_notice(const qv_machine *m, const body_call *call);

#endif
