/* Running a tree to its end. Every notice is delivered here. */
#include "executor/attempt.h"
#include "executor/call_frame.h"
#include "executor/limits.h"
#include "executor/recursion_limit.h"
#include "executor/task_stack.h"
#include "executor/tracer.h"

/* The arena keeps this much between trees, and frees all if it has grown larger. */
enum { WARM_BYTES = 32 << 20 };

static ALWAYS_INLINE void clean_up_after_callback(qv_world *w) {
    executor *x = qv__executor(w);
    if (UNLIKELY(x->batches)) qv__close_forgotten_batches(w);
    if (x->pending & PENDING_EDITS) x->ops->end_edits(w, &x->queued);
    if (UNLIKELY(x->pending & PENDING_OPS)) x->ops->end_callback(w);
    if (UNLIKELY(x->pending & PENDING_CONTEXT) && x->running) x->origin = x->task->notice.origin;
    x->pending &= ~(uint32_t)PENDING_AFTER_CALLBACK;
}

static NOINLINE void clean_up_after_step(qv_world *w) { clean_up_after_callback(w); }

static ALWAYS_INLINE void push_queued(executor *x) {
    *x->queued_end = x->agenda;
    x->agenda->link = x->queued_end;
    x->agenda = x->queued;
    x->queued_end = &x->queued;
    x->pending &= ~(uint32_t)PENDING_QUEUED;
}

/* After a root call, a step or a tier's work. */
static ALWAYS_INLINE void end_step(qv_world *w) {
    executor *x = qv__executor(w);
    if (UNLIKELY(x->pending & PENDING_AFTER_CALLBACK)) clean_up_after_step(w);
    if (x->pending & PENDING_QUEUED) push_queued(x);
}

static bool may_run(qv_world *w, task *t, const subscription *via) {
    listener *l = via->listener;
    if (qv__is_vetoed(w)) {
        qv__stop_delivery(t);
        return false;
    }
    bool has_checks = l->checks || t->flags & TASK_CHECKED || t->notice.restored;
    if (has_checks ? !qv__executor(w)->ops->accepts(w, t, via) : via->born > t->born) return false;
    if (!qv__family_has_room(w, t, l)) return false;
    if (qv__count_callback(w, qv__label_of(l))) return true;
    qv__stop_delivery(t);
    return false;
}

/* Runs a listener with the checks that most can skip: filters, pauses, limits and tracing. */
static NOINLINE void run_with_checks(qv_world *w, task *t, const subscription *via) {
    executor *x = qv__executor(w);
    listener *l = via->listener;
    x->running = NULL;
    if (!may_run(w, t, via)) return;

    bool has_room = qv__reserve_reaction(w, t->position.level + 1);
    if (UNLIKELY(!has_room)) {
        x->refusal = QV_NO_MEMORY;
        x->position = t->position;
    }
    x->running = l;
    if (l->acts_as == BY_MIRROR && !x->refusal) x->refusal = IN_MIRROR;
    if (x->tracer) {
        x->tracer->run_listener(w, t, l);
    } else {
        l->run(w, &t->notice, l->user);
    }
    if (x->refusal == IN_MIRROR) x->refusal = QV_OK;
    if (LIKELY(has_room)) return;
    clean_up_after_step(w);
    x->running = NULL;
    x->refusal = x->closing ? QV_CLOSED : QV_OK;
    x->pending |= PENDING_CONTEXT;
}

/* Runs listeners until one leaves something to see to, or none is left. `number` is that of the
 * reaction that would be opened. */
static ALWAYS_INLINE void deliver(qv_world *w, task *t, const subscription *via, uint32_t number) {
    executor *x = qv__executor(w);
    x->position = (position){number, number};

    /* Every subscription is newer than time 0, so using that time has them all checked. */
    bool checks_all = t->flags & TASK_CHECKED || number > x->reactions.safe_levels;
    uint64_t latest = UNLIKELY(checks_all) ? 0 : t->born;
    do {
        listener *l = via->listener;
        const subscription *next = t->cursor = via->next;
        if (LIKELY(!l->checks && via->born <= latest && qv__count_callback_quickly(w))) {
            x->running = l;
            l->run(w, &t->notice, l->user);
        } else {
            run_with_checks(w, t, via);
            next = t->cursor;
        }
        if (UNLIKELY(x->pending & PENDING_IN_CALLBACK)) {
            if (x->pending & PENDING_AFTER_CALLBACK) clean_up_after_callback(w);
            if (x->pending & PENDING_QUEUED && LIKELY(x->running))
                qv__open_reaction(w, number, qv__reaction_of(w, t));
            if (UNLIKELY(t->flags & TASK_HAS_NEXT_LIST) && !t->cursor) qv__take_next_list(t);
            break;
        }
        via = next;
    } while (via || (UNLIKELY(t->flags & TASK_HAS_NEXT_LIST) && (via = qv__take_next_list(t))));
    x->running = NULL;
}

void qv__deliver_at_once(qv_world *w, task *t, void (*ran)(qv_world *w)) {
    executor *x = qv__executor(w);
    task *outer_task = x->task;
    x->task = t;
    while (t->cursor || (t->flags & TASK_HAS_NEXT_LIST && qv__take_next_list(t))) {
        const subscription *via = t->cursor;
        t->cursor = via->next;
        nested_scope outer = qv__scope_begin(w, QV_OK);
        x->maker = 0;
        run_with_checks(w, t, via);
        ran(w);
        x->running = NULL;
        qv__scope_end(w, outer);
    }
    x->task = outer_task;
}

static NOINLINE void finish(qv_world *w, task *t) { qv__task_finish(w, t); }

/* Finishing before the last listener's consequences changes no order, and keeps chains small.
 * A destructor could show the difference, so it waits. */
