#include "simulation/sight.h"

#include <inttypes.h>
#include <quiver/reflect.h>
#include <stdio.h>
#include <stdlib.h>

#include "simulation/faults.h"

QV_COMPONENT(Post, QV_FIELDS(x, y));
QV_COMPONENT(Plan, QV_FIELDS(when, where));
QV_RELATION_TAG(InBand, .exclusive = true);

OUTCOME(seen_in_the_margin)
OUTCOME(too_far_to_see)
OUTCOME(seen_in_another_room)
OUTCOME(plan_seen_by_its_band)

void add_sight(qv_world *w) { qv_register(w, Post, Plan, InBand, qv_watches, qv_sight); }

/* The nearest at or above it that has the type. */
static qv_entity nearest(qv_world *w, qv_entity e, const qv_type *type) {
    while (e && !qv_get_value(w, e, type)) e = qv_parent_of(w, e);
    return e;
}

bool watches_room_of(qv_world *w, const player *p, qv_entity e) {
    qv_entity me = p->session->entity, room = nearest(w, e, qv_type_of(qv_room));
    if (e == QV_WORLD || room == nearest(w, me, qv_type_of(qv_room))) return true;
    bool watches = qv_linked(w, me, room ? room : QV_WORLD, qv_watches) != NULL;
    if (watches) happened(seen_in_another_room);
    return watches;
}

bool depends_on_distance(qv_world *w, qv_entity e) { return nearest(w, e, qv_type_of(Post)); }

/* Within the margin, that depends on how it came to be there, so the mirror has the last word. */
bool is_in_sight(qv_world *w, const player *p, qv_entity e) {
    qv_entity anchor = nearest(w, e, qv_type_of(Post));
    if (!watches_room_of(w, p, e)) return false;
    if (!anchor) return true;
    const Post *eye = qv_get(w, p->session->entity, Post);
    int distance = eye ? abs(eye->x - qv_get(w, anchor, Post)->x) : INT16_MAX;
    if (distance > SIGHT + MARGIN) happened(too_far_to_see);
    if (distance != SIGHT + MARGIN) return distance <= SIGHT;
    char id[24];
    snprintf(id, sizeof id, "%" PRIu64, anchor);
    bool is_seen = json_object_get(json_object_get(p->mirror, id), "Post") != NULL;
    if (is_seen) happened(seen_in_the_margin);
    return is_seen;
}

bool is_owned_by(qv_world *w, const player *p, qv_entity e) {
    return nearest(w, e, qv_type_of(qv_client)) == p->session->entity;
}

/* Only monsters and clients have plans, and neither is under a band or a member of one. */
bool knows_plan_of(qv_world *w, const player *p, qv_entity e) {
    qv_entity band = qv_target(w, e, InBand);
    if (!band) return is_owned_by(w, p, e);
    bool is_member = band == qv_target(w, p->session->entity, InBand);
    if (is_member && e != p->session->entity && qv_has(w, e, Plan)) happened(plan_seen_by_its_band);
    return is_member;
}

static qv_entity anyone(qv_world *w) {
    return anything_with(w, one_in(2) ? qv_type_of(qv_client) : qv_type_of(Monster));
}

/* Whoever has a post takes one step, so that some cross the margin. */
ACTION(take_posts, 10) {
    qv_world *w = g->world;
    qv_entity all[2 * MOST_ENTITIES];
    size_t count = find_all(w, qv_type_of(qv_client), all);
    count += find_all(w, qv_type_of(Monster), all + count);
    bool worked = count > 0;
    begin_fault();
    for (size_t i = 0; i < count && worked; i++) {
        const Post *old = qv_get(w, all[i], Post);
        int x = old ? old->x + (int)roll(3) - 1 : (int)roll(6);
        worked = works(one_in(8) ? qv_remove(w, all[i], Post) : qv_set(w, all[i], Post, {.x = x}));
    }
    end_fault();
    return worked;
}

ACTION(pace_at_the_edge, 6) {
    qv_world *w = g->world;
    const player *p = players;
    while (p < players + PLAYERS && !(p->is_online && has_session(w, p))) p++;
    if (p == players + PLAYERS || p->session->has_ended) return false;
    qv_entity pacer = qv_spawn_with(w, qv_value_of(Post, {.x = SIGHT}));
    works(qv_set(w, p->session->entity, Post));
    if (!watches_room_of(w, p, pacer)) works(qv_remove(w, p->session->entity, qv_parent));
    settle(g);
    works(qv_set(w, pacer, Post, {.x = SIGHT + MARGIN}));
    settle(g);
    expect(is_in_sight(w, p, pacer), "what has stepped into the margin is out of sight");
    return works(qv_despawn(w, pacer));
}

ACTION(watch_a_room, 5) {
    qv_world *w = g->world;
    qv_entity client = anything_with(w, qv_type_of(qv_client));
    qv_entity room = room_numbered(w, (int)roll(3));
    if (!room) room = QV_WORLD;
    return client &&
           attempt(qv_linked(w, client, room, qv_watches) ? qv_unlink(w, client, room, qv_watches)
                                                          : qv_link(w, client, room, qv_watches));
}

/* The bank stands for the one band. */
ACTION(join_or_leave_the_band, 8) {
    qv_world *w = g->world;
    qv_entity e = anyone(w), band = qv_find(w, "bank");
    if (!e) return false;
    begin_fault();
    bool worked = works(qv_set(w, e, Plan, {(int)roll(2), (int)roll(9)})) &&
                  works(one_in(4) ? qv_unlink(w, e, band, InBand) : qv_link(w, e, band, InBand));
    end_fault();
    return worked;
}
