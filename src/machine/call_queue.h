/* A machine call is a request such as a change or a pause. One that a machine's callback makes
 * waits in a queue, until that part of the update is over. */
#ifndef QV_MACHINE_CALL_QUEUE_H
#define QV_MACHINE_CALL_QUEUE_H

#include "machine/chart/chart.h"

enum { MOST_IN_A_ROW = 100 };

typedef enum kind {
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
    CALL_DONE, /* among raised events: the qv_done of `state` */
} call_kind;

typedef struct machine_call {
    call_kind kind;
    uint32_t generation; /* of a start: how many joins led to it */
    uint64_t member;     /* 0 for a single machine, or for a whole crowd */
    union {
        const chart_state *state;
        const qv_type *event;
        double dt;
    };
    const void *payload; /* once queued, the block that holds a copy */
} machine_call;

typedef struct call_queue {
    machine_call *items;
    uint32_t first, count, capacity;
} call_queue;

/* Copies the call and its payload. A failure is reported. */
qv_status qv__queue_call(call_queue *queue, machine_env *env, const machine_call *c);

/* Hands the oldest call to `perform`, or gives false if there is none. */
typedef void perform_fn(void *target, const machine_call *c);
bool qv__perform_next_call(call_queue *queue, machine_env *env, perform_fn *perform, void *target);

/* The calls after the first `count` will be passed over. */
void qv__withdraw_calls(call_queue *queue, uint32_t count);

/* Reports that a machine's calls are being dropped, and gives QV_LOOP. */
qv_status qv__report_call_loop(machine_env *env, const chart_state *state);

#endif
