/* Signals, computeds and effects. A script's signal can hold any Lua value: its handle keeps the
 * value, and the core keeps a fingerprint by which to tell whether it has changed. */
#include "lua/bindings/handles/signal.h"

#include <math.h>

#include "base/text.h"
#include "internal_debug.h"
#include "internal_signals.h"

typedef struct lua_value {
    int kind;
    uint64_t bits, version;
    const char *text;
} lua_value;

static QV_DATA(lua_value, QV_FIELDS(kind, QV_UNSIGNED(bits), QV_UNSIGNED(version), text));

/* A signal, a computed or an effect. */
typedef struct signal_handle {
    handle h;
    lua_value initial;
    const char *name, *site; /* with no name of its own, the first is its site */
} signal_handle;

static bool is_mutable(lua_State *L, int index) {
    return lua_istable(L, index) || qv__test_object(L, index, CLASS_VIEW);
}

/* Equal where `==` is, and for NaN, but not for 0 and -0. The hash covers what follows a zero byte.
 * Once any table has been written back, a computed's table may be that one or a part of it, and so
 * counts as changed too. */
static lua_value fingerprint(lua_State *L, int index) {
    lua_value v = {lua_type(L, index), .bits = (uintptr_t)lua_topointer(L, index)};
    if (is_mutable(L, index)) v.version = qv__script(L)->write_backs;
    int whole;
    size_t length;
    switch (v.kind) {
    case LUA_TBOOLEAN: v.bits = (uint64_t)lua_toboolean(L, index); break;
    case LUA_TSTRING:
        v.text = lua_tolstring(L, index, &length);
        v.bits = strlen(v.text) == length ? 0 : qv__hash_bytes(HASH_START, v.text, length);
        break;
    case LUA_TNUMBER:
        v.bits = (uint64_t)lua_tointegerx(L, index, &whole);
        if (whole && (v.bits || !signbit(lua_tonumber(L, index)))) break;
        double real = isnan(lua_tonumber(L, index)) ? NAN : lua_tonumber(L, index);
        memcpy(&v.bits, &real, sizeof real);
        v.kind = LUA_NUMTYPES;
        break;
    default: break;
    }
    return v;
}

/* A signal's value from before a write that may be taken back. Its user values are the handle and
 * that value. */
typedef struct logged_value {
    qv_script *script;
    int self; /* in the registry */
} logged_value;

static void put_value_back(qv_world *w, void *user) {
    const logged_value *was = user;
    lua_State *L = was->script->thread;
    lua_rawgeti(L, LUA_REGISTRYINDEX, was->self);
    lua_getiuservalue(L, -1, 1);
    lua_getiuservalue(L, -2, 2);
    lua_setiuservalue(L, -2, HANDLE_VALUE);
    lua_pop(L, 2);
}

static void release_value(qv_world *w, void *user) {
    const logged_value *was = user;
    qv_script *s = was->script;
    luaL_unref(s->thread, LUA_REGISTRYINDEX, was->self);
    qv__release_script(s);
}

static void log_value(lua_State *L, int self) {
    qv_script *s = qv__script(L);
    logged_value *was = lua_newuserdatauv(L, sizeof *was, 2);
    lua_pushvalue(L, self);
    lua_setiuservalue(L, -2, 1);
    lua_getiuservalue(L, self, HANDLE_VALUE);
    lua_setiuservalue(L, -2, 2);
    *was = (logged_value){s, luaL_ref(L, LUA_REGISTRYINDEX)};
    s->references++;
    if (qv__log_change(s->world, put_value_back, release_value, was)) return;
    release_value(s->world, was);
    qv__check(L, QV_NO_MEMORY);
}

/* A view would change, or go stale, with no write to the signal; so it holds a copy. */
static lua_value hold(lua_State *L, int self, int index) {
    value_view p;
    if (qv__to_view(L, index, &p) && p.location != IN_SCRIPT) {
        qv__push_copy_of(L, &p);
        lua_replace(L, index);
    }
    if (qv__can_be_taken_back(qv__world(L))) log_value(L, self);
    lua_pushvalue(L, index);
    lua_setiuservalue(L, self, HANDLE_VALUE);
    return fingerprint(L, index);
}

