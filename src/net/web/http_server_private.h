/* The structs of an HTTP server and its WebSockets, for the files of this folder. */
#ifndef QV_NET_WEB_HTTP_SERVER_PRIVATE_H
#define QV_NET_WEB_HTTP_SERVER_PRIVATE_H

#include <libwebsockets.h>

#include "net/web/http_server.h"

struct http_server {
    http_desc desc;
    http_content content;

    int listener; /* a descriptor, or -1 */
    int port;
    uv_poll_t accept_poll;
    uv_timer_t heartbeat;
    uv_timer_t pulse; /* to accept again, and to read again from sockets that were slowed */
    uv_idle_t pass;
    unsigned closing_handles;
    list connections, sockets;
    size_t connection_count;
    uint64_t pieces_received, pieces_at_pulse;
    uint64_t kept_alive_at; /* in milliseconds */

    struct lws_context *context;
    struct lws_vhost *vhost;
    struct lws_protocols protocols[4];
    bool on_loopback, closed, needs_pass;
};

typedef struct connection {
    uv_poll_t poll;
    http_server *http;
    list link;
    struct lws *wsi;   /* NULL once it has been released */
    websocket *socket; /* NULL while it speaks HTTP */
    int descriptor, watched;
    bool sending_file;
} connection;

enum { LONGEST_REASON = 123 };

struct websocket {
    http_server *http; /* NULL until the handshake is done */
    struct lws *wsi;
    list link;
    void *owner;

    text_buffer fragments; /* a message that comes in pieces */
    bool skipping;         /* the rest of one that is too long */
    bool slowed;           /* it is not read until it has credit again */
    double rate_credit;
    uint64_t rate_credit_at;

    list queue;
    size_t queued_bytes;

    unsigned missed_beats;
    int unsent_at_beat; /* bytes that the kernel held */
    bool sent_this_beat;
    int close_code; /* once it is closing */
    char close_reason[LONGEST_REASON + 1];
    bool owes_close_frame, sent_close_frame;
};

/* content.c. It goes by errno. */
qv_status qv__cannot_read(qv_fault *fault, const char *what, const char *path);

/* listener.c */
qv_status qv__listener_open(http_server *s, qv_fault *fault);

/* connection.c */
void qv__connection_open(http_server *s, int descriptor); /* closes it on failure */
void qv__connection_release(connection *c);
void qv__connection_note(struct lws *wsi, enum lws_callback_reasons reason, websocket *socket);
void qv__connection_sends_file(struct lws *wsi);
void qv__connection_watch(struct lws *wsi); /* after a change in what it waits for */
void qv__request_pass(http_server *s);

/* Each of these returns what libwebsockets wants from its callback. */
int qv__check_upgrade(const http_server *s, struct lws *wsi, char *upgrade);
int qv__serve_file(const http_server *s, struct lws *wsi);
int qv__socket_serve(http_server *s, struct lws *wsi, enum lws_callback_reasons reason,
                     websocket *socket, const void *in, size_t length);

/* websocket.c */
bool qv__socket_has_output(const websocket *socket);
void qv__socket_drain(websocket *socket);
void qv__socket_beat(websocket *socket);
void qv__socket_resume_if_due(websocket *socket);

#endif
