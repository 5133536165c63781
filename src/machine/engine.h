/* What a machine does. A single machine is one qv_machine; a crowd loads each member into one to
 * work on it, which is why the two behave alike. */
#ifndef QV_MACHINE_ENGINE_H
#define QV_MACHINE_ENGINE_H

#include "machine/history.h"
#include "machine/stage.h"

struct qv_machine {
    stage *stage;
    const node *state; /* a leaf: the last that was active, if the machine is disabled */
    const node *previous;
    void *data;
    char *notes;
    uint8_t *jump; /* an index plus one */
    micros age;    /* time in `state`; every other time is counted from this one */
    qv_entity entity;
    uint32_t place; /* in a crowd */
    bool enabled, paused, ended;
};

static inline bool qv__machine_advances(const qv_machine *m) { return m->enabled && !m->paused; }

static inline history *qv__history_of(const qv_machine *m) {
    const stage *s = m->stage;
    return s->history_limit ? (history *)(m->notes + s->options.chart->notes_size) : NULL;
}

/* The leaf that entering a state leads to, by history or by first children. */
const node *qv__machine_leaf_for(const qv_machine *m, const node *state);

/* Any call but an update. */
void qv__machine_perform(qv_machine *m, const call *c);
void qv__machine_send(qv_machine *m, const qv_type *event, const void *payload);

/* Puts a new machine in a state without running a callback. Its bodies start afresh. */
void qv__machine_restore(qv_machine *m, const node *state, micros age);

/* The stages of an update: prepare (the jump, then follow), run each part, and follow. */
void qv__machine_prepare(qv_machine *m);
void qv__machine_run_part(qv_machine *m, const node *n, const state_part *p);
void qv__machine_follow(qv_machine *m);

/* The age at which the machine next needs an update, if no jump is pending. */
micros qv__machine_wake_age(const qv_machine *m);

bool qv__machine_has_live_body(const qv_machine *m);

#endif
