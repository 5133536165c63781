/* A game server on WebSocket. This is libquiver-net, which is built on libwebsockets.
 *
 *     qv_serve(w, .port = 8080, .folder = "www", .shared = QV_TYPES(Position, Health),
 *              .owner_only = QV_TYPES(Hand), .inputs = QV_TYPES(Move));
 *     qv_loop_run(w);
 *
 * Its memory comes from the C library, as that of libwebsockets and Jansson does. libwebsockets
 * makes the process ignore SIGPIPE, and the first server turns that library's log off. */
#ifndef QUIVER_NET_H
#define QUIVER_NET_H

#include <quiver/link.h>
#include <quiver/tick.h>

QV_BEGIN_DECLS_

/* The WebSocket subprotocol; see docs/protocol.md. */
#define QV_NET_PROTOCOL "quiver.v2"

/* Each client is an entity with this component: observe its add, change and remove to hear of
 * joining, dropping or resuming, and leaving. Despawn the entity to dismiss the client. */
typedef struct qv_client {
    const char *address; /* numeric, without the port; never sent to clients */
    bool connected;      /* false while it may yet resume */
    uint64_t session;    /* no secret: it tells this client from one in a snapshot */

    /* With these, which are never sent either, it can resume after a restart. */
    int port;        /* of the server that it joined */
    char digest[41]; /* of its token */
} qv_client;
QV_API QV_EXTERN(qv_client);

/* An entity is in the nearest room at or above it, and a client sees the room that it is in.
 * Entities outside every room share a default room. Every client sees QV_WORLD. */
QV_API QV_EXTERN_TAG(qv_room);

/* qv_link(w, client, room, qv_watches) lets a client see another room as well as its own. A link to
 * QV_WORLD stands for the default room. */
QV_API QV_EXTERN_TAG(qv_watches);

/* For a client of a server that has a `.position`. Without it, a client looks from its own
 * position, or else from that of its nearest ancestor or its first descendant to have one. */
typedef struct qv_sight {
    qv_entity from; /* an entity with a position, such as a camera; QV_NONE for the usual one */
    double radius;  /* 0 for the server's */
} qv_sight;
QV_API QV_EXTERN(qv_sight);

/* Give an applicant this tag to decide later. It hears nothing, its inputs are refused, and it has
 * no qv_client. Remove the tag to let it in, or despawn the entity to refuse it. If it hangs up
 * meanwhile, the entity is despawned. */
QV_API QV_EXTERN_TAG(qv_pending);

/* Good until the callback returns. */
typedef struct qv_applicant {
    qv_entity entity;        /* new and bare; despawned if it is refused */
    const char *credentials; /* as the client sent them, or "" */
    const char *address;
} qv_applicant;

/* Runs in a batch with the adding of qv_client, so it can give the entity an account or a room
 * before anyone hears of it. Returns whether to let it in. A client that resumes is not asked. */
typedef bool qv_authenticate_fn(qv_world *world, const qv_applicant *applicant, void *user);

typedef struct qv_server {
    uint64_t id;
    int port; /* the one that it listens on */
} qv_server;

/* Types that are private to one kind of group, such as a party. An entity is in the group that it,
 * or its nearest ancestor, links to, and a group is in itself. A client sees these types on all
 * that is in a group with anything that it owns, in any room and at any distance. On an entity that
 * is in no group, they are owner-only. */
typedef struct qv_server_group {
    const qv_type *relation; /* an exclusive one, from a member to its group */
    const qv_type *const *types;
} qv_server_group;

/* The most in `.groups`. */
#define QV_MAX_GROUPS 4

