/* Observers. Each trigger's function serves three ways: qv.on(...) makes an observer,
 * entity:on(...) makes one of that entity, and observer:on(...) adds a trigger to an observer. */
#include "lua/bindings/handles/handle.h"

typedef struct observer_handle {
    handle h;
    qv_observer_desc desc;
    telling retelling; /* how the reload that makes it will tell it of what it has heard before */
    enum { AS_DECLARED, PAUSED, RESUMED } in_play; /* what a rule last did to it */
} observer_handle;

/* Two triggers that are no kind of notice. */
enum { ON_DISABLE = QV_UNLINK + 1, ON_ENABLE };

/* By qv_notice_kind, and then those. */
static const char *const kind_names[] = {
    "run",  "add",        "change", "remove", "dying",  "despawn", "event",   "match",  "unmatch",
    "exit", "transition", "enter",  "link",   "relink", "unlink",  "disable", "enable", NULL};

/* The function is given the entity, the value that the notice is about, and the other one. A
 * link's target comes after its source. */
static int notify_in_lua(lua_State *L) {
    const handle *h = lua_touserdata(L, 1);
    const call_frame *f = h->by.script->frame;
    lua_rawgeti(L, LUA_REGISTRYINDEX, h->function);
    qv__push_entity(L, f->notice->entity);
    if (f->notice->kind >= QV_LINK) qv__push_entity(L, f->notice->target);
    qv__push_borrowed(L, f, 0);
    qv__push_borrowed(L, f, 1);
    lua_call(L, f->notice->kind >= QV_LINK ? 4 : 3, 0);
    return 0;
}

static NOINLINE void notify_slowly(const qv_notice *n, const handle *h, telling told) {
    bool leaving = n->kind == QV_REMOVE || n->kind == QV_EXIT || n->kind == QV_UNLINK;
    call_frame f = {&h->by, .telling = told, .notice = n, .type = n->type};
    f.values[leaving] = n->after;
    f.values[!leaving] = n->before;
    if (n->kind == QV_EMIT && n->type->size == 0) f.values[0] = n->type;
    qv__run(&f, notify_in_lua, h);
}

/* Where no argument takes memory to push, the function can be called directly. */
static void notify(qv_world *w, const qv_notice *n, void *user) {
    const handle *h = user;
    bool is_direct = n->kind == QV_EMIT || n->kind == QV_CHANGE || n->kind == QV_ADD;
    if (!is_direct || !qv__has_fields(n->type)) {
        notify_slowly(n, h, NOT_TOLD);
        return;
    }
    qv_script *s = h->by.script;
    lua_State *L = s->thread;
    bool has_before = n->kind == QV_CHANGE;
    call_frame f = {&h->by, .notice = n, .type = n->type, .values = {n->after, n->before}};
    if (!qv__begin_handle_call(h, &f)) return;
    qv__push_entity(L, n->entity);
    qv__push_tagged(L, BORROWED_TAG, f.serial << 1);
    if (has_before) qv__push_tagged(L, BORROWED_TAG, f.serial << 1 | 1);
    qv__finish_call(s, &f, 2 + has_before);
}

typedef struct hearing {
    const observer_handle *observer;
    qv_entity entity;
    telling told;
} hearing;

static int sort_out_notice(lua_State *L) {
    hearing *it = lua_touserdata(L, 1);
    const handle *h = &it->observer->h;
    if (h->is_held) qv__note_unheard(L, h, it->entity);
    if (!qv__is_unheard(L, h, it->entity)) it->told = it->observer->retelling;
    return 0;
}

/* While a reload holds it, it only notes what comes to fit. */
static void notify_catch_up(qv_world *w, const qv_notice *n, void *user) {
    const handle *h = user;
    hearing it = {user, n->entity, qv__catches_up(n->kind) ? TOLD_FIRST : NOT_TOLD};
    if (it.told && (h->is_held || h->by.script->retold == h))
        qv__run(&(call_frame){&h->by, .kind = FRAME_SERVICE}, sort_out_notice, &it);
    if (!h->is_held) notify_slowly(n, h, it.told);
}

static qv_observer observer_of(const handle *h) { return (qv_observer){h->id}; }

static bool are_same_types(const qv_type *const *x, const qv_type *const *y) {
    for (; x && y && *x && *x == *y; x++) y++;
    return (x ? *x : NULL) == (y ? *y : NULL);
}

static bool has_same_filters(const qv_observer_desc *x, const qv_observer_desc *y) {
    return are_same_types(x->on->with, y->on->with) && are_same_types(x->with, y->with);
}

