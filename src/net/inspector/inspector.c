/* Starts and stops the inspector, lets pages in, and passes their questions on. */
#include "net/inspector/inspector.h"

#include <quiver/inspector.h>
#include <stdlib.h>

#include "internal.h"
#include "internal_trial.h"

enum { MOST_CONNECTIONS = 64, LONGEST_QUESTION = 256 << 10, QUESTION_RATE = 100 };

extern const embedded_file qv__inspector_files[];

static void on_closed(void *user, websocket *socket, int code) {
    open_page *p = qv__socket_owner(socket);
    if (p) *p = (open_page){0};
}

static void hang_up(inspector *in, websocket *socket, int code, const char *reason) {
    on_closed(in, socket, code);
    qv__socket_close(socket, code, reason);
}

static void reply(inspector *in, websocket *socket, json_t *answer) {
    text_buffer text = {0};
    qv__write_json(&text, answer);
    if (in->world && !qv__socket_send(socket, &text))
        hang_up(in, socket, CLOSE_SERVER_ERROR, "the answer could not be sent");
    qv__buffer_clear(&text, 0);
}

static void on_unreadable(void *user, websocket *socket, const char *why) {
    reply(user, socket, json_pack("{s:o}", "fault", qv__inspect_text(why)));
}

static void greet(inspector *in, websocket *socket, const json_t *hello) {
    open_page *p = in->pages;
    while (p < in->pages + MOST_PAGES && p->is_open) p++;
    if (!qv__token_matches(&in->token, text_in(hello, "token"))) {
        hang_up(in, socket, CLOSE_UNAUTHENTICATED, "the token is missing or wrong");
    } else if (p == in->pages + MOST_PAGES) {
        hang_up(in, socket, CLOSE_FULL, "too many pages are open");
    } else {
        p->is_open = true;
        qv__socket_adopt(socket, p);
        reply(in, socket, json_pack("{s:b}", "readOnly", in->read_only));
    }
}

static void on_message(void *user, websocket *socket, const json_t *question) {
    inspector *in = user;
    open_page *p = qv__socket_owner(socket);
    json_t *answer;
    if (!p) {
        greet(in, socket, question);
    } else if (qv__answer(in, p, question, &answer)) {
        reply(in, socket, answer);
    } else {
        hang_up(in, socket, CLOSE_MALFORMED, "that is no question");
    }
}

void qv__release_inspector(inspector *in) {
    if (in->world || in->is_serving || in->is_stopping || in->recording.is_open) return;
    if (in->http) qv__http_close(in->http);
    qv__close_stopping(in);
    qv__close_inner_loop(&in->loop);
    json_decref(in->held_edits);
    free(in);
}

static void serve(void *user) {
    inspector *in = user;
    if (in->is_serving || in->is_stopping) return;
    if (in->held_edits) qv__make_held_edits(in);
    qv__serve_pages(in);
    if (!qv__stop_if_asked(in, false)) qv__await_inner_work(&in->loop, false);
    qv__release_inspector(in);
}

static void end(qv_world *w, void *user) {
    inspector *in = user;
    if (!in->world) return;
    in->world = NULL;
    qv__chain_remove(&in->follower.link);
    qv__leave_outer_loop(&in->loop);
    if (in->is_stopping) qv__stop_time(w, false);
    if (in->began_tracing) qv_trace_stop(w);
    qv__release_inspector(in);
}

static qv_status open_http(inspector *in, int port, qv_fault *fault) {
    http_desc desc = {
        .loop = &in->loop.uv,
        .port = port,
        .files = qv__inspector_files,
        .protocol = "quiver.inspector",
        .connection_limit = MOST_CONNECTIONS,
        .message_limit = LONGEST_QUESTION,
        .backlog_limit = 4 << 20,
        .rate_limit = QUESTION_RATE,
        .heartbeat_ms = 5000,
        .user = in,
        .on_message = on_message,
        .on_unreadable = on_unreadable,
        .on_closed = on_closed,
    };
    return qv__http_open(&desc, &in->http, fault);
}

static void never_runs(qv_world *w, const qv_notice *n, void *user) {}

qv_status qv__open_inspector(int port, inspector **opened, qv_fault *fault) {
    inspector *in = calloc(1, sizeof *in);
    if (!in) return qv__set_fault(fault, QV_NO_MEMORY, "out of memory");
    int error = uv_loop_init(&in->loop.uv);
    if (error) {
        free(in);
        return qv__set_fault(fault, QV_SYSTEM, "its loop cannot be opened: %s", uv_strerror(error));
    }
    qv__init_stopping(in);
    qv_status status = open_http(in, port, fault);
    if (!status && !qv__token_make(in->http, &in->token))
        status = qv__set_fault(fault, QV_SYSTEM, "there is no randomness");
    if (status) qv__release_inspector(in);
    *opened = status ? NULL : in;
    return status;
}

/* An observer with no trigger gives it an owner, and a handle that can go stale. */
qv_status qv__attach_inspector(inspector *in, qv_world *w, qv_owner owner, qv_observer *life) {
    *life = qv_observe(w, .name = "inspector", .run = never_runs, .owner = owner, .user = in,
                       .release = end, .transient = true);
    qv_status status = qv_last_status(w);
    in->began_tracing = life->id && !qv_tracing(w);
    if (in->began_tracing) status = qv_trace_start(w);
    if (status) {
        qv_observer_revoke(w, *life);
        return status;
    }
    in->world = w;
    qv__follow_trace(w, &in->follower);
    return QV_OK;
}

void qv__inspector_url(const inspector *in, char *url, size_t size) {
    snprintf(url, size, "http://127.0.0.1:%d/#%s", qv__http_port(in->http), in->token.text);
}

static qv_status start(qv_world *w, const qv_inspector_desc *desc, qv_inspector *started,
                       qv_fault *fault) {
    inspector *in;
    qv_observer life;
    if (qv__can_be_taken_back(w))
        return qv__set_fault(fault, QV_MISUSE, "it cannot be started in a trial or a block");
    qv_status status = qv__open_inspector(desc->port, &in, fault);
    if (status) return status;
    ASSUME(in);
    in->read_only = desc->read_only;
    status = qv__join_outer_loop(&in->loop, qv_loop_uv(w), serve, in)
                 ? qv__attach_inspector(in, w, desc->owner, &life)
                 : QV_NO_MEMORY;
    if (status) {
        qv__release_inspector(in);
        return qv__set_fault(fault, status, "%s", qv_status_message(status));
    }
    *started = (qv_inspector){life.id, qv__http_port(in->http), ""};
    qv__inspector_url(in, started->url, sizeof started->url);
    return QV_OK;
}

qv_status qv_inspect_using(qv_world *w, const qv_inspector_desc *given) {
    if (qv__is_missing(w, given, "qv_inspect")) return QV_MISUSE;
    qv_inspector_desc desc = *given;

    qv_inspector started = {0};
    qv_fault fault = {0};
    qv_status status = start(w, &desc, &started, &fault);
    if (desc.started) *desc.started = started;
    if (desc.fault) *desc.fault = fault;
    if (status && !desc.fault) qv__report_at(w, desc.site, status, "qv_inspect: %s", fault.text);
    if (!status && !desc.started) fprintf(stderr, "quiver: the inspector is at %s\n", started.url);
    return status;
}

qv_status qv_inspector_stop(qv_world *w, qv_inspector handle) {
    return qv_observer_revoke(w, (qv_observer){handle.id});
}
