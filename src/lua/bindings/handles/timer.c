/* qv.after and qv.every: timers that call a function or send an event. The timed changes are here
 * too. */
#include <math.h>

#include "lua/bindings/handles/handle.h"

#define SHORTEST_PERIOD 0.001

typedef struct timer_handle {
    handle h;
    qv_timer_desc desc;
    bool has_old_time; /* a reload has given it the time of the one that it replaces */
} timer_handle;

/* A script's times go to the nearest nanosecond, and its journals depend on that. */
static qv_time nearest_time(double seconds) { return qv__to_seconds(llround(seconds * 1e9)); }

static qv_timer timer_of(const handle *h) { return (qv_timer){h->id}; }

static void run_timer(qv_world *w, const qv_timer_call *call, void *user) {
    const handle *h = user;
    qv_script *s = h->by.script;
    call_frame f = {.by = &h->by};
    if (!qv__begin_handle_call(h, &f)) return;
    if (call->target) qv__push_entity(s->thread, call->target);
    qv__finish_call(s, &f, call->target != QV_NONE);
}

static qv_status start_timer(qv_world *w, handle *h) {
    qv_timer_desc *desc = &((timer_handle *)h)->desc;
    desc->owner = h->owner;
    return qv__started_as(w, h, qv_timer_start_using(w, desc).id);
}

static void stop_timer(qv_world *w, handle *h) { qv_timer_cancel(w, timer_of(h)); }

static void keep_time(lua_State *L, handle *h) {
    if (h->is_same) qv__timer_take_time(qv__world(L), timer_of(h), timer_of(h->old));
    ((timer_handle *)h)->has_old_time = h->is_same;
}

static void use_event(handle *h, qv_value event) { ((timer_handle *)h)->desc.event = event; }

static bool is_over(qv_world *w, const handle *h) { return !qv_timer_alive(w, timer_of(h)); }

static const handle_kind timer_kind = {CLASS_TIMER, start_timer,        stop_timer,
                                       use_event,   .is_over = is_over, .take_over = keep_time};

enum { SECONDS = 1, WHAT, SETTINGS, SELF, ANCHORS };

/* For a line whose timer was started by code that has left no handle to it. */
static int give_as_done(lua_State *L, timer_handle *t) {
    t->h.phase = ENDED;
    lua_settop(L, SELF);
    return 1;
}

/* A timer that is data outlasts reloads, so start-up code starts it once. An event that start-up
 * code repeats is a rule like any other, and is replaced. */
static int launch_data(lua_State *L, timer_handle *t, const char *verb, const qv_type *type) {
    bool starts_up = qv__starts_up(qv__script(L));
    t->h.is_action = !(starts_up && t->desc.every > 0);
    if (!t->h.is_action) qv__note_lasting(L, SELF, "every", SETTINGS, t->desc.target);
    t->h.outlasts_mod = t->desc.every == 0;

    /* A save keeps these with no handle, so only as their owner could the mod end them. */
    bool ends_with_mod = t->h.is_action && (t->desc.every > 0 || (starts_up && !t->desc.target));
    if (ends_with_mod && !t->h.owner.kind) t->h.owner = qv__mod_owner(qv__script(L));
    if (qv__is_told_again(qv__script(L))) return give_as_done(L, t);
    if (!starts_up || !t->h.is_action) return qv__launch(L, SELF);

    const char *action =
        lua_pushfstring(L, "%s %s %I", verb, type ? type->name : "", (lua_Integer)t->desc.target);
    lua_Integer number = qv__recall_result(L, action);
    if (!number) return lua_toboolean(L, -1) ? 1 : give_as_done(L, t);
    lua_pushvalue(L, SELF);
    qv__remember_result(L, action, number);
    return qv__launch(L, SELF);
}

static qv_value keep_value(lua_State *L, qv_value value) {
    qv__final_version(L, value.type);
    value.data = qv__push_value(L, value.type, value.data);
    lua_setiuservalue(L, SELF, HANDLE_VALUE);
    return value;
}

