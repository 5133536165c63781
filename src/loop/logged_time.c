/* The change log's entries for deadlines and clocks. Time stands still during an attempt, so
 * putting back the numbers puts back the schedule. */
#include "loop/tween.h"

static void undo_deadline(qv_world *w, void *entry) {
    const logged_deadline *logged = entry;
    event_loop *l = qv__loop_of(w);
    schedule_entry *a = logged->place;
    if (a->fire) qv__unset(l, a);
    a->holds = logged->was.holds;
    a->lag = logged->was.lag;
    a->deadline = logged->was.deadline;
    a->streak = logged->was.streak;
    if (!a->fire) {
        qv__reschedule_clock(l, CONTAINER_OF(a, loop_clock, entry));
    } else if (logged->was.index == ENTRY_DEFERRED) {
        qv__schedule_defer(&l->deferred, a);
    } else if (logged->was.index != ENTRY_UNSET) {
        qv__put_in_schedule(l, a);
    }
    qv__arm_if_stale(l);
}

const log_kind qv__deadline_entry = {.undo = undo_deadline};

bool qv__log_deadline_slowly(qv_world *w, schedule_entry *a) {
    logged_deadline *logged = LOG_ENTRY(w, logged_deadline, &qv__deadline_entry);
    if (!logged) return false;
    *logged = (logged_deadline){logged->entry, a, .was = *a};
    const timer *t = a->fire && a->is_timer ? CONTAINER_OF(a, timer, entry) : NULL;
    if (t) logged->period = qv__period_of(t);
    if (!a->fire) logged->scale = CONTAINER_OF(a, loop_clock, entry)->scale;
    return true;
}

/* Its entry is put back last, and so is scheduled by the old scale. */
bool qv__log_scale(qv_world *w, loop_clock *c) {
    return qv__log_deadline(w, &c->entry) && LOG_BYTES(w, c->scale) &&
           LOG_BYTES(w, c->changed_at) && LOG_BYTES(w, c->time_at_change);
}

static void arm_again(qv_world *w, void *entry) { qv__arm(qv__loop_of(w)); }

bool qv__log_main_clock(event_loop *l) {
    static const log_kind kind = {.undo = arm_again};
    qv_world *w = l->world;
    return !qv__is_logging(w) || (LOG_ENTRY(w, log_entry, &kind) && LOG_BYTES(w, l->clock) &&
                                  LOG_BYTES(w, l->turn_start) && LOG_BYTES(w, l->turn_end));
}
