/* Making a link, or giving one a new value. */
#include <quiver/link.h>

#include "executor/call_frame.h"
#include "observer/filter.h"
#include "world/gate.h"
#include "world/links.h"
#include "world/owners.h"
#include "world/write.h"

/* A signal's proxy is no entity of the program's. */
static ALWAYS_INLINE bool can_be_linked(const qv_world *w, qv_entity source, qv_entity target) {
    return qv__entity_lacks(qv__entities(w), source, ENTITY_UNWRITABLE | ENTITY_PROXY) &&
           qv__entity_lacks(qv__entities(w), target, ENTITY_UNWRITABLE | ENTITY_PROXY);
}

static COLD qv_status refuse(qv_world *w, qv_status status, const type_record *r, qv_entity source,
                             qv_entity target, const char *why) {
    message m = {0};
    qv__message_add_site(&m, qv__site_of_call(w));
    qv__message_add(&m, "%s cannot link ", r->name);
    qv__add_entity(w, &m, source);
    qv__message_add(&m, " to ");
    qv__add_entity(w, &m, target);
    qv__message_add(&m, ": %s", why);
    return qv__report(w, status, &m);
}

static qv_status check_cycle(qv_world *w, type_record *r, qv_entity source, qv_entity target) {
    qv_status status = qv__seek_cycle(w, r, source, target, true);
    if (status != QV_CYCLE) return status;
    return refuse(w, status, r, source, target, "it is acyclic, and that would close a cycle");
}

qv_status qv__prepare_despawn(qv_world *w, const type_record *r, qv_entity source, tie **despawn) {
    *despawn = r->type->despawn_source ? qv__despawn_tie_create(w, source) : NULL;
    return *despawn || !r->type->despawn_source ? QV_OK : QV_NO_MEMORY;
}

qv_status qv__reserve_link(qv_world *w, type_record *r, uint32_t source, uint32_t target) {
    if (r->type->despawn_source && !TABLE_ENSURE(&qv__world_type(r)->despawns, qv__allocator(w),
                                                 tie *, qv__next_link_number(&r->relation->links)))
        return QV_NO_MEMORY;
    if (r->type->despawn_source && qv__is_logging(w) &&
        !qv__log_despawn_tie(w, r, qv__next_link_number(&r->relation->links)))
        return QV_NO_MEMORY;
    return qv__store_reserve_link(qv__store(w), r->relation, source, target);
}

uint32_t qv__add_link(qv_world *w, type_record *r, uint32_t source, uint32_t target, void *value,
                      tie *despawn) {
    uint32_t number = qv__store_add_link(qv__store(w), r->relation, source, target, value);
    if (despawn) *TABLE_AT(&qv__world_type(r)->despawns, tie *, number) = despawn;
    return number;
}

void qv__post_link_notice(qv_world *w, task *t) {
    uint32_t number = qv__find_link(&t->record->relation->links, qv__slot(t->notice.entity),
                                    qv__slot(t->notice.target));
    qv__history_join(w, t, qv__link_queue(t->record, number));
    qv__queue_step(w, t, NULL);
}

/* A link as a task */

static qv_status drop(qv_world *w, task *t, qv_status status) {
    qv__despawn_tie_destroy(w, t->as.link.despawn);
    qv__end_waiting_ties(w, &t->as.link.ties);
    qv__task_discard(w, t);
    return status;
}

/* Everything that can fail. `number` is the stored link's, or 0. */
static qv_status prepare(qv_world *w, task *t, uint32_t number, task_list *matches) {
    type_record *r = t->record, *tag = qv__record_of(r->relation->tag);
    uint32_t source = qv__slot(t->notice.entity);
    if (t->as.link.ties &&
        !TABLE_ENSURE(&qv__world_type(r)->ties, qv__allocator(w), chain *,
                      number ? number : qv__next_link_number(&r->relation->links)))
        return QV_NO_MEMORY;
    uint32_t target = qv__slot(t->notice.target);
    if (number && qv__is_logging(w) &&
        !qv__log_link(qv__store(w), r->relation, source, target, number))
        return QV_NO_MEMORY;
    qv_status status = number ? QV_OK : qv__reserve_link(w, r, source, target);
    if (status || !(tag->traits & TRAIT_FILTERED) || qv__stored(w, tag, source)) return status;
    status = qv__find_matches(w, tag, t->notice.entity, true, matches);
    if (status && !(t->flags & TASK_WAITED)) {
        qv__discard_tasks(w, matches);
        return status;
    }

    /* The link that it replaces may have gone already, so it does not stop now. */
    if (status) qv__dropped(w, status, "a match notice for a link of", r->name);
    return QV_OK;
}

