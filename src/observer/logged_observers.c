/* Observers and triggers in the change log. One that ends stays in its lists, *hidden*, so that it
 * has its place again if that is taken back. */
#include "executor/attempt.h"
#include "executor/call_frame.h"
#include "observer/registry.h"

typedef struct logged_observer {
    log_entry entry;
    observer *observer;
    qv_release_fn *release; /* of one whose making has been taken back */
    void *user;
} logged_observer;

static bool log_observer(qv_world *w, const log_kind *kind, observer *o) {
    logged_observer *made = LOG_ENTRY(w, logged_observer, kind);
    if (made) *made = (logged_observer){made->entry, .observer = o};
    return made;
}

static void unmake(qv_world *w, void *entry) {
    logged_observer *made = entry;
    observer_extras *x = qv__extras_of(made->observer);
    made->release = x ? x->release : NULL;
    made->user = made->observer->listener.user;
    if (x) x->release = NULL;
    qv__observer_end(w, made->observer);
}

static void release_unmade(qv_world *w, void *entry) {
    const logged_observer *made = entry;
    qv__release(w, made->release, made->user);
}

bool qv__log_new_observer(qv_world *w, observer *o) {
    static const log_kind kind = {.undo = unmake, .free = release_unmade};
    return log_observer(w, &kind, o);
}

static void show_observer(qv_world *w, void *entry) {
    ((logged_observer *)entry)->observer->listener.checks &= (uint16_t)~OBSERVER_HIDDEN;
}

static void end_observer(qv_world *w, void *entry) {
    qv__observer_end(w, ((logged_observer *)entry)->observer);
}

void qv__hide_observer(qv_world *w, observer *o) {
    static const log_kind kind = {.undo = show_observer, .keep = end_observer};
    if (qv__extras_of(o) && qv__extras_of(o)->is_routine) qv__note_held_routine(w);
    if (!(o->listener.checks & OBSERVER_HIDDEN) && log_observer(w, &kind, o))
        o->listener.checks |= OBSERVER_HIDDEN;
}

typedef struct logged_trigger {
    log_entry entry;
    trigger *trigger; /* NULL if it could not be added */
} logged_trigger;

static void drop_trigger(qv_world *w, void *entry) {
    trigger *t = ((logged_trigger *)entry)->trigger;
    if (t && t->live) qv__trigger_drop(w, t);
}

trigger **qv__log_new_trigger(qv_world *w) {
    static const log_kind kind = {.undo = drop_trigger};
    logged_trigger *made = LOG_ENTRY(w, logged_trigger, &kind);
    if (made) made->trigger = NULL;
    return made ? &made->trigger : NULL;
}

static void show_trigger(qv_world *w, void *entry) {
    ((logged_trigger *)entry)->trigger->is_hidden = false;
}

void qv__hide_trigger(qv_world *w, trigger *t) {
    static const log_kind kind = {.undo = show_trigger, .keep = drop_trigger};
    logged_trigger *made = t->is_hidden ? NULL : LOG_ENTRY(w, logged_trigger, &kind);
    if (!made) return;
    made->trigger = t;
    t->is_hidden = true;
    t->subscription.listener->checks |= OBSERVER_CONDITIONAL;
}

static bool has_trigger_left(observer *o) {
    trigger *t = qv__next_trigger(o, NULL);
    while (t && t->is_hidden) t = qv__next_trigger(o, t);
    return t;
}

/* Each trigger that is hidden moves to the back of its observer's, which keeps this linear. */
void qv__hide_watchers(qv_world *w, chain *newest) {
    EACH_IN_CHAIN_OLDEST_FIRST(link, newest) {
        trigger *t = CONTAINER_OF(link, trigger, watch);
        observer *o = qv__owner_of(t);
        observer_extras *x = qv__extras_of(o);
        qv__hide_trigger(w, t);
        if (t->is_extra) {
            list *sibling = &CONTAINER_OF(t, extra_trigger, trigger)->siblings;
            qv__list_remove(sibling);
            qv__list_insert_before(&x->triggers, sibling);
        }
        if (!(x && x->outlives_triggers) && !has_trigger_left(o)) qv__hide_observer(w, o);
    }
}
