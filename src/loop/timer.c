#include "loop/timer.h"

#include <quiver/entity.h>

#include "executor/tracer.h"
#include "executor/value_callbacks.h"
#include "loop/disabling.h"
#include "world/gate.h"

static void free_timer(event_loop *l, timer *t) {
    pending_event event = t->event;
    qv_release_fn *release = t->release;
    void *user = t->user;
    if (t->entry.index == 0) qv__rearm_before_waiting(l);
    qv__remove_entry(l, &t->entry);
    qv__slab_give_back(&l->timers, &t->item);
    qv__trim_if_sparse(l->world, &l->timers);
    if (event.type) qv__pending_event_free(l->world, &event);
    if (release) qv__release(l->world, release, user);
}

static NOINLINE void forget_removal(event_loop *l, const timer *t) {
    map_key key = qv__key(t->event.type, t->event.target);
    const map_value *latest = qv__map_find(&l->removals, key);
    if (latest && latest->pointer == t) qv__map_remove(&l->removals, key);
}

void qv__end_timer(event_loop *l, timer *t) {
    if (qv__is_logging(l->world)) {
        qv__end_tie(l->world, &t->tie);
        return;
    }
    if (UNLIKELY(t->action == QV_TIMER_REMOVE)) forget_removal(l, t);
    qv__timer_changed(l, t);
    t->ended = true;
    qv__untie(&t->tie);
    if (!t->running) free_timer(l, t);
}

static void end_with_owner(qv_world *w, tie *t) {
    qv__end_timer(qv__loop_of(w), CONTAINER_OF(t, timer, tie));
}

timer *qv__tied_timer(const tie *t) {
    return t->end == end_with_owner ? CONTAINER_OF(t, timer, tie) : NULL;
}

void qv__close_timers(event_loop *l) {
    EACH_IN_SLAB(timer, t, &l->timers) qv__end_timer(l, t);
}

static void set_next_repeat(event_loop *l, timer *t) {
    nanos last = t->entry.deadline;
    qv__timer_changed(l, t);
    if (UNLIKELY(l->streak >= QV_TIMER_CATCH_UP) && qv__skips_to_present(l, t->every))
        last += (qv__entry_time_at(&t->entry, qv__turn_end(l)) - last) / t->every * t->every;
    qv__set_deadline(l, &t->entry, qv__time_add(last, t->every));
}

static void make_change(qv_world *w, const timer *t) {
    const pending_event *p = &t->event;
    if (t->action == QV_TIMER_TWEEN) {
        qv__loop_of(w)->tween_ops->finish(w, t);
        return;
    }
    qv_status status = t->action == QV_TIMER_SET ? qv_set_value(w, p->target, p->type, p->value)
                       : t->action == QV_TIMER_REMOVE ? qv_remove_value(w, p->target, p->type)
                                                      : qv_despawn(w, p->target);
    if (status == QV_NO_MEMORY)
        qv__dropped(w, status, "a timed", p->type ? p->type->name : "despawn");
}

/* A timed change has no function to be named after. */
static label label_of(const timer *t) {
    static const char *const names[] = {NULL, "qv_set_after", "qv_remove_after", "qv_despawn_after",
                                        "qv_tween"};
    return (label){.name = names[t->action], .site = t->site};
}

static void call_back(qv_world *w, timer *t, bool is_outside) {
    nested_scope outer = qv__scope_begin_callback(w, label_of(t));
    trace_span run = qv__trace_begin(
        w, (trace_event){.kind = TRACED_TIMER, .label = label_of(t), .entity = t->event.target});
    outside_scope outside = qv__outside_begin(w, is_outside);
    if (t->run) {
        t->run(w, &(qv_timer_call){{qv__slab_id(&t->item)}, t->event.target}, t->user);
    } else {
        make_change(w, t);
    }
    qv__outside_end(w, outside);
    qv__trace_end(w, run);
    qv__scope_end(w, outer);
}

static ALWAYS_INLINE void do_action(qv_world *w, timer *t, bool is_outside) {
    if (t->run || t->action != QV_TIMER_SEND) {
        call_back(w, t, is_outside);
    } else {
        outside_scope outside = qv__outside_begin(w, is_outside);
        qv__pending_event_send(w, &t->event, "a delayed");
        qv__outside_end(w, outside);
    }
}

