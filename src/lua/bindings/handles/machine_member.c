/* entity[Machine]: one entity's membership of a machine, and the commands that move it. */
#include "lua/bindings/handles/machine.h"

/* Its user value anchors the machine. */
typedef struct member_object {
    machine_handle *machine;
    qv_entity entity;
} member_object;

/* NULL if there is none. Use it at once. */
static qv_machine *look_up(lua_State *L, const machine_handle *m, qv_entity e) {
    qv_crowd *crowd = qv_find_crowd(qv__world(L), m->name);
    qv_member found = qv_crowd_member_of(crowd, e);
    return found.id ? qv_crowd_machine(crowd, found) : NULL;
}

static qv_machine *check_member(lua_State *L) {
    const member_object *self = qv__check_object(L, 1, CLASS_MEMBER);
    return look_up(L, self->machine, self->entity);
}

/* Staged code sees the members that it will attach. The table is by entity. */
static void push_staged_members(lua_State *L, const machine_handle *m) {
    qv__push_subtable(L, REGISTRY_STAGED_VALUES, lua_pushfstring(L, "machine %s", m->name));
}

int qv__read_machine(lua_State *L) {
    member_object found = {lua_touserdata(L, 2), qv__to_entity(L, 1)};
    bool is_there = look_up(L, found.machine, found.entity) != NULL;
    if (!is_there && qv__is_staging(qv__script(L))) {
        push_staged_members(L, found.machine);
        is_there = lua_rawgeti(L, -1, (lua_Integer)found.entity) != LUA_TNIL;
    }
    if (!is_there) return 0;
    *(member_object *)qv__new_object(L, CLASS_MEMBER, sizeof found, 1) = found;
    lua_pushvalue(L, 2);
    lua_setiuservalue(L, -2, 1);
    return 1;
}

/* true attaches the entity, and nil detaches it. */
int qv__write_machine(lua_State *L) {
    const machine_handle *m = qv__check_handle(L, 2, CLASS_MACHINE);
    qv_entity e = qv__to_entity(L, 1);
    bool attaches = lua_toboolean(L, 3);
    if (attaches && !lua_isboolean(L, 3)) qv__type_error(L, 3, m->name, "true or nil");
    if (m->is_foreign) qv__error(L, "%s is the game's machine, and the game fills it", m->name);
    const call_frame *f = qv__script(L)->frame;
    bool may_be_new = attaches && f && f->telling == TOLD_AGAIN_WHEN_EDITED;
    if (!may_be_new &&
        qv__skip_or_postpone(L, qv__write_machine, attaches ? "attach" : "detach", m->name, e)) {
        push_staged_members(L, m);
        lua_pushvalue(L, 3);
        lua_rawseti(L, -2, (lua_Integer)e);
        return 0;
    }
    if (m->h.phase != LIVE || m->is_aside) return 0;
    qv_world *w = qv__world(L);
    bool was_tracking = qv_set_tracking(w, false);
    qv_member there = qv_crowd_member_of(m->crowd, e);
    qv_set_tracking(w, was_tracking);
    qv_status status = QV_OK;
    qv_batch_begin(w);
    if (!attaches) status = qv_crowd_leave(m->crowd, there);
    if (attaches && !there.id && !qv_crowd_attach(m->crowd, e, NULL).id) status = qv_last_status(w);
    qv__end_batch(L, w, status);
    return 0;
}

static const struct verb {
    const char *name;
    qv_status (*plain)(qv_machine *);
    qv_status (*named)(qv_machine *, const char *);
} verbs[] = {
    {"change", .named = qv_machine_change},   {"force", .named = qv_machine_force},
    {"jump", .named = qv_machine_jump},       {"back", .plain = qv_machine_back},
    {"restart", .plain = qv_machine_restart}, {"pause", .plain = qv_machine_pause},
    {"resume", .plain = qv_machine_resume},   {"enable", .plain = qv_machine_enable},
    {"disable", .plain = qv_machine_disable},
};

/* Takes the member, a state's name or nil, and the verb. */
static int command(lua_State *L) {
    const member_object *self = qv__check_object(L, 1, CLASS_MEMBER);
    const struct verb *verb = &verbs[lua_tointeger(L, 3)];
    if (qv__skip_or_postpone(L, command, verb->name, self->machine->name, self->entity)) return 1;
    qv_machine *m = check_member(L);
    if (!m) return qv__result(L, QV_STALE);
    const char *state = verb->named ? qv__check_state_name(L, 2, qv_machine_chart(m)) : NULL;
    qv_world *w = qv__world(L);
    qv_batch_begin(w);
    qv_status status = verb->named ? verb->named(m, state) : verb->plain(m);
    lua_pushboolean(L, qv__end_batch(L, w, status));
    return 1;
}

static int call_verb(lua_State *L) {
    lua_settop(L, 2);
    lua_pushvalue(L, lua_upvalueindex(1));
    return command(L);
}

static int raise_event(lua_State *L) {
    const member_object *self = qv__check_object(L, 1, CLASS_MEMBER);
    lua_settop(L, 2);
    qv_value event = qv__to_value(L, 2);
    if (!event.type || event.type->role != QV_ROLE_EVENT)
        qv__type_error(L, 2, "this", "an event such as Damage { amount = 3 }");
    if (qv__skip_or_postpone(L, raise_event, "raise", event.type->name, self->entity)) return 1;
    if (!event.data) event.data = qv__push_defaults(L, event.type);
    qv_machine *m = check_member(L);
    if (!m) return qv__result(L, QV_STALE);
    qv_world *w = qv__world(L);
    qv_batch_begin(w);
    lua_pushboolean(L, qv__end_batch(L, w, qv_machine_raise_value(m, event.type, event.data)));
    return 1;
}

static int is_in(lua_State *L) {
    const qv_machine *m = check_member(L);
    lua_pushboolean(L, m && qv_machine_in(m, qv__check_state_name(L, 2, qv_machine_chart(m))));
    return 1;
}

static int get_state(lua_State *L) {
    lua_pushstring(L, qv_machine_current(check_member(L)));
    return 1;
}

static int get_states(lua_State *L) {
    lua_newtable(L);
    const char *name;
    for (size_t i = 0; (name = qv_machine_active(check_member(L), i)); i++) {
        lua_pushstring(L, name);
        qv__append(L, -2);
    }
    return 1;
}

static int get_previous(lua_State *L) {
    lua_pushstring(L, qv_machine_previous(check_member(L)));
    return 1;
}

static int get_time(lua_State *L) {
    lua_pushnumber(L, qv_machine_time(check_member(L)));
    return 1;
}

static int get_paused(lua_State *L) {
    lua_pushboolean(L, qv_machine_paused(check_member(L)));
    return 1;
}

static int get_running(lua_State *L) {
    lua_pushboolean(L, qv_machine_running(check_member(L)));
    return 1;
}

void qv__open_members(lua_State *L) {
    const luaL_Reg *getters =
        FUNCTION_LIST({"state", get_state}, {"states", get_states}, {"previous", get_previous},
                      {"time", get_time}, {"paused", get_paused}, {"running", get_running});
    qv__define_class(L, CLASS_MEMBER,
                     &(class_desc){"member", FUNCTION_LIST({"is", is_in}, {"raise", raise_event}),
                                   .getters = getters});
    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        lua_pushinteger(L, (lua_Integer)i);
        lua_pushcclosure(L, call_verb, 1);
        qv__add_method(L, CLASS_MEMBER, verbs[i].name);
    }
}
