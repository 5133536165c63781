/* Despawning. One task takes a whole subtree through the phases below, an entity at a time, so a
 * teardown of any depth needs no memory and no C stack. */
#include "world/teardown.h"

#include <quiver/entity.h>

#include "executor/call_frame.h"
#include "executor/value_callbacks.h"
#include "observer/filter.h"
#include "observer/listeners.h"
#include "store/hierarchy.h"
#include "world/gate.h"
#include "world/hooks.h"
#include "world/links.h"
#include "world/owners.h"

/* Each names what the step does next. */
typedef enum phase {
    AWAIT_HISTORY,
    AWAIT_LINKS,
    TELL_UNMATCHES,
    EXIT_STATES,
    DESPAWN_CHILDREN,
    UNLINK,
    TELL_DERIVED_REMOVALS,
    TELL_REMOVALS,
    AWAIT_EVENTS,
    TELL_DESPAWN,
    FREE_SLOT,
    LEAVE,
} phase;

static uint32_t slot_of(const task *t) { return qv__slot(t->notice.entity); }

static inline bool gives_way_to_history(qv_world *w, const task *t) {
    task *older = qv__may_have_history(w, slot_of(t)) ? qv__oldest_about(w, slot_of(t)) : NULL;
    if (older) qv__pull(w, older);
    return older != NULL;
}

static inline bool may_have_links(const qv_world *w, const task *t) {
    return UNLIKELY(qv__store(w)->relations) &&
           qv__flagged(qv__entities(w), slot_of(t), ENTITY_OWNER);
}

static NOINLINE bool gives_way_to_links(qv_world *w, task *t) {
    if (t->phase != AWAIT_LINKS) t->as.teardown.links = (link_search){0};
    t->phase = AWAIT_LINKS;
    return qv__gives_way_to_links(w, t);
}

static NOINLINE bool unlinks(qv_world *w, task *t) {
    t->phase = UNLINK;
    return qv__unlink_entity(w, t);
}

static void turn_to(qv_world *w, task *t, uint32_t slot, phase next) {
    t->notice.entity = t->notice.target = qv__entity_at(qv__entities(w), slot);
    t->phase = next;
}

typedef struct logged_dying {
    log_entry entry;
    uint32_t slot;
} logged_dying;

static void undo_dying(qv_world *w, void *entry) {
    uint32_t slot = ((logged_dying *)entry)->slot;
    qv__unflag(qv__entities(w), slot, ENTITY_DYING | ENTITY_READ_ONLY | ENTITY_REFUSES_EVENTS);
    qv__touch_life(w, slot);
}

static NOINLINE bool log_dying(qv_world *w, uint32_t slot) {
    static const log_kind kind = {.undo = undo_dying};
    logged_dying *logged = LOG_ENTRY(w, logged_dying, &kind);
    if (logged) logged->slot = slot;
    return logged;
}

static inline bool mark_dying(qv_world *w, uint32_t slot) {
    if (qv__is_logging(w) && !log_dying(w, slot)) return false;
    qv__flag(qv__entities(w), slot, ENTITY_DYING);
    qv__touch(w, qv__untyped(w), slot);
    return true;
}

bool qv__mark_dying(qv_world *w, uint32_t slot) { return mark_dying(w, slot); }

/* A teardown that cannot be logged stops where it is, as the trial is about to be dropped. */
static inline bool must_stop(const qv_world *w) { return UNLIKELY(qv__store(w)->log.is_full); }

static inline void freeze(qv_world *w, task *t) {
    qv__flag(qv__entities(w), slot_of(t), ENTITY_READ_ONLY);
    hierarchy_node *node = qv__hierarchy_node(qv__store(w), slot_of(t));
    if (node) {
        node->teardown = t;
        node->resume_at = t->as.teardown.resume_at;
    }
    t->notice.despawning = true;
    t->as.teardown.filter = 0;
}

