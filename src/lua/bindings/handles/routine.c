/* Lua coroutines as the core's routines: a state's body, a task, or a child of either. */
#include "lua/bindings/handles/routine.h"

#include "lua/bindings/handles/await.h"
#include "lua/bindings/handles/machine.h"
#include "lua/bindings/handles/tween.h"
#include "lua/sandbox/sandbox.h"

enum { MOST_CHILDREN = 64 };

typedef struct coroutine_locals {
    lua_State *thread;
    int ref; /* the coroutine; or before its first run, a child's function */
} coroutine_locals;

/* One run of a routine, from where it last waited. */
typedef struct routine_run {
    call_frame frame;
    coroutine_locals *coroutine;
    routine_source *source;
    bool asked; /* it has told the core what it waits for */
} routine_run;

static int begin_coroutine(lua_State *L, routine_run *t) {
    coroutine_locals *f = t->coroutine;
    if (f->ref) {
        lua_rawgeti(L, LUA_REGISTRYINDEX, f->ref);
    } else {
        qv__push_callback(L, t->source);
    }
    lua_State *thread = qv__new_coroutine(L);
    if (f->ref) {
        lua_rawseti(L, LUA_REGISTRYINDEX, f->ref);
    } else {
        f->ref = luaL_ref(L, LUA_REGISTRYINDEX);
    }
    f->thread = thread;
    qv_entity e = qv_routine_entity(t->frame.routine);
    if (e) qv__push_entity(thread, e);
    return e != QV_NONE;
}

/* Moves the machine to the state whose name is on top of the stack. */
static void jump(lua_State *L, routine_run *t) {
    qv_machine *m = qv_routine_machine(t->frame.routine);
    if (!m) qv__error(L, "only a machine's state can yield the name of another");
    qv_machine_jump(m, qv__check_state_name(L, -1, qv_machine_chart(m)));
}

/* What a plain coroutine.yield gave is on top of the stack. */
static void wait_as_yielded(lua_State *L, routine_run *t) {
    double seconds = 0;
    if (lua_type(L, -1) == LUA_TSTRING) {
        jump(L, t);
    } else if (!lua_isnil(L, -1)) {
        seconds = qv__check_seconds(L, -1, "what a routine yields, if no state's name,");
    }
    qv_routine *r = t->frame.routine;
    qv__check(L, seconds > 0 ? qv_routine_wait(r, seconds) : qv_routine_yield(r));
}

static int resume(lua_State *L) {
    routine_run *t = lua_touserdata(L, 1);
    int arguments = t->coroutine->thread ? 0 : begin_coroutine(L, t);
    lua_State *thread = t->coroutine->thread;
    int results;
    int status = lua_resume(thread, L, arguments, &results);
    if (status != LUA_OK && status != LUA_YIELD) {
        qv__end_last_fuel(qv__script(L), &t->frame);
        lua_xmove(thread, L, 1);
        qv__throw(L);
    }
    if (results == 0) {
        lua_pushnil(L);
    } else {
        lua_pop(thread, results - 1);
        lua_xmove(thread, L, 1);
    }
    if (status == LUA_YIELD && !t->asked) wait_as_yielded(L, t);
    bool names_a_state = lua_type(L, -1) == LUA_TSTRING && qv_routine_machine(t->frame.routine);
    if (status == LUA_OK && names_a_state) jump(L, t);
    return 0;
}

static void run(qv_routine *routine, void *locals, void *user) {
    routine_source *source = user;
    routine_run t = {{&source->by, .routine = routine}, locals, .source = source};
    if (source->host->phase == LIVE && !qv__run(&t.frame, resume, &t)) qv_routine_fail(routine);
}

static int close_coroutine(lua_State *L) {
    const coroutine_locals *f = lua_touserdata(L, 1);
    qv__meter(qv__script(L), f->thread);
    if (lua_resetthread(f->thread) == LUA_OK) return 0;
    lua_xmove(f->thread, L, 1);
    qv__throw(L);
}

static void clean_up(qv_routine *routine, void *locals, void *user) {
    coroutine_locals *f = locals;
    routine_source *source = user;
    if (f->thread && lua_status(f->thread) == LUA_YIELD)
        qv__run(&(call_frame){.by = &source->by}, close_coroutine, f);
    if (f->ref) luaL_unref(source->by.script->thread, LUA_REGISTRYINDEX, f->ref);
}

qv_body qv__routine_body(routine_source *made) {
    return (qv_body){run, sizeof(coroutine_locals), .cleanup = clean_up, .user = made};
}

static routine_run *current_run(lua_State *L) {
    call_frame *f = qv__script(L)->frame;
    routine_run *t = f && f->routine ? (routine_run *)f : NULL;
    if (!t || t->coroutine->thread != L)
        qv__error(L, "only a routine can wait; start one with qv.start");
    if (!lua_isyieldable(L)) qv__error(L, "a routine cannot wait inside a batch or a sort");
    return t;
}

