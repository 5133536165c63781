/* An HTTP server is one port on a libuv loop, which serves files and accepts WebSockets of one
 * subprotocol. Nothing in this folder knows of worlds, so any handler may destroy one. */
#ifndef QV_NET_WEB_HTTP_SERVER_H
#define QV_NET_WEB_HTTP_SERVER_H

#include <quiver/base.h>
#include <uv.h>

#include "base/list.h"
#include "json/encode_value.h"

typedef struct http_server http_server;
typedef struct websocket websocket;

/* embed.py makes lists of these. */
typedef struct embedded_file {
    const char *name; /* NULL ends a list */
    const unsigned char *bytes;
    size_t size;
} embedded_file;

enum close_code {
    CLOSE_NORMAL = 1000,
    CLOSE_BINARY = 1003,
    CLOSE_LOST = 1006, /* never sent: the connection broke, or went silent */
    CLOSE_NOT_UTF8 = 1007,
    CLOSE_TOO_BIG = 1009,
    CLOSE_SERVER_ERROR = 1011,
    CLOSE_MALFORMED = 4400,
    CLOSE_UNAUTHENTICATED = 4401,
    CLOSE_REPLACED = 4409,
    CLOSE_DISMISSED = 4410,
    CLOSE_FULL = 4503,
};

/* The strings are copied, but for the protocols. */
typedef struct http_desc {
    uv_loop_t *loop;
    const char *host; /* NULL for loopback */
    int port;
    const char *certificate, *private_key;
    const embedded_file *files; /* these come before the folder's */
    const char *folder;
    const char *protocol;
    const char *old_protocol; /* may be NULL; a peer that asks for it is told why it is refused */
    const char *const *origins;

    size_t connection_limit; /* sockets of any kind; more are closed as they come */
    size_t message_limit, backlog_limit;
    uint32_t rate_limit;
    uint64_t heartbeat_ms;

    /* Handlers are called from the loop, never from inside a call below. */
    void *user;

    void (*on_message)(void *user, websocket *socket, const json_t *json);

    /* These three are for adopted sockets alone. The first hears of a message that is too long or
     * is not JSON. The second may be NULL, and hears of a heartbeat in which nothing was sent.
     * After the third the socket is not to be used. */
    void (*on_unreadable)(void *user, websocket *socket, const char *why);
    void (*on_quiet)(void *user, websocket *socket);
    void (*on_closed)(void *user, websocket *socket, int code);

    /* About thirty times a second, while there is a connection. It may be NULL. */
    void (*on_pulse)(void *user);

    /* The last call, from the loop, after qv__http_close. */
    void (*on_ended)(void *user);
} http_desc;

/* On failure no handler is ever called. */
qv_status qv__http_open(const http_desc *desc, http_server **opened, qv_fault *fault);

/* A descriptor's folder and origins, checked and copied. It must be freed even after a failure. */
typedef struct http_content {
    char *folder; /* with no links in it */
    json_t *origins;
} http_content;

qv_status qv__http_content_read(http_content *content, const http_desc *desc, qv_fault *fault);
void qv__http_content_free(http_content *content);

/* Takes the content, and the descriptor's limits and `user`. */
void qv__http_change(http_server *s, const http_desc *desc, http_content *content);

int qv__http_port(const http_server *s);

/* Has one more pulse come, even if there are no connections. */
void qv__http_request_pulse(http_server *s);

/* For while its loop stands still. Called often, it has `on_quiet` hear of each socket at the
 * heartbeat's pace, so that the peers do not give up. NULL is ignored. */
void qv__http_keep_alive(http_server *s);

/* Neither it nor its sockets are to be used afterwards, and only on_ended is still called. */
void qv__http_close(http_server *s);

/* A secret that cannot be guessed: 128 random bits, in hex. */
typedef struct token {
    char text[33];
} token;

bool qv__token_make(const http_server *s, token *t);

/* Takes the same time wherever they differ. */
bool qv__token_matches(const token *t, const char *given);

/* What to keep in place of a secret, in hex. The secret cannot be worked out from it. */
typedef struct digest {
    char text[41];
} digest;

digest qv__digest_of(const char *secret);

/* A socket that is not adopted within three heartbeats is dropped. */
void qv__socket_adopt(websocket *socket, void *owner);
void *qv__socket_owner(const websocket *socket);

typedef struct peer_address {
    char text[64];
} peer_address;

peer_address qv__socket_address(const websocket *socket);

/* Sends one text message, or queues a copy. Gives false if the text has failed, or would take the
 * queue past the backlog limit. With nothing backed up, a message of any size is taken. */
bool qv__socket_send(websocket *socket, const text_buffer *text);

bool qv__socket_backed_up(const websocket *socket);

/* Forgets the queued messages. One that has begun to go is finished. */
void qv__socket_discard(websocket *socket);

/* Closes once the queue has gone. No handler hears of it again. `reason` is cut to fit. */
void qv__socket_close(websocket *socket, int code, const char *reason);

#endif
