#include "machine/calls.h"

#include "store/value.h"

static size_t block_size(const qv_type *event) { return (size_t)event->size + event->align; }

static void *payload_in(const void *block, const qv_type *event) {
    return qv__align_up((void *)block, event->align);
}

static qv_status copy_payload(host *h, call *c) {
    const qv_type *event = c->event;
    if (event->copy && !h->world) {
        return qv__host_fail(h, QV_MISUSE, "%s has a .copy function, so queueing it needs a .world",
                             event->name);
    }
    void *block = qv__host_take(h, block_size(event));
    qv_status status = block ? QV_OK : QV_NO_MEMORY;
    if (block) {
        void *copy = memcpy(payload_in(block, event), c->payload, event->size);
        status = qv__value_deepen(h->world, &h->memory, event, copy, c->payload);
        if (status != QV_OK) qv__host_give_back(h, block, block_size(event));
    }
    if (status != QV_OK) return qv__host_fail(h, status, "a %s could not be copied", event->name);
    c->payload = block;
    return QV_OK;
}

qv_status qv__calls_push(calls *queue, host *h, const call *c) {
    if (!RESERVE(&h->memory, queue->items, queue->capacity, (size_t)queue->count + 1)) {
        return qv__host_fail(h, QV_NO_MEMORY, "there is no memory to queue a call");
    }
    call copy = *c;
    qv_status status = copy.payload ? copy_payload(h, &copy) : QV_OK;
    if (status == QV_OK) queue->items[queue->count++] = copy;
    return status;
}

bool qv__calls_perform_next(calls *queue, host *h, perform_fn *perform, void *target) {
    if (queue->count == 0) return false;
    call c = queue->items[queue->first++];
    if (queue->first == queue->count) queue->first = queue->count = 0;

    void *block = (void *)c.payload;
    if (block) c.payload = payload_in(block, c.event);
    perform(target, &c);
    if (block) {
        qv__value_destroy(h->world, &h->memory, c.event, (void *)c.payload);
        qv__host_give_back(h, block, block_size(c.event));
    }
    return true;
}

qv_status qv__calls_report_loop(host *h, const node *state) {
    return qv__host_fail(h, QV_LOOP,
                         "its callbacks made over %d calls on it in a row, so the rest are dropped;"
                         " the last was in \"%s\"",
                         MOST_IN_A_ROW, state ? state->name : "update_many");
}
