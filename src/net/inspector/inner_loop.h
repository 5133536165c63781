/* An inner loop is a libuv loop that is run from another, whenever it has something to do. It can
 * also be run by itself, from inside one of the outer loop's callbacks. So the inspector goes on
 * serving its pages while the world's loop stands still. */
#ifndef QV_NET_INSPECTOR_INNER_LOOP_H
#define QV_NET_INSPECTOR_INNER_LOOP_H

#include <stdbool.h>
#include <uv.h>

typedef struct inner_loop {
    uv_loop_t uv;
    struct outer_handles *outer; /* NULL if nothing runs it */
} inner_loop;

/* Has the outer loop call `serve` when there is work. It keeps that loop running. */
bool qv__join_outer_loop(inner_loop *l, uv_loop_t *outer, void (*serve)(void *user), void *user);
void qv__leave_outer_loop(inner_loop *l);

/* Does the work that is ready, and what that leads to at once. */
void qv__run_inner_work(inner_loop *l);

/* After a run: has `serve` called for the next timer, or else as soon as may be. */
void qv__await_inner_work(inner_loop *l, bool at_once);

/* Not from its own callbacks. All its handles must be closing. */
void qv__close_inner_loop(inner_loop *l);

#endif
