/* Telling a trace's followers what is recorded, and counting the costs of callbacks for them. */
#include "trace/followers.h"

#include "executor/call_frame.h"

#define EACH_FOLLOWER(f, r)                                                                        \
    for (trace_follower *f = (trace_follower *)(void *)(r)->followers; f;                          \
         f = (trace_follower *)(void *)f->link.next)

void qv__follow_trace(qv_world *w, trace_follower *f) {
    qv__chain_push(&qv__recorder(w)->followers, &f->link);
}

static sighting_kind kind_seen(const trace_event *s) {
    switch (s->kind) {
    case TRACED_QUIET: return s->after ? SAW_WRITE : SAW_OTHER;
    case TRACED_SIGNAL: return SAW_SIGNAL;
    case TRACED_MACHINE: return SAW_MOVE;
    case TRACED_TROUBLE: return SAW_TROUBLE;
    case TRACED_ERROR: return SAW_ERROR;
    case QV_DYING: return SAW_DEATH;
    default: return KIND_BIT(s->kind) & (WRITE_KINDS | LINK_KINDS) ? SAW_WRITE : SAW_OTHER;
    }
}

void qv__tell_followers(qv_world *w, const trace_event *s, uint64_t id) {
    sighting seen = {.kind = kind_seen(s),
                     .id = id,
                     .signal = s->kind == TRACED_SIGNAL ? s->target : 0,
                     .entity = s->entity,
                     .type = s->record ? s->record->type : NULL,
                     .name = s->label.name,
                     .before = s->before,
                     .after = s->after};
    EACH_FOLLOWER(f, qv__recorder(w)) {
        if (f->sees(f, &seen) && qv__depth(w)) qv__needs_cleanup(w);
    }
}

void qv__tell_followers_of_drop(const recorder *r, uint64_t first) {
    EACH_FOLLOWER(f, r) f->drops(f, first);
}

/* The call that has come to rest has yet to return, and its caller may ask for its status. */
void qv__let_followers_rest(qv_world *w, rest_point point) {
    qv_status status = qv_last_status(w);
    if (qv__is_closing(w) || qv__depth(w)) return;
    EACH_FOLLOWER(f, qv__recorder(w)) {
        if (f->rests(f, point == AFTER_TICK)) break;
    }
    qv__set_last_status(w, status);
}

void qv__count_cost(recorder *r, const trace_record *run) {
    if (!run->callback) return;
    run_costs *c = &r->callbacks.known[run->callback].costs[run->kind - TRACED_OBSERVER];
    c->runs++;
    c->total += run->values[0];
    if (c->longest < run->values[0]) c->longest = run->values[0];
}

void qv__reset_costs(qv_world *w) {
    const recorder *r = qv__recorder(w);
    for (uint32_t i = 1; r && i <= r->callbacks.count; i++)
        memset(r->callbacks.known[i].costs, 0, sizeof r->callbacks.known[i].costs);
}
