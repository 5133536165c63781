/* A chart defines a state machine: named states, and the transitions between them. It is checked
 * when built and never changes, so any number of machines and crowds, on any threads, can share it.
 *
 *     qv_chart *door = qv_chart_create(
 *         QV_STATES({.name = "shut"}, {.name = "open", .enter = creak}),
 *         QV_TRANSITIONS({.from = "shut", .to = "open", .event = qv_type_of(Push)},
 *                        {.from = "open", .to = "shut", .seconds = 5}));
 *
 * A chart runs by the algorithm of W3C SCXML, in which each state's children are in the order
 * given. A state's index is its position among all the states.
 *
 * Names are found in any ASCII letter case, and may begin with those of ancestors: "left.idle". Two
 * parents may each have a child of one name, which is then known by that longer form. A transition
 * or an `.initial` can still use the short one, and gets the nearest. */
#ifndef QUIVER_CHART_H
#define QUIVER_CHART_H

#include <quiver/routine.h>
#include <quiver/world.h>

QV_BEGIN_DECLS_

/* The last two are in bytes. */
#define QV_MAX_STATES 255
#define QV_MAX_STATE_DEPTH 16
#define QV_MAX_STATE_NAME 255
#define QV_MAX_MACHINE_DATA 65536

/* The most innermost states that can be active together. */
#define QV_MAX_REGIONS 64

/* The index of no state. */
#define QV_NO_STATE (-1)

typedef struct qv_chart qv_chart;

/* `data` is the machine's own, and `user` comes from the descriptor that named the callback. */
typedef void qv_state_fn(qv_machine *machine, void *data, void *user);
typedef bool qv_guard_fn(qv_machine *machine, void *data, void *user);

/* Machines that are in one state, side by side in memory. Good until the callback returns. */
typedef struct qv_members {
    size_t count;
    void *data;         /* an array of each one's data */
    const void *shared; /* see qv_machine_shared */
    double dt;
    int state;                 /* the innermost active state; in a later region, the updated one */
    const qv_entity *entities; /* of each, or QV_NONE; NULL unless it is a crowd in a world */
    int state_count_;
    uint8_t *jumps_;
} qv_members;

/* The most in one qv_members. */
#define QV_MAX_BATCH 1024

typedef void qv_members_fn(const qv_members *members, void *user);

#define QV_PART_MEMBERS_                                                                           \
    qv_state_fn *create;        /* once, when the machine is made */                               \
    qv_state_fn *enter;         /* on each entry */                                                \
    qv_members_fn *update_many; /* each update; a single machine is a batch of one */              \
    qv_state_fn *update;        /* each update, after update_many */                               \
    qv_body body;               /* starts afresh on each entry, and runs after update */           \
    qv_state_fn *exit;          /* on each exit, after the body's cleanups */                      \
    qv_state_fn *destroy;       /* once, when the machine ends */                                  \
    size_t data_size;           /* kept per machine: see qv_machine_state_data */                  \
    void *user;                                                                                    \
    const qv_type *data_type /* in place of data_size, so that a crowd's save can hold it */

/* What a state does. Every member is optional. */
typedef struct qv_state_part {
    QV_PART_MEMBERS_;
} qv_state_part;

typedef enum qv_history {
    QV_HISTORY_NONE,    /* entering a parent goes on to its first child */
    QV_HISTORY_SHALLOW, /* to the child that was last active */
    QV_HISTORY_DEEP,    /* to the innermost states that were last active */
} qv_history;

/* A child with a `.history` and no children of its own is a history state. It is never active:
 * going there enters its parent by that history, or the first time by its own `.initial`. */
typedef struct qv_state_desc {
    const char *name;
    const char *parent;
    qv_history history;
    const qv_state_part *const *parts; /* QV_PARTS(&a, &b): they run in order, after its own */
    QV_PART_MEMBERS_;

    const char *initial; /* the descendant to enter in place of its first child */
    bool parallel;       /* its children are regions, which are all active together */

    /* Entering it raises qv_done for its parent. With no parent, the machine stops running, and
     * stays there until a call moves it. */
    bool final;

    /* QV_TYPES(...): events to keep, unless this state or a descendant has a transition that
     * passes. They are handled in order once no active state defers them. Disabling drops them. */
    const qv_type *const *defers;

    /* An enum or integer declared with QV_STATE, which a member's entity has while this state is
     * active. It holds the position of the active child, or 0 if there is not just one. Setting it
     * changes to that child. Any constants that it lists must be in the children's order. */
    const qv_type *shown_as;
} qv_state_desc;

/* It passes when all that it names hold, so one that names nothing always does. When `.seconds` end
 * during an update, the rest of that update's time is spent in the next state. */
