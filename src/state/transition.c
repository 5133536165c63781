/* One entity's transition: each phase visits the states that are changing. */
#include "observer/filter.h"
#include "state/entity_states.h"
#include "world/write.h"

/* Those before STORING go children first, and the rest parents first. */
typedef enum phase {
    EXITING,
    ENDING_SCOPES,
    TELLING_REMOVALS,
    STORING,
    TELLING_TRANSITIONS,
    ENTERING,
    OVER
} phase;

static qv_status store_removal(qv_world *w, entity_states *es, state *st) {
    type_record *r = st->record;
    uint32_t slot = qv__slot(es->entity);
    if (qv__is_logging(w) && !qv__log_value(qv__store(w), &r->pool, slot)) return QV_NO_MEMORY;
    void *before = qv__write_replaces(w, st->write, qv__stored(w, r, slot), r->traits | ANY_WRITE);
    qv__store_erase(qv__store(w), &r->pool, slot, before);
    return qv__find_matches(w, r, es->entity, false, &es->matches);
}

/* A value that nobody asked for comes from the first of its sources that has changed. */
static NOINLINE void trace_sources(qv_world *w, const entity_states *es, const state *st) {
    const derivation *rule = &qv__rule(st->record)->from;
    if (!rule->compute && (!rule->source_count || st->write->reason)) return;
    message m = {0};
    uint64_t cause = 0;
    for (uint32_t i = 0; i < rule->source_count; i++) {
        const state *source = qv__find_state(es, rule->sources[i]);
        qv__message_add(&m, "%s%s", i ? ", " : "from ", rule->sources[i]->name);
        if (!cause && source && source->changing) cause = qv__trace_id(source->write);
    }
    trace_span sources = qv__trace_begin(w, (trace_event){.kind = TRACED_DERIVED,
                                                          .cause = cause,
                                                          .label = {st->record->name, rule->site},
                                                          .entity = es->entity,
                                                          .after = m.text});
    st->write->reason = sources.id;
    qv__trace_end(w, sources);
}

static void store_state(qv_world *w, entity_states *es, state *st) {
    type_record *r = st->record;
    qv_status status = QV_OK;
    if (!st->next) {
        status = store_removal(w, es, st);
    } else if (!qv__store_reserve(qv__store(w), &r->pool, qv__slot(es->entity), st->next, 1)) {
        if (!qv__state_value(es, st))
            status = qv__find_matches(w, r, es->entity, true, &es->matches);
        if (qv__is_traced(w)) trace_sources(w, es, st);
        qv__write_store(w, st->write);
        st->next = st->write->notice.after;
    } else {
        /* Exit observers used up the room that was reserved. */
        status = QV_NO_MEMORY;
        st->next = NULL;
    }
    st->stored = true;
    if (status) qv__dropped(w, status, "part of a transition of", r->name);
}

/* Every value is in place before any hook, or anything tied to an old one, can look. */
static void store_all(qv_world *w, entity_states *es) {
    for (const state *st = qv__involved(es, es->involved.prev); st;
         st = qv__involved(es, st->involved.prev)) {
        if (st->changing && !st->next)
            qv__run_stored_hooks(w, st->record, HOOK_REMOVE, es->entity, false);
    }
    EACH_INVOLVED(st, es) {
        if (st->changing) store_state(w, es, st);
    }
    qv__run_due_hooks(w);
    EACH_INVOLVED(st, es) {
        if (st->changing && !st->next) qv__end_component_ties(w, st->record, qv__slot(es->entity));
    }
}

static bool tells(qv_world *w, entity_states *es, const state *st, qv_notice_kind kind) {
    if (!qv__heard(w, st->record, KIND_BIT(kind))) return false;
    es->transition.notice.reentry = st->reentry;
    return qv__start_notice(w, &es->transition, kind, st->record,
                            st->stored ? st->write->notice.before : qv__state_value(es, st),
                            st->next);
}

/* Gives true if it has started a notice. */
static bool visit(qv_world *w, entity_states *es, state *st) {
    if (es->transition.phase == ENDING_SCOPES) qv__end_unfit_scopes(w, es, st);
    if (es->transition.phase == ENDING_SCOPES || !st->changing) return false;
    switch ((phase)es->transition.phase) {
    case EXITING: return qv__state_value(es, st) && tells(w, es, st, QV_EXIT);
    case TELLING_REMOVALS: return !st->next && tells(w, es, st, QV_REMOVE);
    case TELLING_TRANSITIONS:
        return st->next && st->write->notice.before && tells(w, es, st, QV_TRANSITION);
    default: return st->next && tells(w, es, st, QV_ENTER);
    }
}

/* Then the ordinary add and change observers hear of it. */
static void finish(qv_world *w, entity_states *es) {
    qv__task_finish(w, &es->transition);
    es->exited = es->transition.notice.despawning;
    if (es->exited) return;
    EACH_INVOLVED(st, es) {
        if (st->write && st->next) qv__write_announce(w, st->write);
        if (st->write && !st->next) qv__task_discard(w, st->write);
        st->write = NULL;
        st->changing = st->reentry = false;
    }
    qv__post_all(w, &es->matches);
}

static void begin_phase(entity_states *es, phase next) {
    bool teardown_takes_over = next == TELLING_REMOVALS && es->transition.notice.despawning;
    es->transition.phase = teardown_takes_over ? OVER : next;
    es->cursor = &es->involved;
}

static state *next_state(entity_states *es) {
    es->cursor = es->transition.phase < STORING ? es->cursor->prev : es->cursor->next;
    return qv__involved(es, es->cursor);
}

static void transition_step(qv_world *w, task *t) {
    entity_states *es = CONTAINER_OF(t, entity_states, transition);
    while (t->phase != OVER) {
        if (t->phase == STORING) store_all(w, es);
        state *st = t->phase == STORING ? NULL : next_state(es);
        if (!st) begin_phase(es, t->phase + 1);
        if ((st && visit(w, es, st)) || qv__step_must_return(w)) return;
    }
    finish(w, es);
}

static task *start(qv_world *w, entity_states *es, bool despawning) {
    task *t = &es->transition;
    qv__task_init_in_place(w, t, TASK_EMBEDDED, qv__untyped(w), QV_TRANSITION, es->entity);
    t->notice.despawning = despawning;
    qv__queue_step(w, t, transition_step);
    begin_phase(es, EXITING);
    return t;
}

void qv__start_transition(qv_world *w, entity_states *es) {
    qv__use_origin(w, es->origin);
    qv__recall_reason(w, es);
    es->transitions++;
    qv_status status = qv__plan(w, es);
    if (status) {
        for (uint32_t i = 0; i < es->count; i++) qv__end_unfit_scopes(w, es, es->states[i]);
        qv__dropped(w, status, "a transition of", es->states[0]->record->name);
        return;
    }

    /* So it finishes before a teardown that is asked for meanwhile. */
    qv__history_join(w, start(w, es, false), qv__unordered_queue(qv__slot(es->entity)));
}

void qv__exit_all(qv_world *w, qv_entity e) {
    entity_states *es = qv__entity_states(w, e);
    if (!es) return;

    /* An ancestor's teardown may have pulled this entity's past its exits. */
    if (es->transition.notice.despawning) {
        if (!es->exited) qv__pull(w, &es->transition);
        return;
    }
    qv__drop_all_requests(w, es);
    if (!qv__log_exits(w, es)) return;
    qv__involve_all(es);
    es->transitions++;
    EACH_INVOLVED(st, es) {
        st->changing = true;
        st->stored = false;
        st->next = NULL;
    }
    start(w, es, true);
}
