/* Crowds in the change log. A member that leaves there is only *hidden*: its row waits among the
 * arrivals until that is kept. Taking a move back also undoes the filling of its gap, so members
 * are updated in the order that they would have been.
 *
 * Each function that gives false has found the log full, and the change must not be made. */
#ifndef QV_MACHINE_CROWD_LOGGED_MEMBERS_H
#define QV_MACHINE_CROWD_LOGGED_MEMBERS_H

#include "machine/crowd/crowd.h"
#include "machine/held_calls.h"

/* The crowd's time and its queued calls. */
bool qv__log_crowd(qv_crowd *c);

/* Its data follows it. */
typedef struct logged_member {
    logged_machine machine;
    timestamp stamp;
    uint32_t bucket;
    uint32_t last_slot; /* of the member that would fill its gap */
    bool was_hidden;
    entity_link *link; /* may be NULL */
} logged_member;

/* Before any change of a member, which may end in one move. */
bool qv__log_member(qv_crowd *c, uint32_t row);

/* The same, for the crowd's own loops. */
static ALWAYS_INLINE bool qv__may_change_row(qv_crowd *c, uint32_t row) {
    return LIKELY(!c->runner.log_depth) || qv__log_member(c, row);
}

typedef struct logged_arrival {
    runner_entry base;
    uint32_t slot;
    qv_entity entity;
    bool has_started, is_undone;
    entity_link *link;
} logged_arrival;

/* Once a member has a row, and again before it starts. */
bool qv__log_arrival(qv_crowd *c, uint32_t row, qv_entity e, bool starts);

extern const log_kind qv__member_entry, qv__arrival_entry;

/* Before a link joins or leaves a list. With the log closed, it does nothing and gives true. */
bool qv__log_link_lists(qv_world *w, entity_link *link);

/* For the cursor, which has been logged, and has ended or is disabled. */
void qv__hide_member(qv_crowd *c);

/* Frees a member's row and its link, which may be NULL. It may be hidden. */
void qv__free_member(qv_crowd *c, uint32_t row, entity_link *link);

/* Runs the destroys of the cursor, which is hidden, and frees it. */
void qv__finish_hidden_member(qv_crowd *c, entity_link *link);

/* The same for those whose joining has been taken back, as the crowd ends. */
void qv__finish_undone_arrivals(qv_crowd *c);

#endif
