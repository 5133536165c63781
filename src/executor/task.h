/* A task is one piece of a tree's work: a notice to deliver, a request such as a teardown that is
 * carried out in steps, or both. */
#ifndef QV_EXECUTOR_TASK_H
#define QV_EXECUTOR_TASK_H

#include <quiver/observer.h>

#include "base/list.h"
#include "base/provenance.h"

typedef struct task task;
typedef struct type_record type_record;

enum { NOTICE_KINDS = QV_UNLINK + 1 };

#define KIND_BIT(kind) (1U << (kind))
#define WRITE_KINDS (KIND_BIT(QV_ADD) | KIND_BIT(QV_CHANGE) | KIND_BIT(QV_REMOVE))
#define LINK_KINDS (KIND_BIT(QV_LINK) | KIND_BIT(QV_RELINK) | KIND_BIT(QV_UNLINK))

/* How a report names a callback. Either may be NULL. */
typedef struct label {
    const char *name, *site;
} label;

typedef struct listener_options {
    char *name;
    uint32_t family_limit;
} listener_options;

/* A callback that hears notices. It must last until the tree ends. */
typedef struct listener {
    const char *site;
    listener_options *options; /* may be NULL */
    qv_observer_fn *run;
    void *user;
    uint16_t checks; /* with none, it runs with no further test */
    int16_t priority;
    uint8_t acts_as; /* the maker of the callbacks that it makes */
    provenance made;
} listener;

/* LISTENER_MUTED says that it has been muted on some entity, in some tree. The other bits of
 * `checks` are for executor_ops.accepts. */
enum { LISTENER_MUTED = 1 << 0 };

/* A listener's place in a list. */
typedef struct subscription {
    struct subscription *next;
    listener *listener;
    uint64_t born; /* it does not hear older notices */
} subscription;

/* A listener's run that asked for something. It is open until all of that has finished. */
typedef struct reaction {
    listener *listener;
    qv_entity entity;
    uint32_t record; /* the index of the notice's */
    uint32_t cause;
} reaction;

/* Open reactions form a stack, and are numbered from 1. */
typedef struct position {
    uint32_t level; /* how many are open beneath the task */
    uint32_t cause; /* the one that asked for it, or 0 */
} position;

/* Called whenever the task is on top of the agenda with nobody left to hear it, until it takes
 * itself off. It must return once it has queued anything, or started a notice that is heard. */
typedef void step_fn(qv_world *w, task *t);

enum {
    TASK_OWNS_BEFORE = 1 << 0,
    TASK_OWNS_AFTER = 1 << 1,
    TASK_IN_HISTORY = 1 << 2,
    TASK_BLOCKED = 1 << 3,   /* by an older task in its component's queue */
    TASK_CHECKED = 1 << 4,   /* every listener goes through executor_ops.accepts */
    TASK_TO_TRACE = 1 << 5,  /* when its delivery starts */
    TASK_TRACED = 1 << 6,    /* so it has a `trace_id` */
    TASK_OVERSIZE = 1 << 7,  /* it has a block of the arena to itself */
    TASK_ON_HEAP = 1 << 8,   /* set aside before its tree began */
    TASK_EMBEDDED = 1 << 9,  /* in something else, so never freed */
    TASK_FOR_ONE = 1 << 10,  /* only its first listener hears it */
    TASK_AIMED = 1 << 11,    /* at components */
    TASK_BUBBLING = 1 << 12, /* it has a route */
    TASK_STOPS_BUBBLING = 1 << 13,
    TASK_FILTERED_ROUTE = 1 << 14, /* along its route, by listeners to any entity */
    TASK_REMOVAL = 1 << 15,
    TASK_OPEN_EDIT = 1 << 16,
    TASK_WAITED = 1 << 17, /* so it may have ties */
    TASK_HAS_STEP = 1 << 18,
    TASK_HAS_NEXT_LIST = 1 << 19, /* the first of `other_lists` is heard after the cursor's */
    TASK_SHARES_QUEUE = 1 << 20,  /* or has done, so `in_queue` is set */
    TASK_HEARD = 1 << 21,         /* so `last_heard_by` is set */

