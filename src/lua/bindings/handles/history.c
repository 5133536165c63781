/* qv.history: an undo stack. A reload's new one takes the steps of the one that it replaces. */
#include "lua/bindings/handles/trial.h"

typedef struct history_handle {
    handle h;
    qv_undo_stack_desc desc;
} history_handle;

static qv_undo_stack stack_of(const handle *h) { return (qv_undo_stack){h->id}; }

static qv_status start(qv_world *w, handle *h) {
    qv_undo_stack_desc *desc = &((history_handle *)h)->desc;
    if (!qv__release_with_owner(w, h)) return qv_last_status(w);
    desc->owner = h->owner;
    return qv__started_as(w, h, qv_undo_stack_create_using(w, desc).id);
}

static void stop(qv_world *w, handle *h) {
    qv_undo_stack_cancel(w, stack_of(h));
    qv__release_handle(w, h);
}

static void take_over(lua_State *L, handle *h) {
    qv__undo_stack_take_over(qv__world(L), stack_of(h), stack_of(h->old));
}

static const qv_type *const *read_types(lua_State *L, int index, int anchors) {
    bool is_list = lua_istable(L, index);
    size_t count = is_list ? lua_rawlen(L, index) : 1;
    if (is_list) qv__check_keys(L, index, count, NO_OPTIONS);
    const qv_type **types = qv__alloc_anchored(L, anchors, (count + 1) * sizeof(qv_type *));
    for (size_t i = 0; i < count; i++) {
        if (is_list) lua_rawgeti(L, index, (lua_Integer)i + 1);
        types[i] = qv__check_type(L, -1, A_TERM);
        lua_settop(L, index);
    }
    return types;
}

static int new_history(lua_State *L) {
    static const handle_kind kind = {
        CLASS_HISTORY,         start, stop, .released_on_failure = true, .never_staged = true,
        .take_over = take_over};
    enum { SETTINGS = 1, SELF, ANCHORS };
    lua_settop(L, SETTINGS);
    qv__check_options(L, SETTINGS, OPTIONS("types", "top", "limit", "owner"));
    history_handle *it = qv__new_handle(L, &kind, sizeof *it, 0, SETTINGS);
    it->desc.limit = (uint32_t)qv__integer_option(L, SETTINGS, "limit", 1, UINT32_MAX);
    it->desc.site = qv__world_site(L, &it->h.by);
    if (qv__option(L, SETTINGS, "top")) it->desc.top = qv_lua_check_entity(L, -1);
    if (qv__option(L, SETTINGS, "types")) it->desc.types = read_types(L, lua_gettop(L), ANCHORS);
    return qv__launch(L, SELF);
}

static int call(lua_State *L, const trial_kind *kind) {
    const handle *h = qv__check_handle(L, 1, CLASS_HISTORY);
    if (h->phase != LIVE) qv__error(L, "the history has ended");
    qv_undo_stack stack = stack_of(h);
    lua_remove(L, 1);
    return qv__run_trial(L, kind, stack);
}

static int step(lua_State *L) {
    static const trial_kind kind = {"history:step", qv_undo_step_using, STEPS};
    return call(L, &kind);
}

static int undo(lua_State *L) {
    static const trial_kind kind = {"history:undo", qv_undo_using, UNDOES};
    return call(L, &kind);
}

static int redo(lua_State *L) {
    static const trial_kind kind = {"history:redo", qv_redo_using, UNDOES};
    return call(L, &kind);
}

static int clear(lua_State *L) {
    static const trial_kind kind = {"history:clear", qv_undo_clear_using, UNDOES};
    return call(L, &kind);
}

static int push_count(lua_State *L, size_t (*count)(qv_world *, qv_undo_stack)) {
    const handle *h = qv__check_handle(L, 1, CLASS_HISTORY);
    lua_pushinteger(L, (lua_Integer)count(qv__world(L), stack_of(h)));
    return 1;
}

static int get_undos(lua_State *L) { return push_count(L, qv_undo_count); }
static int get_redos(lua_State *L) { return push_count(L, qv_redo_count); }

void qv__open_histories(lua_State *L) {
    const class_desc desc = {
        "history", FUNCTION_LIST({"step", step}, {"undo", undo}, {"redo", redo}, {"clear", clear}),
        .getters = FUNCTION_LIST({"undo_count", get_undos}, {"redo_count", get_redos})};
    qv__define_handle_class(L, CLASS_HISTORY, &desc);
    luaL_setfuncs(L, FUNCTION_LIST({"history", new_history}), 0);
}