static int launch_event(lua_State *L, timer_handle *t) {
    qv_value event = qv__to_value(L, WHAT);
    if (!event.type || event.type->role != QV_ROLE_EVENT)
        qv__type_error(L, WHAT, "this", "a function, or an event such as Damage { amount = 3 }");
    t->desc.event = keep_value(L, event);
    return launch_data(L, t, "delay", event.type);
}

/* Takes the arguments up to the settings, and pushes the handle and its anchors. */
static timer_handle *new_timer(lua_State *L, qv_entity target, bool calls) {
    qv_time delay = nearest_time(qv__check_seconds(L, SECONDS, "the time"));
    qv__check_options(L, SETTINGS, OPTIONS("owner", "transient", "clock"));
    timer_handle *t = qv__new_handle(L, &timer_kind, sizeof *t, calls ? WHAT : 0, SETTINGS);
    t->desc = (qv_timer_desc){.after = delay,
                              .run = calls ? run_timer : NULL,
                              .target = target,
                              .transient = qv__flag_option(L, SETTINGS, "transient"),
                              .clock = qv__clock_option(L, SETTINGS),
                              .user = t,
                              .release = qv__release_handle,
                              .site = qv__world_site(L, &t->h.by)};
    qv__add_to_fingerprint(&t->h, target);
    return t;
}

static int start_either(lua_State *L, bool repeats) {
    qv_entity target = qv__to_entity(L, 1);
    if (target) lua_remove(L, 1);
    lua_settop(L, SETTINGS);
    if (repeats && qv__check_seconds(L, SECONDS, "the time") < SHORTEST_PERIOD)
        qv__type_error(L, SECONDS, "a period", "0.001 or more");
    bool calls = lua_isfunction(L, WHAT);
    timer_handle *t = new_timer(L, target, calls);
    if (repeats) t->desc.every = t->desc.after;
    qv__add_to_fingerprint(&t->h, repeats);
    if (calls && !t->desc.transient && qv__starts_up(qv__script(L)))
        qv__note_lasting(L, SELF, repeats ? "every" : "after", SETTINGS, target)->is_code = true;
    return calls ? qv__launch(L, SELF) : launch_event(L, t);
}

static int after(lua_State *L) { return start_either(L, false); }
static int every(lua_State *L) { return start_either(L, true); }

static timer_handle *new_change(lua_State *L) {
    qv_entity target = qv_lua_check_entity(L, 1);
    lua_remove(L, 1);
    lua_settop(L, SETTINGS);
    return new_timer(L, target, false);
}

static int set_after(lua_State *L) {
    timer_handle *t = new_change(L);
    qv_value value = qv__to_value(L, WHAT);
    if (!value.type || !qv__is_component(value.type))
        qv__type_error(L, WHAT, "this", "a component such as Health { hp = 3 }");
    t->desc.set = keep_value(L, value);
    return launch_data(L, t, "set later", value.type);
}

static int remove_after(lua_State *L) {
    timer_handle *t = new_change(L);
    t->desc.remove = qv__check_type(L, WHAT, A_COMPONENT);
    return launch_data(L, t, "remove later", t->desc.remove);
}

/* It has no WHAT, so its settings move up. */
static int despawn_after(lua_State *L) {
    if (qv_lua_check_entity(L, 1) == QV_WORLD) qv__error(L, "the world cannot be despawned");
    lua_settop(L, 4);
    lua_insert(L, 3);
    timer_handle *t = new_change(L);
    t->desc.despawn = true;
    return launch_data(L, t, "despawn later", NULL);
}

/* Gives true, having pushed a result, if start-up code must not change the timer now. One that has
 * taken over from an old one has had the change already. */
