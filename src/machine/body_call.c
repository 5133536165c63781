#include "machine/body_call.h"

#include "machine/tracing.h"

static routine_context context_for(qv_machine *m, const body_call *call) {
    return (routine_context){.env = &m->runner->env,
                             .leaves = qv__leaves_of(m, call->part),
                             .machine = m,
                             .entity = m->entity,
                             .now = call->now,
                             .slack = call->slack};
}

void qv__call_body(qv_machine *m, const body_call *call) {
    routine_context t = context_for(m, call);
    m->runner->part = call->part;
    bool is_shown = UNLIKELY(m->runner->is_traced) && call->action != BODY_START &&
                    qv__body_would_notice(m, call);
    trace_span run =
        is_shown ? qv__trace_part(m->runner, m->entity, call->part, QV_BODY_) : (trace_span){0};
    if (call->action == BODY_START) {
        qv__routine_start(&t, &call->part->does.body);
    } else if (call->action == BODY_CANCEL) {
        qv__routine_cancel(&t);
    } else {
        if (call->may_start && qv__routine_is_new(*t.leaves)) {
            qv__routine_resume(&t);
            t = context_for(m, call);
        }
        t.event = call->event;
        t.payload = call->payload;
        qv__routine_resume(&t);
    }
    qv__trace_end(m->runner->env.world, run);
    m->runner->part = NULL;
}

bool qv__body_would_notice(const qv_machine *m, const body_call *call) {
    leaf_node *leaves = *qv__leaves_of(m, call->part);
    if (call->action != BODY_RESUME) return leaves || call->action == BODY_START;
    if (!call->event) return qv__routine_due(leaves) <= call->now;
    return (call->may_start && qv__routine_is_new(leaves)) ||
           qv__routine_awaits(leaves, call->event);
}
