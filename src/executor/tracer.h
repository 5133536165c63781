/* A tracer is told of everything that happens in a world, so that it can record it. Each event gets
 * an id, and names the id of its cause. */
#ifndef QV_EXECUTOR_TRACER_H
#define QV_EXECUTOR_TRACER_H

#include "executor/recursion_limit.h"
#include "executor/type_record.h"

/* These follow the kinds of notice. Those from TRACED_OBSERVER on are runs. */
enum {
    TRACED_SIGNAL = NOTICE_KINDS,
    TRACED_DERIVED,
    TRACED_MACHINE,
    TRACED_QUIET,
    TRACED_TROUBLE,
    TRACED_ERROR,
    TRACED_DROP,
    TRACED_OBSERVER,
    TRACED_HOOK,
    TRACED_EFFECT,
    TRACED_TIMER,
    TRACED_SYSTEM,
    TRACED_STATE,
    TRACED_TRIAL,
    TRACED_LOAD,
    TRACED_INSPECTOR,
    TRACED_KINDS
};

/* The notices that are made for a tracer even if nobody listens. */
#define ALWAYS_TRACED                                                                              \
    (KIND_BIT(QV_ADD) | KIND_BIT(QV_CHANGE) | KIND_BIT(QV_EMIT) | KIND_BIT(QV_DYING) |             \
     KIND_BIT(QV_LINK) | KIND_BIT(QV_RELINK))

typedef struct trace_event {
    unsigned kind;
    uint64_t cause;
    label label;
    qv_entity entity;
    const type_record *record;
    const void *before, *after; /* strings, if there is no record */
    uint64_t target;            /* a link's; a signal's id; or what tells a machine's region */
} trace_event;

/* Outside code has no event to be its cause, so it has a *place*: this bit, and a number for the
 * line that made the call. */
#define PLACE_BIT (UINT64_C(1) << 63)

/* A moment at which the world is at rest, though its caller may have more to do. */
typedef enum rest_point { AFTER_TREE, AFTER_TICK } rest_point;

/* None of these fails, or runs users' code other than the listener. */
typedef struct tracer {
    uint64_t (*add)(qv_world *w, const trace_event *event);
    uint64_t (*add_notice)(qv_world *w, const task *t);
    void (*run_listener)(qv_world *w, const task *t, const listener *l);
    void (*end_run)(qv_world *w, uint64_t run);

    /* A quiet query has one event for each column. This makes that the cause of one row's value. */
    void (*add_row)(qv_world *w, const trace_event *row, uint64_t of_column);
    void (*drop)(qv_world *w, uint64_t first); /* all from that id on has been taken back */

    /* For work that is done later: keeps the present reason under a key, and gives it back. */
    void (*remember)(qv_world *w, const void *key);
    uint64_t (*recall)(qv_world *w, const void *key);

    uint64_t (*place)(qv_world *w, const char *site);

    /* A debugger may stop the world here, and make root calls. The world is pinned. The first point
     * comes only for a tree that needs cleanup. */
    void (*rest)(qv_world *w, rest_point point);
} tracer;

static ALWAYS_INLINE bool qv__is_traced(const qv_world *w) {
    return UNLIKELY(qv__executor(w)->tracer);
}

/* It may be NULL. */
static inline void qv__use_tracer(qv_world *w, const tracer *t) {
    qv__executor(w)->tracer = t;
    qv__executor(w)->is_traced = t != NULL;
    qv__executor(w)->bottom.reason = 0;
    qv__update_safe_levels(w);
    if (qv__depth(w)) qv__executor(w)->pending |= PENDING_CONTEXT;
}

/* The id of the cause of what happens now. */
static inline uint64_t qv__reason(const qv_world *w) { return qv__executor(w)->reason; }
static inline void qv__use_reason(qv_world *w, uint64_t id) { qv__executor(w)->reason = id; }

static inline bool qv__is_event(uint64_t reason) { return reason && !(reason & PLACE_BIT); }