/* The next is sought afresh each time, as observers may add filters. */
static inline bool tells_an_unmatch(qv_world *w, task *t) {
    for (;;) {
        uint32_t last = t->as.teardown.filter;
        type_record *filter =
            qv__next_fitting_filter(w, slot_of(t), last ? qv__record_at(w, last) : NULL);
        if (!filter) return false;
        t->as.teardown.filter = filter->index;
        if (qv__start_notice(w, t, QV_UNMATCH, filter, NULL, NULL)) return true;
    }
}

/* A child already in teardown has a task of its own, which finishes first. */
static inline bool turns_to_a_child(qv_world *w, task *t) {
    const hierarchy_node *node = qv__hierarchy_node(qv__store(w), slot_of(t));
    uint32_t child = node ? node->first_child : 0;
    if (!child) return false;
    if (qv__flagged(qv__entities(w), child, ENTITY_READ_ONLY)) {
        qv__pull(w, qv__hierarchy_node(qv__store(w), child)->teardown);
    } else {
        t->as.teardown.resume_at = slot_of(t);
        turn_to(w, t, child, AWAIT_HISTORY);
        mark_dying(w, child);
    }
    return true;
}

/* These go by name, as their ranks are not saved. */
static NOINLINE bool tells_a_derived_removal(qv_world *w, task *t) {
    uint32_t *last = &t->as.teardown.filter;
    for (type_record *r;
         (r = w->derived_ops->next_type(w, *last ? qv__record_at(w, *last) : NULL));) {
        const void *stored = qv__stored(w, r, slot_of(t));
        *last = r->index;
        if (stored && qv__start_notice(w, t, QV_REMOVE, r, stored, NULL)) return true;
    }
    return false;
}

static inline bool tells_a_removal(qv_world *w, task *t) {
    uint32_t slot = slot_of(t);
    uint32_t *rank = &t->as.teardown.rank;
    while ((*rank = qv__rank_below(qv__entities(w), slot, *rank)) != NO_RANK) {
        type_record *r = qv__ranked(w, *rank);
        if (qv__heard(w, r, KIND_BIT(QV_REMOVE)) && !(r->traits & TRAIT_READ_ONLY) &&
            qv__start_notice(w, t, QV_REMOVE, r, qv__stored(w, r, slot), NULL)) {
            return true;
        }
    }
    return false;
}

void qv__run_teardown_hooks(qv_world *w, qv_entity e, hook_kind kind) {
    EACH_RANK(rank, qv__entities(w), qv__slot(e)) {
        type_record *r = qv__ranked(w, rank);
        if (r->traits & TRAIT_HOOKED) qv__run_stored_hooks(w, r, kind, e, true);
    }
}

/* What a component owned goes with the entity, so that it too hears the despawn. */
static void inherit_ties(qv_world *w, uint32_t slot) {
    EACH_RANK(rank, qv__entities(w), slot) {
        chain **ties = qv__component_ties(qv__ranked(w, rank), slot);
        if (ties && *ties) qv__move_ties(ties, qv__entity_ties(w, slot));
    }
}

static NOINLINE void destroy_logged(qv_world *w, uint32_t slot) {
    if (!qv__log_death(qv__store(w), slot)) return;
    qv__flag(qv__entities(w), slot, ENTITY_DEAD | ENTITY_READ_ONLY);
    qv__touch(w, qv__untyped(w), slot);
    EACH_RANK(rank, qv__entities(w), slot) qv__take_out_logged(w, qv__ranked(w, rank), slot);
}

void qv__destroy_entity(qv_world *w, uint32_t slot) {
    entities *es = qv__entities(w);
    if (qv__is_logging(w)) {
        destroy_logged(w, slot);
        return;
    }
    if (qv__flagged(es, slot, ENTITY_OWNER)) inherit_ties(w, slot);
    qv__flag(es, slot, ENTITY_DEAD | ENTITY_READ_ONLY);
    qv__touch(w, qv__untyped(w), slot);
    EACH_RANK(rank, es, slot) {
        type_record *r = qv__ranked(w, rank);
        qv__take_out(w, r, slot);
        if (r->traits & TRAIT_OWNS_MEMORY) qv__destroy_value(w, r, r->removed_value);
    }
}

