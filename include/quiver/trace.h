/* Tracing: a record of what happened in a world, and of what caused each thing.
 *
 *     qv_trace_start(w);
 *     ...
 *     qv_why(w, orc, Health, stdout);
 *
 * It is off by default, and changes no order. QUIVER_TRACE=FILE in the environment starts it in
 * every world, and saves the trace when the world is destroyed or the program exits or crashes. */
#ifndef QUIVER_TRACE_H
#define QUIVER_TRACE_H

#include <quiver/signal.h>
#include <stdio.h>

QV_BEGIN_DECLS_

/* The most entries in a record or a copy. */
#define QV_MAX_TRACE_CAPACITY (1 << 24)

typedef struct qv_trace_desc {
    /* How many of the latest entries are kept, at 108 bytes each: QUIVER_TRACE_SIZE, or 65,536. The
     * latest cause of each value is kept besides. */
    uint32_t capacity;
    const char *site; /* QV_SITE; not copied */
} qv_trace_desc;

/* qv_trace_start(w) or qv_trace_start(w, .capacity = 1000). It forgets any earlier record. */
#define qv_trace_start(...) QV_TRACE_START_(__VA_ARGS__, )
#define QV_TRACE_START_(w, ...)                                                                    \
    qv_trace_start_using(w, &(qv_trace_desc){.site = QV_SITE(), __VA_ARGS__})
QV_API qv_status qv_trace_start_using(qv_world *world, const qv_trace_desc *desc);

/* The record can still be taken after a stop. */
QV_API void qv_trace_stop(qv_world *world);
QV_API bool qv_tracing(const qv_world *world);

/* Prints the chain from the root call to the component's latest write, or for a relation to that
 * of a link from the entity, or to the entity's death. Gives QV_ABSENT, and says so on `out`, if
 * the record has none. */
#define qv_why(w, e, T, out) qv_why_at_(w, e, qv_type_of(T), out, QV_HERE_)
QV_API qv_status qv_why_value(qv_world *world, qv_entity entity, const qv_type *type, FILE *out);
QV_API qv_status qv_why_at_(qv_world *world, qv_entity entity, const qv_type *type, FILE *out,
                            const char *site);

/* The same for a signal or a computed, which is not brought up to date; and for the latest move in
 * each region of the entity's machine. That is named after its crowd, or else its chart. A single
 * machine's entity is QV_NONE. */
QV_API qv_status qv_why_signal(qv_world *world, qv_signal signal, FILE *out);
QV_API qv_status qv_why_machine(qv_world *world, qv_entity entity, const char *name, FILE *out);

/* Something that happened, or a callback's run. Its strings are never NULL, are empty where they do
 * not apply, and are one line of UTF-8. */
typedef struct qv_trace_entry {
    uint64_t id;    /* rises from 1 */
    uint64_t cause; /* an earlier id, which the trace may no longer hold; 0 for a root call */
    uint64_t tree;  /* 0 for a report that was made at rest */

    /* What happened: "add", "change", "remove", "dying", "despawn", "event", "match", "unmatch",
     * "exit", "transition", "enter", "link", "relink", "unlink", "signal", "machine", "derived" for
     * the sources of a derived value or state, "quiet edit", "trouble" for a limit that tripped,
     * "error" for any other report, or "dropped" for a veto or another failure that ended a trial.
     * Or what ran: "observer", "hook", "effect", "timer", "system", "state" for a chart's callback,
     * "load", "inspector" for an edit on its page, or "trial", which is also for a block or an
     * undo. More may be added. */
    const char *kind;
    bool is_run;
    bool is_dropped; /* with a trial or a block, so it is never given as why */

    const char *name;   /* of the callback, signal or crowd */
    const char *source; /* "game.c:12", of the callback or of a root call */
    qv_entity entity;
    const char *entity_name; /* its name, or else "#" and its id; for a link, "orc -> hero" */
    const char *type;
    const char *before, *after; /* values; or `after` is a message or a veto's reason */
    double start, duration;     /* in seconds, from the start of the recording */
} qv_trace_entry;

/* A copy of some entries, in order. It belongs to the caller, and may outlive its world, but not
 * that world's allocator. The calls that make one give NULL if there is no memory; the rest take
 * NULL as an empty one. */
typedef struct qv_trace qv_trace;

/* The recorded entries whose ids are above `after`; 0 gives them all. */
QV_API qv_trace *qv_trace_take(qv_world *world, uint64_t after);

/* An empty one, for qv_trace_add. */
QV_API qv_trace *qv_trace_create(void);

/* Copies an entry, whose strings may be NULL. Gives QV_INVALID unless its id is above the last, and
 * QV_FULL past QV_MAX_TRACE_CAPACITY. */
QV_API qv_status qv_trace_add(qv_trace *trace, const qv_trace_entry *entry);

/* A new copy, of one tree's entries. */
QV_API qv_trace *qv_trace_tree(const qv_trace *trace, uint64_t tree);

/* A new copy: the latest add, change or removal of the component, or the entity's death, and its
 * causes. `type` may also name the entity's machine, or with QV_NONE a signal. */
QV_API qv_trace *qv_trace_why(const qv_trace *trace, qv_entity entity, const char *type);

QV_API void qv_trace_destroy(qv_trace *trace);

QV_API size_t qv_trace_count(const qv_trace *trace);

/* NULL past the last. It lasts until the trace is added to or destroyed. */
QV_API const qv_trace_entry *qv_trace_at(const qv_trace *trace, size_t index);

/* The first of the trees with the most entries, or 0. */
QV_API uint64_t qv_trace_biggest_tree(const qv_trace *trace);

typedef enum qv_trace_format {
    QV_TRACE_TEXT,   /* the trees, indented */
    QV_TRACE_COSTS,  /* a table of callbacks, costliest first */
    QV_TRACE_CHROME, /* JSON for Perfetto and for `quiver trace` */
    QV_TRACE_DOT,    /* for Graphviz */
} qv_trace_format;

/* Gives QV_SYSTEM if writing fails. */
QV_API qv_status qv_trace_write(const qv_trace *trace, qv_trace_format format, FILE *out);

QV_END_DECLS_

#endif
