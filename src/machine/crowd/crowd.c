#include "machine/crowd/crowd.h"

#include <quiver/entity.h>

#include "executor/call_frame.h"
#include "internal_trial.h"
#include "machine/crowd/logged_members.h"
#include "machine/readers.h"
#include "store/disabling.h"
#include "world/owners.h"

static qv_crowd *crowd_of(runner *r) { return CONTAINER_OF(r, qv_crowd, runner); }

static uint64_t id_of(const qv_crowd *c, const qv_machine *m) {
    if (m == &c->view) return c->viewed;
    return qv__members_id(&c->table, qv__slot_of_row(&c->table, m->row));
}

static uint32_t bucket_for(qv_crowd *c, const qv_machine *m) {
    micros wake = m->state->wake;
    if (c->table.wake_at != SIZE_MAX) {
        wake = qv__machine_wake_age(m);
        memcpy(m->storage + c->table.wake_at, &wake, sizeof wake);
        if (UNLIKELY(c->runner.log_depth) && m->state->has_bodies && qv__has_held_calls(m))
            qv__crowd_hear_all(c);
    }
    bool runs = !m->paused && !m->is_held,
         awake = runs && ((wake <= m->age && !m->sleeps_on) || *m->jump);
    c->stepper.is_wanted |= awake || (runs && wake < NEVER);
    return awake ? qv__awake_bucket(m->state) : qv__asleep_bucket(m->state);
}

void qv__crowd_store(qv_crowd *c) {
    qv_machine *m = &c->cursor;
    member_table *t = &c->table;
    member_fields at = qv__member_at(t, m->row);
    c->runner.running = NULL;
    qv__note_member(c, m->entity);

    history *past = qv__history_of(m);
    if (past && m->previous) past->previous = (uint8_t)(m->previous->index + 1);
    if (UNLIKELY(m->is_held)) qv__link_of(c, m->entity)->paused = m->paused;
    qv__member_set_age(t, at.stamp, m->age, m->paused || m->is_held);
    if (!m->enabled) at.stamp->time_low = m->state->index;

    uint32_t to = m->enabled ? bucket_for(c, m) : DISABLED;
    if (to != at.bucket) {
        qv__members_move(t, m->row, to);
    } else if (t->buckets[to].asleep) {
        qv__members_note_sleeper(t, m->row);
    }
}

/* One that has yet to start is not stored, as that would take it from among the arrivals. */
void qv__crowd_take_switches(qv_crowd *c) {
    while (c->binding.switched) {
        entity_link *link = CONTAINER_OF(c->binding.switched, entity_link, switched);
        uint32_t row = qv__members_find(&c->table, link->member.id);
        if (!qv__log_link_lists(c->runner.env.world, link)) return;
        if (row != NO_MEMBER && !qv__may_change_row(c, row)) return;
        qv__chain_remove(&link->switched);
        if (row == NO_MEMBER) continue;
        qv_machine *m = qv__crowd_select(c, row);
        link->is_held = m->is_held =
            qv__is_disabled(qv__store(c->runner.env.world), qv__slot(m->entity));
        member_fields at = qv__member_at(&c->table, row);
        if (at.bucket == ARRIVING) qv__member_set_age(&c->table, at.stamp, 0, link->is_held);
        if (at.bucket != ARRIVING) qv__crowd_store(c);
        if (m->enabled && m->state->has_bodies && !m->is_held) qv__crowd_hear_all(c);
        c->runner.running = NULL;
    }
}

void qv__crowd_open(qv_crowd *c) {
    runner *r = &c->runner;
    qv__runner_open(r);
    if (!r->env.world || (UNLIKELY(r->log_depth) && !qv__log_crowd(c))) return;
    if (c->stepper.rate > 0) qv__crowd_follow_clock(c, true);
    if (UNLIKELY(!qv__list_empty(&r->held)) && !r->log_depth) {
        qv__make_held_calls(r);
        qv__crowd_drain(c);
    }
    if (UNLIKELY(c->binding.switched)) qv__crowd_take_switches(c);
}

static void erase_member(qv_crowd *c, uint32_t row, qv_entity e) {
    entity_link *link = e ? qv__link_of(c, e) : NULL;
    qv__tell_entitys_readers(&c->runner, e);
    if (link) {
        qv__note_member(c, e);
        qv__stop_watching_death(c, e);
        qv__map_remove(&c->binding.links, (map_key){1, e});
    }
    qv__free_member(c, row, link);
}

