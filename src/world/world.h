/* The world is the top layer of the core: the public writes, hooks, events and owners. States,
 * signals and the loop plug into it as parts. Code outside this folder uses the functions of these
 * headers, and never the fields. */
#ifndef QV_WORLD_WORLD_H
#define QV_WORLD_WORLD_H

#include <quiver/event.h>
#include <quiver/hook.h>
#include <quiver/input.h>

#include "executor/attempt.h"
#include "observer/registry.h"
#include "store/link_set.h"

enum {
    TRAIT_HOOKED = FIRST_WORLD_TRAIT,
    TRAIT_TIED = FIRST_WORLD_TRAIT << 1,     /* something has been owned by one of its values */
    TRAIT_DERIVED = FIRST_WORLD_TRAIT << 2,  /* a state that comes and goes with others */
    TRAIT_FOLLOWED = FIRST_WORLD_TRAIT << 4, /* on every entity; see change_tracking.c */
    TRAIT_MARKED = FIRST_WORLD_TRAIT << 5,   /* see edit_marks.h */
};

/* Each type record is the start of one of these. */
typedef struct world_type {
    observed_type observed;
    list *hooks;                /* a ring of hook_set, oldest first */
    uint32_t hook_kinds;        /* a bit for each kind that they have had */
    table ties;                 /* what ends with each component, or by number each link */
    void *details;              /* one block for a later part, freed with the record */
    type_record *next_tied;     /* in order of index, among those with TRAIT_TIED */
    uint64_t plainly_edited_in; /* the latest tree to hand out an edit with no task */
    uint64_t edit_marked_in;    /* one more than marked_edits.callbacks then was */
    uint64_t last_bundle;       /* that had a value of it */
    const void *declarer;       /* see qv__declare_type */
    int holders;                /* see qv__hold_type */
    bool is_late;               /* a replay would not have met it; see gate.h */
    bool is_newer_than_set_up;  /* nor would a run that starts from a snapshot */
    bool hidden;                /* from reflection */

    /* For a relation; see links.h. The tables go by the links' numbers. */
    link_set proposed_links;
    table proposals; /* their tasks */
    table despawns;  /* the ties that despawn the stored links' sources */
} world_type;

/* State that a later part attaches on first use. Parts close in the order of their numbers, with
 * writes refused and every value still readable, and are freed after everything that could be tied
 * to them. */
typedef struct part {
    void (*close)(qv_world *w, struct part *self); /* may be NULL */
    void (*free)(qv_world *w, struct part *self);
    void (*trim)(qv_world *w, struct part *self); /* at rest, after a peak; may be NULL */

    /* An entity has been disabled or enabled; see enabling.h. It may be NULL. */
    void (*switched)(qv_world *w, uint32_t slot);
} part;

enum { MOST_PARTS = 16 };

/* Where the writes of a QV_ROLE_STATE type go instead of to the store. */
typedef struct state_ops {
    qv_status (*reserve)(qv_world *w, type_record *r, qv_entity e, bool removing);
    void (*submit)(qv_world *w, task *write_or_removal);
    void (*tear_down)(qv_world *w, qv_entity e); /* of any owner, until it queues nothing */
    qv_status (*find_scope)(qv_world *w, const qv_owner *owner, chain ***ties);
} state_ops;

/* For the types with TRAIT_READ_ONLY. */
typedef struct derived_ops {
    const void *(*get)(qv_world *w, type_record *r, qv_entity e);
    void (*toggled)(qv_world *w, const type_record *r, uint32_t slot);      /* see store_listener */
    type_record *(*next_type)(const qv_world *w, const type_record *after); /* by name */
} derived_ops;

/* What a read of a tracked value gives may have changed. The untyped record stands for the entity's
 * life. It may not run users' code. */
typedef void change_fn(qv_world *w, type_record *r, uint32_t slot);

/* For a part that keeps a log of its own. The last comes once the store has been put back, and
 * before hooks hear of that. It may not run users' code. */
typedef enum attempt_news { ATTEMPT_BEGINS, ATTEMPT_IS_KEPT, ATTEMPT_IS_UNDONE } attempt_news;
typedef void attempt_fn(qv_world *w, attempt_news news);