/* The store takes the value after. Gives the link's number. */
static uint32_t store_link(qv_world *w, task *t, uint32_t number) {
    type_record *r = t->record;
    void *after = qv__task_values(t, r->traits);
    qv__task_renew(w, t);
    t->notice.kind = number ? QV_RELINK : QV_LINK;
    t->notice.before = number ? qv__link_value(r->relation, number) : NULL;
    uint64_t outer = qv__trace_write(w, t);
    if (number) {
        qv__despawn_tie_destroy(w, t->as.link.despawn);
        void *before = qv__write_replaces(w, t, qv__link_value(r->relation, number), r->traits);
        t->notice.kind = QV_RELINK;
        qv__store_replace_link(qv__store(w), r->relation, number, after, before);
    } else {
        number = qv__add_link(w, r, qv__slot(t->notice.entity), qv__slot(t->notice.target), after,
                              t->as.link.despawn);
    }
    qv__use_reason(w, outer);
    t->flags &= ~(uint32_t)TASK_OWNS_AFTER;
    if (r->traits & TRAIT_MOVES) qv__write_copy_after(w, t, qv__link_value(r->relation, number));
    return number;
}

static bool changes_nothing(qv_world *w, const type_record *r, uint32_t number, const void *value) {
    return r->pool.size == 0 ||
           (r->traits & TRAIT_SKIPS_EQUAL &&
            qv__equal_values(w, r, qv__link_value(r->relation, number), value));
}

/* A new value that nobody hears may still have to give its turn to an older notice. */
static qv_status apply(qv_world *w, task *t, uint32_t number) {
    const type_record *r = t->record;
    task_list matches = {0};
    qv_status status = prepare(w, t, number, &matches);
    if (status) return drop(w, t, status);
    bool is_idle = number && changes_nothing(w, r, number, t->notice.after);
    if (!is_idle) number = store_link(w, t, number);
    if (t->as.link.ties) qv__move_ties(&t->as.link.ties, qv__link_ties(r, number));
    if (is_idle) return drop(w, t, QV_OK);

    if (qv__heard(w, r, LINK_KINDS) || t->flags & TASK_OWNS_VALUES) {
        qv__find_link_listeners(w, t);
        qv__post_link_notice(w, t);
    } else {
        qv__task_free(w, t);
    }
    qv__post_all(w, &matches);
    return QV_OK;
}

static void waiting_step(qv_world *w, task *t) {
    type_record *r = t->record;
    qv_entity source = t->notice.entity, target = t->notice.target;
    qv_status status = can_be_linked(w, source, target) ? QV_OK : QV_GONE;
    uint32_t number = status ? 0 : qv__link_in_the_way(r, qv__slot(source), qv__slot(target));
    task *unlink = qv__unlink_under_way(w, r, number);
    bool is_same = number && r->relation->links.nodes[number].slots[AT_TARGET] == qv__slot(target);
    if (!status && !unlink && !is_same && r->type->acyclic)
        status = check_cycle(w, r, source, target);
    if (!status && !unlink && !is_same && number) {
        status = qv__reserve_link(w, r, qv__slot(source), qv__slot(target));
        if (!status) status = qv__unlink_before(w, t, number);
        if (!status) return;
    }

    qv__unqueue(w, t);
    if (unlink) {
        qv__link_write_wait(w, t, waiting_step, unlink);
        return;
    }
    status = status ? drop(w, t, status) : apply(w, t, number);
    if (status == QV_CYCLE) {
        qv__set_tree_status(w, status);
    } else if (status && status != QV_GONE) {
        qv__dropped(w, status, "a waiting link of", r->name);
    }
}

static bool must_wait(qv_world *w, const type_record *r, uint32_t source, uint32_t target,
                      uint32_t number) {
    const link_set *proposed = &qv__world_type(r)->proposed_links;
    const link_node *node = number ? &r->relation->links.nodes[number] : NULL;
    if (node && (node->is_hidden || node->slots[AT_TARGET] != target)) return true;
    if (qv__unlink_under_way(w, r, number)) return true;
    return r->type->exclusive ? qv__link_list(proposed, AT_SOURCE, source)->count
                              : qv__find_link(proposed, source, target);
}

/* A link that waits is made in its turn even if it has been called off since, so a later one must
 * not make a cycle of it. */
static bool may_lead_to_proposal(const type_record *r, uint32_t slot) {
    const link_set *proposed = &qv__world_type(r)->proposed_links;
    return proposed->count && (qv__link_list(&r->relation->links, AT_SOURCE, slot)->count ||
                               qv__link_list(proposed, AT_SOURCE, slot)->count);
}

