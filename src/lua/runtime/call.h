/* The one way from Quiver's callbacks into Lua. Each call runs in a frame, which has its own share
 * of the budget. A Lua error ends the frame and is reported, and gets no further. */
#ifndef QV_LUA_CALL_H
#define QV_LUA_CALL_H

#include "lua/runtime/budget.h"

/* error_message.c */

/* A message handler that makes any error one line of text, which starts with a file and a line. */
int qv__explain_error(lua_State *L);

/* Reports the error on top of the script's thread, and pops it. */
void qv__report_error(qv_script *s, const call_frame *f, int status);

/* Whether an error says that Lua, or the world, had no memory. */
bool qv__is_memory_error(const char *error);

/* Finds the next Lua function up the stack, from `level`. */
bool qv__next_caller(lua_State *L, int *level, lua_Debug *found);

/* call.c */

bool qv__enter_nested(qv_script *s, call_frame *f);
void qv__leave_nested(qv_script *s, call_frame *f);

/* If this gives true, push a function and its arguments on the script's thread, without taking
 * memory, and then call qv__finish_call. */
static inline bool qv__enter_script(qv_script *s, call_frame *f) {
    if (!s->world || (UNLIKELY(s->is_silenced) && f->kind != FRAME_SERVICE)) return false;
    f->serial = ++s->frames_begun;
    f->outer = s->frame;
    if (f->outer) return qv__enter_nested(s, f);
    f->handler = 1;
    qv__grant_fuel(s);
    qv__enter_c_locale(&s->locale);
    s->frame = f;
    return true;
}

/* Gives false, having reported why, if the function failed. */
static inline bool qv__finish_call(qv_script *s, call_frame *f, int arguments) {
    int status = lua_pcall(s->thread, arguments, 0, f->handler);
    s->frame = f->outer;
    if (!f->outer) qv__leave_c_locale(&s->locale);
    if (status != LUA_OK) qv__report_error(s, f, status);
    if (f->outer) qv__leave_nested(s, f);
    return status == LUA_OK;
}

/* Both of those, for a body that is given `context` as its one argument. */
bool qv__run(call_frame *f, lua_CFunction body, const void *context);

/* The script, for a Lua function that is about to change the world. */
qv_script *qv__writer(lua_State *L);

/* As lua_call with all results, in a batch that ends even if the function fails. */
void qv__call_in_batch(lua_State *L, int arguments);

/* Ends a batch, and does qv__check on `status`, or if that is QV_OK on the batch's own. */
bool qv__end_batch(lua_State *L, qv_world *w, qv_status status);

/* callback.c */

/* A callback for the Lua code that is calling. */
script_callback qv__caller(lua_State *L);

/* The callback's site, in memory that lasts as long as the world. */
const char *qv__world_site(lua_State *L, const script_callback *by);

/* The same for the line where a function begins; NULL if it is not written in Lua. */
const char *qv__site_of_function(lua_State *L, int index);

/* Pushes `size` zeroed bytes that start with a callback, and hold the value at `index`. */
void *qv__new_callback(lua_State *L, int index, size_t size);

/* Pushes that value. The callback must not have been collected. */
void qv__push_callback(lua_State *L, const void *made);

#endif
