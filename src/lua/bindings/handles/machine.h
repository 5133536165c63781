/* A script's state machine is one of the core's crowds, whose members are entities. It is found by
 * name at each use, so the same object serves for one of the game's own, and for the one that a
 * reload is replacing. */
#ifndef QV_LUA_MACHINE_H
#define QV_LUA_MACHINE_H

#include "lua/bindings/handles/handle.h"

typedef struct machine_handle {
    handle h;
    const char *name;
    bool is_foreign; /* it is the game's own */
    bool is_aside;   /* the script no longer has it, and its members wait for it to come back */
    const char *site;
    qv_crowd *crowd;
    qv_chart_desc chart;
    uint32_t history;
    double rate;
    qv_clock clock;
    bool has_borrowed; /* members that were set aside, until its mod's load has passed */
} machine_handle;

/* routine.c: a body for the core, which runs the function that `made` holds (see qv__new_callback)
 * as a coroutine. `made` must outlast it. */
typedef struct routine_source {
    script_callback by;
    handle *host;         /* a task or a machine */
    uint64_t fingerprint; /* of a state's function */
} routine_source;
qv_body qv__routine_body(routine_source *made);

/* What building a chart has worked out about one of its states. */
typedef struct state_outline {
    int parent;
    char name[QV_MAX_STATE_NAME + 1];
} state_outline;

/* machine_chart.c: fills in the chart from the table at `index`, and pushes its outline. */
const state_outline *qv__read_chart(lua_State *L, int index, int anchors, machine_handle *m);

/* machine_states.c: gives the machine at `index` a state type for its top level and one for each
 * parent. They are made by the function at `declare`, and named after `name`. */
void qv__declare_shown_states(lua_State *L, int index, const char *name,
                              const state_outline *outline, int declare);

/* machine_reload.c: a machine's steps in a reload; see handle_kind. */
void qv__inherit_members(lua_State *L, handle *h);
void qv__take_over_members(lua_State *L, handle *h);
void qv__open_machine(lua_State *L, handle *h);
bool qv__set_machine_aside(handle *h);

/* machine_member.c: __index and __newindex for entity[Machine]. */
int qv__read_machine(lua_State *L);
int qv__write_machine(lua_State *L);

#endif
