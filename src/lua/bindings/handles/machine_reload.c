/* Handing a machine's members over to the version that a reload makes. Each keeps its state, its
 * times and its history, and a state's routine goes on unless it was edited. */
#include "lua/bindings/handles/machine.h"

static machine_handle *old_machine(const handle *h) { return (machine_handle *)h->old; }

static bool is_same_body(const void *source, const void *old_source) {
    const routine_source *now = source, *before = old_source;
    return now && before && now->fingerprint == before->fingerprint;
}

/* That of the old machine's state which stands for one of the new. NULL if there is none. */
static const routine_source *old_body_of(const machine_handle *m, size_t state) {
    const machine_handle *old = old_machine(&m->h);
    int index = qv__same_state_in(qv_crowd_chart(old->crowd), qv_crowd_chart(m->crowd), (int)state);
    return index == QV_NO_STATE ? NULL : old->chart.states[index].body.user;
}

/* The machine's value lists the members whose states are gone. */
static void list_strays(lua_State *L, const machine_handle *m, const machine_handle *old) {
    lua_rawgeti(L, LUA_REGISTRYINDEX, m->h.self);
    lua_newtable(L);
    bool has_all = qv_crowd_count(m->crowd, NULL) == qv_crowd_count(old->crowd, NULL);
    for (qv_entity e = QV_NONE; !has_all && (e = qv_next_entity(qv__world(L), e));) {
        if (!qv_crowd_member_of(old->crowd, e).id || qv_crowd_member_of(m->crowd, e).id) continue;
        qv__push_entity(L, e);
        qv__append(L, -2);
    }
    lua_setiuservalue(L, -2, HANDLE_VALUE);
    lua_pop(L, 1);
    if (!has_all) qv__tell_of_restart(L, m->h.by.site, "members whose states are gone start again");
}

/* REGISTRY_OLD_BODIES has the functions of earlier versions that may still be running, each with
 * the latest of the same code. Pushes the two bodies' functions. */
static void push_bodies(lua_State *L, const routine_source *old, const routine_source *now) {
    qv__push_registry(L, REGISTRY_OLD_BODIES);
    qv__push_callback(L, old);
    qv__push_callback(L, now);
}

void qv__inherit_members(lua_State *L, handle *h) {
    machine_handle *m = (machine_handle *)h, *old = old_machine(h);
    qv__check(L, qv__crowd_copy_members(m->crowd, old->crowd, is_same_body));
    list_strays(L, m, old);

    int top = lua_gettop(L);
    for (size_t i = 0; i < m->chart.state_count; i++, lua_settop(L, top)) {
        const char *name = qv_chart_state_name(qv_crowd_chart(m->crowd), (int)i);
        const routine_source *body = m->chart.states[i].body.user, *old_body = old_body_of(m, i);
        if (is_same_body(body, old_body)) {
            push_bodies(L, old_body, body);
            lua_pushvalue(L, -2);
            lua_pushvalue(L, -1);
            lua_rawset(L, top + 1);
        } else if (body && qv_crowd_count(m->crowd, name) > 0) {
            const char *text = "the routine of \"%s\" was edited, so it starts again";
            if (old_body) qv__tell_of_restart(L, h->by.site, lua_pushfstring(L, text, name));
        }
    }
}

static void share_variables(lua_State *L, const routine_source *old, const routine_source *now) {
    int bodies = lua_gettop(L) + 1, before = bodies + 1, latest = bodies + 2;
    push_bodies(L, old, now);
    for (lua_pushnil(L); lua_next(L, bodies); lua_settop(L, latest + 1)) {
        if (!lua_rawequal(L, -1, before)) continue;
        qv__share_variables(L, latest + 1, latest);
        lua_pushvalue(L, latest + 1);
        lua_pushvalue(L, latest);
        lua_rawset(L, bodies);
    }
    lua_settop(L, bodies - 1);
}

void qv__take_over_members(lua_State *L, handle *h) {
    machine_handle *m = (machine_handle *)h, *old = old_machine(h);
    for (size_t i = 0; i < m->chart.state_count; i++) {
        const routine_source *body = m->chart.states[i].body.user;
        const routine_source *old_body = old_body_of(m, i);
        if (is_same_body(body, old_body)) share_variables(L, old_body, body);
    }
    qv__crowd_give_up_members(old->crowd, m->crowd);
}

static void attach_strays(lua_State *L, handle *h) {
    lua_rawgeti(L, LUA_REGISTRYINDEX, h->self);
    int strays = lua_gettop(L) + 1;
    if (lua_getiuservalue(L, -1, HANDLE_VALUE) != LUA_TTABLE) return;
    for (lua_Integer i = 1; h->phase == LIVE && lua_rawgeti(L, strays, i) != LUA_TNIL; i++) {
        qv_crowd *crowd = ((machine_handle *)h)->crowd;
        qv_entity e = qv__to_entity(L, -1);
        if (!qv_crowd_member_of(crowd, e).id && !qv_crowd_attach(crowd, e, NULL).id)
            qv__check(L, qv_last_status(qv__world(L)));
        lua_pop(L, 1);
    }
}

static void call_on_crowd(lua_State *L, handle *h, qv_status (*call)(qv_crowd *)) {
    if (h->phase != LIVE) return;
    qv_world *w = qv__world(L);
    qv_batch_begin(w);
    qv__end_batch(L, w, call(((machine_handle *)h)->crowd));
}

void qv__open_machine(lua_State *L, handle *h) {
    call_on_crowd(L, h, qv__crowd_take_back_members);
    if (h->phase == LIVE) attach_strays(L, h);
    call_on_crowd(L, h, qv__crowd_take_over);
}

bool qv__set_machine_aside(handle *h) {
    machine_handle *m = (machine_handle *)h;
    if (qv_crowd_count(m->crowd, NULL) == 0) return false;
    m->is_aside = true;
    qv__crowd_set_aside(m->crowd);
    return true;
}
