/* The world, and the places where later parts of the library plug into it. */
#ifndef QV_REACT_WORLD_H
#define QV_REACT_WORLD_H

#include <quiver/event.h>

#include "base/arena.h"
#include "base/lender.h"
#include "base/slab.h"
#include "react/subject.h"
#include "store/selection.h"
#include "store/store.h"
#include "store/type.h"

/* Work that waits until the agenda, and every earlier tier, is empty. */
typedef enum tier { TIER_SETTLED, TIER_TRANSITIONS, TIER_EFFECTS, TIER_COUNT } tier;

/* Does or queues one piece of work. Gives false, and does nothing, once there is none. */
typedef bool tier_fn(qv_world *w);

/* State that a later part attaches on first use. Parts close in this order, with writes refused
 * and every value still readable, and are freed after everything that could be tied to them. */
typedef enum part_id {
    PART_TRACE,
    PART_LOOP,
    PART_SIGNALS,
    PART_MACHINES,
    PART_STATES,
    PART_COUNT
} part_id;

typedef struct part {
    void (*close)(qv_world *w, struct part *self); /* may be NULL */
    void (*free)(qv_world *w, struct part *self);
} part;

/* Where the writes of a QV_ROLE_STATE type go instead of to the store. */
typedef struct gate {
    qv_status (*reserve)(qv_world *w, subject *s, qv_entity e, bool removing);
    void (*submit)(qv_world *w, task *write_or_removal);
    void (*tear_down)(qv_world *w, qv_entity e); /* called until it puts no task on top */
    qv_status (*find_scope)(qv_world *w, const qv_owner *owner, chain ***ties);
} gate;

extern const gate qv__state_gate;

/* For a part that follows reads and writes. Neither may run users' code.
 * A read of QV_NONE is of the type on every entity; a read of no type is of the entity's life. */
typedef void read_fn(qv_world *w, qv_entity e, const qv_type *type);
typedef void touch_fn(qv_world *w, subject *s, uint32_t slot);

/* How a report names a callback. Either may be NULL. */
typedef struct label {
    const char *name, *site;
} label;

static inline bool qv__same_label(label x, label y) { return x.name == y.name && x.site == y.site; }

/* A callback's run, as a link of a cycle. */
typedef struct culprit {
    label label;
    const char *subject;
    qv_entity entity;
} culprit;

enum { SUSPECTS = 8, REMEMBERED_REPEATS = 16 };

typedef struct guard {
    uint32_t family_limit, repeat_limit;
    uint64_t callback_limit;
    uint32_t first_fuel;
    uint64_t budget; /* callbacks left beyond the world's `fuel` */
    bool exhausted;
    uint32_t reports;
    uint64_t serial; /* tells one call's hook counts, or one event's hearers, from another's */
    map tallies;     /* counts and mutes for this tree */

    struct {
        label label;
        uint64_t samples;
    } suspects[SUSPECTS];
    culprit repeats[REMEMBERED_REPEATS];
    uint32_t repeat_count;
} guard;

/* What is under way for one entity. */
typedef struct activity {
    list *history;  /* unfinished tasks, oldest first */
    reaction *open; /* the newest open reaction */
} activity;

/* A reaction of a relay; see relay.h. */
typedef struct leg {
    observer *observer;
    subject *subject;
    uint32_t slot;
} leg;

typedef struct relay {
    leg *legs;
    uint32_t count, capacity, revisits;
    uint32_t room;      /* the capacity, or 0 if the guard must take a look */
    trigger *listeners; /* of the baton, until it lands */
    task baton;
} relay;

typedef struct small_values {
    _Alignas(max_align_t) char before[SMALL_VALUE];
    _Alignas(max_align_t) char after[SMALL_VALUE];
} small_values;

/* See encore.c. */
typedef struct encore {
    enum { NO_ENCORE, ENCORE_OF_ONE_WORD, ENCORE_OF_ANY } kind;
    uint32_t count; /* of observers */
    observer *first;
} encore;

/* Whatever else stirs the world overwrites this with true. */
enum { STIRRED_BY_BATON = 2 };

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is one, grouped by purpose */
struct qv_world {
    subject **by_number; /* by the type's number */
    uint32_t number_count;

    uint32_t heard_anyway; /* kinds of notice that are wanted whatever their subject */

    uint32_t depth;    /* calls, callbacks and batches in progress; 0 at rest */
    qv_status refusal; /* why writes fail just now */
    uint32_t fuel;     /* callbacks that may run before the guard takes a look */
    uint8_t stirred;   /* the callback did something that needs seeing to when it returns */
    bool untidy;       /* the tree did something that needs seeing to when it ends */

