/* --inspect and --trace-size. */
#include <quiver/inspector.h>
#include <quiver/quiver.h>

#include "internal_debug.h"
#include "session.h"

#ifdef QV_HAS_NET
#include <quiver/journal.h>

static bool start(session *s) {
    if (!s->options.replay) return !qv_inspect(s->world);
    qv_fault fault;
    if (!s->replay_inspector) s->replay_inspector = qv__inspect_recording(&fault);
    if (!s->replay_inspector) return session_report(s, &fault);
    qv_status status = qv__inspect_replay(s->replay_inspector, s->world);
    s->between_steps = qv__inspect_between_steps;
    return !status || !qv_report(s->world, status, NULL);
}

bool inspector_wants_replay(session *s) {
    return s->replay_inspector && s->has_replayed &&
           qv__inspect_end_of_replay(s->replay_inspector, qv_journal_steps(s->persistence.journal));
}

void inspector_close(session *s) {
    if (s->replay_inspector) qv__close_recording(s->replay_inspector);
}
#else
static bool start(session *s) {
    fputs("quiver: --inspect needs libquiver-net, which this was built without\n", stderr);
    return false;
}

bool inspector_wants_replay(session *s) { return false; }
void inspector_close(session *s) {}
#endif

bool inspector_open(session *s) {
    const run_options *o = &s->options;
    bool is_sized = o->trace_size && (o->inspect || qv_tracing(s->world));
    qv_status status = is_sized ? qv_trace_start(s->world, .capacity = o->trace_size) : QV_OK;
    return status ? !qv_report(s->world, status, "there is no memory for a trace of that size")
                  : !o->inspect || start(s);
}
