#include "loop/disabling.h"

#include "loop/tick.h"
#include "loop/timer.h"
#include "store/disabling.h"

void qv__visit_entries(event_loop *l, entry_fn *visit, const void *user) {
    EACH_IN_SLAB(timer, t, &l->timers) visit(l, &t->entry, user);
    EACH_IN_SLAB(tick, t, &l->ticks) visit(l, &t->entry, user);
    EACH_CLOCK(c, l) visit(l, &c->entry, user);
}

/* An entry that finds no memory is left out, so from then on all are searched. */
static void add_to_index(event_loop *l, schedule_entry *a, const void *unused) {
    if (!a->subject) return;
    chain **first = TABLE_ENSURE(&l->by_subject, &l->allocator, chain *, a->subject);
    a->of_subject = (chain){0};
    if (first) qv__chain_push(first, &a->of_subject);
    l->index_has_gaps |= !first;
}

void qv__index_subject(event_loop *l, schedule_entry *a, qv_entity subject) {
    if (!qv__entity_alive(qv__entities(l->world), subject)) a->subject = 0;
    add_to_index(l, a, NULL);
    if (a->subject && qv__is_disabled(qv__store(l->world), a->subject))
        qv__hold(l, a, HELD_BY_DISABLING, true);
}

void qv__clear_subject(event_loop *l, schedule_entry *a) {
    if (l->has_disabled && a->subject) qv__chain_remove(&a->of_subject);
    a->subject = 0;
    qv__hold(l, a, HELD_BY_DISABLING, false);
}

typedef struct switching {
    uint32_t subject;
    bool enabled;
} switching;

static void hold_if_subject(event_loop *l, schedule_entry *a, const void *user) {
    const switching *s = user;
    if (a->subject != s->subject) return;
    qv__hold(l, a, HELD_BY_DISABLING, !s->enabled);
    if (a->is_timer) qv__timer_changed(l, CONTAINER_OF(a, timer, entry));
}

void qv__hold_entries_of(qv_world *w, uint32_t slot) {
    event_loop *l = qv__loop_of(w);
    const switching s = {slot, !qv__is_disabled(qv__store(w), slot)};
    if (!l->has_disabled) qv__visit_entries(l, add_to_index, NULL);
    l->has_disabled = true;
    if (l->index_has_gaps) {
        qv__visit_entries(l, hold_if_subject, &s);
        return;
    }
    chain *const *first = TABLE_FIND(&l->by_subject, chain *, s.subject);
    for (chain *link = first ? *first : NULL; link; link = link->next)
        hold_if_subject(l, CONTAINER_OF(link, schedule_entry, of_subject), &s);
}
