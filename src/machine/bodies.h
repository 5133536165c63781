/* A body is the routine that a part of a state runs while the state is active. */
#ifndef QV_MACHINE_BODIES_H
#define QV_MACHINE_BODIES_H

#include "machine/configuration.h"

void qv__start_bodies(qv_machine *m, const chart_state *n);
void qv__cancel_bodies(qv_machine *m, const chart_state *n);

/* For an update. */
void qv__resume_body(qv_machine *m, const chart_state *n, const chart_part *p);

/* Resumes those that wait for the runner's event. One that has yet to run does so first, unless the
 * event has caused a move in one of its lanes. */
void qv__tell_bodies(qv_machine *m, uint64_t moved_lanes);

/* The age of the state at which its bodies next need an update. */
micros qv__bodies_due(const qv_machine *m, const chart_state *n);

bool qv__machine_has_live_body(const qv_machine *m);

/* Leaves it as if the bodies of its active states had returned. */
void qv__machine_end_bodies(qv_machine *m);

/* For two machines whose charts are versions of each other. The first has `m`, which has just been
 * restored, share the routines of the bodies that are the same. The second leaves those to
 * `keeper`. */
void qv__machine_share_bodies(qv_machine *m, const qv_machine *old,
                              bool (*same)(const void *user, const void *old_user));
void qv__machine_give_up_bodies(qv_machine *m, const qv_machine *keeper);

#endif
