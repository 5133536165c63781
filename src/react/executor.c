#include "react/executor.h"

#include "react/delivery.h"
#include "react/edit.h"
#include "react/write.h"

/* An arena that one huge tree blew up is not kept. */
enum { WARM_ARENA = 32 << 20 };

void qv__see_to_loose_ends(qv_world *w) {
    if (w->batches) qv__close_forgotten_batches(w);
    if (w->edits) qv__end_edits(w, &w->edits);
    if (w->running) qv__observer_ran(w, w->running);
    qv__forget_waiting(w);
}

static inline void work_for(qv_world *w, task *t) {
    w->task = t;
    w->cause = t->step.cause;
    w->origin = w->inherited_origin = t->notice.origin;
    w->reason = t->reason;
}

static inline void run_agenda(qv_world *w) {
    while (!qv__list_empty(&w->agenda)) {
        step *top = CONTAINER_OF(w->agenda.next, step, link);
        if (!top->run) {
            qv__reaction_close(w, CONTAINER_OF(top, reaction, step));
            continue;
        }
        work_for(w, CONTAINER_OF(top, task, step));
        top->run(w, w->task);
        if (w->stirred) qv__end_callback(w);
    }
    w->root.step.cause = NULL;
    w->root.reason = 0;
    work_for(w, &w->root);
}

static void run_first_pending_tier(qv_world *w) {
    int first = __builtin_ctz(w->pending_tiers);
    if (!w->tiers[first](w)) w->pending_tiers &= ~(1U << first);
    qv__end_callback(w);
}

static NOINLINE qv_status tidy_up(qv_world *w, qv_status status) {
    if (w->trouble) status = w->trouble;
    w->trouble = QV_OK;
    w->untidy = false;
    w->root.born = w->clock;
    qv__guard_reset(w);
    qv__free_retired(w);
    qv__history_shrink(w);
    if (w->has_wish) {
        qv__selection_start(&w->wish);
        qv__selection_arrange(&w->wish);
        w->has_wish = false;
    }
    if (!w->doomed) return status;

    /* Staying inside a call keeps a pinned world off the short paths, which ignore refusals. */
    w->depth = 1;
    w->awaits_unpin = w->pins > 0;
    if (!w->awaits_unpin) qv__world_close(w);
    return QV_CLOSED;
}

qv_status qv__finish_tree(qv_world *w, qv_status status) {
    qv__end_callback(w);
    for (;;) {
        run_agenda(w);
        if (LIKELY(!w->pending_tiers)) break;
        run_first_pending_tier(w);
    }

    w->root.flags = 0;
    w->root.notice.despawning = false;
    w->fuel = w->guard.first_fuel;
    w->depth = 0;
    if (UNLIKELY(w->arena.held > WARM_ARENA || w->arena.held > w->arena.limit / 8)) {
        qv__arena_free(&w->arena, qv__allocator(w));
    }
    return UNLIKELY(w->untidy) ? tidy_up(w, status) : status;
}
