/* Keeps each replica's room, anchor, owner and groups, which decide its channels. Every ancestor of
 * a replica has one too, so these follow from the parent's, and the move of an entity with no
 * replica can be ignored. */
#include <quiver/entity.h>
#include <quiver/link.h>
#include <quiver/reflect.h>
#include <stdlib.h>

#include "internal.h"
#include "internal_trial.h"
#include "net/server.h"

void *qv__add_record(server *s, map *to, map_key key, size_t size) {
    void *record = qv__map_reserve(to, LIBC_ALLOCATOR, 1) ? calloc(1, size) : NULL;
    if (record) qv__map_ensure(to, LIBC_ALLOCATOR, key)->pointer = record;
    if (!record) qv__lose_track(s);
    return record;
}

static void move_client(server *s, client *c, qv_entity room) {
    c->room = room;
    qv__review_soon(s, c);
    if (room == NOWHERE) qv__list_join(&s->due, &c->in_due);
}

/* With no group, what is private to one is the owner's alone. */
static channel *channel_for(server *s, const replica *r, audience to) {
    if (to >= TO_GROUP && !r->placements[to].holder) to = TO_OWNER;
    qv_entity holder = r->placements[to].holder;
    if (r->room == NOWHERE || (to == TO_OWNER && !holder)) return NULL;
    return qv__channel_use(s, to, holder, to >= TO_GROUP ? NOWHERE : r->room);
}

/* No search would find an anchor that has gone, or has another channel in another room. */
static void leave_channel(server *s, channel *ch) {
    if (ch && --ch->placed == 0 && qv__is_anchors(ch)) {
        EACH_IN_LIST(link, &ch->subscribers)
            qv__unsubscribe(s, CONTAINER_OF(link, subscription, in_channel));
    }
    qv__channel_release(s, ch);
}

static void review_owner(server *s, qv_entity owner) {
    client *c = owner ? qv__client_find(s, owner) : NULL;
    if (c) qv__review_soon(s, c);
}

static void set_location(server *s, replica *r, qv_entity room, const qv_entity *holders) {
    review_owner(s, r->placements[TO_OWNER].holder);
    review_owner(s, holders[TO_OWNER]);
    r->room = room;
    if (r->client) move_client(s, r->client, room);
    for (audience to = 0; to < s->audience_count; to++) {
        placement *p = &r->placements[to];
        channel *old = p->now;
        p->holder = holders[to];
        p->now = channel_for(s, r, to);
        if (p->now && p->now->placed++ == 0 && qv__is_anchors(p->now))
            s->has_motion = p->now->is_new = true;
        leave_channel(s, old);
    }
    qv__list_join(&s->changed, &r->in_changed);
    qv__mark_links_of(s, r);
}

static qv_entity parent_of(const server *s, qv_entity entity) {
    qv_entity parent = qv_parent_of(s->world, entity);
    return parent == QV_WORLD || entity == QV_WORLD ? QV_NONE : parent;
}

static void find_groups(const server *s, qv_entity entity, qv_entity *holders) {
    for (audience to = TO_GROUP; to < s->audience_count; to++) {
        const qv_type *relation = s->desc.groups[to - TO_GROUP].relation;
        qv_entity group = qv_target_type(s->world, entity, relation);
        if (!group && qv_count_sources_type(s->world, entity, relation)) group = entity;
        if (group) holders[to] = group;
    }
}

/* Gives whether that is a new location. `parent` may be NULL. */
static bool locate_under(server *s, replica *r, const replica *parent) {
    qv_world *w = s->world;
    qv_entity entity = r->entity, room = parent ? parent->room : OUTSIDE;
    qv_entity holders[TO_GROUP + QV_MAX_GROUPS] = {QV_NONE};
    for (audience to = 0; parent && to < s->audience_count; to++)
        holders[to] = parent->placements[to].holder;
    if (qv_has(w, entity, qv_room) || entity == QV_WORLD) {
        room = entity;
        holders[TO_ROOM] = QV_NONE;
    } else if (s->desc.position && qv_get_value(w, entity, s->desc.position)) {
        holders[TO_ROOM] = entity;
    }
    if (r->client || qv_has(w, entity, qv_client)) holders[TO_OWNER] = entity;
    find_groups(s, entity, holders);

    bool has_moved = room != r->room;
    for (audience to = 0; to < s->audience_count; to++)
        has_moved |= holders[to] != r->placements[to].holder;
    if (has_moved) set_location(s, r, room, holders);
    return has_moved;
}

