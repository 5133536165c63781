/* Keyed lists, live lists, views and aggregates. Scripts count rows from 1. */
#include <math.h>

#include "internal_signals.h"
#include "lua/bindings/handles/signal.h"

typedef struct list_handle {
    handle h;
    const qv_type *item;
    const qv_type *version; /* that `key` is a field of */
    qv_field key;
    qv_list_desc plain;
    qv_live_list_desc live;
    qv_list_view_desc view;
} list_handle;

/* The function of a live list, a view or an aggregate is a table of these. */
enum { FILTER = 1, BEFORE, MEASURE };

static qv_list list_of(const handle *h) { return (qv_list){h->id}; }

static void stop_plain(qv_world *w, handle *h) {
    qv_list ended = list_of(h);
    qv__release_handle(w, h);
    qv_list_dispose(w, ended);
}

static qv_status start_plain(qv_world *w, handle *h) {
    qv_list_desc *desc = &((list_handle *)h)->plain;
    if (!qv__release_with_owner(w, h)) return qv_last_status(w);
    desc->owner = h->owner;
    return qv__started_as(w, h, qv_list_create_using(w, desc).id);
}

typedef struct row_call {
    const list_handle *list;
    int function;
    const void *first, *second;
    double result; /* NaN if the call fails */
} row_call;

static void push_item(lua_State *L, const list_handle *l, const void *item) {
    if (l->item == qv_type_of(qv_entity)) {
        qv__push_entity(L, *(const qv_entity *)item);
    } else {
        qv__push_copy(L, qv__version_of(l->item), item);
    }
}

static int call_in_lua(lua_State *L) {
    row_call *call = lua_touserdata(L, 1);
    lua_rawgeti(L, LUA_REGISTRYINDEX, call->list->h.function);
    bool is_field = lua_rawgeti(L, -1, call->function) == LUA_TSTRING;
    push_item(L, call->list, call->first);
    if (call->second) push_item(L, call->list, call->second);
    if (is_field) {
        lua_insert(L, -2);
        lua_gettable(L, -2);
    } else {
        lua_call(L, call->second ? 2 : 1, 1);
    }
    if (call->function != MEASURE) {
        call->result = lua_toboolean(L, -1);
    } else if (lua_type(L, -1) == LUA_TNUMBER) {
        call->result = lua_tonumber(L, -1);
    } else if (!lua_isnil(L, -1)) {
        qv__type_error(L, -1, "what an aggregate measures", "a number or nil");
    }
    return 0;
}

/* An error fails a view or an aggregate. In a live list it is reported, and leaves the row out or
 * makes a tie, so that one faulty entity does not stop the list. */
static int call_or_fail(lua_State *L) {
    const row_call *call = lua_touserdata(L, 1);
    lua_pushcfunction(L, call_in_lua);
    lua_pushvalue(L, 1);
    qv__call_or_fail(L, 1, call->list->live.user != NULL);
    return 0;
}

static double call_on_rows(qv_world *w, const list_handle *l, int function, const void *first,
                           const void *second) {
    row_call call = {l, function, first, second, NAN};
    qv_script *s = l->h.by.script;
    s->lacked_memory = false;
    qv__deepen_run(w, LEVELS_OF_A_SCRIPT);
    bool has_run = qv__run(&(call_frame){&l->h.by, .kind = FRAME_READ_ONLY}, call_or_fail, &call);
    qv__deepen_run(w, -LEVELS_OF_A_SCRIPT);
    if (!has_run && s->lacked_memory) qv__fail_run(w);
    if (!has_run && !l->live.user) qv_set_failure(w, QV_MISUSE, "its script was stopped");
    return call.result;
}

static bool filter_item(qv_world *w, const void *item, void *user) {
    return call_on_rows(w, user, FILTER, item, NULL) == 1;
}

static int compare_items(qv_world *w, const void *a, const void *b, void *user) {
    return call_on_rows(w, user, BEFORE, a, b) == 1 ? -1 : call_on_rows(w, user, BEFORE, b, a) == 1;
}

