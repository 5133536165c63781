#include "react/history.h"

#include "react/relay.h"

enum { FEW_PAGES = 64 };

_Static_assert(sizeof(lane) <= LARGEST_LENT_ENTRY && sizeof(activity) <= LARGEST_LENT_ENTRY,
               "lent pages must hold them");

bool qv__borrow_page(qv_world *w, table *t, uint32_t slot) {
    if (w->lender.count >= FEW_PAGES) qv__needs_tidying(w);
    return qv__lend(&w->lender, qv__allocator(w), t, slot);
}

void qv__history_shrink(qv_world *w) {
    if (w->lender.count > FEW_PAGES) qv__lender_recall(&w->lender, qv__allocator(w));
}

/* Events and transitions hold up a teardown, and have no order among themselves. */
static bool has_lane(const task *t) {
    const unsigned kinds = WRITE_KINDS | KIND_BIT(QV_MATCH) | KIND_BIT(QV_UNMATCH);
    return kinds & KIND_BIT(t->notice.kind);
}

bool qv__history_reserve(qv_world *w, const task *t) {
    uint32_t slot = qv__slot(t->notice.target);
    return qv__borrow(w, &w->activities, slot) &&
           (!has_lane(t) || qv__borrow(w, &t->subject->lanes, slot));
}

void qv__history_join(qv_world *w, task *t) {
    uint32_t slot = qv__slot(t->notice.target);
    if (slot == QV_NONE) return;
    qv__flag(qv__entities(w), slot, ENTITY_BUSY);
    qv__ring_append(&TABLE_AT(&w->activities, activity, slot)->history, &t->in_history);
    t->flags |= TASK_IN_HISTORY;
    if (!has_lane(t)) return;
    qv__ring_append(&TABLE_AT(&t->subject->lanes, lane, slot)->history, &t->in_lane);
    t->flags |= TASK_IN_LANE;
}

bool qv__history_admit_lone(qv_world *w) {
    if (qv__baton_is_in_the_air(w)) qv__relay_land(w);
    if (!qv__history_reserve(w, w->lone)) return false;
    qv__history_join(w, w->lone);
    w->lone = NULL;
    w->stirred = true;
    return true;
}

void qv__history_unlink(qv_world *w, task *t) {
    uint32_t slot = qv__slot(t->notice.target);
    activity *about = TABLE_AT(&w->activities, activity, slot);
    qv__ring_remove(&about->history, &t->in_history);
    if (!about->history) qv__unflag(qv__entities(w), slot, ENTITY_BUSY);
    if (t->flags & TASK_IN_LANE) {
        qv__ring_remove(&TABLE_AT(&t->subject->lanes, lane, slot)->history, &t->in_lane);
    }
    t->flags &= (uint16_t) ~(TASK_IN_HISTORY | TASK_IN_LANE);
}
