/* The dependency graph. A *node* is a signal, a computed or an effect, and an *edge* joins a reader
 * to a source that it read. A write pushes a stale mark down the edges, and a read pulls the value
 * up them. Neither needs memory or recursion. */
#ifndef QV_SIGNAL_GRAPH_GRAPH_H
#define QV_SIGNAL_GRAPH_GRAPH_H

#include <quiver/signal.h>
#include <quiver/trial.h>

#include "base/message.h"
#include "executor/call_frame.h"
#include "part_numbers.h"
#include "world/owners.h"

typedef struct node node;

/* One dependency. Edges are reused from run to run while the reads come in the same order. */
typedef struct edge {
    chain among_readers;
    node *source, *reader;
    struct edge *next; /* the reader's next source */
    uint64_t seen;     /* the source's stamp when it was read */
} edge;

enum {
    NODE_COMPUTED = 1 << 0,
    NODE_EFFECT = 1 << 1,
    NODE_STORE = 1 << 2, /* stands for something in the store */

    NODE_STALE = 1 << 3,    /* a source may have changed */
    NODE_DIRTY = 1 << 4,    /* one has, or it has never run */
    NODE_NOTIFIED = 1 << 5, /* its readers are stale too; an effect is in the queue */
    NODE_BUSY = 1 << 6,     /* running, or having its sources checked */
    NODE_ENDED = 1 << 7,

    NODE_BOXED = 1 << 8,
    NODE_FLOAT = 1 << 9,
    NODE_EXTRAS = 1 << 10,
    NODE_READ_ONLY = 1 << 11, /* a signal that the library writes */
    NODE_WATCHED = 1 << 12,   /* by observers */
    NODE_REPEATED = 1 << 13,  /* an effect that the guard has counted */
    NODE_BUILT_IN = 1 << 14,  /* an effect that does not own what its callbacks make */
    NODE_ROW = 1 << 15,
    NODE_PLAIN_RESULT = 1 << 16, /* a computed that is neither boxed nor a float */
    NODE_DERIVED = 1 << 17,      /* a computed that is one entity's value; see derived/derived.h */
    NODE_FAILED = 1 << 18,       /* see failure.h */
    NODE_INCREMENTAL = 1 << 19,  /* see dependency_set.h */
    NODE_PARKED = 1 << 20,       /* some of its edges may be; see edge.h */
    NODE_HIDDEN = 1 << 21,       /* see logged_graph.h for these two */
    NODE_WITHDRAWN = 1 << 22,

    NODE_OUT_OF_DATE = NODE_STALE | NODE_DIRTY | NODE_NOTIFIED,
    NODE_GONE = NODE_ENDED | NODE_HIDDEN,
};

/* Holds a value that is no plain number. The value follows, aligned. */
typedef struct box {
    struct box *next; /* once replaced */
    const type_record *record;
} box;

/* A tie that ends a node. Its `end` is qv__end_tied_node. */
typedef struct node_tie {
    tie tie;
    node *node;
} node_tie;

/* What most nodes do without. */
typedef struct node_extras {
    node_tie owner;
    label label;
    qv_release_fn *release;
    box *box;
    chain *ties;      /* what ends with the node; for an effect, with its current run */
    qv_entity entity; /* which observers of the signal watch */
    struct dependency_set *dependencies;
    node *next_to_hide;

    /* While a computed has failed, its stamp is the failure's. */
    struct failure *failure;
    uint64_t value_stamp;
} node_extras;

struct node {
    slab_item item;
    unsigned flags;
    uint32_t
        read_in; /* the latest relinking to read it; for an effect, the latest tree that ran it */
    union {
        const qv_type *type;
        provenance made; /* of an effect */
    };

    /* Differs whenever the value does. A plain number is its own stamp, so one that is set and set
     * back has not changed; anything else gets a new stamp with each change. An effect's is its
     * place in order. */
    uint64_t stamp;

    union {
        chain *readers;
        uint64_t origin; /* of the write that woke an effect */
    };
    union {
        edge *sources;
        node *next_ended;
    };
    union {
        node *next; /* to be marked, or in the queue */
        edge *via;  /* how the check of sources came here */
    };
    union {
        qv_tracked_fn *run;
        chain *parked; /* of a source that is no computed */
    };
    union {
        void *user;
        qv_entity about; /* of a store source */
    };
    union {
        const char *site;
        type_record *watched; /* by a store source */
        node_extras *extras;
    };
};

/* A computed's or an effect's run. Computeds that run one after another share one.
 * A run nearly always reads what the last did, in order. After any other read it *relinks*:
 * it adds and drops edges as it goes. */
typedef struct tracked_run {
    node *reader;
    read_fn *on_read;
    edge *next; /* the one that is expected to be read, or the graph's `relinking` */
    struct tracked_run *outer;
    uint32_t depth;

    /* Only while relinking. */
    uint32_t serial;
    edge **cursor; /* the edges before this have been read in this run */
} tracked_run;

/* Waiting effects, oldest first. Most arrive in order or in reverse, and never meet the heap. */
typedef struct effect_queue {
    node *first, *last;
    node **heap;
    uint32_t heap_count, heap_capacity;
} effect_queue;

/* How things stood when a block or a trial began. */
typedef struct graph_level {
    uint64_t last_stamp;
    edge **first_read;                 /* of the effect that runs the block, if any does */
    struct derived_value *first_woken; /* in the next round */
    bool had_fed_back;
} graph_level;

