#include "scripted_clients.h"

#include <quiver/image.h>
#include <quiver/inspector.h>
#include <stdlib.h>

#include "entries.h"
#include "fake_http_server.h"
#include "support/script.h"
#include "json/sample.h"

enum { PLAYERS = 4, CLIENTS = 6, ROOMS = 2 };

typedef struct {
    Hero hero;
    Pack pack;
} Wish;
static QV_EVENT(Wish, QV_FIELDS(QV_STRUCT(hero, Hero), QV_STRUCT(pack, Pack)));

typedef struct ScriptedClient {
    Peer peer;
    char token[80];
    json_t *mirror; /* by id, an object of components */
    json_t *last_heard;
} ScriptedClient;

void (*before_client_work)(void), (*after_client_work)(void);

static ScriptedClient clients[CLIENTS];
static qv_entity rooms[ROOMS];
static qv_inspector inspector;
static qv_image *kept;
static bool blamed;

OBSERVER(speak) {
    const char *text = qv_payload(n, Say)->text;
    qv_set(w, n->entity, Label, {text});
    qv_emit(w, n->entity, Shout, {text});
    qv_emit(w, n->entity, Whisper, {text});
    if (strcmp(text, "all") == 0) qv_broadcast(w, Shout, {text});
    if (strcmp(text, "hush") == 0) qv_remove(w, n->entity, Label);
    if (strcmp(text, "room") == 0) qv_set(w, n->entity, qv_room);
    if (strcmp(text, "drop") == 0) qv_despawn(w, qv_first_child(w, n->entity));
    if (strcmp(text, "quit") == 0) qv_despawn(w, n->entity);
    if (strcmp(text, "raze") == 0) qv_despawn(w, qv_parent_of(w, n->entity));
    if (strcmp(text, "stop") == 0) qv_server_stop(w, game);
}

/* It picks up what it aims at. */
OBSERVER(aim) {
    const Aim *a = qv_payload(n, Aim);
    qv_set(w, QV_WORLD, Time, a->when);
    qv_set(w, n->entity, Spot, {a->times[0]});
    if (a->at) qv_set(w, a->at, qv_parent, {n->entity});
}

OBSERVER(jump) {
    qv_set(w, n->entity, qv_parent, {rooms[qv_parent_of(w, n->entity) == rooms[0]]});
    qv_spawn_with(w, qv_value_of(qv_parent, {n->entity}), qv_value_of(Hand, {7}), qv_value_of(Spot),
                  qv_value_of(Secret));
}

OBSERVER(wish) { qv_set(w, n->entity, Hero, qv_payload(n, Wish)->hero); }

static bool admit(qv_world *w, const qv_applicant *applicant, void *user) {
    if (strcmp(applicant->credentials, "seated") == 0) {
        qv_set(w, applicant->entity, qv_parent, {rooms[0]});
    }
    return strcmp(applicant->credentials, "wrong") != 0;
}

void clients_set_up(qv_world *w) {
    world = w;
    game = (qv_server){0};
    inspector = (qv_inspector){0};
    for (int i = 0; i < ROOMS; i++) rooms[i] = qv_spawn_with(w, qv_value_of(qv_room));
    qv_entity statue =
        qv_spawn_with(w, qv_value_of(qv_parent, {rooms[0]}), qv_value_of(qv_name, {"st\xE4tue"}),
                      qv_value_of(Hero, random_hero(&(uint64_t){1})), qv_value_of(Mood, ANGRY),
                      qv_value_of(Opaque));
    qv_chart *chart = qv_chart_create(.name = "statues", QV_STATES({.name = "still"}));
    qv_crowd_attach(qv_crowd_create(chart, .world = w), statue, NULL);
    qv_chart_release(chart);
    qv_observe(w, .on = {qv_on_event(Say)}, .run = speak);
    qv_observe(w, .on = {qv_on_event(Aim)}, .run = aim);
    qv_observe(w, .on = {qv_on_event(Jump)}, .run = jump);
    qv_observe(w, .on = {qv_on_event(Wish)}, .run = wish);
    assert_ok(qv_trace_start(w, .capacity = 64));
}

qv_status clients_serve(void) {
    return qv_serve(world, .shared = QV_TYPES(Spot, Label, Time, Hero, Shout),
                    .owner_only = QV_TYPES(Hand, Whisper), .inputs = QV_TYPES(Say, Aim, Jump, Wish),
                    .authenticate = admit, .client_limit = PLAYERS, .rate_limit = 8,
                    .message_limit = 1024, .backlog_limit = 512, .grace = QV_SECONDS(1),
                    .started = &game);
}

qv_status clients_inspect(void) { return qv_inspect(world, .started = &inspector); }

