/* Spawning, setting, removing and despawning, and batches of those. */
#include "lua/budget.h"
#include "lua/class.h"
#include "lua/load.h"
#include "lua/view.h"

enum { MOST_VALUES = 64, BYTES_PER_INSTRUCTION = 8 };

typedef struct values {
    qv_value items[MOST_VALUES + 1];
    int count;
} values;

static void add_value(lua_State *L, values *list, qv_value value) {
    if (list->count == MOST_VALUES) qv__error(L, "one call takes %d components", MOST_VALUES);
    list->items[list->count++] = value;
    list->items[list->count] = (qv_value){0};
    qv__charge(L, value.type->size / BYTES_PER_INSTRUCTION);
}

static qv_value check_component(lua_State *L, int index) {
    qv_value value = qv__to_value(L, index);
    if (value.type && A_COMPONENT & 1U << value.type->role) return value;
    qv__wrong(L, index, "this", "a component such as Health { hp = 3 }");
}

static int set(lua_State *L);

/* Sets in one batch. The values must be the script's own if there are several, as each set may
 * replace what a later one points at. */
static bool set_all(lua_State *L, qv_entity e, const values *list) {
    const qv_script *s = qv__script(L);
    qv_world *w = s->world;
    if (qv__starts_up(s) && s->load->staged) {
        luaL_checkstack(L, list->count + LUA_MINSTACK, NULL);
        qv__push_entity(L, e);
        for (int i = 0; i < list->count; i++) {
            qv__push_value(L, list->items[i].type, list->items[i].data);
            qv__overlay(L, e, list->items[i].type);
        }
        if (list->count) qv__postpone(L, set, list->count + 1);
        lua_pop(L, list->count + 1);
        return qv_alive(w, e);
    }
    qv_status status = qv_alive(w, e) ? QV_OK : QV_GONE;
    qv_batch_begin(w);
    for (int i = 0; i < list->count && !status; i++)
        status = qv_set_value(w, e, list->items[i].type, list->items[i].data);
    qv_status ended = qv_batch_end(w);
    return qv__check(L, status ? status : ended);
}

bool qv__set(lua_State *L, qv_entity e, const qv_type *type, const void *bytes) {
    const qv_script *s = qv__writer(L);
    if (!qv__starts_up(s)) return qv__check(L, qv_set_value(s->world, e, type, bytes));
    if (qv__was_done(L, "set", type->name, e)) return qv_alive(s->world, e);
    return set_all(L, e, &(values){{{type, bytes}}, 1});
}

static int set(lua_State *L) {
    qv_entity e = qv_lua_check_entity(L, 1);
    const qv_script *s = qv__writer(L);
    values list = {.count = 0};
    for (int i = 2, last = lua_gettop(L); i == 2 || i <= last; i++) {
        qv_value value = check_component(L, i);
        if (qv__starts_up(s) && qv__was_done(L, "set", value.type->name, e)) continue;
        value.data = qv__push_value(L, value.type, value.data);
        add_value(L, &list, value);
    }
    lua_pushboolean(L, set_all(L, e, &list));
    return 1;
}

static int remove_component(lua_State *L) {
    qv_entity e = qv_lua_check_entity(L, 1);
    const qv_type *type = qv__check_type(L, 2, A_COMPONENT);
    const qv_script *s = qv__writer(L);
    if (qv__starts_up(s) && qv__was_done(L, "remove", type->name, e)) {
        return qv__result(L, qv_alive(s->world, e) ? QV_OK : QV_GONE);
    }
    if (!qv__put_off(L, remove_component, NULL, NULL, e)) {
        return qv__result(L, qv_remove_value(s->world, e, type));
    }
    lua_pushboolean(L, false);
    qv__overlay(L, e, type);
    lua_pop(L, 1);
    return 1;
}

int qv__write_component(lua_State *L) {
    const qv_type *type = qv__check_type(L, 2, A_COMPONENT);
    if (lua_isnil(L, 3) || (type->size == 0 && !lua_toboolean(L, 3))) return remove_component(L);
    draft room;
    char *bytes = qv__draft(L, &room, type, NULL);
    qv_field whole = qv__whole(type);
    qv__store(L, 3, &whole, bytes, &(field_path){.name = type->name});
    qv__charge(L, type->size / BYTES_PER_INSTRUCTION);
    qv__set(L, qv__to_entity(L, 1), type, bytes);
    return 0;
}

static int despawn(lua_State *L) {
    qv_entity e = qv_lua_check_entity(L, 1);
    if (e == QV_WORLD) qv__error(L, "the world cannot be despawned");
    if (qv__put_off(L, despawn, "despawn", "", e)) return 1;
    return qv__result(L, qv_despawn(qv__world(L), e));
}

