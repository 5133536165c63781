/* An observer's life, from registration to release. */
#include <quiver/observer.h>

#include "react/call.h"
#include "react/filter.h"
#include "react/registry.h"
#include "react/report.h"
#include "store/matcher.h"

observer_extras *qv__extras(qv_world *w, observer *o) {
    if (o->extras) return o->extras;
    o->extras = qv__alloc_zeroed(qv__allocator(w), sizeof *o->extras);
    if (!o->extras) return NULL;
    o->extras->observer = o;
    qv__list_init(&o->extras->triggers);
    return o->extras;
}

/* A release may revoke another observer, whose release then waits its turn instead of nesting. */
static void release_in_turn(qv_world *w, observer *o) {
    if (!o->extras || !o->extras->release) return;
    qv__chain_push(&w->releases, &o->extras->owner.link);
    if (w->releasing) return;
    w->releasing = true;
    while (w->releases) {
        observer_extras *x = CONTAINER_OF(w->releases, observer_extras, owner.link);
        qv_release_fn *release = x->release;
        qv__untie(&x->owner);
        x->release = NULL;
        qv__release(w, release, x->observer->user);
    }
    w->releasing = false;
}

void qv__observer_end(qv_world *w, observer *o) {
    if (o->flags & OBSERVER_ENDED) return;
    o->flags |= OBSERVER_ENDED;
    for (trigger *t; (t = qv__next_trigger(o, NULL));) qv__trigger_drop(w, t);
    if (o->extras) qv__untie(&o->extras->owner);
    o->first.prev = w->retired;
    w->retired = &o->first;
    qv__needs_tidying(w);
    if (o != w->running) release_in_turn(w, o);
}

void qv__observer_ran(qv_world *w, observer *o) {
    if (o->flags & OBSERVER_ONCE) qv__observer_end(w, o);
    if (o->flags & OBSERVER_ENDED) release_in_turn(w, o);
}

void qv__end_watchers(qv_world *w, chain **watchers) {
    chain *oldest_first = NULL;
    if (watchers) qv__chain_pour(watchers, &oldest_first);
    while (oldest_first) {
        trigger *t = CONTAINER_OF(oldest_first, trigger, watch);
        qv__trigger_drop(w, t);
        if (!qv__next_trigger(t->observer, NULL)) qv__observer_end(w, t->observer);
    }
}

void qv__end_observers(qv_world *w) {
    for (uint32_t i = 0; i < w->observers.count; i++) {
        observer *o = qv__slab_at(&w->observers, i);
        if (o) qv__observer_end(w, o);
    }
}

void qv__free_retired(qv_world *w) {
    const allocator *a = qv__allocator(w);
    while (w->retired) {
        trigger *t = w->retired;
        w->retired = t->prev;
        if (t->is_extra) {
            extra_trigger *x = CONTAINER_OF(t, extra_trigger, trigger);
            qv__free(a, x->from);
            qv__free(a, x->to);
            qv__free(a, x);
            continue;
        }
        observer_extras *extras = t->observer->extras;
        if (extras) {
            qv__free(a, extras->name);
            qv__free(a, extras->with);
            qv__free(a, extras->when_patterns);
            qv__free(a, extras);
        }
        qv__slab_give_back(&w->observers, &t->observer->item);
    }
}

static void end_with_owner(qv_world *w, tie *t) {
    qv__observer_end(w, CONTAINER_OF(t, observer_extras, owner)->observer);
}

static qv_status keep_filters(qv_world *w, observer_extras *x, const qv_observer_desc *desc) {
    if (desc->with || desc->without) {
        qv_status status = qv__subject_lists(w, desc->with, desc->without, &x->with, &x->without);
        if (status) return status;
    }
    if (!desc->when.type) return QV_OK;
    qv_status status = qv__check_condition(w, &desc->when, ".when", &x->when);
    if (status) return status;
    x->when_entity = desc->when.entity;
    x->when_patterns = qv__matcher_copy(desc->when.patterns, qv__allocator(w));
    return x->when_patterns ? QV_OK : QV_NO_MEMORY;
}

static qv_status keep_options(qv_world *w, observer *o, const qv_observer_desc *desc) {
    if (desc->with || desc->without || desc->when.type) o->flags |= OBSERVER_FILTERS;
    bool plain = !(o->flags & OBSERVER_FILTERS) && !desc->release && !desc->name &&
                 !desc->family_limit && !desc->owner.kind;
    if (plain) return QV_OK;

    observer_extras *x = qv__extras(w, o);
    if (!x) return QV_NO_MEMORY;
    x->family_limit = desc->family_limit;
    if (desc->name) {
        x->name = qv__copy_string(qv__allocator(w), desc->name);
        if (!x->name) return QV_NO_MEMORY;
    }
    qv_status status = keep_filters(w, x, desc);
    return status ? status : qv__tie(w, &x->owner, end_with_owner, &desc->owner);
}

