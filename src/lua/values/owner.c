/* Reading owners such as { orc, Poison } and { orc, Threat, hero }, and conditions such as { Phase,
 * "playing" }. */
#include "lua/values/matcher.h"

/* Reads { [entity,] Type [, matcher] }, whose entity is the world's by default. */
static qv_condition read_condition(lua_State *L, int table, int anchors, predicates allowed) {
    int top = lua_gettop(L);
    lua_rawgeti(L, table, 1);
    qv_condition c = {.entity = qv__to_entity(L, -1)};
    bool has_entity = c.entity || (allowed == WITH_PREDICATES && qv__is_any(L, -1));
    if (!has_entity) c.entity = QV_WORLD;
    qv__check_keys(L, table, has_entity ? 3 : 2, NO_OPTIONS);
    lua_rawgeti(L, table, has_entity + 1);
    lua_rawgeti(L, table, has_entity + 2);
    qv__resolve_machine_states(L, top + 2, top + 3);
    c.type = qv__check_type(L, -2, A_COMPONENT);
    c.patterns = qv__check_matcher(L, -1, anchors, c.type, allowed);
    lua_settop(L, top);
    return c;
}

qv_condition qv__read_condition(lua_State *L, int options, int anchors) {
    if (!qv__option(L, options, "when")) return (qv_condition){0};
    if (!lua_istable(L, -1)) qv__type_error(L, -1, "when", "a list such as { Phase, \"playing\" }");
    qv_condition c = read_condition(L, lua_gettop(L), anchors, WITH_PREDICATES);
    lua_pop(L, 1);
    return c;
}

/* Gives no owner unless the table is { source, Relation, target }. */
static qv_owner read_link(lua_State *L, int table) {
    int top = lua_gettop(L);
    table = lua_absindex(L, table);
    for (int i = 1; i <= 3; i++) lua_rawgeti(L, table, i);
    const type_object *t = qv__test_object(L, top + 2, CLASS_TYPE);
    qv_owner owner = {0};
    if (t && t->type->role == QV_ROLE_RELATION) {
        qv__check_keys(L, table, 3, NO_OPTIONS);
        owner = (qv_owner){QV_OWNER_LINK, qv_lua_check_entity(L, top + 1), t->type,
                           .target = qv_lua_check_entity(L, top + 3)};
    }
    lua_settop(L, top);
    return owner;
}

/* The core may keep a scope's matcher after what it owns has ended, so it can have no predicate. */
qv_owner qv__check_owner(lua_State *L, int index, int anchors) {
    qv_entity e = qv__to_entity(L, index);
    if (e) return qv_owned_by(e);
    if (!lua_istable(L, index))
        qv__type_error(L, index, "an owner", "an entity, or a list such as { orc, Poison }");
    qv_owner link = read_link(L, index);
    if (link.kind) return link;
    qv_condition c = read_condition(L, index, anchors, NO_PREDICATES);
    bool is_state = c.type->role == QV_ROLE_STATE;
    if (c.patterns && !is_state) qv__error(L, "%s is no state, so it has no scopes", c.type->name);
    return (qv_owner){is_state ? QV_OWNER_SCOPE : QV_OWNER_COMPONENT, c.entity, c.type,
                      .patterns = c.patterns};
}
