/* A list field as a script indexes it, and the functions that `table` has for one. Each change is
 * one write of the value that the list is in. */
#include "lua/bindings/entities/entities.h"
#include "lua/sandbox/sandbox.h"
#include "lua/values/list_item.h"

static value_view check_list(lua_State *L) {
    value_view p;
    if (!qv__to_view(L, 1, &p) || p.shape.kind != QV_KIND_LIST)
        qv__type_error(L, 1, "this", "a list field");
    return p;
}

static uint32_t count_of(lua_State *L, const value_view *p) { return qv__items_of(L, p).count; }

static uint32_t check_place(lua_State *L, const value_view *p, uint32_t last) {
    const char *what = lua_pushfstring(L, "the index in %s.%s", p->type->name, p->shape.name);
    return (uint32_t)qv__check_integer(L, 2, what, 1, last) - 1;
}

/* A change that waits has not moved any item yet. */
static void change(lua_State *L, const value_view *p, list_edit edit) {
    uint32_t count = count_of(L, p);
    bool moves_views = !qv__waits_for_transition(p);
    int detached = lua_gettop(L) + 1;
    if (moves_views && edit.place < count) qv__log_item_views(L, p);
    if (edit.removes && moves_views) qv__prepare_to_detach(L, p, edit.place);
    qv__change_list(L, p, edit);
    if (!moves_views) return;
    if (edit.removes) qv__detach_item(L, detached);
    if (!edit.removes) qv__shift_items(L, p, edit.place, count, 1);
    if (!edit.item) qv__shift_items(L, p, edit.place + 1, count, -1);
}

static void put(lua_State *L, const value_view *p, uint32_t place, bool replaces, int index) {
    const qv_type *type = p->shape.type;
    const field_path whole = {.name = p->type->name}, field = {&whole, .name = p->shape.name};
    const field_path name = {&field, .element = (lua_Integer)place + 1};
    if (!replaces && count_of(L, p) == qv__most_items(type)) qv__refuse_items(L, &p->shape, &field);
    if (!replaces && lua_isnil(L, index)) qv__error(L, "%s cannot be nil", qv__push_path(L, &name));
    qv_field element = qv__element_field(&p->shape);
    value_buffer buffer;
    char *item = qv__fill_buffer(L, &buffer, type, NULL);
    qv__from_lua(L, index, &element, item, &name);
    change(L, p, (list_edit){place, replaces, item});
}

int qv__write_item(lua_State *L, const value_view *p) {
    if (qv__was_stored(L, p)) return 0;
    uint32_t count = count_of(L, p);
    bool is_nil = lua_isnil(L, 3);
    if (is_nil && lua_isinteger(L, 2) && (lua_tointeger(L, 2) < 1 || lua_tointeger(L, 2) > count))
        return 0;
    uint32_t place = check_place(L, p, count + 1);
    if (is_nil && place + 1 == count) {
        change(L, p, (list_edit){place, true, NULL});
    } else {
        put(L, p, place, place < count, 3);
    }
    return 0;
}

static int insert(lua_State *L) {
    const value_view p = check_list(L);
    int last = lua_gettop(L);
    if (last != 2 && last != 3) qv__error(L, "insert takes a list, an index if any, and an item");
    if (qv__was_stored(L, &p)) return 0;
    uint32_t count = count_of(L, &p);
    put(L, &p, last == 2 ? count : check_place(L, &p, count + 1), false, last);
    return 0;
}

static int remove_item(lua_State *L) {
    const value_view p = check_list(L);
    lua_settop(L, 2);
    bool was_done = qv__was_stored(L, &p);
    uint32_t count = count_of(L, &p), place = count - 1;
    lua_Integer asked = lua_isnil(L, 2) ? count : lua_tointeger(L, 2);
    bool finds_nothing =
        asked == count + 1 || (asked == 0 && count == 0) || (was_done && asked > count);
    if (!finds_nothing && !lua_isnil(L, 2)) place = check_place(L, &p, count + 1);
    if (finds_nothing) {
        lua_pushnil(L);
        return 1;
    }
    qv__push_item(L, &p, place);
    value_view item;
    if (qv__waits_for_transition(&p) && qv__to_view(L, -1, &item)) qv__push_copy_of(L, &item);
    int result = lua_gettop(L);
    if (!was_done) change(L, &p, (list_edit){place, true, NULL});
    lua_settop(L, result);
    return 1;
}

static int sort(lua_State *L) {
    enum { COMPARISON = 2, SORTED };
    const value_view p = check_list(L);
    lua_settop(L, COMPARISON);
    if (qv__was_stored(L, &p)) return 0;
    uint32_t count = count_of(L, &p);
    lua_createtable(L, (int)count, 0);
    for (uint32_t i = 0; i < count; i++) {
        qv__push_item(L, &p, i);
        if (lua_isnil(L, -1))
            qv__error(L, "%s.%s[%d] is nil, so it cannot be sorted", p.type->name, p.shape.name,
                      (int)i + 1);
        lua_rawseti(L, SORTED, i + 1);
    }
    qv__log_item_views(L, &p);
    lua_pushcfunction(L, qv__sort);
    lua_pushvalue(L, SORTED);
    lua_pushvalue(L, COMPARISON);
    lua_call(L, 2, 0);
    if (count_of(L, &p) != count)
        qv__error(L, "%s.%s changed while it was sorted", p.type->name, p.shape.name);

    value_buffer buffer;
    char *bytes = qv__begin_change(L, &buffer, &p);
    qv__from_lua(L, SORTED, &p.shape, bytes + p.shape.offset, &(field_path){.name = p.shape.name});
    if (p.location == IN_STORE) qv__note_state_read(L, p.id, p.type, &p.shape);
    qv__store_part(L, &p, &p.shape, bytes);
    lua_settop(L, SORTED);
    if (!qv__waits_for_transition(&p)) qv__reorder_items(L, &p);
    return 0;
}

static const luaL_Reg methods[] = {
    {"insert", insert}, {"remove", remove_item}, {"sort", sort}, {0}};

static lua_CFunction find_method(const char *name) {
    const luaL_Reg *m = methods;
    while (m->name && strcmp(m->name, name) != 0) m++;
    return m->func;
}

int qv__read_item(lua_State *L, const value_view *p) {
    lua_CFunction method = lua_type(L, 2) == LUA_TSTRING ? find_method(lua_tostring(L, 2)) : NULL;
    if (method) {
        lua_pushcfunction(L, method);
        return 1;
    }
    lua_Integer i = qv__check_integer(L, 2, "a list's index", LUA_MININTEGER, LUA_MAXINTEGER);
    if (i < 1 || i > count_of(L, p)) return 0;
    qv__push_item(L, p, (uint32_t)i - 1);
    return 1;
}

int qv__list_method(lua_State *L) {
    value_view p;
    if (!qv__to_view(L, 1, &p) || p.shape.kind != QV_KIND_LIST) return 0;
    return qv__read_item(L, &p);
}