static double measure(qv_world *w, const void *item, void *user) {
    return call_on_rows(w, user, MEASURE, item, NULL);
}

static bool filter(qv_world *w, qv_entity e, void *user) { return filter_item(w, &e, user); }

static int compare(qv_world *w, qv_entity a, qv_entity b, void *user) {
    return compare_items(w, &a, &b, user);
}

static qv_status start_live(qv_world *w, handle *h) {
    return qv__started_as(w, h, qv_live_list_create_using(w, &((list_handle *)h)->live).id);
}

static void stop_live(qv_world *w, handle *h) { qv_list_dispose(w, list_of(h)); }

enum { CONTENT = 1, SETTINGS, FUNCTIONS, SELF, ANCHORS };

static list_handle *push_list(lua_State *L, const handle_kind *kind, const char *const *options) {
    lua_settop(L, SETTINGS);
    qv__check_options(L, SETTINGS, options);
    lua_newtable(L);
    return qv__new_handle(L, kind, sizeof(list_handle), FUNCTIONS, SETTINGS);
}

static int new_list(lua_State *L) {
    static const handle_kind kind = {CLASS_LIST, start_plain, stop_plain,
                                     .released_on_failure = true, .never_staged = true};
    list_handle *l = push_list(L, &kind, OPTIONS("key", "owner"));
    const type_object *named = qv__test_object(L, CONTENT, CLASS_TYPE);
    qv_type part = {.name = "item"};
    if (!named) qv__lay_out(L, CONTENT, ANCHORS, &part);
    l->item = named ? named->type : qv__intern_version(L, &part, NULL, NULL);

    /* A reload fills its lists before the world has heard of its changes. */
    if (qv__is_staging(qv__script(L))) l->item = qv__version(L, l->item);
    l->plain = (qv_list_desc){l->item, .name = l->h.by.site};
    qv_field whole = qv__whole(l->item);
    if (qv__option(L, SETTINGS, "key")) l->key = *qv__check_field(L, -1, &whole);
    l->version = whole.type;
    l->plain.key = l->key.name;
    if (!l->plain.key && whole.kind == QV_KIND_STRUCT)
        qv__error(L, "a list of tables needs a key, such as { key = \"id\" }");
    return qv__launch(L, SELF);
}

static bool read_function(lua_State *L, const char *name, int into) {
    if (!qv__function_option(L, SETTINGS, name)) return false;
    lua_rawseti(L, FUNCTIONS, into);
    return true;
}

static int new_live_list(lua_State *L) {
    static const handle_kind kind = {CLASS_LIST, start_live, stop_live, .never_staged = true,
                                     .is_over = qv__signal_is_over};
    list_handle *l = push_list(L, &kind, OPTIONS("filter", "before", "owner", "include_disabled"));
    l->item = qv_type_of(qv_entity);
    l->live = (qv_live_list_desc){
        .user = l, .release = qv__release_handle, .owner = l->h.owner, .name = l->h.by.site};
    qv__check_filter(L, CONTENT, ANCHORS, &l->live.with, &l->live.without);
    l->live.include_disabled = qv__flag_option(L, SETTINGS, "include_disabled");
    if (read_function(L, "filter", FILTER)) l->live.filter = filter;
    if (read_function(L, "before", BEFORE)) l->live.compare = compare;
    return qv__launch(L, SELF);
}

static const list_handle *check_list(lua_State *L) { return qv__check_handle(L, 1, CLASS_LIST); }

static qv_status start_view(qv_world *w, handle *h) {
    return qv__started_as(w, h, qv_list_view_create_using(w, &((list_handle *)h)->view).id);
}

