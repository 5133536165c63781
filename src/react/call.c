#include "react/call.h"

#include "react/edit.h"
#include "react/guard.h"
#include "react/report.h"

qv_status qv__refuse(qv_world *w) {
    if (w->refusal != QV_MISUSE) return w->refusal;
    return qv__mistake(
        w, "a predicate, patch, copy, computed or error handler may only read the world; "
           "make the change from an observer");
}

aside qv__aside_begin(qv_world *w, qv_status refusal) {
    aside saved = {w->refusal, w->batches, w->origin, w->edits_end, w->on_read};
    if (refusal && w->refusal != QV_MISUSE) w->refusal = refusal;
    w->batches = 0;
    w->on_read = NULL;
    w->depth++;
    w->stirred = true;
    return saved;
}

aside qv__aside_begin_callback(qv_world *w, label name) {
    bool allowed = w->doomed || qv__spend(w, name);
    return qv__aside_begin(w, allowed ? QV_OK : QV_CALLBACK_LIMIT);
}

void qv__aside_end(qv_world *w, aside saved) {
    if (w->batches) qv__close_forgotten_batches(w);
    w->refusal = w->doomed && !saved.refusal ? QV_CLOSED : saved.refusal;
    if (*saved.edits_end) qv__end_edits(w, saved.edits_end);
    w->batches = saved.batches;
    w->origin = saved.origin;
    w->on_read = saved.on_read;
    w->depth--;
}

void qv__release(qv_world *w, qv_release_fn *release, void *user) {
    if (!release) return;
    aside saved = qv__aside_begin_callback(w, (label){.name = "a cleanup"});
    release(w, user);
    qv__aside_end(w, saved);
}

void qv__close_forgotten_batches(qv_world *w) {
    w->depth -= w->batches;
    w->batches = 0;
    if (!w->doomed)
        qv__mistake(w, "a callback began a batch and did not end it; call qv_batch_end");
}

void qv_batch_begin(qv_world *w) {
    qv__enter(w);
    w->batches++;
    w->stirred = true;
}

qv_status qv_batch_end(qv_world *w) {
    if (w->batches == 0) return qv__mistake(w, "qv_batch_end: no batch was begun here");
    w->batches--;
    return qv__end(w, QV_OK);
}

uint64_t qv_set_origin(qv_world *w, uint64_t origin) {
    uint64_t previous = w->origin;
    w->origin = origin;
    if (w->depth == 0) {
        w->inherited_origin = w->root.notice.origin = origin;
    } else {
        w->stirred = true;
    }
    return previous;
}

qv_status qv_last_status(const qv_world *w) { return w->last_status; }
void qv_set_last_status(qv_world *w, qv_status status) { w->last_status = status; }
