#include "world/difference.h"

#include <quiver/entity.h>
#include <stdlib.h>

#include "executor/call_frame.h"
#include "observer/filter.h"
#include "observer/listeners.h"
#include "store/hierarchy.h"
#include "store/links.h"
#include "world/hooks.h"
#include "world/net_changes.h"

typedef struct changed_entity {
    qv_entity id;
    bool ends;
    bool is_ordered;
    const change *first, *end;
} changed_entity;

#define EACH_CHANGE(c, e) for (const change *c = (e)->first; c < (e)->end; c++)
#define EACH_CHANGE_BACKWARDS(c, e) for (const change *c = (e)->end; c > (e)->first && c--;)

static bool may_be_heard(const qv_world *w) {
    return qv__has_hooks(w) || qv__has_had_mirrors(w) || w->on_change || w->change_sets.used;
}

bool qv__difference_add(qv_world *w, difference *d, change c) {
    if (!may_be_heard(w) && (c.kind != QV_REMOVE || c.ends)) return true;
    if (!RESERVE(qv__allocator(w), d->changes, d->capacity, (size_t)d->count + 1)) return false;
    c.serial = d->count;
    d->changes[d->count++] = c;
    return true;
}

bool qv__difference_add_link(qv_world *w, difference *d, link_change c) {
    if (!qv__has_had_mirrors(w) && c.kind != QV_UNLINK) return true;
    if (!RESERVE(qv__allocator(w), d->links, d->link_capacity, (size_t)d->link_count + 1))
        return false;
    d->links[d->link_count++] = c;
    return true;
}

bool qv__difference_add_ending(qv_world *w, difference *d, uint32_t slot) {
    const entities *es = qv__entities(w);
    change c = {qv__untyped(w), qv__entity_at(es, slot), .kind = QV_REMOVE, .ends = true};
    uint32_t first = d->count;
    bool added = qv__difference_add(w, d, c);
    for (uint32_t rank = NO_RANK; added && (rank = qv__rank_below(es, slot, rank)) != NO_RANK;) {
        c.record = qv__ranked(w, rank);
        added = qv__difference_add(w, d, c);
    }

    /* They were found from the last to the first. */
    for (uint32_t i = first; i < d->count; i++) d->changes[i].serial = first + (d->count - 1 - i);
    return added;
}

void qv__difference_free(qv_world *w, difference *d) {
    qv__free(qv__allocator(w), d->changes);
    qv__free(qv__allocator(w), d->links);
    qv__free(qv__allocator(w), d->entities);
    qv__free(qv__allocator(w), d->order);
}

/* Grouping by entity */

static uint64_t key_of(qv_entity e, bool ends) { return (uint64_t)qv__slot(e) << 1 | ends; }

static int by_entity(const void *a, const void *b) {
    const change *x = a, *y = b;
    uint64_t first = key_of(x->entity, x->ends), second = key_of(y->entity, y->ends);
    if (first != second) return first < second ? -1 : 1;
    return x->serial < y->serial ? -1 : 1;
}

/* One past the last of the entity's changes that start at `first`. */
static uint32_t end_of_entity(const difference *d, uint32_t first) {
    const change *c = d->changes;
    uint32_t end = first + 1;
    while (end < d->count && c[end].entity == c[first].entity && c[end].ends == c[first].ends)
        end++;
    return end;
}

static const change *find_change(const changed_entity *e, const type_record *r) {
    EACH_CHANGE(c, e) {
        if (c->record == r && c->kind != QV_CHANGE) return c;
    }
    return NULL;
}

/* Gives QV_MATCH, QV_UNMATCH or 0. Only the first of a filter's types to come or go gives it. */
static uint8_t match_for(qv_world *w, const changed_entity *e, const change *cause,
                         const type_record *filter) {
    const filter_terms *terms = qv__filter_terms(filter);
    bool is_new = !e->ends && find_change(e, qv__untyped(w));
    bool fitted = true, fits = true;
    for (uint32_t i = 0; i < terms->count; i++) {
        const change *c = find_change(e, terms->types[i]);
        if (c && c < cause) return 0;
        bool had =
            c ? c->kind == QV_REMOVE : !is_new && qv__stored(w, terms->types[i], qv__slot(e->id));
        fitted &= had == (i < terms->with_count);
        fits &= (c ? !had : had) == (i < terms->with_count);
    }
    return fits == fitted ? 0 : fits ? QV_MATCH : QV_UNMATCH;
}