/* Whether it stands for one that has acted already on all that fits. */
static bool has_acted(const observer_handle *o) {
    const observer_handle *old = (const observer_handle *)o->h.old;
    if (o->desc.run != notify_catch_up || o->desc.once || !o->h.is_held) return false;
    if (!old) return o->h.by.script->is_resuming;
    return old->h.phase == LIVE && old->desc.run == notify_catch_up &&
           old->desc.on->kind == o->desc.on->kind && old->desc.on->type == o->desc.on->type &&
           old->desc.on->entity == o->desc.on->entity &&
           (o->h.is_same || has_same_filters(&old->desc, &o->desc));
}

static qv_status start(qv_world *w, handle *h) {
    observer_handle *o = (observer_handle *)h;
    qv_observer_desc desc = o->desc;
    o->retelling = !has_acted(o)           ? NOT_TOLD
                   : h->old && !h->is_same ? TOLD_AGAIN_WHEN_EDITED
                                           : TOLD_AGAIN;
    if (desc.run == notify_catch_up) h->spawns_run = qv__run_name(w);
    h->has_lost_spawns = o->retelling && !h->old;
    h->by.makes_again = desc.catch_up || desc.mirror;
    desc.catch_up &= !h->is_held;
    qv_status status = qv__started_as(w, h, qv_observe_using(w, &desc).id);
    if (h->is_held && !o->retelling) qv_observer_pause(w, observer_of(h));
    return status;
}

static void take_over(lua_State *L, handle *h) {
    if (h->is_same) ((observer_handle *)h)->in_play = ((observer_handle *)h->old)->in_play;
    if (((observer_handle *)h)->retelling) qv__take_over_spawns(L, h);
}

/* A mirror's variables have started afresh, so it catches up too. */
static void open_observer(lua_State *L, handle *h) {
    qv_script *s = qv__script(L);
    const observer_handle *o = (observer_handle *)h;
    (o->in_play == PAUSED ? qv_observer_pause : qv_observer_resume)(s->world, observer_of(h));
    if (o->in_play == PAUSED || !h->by.makes_again) return;
    s->retold = o->retelling ? h : NULL;
    qv_status status = qv__observer_catch_up(s->world, observer_of(h));
    s->retold = NULL;
    qv__check(L, status);
}

void qv__tell_afresh(lua_State *L, handle *h) {
    const observer_handle *o = (observer_handle *)h;
    if (h->kind->class_id != CLASS_OBSERVER || h->phase != LIVE || o->desc.run != notify_catch_up)
        return;
    while (h->made) {
        handle *made = CONTAINER_OF(h->made, handle, in_maker);
        qv__chain_remove(h->made);
        qv__end_handle(made);
    }
    qv__check(L, qv__observer_catch_up(qv__world(L), observer_of(h)));
}

static void stop(qv_world *w, handle *h) { qv_observer_revoke(w, observer_of(h)); }

static bool is_over(qv_world *w, const handle *h) { return !qv_observer_alive(w, observer_of(h)); }

static const handle_kind observer_kind = {
    CLASS_OBSERVER, start, stop, .is_over = is_over, .take_over = take_over, .open = open_observer};

/* Reads the arguments from `at` to `last`. */
static qv_trigger read_trigger(lua_State *L, qv_notice_kind kind, int at, int last, int anchors) {
    qv_trigger t = {.kind = kind};
    if (at <= last && qv__to_entity(L, at)) t.entity = qv__to_entity(L, at++);
    if ((int)kind == ON_DISABLE) {
        t = (qv_trigger){QV_ADD, .type = qv_type_of(qv_disabled), .entity = t.entity};
    } else if ((int)kind == ON_ENABLE) {
        qv__push_type(L, qv_type_of(qv_disabled));
        const qv_type *const *disabled = qv__check_types(L, -1, anchors);
        lua_pop(L, 1);
        t = (qv_trigger){QV_MATCH, .without = disabled, .entity = t.entity};
    } else if (kind == QV_MATCH || kind == QV_UNMATCH) {
        qv__check_filter(L, at++, anchors, &t.with, &t.without);
    } else if (kind >= QV_LINK) {
        if (!qv__is_any(L, at)) t.type = qv__check_type(L, at, A_RELATION);
        t.at_target = ++at <= last && qv__to_entity(L, at);
        if (t.at_target && t.entity) qv__error(L, "watch one source or one target, and not both");
        if (t.at_target) t.entity = qv__to_entity(L, at++);
    } else if (kind != QV_BY_HAND && kind != QV_DYING && kind != QV_DESPAWN) {
        unsigned roles = kind == QV_EMIT ? AN_EVENT : kind >= QV_EXIT ? A_STATE : A_COMPONENT;
        if (kind >= QV_EXIT) qv__resolve_machine_states(L, at, last);
        const type_object *named = qv__test_object(L, at, CLASS_TYPE);
        if (named && named->type->role == QV_ROLE_RELATION)
            qv__error(L, "%s is a relation; use on_link, on_relink or on_unlink",
                      named->type->name);
        if (!qv__is_any(L, at)) t.type = qv__check_type(L, at, roles);
        at++;
    }
    if (t.type && at <= last && (kind == QV_EXIT || kind == QV_TRANSITION))
        t.from = qv__check_matcher(L, at++, anchors, t.type, WITH_PREDICATES);
    if (t.type && at <= last && (kind == QV_ENTER || kind == QV_TRANSITION))
        t.to = qv__check_matcher(L, at++, anchors, t.type, WITH_PREDICATES);
    if (at <= last) qv__type_error(L, at, "this", "the observer's function");
    return t;
}

