/* Starting and stopping a server. */
#include "net/server.h"

#include <quiver/entity.h>
#include <quiver/reflect.h>
#include <quiver/world.h>
#include <stdio.h>
#include <stdlib.h>

#include "internal.h"
#include "internal_trial.h"
#include "json/library_types.h"

/* Connections beyond the clients', for files, handshakes and resuming. */
enum { SPARE_CONNECTIONS = 256 };

extern const embedded_file qv__client_files[];

static void free_server(server *s) {
    EACH_IN_LIST(link, &s->clients) qv__client_free(s, CONTAINER_OF(link, client, in_server));
    EACH_IN_LIST(link, &s->applicants) qv__client_free(s, CONTAINER_OF(link, client, in_server));
    EACH_IN_LIST(link, &s->links)
        qv__link_replica_free(s, CONTAINER_OF(link, link_replica, in_server));
    EACH_IN_LIST(link, &s->replicas) qv__replica_free(s, CONTAINER_OF(link, replica, in_server));
    for (size_t i = 0; i < s->outgoing_count; i++) {
        qv__buffer_clear(&s->outgoing[i].quoted_name, 0);
        qv__map_free(&s->outgoing[i].links, LIBC_ALLOCATOR);
    }
    map *maps[] = {&s->replica_by_entity, &s->channels, &s->subscriptions};
    for (size_t i = 0; i < COUNT_OF(maps); i++) qv__map_free(maps[i], LIBC_ALLOCATOR);
    text_buffer *texts[] = {&s->message, &s->value, &s->patch, &s->axis_names[0],
                            &s->axis_names[1]};
    for (size_t i = 0; i < COUNT_OF(texts); i++) qv__buffer_clear(texts[i], 0);
    qv__http_content_free(&s->content);
    free(s->seen);
    free(s->outgoing);
    free(s->inputs);
    free(s);
}

static void let_go(void *user) {
    server *s = user;
    if (--s->references == 0) free_server(s);
}

static void despawn_target(qv_world *w, const qv_timer_call *call, void *user) {
    qv_despawn(w, call->target);
}

static void despawn_clients(qv_world *w, list *clients) {
    EACH_IN_LIST(link, clients) {
        qv_entity entity = CONTAINER_OF(link, client, in_server)->entity;
        if (qv_alive(w, entity) && !qv_dying(w, entity))
            qv__run_as_input(w, despawn_target, entity);
    }
}

/* Called in a batch or a callback, so the world lasts until it returns. */
void qv__end_server(qv_world *w, server *s) {
    if (!s->world) return;
    s->world = NULL;
    s->references++;
    qv__list_leave(&s->in_world);
    if (s->http) qv__http_close(s->http);
    EACH_IN_LIST(link, &s->asking) qv__forget_requests(CONTAINER_OF(link, client, in_asking));
    qv__hold_listed_types(s, w, -1);
    for (size_t i = 0; i < s->outgoing_count; i++) qv_observer_revoke(w, s->outgoing[i].observer);
    qv_observer observers[] = {s->move_observer, s->link_observer, s->sight_observer,
                               s->answer_observer, s->despawn_observer};
    for (size_t i = 0; i < COUNT_OF(observers); i++) qv_observer_revoke(w, observers[i]);
    qv_grid_cancel(w, s->grid);
    qv_system_remove(w, s->system);
    qv_tick_cancel(w, s->own_tick);
    despawn_clients(w, &s->clients);
    despawn_clients(w, &s->applicants);
    if (s->desc.release) s->desc.release(w, s->desc.user);
    let_go(s);
}

static void end_with_callback(qv_world *w, void *user) {
    qv__end_server(w, user);
    let_go(user);
}

static void update_clients(server *s) {
    qv_world *w = s->world;
    qv__visibility_settle(s);
    if (!s->out_of_memory) qv__reconcile_if_due(s);
    if (!s->world) return;
    qv__review_clients(s);
    qv__search_surroundings(s);
    if (s->out_of_memory) {
        qv_report(w, QV_NO_MEMORY, "a server has stopped, having no memory to follow the world");
        qv__end_server(w, s);
    } else {
        qv__send_tick(s);
    }
}

static void on_tick(qv_world *w, const qv_frame *frame, void *user) {
    server *s = user;
    if (qv__is_feeding(w) || !s->http) return;
    s->tick_number = frame->number > s->tick_number ? frame->number : s->tick_number + 1;
    s->has_ticked = true;
    update_clients(s);
}

