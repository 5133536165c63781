#include "world/changed_query.h"

#include "executor/call_frame.h"
#include "executor/error_report.h"
#include "store/disabling.h"
#include "world/edit_marks.h"
#include "world/gate.h"
#include "world/owners.h"

/* Making and ending sets */

static change_set *find(const qv_world *w, qv_changes handle) {
    change_set *set = qv__slab_find(&w->change_sets, handle.id);
    return set && !set->tie.endings ? set : NULL;
}

static void end_set(qv_world *w, tie *t) {
    change_set *set = CONTAINER_OF(t, change_set, tie);
    const allocator *a = qv__allocator(w);
    qv__untie(t);
    qv__list_remove(&set->in_world);
    qv__remove_mark_set(set->record, &set->marks);
    qv__bit_set_free(&set->marks.waiting, a);
    qv__map_free(&set->copy_by_slot, a);
    qv__free(a, set->copies);
    qv__free(a, set->name);
    qv__slab_give_back(&w->change_sets, &set->item);
}

void qv__end_change_sets(qv_world *w) {
    EACH_IN_SLAB(change_set, set, &w->change_sets) end_set(w, &set->tie);
    qv__slab_free(&w->change_sets, qv__allocator(w));
}

void qv__mark_all_changed(qv_world *w, change_set *set) {
    EACH_IN_POOL(slot, qv__store(w), &set->record->pool) qv__bit_set_add(&set->marks.slots, slot);
}

static qv_status create(qv_world *w, const qv_changes_desc *desc, uint64_t *id) {
    type_record *r;
    qv_status status = qv__record_for(w, desc->type, TRAIT_NO_COMPONENT, "qv_changes_create", &r);
    if (status) return status;
    change_set *set = qv__slab_take(&w->change_sets, qv__allocator(w));
    if (!set) return QV_NO_MEMORY;
    provenance made = qv__provenance(w, desc->mirror || r->type->transient, &desc->owner);
    *set = (change_set){.item = set->item,
                        .record = r,
                        .marks = {.is_exact = true},
                        .name = desc->name ? qv__copy_string(qv__allocator(w), desc->name) : NULL,
                        .site = desc->site,
                        .made = made,
                        .is_mirror = made.marked || made.maker == BY_MIRROR};
    qv__list_insert_before(qv__change_sets(w), &set->in_world);
    *id = qv__slab_id(&set->item);
    status = qv__add_mark_set(r, &set->marks) && (set->name || !desc->name)
                 ? qv__tie(w, &set->tie, end_set, &desc->owner)
                 : QV_NO_MEMORY;
    if (!status) status = qv__log_new(w, &set->tie);
    if (status) {
        end_set(w, &set->tie);
    } else {
        qv__mark_all_changed(w, set);
        qv__item_changed(qv__store(w), ITEM_NEW_CHANGE_SET, set, 0);
    }
    return status;
}

qv_changes qv_changes_create_using(qv_world *w, const qv_changes_desc *desc) {
    if (qv__is_missing(w, desc, "qv_changes_create")) return (qv_changes){0};
    uint64_t id = 0;
    qv_status status = qv__begin_at(w, desc->site);
    if (!status) status = create(w, desc, &id);
    return (qv_changes){qv__end_with_handle(w, status, id)};
}

qv_status qv_changes_cancel(qv_world *w, qv_changes handle) {
    change_set *set = find(w, handle);
    return set ? qv__end_tie(w, &set->tie) : QV_STALE;
}

size_t qv_changes_count(qv_world *w, qv_changes handle) {
    const change_set *set = find(w, handle);
    size_t count = set ? set->marks.slots.count : 0;
    if (!set) return 0;
    EACH_IN_BIT_SET(slot, &set->marks.waiting) count += !qv__bit_set_has(&set->marks.slots, slot);
    return count;
}

size_t qv__most_changes(qv_world *w, const qv_query_desc *desc) {
    const change_set *set = find(w, desc->changed);
    if (!set) return 0;
    bool hides = qv__any_disabled(qv__store(w)) && !qv__asks_for_disabled(desc);
    return set->marks.slots.count + (hides ? 0 : (size_t)set->marks.waiting.count);
}