/* A computed that reads itself has been reported, and is no fault of the call that came upon it. */
static void check_write(lua_State *L, qv_status status) {
    qv__check(L, status == QV_CYCLE ? QV_OK : status);
}

static qv_signal signal_of(const handle *h) { return (qv_signal){h->id}; }

bool qv__signal_is_over(qv_world *w, const handle *h) { return !qv_signal_type(w, signal_of(h)); }

bool qv__effect_is_over(qv_world *w, const handle *h) {
    return !qv_effect_alive(w, (qv_effect){h->id});
}

static void stop_signal(qv_world *w, handle *h) {
    qv_signal ended = signal_of(h);
    qv__release_handle(w, h);
    qv_signal_dispose(w, ended);
}

static void describe(message *m, const void *value) {
    lua_value v;
    double real;
    memcpy(&v, value, sizeof v);
    memcpy(&real, &v.bits, sizeof real);
    switch (v.kind) {
    case LUA_TNIL: qv__message_add(m, "nil"); break;
    case LUA_TBOOLEAN: qv__message_add(m, v.bits ? "true" : "false"); break;
    case LUA_TNUMBER: qv__message_add(m, "%lld", (long long)v.bits); break;
    case LUA_NUMTYPES: qv__message_add(m, "%.14g", real); break;
    case LUA_TSTRING:
        qv__message_add(m, "\"%.80s%s\"", v.text, strlen(v.text) > 80 ? "..." : "");
        break;
    default:
        qv__message_add(m, v.kind == LUA_TTABLE      ? "a table"
                           : v.kind == LUA_TFUNCTION ? "a function"
                                                     : "an object");
    }
}

static qv_status start_signal(qv_world *w, handle *h) {
    const signal_handle *n = (signal_handle *)h;
    if (!qv__release_with_owner(w, h)) return qv_last_status(w);
    qv_signal_desc desc = {
        {qv_type_of(lua_value), &n->initial}, h->owner, .name = n->name, .site = n->site};
    qv__describe_type_with(w, qv_type_of(lua_value), describe);
    return qv__started_as(w, h, qv_signal_create_using(w, &desc).id);
}

/* In the registry: the latest error that a read of a failed computed raised, and its status. */
static const char failure_text, failure_status;

static bool is_failure_of_source(lua_State *L, int index) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &failure_text);
    bool is_same = lua_isstring(L, -1) && lua_rawequal(L, index, -1);
    lua_pop(L, 1);
    return is_same;
}

static int explain_unless_passed_on(lua_State *L) {
    return is_failure_of_source(L, 1) ? 1 : qv__explain_error(L);
}

/* A script that has run out of memory or of its budget is told of as any callback is. */
static void fail_with_error(lua_State *L, bool raises_own_errors) {
    const char *text = lua_tostring(L, -1);
    if (!text || qv__script(L)->budget.has_run_away || qv__is_memory_error(text)) qv__throw(L);
    qv_status status = QV_MISUSE;
    if (is_failure_of_source(L, lua_gettop(L))) {
        lua_rawgetp(L, LUA_REGISTRYINDEX, &failure_status);
        status = (qv_status)lua_tointeger(L, -1);
    } else if (raises_own_errors) {
        qv__throw(L);
    }
    qv_set_failure(qv__world(L), status, text);
}

bool qv__call_or_fail(lua_State *L, int arguments, bool raises_own_errors) {
    int handler = lua_gettop(L) - arguments;
    lua_pushcfunction(L, explain_unless_passed_on);
    lua_insert(L, handler);
    if (lua_pcall(L, arguments, 1, handler) == LUA_OK) return true;
    fail_with_error(L, raises_own_errors);
    return false;
}

