/* One entity's transition: each phase visits the states that are changing. */
#include "react/delivery.h"
#include "react/filter.h"
#include "react/hooks.h"
#include "react/write.h"
#include "state/board.h"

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

static board *board_of(task *t) { return CONTAINER_OF(t, board, transition); }

static qv_status store_removal(qv_world *w, board *b, state *st) {
    subject *s = st->subject;
    uint32_t slot = qv__slot(b->entity);
    qv__write_keep_before(st->write, qv__stored(b, st));
    qv__store_erase(&w->store, &s->pool, slot);
    qv__touch(w, s, slot);
    return qv__find_matches(w, s, b->entity, false, &b->matches);
}

static void store_state(qv_world *w, board *b, state *st) {
    subject *s = st->subject;
    qv_status status = QV_OK;
    if (!st->next) {
        status = store_removal(w, b, st);
    } else if (qv__store_reserve(&w->store, &s->pool, qv__slot(b->entity), st->next, 1) == QV_OK) {
        if (!qv__stored(b, st)) status = qv__find_matches(w, s, b->entity, true, &b->matches);
        qv__write_store(w, st->write);
    } else {
        /* Exit observers used up the room that was reserved. */
        status = QV_NO_MEMORY;
        st->next = NULL;
    }
    st->stored = true;
    if (status) qv__dropped(w, status, "part of a transition of", s->name);
}

/* Every value is in place before any hook, or anything tied to an old one, can look. */
static void store_all(qv_world *w, board *b) {
    for (uint32_t i = b->count; i-- > 0;) {
        const state *st = b->states[i];
        if (st->changing && !st->next)
            qv__run_parting_hook(w, st->subject, HOOK_REMOVE, b->entity, false);
    }
    for (uint32_t i = 0; i < b->count; i++) {
        if (b->states[i]->changing) store_state(w, b, b->states[i]);
    }
    qv__run_due_hooks(w);
    for (uint32_t i = 0; i < b->count; i++) {
        const state *st = b->states[i];
        if (st->changing && !st->next) qv__end_component_ties(w, st->subject, qv__slot(b->entity));
    }
}

static void tell(qv_world *w, board *b, const state *st, qv_notice_kind kind) {
    task *t = &b->transition;
    t->notice.reentry = st->reentry;
    qv__start_notice(w, t, kind, st->subject,
                     st->stored ? st->write->notice.before : qv__stored(b, st), st->next);
}

static void visit(qv_world *w, board *b, state *st) {
    switch ((phase)b->transition.phase) {
    case EXITING:
        if (qv__stored(b, st)) tell(w, b, st, QV_EXIT);
        break;
    case ENDING_SCOPES: qv__end_scopes(w, st, false); break;
    case TELLING_REMOVALS:
        if (!st->next) tell(w, b, st, QV_REMOVE);
        break;
    case TELLING_TRANSITIONS: tell(w, b, st, QV_TRANSITION); break;
    default:
        if (st->next) tell(w, b, st, QV_ENTER);
    }
}

/* Then the ordinary add and change observers hear of it. */
static void finish(qv_world *w, board *b) {
    qv__task_finish(w, &b->transition);
    b->exited = b->transition.notice.despawning;
    if (b->exited) return;
    qv__prepare(w);
    for (uint32_t i = 0; i < b->count; i++) {
        state *st = b->states[i];
        if (st->write && st->next) qv__write_announce(w, st->write);
        if (st->write && !st->next) qv__task_discard(w, st->write);
        st->write = NULL;
        st->changing = st->reentry = false;
    }
    qv__queue_ring(w, &b->matches, qv__notice_step);
}

static void begin_phase(board *b, phase next) {
    bool teardown_takes_over = next == TELLING_REMOVALS && b->transition.notice.despawning;
    b->transition.phase = (uint8_t)(teardown_takes_over ? OVER : next);
    b->cursor = next < STORING ? b->count : 0;
}

/* A request made meanwhile may add a state at the end, which is not changing. */
static state *next_state(board *b) {
    if (b->transition.phase < STORING) return b->cursor > 0 ? b->states[--b->cursor] : NULL;
    return b->cursor < b->count ? b->states[b->cursor++] : NULL;
}

static void transition_step(qv_world *w, task *t) {
    board *b = board_of(t);

    /* Teardowns of other entities may have moved the value since the last observer ran. */
    if (t->cursor_count > 0 && t->phase < STORING) {
        t->notice.before = qv__pool_find(&t->subject->pool, qv__slot(b->entity));
    }
    while (qv__deliver_fully(w, t) && !qv__interrupted(w, t)) {
        if (t->phase == OVER) {
            finish(w, b);
            return;
        }
        if (t->phase == STORING) {
            qv__prepare(w);
            store_all(w, b);
        }
        state *st = t->phase == STORING ? NULL : next_state(b);
        if (!st) begin_phase(b, t->phase + 1);
        if (st && st->changing) visit(w, b, st);
        if (w->stirred) qv__end_callback(w);
    }
}

static task *start(qv_world *w, board *b, bool despawning) {
    task *t = &b->transition;
    qv__task_init(w, t, QV_TRANSITION, &w->any, b->entity);
    t->notice.despawning = despawning;
    t->cursor_count = 0;
    begin_phase(b, EXITING);
    qv__queue(w, t, transition_step);
    return t;
}

void qv__start_transition(qv_world *w, board *b) {
    w->origin = b->origin;
    qv__recall_reason(w, b);
    qv__prepare(w);
    qv_status status = qv__plan(w, b);
    if (status) {
        qv__dropped(w, status, "a transition of", b->states[0]->subject->name);
        return;
    }

    /* As part of the entity's history, it finishes before a teardown that is asked for meanwhile.
     */
    qv__history_join(w, start(w, b, false));
}

void qv__exit_all(qv_world *w, qv_entity e) {
    board *b = qv__board_of(w, e);

    /* An ancestor's teardown may have pulled this entity's past its exits. */
    if (b->transition.notice.despawning) {
        if (!b->exited) qv__pull(w, &b->transition);
        return;
    }
    qv__board_drop_requests(w, b);
    for (uint32_t i = 0; i < b->count; i++) {
        state *st = b->states[i];
        st->changing = true;
        st->stored = false;
        st->next = NULL;
    }
    qv__prepare(w);
    start(w, b, true);
}
