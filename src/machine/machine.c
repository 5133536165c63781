/* The public calls on a qv_machine, which may be a single machine or a crowd's member. */
#include <quiver/crowd.h>
#include <quiver/entity.h>

#include "executor/call_frame.h"
#include "machine/bodies.h"
#include "machine/interpreter.h"
#include "machine/logged_machines.h"
#include "machine/readers.h"
#include "machine/routine.h"
#include "machine/selection.h"
#include "world/deferred_writes.h"

static qv_status ask(qv_machine *m, machine_call *c) {
    return m && !m->ended ? m->runner->kind->ask(m, c) : QV_STALE;
}

static qv_status ask_to(qv_machine *m, call_kind what) {
    return ask(m, &(machine_call){.kind = what});
}

static qv_status ask_about(qv_machine *m, call_kind what, const char *state, const char *site) {
    if (!m || m->ended) return QV_STALE;
    machine_call c = {.kind = what, .state = qv__runner_find_state(m->runner, site, state)};
    if (!c.state) return QV_MISUSE;

    /* Its own jump only names a successor, so it need not wait. */
    if (what != CALL_JUMP || m->runner->running != m) return ask(m, &c);
    if (!qv__log_direct_change(m)) return QV_NO_MEMORY;
    qv__machine_perform(m, &c);
    return QV_OK;
}

qv_status qv_machine_change(qv_machine *m, const char *state) {
    return ask_about(m, CALL_CHANGE, state, NULL);
}

qv_status qv_machine_force(qv_machine *m, const char *state) {
    return ask_about(m, CALL_FORCE, state, NULL);
}

qv_status qv_machine_jump(qv_machine *m, const char *state) {
    return ask_about(m, CALL_JUMP, state, NULL);
}

qv_status qv_routine_jump(qv_routine *routine, const char *state) {
    qv_status status = qv_routine_yield(routine);
    if (status != QV_OK) return status;
    routine_context *t = qv__routine_context(routine);
    if (t->machine) return ask_about(t->machine, CALL_JUMP, state, t->site);
    return qv__env_mistake(t->env, t->site, "only a state's body can jump");
}

qv_status qv_machine_update(qv_machine *m, double dt) {
    qv_status status = m ? qv__runner_check_dt(m->runner, dt) : QV_STALE;
    return status == QV_OK ? ask(m, &(machine_call){.kind = CALL_UPDATE, .dt = dt}) : status;
}

qv_status qv_machine_send_at_(qv_machine *m, const qv_type *event, const void *payload,
                              const char *site) {
    if (!m) return QV_STALE;
    if (UNLIKELY(!event || event->role != QV_ROLE_EVENT || !payload || event->copy)) {
        qv_status status = qv__runner_check_send(m->runner, site, event, payload);
        if (status != QV_OK) return status;
    }
    return ask(m, &(machine_call){.kind = CALL_SEND, .event = event, .payload = payload});
}

qv_status qv_machine_send_value(qv_machine *m, const qv_type *event, const void *payload) {
    return qv_machine_send_at_(m, event, payload, NULL);
}

qv_status qv_machine_raise_at_(qv_machine *m, const qv_type *event, const void *payload,
                               const char *site) {
    if (!m || m->ended) return QV_STALE;
    runner *r = m->runner;
    if (r->running != m || !(r->microstep || r->event))
        return qv_machine_send_at_(m, event, payload, site);
    qv_status status = qv__runner_check_send(r, site, event, payload);
    if (status != QV_OK) return status;
    if (!qv__log_direct_change(m)) return QV_NO_MEMORY;
    return qv__queue_call(&r->raised, &r->env,
                          &(machine_call){.kind = CALL_SEND, .event = event, .payload = payload});
}

qv_status qv_machine_raise_value(qv_machine *m, const qv_type *event, const void *payload) {
    return qv_machine_raise_at_(m, event, payload, NULL);
}

