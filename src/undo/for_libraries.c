/* What internal_trial.h offers. */
#include "undo/attempts.h"

bool qv__can_be_taken_back(const qv_world *w) { return qv__is_logging(w); }

bool qv__log_bytes(qv_world *w, void *bytes, size_t size) {
    return !qv__is_logging(w) || qv__log_bytes_slowly(w, bytes, size);
}

typedef struct logged_change {
    log_entry entry;
    qv_release_fn *undo, *release;
    void *user;
} logged_change;

static void undo_change(qv_world *w, void *entry) {
    const logged_change *c = entry;
    c->undo(w, c->user);
}

static void release_change(qv_world *w, void *entry) {
    const logged_change *c = entry;
    c->release(w, c->user);
}

bool qv__log_change(qv_world *w, qv_release_fn *undo, qv_release_fn *release, void *user) {
    static const log_kind kind = {.undo = undo_change, .free = release_change};
    if (!qv__is_logging(w)) return true;
    logged_change *c = LOG_ENTRY(w, logged_change, &kind);
    if (c) *c = (logged_change){c->entry, undo, release, user};
    return c;
}

void qv__add_logged_region(qv_world *w, logged_region *r) {
    qv__chain_push(&qv__store(w)->log.regions, &r->link);
}

bool qv__is_readable_dead(const qv_world *w, qv_entity e) {
    return qv__store(w)->log.keeping && qv__entity_lacks(qv__entities(w), e, 0) &&
           qv__flagged(qv__entities(w), qv__slot(e), ENTITY_DEAD);
}

bool qv__is_in_look(const qv_world *w) { return qv__attempt(w) && qv__innermost(w)->look_depth; }

bool qv__has_held_routines(const qv_world *w) {
    return qv__attempt(w) && qv__attempt(w)->outcome.held_routines;
}
