/* A callback's *requests* are the tasks that it has queued, or that wait behind a removal. An
 * atomic block that is cancelled takes back those that it made. */
#ifndef QV_WORLD_REQUESTS_H
#define QV_WORLD_REQUESTS_H

#include "world/world.h"

typedef struct request_mark {
    task **queued_end, **due_end;
    const chain *waiting;
} request_mark;

request_mark qv__mark_requests(const qv_world *w);

/* Before the block's changes are undone: reads stop showing its waiting writes, and its tasks are
 * given in a list. It needs no memory. */
task *qv__withdraw_requests(qv_world *w, request_mark since);

/* Afterwards. */
void qv__discard_requests(qv_world *w, task *withdrawn);

#endif
