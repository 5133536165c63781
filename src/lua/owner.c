/* Owners and conditions, and the things that merely end with an owner: entities and cleanups. */
#include "lua/handle.h"
#include "lua/load.h"
#include "lua/view.h"

/* Reads { [entity,] Type [, matcher] }, whose entity is the world's by default. */
static qv_condition read_triple(lua_State *L, int list, int keeper, predicates allowed) {
    int top = lua_gettop(L);
    lua_rawgeti(L, list, 1);
    qv_condition c = {.entity = qv__to_entity(L, -1)};
    bool has_entity = c.entity || (allowed == WITH_PREDICATES && qv__is_any(L, -1));
    if (!has_entity) c.entity = QV_WORLD;
    lua_rawgeti(L, list, has_entity + 1);
    const binding *b = qv__binding(L, qv__check_type(L, -1, A_COMPONENT));
    c.type = b->successor && !qv__is_staging(qv__script(L)) ? b->successor->type : b->type;
    lua_rawgeti(L, list, has_entity + 2);
    c.patterns = qv__check_matcher(L, -1, keeper, c.type, allowed);
    lua_settop(L, top);
    return c;
}

qv_condition qv__read_condition(lua_State *L, int options, int keeper) {
    if (!qv__option(L, options, "when")) return (qv_condition){0};
    if (!lua_istable(L, -1)) qv__wrong(L, -1, "when", "a list such as { Phase, \"playing\" }");
    qv_condition c = read_triple(L, lua_gettop(L), keeper, WITH_PREDICATES);
    lua_pop(L, 1);
    return c;
}

/* A scope outlives what is tied to it, and so would a predicate. */
static qv_owner check_owner(lua_State *L, int index, int keeper) {
    qv_entity e = qv__to_entity(L, index);
    if (e) return qv_owned_by(e);
    if (!lua_istable(L, index)) {
        qv__wrong(L, index, "an owner", "an entity, or a list such as { orc, Poison }");
    }
    qv_condition c = read_triple(L, index, keeper, NO_PREDICATES);
    bool is_state = c.type->role == QV_ROLE_STATE;
    if (c.patterns && !is_state) qv__error(L, "%s is no state, so it has no scopes", c.type->name);
    return (qv_owner){is_state ? QV_OWNER_SCOPE : QV_OWNER_COMPONENT, c.entity, c.type, c.patterns};
}

/* Pops the owner. */
static void take_owner(lua_State *L, int index) {
    handle *h = lua_touserdata(L, index);
    lua_getiuservalue(L, index, HANDLE_KEEPER);
    h->owner = check_owner(L, lua_gettop(L) - 1, lua_gettop(L));
    lua_pop(L, 2);
}

void qv__read_owner(lua_State *L, int index, int options) {
    if (qv__option(L, options, "owner")) take_owner(L, index);
}

static void run_cleanup(qv_world *w, void *user) {
    handle *h = user;
    h->phase = ENDED;
    qv__call_handle(h);
    qv__release_handle(w, h);
}

static qv_status start_cleanup(qv_world *w, handle *h) {
    qv_status status = qv__started_as(w, h, qv_cleanup_create(w, h->owner, run_cleanup, h).id);
    if (status) qv__release_handle(w, h);
    return status;
}

/* One that is running is no longer there to cancel, and releases itself. */
static void stop_cleanup(qv_world *w, handle *h) {
    if (qv_cleanup_cancel(w, (qv_cleanup){h->id}) == QV_OK) qv__release_handle(w, h);
}

handle *qv__new_cleanup(lua_State *L, int index) {
    static const handle_kind kind = {CLASS_HANDLE, start_cleanup, .stop = stop_cleanup};
    return qv__new_handle(L, &kind, sizeof(handle), index);
}

static int cleanup(lua_State *L) {
    qv__check_function(L, 2, "a cleanup");
    lua_settop(L, 2);
    qv__new_cleanup(L, 2);
    lua_pushvalue(L, 1);
    take_owner(L, 3);
    return qv__launch(L, 3);
}

/* An entity whose owner has ended already ends too. */
int qv__entity_tie(lua_State *L) {
    qv_entity e = qv_lua_check_entity(L, 1);
    lua_settop(L, 2);
    lua_newtable(L);
    qv_owner owner = check_owner(L, 2, 3);
    if (qv__put_off(L, qv__entity_tie, "tie", "", e)) return 1;

    bool tied = qv__check(L, qv_tie(qv__world(L), e, owner));
    if (!tied) qv__check(L, qv_despawn(qv__world(L), e));
    lua_pushboolean(L, tied);
    return 1;
}

void qv__open_owners(lua_State *L) {
    static const luaL_Reg methods[] = {{"tie", qv__entity_tie}, {0}};
    qv__add_methods(L, CLASS_ENTITY, methods);
    lua_pushcfunction(L, cleanup);
    lua_setfield(L, -2, "cleanup");
}