static bool add_matches(qv_world *w, const changed_entity *e, difference *matches) {
    EACH_CHANGE(c, e) {
        const type_record *r = c->record;
        for (uint32_t i = 0; c->kind != QV_CHANGE && i < qv__filter_count(r); i++) {
            change m = {qv__filter_at(r, i), e->id, .ends = e->ends};
            m.kind = match_for(w, e, c, m.record);
            if (m.kind && !qv__difference_add(w, matches, m)) return false;
        }
    }
    return true;
}

static bool group(qv_world *w, difference *d) {
    const allocator *a = qv__allocator(w);
    qsort(d->changes, d->count, sizeof *d->changes, by_entity);
    size_t count = 0;
    for (uint32_t i = 0; i < d->count; i = end_of_entity(d, i)) count++;
    if (!d->entities) d->entities = qv__alloc(a, count * sizeof *d->entities);
    if (!d->order) d->order = qv__alloc(a, count * sizeof *d->order);
    if (!d->entities || !d->order) return false;

    d->entity_count = 0;
    for (uint32_t i = 0, end; i < d->count; i = end) {
        const change *c = &d->changes[i];
        end = end_of_entity(d, i);
        d->entities[d->entity_count++] =
            (changed_entity){c->entity, c->ends, .first = c, .end = d->changes + end};
    }
    return true;
}

bool qv__difference_finish(qv_world *w, difference *d) {
    if (d->count == 0 || !(qv__has_hooks(w) || qv__has_had_mirrors(w))) return true;
    difference matches = {0};
    bool has_room = group(w, d);
    for (uint32_t i = 0; i < d->entity_count && has_room && qv__has_had_mirrors(w); i++)
        has_room = add_matches(w, &d->entities[i], &matches);
    for (uint32_t i = 0; i < matches.count && has_room; i++)
        has_room = qv__difference_add(w, d, matches.changes[i]);
    qv__difference_free(w, &matches);
    return has_room && (matches.count == 0 || group(w, d));
}

static bool add_net_change(qv_world *w, const net_change *c, void *d) {
    if (c->target) {
        uint8_t kind = !c->before ? QV_LINK : c->after ? QV_RELINK : QV_UNLINK;
        return qv__difference_add_link(
            w, d, (link_change){c->record, c->entity, c->target, c->before, kind});
    }
    uint8_t kind = !c->before ? QV_ADD : c->after ? QV_CHANGE : QV_REMOVE;
    return qv__difference_add(
        w, d,
        (change){c->record, c->entity, c->before, c->after, .kind = kind, .ends = c->is_of_dead});
}

bool qv__difference_since(qv_world *w, difference *d, log_mark since) {
    d->is_made = true;
    EACH_ENTRY_SINCE(entry, since) {
        bool ends = entry->kind == &qv__death_entry;
        if (!ends && entry->kind != &qv__spawn_entry) continue;
        change c = {qv__untyped(w), ((const logged_life *)entry)->entity,
                    .kind = ends ? QV_REMOVE : QV_ADD, .ends = ends};
        bool is_net = qv__entity_alive(qv__entities(w), c.entity) != ends &&
                      qv__bit_set_has(&qv__store(w)->spawned, qv__slot(c.entity)) != ends;
        if (is_net && !qv__difference_add(w, d, c)) return false;
    }
    return qv__each_net_change(w, since, add_net_change, d) && qv__difference_finish(w, d);
}

static int by_key(const void *key, const void *element) {
    const changed_entity *e = element;
    uint64_t sought = *(const uint64_t *)key, found = key_of(e->id, e->ends);
    return (sought > found) - (sought < found);
}

