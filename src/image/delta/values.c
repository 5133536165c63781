/* The rows of types, of components' values and of links. */
#include <quiver/reflect.h>

#include "image/delta/tracker.h"
#include "world/edit_marks.h"

static tracked_type *find(const change_tracker *t, const type_record *r) {
    return r->index < t->type_count ? t->types[r->index] : NULL;
}

/* A type with no field list is no mistake until it has a value. */
static bool is_wanted(const change_tracker *t, const type_record *r) {
    if (!r->type || (r->pool.rank == NO_RANK && !r->relation)) return false;
    const subset all = {.world = t->world, .top = QV_WORLD, .skip = t->skip};
    const tracked_type *type = find(t, r);
    return !qv__subset_skips(&all, r) && !(type && type->is_refused) &&
           (r->pool.count || !qv__is_opaque(r->type));
}

bool qv__has_changed_values(change_tracker *t) {
    for (uint32_t i = 0; i < qv__record_count(t->world); i++) {
        const type_record *r = qv__record_at(t->world, i);
        const tracked_type *type = find(t, r);
        bool is_followed = type && type->is_followed;
        if (is_followed != is_wanted(t, r)) return true;
        if (is_followed && (type->marks.slots.count || type->marks.marks_all)) return true;
    }
    return qv__note_new_versions(t);
}

static void add_type(delta_job *j, const type_record *r, tracked_type *type) {
    uint64_t place = type->is_followed && !r->relation ? (uint64_t)r->pool.rank + 1 : 0;
    qv__add_row(j->delta, (delta_row){ROW_TYPE, .value.type = r->type, .number = place});
    type->is_told = true;
    type->has_changed = false;
    type->version = qv__version_of(r->type);
}

void qv__add_type_of_fact(delta_job *j, const qv_type *of_fact) {
    const type_record *r = qv__known(j->tracker->world, of_fact);
    tracked_type *type = r ? qv__tracked_type(j->tracker, r) : NULL;
    if (r && qv__check_memory(j->delta, type) && !type->is_told && !qv__is_opaque(r->type))
        add_type(j, r, type);
}

static bool refuse(change_tracker *t, const type_record *r) {
    message why;
    qv__message_clear(&why);
    if (qv__is_opaque(r->type)) {
        qv__message_add(&why, "%s lists no fields; give it QV_FIELDS, or mark it transient",
                        r->name);
    } else if (qv_find_type(t->world, r->name) != r->type) {
        qv__message_add(&why,
                        "two types are named %s; rename one, or if the other is the file's own, "
                        "register this one before the database is opened",
                        r->name);
    }
    if (why.length) qv__report_unstored(t, why.text);
    return why.length;
}

static void start_following(delta_job *j, type_record *r, tracked_type *type) {
    type->is_refused = refuse(j->tracker, r);
    if (type->is_refused) return;
    type->is_followed = type->marks.marks_all = true;
    if (!r->relation) qv__check_memory(j->delta, qv__add_mark_set(r, &type->marks));
    add_type(j, r, type);
}

static void stop_following(delta_job *j, type_record *r, tracked_type *type) {
    if (r->relation) qv__bit_set_free(&type->marks.slots, &j->tracker->allocator);
    if (!r->relation) qv__remove_mark_set(r, &type->marks);
    *type = (tracked_type){0};
    qv__add_row(j->delta, (delta_row){ROW_TYPE, .is_gone = true, .value.type = r->type});
    j->has_new_version = true;
}

void qv__follow_types(delta_job *j) {
    change_tracker *t = j->tracker;
    j->has_new_version = qv__note_new_versions(t);
    for (uint32_t i = 0; i < qv__record_count(t->world); i++) {
        type_record *r = qv__record_at(t->world, i);
        bool wanted = is_wanted(t, r);
        tracked_type *type = wanted ? qv__tracked_type(t, r) : find(t, r);
        if (!qv__check_memory(j->delta, type || !wanted) || !type) continue;
        if (wanted != type->is_followed) (wanted ? start_following : stop_following)(j, r, type);
        if (!type->has_changed) continue;
        type->marks.marks_all = type->is_followed;
        add_type(j, r, type);
    }
}

