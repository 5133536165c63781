/* A job is what qv_work_start makes: a function that runs on libuv's thread pool, and the event
 * that it fills in. */
#ifndef QV_LOOP_WORK_H
#define QV_LOOP_WORK_H

#include "internal_work.h"
#include "loop/pending_event.h"

typedef struct job {
    slab_item item;
    bool ended;       /* its handle is stale, and no event is to come */
    bool dequeued;    /* it was taken back before the pool began it */
    bool is_released; /* all that is left is for libuv to let go */
    bool held;        /* kept from the pool, while input is */
    bool skipped;     /* cancelled while it was held */
    provenance made;
    const char *site;
    uint64_t number;
    tie tie;
    pending_event event;
    char *block; /* that the event lies in */
    qv_work_fn *run;
    work_done_fn *done; /* takes the event, which is then not sent; or NULL */
    void *user;
    qv_release_fn *release;
    event_loop *loop;
    uv_sem_t finished;
    uv_work_t request;
} job;

qv_status qv__start_work(event_loop *l, const qv_work_desc *desc, work_done_fn *done, uint64_t *id);

/* Ends the held job that input gives this number, if there is one. It must then be retired, which
 * gives its `done` the result, unless that has no type. */
job *qv__claim_held_job(event_loop *l, uint64_t number);
void qv__retire_job(event_loop *l, job *j, qv_value result);
void qv__release_held_jobs(event_loop *l);

/* Each cancels, waits for what has begun, and releases: one job, in a call or a batch, or all. */
void qv__abandon_job(event_loop *l, job *j);
void qv__close_jobs(event_loop *l);

#endif
