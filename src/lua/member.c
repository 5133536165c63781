/* entity[Machine]: one entity's place in a machine, and carrying those across a reload. */
#include "lua/load.h"
#include "lua/machine.h"
#include "lua/view.h"

/* Its user value keeps the machine. */
typedef struct member {
    machine *machine;
    qv_entity entity;
} member;

/* NULL if there is none. Use it at once. */
static qv_machine *look_up(lua_State *L, const machine *m, qv_entity e) {
    qv_crowd *crowd = qv_find_crowd(qv__world(L), m->name);
    qv_member found = qv_crowd_member_of(crowd, e);
    return found.id ? qv_crowd_machine(crowd, found) : NULL;
}

static qv_machine *check_member(lua_State *L) {
    const member *self = qv__check_object(L, 1, CLASS_MEMBER);
    return look_up(L, self->machine, self->entity);
}

/* Staged code sees the members that it will attach. The table is by entity. */
static void push_staged_members(lua_State *L, const machine *m) {
    const char *key = lua_pushfstring(L, "machine %s", m->name);
    qv__push_shelf(L, SHELF_OVERLAY);
    luaL_getsubtable(L, -1, key);
}

int qv__read_machine(lua_State *L) {
    member found = {lua_touserdata(L, 2), qv__to_entity(L, 1)};
    bool is_there = look_up(L, found.machine, found.entity) != NULL;
    if (!is_there && qv__is_staging(qv__script(L))) {
        push_staged_members(L, found.machine);
        is_there = lua_rawgeti(L, -1, (lua_Integer)found.entity) != LUA_TNIL;
    }
    if (!is_there) return 0;
    *(member *)qv__new_object(L, CLASS_MEMBER, sizeof found, 1) = found;
    lua_pushvalue(L, 2);
    lua_setiuservalue(L, -2, 1);
    return 1;
}

/* true attaches the entity, and nil detaches it. */
int qv__write_machine(lua_State *L) {
    const machine *m = lua_touserdata(L, 2);
    qv_entity e = qv__to_entity(L, 1);
    bool attaches = lua_toboolean(L, 3);
    if (attaches && !lua_isboolean(L, 3)) qv__wrong(L, 3, m->name, "true or nil");
    if (m->is_foreign) qv__error(L, "%s is the game's machine, and the game fills it", m->name);
    if (qv__put_off(L, qv__write_machine, attaches ? "attach" : "detach", m->name, e)) {
        push_staged_members(L, m);
        lua_pushvalue(L, 3);
        lua_rawseti(L, -2, (lua_Integer)e);
        return 0;
    }
    if (m->h.phase != LIVE) return 0;
    qv_world *w = qv__world(L);
    qv_member there = qv_crowd_member_of(m->crowd, e);
    qv_status status = QV_OK;
    qv_batch_begin(w);
    if (!attaches) status = qv_crowd_leave(m->crowd, there);
    if (attaches && !there.id && !qv_crowd_attach(m->crowd, e, NULL).id) status = qv_last_status(w);
    qv_status ended = qv_batch_end(w);
    qv__check(L, status ? status : ended);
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
    const member *self = qv__check_object(L, 1, CLASS_MEMBER);
    const struct verb *verb = &verbs[lua_tointeger(L, 3)];
    if (qv__put_off(L, command, verb->name, self->machine->name, self->entity)) return 1;
    qv_machine *m = check_member(L);
    if (!m) return qv__result(L, QV_STALE);
    const char *state = verb->named ? qv__check_state_name(L, 2, qv_machine_chart(m)) : NULL;
    qv_world *w = qv__world(L);
    qv_batch_begin(w);
    qv_status status = verb->named ? verb->named(m, state) : verb->plain(m);
    qv__wake_machine(&self->machine->h);
    qv_status ended = qv_batch_end(w);
    return qv__result(L, status ? status : ended);
}