    TASK_LATE = 1 << 22,        /* it has waited for a trial to be kept */
    TASK_HAS_RECEIPT = 1 << 23, /* so `as.event.stopped` is set */

    TASK_AT_TARGET = 1 << 26, /* a teardown that is telling of a link to its entity */
    TASK_OWNS_VALUES = TASK_OWNS_BEFORE | TASK_OWNS_AFTER,
    TASK_NOT_POOLED = TASK_OVERSIZE | TASK_ON_HEAP | TASK_EMBEDDED,
};

/* Tasks that are not on the agenda, in order. A zeroed one is empty. */
typedef struct task_list {
    task *first, *last;
} task_list;

/* How far a teardown has looked through its entity's links. */
typedef struct link_search {
    struct relation *relation;
    uint64_t serial;
    uint32_t number, end;
} link_search;

/* A listener hears of one entity or any, and of one type or any. */
enum { MOST_LISTS = 4 };

/* What most tasks never touch comes first, so that the rest lies next to the values. */
struct task {
    union {
        struct {
            chain *ties; /* made while it waited */
            task *next_due;
            const task *set_off_by; /* the write whose hook made this one */
        } write;
        struct {
            task_list held;  /* writes of this component asked for meanwhile */
            reaction holder; /* who asked for the first of them */
        } removal;
        struct {
            const qv_type *const *aimed;
            struct callback_run *sender; /* of a settled one */
            struct route *route;
            uint64_t serial; /* tells its hearers from those of another that bubbles */
            bool *stopped;
        } event;
        struct {
            uint32_t rank, filter;
            uint32_t resume_at; /* the slot of the parent whose teardown led here */
            link_search links;
        } teardown;
        struct {
            chain *ties; /* made while it waited */
            struct tie *despawn;
        } link;
        struct {
            void (*run)(qv_world *w, void *value, void *user);
            void *user;
        } patch;
    } as;
    chain shown; /* among the running callback's waiting writes */
    const subscription *other_lists[MOST_LISTS - 1];
    union {
        const listener *last_heard_by;
        task *held_after; /* while it waits behind a removal; NULL if it is the first */
    };
    uint64_t trace_id;
    uint32_t size; /* if it is oversize */
    uint32_t phase;
    step_fn *step;

    /* entity_queues.h */
    list in_queue; /* a ring, from the oldest */
    chain in_bucket;
    uint64_t key, joined;

    task *next, **link;
    const subscription *cursor; /* who hears the notice next */
    type_record *record;
    uint32_t flags;
    position position;
    uint64_t born;
    uint64_t reason; /* the tracer's id for its cause */
    qv_notice notice;
};

#define TASK_SIZE ((sizeof(task) + _Alignof(max_align_t) - 1) & ~(_Alignof(max_align_t) - 1))

static inline label qv__label_of(const listener *l) {
    return (label){l->options ? l->options->name : NULL, l->site};
}

static inline bool qv__same_label(label x, label y) { return x.name == y.name && x.site == y.site; }

/* The step starts at phase 0. With NULL, the task is a notice and nothing more. */
static ALWAYS_INLINE void qv__set_step(task *t, step_fn *step) {
    t->step = step;
    t->phase = 0;
    t->flags = step ? t->flags | TASK_HAS_STEP : t->flags & ~(uint32_t)TASK_HAS_STEP;
}

static ALWAYS_INLINE const subscription *qv__take_next_list(task *t) {
    t->flags &= ~(uint32_t)TASK_HAS_NEXT_LIST;
    return t->cursor = t->other_lists[0];
}

/* Nobody else hears the notice as it now stands. */
static inline void qv__stop_delivery(task *t) {
    t->flags &= ~(uint32_t)TASK_HAS_NEXT_LIST;
    t->cursor = NULL;
}

static inline void qv__task_list_append(task_list *tasks, task *t) {
    t->next = NULL;
    *(tasks->first ? &tasks->last->next : &tasks->first) = t;
    tasks->last = t;
}

static inline task *qv__task_list_take(task_list *tasks) {
    task *t = tasks->first;
    if (t) tasks->first = t->next;
    return t;
}

#endif
