/* Intrusive circular lists. A list is headed by a link of its own; a ring is headed by a pointer to
 * its first member, so a zeroed one is empty. */
#ifndef QV_BASE_LIST_H
#define QV_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

typedef struct list {
    struct list *next, *prev;
} list;

static inline void qv__list_init(list *head) {
    head->next = head;
    head->prev = head;
}

static inline bool qv__list_empty(const list *head) { return head->next == head; }

/* Inserting before a list's head appends to it. */
static inline void qv__list_insert_before(list *position, list *item) {
    list *prev = position->prev;
    item->next = position;
    item->prev = prev;
    prev->next = item;
    position->prev = item;
}

static inline void qv__list_remove(list *item) {
    list *next = item->next;
    list *prev = item->prev;
    prev->next = next;
    next->prev = prev;
}

/* These four are for members that come and go. One that is in no list is zeroed. */
static inline bool qv__list_is_linked(const list *item) { return item->next != NULL; }

static inline void qv__list_join(list *head, list *item) {
    if (!item->next) qv__list_insert_before(head, item);
}

static inline void qv__list_leave(list *item) {
    if (item->next) qv__list_remove(item);
    *item = (list){0};
}

/* Takes out the first member, or gives NULL. */
static inline list *qv__list_take(list *head) {
    list *first = head->next;
    if (first == head) return NULL;
    head->next = first->next;
    head->next->prev = head;
    *first = (list){0};
    return first;
}

/* The body may take out the current member, and no other. */
#define EACH_IN_LIST(link, head)                                                                   \
    for (list *link = (head)->next, *after_##link = link->next; link != (head);                    \
         link = after_##link, after_##link = link->next)

static inline void qv__ring_append(list **ring, list *item) {
    if (*ring) {
        qv__list_insert_before(*ring, item);
    } else {
        qv__list_init(item);
        *ring = item;
    }
}

static inline void qv__ring_remove(list **ring, list *item) {
    if (*ring == item) *ring = item->next == item ? NULL : item->next;
    qv__list_remove(item);
}

/* The ring must not change meanwhile. */
#define EACH_IN_RING(link, ring)                                                                   \
    for (const list *link = (ring); link; link = link->next == (ring) ? NULL : link->next)

/* A chain is newest first, and a member can leave without knowing where its head is. */
typedef struct chain {
    struct chain *next, **link;
} chain;

static inline void qv__chain_push(chain **head, chain *item) {
    item->next = *head;
    item->link = head;
    if (*head) (*head)->link = &item->next;
    *head = item;
}

/* The body may not change the chain. */
#define EACH_IN_CHAIN_OLDEST_FIRST(item, newest)                                                   \
    for (chain *item = qv__oldest_in_chain(newest); item;                                          \
         item = item == (newest) ? NULL : (chain *)(void *)item->link)

static inline chain *qv__oldest_in_chain(chain *item) {
    while (item && item->next) item = item->next;
    return item;
}

/* Does nothing to a zeroed member, or to one that has left already. */
static inline void qv__chain_remove(chain *item) {
    if (!item->link) return;
    *item->link = item->next;
    if (item->next) item->next->link = item->link;
    item->link = NULL;
}

/* Moves every member of `from` onto `to`, which reverses their order. */
static inline void qv__chain_move_all(chain **from, chain **to) {
    while (*from) {
        chain *item = *from;
        qv__chain_remove(item);
        qv__chain_push(to, item);
    }
}

#endif
