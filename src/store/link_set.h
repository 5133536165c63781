/* A link set holds links between slots, with no values. Each link has a number, from 1, which is
 * used again once it has gone. It is in two lists, one at each end, in the order of linking. */
#ifndef QV_STORE_LINK_SET_H
#define QV_STORE_LINK_SET_H

#include "base/map.h"
#include "base/sparse_table.h"

typedef enum link_end { AT_SOURCE, AT_TARGET } link_end;

/* A source with no more links than this has its list searched, which is quicker than a map. */
enum { FEW_LINKS = 8 };

typedef struct link_node {
    uint32_t slots[2], next[2], prev[2]; /* by link_end */
    uint64_t serial : 63;                /* rises along each list; 0 while the number is free */
    uint64_t is_hidden : 1;              /* from the running callback, which has unlinked it */
} link_node;

typedef struct link_list {
    uint32_t first, last, count, hidden_count;
} link_list;

/* A zeroed one is empty. */
typedef struct link_set {
    link_node *nodes;
    uint32_t count, highest, capacity, first_free;
    table lists[2]; /* by link_end */
    map by_ends;    /* for the sources that have more than a few */
} link_set;

void qv__link_set_free(link_set *set, const allocator *a);

/* Room for one more link, which will have the number that qv__next_link_number gives. */
bool qv__link_set_reserve(link_set *set, const allocator *a, uint32_t source, uint32_t target);
uint32_t qv__link_set_add(link_set *set, uint32_t source, uint32_t target, uint64_t serial);
void qv__link_set_erase(link_set *set, uint32_t number);

/* Where a link is in its two lists. */
typedef struct link_place {
    uint64_t serial;
    uint32_t number, next[2];
} link_place;

static inline link_place qv__link_set_place(const link_set *set, uint32_t number) {
    const link_node *node = &set->nodes[number];
    return (link_place){node->serial, number, {node->next[AT_SOURCE], node->next[AT_TARGET]}};
}

/* Moves a link that has been made again to where it was. It takes constant time if the links that
 * followed it still have their numbers, or if it was near an end. */
void qv__link_set_put_back(link_set *set, uint32_t number, const link_place *was);

/* Makes it the newest at both ends. */
void qv__link_set_move_last(link_set *set, uint32_t number, uint64_t serial);
void qv__link_set_hide(link_set *set, uint32_t number, bool hidden);

static inline uint32_t qv__next_link_number(const link_set *set) {
    return set->first_free ? set->first_free : set->highest + 1;
}

static ALWAYS_INLINE const link_list *qv__link_list(const link_set *set, link_end end,
                                                    uint32_t slot) {
    static const link_list empty = {0};
    const link_list *found = TABLE_FIND(&set->lists[end], link_list, slot);
    return found ? found : &empty;
}

#define EACH_LINK(number, set, end, slot)                                                          \
    for (uint32_t number = qv__link_list(set, end, slot)->first; number;                           \
         number = (set)->nodes[number].next[end])

/* The link's number, or 0. */
static ALWAYS_INLINE uint32_t qv__find_link(const link_set *set, uint32_t source, uint32_t target) {
    const link_list *from = qv__link_list(set, AT_SOURCE, source);
    if (from->count > FEW_LINKS) {
        const map_value *found = qv__map_find(&set->by_ends, (map_key){source, target});
        return found ? (uint32_t)found->number : 0;
    }
    uint32_t number = from->first;
    while (number && set->nodes[number].slots[AT_TARGET] != target)
        number = set->nodes[number].next[AT_SOURCE];
    return number;
}

/* Whether the number still names the link that had this serial. */
static ALWAYS_INLINE bool qv__is_same_link(const link_set *set, uint32_t number, uint64_t serial) {
    return number - 1 < set->highest && set->nodes[number].serial == serial;
}

#endif