static int new_view(lua_State *L) {
    static const handle_kind kind = {CLASS_LIST, start_view, stop_live, .never_staged = true,
                                     .is_over = qv__signal_is_over};
    const list_handle *source = check_list(L);
    list_handle *l = push_list(L, &kind, OPTIONS("filter", "before", "owner"));
    l->item = source->item;
    l->version = source->version;
    l->key = source->key;
    l->view = (qv_list_view_desc){.source = list_of(&source->h),
                                  .user = l,
                                  .release = qv__release_handle,
                                  .owner = l->h.owner,
                                  .name = l->h.by.site};
    if (read_function(L, "filter", FILTER)) l->view.filter = filter_item;
    if (read_function(L, "before", BEFORE)) l->view.compare = compare_items;
    return qv__launch(L, SELF);
}

typedef struct aggregate_handle {
    list_handle rows; /* for its functions */
    qv_list_aggregate_desc desc;
} aggregate_handle;

static qv_status start_aggregate(qv_world *w, handle *h) {
    return qv__started_as(w, h, qv_list_aggregate_using(w, &((aggregate_handle *)h)->desc).id);
}

static void stop_aggregate(qv_world *w, handle *h) { qv_signal_dispose(w, (qv_signal){h->id}); }

/* It takes a field's name, a function or nothing, and then options. */
static int new_aggregate(lua_State *L, qv_aggregate_kind what) {
    enum { MEASURED = 2, OPTIONS_GIVEN, ITS_FUNCTIONS, MADE };
    static const handle_kind kind = {CLASS_SIGNAL, start_aggregate, stop_aggregate,
                                     .never_staged = true, .is_over = qv__signal_is_over};
    const list_handle *l = check_list(L);
    lua_settop(L, OPTIONS_GIVEN);
    if (what == QV_COUNT) lua_rotate(L, MEASURED, 1);
    qv_field whole = qv__whole(qv__version_of(l->item));
    if (lua_type(L, MEASURED) == LUA_TSTRING) {
        qv__check_field(L, MEASURED, &whole);
    } else if (!lua_isnil(L, MEASURED)) {
        qv__check_function(L, MEASURED, "what to measure");
    }
    qv__check_options(L, OPTIONS_GIVEN, OPTIONS("owner"));
    lua_newtable(L);
    aggregate_handle *made = qv__new_handle(L, &kind, sizeof *made, ITS_FUNCTIONS, OPTIONS_GIVEN);
    lua_pushvalue(L, MEASURED);
    lua_rawseti(L, ITS_FUNCTIONS, MEASURE);
    made->rows.item = l->item;
    made->desc = (qv_list_aggregate_desc){.list = list_of(&l->h),
                                          .kind = what,
                                          .measure = lua_isnil(L, MEASURED) ? NULL : measure,
                                          .user = made,
                                          .release = qv__release_handle,
                                          .owner = made->rows.h.owner,
                                          .name = made->rows.h.by.site};
    return qv__launch(L, MADE);
}

static int new_count(lua_State *L) { return new_aggregate(L, QV_COUNT); }
static int new_sum(lua_State *L) { return new_aggregate(L, QV_SUM); }
static int new_minimum(lua_State *L) { return new_aggregate(L, QV_MINIMUM); }
static int new_maximum(lua_State *L) { return new_aggregate(L, QV_MAXIMUM); }

static size_t count_of(lua_State *L, const list_handle *l) {
    return qv_list_count(qv__world(L), list_of(&l->h));
}

/* NULL unless it is a view or a live list that has failed. */
static const char *failure_of(lua_State *L, const list_handle *l) {
    qv_world *w = qv__world(L);
    if (l->plain.type || qv__signal_is_over(w, &l->h)) return NULL;
    return qv_list_failure(w, list_of(&l->h));
}

static const list_handle *check_readable(lua_State *L) {
    const list_handle *l = check_list(L);
    if (failure_of(L, l)) qv__raise_failure(L, (qv_signal){l->h.id});
    return l;
}

static int try_list(lua_State *L) {
    const char *failure = failure_of(L, check_list(L));
    lua_settop(L, 1);
    if (!failure) return 1;
    lua_pushstring(L, failure);
    lua_pushnil(L);
    lua_insert(L, -2);
    return 2;
}

