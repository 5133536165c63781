#ifndef QV_LOOP_WORK_H
#define QV_LOOP_WORK_H

#include <quiver/thread.h>

#include "loop/parcel.h"

typedef struct job {
    slab_item item;
    bool ended;     /* its handle is stale, and no event is to come */
    bool dequeued;  /* it was taken back before the pool began it */
    bool abandoned; /* the world has closed, and all that is left is for libuv to let go */
    tie tie;
    parcel parcel;
    qv_work_fn *run;
    void *user;
    qv_release_fn *release;
    event_loop *loop;
    uv_sem_t finished;
    uv_work_t request;
} job;

/* Cancels every job, and waits for those that have begun. */
void qv__close_jobs(event_loop *l);

#endif
