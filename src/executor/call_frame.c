#include "executor/call_frame.h"

#include "executor/error_report.h"
#include "executor/tracer.h"
#include "internal.h"

qv_status qv__refuse(qv_world *w) {
    if (qv__refusal(w) == IN_MIRROR) return QV_OK;
    if (qv__refusal(w) != QV_MISUSE) return qv__refusal(w);
    return qv__mistake(
        w, "a predicate, patch, copy, computed or error handler may only read the world; "
           "make the change from an observer");
}

/* A call that the library makes within the program's keeps that one's place. An error handler's
 * call, which is refused, may be in no tree. */
void qv__note_place(qv_world *w, const char *site) {
    executor *x = qv__executor(w);
    if (!qv__needs_place(w) || !qv__depth(w) || qv__refusal(w) == QV_MISUSE) return;
    if (qv__site_has_place(site)) {
        x->reason = x->tracer->place(w, site);
    } else if (!site && qv__depth_without_batches(w) <= 1) {
        x->reason = x->bottom.reason;
    }
    x->pending |= PENDING_CONTEXT; /* so that the tree's end forgets it */
}

qv_status qv__check_call(qv_world *w, const char *site) {
    if (qv__needs_place(w)) qv__note_place(w, site);
    return qv__refusal(w) ? qv__refuse(w) : QV_OK;
}

qv_status qv__refuse_mirror(qv_world *w, const char *doing, const qv_type *type) {
    if (type && type->transient) return QV_OK;
    if (!type) {
        return qv__mistake(w,
                           "a mirror cannot %s, as a load would do that again; use an ordinary "
                           "observer, or a timer or a routine that the mirror starts",
                           doing);
    }
    return qv__mistake(w,
                       "a mirror cannot %s %s, which is saved; make the type transient, or use "
                       "an ordinary observer",
                       doing, type->name);
}

void qv__release(qv_world *w, qv_release_fn *release, void *user) {
    if (!release) return;
    nested_scope outer = qv__scope_begin_callback(w, (label){.name = "a cleanup"});
    release(w, user);
    qv__scope_end(w, outer);
}

void qv__close_forgotten_batches(qv_world *w) {
    executor *x = qv__executor(w);
    x->depth -= x->batches;
    x->batches = 0;
    if (!x->closing)
        qv__mistake(w, "a callback began a batch and did not end it; call qv_batch_end");
}

void qv_batch_begin(qv_world *w) {
    qv__enter(w);
    qv__executor(w)->batches++;
    qv__executor(w)->pending |= PENDING_CONTEXT;
}

qv_status qv_batch_end(qv_world *w) {
    executor *x = qv__executor(w);
    if (x->batches == 0) return qv__mistake(w, "qv_batch_end: no batch was begun here");
    if (UNLIKELY(x->is_gated) && x->depth == 1) x->ops->end_batch(w);
    x->batches--;
    return qv__end(w, QV_OK);
}

uint64_t qv_set_origin(qv_world *w, uint64_t origin) {
    executor *x = qv__executor(w);
    uint64_t previous = x->origin;
    x->origin = origin;
    if (x->depth == 0) {
        x->bottom.notice.origin = origin;
    } else {
        x->pending |= PENDING_CONTEXT;
    }
    return previous;
}

uint64_t qv__current_tree(const qv_world *w) { return qv__depth(w) ? qv__tree(w) : 0; }

qv_status qv_last_status(const qv_world *w) { return qv__executor(w)->last_status; }
void qv__record_status(qv_world *w, qv_status status) { qv__set_last_status(w, status); }

void qv_world_destroy(qv_world *w) {
    if (!w || qv__is_closing(w)) return;
    if (qv__executor(w)->is_inherited && qv__executor(w)->is_inherited(w)) return;
    qv_status status = qv__begin_ending(w);
    if (!status) {
        qv__item_changed(qv__store(w), ITEM_WORLD_END, NULL, 0);
        qv__executor(w)->closing = true;
        qv__executor(w)->refusal = QV_CLOSED;
        qv__guard_exhaust(w);
    }
    qv__end(w, status);
}

qv_status qv__world_unpin(qv_world *w) {
    executor *x = qv__executor(w);
    x->pins--;
    if (!x->closing) return QV_OK;
    if (x->pins == 0 && x->awaits_unpin) {
        x->awaits_unpin = false;
        x->ops->close(w);
    }
    return QV_CLOSED;
}
