/* The numbers of the parts that are built on the world, which knows them by these alone. */
#ifndef QV_PART_NUMBERS_H
#define QV_PART_NUMBERS_H

#include "world/world.h"

/* In the order in which they close. */
enum {
    PART_TRACE,
    PART_UNDO,
    PART_LOOP,
    PART_DERIVED,
    PART_SIGNALS,
    PART_MACHINES,
    PART_STATES,
    PART_IMAGES,
    PART_EXTRAS,
    PART_CHECKPOINTS,
    PART_OLD_ORDER,
    PART_GRIDS,
    PART_COUNT
};

/* In the order in which they run. */
enum { TIER_DERIVED = TIER_SETTLED - 1 };
enum {
    TIER_TRANSITIONS = TIER_SETTLED + 1,
    TIER_CROWDS,
    TIER_EFFECTS,
    TIER_TRIALS,
    TIER_OLD_ORDER,
    TIER_COUNT
};

_Static_assert((int)PART_COUNT <= MOST_PARTS && (int)TIER_COUNT <= MOST_TIERS,
               "the world has room");

#endif