void qv__do_action(qv_world *w, timer *t, bool is_outside) { do_action(w, t, is_outside); }

static void run_timer(event_loop *l, timer *t) {
    if (t->every) set_next_repeat(l, t);
    t->running = true;
    qv__enter(l->world);
    qv__recall_reason(l->world, t);
    do_action(l->world, t, l->fires_late);
    qv__use_reason(l->world, 0);
    qv__loop_end_tree(l);
    t->running = false;
}

static void fire(event_loop *l, schedule_entry *a) {
    timer *t = CONTAINER_OF(a, timer, entry);
    if (t->event.target == QV_NONE || qv_alive(l->world, t->event.target)) run_timer(l, t);
    if (!t->ended && a->index != ENTRY_UNSET) return;
    qv__enter(l->world);
    qv__end_timer(l, t);
    qv__loop_end_tree(l);
}

static qv_status check(qv_world *w, const qv_timer_desc *desc) {
    const char *fault = qv__delay_fault(desc->after);
    if (fault) return qv__mistake(w, "qv_timer_start: .after %s", fault);
    fault = qv__delay_fault(desc->every);
    if (fault) return qv__mistake(w, "qv_timer_start: .every %s", fault);
    int changes = !!desc->set.type + !!desc->remove + desc->despawn;
    if (changes + !!desc->run + !!desc->event.type != 1) {
        return qv__mistake(
            w, "qv_timer_start: give either .run or .event, or one of .set, .remove and .despawn");
    }
    if (LIKELY(!changes)) return QV_OK;
    if (!desc->target) return qv__mistake(w, "qv_timer_start: a timed change needs a .target");
    if (!desc->despawn || desc->target != QV_WORLD) return QV_OK;
    return qv__mistake(w, "qv_timer_start: the world's own entity cannot be despawned");
}

static qv_status replace_earlier_removal(event_loop *l, timer *t, const qv_type *type) {
    map_key key = qv__key(type, t->event.target);
    if (!qv__log_map_entry(l->world, &l->removals, key)) return QV_NO_MEMORY;
    map_value *latest = qv__map_ensure(&l->removals, &l->allocator, key);
    if (!latest) return QV_NO_MEMORY;
    timer *earlier = latest->pointer;
    latest->pointer = t;
    t->event.type = type;
    if (earlier) qv__end_timer(l, earlier);
    return QV_OK;
}

qv_status qv__tie_change(qv_world *w, timer *t, const qv_owner *owner, const qv_type *component) {
    qv_owner own = {.kind = QV_OWNER_COMPONENT, .id = t->event.target, .type = component};
    bool goes_with_component = component && !owner->kind && component->role != QV_ROLE_STATE;
    if (goes_with_component && qv__tie(w, &t->tie, end_with_owner, &own) == QV_OK) return QV_OK;
    return qv__pending_event_tie(w, &t->event, &t->tie, end_with_owner, owner);
}

static NOINLINE qv_status hold_change(event_loop *l, timer *t, const qv_timer_desc *desc) {
    qv_world *w = l->world;
    const qv_type *type = desc->remove ? desc->remove : desc->set.type;
    t->action = desc->despawn ? QV_TIMER_DESPAWN : desc->remove ? QV_TIMER_REMOVE : QV_TIMER_SET;
    type_record *r = NULL;
    qv_status status =
        type ? qv__record_for(w, type, TRAITS_OF_UNWRITABLE, "qv_timer_start", &r) : QV_OK;
    if (!status) status = qv__tie_change(w, t, &desc->owner, desc->remove);
    if (status || desc->despawn) return status;
    if (!desc->remove) return qv__pending_value_fill(w, &t->event, r, desc->set.data);
    return replace_earlier_removal(l, t, type);
}

