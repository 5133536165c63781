/* qv_nats_keep and qv_nats_move: gives an entity its passport, saves it, and starts its handoff. */
#include <stdlib.h>

#include "nats/handoff.h"

/* A keep or a move. It waits for a timer, as a snapshot needs the world at rest. */
typedef struct pending_save {
    qv_nats *nats;
    char to[NAME_SIZE]; /* empty for a keep */
    qv_time timeout;
    const char *site;
    bool was_connected;
} pending_save;

static kept_entity *kept_entity_of(qv_nats *nats, qv_entity entity) {
    const qv_nats_passport *passport = qv_get(nats->world, entity, qv_nats_passport);
    kept_entity *k = passport ? qv__kept_find(nats, passport->id) : NULL;
    return k && k->entity == entity ? k : NULL;
}

static bool has_kept_descendant(qv_world *w, qv_entity top) {
    for (qv_entity e = qv_first_child(w, top); e;) {
        if (qv_has(w, e, qv_nats_passport)) return true;
        qv_entity next = qv_first_child(w, e);
        for (; !next && e != top; e = qv_parent_of(w, e)) next = qv_next_sibling(w, e);
        e = next;
    }
    return false;
}

static char *take_snapshot(qv_nats *nats, qv_entity entity, const char *site) {
    qv_world *w = nats->world;
    qv_fault fault = {"a descendant has a passport of its own, and would be kept twice"};
    char *text = has_kept_descendant(w, entity)
                     ? NULL
                     : qv_save_text(w, entity, .skip = nats->skip, .revision = nats->revision,
                                    .fault = &fault);
    size_t largest = qv__transport_largest_body(nats->transport);
    if (text && strlen(text) <= largest) return text;
    if (text) {
        qv__set_fault(&fault, QV_FULL,
                      "it takes %zu bytes, and the broker's max_payload leaves room for %zu",
                      strlen(text), largest);
    }
    free(text);
    const char *name = qv_name_of(w, entity);
    qv__report_at(w, site, QV_MISUSE, "%s cannot be kept or moved: %s", name ? name : "an entity",
                  fault.text);
    return NULL;
}

static void run_pending_save(qv_world *w, const qv_timer_call *call, void *user) {
    const pending_save *e = user;
    qv_nats *nats = e->nats;
    if (nats->closing) return;
    kept_entity *k = kept_entity_of(nats, call->target);
    bool can_go = k && (e->was_connected || !e->to[0]);
    char *snapshot = can_go ? take_snapshot(nats, call->target, e->site) : NULL;
    if (!snapshot) {
        if (can_go && !k->snapshot) qv_remove(w, call->target, qv_nats_passport);
        if (e->to[0]) qv__announce_arrival(w, call->target, QV_NATS_RETURNED, e->to);
        return;
    }
    qv__handoff_set_snapshot(nats, k, snapshot);
    if (e->to[0]) {
        qv__despawn_departure(nats, k, e->to);
        k->phase = LEAVING;
        k->timeout = e->timeout;
        memcpy(k->peer, e->to, sizeof k->peer);
    }
    qv__handoff_advance(nats, k);
}

static void free_pending_save(qv_world *w, void *user) {
    pending_save *e = user;
    e->nats->state.unsettled--;
    qv__bridge_release(w, e->nats);
    free(e);
}

static qv_status schedule_save(qv_nats *nats, const qv_nats_move_desc *desc) {
    pending_save *e = malloc(sizeof *e);
    if (!e) return QV_NO_MEMORY;
    *e = (pending_save){qv__bridge_hold(nats), .timeout = desc->timeout, .site = desc->site,
                        .was_connected = nats->state.connected};
    snprintf(e->to, sizeof e->to, "%s", desc->to ? desc->to : "");
    nats->state.unsettled++;
    qv_timer timer =
        qv__start_late_timer(nats->world, &(qv_timer_desc){.run = run_pending_save,
                                                           .target = desc->entity,
                                                           .user = e,
                                                           .release = free_pending_save,
                                                           .site = QV_SITE()});
    return timer.id ? QV_OK : qv_last_status(nats->world);
}