typedef struct qv_server_desc {
    /* Components, states, relations and events that go out, by their field lists. A shared one goes
     * to the entity's room, and a shared broadcast to everyone. An owner-only one goes to the
     * nearest client at or above the entity, if that sees the room. A link goes to those who
     * can see both its ends, and an owner-only one belongs with its source. */
    const qv_type *const *shared, *const *owner_only;
    qv_server_group groups[QV_MAX_GROUPS];

    /* An entity that has this component is seen, with its descendants, only by its owner and from
     * within `radius`. Once seen, it stays until it is further by `margin`: a tenth of that. */
    const qv_type *position;
    double radius, margin;
    const char *x, *y; /* the names of two of its numbers: "x" and "y" */

    /* Events that may come in. Each is emitted to the entity of the client that sent it, in a
     * trial. If that is dropped, the client is told the reason. */
    const qv_type *const *inputs;
    bool without_trials;  /* they are plain events, and what their rules do stays done */
    bool replies_at_once; /* a reply does not wait until the world's database has the changes */

    /* Changes go out after this tick's other systems, and the server ends with it.
     * By default it has its own, at 30 Hz. While the clock is paused they go out regardless. */
    qv_tick tick;

    const char *host;   /* a numeric IPv4 or IPv6 address: "127.0.0.1" */
    int port;           /* any free one by default */
    const char *folder; /* of static files. The client module is always served, as /quiver.mjs */
    const char *certificate, *private_key; /* the paths of PEM files, for TLS */

    /* A page may connect if this server served it, or its origin is listed, as in
     * "https://example.com"; "*" allows any. NULL ends the list. */
    const char *const *origins;

    qv_authenticate_fn *authenticate; /* without it, anyone may join */
    void *user;
    qv_release_fn *release; /* called once, when the server ends or fails to start */
    qv_owner owner;

    uint32_t client_limit; /* counting those that may yet resume: 1,000 */
    uint32_t rate_limit;   /* messages a second, past which a client is read more slowly: 500 */
    size_t message_limit;  /* bytes in a message from a client: 16 KiB */
    size_t backlog_limit; /* bytes that wait for a slow client, which then starts afresh: 256 KiB */
    qv_time heartbeat;    /* in real time; a client that misses three is dropped: 5 s */
    qv_time grace;        /* on the world's clock, for resuming; negative for none: 30 s */

    qv_server *started; /* receives the handle and the port */
    qv_fault *fault;
    const char *site; /* QV_SITE; not copied */
} qv_server_desc;

/* Starts to listen, on the world's loop, until it is stopped or its owner or tick ends. A port in
 * use, or a folder or certificate that cannot be read, gives QV_SYSTEM and the reason. Not in a
 * block or a trial. */
#define qv_serve(w, ...) qv_serve_using(w, QV_DESC_(qv_server_desc, __VA_ARGS__))
QV_API qv_status qv_serve_using(qv_world *world, const qv_server_desc *desc);

/* Frees the port, hangs up and despawns the clients; in a block or a trial, once that is kept.
 * Gives QV_STALE if it has ended. To have them resume after a restart, save the world first, or
 * destroy it with its journal open. */
QV_API qv_status qv_server_stop(qv_world *world, qv_server server);

/* qv_despawn, for a client or an applicant, which is told the reason: up to 119 bytes of it. */
QV_API qv_status qv_dismiss(qv_world *world, qv_entity client, const char *reason);

/* An input whose sender waits for a reply. It gets one with no value, unless a rule says more. The
 * reply follows the changes that came before it. Only the first answer counts, and one to a zero
 * handle, or to a client that has dropped since, does nothing. A replay has only zero handles. */
typedef struct qv_request {
    uint64_t id;
    qv_entity client;
} qv_request;

/* The request whose rules are running, or a zero handle. */
QV_API qv_request qv_running_request(qv_world *world);

/* The same, and its client now waits for qv_reply_to or qv_refuse. See qv_last_status. */
QV_API qv_request qv_reply_later(qv_world *world);

/* qv_reply(w, Receipt, {.price = 30}) answers the running request. Any type with a field list will
 * do, and NULL gives no value. */
#define qv_reply(w, ...) qv_reply_to(w, qv_running_request(w), __VA_ARGS__)
#define qv_reply_to(w, request, ...) qv_reply_value(w, request, QV_TYPED_(__VA_ARGS__, ))
QV_API qv_status qv_reply_value(qv_world *world, qv_request request, const qv_type *type,
                                const void *value);

/* Answers that it has failed. What its rules have done stays done. */
QV_API qv_status qv_refuse(qv_world *world, qv_request request, const char *reason);

/* qv_script_open(w, .net = &qv_net_for_scripts) lets a script call qv.serve. */
QV_API extern const struct qv_script_net qv_net_for_scripts;

QV_END_DECLS_

#endif
