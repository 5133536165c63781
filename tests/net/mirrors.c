/* Through random changes, trials, undos, moves, links, joins, drops and stalls, every message
 * leaves a client's mirror equal to its view at that tick, as worked out here from the store alone.
 * Every second game goes by distance too, with a margin too thin to matter. */
#include <math.h>
#include <quiver/json.h>
#include <quiver/undo.h>
#include <stdio.h>
#include <string.h>

#include "entries.h"
#include "game.h"

enum { PLAYERS = 6, THINGS = 24, TICKS = 150, SEEDS = 12, RADIUS = 4 };

typedef Hand Knows;
typedef enum { SHARED, OWNER_ONLY, GROUP_ONLY } Audience;

static QV_RELATION(Knows, QV_FIELDS(card));

typedef struct {
    Client client;
    bool connected;
    bool loading; /* while its view comes in parts */
    int stalled_for;
    json_t *mirror;  /* {id: {name: value}} */
    json_t *views;   /* {tick: what the mirror should then be} */
    json_t *unheard; /* [[text, tick]] of the events that it should hear */
} Player;

static Player players[PLAYERS];
static qv_entity things[THINGS];
static uint64_t seed;
static int ticks;
static struct {
    int messages, stalls_lost, resumes, events, owner_only, parts, patches, links, undos;
} seen;
static bool goes_by_distance;
static qv_undo_stack edits;

typedef struct {
    char text[24];
} Key;

static Key key_of(long long number) {
    Key key;
    snprintf(key.text, sizeof key.text, "%lld", number);
    return key;
}

static qv_entity nearest(qv_entity e, const qv_type *type) {
    while (e && !qv_get_value(world, e, type)) e = qv_parent_of(world, e);
    return e;
}

static qv_entity room_of(qv_entity e) { return nearest(e, qv_type_of(qv_room)); }

static bool owns(qv_entity me, qv_entity e) { return nearest(e, qv_type_of(qv_client)) == me; }

static bool watches_room_of(qv_entity me, qv_entity e) {
    qv_entity room = room_of(e);
    return room == room_of(me) || qv_linked(world, me, room ? room : QV_WORLD, qv_watches);
}

static qv_entity anchor_of(qv_entity e) {
    for (; goes_by_distance && e > QV_WORLD && !qv_has(world, e, qv_room);
         e = qv_parent_of(world, e)) {
        if (qv_has(world, e, Place)) return e;
    }
    return QV_NONE;
}

static qv_entity group_of(qv_entity e) {
    for (; e; e = qv_parent_of(world, e) == QV_WORLD ? QV_NONE : qv_parent_of(world, e)) {
        if (qv_target(world, e, InParty)) return qv_target(world, e, InParty);
        if (qv_count_sources(world, e, InParty)) return e;
    }
    return QV_NONE;
}

static bool owns_any_in(qv_entity me, qv_entity (*holder_of)(qv_entity), qv_entity holder) {
    for (qv_entity e = QV_NONE; (e = qv_next_entity(world, e));) {
        if (owns(me, e) && holder_of(e) == holder) return true;
    }
    return false;
}

static qv_entity eye;

static bool is_near(qv_entity me, qv_entity anchor) {
    const Place *from = qv_get(world, eye, Place), *to = qv_get(world, anchor, Place);
    return owns_any_in(me, anchor_of, anchor) || fabsf(from->x - to->x) <= RADIUS;
}

static bool may_see(const Player *p, qv_entity e, Audience to) {
    qv_entity me = p->client.entity;
    if (to == GROUP_ONLY && group_of(e)) return owns_any_in(me, group_of, group_of(e));
    if (e == QV_WORLD) return to == SHARED;
    if (!watches_room_of(me, e)) return false;
    return to == SHARED ? !anchor_of(e) || is_near(me, anchor_of(e)) : owns(me, e);
}