static changed_entity *changed_parent(qv_world *w, const difference *d, const changed_entity *e) {
    const entities *es = qv__entities(w);
    uint32_t slot = qv__slot(qv_parent_of(w, e->id));
    uint64_t key = key_of(slot, qv__flagged(es, slot, ENTITY_READ_ONLY));
    return slot ? bsearch(&key, d->entities, d->entity_count, sizeof *e, by_key) : NULL;
}

/* Fills in `order` by slot, but with a parent before its children, as the store now has them. */
static void order_parents_first(qv_world *w, difference *d) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < d->entity_count; i++) d->entities[i].is_ordered = false;
    for (uint32_t i = 0; i < d->entity_count; i++) {
        uint32_t top = d->entity_count; /* the end of `order` serves as a stack */
        for (changed_entity *e = &d->entities[i]; e && !e->is_ordered;
             e = changed_parent(w, d, e)) {
            e->is_ordered = true;
            d->order[--top] = (uint32_t)(e - d->entities);
        }
        while (top < d->entity_count) d->order[count++] = d->order[top++];
    }
}

/* Mirrors */

/* A large difference is no loop, so each notice starts the count of callbacks again. */
static void tell(qv_world *w, const change *c, qv_notice_kind kind, const void *before,
                 const void *after) {
    if (!qv__heard(w, c->record, KIND_BIT(kind)) || c->record->traits & TRAIT_LINK_TAG) return;
    task t;
    qv__task_init_in_place(w, &t, TASK_EMBEDDED, c->record, kind, c->entity);
    t.position = (position){0};
    t.notice.restored = true;
    t.notice.despawning = c->ends;
    t.notice.before = before;
    t.notice.after = after;
    qv__restart_callback_count(w);
    if (qv__start_delivery(w, &t)) qv__deliver_at_once(w, &t, qv__observer_ran);
}

static void tell_of_link(qv_world *w, const link_change *c) {
    if (!qv__heard(w, c->record, KIND_BIT(c->kind))) return;
    const relation *rel = c->record->relation;
    const entities *es = qv__entities(w);
    uint32_t number = qv__find_link(&rel->links, qv__slot(c->source), qv__slot(c->target));
    const void *value = number ? qv__link_value(rel, number) : c->before;
    task t;
    qv__task_init_in_place(w, &t, TASK_EMBEDDED, c->record, c->kind, c->source);
    t.position = (position){0};
    t.notice.target = c->target;
    t.notice.restored = true;
    t.notice.despawning =
        !qv__entity_writable(es, c->source) || !qv__entity_writable(es, c->target);
    t.notice.before = c->kind == QV_UNLINK ? value : c->before;
    t.notice.after = c->kind == QV_UNLINK ? NULL : value;
    qv__restart_callback_count(w);
    qv__find_link_listeners(w, &t);
    if (t.flags & TASK_TO_TRACE) qv__trace_notice(w, &t);
    qv__deliver_at_once(w, &t, qv__observer_ran);
}

static void tell_of_links(qv_world *w, const difference *d, bool departures) {
    for (uint32_t i = 0; i < d->link_count; i++) {
        if ((d->links[i].kind == QV_UNLINK) == departures) tell_of_link(w, &d->links[i]);
    }
}

static const void *stored(qv_world *w, const change *c) {
    return c->record->type ? qv__stored(w, c->record, qv__slot(c->entity)) : NULL;
}

static bool is_of_state(const change *c) { return c->record->traits & TRAIT_STATE; }

static const void *leaving(qv_world *w, const difference *d, const change *c) {
    return d->is_made ? c->before : stored(w, c);
}

