/* A server replicates a world to its clients. Its observers only mark what has changed. Each
 * tick then reads the marked components, and writes them as JSON once for each channel.
 *
 * Any call on the world may stop the server, or destroy the world. So stopping frees nothing,
 * and only sets `world` to NULL; the memory is freed when the HTTP server has ended.
 *
 * Below, `user` is the server, except in qv__queue_event, where it is the outgoing_type. */
#ifndef QV_NET_SERVER_H
#define QV_NET_SERVER_H

#include <quiver/grid.h>
#include <quiver/net.h>
#include <quiver/observer.h>
#include <quiver/timer.h>

#include "internal_storage.h"
#include "net/channel.h"
#include "net/web/http_server.h"

/* A type in one of the lists that go out. */
typedef struct outgoing_type {
    server *server;
    const qv_type *type;
    const qv_type *version; /* that the clients have */
    text_buffer quoted_name;
    audience audience;
    qv_observer observer;
    map links; /* a relation's link_replicas, by their ends */
} outgoing_type;

/* Where an entity's components for one audience are. Either channel may be NULL. */
typedef struct placement {
    member member; /* of `shown` */
    qv_entity holder;
    channel *now, *shown; /* the second is where the last tick left them */
} placement;

/* What the clients have of one component. */
typedef struct shown_value {
    char *json; /* terminated; NULL if nobody has been sent it */
    bool is_shown, has_changed;
    bool is_removed; /* while a tick collects it */
    bool differs;    /* among the clients, so its next change must be sent whole */
} shown_value;

/* The server's record of an entity that clients may see, or of an ancestor of one. */
typedef struct replica {
    qv_entity entity, room;
    client *client;
    list in_server, in_moved, in_changed, in_unlinked;
    list links_from, links_to; /* of link_replicas */
    shown_value *values;       /* one for each outgoing component */
    placement placements[];    /* one for each audience */
} replica;

/* The server's record of a link of an outgoing relation. */
typedef struct link_replica {
    outgoing_type *type;
    qv_entity source, target;
    channel *shown[2]; /* a client needs both. The second is NULL unless it is a crossing */
    member members[2];
    bool has_new_value;
    list in_server, in_changed, at_source, at_target;
} link_replica;

/* An input whose sender waits for a reply. */
typedef struct request {
    list in_client;
    uint64_t serial;    /* the server's */
    uint64_t id;        /* the client's */
    text_buffer answer; /* a member of the reply, or nothing */
    stored_waiter waiter;
    bool is_deferred, is_answered;
} request;

struct client {
    qv_entity entity;
    uint64_t session;
    digest digest;
    token secret;      /* until it is welcomed */
    websocket *socket; /* NULL while it is dropped */
    qv_timer grace;
    char *farewell;             /* why it is dismissed, or NULL */
    qv_entity room, shown_room; /* the first is NOWHERE once its entity is gone */
    list in_server, in_due, in_reviews;

    interest *interests;
    uint32_t interest_count, interest_capacity;
    qv_entity avatar;    /* where it looks from, unless it has a qv_sight */
    double x, y, radius; /* as of its latest search; the radius is negative if it has no place */

    list unloaded; /* the subscriptions of which it has yet to be sent everything */
    list in_loading;
    const list *next_member; /* of the first of those, while it is `in_loading` */

    subscription *with_news; /* the first, while a tick is sent */
    entries news;            /* this tick's entries for it alone */
    text_buffer events, replies;
    list requests, in_asking;
    uint32_t request_count;

    bool is_pending, needs_view, lost_events;
    bool is_joining;   /* it has had only part of its view */
    bool expects_more; /* its latest message said so */
};

/* The entries for some of a room's members. Clients that have come as far share them. */
typedef struct view_part {
    const list *first, *end;
    text_buffer entries;
} view_part;