static replica *add_replica(server *s, qv_entity entity) {
    size_t size = sizeof(replica) + s->audience_count * sizeof(placement) +
                  s->component_count * sizeof(shown_value);
    replica *r = qv__add_record(s, &s->replica_by_entity, (map_key){entity, 0}, size);
    if (!r) return NULL;
    r->entity = entity;
    r->values = (void *)&r->placements[s->audience_count];
    for (audience to = 0; to < s->audience_count; to++) r->placements[to].member.replica = r;
    qv__list_init(&r->links_from);
    qv__list_init(&r->links_to);
    qv__list_join(&s->replicas, &r->in_server);
    return r;
}

/* After a restore, a spawn may get the id of one whose end has yet to be sent. */
static replica *find_located(const server *s, qv_entity entity) {
    replica *r = qv__replica_find(s, entity);
    return r && (r->room != NOWHERE || !qv_alive(s->world, entity)) ? r : NULL;
}

replica *qv__replica_ensure(server *s, qv_entity entity) {
    replica *r = find_located(s, entity);
    if (r) return r;

    /* What a trial has despawned may have had an event first. Its despawn is yet to be heard. */
    if (!qv_alive(s->world, entity) && !qv__is_readable_dead(s->world, entity)) return NULL;

    /* Add replicas up to the first ancestor that has one, and then locate them from the top down.
     */
    list pending;
    qv__list_init(&pending);
    while (entity && !r) {
        replica *added = qv__replica_find(s, entity);
        if (!added) added = add_replica(s, entity);
        if (!added) break;
        qv__list_leave(&added->in_moved);
        qv__list_insert_before(pending.next, &added->in_moved);
        entity = parent_of(s, entity);
        r = find_located(s, entity);
    }
    for (list *link; (link = qv__list_take(&pending));) {
        replica *below = CONTAINER_OF(link, replica, in_moved);
        locate_under(s, below, r);
        r = below;
    }
    return s->out_of_memory ? NULL : r;
}

void qv__mark_changed(const outgoing_type *t, qv_entity entity) {
    server *s = t->server;
    replica *r = qv__replica_ensure(s, entity);
    if (!r) return;
    r->values[t - s->outgoing].has_changed = true;
    qv__list_join(&s->changed, &r->in_changed);
}

void qv__replica_free(server *s, replica *r) {
    while (qv__list_take(&r->links_from) || qv__list_take(&r->links_to)) continue;
    for (placement *p = r->placements; p < r->placements + s->audience_count; p++) {
        qv__channel_remove(s, p->shown, &p->member);
        qv__channel_release(s, p->now);
    }
    for (size_t i = 0; i < s->component_count; i++) free(r->values[i].json);
    list *links[] = {&r->in_server, &r->in_moved, &r->in_changed, &r->in_unlinked};
    for (size_t i = 0; i < COUNT_OF(links); i++) qv__list_leave(links[i]);
    qv__map_remove(&s->replica_by_entity, (map_key){r->entity, 0});
    free(r);
}

void qv__replica_set_client(server *s, replica *r, client *c) {
    r->client = c;
    move_client(s, c, r->room);
    qv__list_join(&s->moved, &r->in_moved);
}

static void on_move(qv_world *w, const qv_notice *n, void *user) {
    server *s = user;
    bool is_anchor = n->kind == QV_ADD && n->type == s->desc.position;
    replica *r = is_anchor ? qv__replica_ensure(s, n->entity) : qv__replica_find(s, n->entity);
    if (r) qv__list_join(&s->moved, &r->in_moved);
    if (n->restored && n->type == qv_type_of(qv_client)) qv__reconcile_soon(s);
}