void qv__end_what_it_owns(qv_world *w, uint32_t slot) {
    if (qv__is_logging(w)) {
        qv__end_watchers(w, qv__watchers(w, slot));
        qv__hide_what_it_owns(w, slot);
        return;
    }
    inherit_ties(w, slot);
    qv__end_watchers(w, qv__watchers(w, slot));
    chain **ties = qv__entity_ties(w, slot);
    if (ties) qv__end_ties(w, ties);
}

/* The slot is kept until now, as the despawn's observers are found through it. */
static inline void free_slot(qv_world *w, task *t) {
    uint32_t slot = slot_of(t);
    if (qv__flagged(qv__entities(w), slot, ENTITY_OWNER | ENTITY_WATCHED))
        qv__end_what_it_owns(w, slot);
    const hierarchy_node *node = qv__hierarchy_node(qv__store(w), slot);
    t->as.teardown.resume_at = node ? node->resume_at : 0;
    if (!qv__is_logging(w)) qv__store_despawn(qv__store(w), slot);
}

static inline void leave(qv_world *w, task *t) {
    if (t->as.teardown.resume_at && !must_stop(w)) {
        turn_to(w, t, t->as.teardown.resume_at, DESPAWN_CHILDREN);
        return;
    }

    /* A spare task must have the record that it was made with. */
    t->record = qv__untyped(w);
    t->notice.type = NULL;
    t->notice.despawning = false;
    qv__task_finish(w, t);
}

static void teardown_step(qv_world *w, task *t) {
    if (must_stop(w) && !(t->flags & TASK_REMOVAL)) t->phase = LEAVE;
    switch ((phase)t->phase) {
    case AWAIT_HISTORY:
    case AWAIT_LINKS:
        /* Another teardown may have reached the entity first. */
        if (!qv__entity_writable(qv__entities(w), t->notice.entity)) break;
        if (gives_way_to_history(w, t)) return;
        if (may_have_links(w, t) && gives_way_to_links(w, t)) return;
        freeze(w, t);
        t->phase = TELL_UNMATCHES;
        if (qv__start_notice(w, t, QV_DYING, qv__untyped(w), NULL, NULL)) return;
        FALLTHROUGH;
    case TELL_UNMATCHES:
        if (tells_an_unmatch(w, t)) return;
        t->phase = EXIT_STATES;
        FALLTHROUGH;
    case EXIT_STATES:
        if (w->state_ops && qv__flagged(qv__entities(w), slot_of(t), ENTITY_OWNER)) {
            w->state_ops->tear_down(w, t->notice.entity);
            if (must_stop(w)) return;
        }
        if (qv__has_queued(w)) return;
        t->phase = DESPAWN_CHILDREN;
        FALLTHROUGH;
    case DESPAWN_CHILDREN:
        if (turns_to_a_child(w, t)) return;
        FALLTHROUGH;
    case UNLINK:
        if (UNLIKELY(t->flags & TASK_REMOVAL)) {
            qv__resume_teardown(w, t);
            return;
        }
        if (may_have_links(w, t) && unlinks(w, t)) return;
        t->as.teardown.filter = 0;
        t->phase = TELL_DERIVED_REMOVALS;
        FALLTHROUGH;
    case TELL_DERIVED_REMOVALS:
        if (UNLIKELY(w->derived_ops) && tells_a_derived_removal(w, t)) return;
        t->as.teardown.rank = NO_RANK;
        t->phase = TELL_REMOVALS;
        FALLTHROUGH;
    case TELL_REMOVALS:
        if (tells_a_removal(w, t)) return;
        t->phase = AWAIT_EVENTS;
        FALLTHROUGH;
    case AWAIT_EVENTS:
        if (gives_way_to_history(w, t)) return;
        qv__flag(qv__entities(w), slot_of(t), ENTITY_REFUSES_EVENTS);
        if (qv__has_hooks(w)) {
            qv__run_teardown_hooks(w, t->notice.entity, HOOK_DESPAWN);
            qv__run_teardown_hooks(w, t->notice.entity, HOOK_REMOVE);
        }
        qv__destroy_entity(w, slot_of(t));
        t->phase = TELL_DESPAWN;
        if (qv__step_must_return(w)) return;
        FALLTHROUGH;
    case TELL_DESPAWN:
        t->phase = FREE_SLOT;
        if (qv__start_notice(w, t, QV_DESPAWN, qv__untyped(w), NULL, NULL)) return;
        FALLTHROUGH;
    case FREE_SLOT:
        free_slot(w, t);
        t->phase = LEAVE;
        if (qv__has_queued(w)) return;
        FALLTHROUGH;
    case LEAVE: break;
    }
    leave(w, t);
}

