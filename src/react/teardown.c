/* Despawning. One task takes a whole subtree through the phases below, an entity at a time, so a
 * teardown of any depth needs no memory and no C stack. */
#include <quiver/entity.h>

#include "react/delivery.h"
#include "react/filter.h"
#include "react/hooks.h"
#include "react/teardown.h"
#include "react/write.h"
#include "store/hierarchy.h"

typedef enum phase {
    AWAITING_HISTORY,
    TELLING_DYING,
    TELLING_UNMATCHES,
    EXITING_STATES,
    DESPAWNING_CHILDREN,
    TELLING_REMOVALS,
    AWAITING_EVENTS,
    BURIED,
    TELLING_DESPAWN,
    LEFT,
} phase;

static uint32_t slot_of(const task *t) { return qv__slot(t->notice.entity); }

static inline bool gives_way_to_history(qv_world *w, const task *t) {
    task *older = qv__oldest_about(w, slot_of(t));
    if (older) qv__pull(w, older);
    return older != NULL;
}

static void turn_to(qv_world *w, task *t, uint32_t slot, phase next) {
    t->notice.entity = t->notice.target = qv__entity_at(qv__entities(w), slot);
    t->phase = (uint8_t)next;
}

static inline void freeze(qv_world *w, task *t) {
    qv__flag(qv__entities(w), slot_of(t), ENTITY_FROZEN);
    kin *k = qv__kin(&w->store, slot_of(t));
    if (k) {
        k->teardown = t;
        k->resume_at = t->as.teardown.resume_at;
    }
    t->notice.despawning = true;
    t->as.teardown.rank = NO_RANK;
    t->as.teardown.filter = 0;
    qv__start_notice(w, t, QV_DYING, &w->any, NULL, NULL);
}

/* The next filter that the entity fits. It is sought afresh, as observers may add filters. */
static subject *next_fitting_filter(qv_world *w, const task *t) {
    const entities *es = qv__entities(w);
    const subject *last = t->as.teardown.filter ? w->subjects[t->as.teardown.filter] : NULL;
    subject *next = NULL;
    for (uint32_t rank = NO_RANK; (rank = qv__rank_below(es, slot_of(t), rank)) != NO_RANK;) {
        const subject *s = qv__ranked(w, rank);
        for (uint32_t i = 0; i < s->filter_count; i++) {
            subject *filter = s->filters[i];
            if (last && !qv__sorts_before(last, filter)) continue;
            if (next && !qv__sorts_before(filter, next)) break;
            if (filter->heard & KIND_BIT(QV_UNMATCH) && qv__filter_fits(filter, slot_of(t)))
                next = filter;
        }
    }
    return next;
}

static inline bool tell_unmatches(qv_world *w, task *t) {
    while (qv__deliver_fully(w, t)) {
        subject *filter = w->has_filters ? next_fitting_filter(w, t) : NULL;
        if (!filter) return true;
        t->as.teardown.filter = filter->index;
        qv__start_notice(w, t, QV_UNMATCH, filter, NULL, NULL);
    }
    return false;
}

/* A child already in teardown has a task of its own, which finishes first. */
static void turn_to_child(qv_world *w, task *t, uint32_t child) {
    if (qv__flagged(qv__entities(w), child, ENTITY_FROZEN)) {
        qv__pull(w, qv__kin(&w->store, child)->teardown);
        return;
    }
    t->as.teardown.resume_at = slot_of(t);
    turn_to(w, t, child, AWAITING_HISTORY);
    qv__flag(qv__entities(w), child, ENTITY_DYING);
    qv__touch(w, &w->any, child);
}

static inline bool tell_removals(qv_world *w, task *t) {
    uint32_t slot = slot_of(t);
    for (;;) {
        if (t->cursor_count > 0) {
            t->notice.before = qv__pool_find(&t->subject->pool, slot);
            if (!qv__deliver_fully(w, t)) return false;
        }
        t->as.teardown.rank = qv__rank_below(qv__entities(w), slot, t->as.teardown.rank);
        if (t->as.teardown.rank == NO_RANK) return true;
        subject *s = qv__ranked(w, t->as.teardown.rank);
        if (qv__heard(w, s, KIND_BIT(QV_REMOVE)))
            qv__start_notice(w, t, QV_REMOVE, s, qv__pool_find(&s->pool, slot), NULL);
    }
}