static int suspend(lua_State *L, routine_run *t, qv_status status, lua_KFunction then) {
    if (!qv__check(L, status))
        qv__error(L, "the routine cannot wait: %s", qv_status_message(status));
    t->asked = true;
    return lua_yieldk(L, 0, 0, then);
}

qv_routine *qv__current_routine(lua_State *L) { return current_run(L)->frame.routine; }

int qv__wait_for_event(lua_State *L, const qv_type *event, lua_KFunction then) {
    routine_run *t = current_run(L);
    return suspend(L, t, qv_routine_listen(t->frame.routine, event, QV_FOREVER), then);
}

static int after_time(lua_State *L, int status, lua_KContext context) {
    lua_pushnumber(L, qv_routine_dt(current_run(L)->frame.routine));
    return 1;
}

static int after_event(lua_State *L, int status, lua_KContext context) {
    const qv_type *event = qv__check_type(L, 1, AN_EVENT);
    qv__push_copy(L, event, qv_heard_value(current_run(L)->frame.routine, event));
    return 1;
}

static int after_frame(lua_State *L, int status, lua_KContext context) {
    routine_run *t = current_run(L);
    lua_settop(L, 1);
    lua_pushvalue(L, 1);
    lua_call(L, 0, 1);
    if (lua_toboolean(L, -1) || !qv_routine_poll_again(t->frame.routine)) return 1;
    return suspend(L, t, QV_OK, after_frame);
}

/* Each of a tween's numbers has a timer, and the context is the one being waited for. */
static int after_tween(lua_State *L, int status, lua_KContext context) {
    routine_run *t = current_run(L);
    const tween_object *m = lua_touserdata(L, 1);
    for (; (size_t)context < m->count; context++) {
        if (!qv_routine_await_again(t->frame.routine, m->timers[context])) continue;
        t->asked = true;
        return lua_yieldk(L, 0, context, after_tween);
    }
    return 0;
}

/* Every routine that hears it looks whether its own has come. */
static QV_EVENT_TAG(qv_awaited);

void qv__wake(qv_world *w, awaited *it) {
    it->has_come = true;
    if (it->waits && it->waiter) qv_emit(w, it->waiter, qv_awaited);
    if (it->waits && !it->waiter) qv_broadcast(w, qv_awaited);
}

/* The time that is left, and the function that follows, are on top of the stack. A state's body
 * hears no broadcast, and a disabled entity's routine hears nothing, so both also look by the
 * clock. */
static int look_again(lua_State *L, int status, lua_KContext context) {
    awaited *it = (awaited *)context; /* NOLINT(performance-no-int-to-ptr) */
    routine_run *t = current_run(L);
    qv_routine *r = t->frame.routine;
    double left = lua_tonumber(L, -2);
    if (status == LUA_YIELD && left < QV_FOREVER) left -= qv_routine_dt(r);
    if (it->has_come || left < 1e-6) {
        lua_CFunction then = lua_tocfunction(L, -1);
        lua_pop(L, 2);
        return then(L);
    }
    lua_pushnumber(L, left);
    lua_replace(L, -3);
    qv_status asked = qv_routine_machine(r)
                          ? qv_routine_yield(r)
                          : qv_routine_listen(r, qv_type_of(qv_awaited), left < 1 ? left : 1);
    if (!qv__check(L, asked)) qv__error(L, "the routine cannot wait: %s", qv_status_message(asked));
    t->asked = true;
    return lua_yieldk(L, 0, context, look_again);
}

int qv__await(lua_State *L, awaited *it, double timeout, lua_CFunction then) {
    qv_entity e = qv_routine_entity(current_run(L)->frame.routine);
    it->waiter = it->waits++ == 0 || it->waiter == e ? e : QV_NONE;
    lua_pushnumber(L, timeout);
    lua_pushcfunction(L, then);
    return look_again(L, LUA_OK, (lua_KContext)it);
}

static int wait_for(lua_State *L) {
    routine_run *t = current_run(L);
    qv_routine *r = t->frame.routine;
    bool has_timeout = !lua_isnoneornil(L, 2);
    double timeout = has_timeout ? qv__check_seconds(L, 2, "the timeout") : QV_FOREVER;
    awaited_handle *job = qv__test_object(L, 1, CLASS_WORK);
    if (job) job->answer.has_come |= job->h.phase == ENDED;
    if (job) return qv__await(L, &job->answer, timeout, job->push_answer);
    if (lua_isfunction(L, 1)) return suspend(L, t, qv_routine_poll(r, timeout), after_frame);
    const tween_object *m = qv__test_object(L, 1, CLASS_TWEEN);
    if (m && has_timeout) qv__error(L, "a wait for a tween has no timeout; use qv.race");
    if (m) return suspend(L, t, qv_routine_await(r, m->timers[0]), after_tween);
    if (qv__test_object(L, 1, CLASS_TYPE)) {
        qv_status status = qv_routine_listen(r, qv__check_type(L, 1, AN_EVENT), timeout);
        return suspend(L, t, status, after_event);
    }
    double seconds = lua_isnoneornil(L, 1) ? 0 : qv__check_seconds(L, 1, "the time to wait");
    qv_status status = seconds > 0 ? qv_routine_wait(r, seconds) : qv_routine_yield(r);
    return suspend(L, t, status, after_time);
}

