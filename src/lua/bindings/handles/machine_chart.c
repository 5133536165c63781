/* From a machine's definition in Lua to a chart, and the chart's callbacks. */
#include <stdio.h>

#include "base/text.h"
#include "internal_trial.h"
#include "lua/bindings/handles/machine.h"

enum { MOST_TRANSITIONS = 4096, LONGEST_FAULT = 512 };

typedef enum slot { ENTER = 1, UPDATE, EXIT, GUARD, ACTION, CHANGED, BODY, SLOTS } slot;

/* A callback that holds a list of Lua functions, by slot. */
typedef struct chart_functions {
    script_callback by;
    machine_handle *machine;
    bool has_event; /* they are a transition's, and it waits for one */
    const char *sites[SLOTS];
} chart_functions;

typedef struct chart_call {
    const chart_functions *functions;
    qv_machine *member;
    slot slot;
    const char *from, *to;
    bool passed;
} chart_call;

static int call_in_lua(lua_State *L) {
    chart_call *run = lua_touserdata(L, 1);
    qv__push_callback(L, run->functions);
    if (lua_rawgeti(L, 2, run->slot) == LUA_TNIL) return 0;
    qv__push_entity(L, qv_machine_entity(run->member));
    if (run->slot == UPDATE) lua_pushnumber(L, qv_machine_dt(run->member));
    if (run->functions->has_event) {
        qv__push_borrowed(L, qv__script(L)->frame, 0);
        qv__push_type(L, qv__script(L)->frame->type);
    }
    if (run->slot == CHANGED) {
        lua_pushstring(L, run->from);
        lua_pushstring(L, run->to);
    }
    lua_call(L, lua_gettop(L) - 3, 1);
    run->passed = lua_toboolean(L, -1);
    return 0;
}

/* Members do not exit when their machine ends, as a reload should leave them where they are. */
static bool call_function(chart_call run) {
    const chart_functions *a = run.functions;
    const qv_type *event = a->has_event ? qv_machine_event_type(run.member) : NULL;
    call_frame f = {&a->by, run.slot == GUARD ? FRAME_READ_ONLY : FRAME_CALLBACK, .type = event};
    f.values[0] = qv_machine_event_value(run.member, event);
    if (a->machine->h.phase == LIVE && !a->machine->is_aside) qv__run(&f, call_in_lua, &run);
    return run.passed;
}

static void enter(qv_machine *m, void *data, void *user) {
    call_function((chart_call){user, m, .slot = ENTER});
}
static void update(qv_machine *m, void *data, void *user) {
    call_function((chart_call){user, m, .slot = UPDATE});
}

/* Members do not exit when the world ends either. It then refuses even a call that does nothing,
 * which would cancel an atomic block. */
static void leave(qv_machine *m, void *data, void *user) {
    qv_world *w = qv_machine_world(m);
    if (!qv__can_be_taken_back(w) && qv_despawn(w, QV_NONE) == QV_CLOSED) return;
    call_function((chart_call){user, m, .slot = EXIT});
}
static bool guard(qv_machine *m, void *data, void *user) {
    return call_function((chart_call){user, m, .slot = GUARD});
}

static void act(qv_machine *m, void *data, void *user) {
    call_function((chart_call){user, m, .slot = ACTION});
}

static void changed(qv_machine *m, void *data, const char *from, const char *to, void *user) {
    call_function((chart_call){user, m, CHANGED, from, .to = to});
}

/* A table has no line of its own, so a transition has that of its guard or its action. */
static const char *site_of(void *user, qv_callback_ which) {
    static const slot slots[] = {
        [QV_ENTER_] = ENTER,   [QV_UPDATE_] = UPDATE, [QV_EXIT_] = EXIT,      [QV_BODY_] = BODY,
        [QV_ACTION_] = ACTION, [QV_MOVE_] = GUARD,    [QV_CHANGED_] = CHANGED};
    const char *const *sites = ((const chart_functions *)user)->sites;
    return which == QV_MOVE_ && !sites[GUARD] ? sites[ACTION] : sites[slots[which]];
}

typedef struct chart_reader {
    lua_State *L;
    int anchors;
    machine_handle *machine;
} chart_reader;

static chart_functions *new_functions(const chart_reader *r) {
    lua_newtable(r->L);
    chart_functions *a = qv__new_callback(r->L, -1, sizeof *a);
    a->machine = r->machine;
    qv__append(r->L, r->anchors);
    lua_pop(r->L, 1);
    return a;
}

static bool read_function(const chart_reader *r, int table, const char *name, chart_functions *a,
                          slot into) {
    if (!qv__function_option(r->L, table, name)) return false;
    a->sites[into] = qv__site_of_function(r->L, -1);
    qv__push_callback(r->L, a);
    lua_insert(r->L, -2);
    lua_rawseti(r->L, -2, into);
    lua_pop(r->L, 1);
    return true;
}

