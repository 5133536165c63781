/* Removing one component: its observers run first, and writes of it meanwhile are held. */
#include <quiver/entity.h>

#include "executor/call_frame.h"
#include "observer/filter.h"
#include "world/deferred_writes.h"
#include "world/edit.h"
#include "world/gate.h"
#include "world/owners.h"
#include "world/teardown.h"
#include "world/write.h"

enum { REQUESTED, BEGUN };

static void removal_step(qv_world *w, task *t);

static void announce_matches(qv_world *w, type_record *r, qv_entity e) {
    task_list matches = {0};
    qv_status status = qv__find_matches(w, r, e, false, &matches);
    if (status) qv__dropped(w, status, "a match notice for the removal of", r->name);
    qv__post_all(w, &matches);
}

bool qv__take_out_logged(qv_world *w, type_record *r, uint32_t slot) {
    store *s = qv__store(w);
    if (!qv__log_value(s, &r->pool, slot)) {
        qv__fail_attempt(w, QV_NO_MEMORY, NULL);
        return false;
    }
    if (r->traits & TRAIT_OWNS_MEMORY) qv__log_take_value(s, qv__store_at(s, &r->pool, slot));
    qv__store_erase(s, &r->pool, slot, NULL);
    return true;
}

static ALWAYS_INLINE void remove_now(qv_world *w, type_record *r, qv_entity e) {
    uint32_t slot = qv__slot(e);
    if (r->traits & TRAIT_HOOKED) qv__run_stored_hooks(w, r, HOOK_REMOVE, e, false);
    bool is_logged = qv__is_logging(w);
    if (!is_logged) qv__take_out(w, r, slot);
    if (is_logged && !qv__take_out_logged(w, r, slot)) return;
    if (r->traits & TRAIT_FILTERED) announce_matches(w, r, e);
    if (r->traits & TRAIT_TIED) qv__end_component_ties(w, r, slot);
    if (r->traits & TRAIT_OWNS_MEMORY && !is_logged) qv__destroy_value(w, r, r->removed_value);
}

/* The reaction that asked for them has closed by now. */
static NOINLINE void apply_held(qv_world *w, task *t) {
    qv__reopen_reaction(w, t->as.removal.holder);
    qv__stop_showing(w, t->record, qv__slot(t->notice.entity));
    for (task *held; (held = qv__task_list_take(&t->as.removal.held));) {
        if (held->flags & TASK_REMOVAL) {
            qv__write_wait(w, held, removal_step);
        } else {
            qv__write_resume(w, held);
        }
    }
}

/* Gives true if there is nobody to tell. */
static ALWAYS_INLINE bool start_notice(qv_world *w, task *t) {
    uint32_t slot = qv__slot(t->notice.entity);
    qv__history_join(w, t, qv__component_queue(t->record, slot));
    qv__task_renew(w, t);
    t->phase = BEGUN;
    t->as.removal.held.first = NULL;
    t->as.removal.holder.listener = NULL;
    qv__set_listeners(w, t, qv__listeners(w, t->record, QV_REMOVE, slot));
    return !t->cursor && !(t->flags & TASK_TO_TRACE);
}

/* Gives true if it is ready to be done. No other removal of the component can be under way
 * here, as one asked for meanwhile is held. */
static NOINLINE bool begin(qv_world *w, task *t) {
    uint32_t slot = qv__slot(t->notice.entity);
    uint64_t queue = qv__component_queue(t->record, slot);
    bool writable = qv__entity_writable(qv__entities(w), t->notice.entity);
    task *older = writable ? qv__oldest_in(w, queue) : NULL;
    if (older) {
        qv__pull(w, older);
        return false;
    }
    t->notice.before = writable ? qv__stored(w, t->record, slot) : NULL;
    if (!t->notice.before) {
        qv__task_finish(w, t);
        return false;
    }
    return start_notice(w, t);
}

static void removal_step(qv_world *w, task *t) {
    if (t->phase == REQUESTED && !begin(w, t)) return;
    remove_now(w, t->record, t->notice.entity);
    qv__history_leave(t);
    if (t->as.removal.held.first) apply_held(w, t);
    qv__task_finish(w, t);
}

/* Whether no callback could tell the removal from the erasing of its value. */
static bool goes_unnoticed(const qv_world *w, const type_record *r, uint32_t slot) {
    return !(r->traits & TRAITS_OF_NOTICED_REMOVALS) && !qv__listeners(w, r, QV_REMOVE, slot);
}

NOINLINE qv_status qv__request_removal(qv_world *w, type_record *r, qv_entity e) {
    bool is_state = r->traits & TRAIT_STATE;
    qv_status status = is_state ? w->state_ops->reserve(w, r, e, true) : QV_OK;
    if (status) return status;
    task *t = qv__task_create(w, r, QV_REMOVE, e);
    if (!t) return qv__arena_failure(w);
    if (is_state) {
        w->state_ops->submit(w, t);
        return QV_OK;
    }
    t->flags |= TASK_REMOVAL;
    qv__end_edit_of(w, r, qv__slot(e));
    qv__write_wait(w, t, removal_step);
    return QV_OK;
}

/* There is nothing to wait for, and it needs no memory. */
static ALWAYS_INLINE void remove_at_root(qv_world *w, type_record *r, qv_entity e) {
    const void *stored = qv__stored(w, r, qv__slot(e));
    if (!stored) return;
    if (goes_unnoticed(w, r, qv__slot(e))) {
        qv__take_out(w, r, qv__slot(e));
        return;
    }
    task *t = qv__request_create(w, r, QV_REMOVE, e);
    t->flags |= TASK_REMOVAL;
    t->notice.before = stored;
    qv__queue_step(w, t, removal_step);
    start_notice(w, t);
}

qv_status qv_remove_at_(qv_world *w, qv_entity e, const qv_type *type, const char *site) {
    type_record *r = NULL;
    qv_status status = qv__begin_at(w, site);
    if (!status) status = qv__record_for(w, type, TRAITS_OF_UNWRITABLE, "qv_remove", &r);
    if (!status) status = qv__check_mirror(w, "remove", type);
    if (!status && !qv__entity_writable(qv__entities(w), e)) status = QV_GONE;
    if (!status) status = qv__admit(w, QV_INPUT_REMOVE, .entity = e, .component.type = type);
    if (status) return qv__end(w, status);
    if (qv__depth(w) > 1 || r->traits & TRAIT_STATE)
        return qv__end(w, qv__request_removal(w, r, e));
    remove_at_root(w, r, e);
    return qv__end(w, QV_OK);
}

qv_status qv_remove_value(qv_world *w, qv_entity e, const qv_type *type) {
    return qv_remove_at_(w, e, type, NULL);
}