static int compute_in_lua(lua_State *L) {
    enum { SELF = 2, HANDLER, RESULT };
    const handle *h = lua_touserdata(L, 1);
    lua_rawgeti(L, LUA_REGISTRYINDEX, h->self);
    lua_rawgeti(L, LUA_REGISTRYINDEX, h->function);
    if (!qv__call_or_fail(L, 0, false) || qv__run_has_ended_early(qv__world(L))) return 0;
    lua_value result = hold(L, SELF, RESULT);
    check_write(L, qv_set_result_value(qv__world(L), qv_type_of(lua_value), &result));
    return 0;
}

static void compute(qv_world *w, void *user) {
    const handle *h = user;
    qv_script *s = h->by.script;
    s->lacked_memory = false;
    qv__deepen_run(w, LEVELS_OF_A_SCRIPT);
    bool has_run = qv__run(&(call_frame){&h->by, .kind = FRAME_READ_ONLY}, compute_in_lua, h);
    qv__deepen_run(w, -LEVELS_OF_A_SCRIPT);
    if (has_run) return;
    if (s->lacked_memory) {
        qv__fail_run(w);
    } else {
        qv_set_failure(w, QV_MISUSE, "its script was stopped");
    }
}

static qv_status start_computed(qv_world *w, handle *h) {
    qv_computed_desc desc = {qv_type_of(lua_value),
                             compute,
                             h,
                             qv__release_handle,
                             h->owner,
                             .name = ((signal_handle *)h)->name,
                             .site = ((signal_handle *)h)->site};
    qv__describe_type_with(w, qv_type_of(lua_value), describe);
    return qv__started_as(w, h, qv_computed_create_using(w, &desc).id);
}

static void stop_computed(qv_world *w, handle *h) { qv_signal_dispose(w, signal_of(h)); }

static int run_effect_in_lua(lua_State *L) {
    const handle *h = lua_touserdata(L, 1);
    lua_rawgeti(L, LUA_REGISTRYINDEX, h->function);
    lua_call(L, 0, 1);
    if (!lua_isfunction(L, 2)) return 0;
    qv__new_cleanup(L, 2)->owner = qv_owned_by_effect(qv_effect_self(qv__world(L)));
    return qv__launch(L, 3);
}

static void run_effect(qv_world *w, void *user) {
    handle *h = user;

    /* One made inside another runs before its id is known, and may cancel itself. */
    h->id = qv_effect_self(w).id;
    qv__let_go_of_made(h);
    if (!h->is_held) qv__run(&(call_frame){.by = &h->by}, run_effect_in_lua, h);
}

static void open_effect(lua_State *L, handle *h) {
    check_write(L, qv__effect_run_again(qv__world(L), (qv_effect){h->id}));
}

static qv_status start_effect(qv_world *w, handle *h) {
    h->by.makes_again = true;
    qv_effect_desc desc = {run_effect,
                           h,
                           qv__release_handle,
                           h->owner,
                           .name = ((signal_handle *)h)->name,
                           .site = ((signal_handle *)h)->site};
    return qv__started_as(w, h, qv_effect_create_using(w, &desc).id);
}

static void stop_effect(qv_world *w, handle *h) { qv_effect_dispose(w, (qv_effect){h->id}); }

static const handle_kind signal_kind = {CLASS_SIGNAL,         start_signal,
                                        stop_signal,          .released_on_failure = true,
                                        .never_staged = true, .ignores_tables = true};
static const handle_kind computed_kind = {CLASS_SIGNAL, start_computed, stop_computed,
                                          .never_staged = true, .is_over = qv__signal_is_over};
static const handle_kind effect_kind = {CLASS_HANDLE, start_effect, stop_effect,
                                        .is_over = qv__effect_is_over, .open = open_effect};

/* One that the host made, or a list's row. It is never launched. */
static const handle_kind foreign_kind = {.class_id = CLASS_SIGNAL};