struct server {
    qv_world *world;
    qv_server_desc desc;  /* with the defaults filled in; its pointers may be stale */
    uint32_t references;  /* by the HTTP server, and by the callbacks whose release ends it */
    http_server *http;    /* NULL in a successor, until it takes over */
    http_content content; /* what a successor will serve */
    peer_address host;
    list in_world;
    qv_tick own_tick;
    qv_system system;
    qv_observer despawn_observer, move_observer, link_observer, sight_observer, answer_observer;

    outgoing_type *outgoing; /* components first */
    size_t component_count, outgoing_count;
    const qv_type **inputs;
    size_t input_count;
    audience audience_count;

    qv_grid grid;
    text_buffer axis_names[2];
    const qv_field *axes[2];
    const qv_type *axes_version;
    uint32_t *seen; /* a hash table of the searching client's interests, each as its index + 1 */
    uint32_t seen_capacity;
    bool has_motion; /* since the last search */

    map replica_by_entity, channels, subscriptions;
    list replicas;
    list moved, changed, unlinked; /* of replicas */
    list links, changed_links;
    list channels_with_news;
    list clients;
    list due;        /* the clients that have something to hear */
    list reviews;    /* those whose pinned subscriptions may be out of date */
    list asking;     /* those that have requests */
    list applicants; /* clients that are pending, and so are in no other list */
    size_t client_count;
    uint64_t first_session, session_count, request_count;
    qv_request running_request;
    uint64_t restores, cut_short; /* the world's counts of those, when it was last scanned */
    bool has_read_world, needs_reconciling;
    bool out_of_memory; /* a change could not be marked, so no view can be trusted */

    uint64_t tick_number, tick_ms, started_ms;
    bool has_ticked; /* since the last pulse */
    text_buffer message, value, patch;
    view_part part;
    size_t part_bytes; /* encoded in this tick */
};

/* How much memory a text_buffer keeps between ticks. */
enum { CLIENT_KEEPS = 2048, CHANNEL_KEEPS = 4096, SERVER_KEEPS = 1 << 20 };

static inline replica *qv__replica_find(const server *s, qv_entity entity) {
    return qv__map_pointer(&s->replica_by_entity, (map_key){entity, 0});
}

static inline client *qv__client_find(const server *s, qv_entity entity) {
    const replica *r = qv__replica_find(s, entity);
    return r ? r->client : NULL;
}

/* Whether the client joined this very server, and not an earlier one. */
static inline bool qv__has_issued(const server *s, uint64_t session) {
    return session - s->first_session < s->session_count;
}

/* Empties the server's one buffer for messages, and gives it. */
static inline text_buffer *qv__new_message(server *s) {
    qv__buffer_clear(&s->message, SERVER_KEEPS);
    return &s->message;
}

/* server.c. A *successor* has other settings than a running server, and can take over its port
 * and its clients. Taking over needs no memory, and ends the one with that handle. Both are for a
 * batch. */
qv_status qv__serve_successor(qv_world *w, const qv_server_desc *desc, server **made);
qv_server qv__take_over(qv_world *w, server *s, qv_server handle);
void qv__end_server(qv_world *w, server *s);

/* type_lists.c: the lists of types, and the observers of those that go out. */
qv_status qv__check_type_lists(server *s, qv_fault *fault);
qv_status qv__observe_outgoing(server *s);
void qv__hold_listed_types(const server *s, qv_world *w, int step);

/* visibility.c: the channels of each entity. */
void *qv__add_record(server *s, map *to, map_key key, size_t size); /* zeroed, or NULL */
replica *qv__replica_ensure(server *s, qv_entity entity); /* NULL if gone, or out of memory */
void qv__mark_changed(const outgoing_type *t, qv_entity entity);
void qv__replica_set_client(server *s, replica *r, client *c);
void qv__replica_free(server *s, replica *r);
qv_status qv__observe_moves(server *s);
void qv__visibility_on_despawn(qv_world *w, const qv_notice *n, void *user);
void qv__visibility_update(server *s);
void qv__visibility_settle(server *s); /* the same, for a tick */

