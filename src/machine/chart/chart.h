/* A chart, in the form in which machines read it. A *leaf* is a state with no children. Each
 * machine has a block of *storage*, which the chart lays out. It holds whatever the states keep for
 * each machine, and nothing for the features that they do not use.
 *
 * A machine's active leaves are kept in *lanes*. A state has a range of lanes, which is wide enough
 * for all the leaves that can be active below it. The regions of a parallel state divide its range,
 * and any other state's children share it. So a chart with no regions has one lane, and the lanes
 * list the leaves in document order. NULL stands for the root, which has them all. */
#ifndef QV_MACHINE_CHART_CHART_H
#define QV_MACHINE_CHART_CHART_H

#include <quiver/chart.h>

#include "machine/environment.h"

typedef struct chart_state chart_state;

typedef struct chart_part {
    qv_state_part does;
    uint32_t data_at; /* in the storage */
    uint32_t body_at; /* the leaves of its routine; shared by states never active together */
    uint8_t lane;     /* its state's first */
    uint8_t state;    /* its index */
} chart_part;

/* One that was given with several events becomes one of these for each. A state's deferrals follow
 * its own transitions, so that they are selected in the same way. */
typedef struct chart_transition {
    const chart_state *from; /* NULL for any */
    const chart_state *to;   /* the first of its targets, or NULL */
    const qv_type *event;
    qv_guard_fn *guard;
    qv_state_fn *action;
    void *user;
    micros after;

    /* The state below which it exits and enters. With no `from`, the nearest active one from here.
     */
    const chart_state *domain;
    const chart_state *done; /* whose qv_done it waits for */
    const uint8_t *targets;  /* their indexes */
    uint8_t target_count;
    bool has_conditions; /* besides its event and its guard */
    bool on_any_event, is_deferral, is_internal, is_initial;

    /* In the storage, for a delay that leaves its state active: whether it has passed. Else 0. */
    uint32_t fired_at;
} chart_transition;

typedef struct transition_list {
    chart_transition *first;
    uint32_t count;
} transition_list;

/* The transitions out of one state, or out of any, each kind in the order given. */
typedef struct outgoing {
    transition_list followed; /* those with no event */
    transition_list on_event;
    const chart_transition *initial;
} outgoing;

struct chart_state {
    const char *name;     /* which no other state has */
    const char *own_name; /* as it was given; the end of `name` */
    const chart_state *parent;
    const chart_state *first_child, *next_sibling; /* these pass over history states */
    const chart_state *previous_region;            /* if its parent is parallel */
    const chart_state *outermost_parallel;         /* among its ancestors */
    outgoing outgoing;
    const qv_type *shown_as;
    chart_part *parts;
    chart_part *parts_end;
    uint32_t part_count;
    uint32_t history_at; /* in the storage, if it `remembers`: its lanes as it last left them */
    uint8_t history;
    bool is_parallel, is_final;
    bool is_history; /* a history state */
    bool remembers;  /* it has a history, or a child that is a history state */
    bool has_namesake;
    bool runs; /* a part of its own has an update or a body */
    bool does_something_on_exit;
    bool fires_once; /* a transition of its own has a `fired_at` */
    uint8_t index, depth;
    uint8_t order;    /* in the document: parents before children, and siblings as given */
    uint8_t position; /* among its siblings */
    uint8_t lane, lane_count;
    uint8_t age_slot;                 /* shared by states never active together */
    uint8_t path[QV_MAX_STATE_DEPTH]; /* from its outermost ancestor to itself */

    /* These cover its ancestors and the any-transitions too. */
    bool updates;
    micros wake; /* the age at which it needs an update, but for delays that are not its lane's */

    /* These also cover every state that may be active beside it. */
    bool follows, has_bodies;
    bool polls; /* a transition needs neither an event nor a delay */

    bool silent; /* a leaf that is entered and left with no callback, and not left at once */

    /* Where it goes at `wake`, if that is its one transition to follow. */
    const chart_state *timeout;
};

enum { NAME_BUCKETS = 512 };

struct qv_chart {
    machine_env env;
    int32_t references;
    uint32_t state_count;
    chart_state *states;
    const chart_state *first_state; /* of those with no parent */
    chart_transition *transitions;
    uint32_t transition_count;
    uint8_t *targets; /* of all of them */
    outgoing any;
    qv_visit_fn *enter, *exit;
    qv_changed_fn *changed;
    qv_release_fn *release;
    const qv_type *shown_as;
    const char *site;
    qv_site_of_fn_ *site_of;

