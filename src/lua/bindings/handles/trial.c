/* qv.atomic, qv.try and qv.preview, and what the code inside them may ask. */
#include "lua/bindings/handles/trial.h"

#include "lua/bindings/handles/await.h"

typedef struct lua_trial {
    script_callback by;
    const trial_kind *kind; /* NULL for a block */
    call_frame frame;       /* that each of its functions starts from */
    int self;               /* in the registry, while the core holds it */
    int result_count;
    bool is_heard; /* someone will be told how it went */
    awaited answer;
    qv_outcome outcome;
} lua_trial;

/* Its user values. */
enum { RUN = 1, LOOK, DONE, RESULTS, TRIAL_VALUES = RESULTS };

/* The stack of the functions below, once push_trial has run. */
enum { CONTEXT = 1, SELF };

static lua_trial *push_trial(lua_State *L) {
    lua_trial *t = lua_touserdata(L, CONTEXT);
    lua_rawgeti(L, LUA_REGISTRYINDEX, t->self);
    return t;
}

/* Results */

/* A view of the world would show the old value again once a preview is dropped. */
static void keep_results(lua_State *L, lua_trial *t, int first) {
    int count = lua_gettop(L) - first + 1;
    t->result_count = 0;
    if (count == 0) return;
    qv__reserve_stack(L, LUA_MINSTACK);
    lua_createtable(L, count, 0);
    for (int i = 0; i < count; i++) {
        value_view p;
        if (t->kind && qv__to_view(L, first + i, &p) && p.location != IN_SCRIPT) {
            qv__push_copy_of(L, &p);
        } else {
            lua_pushvalue(L, first + i);
        }
        lua_rawseti(L, first + count, i + 1);
    }
    lua_setiuservalue(L, SELF, RESULTS);
    t->result_count = count;
}

static int push_failure(lua_State *L, const lua_trial *t) {
    qv_status status = t->outcome.status;
    if (status == QV_QUEUED || (t->kind && t->kind->role == PREVIEWS)) {
        lua_pushnil(L);
    } else {
        lua_pushboolean(L, false);
    }
    bool has_no_step = status == QV_ABSENT && t->kind && t->kind->role == UNDOES;
    lua_pushstring(L, has_no_step ? "there is no step" : t->outcome.reason);
    return 2;
}

static int push_results(lua_State *L, int self) {
    const lua_trial *t = lua_touserdata(L, self);
    if (t->outcome.status) return push_failure(L, t);
    int role = t->kind ? (int)t->kind->role : TRIES, top = lua_gettop(L);
    qv__reserve_stack(L, t->result_count + 3);
    bool has_look = lua_getiuservalue(L, self, LOOK) != LUA_TNIL;
    lua_pop(L, 1);
    if (role != PREVIEWS || !has_look) lua_pushboolean(L, true);
    if (role == UNDOES) lua_pushinteger(L, (lua_Integer)t->outcome.left_out);
    lua_getiuservalue(L, self, RESULTS);
    int results = lua_gettop(L);
    for (int i = 1; i <= t->result_count; i++) lua_rawgeti(L, results, i);
    lua_remove(L, results);
    return lua_gettop(L) - top;
}

static int give_results(lua_State *L) { return push_results(L, lua_gettop(L)); }

/* What the core calls */

/* As with pcall, the caller is given the error. It is reported if there is none to give it to. */
static int call_own_function(lua_State *L, int which) {
    lua_trial *t = push_trial(L);
    lua_pushcfunction(L, qv__explain_error);
    int handler = lua_gettop(L), arguments = t->result_count;
    lua_getiuservalue(L, SELF, RESULTS);
    qv__reserve_stack(L, arguments + 1);
    lua_getiuservalue(L, SELF, which);
    for (int i = 1; i <= arguments; i++) lua_rawgeti(L, handler + 1, i);
    if (lua_pcall(L, arguments, LUA_MULTRET, handler) == LUA_OK) {
        keep_results(L, t, handler + 2);
        return 0;
    }
    const char *error = lua_tostring(L, -1);
    qv_script *s = qv__script(L);
    if (!t->is_heard || !error || qv__out_of_fuel(s) || qv__is_memory_error(error) ||
        !qv__can_be_taken_back(s->world))
        qv__throw(L);
    qv_veto_with(s->world, error);
    return 0;
}

