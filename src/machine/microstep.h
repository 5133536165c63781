/* A microstep takes some transitions together, as W3C SCXML does: all their exits, in reverse
 * document order, then their actions, and then all their enters. A *move* is one of them, or what a
 * call such as a change does in place of one. */
#ifndef QV_MACHINE_MICROSTEP_H
#define QV_MACHINE_MICROSTEP_H

#include "machine/configuration.h"

typedef struct machine_move {
    const chart_transition *by; /* NULL for a call */
    const chart_state *to;      /* NULL if it exits and enters nothing */
    const chart_state *domain;  /* the state below which it does */
    const uint8_t *leaves;      /* if set, it goes to these, and not to `to` */
    micros age;                 /* how long ago it was due */
    const chart_state *from;    /* the first leaf that it left */
    uint32_t lane;              /* which puts moves in order */
} machine_move;

/* The machine's leaves change all at once, between the exits and the enters. So the states of the
 * moves' domains that come after `edge` have been left already, or have yet to be entered. */
typedef struct microstep {
    const machine_move *moves;
    uint32_t count;
    const chart_state *edge; /* NULL comes before them all */
} microstep;

/* What a microstep does besides: to the history, and to `previous` and `changed`. */
enum { PUSH = 1, PUSH_IF_NEW = 2, ANNOUNCE = 4, AS_CHANGE = PUSH | ANNOUNCE };

/* The moves are in document order, and no two domains overlap. The first is for a chart with one
 * lane, which has one move at a time. */
void qv__take_move(qv_machine *m, machine_move *move, unsigned how);
void qv__take_moves(qv_machine *m, machine_move *moves, uint32_t count, unsigned how);

/* Leaves an enabled machine disabled. */
void qv__exit_all_states(qv_machine *m);

/* Whether the state is active as a callback sees it, which may be in the middle of a microstep. */
bool qv__has_entered(const qv_machine *m, const chart_state *n);

static inline void qv__call_part(qv_machine *m, const chart_part *p, qv_state_fn *fn) {
    if (!fn) return;
    m->runner->part = p;
    fn(m, m->data, p->does.user);
    m->runner->part = NULL;
}

void qv__call_traced_part(qv_machine *m, const chart_part *p, qv_state_fn *fn, qv_callback_ which);

/* The same for an enter, an update or an exit, which a trace shows. */
static ALWAYS_INLINE void qv__run_part(qv_machine *m, const chart_part *p, qv_state_fn *fn,
                                       qv_callback_ which) {
    if (fn && UNLIKELY(m->runner->is_traced)) {
        qv__call_traced_part(m, p, fn, which);
    } else {
        qv__call_part(m, p, fn);
    }
}

#endif
