/* Writes the entries that bring last tick's views up to date, in the channels that they are for. */
#include <quiver/entity.h>
#include <quiver/link.h>
#include <stdlib.h>

#include "net/server.h"

static void tell_of_link(server *s, entries *to, const link_replica *l, bool is_linked) {
    if (to) qv__add_link_entry(s, is_linked ? &to->additions : &to->removals, l, is_linked);
}

static void announce_link(server *s, const link_replica *l, bool is_linked) {
    if (!l->shown[0] || !l->shown[1]) {
        tell_of_link(s, qv__channel_news(s, l->shown[0]), l, is_linked);
        return;
    }
    bool fewer = l->shown[1]->informed < l->shown[0]->informed;
    EACH_IN_LIST(link, &l->shown[fewer]->subscribers) {
        const subscription *sub = CONTAINER_OF(link, subscription, in_channel);
        if (!sub->is_informed || !qv__is_informed_of(s, sub->client, l->shown[!fewer])) continue;
        tell_of_link(s, &sub->client->news, l, is_linked);
        qv__list_join(&s->due, &sub->client->in_due);
    }
}

static void collect_link(server *s, link_replica *l) {
    channel *now[2] = {NULL, NULL};
    bool is_linked = qv_linked_value(s->world, l->source, l->target, l->type->type) != NULL;
    if (is_linked) qv__locate_link(s, l, now);
    bool has_moved = now[0] != l->shown[0] || now[1] != l->shown[1];
    if (has_moved) announce_link(s, l, false);
    for (size_t i = 0; has_moved && i < COUNT_OF(now); i++) {
        qv__channel_remove(s, l->shown[i], &l->members[i]);
        l->shown[i] = now[i];
        if (now[i])
            qv__channel_add(now[i], now[1] ? &now[i]->crossings : &now[i]->members, &l->members[i]);
    }
    if (has_moved || l->has_new_value) announce_link(s, l, true);
    l->has_new_value = false;
    if (!is_linked) qv__link_replica_free(s, l);
}

static text_buffer *removals_of(server *s, channel *ch) {
    entries *news = qv__channel_news(s, ch);
    return news ? &news->removals : NULL;
}

/* Gives the audiences that have changes, as bits. What has another channel is new there. */
static uint32_t sort_out_values(server *s, replica *r, uint32_t moved, uint32_t *removed) {
    uint32_t changed = 0;
    for (size_t i = 0; i < s->component_count; i++) {
        shown_value *v = &r->values[i];
        uint32_t bit = 1U << s->outgoing[i].audience;
        if (moved & bit && v->is_shown) {
            free(v->json);
            *v = (shown_value){.has_changed = true};
        }
        if (!v->has_changed) continue;
        v->is_removed = !qv_get_value(s->world, r->entity, s->outgoing[i].type);
        *(v->is_removed ? removed : &changed) |= bit;
    }
    return changed;
}

static void collect_removed(server *s, replica *r, uint32_t removed) {
    for (audience to = 0; to < s->audience_count; to++) {
        if (removed & 1U << to)
            qv__add_unset(s, removals_of(s, r->placements[to].shown), r, to, true);
    }
    for (shown_value *v = r->values; v < r->values + s->component_count; v++) {
        if (!v->is_removed) continue;
        free(v->json);
        *v = (shown_value){0};
    }
}

static void collect_entity(server *s, replica *r) {
    uint32_t moved = 0, removed = 0;
    for (audience to = 0; to < s->audience_count; to++) {
        placement *p = &r->placements[to];
        if (p->now == p->shown) continue;
        moved |= 1U << to;
        qv__add_removal(s, removals_of(s, p->shown), r, to);
        qv__channel_remove(s, p->shown, &p->member);
        p->shown = p->now;
        if (!p->now) continue;
        p->now->is_new = false;
        qv__channel_add(p->now, &p->now->members, &p->member);
    }
    if (r->room == NOWHERE) {
        qv__replica_free(s, r);
        return;
    }
    uint32_t changed = sort_out_values(s, r, moved, &removed);
    if (removed) collect_removed(s, r, removed);
    for (audience to = 0; to < s->audience_count; to++) {
        if (!(changed & 1U << to)) continue;
        entries *news = qv__channel_news(s, r->placements[to].shown);
        qv__add_changes(s, news ? &news->additions : NULL, r, to);
    }
}

void qv__collect_changes(server *s) {
    for (list *link; (link = qv__list_take(&s->changed_links));)
        collect_link(s, CONTAINER_OF(link, link_replica, in_changed));
    for (list *link; (link = qv__list_take(&s->changed));)
        collect_entity(s, CONTAINER_OF(link, replica, in_changed));
}
