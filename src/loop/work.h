#ifndef QV_LOOP_WORK_H
#define QV_LOOP_WORK_H

#include <quiver/thread.h>

#include "loop/parcel.h"

typedef struct job {
    slab_item item;
    bool ended;     /* its handle is stale, and no event is to come */
    bool dequeued;  /* it was taken back before the pool began it */
    bool abandoned; /* the world has closed, and all that is left is for libuv to let go */
    bool held;      /* kept from the pool, while input is */
    bool needless;  /* cancelled while it was held */
    uint64_t number;
    tie tie;
    parcel parcel;
    qv_work_fn *run;
    void *user;
    qv_release_fn *release;
    event_loop *loop;
    uv_sem_t finished;
    uv_work_t request;
} job;

/* Ends the held job that input gives this number, if there is one. It must then be retired. */
job *qv__claim_held_job(event_loop *l, uint64_t number);
void qv__retire_job(event_loop *l, job *j);
void qv__release_held_jobs(event_loop *l);

/* Cancels every job, and waits for those that have begun. */
void qv__close_jobs(event_loop *l);

#endif
