#include "machine/held_calls.h"

#include "executor/call_frame.h"
#include "world/gate.h"

static void withdraw(qv_world *w, void *entry) {
    held_call *held = entry;
    if (held->base.runner && qv__list_is_linked(&held->among_held))
        qv__list_remove(&held->among_held);
}

/* A call on an entity's machine has passed the gate, so a replay will hold and make these too. */
static void keep(qv_world *w, void *entry) {
    const held_call *held = entry;
    runner *r = held->base.runner;
    if (!r || qv__list_empty(&r->held)) return;
    nested_scope outer = qv__scope_begin_callback(w, (label){r->env.name, r->options.site});
    bool was_in_input = held->entity && qv__set_in_input(w, true);
    r->kind->catch_up(r);
    if (held->entity) qv__set_in_input(w, was_in_input);
    qv__scope_end(w, outer);
}

static void free_entry(qv_world *w, void *entry) {
    machine_env env = qv__env_in_world(w, NULL, NULL);
    qv__free_runner_entry(w, entry);
    qv__free_deferred(&env, ((held_call *)entry)->event);
}

static held_call *hold(qv_machine *m) {
    static const log_kind kind = {.undo = withdraw, .keep = keep, .free = free_entry};
    runner *r = m->runner;
    held_call *held = qv__log_for_runner(r, &kind, sizeof *held);
    if (!held) return NULL;
    held->slot = r->kind->id_of ? (uint32_t)r->kind->id_of(m) : 0;
    held->entity = m->entity;
    qv__list_insert_before(&r->held, &held->among_held);
    return held;
}

/* Nobody knows what a routine will wait for next, so once one call is held, all are. */
void qv__hold_body_call(qv_machine *m, const body_call *call) {
    machine_env *env = &m->runner->env;
    if (!qv__has_held_calls(m) && !qv__body_would_notice(m, call)) return;
    qv__note_held_routine(env->world);
    held_call *held = hold(m);
    if (!held) return;
    held->body = *call;
    m->storage[qv__chart_of(m)->held_at] = true;
    if (call->event && qv__defer_event(env, &held->event, call->event, call->payload))
        held->body.payload = held->event->payload;
}

void qv__hold_end(qv_machine *m, struct entity_link *link) {
    held_call *held = hold(m);
    if (held) held->link = link;
}

static uint8_t jump_in(const qv_machine *m, uint32_t lane) {
    return qv__chart_of(m)->lane_count > 1 ? qv__jumps(m)[lane] : *m->jump;
}

/* A routine's jump ends with its state, as it would have done had the routine not waited. */
static void make_body_call(qv_machine *m, const held_call *held) {
    const qv_chart *chart = qv__chart_of(m);
    m->storage[chart->held_at] = false;
    qv__call_body(m, &held->body);
    if (held->body.action == BODY_CANCEL)
        qv__set_jump(m, held->body.part->lane, qv__state_in_byte(chart, held->last_jump));
}

void qv__make_held_calls(runner *r) {
    EACH_IN_LIST(link, &r->held) {
        held_call *held = CONTAINER_OF(link, held_call, among_held);
        if (held->body.part)
            held->last_jump = jump_in(r->kind->begin_held(r, held), held->body.part->lane);
    }
    for (list *link; (link = qv__list_take(&r->held));) {
        held_call *held = CONTAINER_OF(link, held_call, among_held);
        qv_machine *m = r->kind->begin_held(r, held);
        if (held->body.part) make_body_call(m, held);
        r->kind->end_held(m, held);
    }
}
