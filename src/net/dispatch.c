/* Gathers events as they happen, and gives each client at most one message a tick. */
#include <quiver/world.h>

#include "net/server.h"

void qv__dispatch_afresh(server *s, client *c) {
    c->needs_view = c->lost_events = true;
    ring_join(&s->due, &c->in_due);
}

static void post(server *s, client *c, const wire *event) {
    if (!c->socket || !c->room) return;
    if (c->events.length > s->desc.backlog_limit) {
        qv__dispatch_afresh(s, c);
        return;
    }
    qv__wire_comma(&c->events);
    qv__wire_append(&c->events, event);
    ring_join(&s->due, &c->in_due);
}

static const wire *write_event(server *s, const qv_notice *n) {
    wire *text = &s->message;
    qv__wire_clear(text, SERVER_KEEPS);
    qv__wire_put(text, "{\"name\":");
    qv__wire_string(text, n->type->name);
    qv__wire_put(text, ",\"target\":");
    qv__wire_number(text, n->target);
    qv__wire_put(text, ",\"value\":");
    qv__changes_add_value(s, text, n->type, n->after);
    qv__wire_put(text, "}");
    return text;
}

/* Its readers are chosen now, so nobody hears what was said in a room before they came. */
void qv__dispatch_event(qv_world *w, const qv_notice *n, void *user) {
    const feed *f = user;
    server *s = f->server;
    qv__places_settle(s);
    const replica *target = qv__replica_ensure(s, n->target ? n->target : QV_WORLD);
    if (!target || s->out_of_memory) return;

    room *in = qv__directory_find(&s->rooms, target->place.room);
    if (f->owner_only) {
        client *owner = qv__client_find(s, target->place.owner);
        if (owner && owner->room == in) post(s, owner, write_event(s, n));
    } else if (target->place.room == EVERYWHERE) {
        const wire *event = write_event(s, n);
        RING_EACH(link, &s->clients) post(s, RING_ITEM(link, client, in_server), event);
    } else if (in && !ring_empty(&in->viewers)) {
        const wire *event = write_event(s, n);
        RING_EACH(link, &in->viewers) post(s, RING_ITEM(link, client, in_room), event);
    }
}

static wire *begin_message(server *s, const char *type) {
    wire *text = &s->message;
    qv__wire_clear(text, SERVER_KEEPS);
    qv__wire_put(text, "{\"type\":");
    qv__wire_string(text, type);
    qv__wire_put(text, ",\"tick\":");
    qv__wire_number(text, s->tick_number);
    return text;
}

/* `c` is NULL for a message that a whole room shares. */
static const wire *end_message(wire *text, const client *c) {
    if (c && (c->events.length > 0 || c->events.failed)) {
        qv__wire_put(text, "],\"events\":[");
        qv__wire_append(text, &c->events);
    }
    qv__wire_put(text, "]}");
    return text;
}

static const wire *write_delta(server *s, const room *r, const client *c) {
    wire *text = begin_message(s, "delta");
    qv__wire_put(text, ",\"changes\":[");
    if (r) qv__wire_append(text, &r->changes);
    if (c && c->changes.length > 0) qv__wire_comma(text);
    if (c) qv__wire_append(text, &c->changes);
    return end_message(text, c);
}

static const wire *write_view(server *s, const client *c) {
    wire *text = begin_message(s, "view");
    qv_entity in = c->room->entry.entity;
    qv__wire_put(text, ",\"room\":");
    qv__wire_number(text, in == OUTSIDE ? QV_NONE : in);
    qv__wire_put(text, c->lost_events ? ",\"lost\":true" : ",\"lost\":false");
    qv__wire_put(text, ",\"changes\":[");
    qv__changes_add_view(s, text, c);
    return end_message(text, c);
}

/* What a slow client has not been sent is worth less than a view once it has caught up. */
static void send_or_give_up(server *s, client *c, const wire *message) {
    if (qv__socket_send(c->socket, message)) return;
    qv__socket_discard(c->socket);
    qv__dispatch_afresh(s, c);
}

static void serve_room(server *s, const room *r) {
    if (r->changes.length == 0 && !r->changes.failed) return;
    const wire *delta = write_delta(s, r, NULL);
    RING_EACH(link, &r->viewers) {
        client *c = RING_ITEM(link, client, in_room);
        if (c->socket && ring_empty(&c->in_due)) send_or_give_up(s, c, delta);
    }
}

static void dismiss(server *s, client *c) {
    if (c->socket) {
        if (c->events.length > 0) qv__socket_send(c->socket, write_delta(s, NULL, c));
        qv__socket_close(c->socket, CLOSE_DISMISSED, "the server has dismissed you");
    }
    qv__client_free(s, c);
}

static void serve_client(server *s, client *c) {
    if (!c->room) {
        dismiss(s, c);
        return;
    }
    if (c->socket && c->needs_view && qv__socket_backed_up(c->socket)) {
        ring_join(&s->due, &c->in_due);
        return;
    }
    if (c->socket) {
        const wire *message = c->needs_view ? write_view(s, c) : write_delta(s, c->room, c);
        c->needs_view = c->lost_events = false;
        send_or_give_up(s, c, message);
    }
    qv__wire_clear(&c->changes, CLIENT_KEEPS);
    qv__wire_clear(&c->events, CLIENT_KEEPS);
}

/* Those that become due again wait for the next tick. */
static void serve_due_clients(server *s) {
    const ring *last = s->due.previous;
    for (bool more = !ring_empty(&s->due); more;) {
        ring *link = ring_take(&s->due);
        more = link != last;
        serve_client(s, RING_ITEM(link, client, in_due));
    }
}

void qv__dispatch_tick(qv_world *w, const qv_frame *frame, void *user) {
    server *s = user;
    s->tick_number = frame->number;
    qv__places_settle(s);
    if (s->out_of_memory) {
        qv_report(w, QV_NO_MEMORY, "a server has stopped, having no memory to follow the world");
        qv__server_end(s);
        return;
    }
    qv__roll_call_if_due(s);
    qv__changes_collect(s);
    RING_EACH(link, &s->busy) serve_room(s, RING_ITEM(link, room, in_busy));
    serve_due_clients(s);
    for (ring *link; (link = ring_take(&s->busy));) {
        room *r = RING_ITEM(link, room, in_busy);
        qv__wire_clear(&r->changes, ROOM_KEEPS);
        qv__wire_clear(&r->view, 0);
        r->has_view = false;
        qv__room_free_if_idle(s, r);
    }
}
