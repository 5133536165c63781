/* Entities as scripts index them. They are light userdata, as borrowed values are, and Lua has one
 * metatable for all of those. */
#include "lua/bindings/entities/entities.h"
#include "lua/bindings/handles/machine.h"

static int read_component(lua_State *L, qv_entity e) {
    const qv_type *type = qv__check_type(L, 2, A_COMPONENT);
    const void *bytes = qv__get(L, e, type);
    if (!bytes && !qv_alive(qv__world(L), e) && !qv__is_readable_dead(qv__world(L), e))
        qv__error(L, "cannot read %s: the entity is gone; test entity.alive first", type->name);
    qv__push_stored(L, e, type, bytes);
    return 1;
}

static cached_field *cache_slot(qv_script *s, const qv_field *fields, const void *key) {
    return &s->field_cache[((uintptr_t)key ^ (uintptr_t)fields) / sizeof(max_align_t) %
                           FIELD_CACHE_SIZE];
}

/* Caches the field that the key at index 2 names. */
static void cache_field(lua_State *L, const value_view *p) {
    qv_script *s = qv__script(L);
    const qv_field *f = qv__check_field(L, 2, &p->shape);
    if (qv__is_compound(f)) return;
    qv__hold_if_plugins(L, p->type);
    cached_field *slot = cache_slot(s, p->type->fields, lua_topointer(L, 2));
    qv__push_registry(L, REGISTRY_FIELD_CACHE);
    lua_pushvalue(L, 2);
    lua_rawseti(L, -2, slot - s->field_cache + 1);
    bool is_int32 = f->kind == QV_KIND_INT && f->size == sizeof(int32_t) && !f->type;
    *slot = (cached_field){lua_topointer(L, 2), p->type->fields, f, f->offset, is_int32};
}

static value_view check_borrowed(lua_State *L) {
    value_view p;
    if (!qv__to_view(L, 1, &p)) qv__error(L, "attempt to index a userdata value");
    return p;
}

/* The size rules out a type more cheaply than the class does. */
static bool key_is_machine(lua_State *L) {
    return lua_rawlen(L, 2) == sizeof(machine_handle) && qv__test_object(L, 2, CLASS_MACHINE);
}

static NOINLINE int read_slowly(lua_State *L) {
    qv_entity e = qv__to_entity(L, 1);
    if (e == QV_NONE) {
        value_view p = check_borrowed(L);
        cache_field(L, &p);
        return qv__read_member(L, &p);
    }
    if (lua_type(L, 2) == LUA_TSTRING) return qv__get_member(L);
    return key_is_machine(L) ? qv__read_machine(L) : read_component(L, e);
}

/* Reading a field of the running callback's own value is the commonest thing that scripts do. */
static int read_light(lua_State *L) {
    qv_script *s = lua_touserdata(L, lua_upvalueindex(1));
    const call_frame *f = s->frame;
    uint64_t borrowed = (uintptr_t)lua_touserdata(L, 1) ^ (uint64_t)BORROWED_TAG << TAG_SHIFT;
    if (!f || f->serial != borrowed >> 1) return read_slowly(L);
    const void *key = lua_topointer(L, 2);
    const cached_field *known = cache_slot(s, f->type->fields, key);
    if (known->key != key || known->fields != f->type->fields) return read_slowly(L);

    const char *at = (const char *)f->values[borrowed & 1] + known->offset;
    int32_t number;
    if (known->is_int32) {
        memcpy(&number, at, sizeof number);
        lua_pushinteger(L, number);
    } else {
        qv__push_scalar(L, known->field, at);
    }
    return 1;
}

static int write_light(lua_State *L) {
    if (!qv__to_entity(L, 1)) {
        value_view p = check_borrowed(L);
        return qv__write_member(L, &p);
    }
    if (lua_type(L, 2) == LUA_TSTRING) return qv__set_member(L);
    return key_is_machine(L) ? qv__write_machine(L) : qv__write_component(L);
}

static const char *name_of(lua_State *L, qv_entity e) {
    const qv_name *name = qv__get(L, e, qv_type_of(qv_name));
    return name ? name->text : NULL;
}

static int text_of_light(lua_State *L) {
    qv_entity e = qv__to_entity(L, 1);
    if (qv__untag(L, 1, BORROWED_TAG)) return qv__view_text(L);
    if (e == QV_NONE) {
        lua_pushfstring(L, "userdata: %p", lua_touserdata(L, 1));
    } else if (name_of(L, e) || e == QV_WORLD) {
        lua_pushstring(L, name_of(L, e) ? name_of(L, e) : "world");
    } else {
        lua_pushfstring(L, "#%I", (lua_Integer)e);
    }
    return 1;
}

static int get_id(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)qv_lua_check_entity(L, 1));
    return 1;
}

static int get_alive(lua_State *L) {
    lua_pushboolean(L, qv_alive(qv__world(L), qv_lua_check_entity(L, 1)));
    return 1;
}

static int get_dying(lua_State *L) {
    lua_pushboolean(L, qv_dying(qv__world(L), qv_lua_check_entity(L, 1)));
    return 1;
}

