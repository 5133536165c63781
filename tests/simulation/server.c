/* The server, what its players do, and what they may see. */
#include <inttypes.h>
#include <quiver/reflect.h>
#include <stdio.h>

#include "simulation/faults.h"
#include "simulation/sight.h"

#define SHARED(w)                                                                                  \
    (const qv_type *const[]) {                                                                     \
        qv_type_of(Purse), qv_type_of(Worth), qv_type_of(Monster), qv_type_of(Haste),              \
            qv_type_of(Phase), qv_type_of(Mood), qv_type_of(Fire), qv_type_of(qv_parent),          \
            qv_type_of(qv_client), qv_type_of(Shout), qv_find_type(w, "Chest"),                    \
            qv_find_type(w, "Sky"), qv_type_of(Grudge), qv_type_of(Post), qv_find_type(w, "Owes"), \
            NULL                                                                                   \
    }

/* The clients that had dropped at the last check, and since when. */
static struct absence {
    qv_entity entity;
    qv_time since;
} absences[MOST_ENTITIES];

void restart_grace(void) { absences[0].entity = QV_NONE; }

static void note_end(qv_world *w, void *user) { ((game *)user)->server = (qv_server){0}; }

bool start_server(game *g) {
    restart_grace();
    for (int i = 0; i < PLAYERS; i++) players[i].session = &the->sessions[i];
    return works(qv_serve(g->world, .port = the->port, .shared = SHARED(g->world),
                          .owner_only = QV_TYPES(Hand, Done, Quarry), .inputs = QV_TYPES(Order),
                          .groups = {{qv_type_of(InBand), QV_TYPES(Plan)}},
                          .position = qv_type_of(Post), .radius = SIGHT, .margin = MARGIN,
                          .grace = GRACE, .heartbeat = 3600, .started = &g->server, .user = g,
                          .release = note_end));
}

static bool is_playing(qv_world *w, const player *p) {
    return p->is_online && has_session(w, p) && !p->session->has_ended;
}

static player *find_player(game *g, bool online) {
    uint32_t first = roll(PLAYERS);
    for (uint32_t i = 0; i < PLAYERS; i++) {
        player *p = &players[(first + i) % PLAYERS];
        if (online ? is_playing(g->world, p) : !p->is_online) return p;
    }
    return NULL;
}

OUTCOME(client_resumed)
OUTCOME(resumed_after_restart)

/* This process has seen the player online. */
static bool has_played[PLAYERS];

static bool bring_online(game *g, player *p) {
    bool has_client = has_session(g->world, p), has_ended = p->session->has_ended;
    for (struct absence *a = absences; a->entity; a++) {
        if (a->entity == p->session->entity) a->since = QV_NEVER;
    }
    connect_player(g, p);
    if (was_told()) return false;
    expect(p->is_online && has_session(g->world, p), "a player was not let in");
    expect(has_client || !p->was_resumed, "a player has resumed a session that is gone");
    expect(!has_client || has_ended || p->was_resumed, "a player could not resume");
    if (p->was_resumed) happened(client_resumed);
    if (p->was_resumed && !has_played[p - players]) happened(resumed_after_restart);
    has_played[p - players] = true;
    return true;
}

/* One joins if none is playing. */
static player *any_player(game *g) {
    player *p = find_player(g, true);
    if (p) return p;
    p = find_player(g, false);
    return p && bring_online(g, p) ? p : NULL;
}

ACTION(connect_client, 16) {
    player *p = find_player(g, false);
    if (!p) return false;
    begin_fault();
    bool is_online = bring_online(g, p);
    end_fault();
    return is_online;
}

static bool hang_up(game *g, bool says_goodbye) {
    player *p = any_player(g);
    if (!p) return false;
    begin_fault();
    disconnect_player(g, p, says_goodbye);
    end_fault();
    return true;
}

ACTION(drop_client, 4) { return hang_up(g, false); }
ACTION(leave, 2) { return hang_up(g, true); }

ACTION(dismiss_client, 2) {
    player *p = any_player(g);
    return p && attempt(qv_despawn(g->world, p->session->entity));
}

static int orders_of(qv_world *w, qv_entity e) {
    return qv_has(w, e, Hand) ? qv_get(w, e, Hand)->orders : 0;
}

ACTION(send_order, 14) {
    player *p = any_player(g);
    if (!p) return false;
    char text[256];
    int room = (int)roll(6) - 3, orders = orders_of(g->world, p->session->entity);
    snprintf(text, sizeof text,
             "{\"type\":\"event\",\"name\":\"Order\",\"value\":{\"room\":%d,\"damage\":%u}}", room,
             roll(4));
    p->refusals = 0;
    p->events_due++;
    begin_fault();
    send_message(g, p, text);
    end_fault();
    int obeyed = orders_of(g->world, p->session->entity) - orders;
    expect(!p->refusals || !obeyed, "an order was refused, and obeyed too");
    expect(obeyed == 1 || was_told(), "an order was obeyed %d times", obeyed);
    return obeyed == 1;
}

