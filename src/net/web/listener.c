/* Listens, accepts connections and runs their heartbeat. The listening socket is our own, as
 * libwebsockets would neither say why it could not have a port, nor refuse a connection before
 * spending memory on it. */
#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "net/web/http_server_private.h"

enum { ACCEPTS_PER_TURN = 64, PULSE_MS = 33 };

typedef union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} socket_address;

static bool prepare(int descriptor, int level, int option) {
    return fcntl(descriptor, F_SETFD, FD_CLOEXEC) == 0 &&
           setsockopt(descriptor, level, option, &(int){1}, sizeof(int)) == 0;
}

static void accept_connections(uv_poll_t *accept_poll, int status, int events);

static void on_pulse(uv_timer_t *pulse) {
    http_server *s = pulse->data;
    if (!uv_is_active((uv_handle_t *)&s->accept_poll))
        uv_poll_start(&s->accept_poll, UV_READABLE, accept_connections);
    if (s->connection_count == 0) {
        uv_timer_stop(pulse);
        uv_timer_stop(&s->heartbeat);
    }

    /* A ping or a close may have been read along with a plain message, and be awaiting its answer.
     */
    if (s->pieces_received != s->pieces_at_pulse) qv__request_pass(s);
    s->pieces_at_pulse = s->pieces_received;
    EACH_IN_LIST(link, &s->sockets) qv__socket_resume_if_due(CONTAINER_OF(link, websocket, link));
    if (s->desc.on_pulse) s->desc.on_pulse(s->desc.user);
}

void qv__http_request_pulse(http_server *s) {
    if (!s->closed && !uv_is_active((uv_handle_t *)&s->pulse))
        uv_timer_start(&s->pulse, on_pulse, PULSE_MS, PULSE_MS);
}

static void on_heartbeat(uv_timer_t *heartbeat) {
    http_server *s = heartbeat->data;
    qv__request_pass(s); /* for libwebsockets' own timeouts */
    EACH_IN_LIST(link, &s->sockets) {
        if (!s->closed) qv__socket_beat(CONTAINER_OF(link, websocket, link));
    }
}

void qv__http_keep_alive(http_server *s) {
    uint64_t now = uv_hrtime() / 1000000;
    if (!s || s->closed || !s->desc.on_quiet || now - s->kept_alive_at < s->desc.heartbeat_ms)
        return;
    s->kept_alive_at = now;
    EACH_IN_LIST(link, &s->sockets) {
        websocket *peer = CONTAINER_OF(link, websocket, link);
        if (peer->owner && !peer->close_code && !qv__socket_backed_up(peer))
            s->desc.on_quiet(s->desc.user, peer);
    }
}

static void accept_connections(uv_poll_t *accept_poll, int status, int events) {
    http_server *s = accept_poll->data;
    uint64_t period = s->desc.heartbeat_ms;
    if (!uv_is_active((uv_handle_t *)&s->heartbeat))
        uv_timer_start(&s->heartbeat, on_heartbeat, period, period);
    qv__http_request_pulse(s);
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        int descriptor = accept(s->listener, NULL, NULL);
        if (descriptor < 0) {
            if (errno == EAGAIN || errno == ECONNABORTED || errno == EINTR) return;

            /* Out of descriptors or memory, the listener would stay readable and spin. */
            uv_poll_stop(accept_poll);
            return;
        }
        bool has_room = s->connection_count < s->desc.connection_limit;
        if (has_room && prepare(descriptor, IPPROTO_TCP, TCP_NODELAY)) {
            qv__connection_open(s, descriptor);
        } else {
            close(descriptor);
        }
    }
}

static int listen_at(http_server *s, socket_address *at) {
    bool is_v4 = at->any.sa_family == AF_INET;
    socklen_t size = is_v4 ? sizeof at->v4 : sizeof at->v6;
    s->listener = socket(at->any.sa_family, SOCK_STREAM, 0);
    if (s->listener < 0 || !prepare(s->listener, SOL_SOCKET, SO_REUSEADDR) ||
        bind(s->listener, &at->any, size) != 0 || listen(s->listener, SOMAXCONN) != 0 ||
        getsockname(s->listener, &at->any, &size) != 0) {
        return uv_translate_sys_error(errno);
    }
    s->port = ntohs(is_v4 ? at->v4.sin_port : at->v6.sin6_port);
    s->on_loopback = is_v4 ? ntohl(at->v4.sin_addr.s_addr) >> 24 == 127
                           : IN6_IS_ADDR_LOOPBACK(&at->v6.sin6_addr);
    return uv_poll_init_socket(s->desc.loop, &s->accept_poll, s->listener);
}

qv_status qv__listener_open(http_server *s, qv_fault *fault) {
    const char *host = s->desc.host ? s->desc.host : "127.0.0.1";
    int port = s->desc.port;
    socket_address at;
    if (port < 0 || port > UINT16_MAX)
        return qv__set_fault(fault, QV_MISUSE, "the port %d is not from 0 to 65535", port);
    if (uv_ip4_addr(host, port, &at.v4) != 0 && uv_ip6_addr(host, port, &at.v6) != 0)
        return qv__set_fault(fault, QV_MISUSE, "the host \"%.80s\" is no IPv4 or IPv6 address",
                             host);

    int error = listen_at(s, &at);
    if (error) {
        if (s->listener >= 0) close(s->listener);
        return qv__set_fault(fault, QV_SYSTEM, "cannot listen on %s port %d: %s", host, port,
                             uv_strerror(error));
    }
    s->accept_poll.data = s;
    uv_poll_start(&s->accept_poll, UV_READABLE, accept_connections);
    return QV_OK;
}
