/* A tracker is a world's item follower, and has a mark set on each pool. It notes what changes, and
 * remembers enough of the rows that it has told to say which are gone. If a note finds no memory,
 * it forgets all that, and the next delta is whole. */
#ifndef QV_IMAGE_DELTA_TRACKER_H
#define QV_IMAGE_DELTA_TRACKER_H

#include "image/delta/delta.h"
#include "store/marks.h"

typedef struct tracked_type {
    mark_set marks;         /* of slots, or for a relation of links' numbers */
    bool is_followed;       /* its values are in the rows */
    bool has_changed;       /* its fields, since its row was told */
    bool is_told;           /* it has a row */
    bool is_refused;        /* as a save would refuse it; that has been reported */
    const qv_type *version; /* when it was told */
} tracked_type;

typedef struct tracked_crowd {
    list link;
    struct qv_crowd *crowd; /* NULL once it has ended */
    const char *name;       /* a copy, made then */
    bit_set slots;
    bool has_stepped, is_all_new;
} tracked_crowd;

/* In place of an id, for a slot that has a ROW_SPARE. */
#define SPARE_ROW (UINT64_C(1) << 63)

struct change_tracker {
    item_follower follower;
    qv_world *world;
    allocator allocator; /* the world's, but no script is charged for it */
    const qv_type *const *skip;
    qv_image *sentinel; /* an empty image, whose reader hears that a type is about to change */
    map reported;       /* by the hash of the text */

    /* It is false until the first delta, and from a restore until the next. Nothing is noted
     * meanwhile, and all that follows is empty. */
    bool is_following;
    bool has_notes;

    tracked_type **types; /* by the record's index */
    uint32_t type_count, type_capacity;

    bit_set entities;
    qv_entity *told_ids; /* by slot; 0 if it has no row */
    uint32_t told_count, told_capacity;

    bit_set timers, told_timers; /* by index, plus one */
    uint32_t *timer_owners;      /* slots, by index */
    uint32_t timer_owner_capacity;
    bit_set owners; /* that have a tie or a timer to tell */
    map told_ties;  /* their serials */
    uint64_t tie_serial, *ended_ties;
    uint32_t ended_tie_count, ended_tie_capacity;

    list crowds;
    map by_crowd;

    extra_list extras;     /* of the sources */
    uint32_t *live_extras; /* the indexes of those whose numbers change */
    uint32_t live_count, live_capacity;
    uint64_t extras_stamp, clocks_stamp, stamp; /* see take_delta.c */
};

/* One delta in the making. */
typedef struct delta_job {
    change_tracker *tracker;
    world_delta *delta;
    subset all;           /* it skips the refused types too, and tells facts to the latest row */
    bool has_new_version; /* of some type */
    bool has_new_extras;  /* or what is set aside may have changed */
} delta_job;

/* tracker.c */

void qv__forget_notes(change_tracker *t);

/* Each gives false or NULL if there is no memory. */
bool qv__note_in(change_tracker *t, bit_set *set, uint32_t number);
tracked_type *qv__tracked_type(change_tracker *t, const type_record *r);
tracked_crowd *qv__tracked_crowd(change_tracker *t, const struct qv_crowd *c);
bool qv__note_timer_owner(change_tracker *t, uint32_t index, uint32_t slot);
void qv__forget_crowd(change_tracker *t, tracked_crowd *c);

/* Sets `has_changed` where that is so, and gives whether it is of any. */
bool qv__note_new_versions(change_tracker *t);

/* Reports that something would not be stored, unless it has said so before. */
void qv__report_unstored(change_tracker *t, const char *why);

/* The id that the slot's ROW_ENTITY has, or QV_NONE. */
static inline qv_entity qv__told_id(const change_tracker *t, uint32_t slot) {
    return slot < t->told_count && t->told_ids[slot] != SPARE_ROW ? t->told_ids[slot] : QV_NONE;
}

/* The id that it should have. */
static inline qv_entity qv__listed_id(qv_world *w, uint32_t slot) {
    const entities *es = qv__entities(w);
    return slot < es->count && !qv__entity_unlisted(es, slot) ? qv__entity_at(es, slot) : QV_NONE;
}

/* The steps of taking a delta, in order. Until the last, qv__told_id has the ids from before. */

/* values.c */
bool qv__has_changed_values(change_tracker *t);
void qv__follow_types(delta_job *j);
void qv__add_values_and_links(delta_job *j);

/* Gives the type of one of the delta's facts a row, if it needs one. */
void qv__add_type_of_fact(delta_job *j, const qv_type *of_fact);

/* timers_and_ties.c */
void qv__note_every_timer(delta_job *j, bool only_of_ended_clocks);
void qv__note_timers_of_extras(delta_job *j, const extra_list *extras);
void qv__add_timers_and_ties(delta_job *j, const extra_list *of_crowds);

/* members.c */
void qv__add_members(delta_job *j);

/* entities.c */
void qv__add_entities(delta_job *j);

#endif