    observer *running;
    task *task;      /* the one being stepped; `root` at rest */
    reaction *cause; /* of what is queued now */
    task *lone;      /* an unfinished task that has not had to join the history */
    list *floor;     /* the callback's tasks go just above this; NULL until it queues one */
    list agenda;     /* top first */
    uint64_t clock;  /* counts triggers added */
    uint64_t origin, inherited_origin;
    uint64_t reason; /* the witness's id for the cause of what happens now */
    const struct witness *witness;
    read_fn *on_read;    /* set while reads are being followed */
    struct frame *frame; /* the innermost run of a computed or an effect */

    store store;

    /* The root call's own task, which needs no memory. Its notice holds the tree's number and the
     * root's origin tag. */
    task root;
    small_values values[2]; /* its own, then a relay's by turns */
    encore encore;
    relay relay;

    /* The running callback's loose ends. */
    lane *waiting;
    task *edits, **edits_end;
    uint32_t batches;

    task *due, **due_end;        /* writes whose hooks have yet to run */
    const task *hooking;         /* whose hook is running */
    bool has_hooks, has_filters; /* ever, so that a teardown need not look */

    unsigned pending_tiers;
    tier_fn *tiers[TIER_COUNT];
    qv_status trouble; /* the first limit to trip in this tree */

    table activities;
    lender lender; /* of the pages for activities and lanes */
    subject any;   /* has the any-type triggers, and those for dying and despawn */
    arena arena;
    guard guard;

    list settled;
    map settled_by_target;

    slab observers, cleanups;
    trigger *retired; /* a delivery may still point at these */
    chain *releases;
    bool releasing;
    table watchers, ties;
    map bookmarks; /* lineup.c */
    map leashes;   /* leash.c */

    subject **subjects;
    uint32_t subject_count, subject_capacity;
    subject *names;

    selection wish; /* a query that should have longer runs next time */
    bool has_wish;
    uint32_t query_depth;

    touch_fn *on_touch; /* what reads of a TRAIT_TRACKED subject give may have changed */
    qv_status (*find_effect_ties)(qv_world *w, uint64_t id, chain ***ties);
    const culprit *acting; /* who is running, when that is no observer */

    /* Hears of an event that a root call is about to send, and may refuse it. */
    qv_status (*on_root_send)(qv_world *w, const qv_send_desc *send);

    const gate *gate;
    part *parts[PART_COUNT];

    qv_error_fn *on_error;
    bool reporting;
    void *user;
    size_t value_limit;
    void *scratch; /* for a type that could not get a subject */
    qv_status last_status;

    bool doomed, awaits_unpin;
    uint32_t pins;
    uint64_t restores;
};

/* Frees a doomed world that is at rest. */
void qv__world_close(qv_world *w);

/* A pinned world that is destroyed refuses writes, and lasts until it is unpinned. That gives
 * QV_CLOSED if the world is doomed, and perhaps gone. */
static inline void qv__world_pin(qv_world *w) { w->pins++; }
qv_status qv__world_unpin(qv_world *w);

static inline const allocator *qv__allocator(const qv_world *w) { return &w->store.allocator; }
static inline entities *qv__entities(qv_world *w) { return &w->store.entities; }

/* The subject of a type that this world has used, or NULL. */
static inline subject *qv__known(const qv_world *w, const qv_type *type) {
    if (UNLIKELY(!type)) return NULL;
    uint32_t number = qv__type_number(type);
    if (LIKELY(number < w->number_count)) return w->by_number[number];
    subject *home = type->home_;
    return home && home->world == w ? home : NULL;
}

static inline subject *qv__ranked(const qv_world *w, uint32_t rank) {
    return CONTAINER_OF(w->store.ranked[rank], subject, pool);
}

/* Whether anything listens for one of these kinds of notice about the subject. */
static inline bool qv__heard(const qv_world *w, const subject *s, uint32_t kinds) {
    return (s->heard | w->heard_anyway) & kinds;
}

static inline void qv__note_read(qv_world *w, qv_entity e, const qv_type *type) {
    if (UNLIKELY(w->on_read)) w->on_read(w, e, type);
}

static inline void qv__touch(qv_world *w, subject *s, uint32_t slot) {
    if (UNLIKELY(s->traits & TRAIT_TRACKED)) w->on_touch(w, s, slot);
}

static inline void qv__cancel_encore(qv_world *w) { w->encore.kind = NO_ENCORE; }

static inline void qv__mark_overheard(qv_world *w, subject *s) {
    qv__cancel_encore(w);
    s->traits &= ~(uint32_t)TRAIT_OVERHEARD;
    if (w->on_root_send && !(s->traits & TRAIT_NO_EVENT) && s->type) s->traits |= TRAIT_OVERHEARD;
}

static inline void qv__needs_tidying(qv_world *w) {
    w->stirred = true;
    w->untidy = true;
}

#endif
