/* The interpreter runs a chart on one qv_machine. Each call, event and phase of an update runs to
 * completion: it ends when no transition passes and no raised or released event is left. */
#ifndef QV_MACHINE_INTERPRETER_H
#define QV_MACHINE_INTERPRETER_H

#include "machine/configuration.h"

/* Any call but an update. With the change log open, an end leaves the destroys to the caller. */
void qv__machine_perform(qv_machine *m, const machine_call *c);
void qv__machine_send(qv_machine *m, const qv_type *event, const void *payload);

void qv__machine_destroy_states(qv_machine *m);

/* Disables it with no exit, and has it forget all but its data. */
void qv__machine_reset(qv_machine *m);

/* Enables a new machine that has been placed, without running a callback. Its bodies start afresh.
 */
void qv__machine_restore(qv_machine *m, micros age);

/* The phases of an update: prepare (the jumps, then follow), run each part, and follow. */
void qv__machine_prepare(qv_machine *m);
void qv__machine_run_part(qv_machine *m, const chart_state *n, const chart_part *p);
void qv__machine_follow(qv_machine *m);

/* Calls a part's update_many. The batch's `dt`, `shared` and `state_count_` are filled in. */
void qv__machine_run_batch(member_batch *b, const chart_part *p);

/* The age at which the machine next needs an update, if no jump is pending. */
micros qv__machine_wake_age(const qv_machine *m);

#endif
