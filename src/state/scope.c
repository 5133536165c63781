/* Scopes: what is tied to one state of one entity for as long as it fits a matcher. */
#include "observer/filter.h"
#include "state/entity_states.h"
#include "store/matcher.h"

enum { FEW_SCOPES = 16 };

static void end_scope(qv_world *w, scope *sc) {
    qv__list_remove(&sc->link);
    qv__end_ties(w, &sc->ties);
    qv__free(qv__allocator(w), sc->patterns);
    qv__free(qv__allocator(w), sc);
}

static bool is_ending(qv_world *w, const state *st, const qv_pattern *patterns) {
    return st->changing && !st->stored && (st->reentry || !qv__value_fits(w, patterns, st->next));
}

static void take_out(qv_world *w, scope *sc, list *ending) {
    const map_value *shared = qv__map_find(&qv__states(w)->scopes, sc->key);
    if (shared && shared->pointer == sc) qv__map_remove(&qv__states(w)->scopes, sc->key);
    qv__list_remove(&sc->link);
    qv__list_insert_before(ending, &sc->link);
}

/* One that waited for this transition starts now, if it fits. */
static bool is_unfit(qv_world *w, const entity_states *es, const state *st, scope *sc) {
    if (!sc->waits_for) return is_ending(w, st, sc->patterns);
    if (sc->waits_for > es->transitions) return false;
    sc->waits_for = 0;
    return !qv__value_fits(w, sc->patterns, st->changing ? st->next : qv__state_value(es, st));
}

/* With the log open they stay where they are, empty. */
static void hide_unfit_scopes(qv_world *w, const entity_states *es, state *st) {
    EACH_IN_LIST(link, &st->scopes) {
        scope *sc = CONTAINER_OF(link, scope, link);
        if (sc->ties && is_unfit(w, es, st, sc)) {
            qv__hide_ties(w, &sc->ties,
                          &(qv_owner){QV_OWNER_SCOPE, es->entity, st->record->type,
                                      .patterns = sc->patterns});
        }
    }
}

/* Empty ones always end. With an entity, so do those that its transition makes unfit. */
static void end_scopes(qv_world *w, const entity_states *es, state *st, bool all) {
    /* Cleanups may tie things to the scopes that stay, so those that end are set apart first. */
    list ending;
    qv__list_init(&ending);
    st->scopes_added = st->scopes_kept = 0;
    for (list *link = st->scopes.next, *next; link != &st->scopes; link = next) {
        next = link->next;
        scope *sc = CONTAINER_OF(link, scope, link);
        if (all || !sc->ties || (es && is_unfit(w, es, st, sc))) {
            take_out(w, sc, &ending);
        } else {
            st->scopes_kept++;
        }
    }
    for (list *link = ending.next, *next; link != &ending; link = next) {
        next = link->next;
        end_scope(w, CONTAINER_OF(link, scope, link));
    }
}

void qv__end_unfit_scopes(qv_world *w, const entity_states *es, state *st) {
    if (qv__list_empty(&st->scopes) || !(st->changing || st->awaited >= es->transitions)) return;
    if (qv__is_logging(w)) {
        hide_unfit_scopes(w, es, st);
    } else {
        end_scopes(w, es, st, false);
    }
}

void qv__end_empty_scopes(qv_world *w, state *st) { end_scopes(w, NULL, st, false); }
void qv__end_all_scopes(qv_world *w, state *st) { end_scopes(w, NULL, st, true); }

static void count_new_scope(qv_world *w, state *st) {
    if (++st->scopes_added > st->scopes_kept + FEW_SCOPES) qv__end_empty_scopes(w, st);
}

typedef struct logged_scope {
    log_entry entry;
    scope *scope;
    list *was_before; /* NULL for a new one */
    qv_entity entity;
    type_record *record;
} logged_scope;

static void undo_scope(qv_world *w, void *entry) {
    const logged_scope *logged = entry;
    if (!logged->was_before) {
        /* What is tied to it is as new, and has an entry of its own, which may be the older. */
        while (logged->scope->ties) qv__chain_remove(logged->scope->ties);
        end_scope(w, logged->scope);
        return;
    }
    qv__list_remove(&logged->scope->link);
    qv__list_insert_before(logged->was_before, &logged->scope->link);
}