static bool is_spared(lua_State *L, const handle *h, lua_CFunction self, const char *verb) {
    if (qv__skip_or_postpone(L, self, verb, h->is_action ? "a timer" : NULL, QV_NONE)) return true;
    if (!((const timer_handle *)h)->has_old_time || qv__current_maker(qv__world(L)) != BY_START_UP)
        return false;
    qv__result(L, QV_OK);
    return true;
}

static int restart(lua_State *L) {
    const handle *h = qv__check_handle(L, 1, CLASS_TIMER);
    qv_time delay = nearest_time(qv__check_seconds(L, 2, "the time"));
    if (is_spared(L, h, restart, "restart")) return 1;
    return qv__result(L, qv_timer_restart(qv__world(L), timer_of(h), delay));
}

static int control(lua_State *L, lua_CFunction self, const char *verb,
                   qv_status (*call)(qv_world *, qv_timer)) {
    const handle *h = qv__check_handle(L, 1, CLASS_TIMER);
    if (is_spared(L, h, self, verb)) return 1;
    return qv__result(L, call(qv__world(L), timer_of(h)));
}

static int pause_timer(lua_State *L) { return control(L, pause_timer, "pause", qv_timer_pause); }
static int resume_timer(lua_State *L) {
    return control(L, resume_timer, "resume", qv_timer_resume);
}
static int fire(lua_State *L) { return control(L, fire, "fire", qv_timer_fire); }

static int set_period(lua_State *L) {
    const handle *h = qv__check_handle(L, 1, CLASS_TIMER);
    double period = lua_isnil(L, 2) ? 0 : qv__check_seconds(L, 2, "a period");
    if (!lua_isnil(L, 2) && period < SHORTEST_PERIOD)
        qv__type_error(L, 2, "a period", "0.001 or more");
    if (!is_spared(L, h, set_period, "set the period of"))
        qv__check(L, qv_timer_set_period(qv__world(L), timer_of(h), nearest_time(period)));
    return 0;
}

static int get_period(lua_State *L) {
    const timer_handle *t = qv__check_handle(L, 1, CLASS_TIMER);
    qv_time period =
        t->h.phase == NOT_LAUNCHED ? t->desc.every : qv_timer_period(qv__world(L), timer_of(&t->h));
    if (period == 0) return 0;
    lua_pushnumber(L, period);
    return 1;
}

static int get_paused(lua_State *L) {
    lua_pushboolean(L,
                    qv_timer_paused(qv__world(L), timer_of(qv__check_handle(L, 1, CLASS_TIMER))));
    return 1;
}

static int get_left(lua_State *L) {
    const timer_handle *t = qv__check_handle(L, 1, CLASS_TIMER);
    qv_time left =
        t->h.phase == NOT_LAUNCHED ? t->desc.after : qv_timer_left(qv__world(L), timer_of(&t->h));
    if (left == QV_NEVER) return 0;
    lua_pushnumber(L, left);
    return 1;
}

static int now(lua_State *L) {
    lua_pushnumber(L, qv_now(qv__world(L)));
    return 1;
}

void qv__open_timers(lua_State *L) {
    const class_desc desc = {
        "timer",
        FUNCTION_LIST({"restart", restart}, {"pause", pause_timer}, {"resume", resume_timer},
                      {"fire", fire}),
        FUNCTION_LIST({"left", get_left}, {"period", get_period}, {"paused", get_paused}),
        .setters = FUNCTION_LIST({"period", set_period})};
    qv__define_handle_class(L, CLASS_TIMER, &desc);
    qv__add_shared_functions(L, FUNCTION_LIST({"after", after}, {"every", every}));
    const luaL_Reg *changes = FUNCTION_LIST(
        {"set_after", set_after}, {"remove_after", remove_after}, {"despawn_after", despawn_after});
    qv__extend_class(L, CLASS_ENTITY, &(class_desc){.methods = changes});
    luaL_setfuncs(L, FUNCTION_LIST({"now", now}), 0);
}
