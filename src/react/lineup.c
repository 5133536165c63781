/* A new trigger nearly always belongs at or near an end of its list. One that does not leaves a
 * bookmark for its priority, from which later searches start. */
#include "react/lineup.h"

enum { NEAR_AN_END = 16 };

static map_key bookmark_key(trigger *const *head, int priority) {
    return qv__key(head, (uint64_t)priority);
}

static trigger *bookmark(const qv_world *w, trigger *const *head, int priority) {
    const map_value *found = qv__map_find(&w->bookmarks, bookmark_key(head, priority));
    return found ? found->pointer : NULL;
}

static trigger *successor_near(const trigger *first, trigger *near, const trigger *t) {
    while (near != first && qv__runs_before(t->observer, near->prev->observer)) near = near->prev;
    while (near && !qv__runs_before(t->observer, near->observer)) near = near->next;
    return near;
}

/* The trigger that `t` goes just before, or NULL for the end. */
static trigger *successor_of(qv_world *w, trigger *const *head, const trigger *t, bool *far) {
    trigger *front = *head;
    trigger *back = front->prev;
    trigger *after_back = NULL;
    for (int distance = -NEAR_AN_END;; distance++, front = front->next, back = back->prev) {
        if (!qv__runs_before(t->observer, back->observer)) return after_back;
        if (qv__runs_before(t->observer, front->observer)) return front;
        after_back = back;
        if (distance < 0) continue;

        *far = true;
        trigger *near = bookmark(w, head, t->observer->priority + distance);
        if (!near) near = bookmark(w, head, t->observer->priority - distance);
        if (near) return successor_near(*head, near, t);
    }
}

void qv__lineup_insert(qv_world *w, trigger **head, trigger *t) {
    bool far = false;
    trigger *first = *head;
    trigger *next = first ? successor_of(w, head, t, &far) : NULL;
    t->next = next;
    t->prev = !first ? t : next ? next->prev : first->prev;
    *(next == first ? head : &t->prev->next) = t;
    (next ? next : *head)->prev = t;
    if (!far) return;

    /* With no memory for it, the next search is only slower. */
    map_value *mark =
        qv__map_ensure(&w->bookmarks, qv__allocator(w), bookmark_key(head, t->observer->priority));
    if (mark) mark->pointer = t;
}

static void move_bookmark_off(qv_world *w, trigger *const *head, const trigger *t) {
    map_key key = bookmark_key(head, t->observer->priority);
    map_value *mark = qv__map_find(&w->bookmarks, key);
    if (!mark || mark->pointer != t) return;
    if (t != *head && t->prev->observer->priority == t->observer->priority) {
        mark->pointer = t->prev;
    } else {
        qv__map_remove(&w->bookmarks, key);
    }
}

void qv__lineup_remove(qv_world *w, trigger **head, trigger *t) {
    if (UNLIKELY(w->bookmarks.count)) move_bookmark_off(w, head, t);
    *(*head == t ? head : &t->prev->next) = t->next;
    if (*head) (t->next ? t->next : *head)->prev = t->prev;
}