static void look_again(server *s, replica *r) {
    qv__list_join(&s->moved, &r->in_moved);
    if (r->client) qv__review_soon(s, r->client);
}

/* An unlink is heard before the link goes, so the next tick looks at both ends once more. */
static void on_link(qv_world *w, const qv_notice *n, void *user) {
    server *s = user;
    qv_entity ends[] = {n->entity, n->target};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        replica *r = qv__replica_ensure(s, ends[i]);
        if (r) look_again(s, r);
        if (r && n->kind == QV_UNLINK) qv__list_join(&s->unlinked, &r->in_unlinked);
    }
}

static qv_status observe_links(server *s) {
    qv_world *w = s->world;
    s->link_observer =
        qv_observe(w, .name = "server: groups", .run = on_link, .user = s, .priority = INT16_MIN,
                   .mirror = true, .on = {qv_on_link(qv_watches), qv_on_unlink(qv_watches)});
    qv_status status = s->link_observer.id ? QV_OK : qv_last_status(w);
    for (audience to = TO_GROUP; to < s->audience_count && !status; to++) {
        qv_trigger on = {.kind = QV_LINK, .type = s->desc.groups[to - TO_GROUP].relation};
        status = qv_observer_add(w, s->link_observer, on);
        on.kind = QV_UNLINK;
        if (!status) status = qv_observer_add(w, s->link_observer, on);
    }
    return status;
}

/* An unmatch comes after the removal, where a remove notice would come before it. */
qv_status qv__observe_moves(server *s) {
    qv_world *w = s->world;
    const qv_type *position = s->desc.position;
    s->move_observer = qv_observe(w, .name = "server: moves", .run = on_move, .user = s,
                                  .priority = INT16_MAX, .mirror = true);
    if (!s->move_observer.id) return qv_last_status(w);
    qv_trigger triggers[] = {
        qv_on_add(qv_parent),
        qv_on_change(qv_parent),
        qv_on_unmatch(.with = QV_TYPES(qv_parent)),
        qv_on_add(qv_room),
        qv_on_unmatch(.with = QV_TYPES(qv_room)),
        qv_on_add(qv_client),
        qv_on_change(qv_client),
        {.kind = QV_ADD, .type = position},
        qv_on_unmatch(.with = (const qv_type *const[]){position, NULL}),
    };
    qv_status status = QV_OK;
    for (size_t i = 0; i < COUNT_OF(triggers) - (position ? 0 : 2) && !status; i++)
        status = qv_observer_add(w, s->move_observer, triggers[i]);
    return status ? status : observe_links(s);
}

static void mark_gone(server *s, replica *r) {
    set_location(s, r, NOWHERE, (qv_entity[TO_GROUP + QV_MAX_GROUPS]){QV_NONE});
    r->client = NULL;
    qv__list_leave(&r->in_moved);
    if (!r->placements[TO_ROOM].shown) qv__replica_free(s, r);
}

void qv__visibility_on_despawn(qv_world *w, const qv_notice *n, void *user) {
    replica *r = qv__replica_find(user, n->entity);
    if (r) mark_gone(user, r);
}

static bool is_replaced(qv_world *w, const client *c) {
    const qv_client *shown = qv_get(w, c->entity, qv_client);
    return !shown || shown->session != c->session;
}

/* The server's mirrors have heard what a restore changed. But an entity that was gone may be back
 * before its replica is freed, and a client's may now be that of another session. */
static void rescan_world(server *s) {
    qv_world *w = s->world;
    s->restores = qv__restore_count(w);
    s->needs_reconciling = s->has_motion = true;
    EACH_IN_LIST(link, &s->replicas) {
        replica *r = CONTAINER_OF(link, replica, in_server);
        if (r->client && is_replaced(w, r->client)) {
            qv_timer_cancel(w, r->client->grace);
            move_client(s, r->client, NOWHERE);
            r->client = NULL;
        }
        (qv_alive(w, r->entity) ? look_again : mark_gone)(s, r);
    }
}

