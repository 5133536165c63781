/* Making a timer, a tick or a clock stand still, and go on again. */
#include "loop/timer.h"

void qv__hold(event_loop *l, schedule_entry *a, unsigned reason, bool holds) {
    if (!qv__log_deadline(l->world, a)) return;
    bool was_held = a->holds, was_set = a->index != ENTRY_UNSET;
    a->holds = (uint8_t)(holds ? a->holds | reason : a->holds & ~reason);
    if (was_held == (a->holds != 0)) return;
    qv__now(l);
    a->lag = qv__clock_time_at(a->clock, qv__present(l)) - a->lag;
    qv__wake_tweens(l);
    qv__rearm_before_waiting(l);
    if (!a->fire) {
        qv__reschedule_clock(l, CONTAINER_OF(a, loop_clock, entry));
    } else if (was_set) {
        qv__unset(l, a);
        qv__resume_at(l, a, a->deadline);
    }
    qv__arm_if_stale(l);
}