void qv__run_parting_hooks(qv_world *w, qv_entity e, hook_kind kind) {
    for (uint32_t rank = NO_RANK;
         (rank = qv__rank_below(qv__entities(w), qv__slot(e), rank)) != NO_RANK;) {
        qv__run_parting_hook(w, qv__ranked(w, rank), kind, e, true);
    }
}

/* What a component owned goes with the entity, so that it too hears the despawn. */
static void inherit_ties(qv_world *w, uint32_t slot) {
    for (uint32_t rank = NO_RANK;
         (rank = qv__rank_below(qv__entities(w), slot, rank)) != NO_RANK;) {
        chain **ties = qv__component_ties(qv__ranked(w, rank), slot);
        if (ties && *ties) qv__move_ties(ties, qv__entity_ties(w, slot));
    }
}

static inline void bury(qv_world *w, uint32_t slot) {
    entities *es = qv__entities(w);
    if (qv__flagged(es, slot, ENTITY_OWNER)) inherit_ties(w, slot);
    qv__flag(es, slot, ENTITY_DEAD);
    qv__touch(w, &w->any, slot);
    for (uint32_t rank = NO_RANK; (rank = qv__rank_below(es, slot, rank)) != NO_RANK;) {
        subject *s = qv__ranked(w, rank);
        qv__move_to_limbo(w, s, slot);
        if (s->traits & TRAIT_OWNS_MEMORY) qv__destroy_value(w, s, s->limbo);
    }
}

void qv__bury(qv_world *w, uint32_t slot) { bury(w, slot); }

void qv__end_what_it_owns(qv_world *w, uint32_t slot) {
    inherit_ties(w, slot);
    qv__end_watchers(w, TABLE_FIND(&w->watchers, chain *, slot));
    chain **ties = qv__entity_ties(w, slot);
    if (ties) qv__end_ties(w, ties);
}

/* The slot is kept until now, as the despawn's observers are found through it. */
static inline void let_go(qv_world *w, task *t) {
    uint32_t slot = slot_of(t);
    if (qv__flagged(qv__entities(w), slot, ENTITY_OWNER)) qv__end_what_it_owns(w, slot);
    const kin *k = qv__kin(&w->store, slot);
    t->as.teardown.resume_at = k ? k->resume_at : 0;
    qv__entity_recycle(qv__entities(w), qv__allocator(w), slot);
}

static inline bool reach_children(qv_world *w, task *t) {
    switch ((phase)t->phase) {
    case AWAITING_HISTORY:
        if (gives_way_to_history(w, t)) return false;
        freeze(w, t);
        t->phase = TELLING_DYING;
        FALLTHROUGH;
    case TELLING_DYING:
        if (!qv__deliver_fully(w, t)) return false;
        t->phase = TELLING_UNMATCHES;
        FALLTHROUGH;
    default:
        if (!tell_unmatches(w, t)) return false;
        t->phase = EXITING_STATES;
        FALLTHROUGH;
    case EXITING_STATES:
        if (qv__flagged(qv__entities(w), slot_of(t), ENTITY_GATED))
            w->gate->tear_down(w, t->notice.entity);
        if (qv__interrupted(w, t)) return false;
        t->phase = DESPAWNING_CHILDREN;
        return true;
    }
}

static inline bool reach_end(qv_world *w, task *t) {
    switch ((phase)t->phase) {
    case DESPAWNING_CHILDREN:
        t->as.teardown.rank = NO_RANK;
        t->phase = TELLING_REMOVALS;
        FALLTHROUGH;
    case TELLING_REMOVALS:
        if (!tell_removals(w, t)) return false;
        t->phase = AWAITING_EVENTS;
        FALLTHROUGH;
    case AWAITING_EVENTS:
        if (gives_way_to_history(w, t)) return false;
        qv__flag(qv__entities(w), slot_of(t), ENTITY_DEAF);
        if (w->has_hooks) {
            qv__run_parting_hooks(w, t->notice.entity, HOOK_DESPAWN);
            qv__run_parting_hooks(w, t->notice.entity, HOOK_REMOVE);
        }
        bury(w, slot_of(t));
        t->phase = BURIED;
        if (qv__interrupted(w, t)) return false;
        FALLTHROUGH;
    case BURIED:
        qv__start_notice(w, t, QV_DESPAWN, &w->any, NULL, NULL);
        t->phase = TELLING_DESPAWN;
        FALLTHROUGH;
    case TELLING_DESPAWN:
        if (!qv__deliver_fully(w, t)) return false;
        let_go(w, t);
        t->phase = LEFT;
        return !qv__interrupted(w, t);
    default: return true;
    }
}

