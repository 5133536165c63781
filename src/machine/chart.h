/* A chart as the machines read it. Each machine has a block of *notes*, which the chart lays out:
 * whatever its states keep per machine, and nothing for the features that they do not use. */
#ifndef QV_MACHINE_CHART_H
#define QV_MACHINE_CHART_H

#include <quiver/chart.h>

#include "machine/host.h"

typedef struct node node;

typedef struct state_part {
    qv_state_part does;
    uint32_t data_at; /* in the notes */
    uint32_t body_at; /* the leaves of its routine; shared by states never active together */
} state_part;

typedef struct edge {
    const node *from, *to; /* `from` is NULL for any */
    const qv_type *event;
    qv_guard_fn *guard;
    void *user;
    micros after;
} edge;

typedef struct edges {
    edge *first;
    uint32_t count;
} edges;

/* The transitions out of one state, or out of any, each kind in the order given. */
typedef struct exits {
    edges followed, on_event;
} exits;

struct node {
    const char *name;
    const node *parent, *first_child;
    exits exits;
    state_part *parts;
    uint32_t part_count;
    uint32_t history_at; /* in the notes: the last leaf, as an index plus one */
    uint8_t history;
    bool runs; /* a part of its own has an update or a body */
    uint8_t index, depth;
    uint8_t path[QV_MAX_STATE_DEPTH]; /* from its outermost ancestor to itself */

    /* These cover its ancestors and the any-transitions too. */
    bool follows, updates, has_bodies;
    micros wake; /* the age at which it needs an update, going by no parent's age or routine */

    bool silent; /* a leaf that is entered and left with no callback, and not left at once */
    const node *timeout; /* where it goes at `wake`, if that is its one transition to follow */
};

enum { NAME_BUCKETS = 512 };

struct qv_chart {
    host host;
    uint32_t references;
    uint32_t node_count;
    node *nodes;
    edge *edges;
    uint32_t edge_count;
    exits any;
    qv_visit_fn *enter, *exit;
    qv_changed_fn *changed;
    qv_release_fn *release;

    uint32_t notes_size;
    bool keeps_ages; /* the notes begin with how much older than the leaf each level is */
    bool has_bodies, has_data;
    uint8_t by_name[NAME_BUCKETS]; /* open addressing; an index plus one */
};

/* The entry of `by_name` that holds the name, or the empty one where it belongs. */
size_t qv__chart_bucket(const qv_chart *chart, const char *name);

static inline const node *qv__chart_node(const qv_chart *chart, const char *name) {
    int index = qv_chart_find(chart, name);
    return index == QV_NO_STATE ? NULL : &chart->nodes[index];
}

static inline bool qv__node_within(const node *inner, const node *outer) {
    return inner->depth >= outer->depth && inner->path[outer->depth] == outer->index;
}

/* Works out paths, edge lists and notes, once parents and edges are known to be sound. */
qv_status qv__chart_lay_out(qv_chart *chart, const edge *given, uint32_t count);

void qv__chart_retain(qv_chart *chart);

#endif
