/* Whether a call runs at once, and the queue of those that wait until after the effects. */
#include "undo/trial.h"

#include "executor/error_report.h"

/* Each generation could otherwise double. */
enum { MOST_DESCENDANTS = 100000 };

typedef struct queued_call {
    list link;
    trial_call call;
    uint32_t generation;
    bool is_late; /* a replay would not make it */
    uint64_t origin, reason;
} queued_call;

static void free_part(qv_world *w, part *self) {
    qv__slab_free(&qv__undo_part(w)->stacks, qv__allocator(w));
    qv__map_free(&qv__undo_part(w)->restarted, qv__allocator(w));
    qv__attach_part(w, PART_UNDO, NULL);
    qv__free(qv__allocator(w), self);
}

undo_part *qv__ensure_undo_part(qv_world *w) {
    if (qv__undo_part(w)) return qv__undo_part(w);
    undo_part *p = qv__alloc_zeroed(qv__allocator(w), sizeof *p);
    if (!p) return NULL;
    p->part.free = free_part;
    qv__list_init(&p->queue);
    qv__list_init(&p->stacks_by_age);
    qv__attach_part(w, PART_UNDO, &p->part);
    return p;
}

/* Running */

static qv_status run(qv_world *w, const trial_call *call, qv_outcome *outcome) {
    outcome->status = QV_OK;
    qv_status status = call->kind->run(w, call, outcome);
    if (status != outcome->status) qv__describe_failure(outcome, status);
    return status;
}

static void tell_done(qv_world *w, const qv_trial_desc *desc, const qv_outcome *outcome,
                      bool is_outside) {
    undo_part *p = qv__undo_part(w);
    if (desc->done && !qv__is_closing(w)) {
        nested_scope outer = qv__scope_begin_callback(w, (label){"a trial's done", desc->site});
        outside_scope outside = qv__outside_begin(w, is_outside);
        bool was_in_done = p->is_in_done;
        p->is_in_done = true;
        desc->done(w, outcome, desc->user);
        p->is_in_done = was_in_done;
        qv__outside_end(w, outside);
        qv__scope_end(w, outer);
    }
    qv__release(w, desc->release, desc->user);
}

bool qv__run_queued_trial(qv_world *w) {
    undo_part *p = qv__undo_part(w);
    qv__flush_log(w);
    if (qv__tier_must_return(w, TIER_TRIALS)) return true;
    list *link = p ? qv__list_take(&p->queue) : NULL;
    if (p && !link) p->generation = p->descendants = 0;
    if (!link) return false;

    queued_call *q = CONTAINER_OF(link, queued_call, link);
    qv_outcome outcome;
    p->generation = q->generation;
    p->is_running_queue = true;
    qv__use_origin(w, q->origin);
    qv__use_reason(w, q->reason);
    qv__enter(w);
    if (!qv__is_closing(w)) run(w, &q->call, &outcome);
    qv__count_late_runs(w, q->is_late);
    tell_done(w, &q->call.desc, &outcome, false);
    qv__count_late_runs(w, -q->is_late);
    qv__end(w, QV_OK);
    p->is_running_queue = false;
    qv__free(qv__allocator(w), q);
    return true;
}

/* Queuing */

typedef struct logged_call {
    log_entry entry;
    queued_call *call;
    bool is_withdrawn;
} logged_call;

static void withdraw(qv_world *w, void *entry) {
    logged_call *logged = entry;
    qv__list_remove(&logged->call->link);
    logged->is_withdrawn = true;
}

static void free_if_withdrawn(qv_world *w, void *entry) {
    const logged_call *logged = entry;
    if (!logged->is_withdrawn) return;
    qv__release(w, logged->call->call.desc.release, logged->call->call.desc.user);
    qv__free(qv__allocator(w), logged->call);
}

static qv_status check_generation(qv_world *w, undo_part *p, const trial_call *call) {
    p->descendants += p->generation > 0;
    if (p->generation < QV_MAX_TRIAL_DEPTH && p->descendants <= MOST_DESCENDANTS) return QV_OK;
    message m = {0};
    qv__message_add_site(&m, call->desc.site);
    qv__message_add(&m,
                    "loop: queued trials have asked for the next %d times in a row, or for %d in "
                    "all, so this %s is refused",
                    QV_MAX_TRIAL_DEPTH, MOST_DESCENDANTS, call->kind->input);
    return qv__fail_tree(w, QV_LOOP, &m);
}

