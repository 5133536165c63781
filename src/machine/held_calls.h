/* A routine cannot be taken back, and nor can a state's `destroy`. So while the change log is open,
 * the calls of those are *held* in it, and a machine's routines stay as they were. If that is kept,
 * a runner makes all its held calls in order, before it does anything else. */
#ifndef QV_MACHINE_HELD_CALLS_H
#define QV_MACHINE_HELD_CALLS_H

#include "machine/body_call.h"
#include "machine/logged_machines.h"

typedef struct held_call {
    runner_entry base;
    list among_held;
    body_call body; /* with no part, it is the machine's end */
    deferred_event *event;
    uint8_t last_jump;

    /* For a member. */
    uint32_t slot;
    qv_entity entity;
    struct entity_link *link; /* at its end */
} held_call;

/* For a chart that `has_bodies`. */
static inline bool qv__has_held_calls(const qv_machine *m) {
    return m->storage[qv__chart_of(m)->held_at];
}

/* If they fail, so does the block or the trial. `link` may be NULL. */
void qv__hold_body_call(qv_machine *m, const body_call *call);
void qv__hold_end(qv_machine *m, struct entity_link *link);

/* For a runner that is open. */
void qv__make_held_calls(runner *r);

#endif