static void remove_member(qv_crowd *c, uint32_t row) {
    qv_machine *m = qv__crowd_select(c, row);
    qv__machine_perform(m, &(machine_call){.kind = CALL_END});
    if (c->runner.log_depth) {
        qv__hide_member(c);
        return;
    }
    c->runner.running = NULL;
    erase_member(c, row, m->entity);
}

static bool has_transition_on(transition_list some, const qv_type *event) {
    EACH_TRANSITION(e, some) {
        if (e->event == event || e->on_any_event) return true;
    }
    return false;
}

static bool may_hear(const qv_chart *chart, const chart_state *leaf, const qv_type *event) {
    if (leaf->has_bodies || leaf->polls) return true;
    for (const chart_state *n = leaf; n; n = n->parent) {
        if (has_transition_on(n->outgoing.on_event, event)) return true;
    }
    for (uint32_t i = 0; leaf->outermost_parallel && i < chart->state_count; i++) {
        const chart_state *n = &chart->states[i];
        if (has_transition_on(n->outgoing.on_event, event) &&
            qv__in_different_regions(chart, leaf, n))
            return true;
    }
    return has_transition_on(chart->any.on_event, event);
}

static void send_to_bucket(qv_crowd *c, uint32_t b, const qv_type *event, const void *payload) {
    EACH_MARKED(s, &c->table, b) {
        for (uint32_t i = s.count; i-- > 0;) {
            uint32_t row = s.page << c->table.shift | i;
            if (!qv__may_change_row(c, row)) return;
            qv__machine_send(qv__crowd_select(c, row), event, payload);
            qv__crowd_store(c);
        }
    }
}

static void send_to_all(qv_crowd *c, const qv_type *event, const void *payload) {
    bool is_awaited = !c->runner.env.listener.id || qv__env_hears(&c->runner.env, event) ||
                      c->runner.options.chart->hears_any_event;
    qv__members_mark(&c->table);
    EACH_STATE(n, c->runner.options.chart) {
        if (!may_hear(c->runner.options.chart, n, event)) continue;
        send_to_bucket(c, qv__awake_bucket(n), event, payload);
        if (is_awaited) send_to_bucket(c, qv__asleep_bucket(n), event, payload);
    }
}

static NOINLINE bool log_call(qv_crowd *c, uint32_t row, call_kind kind) {
    bool is_logged = kind == CALL_START
                         ? qv__log_arrival(c, row, *qv__member_at(&c->table, row).entity, true)
                         : qv__log_member(c, row);
    c->binding.following &= is_logged;
    return is_logged;
}

static void perform(void *target, const machine_call *asked) {
    qv_crowd *c = target;
    if (UNLIKELY(c->binding.switched)) qv__crowd_take_switches(c);
    if (!asked->member) {
        send_to_all(c, asked->event, asked->payload);
        return;
    }
    uint32_t row = qv__members_find(&c->table, asked->member);
    if (row == NO_MEMBER || (UNLIKELY(c->runner.log_depth) && !log_call(c, row, asked->kind)))
        return;
    if (asked->kind == CALL_END) {
        remove_member(c, row);
        return;
    }
    qv_machine *m = qv__crowd_select(c, row);
    if (asked->kind == CALL_START) c->generation = asked->generation + 1;
    qv__machine_perform(m, asked);
    if (asked->kind == CALL_RESUME && m->state->has_bodies && c->runner.env.world)
        qv__crowd_hear_all(c);
    qv__crowd_store(c);
}

void qv__crowd_drain(qv_crowd *c) {
    runner *r = &c->runner;
    if (r->queue.count == 0) return;
    while (qv__perform_next_call(&r->queue, &r->env, perform, c)) continue;
    qv__map_clear(&c->in_a_row, &r->env.memory);
}

static void remove_everyone(qv_crowd *c) {
    member_table *t = &c->table;
    for (uint32_t b = 0; b < t->bucket_count; b++) {
        for (page_span top; (top = qv__members_top(t, b)).count > 0;)
            remove_member(c, top.page << t->shift | (top.count - 1));
    }
}