static void teardown_step(qv_world *w, task *t) {
    /* Another teardown may have reached the entity first. */
    if (t->phase == AWAITING_HISTORY && !qv__entity_writable(qv__entities(w), t->notice.entity)) {
        t->phase = LEFT;
    }
    if (t->phase < DESPAWNING_CHILDREN && !reach_children(w, t)) return;
    const kin *k = t->phase == DESPAWNING_CHILDREN ? qv__kin(&w->store, slot_of(t)) : NULL;
    if (k && k->first_child) {
        turn_to_child(w, t, k->first_child);
        return;
    }
    if (!reach_end(w, t)) return;
    if (t->as.teardown.resume_at) {
        turn_to(w, t, t->as.teardown.resume_at, DESPAWNING_CHILDREN);
    } else {
        qv__task_finish(w, t);
    }
}

static void condemn(qv_world *w, task *t) {
    t->as.teardown.resume_at = 0;
    t->cursor_count = 0;
    qv__flag(qv__entities(w), slot_of(t), ENTITY_DYING);
    qv__touch(w, &w->any, slot_of(t));
}

void qv__despawn_with(qv_world *w, qv_entity e, task *t) {
    t->size = 0;
    qv__task_init(w, t, QV_DYING, &w->any, e);
    t->flags = TASK_ON_HEAP;
    condemn(w, t);
    if (qv__prepare(w) == QV_OK) {
        qv__queue(w, t, teardown_step);
    } else {
        qv__queue_when_settled(w, t, teardown_step);
    }
}

static qv_status request(qv_world *w, qv_entity e) {
    if (!qv__entity_alive(qv__entities(w), e)) return QV_GONE;
    if (e == QV_WORLD) return qv__mistake(w, "QV_WORLD cannot be despawned; use qv_world_clear");
    if (qv__flagged(qv__entities(w), qv__slot(e), ENTITY_DYING)) return QV_OK;
    if (w->depth == 1) {
        condemn(w, qv__queue_root(w, QV_DYING, &w->any, e, teardown_step));
        return QV_OK;
    }
    qv_status status = qv__prepare(w);
    if (status) return status;
    task *t = qv__task_take(w, TASK_SIZE, QV_DYING, &w->any, e);
    if (!t) return qv__arena_failure(w);
    condemn(w, t);
    qv__queue(w, t, teardown_step);
    return QV_OK;
}

static NOINLINE qv_status despawn_in_full(qv_world *w, qv_entity e) {
    qv_status status = qv__begin(w);
    if (!status) status = request(w, e);
    return qv__end(w, status);
}

/* Whether no callback could tell its teardown from the erasing of its values. */
static bool goes_unnoticed(qv_world *w, qv_entity e) {
    const uint32_t kinds = KIND_BIT(QV_DYING) | KIND_BIT(QV_DESPAWN) | KIND_BIT(QV_REMOVE);
    if (!qv__entity_lacks(qv__entities(w), e, ENTITY_FLAGS) || e == QV_WORLD ||
        w->heard_anyway & kinds || w->any.traits & TRAIT_TRACKED) {
        return false;
    }
    for (uint64_t bits = qv__inline_ranks(qv__entities(w), qv__slot(e)); bits; bits &= bits - 1) {
        const subject *s = qv__ranked(w, (uint32_t)__builtin_ctzll(bits));
        if (s->traits & (uint32_t)TRAITS_OF_SLOW_COMPONENT || s->heard & kinds) return false;
    }
    return true;
}

qv_status qv_despawn(qv_world *w, qv_entity e) {
    if (w->depth > 0 || !goes_unnoticed(w, e)) return despawn_in_full(w, e);
    w->root.notice.tree++;
    for (uint64_t bits = qv__inline_ranks(qv__entities(w), qv__slot(e)); bits; bits &= bits - 1)
        qv__pool_erase(w->store.ranked[__builtin_ctzll(bits)], qv__slot(e));
    qv__entity_recycle(qv__entities(w), qv__allocator(w), qv__slot(e));
    return QV_OK;
}