ACTION(shout, 6) {
    any_player(g);
    qv_entity purses[MOST_ENTITIES];
    qv_entity e = purses[roll((uint32_t)find_all(g->world, qv_type_of(Purse), purses))];
    bool is_heard = false;
    for (player *p = players; p < players + PLAYERS; p++) {
        bool hears = is_playing(g->world, p) && watches_room_of(g->world, p, e);
        p->may_miss_events |= depends_on_distance(g->world, e);
        p->events_due += hears;
        is_heard |= hears;
    }
    return attempt(qv_emit(g->world, e, Shout)) && is_heard;
}

ACTION(restart_server, 2) {
    begin_fault();
    works(qv_server_stop(g->world, g->server));
    expect(!g->server.id, "the server has not stopped");
    catch_up_players(g);
    expect(players_online() == 0, "a server that has stopped has not hung up");
    bool started = start_server(g);
    end_fault();
    return started;
}

static void add_links(qv_world *w, const player *p, json_t *view, qv_entity e,
                      const qv_type *type) {
    for (qv_links l = qv_targets_type(w, e, type); qv_next_link(&l);) {
        char key[96];
        snprintf(key, sizeof key, "%" PRIu64 " %s %" PRIu64, e, type->name, l.target);
        if (is_in_sight(w, p, l.target))
            json_object_set_new(view, key, qv_to_json(w, {type, l.value}));
    }
}

static void add_to_view(qv_world *w, json_t *components, qv_entity e, const qv_type *type) {
    const void *value = type->role == QV_ROLE_EVENT ? NULL : qv_get_value(w, e, type);
    json_t *json = value ? qv_to_json(w, {type, value}) : NULL;
    json_object_del(json, "address");
    json_object_del(json, "port");
    json_object_del(json, "digest");
    if (json) json_object_set_new(components, type->name, json);
}

static json_t *view_of(qv_world *w, const player *p) {
    const qv_type *const *shared = SHARED(w);
    json_t *view = json_object();
    for (qv_entity e = QV_NONE; (e = qv_next_entity(w, e));) {
        json_t *components = json_object();
        if (knows_plan_of(w, p, e)) add_to_view(w, components, e, qv_type_of(Plan));
        for (const qv_type *const *type = shared; *type && is_in_sight(w, p, e); type++) {
            if ((*type)->role == QV_ROLE_RELATION) {
                add_links(w, p, view, e, *type);
            } else {
                add_to_view(w, components, e, *type);
            }
        }
        if (is_owned_by(w, p, e)) {
            add_to_view(w, components, e, qv_type_of(Hand));
            add_links(w, p, view, e, qv_type_of(Quarry));
        }
        char id[24];
        snprintf(id, sizeof id, "%" PRIu64, e);
        if (json_object_size(components)) json_object_set(view, id, components);
        json_decref(components);
    }
    return view;
}

static void expect_same_json(const json_t *found, const json_t *wanted, const char *what) {
    if (json_equal(found, wanted)) return;
    size_t flags = JSON_SORT_KEYS | JSON_INDENT(1);
    expect_same_text(json_dumps(found, flags), json_dumps(wanted, flags), what);
}

CHECK(clients_have_their_views) {
    for (player *p = players; p < players + PLAYERS; p++) {
        if (!p->is_online) continue;
        expect(has_session(g->world, p), "a player is online with no client");
        json_t *view = view_of(g->world, p);
        expect_same_json(p->mirror, view, "a client's mirror is wrong");
        json_decref(view);
        bool may_miss = p->may_miss_events || was_told();
        expect(p->events_heard == p->events_due || (may_miss && p->events_heard < p->events_due),
               "a client has heard %d events of %d", p->events_heard, p->events_due);
        p->events_heard = p->events_due = 0;
        p->may_miss_events = false;
    }
}

static qv_time absent_since(qv_world *w, qv_entity e) {
    for (const struct absence *a = absences; a->entity; a++) {
        if (a->entity == e) return fmin(a->since, qv_now(w));
    }
    return qv_now(w);
}

/* A despawn that a fault has refused is tried again a second later. */
CHECK(no_client_is_a_ghost) {
    qv_world *w = g->world;
    if (was_told()) restart_grace();
    qv_entity clients[MOST_ENTITIES];
    struct absence absent[MOST_ENTITIES] = {0}, *next = absent;
    for (size_t i = find_all(w, qv_type_of(qv_client), clients); i--;) {
        bool is_online = false;
        for (const player *p = players; p < players + PLAYERS; p++)
            is_online |= p->is_online && p->session->entity == clients[i];
        expect(qv_get(w, clients[i], qv_client)->connected == is_online,
               "client %" PRIu64 " is wrongly shown as %s", clients[i],
               is_online ? "dropped" : "connected");
        if (is_online) continue;
        *next = (struct absence){clients[i], absent_since(w, clients[i])};
        expect(qv_now(w) - next++->since < GRACE + 0.2, "a client has outstayed its grace");
    }
    for (size_t i = 0; i < MOST_ENTITIES; i++) absences[i] = absent[i];
}