/* A proxy is listed once it holds something, and an entity's row has the order of its states. */
static ALWAYS_INLINE void add_value(delta_job *j, image_column *c, uint32_t slot,
                                    const void *value) {
    change_tracker *t = j->tracker;
    qv_entity e = qv__id_of_slot(t->world, slot);
    if (UNLIKELY(e != qv__told_id(t, slot) || c->record->traits & TRAIT_STATE))
        qv__check_memory(j->delta, qv__note_in(t, &t->entities, slot));
    qv__keep_status(j->delta, qv__add_to_column(t->world, c, e, value));
}

static void add_values(delta_job *j, type_record *r, mark_set *marks) {
    change_tracker *t = j->tracker;
    qv_world *w = t->world;
    image_column *c = qv__add_column(j->delta, r);
    if (!c) return;
    EACH_IN_BIT_SET(slot, &marks->slots) {
        qv_entity e = qv__listed_id(w, slot), told = qv__told_id(t, slot);
        const void *value = e ? qv__stored(w, r, slot) : NULL;
        if (told && (told != e || !value)) {
            qv__add_row(j->delta, (delta_row){ROW_VALUE, .is_gone = true, .entity = told,
                                              .value.type = r->type});
            if (told != e || r->traits & TRAIT_STATE)
                qv__check_memory(j->delta, qv__note_in(t, &t->entities, slot));
        }
        if (value && !marks->marks_all) add_value(j, c, slot, value);
    }
    if (!marks->marks_all) return;
    EACH_IN_POOL(slot, qv__store(w), &r->pool) add_value(j, c, slot, qv__stored(w, r, slot));
}

static void add_link(delta_job *j, image_column *c, uint32_t number) {
    qv_world *w = j->tracker->world;
    const relation *rel = c->record->relation;
    const link_set *set = &rel->links;
    delta_row row = {ROW_LINK, .number = number, .value.type = c->record->type};
    row.is_gone = number > set->highest || !set->nodes[number].serial;
    if (!row.is_gone) {
        row.entity = qv__link_entity(qv__store(w), set, number, AT_SOURCE);
        row.target = qv__link_entity(qv__store(w), set, number, AT_TARGET);
        row.serial = set->nodes[number].serial;
        qv__keep_status(j->delta, qv__add_to_column(w, c, row.entity, qv__link_value(rel, number)));
        if (j->delta->status) return;
        row.value.data = c->last->values + (size_t)(c->last->count - 1) * c->record->pool.size;
    }
    qv__add_row(j->delta, row);
}

static void add_links(delta_job *j, type_record *r, const mark_set *marks) {
    const link_set *set = &r->relation->links;
    image_column *c = qv__add_column(j->delta, r);
    if (!c) return;
    EACH_IN_BIT_SET(number, &marks->slots) add_link(j, c, number);
    for (uint32_t number = 1; marks->marks_all && number <= set->highest; number++) {
        if (set->nodes[number].serial && !qv__bit_set_has(&marks->slots, number))
            add_link(j, c, number);
    }
}

void qv__add_values_and_links(delta_job *j) {
    change_tracker *t = j->tracker;
    for (uint32_t i = 0; i < t->type_count; i++) {
        tracked_type *type = t->types[i];
        if (!type || !type->is_followed || !(type->marks.slots.count || type->marks.marks_all))
            continue;
        type_record *r = qv__record_at(t->world, i);
        if (r->relation) add_links(j, r, &type->marks);
        if (!r->relation) add_values(j, r, &type->marks);
        qv__bit_set_clear(&type->marks.slots);
        type->marks.marks_all = false;
    }
}
