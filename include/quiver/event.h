/* Sending events. The payload is copied, and the caller keeps its own. */
#ifndef QUIVER_EVENT_H
#define QUIVER_EVENT_H

#include <quiver/type.h>

QV_BEGIN_DECLS_

/* qv_emit(w, orc, Damage, {.amount = 40}). An entity in teardown still hears it; from its despawn
 * hooks on, the event is dropped and the call gives QV_GONE. */
#define qv_emit(w, e, ...) qv_emit_value(w, e, QV_TYPED_(__VA_ARGS__, ))
QV_API qv_status qv_emit_value(qv_world *world, qv_entity target, const qv_type *type,
                               const void *payload);

/* An event with no target. */
#define qv_broadcast(w, ...) qv_broadcast_value(w, QV_TYPED_(__VA_ARGS__, ))
QV_API qv_status qv_broadcast_value(qv_world *world, const qv_type *type, const void *payload);

/* The most components that one event can be aimed at. */
#define QV_MAX_AIMED 16

typedef struct qv_send_desc {
    qv_value event;

    /* One notice each, in order, each with its own copy of the payload. NULL broadcasts. */
    const qv_entity *targets;
    size_t target_count;

    const qv_type *const *aimed; /* QV_TYPES(...): the components that it is aimed at */

    /* Waits until the reactions have run out, and is dropped if its target dies first. Those of one
     * type that wait for one target merge, keeping the first place and the last payload. */
    bool settled;
} qv_send_desc;

/* qv_send(w, qv_value_of(Blast, {5}), .targets = orcs, .target_count = 3).
 * Targets that are gone are skipped, and the call then gives QV_GONE. */
#define qv_send(w, ...)                                                                            \
    qv_send_sized(w, &(qv_send_desc){.event = __VA_ARGS__}, sizeof(qv_send_desc))
QV_API qv_status qv_send_sized(qv_world *world, const qv_send_desc *desc, size_t desc_size);

QV_END_DECLS_

#endif
