/* A change set is what a changed query has yet to visit: an exact mark set, with a handle.
 *
 * An edit marks its entity as it opens, and may be written through its pointer after a visit. So
 * where one may be open, each visited value is copied, and compared when the callback ends. */
#ifndef QV_WORLD_CHANGED_QUERY_H
#define QV_WORLD_CHANGED_QUERY_H

#include "base/owner_link.h"
#include "store/marks.h"
#include "world/query.h"

typedef struct change_set {
    slab_item item;
    tie tie;
    list in_world; /* oldest first */
    type_record *record;
    mark_set marks;
    char *name; /* may be NULL */
    const char *site;
    provenance made;
    bool is_mirror; /* so it is not saved */

    /* The copies, each after its slot, or after 0 once it is void. */
    char *copies;
    uint32_t copies_size, copies_capacity;
    map copy_by_slot;
} change_set;

static inline change_set *qv__change_set_after(qv_world *w, const list *link) {
    return link->next == qv__change_sets(w) ? NULL : CONTAINER_OF(link->next, change_set, in_world);
}

#define EACH_CHANGE_SET(set, w)                                                                    \
    for (change_set *set = qv__change_set_after(w, qv__change_sets(w)); set;                       \
         set = qv__change_set_after(w, &set->in_world))

/* For a query whose selection has begun: narrows that to the marked entities. */
qv_status qv__select_changed(qv_world *w, query *q);

/* After the body has had a run of rows. It may have cancelled the set. */
void qv__copy_visited(qv_world *w, const query *q);

/* Before the body has it, and after its edits have opened, which so do not count for this set. */
static ALWAYS_INLINE void qv__unmark_visited(qv_world *w, const query *q) {
    change_set *set = qv__slab_find(&w->change_sets, q->desc->changed.id);
    for (size_t i = 0; set && i < q->rows.count; i++)
        qv__bit_set_remove(&set->marks.slots, q->slots[i]);
}

/* A quiet edit ends any earlier edit of the value, and what it writes must not count. */
void qv__compare_before_quiet_edit(const type_record *r, const uint32_t *slots, uint32_t count);

/* At the end of a callback. */
void qv__compare_visited(qv_world *w);

/* An entity has been disabled or enabled. */
void qv__switch_marks(qv_world *w, uint32_t slot);

/* While a restore takes every value out and puts it back, the sets are kept apart from their pools.
 * The first gives false if there is no room for slots up to this one. */
bool qv__reserve_change_sets(qv_world *w, uint32_t slot);
void qv__detach_change_sets(qv_world *w);
void qv__attach_change_sets(qv_world *w);

void qv__mark_all_changed(qv_world *w, change_set *set);
void qv__end_change_sets(qv_world *w);

#endif
