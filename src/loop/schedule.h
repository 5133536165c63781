/* A schedule is a four-way heap with an entry for each timer and tick of one clock, ordered by
 * deadline and then by creation. Room is reserved when an entry is registered, so setting one
 * cannot fail.
 *
 * Most timers are cancelled, and closing the gap at once would cost several cache misses. So an
 * entry that is unset leaves its slot vacant, until that comes to the top or many are swept. */
#ifndef QV_LOOP_SCHEDULE_H
#define QV_LOOP_SCHEDULE_H

#include "base/list.h"
#include "base/memory.h"
#include "base/time.h"

struct event_loop;
struct loop_clock;

enum { WAYS = 4, MOST_ENTRIES = 1 << 29 };
enum { ENTRY_UNSET = -1, ENTRY_DEFERRED = -2, ENTRY_HELD = -3 };
enum { HELD_BY_PAUSE = 1, HELD_BY_DISABLING = 2 };

typedef struct schedule_entry {
    int32_t index;    /* in the heap, or one of the three above */
    uint32_t streak;  /* how many firings in this turn have led straight to this one */
    uint32_t subject; /* a slot; see disabling.h */
    uint8_t holds;    /* see clock_tree.h */
    bool is_late;     /* see world/gate.h */
    bool is_timer;
    struct loop_clock *clock;
    nanos lag; /* while it is held, its own time instead */
    nanos deadline;
    uint64_t order;
    void (*fire)(struct event_loop *l, struct schedule_entry *self); /* NULL for a clock */
    chain deferred, of_subject;
} schedule_entry;

typedef struct heap_slot {
    nanos deadline;
    uint64_t order;
    schedule_entry *entry; /* NULL if vacant, which the top never is */
} heap_slot;

typedef struct schedule {
    heap_slot *heap;
    uint32_t count, vacant, capacity, reserved;
} schedule;

bool qv__schedule_grow(schedule *s, const allocator *a);

/* Adds an entry that is not set. Gives false if there is no memory. Each has two slots, so that a
 * full heap is at least half vacant. */
static inline bool qv__schedule_register(schedule *s, const allocator *a, schedule_entry *entry,
                                         uint64_t order) {
    bool has_room = s->reserved < s->capacity / 2 && s->reserved < MOST_ENTRIES;
    if (UNLIKELY(!has_room) && !qv__schedule_grow(s, a)) return false;
    s->reserved++;
    entry->index = ENTRY_UNSET;
    entry->streak = 0;
    entry->order = order;
    return true;
}

/* Gives back the room of entries that are no longer `reserved`. */
void qv__schedule_trim(schedule *s, const allocator *a);

/* The entry must not be set. A deferred one waits in a chain, out of the heap. */
void qv__schedule_set(schedule *s, schedule_entry *entry, nanos due);
void qv__schedule_defer(chain **deferred, schedule_entry *entry);

/* Does nothing to one that is not set. */
void qv__schedule_unset(schedule *s, schedule_entry *entry);

/* Moves the time at which every entry is due. It is for the caller to add to their lags. */
void qv__schedule_postpone(schedule *s, nanos span);

static inline nanos qv__schedule_next(const schedule *s) {
    return s->count ? s->heap[0].deadline : NANOS_NEVER;
}

#endif
