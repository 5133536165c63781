#include "lua/bindings/handles/handle.h"

#include "internal_storage.h"

/* It may be unlinked again. */
static void unlink_handle(handle *h) {
    qv__list_remove(&h->link);
    qv__list_init(&h->link);
}

static uint64_t fingerprint_arguments(lua_State *L, const handle_kind *kind) {
    handle sum = {.fingerprint = 0};
    for (int i = 1; qv__starts_up(qv__script(L)) && i <= lua_gettop(L); i++) {
        if (!kind->ignores_tables || !lua_istable(L, i))
            qv__add_to_fingerprint(&sum, qv__fingerprint(L, i, i, QV_NONE));
    }
    return sum.fingerprint;
}

void *qv__new_handle(lua_State *L, const handle_kind *kind, size_t size, int function,
                     int options) {
    uint64_t fingerprint = kind->start ? fingerprint_arguments(L, kind) : 0;
    handle *h = qv__new_object(L, kind->class_id, size, HANDLE_VALUES);
    h->fingerprint = fingerprint;
    qv__list_init(&h->link);
    h->kind = kind;
    h->by = qv__caller(L);
    h->function = LUA_NOREF;
    if (function) {
        lua_pushvalue(L, function);
        lua_setiuservalue(L, -2, HANDLE_FUNCTION);
    }
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_setiuservalue(L, -3, HANDLE_ANCHORS);
    if (!options || !qv__option(L, options, "owner")) return h;
    h->owner = qv__check_owner(L, lua_gettop(L), lua_gettop(L) - 1);
    lua_pop(L, 1);
    return h;
}

/* A postponed call is about the handle that its line was given. */
void *qv__check_handle(lua_State *L, int index, class_id id) {
    handle *h = qv__check_object(L, index, id);
    if (LIKELY(h->phase != ENDED)) return h;
    const call_frame *f = qv__script(L)->frame;
    if (f && f->kind == FRAME_SERVICE) return h;
    while (lua_getiuservalue(L, index, HANDLE_SUCCESSOR) != LUA_TNIL) lua_replace(L, index);
    lua_pop(L, 1);
    return lua_touserdata(L, index);
}

static handle *check_handle(lua_State *L, int index) {
    class_id id = qv__class_of(L, index);
    return qv__check_handle(L, index, id >= CLASS_HANDLE && id < CLASS_COUNT ? id : CLASS_HANDLE);
}

/* Of an observer's notices, only those that it catches up on come again. */
static void join_maker(const call_frame *f, handle *h) {
    const qv_notice *n = f ? f->notice : NULL;
    if (!f || !f->by->makes_again || (n && !qv__catches_up(n->kind))) return;
    if (h->is_action && f->telling) return;
    qv__chain_push(&CONTAINER_OF(f->by, handle, by)->made, &h->in_maker);
    h->made_for = n ? n->entity : QV_NONE;
    h->made_for_target = n && n->kind == QV_LINK ? n->target : QV_NONE;
    h->made_for_type = n ? n->type : NULL;
}

/* Code that runs as a script's handles are being ended, such as a __close method, starts nothing.
 */
bool qv__register_handle(lua_State *L, int index) {
    handle *h = lua_touserdata(L, index);
    qv_script *s = h->by.script;
    h->phase = ENDED;
    if (s->closing || s->is_replacing) return false;

    lua_getiuservalue(L, index, HANDLE_FUNCTION);
    h->function = luaL_ref(L, LUA_REGISTRYINDEX);
    lua_pushvalue(L, index);
    h->self = luaL_ref(L, LUA_REGISTRYINDEX);
    h->phase = LIVE;
    qv__list_insert_before(&s->handles, &h->link);
    join_maker(s->frame, h);
    s->references++;

    /* The batch keeps its first run back until it has its id. */
    qv_world *w = s->world;
    h->is_mirrored = qv__current_maker(w) == BY_MIRROR;
    qv_batch_begin(w);
    uint64_t outer = h->order ? qv__swap_order(w, h->order) : 0;
    qv_status status = h->kind->start(w, h);
    if (outer) qv__swap_order(w, outer);
    if (status && h->kind->released_on_failure) qv__release_handle(w, h);

    /* The next reload should try again. */
    if (status == QV_NO_MEMORY) qv__add_to_fingerprint(h, 1);
    return qv__end_batch(L, w, status);
}

static int start(lua_State *L) {
    handle *h = lua_touserdata(L, 1);
    if (h->phase == NOT_LAUNCHED) qv__register_handle(L, 1);
    bool was_held = h->is_held;
    h->is_held = false;
    if (was_held && h->phase == LIVE && h->kind->open) h->kind->open(L, h);
    return 0;
}

static void check_reversible(lua_State *L, const handle *h) {
    if (h->kind->faces_outward && qv__can_be_taken_back(qv__world(L)))
        qv__error(L, "this cannot be taken back, so it cannot be done in a trial or a block");
}

