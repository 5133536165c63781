/* Requests: what qv_set, qv_remove, qv_patch, qv_keep and qv_reenter do to a state. */
#include "react/agenda.h"
#include "react/call.h"
#include "react/guard.h"
#include "state/board.h"

static qv_status reserve(qv_world *w, subject *s, qv_entity e, bool removing) {
    qv_status status = qv__state_subject(w, s->type, "a state request", &s);
    if (status) return status;
    if (qv__rule(s)->from.compute)
        return qv__mistake(w, "%s is computed; change its sources instead", s->name);
    if (removing && s->traits & TRAIT_DERIVED) {
        return qv__mistake(w, "%s is a sub-state, and goes when its parent changes", s->name);
    }
    board *b = qv__board_of(w, e);
    if (!b) b = qv__board_create(w, e);
    return b && qv__board_ensure(w, b, s) ? QV_OK : QV_NO_MEMORY;
}

static state *ask_for_transition(qv_world *w, const subject *s, qv_entity e) {
    board *b = qv__board_of(w, e);
    state *st = qv__board_find(b, s);
    st->asked_by = qv__culprit(w);
    qv__board_schedule(w, b);
    return st;
}

static void submit(qv_world *w, task *request) {
    state *st = ask_for_transition(w, request->subject, request->notice.entity);
    qv__ring_append(&st->requests, &request->step.link);
}

const gate qv__state_gate = {reserve, submit, qv__exit_all, qv__find_scope};

static qv_status begin_request(qv_world *w, qv_entity e, const qv_type *type, const char *call,
                               subject **s) {
    qv_status status = qv__begin(w);
    if (!status) status = qv__state_subject(w, type, call, s);
    if (status) return status;
    return qv__entity_writable(qv__entities(w), e) ? reserve(w, *s, e, false) : QV_GONE;
}

qv_status qv_patch_value(qv_world *w, qv_entity e, const qv_type *type, qv_patch_fn *patch,
                         void *user) {
    if (!patch) return qv__mistake(w, "qv_patch: the function is NULL");
    subject *s;
    task *request;
    qv_status status = begin_request(w, e, type, "qv_patch", &s);
    if (!status) status = qv__task_create(w, QV_CHANGE, s, e, 0, &request);
    if (!status) {
        request->as.patch.run = patch;
        request->as.patch.user = user;
        submit(w, request);
    }
    return qv__end(w, status);
}

qv_status qv_keep_value(qv_world *w, qv_entity e, const qv_type *type) {
    subject *s;
    qv_status status = begin_request(w, e, type, "qv_keep", &s);
    if (!status) qv__state_drop_requests(w, qv__board_find(qv__board_of(w, e), s));
    return qv__end(w, status);
}

qv_status qv_reenter_value(qv_world *w, qv_entity e, const qv_type *type) {
    subject *s;
    qv_status status = begin_request(w, e, type, "qv_reenter", &s);
    if (!status) ask_for_transition(w, s, e)->wants_reentry = true;
    return qv__end(w, status);
}