static void remove_passport(qv_world *w, const qv_timer_call *call, void *user) {
    qv_remove(w, call->target, qv_nats_passport);
}

/* A passport comes from a keep, an arrival, a saved world or a copy of a subtree. */
static void check_passport(qv_world *w, const qv_notice *n, void *user) {
    qv_nats *nats = user;
    if (qv__is_replaying(w)) {
        nats->missed_passports = true;
        return;
    }
    const qv_nats_passport *passport = n->kind == QV_ADD ? n->after : n->before;
    kept_entity *k = qv__kept_find(nats, passport->id);
    if (k && k->entity == n->entity) {
        if (n->kind == QV_ADD) return;
        k->phase = ENDING;
        k->entity = QV_NONE;
        qv__handoff_advance(nats, k);
    } else if (n->kind == QV_ADD) {
        bool is_new = !k && qv__is_passport_id(passport->id);
        if (!k || k->phase < ENDING)
            k = is_new ? qv__kept_add(nats, passport->id, passport->trips) : NULL;
        if (k) {
            k->phase = HERE;
            k->entity = n->entity;
        }
        if (!k || schedule_save(nats, &(qv_nats_move_desc){.entity = n->entity}))
            qv__start_late_timer(
                w,
                &(qv_timer_desc){.run = remove_passport, .target = n->entity, .transient = true});
    }
}

static void keep_as_it_is(qv_nats *nats, kept_entity *k) {
    char *snapshot = take_snapshot(nats, k->entity, NULL);
    if (!snapshot || (k->snapshot && strcmp(snapshot, k->snapshot) == 0)) {
        free(snapshot);
        return;
    }
    qv__handoff_set_snapshot(nats, k, snapshot);
    qv__handoff_advance(nats, k);
}

/* An offer that the broker has stored will be claimed, or else taken back after a restart. */
static bool is_unstored(const kept_entity *k) {
    return k->is_counted && k->phase != OFFERED && k->phase != CLAIMING &&
           (k->snapshot || k->phase == ENDING);
}

static size_t count_unstored(const qv_nats *nats, size_t most) {
    size_t count = 0;
    for (chain *link = nats->unsettled; link && count < most; link = link->next)
        count += is_unstored(CONTAINER_OF(link, kept_entity, in_unsettled));
    return count;
}

/* Answers that were already in the world's mailbox are asked for again. */
static bool hear_while_closing(qv_nats *nats, const qv_nats_mail *mail) {
    qv__stream_hear(nats, mail ? mail : &(qv_nats_mail){.kind = MAIL_UP});
    return count_unstored(nats, 1) > 0;
}

void qv__moves_finish(qv_nats *nats) {
    for (chain *link = nats->kept; link; link = link->next) {
        kept_entity *k = CONTAINER_OF(link, kept_entity, in_bridge);
        if (k->phase != HERE) continue;
        if (kept_entity_of(nats, k->entity)) {
            keep_as_it_is(nats, k);
        } else {
            k->phase = ENDING;
            qv__handoff_advance(nats, k);
        }
    }
    if (!count_unstored(nats, 1) ||
        qv__transport_converse(nats->transport, hear_while_closing, nats))
        return;
    qv__bridge_report(nats, QV_TIMEOUT,
                      "the broker did not take the last changes to %zu kept entities",
                      count_unstored(nats, SIZE_MAX));
}

