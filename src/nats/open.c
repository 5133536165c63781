/* Opens and closes a bridge, and passes each piece of mail to the part that it is for. */
#include <stdlib.h>

#include "nats/handoff.h"

enum { DEFAULT_BACKLOG = 8 << 20 };

#define DEFAULT_PATIENCE QV_SECONDS(5)
#define MOST_PATIENCE QV_SECONDS(3600)

/* This type is listed while the world has a bridge with `.moves`. A second would clash. */
typedef char qv_nats_moves_in_use;
static QV_DATA(qv_nats_moves_in_use);

static void sort_mail(qv_nats *nats, const qv_nats_mail *mail) {
    bool has_ledger = nats->moves && !nats->alone;
    if (mail->kind == MAIL_EVENT) {
        qv__hear_event(nats, mail);
    } else if (mail->kind == MAIL_REQUEST) {
        qv__hear_request(nats, mail);
    } else if (mail->topic && strncmp(mail->topic, ANSWER_TOPIC, strlen(ANSWER_TOPIC)) == 0) {
        qv__hear_answer(nats, mail);
    } else if (mail->kind == MAIL_TROUBLE) {
        qv__bridge_report(nats, QV_SYSTEM, "%s", mail->body);
    } else if (has_ledger) {
        qv__stream_hear(nats, mail);
    } else if (mail->kind == MAIL_UP || mail->kind == MAIL_DOWN) {
        qv__bridge_set_connected(nats, mail->kind == MAIL_UP);
    }
}

/* This is outside code, so a journal records what the mail does, and not the mail. */
static void receive_mail(void *user, const void *mail) {
    qv_nats *nats = qv__bridge_hold(user);
    qv_world *w = nats->world;
    if (!nats->closing && nats->missed_passports) {
        nats->missed_passports = false;
        qv__observer_catch_up(w, nats->passport_observer);
    }
    if (!nats->closing) {
        qv_batch_begin(w);
        sort_mail(nats, mail);
        qv_batch_end(w);
    }
    qv__bridge_release(w, nats);
}

static void stop_listening(qv_nats *nats) {
    qv_world *w = nats->world;
    if (nats->closing) return;
    nats->closing = true;
    qv_observer_revoke(w, nats->envelope_observer);
    qv_observer_revoke(w, nats->share_observer);
    qv_observer_revoke(w, nats->passport_observer);
    if (nats->moves) qv__hide_type(w, qv_type_of(qv_nats_moves_in_use), true);
}

static void close_bridge(qv_world *w, void *user) {
    qv_nats *nats = user;
    stop_listening(nats);
    qv_cleanup_cancel(w, nats->with_world);
    qv__moves_finish(nats);
    qv__transport_close(nats->transport);
    nats->transport = NULL;
    qv__handoff_free(nats);
    for (const bridged_type *t = nats->types; t; t = t->next) qv__hold_type(w, t->type, -1);
    qv__bridge_release(w, nats);
}

static void close_at_rest(qv_world *w, const qv_timer_call *call, void *nats) {
    close_bridge(w, nats);
}

/* Kept entities can be saved only once the reactions are over. A trial takes its timer back. */
void qv_nats_close(qv_nats *nats) {
    if (!nats) return;
    qv_world *w = nats->world;
    const qv_timer_desc closing = {.run = close_at_rest, .user = nats, .transient = true};
    if (qv__can_be_taken_back(w)) {
        qv__start_late_timer(w, &closing);
        return;
    }
    if (!nats->kept || qv__is_at_rest(w)) {
        close_bridge(w, nats);
        return;
    }
    stop_listening(nats);
    qv__start_late_timer(w, &closing);
}

/* Fills in the defaults. Gives what is wrong, or NULL. */
static const char *fill_in_defaults(qv_world *w, qv_nats_desc *desc, const char *id) {
    if (desc->moves && qv_find_type(w, "qv_nats_moves_in_use"))
        return "another bridge of this world has .moves";
    if (desc->moves && !desc->node) return ".moves needs a .node, to be known by after a restart";
    if (!desc->node) desc->node = id;
    if (!desc->cluster) desc->cluster = "quiver";
    if (desc->patience == 0) desc->patience = DEFAULT_PATIENCE;
    if (!desc->backlog_limit) desc->backlog_limit = DEFAULT_BACKLOG;
    if (!qv__is_token(desc->node)) return ".node must be 1 to 63 letters, digits, _ and -";
    if (!qv__is_token(desc->cluster)) return ".cluster must be 1 to 63 letters, digits, _ and -";
    if (!(desc->patience >= QV_MS(1) && desc->patience <= MOST_PATIENCE))
        return ".patience must be from a millisecond to an hour, in seconds";
    return NULL;
}

static bool install(qv_nats *nats, const qv_nats_desc *desc) {
    qv_world *w = nats->world;
    if (qv__register_library_types(
            w, QV_TYPES(qv_nats_connected, qv_nats_disconnected, qv_nats_remote, qv_nats_envelope)))
        return false;
    if (desc->moves && qv_register(w, qv_nats_moves_in_use)) return false;
    if (desc->moves) qv__hide_type(w, qv_type_of(qv_nats_moves_in_use), false);
    qv__transport_set_receiver(nats->transport, receive_mail, nats);
    nats->envelope_observer =
        qv__bridge_observe(nats, (qv_observer_desc){.on = {qv_on_event(qv_nats_envelope)},
                                                    .run = qv__open_envelope,
                                                    .name = "qv_nats: envelope"});
    if (!nats->envelope_observer.id || (desc->moves && !qv__moves_install(nats, desc)))
        return false;
    if (nats->alone && qv__transport_loop_back(nats->transport, (qv_nats_mail){.kind = MAIL_UP}))
        return false;
    nats->with_world = qv_cleanup_create(w, (qv_owner){0}, close_bridge, nats);
    qv__make_cleanup_early(w, nats->with_world);
    return nats->with_world.id != 0;
}

qv_nats *qv_nats_open_using(qv_world *w, const qv_nats_desc *given) {
    if (qv__is_missing(w, given, "qv_nats_open")) return NULL;
    if (!qv__check_outside_trials(w, "qv_nats_open", given->site)) return NULL;
    qv_nats_desc desc = *given;
    char id[ID_SIZE];
    const char *fault =
        qv__random_id(id) ? fill_in_defaults(w, &desc, id) : "the system has no randomness";
    if (fault) {
        qv__report_at(w, desc.site, QV_MISUSE, "qv_nats_open: %s", fault);
        return NULL;
    }
    transport *t = qv__transport_open(w, &desc, id);
    if (!t) return NULL;

    qv_nats *nats = malloc(sizeof *nats);
    if (nats) {
        *nats = (qv_nats){w, t, .references = 1, .alone = !desc.url, .moves = desc.moves};
        snprintf(nats->node, sizeof nats->node, "%s", desc.node);
        snprintf(nats->cluster, sizeof nats->cluster, "%s", desc.cluster);
        nats->state.node = nats->node;
        if (install(nats, &desc)) return nats;
        close_bridge(w, nats);
    } else {
        qv__transport_close(t);
    }
    qv_report(w, QV_NO_MEMORY, "qv_nats_open: out of memory");
    return NULL;
}

const qv_nats_state *qv_nats_state_of(qv_nats *nats) {
    nats->state.backlog = qv__transport_backlog(nats->transport);
    return &nats->state;
}