static NOINLINE qv_status link_by_task(qv_world *w, type_record *r, qv_entity source,
                                       qv_entity target, const void *value, uint32_t number) {
    if (r->type->despawn_source && source == QV_WORLD)
        return refuse(w, QV_MISUSE, r, source, target, "it despawns sources, and the world stays");
    bool waits = must_wait(w, r, qv__slot(source), qv__slot(target), number);
    if (r->type->acyclic && (waits || !number)) {
        qv_status status = check_cycle(w, r, source, target);
        if (status) return status;

        /* A link that the caller has asked to go may still close a cycle. */
        if (!waits && w->waiting) status = qv__seek_cycle(w, r, source, target, false);
        if (status == QV_NO_MEMORY) return status;
        waits |= status == QV_CYCLE || may_lead_to_proposal(r, qv__slot(target));
    }
    if (waits && !qv__reserve_proposal(w, r, qv__slot(source), qv__slot(target)))
        return QV_NO_MEMORY;

    task *t;
    qv_status status = qv__write_create(w, r, source, value, &t);
    if (status) return status;
    t->notice.kind = QV_LINK;
    t->notice.target = target;
    t->as.link.ties = NULL;
    t->as.link.despawn = NULL;
    if (waits || !number) status = qv__prepare_despawn(w, r, source, &t->as.link.despawn);
    if (status) return drop(w, t, status);
    if (!waits) return apply(w, t, number);

    t->flags |= TASK_WAITED;
    qv__link_write_wait(w, t, waiting_step, qv__unlink_under_way(w, r, number));
    qv__show_link_write(w, t);
    return QV_OK;
}

/* Whether no callback could tell a link from the storing of its bytes. */
static ALWAYS_INLINE bool goes_unnoticed(const qv_world *w, const type_record *r) {
    return !(r->traits & TRAIT_OWNS_MEMORY) && !r->type->acyclic && !r->type->despawn_source &&
           !w->waiting && !qv__is_logging(w) && !qv__heard(w, r, LINK_KINDS) &&
           !(qv__record_of(r->relation->tag)->traits & TRAIT_FILTERED);
}

static ALWAYS_INLINE bool is_plain_relink(qv_world *w, const type_record *r, uint32_t target,
                                          uint32_t number) {
    return r->pool.size && !(r->traits & TRAIT_SKIPS_EQUAL) &&
           r->relation->links.nodes[number].slots[AT_TARGET] == target &&
           !qv__unlink_under_way(w, r, number);
}

static ALWAYS_INLINE qv_status link_to(qv_world *w, qv_entity source, qv_entity target,
                                       const qv_type *type, const void *value) {
    type_record *r;
    qv_status status = qv__relation_for(w, type, "qv_link", source, target, &r);
    if (!status) status = qv__check_mirror(w, "link", type);
    if (status) return status;
    if (!can_be_linked(w, source, target)) return QV_GONE;
    status =
        qv__admit(w, QV_INPUT_LINK, .entity = source, .target = target, .component = {type, value});
    if (status) return status;

    uint32_t from = qv__slot(source), to = qv__slot(target);
    uint32_t number = qv__link_in_the_way(r, from, to);
    if (!value || !goes_unnoticed(w, r) || (number && !is_plain_relink(w, r, to, number)))
        return link_by_task(w, r, source, target, value, number);
    if (number) {
        qv__store_replace_link(qv__store(w), r->relation, number, (void *)value, NULL);
        return QV_OK;
    }
    status = qv__store_reserve_link(qv__store(w), r->relation, from, to);
    if (!status) qv__store_add_link(qv__store(w), r->relation, from, to, (void *)value);
    return status;
}

qv_status qv_link_at_(qv_world *w, qv_entity source, qv_entity target, const qv_type *type,
                      const void *value, const char *site) {
    qv_status status = qv__begin_at(w, site);
    if (!status) status = link_to(w, source, target, type, value);
    return qv__end(w, status);
}

qv_status qv_link_value(qv_world *w, qv_entity source, qv_entity target, const qv_type *type,
                        const void *value) {
    return qv_link_at_(w, source, target, type, value, NULL);
}

qv_status qv__find_link_ties(qv_world *w, const qv_owner *owner, chain ***ties) {
    type_record *r;
    qv_status status =
        qv__relation_for(w, owner->type, "qv_owned_by_link", owner->id, owner->target, &r);
    if (status) return status;
    const entities *es = qv__entities(w);
    if (!qv__entity_alive(es, owner->id) || !qv__entity_alive(es, owner->target)) return QV_GONE;

    uint32_t source = qv__slot(owner->id), target = qv__slot(owner->target);
    if (!qv__visible_link(r, source, target)) return QV_ABSENT;
    task *waiting = qv__proposal(r, source, target);
    *ties = waiting ? &waiting->as.link.ties
                    : TABLE_ENSURE(&qv__world_type(r)->ties, qv__allocator(w), chain *,
                                   qv__find_link(&r->relation->links, source, target));
    return *ties ? QV_OK : QV_NO_MEMORY;
}
