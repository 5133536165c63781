/* Running hooks one at a time, inside the call that set them off. */
#ifndef QV_REACT_HOOKS_H
#define QV_REACT_HOOKS_H

#include "react/world.h"

/* The write has been stored. Its task must last until its hooks have run. */
static inline void qv__hooks_fall_due(qv_world *w, task *write) {
    if (!(write->subject->traits & TRAIT_HOOKED)) return;
    write->as.write.next_due = NULL;
    write->as.write.set_off_by = w->hooking;
    *w->due_end = write;
    w->due_end = &write->as.write.next_due;
}

void qv__drain_hooks(qv_world *w);

/* Inside a hook this does nothing, as the outer call will get to them. */
static inline void qv__run_due_hooks(qv_world *w) {
    if (w->due && !w->hooking) qv__drain_hooks(w);
}

/* Runs a despawn or remove hook, if the type has one, and those that it sets off. */
void qv__run_parting_hook(qv_world *w, subject *s, hook_kind kind, qv_entity e, bool despawning);

#endif