static void tell_of_departure(qv_world *w, const difference *d, const changed_entity *e) {
    const change life = {qv__untyped(w), e->id, .ends = true};
    if (e->ends) tell(w, &life, QV_DYING, NULL, NULL);
    EACH_CHANGE(c, e) {
        if (e->ends && c->kind == QV_UNMATCH) tell(w, c, QV_UNMATCH, NULL, NULL);
    }
    EACH_CHANGE_BACKWARDS(c, e) {
        if (is_of_state(c) && c->kind != QV_ADD) tell(w, c, QV_EXIT, leaving(w, d, c), c->after);
    }
    EACH_CHANGE_BACKWARDS(c, e) {
        if (c->record->type && c->kind == QV_REMOVE) tell(w, c, QV_REMOVE, leaving(w, d, c), NULL);
    }
    if (!e->ends) return;

    /* It still needs its values, for their hooks. */
    qv__flag(qv__entities(w), qv__slot(e->id), ENTITY_DEAD);
    tell(w, &life, QV_DESPAWN, NULL, NULL);
    if (!d->is_made) qv__unflag(qv__entities(w), qv__slot(e->id), ENTITY_DEAD);
}

void qv__tell_mirrors_of_departures(qv_world *w, difference *d) {
    const uint32_t frozen = ENTITY_DYING | ENTITY_READ_ONLY | ENTITY_REFUSES_EVENTS;
    for (uint32_t i = 0; i < d->count; i++) {
        if (d->changes[i].ends) qv__flag(qv__entities(w), qv__slot(d->changes[i].entity), frozen);
    }
    if (!qv__has_had_mirrors(w)) return;
    tell_of_links(w, d, true);
    order_parents_first(w, d);
    for (uint32_t i = d->entity_count; i-- > 0;) tell_of_departure(w, d, &d->entities[d->order[i]]);
}

/* A crowd's callback may have removed a value again. */
static void tell_of_values(qv_world *w, const changed_entity *e, qv_notice_kind kind) {
    EACH_CHANGE(c, e) {
        const void *after = c->kind == QV_REMOVE ? NULL : stored(w, c);
        bool is_told = kind == QV_ADD || (is_of_state(c) && (kind == QV_ENTER || c->before));
        if (after && is_told) tell(w, c, kind == QV_ADD ? c->kind : kind, c->before, after);
    }
}

void qv__tell_mirrors_of_arrivals(qv_world *w, difference *d) {
    if (!qv__has_had_mirrors(w)) return;
    order_parents_first(w, d);
    for (uint32_t i = 0; i < d->entity_count; i++) {
        const changed_entity *e = &d->entities[d->order[i]];
        if (e->ends) continue;
        tell_of_values(w, e, QV_TRANSITION);
        tell_of_values(w, e, QV_ENTER);
        tell_of_values(w, e, QV_ADD);
        EACH_CHANGE(c, e) {
            if (c->kind == QV_MATCH || c->kind == QV_UNMATCH) tell(w, c, c->kind, NULL, NULL);
        }
    }
    tell_of_links(w, d, false);
}

/* Hooks and the store's listener */

static void run_hooks(qv_world *w, const change *c, hook_kind kind) {
    if (!(c->record->traits & TRAIT_HOOKED) || !stored(w, c)) return;
    qv__restart_callback_count(w);
    qv__run_stored_hooks(w, c->record, kind, c->entity, c->ends);
}

/* Resources go last and come first, as the world's entity has the lowest slot. */
void qv__run_departure_hooks(qv_world *w, const difference *d) {
    for (uint32_t i = d->count; i-- > 0;) {
        if (d->changes[i].kind != QV_ADD) run_hooks(w, &d->changes[i], HOOK_REMOVE);
    }
}

void qv__run_arrival_hooks(qv_world *w, const difference *d) {
    for (uint32_t i = 0; i < d->count; i++) {
        if (d->changes[i].kind == QV_REMOVE) continue;
        run_hooks(w, &d->changes[i], HOOK_ADD);
        run_hooks(w, &d->changes[i], HOOK_INSERT);
    }
}

void qv__touch_arrivals(qv_world *w, const difference *d) {
    for (uint32_t i = 0; i < d->count; i++) {
        const change *c = &d->changes[i];
        if (c->kind == QV_ADD || c->kind == QV_CHANGE) qv__touch(w, c->record, qv__slot(c->entity));
    }
}
