/* A crowd in a world: its owner, its observers, and the members that belong to entities. */
#include <quiver/entity.h>
#include <quiver/event.h>
#include <quiver/reflect.h>

#include "executor/call_frame.h"
#include "executor/tracer.h"
#include "internal.h"
#include "machine/crowd/logged_members.h"
#include "machine/crowd/shown_states.h"
#include "machine/readers.h"
#include "machine/tracing.h"
#include "part_numbers.h"
#include "store/disabling.h"

typedef struct crowd_part {
    part part;
    list crowds; /* oldest first */
    list to_compare;
} crowd_part;

static crowd_part *part_of(qv_world *w) { return (crowd_part *)qv__part(w, PART_MACHINES); }

static void free_part(qv_world *w, part *self) { qv__free(qv__allocator(w), self); }

static void note_switch(qv_world *w, uint32_t slot);

static bool ensure_part(qv_world *w) {
    if (part_of(w)) return true;
    crowd_part *p = qv__alloc_zeroed(qv__allocator(w), sizeof *p);
    if (!p) return false;
    p->part.free = free_part;
    p->part.switched = note_switch;
    qv__list_init(&p->crowds);
    qv__list_init(&p->to_compare);
    qv__attach_part(w, PART_MACHINES, &p->part);
    return true;
}

qv_crowd *qv_next_crowd(qv_world *world, const qv_crowd *after) {
    const crowd_part *p = part_of(world);
    if (!p || (after && after->runner.env.world != world)) return NULL;
    list *next = after ? after->binding.among_crowds.next : p->crowds.next;
    for (; next != &p->crowds; next = next->next) {
        qv_crowd *c = CONTAINER_OF(next, qv_crowd, binding.among_crowds);
        if (!qv__crowd_is_hidden(c)) return c;
    }
    return NULL;
}

qv_crowd *qv_find_crowd(qv_world *world, const char *name) {
    qv_crowd *c = name ? qv_next_crowd(world, NULL) : NULL;
    while (c && !(c->binding.name && strcmp(c->binding.name, name) == 0))
        c = qv_next_crowd(world, c);
    return c;
}

qv_member qv_crowd_member_of(const qv_crowd *crowd, qv_entity entity) {
    const entity_link *link = qv__link_of(crowd, entity);
    if (crowd && entity) qv__note_membership_read(&crowd->runner, entity);
    return link ? link->member : (qv_member){0};
}

static bool run_tier(qv_world *w) {
    for (list *waiting = &part_of(w)->to_compare; !qv__list_empty(waiting);) {
        entity_link *link = CONTAINER_OF(waiting->next, entity_link, to_compare);
        qv__list_remove(&link->to_compare);
        qv__list_init(&link->to_compare);
        if (qv__is_closing(w)) continue;
        qv_crowd *c = link->crowd;
        if (qv__members_find(&c->table, link->member.id) == NO_MEMBER) continue;
        if (c->binding.switched) {
            qv__crowd_open(c);
            qv__crowd_close(c);
        }
        if (c->binding.shown && !qv__is_exhausted(w) && !qv__is_vetoed(w) &&
            qv__follow_entity(w, link))
            return true;
    }
    return false;
}

static void visit_later(qv_world *w, entity_link *link) {
    if (!qv__list_empty(&link->to_compare)) return;
    qv__list_insert_before(&part_of(w)->to_compare, &link->to_compare);
    qv__request_tier(w, TIER_CROWDS, run_tier);
}

static void compare_later(qv_world *w, entity_link *link) {
    if (!qv__log_link_lists(w, link)) return;
    link->origin = qv__origin(w);
    qv__remember_reason(w, link);
    visit_later(w, link);
}

/* The crowd may be busy, so it takes the switch before its next call, or else in the tier. */
static void note_switch(qv_world *w, uint32_t slot) {
    EACH_CROWD(c, w) {
        entity_link *link = qv__link_of(c, qv__entity_at(qv__entities(w), slot));
        if (link) qv__tell_entitys_readers(&c->runner, QV_NONE);
        if (!link || link->switched.link || qv__is_undoing(w) || !qv__log_link_lists(w, link))
            continue;
        qv__chain_push(&c->binding.switched, &link->switched);
        visit_later(w, link);
    }
}

