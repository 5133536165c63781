#include "image/subset.h"

#include <quiver/reflect.h>

#include "base/fields.h"
#include "observer/listeners.h"
#include "state/entity_states.h"
#include "world/links.h"

bool qv__subset_covers(const subset *v, qv_entity e) {
    const entities *es = qv__entities(v->world);
    if (!qv__entity_alive(es, e) || qv__entity_unlisted(es, qv__slot(e))) return false;
    return qv__subset_is_whole(v) || qv__map_find(&v->members, (map_key){1, qv__slot(e)});
}

uint32_t qv__subset_next(const subset *v, uint32_t *cursor) {
    if (!qv__subset_is_whole(v)) return *cursor < v->count ? v->slots[(*cursor)++] : 0;
    const entities *es = qv__entities(v->world);
    while (++*cursor < es->count) {
        if (!qv__entity_unlisted(es, *cursor)) return *cursor;
    }
    return 0;
}

typedef struct remapping {
    qv_remap_fn *remap;
    void *user;
    char *room; /* for copies of the lists */
} remapping;

static size_t room_for_list(const qv_field *f, const char *at) {
    return qv__round_up((size_t)qv__read_list(at).count * f->type->size, _Alignof(max_align_t));
}

static bool measure_part(const qv_field *f, char *at, void *size) {
    if (f->kind == QV_KIND_LIST) *(size_t *)size += room_for_list(f, at);
    return true;
}

static bool remap_part(const qv_field *f, char *at, void *user) {
    remapping *r = user;
    qv_entity e;
    if (f->kind == QV_KIND_ENTITY && qv_read_uint(f, at, &e))
        qv_write_uint(f, at, r->remap(e, r->user));
    if (f->kind != QV_KIND_LIST) return true;
    qv_items old = qv__read_list(at);
    if (old.count) memcpy(r->room, old.items, (size_t)old.count * f->type->size);
    qv__write_list(at, (qv_items){.items = r->room, .count = old.count});
    r->room += room_for_list(f, at);
    return true;
}

void *qv__remapped(qv_world *w, qv_value value, qv_remap_fn *remap, void *user) {
    const qv_type *type = value.type;
    size_t start = qv__round_up(type->size, _Alignof(max_align_t)), size = start;
    if (qv__has_lists(type)) qv__walk_value(type, value.data, measure_part, &size);
    size_t align = type->align > _Alignof(max_align_t) ? type->align : _Alignof(max_align_t);
    char *copy = qv__alloc_aligned(qv__allocator(w), size, align);
    if (!copy) return NULL;
    memcpy(copy, value.data, type->size);
    qv__walk_value(type, copy, remap_part, &(remapping){remap, user, copy + start});
    return copy;
}

static qv_status visit_chain(const subset *v, const chain *ties, const qv_owner *owner,
                             tie_fn *visit, void *user) {
    if (!ties) return QV_OK;
    const chain *link = ties;
    while (link->next) link = link->next;
    for (;; link = CONTAINER_OF(link->link, chain, next)) {
        qv_status status = visit(v, CONTAINER_OF(link, tie, link), owner, user);
        if (status || link == ties) return status;
    }
}

static bool is_made_again(const subset *v, qv_entity e, const type_record *r) {
    const void *value = qv__subset_is_whole(v) ? NULL : qv__stored(v->world, r, qv__slot(e));
    return value && (qv__is_computed(r) || qv__rule_hears_entering(v->world, r, value));
}

qv_status qv__visit_scopes(const subset *v, qv_entity e, bool made_again, tie_fn *visit,
                           void *user) {
    const entity_states *b = qv__entity_states(v->world, e);
    for (uint32_t i = 0; b && i < b->count; i++) {
        const state *st = b->states[i];
        if (qv__subset_skips(v, st->record) || is_made_again(v, e, st->record) != made_again)
            continue;
        for (const list *link = st->scopes.next; link != &st->scopes; link = link->next) {
            const scope *sc = CONTAINER_OF(link, scope, link);
            qv_owner owner = {QV_OWNER_SCOPE, e, st->record->type, .patterns = sc->patterns};
            qv_status status = visit_chain(v, sc->ties, &owner, visit, user);
            if (status) return status;
        }
    }
    return QV_OK;
}

static qv_status visit_links(const subset *v, uint32_t slot, tie_fn *visit, void *user) {
    const store *s = qv__store(v->world);
    qv_status status = QV_OK;
    EACH_RELATION(rel, s) {
        const type_record *r = qv__record_of(rel->values);
        EACH_LINK(number, &rel->links, AT_SOURCE, slot) {
            chain **ties = qv__link_ties(r, number);
            if (status || !ties || qv__subset_skips(v, r)) continue;
            qv_owner owner = {QV_OWNER_LINK, qv__id_of_slot(v->world, slot), r->type,
                              .target = qv__link_entity(s, &rel->links, number, AT_TARGET)};
            status = visit_chain(v, *ties, &owner, visit, user);
        }
    }
    return status;
}

qv_status qv__visit_ties_of(const subset *v, uint32_t slot, tie_fn *visit, void *user) {
    qv_world *w = v->world;
    const entities *es = qv__entities(w);
    if (!qv__flagged(es, slot, ENTITY_OWNER)) return QV_OK;
    qv_entity e = qv__entity_at(es, slot);
    chain **ties = qv__entity_ties(w, slot);
    qv_status status = visit_chain(v, ties ? *ties : NULL, &qv_owned_by(e), visit, user);
    for (uint32_t rank = NO_RANK; !status && (rank = qv__rank_below(es, slot, rank)) != NO_RANK;) {
        const type_record *r = qv__ranked(w, rank);
        ties = qv__component_ties(r, slot);
        if (!ties || !qv__subset_keeps(v, r, slot)) continue;
        qv_owner owner = {.kind = QV_OWNER_COMPONENT, .id = e, .type = r->type};
        status = visit_chain(v, *ties, &owner, visit, user);
    }
    if (!status) status = visit_links(v, slot, visit, user);
    return status ? status : qv__visit_scopes(v, e, false, visit, user);
}

qv_status qv__visit_ties(const subset *v, tie_fn *visit, void *user) {
    EACH_SLOT(slot, v) {
        qv_status status = qv__visit_ties_of(v, slot, visit, user);
        if (status) return status;
    }
    return QV_OK;
}

bool qv__is_computed(const type_record *r) {
    return r->traits & TRAIT_DERIVED && qv__rule(r)->from.compute;
}

bool qv__subset_keeps(const subset *v, const type_record *r, uint32_t slot) {
    if (qv__subset_skips(v, r)) return false;
    if (qv__subset_is_whole(v)) return true;
    return r->type == qv_type_of(qv_parent) ? slot != qv__slot(v->top) : !qv__is_computed(r);
}
