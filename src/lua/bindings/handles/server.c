/* qv.serve. A reload makes a successor, which takes over the port and the clients. */
#include "lua/bindings/handles/server.h"

#include "base/message.h"
#include "lua/bindings/handles/await.h"

/* A login is a rule, which a journal's replay runs again, so it begins with an event. */
typedef struct {
    const char *credentials, *address;
    int port; /* as the script gave it */
} qv_login;
static QV_EVENT(qv_login, QV_FIELDS(credentials, address, port));

typedef struct server_handle {
    handle h;
    qv_server_desc desc;
    qv_server started;
    void *successor; /* until it takes over; an offline server is one for good */
    const handle *tick;
    script_callback *login;
    qv_observer login_observer;
    bool authenticates;
} server_handle;

/* Letting clients in */

typedef struct application {
    const server_handle *server;
    const qv_applicant *applicant;
    bool is_admitted;
} application;

/* Takes a function's two results. Gives whether it has let the applicant in. */
static bool judge(lua_State *L, qv_entity applicant) {
    if (lua_toboolean(L, -2)) return true;
    const char *reason = lua_isnil(L, -1) ? NULL : qv__check_text(L, -1, "the reason");
    qv__check(L, qv__net(L)->dismiss(qv__world(L), applicant, reason));
    return false;
}

static int call_authenticate(lua_State *L) {
    application *a = lua_touserdata(L, 1);
    lua_rawgeti(L, LUA_REGISTRYINDEX, a->server->h.function);
    qv__push_entity(L, a->applicant->entity);
    lua_pushstring(L, a->applicant->credentials);
    lua_pushstring(L, a->applicant->address);
    lua_call(L, 3, 2);
    a->is_admitted = judge(L, a->applicant->entity);
    return 0;
}

static bool authenticate(qv_world *w, const qv_applicant *applicant, void *user) {
    const server_handle *v = user;
    const qv_type *pending = v->h.by.script->options.net->pending;
    qv_login login = {applicant->credentials, applicant->address, v->desc.port};
    bool logs_in = v->login != NULL;
    application a = {v, applicant, .is_admitted = !v->authenticates};
    if (v->authenticates) qv__run(&(call_frame){.by = &v->h.by}, call_authenticate, &a);
    if (!a.is_admitted || !logs_in) return a.is_admitted;
    return !qv_set_value(w, applicant->entity, pending, NULL) &&
           !qv_emit(w, applicant->entity, qv_login, login);
}

enum { LOGIN_FUNCTION = 1, LOGIN_CREDENTIALS, LOGIN_ADDRESS };

static int finish_login(lua_State *L, int status, lua_KContext context) {
    qv_entity applicant = qv__to_entity(L, 1);
    if (status != LUA_OK && status != LUA_YIELD) {
        qv__net(L)->dismiss(qv__world(L), applicant, "the server could not check the credentials");
        qv__throw(L);
    }
    if (judge(L, applicant))
        qv__check(L, qv_remove_value(qv__world(L), applicant, qv__net(L)->pending));
    return 0;
}

static int run_login(lua_State *L) {
    lua_pushcfunction(L, qv__explain_error);
    lua_pushvalue(L, lua_upvalueindex(LOGIN_FUNCTION));
    lua_pushvalue(L, 1);
    lua_pushvalue(L, lua_upvalueindex(LOGIN_CREDENTIALS));
    lua_pushvalue(L, lua_upvalueindex(LOGIN_ADDRESS));
    return finish_login(L, lua_pcallk(L, 3, 2, 2, 0, finish_login), 0);
}

static int start_login(lua_State *L) {
    const qv_notice *n = qv__script(L)->frame->notice;
    lua_pushcfunction(L, qv__start_routine);
    qv__push_entity(L, n->entity);
    qv__push_callback(L, lua_touserdata(L, 1));
    lua_pushstring(L, qv_payload(n, qv_login)->credentials);
    lua_pushstring(L, qv_payload(n, qv_login)->address);
    lua_pushcclosure(L, run_login, LOGIN_ADDRESS);
    lua_createtable(L, 0, 1);
    lua_pushboolean(L, true);
    lua_setfield(L, -2, "transient");
    lua_call(L, 3, 0);
    return 0;
}

static void on_login(qv_world *w, const qv_notice *n, void *user) {
    const server_handle *v = user;
    const struct qv_script_net *net = v->h.by.script->options.net;
    if (qv_payload(n, qv_login)->port != v->desc.port) return;
    if (!qv__run(&(call_frame){v->login, .notice = n}, start_login, v->login))
        net->dismiss(w, n->entity, "the server could not check the credentials");
}

/* Starting, replacing and stopping */

static void release(qv_world *w, void *user) {
    server_handle *v = user;
    v->successor = NULL;
    qv_observer_revoke(w, v->login_observer);
    qv__release_handle(w, user);
}