typedef struct graph {
    part part;
    slab signals, effects;
    uint32_t serial;
    bool computing;
    uint64_t last_stamp;
    unsigned prepared; /* a computed with any of these flags needs qv__prepare_run */

    /* If the running computed has an `own_failure`, this is its status. Otherwise it is why every
     * run under way is abandoned, until the outermost is done. */
    qv_status failure;
    struct failure *own_failure;

    /* A run that is too deep to read a stale computed is abandoned, and is done first when the rest
     * have ended. Its depth counts from that of the effects around the outermost computed. */
    node *postponed;
    uint32_t outer_depth;

    effect_queue queue;
    callback_run waker; /* who last woke an effect that had run in this tree */

    edge *spare_edges;
    struct edge_block *edge_blocks;
    node gone;      /* the source of an edge whose own has ended */
    edge relinking; /* from `gone`, so that no read matches it */

    /* Freed once no effect waits, when nothing can be looking at them. */
    node *ended, **ended_end;
    box *replaced;
    node *unwinding; /* a stack of those whose ties are ending */

    map store_sources;
    table followers; /* by record */
    chain *invalid_bindings;
    message latest_cycle;

    /* See logged_graph.h. */
    node *to_hide; /* a stack of those whose ties have yet to be hidden */
    bool is_hiding;
    struct logged_waking *undone_wakings;
    graph_level levels[QV_MAX_TRIAL_DEPTH + 1]; /* by the log's depth */
} graph;

static inline graph *qv__graph(const qv_world *w) { return (graph *)qv__part(w, PART_SIGNALS); }

/* The innermost run of a computed or an effect, or NULL. */
static ALWAYS_INLINE tracked_run *qv__current_run(const qv_world *w) {
    return *qv__read_context(w);
}
static ALWAYS_INLINE void qv__set_current_run(qv_world *w, tracked_run *r) {
    *qv__read_context(w) = r;
}

/* NULL if none is. */
static inline node *qv__running_computed(const qv_world *w) {
    node *n = qv__current_run(w) ? qv__current_run(w)->reader : NULL;
    return n && n->flags & NODE_COMPUTED ? n : NULL;
}

/* No stamp is given twice, so none can stand for two values when a change is taken back. */
static inline uint64_t qv__new_stamp(qv_world *w) { return ++qv__graph(w)->last_stamp; }

static inline label qv__node_label(const node *n) {
    return n->flags & NODE_EXTRAS ? n->extras->label : (label){.site = n->site};
}

static inline node *qv__find_signal(const qv_world *w, qv_signal handle) {
    const graph *g = qv__graph(w);
    node *n = g ? qv__slab_find(&g->signals, handle.id) : NULL;
    return n && !(n->flags & (NODE_GONE | NODE_STORE)) ? n : NULL;
}

static inline qv_signal qv__signal_handle(const node *n) {
    return (qv_signal){qv__slab_id(&n->item)};
}

/* What `user` points at, if the node is of the kind that has this release function. */
static inline void *qv__node_details(const node *n, qv_release_fn *release) {
    return n && n->flags & NODE_EXTRAS && n->extras->release == release ? n->user : NULL;
}

/* Gives NULL if there is no memory. */
graph *qv__ensure_graph(qv_world *w);

/* Makes the graph on first use. Gives NULL if there is no memory. */
node *qv__node_create(qv_world *w, unsigned flags);
node_extras *qv__node_extras(qv_world *w, node *n);

/* The owner that was given, or else the running effect. */
qv_owner qv__owner_or_running(const qv_world *w, const qv_owner *given);

/* The last step in making a node. On failure the caller ends it, and `release` is not kept. */
qv_status qv__node_adopt(qv_world *w, node *n, const qv_owner *given, label name,
                         qv_release_fn *release);

/* Ends a public call that makes `n`, which may be NULL, and gives its handle's id. On failure it
 * ends the node and releases `user`. */
uint64_t qv__end_creating(qv_world *w, qv_status status, node *n, qv_release_fn *release,
                          void *user);

void qv__end_tied_node(qv_world *w, tie *t);

/* Inside a call, `n` ends when `owner` does. */
qv_status qv__node_tie_to(qv_world *w, node *n, node *owner);

/* Inside a call. The quiet form does not wake the readers, so a computed may use it. With the
 * change log open they are only for a node that could not be made; see qv__dispose_node. */
void qv__node_end(qv_world *w, node *n);
void qv__node_end_quietly(qv_world *w, node *n);

/* The rest of ending, which waits while an effect is running. */
void qv__node_retire(qv_world *w, node *n);

/* Frees what has ended or been replaced. Gives false if there was nothing. */
bool qv__graph_sweep(qv_world *w);

/* store_source.c */
read_fn qv__on_store_read;
change_fn qv__on_store_change;

void qv__free_source_if_unread(qv_world *w, node *source);

/* After a restore, has the store tell of changes to each living entity that has a source. */
void qv__track_revived_entities(qv_world *w);

/* Hears which entity each write of a type was to. It may not run users' code. */
typedef struct follower {
    chain link;
    void (*touched)(qv_world *w, struct follower *self, qv_entity e);
} follower;

/* It stops when it leaves the chain. */
bool qv__follow(qv_world *w, type_record *r, follower *f);

#endif