static void add_links(const Player *p, json_t *view, qv_entity e) {
    for (qv_links l = qv_targets(world, e, Knows); qv_next_link(&l);) {
        char key[80];
        snprintf(key, sizeof key, "%s Knows %s", key_of((long long)e).text,
                 key_of((long long)l.target).text);
        if (may_see(p, e, SHARED) && may_see(p, l.target, SHARED))
            json_object_set_new(view, key, qv_to_json(world, {qv_type_of(Knows), l.value}));
    }
}

static json_t *view_of(const Player *p) {
    const qv_type *const *types = QV_TYPES(Spot, Label, Time, Place, Hand, Secret);
    json_t *view = json_object();
    for (qv_entity e = QV_NONE; (e = qv_next_entity(world, e));) {
        json_t *components = json_object();
        for (const qv_type *const *type = types; *type; type++) {
            const void *value = qv_get_value(world, e, *type);
            Audience to = *type == qv_type_of(Hand)     ? OWNER_ONLY
                          : *type == qv_type_of(Secret) ? GROUP_ONLY
                                                        : SHARED;
            if (value && may_see(p, e, to))
                json_object_set_new(components, (*type)->name, qv_to_json(world, {*type, value}));
        }
        if (json_object_size(components))
            json_object_set(view, key_of((long long)e).text, components);
        json_decref(components);
        add_links(p, view, e);
    }
    return view;
}

/* It is never sent what it may not see, even for a moment. */
static void apply(Player *p, json_t *change, const json_t *view) {
    Key id = key_of(json_integer_value(json_object_get(change, "id")));
    const char *name;
    json_t *value;
    json_object_foreach(json_object_get(change, "set"), name, value) {
        assert_true(json_equal(value, json_object_get(json_object_get(view, id.text), name)));
        seen.owner_only += strcmp(name, "Hand") == 0;
    }
    json_object_foreach(json_object_get(change, "patch"), name, value) {
        assert_non_null(json_object_get(json_object_get(view, id.text), name));
        seen.patches++;
    }
    seen.links += json_object_get(change, "link") != NULL;
    assert_true(apply_entry(p->mirror, change) || p->loading);
}

static json_t *next_unheard(const Player *p, size_t part) {
    return json_array_get(json_array_get(p->unheard, 0), part);
}

/* Events may be missing only where a view says so. */
static void check_events(Player *p, const json_t *events, bool lost, json_int_t at) {
    for (size_t i = 0; i < json_array_size(events); i++, seen.events++) {
        json_t *text = json_object_get(json_object_get(json_array_get(events, i), "value"), "text");
        while (lost && next_unheard(p, 0) && !json_equal(text, next_unheard(p, 0)))
            json_array_remove(p->unheard, 0);
        assert_true(json_equal(text, next_unheard(p, 0)));
        json_array_remove(p->unheard, 0);
    }
    while (next_unheard(p, 1) && json_integer_value(next_unheard(p, 1)) <= at) {
        assert_true(lost);
        json_array_remove(p->unheard, 0);
    }
}

static void take_message(Player *p, const Frame *frame) {
    json_t *message = json_loadb(frame->payload, frame->length, JSON_REJECT_DUPLICATES, NULL);
    json_int_t at = json_integer_value(json_object_get(message, "tick"));
    json_t *view = json_object_get(p->views, key_of(at).text);
    json_t *changes = json_object_get(message, "changes");
    bool lost = json_is_true(json_object_get(message, "lost"));
    assert_non_null(view);
    if (json_object_get(message, "lost")) json_object_clear(p->mirror);
    for (size_t i = 0; i < json_array_size(changes); i++)
        apply(p, json_array_get(changes, i), view);
    p->loading = json_object_get(message, "more") != NULL;
    seen.parts += p->loading;
    assert_true(p->loading || json_equal(p->mirror, view));
    check_events(p, json_object_get(message, "events"), lost, at);

    json_object_del(p->views, key_of(at).text); /* so a second message for this tick fails */
    seen.messages++;
    seen.stalls_lost += lost && !p->client.resumed;
    json_decref(message);
}

