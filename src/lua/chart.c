/* From a machine's definition to a chart, and the chart's callbacks. */
#include <stdio.h>
#include <strings.h>

#include "lua/machine.h"
#include "lua/view.h"

enum { MOST_TRANSITIONS = 4096, LONGEST_FAULT = 512 };

/* It holds a list of functions, by slot. */
typedef struct actions {
    callback by;
    machine *machine;
    const qv_type *event; /* of a guard's transition */
} actions;

typedef enum slot { ENTER = 1, UPDATE, EXIT, GUARD, CHANGED } slot;

typedef struct action_run {
    const actions *actions;
    qv_machine *member;
    slot slot;
    const char *from, *to;
    bool passed;
} action_run;

static int call_action(lua_State *L) {
    action_run *run = lua_touserdata(L, 1);
    qv__push_callback(L, run->actions);
    if (lua_rawgeti(L, 2, run->slot) == LUA_TNIL) return 0;
    qv__push_entity(L, qv_machine_entity(run->member));
    if (run->slot == UPDATE) lua_pushnumber(L, qv_machine_dt(run->member));
    if (run->actions->event) qv__push_loan(L, qv__script(L)->frame, 0);
    if (run->slot == CHANGED) {
        lua_pushstring(L, run->from);
        lua_pushstring(L, run->to);
    }
    lua_call(L, lua_gettop(L) - 3, 1);
    run->passed = lua_toboolean(L, -1);
    return 0;
}

/* Members do not exit when their machine ends, as a reload should leave them where they are. */
static bool act(action_run run) {
    const actions *a = run.actions;
    frame f = {&a->by, run.slot == GUARD ? FRAME_READ_ONLY : FRAME_CALLBACK, .type = a->event};
    if (a->event) f.values[0] = qv_machine_event_value(run.member, a->event);
    if (a->machine->h.phase == LIVE) qv__run(&f, call_action, &run);
    return run.passed;
}

static void enter(qv_machine *m, void *data, void *user) {
    act((action_run){user, m, .slot = ENTER});
}
static void update(qv_machine *m, void *data, void *user) {
    act((action_run){user, m, .slot = UPDATE});
}
/* Nor do they when the world ends, which shows in its refusing even a call that does nothing. */
static void leave(qv_machine *m, void *data, void *user) {
    if (qv_despawn(qv_machine_world(m), QV_NONE) == QV_CLOSED) return;
    act((action_run){user, m, .slot = EXIT});
}
static bool guard(qv_machine *m, void *data, void *user) {
    return act((action_run){user, m, .slot = GUARD});
}

static void changed(qv_machine *m, void *data, const char *from, const char *to, void *user) {
    act((action_run){user, m, CHANGED, from, .to = to});
}

static void wake_on_entry(qv_machine *m, void *data, const char *state, void *user) {
    qv__wake_machine(&((actions *)user)->machine->h);
}

typedef struct reader {
    lua_State *L;
    int keeper;
    machine *machine;
} reader;

static actions *new_actions(const reader *r) {
    lua_newtable(r->L);
    actions *a = qv__new_callback(r->L, -1, sizeof *a);
    a->machine = r->machine;
    qv__append(r->L, r->keeper);
    lua_pop(r->L, 1);
    return a;
}

static bool read_action(const reader *r, int table, const char *name, actions *a, slot into) {
    if (!qv__option(r->L, table, name)) return false;
    qv__check_function(r->L, -1, name);
    qv__push_callback(r->L, a);
    lua_insert(r->L, -2);
    lua_rawseti(r->L, -2, into);
    lua_pop(r->L, 1);
    return true;
}

/* Pops it. */
static const char *keep_name(const reader *r) {
    const char *name = qv__check_text(r->L, -1, "a state's name");
    qv__append(r->L, r->keeper);
    return name;
}

static const char *read_name(const reader *r, int table, const char *option) {
    return qv__option(r->L, table, option) ? keep_name(r) : NULL;
}

static void read_state(const reader *r, int table, qv_state_desc *state) {
    static const char *const histories[] = {"none", "shallow", "deep", NULL};
    lua_State *L = r->L;
    if (!lua_istable(L, table)) {
        state->name = keep_name(r);
        return;
    }
    qv__check_options(L, table, OPTIONS("enter", "update", "exit", "run", "parent", "history"));
    lua_rawgeti(L, table, 1);
    state->name = keep_name(r);
    state->parent = read_name(r, table, "parent");
    if (qv__option(L, table, "history"))
        state->history = (qv_history)qv__check_choice(L, -1, "a kind of history", histories);

    state->user = new_actions(r);
    if (read_action(r, table, "enter", state->user, ENTER)) state->enter = enter;
    if (read_action(r, table, "update", state->user, UPDATE)) state->update = update;
    if (read_action(r, table, "exit", state->user, EXIT)) state->exit = leave;
    if (!qv__option(L, table, "run")) return;
    qv__check_function(L, -1, "run");
    routine_source *source = qv__new_callback(L, -1, sizeof *source);
    source->host = &r->machine->h;
    qv__append(L, r->keeper);
    state->body = qv__body(source);
}

