/* The rows of entities, and of the ids that are spare. */
#include "image/delta/tracker.h"
#include "store/hierarchy.h"

static qv_entity id_or_none(qv_world *w, uint32_t slot) {
    return slot ? qv__id_of_slot(w, slot) : QV_NONE;
}

static void add_living(delta_job *j, qv_entity e) {
    qv_world *w = j->tracker->world;
    const store *s = qv__store(w);
    uint32_t slot = qv__slot(e);
    const hierarchy_node *node = qv__hierarchy_node(s, slot);
    const qv_name *name = qv__stored(w, qv__names(w), slot);
    uint32_t namesake = name && name->text ? qv__names_next(s, &qv__names(w)->pool, slot) : 0;
    delta_row row = {ROW_ENTITY, .entity = e, .next_sibling = id_or_none(w, node ? node->next : 0),
                     .next_namesake = id_or_none(w, namesake),
                     .successor = qv__successor_of(&s->entities, slot)};
    if (qv__add_row(j->delta, row)) qv__keep_status(j->delta, qv__describe_state_order(&j->all, e));
}

/* The last generation is given up, as a slot's record does not show whether it has had that. No
 * undo stack is stored, so a slot that one holds is spare. */
static void add_spare(delta_job *j, uint32_t slot) {
    const entities *es = qv__entities(j->tracker->world);
    qv_entity next = qv__slot_is_held(es, slot) ? qv__id_after(es, slot)
                                                : qv__id_of_slot(j->tracker->world, slot);
    qv__add_row(j->delta, (delta_row){ROW_SPARE, .number = slot,
                                      .entity = next >> 32 == LAST_GENERATION ? QV_NONE : next});
}

static void add_slot(delta_job *j, uint32_t slot) {
    change_tracker *t = j->tracker;
    qv_entity e = qv__listed_id(t->world, slot), told = qv__told_id(t, slot);
    bool exists = slot < qv__entities(t->world)->count;
    if (told && told != e)
        qv__add_row(j->delta, (delta_row){ROW_ENTITY, .is_gone = true, .entity = told});
    if (t->told_ids[slot] == SPARE_ROW && (e || !exists))
        qv__add_row(j->delta, (delta_row){ROW_SPARE, .is_gone = true, .number = slot});
    if (e) add_living(j, e);
    if (!e && exists) add_spare(j, slot);
    t->told_ids[slot] = e || !exists ? e : SPARE_ROW;
}

/* Every new slot is told, as a signal's proxy is made with no note. */
void qv__add_entities(delta_job *j) {
    change_tracker *t = j->tracker;
    uint32_t old_count = t->told_count, count = qv__entities(t->world)->count;
    if (!qv__check_memory(j->delta, RESERVE(&t->allocator, t->told_ids, t->told_capacity, count)))
        return;
    while (t->told_count < count) t->told_ids[t->told_count++] = QV_NONE;
    EACH_IN_BIT_SET(slot, &t->entities) {
        if (slot < old_count) add_slot(j, slot);
    }
    for (uint32_t slot = old_count ? old_count : QV_WORLD; slot < count; slot++) add_slot(j, slot);
    qv__bit_set_clear(&t->entities);
}
