#include "loop/clock.h"

#include <math.h>
#include <uv.h>

static nanos read_source(const world_clock *c) {
    return c->manual || c->is_stopped ? c->manual_source : (nanos)uv_hrtime();
}

static nanos advanced(nanos time, nanos passed) {
    return passed < END_OF_TIME - time ? time + passed : END_OF_TIME;
}

static moment read_at(const world_clock *c, nanos source) {
    nanos passed = source - c->source_at_change;
    nanos scaled = c->paused       ? 0
                   : c->scale == 1 ? passed
                                   : qv__time_from((double)passed * c->scale);
    return (moment){advanced(c->at_change.main, scaled), advanced(c->at_change.real, passed)};
}

moment qv__clock_read(const world_clock *c) { return read_at(c, read_source(c)); }

void qv__clock_rebase(world_clock *c, moment time) {
    c->source_at_change = read_source(c);
    c->at_change = time;
}

void qv__clock_stop(world_clock *c, bool is_stopped) {
    if (c->manual || c->is_stopped == is_stopped) return;
    nanos now = (nanos)uv_hrtime();
    if (!is_stopped) c->source_at_change += now - c->manual_source;
    c->manual_source = now;
    c->is_stopped = is_stopped;
}

nanos qv__clock_wait(const world_clock *c, moment deadline) {
    if (deadline.main > END_OF_TIME && deadline.real > END_OF_TIME) return NANOS_NEVER;
    moment now = qv__clock_read(c);
    if (deadline.main <= now.main || deadline.real <= now.real) return 0;
    nanos wait = deadline.real > END_OF_TIME ? NANOS_NEVER : deadline.real - now.real;
    if (deadline.main > END_OF_TIME || c->paused || c->scale == 0) return wait;
    nanos left = deadline.main - now.main;
    if (c->scale != 1) left = qv__time_from(ceil((double)left / c->scale));
    return left < wait ? left : wait;
}