static void read_messages(Player *p) {
    Frame frame;
    do {
        while (link_take_frame(&p->client.link, &frame)) take_message(p, &frame);
    } while (link_read(&p->client.link));
    assert_false(p->client.link.ended);
}

static void disconnect(Player *p) {
    link_close(&p->client.link);
    p->connected = false;
    p->stalled_for = 0;
    json_array_clear(p->unheard);
}

static void run_tick(void) {
    ticks++;
    for (Player *p = players; p < players + PLAYERS; p++) {
        if (p->connected && !qv_alive(world, p->client.entity)) disconnect(p);
        if (p->connected) json_object_set_new(p->views, key_of(ticks).text, view_of(p));
    }
    tick();
    for (Player *p = players; p < players + PLAYERS; p++) {
        if (p->stalled_for > 0) p->stalled_for--;
        if (p->connected && !p->stalled_for) read_messages(p);
    }
}

static uint32_t roll(uint32_t bound) { return random_below(&seed, bound); }

static qv_entity any_entity(void) {
    if (roll(20) == 0) return QV_WORLD;
    if (roll(4) == 0) return players[roll(PLAYERS)].client.entity;
    qv_entity *thing = &things[roll(THINGS)];
    if (!qv_alive(world, *thing)) *thing = qv_spawn(world);
    return *thing;
}

static void make_noise(qv_entity e) {
    static int serial;
    Key text = key_of(serial++);
    bool owner_only = roll(2);
    if (!qv_alive(world, e) || (goes_by_distance && !owner_only)) return;
    for (Player *p = players; p < players + PLAYERS; p++) {
        if (p->connected && qv_alive(world, p->client.entity) &&
            may_see(p, e, (Audience)owner_only))
            json_array_append_new(p->unheard, json_pack("[si]", text.text, ticks + 1));
    }
    qv_emit_value(world, e, owner_only ? qv_type_of(Whisper) : qv_type_of(Shout),
                  &(Shout){text.text});
}

static void link_or_unlink(qv_entity e, const qv_type *relation) {
    qv_entity other = any_entity(), old = qv_target_type(world, e, relation);
    if (old && roll(2)) {
        qv_unlink_value(world, e, old, relation);
    } else if (other) {
        qv_link_value(world, e, other, relation, &(Knows){(int)roll(9)});
    }
}

static void change_something(void) {
    static char text[3000];
    qv_entity e = any_entity();
    if (!e) return;
    bool movable = e != QV_WORLD;
    switch (roll(26)) {
    case 16:
    case 17:
    case 18:
    case 19: qv_set(world, roll(5) ? e : eye, Place, {.x = (float)roll(12)}); break;
    case 20: qv_remove(world, e, Place); break;
    case 21:
    case 22: link_or_unlink(e, qv_type_of(Knows)); break;
    case 23: link_or_unlink(e, qv_type_of(InParty)); break;
    case 24:
    case 25: link_or_unlink(players[roll(PLAYERS)].client.entity, qv_type_of(qv_watches)); break;
    case 0:
    case 1: qv_set(world, e, Spot, {(int)roll(100)}); break;
    case 2:
    case 3: qv_set(world, e, Hand, {(int)roll(100)}); break;
    case 4:
    case 5:
        snprintf(text, sizeof text, "%*d", (int)roll(sizeof text), ticks);
        qv_set(world, e, Label, {text});
        break;
    case 6: qv_set(world, e, Time, roll(2) ? DAY : NIGHT); break;
    case 7: qv_set(world, e, Secret, {(int)roll(9)}); break;
    case 8:
    case 9: qv_remove_value(world, e, QV_TYPES(Spot, Label, Time, Hand)[roll(4)]); break;
    case 10:
    case 11:
    case 12: {
        qv_entity parent = any_entity();
        if (movable && parent) qv_set(world, e, qv_parent, {parent});
        break;
    }
    case 13: qv_remove_value(world, e, QV_TYPES(qv_parent, qv_room)[roll(2)]); break;
    case 14:
        if (movable && roll(3) == 0) qv_set(world, e, qv_room);
        break;
    default:
        if (movable && roll(4) == 0) qv_despawn(world, e);
    }
}

