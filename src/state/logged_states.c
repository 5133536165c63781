/* The change log's entries for an entity's states. Their values are the store's to log. A trial
 * ends with no transition pending, so only a block has to log its requests. */
#include "executor/task_stack.h"
#include "state/entity_states.h"

typedef struct logged_state {
    log_entry entry;
    entity_states *states;
    state *state;
} logged_state;

static bool log_state(qv_world *w, const log_kind *kind, entity_states *es, state *st) {
    if (!qv__is_logging(w)) return true;
    logged_state *logged = LOG_ENTRY(w, logged_state, kind);
    if (logged) *logged = (logged_state){logged->entry, es, st};
    return logged;
}

/* It has no states left, so no users' code runs. */
static void unmake_states(qv_world *w, void *entry) {
    tie *t = &((logged_state *)entry)->states->tie;
    qv__untie(t);
    t->end(w, t);
}

bool qv__log_new_states(qv_world *w, entity_states *es) {
    static const log_kind kind = {.undo = unmake_states};
    return log_state(w, &kind, es, NULL);
}

static void unmake_state(qv_world *w, void *entry) {
    const logged_state *logged = entry;
    entity_states *es = logged->states;
    uint32_t at = --es->count;
    while (es->states[at] != logged->state) at--;
    memmove(es->states + at, es->states + at + 1, (es->count - at) * sizeof(state *));
    es->rules_seen = 0;
    qv__state_free(w, es, logged->state);
}

bool qv__log_new_state(qv_world *w, entity_states *es, state *st) {
    static const log_kind kind = {.undo = unmake_state};
    return log_state(w, &kind, es, st);
}

static void undo_exits(qv_world *w, void *entry) {
    entity_states *es = ((logged_state *)entry)->states;
    es->exited = es->transition.notice.despawning = false;
    for (uint32_t i = 0; i < es->count; i++) es->states[i]->changing = false;
}

bool qv__log_exits(qv_world *w, entity_states *es) {
    static const log_kind kind = {.undo = undo_exits};
    return log_state(w, &kind, es, NULL);
}

/* Requests */

typedef struct logged_requests {
    logged_state of;
    task_list requests;
    uint64_t origin;
    bool was_asked, wanted_reentry, was_pending;
    bool are_set_aside;
} logged_requests;

static void undo_requests(qv_world *w, void *entry) {
    const logged_requests *logged = entry;
    entity_states *es = logged->of.states;
    state *st = logged->of.state;
    task *last = logged->requests.first && !logged->are_set_aside ? logged->requests.last : NULL;
    task_list later = {.first = last ? last->next : st->requests.first};
    qv__discard_tasks(w, &later);
    if (last) last->next = NULL;
    st->requests = logged->requests;
    st->wants_reentry = logged->wanted_reentry;
    qv__chain_remove(&st->asked);
    if (logged->was_asked) qv__chain_push(&es->asked, &st->asked);
    if (!logged->was_pending) qv__unschedule_transition(es);
    es->origin = logged->origin;
}

static void discard_set_aside(qv_world *w, void *entry) {
    logged_requests *logged = entry;
    if (logged->are_set_aside) qv__discard_tasks(w, &logged->requests);
}

bool qv__log_requests(qv_world *w, entity_states *es, state *st, bool sets_aside) {
    static const log_kind kind = {
        .undo = undo_requests, .keep = discard_set_aside, .is_request = true};
    if (!qv__is_attempting(w, AS_BLOCK)) return true;
    logged_requests *logged = LOG_ENTRY(w, logged_requests, &kind);
    if (!logged) return false;
    *logged =
        (logged_requests){{logged->of.entry, es, st}, st->requests,   es->origin, st->asked.link,
                          st->wants_reentry,          es->is_pending, sets_aside};
    if (sets_aside) st->requests.first = NULL;
    return true;
}