static void start(qv_world *w, task *t) {
    t->as.teardown.resume_at = 0;
    mark_dying(w, slot_of(t));
    qv__queue_step(w, t, teardown_step);
}

void qv__despawn_with(qv_world *w, qv_entity e, task *t, uint32_t flags) {
    qv__task_init_in_place(w, t, flags, qv__untyped(w), QV_DYING, e);
    start(w, t);
}

void qv__despawn_in_log(qv_world *w, qv_entity e) {
    task *t = qv__task_create(w, qv__untyped(w), QV_DYING, e);
    if (t) {
        start(w, t);
    } else {
        qv__fail_attempt(w, qv__arena_failure(w), NULL);
    }
}

/* Whether no callback could tell its teardown from the erasing of its values. */
static bool goes_unnoticed(const qv_world *w, uint32_t slot) {
    const uint32_t kinds = KIND_BIT(QV_DYING) | KIND_BIT(QV_DESPAWN) | KIND_BIT(QV_REMOVE);
    const entity_record *record = &qv__entities(w)->records[slot];
    if (record->stamp & (ENTITY_FLAGS & ~ENTITY_NOTED) || qv__heard(w, qv__untyped(w), kinds))
        return false;
    for (uint64_t bits = qv__entities(w)->ranks[slot]; bits; bits &= bits - 1) {
        const type_record *r = qv__ranked(w, qv__lowest_bit(bits));
        if (r->traits & TRAITS_OF_NOTICED_REMOVALS || qv__heard(w, r, kinds)) return false;
    }
    return true;
}

static qv_status request(qv_world *w, qv_entity e) {
    if (!qv__entity_alive(qv__entities(w), e)) return QV_GONE;
    if (e == QV_WORLD) return qv__mistake(w, "QV_WORLD cannot be despawned; use qv_world_clear");
    if (qv__flagged(qv__entities(w), qv__slot(e), ENTITY_DYING)) return QV_OK;
    if (!qv__flagged(qv__entities(w), qv__slot(e), ENTITY_PROXY)) {
        qv_status status = qv__check_mirror(w, "despawn", NULL);
        if (!status) status = qv__admit(w, QV_INPUT_DESPAWN, .entity = e);
        if (status) return status;
    }
    if (qv__depth(w) == 1 && goes_unnoticed(w, qv__slot(e))) {
        qv__destroy_entity(w, qv__slot(e));
        qv__store_despawn(qv__store(w), qv__slot(e));
        return QV_OK;
    }
    task *t = qv__request_create(w, qv__untyped(w), QV_DYING, e);
    if (!t) return qv__arena_failure(w);
    start(w, t);
    return QV_OK;
}

qv_status qv_despawn(qv_world *w, qv_entity e) {
    qv_status status = qv__begin(w);
    if (!status) status = request(w, e);
    return qv__end(w, status);
}
