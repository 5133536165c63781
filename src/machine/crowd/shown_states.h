/* A crowd *shows* its members' states in state components of their entities: its `.state` holds the
 * first leaf, and each `.shown_as` holds the active child of a state or of the root.
 *
 * A member's move is written there as a request, and the program may make requests of its own.
 * Nobody can tell which will win until the transitions have run. So either kind puts the member on
 * a list, and a tier after the transitions moves those whose entity ended up elsewhere. */
#ifndef QV_MACHINE_CROWD_SHOWN_STATES_H
#define QV_MACHINE_CROWD_SHOWN_STATES_H

#include "machine/crowd/crowd.h"

typedef struct shown_state {
    const qv_type *type;
    const chart_state *of; /* NULL for the root */
    bool is_first_leaf;
    bool is_retired; /* an earlier version of the chart showed it, so it is to be removed */
} shown_state;

#define EACH_SHOWN(s, c)                                                                           \
    for (const shown_state *s = (c)->binding.shown;                                                \
         s && s < (c)->binding.shown + (c)->binding.shown_count; s++)

/* Reports what is wrong with the types. */
qv_status qv__check_shown_states(const machine_env *env, const qv_crowd_desc *desc);

/* Fills in the binding's list, parents first. Gives false if there is no memory. */
bool qv__list_shown_states(qv_crowd *c, const qv_type *first_leaf);

/* What the entity should show, and what it does. -1 stands for absent, and QV_MAX_STATES for a
 * value that no state could have. */
int64_t qv__value_to_show(const qv_machine *m, const shown_state *s);
int64_t qv__value_shown(qv_world *w, const qv_machine *m, const shown_state *s);

/* The first bytes of the result hold it as the type does. */
uint64_t qv__bytes_to_show(const shown_state *s, int64_t value);

/* Writes those that a move below `domain` may have changed. */
qv_status qv__show_move(const qv_crowd *c, const qv_machine *m, const chart_state *domain,
                        bool reenters);

/* For a reload. The first retires those of the old crowd that the new one lacks, and gives false if
 * there is no memory. The second writes every member's, and forgets the retired ones. */
bool qv__retire_shown_states(qv_crowd *c, const qv_crowd *old);
qv_status qv__show_all_members(qv_crowd *c);

/* Moves the member if its entity shows something else. Gives false if they agree already. */
bool qv__follow_entity(qv_world *w, const entity_link *link);

#endif