static void listen_to(Peer *peer, const char *text, size_t length) {
    ScriptedClient *g = (ScriptedClient *)peer;
    if (before_client_work) before_client_work();
    json_decref(g->last_heard);
    json_t *message = g->last_heard = json_loadb(text, length, JSON_DECODE_INT_AS_REAL, NULL);
    if (!message) fail_msg("this is not JSON: %.*s", (int)length, text);

    const char *token = json_string_value(json_object_get(message, "token"));
    if (token) snprintf(g->token, sizeof g->token, "%s", token);
    if (json_object_get(message, "lost")) {
        json_decref(g->mirror);
        g->mirror = json_object();
    }
    const json_t *changes = json_object_get(message, "changes");
    for (size_t i = 0; i < json_array_size(changes); i++) {
        assert_non_null(g->mirror);
        const json_t *entry = json_array_get(changes, i);
        assert_null(json_object_get(json_object_get(entry, "set"), "Secret"));
        apply_entry(g->mirror, entry);
    }
    if (after_client_work) after_client_work();
}

static const char *token_of(unsigned client) {
    const char *mark = strchr(inspector.url, '#');
    return client < PLAYERS ? clients[client].token : mark ? mark + 1 : "";
}

static void send_text(ScriptedClient *g, int frame, const char *text) {
    if (!g->peer.http) {
        peer_connect(&g->peer, g < clients + PLAYERS ? game.port : inspector.port, listen_to);
    }
    char whole[4096];
    const char *mark = strchr(text, '$');
    if (mark && mark[1]) {
        snprintf(whole, sizeof whole, "%.*s%s%s", (int)(mark - text), text, token_of(mark[1] & 7),
                 mark + 2);
        text = whole;
    }
    bool was_welcome = g->peer.socket.owner || strstr(text, "\"hello\"");
    peer_send(&g->peer, frame, text, strlen(text));
    int code = g->peer.socket.close_code;
    blamed |= was_welcome && (code == CLOSE_MALFORMED || code == CLOSE_UNAUTHENTICATED);
}

static void pass(qv_time time) {
    qv_clock_advance(world, time);
    qv_loop_step(world, NULL);
}

static void forget_image(void) {
    qv_image_destroy(kept);
    kept = NULL;
}

static void act(char verb, unsigned actor, char *rest) {
    ScriptedClient *g = &clients[actor % CLIENTS];
    switch (verb) {
    case 's': send_text(g, OP_TEXT | FINAL, rest); break;
    case 'p': send_text(g, OP_TEXT, rest); break;
    case 'b': send_text(g, OP_BINARY | FINAL, rest); break;
    case 'x': peer_close(&g->peer, (uint16_t)strtol(rest, NULL, 10)); break;
    case 'd': peer_drop(&g->peer); break;
    case 'z': g->peer.stalled ^= true; break;
    case 't': pass(QV_MS(34)); break;
    case 'w': pass(QV_SECONDS(1)); break;
    case 'k':
        forget_image();
        kept = qv_image_capture(world, QV_WORLD, QV_TYPES(Opaque));
        break;
    case 'r':
        if (kept) qv_image_restore(kept, QV_TYPES(Opaque), NULL);
        forget_image();
        break;
    case 'h': servers_beat(); break;
    default: break;
    }
    servers_turn();
}

void clients_play(const char *script, size_t size) {
    follow_script(script, size, act);
    forget_image();
}

static bool is_playing(const ScriptedClient *g) { return g->peer.http && g->peer.socket.owner; }

/* The backlog limit is small, so a view comes in parts. */
static void catch_up(const ScriptedClient *g) {
    for (int i = 0; i < 2 || (is_playing(g) && json_object_get(g->last_heard, "more")); i++) {
        assert_true(i < 100);
        act('t', 0, NULL);
    }
}

int clients_check_mirrors(void) {
    int count = 0;
    for (ScriptedClient *g = clients; g < clients + PLAYERS; g++) g->peer.stalled = false;
    for (ScriptedClient *g = clients; g < clients + PLAYERS; g++) {
        catch_up(g);
        if (!is_playing(g)) continue;
        json_t *pieced = g->mirror;
        g->mirror = NULL;
        char hello[128];
        snprintf(hello, sizeof hello, "{\"type\":\"hello\",\"token\":\"%s\"}", g->token);
        peer_drop(&g->peer);
        send_text(g, OP_TEXT | FINAL, hello);
        assert_true(json_is_true(json_object_get(g->last_heard, "resumed")));
        catch_up(g);
        if (!json_equal(pieced, g->mirror)) {
            fail_msg("the mirror %s is not the view %s", json_dumps(pieced, JSON_SORT_KEYS),
                     json_dumps(g->mirror, JSON_SORT_KEYS));
        }
        json_decref(pieced);
        count++;
    }
    return count;
}

const json_t *clients_last_heard(unsigned client) { return clients[client].last_heard; }

bool clients_was_blamed(void) { return blamed; }

void clients_clean_up(void) {
    servers_turn();
    blamed = false;
    for (ScriptedClient *g = clients; g < clients + CLIENTS; g++) {
        json_decref(g->mirror);
        json_decref(g->last_heard);
        *g = (ScriptedClient){0};
    }
}
