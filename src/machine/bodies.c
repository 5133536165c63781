#include "machine/bodies.h"

#include <quiver/crowd.h>

#include "machine/held_calls.h"

QV_EVENT(qv_moved, QV_FIELDS(crowd, from, to));

#define EACH_BODY(p, n)                                                                            \
    EACH_PART(p, n)                                                                                \
    if (p->does.body.run)

static body_call call_for(const qv_machine *m, const chart_state *n, const chart_part *p,
                          body_action action) {
    return (body_call){
        .action = action, .part = p, .now = qv__age_of(m, n), .slack = m->runner->slack};
}

static void make_or_hold(qv_machine *m, body_call call) {
    if (UNLIKELY(m->runner->log_depth)) {
        qv__hold_body_call(m, &call);
    } else {
        qv__call_body(m, &call);
    }
}

void qv__start_bodies(qv_machine *m, const chart_state *n) {
    EACH_BODY(p, n) make_or_hold(m, call_for(m, n, p, BODY_START));
}

void qv__cancel_bodies(qv_machine *m, const chart_state *n) {
    EACH_BODY(p, n) make_or_hold(m, call_for(m, n, p, BODY_CANCEL));
}

void qv__resume_body(qv_machine *m, const chart_state *n, const chart_part *p) {
    make_or_hold(m, call_for(m, n, p, BODY_RESUME));
}

void qv__tell_bodies(qv_machine *m, uint64_t moved_lanes) {
    const runner *r = m->runner;
    bool may_start = r->event != qv_type_of(qv_moved) && !qv__keeps_old_time(r->env.world);
    EACH_ACTIVE(n, m) {
        EACH_BODY(p, n) {
            body_call call = call_for(m, n, p, BODY_RESUME);
            call.event = r->event;
            call.payload = r->payload;
            call.may_start = may_start && !(moved_lanes & qv__lane_bits(n));
            make_or_hold(m, call);
        }
    }
}

micros qv__bodies_due(const qv_machine *m, const chart_state *n) {
    micros due = NEVER;
    EACH_BODY(p, n) {
        due = qv__has_held_calls(m) ? 0 : qv__sooner(due, qv__routine_due(*qv__leaves_of(m, p)));
    }
    return due;
}

bool qv__machine_has_live_body(const qv_machine *m) {
    EACH_ACTIVE(n, m) {
        EACH_BODY(p, n) {
            if (*qv__leaves_of(m, p) || qv__has_held_calls(m)) return true;
        }
    }
    return false;
}

void qv__machine_end_bodies(qv_machine *m) { EACH_ACTIVE(n, m) qv__cancel_bodies(m, n); }

/* The same part of the other machine's state of that name, if that is active and has a body. */
static const chart_part *counterpart(const qv_machine *other, const chart_state *n,
                                     const chart_part *p) {
    const chart_state *same = qv__chart_counterpart(qv__chart_of(other), n);
    if (!same || !qv__is_active(other, same)) return NULL;
    size_t index = (size_t)(p - n->parts);
    return index < same->part_count && same->parts[index].does.body.run ? &same->parts[index]
                                                                        : NULL;
}

void qv__machine_share_bodies(qv_machine *m, const qv_machine *old,
                              bool (*same)(const void *user, const void *old_user)) {
    if (!m->enabled) return;
    EACH_ACTIVE(n, m) {
        EACH_BODY(p, n) {
            const chart_part *was = counterpart(old, n, p);
            if (!was || !same(p->does.body.user, was->does.body.user)) continue;
            make_or_hold(m, call_for(m, n, p, BODY_CANCEL));
            *qv__leaves_of(m, p) = *qv__leaves_of(old, was);
        }
    }
}

void qv__machine_give_up_bodies(qv_machine *m, const qv_machine *keeper) {
    if (!m->enabled) return;
    EACH_ACTIVE(n, m) {
        EACH_BODY(p, n) {
            const chart_part *kept = counterpart(keeper, n, p);
            if (!kept || *qv__leaves_of(m, p) != *qv__leaves_of(keeper, kept)) continue;
            qv__routine_replace_user(*qv__leaves_of(m, p), p->does.body.user, kept->does.body.user);
            *qv__leaves_of(m, p) = NULL;
        }
    }
}