static qv_status require_history(const qv_machine *m, const char *what) {
    if (!m || m->ended || m->runner->history_limit) return QV_OK;
    return qv__env_mistake(&m->runner->env, NULL,
                           "its members keep no earlier states; give it a .history for %s", what);
}

qv_status qv_machine_back(qv_machine *m) {
    return require_history(m, "qv_machine_back") ? QV_MISUSE : ask_to(m, CALL_BACK);
}

qv_status qv_machine_destroy(qv_machine *m) { return ask_to(m, CALL_END); }
qv_status qv_machine_pause(qv_machine *m) { return ask_to(m, CALL_PAUSE); }
qv_status qv_machine_resume(qv_machine *m) { return ask_to(m, CALL_RESUME); }
qv_status qv_machine_restart(qv_machine *m) { return ask_to(m, CALL_RESTART); }
qv_status qv_machine_clear_history(qv_machine *m) { return ask_to(m, CALL_CLEAR_HISTORY); }
qv_status qv_machine_enable(qv_machine *m) { return ask_to(m, CALL_ENABLE); }
qv_status qv_machine_disable(qv_machine *m) { return ask_to(m, CALL_DISABLE); }

/* A computed may outlast the callback that ran it, so it sees a microstep whole, and no region as
 * its own. */
static bool seems_active(const qv_machine *m, const chart_state *n) {
    return qv__is_read_tracked(m) ? qv__is_active(m, n) : qv__has_entered(m, n);
}

static const chart_state *innermost(const qv_machine *m, const chart_state *leaf) {
    const chart_state *n = leaf;
    while (n && !seems_active(m, n)) n = n->parent;
    return n;
}

static const chart_state *current(const qv_machine *m) {
    if (!m || m->ended) return NULL;
    qv__note_machine_read(m);
    bool is_own = m->runner->running == m && !qv__is_read_tracked(m);
    const chart_state *leaf = qv__leaf_in(m, is_own ? qv__lane_in_use(m->runner) : 0);
    return innermost(m, leaf ? leaf : m->state);
}

const char *qv_machine_current(const qv_machine *m) {
    const chart_state *n = current(m);
    return n ? n->name : NULL;
}

const char *qv_machine_previous(const qv_machine *m) {
    if (m && !m->has_moved) require_history(m, "qv_machine_previous");
    if (m) qv__note_machine_read(m);
    return m && m->previous ? m->previous->name : NULL;
}

int qv_machine_state(const qv_machine *m) {
    const chart_state *n = current(m);
    return n ? n->index : QV_NO_STATE;
}

bool qv_machine_in(const qv_machine *m, const char *state) {
    const chart_state *n = m ? qv__runner_find_state(m->runner, NULL, state) : NULL;
    if (n) qv__note_machine_read(m);
    return n && seems_active(m, n);
}

const char *qv_machine_active(const qv_machine *m, size_t region) {
    if (!m || m->ended) return NULL;
    qv__note_machine_read(m);
    const chart_state *last = NULL;
    for (uint32_t lane = 0; lane < qv__chart_of(m)->lane_count; lane++) {
        const chart_state *n = innermost(m, qv__leaf_in(m, lane));
        if (!n || (last && qv__state_within(last, n))) continue;
        if (region-- == 0) return n->name;
        last = n;
    }
    return NULL;
}

bool qv_machine_running(const qv_machine *m) {
    if (m) qv__note_machine_read(m);
    if (!m || !m->enabled || qv__has_halted(m)) return false;
    bool has_body = false;
    EACH_ACTIVE(n, m) {
        if (n->updates) return true;
        EACH_PART(p, n) has_body |= p->does.body.run != NULL;
    }
    return !has_body || qv__machine_has_live_body(m);
}

bool qv_machine_paused(const qv_machine *m) {
    if (m) qv__note_machine_read(m);
    return m && m->paused;
}

