/* Gathers events as they happen, and gives each client at most one message a tick. */
#include <quiver/loop.h>

#include "net/server.h"

/* A multiple of the backlog limit. */
enum { EVENTS_IN_A_TICK = 16 };

enum { SHORT_NEWS = 256 };

static void add_event(server *s, client *c, const text_buffer *event) {
    if (c->events.length / EVENTS_IN_A_TICK > s->desc.backlog_limit) {
        qv__resend_view(s, c);
        return;
    }
    qv__buffer_comma(&c->events);
    qv__buffer_append(&c->events, event);
    qv__list_join(&s->due, &c->in_due);
}

static const text_buffer *write_event(const outgoing_type *t, const qv_notice *n) {
    server *s = t->server;
    text_buffer *text = qv__new_message(s);
    qv__buffer_put(text, "{\"name\":");
    qv__buffer_append(text, &t->quoted_name);
    qv__buffer_put(text, ",\"target\":");
    qv__buffer_number(text, n->target);
    qv__buffer_put(text, ",\"value\":");
    qv__add_json(s, text, n->type, n->after);
    qv__buffer_put(text, "}");
    return text;
}

/* Its readers are chosen now, so nobody hears what was said in a room before they came. */
void qv__queue_event(qv_world *w, const qv_notice *n, void *user) {
    const outgoing_type *t = user;
    server *s = t->server;
    qv__visibility_update(s);
    const replica *target = qv__replica_ensure(s, n->target ? n->target : QV_WORLD);
    qv__review_clients(s);
    channel *ch = target && !s->out_of_memory ? target->placements[t->audience].now : NULL;
    if (ch && ch->is_new && qv__is_anchors(ch)) qv__introduce_anchor(s, ch);
    if (!ch || qv__list_empty(&ch->subscribers)) return;
    const text_buffer *event = write_event(t, n);
    EACH_IN_LIST(link, &ch->subscribers)
        add_event(s, CONTAINER_OF(link, subscription, in_channel)->client, event);
}

static text_buffer *begin_message(server *s, client *c) {
    text_buffer *text = qv__new_message(s);
    qv__buffer_put(text, c->needs_view && c->room != NOWHERE ? "{\"type\":\"view\",\"tick\":"
                                                             : "{\"type\":\"delta\",\"tick\":");
    qv__buffer_number(text, s->tick_number);
    qv__buffer_put(text, ",\"time\":");
    qv__buffer_number(text, s->tick_ms);
    if (c->room != NOWHERE && (c->needs_view || c->room != c->shown_room)) {
        qv__buffer_put(text, ",\"room\":");
        qv__buffer_number(text, c->room == OUTSIDE ? QV_NONE : c->room);
    }
    if (c->room != NOWHERE && c->needs_view)
        qv__buffer_put(text, c->lost_events ? ",\"lost\":true" : ",\"lost\":false");
    qv__buffer_put(text, ",\"changes\":[");
    return text;
}

static void add_entries(text_buffer *text, const text_buffer *more) {
    if (!qv__buffer_has_text(more)) return;
    qv__buffer_comma(text);
    qv__buffer_append(text, more);
}

static void add_news(text_buffer *text, const client *c) {
    add_entries(text, &c->news.removals);
    for (const subscription *sub = c->with_news; sub; sub = sub->next_with_news)
        add_entries(text, &sub->channel->news.removals);
    for (const subscription *sub = c->with_news; sub; sub = sub->next_with_news)
        add_entries(text, &sub->channel->news.additions);
    add_entries(text, &c->news.additions);
}

static bool has_words(const client *c) {
    return qv__buffer_has_text(&c->events) || qv__buffer_has_text(&c->replies);
}

static const text_buffer *end_message(text_buffer *text, const client *c) {
    if (qv__buffer_has_text(&c->events)) qv__buffer_put(text, "],\"events\":[");
    qv__buffer_append(text, &c->events);
    if (qv__buffer_has_text(&c->replies)) qv__buffer_put(text, "],\"replies\":[");
    qv__buffer_append(text, &c->replies);
    qv__buffer_put(text, qv__list_empty(&c->unloaded) ? "]}" : "],\"more\":true}");
    return text;
}

