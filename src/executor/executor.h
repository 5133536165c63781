/* The executor runs a tree: it takes each notice to its listeners, in the order that docs/order.md
 * gives. This is its state.
 *
 * A qv_world begins with this struct, which begins with the store. Code outside this folder uses
 * the functions of these headers, and never the fields. */
#ifndef QV_EXECUTOR_EXECUTOR_H
#define QV_EXECUTOR_EXECUTOR_H

#include <quiver/attachment_.h>
#include <quiver/world.h>

#include "base/arena.h"
#include "base/map.h"
#include "executor/task.h"
#include "store/store.h"

/* Work that waits until the agenda, and every earlier tier, is empty. The second is the
 * executor's own, for tasks that wait until the world has settled. */
enum { TIER_SETTLED = 1, MOST_TIERS = 7 };

/* Does or queues one piece of work. Gives false, and does nothing, once there is none. */
typedef bool tier_fn(qv_world *w);

/* Follows what users' code reads. A read of QV_NONE is of the type on every entity, and a read of
 * no type is of the entity's life. It may not run users' code. */
typedef void read_fn(qv_world *w, qv_entity e, const qv_type *type);

/* What the executor needs of the code that is built on it. */
typedef struct executor_ops {
    size_t record_size;
    const char *(*type_fault)(const qv_world *w, const qv_type *type); /* NULL if it has none */
    void (*init_record)(qv_world *w, type_record *r);
    void (*free_record)(qv_world *w, type_record *r);

    /* For a listener that has checks, or a task that is checked. It may move the task's cursor. */
    bool (*accepts)(qv_world *w, task *t, const subscription *via);

    void (*end_edits)(qv_world *w, task **from); /* those among the queued tasks from here on */
    void (*end_batch)(qv_world *w);              /* the outermost, if `is_gated` */
    bool (*is_late)(const qv_world *w);          /* of a callback that is made now, if so too */
    void (*end_callback)(qv_world *w);           /* after qv__call_at_callback_end */
    void (*clean_up)(qv_world *w); /* after qv__needs_cleanup, once the tree has ended */
    void (*close)(qv_world *w);    /* frees a closing world that is at rest */
} executor_ops;

/* A callback's run, as a link of a cycle. */
typedef struct callback_run {
    label label;
    const char *type;
    qv_entity entity;
} callback_run;

enum { HOT_CALLBACKS = 8, REMEMBERED_REPEATS = 16, FEW_LEVELS = 32, FEW_BUCKETS = 64 };

/* limits.c */
typedef struct guard {
    int32_t first_countdown;
    uint32_t family_limit, repeat_limit;
    uint64_t callback_limit;
    uint64_t budget; /* callbacks left beyond the executor's `countdown` */
    bool exhausted;
    uint32_t reports;
    uint64_t serial, cut_short_count;
    map tallies; /* counts and mutes for this tree */

    struct {
        label label;
        uint64_t samples;
    } hot_callbacks[HOT_CALLBACKS];
    callback_run repeats[REMEMBERED_REPEATS];
    uint32_t repeat_count;
} guard;

/* recursion_limit.c */
typedef struct reactions {
    reaction *open;       /* by number */
    uint32_t safe_levels; /* below this level, a listener needs no look from the guard */
    uint32_t counted;     /* how many, from the first, are in `counts` */
    uint32_t capacity, count_capacity, member_capacity;
    struct reaction_count *counts;
    uint32_t *buckets;
    struct family_member *members;
    reaction few[FEW_LEVELS];
} reactions;

/* entity_queues.c */
typedef struct history_table {
    chain **buckets;
    uint32_t mask;
    uint64_t joins;
    size_t task_count; /* made since it was reset, so no more than this are in it */
    chain *few[FEW_BUCKETS];
} history_table;

/* What needs seeing to. The tiers have the lowest bits. */
enum {
    PENDING_TIERS = (1 << MOST_TIERS) - 1,
    PENDING_CLEANUP = 1 << MOST_TIERS, /* when the tree ends */

