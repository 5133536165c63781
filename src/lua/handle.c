#include "lua/handle.h"

#include "lua/load.h"

static void unlink_ring(ring *r) {
    r->prev->next = r->next;
    r->next->prev = r->prev;
    *r = (ring){r, r};
}

static void append_to_ring(ring *head, ring *r) {
    *r = (ring){head->prev, head};
    head->prev = head->prev->next = r;
}

void *qv__new_handle(lua_State *L, const handle_kind *kind, size_t size, int function) {
    handle *h = qv__new_object(L, kind->class_id, size, HANDLE_VALUES);
    h->link = (ring){&h->link, &h->link};
    h->kind = kind;
    h->by = qv__caller(L);
    h->function = LUA_NOREF;
    if (function) {
        lua_pushvalue(L, function);
        lua_setiuservalue(L, -2, HANDLE_FUNCTION);
    }
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_setiuservalue(L, -3, HANDLE_KEEPER);
    return h;
}

handle *qv__check_handle(lua_State *L, int index) {
    class_id id = qv__class_of(L, index);
    if (id >= CLASS_HANDLE && id < CLASS_COUNT) return lua_touserdata(L, index);
    return qv__check_object(L, index, CLASS_HANDLE);
}

/* Code that runs as its script is being ended, such as a __close method, can start nothing. */
static bool may_register(const qv_script *s, const handle *h) {
    uint32_t generation = h->by.generation;
    if (s->closing) return false;
    return generation == 0 || generation == s->generation || h->lasting ||
           (s->load && generation == s->load->by.generation);
}

static int start(lua_State *L) {
    handle *h = lua_touserdata(L, 1);
    qv_script *s = h->by.script;
    if (h->phase != NOT_LAUNCHED) return 0;
    h->phase = ENDED;
    if (!may_register(s, h)) return 0;

    lua_getiuservalue(L, 1, HANDLE_FUNCTION);
    h->function = luaL_ref(L, LUA_REGISTRYINDEX);
    lua_pushvalue(L, 1);
    h->self = luaL_ref(L, LUA_REGISTRYINDEX);
    h->phase = LIVE;
    append_to_ring(&s->handles, &h->link);
    s->holds++;

    /* The batch keeps its first run back until it has its id. */
    qv_world *w = s->world;
    qv_batch_begin(w);
    qv_status status = h->kind->start(w, h);
    qv_status ended = qv_batch_end(w);
    qv__check(L, status ? status : ended);
    if (h->phase == LIVE && h->kind->started) h->kind->started(L, h);
    return 0;
}

void qv__launch_now(lua_State *L, int index) {
    lua_pushvalue(L, index);
    lua_pushcfunction(L, start);
    lua_insert(L, -2);
    lua_call(L, 1, 0);
}

int qv__launch(lua_State *L, int index) {
    lua_settop(L, index);
    const qv_script *s = qv__writer(L);
    if (qv__starts_up(s) && s->load->staged) {
        qv__postpone(L, start, 1);
    } else {
        qv__launch_now(L, index);
    }
    return 1;
}

void qv__release_handle(qv_world *w, void *released) {
    handle *h = released;
    qv_script *s = h->by.script;
    h->phase = ENDED;
    unlink_ring(&h->link);
    luaL_unref(s->thread, LUA_REGISTRYINDEX, h->function);
    luaL_unref(s->thread, LUA_REGISTRYINDEX, h->self);
    qv__let_go(s);
}

qv_cleanup qv__release_with_owner(qv_world *w, handle *h) {
    qv_effect maker = qv_effect_self(w);
    if (!h->owner.kind && maker.id) h->owner = qv_owned_by_effect(maker);
    return qv_cleanup_create(w, h->owner, qv__release_handle, h);
}

static void end(handle *h) {
    bool was_live = h->phase == LIVE;
    h->phase = ENDED;
    unlink_ring(&h->link);
    if (was_live) h->kind->stop(h->by.script->world, h);
}

/* Ending one can end others, so each is taken from the head of a ring. All are silenced first. */
static void end_ring(ring *doomed, qv_world *w) {
    for (ring *r = doomed->next; r != doomed; r = r->next) ((handle *)r)->phase = ENDED;
    while (doomed->next != doomed) {
        handle *h = (handle *)doomed->next;
        unlink_ring(&h->link);
        h->kind->stop(w, h);
    }
}

void qv__end_generation(qv_script *s, uint32_t generation) {
    ring doomed = {&doomed, &doomed};
    for (ring *r = s->handles.next, *next; r != &s->handles; r = next) {
        const handle *h = (handle *)r;
        next = r->next;
        if (h->lasting || h->by.generation != generation) continue;
        unlink_ring(r);
        append_to_ring(&doomed, r);
    }
    end_ring(&doomed, s->world);
}

void qv__end_all_handles(qv_script *s) { end_ring(&s->handles, s->world); }

void qv__push_handles(lua_State *L) {
    const qv_script *s = qv__script(L);
    lua_newtable(L);
    for (const ring *r = s->handles.next; r != &s->handles; r = r->next) {
        lua_rawgeti(L, LUA_REGISTRYINDEX, ((const handle *)r)->self);
        qv__append(L, lua_gettop(L) - 1);
    }
}

void qv__call_handle(const handle *h) {
    qv_script *s = h->by.script;
    frame f = {.by = &h->by};
    if (!qv__enter_script(s, &f)) return;
    lua_rawgeti(s->thread, LUA_REGISTRYINDEX, h->function);
    qv__finish(s, &f, 0);
}

static int cancel(lua_State *L) {
    handle *h = qv__check_handle(L, 1);
    if (h->phase == LIVE && qv__put_off(L, cancel, NULL, NULL, QV_NONE)) return 1;
    lua_pushboolean(L, h->phase != ENDED);
    end(h);
    return 1;
}

static int get_alive(lua_State *L) {
    lua_pushboolean(L, qv__check_handle(L, 1)->phase != ENDED);
    return 1;
}

void qv__define_handle_class(lua_State *L, class_id id, const class_desc *desc) {
    static const luaL_Reg methods[] = {{"cancel", cancel}, {0}};
    static const luaL_Reg getters[] = {{"alive", get_alive}, {0}};
    qv__define_class(L, id, desc);
    qv__add_methods(L, id, methods);
    qv__add_getters(L, id, getters);
    qv__push_metatable(L, id);
    lua_pushcfunction(L, cancel);
    lua_setfield(L, -2, "__close");
    lua_pop(L, 1);
}

void qv__open_handles(lua_State *L) {
    qv__define_handle_class(L, CLASS_HANDLE, &(class_desc){.name = "handle"});
}