/* Whether a call that is made now has no cause but its own line. */
static ALWAYS_INLINE bool qv__needs_place(const qv_world *w) {
    return qv__is_traced(w) && !qv__is_event(qv__reason(w));
}

/* Inside a call or a batch: if it needs a place, makes that the site's. */
void qv__note_place(qv_world *w, const char *site);

static inline uint64_t qv__root_place(const qv_world *w) { return qv__executor(w)->bottom.reason; }

/* The place of the root calls that have no site, until it is set again. It may be 0. */
static inline void qv__use_root_place(qv_world *w, uint64_t place) {
    qv__executor(w)->bottom.reason = place;
    if (!qv__is_event(qv__reason(w))) qv__use_reason(w, place);
}

static inline void qv__rest(qv_world *w, rest_point point) {
    if (qv__is_traced(w)) qv__executor(w)->tracer->rest(w, point);
}

static inline void qv__remember_reason(qv_world *w, const void *key) {
    if (qv__is_traced(w)) qv__executor(w)->tracer->remember(w, key);
}

static inline void qv__recall_reason(qv_world *w, const void *key) {
    if (qv__is_traced(w)) qv__use_reason(w, qv__executor(w)->tracer->recall(w, key));
}

static inline void qv__trace_notice(qv_world *w, task *t) {
    t->flags &= ~(uint32_t)TASK_TO_TRACE;
    if (!qv__is_traced(w)) return;
    t->trace_id = qv__executor(w)->tracer->add_notice(w, t);
    t->flags |= TASK_TRACED;
}

/* The id of the task's notice, or of its cause if that was not traced. */
static inline uint64_t qv__trace_id(const task *t) {
    return t->flags & TASK_TRACED ? t->trace_id : t->reason;
}

/* What happens between its beginning and its end is caused by its event. */
typedef struct trace_span {
    uint64_t id, outer;
} trace_span;

static inline trace_span qv__trace_add(qv_world *w, trace_event *event) {
    if (!event->cause) event->cause = qv__reason(w);
    trace_span begun = {qv__executor(w)->tracer->add(w, event), qv__reason(w)};
    qv__use_reason(w, begun.id);
    return begun;
}

/* A macro, so that the event is not worked out when there is no tracer. */
#define qv__trace_begin(w, ...)                                                                    \
    (qv__is_traced(w) ? qv__trace_add(w, &__VA_ARGS__) : (trace_span){0})

static ALWAYS_INLINE void qv__trace_end(qv_world *w, trace_span begun) {
    if (LIKELY(!begun.id)) return;
    if (qv__is_traced(w)) qv__executor(w)->tracer->end_run(w, begun.id);
    qv__use_reason(w, begun.outer);
}

/* For an event that causes nothing. */
#define qv__trace(w, ...) qv__trace_end(w, qv__trace_begin(w, __VA_ARGS__))

/* For a change that goes straight to the store. `target` is for a link. */
static inline void qv__trace_change(qv_world *w, const type_record *r, qv_entity e,
                                    qv_entity target, const void *before, const void *after) {
    unsigned of_link = !before ? QV_LINK : after ? QV_RELINK : QV_UNLINK;
    unsigned of_value = !before ? QV_ADD : after ? QV_CHANGE : QV_REMOVE;
    if (r->traits & TRAIT_LINK_TAG) return;
    qv__trace(w, (trace_event){.kind = target ? of_link : of_value,
                               .entity = e,
                               .record = r,
                               .before = before,
                               .after = after,
                               .target = target});
}

static inline void qv__trace_row(qv_world *w, const trace_event *row, uint64_t of_column) {
    if (qv__is_traced(w)) qv__executor(w)->tracer->add_row(w, row, of_column);
}

static inline void qv__trace_drop(qv_world *w, trace_span begun) {
    if (begun.id && qv__is_traced(w)) qv__executor(w)->tracer->drop(w, begun.id);
}

#endif