/* What a mirror's set keeps in step is being made afresh, so it needs every entity. */
void qv__changes_take_over(qv_world *w, qv_changes handle, qv_changes old_handle) {
    change_set *set = find(w, handle), *old = find(w, old_handle);
    if (!set || !old || set->is_mirror || set->record != old->record) return;
    qv__bit_set_clear(&set->marks.slots);
    qv__bit_set_clear(&set->marks.waiting);
    EACH_IN_BIT_SET(slot, &old->marks.slots) qv__bit_set_add(&set->marks.slots, slot);
    EACH_IN_BIT_SET(slot, &old->marks.waiting) qv__bit_set_add(&set->marks.slots, slot);
}

void qv__put_back_changes(qv_world *w, qv_changes handle, const qv_entity *unvisited,
                          size_t count) {
    change_set *set = qv__refusal(w) == QV_RESTORING ? NULL : find(w, handle);
    for (size_t i = 0; set && i < count; i++) {
        uint32_t slot = qv__slot(unvisited[i]);
        if (!qv__entity_alive(qv__entities(w), unvisited[i]) || !qv__stored(w, set->record, slot))
            continue;
        if (qv__is_logging(w) && !qv__log_mark(qv__store(w), &set->marks, slot)) return;
        qv__bit_set_add(&set->marks.slots, slot);
    }
}

/* Selecting */

static void take_back_disabled(change_set *set) {
    EACH_IN_BIT_SET(slot, &set->marks.waiting) qv__bit_set_add(&set->marks.slots, slot);
    qv__bit_set_clear(&set->marks.waiting);
}

void qv__switch_marks(qv_world *w, uint32_t slot) {
    EACH_CHANGE_SET(set, w) {
        if (!qv__bit_set_has(&set->marks.waiting, slot) ||
            (qv__is_logging(w) && !qv__log_mark(qv__store(w), &set->marks, slot)) ||
            qv__is_undoing(w))
            continue;
        qv__bit_set_remove(&set->marks.waiting, slot);
        qv__bit_set_add(&set->marks.slots, slot);
    }
}

/* Running it changes what a save holds, unless it is a mirror's. */
static qv_status check_use(qv_world *w, const query *q, const change_set *set) {
    const char *name = set->record->name;
    bool is_required = false;
    for (uint32_t terms = q->selection.required; terms; terms &= terms - 1)
        is_required |= q->records[qv__lowest_bit(terms)] == set->record;
    if (!is_required)
        return qv__mistake(w, "a query of the changes of %s must require %s too", name, name);
    if (qv__refusal(w) == QV_MISUSE) return qv__refuse(w);
    if (set->is_mirror) return QV_OK;
    if (qv__refusal(w) == IN_MIRROR)
        return qv__mistake(w,
                           "a mirror cannot take the changes of %s, which are saved; make them "
                           "with the option `mirror`",
                           name);
    if (set->made.is_late || !qv__is_gated(w)) return QV_OK;
    return qv__admit_unrecordable(w, "a changed query that a replay would not run",
                                  "run it from a system or an observer, or make its changes with "
                                  "the option `mirror`");
}

static NOINLINE bool log_marks(store *s, mark_set *m) {
    EACH_IN_BIT_SET(slot, &m->slots) {
        if (!qv__log_mark(s, m, slot)) return false;
    }
    EACH_IN_BIT_SET(slot, &m->waiting) {
        if (!qv__log_mark(s, m, slot)) return false;
    }
    return true;
}

qv_status qv__select_changed(qv_world *w, query *q) {
    store *s = qv__store(w);
    selection *sel = &q->selection;
    change_set *set = find(w, q->desc->changed);
    qv_status status = set ? check_use(w, q, set) : QV_STALE;
    if (status) return status;
    if (qv__is_logging(w) && !log_marks(s, &set->marks)) return QV_NO_MEMORY;
    bit_set *marked = &set->marks.slots;
    if (!sel->hiding) take_back_disabled(set);
    if ((sel->hiding &&
         !qv__bit_set_reserve(&set->marks.waiting, &s->allocator, s->entities.count)) ||
        !qv__selection_narrow(s, sel, marked, &set->marks.waiting))
        return QV_NO_MEMORY;
    q->copies_visited = qv__may_have_open_edit(w, set->record);
    return QV_OK;
}

/* Edits that are open */

