/* A *step* is what an undo stack keeps of one trial: *items* that put things back as they were,
 * newest first. It is made from the change log. An undo applies one with the log open, so it can
 * fail whole, and the log then gives the step for the redo. */
#ifndef QV_UNDO_STEP_H
#define QV_UNDO_STEP_H

#include "executor/attempt.h"
#include "world/world.h"

/* An undo goes through the items once for each of these, in this order. */
typedef enum item_phase {
    REVIVE,      /* an entity, whose id the item holds */
    PUT_BACK,    /* a value or a link, or its absence */
    MARK_DYING,  /* an entity that the step spawned */
    TAKE_AWAY,   /* the same */
    END_SCOPES,  /* that the values no longer fit */
    END_CLOCK,   /* that the step made */
    START_CLOCK, /* that it ended; oldest first */
    SET_TIME,    /* a timer's start, end or setting, or a clock's setting */
    START_AGAIN, /* a tie or a machine; oldest first */
    ITEM_PHASES
} item_phase;

typedef struct step_item step_item;

/* Any may be NULL. Those of the phases run with the log open. */
typedef struct item_ops {
    qv_status (*apply[ITEM_PHASES])(qv_world *w, const step_item *item);
    void (*destroy)(qv_world *w, step_item *item); /* inside a call, with the log closed */
} item_ops;

/* The start of every item. */
struct step_item {
    list link;
    const item_ops *ops;
    qv_entity entity;
    void *value;                /* NULL if it has none; it lies at the item's end */
    const type_record *version; /* of that value's type */
};

typedef struct undo_step {
    list link;
    list items;
} undo_step;

/* What a stack covers. */
typedef struct coverage {
    type_record **records; /* NULL for every type */
    uint32_t record_count;
    qv_entity top;
} coverage;

/* A step that is being made. */
typedef struct step_draft {
    undo_step *step;
    const coverage *covers;
    uint64_t began; /* things whose order is later were made in the step */
    map old_parents, verdicts;
    map members;                            /* how many entries each has had, by crowd and entity */
    map new_ties, changed_ties, ended_ties; /* of timers and clocks */
    uint32_t owners_sought;                 /* for those that are cancelled */
    bool lacks_memory;
} step_draft;

/* step.c */

/* Adds a zeroed item of `size` bytes as the newest, or gives NULL. The second gives it a copy of a
 * value, unless `r` is NULL. */
void *qv__add_item(qv_world *w, step_draft *draft, const item_ops *ops, size_t size, qv_entity e);
void *qv__add_item_with(qv_world *w, step_draft *draft, const item_ops *ops, size_t size,
                        qv_entity e, const type_record *r, const void *data);

/* `older` takes the items of `newer`, which is freed. */
void qv__merge_steps(qv_world *w, undo_step *older, undo_step *newer);
void qv__step_destroy(qv_world *w, undo_step *s); /* NULL is ignored */

/* Gives the first failure. What is left out is counted in the attempt's outcome. */
qv_status qv__apply_step(qv_world *w, const undo_step *s);

/* capture_step.c */

/* Makes the step that would take back the entries since the mark. With NULL it covers all. Unless
 * `*out` is NULL, it must be destroyed on failure, once the entries have been undone. */
qv_status qv__capture_step(qv_world *w, log_mark since, const coverage *covers, uint64_t began,
                           undo_step **out);

/* For a log_kind's `save`: whether the step covers an entity that is older than it, and the type on
 * that. With NULL, whether it covers the entity's death. */
bool qv__step_covers(qv_world *w, step_draft *draft, qv_entity e, const type_record *r);

/* The same for what is of no type. */
bool qv__step_covers_all_of(qv_world *w, step_draft *draft, qv_entity e);

/* apply_step.c */

typedef struct value_item {
    step_item item;
    type_record *record;
    qv_entity other;  /* a link's target, or the sibling or namesake that came next */
    link_place place; /* for a link */
} value_item;

typedef struct life_item {
    step_item item;
    uint64_t key; /* of its group */
} life_item;

extern const item_ops qv__value_item, qv__link_item, qv__spawn_item, qv__death_item;

/* saved_members.c. The first passes over an entry that is about no member of a crowd. The second is
 * for an entity that an undo takes away. */
qv_status qv__save_member(qv_world *w, const log_entry *entry, step_draft *draft);
qv_status qv__take_members_away(qv_world *w, qv_entity e);

/* saved_ties.c. The first four are each for one kind of entry, and the last comes after them all.
 */
struct logged_owner;
struct logged_deadline;
qv_status qv__save_ties(qv_world *w, const struct logged_owner *ended, step_draft *draft);
qv_status qv__save_new_tie(qv_world *w, const tie *t, step_draft *draft);
qv_status qv__save_cancelled_tie(qv_world *w, const tie *t, step_draft *draft);
qv_status qv__save_deadline(qv_world *w, const struct logged_deadline *was, step_draft *draft);
qv_status qv__find_owners_of_cancelled(qv_world *w, step_draft *draft);

#endif
