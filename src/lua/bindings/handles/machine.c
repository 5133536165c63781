#include "lua/bindings/handles/machine.h"

enum { DEFAULT_RATE = 60, HIGHEST_RATE = 1000, DEFAULT_HISTORY = 8 };

static qv_crowd *crowd_to_replace(const handle *h) {
    return h->old && h->old->phase == LIVE ? ((machine_handle *)h->old)->crowd : NULL;
}

static qv_status take_back_members(qv_world *w, machine_handle *m) {
    const qv_script *s = m->h.by.script;
    m->has_borrowed = s->link.mod && qv__starts_up(s);
    if (!m->has_borrowed) {
        if (qv__crowd_take_back_members(m->crowd)) qv_report(w, QV_NO_MEMORY, NULL);
    } else if (qv__crowd_borrow_members(m->crowd)) {
        qv_crowd_destroy(m->crowd);
        return qv_report(w, QV_NO_MEMORY, NULL);
    }
    return QV_OK;
}

static qv_status start(qv_world *w, handle *h) {
    machine_handle *m = (machine_handle *)h;
    const qv_crowd *namesake = qv_find_crowd(w, m->name);
    bool is_taken = namesake && namesake != crowd_to_replace(h);
    qv_chart *chart = is_taken ? NULL : qv_chart_finish(qv_chart_begin_using(&m->chart));
    if (!chart) {
        qv__release_handle(w, h);
        return is_taken ? qv_report(w, QV_MISUSE, "two machines have one name") : QV_NO_MEMORY;
    }
    qv_crowd_desc desc = {chart, w, .user = m, .release = qv__release_handle,
                          .history = m->history};
    desc.owner = h->owner;
    desc.rate = m->rate;
    desc.clock = m->clock;
    desc.site = m->site;
    m->crowd = qv_crowd_create_using(&desc);
    qv_status status = m->crowd ? QV_OK : qv_last_status(w);
    qv_chart_release(chart);
    return status || h->is_held ? status : take_back_members(w, m);
}

/* If a reload fails, the routines that the two share stay with the old one. */
static void stop(qv_world *w, handle *h) {
    qv_crowd *crowd = ((machine_handle *)h)->crowd;
    if (crowd_to_replace(h)) qv__crowd_give_up_members(crowd, crowd_to_replace(h));
    qv_crowd_destroy(crowd);
}

static bool is_over(qv_world *w, const handle *h) {
    const machine_handle *m = (const machine_handle *)h;
    return !m->is_aside && qv_find_crowd(w, m->name) != m->crowd;
}

static const handle_kind kind = {CLASS_MACHINE,
                                 start,
                                 stop,
                                 .ignores_tables = true,
                                 .goes_by_name = true,
                                 .is_over = is_over,
                                 .inherit = qv__inherit_members,
                                 .take_over = qv__take_over_members,
                                 .open = qv__open_machine,
                                 .set_aside = qv__set_machine_aside};

static int find_machine(lua_State *L, machine_handle *m) {
    qv_world *w = qv__world(L);
    m->is_foreign = true;
    lua_pop(L, 1);
    if (qv_find_crowd(w, m->name)) return 1;
    suggestion g = {.wrong = m->name};
    for (const qv_crowd *c = NULL; (c = qv_next_crowd(w, c));) {
        if (qv_crowd_name(c)) qv__consider(&g, qv_crowd_name(c));
    }
    qv__error(L, "there is no machine called \"%s\"%s", m->name, qv__hint(L, &g));
}

