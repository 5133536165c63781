/* Running routines. A routine and its children form a tree, of which only the leaves can run, so a
 * tree is held as the sequence of its leaves. A routine that forks is replaced there by
 * its children, and takes the place of the last to end. Nothing recurses, and resuming costs the
 * same at any depth. */
#ifndef QV_MACHINE_ROUTINE_H
#define QV_MACHINE_ROUTINE_H

#include <quiver/routine.h>

#include "machine/leaves.h"

/* What the routines of one tree run with, each time that it is resumed. */
typedef struct routine_context {
    machine_env *env;
    leaf_node **leaves; /* NULL once the root has ended */
    qv_machine *machine;
    qv_entity entity;
    micros now;
    micros slack;            /* the furthest back that a wait may count from */
    micros from;             /* what the running routine's next wait does count from */
    qv_routine *first_child; /* of the running routine */
    const qv_type *event;    /* if set, only those that wait for it are resumed */
    const void *payload;
    bool has_failed;
    bool is_last_run; /* of a task that has been cancelled in the trial that woke it */
    uint32_t started; /* children, since it was resumed */
    const char *site; /* of the macro by which the running routine is about to wait */
} routine_context;

/* Reports what is wrong with a body. */
qv_status qv__body_check(const machine_env *env, const char *site, const qv_body *body);

/* That of a routine that is running. */
routine_context *qv__routine_context(const qv_routine *r);

/* Makes the root, which first runs at the next resume. */
qv_status qv__routine_start(routine_context *t, const qv_body *body);
void qv__routine_resume(routine_context *t);
void qv__routine_cancel(routine_context *t);

/* Replaces the `user` of each routine in the tree that has the first. */
void qv__routine_replace_user(leaf_node *leaves, const void *user, void *new_user);

/* When a leaf next needs a frame: 0 if one wants every frame, NEVER if only events will do. */
micros qv__routine_due(const leaf_node *leaves);

/* Whether there is a root that has yet to run. */
bool qv__routine_is_new(const leaf_node *leaves);

bool qv__routine_awaits(leaf_node *leaves, const qv_type *event);

#endif
