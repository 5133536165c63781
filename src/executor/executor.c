/* Setting the executor up, and taking it down. */
#include "executor/limits.h"
#include "executor/recursion_limit.h"
#include "executor/task_stack.h"
#include "internal.h"
#include "store/type.h"

#define LARGEST_VALUE_LIMIT ((size_t)1 << 28)

bool qv__executor_init(qv_world *w, const qv_world_desc *desc, const executor_ops *ops) {
    executor *x = qv__executor(w);
    x->ops = ops;
    x->on_error = desc->on_error ? desc->on_error : qv__print_error;
    x->user = x->error_user = desc->user;
    x->value_limit = desc->value_limit ? desc->value_limit : (size_t)64 << 10;
    if (x->value_limit > LARGEST_VALUE_LIMIT) x->value_limit = LARGEST_VALUE_LIMIT;
    x->arena.limit = desc->queue_limit ? desc->queue_limit : (size_t)1 << 30;
    x->agenda = x->task = &x->bottom;
    x->queued_end = &x->queued;
    x->settled_end = &x->settled;
    qv__guard_init(w, desc);
    qv__history_reset(w);
    qv__reactions_reset(w);
    x->scratch = qv__alloc_aligned(qv__allocator(w), x->value_limit, LARGEST_ALIGN);
    return x->scratch && qv__record_create(w, NULL);
}

void qv__executor_trim(qv_world *w) {
    qv__free_spare_tasks(w);
    qv__history_reset(w);
    qv__reactions_reset(w);
}

void qv__executor_free(qv_world *w) {
    executor *x = qv__executor(w);
    qv__executor_trim(w);
    qv__free_records(w);
    qv__free_aligned(qv__allocator(w), x->scratch);
    qv__map_free(&x->guard.tallies, qv__allocator(w));
}

void *qv_world_user(const qv_world *w) { return qv__executor(w)->user; }

uint64_t qv__reserve_order(qv_world *w) {
    return qv__swap_order(w, qv__executor(w)->clock + ORDER_RANGE) + 1;
}

uint64_t qv__swap_order(qv_world *w, uint64_t order) {
    uint64_t outer = qv__executor(w)->clock;
    qv__executor(w)->clock = order;
    return outer;
}