/* Pops a state's name into the anchors. */
static const char *take_name(const chart_reader *r) {
    const char *name = qv__check_text(r->L, -1, "a state's name");
    qv__append(r->L, r->anchors);
    return name;
}

static size_t count_items(lua_State *L, int index) {
    if (!lua_istable(L, index)) return 1;
    size_t count = lua_rawlen(L, index);
    qv__check_keys(L, index, count, NO_OPTIONS);
    return count;
}

static void push_item(lua_State *L, int index, size_t i) {
    if (lua_istable(L, index)) {
        lua_rawgeti(L, index, (lua_Integer)i + 1);
    } else {
        lua_pushvalue(L, index);
    }
}

/* Each takes one thing or a list of them from the top of the stack, and gives a list. */
static const qv_type *const *take_events(const chart_reader *r) {
    int given = lua_gettop(r->L);
    size_t count = count_items(r->L, given);
    if (count == 0) qv__error(r->L, "a list of events is empty");
    const qv_type **events = qv__alloc_anchored(r->L, r->anchors, (count + 1) * sizeof(qv_type *));
    for (size_t i = 0; i < count; i++, lua_settop(r->L, given)) {
        push_item(r->L, given, i);
        events[i] = qv__check_type(r->L, -1, AN_EVENT);
    }
    lua_pop(r->L, 1);
    return events;
}

static const char *const *take_names(const chart_reader *r) {
    int given = lua_gettop(r->L);
    size_t count = count_items(r->L, given);
    const char **names = qv__alloc_anchored(r->L, r->anchors, (count + 1) * sizeof(char *));
    for (size_t i = 0; i < count; i++) {
        push_item(r->L, given, i);
        names[i] = take_name(r);
    }
    lua_pop(r->L, 1);
    return names;
}

static void read_state(const chart_reader *r, int table, qv_state_desc *state) {
    static const char *const histories[] = {"none", "shallow", "deep", NULL};
    lua_State *L = r->L;
    if (!lua_istable(L, table)) {
        state->name = take_name(r);
        return;
    }
    qv__check_keys(L, table, 1,
                   OPTIONS("enter", "update", "exit", "run", "parent", "history", "initial",
                           "parallel", "final", "defer"));
    lua_rawgeti(L, table, 1);
    state->name = take_name(r);
    state->parent = qv__text_option(L, table, "parent", r->anchors);
    state->initial = qv__text_option(L, table, "initial", r->anchors);
    state->parallel = qv__flag_option(L, table, "parallel");
    state->final = qv__flag_option(L, table, "final");
    if (qv__option(L, table, "defer")) state->defers = take_events(r);
    if (qv__option(L, table, "history"))
        state->history = (qv_history)qv__check_choice(L, -1, "a kind of history", histories);

    state->user = new_functions(r);
    if (read_function(r, table, "enter", state->user, ENTER)) state->enter = enter;
    if (read_function(r, table, "update", state->user, UPDATE)) state->update = update;
    if (read_function(r, table, "exit", state->user, EXIT)) state->exit = leave;
    if (!qv__function_option(L, table, "run")) return;
    ((chart_functions *)state->user)->sites[BODY] = qv__site_of_function(L, -1);
    uint64_t fingerprint = qv__fingerprint_of_code(L, -1);
    routine_source *source = qv__new_callback(L, -1, sizeof *source);
    source->fingerprint = fingerprint;
    source->host = &r->machine->h;
    qv__append(L, r->anchors);
    state->body = qv__routine_body(source);
}

/* A path is left for the chart to check. */
static void check_state(const chart_reader *r, const char *name) {
    const qv_chart_desc *chart = &r->machine->chart;
    suggestion g = {.wrong = name};
    if (!name || strchr(name, '.')) return;
    for (size_t i = 0; i < chart->state_count; i++) {
        if (qv__same_but_for_case(chart->states[i].name, name, SIZE_MAX)) return;
    }
    for (size_t i = 0; i < chart->state_count; i++) qv__consider(&g, chart->states[i].name);
    qv__error(r->L, "%s has no state \"%s\"%s", chart->name, name, qv__hint(r->L, &g));
}

static void read_events(const chart_reader *r, int table, qv_transition_desc *t) {
    lua_State *L = r->L;
    if (qv__option(L, table, "on")) {
        t->any_event = qv__is_any(L, -1);
        if (!t->any_event) t->events = take_events(r);
    }
    if (!qv__option(L, table, "done")) return;
    if (!lua_isboolean(L, -1)) {
        t->done = take_name(r);
    } else if (lua_toboolean(L, -1)) {
        if (!t->from) qv__error(L, "with no `from`, `done` is the name of a state");
        t->done = t->from;
    }
}

