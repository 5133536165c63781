#include "lua/values/list_item.h"

/* Its item_table keeps a list's view alive, so the addresses here are not used again meanwhile. */
static void push_key(lua_State *L, const value_view *p) {
    const uint64_t key[] = {p->location,         p->id,
                            (uintptr_t)p->bytes, (uintptr_t)p->item,
                            (uintptr_t)p->type,  (uintptr_t)p->version,
                            p->shape.offset,     p->target};
    lua_pushlstring(L, (const char *)key, sizeof key);
}

/* Pushes the list's item_table and its views, or else two nils. */
static item_table *push_table(lua_State *L, const value_view *p) {
    qv__reserve_stack(L, LUA_MINSTACK);
    qv__push_registry(L, REGISTRY_ITEM_TABLES);
    push_key(L, p);
    lua_rawget(L, -2);
    lua_remove(L, -2);
    item_table *table = lua_touserdata(L, -1);
    if (table) {
        lua_getiuservalue(L, -1, TABLE_VIEWS);
    } else {
        lua_pushnil(L);
    }
    return table;
}

static item_table *push_new_table(lua_State *L, const value_view *p) {
    item_table *table = lua_newuserdatauv(L, sizeof *table, TABLE_VIEWS);
    *table = (item_table){.list = *p};
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, -2, VIEW_ANCHOR);
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_setiuservalue(L, -3, TABLE_VIEWS);

    /* The registry's own metatable makes values weak. */
    qv__push_registry(L, REGISTRY_ITEM_TABLES);
    lua_getmetatable(L, -1);
    lua_setmetatable(L, -3);
    push_key(L, p);
    lua_pushvalue(L, -4);
    lua_rawset(L, -3);
    lua_pop(L, 1);
    return table;
}

static bool has_structs(const value_view *p) { return p->shape.type->kind == QV_KIND_STRUCT; }

void qv__push_item(lua_State *L, const value_view *p, uint32_t place) {
    field_span items = qv__items_of(L, p);
    if (!has_structs(p)) {
        qv__push_scalar(L, &items.element, qv__span_at(&items, place));
        return;
    }
    int top = lua_gettop(L);
    item_table *table = push_table(L, p);
    if (!table) table = push_new_table(L, p);
    lua_Integer key = table->first_key + place;
    if (lua_rawgeti(L, -1, key) == LUA_TNIL) {
        lua_pop(L, 1);
        list_item *item = qv__new_object(L, CLASS_VIEW, sizeof *item, VIEW_ANCHOR);
        const qv_type *type = items.element.type = qv__version_of(items.element.type);
        *item = (list_item){
            {IN_LIST, type, items.element, .version = type, .item = item}, table, .key = key};
        lua_pushvalue(L, -3);
        lua_setiuservalue(L, -2, VIEW_ANCHOR);
        lua_pushvalue(L, -1);
        lua_rawseti(L, -3, key);
    }
    lua_copy(L, -1, top + 1);
    lua_settop(L, top + 1);
}

/* Its user values are the table, and a copy of that table's views. */
typedef struct logged_views {
    qv_script *script;
    lua_Integer first_key;
    int self;
} logged_views;

static void put_views_back(qv_world *w, void *user) {
    const logged_views *was = user;
    lua_State *L = was->script->thread;
    int self = lua_gettop(L) + 1, table = self + 1, views = self + 2;
    lua_rawgeti(L, LUA_REGISTRYINDEX, was->self);
    lua_getiuservalue(L, self, 1);
    lua_getiuservalue(L, self, 2);
    ((item_table *)lua_touserdata(L, table))->first_key = was->first_key;
    for (lua_pushnil(L); lua_next(L, views); lua_pop(L, 1)) {
        list_item *item = lua_touserdata(L, -1);
        item->key = lua_tointeger(L, -2);
        item->copy = NULL;
        lua_pushvalue(L, table);
        lua_setiuservalue(L, -2, VIEW_ANCHOR);
    }
    lua_setiuservalue(L, table, TABLE_VIEWS);
    lua_settop(L, self - 1);
}