static int new_machine(lua_State *L) {
    enum { NAME = 1, DEFINITION, SELF, ANCHORS };
    const char *name = qv__check_text(L, NAME, "a machine's name");
    lua_settop(L, DEFINITION);
    machine_handle *m = qv__new_handle(L, &kind, sizeof *m, 0, DEFINITION);
    m->name = qv__push_own_name(L, name);
    if (lua_isnil(L, DEFINITION) && !qv_find_crowd(qv__world(L), m->name)) {
        m->name = name;
        lua_copy(L, NAME, -1);
    }
    qv__append(L, ANCHORS);
    if (lua_isnil(L, DEFINITION)) return find_machine(L, m);

    qv__check_keys(
        L, DEFINITION, lua_rawlen(L, DEFINITION),
        OPTIONS("transitions", "changed", "rate", "history", "owner", "clock", "observed"));
    m->site = qv__world_site(L, &m->h.by);
    m->rate = DEFAULT_RATE;
    m->history = DEFAULT_HISTORY;
    if (qv__option(L, DEFINITION, "rate"))
        m->rate = (double)qv__check_integer(L, -1, "rate", 0, HIGHEST_RATE);
    m->clock = qv__clock_option(L, DEFINITION);
    if (m->clock.id && m->rate == 0) qv__error(L, "a machine with a clock needs a rate");
    if (qv__option(L, DEFINITION, "history"))
        m->history = (uint32_t)qv__check_integer(L, -1, "history", 0, QV_MAX_HISTORY);
    const state_outline *outline = qv__read_chart(L, DEFINITION, ANCHORS, m);
    if (qv__flag_option(L, DEFINITION, "observed"))
        qv__declare_shown_states(L, SELF, name, outline, lua_upvalueindex(1));
    return qv__launch(L, SELF);
}

static int step(lua_State *L) {
    const machine_handle *m = qv__check_handle(L, 1, CLASS_MACHINE);
    double dt = qv__check_seconds(L, 2, "the step");
    if (m->is_foreign) qv__error(L, "%s is the game's machine, and the game steps it", m->name);
    if (qv__skip_or_postpone(L, step, "step", m->name, QV_NONE)) return 1;
    return qv__result(L, m->h.phase == LIVE ? qv_crowd_step(m->crowd, dt) : QV_STALE);
}

static int count(lua_State *L) {
    const machine_handle *m = qv__check_handle(L, 1, CLASS_MACHINE);
    const qv_crowd *crowd = qv_find_crowd(qv__world(L), m->name);
    bool counts_all = !crowd || lua_isnoneornil(L, 2);
    const char *state = counts_all ? NULL : qv__check_state_name(L, 2, qv_crowd_chart(crowd));
    lua_pushinteger(L, (lua_Integer)qv_crowd_count(crowd, state));
    return 1;
}

/* The entities are listed first, since a loop's body may move them. */
typedef struct member_cursor {
    size_t count, next;
    qv_entity entities[];
} member_cursor;

static int next_member(lua_State *L) {
    member_cursor *c = lua_touserdata(L, lua_upvalueindex(1));
    while (c->next < c->count && !qv_alive(qv__world(L), c->entities[c->next])) c->next++;
    if (c->next == c->count) return 0;
    qv__push_entity(L, c->entities[c->next++]);
    return 1;
}

static int each(lua_State *L) {
    count(L);
    size_t most = (size_t)lua_tointeger(L, -1);
    const char *state = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : NULL;
    qv__charge(L, most);
    member_cursor *c = lua_newuserdatauv(L, sizeof *c + most * sizeof(qv_entity), 0);
    const machine_handle *m = lua_touserdata(L, 1);
    c->next = 0;
    c->count = qv_crowd_list(qv_find_crowd(qv__world(L), m->name), state, c->entities, most);
    lua_pushcclosure(L, next_member, 1);
    return 1;
}

/* The module has `state` already. */
void qv__open_machines(lua_State *L) {
    const luaL_Reg *methods = FUNCTION_LIST({"step", step}, {"count", count}, {"each", each});
    qv__define_handle_class(L, CLASS_MACHINE, &(class_desc){"machine", .methods = methods});
    lua_getfield(L, -1, "state");
    luaL_setfuncs(L, FUNCTION_LIST({"machine", new_machine}), 1);
}
