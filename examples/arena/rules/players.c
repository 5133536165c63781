/* Players arrive, join rooms and leave. A room lasts as long as someone is in it. */
#include <stdio.h>
#include <string.h>

#include "rules/parts.h"

size_t players_in(qv_world *w, qv_entity room, qv_entity players[SEATS]) {
    size_t count = 0;
    for (qv_entity e = qv_first_child(w, room); e && count < SEATS; e = qv_next_sibling(w, e)) {
        if (qv_has(w, e, Player) && !qv_dying(w, e)) players[count++] = e;
    }
    return count;
}

qv_entity fighter_of(qv_world *w, qv_entity player) {
    const Player *p = qv_get(w, player, Player);
    return p && qv_alive(w, p->fighter) && !qv_dying(w, p->fighter) ? p->fighter : QV_NONE;
}

qv_entity rules_admit(qv_world *w) {
    if (qv_broadcast(w, Arrive) != QV_OK) return QV_NONE;
    return qv_get(w, QV_WORLD, Door)->newest_player;
}

static void arrive(qv_world *w, const qv_notice *n, void *user) {
    qv_set(w, QV_WORLD, Door, {qv_spawn_with(w, qv_value_of(Player), qv_value_of(Score))});
}

/* The only clean-up there is. The fighter, its buffs and their timers, its place in the grid and
 * the player's connection are all owned, so they follow. */
static void leave(qv_world *w, const qv_notice *n, void *user) { qv_despawn(w, n->entity); }

typedef struct {
    char text[LONGEST_NAME + 2];
} Title;

/* The # keeps the names of rooms apart from those of players. */
static Title title_of(const char *room) {
    Title title;
    snprintf(title.text, sizeof title.text, "#%s", room);
    return title;
}

qv_entity find_room(qv_world *w, const char *name) { return qv_find(w, title_of(name).text); }

static qv_entity find_or_open_room(qv_world *w, const char *name) {
    qv_entity room = find_room(w, name);
    if (room) return room;
    return qv_spawn_with(w, qv_value_of(qv_name, {title_of(name).text}), qv_value_of(Phase, LOBBY));
}

static const char *why_no_seat(qv_world *w, qv_entity room, const char *name) {
    qv_entity players[SEATS];
    size_t count = players_in(w, room, players);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(name_of(w, players[i]), name) == 0) return "that name is taken";
    }
    return count == SEATS ? "that room is full" : NULL;
}

static void join(qv_world *w, const qv_notice *n, void *user) {
    const Join *request = qv_payload(n, Join);
    qv_entity room = find_or_open_room(w, request->room);
    const char *reason = why_no_seat(w, room, request->name);
    if (reason) {
        refuse(w, n, reason);
        return;
    }
    qv_set(w, n->entity, qv_name, {request->name});
    qv_set(w, n->entity, qv_parent, {room});
}

static void get_ready(qv_world *w, const qv_notice *n, void *user) {
    qv_entity room = qv_parent_of(w, n->entity);
    if (!qv_holds(w, qv_in(room, Phase, QV_IS_ONE_OF(Phase, LOBBY, COUNTDOWN)))) {
        refuse(w, n, "wait for this match to end");
        return;
    }
    qv_set(w, n->entity, Ready);
    review(w, room);
}

static void close_if_empty(qv_world *w, const qv_notice *n, void *user) {
    qv_entity players[SEATS];
    if (players_in(w, n->entity, players) == 0) qv_despawn(w, n->entity);
}

void players_install(qv_world *w) {
    qv_observe(w, .on = {qv_on_event(Arrive)}, .run = arrive);
    qv_observe(w, .on = {qv_on_event(Leave)}, .run = leave);
    qv_observe(w, .on = {qv_on_event(Join)}, .run = join);
    qv_observe(w, .on = {qv_on_event(GetReady)}, .run = get_ready);
    qv_observe(w, .on = {qv_on_event(Review)}, .run = close_if_empty);
}
