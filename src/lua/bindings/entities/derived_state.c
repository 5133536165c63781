/* Sub-states and computed states. A reload can change all of one but its sources. */
#include "internal_debug.h"
#include "lua/bindings/entities/entities.h"

/* What the core is given to run a computed state's function. It lasts as long as the world. */
typedef struct compute_rule {
    script_callback by; /* with no script once that has closed */
    const type_object *of;
    struct compute_rule *next;
} compute_rule;

/* A declaration that the world has yet to hear of. It holds its anchors, the first of which
 * is a computed state's function. */
typedef struct derived_declaration {
    script_callback by;
    qv_substate_desc substate;
    const qv_type **sources; /* of a computed state */
    uint64_t fingerprint;    /* of a sub-state's options */
    const char *site;
} derived_declaration;

typedef struct compute_call {
    const type_object *of;
    const void *const *sources;
    void *value;
    bool present;
} compute_call;

/* The core copies the result after this returns, so the type object keeps it until the next. */
static int compute_in_lua(lua_State *L) {
    compute_call *c = lua_touserdata(L, 1);
    qv__push_type(L, c->of->type);
    lua_getiuservalue(L, 2, TYPE_COMPUTE);
    int count = 0;
    for (; c->of->sources[count]; count++)
        qv__push_copy(L, c->of->sources[count]->type, c->sources[count]);
    lua_call(L, count, 1);
    if (lua_isnil(L, 3) || (c->of->type->size == 0 && !lua_toboolean(L, 3))) return 0;
    memcpy(c->value, qv__push_value_from(L, c->of->type, 3), c->of->type->size);
    lua_setiuservalue(L, 2, TYPE_RESULT);
    c->present = true;
    return 0;
}

static bool compute(const void *const *sources, void *value, void *user) {
    const compute_rule *rule = user;
    compute_call c = {rule->of, sources, value, false};
    if (rule->by.script)
        qv__run(&(call_frame){&rule->by, .kind = FRAME_READ_ONLY}, compute_in_lua, &c);
    return c.present;
}

void qv__detach_rules(qv_script *s) {
    for (compute_rule *rule = s->rules; rule; rule = rule->next) rule->by.script = NULL;
    s->rules = NULL;
}

/* Pushes the type, and its latest declaration or nil. */
static const derived_declaration *push_declaration(lua_State *L, const type_object *t) {
    qv__push_type(L, t->type);
    lua_getiuservalue(L, -1, TYPE_DERIVATION);
    return t->sources[0] ? lua_touserdata(L, -1) : NULL;
}

void qv__change_derivation(lua_State *L, const type_object *t, type_change *change) {
    const derived_declaration *d = push_declaration(L, t);
    if (d && t->known_to_world && d->fingerprint != t->derivation)
        qv__check(L, qv__change_substate(change, &d->substate));
    lua_pop(L, 2);
}

void qv__replace_derivation(lua_State *L, type_object *t) {
    int top = lua_gettop(L);
    const derived_declaration *d = push_declaration(L, t);
    if (d) t->derivation = d->fingerprint;
    if (d) qv__set_derivation_site(qv__world(L), t->type, d->site);
    if (d && t->rule) {
        t->rule->by = d->by;
        qv__push_callback(L, d);
        lua_rawgeti(L, -1, 1);
        lua_setiuservalue(L, top + 1, TYPE_COMPUTE);
    }
    lua_settop(L, top);
}

/* Takes a derived state, and tells the world of it if that has yet to be done. */
static int derive(lua_State *L) {
    qv_script *s = qv__script(L);
    type_object *t = lua_touserdata(L, 1);
    const derived_declaration *d = push_declaration(L, t);
    if (d->sources && !t->rule) {
        const char *key = lua_pushfstring(L, "rule of %p", (const void *)t->type);
        t->rule = qv__alloc_for_world(L, key, sizeof *t->rule);
        *t->rule = (compute_rule){.of = t, .next = s->rules};
        s->rules = t->rule;
    }
    qv__replace_derivation(L, t);
    if (t->known_to_world) return 0;
    qv_computed_state_desc desc = {t->type, d->sources, compute, .user = t->rule};
    t->known_to_world = qv__check(L, d->sources ? qv_computed_state_using(s->world, &desc)
                                                : qv_substate_using(s->world, &d->substate));
    qv__set_derivation_site(s->world, t->type, d->site);
    return 0;
}