static void read_transition(const chart_reader *r, int table, qv_transition_desc *t) {
    lua_State *L = r->L;
    qv__check_options(
        L, table,
        OPTIONS("from", "to", "on", "after", "when", "action", "done", "internal", "initial"));
    t->from = qv__text_option(L, table, "from", r->anchors);
    if (qv__option(L, table, "to")) t->targets = take_names(r);
    if (qv__option(L, table, "after")) t->seconds = qv__check_seconds(L, -1, "after");
    t->internal = qv__flag_option(L, table, "internal");
    t->initial = qv__flag_option(L, table, "initial");
    read_events(r, table, t);

    chart_functions *a = t->user = new_functions(r);
    a->has_event = t->events || t->done || t->any_event;
    if (read_function(r, table, "when", a, GUARD)) t->guard = guard;
    if (read_function(r, table, "action", a, ACTION)) t->action = act;
    if (!t->targets && !t->action && !a->has_event)
        qv__error(L, "a transition is a table such as { from = \"shut\", to = \"open\" }");

    for (const char *const *to = t->targets; to && *to; to++) check_state(r, *to);
    check_state(r, t->from);
    check_state(r, t->done);
}

static void read_transitions(const chart_reader *r, int table, qv_chart_desc *chart) {
    lua_State *L = r->L;
    if (!lua_istable(L, table)) qv__type_error(L, table, "transitions", "a list");
    chart->transition_count = lua_rawlen(L, table);
    qv__check_keys(L, table, chart->transition_count, NO_OPTIONS);
    if (chart->transition_count > MOST_TRANSITIONS)
        qv__error(L, "a machine has at most %d transitions", MOST_TRANSITIONS);
    qv_transition_desc *all =
        qv__alloc_anchored(L, r->anchors, chart->transition_count * sizeof *all);
    chart->transitions = all;
    for (size_t i = 0; i < chart->transition_count; i++, lua_settop(L, table)) {
        lua_rawgeti(L, table, (lua_Integer)i + 1);
        read_transition(r, table + 1, &all[i]);
    }
}

/* A chart's memory is not the world's, so a journal would not hear of its lack. */
static void note_if_memory(qv_world *w, qv_status status) {
    if (status == QV_NO_MEMORY) qv__note_lack_of_memory(w);
}

typedef struct trial {
    qv_status status;
    char fault[LONGEST_FAULT];
} trial;

static void note_fault(qv_world *none, qv_status status, const char *message, void *user) {
    trial *t = user;
    t->status = status;
    snprintf(t->fault, sizeof t->fault, "%s", message);
}

static void report_fault(qv_world *none, qv_status status, const char *message, void *user) {
    qv_world *w = ((const chart_functions *)user)->by.script->world;
    note_if_memory(w, status);
    qv_report(w, status, message);
}

/* A trial build, so that a fault fails the load before anything is replaced. */
static void check_chart(lua_State *L, qv_chart_desc desc, state_outline *outline) {
    trial t = {0};
    desc.on_error = note_fault;
    desc.user = &t;
    qv_chart *built = qv_chart_finish(qv_chart_begin_using(&desc));
    for (int i = 0; i < qv_chart_state_count(built); i++) {
        outline[i].parent = qv_chart_parent(built, i);
        snprintf(outline[i].name, sizeof outline[i].name, "%s", qv_chart_state_name(built, i));
    }
    qv_chart_release(built);
    note_if_memory(qv__world(L), t.status);
    if (!built) qv__error(L, "%s", t.fault);
}

const state_outline *qv__read_chart(lua_State *L, int index, int anchors, machine_handle *m) {
    const chart_reader r = {L, anchors, m};
    int top = lua_gettop(L);
    size_t count = lua_rawlen(L, index);
    if (count == 0 || count > QV_MAX_STATES)
        qv__error(L, "a machine lists from 1 to %d states, such as { \"idle\" }", QV_MAX_STATES);
    qv_state_desc *states = qv__alloc_anchored(L, anchors, count * sizeof *states);
    for (size_t i = 0; i < count; i++, lua_settop(L, top)) {
        lua_rawgeti(L, index, (lua_Integer)i + 1);
        read_state(&r, top + 1, &states[i]);
    }
    m->chart =
        (qv_chart_desc){m->name, states, count, .on_error = report_fault, .site_of_ = site_of};
    m->chart.user = new_functions(&r);
    if (read_function(&r, index, "changed", m->chart.user, CHANGED)) m->chart.changed = changed;
    if (qv__option(L, index, "transitions")) read_transitions(&r, top + 1, &m->chart);
    lua_settop(L, top);
    state_outline *outline = lua_newuserdatauv(L, count * sizeof *outline, 0);
    check_chart(L, m->chart, outline);
    return outline;
}
