/* Making a step from the change log. An entity that the step spawned needs one item, as an undo
 * takes it away whole. */
#include "undo/step.h"

#include <quiver/entity.h>

#include "loop/timer.h"
#include "state/entity_states.h"
#include "world/owners.h"

/* The questions whose answers a draft remembers for each entity. */
enum { IS_UNDER_TOP = 1, WAS_UNDER_TOP, HAS_COVERED_TYPE };

static bool is_new(const qv_world *w, qv_entity e) {
    return qv__bit_set_has(&qv__store(w)->spawned, qv__slot(e));
}

static bool is_alive(const qv_world *w, qv_entity e) {
    return qv__entity_alive(qv__entities(w), e);
}

static void remember(qv_world *w, step_draft *d, map *in, map_key key, uint64_t answer) {
    map_value *place = qv__map_ensure(in, qv__allocator(w), key);
    if (place) place->number = answer;
    d->lacks_memory |= !place;
}

/* Coverage */

static bool is_saved(const type_record *r) {
    return !r->type->transient && !(r->traits & (TRAIT_READ_ONLY | TRAIT_LINK_TAG));
}

static bool lists(const coverage *covers, const type_record *r) {
    for (uint32_t i = 0; i < covers->record_count; i++) {
        if (covers->records[i] == r) return true;
    }
    return false;
}

/* A derived state goes with its sources, which are at most a few dozen deep. */
static bool covers_type(const coverage *covers, const type_record *r) { /* NOLINT(*-recursion) */
    if (!covers || !covers->records || lists(covers, r)) return true;
    const derivation *from = r->traits & TRAIT_DERIVED ? &qv__rule(r)->from : NULL;
    for (uint32_t i = 0; from && i < from->source_count; i++) {
        if (covers_type(covers, from->sources[i])) return true;
    }
    return false;
}

static qv_entity parent_of(qv_world *w, const step_draft *d, qv_entity e, uint64_t when) {
    const map_value *old =
        when == WAS_UNDER_TOP ? qv__map_find(&d->old_parents, (map_key){1, e}) : NULL;
    return old ? old->number : is_alive(w, e) ? qv_parent_of(w, e) : QV_NONE;
}

static bool is_under_top(qv_world *w, step_draft *d, qv_entity e, uint64_t when) {
    qv_entity end = e;
    const map_value *known = NULL;
    while (end && end != d->covers->top &&
           !(known = qv__map_find(&d->verdicts, (map_key){when, end})))
        end = parent_of(w, d, end, when);
    bool is_under = known ? known->number : end != QV_NONE;
    for (; e != end; e = parent_of(w, d, e, when))
        remember(w, d, &d->verdicts, (map_key){when, e}, is_under);
    return is_under;
}

static bool covers_entity(qv_world *w, step_draft *d, qv_entity e) {
    if (qv__flagged(qv__entities(w), qv__slot(e), ENTITY_PROXY)) return false;
    return !d->covers || !d->covers->top || is_under_top(w, d, e, IS_UNDER_TOP) ||
           is_under_top(w, d, e, WAS_UNDER_TOP);
}

static bool covers_life(qv_world *w, step_draft *d, qv_entity e) {
    return covers_entity(w, d, e) && (!d->covers || !d->covers->records ||
                                      qv__map_find(&d->verdicts, (map_key){HAS_COVERED_TYPE, e}));
}

bool qv__step_covers(qv_world *w, step_draft *d, qv_entity e, const type_record *r) {
    if (is_new(w, e) || (r && !is_saved(r))) return false;
    if (!is_alive(w, e)) return covers_life(w, d, e);
    return r && covers_type(d->covers, r) && covers_entity(w, d, e);
}

bool qv__step_covers_all_of(qv_world *w, step_draft *d, qv_entity e) {
    if (!is_alive(w, e)) return qv__step_covers(w, d, e, NULL);
    return !is_new(w, e) && !(d->covers && d->covers->records) && covers_entity(w, d, e);
}

static void survey(qv_world *w, step_draft *d, const logged_value *v) {
    const type_record *r = qv__record_of(v->pool);
    const map_key key = {1, v->entity};
    if (d->covers->records && lists(d->covers, r))
        remember(w, d, &d->verdicts, (map_key){HAS_COVERED_TYPE, v->entity}, true);
    if (d->covers->top && r->type == qv_type_of(qv_parent) && !qv__map_find(&d->old_parents, key))
        remember(w, d, &d->old_parents, key, v->had ? ((const qv_parent *)v->before)->entity : 0);
}

/* Items */

static value_item *add_value(qv_world *w, step_draft *d, const item_ops *ops, const logged_value *v,
                             bool had) {
    type_record *r = qv__record_of(v->pool);
    value_item *item =
        qv__add_item_with(w, d, ops, sizeof *item, v->entity, had ? r : NULL, v->before);
    d->lacks_memory |= !item;
    if (item) item->record = r;
    return item;
}