static bool is_same_text(const char *a, const char *b) {
    return a == b || (a && b && !strcmp(a, b));
}

static const char *what_needs_a_restart(const server_handle *v, const server_handle *old) {
    const qv_server_desc *now = &v->desc, *was = &old->desc;
    if (now->port != was->port && now->port != old->started.port) return "port";
    if (!is_same_text(now->host, was->host)) return "host";
    if (!is_same_text(now->certificate, was->certificate)) return "certificate";
    if (!is_same_text(now->private_key, was->private_key)) return "private_key";
    return now->heartbeat != was->heartbeat ? "heartbeat" : NULL;
}

static qv_status prepare(qv_world *w, server_handle *v, const server_handle *old, qv_fault *fault) {
    const char *changed = old ? what_needs_a_restart(v, old) : NULL;
    if (changed) return qv__set_fault(fault, QV_MISUSE, "a new %s needs a restart", changed);
    if (!v->login) return QV_OK;
    v->login_observer =
        qv_observe(w, .on = {qv_on_event(qv_login)}, .run = on_login, .user = v, .name = "login");
    if (v->login_observer.id) return QV_OK;
    return qv__set_fault(fault, qv_last_status(w), "%s", qv_status_message(qv_last_status(w)));
}

static qv_status start(qv_world *w, handle *h) {
    server_handle *v = (server_handle *)h;
    const struct qv_script_net *net = h->by.script->options.net;
    const server_handle *old = h->old && h->old->phase == LIVE ? (server_handle *)h->old : NULL;
    qv_fault fault = {""};
    qv_server_desc desc = v->desc;
    desc.owner = h->owner;
    desc.tick.id = v->tick ? v->tick->id : 0;
    desc.fault = &fault;
    qv_status status = prepare(w, v, old, &fault);
    if (status) {
        release(w, v);
    } else {
        status = old || net->is_offline ? net->serve_successor(w, &desc, &v->successor)
                                        : net->serve(w, &desc);
    }
    if (status == QV_GONE || !status) return status;
    return qv__report_at(w, NULL, status == QV_NO_MEMORY ? status : QV_MISUSE, "%s: qv.serve: %s",
                         h->by.site ? h->by.site : "?", fault.text);
}

static void stop(qv_world *w, handle *h) {
    const server_handle *v = (server_handle *)h;
    const struct qv_script_net *net = h->by.script->options.net;
    if (v->successor) {
        net->give_up(w, v->successor);
    } else {
        net->stop(w, v->started);
    }
}

static void take_over(lua_State *L, handle *h) {
    server_handle *v = (server_handle *)h;
    const struct qv_script_net *net = h->by.script->options.net;
    if (net->is_offline) return;
    net->take_over(qv__world(L), v->successor, ((server_handle *)h->old)->started, &v->started);
    v->successor = NULL;
}

static const handle_kind kind = {CLASS_SERVER, start, stop, .faces_outward = true,
                                 .take_over = take_over};

static int serve(lua_State *L) {
    enum { SETTINGS = 1, AUTHENTICATE, SELF, ANCHORS };
    qv__net(L);
    lua_settop(L, SETTINGS);
    bool authenticates = qv__function_option(L, SETTINGS, "authenticate");
    lua_settop(L, AUTHENTICATE);
    server_handle *v = qv__new_handle(L, &kind, sizeof *v, AUTHENTICATE, SETTINGS);
    qv__read_server_options(L, SETTINGS, ANCHORS, &v->desc);
    if (qv__option(L, SETTINGS, "tick")) {
        v->tick = qv__check_tick(L, -1);
        qv__append(L, ANCHORS);
    }
    if (qv__function_option(L, SETTINGS, "login")) {
        v->login = qv__new_callback(L, -1, sizeof *v->login);
        qv__append(L, ANCHORS);
    }
    v->authenticates = authenticates;
    v->desc.authenticate = authenticate;
    v->desc.user = v;
    v->desc.release = release;
    v->desc.started = &v->started;
    return qv__launch(L, SELF);
}

/* While a reload runs the top level, that is the port of the server which this one will replace. */
static int get_port(lua_State *L) {
    const server_handle *v = qv__check_handle(L, 1, CLASS_SERVER);
    int port = v->started.port;
    EACH_HANDLE(h, qv__script(L)) {
        const server_handle *old = (server_handle *)h;
        if (!port && h->kind == &kind && old->desc.port == v->desc.port) port = old->started.port;
    }
    lua_pushinteger(L, port ? port : v->desc.port);
    return 1;
}

void qv__open_servers(lua_State *L) {
    qv__define_handle_class(L, CLASS_SERVER,
                            &(class_desc){"server", .getters = FUNCTION_LIST({"port", get_port})});
    luaL_setfuncs(L, FUNCTION_LIST({"serve", serve}), 0);
}
