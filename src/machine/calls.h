/* Calls on machines, and the queue in which they wait when a callback makes them. */
#ifndef QV_MACHINE_CALLS_H
#define QV_MACHINE_CALLS_H

#include "machine/chart.h"

enum { MOST_IN_A_ROW = 100 };

typedef enum verb {
    CALL_START,
    CALL_END,
    CALL_UPDATE,
    CALL_SEND,
    CALL_CHANGE,
    CALL_RESTART,
    CALL_FORCE,
    CALL_JUMP,
    CALL_BACK,
    CALL_CLEAR_HISTORY,
    CALL_PAUSE,
    CALL_RESUME,
    CALL_ENABLE,
    CALL_DISABLE,
} verb;

typedef struct call {
    verb verb;
    uint32_t generation; /* of a start: how many joins led to it */
    uint64_t member;     /* 0 for a single machine, or for a whole crowd */
    union {
        const node *state;
        const qv_type *event;
        double dt;
    };
    const void *payload; /* once queued, the block that holds a copy */
} call;

typedef struct calls {
    call *items;
    uint32_t first, count, capacity;
} calls;

/* Copies the call and its payload. A failure is reported. */
qv_status qv__calls_push(calls *queue, host *h, const call *c);

/* Hands the oldest call to `perform`, or gives false if there is none. */
typedef void perform_fn(void *target, const call *c);
bool qv__calls_perform_next(calls *queue, host *h, perform_fn *perform, void *target);

/* Reports that a machine's calls are being dropped, and gives QV_LOOP. */
qv_status qv__calls_report_loop(host *h, const node *state);

#endif