/* While the clock is paused or slowed, so is the tick, but inputs and posts still change things. */
static void on_pulse(void *user) {
    server *s = user;
    qv__session_review_applicants(s);
    qv_world *w = s->world;
    if (w && !s->has_ticked &&
        qv__tick_speed(w, s->desc.tick.id ? s->desc.tick : s->own_tick) < 1) {
        s->tick_number++;
        qv_batch_begin(w);
        update_clients(s);
        qv_batch_end(w);
    }
    s->has_ticked = false;
    if (s->world && s->needs_reconciling) qv__reconcile_soon(s);
}

static qv_status attach(server *s) {
    qv_world *w = s->world;
    qv_status status = qv__register_library_types(
        w, QV_TYPES(qv_client, qv_application, qv_room, qv_pending, qv_watches, qv_sight));
    if (status) return status;
    qv_tick tick = s->desc.tick;
    if (!tick.id) tick = s->own_tick = qv_tick_start(w, .rate = 30, .transient = true);
    if (!tick.id) return qv_last_status(w);

    status = qv__observe_moves(s);
    if (!status) status = qv__observe_outgoing(s);
    if (!status) status = qv__observe_answers(s);
    if (!status) status = qv__start_distance(s);
    if (status) return status;

    /* If one of these fails, its release must not end the server and overwrite qv_last_status. */
    s->world = NULL;
    s->references++;
    s->despawn_observer =
        qv_observe(w, .name = "server: despawns", .on = {qv_on_despawn()},
                   .run = qv__visibility_on_despawn, .user = s, .priority = INT16_MAX,
                   .mirror = true, .release = end_with_callback, .owner = s->desc.owner);
    if (s->despawn_observer.id) {
        s->references++;
        s->system = qv_system_add(w, .tick = tick, .run = on_tick, .user = s, .priority = INT16_MIN,
                                  .release = end_with_callback, .transient = true);
    }
    s->world = w;
    qv__reconcile_soon(s);
    if (s->http) qv__list_join(qv__endpoints(w), &s->in_world);
    return s->system.id ? QV_OK : qv_last_status(w);
}

static http_desc describe_http(server *s) {
    const qv_server_desc *d = &s->desc;
    return (http_desc){
        .loop = qv_loop_uv(s->world),
        .host = d->host,
        .port = d->port,
        .certificate = d->certificate,
        .private_key = d->private_key,
        .files = qv__client_files,
        .folder = d->folder,
        .protocol = QV_NET_PROTOCOL,
        .old_protocol = "quiver.v1",
        .origins = d->origins,
        .connection_limit = (size_t)d->client_limit + SPARE_CONNECTIONS,
        .message_limit = d->message_limit,
        .backlog_limit = d->backlog_limit,
        .rate_limit = d->rate_limit,
        .heartbeat_ms = (uint64_t)(qv__to_nanos(d->heartbeat) / NANOS_PER_MS),
        .user = s,
        .on_message = qv__receive_message,
        .on_unreadable = qv__refuse_message,
        .on_quiet = qv__session_on_quiet,
        .on_closed = qv__session_on_closed,
        .on_pulse = on_pulse,
        .on_ended = let_go,
    };
}

static qv_status fill_in_defaults(qv_server_desc *d, qv_fault *fault) {
    if (!d->client_limit) d->client_limit = 1000;
    if (!d->rate_limit) d->rate_limit = 500;
    if (!d->message_limit) d->message_limit = 16 << 10;
    if (!d->backlog_limit) d->backlog_limit = 256 << 10;
    if (d->heartbeat == 0) d->heartbeat = 5;
    if (d->grace == 0) d->grace = 30;
    const char *wrong = d->grace < 0 ? NULL : qv__delay_fault(d->grace);
    if (wrong) return qv__set_fault(fault, QV_MISUSE, ".grace %s", wrong);
    if (d->heartbeat >= QV_MS(1) && d->heartbeat <= 86400) return QV_OK;
    return qv__set_fault(fault, QV_MISUSE,
                         ".heartbeat must be from a millisecond to a day, in seconds");
}