static void read_options(lua_State *L, int options, int anchors, qv_observer_desc *desc) {
    static const char *const deliveries[] = {"both", "broadcast", "targeted", NULL};
    qv__check_options(L, options,
                      OPTIONS("name", "priority", "once", "catch_up", "family_limit", "owner",
                              "with", "without", "when", "delivery", "aimed", "mirror",
                              "transient"));
    desc->priority = (int16_t)qv__integer_option(L, options, "priority", INT16_MIN, INT16_MAX);
    desc->family_limit = (uint32_t)qv__integer_option(L, options, "family_limit", 1, UINT32_MAX);
    desc->once = qv__flag_option(L, options, "once");
    desc->catch_up = qv__flag_option(L, options, "catch_up");
    desc->mirror = qv__flag_option(L, options, "mirror");
    desc->transient = qv__flag_option(L, options, "transient");
    desc->when = qv__read_condition(L, options, anchors);
    if (qv__option(L, options, "with")) desc->with = qv__check_types(L, -1, anchors);
    if (qv__option(L, options, "without")) desc->without = qv__check_types(L, -1, anchors);
    if (qv__option(L, options, "aimed")) desc->on->aimed = qv__check_type(L, -1, A_COMPONENT);
    if (qv__option(L, options, "delivery"))
        desc->on->delivery = (qv_delivery)qv__check_choice(L, -1, "a delivery", deliveries);
    desc->name = qv__text_option(L, options, "name", anchors);
}

static int observe(lua_State *L, qv_notice_kind kind) {
    int function = lua_gettop(L);
    if (function > 1 && !lua_isfunction(L, function) && lua_isfunction(L, function - 1)) function--;
    qv__check_function(L, function ? function : 1, "the last argument");
    int options = function + 1;
    int self = options + 1;
    lua_settop(L, options);

    observer_handle *o = qv__new_handle(L, &observer_kind, sizeof *o, function, options);
    o->desc = (qv_observer_desc){.run = notify, .user = o, .release = qv__release_handle};
    o->desc.owner = o->h.owner;
    qv__add_to_fingerprint(&o->h, kind);
    o->desc.on[0] = read_trigger(L, kind, 1, function - 1, self + 1);
    read_options(L, options, self + 1, &o->desc);
    if (o->desc.catch_up && !o->desc.mirror) o->desc.run = notify_catch_up;
    if (o->desc.name) {
        o->desc.site = qv__world_site(L, &o->h.by);
    } else {
        o->desc.name = o->h.by.site;
    }
    if (qv__starts_up(qv__script(L)) && !o->desc.catch_up)
        qv__note_lasting(L, self, "observer", options, o->desc.on[0].entity);
    return qv__launch(L, self);
}

/* Takes the observer, the trigger's kind and its arguments. */
static int edit_triggers(lua_State *L, lua_CFunction self,
                         qv_status (*edit)(qv_world *, qv_observer, qv_trigger)) {
    const handle *h = qv__check_handle(L, 1, CLASS_OBSERVER);
    qv_notice_kind kind = (qv_notice_kind)qv__check_choice(L, 2, "a kind of notice", kind_names);
    int last = lua_gettop(L);
    lua_getiuservalue(L, 1, HANDLE_ANCHORS);
    qv_trigger t = read_trigger(L, kind, 3, last, last + 1);
    lua_settop(L, last);
    if (!qv__skip_or_postpone(L, self, NULL, NULL, QV_NONE))
        qv__check(L, edit(qv__world(L), observer_of(h), t));
    lua_settop(L, 1);
    return 1;
}

static int add_trigger(lua_State *L) { return edit_triggers(L, add_trigger, qv_observer_add); }
static int drop_trigger(lua_State *L) { return edit_triggers(L, drop_trigger, qv_observer_drop); }

static int on(lua_State *L) {
    qv_notice_kind kind = (qv_notice_kind)lua_tointeger(L, lua_upvalueindex(1));
    if (!qv__test_object(L, 1, CLASS_OBSERVER)) return observe(L, kind);
    lua_pushstring(L, kind_names[kind]);
    lua_insert(L, 2);
    return add_trigger(L);
}

