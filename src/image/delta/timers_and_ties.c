/* The rows of timers and ties. Neither knows its owner, so each is found among its owner's ties. */
#include "image/delta/tracker.h"
#include "loop/timer.h"

typedef struct timer_job {
    delta_job *job;
    const extra_list *of_crowds;
    const timer *timer; /* that is being told */
    bool is_told;
} timer_job;

static void note_timer(delta_job *j, const timer *t) {
    qv__check_memory(j->delta, qv__note_in(j->tracker, &j->tracker->timers, t->item.index + 1));
}

void qv__note_every_timer(delta_job *j, bool only_of_ended_clocks) {
    EACH_IN_SLAB(const timer, t, &qv__loop_of(j->tracker->world)->timers) {
        if (!t->run && !t->made.marked && (!only_of_ended_clocks || t->entry.clock->ended))
            note_timer(j, t);
    }
}

void qv__note_timers_of_extras(delta_job *j, const extra_list *extras) {
    for (uint32_t i = 0; i < extras->timer_count; i++) {
        const timer *t = qv__find_timer(extras->world, extras->items[extras->timers[i]].it.timer);
        if (t) note_timer(j, t);
    }
}

/* A fact has the main clock's time plus what is left, which holds only for that moment. */
static qv_status add_timer_fact(const qv_fact *given, void *user) {
    timer_job *k = user;
    qv_world *w = k->job->tracker->world;
    const timer *t = k->timer;
    qv_fact f = *given;
    if (f.exact_time != NANOS_NEVER) {
        nanos shown = t->entry.holds ? 0 : qv__time_of_clock(w, f.clock, false);
        f.exact_time = qv__time_shift(f.exact_time, shown - qv__time_shown(w));
    }
    qv__add_type_of_fact(k->job, f.value.type);
    qv__add_row(k->job->delta, (delta_row){ROW_TIMER, .stands_still = t->entry.holds,
                                           .number = t->item.index, .serial = t->entry.order});
    k->is_told = true;
    return qv__add_fact_to_row(k->job->delta, &f);
}

static void add_timer(timer_job *k, timer *t, qv_owner owner) {
    delta_job *j = k->job;
    subset v = j->all;
    v.tell = add_timer_fact;
    v.user = k;
    v.extras = t->run ? k->of_crowds : &j->tracker->extras;
    k->timer = t;
    k->is_told = false;
    qv__keep_status(j->delta, qv__describe_timer(&v, t, owner));
    if (!k->is_told) return;
    qv__bit_set_remove(&j->tracker->timers, t->item.index + 1);
    qv__check_memory(j->delta,
                     qv__note_in(j->tracker, &j->tracker->told_timers, t->item.index + 1));
}

/* A new tie is newer than all the others of its owner. One that is told again keeps its serial. */
static void add_tie(delta_job *j, const tie *it, const qv_owner *owner) {
    change_tracker *t = j->tracker;
    qv_entity e = qv__tied_entity(it);
    if (!qv__subset_covers(&j->all, e)) return;
    map_value *serial = qv__map_ensure(&t->told_ties, &t->allocator, qv__key(it, 0));
    if (!qv__check_memory(j->delta, serial) || (serial->number && !j->has_new_version)) return;
    if (!serial->number) serial->number = ++t->tie_serial;
    qv__add_row(j->delta, (delta_row){ROW_TIE, .serial = serial->number});
    qv__add_fact_to_row(j->delta, &(qv_fact){QV_FACT_TIE, .entity = e, .owner = *owner});
}

static qv_status on_tie(const subset *v, const tie *it, const qv_owner *owner, void *user) {
    timer_job *k = user;
    change_tracker *t = k->job->tracker;
    timer *tied = qv__tied_timer(it);
    if (!tied) {
        add_tie(k->job, it, owner);
    } else if (qv__bit_set_has(&t->timers, tied->item.index + 1)) {
        qv__check_memory(k->job->delta,
                         qv__note_timer_owner(t, tied->item.index, qv__slot(owner->id)));
        add_timer(k, tied, *owner);
    }
    return k->job->delta->status;
}

/* The ties are told again with a new version, as a scope's patterns name its state's fields. Those
 * whose owners are of a type that is no longer followed are not found again. */
static void add_owned(timer_job *k) {
    delta_job *j = k->job;
    change_tracker *t = j->tracker;
    for (uint32_t i = 0; j->has_new_version && i < t->told_ties.count; i++) {
        uint64_t serial = qv__map_at(&t->told_ties, i)->number;
        qv__add_row(j->delta, (delta_row){ROW_TIE, .is_gone = true, .serial = serial});
    }
    if (j->has_new_version) {
        qv__keep_status(j->delta, qv__visit_ties(&j->all, on_tie, k));
        return;
    }
    EACH_IN_BIT_SET(slot, &t->owners) {
        if (qv__listed_id(t->world, slot))
            qv__keep_status(j->delta, qv__visit_ties_of(&j->all, slot, on_tie, k));
    }
}

void qv__add_timers_and_ties(delta_job *j, const extra_list *of_crowds) {
    change_tracker *t = j->tracker;
    const slab *all = &qv__loop_of(t->world)->timers;
    timer_job k = {.job = j, .of_crowds = of_crowds};
    for (uint32_t i = 0; i < t->ended_tie_count; i++)
        qv__add_row(j->delta, (delta_row){ROW_TIE, .is_gone = true, .serial = t->ended_ties[i]});
    t->ended_tie_count = 0;

    EACH_IN_BIT_SET(number, &t->timers) {
        timer *it = number <= all->count ? qv__slab_at(all, number - 1) : NULL;
        if (!it || it->made.marked) continue;
        if (!it->tie.link.link) {
            add_timer(&k, it, (qv_owner){0});
        } else if (!it->run && !j->has_new_version && number <= t->timer_owner_capacity) {
            uint32_t owner = t->timer_owners[number - 1];
            if (owner && owner < qv__entities(t->world)->count)
                qv__check_memory(j->delta, qv__note_in(t, &t->owners, owner));
        }
    }
    add_owned(&k);
    EACH_IN_BIT_SET(number, &t->timers) {
        if (!qv__bit_set_has(&t->told_timers, number)) continue;
        qv__bit_set_remove(&t->told_timers, number);
        qv__add_row(j->delta, (delta_row){ROW_TIMER, .is_gone = true, .number = number - 1});
    }
    qv__bit_set_clear(&t->timers);
    qv__bit_set_clear(&t->owners);
}