typedef struct qv_transition_desc {
    const char *from; /* NULL for any state, except while `to` is active */
    const char *to;   /* NULL to run only the action, with no exit or enter */
    const qv_type *event;
    double
        seconds; /* spent in `from`, or if that is NULL in the innermost state of `to`'s region */
    qv_guard_fn *guard;
    void *user;

    qv_state_fn *action;        /* runs after the exits and before the enters */
    const char *const *targets; /* QV_TARGETS(...): more states to go to, each in its own region */
    const qv_type *const *events; /* QV_TYPES(...): more events, any one of which will do */
    const char *done;             /* or the qv_done of this state */
    bool any_event;               /* or any event at all, but qv_moved */

    /* `from` is not left, if it is not parallel and all the targets are its descendants. A delay
     * that does not leave its state passes once for each entry. */
    bool internal;

    /* It is the `.initial` of `from`, or of the whole chart, and has only targets and an action. */
    bool initial;
} qv_transition_desc;

/* Raised when a state's final child is entered, or when all of a parallel state's regions are done.
 */
typedef struct qv_done {
    const char *state;
} qv_done;
QV_API QV_EXTERN(qv_done);

typedef void qv_visit_fn(qv_machine *machine, void *data, const char *state, void *user);

/* Hears of each transition: the first innermost state that it left, and the first that it entered.
 * `from` is NULL if the machine was disabled. */
typedef void qv_changed_fn(qv_machine *machine, void *data, const char *from, const char *to,
                           void *user);

/* For a binding, whose callbacks all share a few C functions: the site of what a state's or a
 * transition's `user` stands for, or NULL. The chart's own `user` goes with QV_CHANGED_. */
typedef enum qv_callback_ {
    QV_ENTER_,
    QV_UPDATE_,
    QV_EXIT_,
    QV_BODY_,
    QV_ACTION_,
    QV_MOVE_,
    QV_CHANGED_
} qv_callback_;
typedef const char *qv_site_of_fn_(void *user, qv_callback_ which);

typedef struct qv_chart_desc {
    const char *name;            /* for reports */
    const qv_state_desc *states; /* the first is the default */
    size_t state_count;
    const qv_transition_desc *transitions;
    size_t transition_count;

    qv_visit_fn *enter; /* after any state's own enter */
    qv_visit_fn *exit;  /* after any state's own exit */
    qv_changed_fn *changed;

    /* For the chart, and for its machines that have no world. The handler is given a NULL world. */
    qv_resize_fn *resize;
    qv_error_fn *on_error;

    void *user;             /* for all of these */
    qv_release_fn *release; /* called once, with a NULL world, when the chart is freed or fails */
    const char *site;       /* QV_SITE; not copied */

    const qv_type *shown_as; /* as a state's, for the states that have no parent */
    qv_site_of_fn_ *site_of_;
} qv_chart_desc;

/* Each lists descriptors in braces, pointers to parts, or names, as a member of a descriptor. */
#define QV_STATES(...) QV_COUNTED_(states, state_count, qv_state_desc, __VA_ARGS__)
#define QV_TRANSITIONS(...)                                                                        \
    QV_COUNTED_(transitions, transition_count, qv_transition_desc, __VA_ARGS__)
#define QV_PARTS(...) .parts = ((const qv_state_part *const[]){__VA_ARGS__, NULL})
#define QV_TARGETS(...) .targets = ((const char *const[]){__VA_ARGS__, NULL})
#define QV_COUNTED_(list, count, T, ...)                                                           \
    .list = (const T[]){__VA_ARGS__}, .count = sizeof((const T[]){__VA_ARGS__}) / sizeof(T)

/* Everything is copied, but event types must outlive the chart. Gives NULL, having reported why,
 * if the chart is faulty or there is no memory. */
#define qv_chart_create(...) qv_chart_finish(qv_chart_begin(__VA_ARGS__))

/* The same, step by step: begin, add more in any order, and finish. The first fault is reported,
 * and makes the later calls fail too, even on a NULL builder, so it is enough to test what
 * qv_chart_finish gives. */
typedef struct qv_chart_builder qv_chart_builder;
#define qv_chart_begin(...) qv_chart_begin_using(QV_DESC_(qv_chart_desc, __VA_ARGS__))
QV_API qv_chart_builder *qv_chart_begin_using(const qv_chart_desc *desc);
QV_API qv_status qv_chart_add_state(qv_chart_builder *builder, const qv_state_desc *state);
QV_API qv_status qv_chart_add_transition(qv_chart_builder *builder,
                                         const qv_transition_desc *transition);

/* Frees the builder, whether or not it succeeds. */
QV_API qv_chart *qv_chart_finish(qv_chart_builder *builder);

/* Machines and crowds keep their chart alive, so it can be released as soon as they are made.
 * NULL is ignored. */
QV_API void qv_chart_release(qv_chart *chart);

/* Names last as long as the chart. These give QV_NO_STATE or NULL where there is no such state. */
QV_API const char *qv_chart_name(const qv_chart *chart);
QV_API int qv_chart_state_count(const qv_chart *chart);
QV_API int qv_chart_find(const qv_chart *chart, const char *name);
QV_API const char *qv_chart_state_name(const qv_chart *chart, int state);
QV_API int qv_chart_parent(const qv_chart *chart, int state);

/* Writes the chart in Graphviz's DOT language, as snprintf would: it gives the whole length, and
 * stores what fits, with a terminator. */
QV_API size_t qv_chart_dot(const qv_chart *chart, char *buffer, size_t size);

QV_END_DECLS_

#endif
