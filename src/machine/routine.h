/* Running routines. A routine and its children form a tree, of which only the leaves can run, so a
 * tree is held as the list of its leaves, in order. A routine that forks is replaced in the list by
 * its children, and takes the place of the last to end. Nothing recurses, and resuming costs the
 * same at any depth. */
#ifndef QV_MACHINE_ROUTINE_H
#define QV_MACHINE_ROUTINE_H

#include <quiver/routine.h>

#include "machine/host.h"

/* One visit to a tree. */
typedef struct turn {
    host *host;
    qv_routine **leaves; /* NULL once the root has ended */
    qv_machine *machine;
    qv_entity entity;
    micros now;
    const qv_type *event; /* if set, only those that wait for it are resumed */
    const void *payload;
    uint32_t started;         /* children, in this visit */
    bool (*goes_on)(host *h); /* if set, asked before each routine is resumed */
} turn;

/* Reports what is wrong with a body. */
qv_status qv__body_check(const host *h, const qv_body *body);

/* Makes the root, which first runs at the next resume. */
qv_status qv__routine_start(turn *t, const qv_body *body);
void qv__routine_resume(turn *t);
void qv__routine_cancel(turn *t);

/* When a leaf next needs a frame: 0 if one wants every frame, NEVER if only events will do. */
micros qv__routine_due(const qv_routine *leaves);

bool qv__routine_awaits(const qv_routine *leaves, const qv_type *event);

#endif
