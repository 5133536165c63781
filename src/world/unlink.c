/* Ending links: on request, for an exclusive link that takes their place, and in a teardown. The
 * observers run first, and writes meanwhile are held. */
#include <quiver/link.h>

#include "executor/call_frame.h"
#include "executor/value_callbacks.h"
#include "observer/filter.h"
#include "observer/listeners.h"
#include "world/deferred_writes.h"
#include "world/gate.h"
#include "world/links.h"
#include "world/owners.h"

static tie *take_despawn(const type_record *r, uint32_t number) {
    tie **place = TABLE_FIND(&qv__world_type(r)->despawns, tie *, number);
    tie *despawn = place ? *place : NULL;
    if (despawn) *place = NULL;
    return despawn;
}

/* The tie that is not in the table at the end is destroyed. */
typedef struct logged_despawn_tie {
    log_entry entry;
    tie **place, *other;
} logged_despawn_tie;

static void swap_despawn_tie(qv_world *w, void *entry) {
    logged_despawn_tie *logged = entry;
    tie *present = *logged->place;
    *logged->place = logged->other;
    logged->other = present;
}

static void destroy_other_tie(qv_world *w, void *entry) {
    qv__despawn_tie_destroy(w, ((logged_despawn_tie *)entry)->other);
}

/* It takes the one that is there. */
bool qv__log_despawn_tie(qv_world *w, const type_record *r, uint32_t number) {
    static const log_kind kind = {.undo = swap_despawn_tie, .free = destroy_other_tie};
    logged_despawn_tie *logged = LOG_ENTRY(w, logged_despawn_tie, &kind);
    if (!logged) return false;
    logged->place = TABLE_AT(&qv__world_type(r)->despawns, tie *, number);
    logged->other = take_despawn(r, number);
    return true;
}

static NOINLINE bool take_out_logged(qv_world *w, type_record *r, uint32_t number) {
    store *s = qv__store(w);
    const uint32_t *slots = r->relation->links.nodes[number].slots;
    if ((r->type->despawn_source && !qv__log_despawn_tie(w, r, number)) ||
        !qv__log_link(s, r->relation, slots[AT_SOURCE], slots[AT_TARGET], number)) {
        qv__fail_attempt(w, QV_NO_MEMORY, NULL);
        return false;
    }
    if (r->traits & TRAIT_OWNS_MEMORY) qv__log_take_value(s, qv__link_value(r->relation, number));
    qv__store_erase_link(s, r->relation, number, NULL);
    return true;
}

static ALWAYS_INLINE bool take_out(qv_world *w, type_record *r, uint32_t number) {
    if (qv__is_logging(w)) return take_out_logged(w, r, number);
    if (r->type->despawn_source) qv__despawn_tie_destroy(w, take_despawn(r, number));
    qv__store_erase_link(qv__store(w), r->relation, number,
                         r->traits & TRAIT_OWNS_MEMORY ? r->removed_value : NULL);
    return true;
}

/* It must come before anything can make a link, which would take the number and so the node. */
static ALWAYS_INLINE void end_what_it_owns(qv_world *w, type_record *r, uint32_t number) {
    const link_set *set = &r->relation->links;
    chain **ties = qv__link_ties(r, number);
    if (ties && *ties) {
        qv__owner_ends(w, ties, .kind = QV_OWNER_LINK, .type = r->type,
                       .id = qv__link_entity(qv__store(w), set, number, AT_SOURCE),
                       .target = qv__link_entity(qv__store(w), set, number, AT_TARGET));
    }
    if (r->traits & TRAIT_OWNS_MEMORY && !qv__is_logging(w))
        qv__destroy_value(w, r, r->removed_value);
}

void qv__destroy_link(qv_world *w, type_record *r, uint32_t number) {
    if (take_out(w, r, number)) end_what_it_owns(w, r, number);
}

/* An entity in teardown has unmatched already. */
static NOINLINE void announce_matches(qv_world *w, type_record *tag, uint32_t slot) {
    if (qv__stored(w, tag, slot) || qv__flagged(qv__entities(w), slot, ENTITY_READ_ONLY)) return;
    task_list matches = {0};
    qv_status status =
        qv__find_matches(w, tag, qv__entity_at(qv__entities(w), slot), false, &matches);
    if (status) qv__dropped(w, status, "a match notice for an unlink of", tag->name);
    qv__post_all(w, &matches);
}

/* The reaction that asked for them has closed by now. */
static void queue_held(qv_world *w, task *t) {
    qv__history_leave(t);
    t->flags &= ~(uint32_t)TASK_REMOVAL;
    if (t->as.removal.held.first) qv__reopen_reaction(w, t->as.removal.holder);
    for (task *held; (held = qv__task_list_take(&t->as.removal.held));) qv__queue(w, held);
}