/* A place under a new entity was only on the way to the one that an older item gives. */
static void save_value(qv_world *w, step_draft *d, const logged_value *v) {
    const type_record *r = qv__record_of(v->pool);
    if (!qv__is_real_change(v) || !qv__step_covers(w, d, v->entity, r)) return;
    bool had = v->had && !(r->type == qv_type_of(qv_parent) &&
                           is_new(w, ((const qv_parent *)v->before)->entity));
    value_item *item = add_value(w, d, &qv__value_item, v, had);
    if (item && v->next_old_in_index)
        item->other = qv__entity_at(qv__entities(w), v->next_old_in_index);
}

static bool covers_link(qv_world *w, step_draft *d, const logged_value *v) {
    const type_record *r = qv__record_of(v->pool);
    if (qv__step_covers(w, d, v->entity, r)) return true;
    if (!is_alive(w, v->target)) return qv__step_covers(w, d, v->target, r);
    return is_saved(r) && is_new(w, v->entity) && covers_life(w, d, v->entity);
}

static void save_link(qv_world *w, step_draft *d, const logged_link *l) {
    const logged_value *v = &l->value;
    if (!qv__is_real_change(v) || !covers_link(w, d, v)) return;
    bool had = v->had && !is_new(w, v->entity) && !is_new(w, v->target);
    value_item *item = add_value(w, d, &qv__link_item, v, had);
    if (!item) return;
    item->other = v->target;
    item->place = l->place;
}

static void save_life(qv_world *w, step_draft *d, logged_life *life, bool is_death) {
    qv_entity e = life->entity;
    bool is_covered =
        is_death ? qv__step_covers(w, d, e, NULL) : is_alive(w, e) && covers_life(w, d, e);
    if (!is_covered) return;
    life_item *item =
        qv__add_item(w, d, is_death ? &qv__death_item : &qv__spawn_item, sizeof *item, e);
    d->lacks_memory |= !item;
    if (!item || !is_death) return;
    const store *s = qv__store(w);
    uint32_t row = s->entities.records[qv__slot(e)].row;
    item->key = qv__page(&s->rows, row)->group->key;
    life->is_held = true;
}

static qv_status save_entry(qv_world *w, step_draft *d, log_entry *entry) {
    const log_kind *kind = entry->kind;
    if (kind == &qv__value_entry) save_value(w, d, (logged_value *)entry);
    if (kind == &qv__link_entry) save_link(w, d, (logged_link *)entry);
    if (kind == &qv__spawn_entry || kind == &qv__death_entry)
        save_life(w, d, (logged_life *)entry, kind == &qv__death_entry);
    if (d->lacks_memory) return QV_NO_MEMORY;
    if (kind == &qv__owner_entry) return qv__save_ties(w, (logged_owner *)entry, d);
    if (kind == &qv__new_tie_entry) return qv__save_new_tie(w, ((logged_tie *)entry)->tie, d);
    if (kind == &qv__ended_tie_entry)
        return qv__save_cancelled_tie(w, ((logged_tie *)entry)->tie, d);
    if (kind == &qv__deadline_entry) return qv__save_deadline(w, (logged_deadline *)entry, d);
    return kind->save ? kind->save(w, entry, d) : qv__save_member(w, entry, d);
}

qv_status qv__capture_step(qv_world *w, log_mark since, const coverage *covers, uint64_t began,
                           undo_step **out) {
    step_draft d = { *out = qv__alloc(qv__allocator(w), sizeof(undo_step)), covers, .began = began};
    if (!d.step) return QV_NO_MEMORY;
    qv__list_init(&d.step->items);
    bool is_partial = covers && (covers->records || covers->top);
    for (log_entry *entry = since.newest; is_partial && (entry = entry->newer);) {
        if (entry->kind == &qv__value_entry || entry->kind == &qv__link_entry)
            survey(w, &d, (logged_value *)entry);
    }
    qv_status status = QV_OK;
    for (log_entry *entry = since.newest; !status && (entry = entry->newer);)
        status = save_entry(w, &d, entry);
    if (!status && d.owners_sought) status = qv__find_owners_of_cancelled(w, &d);
    qv__map_free(&d.members, qv__allocator(w));
    qv__map_free(&d.new_ties, qv__allocator(w));
    qv__map_free(&d.changed_ties, qv__allocator(w));
    qv__map_free(&d.ended_ties, qv__allocator(w));
    if (is_partial) {
        qv__map_free(&d.old_parents, qv__allocator(w));
        qv__map_free(&d.verdicts, qv__allocator(w));
    }
    return d.lacks_memory ? QV_NO_MEMORY : status;
}