static int call_run(lua_State *L) { return call_own_function(L, RUN); }
static int call_look(lua_State *L) { return call_own_function(L, LOOK); }

static int call_done(lua_State *L) {
    push_trial(L);
    if (lua_getiuservalue(L, SELF, DONE) != LUA_TNIL) lua_call(L, push_results(L, SELF), 0);
    return 0;
}

static void run_in_frame(lua_trial *t, lua_CFunction body) {
    call_frame f = t->frame;
    qv__run(&f, body, t);
}

static void run(qv_world *w, void *user) { run_in_frame(user, call_run); }
static void look(qv_world *w, void *user) { run_in_frame(user, call_look); }

static void done(qv_world *w, const qv_outcome *outcome, void *user) {
    lua_trial *t = user;
    t->outcome = *outcome;
    run_in_frame(t, call_done);
    qv__wake(w, &t->answer);
}

static void release(qv_world *w, void *user) {
    const lua_trial *t = user;
    qv_script *s = t->by.script;
    luaL_unref(s->thread, LUA_REGISTRYINDEX, t->self);
    qv__release_script(s);
}

/* Starting */

/* Takes as many functions as there are from the bottom of the stack, and pushes the trial. */
static lua_trial *new_trial(lua_State *L, int functions) {
    lua_trial *t = memset(lua_newuserdatauv(L, sizeof *t, TRIAL_VALUES), 0, sizeof *t);
    t->by = qv__caller(L);
    t->frame.by = &t->by;
    t->is_heard = true;
    for (int i = 0; i < functions; i++) {
        lua_pushvalue(L, i + 1);
        lua_setiuservalue(L, -2, RUN + i);
    }
    return t;
}

/* The last step that can raise an error. The trial is on top of the stack. */
static qv_trial_desc describe(lua_State *L, lua_trial *t) {
    qv_trial_desc desc = {
        .user = t, .release = release, .outcome = &t->outcome, .site = qv__world_site(L, &t->by)};
    lua_pushvalue(L, -1);
    t->self = luaL_ref(L, LUA_REGISTRYINDEX);
    t->by.script->references++;
    return desc;
}

/* Its function is part of the running callback, and may use that one's notice. */
static int atomic(lua_State *L) {
    qv__check_function(L, 1, "a block");
    lua_settop(L, 1);
    if (qv__skip_or_postpone(L, atomic, "run", "an atomic block", QV_NONE)) return 1;
    const qv_script *s = qv__script(L);
    lua_trial *t = new_trial(L, 1);
    const call_frame *f = s->frame;
    if (f && f->kind == FRAME_CALLBACK) {
        t->frame = (call_frame){f->by, .telling = f->telling, .notice = f->notice, .type = f->type,
                                .values = {f->values[0], f->values[1]}};
    }
    qv_trial_desc desc = describe(L, t);
    desc.run = run;
    qv_atomic_using(s->world, &desc);
    qv__script(L);
    return give_results(L);
}

static bool can_wait(lua_State *L, const qv_script *s) {
    return s->frame && s->frame->routine && lua_isyieldable(L);
}

