/* A restart cuts every connection, but the game is as it was. Players have a while to come back,
 * by joining the same room under the same name. */
#include <string.h>

#include "rules/parts.h"

enum { GRACE_SECONDS = 120 };

static void mark_away(qv_world *w, const qv_rows *rows, void *user) {
    for (size_t i = 0; i < rows->count; i++) {
        qv_entity player = qv_row_entity(rows, i);
        if (qv_parent_of(w, player)) {
            qv_set(w, player, Away);
        } else {
            qv_despawn(w, player);
        }
    }
}

static void restart(qv_world *w, const qv_notice *n, void *user) {
    qv_query(w, .terms = {qv_reads(Player)}, .run = mark_away);
}

static void wait_for_return(qv_world *w, const qv_notice *n, void *user) {
    qv_timer_start(w, .after = QV_SECONDS(GRACE_SECONDS), .event = qv_value_of(Leave),
                   .target = n->entity, .owner = qv_owned_by_component(n->entity, Away));
}

static void welcome_back(qv_world *w, const qv_notice *n, void *user) {
    const Join *request = qv_payload(n, Join);
    qv_entity players[SEATS];
    size_t count = players_in(w, find_room(w, request->room), players);
    for (size_t i = 0; i < count; i++) {
        if (!qv_has(w, players[i], Away) || strcmp(name_of(w, players[i]), request->name) != 0)
            continue;
        qv_stop(n);
        qv_emit(w, n->entity, Become, {players[i]});
        qv_despawn(w, n->entity);
        qv_remove(w, players[i], Away);
    }
}

void returning_install(qv_world *w) {
    qv_observe(w, .on = {qv_on_event(Restart)}, .run = restart);
    qv_observe(w, .on = {qv_on_add(Away)}, .run = wait_for_return);
    qv_observe(w, .on = {qv_on_event(Join)}, .run = welcome_back, .priority = 1);
}
