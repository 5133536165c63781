#include "machine/call_queue.h"

#include "store/value.h"

/* In place of a call's member. */
#define WITHDRAWN UINT64_MAX

static size_t block_size(const qv_type *event) { return (size_t)event->size + event->align; }

static void *payload_in(const void *block, const qv_type *event) {
    return qv__align_up((void *)block, event->align);
}

static qv_status copy_payload(machine_env *env, machine_call *c) {
    const qv_type *event = c->event;
    void *block = qv__env_take(env, block_size(event));
    qv_status status = block ? QV_OK : QV_NO_MEMORY;
    if (block) {
        void *copy = memcpy(payload_in(block, event), c->payload, event->size);
        status = qv__value_deepen(env->world, &env->memory, event, copy, c->payload);
        if (status != QV_OK) qv__env_give_back(env, block, block_size(event));
    }
    if (status != QV_OK) return qv__env_fail(env, status, "a %s could not be copied", event->name);
    c->payload = block;
    return QV_OK;
}

qv_status qv__queue_call(call_queue *queue, machine_env *env, const machine_call *c) {
    if (!RESERVE(&env->memory, queue->items, queue->capacity, (size_t)queue->count + 1))
        return qv__env_fail(env, QV_NO_MEMORY, "there is no memory to queue a call");
    machine_call copy = *c;
    qv_status status = copy.payload ? copy_payload(env, &copy) : QV_OK;
    if (status == QV_OK) queue->items[queue->count++] = copy;
    return status;
}

bool qv__perform_next_call(call_queue *queue, machine_env *env, perform_fn *perform, void *target) {
    if (queue->count == 0) return false;
    machine_call c = queue->items[queue->first++];
    if (queue->first == queue->count) queue->first = queue->count = 0;

    void *block = (void *)c.payload;
    if (block) c.payload = payload_in(block, c.event);
    if (c.member != WITHDRAWN) perform(target, &c);
    if (block) {
        qv__value_destroy(env->world, &env->memory, c.event, (void *)c.payload);
        qv__env_give_back(env, block, block_size(c.event));
    }
    return true;
}

void qv__withdraw_calls(call_queue *queue, uint32_t count) {
    for (uint32_t i = count; i < queue->count; i++) queue->items[i].member = WITHDRAWN;
}

qv_status qv__report_call_loop(machine_env *env, const chart_state *state) {
    return qv__env_fail(env, QV_LOOP,
                        "its callbacks made over %d calls on it in a row, so the rest are dropped;"
                        " the last was in \"%s\"",
                        MOST_IN_A_ROW, state ? state->name : "update_many");
}