static ALWAYS_INLINE qv_status new_timer(event_loop *l, const qv_timer_desc *desc, provenance made,
                                         timer **out) {
    loop_clock *c = qv__find_clock(l, desc->clock);
    if (UNLIKELY(!c)) return QV_STALE;
    timer *t = *out = qv__slab_take(&l->timers, &l->allocator);
    if (!t) return QV_NO_MEMORY;
    if (l->timers.first_free) qv__slab_prefetch(&l->timers, l->timers.first_free - 1);
    t->tie = (tie){.end = end_with_owner};
    bool has_entry = qv__add_entry(l, &t->entry, c);
    if (!has_entry || qv__log_new(l->world, &t->tie)) {
        if (has_entry) qv__remove_entry(l, &t->entry);
        qv__slab_give_back(&l->timers, &t->item);
        return QV_NO_MEMORY;
    }
    t->running = t->ended = false;
    t->made = made;
    t->action = QV_TIMER_SEND;
    t->release = NULL;
    t->user = desc->user;
    t->event = (pending_event){.target = desc->target};
    t->entry.fire = fire;
    t->entry.is_timer = true;
    t->entry.is_late = made.is_late;
    t->every = qv__to_nanos(desc->every);
    t->run = desc->run;
    t->site = desc->site;
    qv__set_subject(l, &t->entry, desc->target, &desc->owner);
    qv__item_changed(qv__store(l->world), ITEM_NEW_TIMER, t,
                     qv__slot(desc->owner.kind ? desc->owner.id : desc->target));
    return QV_OK;
}

qv_status qv__new_timer(event_loop *l, const qv_timer_desc *desc, provenance made, timer **out) {
    return new_timer(l, desc, made, out);
}

/* One that a save would hold is recorded, and so is not late. */
static NOINLINE qv_status admit(qv_world *w, provenance *made, const qv_timer_desc *desc) {
    qv_timer_action action = desc->despawn    ? QV_TIMER_DESPAWN
                             : desc->remove   ? QV_TIMER_REMOVE
                             : desc->set.type ? QV_TIMER_SET
                                              : QV_TIMER_SEND;
    qv_value value = desc->event.type ? desc->event : desc->set;
    if (desc->remove) value.type = desc->remove;
    if (desc->run || qv__is_transient(*made) || qv__is_unrecorded(w, value.type)) return QV_OK;
    made->is_late = false;
    qv_input in = qv__input_of_timer(QV_INPUT_TIMER, action, desc->target, value);
    in.after = desc->after;
    in.every = desc->every;
    in.owner = desc->owner;
    in.clock = desc->clock;
    return qv__admit_slowly(w, &in);
}

qv_status qv__start_timer(event_loop *l, const qv_timer_desc *desc, uint64_t *id) {
    qv_world *w = l->world;
    qv_status status = check(w, desc);
    provenance made = qv__provenance(w, desc->transient, &desc->owner);
    if (!status && UNLIKELY(made.is_late)) status = admit(w, &made, desc);
    timer *t;
    if (!status) status = new_timer(l, desc, made, &t);
    if (status) return status;

    status = LIKELY(desc->run || desc->event.type)
                 ? qv__pending_event_tie(w, &t->event, &t->tie, end_with_owner, &desc->owner)
                 : hold_change(l, t, desc);
    if (!status && desc->event.type)
        status = qv__pending_event_fill(w, &t->event, desc->event, "qv_timer_start");
    if (status) {
        qv__end_timer(l, t);
        return status;
    }
    t->release = desc->release;
    qv__remember_reason(w, t);
    qv__set_delay(l, &t->entry, desc->after > 0 ? qv__to_nanos(desc->after) : t->every);
    *id = qv__slab_id(&t->item);
    return QV_OK;
}

void qv__timer_let_go(qv_world *w, qv_timer handle) {
    timer *t = qv__find_timer(w, handle);
    if (!t) return;
    qv_release_fn *release = t->release;
    void *user = t->user;
    t->release = NULL;
    t->user = NULL;
    qv__release(w, release, user);
}

void qv__set_timer_type(event_loop *l, timer *t, const qv_type *type) {
    bool is_listed = t->action == QV_TIMER_REMOVE && !t->ended;
    if (is_listed) forget_removal(l, t);
    t->event.type = type;
    if (is_listed) replace_earlier_removal(l, t, type);
}
