/* An *item* is anything that a save holds besides the values of components, which have mark sets.
 * A world's item follower is told of each one that may have changed, so that a copy of the world
 * can be kept up without a search. It only takes note, and looks once the world is at rest. So
 * telling it too much, or of a change that is then taken back, does no harm. */
#ifndef QV_STORE_ITEM_FOLLOWER_H
#define QV_STORE_ITEM_FOLLOWER_H

#include <stdbool.h>
#include <stdint.h>

/* Each comment says what `item` and `number` are. */
typedef enum item_kind {
    ITEM_ENTITY,      /* none, and a slot or 0: its life, next sibling or namesake, or states */
    ITEM_LINK,        /* the relation, and the link's number */
    ITEM_NEW_TIE,     /* the tie, and its owner's slot */
    ITEM_ENDED_TIE,   /* the tie */
    ITEM_NEW_TIMER,   /* the timer, and the slot of its owner or else of its target */
    ITEM_TIMER,       /* the timer: its deadline, its period, a hold or its end */
    ITEM_MEMBER,      /* the crowd, and the slot of the member's entity */
    ITEM_CROWD_STEP,  /* the crowd, any of whose waking members may change */
    ITEM_ENDED_CROWD, /* the crowd */

    /* Callbacks, which a save may be unable to hold. */
    ITEM_NEW_OBSERVER,
    ITEM_NEW_WORK,
    ITEM_NEW_TICK,
    ITEM_NEW_SYSTEM,
    ITEM_NEW_CHANGE_SET,

    ITEM_RESTORE,   /* everything is about to be replaced */
    ITEM_WORLD_END, /* the world is about to close */
} item_kind;

typedef struct item_follower {
    void (*changed)(struct item_follower *self, item_kind kind, const void *item, uint32_t number);

    /* Whether it has work for the loop's next turn. */
    bool (*needs_turn)(struct item_follower *self);

    struct world_storage *storage; /* that it works for */
} item_follower;

#endif
