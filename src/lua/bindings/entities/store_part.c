/* Putting a changed part of a value back where its view says that the value is. */
#include "lua/bindings/entities/entities.h"

enum { LEAST_ROOM = 4 };

/* The outermost view that it is a part of. That of a detached item is the item. */
static const value_view *root_of(const value_view *p) {
    while (p->location == IN_LIST && !p->item->copy) p = &p->item->table->list;
    return p;
}

static bool is_in_script(const value_view *p) {
    return root_of(p)->location == IN_SCRIPT || root_of(p)->location == IN_LIST;
}

bool qv__waits_for_transition(const value_view *p) {
    return root_of(p)->location == IN_STORE && root_of(p)->type->role == QV_ROLE_STATE;
}

bool qv__was_stored(lua_State *L, const value_view *p) {
    p = root_of(p);
    return p->location == IN_STORE && p->type->role != QV_ROLE_STATE && !p->target &&
           qv__was_set(L, p->id, p->type);
}

/* Pushes the script's own value that holds the view at index 1, and gives its index. */
static int push_owner(lua_State *L) {
    lua_pushvalue(L, 1);
    for (const value_view *p;
         (p = lua_touserdata(L, -1))->location != IN_SCRIPT || p->shape.name;) {
        lua_getiuservalue(L, -1, VIEW_ANCHOR);
        lua_remove(L, -2);
    }
    return lua_gettop(L);
}

char *qv__begin_change(lua_State *L, value_buffer *buffer, const value_view *p) {
    char *bytes = qv__fill_buffer(L, buffer, p->type, qv__bytes_of(L, p));
    if (p->location == IN_STORE && p->type->role != QV_ROLE_STATE)
        qv__lend_lists(p->version, bytes);
    return bytes;
}

static void amend(lua_State *L, const value_view *p, const qv_field *part, const char *bytes) {
    const qv_notice *n = qv__borrowing_frame(L, p->id)->notice;
    if (p->type->role == QV_ROLE_RELATION) {
        qv__error(L, "this %s only tells what happened; change source:linked(%s, target) instead",
                  p->type->name, p->type->name);
    }
    if (!n || n->kind != QV_EMIT) {
        qv__error(L, "this %s only tells what happened; change entity[%s] instead", p->type->name,
                  p->type->name);
    }
    qv_world *w = qv__writer(L)->world;
    if (qv__current_maker(w) == BY_MIRROR) qv__error(L, "a mirror cannot amend an event");

    /* The new part may borrow the very lists that it replaces. */
    if (qv__is_compound(part) && qv__has_lists(p->version))
        bytes = qv__push_value(L, p->type, bytes);
    char *payload = qv_amend_value(n, p->type);
    qv_status status = qv__assign(w, part, payload + part->offset, bytes + part->offset);
    if (p->type->sync_) p->type->sync_(w, payload, true);
    qv__check(L, status);
}

static void store_in_script(lua_State *L, const value_view *p, const qv_field *part, char *bytes) {
    int owner = push_owner(L);
    if (p->location == IN_SCRIPT && !qv__has_lists(p->version)) {
        qv__anchor_value(L, owner, p->type, bytes);
        memcpy(p->bytes, bytes, p->version->size);
        return;
    }
    qv__anchor_part(L, owner, part, bytes + part->offset);
    memcpy((char *)qv__bytes_of(L, p) + part->offset, bytes + part->offset,
           (size_t)part->size * qv__element_count(part));
    qv__prune_anchors(L, owner);
}

void qv__store_part(lua_State *L, const value_view *p, const qv_field *part, char *bytes) {
    if (is_in_script(p)) {
        store_in_script(L, p, part, bytes);
    } else if (p->location == IN_LIST) {
        qv__change_list(L, &p->item->table->list, (list_edit){qv__place_of(p->item), true, bytes});
    } else if (p->location == BORROWED) {
        amend(L, p, part, bytes);
    } else if (p->target) {
        qv__relink(L, p, bytes);
    } else if (p->type->role == QV_ROLE_STATE) {
        qv__patch_part(L, p->id, p->type, part, bytes);
    } else {
        qv__set_anew(L, p->id, p->type, bytes, true);
    }
}

/* Lists */

/* The list has room for an item that is added. */
static void apply(qv_items *l, size_t size, list_edit edit) {
    char *at = (char *)l->items + edit.place * size;
    size_t rest = (l->count - edit.place - edit.removes) * size;
    if (!edit.removes) memmove(at + size, at, rest);
    if (!edit.item) memmove(at, at + size, rest);
    if (edit.item) memcpy(at, edit.item, size);
    if (!edit.removes) l->count++, l->room_--;
    if (!edit.item) l->count--, l->room_++;
}

/* Taking an item from either end moves no other. */
static bool drop_end(qv_items *l, size_t size, list_edit edit) {
    if (edit.item || (edit.place > 0 && edit.place + 1 < l->count)) return false;
    if (edit.place == 0) l->items = (char *)l->items + size;
    l->count--;
    return true;
}

static void change_in_script(lua_State *L, const value_view *p, list_edit edit) {
    int owner = push_owner(L);
    qv_field element = qv__element_field(&p->shape);
    char *at = (char *)qv__bytes_of(L, p) + p->shape.offset;
    qv_items l = qv__read_list(at);
    if (edit.item) qv__anchor_part(L, owner, &element, edit.item);
    if (!edit.removes && l.room_ == 0) {
        l.room_ = l.count + LEAST_ROOM;
        qv__anchor_part(L, owner, &p->shape, (char *)&l);
    }
    if (edit.place > 0 || !drop_end(&l, element.size, edit)) apply(&l, element.size, edit);
    qv__write_list(at, l);
    qv__prune_anchors(L, owner);
}

/* A list that is appended to asks for room, so that the next appends need no copy. */
static qv_items changed_copy(lua_State *L, qv_items old, size_t size, list_edit edit) {
    qv_items l = {.items = qv__push_items(L, (old.count + 1) * size), .count = old.count};
    if (old.count) memcpy(l.items, old.items, old.count * size);
    apply(&l, size, edit);
    l.room_ = edit.place == old.count ? l.count : 0;
    return l;
}

void qv__change_list(lua_State *L, const value_view *p, list_edit edit) {
    qv__reserve_stack(L, LUA_MINSTACK);
    if (is_in_script(p)) {
        change_in_script(L, p, edit);
        return;
    }
    if (p->location == IN_STORE) qv__note_state_read(L, p->id, p->type, &p->shape);
    qv_world *w = qv__world(L);
    const qv_type *type = p->shape.type;
    value_buffer buffer;
    char *bytes = qv__begin_change(L, &buffer, p);
    qv_items l = qv__read_list(bytes + p->shape.offset);
    bool is_done = edit.place == l.count
                       ? qv__extend_lent_list(w, qv__world_allocator(w), type, &l, edit.item)
                       : drop_end(&l, type->size, edit);
    qv__write_list(bytes + p->shape.offset, is_done ? l : changed_copy(L, l, type->size, edit));
    qv__store_part(L, p, &p->shape, bytes);
}