static int call_verb(lua_State *L) {
    lua_settop(L, 2);
    lua_pushvalue(L, lua_upvalueindex(1));
    return command(L);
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

static int get_previous(lua_State *L) {
    lua_pushstring(L, qv_machine_previous(check_member(L)));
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

typedef struct record {
    qv_entity entity;
    double time;
    int state;
    bool paused;
} record;

/* Pushes a list of the states' names that has the records, in a userdata, at index 0. */
static void push_records(lua_State *L, qv_crowd *crowd) {
    qv_world *w = qv__world(L);
    const qv_chart *chart = qv_crowd_chart(crowd);
    lua_newtable(L);
    for (int i = 0; i < qv_chart_state_count(chart); i++) {
        lua_pushstring(L, qv_chart_state_name(chart, i));
        lua_rawseti(L, -2, i + 1);
    }
    record *next = lua_newuserdatauv(L, (qv_crowd_count(crowd, NULL) + 1) * sizeof *next, 0);
    for (qv_entity e = QV_NONE; (e = qv_next_entity(w, e));) {
        const qv_machine *m = qv_crowd_machine(crowd, qv_crowd_member_of(crowd, e));
        if (m) *next++ = (record){e, qv_machine_time(m), qv_machine_state(m), qv_machine_paused(m)};
    }
    next->entity = QV_NONE;
    lua_rawseti(L, -2, 0);
}

void qv__remember_members(lua_State *L, uint32_t generation) {
    const qv_script *s = qv__script(L);
    qv__push_shelf(L, SHELF_MEMBERS);
    for (const ring *r = s->handles.next; r != &s->handles; r = r->next) {
        const machine *m = (const machine *)r;
        if (m->h.kind->class_id != CLASS_MACHINE || m->h.by.generation != generation) continue;
        push_records(L, m->crowd);
        lua_setfield(L, -2, m->name);
    }
    lua_pop(L, 1);
}

/* One whose state is no longer there starts again from the first. */
static int restore(lua_State *L) {
    machine *m = lua_touserdata(L, 1);
    lua_rawgeti(L, 2, 0);
    for (const record *r = lua_touserdata(L, 3); r->entity && m->h.phase == LIVE; r++) {
        lua_rawgeti(L, 2, r->state + 1);
        const char *state = lua_tostring(L, -1);
        if (state && qv_chart_find(qv_crowd_chart(m->crowd), state) == QV_NO_STATE) {
            qv_crowd_attach(m->crowd, r->entity, NULL);
        } else {
            qv__check(L, qv_crowd_restore(m->crowd, r->entity, .state = state, .seconds = r->time,
                                          .paused = r->paused));
        }
        lua_pop(L, 1);
        qv__wake_machine(&m->h);
    }
    return 0;
}

void qv__restore_members(lua_State *L, handle *h) {
    const machine *m = (machine *)h;
    qv__push_shelf(L, SHELF_MEMBERS);
    int members = lua_gettop(L);
    lua_pushcfunction(L, restore);
    lua_pushlightuserdata(L, h);
    if (!qv__option(L, members, m->name)) return;
    lua_pushnil(L);
    lua_setfield(L, members, m->name);
    qv__call_in_batch(L, 2);
}

void qv__open_members(lua_State *L) {
    static const luaL_Reg methods[] = {{"is", is_in}, {0}};
    static const luaL_Reg getters[] = {{"state", get_state},
                                       {"previous", get_previous},
                                       {"paused", get_paused},
                                       {"running", get_running},
                                       {0}};
    qv__define_class(L, CLASS_MEMBER, &(class_desc){"member", methods, .getters = getters});
    for (size_t i = 0; i < sizeof verbs / sizeof *verbs; i++) {
        lua_pushinteger(L, (lua_Integer)i);
        lua_pushcclosure(L, call_verb, 1);
        qv__add_method(L, CLASS_MEMBER, verbs[i].name);
        lua_pop(L, 1);
    }
}
