/* Reading the table that qv.serve is given. */
#include "base/file.h"
#include "lua/bindings/handles/server.h"

const struct qv_script_net *qv__net(lua_State *L) {
    const struct qv_script_net *net = qv__script(L)->options.net;
    if (net) return net;
    qv__error(L, "this host lets no script serve: it has given qv_script_open no .net; "
                 "`quiver run` does, if it was built with libquiver-net");
}

static const qv_type *const *types_option(lua_State *L, int index, const char *name, int anchors) {
    if (!qv__option(L, index, name)) return NULL;
    if (!lua_istable(L, -1)) qv__type_error(L, -1, name, "a list of types");
    size_t count = lua_rawlen(L, -1);
    qv__check_keys(L, -1, count, NO_OPTIONS);
    const qv_type **types = qv__alloc_anchored(L, anchors, (count + 1) * sizeof *types);
    for (size_t i = 0; i < count; i++, lua_pop(L, 1)) {
        lua_rawgeti(L, -1, (lua_Integer)i + 1);
        const type_object *t = qv__test_object(L, -1, CLASS_TYPE);
        if (!t) {
            const char *what = lua_pushfstring(L, "item %d of %s", (int)i + 1, name);
            qv__type_error(L, -2, what, "a type");
        }
        types[i] = t->type;
    }
    lua_pop(L, 1);
    return types;
}

static const qv_type *type_option(lua_State *L, int index, const char *name, unsigned roles) {
    if (!qv__option(L, index, name)) return NULL;
    const qv_type *type = qv__check_type(L, -1, roles);
    lua_pop(L, 1);
    return type;
}

static double number_option(lua_State *L, int index, const char *name) {
    if (!qv__option(L, index, name)) return 0;
    if (lua_type(L, -1) != LUA_TNUMBER) qv__type_error(L, -1, name, "a number");
    double number = lua_tonumber(L, -1);
    lua_pop(L, 1);
    return number;
}

static void read_groups(lua_State *L, int index, int anchors, qv_server_desc *desc) {
    if (!qv__option(L, index, "groups")) return;
    if (lua_istable(L, -1) && lua_rawlen(L, -1) > QV_MAX_GROUPS)
        qv__error(L, "a server can have %d kinds of group", QV_MAX_GROUPS);
    qv__check_keys(L, -1, QV_MAX_GROUPS, NO_OPTIONS);
    for (int i = 0; lua_rawgeti(L, -1, i + 1) != LUA_TNIL; i++, lua_pop(L, 1)) {
        qv__check_options(L, -1, OPTIONS("relation", "types"));
        desc->groups[i].relation = type_option(L, -1, "relation", A_RELATION);
        desc->groups[i].types = types_option(L, -1, "types", anchors);
    }
    lua_pop(L, 2);
}

static const char *const *read_origins(lua_State *L, int index, int anchors) {
    if (!qv__option(L, index, "origins")) return NULL;
    if (!lua_istable(L, -1)) qv__type_error(L, -1, "origins", "a list of strings");
    size_t count = lua_rawlen(L, -1);
    const char **origins = qv__alloc_anchored(L, anchors, (count + 1) * sizeof *origins);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, -1, (lua_Integer)i + 1);
        origins[i] = qv__check_text(L, -1, "an origin");
        qv__append(L, anchors);
    }
    lua_pop(L, 1);
    return origins;
}

/* A relative path starts at the script's folder. */
static const char *path_option(lua_State *L, int index, const char *name, int anchors) {
    const char *path = qv__text_option(L, index, name, anchors), *folder = qv__script(L)->folder;
    if (!path || qv__is_absolute_path(path) || !folder) return path;
    path = lua_pushfstring(L, "%s/%s", folder, path);
    qv__append(L, anchors);
    return path;
}

/* Whoever can reach the port can read all that is in the folder. */
static void check_folder(lua_State *L, int index, int anchors) {
    const char *given = qv__text_option(L, index, "folder", anchors);
    if (!given || qv__script(L)->options.trusted) return;
    if (qv__is_absolute_path(given) || *given == '.' || !*given || strstr(given, "/.") ||
        strstr(given, "\\."))
        qv__error(L, "folder should be inside the script's own, as \"page\" is, not \"%s\"", given);
}

void qv__read_server_options(lua_State *L, int index, int anchors, qv_server_desc *desc) {
    qv__check_options(L, index,
                      OPTIONS("shared", "owner_only", "groups", "position", "radius", "margin", "x",
                              "y", "inputs", "without_trials", "replies_at_once", "tick", "host",
                              "port", "folder", "certificate", "private_key", "origins",
                              "authenticate", "login", "owner", "client_limit", "rate_limit",
                              "message_limit", "backlog_limit", "heartbeat", "grace"));
    desc->shared = types_option(L, index, "shared", anchors);
    desc->owner_only = types_option(L, index, "owner_only", anchors);
    desc->inputs = types_option(L, index, "inputs", anchors);
    read_groups(L, index, anchors, desc);
    desc->position = type_option(L, index, "position", A_COMPONENT);
    desc->radius = number_option(L, index, "radius");
    desc->margin = number_option(L, index, "margin");
    desc->x = qv__text_option(L, index, "x", anchors);
    desc->y = qv__text_option(L, index, "y", anchors);
    desc->without_trials = qv__flag_option(L, index, "without_trials");
    desc->replies_at_once = qv__flag_option(L, index, "replies_at_once");

    check_folder(L, index, anchors);
    desc->host = qv__text_option(L, index, "host", anchors);
    desc->port = (int)qv__integer_option(L, index, "port", 0, UINT16_MAX);
    desc->folder = path_option(L, index, "folder", anchors);
    desc->certificate = path_option(L, index, "certificate", anchors);
    desc->private_key = path_option(L, index, "private_key", anchors);
    desc->origins = read_origins(L, index, anchors);

    desc->client_limit = (uint32_t)qv__integer_option(L, index, "client_limit", 1, INT32_MAX);
    desc->rate_limit = (uint32_t)qv__integer_option(L, index, "rate_limit", 1, INT32_MAX);
    desc->message_limit = (size_t)qv__integer_option(L, index, "message_limit", 1, INT32_MAX);
    desc->backlog_limit = (size_t)qv__integer_option(L, index, "backlog_limit", 1, INT32_MAX);
    desc->heartbeat = number_option(L, index, "heartbeat");
    desc->grace = number_option(L, index, "grace");
}
