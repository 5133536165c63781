/* What single machines and crowds share in the change log. A machine that has a world is logged
 * whole before each call on it. A runner can be freed while the log has entries for it, so it lists
 * them, and they do nothing once it has gone. */
#ifndef QV_MACHINE_LOGGED_MACHINES_H
#define QV_MACHINE_LOGGED_MACHINES_H

#include "executor/attempt.h"
#include "machine/deferred.h"

/* Gives an entry of `size` bytes, which begins with a runner_entry and is otherwise zeroed. If it
 * gives NULL, the change must not be made. The kind's `free` must call the second. */
void *qv__log_for_runner(runner *r, const log_kind *kind, size_t size);
void qv__free_runner_entry(qv_world *w, void *entry);

/* Whether the log is open, and has been opened again since the outermost call on the runner began.
 */
static inline bool qv__is_newly_logged(const runner *r) {
    const qv_world *w = r->env.world;
    return w && qv__is_logging(w) && !(r->busy && r->log_depth == qv__store(w)->log.depth);
}

/* For a change that the interpreter does not make. Gives false if it must not be made. */
static inline bool qv__log_direct_change(qv_machine *m) {
    const runner *r = m->runner;
    if (!r->env.world || !qv__is_logging(r->env.world) || m->ended) return true;
    return (r->running == m && !qv__is_newly_logged(r)) || r->kind->log(m);
}

/* Refuses a call that could be neither logged nor left in place, as while a trial is dropped. */
qv_status qv__check_loggable(const runner *r);

/* A runner's own numbers, and how far its queues reach. */
typedef struct runner_mark {
    double dt, saved_dt;
    micros tick, slack;
    uint64_t saved_updates, capped;
    uint32_t queued, raised;
} runner_mark;

runner_mark qv__mark_runner(const runner *r);
void qv__return_to_mark(runner *r, const runner_mark *mark);

/* The start of a machine's entry. */
typedef struct logged_machine {
    runner_entry base;
    qv_machine was; /* its storage and its jump are copies */
    uint8_t jump;
    size_t storage_size;
    uint32_t deferred_count;
    deferred_event **deferred; /* it holds these, and the copy of the storage lists none */
    deferred_event *unwanted;  /* that were deferred in what has been dropped */
} logged_machine;

/* The first `size` bytes of the entry are its kind's, whose `free` is the second function. */
void *qv__log_machine(const qv_machine *m, const log_kind *kind, size_t size, size_t storage_size);
void qv__free_logged_machine(qv_world *w, void *entry);

/* The two halves of an undo. The machine may be moved between them. */
void qv__withdraw_deferred(logged_machine *logged, const qv_machine *m);
void qv__put_storage_back(logged_machine *logged, const qv_machine *m);

/* Whether the machine's states, times and events are as they were. */
bool qv__is_as_logged(const logged_machine *logged, const qv_machine *m);

#endif