/* A late listener may have despawned the entity. */
static void count_kept_scope(qv_world *w, void *entry) {
    const logged_scope *logged = entry;
    state *st = qv__find_state(qv__entity_states(w, logged->entity), logged->record);
    if (st && !logged->was_before) count_new_scope(w, st);
}

static bool log_scope(qv_world *w, qv_entity e, const state *st, scope *sc, list *was_before) {
    static const log_kind kind = {.undo = undo_scope, .keep = count_kept_scope};
    if (!qv__is_logging(w)) return true;
    logged_scope *logged = LOG_ENTRY(w, logged_scope, &kind);
    if (logged) *logged = (logged_scope){logged->entry, sc, was_before, e, st->record};
    return logged;
}

/* An empty one counts as new, so that no order depends on when those are swept away. */
static scope *reuse(qv_world *w, qv_entity e, state *st, scope *sc) {
    if (sc->ties) return sc;
    if (!log_scope(w, e, st, sc, sc->link.next)) return NULL;
    qv__list_remove(&sc->link);
    qv__list_insert_before(&st->scopes, &sc->link);
    return sc;
}

/* Of two matchers that hash alike, only the latest is shared. */
static scope *scope_for(qv_world *w, qv_entity e, state *st, const qv_pattern *patterns,
                        uint64_t waits_for) {
    const allocator *a = qv__allocator(w);
    map *scopes = &qv__states(w)->scopes;
    map_key key = qv__key(st, qv__matcher_hash(patterns) + waits_for);
    scope *sc = qv__map_pointer(scopes, key);
    if (sc && sc->waits_for == waits_for && qv__matcher_same(sc->patterns, patterns))
        return reuse(w, e, st, sc);

    if (!qv__is_logging(w)) count_new_scope(w, st);
    sc = qv__map_reserve(scopes, a, 1) ? qv__alloc(a, sizeof *sc) : NULL;
    if (!sc) return NULL;
    *sc = (scope){.patterns = qv__matcher_copy(patterns, a), .key = key, .waits_for = waits_for};
    if (!sc->patterns || !qv__log_map_entry(w, scopes, key) || !log_scope(w, e, st, sc, NULL)) {
        qv__free(a, sc->patterns);
        qv__free(a, sc);
        return NULL;
    }
    qv__map_ensure(scopes, a, key)->pointer = sc;
    qv__list_insert_before(&st->scopes, &sc->link);
    return sc;
}

static bool is_to_reenter(const entity_states *es, const type_record *r) {
    const state *st = qv__find_state(es, r);
    return st && st->wants_reentry;
}

/* Whether the entity's next transition has been asked for, and may change this state. */
static bool may_change(const entity_states *es, const type_record *r) {
    const state *st = qv__find_state(es, r);
    return es && es->is_pending && (r->traits & TRAIT_DERIVED || (st && st->asked.link));
}

qv_status qv__find_scope(qv_world *w, const qv_owner *owner, chain ***ties) {
    type_record *r;
    qv_condition condition = {owner->id, owner->type, owner->patterns};
    qv_status status = qv__state_for(w, owner->type, "qv_owned_by_state", &r);
    if (!status) status = qv__check_condition(w, &condition, "qv_owned_by_state", &r);
    if (status) return status;
    if (!qv__entity_alive(qv__entities(w), owner->id)) return QV_GONE;

    entity_states *es = qv__entity_states(w, owner->id);
    state *st = qv__find_state(es, r);
    bool fits = st && qv__value_fits(w, owner->patterns, qv__state_value(es, st)) &&
                !is_ending(w, st, owner->patterns);
    bool waits = (!fits || is_to_reenter(es, r)) && may_change(es, r);
    if (!fits && !waits) return QV_ABSENT;
    if (waits) {
        if (!(st = qv__ensure_state(w, es, r))) return QV_NO_MEMORY;
        st->awaited = es->transitions + 1;
        es->rules_seen = 0;
    }
    scope *sc = scope_for(w, owner->id, st, owner->patterns, waits ? st->awaited : 0);
    if (sc) *ties = &sc->ties;
    return sc ? QV_OK : QV_NO_MEMORY;
}