typedef struct logged_copy {
    log_entry entry;
    change_set *set;
    size_t at, size;
    char bytes[];
} logged_copy;

/* The copies are gone if their callback has ended. */
static void undo_copy(qv_world *w, void *entry) {
    const logged_copy *c = entry;
    if (c->at < c->set->copies_size) memcpy(c->set->copies + c->at, c->bytes, c->size);
}

static bool log_copy(change_set *set, const char *copy) {
    static const log_kind kind = {.undo = undo_copy};
    qv_world *w = set->record->world;
    if (!qv__is_logging(w)) return true;
    size_t size = sizeof(uint32_t) + set->record->pool.size;
    logged_copy *c = qv__log_entry(w, &kind, sizeof *c + size);
    if (!c) return false;
    *c = (logged_copy){c->entry, set, (size_t)(copy - set->copies), size};
    memcpy(c->bytes, copy, size);
    return true;
}

static void compare(change_set *set, char *copy) {
    uint32_t slot;
    memcpy(&slot, copy, sizeof slot);
    const void *stored = slot ? qv__stored(set->record->world, set->record, slot) : NULL;
    if (stored && memcmp(stored, copy + sizeof slot, set->record->pool.size) != 0)
        qv__bit_set_add(&set->marks.slots, slot);
    memset(copy, 0, sizeof slot);
}

static bool copy_value(qv_world *w, change_set *set, uint32_t slot) {
    const allocator *a = qv__allocator(w);
    uint32_t size = set->record->pool.size;
    size_t end = (size_t)set->copies_size + sizeof slot + size;
    map_value *place = RESERVE(a, set->copies, set->copies_capacity, end)
                           ? qv__map_ensure(&set->copy_by_slot, a, (map_key){1, slot})
                           : NULL;
    if (!place) return false;
    if (!place->number) {
        memset(set->copies + set->copies_size, 0, sizeof slot + size);
        place->number = set->copies_size = (uint32_t)end;
    }
    char *copy = set->copies + place->number - size - sizeof slot;
    if (!log_copy(set, copy)) return false;
    memcpy(copy, &slot, sizeof slot);
    memcpy(copy + sizeof slot, qv__stored(w, set->record, slot), size);
    return true;
}

/* With no memory for a copy, the entity is visited once too often. */
void qv__copy_visited(qv_world *w, const query *q) {
    change_set *set = find(w, q->desc->changed);
    for (size_t i = 0; set && i < q->rows.count; i++) {
        if (!copy_value(w, set, q->slots[i])) qv__bit_set_add(&set->marks.slots, q->slots[i]);
    }
    qv__call_at_callback_end(w);
    w->marked_edits.has_copies = true;
}

void qv__compare_before_quiet_edit(const type_record *r, const uint32_t *slots, uint32_t count) {
    EACH_MARK_SET(m, &r->pool) {
        change_set *set = m->is_exact ? CONTAINER_OF(m, change_set, marks) : NULL;
        for (uint32_t i = 0; set && set->copies_size && i < count; i++) {
            const map_value *place = qv__map_find(&set->copy_by_slot, (map_key){1, slots[i]});
            char *copy = place ? set->copies + place->number - r->pool.size - sizeof *slots : NULL;
            if (copy && log_copy(set, copy)) compare(set, copy);
        }
    }
}

void qv__compare_visited(qv_world *w) {
    EACH_CHANGE_SET(set, w) {
        size_t stride = sizeof(uint32_t) + set->record->pool.size;
        for (size_t at = 0; at < set->copies_size; at += stride) compare(set, set->copies + at);
        set->copies_size = 0;
        qv__map_clear(&set->copy_by_slot, qv__allocator(w));
    }
}

/* Restores */

bool qv__reserve_change_sets(qv_world *w, uint32_t slot) {
    EACH_CHANGE_SET(set, w) {
        if (!qv__bit_set_reserve(&set->marks.slots, qv__allocator(w), slot)) return false;
    }
    return true;
}

void qv__detach_change_sets(qv_world *w) {
    EACH_CHANGE_SET(set, w) {
        take_back_disabled(set);
        qv__chain_remove(&set->marks.in_pool);
    }
}

void qv__attach_change_sets(qv_world *w) {
    EACH_CHANGE_SET(set, w) qv__chain_push(&set->record->pool.marks, &set->marks.in_pool);
}
