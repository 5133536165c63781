#include "machine/deferred.h"

#include "store/value.h"

static qv_status copy_payload(machine_env *env, deferred_event *d, const void *payload) {
    const qv_type *type = d->type;
    d->payload = qv__alloc_aligned(&env->memory, type->size, type->align);
    if (!d->payload) return QV_NO_MEMORY;
    if (type->size == 0) return QV_OK;
    memcpy(d->payload, payload, type->size);
    qv_status status = qv__value_deepen(env->world, &env->memory, type, d->payload, payload);
    if (status != QV_OK) qv__free_aligned(&env->memory, d->payload);
    return status;
}

deferred_event *qv__defer_event(machine_env *env, deferred_event **first, const qv_type *type,
                                const void *payload) {
    deferred_event **end = first;
    for (int count = 1; *end; end = &(*end)->next) {
        if (count++ < MOST_DEFERRED) continue;
        qv__env_fail(env, QV_FULL, "%d events are deferred already, so a %s is dropped",
                     MOST_DEFERRED, type->name);
        return NULL;
    }
    if (!env->world && qv__type_has_copy(type)) {
        qv__env_fail(env, QV_MISUSE, "%s has a .copy function, so deferring it needs a .world",
                     type->name);
        return NULL;
    }
    deferred_event *d = qv__alloc(&env->memory, sizeof *d);
    if (d) *d = (deferred_event){.type = type};
    qv_status status = d ? copy_payload(env, d, payload) : QV_NO_MEMORY;
    if (status == QV_OK) return *end = d;
    qv__free(&env->memory, d);
    qv__env_fail(env, status, "a %s could not be deferred", type->name);
    return NULL;
}

/* A state's deferrals end its list. */
bool qv__is_deferred(const qv_machine *m, const qv_type *type) {
    EACH_ACTIVE(n, m) {
        const transition_list *own = &n->outgoing.on_event;
        for (uint32_t i = own->count; i-- > 0 && own->first[i].is_deferral;) {
            if (own->first[i].event == type) return true;
        }
    }
    return false;
}

deferred_event *qv__take_undeferred(qv_machine *m) {
    for (deferred_event **at = qv__deferred_of(m); *at; at = &(*at)->next) {
        deferred_event *d = *at;
        if (qv__is_deferred(m, d->type)) continue;
        *at = d->next;
        d->next = NULL;
        return d;
    }
    return NULL;
}

void qv__release_deferred(machine_env *env, deferred_event *d) {
    if (d->holders) {
        d->holders--;
        return;
    }
    qv__value_destroy(env->world, &env->memory, d->type, d->payload);
    qv__free_aligned(&env->memory, d->payload);
    qv__free(&env->memory, d);
}

void qv__free_deferred(machine_env *env, deferred_event *first) {
    for (deferred_event *d = first, *next; d; d = next) {
        next = d->next;
        qv__release_deferred(env, d);
    }
}

void qv__drop_deferred(qv_machine *m) {
    if (!qv__chart_of(m)->defers) return;
    deferred_event *dropped = *qv__deferred_of(m);
    *qv__deferred_of(m) = NULL;
    qv__free_deferred(&m->runner->env, dropped);
}