/* A successor has the clients of the server before it, and none of its replicas. */
static void find_clients(server *s) {
    EACH_IN_LIST(link, &s->clients) {
        client *c = CONTAINER_OF(link, client, in_server);
        bool is_there = c->room != NOWHERE && !is_replaced(s->world, c);
        replica *r = is_there ? qv__replica_ensure(s, c->entity) : NULL;
        if (r) qv__replica_set_client(s, r, c);
        if (!r) move_client(s, c, NOWHERE);
    }
}

/* Owning an anchor or a member of a group changes what a client sees, even if nothing of it goes.
 */
static bool affects_sight(const server *s, qv_entity entity) {
    qv_entity holders[TO_GROUP + QV_MAX_GROUPS] = {QV_NONE}, any = QV_NONE;
    find_groups(s, entity, holders);
    for (audience to = TO_GROUP; to < s->audience_count; to++) any |= holders[to];
    return any || (s->desc.position && qv_get_value(s->world, entity, s->desc.position));
}

/* At the start, and when the server's observers have been skipped with the rest. */
static void read_world(server *s) {
    qv_world *w = s->world;
    bool is_first = !s->has_read_world;
    s->has_read_world = true;
    s->cut_short = qv__cut_short_count(w);
    if (is_first) find_clients(s);
    rescan_world(s);
    for (qv_entity e = QV_NONE; (e = qv_next_entity(w, e));) {
        if (affects_sight(s, e)) qv__replica_ensure(s, e);
        for (size_t i = 0; i < s->component_count; i++) {
            if (qv__replica_find(s, e) || qv_get_value(w, e, s->outgoing[i].type))
                qv__mark_changed(&s->outgoing[i], e);
        }
    }
    for (size_t i = s->component_count; i < s->outgoing_count; i++) {
        if (s->outgoing[i].type->role == QV_ROLE_RELATION) qv__mark_all_links(&s->outgoing[i]);
    }
    if (is_first) return;
    EACH_IN_LIST(link, &s->clients) qv__resend_view(s, CONTAINER_OF(link, client, in_server));
}

/* A reload that changes a type's fields makes no notices. */
static void follow_version(server *s, size_t i) {
    outgoing_type *t = &s->outgoing[i];
    if (t->version == qv__version_of(t->type)) return;
    t->version = qv__version_of(t->type);
    if (t->type->role == QV_ROLE_RELATION) qv__mark_all_links(t);
    if (i >= s->component_count) return;
    EACH_IN_LIST(link, &s->replicas) {
        replica *r = CONTAINER_OF(link, replica, in_server);
        if (r->values[i].is_shown) qv__mark_changed(t, r->entity);
    }
}

void qv__visibility_update(server *s) {
    qv_world *w = s->world;
    if (!s->has_read_world || s->cut_short != qv__cut_short_count(w)) read_world(s);
    if (s->restores != qv__restore_count(w)) rescan_world(s);
    for (list *link; (link = qv__list_take(&s->moved));) {
        replica *r = CONTAINER_OF(link, replica, in_moved);
        qv_entity entity = r->entity;
        if (!qv_alive(w, entity)) continue;
        const replica *parent = qv__replica_ensure(s, parent_of(s, entity));
        if (s->out_of_memory || !locate_under(s, r, parent)) continue;
        for (qv_entity child = qv_first_child(w, entity); child;
             child = qv_next_sibling(w, child)) {
            replica *below = qv__replica_find(s, child);
            if (below) qv__list_join(&s->moved, &below->in_moved);
        }
    }
}

void qv__visibility_settle(server *s) {
    for (list *link; (link = qv__list_take(&s->unlinked));)
        look_again(s, CONTAINER_OF(link, replica, in_unlinked));
    qv__visibility_update(s);
    for (size_t i = 0; i < s->outgoing_count; i++) follow_version(s, i);
}