static int after_race(lua_State *L, int status, lua_KContext context) {
    lua_pushinteger(L, (lua_Integer)qv_routine_winner(current_run(L)->frame.routine) + 1);
    return 1;
}

static int fork_children(lua_State *L, qv_join join) {
    routine_run *t = current_run(L);
    int count = lua_gettop(L);
    if (count < 1 || count > MOST_CHILDREN) qv__error(L, "give 1 to %d functions", MOST_CHILDREN);
    for (int i = 1; i <= count; i++) qv__check_function(L, i, "each argument");

    coroutine_locals children[MOST_CHILDREN] = {{0}};
    qv_body bodies[MOST_CHILDREN];
    for (int i = count; i-- > 0;) {
        children[i].ref = luaL_ref(L, LUA_REGISTRYINDEX);
        bodies[i] = qv__routine_body(t->source);
        bodies[i].locals = &children[i];
    }
    qv_status status = qv_routine_fork(t->frame.routine, join, bodies, (size_t)count);
    for (int i = 0; status && i < count; i++) luaL_unref(L, LUA_REGISTRYINDEX, children[i].ref);
    return suspend(L, t, status, join == QV_JOIN_FIRST ? after_race : NULL);
}

static int race(lua_State *L) { return fork_children(L, QV_JOIN_FIRST); }
static int together(lua_State *L) { return fork_children(L, QV_JOIN_ALL); }

typedef struct task_handle {
    handle h;
    qv_task_desc desc;
} task_handle;

static void end_task(qv_routine *routine, void *locals, void *user) {
    handle *host = ((routine_source *)user)->host;
    host->phase = ENDED;
    clean_up(routine, locals, user);
    qv__release_handle(qv_routine_world(routine), host);
}

static qv_status start_task(qv_world *w, handle *h) {
    return qv__started_as(w, h, qv_task_start_using(w, &((task_handle *)h)->desc).id);
}

static void stop_task(qv_world *w, handle *h) { qv_task_cancel(w, (qv_task){h->id}); }

static bool task_is_over(qv_world *w, const handle *h) {
    return !qv_task_alive(w, (qv_task){h->id});
}

static void push_function(lua_State *L, const handle *h) {
    qv__push_callback(L, ((const task_handle *)h)->desc.body.user);
}

static void carry_on(lua_State *L, handle *h) {
    push_function(L, h->old);
    push_function(L, h);
    qv__share_variables(L, -2, -1);
    lua_pop(L, 2);
}

int qv__start_routine(lua_State *L) {
    enum { FUNCTION = 1, SETTINGS, SELF, ANCHORS };
    static const handle_kind kind = {CLASS_HANDLE,
                                     start_task,
                                     stop_task,
                                     .released_on_failure = true,
                                     .starts_in_turn = true,
                                     .is_over = task_is_over,
                                     .carry_on = carry_on};
    qv_entity e = qv__to_entity(L, 1);
    if (e) lua_remove(L, 1);
    lua_settop(L, SETTINGS);
    qv__check_function(L, FUNCTION, "a routine");
    qv__check_options(L, SETTINGS, OPTIONS("owner", "transient", "clock"));

    task_handle *t = qv__new_handle(L, &kind, sizeof *t, 0, SETTINGS);
    routine_source *source = qv__new_callback(L, FUNCTION, sizeof *source);
    source->host = &t->h;
    qv__add_to_fingerprint(&t->h, e);
    qv__append(L, ANCHORS);
    t->desc = (qv_task_desc){
        qv__routine_body(source), .entity = e,
        .owner = t->h.owner,      .transient = qv__flag_option(L, SETTINGS, "transient"),
        .name = t->h.by.site,     .clock = qv__clock_option(L, SETTINGS)};
    t->desc.body.cleanup = end_task;
    if (!t->desc.transient && qv__starts_up(qv__script(L)))
        qv__note_lasting(L, SELF, "routine", SETTINGS, e)->is_code = true;
    return qv__launch(L, SELF);
}

void qv__open_routines(lua_State *L) {
    qv__add_shared_functions(L, FUNCTION_LIST({"start", qv__start_routine}));
    luaL_setfuncs(L, FUNCTION_LIST({"wait", wait_for}, {"race", race}, {"together", together}), 0);
}
