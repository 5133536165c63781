#include "fake_http_server.h"

#include "support/test.h"
#include "websocket_client.h"

enum { MOST_SERVERS = 2 };

static http_server servers[MOST_SERVERS];
static uv_loop_t clock_only;

qv_status qv__http_open(const http_desc *desc, http_server **opened, qv_fault *fault) {
    http_server *s = servers;
    while (s->port) assert_true(++s < servers + MOST_SERVERS);
    *s = (http_server){.desc = *desc, .port = (int)(s - servers) + 1};
    s->desc.loop = &clock_only;
    qv__list_init(&s->sockets);
    *opened = s;
    return QV_OK;
}

int qv__http_port(const http_server *s) { return s->port; }

void qv__http_close(http_server *s) { s->closed = true; }

int lws_hex_random(struct lws_context *context, char *text, size_t size) {
    static unsigned made;
    return snprintf(text, size, "%032x", ++made) < 0;
}

int lws_write(Peer *peer, unsigned char *bytes, size_t length, enum lws_write_protocol as) {
    memset(bytes - LWS_PRE, 0, LWS_PRE); /* where the frame's header would go */
    if (as == LWS_WRITE_TEXT) peer->hear(peer, (const char *)bytes, length);
    return (int)length;
}

void qv__connection_watch(Peer *wsi) {}
void qv__request_pass(http_server *s) {}
void qv__http_keep_alive(http_server *s) {}
void qv__http_request_pulse(http_server *s) {}
int lws_rx_flow_control(Peer *peer, int enable) { return 0; }

lws_sockfd_type lws_get_socket_fd(Peer *peer) { return -1; }

const char *lws_get_peer_simple(Peer *peer, char *name, size_t size) {
    snprintf(name, size, "%s", "127.0.0.1");
    return name;
}

int lws_partial_buffered(Peer *peer) { return peer->stalled; }
size_t lws_remaining_packet_payload(Peer *peer) { return 0; }
int lws_frame_is_binary(Peer *peer) { return (peer->frame & ~FINAL) == OP_BINARY; }
int lws_is_final_fragment(Peer *peer) { return peer->frame & FINAL; }

static void serve(Peer *peer, enum lws_callback_reasons reason, const void *in, size_t length) {
    if (peer->http)
        peer->cut |= qv__socket_serve(peer->http, peer, reason, &peer->socket, in, length);
}

void peer_connect(Peer *peer, int port, void (*hear)(Peer *, const char *, size_t)) {
    if (!port || !servers[port - 1].port || servers[port - 1].closed) return;
    *peer = (Peer){.http = &servers[port - 1], .hear = hear};
    serve(peer, LWS_CALLBACK_ESTABLISHED, NULL, 0);
}

void peer_send(Peer *peer, int frame, const char *bytes, size_t length) {
    peer->frame = frame;
    serve(peer, LWS_CALLBACK_RECEIVE, bytes, length);
}

void peer_drop(Peer *peer) {
    serve(peer, LWS_CALLBACK_CLOSED, NULL, 0);
    peer->http = NULL;
}

void peer_close(Peer *peer, int code) {
    serve(peer, LWS_CALLBACK_WS_PEER_INITIATED_CLOSE, (uint8_t[]){code >> 8, code}, 2);
    peer_drop(peer);
}

static void take_turn(Peer *peer) {
    if (!peer->stalled && !peer->http->closed && qv__socket_has_output(&peer->socket))
        qv__socket_drain(&peer->socket);
    qv__socket_resume_if_due(&peer->socket);
    peer->cut |= peer->socket.close_code == CLOSE_LOST;
    if (peer->cut || peer->socket.sent_close_frame || peer->http->closed) peer_drop(peer);
}

void servers_turn(void) {
    for (http_server *s = servers; s < servers + MOST_SERVERS; s++) {
        if (!s->port) continue;
        bool ends = s->closed;
        EACH_IN_LIST(link, &s->sockets) take_turn(CONTAINER_OF(link, websocket, link)->wsi);
        if (!ends) continue;
        if (s->desc.on_ended) s->desc.on_ended(s->desc.user);
        s->port = 0;
    }
}

void servers_beat(void) {
    clock_only.time += 1000;
    for (http_server *s = servers; s < servers + MOST_SERVERS; s++) {
        if (!s->port) continue;
        EACH_IN_LIST(link, &s->sockets) {
            if (!s->closed) qv__socket_beat(CONTAINER_OF(link, websocket, link));
        }
    }
}
