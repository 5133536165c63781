/* All the networking there is: a client is a player, a room is a room, and three lists of types. */
#include "web/web.h"

#include <quiver/net.h>
#include <stdio.h>

#include "web/parts.h"

static QV_TAG(Dropped);

static const qv_type *const shared[] = {
    qv_type_of(qv_name), qv_type_of(Phase),     qv_type_of(Player),  qv_type_of(Look),
    qv_type_of(Score),   qv_type_of(Ready),     qv_type_of(Bot),     qv_type_of(Position),
    qv_type_of(Fighter), qv_type_of(Health),    qv_type_of(Shield),  qv_type_of(Loot),
    qv_type_of(Mood),    qv_type_of(Monster),   qv_type_of(Barrel),  qv_type_of(Thorns),
    qv_type_of(Rage),    qv_type_of(Attack),    qv_type_of(Hit),     qv_type_of(Died),
    qv_type_of(Say),     qv_type_of(MatchOver), qv_type_of(Dropped), NULL,
};

static void make_player(qv_world *w, const qv_notice *n, void *user) {
    qv_set(w, n->entity, Player);
    qv_set(w, n->entity, Score);
}

/* qv_client holds an address, which is nobody else's business. */
static void show_presence(qv_world *w, const qv_notice *n, void *user) {
    if (qv_after(n, qv_client)->connected) {
        qv_remove(w, n->entity, Dropped);
    } else {
        qv_set(w, n->entity, Dropped);
    }
}

static void make_room(qv_world *w, const qv_notice *n, void *user) {
    qv_set(w, n->entity, qv_room);
}

bool web_start(qv_world *w, const Options *options) {
    qv_observe(w, .on = {qv_on_add(qv_client)}, .run = make_player);
    qv_observe(w, .on = {qv_on_change(qv_client)}, .run = show_presence);
    qv_observe(w, .on = {qv_on_add(Phase)}, .run = make_room);
    seats_install(w);
    pace_install(w);
    rivals_install(w);

    qv_server server;
    qv_fault fault;
    if (qv_serve(w, .started = &server, .host = options->host, .port = options->port,
                 .folder = ARENA_PAGE, .shared = shared, .owner_only = QV_TYPES(Refused),
                 .inputs = QV_TYPES(Enter, AddBot, RemoveBot, GetReady, Move, Attack, Use, Say),
                 .message_limit = 1024, .rate_limit = 20, .fault = &fault) != QV_OK) {
        fprintf(stderr, "arena: %s\n", fault.text);
        return false;
    }
    printf("Play at http://%s:%d/\nEach tab is a player. Ctrl-C stops it.\n", options->host,
           server.port);
    return true;
}