static qv_status prepare(server *s, bool listens, qv_fault *fault) {
    list *heads[] = {&s->replicas, &s->moved,   &s->changed,    &s->unlinked,
                     &s->links,    &s->clients, &s->applicants, &s->changed_links,
                     &s->due,      &s->reviews, &s->asking,     &s->channels_with_news};
    for (size_t i = 0; i < COUNT_OF(heads); i++) qv__list_init(heads[i]);
    snprintf(s->host.text, sizeof s->host.text, "%s", s->desc.host ? s->desc.host : "127.0.0.1");
    if (uv_random(NULL, NULL, &s->first_session, sizeof s->first_session, 0, NULL) != 0)
        return qv__set_fault(fault, QV_SYSTEM, "the system has no randomness");
    s->first_session >>= 12; /* to be a plain number in JSON */
    if (qv__can_be_taken_back(s->world))
        return qv__set_fault(fault, QV_MISUSE, "a server cannot start in a block or a trial");
    qv_status status = fill_in_defaults(&s->desc, fault);
    if (!status) status = qv__check_type_lists(s, fault);
    if (!status) status = qv__check_distance(s, fault);
    if (status) return status;

    http_desc http = describe_http(s);
    if (!listens) return qv__http_content_read(&s->content, &http, fault);
    status = qv__http_open(&http, &s->http, fault);
    if (status) return status;
    s->references++;
    s->started_ms = uv_now(http.loop);
    return QV_OK;
}

/* In a batch. */
static qv_status start(qv_world *w, const qv_server_desc *desc, bool listens, server **made,
                       qv_fault *fault) {
    server *s = malloc(sizeof *s);
    if (s) *s = (server){.world = w, .desc = *desc, .references = 1};
    qv_status status =
        s ? prepare(s, listens, fault) : qv__set_fault(fault, QV_NO_MEMORY, "out of memory");
    if (!s || status) {
        if (s) free_server(s);
        if (desc->release) desc->release(w, desc->user);
        return status;
    }
    qv__hold_listed_types(s, w, 1);
    qv__make_late(w, true);
    status = attach(s);
    qv__make_late(w, false);
    if (status) {
        qv__end_server(w, s);
        qv__set_fault(fault, status, "it cannot use its tick or its owner: %s",
                      qv_status_message(status));
    }
    *made = status ? NULL : s;
    let_go(s);
    return status;
}

static qv_server handle_of(const server *s) {
    return s ? (qv_server){s->despawn_observer.id, qv__http_port(s->http)} : (qv_server){0};
}

qv_status qv_serve_using(qv_world *w, const qv_server_desc *given) {
    if (qv__is_missing(w, given, "qv_serve")) return QV_MISUSE;
    qv_server_desc desc = *given;
    server *made = NULL;
    qv_fault fault = {0};

    qv_batch_begin(w);
    qv_status status = start(w, &desc, true, &made, &fault);
    if (desc.fault) *desc.fault = fault;
    if (status && !desc.fault) qv__report_at(w, desc.site, status, "qv_serve: %s", fault.text);
    if (desc.started) *desc.started = handle_of(made);
    qv_status ending = qv_batch_end(w);
    return status ? status : ending;
}

static server *find_server(qv_world *w, qv_server handle) {
    EACH_IN_LIST(link, qv__endpoints(w)) {
        server *s = CONTAINER_OF(link, server, in_world);
        if (s->despawn_observer.id == handle.id) return s;
    }
    return NULL;
}

qv_status qv_server_stop(qv_world *w, qv_server handle) {
    server *s = find_server(w, handle);
    if (!s) return QV_STALE;

    /* That observer's release ends it, and waits until the change is kept. */
    if (qv__can_be_taken_back(w)) return qv_observer_revoke(w, s->despawn_observer);
    qv_batch_begin(w);
    qv__end_server(w, s);
    return qv_batch_end(w);
}

qv_status qv__serve_successor(qv_world *w, const qv_server_desc *desc, server **made) {
    return start(w, desc, false, made, desc->fault);
}

static void move_list(list *to, list *from) {
    for (list *link; (link = qv__list_take(from));) qv__list_join(to, link);
}

qv_server qv__take_over(qv_world *w, server *s, qv_server handle) {
    server *old = find_server(w, handle);
    if (!old) return (qv_server){0};
    EACH_IN_LIST(link, &old->clients)
        qv__unsubscribe_all(old, CONTAINER_OF(link, client, in_server));
    move_list(&s->clients, &old->clients);
    move_list(&s->applicants, &old->applicants);
    move_list(&s->due, &old->due);
    move_list(&s->reviews, &old->reviews);
    move_list(&s->asking, &old->asking);
    s->client_count = old->client_count;
    s->first_session = old->first_session;
    s->session_count = old->session_count;
    s->request_count = old->request_count;
    s->tick_number = old->tick_number;
    s->started_ms = old->started_ms;
    s->has_read_world = false;

    http_desc http = describe_http(s);
    s->http = old->http;
    s->references++;
    qv__http_change(s->http, &http, &s->content);
    qv__list_join(qv__endpoints(w), &s->in_world);
    old->http = NULL;
    qv__end_server(w, old);
    let_go(old);
    return handle_of(s);
}