    uint32_t storage_size;
    uint32_t lane_count;
    uint32_t lanes_at, jumps_at; /* in the storage, a byte for each lane, if it has several */
    uint32_t deferred_at;        /* a list, if it `defers` */
    uint32_t held_at;            /* a flag, if it `has_bodies`; see held_calls.h */
    bool keeps_ages; /* the storage begins with how much older each state is than the first leaf */
    bool has_bodies, has_data, has_namesakes, has_finals;
    bool remembers, defers, hears_any_event;
    uint8_t by_order[QV_MAX_STATES];
    uint8_t by_name[NAME_BUCKETS]; /* open addressing; an index plus one */
};

#define EACH_STATE(n, chart)                                                                       \
    for (chart_state *n = (chart)->states, *end_ = n + (chart)->state_count; n < end_; n++)
#define EACH_CHILD(n, chart, parent)                                                               \
    for (const chart_state *n = qv__first_child(chart, parent); n; n = n->next_sibling)
#define EACH_PART(p, n) for (chart_part *p = (n)->parts; p != (n)->parts_end; p++)
#define EACH_TRANSITION(e, list)                                                                   \
    for (const chart_transition *e = (list).first; e < (list).first + (list).count; e++)

/* names.c */

/* The entry of `by_name` that holds the name, or the empty one where it belongs. */
size_t qv__chart_bucket(const qv_chart *chart, const char *name);
bool qv__same_state_name(const char *a, const char *b);

/* The one state that a name or a path means, or NULL; `*count` is how many it could mean. Of
 * namesakes, the nearest to `scope` is meant, unless that is NULL. */
const chart_state *qv__chart_look_up(const qv_chart *chart, const char *name,
                                     const chart_state *scope, int *count);

/* The state that stands for one of another version of the chart, or NULL. */
const chart_state *qv__chart_counterpart(const qv_chart *chart, const chart_state *other);

static inline const chart_state *qv__chart_state(const qv_chart *chart, const char *name) {
    int index = qv_chart_find(chart, name);
    return index == QV_NO_STATE ? NULL : &chart->states[index];
}

static inline bool qv__state_within(const chart_state *inner, const chart_state *outer) {
    return inner->depth >= outer->depth && inner->path[outer->depth] == outer->index;
}

/* Whether it is a descendant of `outer`, which may be the root. */
static inline bool qv__state_below(const chart_state *inner, const chart_state *outer) {
    return !outer || (inner != outer && qv__state_within(inner, outer));
}

/* The same, but it may be `outer` itself, and either may be the root. */
static inline bool qv__state_at_or_below(const chart_state *inner, const chart_state *outer) {
    return !outer || (inner && qv__state_within(inner, outer));
}

static inline const chart_state *qv__first_child(const qv_chart *chart, const chart_state *n) {
    return n ? n->first_child : chart->first_state;
}

/* The child of `outer`, which may be the root, that is `inner` or an ancestor of it. */
static inline const chart_state *qv__child_towards(const qv_chart *chart, const chart_state *outer,
                                                   const chart_state *inner) {
    return inner->parent == outer ? inner
                                  : &chart->states[inner->path[outer ? outer->depth + 1 : 0]];
}

static inline uint32_t qv__first_lane(const chart_state *n) { return n ? n->lane : 0; }

static inline uint32_t qv__end_lane(const qv_chart *chart, const chart_state *n) {
    return n ? (uint32_t)n->lane + n->lane_count : chart->lane_count;
}

/* What a target is sure to make active. */
static inline const chart_state *qv__state_meant(const chart_state *target) {
    return target->is_history ? target->parent : target;
}

/* Whether they lie in different regions of one parallel state. */
bool qv__in_different_regions(const qv_chart *chart, const chart_state *a, const chart_state *b);

/* Whether `n` can be active while the leaf is. */
static inline bool qv__may_be_active_with(const qv_chart *chart, const chart_state *leaf,
                                          const chart_state *n) {
    return qv__state_within(leaf, n) ||
           (leaf->outermost_parallel && qv__in_different_regions(chart, leaf, n));
}

/* What is wrong with a `.data_type` that comes with this `.data_size`, or NULL. */
const char *qv__data_type_fault(const qv_type *type, size_t size);

/* layout.c. The first works out the tree and its lanes, once the parents are known to be sound. The
 * second works out transition lists and storage, once the transitions are. */
void qv__chart_lay_out_states(qv_chart *chart);
void qv__chart_lay_out(qv_chart *chart, const chart_transition *given, uint32_t count);

#endif
