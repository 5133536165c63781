#include "machine/bodies.h"

#include <quiver/crowd.h>

#include "machine/routine.h"

QV_EVENT(qv_moved, QV_FIELDS(crowd, from, to));

#define EACH_BODY(p, n)                                                                            \
    EACH_PART(p, n)                                                                                \
    if (p->does.body.run)

static leaf_node **leaves_of(const qv_machine *m, const chart_part *p) {
    return (leaf_node **)(void *)(m->storage + p->body_at);
}

static routine_context context_for(qv_machine *m, const chart_state *n, const chart_part *p) {
    m->runner->part = p;
    return (routine_context){.env = &m->runner->env,
                             .leaves = leaves_of(m, p),
                             .machine = m,
                             .entity = m->entity,
                             .now = qv__age_of(m, n),
                             .slack = m->runner->slack};
}

void qv__start_bodies(qv_machine *m, const chart_state *n) {
    EACH_BODY(p, n) {
        routine_context t = context_for(m, n, p);
        qv__routine_start(&t, &p->does.body);
    }
    m->runner->part = NULL;
}

void qv__cancel_bodies(qv_machine *m, const chart_state *n) {
    EACH_BODY(p, n) {
        routine_context t = context_for(m, n, p);
        qv__routine_cancel(&t);
    }
    m->runner->part = NULL;
}

static void resume(qv_machine *m, const chart_state *n, const chart_part *p, const qv_type *event) {
    routine_context t = context_for(m, n, p);
    t.event = event;
    t.payload = m->runner->payload;
    qv__routine_resume(&t);
    m->runner->part = NULL;
}

void qv__resume_body(qv_machine *m, const chart_state *n, const chart_part *p) {
    resume(m, n, p, NULL);
}

void qv__tell_bodies(qv_machine *m, uint64_t moved_lanes) {
    const runner *r = m->runner;
    bool may_start = r->event != qv_type_of(qv_moved) && !qv__keeps_old_time(r->env.world);
    EACH_ACTIVE(n, m) {
        EACH_BODY(p, n) {
            bool starts = may_start && !(moved_lanes & qv__lane_bits(n));
            if (starts && qv__routine_is_new(*leaves_of(m, p))) resume(m, n, p, NULL);
            resume(m, n, p, r->event);
        }
    }
}

micros qv__bodies_due(const qv_machine *m, const chart_state *n) {
    micros due = NEVER;
    EACH_BODY(p, n) due = qv__sooner(due, qv__routine_due(*leaves_of(m, p)));
    return due;
}

bool qv__machine_has_live_body(const qv_machine *m) {
    EACH_ACTIVE(n, m) {
        EACH_BODY(p, n) {
            if (*leaves_of(m, p)) return true;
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
            routine_context t = context_for(m, n, p);
            qv__routine_cancel(&t);
            *leaves_of(m, p) = *leaves_of(old, was);
        }
    }
    m->runner->part = NULL;
}

void qv__machine_give_up_bodies(qv_machine *m, const qv_machine *keeper) {
    if (!m->enabled) return;
    EACH_ACTIVE(n, m) {
        EACH_BODY(p, n) {
            const chart_part *kept = counterpart(keeper, n, p);
            if (!kept || *leaves_of(m, p) != *leaves_of(keeper, kept)) continue;
            qv__routine_replace_user(*leaves_of(m, p), p->does.body.user, kept->does.body.user);
            *leaves_of(m, p) = NULL;
        }
    }
}
