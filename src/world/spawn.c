/* Making entities, with their first components. */
#include <quiver/entity.h>

#include "executor/call_frame.h"
#include "observer/filter.h"
#include "world/gate.h"
#include "world/teardown.h"
#include "world/write.h"

enum { USUAL_COUNT = 16 };

/* What is known of the values before anything is stored. */
typedef struct bundle {
    uint32_t count;
    uint32_t traits; /* of them all */
    uint64_t key;    /* for the store to find the entity's group */
    type_record *records[USUAL_COUNT];
} bundle;

static type_record *record_at(const qv_world *w, const bundle *b, const qv_value *values,
                              uint32_t i) {
    return LIKELY(i < USUAL_COUNT) ? b->records[i] : qv__known(w, values[i].type);
}

static qv_status survey(qv_world *w, const qv_value *values, bundle *b) {
    uint64_t serial = qv__next_serial(w);
    b->key = b->count = b->traits = 0;
    if (!values) return QV_OK;
    uint32_t count = 0, traits = 0;
    uint64_t key = 0;
    for (const qv_value *v = values; v->type; v++) {
        type_record *r;
        qv_status status = qv__record_for(w, v->type, TRAITS_OF_UNWRITABLE, "qv_spawn_with", &r);
        if (status) return status;
        if (qv__world_type(r)->last_bundle == serial)
            return qv__mistake(w, "qv_spawn_with: %s is given twice", r->name);
        qv__world_type(r)->last_bundle = serial;
        if (LIKELY(count < USUAL_COUNT)) b->records[count] = r;
        count++;
        traits |= r->traits;
        key += r->pool.hash;
    }
    b->count = count;
    b->traits = traits;
    b->key = key;
    return QV_OK;
}

/* A value that nobody will hear of gets no task. */
static qv_status prepare(qv_world *w, qv_entity e, type_record *r, const void *data,
                         uint32_t together, task_list *writes) {
    if (!data || r->traits & TRAITS_OF_NOTICED_WRITES || qv__heard(w, r, KIND_BIT(QV_ADD))) {
        task *t;
        qv_status status = qv__write_create(w, r, e, data, &t);
        if (status) return status;
        qv__task_list_append(writes, t);
        data = t->notice.after;
    }
    if (r->traits & TRAIT_STATE) return w->state_ops->reserve(w, r, e, false);
    return qv__store_reserve(qv__store(w), &r->pool, qv__slot(e), data, together);
}

static void commit(qv_world *w, qv_entity e, type_record *r, const void *data, task_list *writes) {
    if (!writes->first || writes->first->record != r) {
        qv__store_add(qv__store(w), &r->pool, qv__slot(e), (void *)data);
    } else if (r->traits & TRAIT_STATE) {
        w->state_ops->submit(w, qv__task_list_take(writes));
    } else {
        task *t = qv__task_list_take(writes);
        qv__write_store(w, t);
        qv__write_announce(w, t);
    }
}

static qv_status give_components(qv_world *w, qv_entity e, const qv_value *values,
                                 const bundle *b) {
    task_list writes = {0};
    task_list matches = {0};
    qv_status status = QV_OK;
    for (uint32_t i = 0; i < b->count && !status; i++)
        status = prepare(w, e, record_at(w, b, values, i), values[i].data, b->count, &writes);
    if (!status && b->traits & TRAIT_FILTERED)
        status = qv__find_first_matches(w, e, values, &matches);
    if (UNLIKELY(status)) {
        qv__discard_tasks(w, &matches);
        qv__discard_tasks(w, &writes);
        return status;
    }
    qv__store_begin_filling(qv__store(w), qv__slot(e));
    for (uint32_t i = 0; i < b->count; i++)
        commit(w, e, record_at(w, b, values, i), values[i].data, &writes);
    qv__store_end_filling(qv__store(w), qv__slot(e), b->key);
    if (matches.first) qv__post_all(w, &matches);
    qv__run_due_hooks(w);
    return QV_OK;
}

/* A rollback repeats ids, so a signal may have read a new entity's while it was gone. */
static ALWAYS_INLINE bool may_repeat_ids(const qv_world *w) {
    return qv__entities(w)->past_count && w->on_change;
}

qv_entity qv_spawn_with_at_(qv_world *w, const qv_value *values, const char *site) {
    bundle b;
    qv_status status = qv__begin_at(w, site);
    if (!status) status = qv__check_mirror(w, "spawn", NULL);
    if (status) return qv__end_with_handle(w, status, QV_NONE);
    status = survey(w, values, &b);
    if (!status) status = qv__admit(w, QV_INPUT_SPAWN, .components = values);
    if (UNLIKELY(status)) return qv__end_with_handle(w, status, QV_NONE);
    qv_entity e = qv__store_spawn(qv__store(w), b.key);
    if (UNLIKELY(may_repeat_ids(w)) && e) qv__touch_life(w, qv__slot(e));
    status = e ? give_components(w, e, values, &b) : QV_NO_MEMORY;
    if (UNLIKELY(status) && e && qv__is_logging(w)) {
        qv__fail_attempt(w, status, NULL); /* which takes the spawn back */
    } else if (UNLIKELY(status) && e) {
        qv__end_what_it_owns(w, qv__slot(e));
        qv__store_despawn(qv__store(w), qv__slot(e));
    }
    return qv__end_with_handle(w, status, e);
}

qv_entity qv_spawn_with_values(qv_world *w, const qv_value *values) {
    return qv_spawn_with_at_(w, values, NULL);
}

qv_entity qv_spawn(qv_world *w) {
    if ((UNLIKELY(qv__checks_writes(w)) &&
         (qv__refusal(w) || qv__is_logging(w) || qv__meets_gate(w))) ||
        UNLIKELY(may_repeat_ids(w)))
        return qv_spawn_with_values(w, NULL);
    qv_entity e = qv__store_spawn(qv__store(w), 0);
    qv__set_last_status(w, e ? QV_OK : QV_NO_MEMORY);
    return e;
}

qv_status qv__unspawn(qv_world *w, qv_entity e) {
    const entities *es = qv__entities(w);
    const uint32_t has_things = ENTITY_DEAD | ENTITY_WATCHED | ENTITY_OWNER | ENTITY_TRACKED;
    if (!qv__entity_lacks(es, e, has_things) || qv__is_logging(w) ||
        qv__rank_below(es, qv__slot(e), NO_RANK) != NO_RANK || qv_first_child(w, e))
        return qv_despawn(w, e);
    qv_status status = qv__begin_ending(w);
    if (!status) qv__store_despawn(qv__store(w), qv__slot(e));
    return qv__end(w, status);
}
