/* What lists share with signals. */
#ifndef QV_LUA_SIGNAL_H
#define QV_LUA_SIGNAL_H

#include "lua/bindings/handles/handle.h"

/* As lua_call with one result, in a computed. An error fails the computed, and this gives false.
 * With `raises_own_errors`, only the failure of a source does that. */
bool qv__call_or_fail(lua_State *L, int arguments, bool raises_own_errors);

/* Raises the failure of a computed or a view that has one. */
void qv__raise_failure(lua_State *L, qv_signal signal);

/* Each is a handle_kind's `is_over`. The first is for lists too, and the second for watchers. */
bool qv__signal_is_over(qv_world *w, const handle *h);
bool qv__effect_is_over(qv_world *w, const handle *h);

#endif
