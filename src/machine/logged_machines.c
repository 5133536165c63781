#include "machine/logged_machines.h"

#include "executor/call_frame.h"

void *qv__log_for_runner(runner *r, const log_kind *kind, size_t size) {
    runner_entry *made = qv__log_entry(r->env.world, kind, size);
    if (!made) {
        qv__env_keep(&r->env, QV_NO_MEMORY);
        return NULL;
    }
    memset(made + 1, 0, size - sizeof *made);
    made->runner = r;
    made->link = (chain){0};
    qv__chain_push(&r->entries, &made->link);
    return made;
}

void qv__free_runner_entry(qv_world *w, void *entry) {
    qv__chain_remove(&((runner_entry *)entry)->link);
}

qv_status qv__check_loggable(const runner *r) {
    qv_world *w = r->env.world;
    if (!w || !qv__attempt(w) || qv__is_logging(w)) return QV_OK;
    return qv__refusal(w) ? qv__refuse(w) : QV_RESTORING;
}

runner_mark qv__mark_runner(const runner *r) {
    return (runner_mark){r->dt,     r->saved_dt,    r->tick,        r->slack, r->saved_updates,
                         r->capped, r->queue.count, r->raised.count};
}

void qv__return_to_mark(runner *r, const runner_mark *mark) {
    r->dt = mark->dt;
    r->saved_dt = mark->saved_dt;
    r->tick = mark->tick;
    r->slack = mark->slack;
    r->saved_updates = mark->saved_updates;
    r->capped = mark->capped;
    qv__withdraw_calls(&r->queue, mark->queued);
    qv__withdraw_calls(&r->raised, mark->raised);
}

void *qv__log_machine(const qv_machine *m, const log_kind *kind, size_t size, size_t storage_size) {
    size_t count = 0, storage_at = qv__round_up(size, _Alignof(max_align_t)),
           deferred_at = qv__round_up(storage_at + storage_size, sizeof(deferred_event *));
    EACH_DEFERRED(d, m) count++;
    logged_machine *made =
        qv__log_for_runner(m->runner, kind, deferred_at + count * sizeof(deferred_event *));
    if (!made) return NULL;
    made->was = *m;
    made->was.storage = memcpy((char *)made + storage_at, m->storage, storage_size);
    made->was.jump = &made->jump;
    made->jump = *m->jump;
    made->storage_size = storage_size;
    made->deferred = (deferred_event **)(void *)((char *)made + deferred_at);
    EACH_DEFERRED(d, m) {
        d->holders++;
        made->deferred[made->deferred_count++] = d;
    }
    if (count) *qv__deferred_of(&made->was) = NULL;
    return made;
}

void qv__free_logged_machine(qv_world *w, void *entry) {
    const logged_machine *logged = entry;
    qv__free_runner_entry(w, entry);
    machine_env env = qv__env_in_world(w, NULL, NULL);
    for (uint32_t i = 0; i < logged->deferred_count; i++)
        qv__release_deferred(&env, logged->deferred[i]);
    qv__free_deferred(&env, logged->unwanted);
}

/* Their destructors are users' code, so they wait. */
void qv__withdraw_deferred(logged_machine *logged, const qv_machine *m) {
    if (!qv__chart_of(m)->defers) return;
    for (deferred_event *d = *qv__deferred_of(m), *next; d; d = next) {
        next = d->next;
        if (d->holders) {
            d->holders--;
        } else {
            d->next = logged->unwanted;
            logged->unwanted = d;
        }
    }
}

void qv__put_storage_back(logged_machine *logged, const qv_machine *m) {
    memcpy(m->storage, logged->was.storage, logged->storage_size);
    *m->jump = logged->jump;
    while (logged->deferred_count > 0) {
        deferred_event *d = logged->deferred[--logged->deferred_count];
        d->next = *qv__deferred_of(m);
        *qv__deferred_of(m) = d;
    }
}

bool qv__is_as_logged(const logged_machine *logged, const qv_machine *m) {
    const qv_chart *chart = qv__chart_of(m);
    const qv_machine *was = &logged->was;
    uint32_t count = 0;
    EACH_DEFERRED(d, m) {
        if (count == logged->deferred_count || d != logged->deferred[count++]) return false;
    }
    size_t rest = chart->held_at + chart->has_bodies,
           end = chart->storage_size + qv__history_size(chart, m->runner->history_limit);
    return count == logged->deferred_count && was->state == m->state && was->age == m->age &&
           was->enabled == m->enabled && was->paused == m->paused && *was->jump == *m->jump &&
           memcmp(was->storage, m->storage, chart->deferred_at) == 0 &&
           memcmp(was->storage + rest, m->storage + rest, end - rest) == 0;
}