/* A reload's top level reads the writes that it has staged. */
static int get_enabled(lua_State *L) {
    qv_entity e = qv_lua_check_entity(L, 1);
    bool is_staging = qv__is_staging(qv__script(L));
    lua_pushboolean(L, qv_enabled(qv__world(L), e) &&
                           !(is_staging && qv__get(L, e, qv_type_of(qv_disabled))));
    return 1;
}

static int get_name(lua_State *L) {
    lua_pushstring(L, name_of(L, qv_lua_check_entity(L, 1)));
    return 1;
}

static int get_parent(lua_State *L) {
    const qv_parent *link = qv__get(L, qv_lua_check_entity(L, 1), qv_type_of(qv_parent));
    qv__push_entity(L, link ? link->entity : QV_NONE);
    return 1;
}

static int get_children(lua_State *L) {
    qv_world *w = qv__world(L);
    lua_newtable(L);
    for (qv_entity e = qv_first_child(w, qv_lua_check_entity(L, 1)); e; e = qv_next_sibling(w, e)) {
        qv__push_entity(L, e);
        qv__append(L, 2);
    }
    return 1;
}

/* entity.name = text is entity[qv.Name] = { text = text }. */
static int set_built_in(lua_State *L, const qv_type *type, const void *bytes) {
    bool removes = lua_isnil(L, 2);
    qv__push_type(L, type);
    qv__push_copy(L, type, removes ? NULL : bytes);
    lua_remove(L, 2);
    return qv__write_component(L);
}

static int set_name(lua_State *L) {
    qv_name name = {lua_isnil(L, 2) ? NULL : qv__check_text(L, 2, "a name")};
    return set_built_in(L, qv_type_of(qv_name), &name);
}

static int set_parent(lua_State *L) {
    qv_parent link = {lua_isnil(L, 2) ? QV_NONE : qv_lua_check_entity(L, 2)};
    return set_built_in(L, qv_type_of(qv_parent), &link);
}

static int set_enabled(lua_State *L) {
    if (!lua_isboolean(L, 2)) qv__type_error(L, 2, "enabled", "true or false");
    qv__push_type(L, qv_type_of(qv_disabled));
    lua_pushboolean(L, !lua_toboolean(L, 2));
    lua_remove(L, 2);
    return qv__write_component(L);
}

static int has(lua_State *L) {
    qv_entity e = qv_lua_check_entity(L, 1);
    bool all = true;
    for (int i = 2; i == 2 || i <= lua_gettop(L); i++)
        all &= qv__get_term(L, e, qv__check_type(L, i, A_TERM)) != NULL;
    lua_pushboolean(L, all);
    return 1;
}

/* The entity that a reload is going to give this name. */
static qv_entity staged_entity(lua_State *L, const char *name) {
    qv_entity found = QV_NONE;
    qv__push_subtable(L, REGISTRY_STAGED_VALUES, qv_type_of(qv_name)->name);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
        const qv_name *staged = qv__to_value(L, -1).data;
        qv_entity e = (qv_entity)lua_tointeger(L, -2);
        bool fits = staged && staged->text && strcmp(staged->text, name) == 0;
        if (fits && (found == QV_NONE || e < found)) found = e;
    }
    lua_pop(L, 1);
    return found;
}

static int find(lua_State *L) {
    const qv_script *s = qv__script(L);
    const char *name = qv__check_text(L, 1, "a name");
    qv_entity e = qv_find(s->world, name);
    qv__push_entity(L, e == QV_NONE && qv__is_staging(s) ? staged_entity(L, name) : e);
    return 1;
}

static int entity_by_id(lua_State *L) {
    qv_entity e = (qv_entity)qv__check_integer(L, 1, "an id", 0, UNTAGGED_BITS);
    qv__push_entity(L, qv_alive(qv__world(L), e) ? e : QV_NONE);
    return 1;
}

void qv__open_entities(lua_State *L) {
    const class_desc desc = {
        "entity", FUNCTION_LIST({"has", has}),
        FUNCTION_LIST({"id", get_id}, {"alive", get_alive}, {"dying", get_dying},
                      {"name", get_name}, {"parent", get_parent}, {"children", get_children},
                      {"enabled", get_enabled}),
        FUNCTION_LIST({"name", set_name}, {"parent", set_parent}, {"enabled", set_enabled}),
        FUNCTION_LIST({"__newindex", write_light}, {"__len", qv__length},
                      {"__pairs", qv__view_pairs}, {"__tostring", text_of_light})};
    qv__define_class(L, CLASS_ENTITY, &desc);
    luaL_setfuncs(L, FUNCTION_LIST({"find", find}, {"entity", entity_by_id}), 0);

    qv__push_entity(L, QV_WORLD);
    qv__push_metatable(L, CLASS_ENTITY);
    lua_pushlightuserdata(L, qv__script(L));
    lua_pushcclosure(L, read_light, 1);
    lua_setfield(L, -2, "__index");
    lua_setmetatable(L, -2);
    lua_setfield(L, -2, "world");
}