static void announce(qv_machine *m, const chart_state *from, const chart_state *to,
                     const chart_state *domain) {
    qv_world *w = m->runner->env.world;
    qv_crowd *c = qv_machine_crowd(m);
    if (to && to->has_bodies) qv__crowd_hear_all(c);
    if (to && qv__keeps_old_time(w)) c->stepper.has_moved = c->stepper.is_wanted = true;
    qv__tell_readers(m);
    if (!m->entity) return;
    world_binding *bound = &c->binding;
    qv_status shown = qv__show_move(c, m, domain, !bound->following);
    bound->following = false;
    if (bound->shown && shown == QV_OK) compare_later(w, qv__link_of(c, m->entity));
    qv_status told =
        qv_emit(w, m->entity, qv_moved,
                {bound->name, from ? from->index : QV_NO_STATE, to ? to->index : QV_NO_STATE});
    if (shown == QV_NO_MEMORY || told == QV_NO_MEMORY)
        qv__env_fail(&m->runner->env, QV_NO_MEMORY,
                     "there is no memory to tell an entity of its member's move");
}

/* An event that nothing has waited for may start a body, but only if a replay would have it too. */
static bool is_for_crowd(qv_world *w, qv_crowd *c, const qv_type *event) {
    if (qv__env_hears(&c->runner.env, event)) return true;
    if (!c->runner.options.chart->hears_any_event && c->stepper.rate > 0 &&
        !qv_timer_alive(w, c->stepper.timer) && c->stepper.stepped_in != qv__current_tree(w)) {
        if (!qv__is_logging(w) || qv__log_crowd(c))
            qv__crowd_count_hearing(c, c->binding.steps_to_hear_all);
        return false;
    }
    return event != qv_type_of(qv_moved) && !qv__is_unrecorded(w, event) && !qv__meets_gate(w);
}

static void on_event(qv_world *w, const qv_notice *n, void *crowd) {
    if ((qv__attempt(w) && qv__crowd_is_hidden(crowd)) || !is_for_crowd(w, crowd, n->type)) return;
    machine_call send = {.kind = CALL_SEND, .event = n->type, .payload = n->after};
    send.member = qv_crowd_member_of(crowd, n->entity).id;
    if (send.member || n->entity == QV_NONE) qv__crowd_submit(crowd, &send);
}

static void on_entity(qv_world *w, const qv_notice *n, void *crowd) {
    entity_link *link = qv__link_of(crowd, n->entity);
    if (!link) return;
    if (n->kind == QV_DYING) {
        qv_crowd_leave(crowd, link->member);
    } else {
        compare_later(w, link);
    }
}

static void leave_with_entity(qv_world *w, void *user) {
    const entity_link *link = user;
    qv_crowd_leave(link->crowd, link->member);
}

static void end_with_owner(qv_world *w, void *crowd) { qv_crowd_destroy(crowd); }

static qv_status watch_shown_states(const qv_crowd *c) {
    static const qv_notice_kind kinds[] = {QV_ADD, QV_CHANGE, QV_REMOVE};
    qv_status status = QV_OK;
    EACH_SHOWN(s, c) {
        for (size_t i = 0; i < COUNT_OF(kinds) && status == QV_OK; i++) {
            status = qv_observer_add(c->runner.env.world, c->binding.entity_observer,
                                     (qv_trigger){.kind = kinds[i], .type = s->type});
        }
    }
    return status;
}

static qv_status observe(qv_crowd *c, const qv_crowd_desc *desc) {
    machine_env *env = &c->runner.env;
    qv_world *w = env->world;
    qv_observer_desc watch = {.run = on_event,
                              .user = c,
                              .transient = true,
                              .name = env->name ? env->name : "a crowd",
                              .site = qv__machine_site(&c->runner)};
    env->listener = qv_observe_using(w, &watch);
    if (!env->listener.id) return qv_last_status(w);

    watch.run = on_entity;
    watch.priority = INT16_MIN;
    c->binding.entity_observer = qv_observe_using(w, &watch);
    qv_status status = c->binding.entity_observer.id ? watch_shown_states(c) : qv_last_status(w);
    for (uint32_t i = 0; i < desc->chart->transition_count && status == QV_OK; i++) {
        const qv_type *event = desc->chart->transitions[i].event;
        if (event && event != qv_type_of(qv_done)) status = qv__env_listen(env, event);
    }
    if (status == QV_OK && desc->chart->hears_any_event)
        status = qv_observer_add(w, env->listener, qv_on_any(QV_EMIT));
    return status;
}

/* So that a load finds them by name. */
static qv_status register_data_types(qv_world *w, const qv_crowd_desc *desc) {
    qv_status status = qv_register_types(w, (const qv_type *const[]){desc->data_type, NULL});
    EACH_STATE(n, desc->chart) {
        EACH_PART(p, n) {
            if (!status)
                status = qv_register_types(w, (const qv_type *const[]){p->does.data_type, NULL});
        }
    }
    return status;
}

