/* An observer's life, from registration to release. */
#include <quiver/observer.h>

#include "executor/attempt.h"
#include "executor/call_frame.h"
#include "executor/error_report.h"
#include "internal.h"
#include "observer/filter.h"
#include "observer/registry.h"
#include "store/matcher.h"

observer_extras *qv__ensure_extras(qv_world *w, observer *o) {
    if (qv__extras_of(o)) return qv__extras_of(o);
    observer_extras *x = qv__alloc_zeroed(qv__allocator(w), sizeof *x);
    if (!x) return NULL;
    x->observer = o;
    qv__list_init(&x->triggers);
    o->listener.options = &x->options;
    return x;
}

/* A release may revoke another observer, whose release then waits its turn instead of nesting. */
static void release_in_turn(qv_world *w, observer *o) {
    if (!qv__extras_of(o) || !qv__extras_of(o)->release) return;
    qv__chain_push(&qv__registry(w)->releases, &qv__extras_of(o)->owner.link);
    if (qv__registry(w)->releasing) return;
    qv__registry(w)->releasing = true;
    while (qv__registry(w)->releases) {
        observer_extras *x = CONTAINER_OF(qv__registry(w)->releases, observer_extras, owner.link);
        qv_release_fn *release = x->release;
        qv__untie(&x->owner);
        x->release = NULL;
        qv__release(w, release, x->observer->listener.user);
    }
    qv__registry(w)->releasing = false;
}

void qv__observer_end(qv_world *w, observer *o) {
    if (o->listener.checks & OBSERVER_ENDED) return;
    if (qv__is_logging(w)) {
        qv__hide_observer(w, o);
        return;
    }
    o->listener.checks |= OBSERVER_ENDED;
    for (trigger *t; (t = qv__next_trigger(o, NULL));) qv__trigger_drop(w, t);
    if (qv__extras_of(o)) qv__untie(&qv__extras_of(o)->owner);
    o->first.prev = qv__registry(w)->retired;
    qv__registry(w)->retired = &o->first;
    qv__needs_cleanup(w);
    if (&o->listener == qv__running(w)) {
        qv__call_at_callback_end(w);
    } else {
        release_in_turn(w, o);
    }
}

void qv__observer_ran(qv_world *w) {
    if (!qv__running(w)) return;
    observer *o = qv__observer_of(qv__running(w));
    if (o->listener.checks & OBSERVER_ONCE) qv__observer_end(w, o);
    if (o->listener.checks & OBSERVER_ENDED) release_in_turn(w, o);
}

void qv__end_watchers(qv_world *w, chain **watchers) {
    if (qv__is_logging(w)) {
        qv__hide_watchers(w, watchers ? *watchers : NULL);
        return;
    }
    chain *oldest_first = NULL;
    if (watchers) qv__chain_move_all(watchers, &oldest_first);
    while (oldest_first) {
        trigger *t = CONTAINER_OF(oldest_first, trigger, watch);
        qv__trigger_drop(w, t);
        observer *o = qv__owner_of(t);
        if (!qv__next_trigger(o, NULL) &&
            !(qv__extras_of(o) && qv__extras_of(o)->outlives_triggers))
            qv__observer_end(w, o);
    }
}

void qv__end_observers(qv_world *w) {
    EACH_IN_SLAB(observer, o, &qv__registry(w)->observers) qv__observer_end(w, o);
}

void qv__free_retired(qv_world *w) {
    const allocator *a = qv__allocator(w);
    while (qv__registry(w)->retired) {
        trigger *t = qv__registry(w)->retired;
        qv__registry(w)->retired = t->prev;
        if (t->is_extra) {
            extra_trigger *x = CONTAINER_OF(t, extra_trigger, trigger);
            qv__free(a, x->from);
            qv__free(a, x->to);
            qv__free(a, x);
            continue;
        }
        observer_extras *extras = qv__extras_of(qv__owner_of(t));
        if (extras) {
            qv__free(a, extras->options.name);
            qv__free(a, extras->filter);
            qv__free(a, extras->when_patterns);
            qv__free(a, extras);
        }
        qv__slab_give_back(&qv__registry(w)->observers, &qv__owner_of(t)->item);
    }
}

static qv_status keep_filters(qv_world *w, observer_extras *x, const qv_observer_desc *desc) {
    if (desc->with || desc->without) {
        qv_status status = qv__filter_terms_create(w, desc->with, desc->without, &x->filter);
        if (status) return status;
    }
    if (!desc->when.type) return QV_OK;
    qv_status status = qv__check_condition(w, &desc->when, ".when", &x->when);
    if (status) return status;
    x->when_entity = desc->when.entity;
    x->when_patterns = qv__matcher_copy(desc->when.patterns, qv__allocator(w));
    return x->when_patterns ? QV_OK : QV_NO_MEMORY;
}

static bool has_triggers(const qv_observer_desc *desc) {
    for (size_t i = 0; i < QV_MAX_TRIGGERS; i++) {
        if (desc->on[i].kind) return true;
    }
    return false;
}

static qv_status keep_options(qv_world *w, observer *o, const qv_observer_desc *desc) {
    if (desc->with || desc->without || desc->when.type) o->listener.checks |= OBSERVER_FILTERS;
    bool plain = has_triggers(desc) && !(o->listener.checks & OBSERVER_FILTERS) && !desc->release &&
                 !desc->name && !desc->family_limit && !desc->owner.kind;
    if (plain) return QV_OK;

    observer_extras *x = qv__ensure_extras(w, o);
    if (!x) return QV_NO_MEMORY;
    x->outlives_triggers = !has_triggers(desc);
    x->options.family_limit = desc->family_limit;
    if (desc->name) {
        x->options.name = qv__copy_string(qv__allocator(w), desc->name);
        if (!x->options.name) return QV_NO_MEMORY;
    }
    return keep_filters(w, x, desc);
}

