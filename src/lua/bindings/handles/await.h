/* An *awaited* is something that comes once, from outside a script, and that routines can wait for:
 * the answer to one piece of pool work, say. */
#ifndef QV_LUA_AWAIT_H
#define QV_LUA_AWAIT_H

#include "lua/bindings/handles/handle.h"

typedef struct awaited {
    bool has_come;
    uint32_t waits;   /* so far */
    qv_entity waiter; /* the entity of every routine that has waited, or QV_NONE */
} awaited;

/* An object of CLASS_WORK begins with this. */
typedef struct awaited_handle {
    handle h;
    awaited answer;
    lua_CFunction push_answer; /* gives qv.wait's results, once that has come or the time is up */
} awaited_handle;

/* routine.c. Return this from a Lua function whose stack keeps `it` from the collector. `then`
 * gives the function's results, once `it` has come or the time is up. */
int qv__await(lua_State *L, awaited *it, double timeout, lua_CFunction then);

/* It sends an event, if a routine is waiting. */
void qv__wake(qv_world *w, awaited *it);

/* qv.start, as a Lua function. */
int qv__start_routine(lua_State *L);

#endif
