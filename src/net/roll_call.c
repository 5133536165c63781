/* A restore brings back qv_client as it was, for clients that may since have dropped or left, or
 * that were another process's. A world may have several servers, so each such entity is called out,
 * and it leaves if none of them answers for it. */
#include <quiver/entity.h>
#include <quiver/event.h>
#include <quiver/query.h>
#include <quiver/world.h>

#include "net/server.h"

static QV_EVENT_TAG(qv_roll_call);

static void answer(qv_world *w, const qv_notice *n, void *user) {
    server *s = user;
    qv__places_settle(s);
    const client *c = qv__client_find(s, n->entity);
    const qv_client *shown = qv_get(w, n->entity, qv_client);
    if (!c || !shown) return;
    qv_stop(n);
    if (shown->connected == (c->socket != NULL)) return;
    qv_set(w, n->entity, qv_client, {shown->address, !shown->connected, shown->session});
}

static void dismiss(qv_world *w, const qv_notice *n, void *user) { qv_despawn(w, n->entity); }

qv_status qv__roll_call_observe(server *s) {
    qv_world *w = s->world;
    s->answers = qv_observe(w, .name = "server: roll call", .on = {qv_on_event(qv_roll_call)},
                            .run = answer, .user = s, .priority = 1);
    if (!s->answers.id) return qv_last_status(w);
    s->dismissals = qv_observe(w, .name = "server: absent clients",
                               .on = {qv_on_event(qv_roll_call)}, .run = dismiss);
    return s->dismissals.id ? QV_OK : qv_last_status(w);
}

static void call_out(qv_world *w, const qv_rows *rows, void *user) {
    server *s = user;
    for (size_t i = 0; i < rows->count; i++) {
        if (qv_emit(w, qv_row_entity(rows, i), qv_roll_call) != QV_NO_MEMORY) continue;
        s->roll_call_due = true;
    }
}

void qv__roll_call_if_due(server *s) {
    if (!s->roll_call_due) return;
    s->roll_call_due = false;
    qv_status status =
        qv_query(s->world, .terms = {qv_reads(qv_client)}, .run = call_out, .user = s);
    s->roll_call_due |= status != QV_OK;
}