static ALWAYS_INLINE void finish_if_possible(qv_world *w, task *t) {
    const uint32_t must_stay = TASK_HAS_STEP | TASK_OWNS_VALUES;
    if (t->cursor) return;
    if (LIKELY((t->flags & (must_stay | TASK_NOT_POOLED | TASK_SHARES_QUEUE)) == 0)) {
        qv__unqueue(w, t);
        qv__history_end_queue(t);
        qv__task_recycle(t);
    } else if (!(t->flags & must_stay)) {
        finish(w, t);
    }
}

static NOINLINE void start_slowly(qv_world *w, task *t) {
    if (t->flags & TASK_BLOCKED) {
        qv__pull(w, qv__oldest_in(w, t->key));
    } else {
        qv__trace_notice(w, t);
    }
}

static ALWAYS_INLINE void work_for(executor *x, task *t) {
    x->task = t;
    x->origin = t->notice.origin;
    x->reason = t->reason;
}

static ALWAYS_INLINE void run_agenda(qv_world *w) {
    executor *x = qv__executor(w);
    for (task *t; (t = x->agenda) != &x->bottom;) {
        work_for(x, t);
        if (LIKELY(t->cursor && !(t->flags & (TASK_BLOCKED | TASK_TO_TRACE)))) {
            deliver(w, t, t->cursor, t->position.level + 1);
            finish_if_possible(w, t);
            if (x->pending & PENDING_QUEUED) push_queued(x);
            continue;
        }
        x->position = t->position;
        if (UNLIKELY(t->flags & (TASK_BLOCKED | TASK_TO_TRACE))) {
            start_slowly(w, t);
        } else if (t->flags & TASK_HAS_STEP) {
            t->step(w, t);
        } else {
            finish(w, t);
        }
        end_step(w);
    }
    work_for(x, &x->bottom);
    x->position = (position){0};
}

static void run_first_tier(qv_world *w) {
    executor *x = qv__executor(w);
    uint32_t first = qv__lowest_bit(x->pending & PENDING_TIERS);
    x->maker = BY_RULE;
    if (!x->tiers[first](w)) x->pending &= ~(1U << first);
    x->maker = 0;
}

static NOINLINE qv_status clean_up(qv_world *w, qv_status status) {
    executor *x = qv__executor(w);
    while (x->tree_attachments) {
        x->depth = 1;
        qv__end_tree_attachments(w);
        qv__run_tiers(w, MOST_TIERS);
        x->depth = 0;
    }
    if (x->tree_status) status = x->tree_status;
    x->tree_status = QV_OK;
    qv__guard_reset(w);
    qv__uncount_reactions(w, 0);
    size_t held = x->arena.held + x->reactions.capacity * sizeof(reaction);
    if (held > WARM_BYTES || x->arena.held > x->arena.limit / 8) qv__executor_trim(w);
    x->ops->clean_up(w);
    x->pending = 0;
    x->pins++;
    qv__rest(w, AFTER_TREE);
    x->pins--;
    if (!x->closing) return status;

    /* A pinned world stays inside a call, so that later calls on it start no tree. */
    x->depth = 1;
    x->awaits_unpin = x->pins > 0;
    if (!x->awaits_unpin) x->ops->close(w);
    return QV_CLOSED;
}

static ALWAYS_INLINE void run_until_done(qv_world *w, uint32_t tiers) {
    for (;;) {
        end_step(w);
        run_agenda(w);
        if (LIKELY(!(qv__executor(w)->pending & tiers))) break;
        run_first_tier(w);
    }
}

void qv__run_tiers(qv_world *w, unsigned end) {
    executor *x = qv__executor(w);
    uint32_t tiers = (1U << end) - 1;
    if (!(x->pending & (tiers | PENDING_IN_CALLBACK))) return;
    x->maker = 0;
    x->acting = NULL;
    run_until_done(w, tiers);
}

qv_status qv__finish_tree(qv_world *w, qv_status status) {
    executor *x = qv__executor(w);
    run_until_done(w, PENDING_TIERS);
    ASSERT(!qv__has_queued(w) && !x->settled && !x->batches && x->depth == 1);
    x->depth = 0;
    return UNLIKELY(x->pending) ? clean_up(w, status) : status;
}

/* A root call's event joins the history only now, as nothing could have looked for it sooner. */
static NOINLINE qv_status carry_on_from_root(qv_world *w, task *t) {
    executor *x = qv__executor(w);
    if (!t->cursor && !qv__has_queued(w)) {
        x->position = t->position;
        qv__history_leave(t);
        qv__task_free(w, t);
        x->task = &x->bottom;
        return qv__end(w, QV_OK);
    }
    uint32_t slot = qv__slot(t->notice.target);
    if (!(t->flags & TASK_IN_HISTORY) && slot)
        qv__history_join_first(w, t, qv__unordered_queue(slot));
    t->next = x->agenda;
    x->agenda->link = &t->next;
    x->agenda = t;
    return qv__finish_tree(w, QV_OK);
}

qv_status qv__deliver_at_root(qv_world *w, task *t) {
    executor *x = qv__executor(w);
    x->depth = 1;
    qv__restart_callback_count(w);
    x->task = t;
    t->position = (position){0};
    deliver(w, t, t->cursor, 1);
    if (UNLIKELY(t->cursor || t->flags & (TASK_OWNS_VALUES | TASK_SHARES_QUEUE)))
        return carry_on_from_root(w, t);
    qv__history_end_queue(t);
    qv__task_recycle(t);
    if (x->pending) return qv__finish_tree(w, QV_OK);
    x->task = &x->bottom;
    x->position = (position){0};
    x->depth = 0;
    return QV_OK;
}