static size_t index_of_state(const reader *r, const char *name) {
    const qv_chart_desc *chart = &r->machine->chart;
    guess g = qv__guess(name);
    for (size_t i = 0; i < chart->state_count; i++) {
        if (strcasecmp(chart->states[i].name, name) == 0) return i;
    }
    for (size_t i = 0; i < chart->state_count; i++) qv__consider(&g, chart->states[i].name);
    qv__error(r->L, "%s has no state \"%s\"%s", chart->name, name, qv__hint(r->L, &g));
}

static void read_transition(const reader *r, int table, qv_transition_desc *t) {
    lua_State *L = r->L;
    qv__check_options(L, table, OPTIONS("from", "to", "on", "after", "when"));
    t->from = read_name(r, table, "from");
    t->to = read_name(r, table, "to");
    if (!t->to) qv__error(L, "a transition is a table such as { from = \"shut\", to = \"open\" }");
    if (qv__option(L, table, "on")) t->event = qv__check_type(L, -1, AN_EVENT);
    if (qv__option(L, table, "after")) t->seconds = qv__check_seconds(L, -1, "after");

    actions *a = t->user = new_actions(r);
    a->event = t->event;
    if (read_action(r, table, "when", a, GUARD)) t->guard = guard;

    machine *m = r->machine;
    index_of_state(r, t->to);
    *(t->from ? &m->restless[index_of_state(r, t->from)] : &m->all_restless) |=
        !t->event || t->seconds > 0;
}

static void read_transitions(const reader *r, int list, qv_chart_desc *chart) {
    lua_State *L = r->L;
    if (!lua_istable(L, list)) qv__wrong(L, list, "transitions", "a list");
    chart->transition_count = lua_rawlen(L, list);
    if (chart->transition_count > MOST_TRANSITIONS) {
        qv__error(L, "a machine has at most %d transitions", MOST_TRANSITIONS);
    }
    qv_transition_desc *all = qv__keep_block(L, r->keeper, chart->transition_count * sizeof *all);
    chart->transitions = all;
    for (size_t i = 0; i < chart->transition_count; i++, lua_settop(L, list)) {
        lua_rawgeti(L, list, (lua_Integer)i + 1);
        read_transition(r, list + 1, &all[i]);
    }
}

static void note_fault(qv_world *w, qv_status status, const char *message, void *fault) {
    snprintf(fault, LONGEST_FAULT, "%s", message);
}

static void report_fault(qv_world *none, qv_status status, const char *message, void *user) {
    qv_report(((const actions *)user)->by.script->world, status, message);
}

/* A trial build, so that a fault fails the load before anything is replaced. */
static void check_chart(lua_State *L, qv_chart_desc desc) {
    char fault[LONGEST_FAULT] = "";
    desc.on_error = note_fault;
    desc.user = fault;
    qv_chart *built = qv__build_chart(&desc);
    qv_chart_release(built);
    if (!built) qv__error(L, "%s", fault);
}

void qv__read_chart(lua_State *L, int index, int keeper, machine *m) {
    const reader r = {L, keeper, m};
    int top = lua_gettop(L);
    size_t count = lua_rawlen(L, index);
    if (count == 0 || count > QV_MAX_STATES) {
        qv__error(L, "a machine lists from 1 to %d states, such as { \"idle\" }", QV_MAX_STATES);
    }
    qv_state_desc *states = qv__keep_block(L, keeper, count * sizeof *states);
    m->restless = qv__keep_block(L, keeper, count * sizeof *m->restless);
    for (size_t i = 0; i < count; i++, lua_settop(L, top)) {
        lua_rawgeti(L, index, (lua_Integer)i + 1);
        read_state(&r, top + 1, &states[i]);
        m->restless[i] = states[i].update != NULL;
    }
    m->chart =
        (qv_chart_desc){m->name, states, count, .enter = wake_on_entry, .on_error = report_fault};
    m->chart.user = new_actions(&r);
    if (read_action(&r, index, "changed", m->chart.user, CHANGED)) m->chart.changed = changed;
    if (qv__option(L, index, "transitions")) read_transitions(&r, top + 1, &m->chart);
    lua_settop(L, top);
    check_chart(L, m->chart);
}

const char *qv__check_state_name(lua_State *L, int index, const qv_chart *chart) {
    guess g = qv__guess(qv__check_text(L, index, "a state's name"));
    if (qv_chart_find(chart, g.wrong) != QV_NO_STATE) return g.wrong;
    for (int i = 0; i < qv_chart_state_count(chart); i++)
        qv__consider(&g, qv_chart_state_name(chart, i));
    qv__error(L, "the machine has no state \"%s\"%s", g.wrong, qv__hint(L, &g));
}