/* interests.c: the channels of each client, apart from those that it is near. */
void qv__review_soon(server *s, client *c);
void qv__review_clients(server *s);
bool qv__watches(const server *s, const client *c, qv_entity room);
void qv__unsubscribe(server *s, subscription *sub);
void qv__unsubscribe_all(server *s, client *c); /* without telling it */
bool qv__can_see(const server *s, const client *c, qv_entity entity);

/* distance.c: the anchors that each client is near. */
qv_status qv__check_distance(server *s, qv_fault *fault);
qv_status qv__start_distance(server *s);
void qv__search_surroundings(server *s);
void qv__introduce_anchor(server *s, channel *anchor);

/* links.c. The third is for when notices have been missed, and the last gives where a link that
 * exists is seen. */
void qv__mark_link_changed(outgoing_type *t, qv_entity source, qv_entity target);
void qv__mark_links_of(server *s, replica *r);
void qv__mark_all_links(outgoing_type *t);
void qv__link_replica_free(server *s, link_replica *l);
void qv__locate_link(server *s, link_replica *l, channel *found[2]);

/* encode_entries.c. The second adds the components that have changed, and the third all of them.
 * `out` may be NULL for a change, a removal or an unset. */
void qv__add_json(server *s, text_buffer *out, const qv_type *type, const void *value);
void qv__add_changes(server *s, text_buffer *out, replica *r, audience to);
void qv__add_components(server *s, text_buffer *out, replica *r, audience to);
void qv__add_removal(const server *s, text_buffer *out, const replica *r, audience to);
void qv__add_link_entry(server *s, text_buffer *out, const link_replica *l, bool is_linked);
void qv__add_unset(const server *s, text_buffer *out, const replica *r, audience to,
                   bool only_removed);

/* collect_changes.c: the entries that bring last tick's views up to date. */
void qv__collect_changes(server *s);

/* views.c: the entries for a channel that a client gains or loses. */
bool qv__may_load(const server *s, const client *c);
void qv__load_channels(server *s, text_buffer *out, client *c);
void qv__unload_channel(server *s, client *c, const channel *ch);

/* send.c: each tick's messages. */
void qv__send_tick(server *s);
void qv__queue_event(qv_world *w, const qv_notice *n, void *user);

/* requests.c. The first two go around an input's rules, unless the first gives why it is refused.
 */
const char *qv__request_begin(server *s, client *c, uint64_t id);
void qv__request_end(server *s, client *c, bool was_refused);
bool qv__has_reply_waiting(const client *c);
qv_status qv__observe_answers(server *s);
void qv__release_replies(server *s);
void qv__forget_requests(client *c);
const char *qv__farewell_of(qv_world *w, qv_entity entity); /* or NULL */

/* session.c: joining, dropping, resuming and leaving. */
void qv__session_on_hello(server *s, websocket *socket, const json_t *hello);
void qv__session_review_applicants(server *s);
void qv__session_on_closed(void *user, websocket *socket, int code);
void qv__session_hang_up(server *s, websocket *socket, int code, const char *reason);
void qv__session_on_quiet(void *user, websocket *socket);
void qv__client_free(server *s, client *c);

/* Takes a saved client as one that has dropped. Gives NULL if there is no memory. */
client *qv__session_adopt(server *s, qv_entity entity, const qv_client *saved);

/* Has the world say whether it is connected, and starts its grace if not. False if that fails. */
bool qv__session_show(server *s, client *c);

/* reconcile.c */
void qv__reconcile_soon(server *s);
void qv__reconcile_if_due(server *s);

/* For a change that there is no memory to mark. The server stops at its next tick or pulse. */
static inline void qv__lose_track(server *s) {
    s->out_of_memory = true;
    qv__reconcile_soon(s);
}

/* receive.c */
void qv__refuse_message(void *user, websocket *socket, const char *why);
void qv__receive_message(void *user, websocket *socket, const json_t *json);

#endif
