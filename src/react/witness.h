/* What a recorder is told. Each thing seen gets an id, and names the id of its cause. */
#ifndef QV_REACT_WITNESS_H
#define QV_REACT_WITNESS_H

#include "react/world.h"

/* These follow the kinds of notice. Those from SEEN_OBSERVER on are runs. */
enum {
    SEEN_SIGNAL = NOTICE_KINDS,
    SEEN_MACHINE,
    SEEN_TROUBLE,
    SEEN_OBSERVER,
    SEEN_HOOK,
    SEEN_EFFECT,
    SEEN_TIMER,
    SEEN_SYSTEM,
    SEEN_KINDS
};

/* The notices that are made for a witness even if no observer listens. */
#define WITNESSED_KINDS                                                                            \
    (KIND_BIT(QV_ADD) | KIND_BIT(QV_CHANGE) | KIND_BIT(QV_EMIT) | KIND_BIT(QV_DYING))

typedef struct sighting {
    unsigned kind;
    uint64_t cause;
    label label;
    qv_entity entity;
    const subject *subject;
    const void *before, *after; /* strings, if there is no subject */
} sighting;

/* None of these fails, or runs users' code. */
typedef struct witness {
    uint64_t (*see)(qv_world *w, const sighting *s);

    /* The first sets the task's entry. `in_place` means that, in this tree, none of the program's
     * code has run unseen. */
    void (*see_notice)(qv_world *w, task *t);
    void (*run_observer)(qv_world *w, task *t, observer *o, bool in_place);

    void (*end_run)(qv_world *w, uint64_t run);

    /* For work that is done later: keeps the present reason under a key, and gives it back. */
    void (*remember)(qv_world *w, const void *key);
    uint64_t (*recall)(qv_world *w, const void *key);
} witness;

/* Starts a recorder if QUIVER_TRACE asks for one. */
void qv__trace_from_environment(qv_world *w);

static inline void qv__update_heard_anyway(qv_world *w) {
    qv__cancel_encore(w);
    w->heard_anyway = w->any.heard | (w->witness ? WITNESSED_KINDS : 0);
}

static inline void qv__remember_reason(qv_world *w, const void *key) {
    if (UNLIKELY(w->witness)) w->witness->remember(w, key);
}

static inline void qv__recall_reason(qv_world *w, const void *key) {
    if (UNLIKELY(w->witness)) w->reason = w->witness->recall(w, key);
}

/* What happens between these two is caused by what was seen. */
typedef struct witnessing {
    uint64_t id, outer;
} witnessing;

static inline witnessing qv__witness_see(qv_world *w, sighting *s) {
    if (!s->cause) s->cause = w->reason;
    witnessing begun = {w->witness->see(w, s), w->reason};
    w->reason = begun.id;
    return begun;
}

/* A macro, so that the sighting is not worked out when there is no witness. */
#define qv__witness_begin(w, ...)                                                                  \
    (UNLIKELY((w)->witness) ? qv__witness_see(w, &__VA_ARGS__) : (witnessing){0})

static ALWAYS_INLINE void qv__witness_end(qv_world *w, witnessing begun) {
    if (LIKELY(!begun.id)) return;
    if (w->witness) w->witness->end_run(w, begun.id);
    w->reason = begun.outer;
}

/* A write is seen as it is stored, so that it can be the cause of the hooks and effects that it
 * sets off. This does the work of qv__touch too. */
static inline void qv__witness_write(qv_world *w, task *write) {
    uint64_t outer = w->reason;
    if (UNLIKELY(w->witness)) {
        w->witness->see_notice(w, write);
        write->flags |= TASK_SEEN;
        w->reason = write->entry;
    }
    qv__touch(w, write->subject, qv__slot(write->notice.entity));
    w->reason = outer;
}

#endif