    /* When the running callback returns. */
    PENDING_QUEUED = PENDING_CLEANUP << 1,
    PENDING_EDITS = PENDING_CLEANUP << 2,
    PENDING_OPS = PENDING_CLEANUP << 3,
    PENDING_CONTEXT = PENDING_CLEANUP << 4, /* a batch, the origin, the tracer or a cursor */
    PENDING_AFTER_CALLBACK = PENDING_EDITS | PENDING_OPS | PENDING_CONTEXT,
    PENDING_IN_CALLBACK = PENDING_QUEUED | PENDING_AFTER_CALLBACK,
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is one, grouped by purpose */
typedef struct executor {
    store store;

    type_record **by_number; /* by the type's number */
    uint32_t number_count;

    uint32_t depth; /* calls, callbacks and batches in progress; 0 at rest */
    union {
        struct {
            qv_status refusal; /* why writes fail just now */
            bool is_gated;     /* input is being recorded; see world/gate.h */
            bool is_logged;    /* the change log is open */
            bool is_traced;
        };
        uint64_t write_checks; /* all four, for one test on the short ways through a write */
    };
    int32_t countdown; /* callbacks that may run before the guard takes a look */
    uint32_t pending;

    task *agenda;               /* top first, down to `bottom` */
    task *queued, **queued_end; /* what the running callback has asked for */

    /* Who is running, and what the tasks that it makes inherit. */
    task *task;
    uint64_t tree;
    listener *running;
    uint64_t origin;
    position position;
    uint64_t clock; /* counts the callbacks that have been made */
    const struct tracer *tracer;
    uint64_t reason;
    read_fn *on_read;
    void *read_context;
    const callback_run *acting; /* who is running, when that is no listener */
    uint8_t maker;              /* if set, it overrides the listener's and the root's */
    uint8_t root_maker;         /* if set, what code outside any callback counts as */
    bool makes_late;

    const char *site;    /* of the call in progress, for reports; it may be NULL */
    uint32_t site_depth; /* which is this deep */
    uint32_t batches;    /* that the running callback has open */

    struct attempt *attempt; /* the innermost; see attempt.h */
    history_table history;
    reactions reactions;
    guard guard;
    arena arena;

    tier_fn *tiers[MOST_TIERS];
    task *settled, **settled_end;
    task bottom;  /* the running task at rest; its notice has the origin of root calls */
    task request; /* a root call's removal or despawn, which needs no memory */

    type_record **records;
    uint32_t record_count, record_capacity;
    size_t value_limit;
    void *scratch; /* for a type that could not get a record */

    const executor_ops *ops;
    qv_error_fn *on_error;
    void *user, *error_user;
    qv_release_fn *error_release;
    bool reporting;
    qv_status tree_status; /* the first limit to trip in this tree */
    qv_status last_status;

    bool (*is_inherited)(const qv_world *w);
    bool closing, awaits_unpin;
    uint32_t pins;
    qv_attachment_ *tree_attachments, *world_attachments;
} executor;

static ALWAYS_INLINE executor *qv__executor(const qv_world *w) { return (executor *)(void *)w; }

/* The world must be zeroed, and its store set up. Either way, it is then for qv__executor_free. */
bool qv__executor_init(qv_world *w, const qv_world_desc *desc, const executor_ops *ops);
void qv__executor_free(qv_world *w);

/* attachments.c. The first is for inside a call, and the second for a world that is closing. */
void qv__end_tree_attachments(qv_world *w);
void qv__end_attachments(qv_world *w);

/* At rest, gives back the memory that large trees left. */
void qv__executor_trim(qv_world *w);

static ALWAYS_INLINE store *qv__store(const qv_world *w) { return &qv__executor(w)->store; }
static inline const allocator *qv__allocator(const qv_world *w) { return &qv__store(w)->allocator; }
static ALWAYS_INLINE entities *qv__entities(const qv_world *w) { return &qv__store(w)->entities; }

/* Calls, callbacks and batches in progress: 0 at rest, and 1 in a root call. */
static ALWAYS_INLINE uint32_t qv__depth(const qv_world *w) { return qv__executor(w)->depth; }

/* The refusal while a mirror runs. It keeps writes off the short cuts, and is never a result. */
#define IN_MIRROR QV_INVALID

/* Why writes fail just now. */
static ALWAYS_INLINE qv_status qv__refusal(const qv_world *w) { return qv__executor(w)->refusal; }

static ALWAYS_INLINE bool qv__is_gated(const qv_world *w) { return qv__executor(w)->is_gated; }
static inline void qv__set_gated(qv_world *w, bool gated) { qv__executor(w)->is_gated = gated; }

/* Whether there is a refusal, a gate, an open log or a tracer. */
static ALWAYS_INLINE bool qv__checks_writes(const qv_world *w) {
    return qv__executor(w)->write_checks;
}

static inline uint32_t qv__depth_without_batches(const qv_world *w) {
    return qv__depth(w) - qv__executor(w)->batches;
}

/* Makes the root call return a failure, unless it has one already. */
static inline void qv__set_tree_status(qv_world *w, qv_status status) {
    if (!qv__executor(w)->tree_status) qv__executor(w)->tree_status = status;
    qv__executor(w)->pending |= PENDING_CLEANUP;
}

/* Whether qv_world_destroy has been called. */
static inline bool qv__is_closing(const qv_world *w) { return qv__executor(w)->closing; }

/* A world that a forked child inherits shares its parent's sockets and files, and lacks its
 * threads. qv_world_destroy leaves it alone. */
static inline void qv__spare_if_inherited(qv_world *w, bool (*test)(const qv_world *w)) {
    qv__executor(w)->is_inherited = test;
}

/* The number of the latest tree. */
static inline uint64_t qv__tree(const qv_world *w) { return qv__executor(w)->tree; }

static inline uint64_t qv__origin(const qv_world *w) { return qv__executor(w)->origin; }
static inline listener *qv__running(const qv_world *w) { return qv__executor(w)->running; }

/* Whether the running listener is being told of this. */
static inline bool qv__is_hearing(const qv_world *w, qv_notice_kind kind, const type_record *r,
                                  qv_entity e) {
    const task *t = qv__executor(w)->task;
    return t->notice.kind == kind && t->record == r && t->notice.entity == e && qv__running(w);
}

/* Says who makes callbacks for the rest of a callback's scope, or of a tier's turn. */
static inline void qv__act_as(qv_world *w, maker who) { qv__executor(w)->maker = (uint8_t)who; }

/* A time for a new callback, which gives its order and is later than every notice so far. */
static inline uint64_t qv__tick(qv_world *w) { return ++qv__executor(w)->clock; }

static inline void qv__call_at_callback_end(qv_world *w) {
    qv__executor(w)->pending |= PENDING_OPS;
}

static inline void qv__needs_cleanup(qv_world *w) { qv__executor(w)->pending |= PENDING_CLEANUP; }

static inline void qv__request_tier(qv_world *w, unsigned tier, tier_fn *run) {
    qv__executor(w)->tiers[tier] = run;
    qv__executor(w)->pending |= 1U << tier;
}

static inline void qv__cancel_tier(qv_world *w, unsigned tier) {
    qv__executor(w)->pending &= ~(1U << tier);
}

/* Whether a tier must stop after the piece of work that it has just done. */
static ALWAYS_INLINE bool qv__tier_must_return(const qv_world *w, unsigned tier) {
    const executor *x = qv__executor(w);
    return x->pending & (PENDING_IN_CALLBACK | ((1U << tier) - 1));
}

/* For whoever follows reads. A nested scope leaves it as it is. */
static ALWAYS_INLINE void **qv__read_context(const qv_world *w) {
    return &qv__executor(w)->read_context;
}

static ALWAYS_INLINE bool qv__follows_reads(const qv_world *w) { return qv__executor(w)->on_read; }

static inline void qv__note_read(qv_world *w, qv_entity e, const qv_type *type) {
    if (UNLIKELY(qv__follows_reads(w))) qv__executor(w)->on_read(w, e, type);
}

/* Gives the function that it replaces. Either may be NULL. */
static inline read_fn *qv__follow_reads(qv_world *w, read_fn *follow) {
    read_fn *outer = qv__executor(w)->on_read;
    qv__executor(w)->on_read = follow;
    return outer;
}

#endif
