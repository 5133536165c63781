/* A mark set says which entities' values in one pool have been written since its reader last
 * looked. Marking takes no memory and makes no notice, as room is reserved when a value is added.
 *
 * An *exact* set is a changed query's. Any other is for a copy that must be right, such as a
 * grid's: quiet edits mark it too, and past a limit it marks them all. */
#ifndef QV_STORE_MARKS_H
#define QV_STORE_MARKS_H

#include "base/bit_set.h"
#include "base/list.h"
#include "store/pool.h"

typedef struct mark_set {
    chain in_pool;
    bit_set slots;
    bit_set waiting; /* an exact set's marks that wait for their entities to be enabled */
    bool is_exact, marks_all;

    /* A value that goes is told at once, as its slot may be used again. It may be NULL. */
    void (*erased)(struct mark_set *self, uint32_t slot);
} mark_set;

#define EACH_MARK_SET(m, p)                                                                        \
    for (mark_set *m = (mark_set *)(p)->marks; m; m = (mark_set *)m->in_pool.next)

/* Once a third are marked, it is quicker to go through them all. */
static ALWAYS_INLINE void qv__add_marks(const pool *p, mark_set *m, const uint32_t *slots,
                                        uint32_t count) {
    if (!m->is_exact && (m->marks_all |= m->slots.count + count > p->count / 3 + 16)) return;
    for (uint32_t i = 0; i < count; i++) qv__bit_set_add(&m->slots, slots[i]);
}

static ALWAYS_INLINE void qv__mark(const pool *p, const uint32_t *slots, uint32_t count,
                                   bool is_quiet) {
    EACH_MARK_SET(m, p) {
        if (!is_quiet || !m->is_exact) qv__add_marks(p, m, slots, count);
    }
}

#endif