enum { NAME = 1, FIELDS, RULE, FUNCTION, SETTINGS, ANCHORS, DERIVATION };

static int declare(lua_State *L, const qv_type *desc, const qv_type *const *sources) {
    derived_declaration *d = lua_touserdata(L, DERIVATION);
    const type_object *t = qv__declare(L, desc, sources, d->sources ? 0 : RULE);
    int self = lua_gettop(L);
    bool is_staging = qv__is_staging(qv__script(L));
    if (!t->scripted) qv__error(L, "the game has declared %s already", desc->name);
    if (t->known_to_world &&
        (!t->rule != !d->sources || (!is_staging && d->fingerprint != t->derivation)))
        qv__error(L, "%s is declared already, in another way", desc->name);
    d->substate.initial.type = t->type;
    script_callback by = qv__caller(L);
    d->site = qv__world_site(L, &by);
    lua_pushvalue(L, DERIVATION);
    lua_setiuservalue(L, self, TYPE_DERIVATION);
    if (is_staging) {
        qv__postpone(L, derive, 1);
        return 1;
    }
    lua_pushcfunction(L, derive);
    lua_pushvalue(L, self);
    lua_call(L, 1, 0);
    return 1;
}

static derived_declaration *begin(lua_State *L, qv_type *desc, int options) {
    *desc = (qv_type){.name = qv__check_text(L, NAME, "a state's name"), .role = QV_ROLE_STATE};
    lua_settop(L, SETTINGS);
    lua_createtable(L, 1, 0);
    lua_pushboolean(L, true);
    lua_rawseti(L, ANCHORS, 1);
    qv__name_type(L, desc, options, ANCHORS);
    qv__lay_out(L, FIELDS, ANCHORS, desc);
    return qv__new_callback(L, ANCHORS, sizeof(derived_declaration));
}

static int substate(lua_State *L) {
    qv_type desc;
    derived_declaration *d = begin(L, &desc, RULE);
    qv_substate_desc *sub = &d->substate;
    qv__check_options(L, RULE,
                      OPTIONS("parent", "during", "initial", "strict", "rename", "drop", "export"));
    if (!qv__option(L, RULE, "parent")) qv__error(L, "a sub-state needs { parent = SomeState }");
    sub->parent = qv__check_type(L, -1, A_STATE);
    sub->strict = qv__flag_option(L, RULE, "strict");
    if (qv__option(L, RULE, "during"))
        sub->patterns = qv__check_matcher(L, -1, ANCHORS, sub->parent, NO_PREDICATES);

    if (qv__option(L, RULE, "initial")) {
        int given = lua_gettop(L);
        qv_type layout = desc;
        layout.role = QV_ROLE_DATA;
        sub->initial.data =
            qv__push_value_from(L, qv__intern_version(L, &layout, NULL, NULL), given);
        qv__append(L, ANCHORS);
    }
    d->fingerprint = qv__fingerprint(L, FIELDS, RULE, QV_NONE);
    return declare(L, &desc, (const qv_type *[]){sub->parent, NULL});
}

static int computed_state(lua_State *L) {
    qv_type desc;
    derived_declaration *d = begin(L, &desc, SETTINGS);
    qv__check_function(L, FUNCTION, "the last argument");
    qv__check_options(L, SETTINGS, OPTIONS("export"));
    lua_pushvalue(L, FUNCTION);
    lua_rawseti(L, ANCHORS, 1);
    d->sources = qv__check_types(L, RULE, ANCHORS);
    int count = 0;
    while (d->sources[count] && d->sources[count]->role == QV_ROLE_STATE) count++;
    if (count == 0 || count > QV_MAX_SOURCES || d->sources[count])
        qv__error(L, "%s should be computed from 1 to %d states", desc.name, QV_MAX_SOURCES);
    return declare(L, &desc, d->sources);
}

void qv__open_derived_states(lua_State *L) {
    luaL_setfuncs(L, FUNCTION_LIST({"substate", substate}, {"computed_state", computed_state}), 0);
}
