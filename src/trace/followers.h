/* A follower is a debugger that hears of each record as it is added; see internal_debug.h. */
#ifndef QV_TRACE_FOLLOWERS_H
#define QV_TRACE_FOLLOWERS_H

#include "trace/recorder.h"

void qv__tell_followers(qv_world *w, const trace_event *s, uint64_t id);
void qv__tell_followers_of_drop(const recorder *r, uint64_t first);
void qv__let_followers_rest(qv_world *w, rest_point point);

/* For a run that has ended. */
void qv__count_cost(recorder *r, const trace_record *run);

#endif