static int move_before(lua_State *L) {
    qv_entity e = qv_lua_check_entity(L, 1);
    qv_entity next = lua_isnoneornil(L, 2) ? QV_NONE : qv_lua_check_entity(L, 2);
    if (qv__put_off(L, move_before, "reorder", "", e)) return 1;
    return qv__result(L, qv_reorder(qv__world(L), e, next));
}

static qv_entity spawn_values(lua_State *L, const values *list) {
    qv_entity e = qv_spawn_with_values(qv__world(L), list->items);
    qv__check(L, e ? QV_OK : qv_last_status(qv__world(L)));
    return e;
}

/* A spawn is known by its name, or else by its first component. An entity that an earlier load made
 * gets only the components that have been added to its line since. */
static qv_entity spawn_once(lua_State *L, const values *list, const char *name) {
    const char *first = list->count ? list->items[0].type->name : "";
    const char *deed =
        lua_pushfstring(L, name ? "spawn named %s" : "spawn %s", name ? name : first);
    lua_Integer number = qv__recall(L, deed);
    values fresh = {.count = 0};
    for (int i = 0; i < list->count; i++) {
        const qv_value *value = &list->items[i];
        if (!qv__was_done(L, deed, value->type->name, QV_NONE) || number)
            add_value(L, &fresh, *value);
    }
    bool staged = qv__script(L)->load->staged;
    qv_entity e =
        number ? spawn_values(L, staged ? &(values){.count = 0} : &fresh) : qv__to_entity(L, -1);
    if (number && e) {
        qv__push_entity(L, e);
        qv__remember(L, deed, number);
    }
    if (number && staged) {
        qv__push_shelf(L, SHELF_NEW_ENTITIES);
        qv__push_entity(L, e);
        qv__append(L, lua_gettop(L) - 1);
    }
    if (staged) set_all(L, e, &fresh);
    return e;
}

static void call_on(lua_State *L, lua_CFunction function, qv_entity e, int argument) {
    lua_pushcfunction(L, function);
    qv__push_entity(L, e);
    lua_pushvalue(L, argument);
    lua_pushboolean(L, true);
    lua_call(L, 3, 0);
}

static int spawn(lua_State *L) {
    int last = lua_gettop(L);
    int options = last > 0 && lua_istable(L, last) ? last-- : 0;
    qv_name name = {lua_type(L, 1) == LUA_TSTRING ? qv__check_text(L, 1, "a name") : NULL};
    qv_parent link = {QV_NONE};
    const qv_script *s = qv__writer(L);

    values list = {.count = 0};
    for (int i = name.text ? 2 : 1; i <= last; i++) {
        if (!qv__test(L, i, CLASS_MACHINE)) add_value(L, &list, check_component(L, i));
    }
    if (options) qv__check_options(L, options, OPTIONS("parent", "owner"));
    if (options && lua_rawlen(L, options)) check_component(L, options);
    if (options && qv__option(L, options, "parent")) link.entity = qv_lua_check_entity(L, -1);
    if (name.text) add_value(L, &list, (qv_value){qv_type_of(qv_name), &name});
    if (link.entity) add_value(L, &list, (qv_value){qv_type_of(qv_parent), &link});

    qv_entity e = qv__starts_up(s) ? spawn_once(L, &list, name.text) : spawn_values(L, &list);
    if (e && options && qv__option(L, options, "owner"))
        call_on(L, qv__entity_tie, e, lua_gettop(L));
    for (int i = 1; e && i <= last; i++) {
        if (qv__test(L, i, CLASS_MACHINE)) call_on(L, qv__write_machine, e, i);
    }
    qv__push_entity(L, e);
    return 1;
}

void qv__call_in_batch(lua_State *L, int arguments) {
    qv_world *w = qv__writer(L)->world;
    qv_batch_begin(w);
    int failed = lua_pcall(L, arguments, LUA_MULTRET, 0);
    bool has_room = lua_checkstack(L, LUA_MINSTACK);
    qv_status status = qv_batch_end(w);
    if (failed) qv__throw(L);
    if (has_room) qv__check(L, status);
}

static int batch(lua_State *L) {
    qv__check_function(L, 1, "a batch");
    qv__call_in_batch(L, lua_gettop(L) - 1);
    return lua_gettop(L);
}

static int set_origin(lua_State *L) {
    lua_Integer origin = qv__check_integer(L, 1, "an origin", LUA_MININTEGER, LUA_MAXINTEGER);
    lua_pushinteger(L, (lua_Integer)qv_set_origin(qv__world(L), (uint64_t)origin));
    return 1;
}

void qv__open_writes(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"spawn", spawn}, {"batch", batch}, {"set_origin", set_origin}, {0}};
    static const luaL_Reg methods[] = {{"set", set},
                                       {"remove", remove_component},
                                       {"despawn", despawn},
                                       {"move_before", move_before},
                                       {0}};
    luaL_setfuncs(L, functions, 0);
    qv__add_methods(L, CLASS_ENTITY, methods);
}