static qv_status add_triggers(qv_world *w, observer *o, const qv_observer_desc *desc) {
    static const char *const places[QV_MAX_TRIGGERS] = {".on[0]", ".on[1]", ".on[2]", ".on[3]"};
    for (size_t i = 0; i < QV_MAX_TRIGGERS; i++) {
        const qv_trigger *spec = &desc->on[i];
        if (!spec->kind && !spec->type) continue;
        subject *s;
        qv_status status = qv__trigger_check(w, spec, qv__observer_label(o), places[i], &s);
        if (!status) status = qv__trigger_add(w, o, spec, s, i == 0);
        if (status) return status;
    }
    return QV_OK;
}

static COLD qv_status reject(qv_world *w, const qv_observer_desc *desc) {
    message m = {0};
    qv__message_add(&m, "observer ");
    qv__add_source(&m, (label){desc->name, desc->site});
    qv__message_add(&m, desc->run ? ": .on takes four triggers; add the rest with qv_observer_add"
                                  : ": .run is NULL");
    return qv__report(w, QV_MISUSE, &m);
}

static qv_status create(qv_world *w, const qv_observer_desc *desc, uint64_t *id) {
    if (!desc->run || desc->on[QV_MAX_TRIGGERS].kind) return reject(w, desc);
    observer *o = qv__slab_take(&w->observers, qv__allocator(w));
    if (!o) return QV_NO_MEMORY;
    o->run = desc->run;
    o->user = desc->user;
    o->open = 0;
    o->flags = desc->once ? OBSERVER_ONCE : 0;
    o->priority = desc->priority;
    o->first = (trigger){.observer = o, .born = ++w->clock};
    o->site = desc->site;
    o->extras = NULL;
    *id = qv__slab_id(&o->item);

    /* A root notice is born at the root task's time, which must not move while it is in use. */
    if (w->depth == 1) {
        w->root.born = w->clock;
    } else {
        qv__needs_tidying(w);
    }

    qv_status status = keep_options(w, o, desc);
    if (!status) status = add_triggers(w, o, desc);
    if (!status && desc->catch_up) status = qv__catch_up(w, o);
    if (status) {
        qv__observer_end(w, o);
    } else if (desc->release) {
        o->extras->release = desc->release;
    }
    return status;
}

qv_observer qv_observe_sized(qv_world *w, const qv_observer_desc *given, size_t size) {
    qv_observer_desc spare;
    const qv_observer_desc *desc = qv__descriptor(given, size, &spare, sizeof spare);
    uint64_t id = 0;
    qv_status status = qv__begin(w);
    if (!status) status = desc ? create(w, desc, &id) : qv__bad_descriptor(w, "qv_observe");
    if (status && desc) qv__release(w, desc->release, desc->user);
    return (qv_observer){qv__end_with_handle(w, status, id)};
}

static observer *find(const qv_world *w, qv_observer handle) {
    observer *o = qv__slab_find(&w->observers, handle.id);
    return o && !(o->flags & OBSERVER_ENDED) ? o : NULL;
}

bool qv_observer_alive(qv_world *w, qv_observer handle) { return find(w, handle) != NULL; }

qv_observer qv_observer_self(qv_world *w) {
    return (qv_observer){w->running ? qv__slab_id(&w->running->item) : 0};
}

qv_status qv_observer_revoke(qv_world *w, qv_observer handle) {
    observer *o = find(w, handle);
    if (!o) return QV_STALE;
    qv_status status = qv__begin_ending(w);
    if (!status) qv__observer_end(w, o);
    return qv__end(w, status);
}

qv_status qv_observer_pause(qv_world *w, qv_observer handle) {
    observer *o = find(w, handle);
    if (!o) return QV_STALE;
    o->flags |= OBSERVER_PAUSED;
    qv__forget_callee(w, &o->first);
    qv__cancel_encore(w);
    if (w->running) w->stirred = true; /* an encore under way looks at nothing else */
    return QV_OK;
}

qv_status qv_observer_resume(qv_world *w, qv_observer handle) {
    observer *o = find(w, handle);
    if (o) o->flags &= (uint16_t)~OBSERVER_PAUSED;
    return o ? QV_OK : QV_STALE;
}

qv_status qv_observer_add(qv_world *w, qv_observer handle, qv_trigger spec) {
    observer *o = find(w, handle);
    if (!o) return QV_STALE;
    subject *s;
    qv_status status = qv__begin(w);
    if (!status) status = qv__trigger_check(w, &spec, qv__observer_label(o), "the new trigger", &s);
    if (!status) status = qv__trigger_add(w, o, &spec, s, false);
    return qv__end(w, status);
}

qv_status qv_observer_drop(qv_world *w, qv_observer handle, qv_trigger spec) {
    observer *o = find(w, handle);
    if (!o) return QV_STALE;
    subject *s;
    qv_status status = qv__begin_ending(w);
    if (!status)
        status = qv__trigger_check(w, &spec, qv__observer_label(o), "the trigger to drop", &s);
    if (!status && !qv__triggers_drop_like(w, o, &spec, s)) status = QV_ABSENT;
    return qv__end(w, status);
}

qv_status qv_observer_run(qv_world *w, qv_observer handle, qv_entity e) {
    observer *o = find(w, handle);
    if (!o) return QV_STALE;
    qv_status status = qv__begin(w);
    if (!status) status = qv__run_by_hand(w, o, e);
    return qv__end(w, status);
}