bool qv__crowd_is_hidden(const qv_crowd *c) {
    const cleanup *own = qv__find_cleanup(c->runner.env.world, c->binding.owned);
    return own && own->tie.endings;
}

void qv__cancel_own_cleanup(qv_world *w, qv_cleanup handle) {
    cleanup *own = qv__find_cleanup(w, handle);
    if (own) own->run = NULL;
    qv_cleanup_cancel(w, handle);
}

void qv__crowd_unbind(qv_crowd *c) {
    world_binding *bound = &c->binding;
    machine_env *env = &c->runner.env;
    if (!env->world) return;
    qv__item_changed(qv__store(env->world), ITEM_ENDED_CROWD, c, 0);
    qv__cancel_own_cleanup(env->world, bound->owned);
    qv_timer_cancel(env->world, c->stepper.timer);
    qv_observer_revoke(env->world, env->listener);
    qv_observer_revoke(env->world, bound->entity_observer);
    if (bound->among_crowds.next) qv__list_remove(&bound->among_crowds);
    qv__map_free(&bound->links, &env->memory);
    qv__free(&env->memory, bound->shown);
    qv__free_deferred(env, bound->released);
    qv__free(&env->memory, bound->name);
}

static void free_contents(qv_crowd *c) {
    const allocator *memory = &c->runner.env.memory;
    qv__finish_undone_arrivals(c);
    remove_everyone(c);
    qv__crowd_unbind(c);
    qv__members_free(&c->table);
    qv__arena_free(&c->pool, memory);
    qv__map_free(&c->in_a_row, memory);
    qv__free(memory, c->arrivals.items);
}

qv_status qv__crowd_close(qv_crowd *c) {
    do {
        qv__crowd_drain(c);
    } while (qv__perform_next_call(&c->arrivals, &c->runner.env, perform, c));
    c->generation = 0;
    if (c->stepper.rate > 0 && c->stepper.is_wanted && !c->end_asked &&
        qv__crowd_start_stepping(c) == QV_NO_MEMORY)
        qv__env_fail(&c->runner.env, QV_NO_MEMORY, "there is no memory to step it");
    if (c->end_asked) {
        free_contents(c);
    } else if (c->viewed) {
        qv__crowd_look_at(c, c->viewed);
    }
    return qv__runner_close(&c->runner, c->end_asked);
}

/* Calls are counted by pair, so that many members can call one, or one many, and be no loop. */
static qv_status count_call(qv_crowd *c, uint64_t target) {
    runner *r = &c->runner;
    uint64_t caller = r->running ? id_of(c, r->running) : target;
    map_value *count = qv__map_ensure(&c->in_a_row, &r->env.memory, (map_key){caller + 1, target});
    if (!count) return qv__env_fail(&r->env, QV_NO_MEMORY, "there is no memory to queue a call");
    if (++count->number <= MOST_IN_A_ROW) return QV_OK;
    if (count->number > MOST_IN_A_ROW + 1) return QV_LOOP;
    return qv__report_call_loop(&r->env, r->running ? r->running->state : NULL);
}

static bool is_waiting_to_start(const qv_crowd *c, uint64_t id) {
    uint32_t row = qv__members_find(&c->table, id);
    if (row == NO_MEMBER || (c->runner.running && c->cursor.row == row)) return false;
    return qv__member_at(&c->table, row).bucket == ARRIVING;
}

static qv_entity entity_of(qv_crowd *c, uint64_t member) {
    qv_machine m = {.runner = &c->runner};
    uint32_t row = qv__members_find(&c->table, member);
    if (row != NO_MEMBER) qv__crowd_load(c, &m, row);
    return m.entity;
}

qv_status qv__crowd_submit(qv_crowd *c, const machine_call *asked) {
    runner *r = &c->runner;
    qv_status refusal = qv__check_loggable(r);
    if (refusal) return refusal;
    if (c->binding.links.count && qv__check_mirror(r->env.world, "drive entities' members", NULL))
        return QV_MISUSE;
    if (qv__crowd_meets_gate(c) && c->binding.links.count) {
        qv_entity e = entity_of(c, asked->member);
        if (e || !asked->member) {
            crowd_input in = qv__begin_crowd_input(c, e, asked);
            return qv__end_crowd_input(in, in.status ? in.status : qv__crowd_submit(c, asked));
        }
    }
    if (!r->busy) {
        qv__crowd_open(c);
        perform(c, asked);
        return qv__crowd_close(c);
    }
    if (c->end_asked) return QV_OK;
    if (qv__is_newly_logged(r) && !qv__log_crowd(c)) return QV_NO_MEMORY;
    if (is_waiting_to_start(c, asked->member)) return qv__queue_call(&c->arrivals, &r->env, asked);
    qv_status status = asked->kind == CALL_END ? QV_OK : count_call(c, asked->member);
    return status == QV_OK ? qv__queue_call(&r->queue, &r->env, asked) : status;
}

