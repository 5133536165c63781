/* The one way from Quiver's callbacks into Lua. No Lua error gets past it. */
#ifndef QV_LUA_CALL_H
#define QV_LUA_CALL_H

#include "lua/script.h"

/* Who runs: part of whatever the core is given as a `user` pointer. */
typedef struct callback {
    qv_script *script;
    const char *site; /* where the script gave the function, as "file:line" */
    uint32_t generation;
} callback;

typedef enum frame_kind {
    FRAME_CALLBACK,
    FRAME_READ_ONLY, /* a predicate, a patch or a computed */
    FRAME_START_UP,  /* the top level of a script that is being loaded */
    FRAME_SERVICE,   /* the library's own work, which has no limits */
} frame_kind;

typedef struct frame {
    const callback *by;
    frame_kind kind;

    /* What the callback is lent, which scripts hold by the frame's serial. */
    const qv_notice *notice;
    const qv_type *type;
    const void *values[2];
    qv_routine *routine;

    struct frame *outer;
    uint64_t serial;
    int64_t outer_fuel;
    int handler; /* its index on the thread's stack */
} frame;

void qv__prepare_thread(qv_script *s);

/* A message handler that makes any error one line of text, which starts with a file and a line. */
int qv__explain_error(lua_State *L);

bool qv__enter_nested(qv_script *s, frame *f);
void qv__leave_nested(qv_script *s, frame *f);

/* Reports the error on top of the script's thread, and pops it. */
void qv__report_error(qv_script *s, const frame *f, int status);

/* If this gives true, push a function and its arguments on the script's thread, without taking
 * memory, and then call qv__finish. */
static inline bool qv__enter_script(qv_script *s, frame *f) {
    if (!s->world) return false;
    f->serial = ++s->frames_begun;
    f->outer = s->frame;
    if (f->outer) return qv__enter_nested(s, f);
    f->handler = 1;
    s->budget.fuel = s->budget.instruction_limit;
    s->frame = f;
    return true;
}

/* Gives false, having reported why, if the function failed. */
static inline bool qv__finish(qv_script *s, frame *f, int arguments) {
    int status = lua_pcall(s->thread, arguments, 0, f->handler);
    s->frame = f->outer;
    if (status != LUA_OK) qv__report_error(s, f, status);
    if (f->outer) qv__leave_nested(s, f);
    return status == LUA_OK;
}

/* Both of those, for a body that is given `context` as its one argument. */
bool qv__run(frame *f, lua_CFunction body, const void *context);

/* The script, for a Lua function that is about to change the world. */
qv_script *qv__writer(lua_State *L);

/* A callback for the Lua code that is calling. */
callback qv__caller(lua_State *L);

/* The callback's site, in memory that lasts as long as the world. */
const char *qv__lasting_site(lua_State *L, const callback *by);

/* Pushes `size` zeroed bytes that start with a callback, and hold the value at `index`. */
void *qv__new_callback(lua_State *L, int index, size_t size);

/* Pushes that value. The callback must not have been collected. */
void qv__push_callback(lua_State *L, const void *made);

/* Whether an error says that Lua, or the world, had no memory. */
bool qv__is_want_of_memory(const char *error);

#endif
