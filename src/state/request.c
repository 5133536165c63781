/* Requests: what qv_set, qv_remove, qv_patch, qv_keep and qv_reenter do to a state. */
#include "executor/call_frame.h"
#include "executor/limits.h"
#include "executor/task_stack.h"
#include "state/entity_states.h"
#include "world/gate.h"

static qv_status reserve(qv_world *w, type_record *r, qv_entity e, bool removing) {
    qv_status status = qv__state_for(w, r->type, "a state request", &r);
    if (status) return status;
    if (qv__rule(r)->from.compute)
        return qv__mistake(w, "%s is computed; change its sources instead", r->name);
    if (removing && r->traits & TRAIT_DERIVED)
        return qv__mistake(w, "%s is a sub-state, and goes when its parent changes", r->name);
    status = qv__hold_state(w, e, r);
    if (status || !qv__is_logging(w)) return status;
    entity_states *es = qv__entity_states(w, e);
    return qv__log_requests(w, es, qv__find_state(es, r), false) ? QV_OK : QV_NO_MEMORY;
}

static state *ask_for_transition(qv_world *w, const type_record *r, qv_entity e) {
    entity_states *es = qv__entity_states(w, e);
    state *st = qv__find_state(es, r);
    if (!st->asked.link) qv__chain_push(&es->asked, &st->asked);
    st->asked_by = qv__running_callback(w);
    qv__schedule_transition(w, es);
    return st;
}

static void submit(qv_world *w, task *request) {
    state *st = ask_for_transition(w, request->record, request->notice.entity);
    qv__task_list_append(&st->requests, request);
}

const void *qv_state_ops_(void) {
    static const state_ops ops = {reserve, submit, qv__exit_all, qv__find_scope};
    return &ops;
}

static qv_status begin_request(qv_world *w, qv_entity e, const qv_type *type, const char *call,
                               const char *site, type_record **r) {
    qv_status status = qv__begin_at(w, site);
    if (!status) status = qv__state_for(w, type, call, r);
    if (!status) status = qv__check_mirror(w, "change", type);
    if (status) return status;
    return qv__entity_writable(qv__entities(w), e) ? reserve(w, *r, e, false) : QV_GONE;
}

/* In a callback, another request may yet bring the state about. */
static qv_status require_present(const qv_world *w, const type_record *r, qv_entity e) {
    return qv__depth(w) > 1 || qv__stored(w, r, qv__slot(e)) ? QV_OK : QV_ABSENT;
}

qv_status qv_patch_at_(qv_world *w, qv_entity e, const qv_type *type, qv_patch_fn *patch,
                       void *user, const char *site) {
    if (!patch) return qv__report_at(w, site, QV_MISUSE, "qv_patch: the function is NULL");
    type_record *r;
    qv_status status = begin_request(w, e, type, "qv_patch", site, &r);
    if (!status) status = require_present(w, r, e);
    if (!status && !qv__is_unrecorded(w, type))
        status = qv__admit_unrecordable(w, "a patch", "use qv_set, or patch from a rule");
    task *request = status ? NULL : qv__task_create(w, r, QV_CHANGE, e);
    if (!status && !request) status = qv__arena_failure(w);
    if (request) {
        request->as.patch.run = patch;
        request->as.patch.user = user;
        submit(w, request);
    }
    return qv__end(w, status);
}

qv_status qv_patch_value(qv_world *w, qv_entity e, const qv_type *type, qv_patch_fn *patch,
                         void *user) {
    return qv_patch_at_(w, e, type, patch, user, NULL);
}

qv_status qv_keep_at_(qv_world *w, qv_entity e, const qv_type *type, const char *site) {
    type_record *r;
    qv_status status = begin_request(w, e, type, "qv_keep", site, &r);
    if (!status) status = qv__admit(w, QV_INPUT_KEEP, .entity = e, .component.type = type);
    entity_states *es = status ? NULL : qv__entity_states(w, e);
    if (es && !qv__log_requests(w, es, qv__find_state(es, r), true)) status = QV_NO_MEMORY;
    if (!status) qv__state_drop_requests(w, qv__find_state(es, r));
    return qv__end(w, status);
}

qv_status qv_keep_value(qv_world *w, qv_entity e, const qv_type *type) {
    return qv_keep_at_(w, e, type, NULL);
}

qv_status qv_reenter_at_(qv_world *w, qv_entity e, const qv_type *type, const char *site) {
    type_record *r;
    qv_status status = begin_request(w, e, type, "qv_reenter", site, &r);
    if (!status) status = require_present(w, r, e);
    if (!status) status = qv__admit(w, QV_INPUT_REENTER, .entity = e, .component.type = type);
    if (!status) ask_for_transition(w, r, e)->wants_reentry = true;
    return qv__end(w, status);
}

qv_status qv_reenter_value(qv_world *w, qv_entity e, const qv_type *type) {
    return qv_reenter_at_(w, e, type, NULL);
}

bool qv__any_state_request(qv_world *w, qv_entity e, const qv_type *type, request_test *test,
                           void *user) {
    const type_record *r = qv__known(w, type);
    const state *st = r && qv__rule(r) ? qv__find_state(qv__entity_states(w, e), r) : NULL;
    for (const task *t = st ? st->requests.first : NULL; t; t = t->next) {
        const void *value = t->notice.kind == QV_ADD ? t->notice.after : NULL;
        if (!test || test(value, t->notice.kind == QV_CHANGE ? t->as.patch.user : NULL, user))
            return true;
    }
    return false;
}
