/* Reading entities, their components, their names and their places in the hierarchy. */
#include <quiver/entity.h>
#include <quiver/query.h>

#include "executor/call_frame.h"
#include "internal.h"
#include "observer/filter.h"
#include "store/disabling.h"
#include "store/hierarchy.h"
#include "store/store.h"
#include "world/deferred_writes.h"
#include "world/gate.h"
#include "world/name_reads.h"

/* Reads of an entity that is gone count too, as a restore may bring it back. */
bool qv_alive(qv_world *w, qv_entity e) {
    if (qv__follows_reads(w) && qv__slot(e)) qv__note_read(w, e, NULL);
    return qv__entity_alive(qv__entities(w), e);
}

bool qv_dying(qv_world *w, qv_entity e) {
    return qv_alive(w, e) && qv__flagged(qv__entities(w), qv__slot(e), ENTITY_DYING);
}

/* A component that the world has never met is merely absent. */
static NOINLINE const void *get_in_full(qv_world *w, qv_entity e, const qv_type *type,
                                        const char *site) {
    type_record *r;
    if (!type || (type->role != QV_ROLE_COMPONENT && type->role != QV_ROLE_STATE)) {
        qv__use_site(w, site);
        qv__record_for(w, type, TRAIT_NO_COMPONENT, "qv_get", &r);
        qv__use_site(w, NULL);
        return NULL;
    }
    r = qv__known(w, type);

    /* Nothing would tell a computed when the dead can no longer be read. */
    const void *last =
        r && !qv__follows_reads(w) ? qv__value_at_death(qv__store(w), &r->pool, e) : NULL;
    if (last) return last;
    if (r && r->traits & TRAIT_READ_ONLY && w->derived_ops) return w->derived_ops->get(w, r, e);
    if (qv__slot(e)) qv__note_read(w, e, type);
    if (!qv__entity_alive(qv__entities(w), e)) return NULL;
    return r ? qv__visible(w, r, qv__slot(e)) : NULL;
}

const void *qv_get_at_(qv_world *w, qv_entity e, const qv_type *type, const char *site) {
    const type_record *r = qv__known(w, type);
    if (UNLIKELY(!r || r->traits & TRAITS_OF_UNWRITABLE || qv__follows_reads(w)))
        return get_in_full(w, e, type, site);
    if (UNLIKELY(!qv__entity_alive(qv__entities(w), e)))
        return qv__value_at_death(qv__store(w), &r->pool, e);
    return qv__visible(w, r, qv__slot(e));
}

const void *qv_get_value(qv_world *w, qv_entity e, const qv_type *type) {
    return qv_get_at_(w, e, type, NULL);
}

const void *qv__announced_value(qv_world *w, qv_entity e, const qv_type *type) {
    bool is_alive = qv__entity_alive(qv__entities(w), e);
    return is_alive ? qv__stored(w, qv__known(w, type), qv__slot(e)) : NULL;
}

size_t qv_count_all_values(qv_world *w, const qv_type *type) {
    if (type) qv__note_read(w, QV_NONE, type);
    const pool *p = qv__holders_of(w, type);
    return p ? p->count : 0;
}

size_t qv_count_values(qv_world *w, const qv_type *type) {
    qv__note_read(w, QV_NONE, qv_type_of(qv_disabled));
    size_t count = qv_count_all_values(w, type);
    if (count == 0 || type == qv_type_of(qv_disabled)) return count;
    return qv__count_enabled(qv__store(w), qv__holders_of(w, type));
}

const char *qv_name_of(qv_world *w, qv_entity e) {
    const qv_name *name = qv_get(w, e, qv_name);
    return name ? name->text : NULL;
}

qv_entity qv_find(qv_world *w, const char *name) {
    if (!name) return QV_NONE;
    qv_entity found =
        qv__entity_at(qv__entities(w), qv__names_find(qv__store(w), &w->names->pool, name));
    if (UNLIKELY(qv__follows_reads(w))) qv__note_name_read(w, name, found);
    return found;
}

qv_entity qv__find_only(qv_world *w, const char *name) {
    qv_entity first = qv_find(w, name);
    for (uint32_t slot = qv__slot(first);
         slot && (slot = qv__names_next(qv__store(w), &w->names->pool, slot));) {
        const qv_name *other = qv__stored(w, w->names, slot);
        if (strcmp(other->text, name) == 0) return QV_NONE;
    }
    return first;
}

static const hierarchy_node *node_of(qv_world *w, qv_entity e) {
    static const hierarchy_node none;
    const hierarchy_node *k = qv_alive(w, e) ? qv__hierarchy_node(qv__store(w), qv__slot(e)) : NULL;
    return k ? k : &none;
}

qv_entity qv_parent_of(qv_world *w, qv_entity e) {
    const qv_parent *parent = qv_get(w, e, qv_parent);
    return parent ? parent->entity : QV_NONE;
}

static void note_children_read(qv_world *w, qv_entity parent) {
    qv__note_read(w, parent, &qv__children);
    qv__note_read(w, QV_NONE, &qv__whole_hierarchy);
}

qv_entity qv_first_child(qv_world *w, qv_entity parent) {
    if (qv__follows_reads(w) && qv__slot(parent)) note_children_read(w, parent);
    return qv__entity_at(qv__entities(w), node_of(w, parent)->first_child);
}

qv_entity qv_next_sibling(qv_world *w, qv_entity child) {
    const hierarchy_node *node = node_of(w, child);
    if (qv__follows_reads(w) && node->parent) {
        note_children_read(w, qv__entity_at(qv__entities(w), node->parent));
    } else if (qv__slot(child)) {
        qv__note_read(w, child, qv_type_of(qv_parent));
    }
    return qv__entity_at(qv__entities(w), node->next);
}

static qv_status reorder(qv_world *w, qv_entity child, qv_entity next) {
    if (!qv__entity_writable(qv__entities(w), child) || (next != QV_NONE && !qv_alive(w, next)))
        return QV_GONE;
    uint32_t parent = node_of(w, child)->parent;
    if (!parent) return QV_ABSENT;
    if (next != QV_NONE && node_of(w, next)->parent != parent)
        return qv__mistake(w, "qv_reorder: the two have different parents; set qv_parent first");
    qv_status status = qv__admit(w, QV_INPUT_REORDER, .entity = child, .next = next);
    if (status || next == child) return status;
    type_record *parents = qv__known(w, qv_type_of(qv_parent));
    if (qv__is_logging(w) && !qv__log_value(qv__store(w), &parents->pool, qv__slot(child)))
        return QV_NO_MEMORY;
    qv__hierarchy_reorder(qv__store(w), qv__slot(child), qv__slot(next));
    qv__touch(w, parents, qv__slot(child));
    return QV_OK;
}

qv_status qv_reorder(qv_world *w, qv_entity child, qv_entity next) {
    qv_status status = qv__begin(w);
    if (!status) status = qv__check_mirror(w, "reorder children", NULL);
    if (!status) status = reorder(w, child, next);
    return qv__end(w, status);
}

bool qv_holds(qv_world *w, qv_condition condition) {
    const void *value = qv_get_value(w, condition.entity, condition.type);
    type_record *r;
    return value && !qv__check_condition(w, &condition, "qv_holds", &r) &&
           qv__value_fits(w, condition.patterns, value);
}
