#include "lua/runtime/call.h"

#include <stdio.h>

#include "internal_debug.h"

enum { DEEPEST_C_STACK = 512 << 10, START_UP_DISCOUNT = 16 };

/* What a load sets off has a budget of its own, and costs the load a little. So has a derived
 * value, which must not depend on who reads it first. Elsewhere a nested callback is part of its
 * caller. */
static bool has_own_fuel(const call_frame *f) {
    return f->has_own_fuel || f->outer->kind >= FRAME_START_UP;
}

/* Lua bounds the depth of each thread's calls, but coroutines between the frames escape that. */
static bool is_too_deep(const call_frame *f) {
    const call_frame *outermost = f;
    while (outermost->outer) outermost = outermost->outer;
    uintptr_t here = (uintptr_t)STACK_ADDRESS();
    uintptr_t *start = &f->by->script->stack_start;
    if (f->outer == outermost) *start = here;
    return (*start > here ? *start - here : here - *start) > DEEPEST_C_STACK;
}

bool qv__enter_nested(qv_script *s, call_frame *f) {
    if (is_too_deep(f) || !lua_checkstack(s->thread, LUA_MINSTACK)) {
        qv__report_with_causes(s->world, QV_MISUSE, "a script's callbacks are nested too deep");
        return false;
    }
    lua_pushcfunction(s->thread, qv__explain_error);
    f->handler = lua_gettop(s->thread);
    f->outer_fuel = s->budget.fuel;
    if (has_own_fuel(f)) s->budget.fuel = s->budget.memory_fuel = s->budget.instruction_limit;
    s->frame = f;
    return true;
}

void qv__leave_nested(qv_script *s, call_frame *f) {
    budget *b = &s->budget;
    lua_pop(s->thread, 1);
    if (has_own_fuel(f)) {
        b->fuel = f->outer_fuel - (b->instruction_limit - b->fuel) / START_UP_DISCOUNT;
        b->memory_fuel = b->instruction_limit;
    }
}

bool qv__run(call_frame *f, lua_CFunction body, const void *context) {
    qv_script *s = f->by->script;
    if (!qv__enter_script(s, f)) return false;
    lua_pushcfunction(s->thread, body);
    lua_pushlightuserdata(s->thread, (void *)context);
    return qv__finish_call(s, f, 1);
}

/* It takes none of the script's memory, so that tracing changes nothing. */
static NOINLINE void trace_line(lua_State *L, qv_world *w) {
    int level = 1;
    lua_Debug at;
    char site[LUA_IDSIZE + 16];
    if (!w || !qv_tracing(w) || !qv__next_caller(L, &level, &at)) return;
    snprintf(site, sizeof site, "%s:%d", at.short_src, at.currentline);
    qv__trace_root_calls_at(w, site);
}

qv_script *qv__writer(lua_State *L) {
    enum { COST_OF_A_WRITE = 8 };
    qv_script *s = qv__script(L);
    if (s->frame && UNLIKELY(s->frame->kind != FRAME_CALLBACK)) {
        if (s->frame->kind == FRAME_READ_ONLY)
            qv__error(L,
                      "a predicate, patch or computed may only read; use an observer or an effect");
        if (s->frame->kind == FRAME_START_UP) trace_line(L, s->world);
    }

    /* A finalizer can run in the middle of any of our calls. Sandboxed scripts have none. */
    if ((s->options.trusted || s->options.state) && !s->closing && lua_gc(L, LUA_GCISRUNNING) < 0)
        qv__error(L, "a finalizer may not change the world");
    qv__charge(L, COST_OF_A_WRITE);
    return s;
}

void qv__call_in_batch(lua_State *L, int arguments) {
    qv_world *w = qv__writer(L)->world;
    qv_batch_begin(w);
    int failed = lua_pcall(L, arguments, LUA_MULTRET, 0);
    bool has_room = lua_checkstack(L, LUA_MINSTACK);
    qv_status status = qv_batch_end(w);
    if (failed) qv__throw(L);
    if (has_room) qv__check(L, status);
}

bool qv__end_batch(lua_State *L, qv_world *w, qv_status status) {
    qv_status ended = qv_batch_end(w);
    return qv__check(L, status ? status : ended);
}