qv_status qv__add_triggers(qv_world *w, observer *o, const qv_observer_desc *desc) {
    static const char *const places[QV_MAX_TRIGGERS] = {".on[0]", ".on[1]", ".on[2]", ".on[3]"};
    for (size_t i = 0; i < QV_MAX_TRIGGERS; i++) {
        const qv_trigger *spec = &desc->on[i];
        if (!spec->kind && !spec->type) continue;
        type_record *r;
        qv_status status = qv__trigger_check(w, spec, qv__label_of(&o->listener), places[i], &r);
        if (!status) status = qv__trigger_add(w, o, spec, r, i == 0);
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

qv_status qv__observer_create(qv_world *w, const qv_observer_desc *desc, observer **out) {
    if (!desc->run || desc->on[QV_MAX_TRIGGERS].kind) return reject(w, desc);
    observer *o = qv__slab_take(&qv__registry(w)->observers, qv__allocator(w));
    if (!o) return QV_NO_MEMORY;
    if (qv__is_logging(w) && !qv__log_new_observer(w, o)) {
        qv__slab_give_back(&qv__registry(w)->observers, &o->item);
        return QV_NO_MEMORY;
    }
    *out = o;
    o->listener = (listener){
        .site = desc->site,
        .run = desc->run,
        .user = desc->user,
        .checks = (desc->once ? OBSERVER_ONCE : 0) | (desc->mirror ? OBSERVER_MIRROR : 0),
        .priority = desc->priority,
        .acts_as = desc->mirror     ? BY_MIRROR
                   : desc->catch_up ? BY_CATCH_UP
                                    : BY_RULE,
        .made = qv__provenance(w, desc->transient, &desc->owner),
    };
    qv__registry(w)->has_had_mirrors |= desc->mirror;
    o->first = (trigger){.subscription = {NULL, &o->listener, qv__tick(w)}};
    return keep_options(w, o, desc);
}

observer *qv__observer_find(const qv_world *w, qv_observer handle) {
    observer *o = qv__slab_find(&qv__registry(w)->observers, handle.id);
    return o && !(o->listener.checks & (OBSERVER_ENDED | OBSERVER_HIDDEN)) ? o : NULL;
}

bool qv_observer_alive(qv_world *w, qv_observer handle) {
    return qv__observer_find(w, handle) != NULL;
}

qv_observer qv_observer_self(qv_world *w) {
    return (qv_observer){qv__running(w) ? qv__slab_id(&qv__observer_of(qv__running(w))->item) : 0};
}

static bool may_not_change(qv_world *w, const observer *o, const char *call) {
    return o->listener.acts_as != BY_MIRROR && qv__admit_rule_change(w, o->listener.made, call);
}

qv_status qv_observer_revoke(qv_world *w, qv_observer handle) {
    observer *o = qv__observer_find(w, handle);
    if (!o) return QV_STALE;
    if (may_not_change(w, o, "qv_observer_revoke")) return QV_MISUSE;
    qv_status status = qv__begin_ending(w);
    if (!status) qv__observer_end(w, o);
    return qv__end(w, status);
}

qv_status qv_observer_pause(qv_world *w, qv_observer handle) {
    observer *o = qv__observer_find(w, handle);
    if (!o) return QV_STALE;
    if (may_not_change(w, o, "qv_observer_pause")) return QV_MISUSE;
    if (!LOG_BYTES(w, o->listener.checks)) return QV_NO_MEMORY;
    o->listener.checks |= OBSERVER_PAUSED;
    return QV_OK;
}

qv_status qv_observer_resume(qv_world *w, qv_observer handle) {
    observer *o = qv__observer_find(w, handle);
    if (!o) return QV_STALE;
    if (may_not_change(w, o, "qv_observer_resume")) return QV_MISUSE;
    if (!LOG_BYTES(w, o->listener.checks)) return QV_NO_MEMORY;
    o->listener.checks &= (uint16_t)~OBSERVER_PAUSED;
    return QV_OK;
}

qv_status qv_observer_add(qv_world *w, qv_observer handle, qv_trigger spec) {
    observer *o = qv__observer_find(w, handle);
    if (!o) return QV_STALE;
    if (may_not_change(w, o, "qv_observer_add")) return QV_MISUSE;
    type_record *r;
    qv_status status = qv__begin(w);
    if (!status)
        status = qv__trigger_check(w, &spec, qv__label_of(&o->listener), "the new trigger", &r);
    trigger **logged = !status && qv__is_logging(w) ? qv__log_new_trigger(w) : NULL;
    if (!status && qv__is_logging(w) && !logged) status = QV_NO_MEMORY;
    if (!status) status = qv__trigger_add(w, o, &spec, r, false);
    if (!status && logged)
        *logged = &CONTAINER_OF(qv__extras_of(o)->triggers.prev, extra_trigger, siblings)->trigger;
    return qv__end(w, status);
}

qv_status qv_observer_drop(qv_world *w, qv_observer handle, qv_trigger spec) {
    observer *o = qv__observer_find(w, handle);
    if (!o) return QV_STALE;
    if (may_not_change(w, o, "qv_observer_drop")) return QV_MISUSE;
    type_record *r;
    qv_status status = qv__begin_ending(w);
    if (!status)
        status = qv__trigger_check(w, &spec, qv__label_of(&o->listener), "the trigger to drop", &r);
    if (!status && !qv__triggers_drop_like(w, o, &spec, r)) status = QV_ABSENT;
    return qv__end(w, status);
}