int qv__run_trial(lua_State *L, const trial_kind *kind, qv_undo_stack stack) {
    const qv_script *s = qv__writer(L);
    if (qv__is_staging(s))
        qv__error(L, "a reload cannot run %s at the top level; call it from a timer", kind->name);
    if (kind->role != UNDOES) qv__check_function(L, 1, "what to try");
    int functions = kind->role == UNDOES ? 0 : 1 + lua_isfunction(L, 2), options = functions + 1;
    if (lua_isnil(L, options) && lua_gettop(L) > options) lua_remove(L, options);
    lua_settop(L, options);
    qv__check_options(L, options, kind->role == STEPS ? OPTIONS("done", "merge") : OPTIONS("done"));
    bool merges = qv__flag_option(L, options, "merge");
    lua_trial *t = new_trial(L, functions);
    t->kind = kind;
    bool has_done = qv__function_option(L, options, "done");
    if (has_done) lua_setiuservalue(L, -2, DONE);
    bool waits = !has_done && can_wait(L, s);
    bool must_queue =
        !qv__can_try_at_once(s->world) || (kind->role >= STEPS && qv__is_in_look(s->world));
    if (must_queue && !has_done && !waits && kind->role < STEPS) {
        qv__error(L,
                  "%s cannot run while reactions are under way; give it { done = function }, or "
                  "call it from a routine or first thing in a timer",
                  kind->name);
    }

    qv_trial_desc desc = describe(L, t);
    desc.run = functions > 0 ? run : NULL;
    desc.look = functions > 1 ? look : NULL;
    desc.done = has_done || must_queue ? done : NULL;
    desc.merge = merges;
    qv_status status = kind->call(s->world, stack, &desc);
    qv__script(L);
    if (status != QV_QUEUED) return give_results(L);
    if (waits) return qv__await(L, &t->answer, QV_FOREVER, give_results);
    t->is_heard = has_done;
    lua_pushnil(L);
    lua_pushliteral(L, "queued");
    return 2;
}

static qv_status call_try(qv_world *w, qv_undo_stack unused, const qv_trial_desc *desc) {
    return qv_try_using(w, desc);
}

static qv_status call_preview(qv_world *w, qv_undo_stack unused, const qv_trial_desc *desc) {
    return qv_preview_using(w, desc);
}

static int try_changes(lua_State *L) {
    static const trial_kind kind = {"qv.try", call_try, TRIES};
    return qv__run_trial(L, &kind, (qv_undo_stack){0});
}

static int preview(lua_State *L) {
    static const trial_kind kind = {"qv.preview", call_preview, PREVIEWS};
    return qv__run_trial(L, &kind, (qv_undo_stack){0});
}

/* Inside one */

static int veto(lua_State *L) {
    qv_world *w = qv__writer(L)->world;
    const char *reason = lua_isnoneornil(L, 1) ? NULL : qv__check_text(L, 1, "a reason");
    if (!qv__can_be_taken_back(w))
        qv__error(L, "there is no trial or block to veto; ask qv.in_trial() first");
    script_callback by = qv__caller(L);
    qv__check(L, qv_veto_at_(w, reason, qv__world_site(L, &by)));
    return 0;
}

static int in_trial(lua_State *L) {
    lua_pushboolean(L, qv_in_trial(qv__world(L)));
    return 1;
}

static int held_routines(lua_State *L) {
    lua_pushboolean(L, qv__has_held_routines(qv__world(L)));
    return 1;
}

static int sent(lua_State *L) {
    qv_world *w = qv__world(L);
    lua_Integer n = lua_isnoneornil(L, 1) ? 1 : qv__check_integer(L, 1, "a position", 1, INT32_MAX);
    if (!qv__is_in_look(w)) qv__error(L, "only a trial's look can ask what became of its events");
    qv_sent it = qv_sent_at(w, (size_t)n - 1);
    if (!it.event.type) return 0;
    qv__push_copy(L, it.event.type, it.event.type->size ? it.event.data : it.event.type);
    lua_pushboolean(L, it.stopped);
    qv__push_entity(L, it.target);
    return 3;
}

void qv__open_trials(lua_State *L) {
    luaL_setfuncs(L,
                  FUNCTION_LIST({"atomic", atomic}, {"try", try_changes}, {"preview", preview},
                                {"veto", veto}, {"in_trial", in_trial}, {"sent", sent},
                                {"held_routines", held_routines}),
                  0);
}
