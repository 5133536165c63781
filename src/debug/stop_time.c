/* What a debugger needs of the loop. */
#include "internal_debug.h"
#include "loop/tick.h"
#include "loop/timer.h"

void qv__stop_time(qv_world *w, bool is_stopped) {
    event_loop *l = qv__loop_of(w);
    if (l) qv__clock_stop(&l->clock, is_stopped);
}

bool qv__has_ticks(const qv_world *w) {
    const event_loop *l = qv__loop_of(w);
    if (!l) return false;
    EACH_IN_SLAB(const tick, t, &l->ticks) {
        if (!t->ended && !t->made.marked) return true;
    }
    return false;
}