static int length(lua_State *L) {
    lua_pushinteger(L, (lua_Integer)count_of(L, check_readable(L)));
    return 1;
}

static int read_row(lua_State *L) {
    if (lua_type(L, 2) != LUA_TNUMBER) {
        check_list(L);
        return qv__get_member(L);
    }
    const list_handle *l = check_readable(L);
    qv_world *w = qv__world(L);
    qv_signal row = qv_list_row(w, list_of(&l->h), (size_t)lua_tointeger(L, 2) - 1);
    qv__push_copy(L, qv__version_of(l->item),
                  row.id ? qv_signal_get_value(w, row, l->item, QV_GET_TRY) : NULL);
    return 1;
}

static const list_handle *check_writable(lua_State *L) {
    const list_handle *l = check_list(L);
    qv__writer(L);
    if (l->view.user) qv__error(L, "a view keeps itself; change its source instead");
    if (!l->plain.type) qv__error(L, "a live list keeps itself; change the entities instead");
    lua_settop(L, 3);
    return l;
}

/* Start-up code fills its own lists afresh. Its write to any other is an action. */
static bool is_put_off(lua_State *L, const list_handle *l, lua_CFunction self) {
    const qv_script *s = qv__script(L);
    return qv__starts_up(s) && l->h.by.generation != s->load->by.generation &&
           qv__skip_or_postpone(L, self, "write", "a list", QV_NONE);
}

static size_t check_row(lua_State *L, int index, size_t count) {
    return (size_t)qv__check_integer(L, index, "the row", 1, (lua_Integer)count) - 1;
}

static int insert(lua_State *L) {
    const list_handle *l = check_writable(L);
    if (is_put_off(L, l, insert)) return 1;
    size_t at = lua_isnil(L, 3) ? QV_LIST_END : check_row(L, 3, count_of(L, l) + 1);
    const void *item = qv__push_value_from(L, l->item, 2);
    return qv__result(L, qv_list_insert_value(qv__world(L), list_of(&l->h), at, l->item, item));
}

static int update(lua_State *L) {
    const list_handle *l = check_writable(L);
    if (is_put_off(L, l, update)) return 1;
    const void *item = qv__push_value_from(L, l->item, 2);
    return qv__result(L, qv_list_update_value(qv__world(L), list_of(&l->h), l->item, item));
}

static int remove_row(lua_State *L) {
    const list_handle *l = check_writable(L);
    if (is_put_off(L, l, remove_row)) return 1;
    size_t at = lua_isnil(L, 2) ? QV_LIST_END : check_row(L, 2, count_of(L, l));
    return qv__result(L, qv_list_remove(qv__world(L), list_of(&l->h), at));
}

static int move(lua_State *L) {
    const list_handle *l = check_writable(L);
    if (is_put_off(L, l, move)) return 1;
    size_t from = check_row(L, 2, count_of(L, l));
    size_t to = check_row(L, 3, count_of(L, l));
    return qv__result(L, qv_list_move(qv__world(L), list_of(&l->h), from, to));
}

static int assign(lua_State *L) {
    const list_handle *l = check_writable(L);
    if (is_put_off(L, l, assign)) return 1;
    if (!lua_istable(L, 2)) qv__type_error(L, 2, "the items", "a list");
    size_t count = lua_rawlen(L, 2);
    qv__charge(L, count);
    char *items = lua_newuserdatauv(L, count * l->item->size + l->item->align, 0);
    items += -(uintptr_t)items & (l->item->align - 1);
    lua_newtable(L);
    int anchors = lua_gettop(L);
    for (size_t i = 0; i < count; i++, lua_settop(L, anchors)) {
        lua_rawgeti(L, 2, (lua_Integer)i + 1);
        qv__whole_from_lua(L, -1, l->item, items + i * l->item->size);
        if (lua_gettop(L) > anchors + 1) qv__append(L, anchors);
    }
    return qv__result(L,
                      qv_list_assign_values(qv__world(L), list_of(&l->h), l->item, items, count));
}