static int new_observer(lua_State *L) { return observe(L, QV_BY_HAND); }

/* What a rule has done outweighs what start-up code does again. */
static int set_paused(lua_State *L, lua_CFunction self, bool paused) {
    observer_handle *o = qv__check_handle(L, 1, CLASS_OBSERVER);
    if (qv__skip_or_postpone(L, self, NULL, NULL, QV_NONE)) return 1;
    qv_world *w = qv__world(L);
    if (o->h.phase == LIVE && !qv__log_bytes(w, &o->in_play, sizeof o->in_play))
        return qv__result(L, QV_NO_MEMORY);
    if (qv__current_maker(w) != BY_START_UP) o->in_play = paused ? PAUSED : RESUMED;
    if (o->in_play) paused = o->in_play == PAUSED;
    return qv__result(L, (paused ? qv_observer_pause : qv_observer_resume)(w, observer_of(&o->h)));
}

static int pause_observer(lua_State *L) { return set_paused(L, pause_observer, true); }
static int resume_observer(lua_State *L) { return set_paused(L, resume_observer, false); }

static int run_by_hand(lua_State *L) {
    const handle *h = qv__check_handle(L, 1, CLASS_OBSERVER);
    qv_entity e = lua_isnoneornil(L, 2) ? QV_NONE : qv_lua_check_entity(L, 2);
    if (qv__skip_or_postpone(L, run_by_hand, NULL, NULL, e)) return 1;
    return qv__result(L, qv_observer_run(qv__world(L), observer_of(h), e));
}

static const qv_notice *running_notice(lua_State *L) {
    const call_frame *f = qv__script(L)->frame;
    if (!f || !f->notice) qv__error(L, "only an observer has a notice");
    return f->notice;
}

static void set_integer(lua_State *L, const char *name, uint64_t value) {
    lua_pushinteger(L, (lua_Integer)value);
    lua_setfield(L, -2, name);
}

static int describe_notice(lua_State *L) {
    const qv_notice *n = running_notice(L);
    lua_createtable(L, 0, 8);
    lua_pushstring(L, kind_names[n->kind]);
    lua_setfield(L, -2, "kind");
    qv__push_entity(L, n->entity);
    lua_setfield(L, -2, "entity");
    qv__push_entity(L, n->target);
    lua_setfield(L, -2, "target");
    lua_pushboolean(L, n->despawning);
    lua_setfield(L, -2, "despawning");
    lua_pushboolean(L, n->reentry);
    lua_setfield(L, -2, "reentry");
    lua_pushboolean(L, n->restored);
    lua_setfield(L, -2, "restored");
    set_integer(L, "tree", n->tree);
    set_integer(L, "origin", n->origin);
    if (!n->type) return 1;
    qv__push_type(L, n->type);
    lua_setfield(L, -2, "type");
    return 1;
}

static const qv_notice *running_event(lua_State *L) {
    const qv_notice *n = running_notice(L);
    if (n->kind != QV_EMIT) qv__error(L, "only events can be stopped");
    return n;
}

static int stop_event(lua_State *L) { return qv__result(L, qv_stop(running_event(L))); }
static int stop_bubbling(lua_State *L) { return qv__result(L, qv_stop_bubbling(running_event(L))); }

static int aimed_at(lua_State *L) {
    lua_pushboolean(L, qv_aimed_at_type(running_notice(L), qv__check_type(L, 1, A_COMPONENT)));
    return 1;
}

void qv__open_observers(lua_State *L) {
    const luaL_Reg *methods = FUNCTION_LIST({"pause", pause_observer}, {"resume", resume_observer},
                                            {"run", run_by_hand}, {"drop", drop_trigger});
    qv__define_handle_class(L, CLASS_OBSERVER, &(class_desc){"observer", .methods = methods});
    luaL_setfuncs(L,
                  FUNCTION_LIST({"observer", new_observer}, {"notice", describe_notice},
                                {"stop", stop_event}, {"stop_bubbling", stop_bubbling},
                                {"aimed_at", aimed_at}),
                  0);
    for (int kind = QV_ADD; kind <= ON_ENABLE; kind++) {
        const char *name = lua_pushfstring(L, kind == QV_EMIT ? "on" : "on_%s", kind_names[kind]);
        lua_pushinteger(L, kind);
        lua_pushcclosure(L, on, 1);
        lua_pushvalue(L, -1);
        qv__add_shared_method(L, name);
        lua_pushvalue(L, -1);
        qv__add_method(L, CLASS_OBSERVER, name);
        lua_rawset(L, -3);
    }
}
