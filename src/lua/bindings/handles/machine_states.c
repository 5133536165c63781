/* The state types in which an observed machine shows its states. They are declared as the script's
 * own are, so that saves, reloads and clients treat them alike. */
#include "lua/bindings/handles/machine.h"

_Static_assert((int)MACHINE_STATES == (int)HANDLE_FUNCTION, "a machine has no function");

typedef struct state_declarer {
    lua_State *L;
    qv_chart_desc *chart;
    const state_outline *outline;
    int declare;
} state_declarer;

static bool has_children(const state_declarer *d, int state) {
    for (size_t i = 0; i < d->chart->state_count; i++) {
        if (d->outline[i].parent == state) return true;
    }
    return false;
}

static bool is_history_state(const state_declarer *d, int state) {
    return d->chart->states[state].history && !has_children(d, state);
}

static bool is_child(const state_declarer *d, int state, int parent) {
    return d->outline[state].parent == parent && !is_history_state(d, state);
}

/* The members that are in a state which has gone start again, so its name may be lost. */
static void push_options(const state_declarer *d, const char *name, int parent) {
    lua_State *L = d->L;
    const qv_type *old = qv_find_type(qv__world(L), qv__push_own_name(L, name));
    lua_pop(L, 1);
    lua_newtable(L);
    lua_newtable(L);
    for (const qv_constant *k = old ? old->constants : NULL; k && k->name; k++) {
        bool is_kept = false;
        for (int i = 0; i < (int)d->chart->state_count; i++)
            is_kept |= is_child(d, i, parent) && strcmp(d->chart->states[i].name, k->name) == 0;
        if (is_kept) continue;
        lua_pushstring(L, k->name);
        qv__append(L, -2);
    }
    if (lua_rawlen(L, -1) > 0) {
        lua_setfield(L, -2, "drop");
    } else {
        lua_pop(L, 1);
    }
}

/* Pushes the type that holds the active child of `parent`, which may be QV_NO_STATE. */
static const qv_type *declare_type(const state_declarer *d, const char *machine, int parent) {
    lua_State *L = d->L;
    lua_pushvalue(L, d->declare);
    const char *name = parent == QV_NO_STATE
                           ? lua_pushstring(L, machine)
                           : lua_pushfstring(L, "%s.%s", machine, d->outline[parent].name);
    lua_newtable(L);
    for (int i = 0; i < (int)d->chart->state_count; i++) {
        if (!is_child(d, i, parent)) continue;
        lua_pushstring(L, d->chart->states[i].name);
        qv__append(L, -2);
    }
    push_options(d, name, parent);
    lua_call(L, 3, 1);
    return qv__check_type(L, -1, A_STATE);
}

/* A region is active just when its parallel state is. */
static void list_state(const state_declarer *d, int state, int types, int shown_by) {
    int shown = state;
    while (d->outline[shown].parent != QV_NO_STATE &&
           d->chart->states[d->outline[shown].parent].parallel)
        shown = d->outline[shown].parent;
    lua_pushstring(d->L, d->outline[state].name);
    qv__append(d->L, shown_by);
    lua_rawgeti(d->L, types, d->outline[shown].parent);
    qv__append(d->L, shown_by);
    lua_pushstring(d->L, d->chart->states[shown].name);
    qv__append(d->L, shown_by);
}

void qv__declare_shown_states(lua_State *L, int index, const char *name,
                              const state_outline *outline, int declare) {
    machine_handle *m = lua_touserdata(L, index);
    const state_declarer d = {L, &m->chart, outline, declare};
    qv_state_desc *states = (qv_state_desc *)m->chart.states;
    int count = (int)m->chart.state_count, types = lua_gettop(L) + 1, shown_by = types + 1;
    qv__reserve_stack(L, LUA_MINSTACK);
    lua_newtable(L);
    for (int i = QV_NO_STATE; i < count; i++) {
        if (i != QV_NO_STATE && (states[i].parallel || !has_children(&d, i))) continue;
        *(i == QV_NO_STATE ? &m->chart.shown_as : &states[i].shown_as) = declare_type(&d, name, i);
        lua_rawseti(L, types, i);
    }
    lua_newtable(L);
    lua_rawgeti(L, types, QV_NO_STATE);
    lua_rawseti(L, shown_by, 0);
    for (int i = 0; i < count; i++) {
        if (!is_history_state(&d, i)) list_state(&d, i, types, shown_by);
    }
    lua_setiuservalue(L, index, MACHINE_STATES);
    lua_pop(L, 1);
}