int qv__launch(lua_State *L, int index) {
    lua_settop(L, index);
    handle *h = lua_touserdata(L, index);
    const qv_script *s = qv__writer(L);
    check_reversible(L, h);
    if (qv__starts_up(s) && !h->is_action) {
        qv__push_registry(L, REGISTRY_NEW_TOP_LEVEL);
        lua_pushvalue(L, index);
        qv__append(L, -2);
        lua_pop(L, 1);
        if (!s->load->staged) h->order = h->order_range = qv__reserve_order(s->world);
    }
    if (qv__starts_up(s) && s->load->staged && !h->kind->never_staged) {
        h->is_held = true;
        qv__postpone(L, start, 1);
        return 1;
    }
    lua_pushcfunction(L, start);
    lua_pushvalue(L, index);
    lua_call(L, 1, 0);
    return 1;
}

void qv__relaunch(lua_State *L, int index) {
    handle *h = lua_touserdata(L, index);
    if (h->phase != ENDED) return;
    h->phase = NOT_LAUNCHED;

    /* Another script's reload may have changed the types that it uses. */
    lua_getiuservalue(L, index, HANDLE_ANCHORS);
    qv__update_matchers(L, -1);
    lua_getiuservalue(L, index, HANDLE_VALUE);
    if (h->kind->use_value) h->kind->use_value(h, qv__to_value(L, -1));
    lua_pop(L, 2);
    lua_pushvalue(L, index);
    lua_pushcfunction(L, start);
    lua_insert(L, -2);
    lua_call(L, 1, 0);
}

void qv__let_go_of_made(handle *h) {
    while (h->made) qv__chain_remove(h->made);
}

void qv__release_handle(qv_world *w, void *released) {
    handle *h = released;
    qv_script *s = h->by.script;
    if (h->releaser.id && qv__run_cleanup_if_kept(w, h->releaser)) return;
    h->phase = ENDED;
    unlink_handle(h);
    qv__chain_remove(&h->in_maker);
    qv__let_go_of_made(h);
    if (h->order_range) qv__note_extras_changed(w); /* a save notes the end of a top-level one */
    if (h->releaser.id) qv_cleanup_cancel(w, h->releaser);
    luaL_unref(s->thread, LUA_REGISTRYINDEX, h->function);
    luaL_unref(s->thread, LUA_REGISTRYINDEX, h->self);
    qv__release_script(s);
}

bool qv__release_with_owner(qv_world *w, handle *h) {
    qv_effect effect = qv_effect_self(w);
    if (!h->owner.kind && effect.id) h->owner = qv_owned_by_effect(effect);
    h->releaser = qv_cleanup_create(w, h->owner, qv__release_handle, h);
    return h->releaser.id != 0;
}

/* Ending one can end others, so each is taken from the head. None may run meanwhile. */
void qv__end_handles(list *ending, qv_world *w) {
    for (list *link = ending->next; link != ending; link = link->next)
        ((handle *)link)->phase = ENDED;
    while (!qv__list_empty(ending)) {
        handle *h = (handle *)ending->next;
        unlink_handle(h);
        h->kind->stop(w, h);
    }
}

void qv__end_all_handles(qv_script *s) { qv__end_handles(&s->handles, s->world); }

/* One that may come back stays among the script's until it is released. */
void qv__end_handle(handle *h) {
    qv_world *w = h->by.script->world;
    bool was_live = h->phase == LIVE, may_come_back = was_live && qv__can_be_taken_back(w);
    if (may_come_back && !qv__log_bytes(w, &h->phase, sizeof h->phase)) return;
    h->phase = ENDED;
    if (!may_come_back) unlink_handle(h);
    if (was_live) h->kind->stop(w, h);
}

static bool is_alive(lua_State *L, const handle *h) {
    qv_world *w = qv__world(L);
    if (h->phase != LIVE || !qv__can_be_taken_back(w)) return h->phase != ENDED;
    if (h->releaser.id) return qv__cleanup_is_pending(w, h->releaser);
    return !h->kind->is_over || !h->kind->is_over(w, h);
}

static int cancel(lua_State *L) {
    handle *h = check_handle(L, 1);
    if (h->phase == LIVE && qv__skip_or_postpone(L, cancel, NULL, NULL, QV_NONE)) return 1;
    check_reversible(L, h);
    lua_pushboolean(L, is_alive(L, h));

    /* A version without this call must not take it for one that play has ended. */
    if (qv__starts_up(qv__script(L))) qv__add_to_fingerprint(h, 1);
    qv__end_handle(h);
    return 1;
}

static int get_alive(lua_State *L) {
    lua_pushboolean(L, is_alive(L, check_handle(L, 1)));
    return 1;
}

void qv__define_handle_class(lua_State *L, class_id id, const class_desc *desc) {
    const class_desc common = {.methods = FUNCTION_LIST({"cancel", cancel}),
                               .getters = FUNCTION_LIST({"alive", get_alive}),
                               .metamethods = FUNCTION_LIST({"__close", cancel})};
    qv__define_class(L, id, desc);
    qv__extend_class(L, id, &common);
}

void qv__open_handles(lua_State *L) {
    qv__define_handle_class(L, CLASS_HANDLE, &(class_desc){.name = "handle"});
}