/* `told_by` is the task that has told of it, or NULL. */
static ALWAYS_INLINE void unlink_now(qv_world *w, type_record *r, uint32_t number, task *told_by) {
    type_record *tag = qv__record_of(r->relation->tag);
    uint32_t source = r->relation->links.nodes[number].slots[AT_SOURCE];
    bool is_out = take_out(w, r, number);
    if (is_out && tag->traits & TRAIT_FILTERED) announce_matches(w, tag, source);
    if (told_by) queue_held(w, told_by);
    if (is_out) end_what_it_owns(w, r, number);
}

static uint32_t number_of(const task *t) { return (uint32_t)t->key; }

/* Makes the task the notice of an unlink. The link's queue must be empty. */
static void begin(qv_world *w, task *t, type_record *r, uint32_t number) {
    const link_set *set = &r->relation->links;
    qv__task_renew(w, t);
    t->record = r;
    t->flags = (t->flags & ~(uint32_t)TASK_TRACED) | TASK_REMOVAL;
    t->notice.kind = QV_UNLINK;
    t->notice.type = r->type;
    t->notice.entity = qv__link_entity(qv__store(w), set, number, AT_SOURCE);
    t->notice.target = qv__link_entity(qv__store(w), set, number, AT_TARGET);
    t->notice.before = qv__link_value(r->relation, number);
    t->notice.after = NULL;
    t->as.removal.held.first = NULL;
    t->as.removal.holder.listener = NULL;
    qv__history_join(w, t, qv__link_queue(r, number));
    qv__find_link_listeners(w, t);
}

static void finishing_step(qv_world *w, task *t) {
    unlink_now(w, t->record, number_of(t), t);
    qv__task_finish(w, t);
}

static bool gives_way(qv_world *w, const type_record *r, uint32_t number) {
    task *older = qv__oldest_in(w, qv__link_queue(r, number));
    if (older) qv__pull(w, older);
    return older != NULL;
}

void qv__link_write_wait(qv_world *w, task *t, step_fn *step, task *unlink) {
    qv__set_step(t, step);
    if (unlink) {
        qv__hold_behind(w, t, unlink);
    } else {
        qv__queue(w, t);
    }
}

qv_status qv__unlink_before(qv_world *w, task *t, uint32_t number) {
    if (gives_way(w, t->record, number)) return QV_OK;
    task *unlink = qv__task_create(w, t->record, QV_UNLINK, t->notice.entity);
    if (!unlink) return qv__arena_failure(w);
    qv__unqueue(w, t);
    begin(w, unlink, t->record, number);
    qv__task_list_append(&unlink->as.removal.held, t);
    qv__queue_step(w, unlink, finishing_step);
    return QV_OK;
}

static void requested_step(qv_world *w, task *t) {
    type_record *r = t->record;
    const entities *es = qv__entities(w);
    uint32_t target = qv__slot(t->notice.target);
    bool are_alive =
        qv__entity_alive(es, t->notice.entity) && qv__entity_alive(es, t->notice.target);
    uint32_t number = are_alive ? qv__link_in_the_way(r, qv__slot(t->notice.entity), target) : 0;
    task *earlier = qv__unlink_under_way(w, r, number);
    if (earlier) {
        qv__unqueue(w, t);
        qv__link_write_wait(w, t, requested_step, earlier);
    } else if (!number || r->relation->links.nodes[number].slots[AT_TARGET] != target) {
        qv__task_finish(w, t);
    } else if (!gives_way(w, r, number)) {
        begin(w, t, r, number);
        qv__set_step(t, finishing_step);
    }
}

static NOINLINE qv_status request(qv_world *w, type_record *r, qv_entity source, qv_entity target) {
    if (!qv__visible_link(r, qv__slot(source), qv__slot(target))) return QV_OK;
    task *t = qv__request_create(w, r, QV_UNLINK, source);
    if (!t) return qv__arena_failure(w);
    t->notice.target = target;
    uint32_t number = qv__link_in_the_way(r, qv__slot(source), qv__slot(target));
    qv__link_write_wait(w, t, requested_step, qv__unlink_under_way(w, r, number));
    if (qv__depth(w) > 1) qv__show_link_write(w, t);
    return QV_OK;
}