qv_status qv__crowd_bind(qv_crowd *c, const qv_crowd_desc *desc) {
    machine_env *env = &c->runner.env;
    qv_world *w = env->world;
    const char *name = desc->name ? desc->name : env->name;
    world_binding *bound = &c->binding;
    bound->restored = desc->restored;
    bound->name = env->name = name ? qv__copy_string(&env->memory, name) : NULL;
    c->runner.moved = announce;
    qv__name_for_readers(&c->runner);

    qv_status status = QV_NO_MEMORY;
    if ((bound->name || !name) && qv__list_shown_states(c, desc->state) && ensure_part(w)) {
        bound->owned = qv_cleanup_create(w, desc->owner, end_with_owner, c);
        status = bound->owned.id ? observe(c, desc) : qv_last_status(w);
    }
    if (status == QV_OK) status = register_data_types(w, desc);
    if (status == QV_NO_MEMORY) qv__env_report(env, NULL, status, "there is no memory to make it");

    bound->shares_name = env->name && qv_find_crowd(w, env->name);

    /* Last, so that an error handler cannot find one that is half made. */
    if (status == QV_OK) qv__list_insert_before(&part_of(w)->crowds, &bound->among_crowds);
    return status;
}

static qv_status tie_member(qv_crowd *c, qv_member member, qv_entity e) {
    machine_env *env = &c->runner.env;
    map *links = &c->binding.links;
    entity_link *link =
        qv__map_reserve(links, &env->memory, 1) ? qv__env_take(env, sizeof *link) : NULL;
    if (!link) return QV_NO_MEMORY;
    *link = (entity_link){
        c, member,
        .cleanup = qv_cleanup_create(env->world, qv_owned_by(e), leave_with_entity, link)};
    qv_status status = link->cleanup.id ? qv_observer_add(env->world, c->binding.entity_observer,
                                                          qv_at(e, qv_on_dying()))
                                        : qv_last_status(env->world);
    if (status) {
        qv__cancel_own_cleanup(env->world, link->cleanup);
        qv__env_give_back(env, link, sizeof *link);
        return status;
    }
    qv__list_init(&link->to_compare);
    qv__map_ensure(links, &env->memory, (map_key){1, e})->pointer = link;
    member_fields at = qv__member_at(&c->table, qv__members_find(&c->table, member.id));
    *at.entity = e;
    qv__tell_entitys_readers(&c->runner, e);
    link->is_held = qv__is_disabled(qv__store(env->world), qv__slot(e));
    if (link->is_held) qv__member_set_age(&c->table, at.stamp, 0, true);
    return QV_OK;
}

/* Gives the entity a member that has yet to be started. */
static qv_status add_member(qv_crowd *c, const qv_member_desc *d, qv_member *member) {
    const machine_env *env = &c->runner.env;
    if (!env->world) return qv__env_mistake(env, d->site, "it needs a .world to hold entities");
    if (qv__check_mirror(env->world, "give an entity a member", NULL)) return QV_MISUSE;
    if (!qv_alive(env->world, d->entity) || qv_dying(env->world, d->entity)) return QV_GONE;
    if (qv__link_of(c, d->entity))
        return qv__env_mistake(env, d->site, "that entity already has a member");

    qv_status status = qv__crowd_add(c, d->entity, d->data, member);
    if (status != QV_OK) return status;
    status = tie_member(c, *member, d->entity);
    return status == QV_OK ? QV_OK : qv__crowd_refuse(c, *member, status);
}

/* Starting the member may end the crowd or the world, but cannot then fail. */
qv_member qv_crowd_attach(qv_crowd *crowd, qv_entity entity, const void *data) {
    qv_member member = {0};
    if (!crowd) return member;
    if (qv__crowd_meets_gate(crowd)) {
        crowd_input in =
            qv__begin_crowd_input(crowd, entity, &(machine_call){CALL_START, .payload = data});
        if (in.status) qv__set_last_status(in.world, in.status);
        if (!in.status) member = qv_crowd_attach(crowd, entity, NULL);
        qv__end_crowd_input(in, QV_OK);
        return member;
    }
    qv_world *w = crowd->runner.env.world;
    qv_status status = add_member(crowd, &(qv_member_desc){entity, .data = data}, &member);
    if (w) qv__set_last_status(w, status);
    if (status == QV_OK) status = qv__crowd_start(crowd, member);
    if (status == QV_NO_MEMORY) qv__set_last_status(w, status);
    return status == QV_OK ? member : (qv_member){0};
}

