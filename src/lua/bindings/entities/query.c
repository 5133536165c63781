/* Queries, as iterators. The entities are listed first, since a loop's body may yield or break. */
#include "lua/bindings/entities/entities.h"
#include "lua/bindings/handles/handle.h"

typedef struct query_cursor {
    const qv_type *columns[QV_MAX_TERMS];
    int column_count;
    unsigned derived; /* a bit for each such column */
    qv_changes changed;
    size_t count, capacity, next;
    qv_entity entities[];
} query_cursor;

static void list_rows(qv_world *w, const qv_rows *rows, void *user) {
    query_cursor *c = user;
    for (size_t i = 0; i < rows->count && c->count < c->capacity; i++)
        c->entities[c->count++] = qv_row_entity(rows, i);
}

static query_cursor *push_cursor(lua_State *L, qv_query_desc *desc) {
    qv_world *w = qv__world(L);
    size_t capacity = desc->changed.id ? qv__most_changes(w, desc) : SIZE_MAX;
    for (const qv_term *term = desc->terms; term->type && term->access == QV_ACCESS_READ; term++) {
        size_t count = qv_count_all_values(w, term->type);
        if (count < capacity) capacity = count;
    }
    qv__charge(L, capacity);
    query_cursor *c = lua_newuserdatauv(L, sizeof *c + capacity * sizeof(qv_entity), 0);
    *c = (query_cursor){.changed = desc->changed, .capacity = capacity};
    desc->run = list_rows;
    desc->user = c;
    qv__check(L, qv_query_using(w, desc));
    return c;
}

static query_cursor *push_query(lua_State *L, const char *const *known) {
    int last = lua_gettop(L);
    int options = last > 1 && lua_istable(L, last) ? last-- : 0;
    lua_settop(L, last > 0 ? lua_gettop(L) : ++last);
    const qv_type *const *without = (const qv_type *[]){NULL};
    if (options) qv__check_options(L, options, known);
    lua_newtable(L);
    if (options && qv__option(L, options, "without")) without = qv__check_types(L, -1, -2);

    qv_query_desc desc = {.include_disabled =
                              options && qv__flag_option(L, options, "include_disabled")};
    if (options && qv__option(L, options, "changed")) desc.changed = qv__check_changes(L, -1);
    for (int i = 0; i < last || *without; i++) {
        if (i == QV_MAX_TERMS) qv__error(L, "a query names at most %d components", QV_MAX_TERMS);
        const qv_type *type = i < last ? qv__check_type(L, i + 1, A_TERM) : *without++;
        desc.terms[i] = (qv_term){type, .access = i < last ? QV_ACCESS_READ : QV_ACCESS_WITHOUT};
    }
    query_cursor *c = push_cursor(L, &desc);
    while (c->column_count < last) {
        c->columns[c->column_count] = qv__check_type(L, c->column_count + 1, A_TERM);
        c->derived |= (unsigned)qv_is_derived(qv__world(L), c->columns[c->column_count])
                      << c->column_count;
        c->column_count++;
    }
    return c;
}

static bool push_row(lua_State *L, const query_cursor *c, qv_entity e) {
    lua_settop(L, 0);
    qv__push_entity(L, e);
    for (int i = 0; i < c->column_count; i++) {
        const qv_type *type = c->columns[i];
        bool is_derived = c->derived >> i & 1;
        const void *bytes =
            is_derived ? qv__announced_value(qv__world(L), e, type) : qv__get_term(L, e, type);
        if (!bytes) return false;
        if (type->role == QV_ROLE_RELATION) {
            lua_pushboolean(L, true);
        } else if (is_derived) {
            qv__push_copy(L, qv__version_of(type), bytes);
        } else {
            qv__push_stored(L, e, type, bytes);
        }
    }
    return true;
}

static int next_row(lua_State *L) {
    query_cursor *c = lua_touserdata(L, lua_upvalueindex(1));
    while (c->next < c->count) {
        if (push_row(L, c, c->entities[c->next++])) return 1 + c->column_count;
    }
    return 0;
}

static int put_back_the_rest(lua_State *L) {
    query_cursor *c = lua_touserdata(L, 1);
    const qv_script *s = qv__find_script(L);
    if (s && s->world)
        qv__put_back_changes(s->world, c->changed, c->entities + c->next, c->count - c->next);
    c->next = c->count;
    return 0;
}

/* A `for` closes its fourth value, however the loop is left. */
static int each(lua_State *L) {
    bool is_changed = push_query(L, OPTIONS("without", "include_disabled", "changed"))->changed.id;
    int cursor = lua_gettop(L);
    if (is_changed) qv__set_metamethod(L, "__close", put_back_the_rest);
    lua_pushvalue(L, cursor);
    lua_pushcclosure(L, next_row, 1);
    if (!is_changed) return 1;
    lua_settop(L, cursor + 3);
    lua_pushvalue(L, cursor);
    return 4;
}

static int count(lua_State *L) {
    size_t found = lua_gettop(L) == 1
                       ? qv_count_values(qv__world(L), qv__check_type(L, 1, A_TERM))
                       : push_query(L, OPTIONS("without", "include_disabled"))->count;
    lua_pushinteger(L, (lua_Integer)found);
    return 1;
}

void qv__open_queries(lua_State *L) {
    luaL_setfuncs(L, FUNCTION_LIST({"each", each}, {"count", count}), 0);
}
