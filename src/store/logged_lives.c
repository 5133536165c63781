/* The entries of spawns, of the rows that they take, and of deaths. An entity that dies keeps its
 * slot and its row until that is kept. */
#include "store/logged_changes.h"

typedef struct logged_row {
    log_entry entry;
    uint32_t row;
    bool adds_page;
} logged_row;

/* This leaves the pages exactly as they were, which qv__row_release would not. */
static void undo_row(qv_world *w, void *entry) {
    store *s = qv__store_in(w);
    const logged_row *r = entry;
    if (!r->row) return;
    if (qv__has_bit(qv__page(&s->rows, r->row)->used, qv__in_page(r->row))) {
        uint32_t slot = qv__slot_in_row(&s->rows, r->row);
        qv__store_unnote(s, slot);
        qv__row_give_back(&s->rows, r->row);
        s->entities.records[slot].row = NO_ROW;
    }
    if (r->adds_page) qv__page_remove(&s->rows, &s->allocator, qv__page_of(r->row));
}

uint32_t qv__log_row(store *s, row_group *g) {
    static const log_kind kind = {.undo = undo_row};
    logged_row *r = qv__store_log(s, &kind, sizeof *r);
    if (!r) return NO_ROW;
    r->adds_page = qv__list_empty(&g->with_room);
    return r->row = qv__free_row(&s->rows, &s->allocator, g);
}

static void undo_spawn(qv_world *w, void *entry) {
    store *s = qv__store_in(w);
    entities *es = &s->entities;
    const logged_life *life = entry;
    uint32_t slot = qv__slot(life->entity);
    if (!slot) return;
    ASSERT(qv__rank_below(es, slot, NO_RANK) == NO_RANK && !es->records[slot].row);
    qv__flag(es, slot, ENTITY_DEAD);
    s->listener->life_changed(s, slot);
    qv__bit_set_remove(&s->spawned, slot);
    if (life->is_held) {
        qv__entity_hold(es, &s->allocator, slot);
    } else if (life->slot_count) {
        qv__drop_preview_entity(es, &s->allocator, slot, life->slot_count);
    } else {
        qv__entity_recycle(es, &s->allocator, slot);
        qv__item_changed(s, ITEM_ENTITY, NULL, slot);
    }
}

static void seal_spawn(qv_world *w, void *entry) {
    qv__bit_set_remove(&qv__store_in(w)->spawned, qv__slot(((logged_life *)entry)->entity));
}

const log_kind qv__spawn_entry = {.undo = undo_spawn, .seal = seal_spawn};

qv_entity qv__log_spawn(store *s, qv_entity held) {
    entities *es = &s->entities;
    if (s->lists_spawns && !qv__bit_set_reserve(&s->spawned, &s->allocator, es->count))
        return QV_NONE;
    logged_life *life = qv__store_log(s, &qv__spawn_entry, sizeof *life);
    if (!life) return QV_NONE;
    *life = (logged_life){life->entry, held, .is_held = held};
    if (held) {
        qv__unflag(es, qv__slot(held), ENTITY_DEAD | ENTITY_READ_ONLY);
    } else if (s->log.is_for_preview) {
        life->slot_count = es->count;
        return life->entity = qv__create_preview_entity(es, &s->allocator);
    } else {
        life->entity = qv__entity_create(es, &s->allocator);
    }
    if (s->lists_spawns && life->entity) qv__bit_set_add(&s->spawned, qv__slot(life->entity));
    return life->entity;
}

/* Whatever marked it as dying has an entry too, which tells the listener. */
static void undo_death(qv_world *w, void *entry) {
    qv__unflag(&qv__store_in(w)->entities, qv__slot(((logged_life *)entry)->entity), ENTITY_DEAD);
}

static void seal_death(qv_world *w, void *entry) { ((logged_life *)entry)->is_kept = true; }

static void free_slot(qv_world *w, void *entry) {
    store *s = qv__store_in(w);
    const logged_life *life = entry;
    uint32_t slot = qv__slot(life->entity);
    if (!life->is_kept) return;
    s->entities.ranks[slot] = 0;
    if (life->is_held) {
        qv__store_hold(s, slot);
    } else {
        qv__store_despawn(s, slot);
    }
}

const log_kind qv__death_entry = {undo_death, seal_death, .free = free_slot};

bool qv__log_death(store *s, uint32_t slot) {
    logged_life *life = qv__store_log(s, &qv__death_entry, sizeof *life);
    if (life) *life = (logged_life){life->entry, .entity = qv__entity_at(&s->entities, slot)};
    return life;
}