bool qv__moves_install(qv_nats *nats, const qv_nats_desc *desc) {
    qv_world *w = nats->world;
    size_t count = 0;
    while (desc->skip && desc->skip[count]) count++;
    nats->skip = calloc(count + 3, sizeof(const qv_type *));
    if (!nats->skip) return false;
    for (size_t i = 0; i < count; i++) nats->skip[i] = desc->skip[i];
    nats->skip[count] = qv_type_of(qv_nats_passport);
    nats->skip[count + 1] = qv_type_of(qv_nats_arrived);
    nats->revision = desc->revision;
    nats->migrate = desc->migrate;
    nats->user = desc->user;

    if (qv__register_library_types(
            w, QV_TYPES(qv_nats_passport, qv_nats_departing, qv_nats_delivered, qv_nats_arrived)))
        return false;
    if (nats->alone) return true;
    nats->passport_observer = qv__bridge_observe(
        nats,
        (qv_observer_desc){.on = {qv_on_add(qv_nats_passport), qv_on_remove(qv_nats_passport)},
                           .run = check_passport,
                           .catch_up = true,
                           .mirror = true,
                           .name = "qv_nats: passport"});
    nats->missed_passports = qv__is_replaying(w);
    return nats->passport_observer.id != 0;
}

static qv_status check_entity(qv_nats *nats, qv_entity entity, const char *call, const char *site) {
    qv_world *w = nats->world;
    if (!nats->moves)
        return qv__report_at(w, site, QV_MISUSE, "%s: open the bridge with .moves", call);
    if (entity == QV_WORLD)
        return qv__report_at(w, site, QV_MISUSE, "%s: the world's entity stays", call);
    return qv_alive(w, entity) && !qv_dying(w, entity) ? QV_OK : QV_GONE;
}

static void set_passport(qv_world *w, const qv_timer_call *call, void *user) {
    qv_nats_passport passport = {0};
    if (qv_has(w, call->target, qv_nats_passport)) return;
    qv_status status = qv__random_id(passport.id) ? QV_OK : QV_SYSTEM;
    if (!status) status = qv_set(w, call->target, qv_nats_passport, passport);
    qv__record_status(w, status);
}

/* In a batch. Its id is random, so it is input. */
static qv_status issue_passport(qv_world *w, qv_entity entity) {
    qv_status status = qv__run_as_input(w, set_passport, entity);
    return status ? status : qv_last_status(w);
}

qv_status qv_nats_keep(qv_nats *nats, qv_entity entity) {
    qv_status status = check_entity(nats, entity, "qv_nats_keep", NULL);
    if (status || nats->alone) return status;
    qv_world *w = nats->world;
    qv_batch_begin(w);
    status = qv_has(w, entity, qv_nats_passport)
                 ? schedule_save(nats, &(qv_nats_move_desc){.entity = entity})
                 : issue_passport(w, entity);
    qv_status ending = qv_batch_end(w);
    return status ? status : ending;
}

qv_status qv_nats_move_using(qv_nats *nats, const qv_nats_move_desc *given) {
    qv_world *w = nats->world;
    if (qv__is_missing(w, given, "qv_nats_move")) return QV_MISUSE;
    qv_nats_move_desc desc = *given;
    if (!qv__is_token(desc.to) || !(desc.timeout >= 0 && desc.timeout <= LONGEST_TIMEOUT)) {
        return qv__report_at(w, desc.site, QV_MISUSE,
                             "qv_nats_move: .to must be the name of a node, and .timeout "
                             "at most a day");
    }
    qv_status status = check_entity(nats, desc.entity, "qv_nats_move", desc.site);
    if (status) return status;
    if (strcmp(desc.to, nats->node) == 0)
        return qv__announce_arrival(w, desc.entity, QV_NATS_MOVED, desc.to);

    /* A replay cannot know of an outage, so a rule is left to hear that the entity has returned. */
    if (nats->alone || (!nats->state.connected && !qv__is_in_recorded_callback(w)))
        return QV_ABSENT;

    /* The keep that a new passport starts comes after the batch, so it finds the entity gone. */
    if (desc.timeout == 0) desc.timeout = DEFAULT_MOVE_TIMEOUT;
    qv_batch_begin(w);
    if (!qv_has(w, desc.entity, qv_nats_passport)) status = issue_passport(w, desc.entity);
    if (!status) status = schedule_save(nats, &desc);
    qv_status ending = qv_batch_end(w);
    return status ? status : ending;
}
