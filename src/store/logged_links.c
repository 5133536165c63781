/* The entries of links. The tag of a relation's sources has entries of its own. */
#include "store/logged_changes.h"

static void undo_link(qv_world *w, void *entry) {
    store *s = qv__store_in(w);
    logged_link *l = entry;
    logged_value *v = &l->value;
    relation *rel = l->relation;
    if (!qv__is_real_change(v)) return;
    uint32_t source = qv__slot(v->entity), target = qv__slot(v->target);
    uint32_t number = qv__find_link(&rel->links, source, target);
    v->was_undone = true;
    v->has_undone = number;
    v->owns_before = false;
    if (number && v->had) {
        qv__store_replace_link(s, rel, number, v->before, qv__undone_value(v));
    } else if (number) {
        qv__store_erase_link(s, rel, number, qv__undone_value(v));
    } else if (v->had) {
        number = qv__store_add_link(s, rel, source, target, v->before);
        ASSERT(number == l->place.number);
        qv__link_set_put_back(&rel->links, number, &l->place);
    }
}

static void seal_link(qv_world *w, void *entry) {
    const logged_link *l = entry;
    uint32_t row = qv__link_row(l->place.number);
    if (l->value.had && !qv__pool_has(l->value.pool, row))
        qv__pool_set_idle(l->value.pool, &qv__store_in(w)->allocator, row);
}

const log_kind qv__link_entry = {undo_link, seal_link, .free = qv__free_logged_value};

bool qv__log_link(store *s, relation *rel, uint32_t source, uint32_t target, uint32_t number) {
    bool may_lose_tag = number && qv__link_list(&rel->links, AT_SOURCE, source)->count == 1;
    if (may_lose_tag && !qv__log_value(s, rel->tag, source)) return false;
    logged_link *l = (logged_link *)qv__log_stored(s, &qv__link_entry, sizeof *l, rel->values,
                                                   number ? qv__link_value(rel, number) : NULL);
    if (!l) return false;
    l->value.entity = qv__entity_at(&s->entities, source);
    l->value.target = qv__entity_at(&s->entities, target);
    l->relation = rel;
    l->place = number ? qv__link_set_place(&rel->links, number) : (link_place){0};
    return true;
}