static ALWAYS_INLINE qv_status unlink_from(qv_world *w, qv_entity source, qv_entity target,
                                           const qv_type *type) {
    type_record *r;
    qv_status status = qv__relation_for(w, type, "qv_unlink", source, target, &r);
    if (!status) status = qv__check_mirror(w, "unlink", type);
    if (status) return status;
    if (!qv__entity_alive(qv__entities(w), source)) return QV_GONE;
    if (!qv__entity_alive(qv__entities(w), target)) return QV_OK;
    status =
        qv__admit(w, QV_INPUT_UNLINK, .entity = source, .target = target, .component.type = type);
    if (status) return status;

    if (qv__depth(w) > 1 || qv__heard(w, r, KIND_BIT(QV_UNLINK)))
        return request(w, r, source, target);
    uint32_t number = qv__find_link(&r->relation->links, qv__slot(source), qv__slot(target));
    if (number) unlink_now(w, r, number, NULL);
    return QV_OK;
}

qv_status qv_unlink_at_(qv_world *w, qv_entity source, qv_entity target, const qv_type *type,
                        const char *site) {
    qv_status status = qv__begin_at(w, site);
    if (!status) status = unlink_from(w, source, target, type);
    return qv__end(w, status);
}

qv_status qv_unlink_value(qv_world *w, qv_entity source, qv_entity target, const qv_type *type) {
    return qv_unlink_at_(w, source, target, type, NULL);
}

/* Teardowns */

/* What a notice causes finishes before the search goes on, so a link that has been passed needs no
 * second look. */
bool qv__gives_way_to_links(qv_world *w, task *t) {
    link_search *at = &t->as.teardown.links;
    if (!at->relation) at->relation = qv__store(w)->relations;
    for (; at->relation; at->relation = at->relation->next, at->end = AT_SOURCE) {
        const link_set *set = &at->relation->links;
        for (; at->end <= AT_TARGET; at->end++, at->number = 0) {
            uint32_t number = qv__is_same_link(set, at->number, at->serial)
                                  ? set->nodes[at->number].next[at->end]
                                  : qv__link_list(set, at->end, qv__slot(t->notice.entity))->first;
            for (; number; number = set->nodes[number].next[at->end]) {
                if (gives_way(w, qv__record_of(at->relation->values), number)) return true;
                at->number = number;
                at->serial = set->nodes[number].serial;
            }
        }
    }
    return false;
}

static bool despawns_source(qv_world *w, const type_record *r, uint32_t number) {
    tie *despawn = *TABLE_AT(&qv__world_type(r)->despawns, tie *, number);
    if (despawn && !qv__is_logging(w)) take_despawn(r, number)->end(w, despawn);
    if (despawn && qv__is_logging(w) && qv__log_despawn_tie(w, r, number))
        qv__hide_owned_entity(w, despawn);
    return despawn;
}

/* A source that goes with its target is torn down while the link still stands, and unlinks it. */
static bool unlink_end(qv_world *w, task *t, type_record *r, link_end end) {
    uint32_t slot = qv__slot(t->notice.entity);
    for (uint32_t number; (number = qv__link_list(&r->relation->links, end, slot)->first);) {
        if (gives_way(w, r, number)) return true;
        if (end == AT_TARGET && r->type->despawn_source && despawns_source(w, r, number)) {
            /* The link is looked at again once that has finished. */
        } else if (qv__heard(w, r, KIND_BIT(QV_UNLINK))) {
            begin(w, t, r, number);
            t->flags = end == AT_TARGET ? t->flags | TASK_AT_TARGET : t->flags;
            return true;
        } else {
            unlink_now(w, r, number, NULL);
        }
        if (qv__step_must_return(w) || qv__store(w)->log.is_full) return true;
    }
    return false;
}

bool qv__unlink_entity(qv_world *w, task *t) {
    EACH_RELATION(rel, qv__store(w)) {
        if (unlink_end(w, t, qv__record_of(rel->values), AT_TARGET)) return true;
    }
    EACH_RELATION(rel, qv__store(w)) {
        if (unlink_end(w, t, qv__record_of(rel->values), AT_SOURCE)) return true;
    }
    return false;
}

void qv__resume_teardown(qv_world *w, task *t) {
    qv_entity own = t->flags & TASK_AT_TARGET ? t->notice.target : t->notice.entity;
    t->flags &= ~(uint32_t)TASK_AT_TARGET;
    t->notice.entity = t->notice.target = own;
    unlink_now(w, t->record, number_of(t), t);
}

/* A closing world */

void qv__end_link_ties(qv_world *w) {
    EACH_RELATION(rel, qv__store(w)) {
        for (uint32_t number = 1; number <= rel->links.highest; number++) {
            chain **ties = qv__link_ties(qv__record_of(rel->values), number);
            if (ties) qv__end_ties(w, ties);
        }
    }
}

void qv__destroy_links(qv_world *w) {
    EACH_RELATION(rel, qv__store(w)) {
        for (uint32_t number = 1; number <= rel->links.highest; number++) {
            if (rel->links.nodes[number].serial)
                qv__destroy_link(w, qv__record_of(rel->values), number);
        }
    }
}
