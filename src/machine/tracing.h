/* What a trace is told of machines: each move, and each run of a chart's callback, at the line of
 * the program that gave it. These are for a runner that `is_traced`. */
#ifndef QV_MACHINE_TRACING_H
#define QV_MACHINE_TRACING_H

#include "machine/configuration.h"

/* What its moves and callbacks are traced under: its crowd's name, or else its chart's. */
const char *qv__traced_name(const runner *r);

/* What tells the moves of its first region from other machines'. The next region's is one more. */
uint64_t qv__region_key(const runner *r);

/* The site of the whole machine, or NULL. */
const char *qv__machine_site(const runner *r);

/* The site of one of its callbacks or transitions, as well as it is known. */
const char *qv__callback_site(const runner *r, void *user, qv_callback_ which);

/* Begins the run of a callback, such as "Door.open enter". `n` may be NULL. */
trace_span qv__trace_callback(const runner *r, qv_entity e, const chart_state *n, void *user,
                              qv_callback_ which);

/* The same for a part's. */
trace_span qv__trace_part(const runner *r, qv_entity e, const chart_part *p, qv_callback_ which);

/* Begins a move. Any of the three may be NULL. */
trace_span qv__trace_move(const qv_machine *m, const chart_state *from, const chart_state *to,
                          const chart_transition *by);

/* For a member that a load, an undo or a reload has put in its states. */
void qv__trace_placing(const qv_machine *m);

#endif
