/* Making entities, with their first components. */
#include <quiver/entity.h>

#include "react/delivery.h"
#include "react/filter.h"
#include "react/hooks.h"
#include "react/teardown.h"
#include "react/write.h"

static qv_status add_write(qv_world *w, qv_entity e, const qv_value *value, uint32_t together,
                           list **writes) {
    subject *s;
    qv_status status = qv__subject_for(w, value->type, TRAIT_NO_COMPONENT, "qv_spawn_with", &s);
    if (status) return status;
    if (s->incoming) return qv__mistake(w, "qv_spawn_with: %s is given twice", s->name);

    task *t;
    status = qv__write_create(w, s, e, value->data, &t);
    if (status) return status;
    qv__ring_append(writes, &t->step.link);
    s->incoming = true;
    if (s->traits & TRAIT_GATED) return w->gate->reserve(w, s, e, false);
    return qv__store_reserve(&w->store, &s->pool, qv__slot(e), t->notice.after, together);
}

static qv_status make_writes(qv_world *w, qv_entity e, const qv_value *values, list **writes) {
    uint32_t count = 0;
    while (values[count].type) count++;
    qv_status status = QV_OK;
    for (uint32_t i = 0; i < count && !status; i++)
        status = add_write(w, e, &values[i], count, writes);
    for (uint32_t i = 0; i < count; i++) {
        subject *s = qv__known(w, values[i].type);
        if (s) s->incoming = false;
    }
    return status;
}

static qv_status give_components(qv_world *w, qv_entity e, const qv_value *values) {
    list *writes = NULL;
    list *matches = NULL;
    qv_status status = make_writes(w, e, values, &writes);
    if (!status && writes && w->has_filters) status = qv__find_first_matches(w, writes, &matches);
    if (status) {
        qv__discard_ring(w, &matches);
        qv__discard_ring(w, &writes);
        return status;
    }
    while (writes) {
        task *t = qv__ring_take(&writes);
        if (t->subject->traits & TRAIT_GATED) {
            w->gate->submit(w, t);
        } else {
            qv__write_store(w, t);
            qv__write_announce(w, t);
        }
    }
    qv__queue_ring(w, &matches, qv__notice_step);
    qv__run_due_hooks(w);
    return QV_OK;
}

qv_entity qv_spawn_with_values(qv_world *w, const qv_value *values) {
    qv_status status = qv__begin(w);
    qv_entity e = status ? QV_NONE : qv__entity_create(qv__entities(w), qv__allocator(w));
    if (!status && e == QV_NONE) status = QV_NO_MEMORY;
    if (!status && values) status = give_components(w, e, values);
    if (status && e != QV_NONE) {
        qv__end_what_it_owns(w, qv__slot(e));
        qv__entity_recycle(qv__entities(w), qv__allocator(w), qv__slot(e));
    }
    return qv__end_with_handle(w, status, e);
}

qv_entity qv_spawn(qv_world *w) {
    if (UNLIKELY(w->refusal)) return qv_spawn_with_values(w, NULL);
    qv_entity e = qv__entity_create(qv__entities(w), qv__allocator(w));
    w->last_status = e == QV_NONE ? QV_NO_MEMORY : QV_OK;
    return e;
}
