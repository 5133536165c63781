#include "undo/input.h"

#include "internal.h"
#include "undo/trial.h"

/* Only a feed can call this, and only from outside any callback, so every open attempt is one. */
typedef struct fed_attempt {
    open_attempt open;
    trial_call call;
    uint64_t began;
} fed_attempt;

/* The call's frame stays open until the attempt is finished. */
static qv_status begin(qv_world *w, const qv_input *in, const call_kind *kind) {
    if (kind && (qv__attempt(w) || !qv__is_at_rest(w))) return QV_INVALID;
    fed_attempt *f = qv__alloc(qv__allocator(w), sizeof *f);
    if (!f) return QV_NO_MEMORY;
    f->call =
        (trial_call){kind, {.merge = qv__is_call(in, "merge")}, qv__stack_of_input(w, in->work)};
    qv_status status = qv__begin(w);
    if (!status) {
        status = !kind                   ? qv__begin_block(w, &f->open, NULL)
                 : kind == &qv__try_call ? qv__begin_trial(w, &f->open, &f->call, 0)
                                         : qv__begin_step(w, &f->open, &f->call, &f->began);
    }
    if (!status) return QV_OK;
    qv__free(qv__allocator(w), f);
    return qv__end(w, status);
}

static void finish(qv_world *w, bool cancels) {
    fed_attempt *f = (fed_attempt *)qv__innermost(w);
    if (cancels) qv__fail_attempt(w, QV_VETOED, NULL);
    if (!f->call.kind) {
        qv__finish_block(w, &f->open);
    } else if (f->call.kind == &qv__step_call) {
        qv__finish_step(w, &f->open, &f->call, f->began);
    } else {
        qv__finish_trial(w, &f->open, &f->call.desc);
        qv__close_attempt(w, &f->open);
        qv__come_to_rest(w, &f->open, TIER_COUNT);
    }
    qv__free(qv__allocator(w), f);
    qv__end(w, QV_OK);
}

qv_status qv__feed_trial(qv_world *w, const qv_input *in) {
    if (!in->batched) return QV_INVALID;
    if (qv__is_call(in, "atomic")) return begin(w, in, NULL);
    if (qv__is_call(in, "try")) return begin(w, in, &qv__try_call);
    if (qv__is_call(in, "step") || qv__is_call(in, "merge")) return begin(w, in, &qv__step_call);
    return QV_ABSENT;
}

qv_status qv__feed_verdict(qv_world *w, const qv_input *in) {
    const attempt *a = qv__attempt(w);
    if (!a || !(qv__is_call(in, "cancel") || qv__is_call(in, a->kind == AS_BLOCK ? "keep" : "run")))
        return QV_INVALID;
    finish(w, qv__is_call(in, "cancel"));
    return QV_OK;
}

void qv__finish_fed_trials(qv_world *w) {
    while (qv__attempt(w)) finish(w, qv__attempt(w)->kind == AS_BLOCK);
}

void qv__drop_fed_trials(qv_world *w) {
    while (qv__attempt(w)) finish(w, true);
}

qv_status qv__feed_undo(qv_world *w, const qv_input *in) {
    qv_undo_stack stack = qv__stack_of_input(w, in->work);
    if (qv__attempt(w) || !qv__is_at_rest(w)) return QV_INVALID;
    qv_status status = qv__is_call(in, "undo")    ? qv_undo(w, stack)
                       : qv__is_call(in, "redo")  ? qv_redo(w, stack)
                       : qv__is_call(in, "clear") ? qv_undo_clear(w, stack)
                                                  : QV_INVALID;
    return status == QV_ABSENT ? QV_OK : status;
}