static qv_status ask(qv_machine *m, machine_call *asked) {
    qv_crowd *c = crowd_of(m->runner);
    if (asked->kind == CALL_UPDATE)
        return qv__env_mistake(&c->runner.env, NULL, "a member is updated by qv_crowd_step");
    asked->member = id_of(c, m);
    return qv__crowd_submit(c, asked);
}

static qv_machine *batch_member(runner *r, uint32_t row) {
    return qv__crowd_select(crowd_of(r), row);
}

static uint64_t member_id(const qv_machine *m) { return id_of(crowd_of(m->runner), m); }

static bool log_member(qv_machine *m) {
    qv_crowd *c = crowd_of(m->runner);
    uint32_t row = m == &c->view ? qv__members_find(&c->table, c->viewed) : m->row;
    return row == NO_MEMBER || (qv__log_crowd(c) && qv__log_member(c, row));
}

static void catch_up(runner *r) {
    qv__crowd_open(crowd_of(r));
    qv__crowd_close(crowd_of(r));
}

static qv_machine *begin_held(runner *r, const held_call *held) {
    qv_crowd *c = crowd_of(r);
    qv_machine *m = qv__crowd_select(c, qv__row_of_slot(&c->table, held->slot));
    m->entity = held->entity;
    return m;
}

static void end_held(qv_machine *m, const held_call *held) {
    qv_crowd *c = crowd_of(m->runner);
    if (!held->body.part) {
        qv__finish_hidden_member(c, held->link);
    } else if (!qv__members_is_hidden(&c->table, held->slot)) {
        qv__crowd_store(c);
    }
    c->runner.running = NULL;
}

const runner_kind qv__crowd_kind = {.name = "crowd",
                                    .ask = ask,
                                    .batch_member = batch_member,
                                    .id_of = member_id,
                                    .log = log_member,
                                    .catch_up = catch_up,
                                    .begin_held = begin_held,
                                    .end_held = end_held};

void qv_crowd_destroy(qv_crowd *crowd) {
    if (!crowd) return;

    /* It could not revoke its observers from there. */
    qv_world *w = crowd->runner.env.world;
    if (w && qv__refusal(w) == QV_MISUSE) {
        qv__refuse(w);
        return;
    }
    if (qv__crowd_meets_gate(crowd) && crowd->binding.links.count) {
        qv__env_mistake(&crowd->runner.env, NULL,
                        "the journal cannot record its end; close the journal first, or let the "
                        "crowd end with the world");
        return;
    }
    if (w && qv__run_cleanup_if_kept(w, crowd->binding.owned)) return;
    crowd->end_asked = true;
    if (crowd->runner.busy) return;
    qv__crowd_open(crowd);
    qv__crowd_close(crowd);
}

qv_status qv__crowd_add(qv_crowd *c, qv_entity e, const void *data, qv_member *member) {
    machine_env *env = &c->runner.env;
    member_table *t = &c->table;
    if (c->end_asked)
        return qv__env_report(env, NULL, QV_STALE, "none can join, as it is being destroyed");
    if (c->generation > MOST_IN_A_ROW) {
        return qv__env_fail(env, QV_LOOP, "over %d members in a row each made the next join",
                            MOST_IN_A_ROW);
    }
    qv_status status = qv__check_loggable(&c->runner);
    if (status) return status;
    uint32_t row;
    status = qv__members_add(t, ARRIVING, &row);
    if (status != QV_OK) {
        return qv__env_fail(env, status, "member %u cannot join: %s", t->count + 1,
                            qv_status_message(status));
    }
    if (env->world && qv__is_logging(env->world) &&
        !(qv__log_crowd(c) && qv__log_arrival(c, row, e, false))) {
        qv__members_remove(t, row);
        return QV_NO_MEMORY;
    }
    member_fields at = qv__member_at(t, row);
    qv__tell_entitys_readers(&c->runner, QV_NONE);
    if (data) memcpy(at.data, data, t->data_size);
    member->id = qv__members_id(t, qv__get24(at.stamp->slot));
    return QV_OK;
}

