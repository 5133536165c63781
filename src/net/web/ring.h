/* An intrusive circular list. A head and a loose link both point to themselves. */
#ifndef QV_NET_RING_H
#define QV_NET_RING_H

#include <stdbool.h>
#include <stddef.h>

typedef struct ring {
    struct ring *next, *previous;
} ring;

#define RING_ITEM(link, type, member) ((type *)(void *)((char *)(link)-offsetof(type, member)))

/* The body may take out the current link, and no other. */
#define RING_EACH(link, head)                                                                      \
    for (ring *link = (head)->next, *after_##link = link->next; link != (head);                    \
         link = after_##link, after_##link = link->next)

static inline void ring_init(ring *r) { r->next = r->previous = r; }

static inline bool ring_empty(const ring *r) { return r->next == r; }

static inline void ring_leave(ring *link) {
    link->previous->next = link->next;
    link->next->previous = link->previous;
    ring_init(link);
}

/* Does nothing to a link that is in a ring already. */
static inline void ring_join(ring *head, ring *link) {
    if (!ring_empty(link)) return;
    *link = (ring){head, head->previous};
    head->previous->next = link;
    head->previous = link;
}

/* Takes out the first link, or gives NULL. */
static inline ring *ring_take(ring *head) {
    ring *first = head->next;
    if (first == head) return NULL;
    head->next = first->next;
    head->next->previous = head;
    ring_init(first);
    return first;
}

#endif