/* Finds what ends with the effect that has this id. */
typedef qv_status find_ties_fn(qv_world *w, uint64_t id, chain ***ties);

/* Hears that a tie is hidden, as its owner has ended with the change log open. */
typedef void hide_tie_fn(qv_world *w, tie *t);

/* Hears of a change from outside, and may refuse it. */
typedef qv_status admit_fn(qv_world *w, const qv_input *in);

/* Whether the type is in the library of a plugin that is loaded, which has not listed it. */
typedef bool unlisted_fn(const qv_world *w, const qv_type *type);

/* See gate.h. */
typedef struct gate {
    admit_fn *tell;
    const struct input_keeper *keeper;
    uint32_t outside_depth; /* of outside code, not counting its batches */
    int late_runs;
    uint64_t told_in; /* the latest tree to have had input */
    bool in_batch;    /* which has yet to end */
    bool in_input, is_feeding;
    bool lacked_memory; /* in an input */

    struct outside_edit *edits;
    uint32_t edit_count, edit_capacity, edits_told;
    map open_edits; /* their indexes, by type and entity */

    list scripts;
    uint32_t scripts_opened;
} gate;

/* The running callback's edits of marked types; see edit_marks.h. */
typedef struct marked_edits {
    struct marked_edit *items;
    uint32_t count, capacity;
    bool were_read, is_incomplete, has_copies;
    uint64_t runs_read;
    uint64_t callbacks; /* that have ended since they edited one */
} marked_edits;

/* Takes a query's matches to its body, in an order other than that of their rows. */
struct query;
typedef qv_status visit_fn(struct query *q);

struct qv_world {
    registry registry;

    chain *waiting;       /* the running callback's writes that wait their turn */
    task *due, **due_end; /* writes whose hooks have yet to run */
    const task *hooking;  /* whose hook is running */
    chain *ended_hooks;   /* that are freed when it returns */
    bool trim_is_due, regrouping_is_due;
    uint32_t query_depth;
    struct recheck *rechecks; /* change_tracking.c */
    marked_edits marked_edits;
    slab change_sets;
    list change_sets_by_age;
    bool holds_switches; /* enabling.c */

    map settled_by_target;
    slab cleanups, hook_sets;
    chain *early_cleanups;
    bool is_still_whole; /* while those run */
    table ties;
    type_record *first_tied;
    map owned_entities;
    type_record *names;
    chain *images;
    struct lasting_block *lasting; /* the newest */
    map lasting_by_key;
    unlisted_fn *is_unlisted;

    const state_ops *state_ops;
    const derived_ops *derived_ops;
    change_fn *on_change;
    attempt_fn *on_attempt;
    find_ties_fn *find_effect_ties;
    hide_tie_fn *hide_node;
    void (*forget_steps)(qv_world *w);
    gate gate;
    list endpoints;
    chain *runners; /* of its machines and crowds, newest first */
    visit_fn *visit;
    part *parts[MOST_PARTS];
};

/* `states` is NULL in a program that has none. Gives NULL if there is no memory. */
qv_world *qv__world_create(const qv_world_desc *desc, const state_ops *states);

static ALWAYS_INLINE world_type *qv__world_type(const type_record *r) {
    return (world_type *)(void *)r;
}

static inline void **qv__type_details(const type_record *r) { return &qv__world_type(r)->details; }

static inline bool qv__is_hidden(const type_record *r) {
    return qv__world_type(r)->hidden || r->traits & TRAIT_LINK_TAG;
}

static inline const void **qv__declarer_place(const type_record *r) {
    return &qv__world_type(r)->declarer;
}

static inline const void *qv__world_declarer(const type_record *r) {
    return *qv__declarer_place(r);
}
static inline int *qv__holders(const type_record *r) { return &qv__world_type(r)->holders; }

static inline void qv__refuse_unlisted_types(qv_world *w, unlisted_fn *test) {
    w->is_unlisted = test;
}

static inline const slab *qv__cleanups(const qv_world *w) { return &w->cleanups; }
static inline const slab *qv__hook_sets(const qv_world *w) { return &w->hook_sets; }