static void release_views(qv_world *w, void *user) {
    const logged_views *was = user;
    qv_script *s = was->script;
    luaL_unref(s->thread, LUA_REGISTRYINDEX, was->self);
    qv__release_script(s);
}

void qv__log_item_views(lua_State *L, const value_view *p) {
    qv_script *s = qv__script(L);
    if (!has_structs(p) || p->location != IN_STORE || !qv__can_be_taken_back(s->world)) return;
    int top = lua_gettop(L), views = top + 2;
    const item_table *table = push_table(L, p);
    if (table) {
        logged_views *was = lua_newuserdatauv(L, sizeof *was, 2);
        lua_pushvalue(L, top + 1);
        lua_setiuservalue(L, -2, 1);
        lua_newtable(L);
        lua_getmetatable(L, views);
        lua_setmetatable(L, -2);
        for (lua_pushnil(L); lua_next(L, views);) lua_rawseti(L, -3, lua_tointeger(L, -2));
        lua_setiuservalue(L, -2, 2);
        *was = (logged_views){s, table->first_key, luaL_ref(L, LUA_REGISTRYINDEX)};
        s->references++;
        if (!qv__log_change(s->world, put_views_back, release_views, was)) {
            release_views(s->world, was);
            qv__check(L, QV_NO_MEMORY);
        }
    }
    lua_settop(L, top);
}

void qv__prepare_to_detach(lua_State *L, const value_view *p, uint32_t place) {
    int top = lua_gettop(L);
    const item_table *table = has_structs(p) ? push_table(L, p) : NULL;
    if (table && lua_rawgeti(L, -1, table->first_key + place) != LUA_TNIL) {
        const value_view *item = lua_touserdata(L, -1);
        qv__push_value(L, item->type, qv__bytes_of(L, item));
        lua_rotate(L, top + 1, 2);
    } else {
        lua_settop(L, top);
    }
    lua_settop(L, top + 2);
}

void qv__detach_item(lua_State *L, int index) {
    list_item *item = lua_touserdata(L, index);
    if (!item || item->copy) return;
    lua_getiuservalue(L, index, VIEW_ANCHOR);
    lua_getiuservalue(L, -1, TABLE_VIEWS);
    lua_pushnil(L);
    lua_rawseti(L, -2, item->key);
    lua_pop(L, 2);
    item->copy = ((const value_view *)lua_touserdata(L, index + 1))->bytes;
    lua_pushvalue(L, index + 1);
    lua_setiuservalue(L, index, VIEW_ANCHOR);
}

/* Pops a view, or nil, into the table of views beneath it. */
static void put(lua_State *L, lua_Integer key) {
    list_item *item = lua_touserdata(L, -1);
    if (item) item->key = key;
    lua_rawseti(L, -2, key);
}

static void move(lua_State *L, lua_Integer key, int by) {
    if (lua_rawgeti(L, -1, key) == LUA_TNIL) {
        lua_pop(L, 1);
        return;
    }
    put(L, key + by);
    lua_pushnil(L);
    put(L, key);
}

void qv__shift_items(lua_State *L, const value_view *p, uint32_t place, uint32_t count, int by) {
    if (!has_structs(p) || place == count) return;
    item_table *table = push_table(L, p);
    if (table && place == 1 && by < 0) {
        table->first_key++;
    } else if (table) {
        for (uint32_t i = place; i < count; i++)
            move(L, table->first_key + (by < 0 ? i : count - 1 - (i - place)), by);
    }
    lua_pop(L, 2);
}

void qv__reorder_items(lua_State *L, const value_view *p) {
    if (!has_structs(p)) return;
    int sorted = lua_gettop(L);
    const item_table *table = push_table(L, p);
    for (lua_Integer i = 0; table && lua_rawgeti(L, sorted, i + 1) != LUA_TNIL; i++)
        put(L, table->first_key + i);
    lua_settop(L, sorted);
}
