#include "store/disabling.h"

#include <quiver/entity.h>

#include "store/hierarchy.h"
#include "store/query_scan.h"

QV_TAG(qv_disabled);

static bool has_tag(const store *s, uint32_t slot) {
    return s->disabled_tag && qv__store_has(s, s->disabled_tag, slot);
}

static bool inherits(const store *s, uint32_t slot) {
    uint32_t parent = qv__parent_slot(s, slot);
    return parent && qv__is_disabled(s, parent);
}

/* The walk leaves out the subtrees that have a tag of their own, as they stay disabled. */
static void switch_subtree(store *s, uint32_t top, bool disabled) {
    if (qv__is_disabled(s, top) == disabled) return;
    for (uint32_t slot = top; slot;) {
        bool switches = slot == top || !has_tag(s, slot);
        if (switches) {
            qv__toggle_disabled(&s->rows, s->entities.records[slot].row);
            s->listener->switched(s, slot);
        }
        if (!qv__hierarchy_node(s, slot)) return;
        slot = switches ? qv__next_in_subtree(s, slot, top) : qv__next_past_subtree(s, slot, top);
    }
}

/* A query visits the entities that matched at its start. */
bool qv__reserve_inheriting(store *s, uint32_t slot, uint32_t parent) {
    return qv__is_disabled(s, slot) == qv__is_disabled(s, parent) ||
           qv__list_remaining_runs(s, NULL);
}

void qv__inherit_disabling(store *s, uint32_t slot) {
    switch_subtree(s, slot, has_tag(s, slot) || inherits(s, slot));
}

static qv_status reserve(store *s, uint32_t slot, const void *value) {
    return qv__list_remaining_runs(s, NULL) ? QV_OK : QV_NO_MEMORY;
}

static void update(store *s, uint32_t slot, const void *before, const void *after) {
    switch_subtree(s, slot, after || inherits(s, slot));
}

const pool_index qv__disabled_index = {.reserve = reserve, .update = update};

uint32_t qv__count_enabled(const store *s, const pool *p) {
    uint32_t count = p->count;
    for (uint32_t page = 0; qv__any_disabled(s) && (page = qv__pool_next_page(p, page + 1));) {
        const row_page *in = s->rows.pages[page];
        for (int word = 0; in && word < PAGE_WORDS; word++)
            count -= qv__bit_count(qv__column_at(p, page)->present[word] & in->disabled[word]);
    }
    return count;
}