static void upset(Player *p) {
    if (!p->connected) {
        say_hello(&p->client);
        qv_set(world, p->client.entity, qv_sight, {.from = eye});
        p->connected = true;
        seen.resumes += p->client.resumed;
    } else if (roll(4) == 0) {
        disconnect(p);
    } else if (roll(3) == 0) {
        p->stalled_for = (int)roll(60);
    }
}

static void change_a_few(qv_world *w, void *user) {
    for (uint32_t changes = 1 + roll(3); changes > 0; changes--) change_something();
}

/* A client that was revived would be despawned within the next tick, so no step may hold one. */
static void take_changes_back(void) {
    size_t clients = qv_count(world, qv_client);
    switch (roll(5)) {
    case 0: qv_preview(world, .run = change_a_few); break;
    case 1: seen.undos += qv_undo(world, edits) == QV_OK; break;
    case 2: qv_redo(world, edits); break;
    default: qv_undo_step(world, edits, .run = change_a_few);
    }
    if (qv_count(world, qv_client) < clients) qv_undo_clear(world, edits);
    take_errors();
}

static void play_a_tick(void) {
    for (uint32_t steps = roll(8); steps > 0; steps--) {
        if (roll(2)) take_changes_back();
        qv_batch_begin(world);
        change_a_few(world, NULL);
        if (qv_batch_end(world) != QV_OK) assert_error("a waiting set of qv_parent was dropped");
        if (roll(2)) make_noise(any_entity());
        if (roll(10) == 0) upset(&players[roll(PLAYERS)]);
    }
    run_tick();
}

static bool has_everyone_caught_up(void) {
    run_tick();
    bool all = true;
    for (Player *p = players; p < players + PLAYERS; p++) {
        json_t *view = p->connected ? view_of(p) : NULL;
        all &= !view || (json_equal(p->mirror, view) && !json_array_size(p->unheard));
        json_decref(view);
    }
    return all;
}

static void play(uint64_t first_seed) {
    seed = first_seed;
    ticks = 0;
    memset(things, 0, sizeof things);
    goes_by_distance = first_seed % 2;
    open_game(.backlog_limit = 4096, .grace = QV_SECONDS(100000),
              .shared = QV_TYPES(Spot, Label, Time, Place, Knows, Shout),
              .groups = {{qv_type_of(InParty), QV_TYPES(Secret)}},
              .position = goes_by_distance ? qv_type_of(Place) : NULL,
              .radius = goes_by_distance * RADIUS, .margin = 0.5);
    edits = qv_undo_stack_create(world);
    eye = qv_spawn_with(world, qv_value_of(Place));
    for (Player *p = players; p < players + PLAYERS; p++) {
        *p = (Player){.mirror = json_object(), .views = json_object(), .unheard = json_array()};
        upset(p);
    }
    while (ticks < TICKS) play_a_tick();
    for (Player *p = players; p < players + PLAYERS; p++) p->stalled_for = 0;
    until(has_everyone_caught_up());
    for (Player *p = players; p < players + PLAYERS; p++) {
        disconnect(p);
        json_decref(p->mirror);
        json_decref(p->views);
        json_decref(p->unheard);
    }
    close_game();
}

TEST(every_mirror_equals_its_view_of_the_server) {
    const char *asked = getenv("SEEDS");
    for (uint64_t i = asked ? strtoull(asked, NULL, 10) : SEEDS; i > 0; i--) play(i);
    assert_true(seen.messages > 2000 && seen.events > 1000 && seen.owner_only > 100);
    assert_true(seen.patches > 200 && seen.links > 200 && seen.undos > 200);
    assert_true(seen.stalls_lost > 5 && seen.resumes > 5 && seen.parts > 50);
}