static qv_status enqueue(qv_world *w, const trial_call *call) {
    static const log_kind kind = {.undo = withdraw, .free = free_if_withdrawn};
    if (call->kind->needs_done && !call->desc.done) {
        return qv__mistake(w,
                           "%s: reactions are still under way; call it at the root, first thing in "
                           "a timer or a system, or give it a `done` callback",
                           call->kind->name);
    }
    undo_part *p = qv__ensure_undo_part(w);
    qv_status status = p ? check_generation(w, p, call) : QV_NO_MEMORY;
    if (!status && !call->kind->is_preview)
        status =
            qv__admit_unrecordable(w, "a trial or an undo that has to wait", "make it at rest");
    if (status) return status;

    queued_call *q = qv__alloc(qv__allocator(w), sizeof *q);
    logged_call *logged = q && qv__is_logging(w) ? LOG_ENTRY(w, logged_call, &kind) : NULL;
    if (!q || (qv__is_logging(w) && !logged)) {
        qv__free(qv__allocator(w), q);
        return QV_NO_MEMORY;
    }
    if (logged) *logged = (logged_call){logged->entry, .call = q};
    *q = (queued_call){.call = *call,
                       .generation = p->generation + 1,
                       .is_late = qv__is_gated(w) && qv__makes_late_callbacks(w),
                       .origin = qv__origin(w),
                       .reason = qv__reason(w)};
    qv__list_insert_before(&p->queue, &q->link);
    qv__request_tier(w, TIER_TRIALS, qv__run_queued_trial);
    return QV_QUEUED;
}

/* A `done` that asks for the next with a `done` would nest without end. */
static bool can_run_at_once(qv_world *w, const trial_call *call) {
    const undo_part *p = qv__undo_part(w);
    const open_attempt *a = qv__innermost(w);
    if (p && p->is_in_done && call->desc.done && !a) return false;
    if (a) return a->look_depth && !call->kind->is_of_stack && qv__is_idle(w, TIER_EFFECTS);
    return !qv__store(w)->log.keeping && qv__is_idle(w, qv__last_tier(w));
}

static qv_status check(qv_world *w, const trial_call *call) {
    const call_kind *kind = call->kind;
    const qv_trial_desc *desc = &call->desc;
    if (kind->needs_done && !desc->run) return qv__mistake(w, "%s: .run is NULL", kind->name);
    if (!kind->needs_done && (desc->run || desc->look))
        return qv__mistake(w, "%s: it takes no .run or .look", kind->name);
    if (desc->merge && kind != &qv__step_call)
        return qv__mistake(w, "%s: only qv_undo_step takes .merge", kind->name);
    if (desc->done && !qv__ensure_undo_part(w)) return QV_NO_MEMORY;
    return kind->is_preview ? QV_OK : qv__check_mirror(w, "keep a trial or undo", NULL);
}

qv_status qv__run_or_queue(qv_world *w, const call_kind *kind, const qv_trial_desc *desc,
                           qv_undo_stack stack) {
    if (qv__is_missing(w, desc, kind->name)) return QV_MISUSE;
    const trial_call call = {kind, *desc, stack};
    qv_outcome own, *outcome = desc->outcome ? desc->outcome : &own;
    qv_status status = qv__begin_at(w, desc->site);
    if (!status) status = check(w, &call);
    if (status || !can_run_at_once(w, &call)) {
        if (!status) status = enqueue(w, &call);
        qv__describe_failure(outcome, status);
        if (status != QV_QUEUED) qv__release(w, desc->release, desc->user);
        qv_status ended = qv__end(w, status == QV_QUEUED ? QV_OK : status);
        return ended ? ended : status;
    }

    bool is_outside = qv__is_called_from_outside(w);
    status = run(w, &call, outcome);
    if (LIKELY(!desc->done && !desc->release)) {
        qv_status ended = qv__end(w, QV_OK);
        return ended ? ended : status;
    }

    /* A replay ends the trial's tree here, so what `done` does at the root is another. */
    qv__world_pin(w);
    qv_status ended = qv__end(w, QV_OK);
    qv__enter(w);
    tell_done(w, desc, outcome, is_outside);
    qv_status ended_again = qv__end(w, QV_OK);
    if (qv__world_unpin(w)) return QV_CLOSED;
    return ended ? ended : status ? status : ended_again;
}

bool qv__can_try_at_once(qv_world *w) {
    return can_run_at_once(w, &(trial_call){.kind = &qv__try_call});
}
