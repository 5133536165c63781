/* Writes the entries of "changes": those that bring last tick's view up to date,
 * and whole views. */
#include <quiver/entity.h>
#include <quiver/json.h>
#include <quiver/world.h>

#include "net/server.h"

/* An entity's shared components and its owner-only ones go to different readers. */
typedef enum audience { TO_ROOM, TO_OWNER } audience;

static bool is_for(const server *s, size_t component, audience to) {
    return s->feeds[component].owner_only == (to == TO_OWNER);
}

/* A value that JSON cannot hold is reported, and goes as null. */
void qv__changes_add_value(server *s, wire *to, const qv_type *type, const void *value) {
    json_t *json = qv_to_json(s->world, {type, value});
    bool starved = !json && qv_last_status(s->world) == QV_NO_MEMORY;
    qv__wire_json(to, json || starved ? json : json_null());
    json_decref(json);
}

static void begin_entry(wire *to, const replica *r) {
    qv__wire_comma(to);
    qv__wire_put(to, "{\"id\":");
    qv__wire_number(to, r->entry.entity);
}

static bool has_marks(const server *s, const replica *r, audience to, uint8_t marks) {
    for (size_t i = 0; i < s->component_count; i++) {
        if ((r->marks[i] & marks) == marks && is_for(s, i, to)) return true;
    }
    return false;
}

/* Adds an entry that sets each component with these marks. */
static void add_set(server *s, wire *out, const replica *r, audience to, uint8_t marks) {
    if (!out || !has_marks(s, r, to, marks)) return;
    begin_entry(out, r);
    qv__wire_put(out, ",\"set\":{");
    for (size_t i = 0; i < s->component_count; i++) {
        if ((r->marks[i] & marks) != marks || !is_for(s, i, to)) continue;
        const qv_type *type = s->feeds[i].type;
        qv__wire_comma(out);
        qv__wire_string(out, type->name);
        qv__wire_put(out, ":");
        qv__changes_add_value(s, out, type, qv_get_value(s->world, r->entry.entity, type));
    }
    qv__wire_put(out, "}}");
}

static void add_unset(wire *out, const replica *r, const qv_type *type) {
    if (!out) return;
    begin_entry(out, r);
    qv__wire_put(out, ",\"unset\":");
    qv__wire_string(out, type->name);
    qv__wire_put(out, "}");
}

static void add_gone(server *s, wire *out, const replica *r, audience to) {
    if (!out || !has_marks(s, r, to, MARK_SHOWN)) return;
    begin_entry(out, r);
    qv__wire_put(out, ",\"gone\":true}");
}

/* Each of these two gives NULL if nobody is there to read it. */
static wire *text_for_room(server *s, place at) {
    if (at.room == EVERYWHERE) return &s->resources;
    room *r = qv__directory_find(&s->rooms, at.room);
    if (!r || ring_empty(&r->viewers)) return NULL;
    ring_join(&s->busy, &r->in_busy);
    return &r->changes;
}

static wire *text_for_owner(server *s, const replica *r, place at) {
    client *c = at.owner == r->entry.entity ? r->client : qv__client_find(s, at.owner);
    if (!c || !c->socket || c->needs_view || c->room->entry.entity != at.room) return NULL;
    return &c->changes;
}

static void note_owner(server *s, const wire *text) {
    if (text && (text->length > 0 || text->failed))
        ring_join(&s->due, &RING_ITEM(text, client, changes)->in_due);
}

/* Takes back from its old readers what they may no longer see, and marks that for the new. */
static void withdraw(server *s, replica *r) {
    bool left_room = r->shown.room != r->place.room;
    wire *owners = text_for_owner(s, r, r->shown);
    if (left_room) add_gone(s, text_for_room(s, r->shown), r, TO_ROOM);
    if (left_room && !has_marks(s, r, TO_ROOM, MARK_SHOWN)) add_gone(s, owners, r, TO_OWNER);
    for (size_t i = 0; i < s->component_count; i++) {
        if (!(r->marks[i] & MARK_SHOWN) || (!left_room && is_for(s, i, TO_ROOM))) continue;
        if (!left_room) add_unset(owners, r, s->feeds[i].type);
        r->marks[i] = MARK_CHANGED;
    }
    note_owner(s, owners);
    r->shown = r->place;
}

static void publish(server *s, replica *r) {
    wire *texts[] = {
        [TO_ROOM] = text_for_room(s, r->place), [TO_OWNER] = text_for_owner(s, r, r->place)};
    for (size_t i = 0; i < s->component_count; i++) {
        if (!(r->marks[i] & MARK_CHANGED)) continue;
        const feed *f = &s->feeds[i];
        if (qv_get_value(s->world, r->entry.entity, f->type)) {
            r->marks[i] |= MARK_SHOWN;
            continue;
        }
        if (r->marks[i] & MARK_SHOWN) add_unset(texts[f->owner_only], r, f->type);
        r->marks[i] = 0;
    }
    add_set(s, texts[TO_ROOM], r, TO_ROOM, MARK_CHANGED);
    add_set(s, texts[TO_OWNER], r, TO_OWNER, MARK_CHANGED);
    note_owner(s, texts[TO_OWNER]);
    for (size_t i = 0; i < s->component_count; i++) r->marks[i] &= MARK_SHOWN;
}

static void share_resources(server *s) {
    if (s->resources.length == 0 && !s->resources.failed) return;
    for (size_t i = 0; i < s->rooms.size; i++) {
        for (directory_entry *entry = s->rooms.buckets[i]; entry; entry = entry->next) {
            wire *text =
                entry->entity == EVERYWHERE ? NULL : text_for_room(s, (place){entry->entity, 0});
            if (!text) continue;
            qv__wire_comma(text);
            qv__wire_append(text, &s->resources);
        }
    }
    qv__wire_clear(&s->resources, ROOM_KEEPS);
}

void qv__changes_collect(server *s) {
    for (ring *link; (link = ring_take(&s->changed));) {
        replica *r = RING_ITEM(link, replica, in_changed);
        if (r->shown.room != r->place.room || r->shown.owner != r->place.owner) withdraw(s, r);
        if (r->place.room == NOWHERE) {
            qv__replica_free(s, r);
        } else {
            publish(s, r);
        }
    }
    share_resources(s);
}

/* It is written once a tick, however many need it. */
static const wire *view_of(server *s, room *r) {
    if (r->has_view) return &r->view;
    const replica *world = qv__replica_find(s, QV_WORLD);
    if (world) add_set(s, &r->view, world, TO_ROOM, MARK_SHOWN);
    RING_EACH(link, &r->members) {
        add_set(s, &r->view, RING_ITEM(link, replica, in_room), TO_ROOM, MARK_SHOWN);
    }
    r->has_view = true;
    ring_join(&s->busy, &r->in_busy);
    return &r->view;
}

void qv__changes_add_view(server *s, wire *to, const client *c) {
    qv__wire_append(to, view_of(s, c->room));
    RING_EACH(link, &c->room->members) {
        const replica *r = RING_ITEM(link, replica, in_room);
        if (r->place.owner == c->entity) add_set(s, to, r, TO_OWNER, MARK_SHOWN);
    }
}