qv_status qv__crowd_start(qv_crowd *c, qv_member member) {
    machine_call start = {.kind = CALL_START, .generation = c->generation, .member = member.id};
    if (!c->runner.busy) {
        qv__crowd_submit(c, &start);
        return QV_OK;
    }
    if (qv__queue_call(&c->arrivals, &c->runner.env, &start) == QV_OK) return QV_OK;
    return qv__crowd_refuse(c, member, QV_NO_MEMORY);
}

/* With the log open, the member goes when the block or the trial is dropped. */
qv_status qv__crowd_refuse(qv_crowd *c, qv_member member, qv_status why) {
    qv_world *w = c->runner.env.world;
    if (w && qv__is_logging(w)) {
        qv__fail_attempt(w, why, NULL);
    } else {
        erase_member(c, qv__members_find(&c->table, member.id), entity_of(c, member.id));
    }
    return why;
}

qv_member qv_crowd_join(qv_crowd *crowd, const void *data) {
    qv_member member = {0};
    bool joined =
        crowd && !qv__crowd_add(crowd, QV_NONE, data, &member) && !qv__crowd_start(crowd, member);
    return joined ? member : (qv_member){0};
}

qv_status qv_crowd_leave(qv_crowd *crowd, qv_member member) {
    if (!crowd || qv__members_find(&crowd->table, member.id) == NO_MEMBER) return QV_STALE;
    return qv__crowd_submit(crowd, &(machine_call){.kind = CALL_END, .member = member.id});
}

qv_status qv_crowd_send_at_(qv_crowd *crowd, const qv_type *event, const void *payload,
                            const char *site) {
    qv_status status =
        crowd ? qv__runner_check_send(&crowd->runner, site, event, payload) : QV_STALE;
    if (status != QV_OK) return status;
    return qv__crowd_submit(crowd,
                            &(machine_call){.kind = CALL_SEND, .event = event, .payload = payload});
}

qv_status qv_crowd_send_value(qv_crowd *crowd, const qv_type *event, const void *payload) {
    return qv_crowd_send_at_(crowd, event, payload, NULL);
}

qv_machine *qv_crowd_machine(qv_crowd *crowd, qv_member member) {
    if (!crowd) return NULL;
    if (crowd->runner.running && id_of(crowd, &crowd->cursor) == member.id) return &crowd->cursor;
    qv__crowd_update_time(crowd, true);
    return qv__crowd_look_at(crowd, member.id);
}

qv_crowd *qv_machine_crowd(const qv_machine *machine) {
    return machine && machine->runner->kind == &qv__crowd_kind ? crowd_of(machine->runner) : NULL;
}

qv_member qv_machine_member(const qv_machine *machine) {
    const qv_crowd *c = qv_machine_crowd(machine);
    return (qv_member){c ? id_of(c, machine) : 0};
}

const char *qv_crowd_name(const qv_crowd *crowd) { return crowd ? crowd->runner.env.name : NULL; }

const qv_chart *qv_crowd_chart(const qv_crowd *crowd) {
    return crowd ? crowd->runner.options.chart : NULL;
}

qv_timing qv_crowd_timing(const qv_crowd *crowd, const char *state) {
    return crowd ? qv__runner_timing(&crowd->runner, state) : (qv_timing){0};
}

void qv__crowd_hear_all(qv_crowd *c) {
    const machine_env *env = &c->runner.env;
    if (qv__keeps_old_time(env->world) || c->runner.options.chart->hears_any_event) return;
    if (c->binding.steps_to_hear_all ||
        qv_observer_add(env->world, env->listener, qv_on_any(QV_EMIT)) == QV_OK)
        c->binding.steps_to_hear_all = 2;
}

void qv__crowd_count_hearing(qv_crowd *c, uint8_t steps) {
    const machine_env *env = &c->runner.env;
    c->binding.steps_to_hear_all -= steps;
    if (c->binding.steps_to_hear_all == 0)
        qv_observer_drop(env->world, env->listener, qv_on_any(QV_EMIT));
}