double qv_machine_time(const qv_machine *m) {
    if (!m) return 0;
    const runner_kind *kind = m->runner->kind;
    micros uncounted = kind->uncounted_time ? kind->uncounted_time(m) : 0;
    return qv__micros_to_seconds(qv__age_of(m, current(m)) + uncounted);
}

double qv_machine_dt(const qv_machine *m) { return m ? m->runner->dt : 0; }
uint64_t qv_machine_capped(const qv_machine *m) { return m ? m->runner->capped : 0; }

/* The caller may write there, and a member's is the crowd's own. */
void *qv_machine_data(const qv_machine *m) {
    if (!m || (m->runner->kind->id_of && !qv__log_direct_change((qv_machine *)m))) return NULL;
    return m->data;
}

qv_entity qv_machine_entity(const qv_machine *m) { return m ? m->entity : QV_NONE; }

const qv_chart *qv_machine_chart(const qv_machine *m) {
    return m ? m->runner->options.chart : NULL;
}

qv_world *qv_machine_world(const qv_machine *m) { return m ? m->runner->env.world : NULL; }

const void *qv_machine_shared(const qv_machine *m) { return m ? m->runner->options.shared : NULL; }

void *qv_machine_state_data(const qv_machine *m) {
    const chart_part *p = m ? m->runner->part : NULL;
    if (!p || !p->does.data_size || !qv__log_direct_change((qv_machine *)m)) return NULL;
    return m->storage + p->data_at;
}

const void *qv_machine_event_value(const qv_machine *m, const qv_type *event) {
    return m && event && m->runner->event == event ? m->runner->payload : NULL;
}

const qv_type *qv_machine_event_type(const qv_machine *m) { return m ? m->runner->event : NULL; }

qv_timing qv_machine_timing(const qv_machine *m, const char *state) {
    return m ? qv__runner_timing(m->runner, state) : (qv_timing){0};
}

qv_machine *qv_members_machine(const qv_members *members, size_t i) {
    const member_batch *b = CONTAINER_OF(members, member_batch, members);
    return i < members->count ? b->runner->kind->batch_member(b->runner, b->first_row + (uint32_t)i)
                              : NULL;
}

/* A member's entity is alive, so its id need not be checked. */
static qv_status find_components(const qv_members *members, const qv_type *type, bool edits,
                                 char *out) {
    const machine_env *env = &CONTAINER_OF(members, member_batch, members)->runner->env;
    const char *call = edits ? "qv_members_edit" : "qv_members_get";
    type_record *r = NULL;
    qv_status status = members->entities
                           ? qv__record_for(env->world, type, TRAIT_NO_COMPONENT, call, &r)
                           : qv__env_mistake(env, NULL, "%s is for a crowd with a .world", call);
    bool is_plain = !status && !edits && !qv__follows_reads(env->world);
    for (size_t i = 0; i < members->count; i++) {
        qv_entity e = status || !members->entities ? QV_NONE : members->entities[i];
        const void *value = !e         ? NULL
                            : is_plain ? qv__visible(env->world, r, qv__slot(e))
                            : edits    ? qv_edit_value(env->world, e, type, QV_EDIT_TRY)
                                       : qv_get_value(env->world, e, type);
        memcpy(out + i * sizeof value, (const void *)&value, sizeof value);
    }
    return status;
}

qv_status qv_members_get_values(const qv_members *members, const qv_type *type, void *out) {
    return find_components(members, type, false, out);
}

qv_status qv_members_edit_values(const qv_members *members, const qv_type *type, void *out) {
    return find_components(members, type, true, out);
}

qv_status qv_members_jump_checked(const qv_members *members, size_t i, int state) {
    const machine_env *env = &CONTAINER_OF(members, member_batch, members)->runner->env;
    if (i >= members->count)
        return qv__env_mistake(env, NULL, "member %zu of %zu cannot jump", i, members->count);
    if (state < 0 || state >= members->state_count_)
        return qv__env_mistake(env, NULL, "there is no state %d to jump to", state);
    members->jumps_[i] = (uint8_t)(state + 1);
    return QV_OK;
}