/* NULL until it is attached. */
static ALWAYS_INLINE part *qv__part(const qv_world *w, unsigned number) { return w->parts[number]; }
static inline void qv__attach_part(qv_world *w, unsigned number, part *p) { w->parts[number] = p; }

static inline chain **qv__runners(qv_world *w) { return &w->runners; }
static inline chain **qv__images(qv_world *w) { return &w->images; }
static inline type_record *qv__names(const qv_world *w) { return w->names; }

/* qv__record_for, for a type that must be a state. */
qv_status qv__state_record(qv_world *w, const qv_type *type, const char *call, type_record **out);

/* qv__track_value says which values are followed. Gives the function that it replaces. */
static inline change_fn *qv__follow_changes(qv_world *w, change_fn *follow) {
    change_fn *replaced = w->on_change;
    w->on_change = follow;
    return replaced;
}

static inline void qv__provide_derived_ops(qv_world *w, const derived_ops *ops) {
    w->derived_ops = ops;
}

static inline list *qv__change_sets(qv_world *w) { return &w->change_sets_by_age; }

static inline void qv__provide_node_ties(qv_world *w, find_ties_fn *find, hide_tie_fn *hide) {
    w->find_effect_ties = find;
    w->hide_node = hide;
}

static inline void qv__follow_attempts(qv_world *w, attempt_fn *follow) { w->on_attempt = follow; }

static inline void qv__tell_of_attempt(qv_world *w, attempt_news news) {
    if (w->on_attempt) w->on_attempt(w, news);
}

/* For qv__clear_undo_stacks. */
static inline void qv__provide_undo_stacks(qv_world *w, void (*forget)(qv_world *)) {
    w->forget_steps = forget;
}

/* Says that an entity has come back or gone, even if nothing was known to follow it. */
static inline void qv__touch_life(qv_world *w, uint32_t slot) {
    if (w->on_change) w->on_change(w, qv__untyped(w), slot);
}

/* A dropped trial must not bring a regrouping forward, so it gives back what this gave. */
static inline bool qv__swap_regrouping(qv_world *w, bool is_due) {
    bool was_due = w->regrouping_is_due;
    w->regrouping_is_due = is_due;
    return was_due;
}

static inline bool qv__has_old_order(const qv_world *w) { return w->visit; }

/* It may be NULL. */
static inline void qv__override_visits(qv_world *w, visit_fn *visit) { w->visit = visit; }

/* For when objects have been given back to a slab. */
static inline void qv__trim_if_sparse(qv_world *w, const slab *s) {
    if (!qv__slab_is_sparse(s)) return;
    w->trim_is_due = true;
    qv__needs_cleanup(w);
}

/* Says that what a read gives has changed, though the store has not. */
static ALWAYS_INLINE void qv__touch(qv_world *w, const type_record *r, uint32_t slot) {
    qv__store_edited(qv__store(w), &r->pool, slot);
}

static inline bool qv__is_still_whole(const qv_world *w) { return w->is_still_whole; }
static ALWAYS_INLINE bool qv__in_hook(const qv_world *w) { return w->hooking; }

/* Whether an observer, a hook or a query's body is running. */
static inline bool qv__in_callback(const qv_world *w) {
    return qv__running(w) || w->hooking || w->query_depth;
}

/* event.c: an event that a trial's own function has sent. Its payload follows it. */
typedef struct logged_event {
    log_entry entry;
    type_record *record;
    qv_sent sent;
} logged_event;

extern const log_kind qv__event_entry;

/* lasting_blocks.c */
void qv__free_lasting_blocks(qv_world *w);

/* event_bubbling.c */
/* Starts at phase 0. */
void qv__bubbling_step(qv_world *w, task *t);

/* change_tracking.c */
/* From now on, the function given to qv__follow_changes hears of this entity's value, or for slot 0
 * of every entity's. Gives false if it may miss a change for lack of memory. */
bool qv__track_value(qv_world *w, type_record *r, uint32_t slot);

/* For an edit, not a quiet one, that is handed out with no task. */
static ALWAYS_INLINE void qv__note_plain_edit(const qv_world *w, const type_record *r) {
    qv__world_type(r)->plainly_edited_in = qv__tree(w);
}

/* At the end of a callback. */
void qv__recheck_edits(qv_world *w);

#endif