static int find(lua_State *L) {
    const list_handle *l = check_readable(L);
    lua_settop(L, 2);
    char *item = qv__push_value(L, qv__version_of(l->item), NULL);
    qv_field key = l->key.name ? l->key : qv__whole(l->item);
    if (key.name) qv__convert_part(&key, l->version, qv__version_of(l->item));
    qv__from_lua(L, 2, &key, item + key.offset, &(field_path){.name = "the key"});
    size_t at = qv_list_find_value(qv__world(L), list_of(&l->h), l->item, item);
    if (at == QV_LIST_END) return 0;
    lua_pushinteger(L, (lua_Integer)at + 1);
    return 1;
}

typedef struct list_watch_handle {
    handle h;
    qv_list_watch_desc desc;
} list_watch_handle;

typedef struct list_change {
    const handle *watcher;
    const qv_diff *diff;
} list_change;

static int notify_in_lua(lua_State *L) {
    static const char *const kinds[] = {"removed", "inserted", "moved", "updated"};
    const list_change *n = lua_touserdata(L, 1);
    lua_rawgeti(L, LUA_REGISTRYINDEX, n->watcher->function);
    lua_pushstring(L, kinds[n->diff->kind]);
    lua_pushinteger(L, (lua_Integer)n->diff->index + 1);
    qv_lua_push_signal(L, n->diff->row);
    lua_pushinteger(L, (lua_Integer)n->diff->from + 1);
    lua_call(L, 4, 0);
    return 0;
}

static void notify(qv_world *w, const qv_diff *diffs, size_t count, void *user) {
    handle *h = user;
    for (size_t i = 0; i < count && h->phase == LIVE; i++) {
        h->by.makes_again = diffs[i].kind == QV_ROW_INSERTED; /* a new watcher hears of each row */
        qv__run(&(call_frame){.by = &h->by}, notify_in_lua, &(list_change){h, &diffs[i]});
    }
}

static qv_status start_watch(qv_world *w, handle *h) {
    return qv__started_as(w, h, qv_list_watch_using(w, &((list_watch_handle *)h)->desc).id);
}

static void stop_watch(qv_world *w, handle *h) { qv_effect_dispose(w, (qv_effect){h->id}); }

static int watch_rows(lua_State *L) {
    static const handle_kind kind = {CLASS_HANDLE, start_watch, stop_watch, .starts_in_turn = true,
                                     .is_over = qv__effect_is_over};
    const list_handle *l = check_list(L);
    lua_settop(L, 3);
    qv__check_function(L, 2, "a watcher");
    qv__check_options(L, 3, OPTIONS("owner"));
    list_watch_handle *made = qv__new_handle(L, &kind, sizeof *made, 2, 3);
    made->desc = (qv_list_watch_desc){list_of(&l->h),
                                      notify,
                                      made,
                                      qv__release_handle,
                                      .owner = made->h.owner,
                                      .site = qv__world_site(L, &made->h.by)};
    return qv__launch(L, 4);
}

void qv__open_lists(lua_State *L) {
    static const luaL_Reg methods[] = {{"insert", insert},   {"update", update},
                                       {"move", move},       {"remove", remove_row},
                                       {"assign", assign},   {"find", find},
                                       {"try", try_list},    {"watch", watch_rows},
                                       {"view", new_view},   {"count", new_count},
                                       {"sum", new_sum},     {"min", new_minimum},
                                       {"max", new_maximum}, {0}};
    const luaL_Reg *metamethods = FUNCTION_LIST({"__index", read_row}, {"__len", length});
    qv__define_handle_class(L, CLASS_LIST,
                            &(class_desc){"list", methods, .metamethods = metamethods});
    luaL_setfuncs(L, FUNCTION_LIST({"list", new_list}, {"live_list", new_live_list}), 0);
}