/* It stays for a reply that is waiting for the disk, such as the one to logging out. */
static void dismiss(server *s, client *c) {
    if (c->socket && qv__has_reply_waiting(c)) {
        qv__list_join(&s->due, &c->in_due);
        return;
    }
    if (c->socket) {
        if (has_words(c)) qv__socket_send(c->socket, end_message(begin_message(s, c), c));
        qv__socket_close(c->socket, CLOSE_DISMISSED,
                         c->farewell ? c->farewell : "the server has dismissed you");
    }
    qv__client_free(s, c);
}

/* Gives false if the client's queue would not take it. */
static bool send_update(server *s, client *c, bool loads) {
    text_buffer *text = begin_message(s, c);
    size_t empty = text->length;
    bool is_view = c->needs_view;
    if (!is_view) add_news(text, c);
    c->needs_view = false;
    c->lost_events &= !is_view;
    if (loads) qv__load_channels(s, text, c);

    bool has_more = !qv__list_empty(&c->unloaded);
    c->is_joining = (c->is_joining || is_view) && has_more;
    bool has_news = is_view || text->length > empty || text->failed || has_words(c) ||
                    c->room != c->shown_room || (c->expects_more && !has_more);
    if (!has_news) return true;
    c->shown_room = c->room;
    c->expects_more = has_more;
    return qv__socket_send(c->socket, end_message(text, c));
}

/* If the queue is full it is thrown away, and the client gets a fresh view once it catches up. */
static void send_to_client(server *s, client *c) {
    if (c->room == NOWHERE) {
        dismiss(s, c);
        return;
    }
    bool loads = c->socket && !qv__list_empty(&c->unloaded) && qv__may_load(s, c);
    bool waits = c->socket && c->needs_view && !loads;
    if (c->socket && !waits && !send_update(s, c, loads)) {
        qv__socket_discard(c->socket);
        qv__resend_view(s, c);
    }
    c->with_news = NULL;
    if (!qv__list_empty(&c->unloaded)) qv__list_join(&s->due, &c->in_due);
    if (waits) return;
    qv__clear_entries(&c->news, CLIENT_KEEPS);
    qv__buffer_clear(&c->events, CLIENT_KEEPS);
    qv__buffer_clear(&c->replies, 0);
}

/* Those that become due again wait for the next tick. */
static void send_to_due_clients(server *s) {
    const list *last = s->due.prev;
    for (bool more = !qv__list_empty(&s->due); more;) {
        list *link = qv__list_take(&s->due);
        more = link != last;
        send_to_client(s, CONTAINER_OF(link, client, in_due));
    }
}

/* Copying an anchor's few bytes now costs less than coming back to it for each client. */
static void tell_subscribers(server *s, const channel *ch) {
    if (!qv__has_entries(&ch->news)) return;
    bool is_short = ch->news.removals.length + ch->news.additions.length < SHORT_NEWS;
    EACH_IN_LIST(link, &ch->subscribers) {
        subscription *sub = CONTAINER_OF(link, subscription, in_channel);
        if (!sub->is_informed) continue;
        client *c = sub->client;
        qv__list_join(&s->due, &c->in_due);
        if (is_short && qv__is_anchors(ch)) {
            add_entries(&c->news.removals, &ch->news.removals);
            add_entries(&c->news.additions, &ch->news.additions);
        } else {
            sub->next_with_news = c->with_news;
            c->with_news = sub;
        }
    }
}

void qv__send_tick(server *s) {
    s->tick_ms = uv_now(qv_loop_uv(s->world)) - s->started_ms;
    qv__collect_changes(s);
    qv__release_replies(s);
    EACH_IN_LIST(link, &s->channels_with_news)
        tell_subscribers(s, CONTAINER_OF(link, channel, in_channels_with_news));
    send_to_due_clients(s);
    qv__buffer_clear(&s->part.entries, 0);
    s->part.first = NULL;
    s->part_bytes = 0;
    for (list *link; (link = qv__list_take(&s->channels_with_news));) {
        channel *ch = CONTAINER_OF(link, channel, in_channels_with_news);
        qv__clear_entries(&ch->news, CHANNEL_KEEPS);
        qv__channel_release(s, ch);
    }
}