static qv_status find_leaves(const runner *r, const qv_member_desc *d, uint8_t *leaves) {
    const chart_state *n = d->state ? qv__runner_find_state(r, d->site, d->state) : NULL;
    if (d->state && !n) return QV_MISUSE;
    if (n) qv__add_to_leaves(r->options.chart, leaves, NULL, n);
    for (const char *const *name = d->regions; name && *name; name++) {
        const chart_state *other = qv__runner_find_state(r, d->site, *name);
        if (!other) return QV_MISUSE;
        qv__add_to_leaves(r->options.chart, leaves, NULL, other);
    }
    const char *fault = qv__delay_fault(d->seconds);
    return fault ? qv__env_mistake(&r->env, d->site, "the time in state %s", fault) : QV_OK;
}

static void place_member(qv_machine *m, const qv_member_desc *d, const uint8_t *leaves) {
    qv_crowd *c = qv_machine_crowd(m);
    qv__place_machine(m, leaves);
    m->paused = d->paused;
    if (d->state) qv__machine_restore(m, qv__sooner(qv__micros(d->seconds), YEAR_IN_MICROS));
    if (d->state && m->state->has_bodies) qv__crowd_hear_all(c);
    if (qv__keeps_old_time(c->runner.env.world)) c->stepper.is_wanted = true;
}

/* If this is taken back, the member keeps what `restored` made, for the destroys. */
static qv_status restore_new(qv_crowd *c, const qv_member_desc *d, amend_fn *amend, void *user) {
    runner *r = &c->runner;
    uint8_t leaves[QV_MAX_REGIONS] = {0};
    qv_member member = {0};
    qv_status status = find_leaves(r, d, leaves);
    if (status == QV_OK) status = add_member(c, d, &member);
    if (status != QV_OK) return status;

    qv__crowd_open(c);
    uint32_t row = qv__members_find(&c->table, member.id);
    if (r->log_depth && !qv__log_arrival(c, row, d->entity, true)) return qv__crowd_close(c);
    qv_machine *m = qv__crowd_select(c, row);
    place_member(m, d, leaves);
    if (amend) amend(m, user);
    if (r->is_traced) qv__trace_placing(m);
    if (c->binding.restored) c->binding.restored(m, m->data, r->options.user);
    if (qv__may_change_row(c, row)) qv__crowd_store(c);
    r->running = NULL;
    return qv__crowd_close(c);
}

qv_status qv__crowd_restore(qv_crowd *crowd, const qv_member_desc *d, amend_fn *amend, void *user) {
    const machine_env *env = &crowd->runner.env;
    if (!d) return qv__env_mistake(env, NULL, "the member's descriptor is NULL");
    if (crowd->runner.busy)
        return qv__env_mistake(env, d->site, "its own callbacks cannot restore");
    if (qv__crowd_meets_gate(crowd)) {
        return qv__env_mistake(env, d->site,
                               "the journal cannot record qv_crowd_restore; do that from a rule");
    }
    return restore_new(crowd, d, amend, user);
}

qv_status qv_crowd_restore_using(qv_crowd *crowd, const qv_member_desc *d) {
    return crowd ? qv__crowd_restore(crowd, d, NULL, NULL) : QV_STALE;
}

/* Opens the crowd. Gives NULL if the log is full. */
static qv_machine *reset_member(qv_crowd *c, const entity_link *link) {
    qv__crowd_open(c);
    uint32_t row = qv__members_find(&c->table, link->member.id);
    if (!qv__log_member(c, row)) return NULL;
    qv_machine *m = qv__crowd_select(c, row);
    qv__machine_reset(m);
    qv__tell_readers(m);
    return m;
}

qv_status qv__crowd_put_back(qv_crowd *c, const qv_member_desc *d, amend_fn *amend, void *user) {
    const entity_link *link = qv__link_of(c, d->entity);
    if (!link) return restore_new(c, d, amend, user);
    uint8_t leaves[QV_MAX_REGIONS] = {0};
    qv_status status = find_leaves(&c->runner, d, leaves);
    if (status != QV_OK) return status;
    qv_machine *m = reset_member(c, link);
    if (m) {
        place_member(m, d, leaves);
        amend(m, user);
        if (c->runner.is_traced) qv__trace_placing(m);
        qv__crowd_store(c);
    }
    return qv__crowd_close(c);
}

qv_status qv__crowd_take_away(qv_crowd *c, qv_entity e) {
    const entity_link *link = qv__link_of(c, e);
    if (!link) return QV_OK;
    if (reset_member(c, link)) qv__hide_member(c);
    return qv__crowd_close(c);
}