static int new_node(lua_State *L, const handle_kind *kind) {
    enum { FIRST = 1, SETTINGS, SELF, ANCHORS };
    bool holds_value = kind == &signal_kind;
    lua_settop(L, SETTINGS);
    if (!holds_value) qv__check_function(L, FIRST, "the first argument");
    qv__check_options(L, SETTINGS, OPTIONS("owner", "name"));
    signal_handle *n = qv__new_handle(L, kind, sizeof *n, holds_value ? 0 : FIRST, SETTINGS);
    n->name = qv__text_option(L, SETTINGS, "name", ANCHORS);
    if (n->name) n->site = qv__world_site(L, &n->h.by);
    if (!n->name) n->name = n->h.by.site;
    if (holds_value) n->initial = hold(L, SELF, FIRST);
    return qv__launch(L, SELF);
}

static int new_signal(lua_State *L) { return new_node(L, &signal_kind); }
static int new_computed(lua_State *L) { return new_node(L, &computed_kind); }
static int new_effect(lua_State *L) { return new_node(L, &effect_kind); }

void qv_lua_push_signal(lua_State *state, qv_signal signal) {
    handle *h = qv__new_handle(state, &foreign_kind, sizeof *h, 0, 0);
    h->id = signal.id;
    lua_pop(state, 1);
}

/* Any other kind is a list's aggregate. */
static bool is_computed(const handle *h) {
    return h->kind != &signal_kind && h->kind != &foreign_kind;
}

static bool holds_lua_value(const handle *h) {
    return h->kind == &signal_kind || h->kind == &computed_kind;
}

/* A reader that fails with it must recover with it, so it depends on it even if it peeked. */
void qv__raise_failure(lua_State *L, qv_signal signal) {
    qv_world *w = qv__world(L);
    bool was_tracking = qv_set_tracking(w, true);
    const char *text = qv_signal_failure(w, signal);
    qv_status status = text ? qv_last_status(w) : QV_NO_MEMORY; /* which a second read may find */
    qv_set_tracking(w, was_tracking);
    lua_pushstring(L, text ? text : qv_status_message(status));
    lua_pushinteger(L, status);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &failure_status);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &failure_text);
    qv__throw(L);
}

/* A whole number reads as an integer, and none at all as nil. */
static void push_aggregate(lua_State *L, double number) {
    lua_Integer whole;
    if (isnan(number)) {
        lua_pushnil(L);
    } else if (number == floor(number) && lua_numbertointeger(number, &whole)) {
        lua_pushinteger(L, whole);
    } else {
        lua_pushnumber(L, number);
    }
}

static int read_signal(lua_State *L, unsigned flags) {
    const handle *h = qv__check_handle(L, 1, CLASS_SIGNAL);
    qv_world *w = qv__world(L);
    const qv_type *type = qv_signal_type(w, signal_of(h));
    const void *bytes =
        type ? qv_signal_get_value(w, signal_of(h), type, flags | QV_GET_TRY) : NULL;
    if (type && !bytes) qv__raise_failure(L, signal_of(h));

    /* One that a trial has ended may come back, so its reader depends on it still. */
    if (!type) qv_signal_get_value(w, signal_of(h), NULL, flags | QV_GET_TRY);
    if (holds_lua_value(h)) {
        lua_getiuservalue(L, 1, HANDLE_VALUE);
    } else if (h->kind != &foreign_kind && bytes && type == qv_type_of(double)) {
        push_aggregate(L, *(const double *)bytes);
    } else {
        qv__push_copy(L, bytes ? qv__version_of(type) : NULL, bytes);
    }
    return 1;
}

static int get_value(lua_State *L) { return read_signal(L, 0); }
static int peek(lua_State *L) { return read_signal(L, QV_GET_UNTRACKED); }

static int try_value(lua_State *L) {
    qv_world *w = qv__world(L);
    qv_signal signal = signal_of(qv__check_handle(L, 1, CLASS_SIGNAL));
    const char *failure = qv_signal_type(w, signal) ? qv_signal_failure(w, signal) : NULL;
    if (!failure) return get_value(L);
    lua_pushstring(L, failure);
    lua_pushnil(L);
    lua_insert(L, -2);
    return 2;
}

