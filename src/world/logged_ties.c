/* Ties in the change log. A thing that ends there is only *hidden*, and its tie's `end` is called
 * if that is kept. A thing that is made there is ended if that is taken back. */
#include "executor/call_frame.h"
#include "world/owners.h"

static void hold(qv_world *w, void *entry) {
    logged_tie *logged = entry;
    qv__untie(logged->tie);
    qv__chain_push(&logged->held, &logged->tie->link);
}

static void end_held(qv_world *w, void *entry) {
    logged_tie *logged = entry;
    if (!logged->held) return;
    qv__untie(logged->tie);
    logged->end(w, logged->tie);
}

static bool log_tie(qv_world *w, const log_kind *kind, tie *t, void (*end)(qv_world *, tie *)) {
    logged_tie *made = LOG_ENTRY(w, logged_tie, kind);
    if (made) *made = (logged_tie){made->entry, t, NULL, end};
    return made;
}

static void unmake(qv_world *w, void *entry) {
    hold(w, entry);
    ((logged_tie *)entry)->tie->endings++;
}

const log_kind qv__new_tie_entry = {.undo = unmake, .free = end_held};

qv_status qv__log_new_slowly(qv_world *w, tie *t) {
    return log_tie(w, &qv__new_tie_entry, t, t->end) ? QV_OK : QV_NO_MEMORY;
}

static void show(qv_world *w, void *entry) { ((logged_tie *)entry)->tie->endings--; }

const log_kind qv__ended_tie_entry = {.undo = show, .seal = hold, .keep = end_held};

qv_status qv__end_tie_with(qv_world *w, tie *t, void (*end)(qv_world *, tie *)) {
    if (!qv__is_logging(w)) {
        qv__untie(t);
        end(w, t);
        return QV_OK;
    }
    if (!log_tie(w, &qv__ended_tie_entry, t, end)) return QV_NO_MEMORY;
    t->endings++;
    return QV_OK;
}

/* All that an owner had */

static void move_chain(chain **from, chain **to) {
    *to = *from;
    *from = NULL;
    if (*to) (*to)->link = to;
}

static void give_back(qv_world *w, void *entry) {
    logged_owner *logged = entry;
    for (chain *link = logged->ties; link; link = link->next) {
        CONTAINER_OF(link, tie, link)->endings--;
    }
    if (!logged->home) return;
    chain *newer;
    move_chain(logged->home, &newer);
    move_chain(&logged->ties, logged->home);
    qv__move_ties(&newer, logged->home);
}

static void end_all(qv_world *w, void *entry) { qv__end_ties(w, &((logged_owner *)entry)->ties); }

const log_kind qv__owner_entry = {.undo = give_back, .keep = end_all};

void qv__end_tied_observer(qv_world *w, tie *t) {
    observer *o = qv__observer_find(w, CONTAINER_OF(t, observer_tie, tie)->observer);
    if (o) qv__observer_end(w, o);
}

/* A rule must notice the end of an observer, a signal and an owned entity at once. */
void qv__hide_tie(qv_world *w, tie *t) {
    if (t->endings++) return;
    if (w->hide_node) w->hide_node(w, t);
    if (t->end == qv__end_owned_observer)
        qv__hide_observer(w, CONTAINER_OF(t, observer_extras, owner)->observer);
    if (t->end == qv__end_tied_observer) qv__end_tied_observer(w, t);
    qv__hide_owned_entity(w, t);
}

void qv__hide_ties(qv_world *w, chain **ties, const qv_owner *owner) {
    logged_owner *logged = *ties ? LOG_ENTRY(w, logged_owner, &qv__owner_entry) : NULL;
    if (!logged) return;
    logged->owner = *owner;
    logged->home = owner->kind ? ties : NULL;
    move_chain(ties, &logged->ties);
    EACH_IN_CHAIN_OLDEST_FIRST(link, logged->ties) qv__hide_tie(w, CONTAINER_OF(link, tie, link));
}

/* With no room in the log they are only untied, since the task that holds the chain is going. */
void qv__end_waiting_ties(qv_world *w, chain **ties) {
    qv__owner_ends(w, ties, .kind = QV_OWNER_NONE);
    while (*ties) qv__chain_remove(*ties);
}