static int set_value(lua_State *L) {
    const handle *h = qv__check_handle(L, 1, CLASS_SIGNAL);
    qv_script *s = qv__writer(L);
    if (is_computed(h)) qv__error(L, "a computed cannot be set; set what it reads");
    const qv_type *type = qv_signal_type(s->world, signal_of(h));
    if (!type) return 0;

    bool is_foreign = h->kind == &foreign_kind;
    const void *bytes = is_foreign ? qv__push_value_from(L, type, 2) : NULL;
    bool is_own = !is_foreign && s->frame && h->by.generation == s->frame->by->generation;
    if (!is_own && qv__starts_up(s) &&
        qv__skip_or_postpone(L, set_value, "set", "a signal", QV_NONE))
        return 0;
    lua_getiuservalue(L, 1, HANDLE_VALUE);
    if (lua_rawequal(L, 2, -1) && is_mutable(L, 2)) {
        if (!qv__log_bytes(s->world, &s->write_backs, sizeof s->write_backs))
            qv__check(L, QV_NO_MEMORY);
        s->write_backs++;
    }
    lua_value fingerprinted = is_foreign ? (lua_value){0} : hold(L, 1, 2);
    check_write(
        L, qv_signal_set_value(s->world, signal_of(h), type, is_foreign ? bytes : &fingerprinted));
    return 0;
}

typedef struct number_write {
    const handle *h;
    double number;
} number_write;

static int write_number_in_lua(lua_State *L) {
    const number_write *write = lua_touserdata(L, 1);
    lua_rawgeti(L, LUA_REGISTRYINDEX, write->h->self);
    lua_pushnumber(L, write->number);
    lua_value held = hold(L, 2, 3);
    check_write(
        L, qv_signal_set_value(qv__world(L), signal_of(write->h), qv_type_of(lua_value), &held));
    return 0;
}

static void write_number(qv_world *w, double number, void *user) {
    const handle *h = user;
    if (h->phase == LIVE)
        qv__run(&(call_frame){&h->by, .kind = FRAME_SERVICE}, write_number_in_lua,
                &(number_write){h, number});
}

qv_timer qv__tween_signal(lua_State *L, int index, qv_tween_desc *desc) {
    handle *h = qv__check_handle(L, index, CLASS_SIGNAL);
    desc->signal = signal_of(h);
    if (is_computed(h)) qv__error(L, "a computed cannot be tweened; tween what it reads");
    if (h->kind == &foreign_kind) return qv_tween_start_using(qv__world(L), desc);
    if (lua_getiuservalue(L, index, HANDLE_VALUE) != LUA_TNUMBER)
        qv__type_error(L, -1, "the value of a signal that is tweened", "a number");
    double from = lua_tonumber(L, -1);
    lua_pop(L, 1);
    return qv__tween_through(qv__world(L), desc, from, (number_writer){write_number, h});
}

static int untracked(lua_State *L) {
    qv__check_function(L, 1, "the first argument");
    bool was_tracking = qv_set_tracking(qv__world(L), false);
    int failed = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
    bool has_room = lua_checkstack(L, 1);
    if (has_room) qv_set_tracking(qv__world(L), was_tracking);
    if (failed) qv__throw(L);
    return lua_gettop(L);
}

void qv__open_signals(lua_State *L) {
    const class_desc signal = {"signal", FUNCTION_LIST({"peek", peek}, {"try", try_value}),
                               FUNCTION_LIST({"value", get_value}),
                               .setters = FUNCTION_LIST({"value", set_value})};
    qv__define_handle_class(L, CLASS_SIGNAL, &signal);
    luaL_setfuncs(L,
                  FUNCTION_LIST({"signal", new_signal}, {"computed", new_computed},
                                {"effect", new_effect}, {"untracked", untracked}),
                  0);
}
