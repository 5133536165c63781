#include "lua/view.h"

#include "lua/class.h"

/* A script's own value keeps its strings in a list; a view of a part of it keeps the whole. */
enum { KEEPS = 1, LONGEST_SHOWN = 32 };

static char *align_up(char *at, size_t align) { return at + (-(uintptr_t)at & (align - 1)); }

static const frame *lender_of(lua_State *L, uint64_t loan) {
    const frame *f = qv__script(L)->frame;
    while (f && f->serial != loan >> 1) f = f->outer;
    if (f) return f;
    qv__error(L, "this value was lent to a callback that has returned; keep a copy with qv.copy");
}

bool qv__to_place(lua_State *L, int index, place *p) {
    uint64_t loan = qv__untag(L, index, LOAN_TAG);
    if (loan) {
        const qv_type *type = lender_of(L, loan)->type;
        *p = (place){ON_LOAN, type, qv__whole(type), .id = loan};
        return true;
    }
    const place *view = qv__test(L, index, CLASS_VIEW);
    if (view) *p = *view;
    return view != NULL;
}

static place check_place(lua_State *L, int index) {
    place p;
    if (!qv__to_place(L, index, &p)) qv__wrong(L, index, "this", "a component or an event");
    return p;
}

const char *qv__place_name(const place *p) { return p->shape.name ? p->shape.name : p->type->name; }

static bool is_whole(const place *p) { return !p->shape.name; }

const char *qv__bytes_of(lua_State *L, const place *p) {
    if (p->home == IN_SCRIPT) return p->bytes;
    if (p->home == ON_LOAN) return lender_of(L, p->id)->values[p->id & 1];
    const char *bytes = qv__get(L, p->id, p->type);
    if (bytes) return bytes;
    bool alive = qv_alive(qv__world(L), p->id);
    qv__error(L, "this %s %s", p->type->name, alive ? "has been removed" : "went with its entity");
}

char *qv__draft(lua_State *L, draft *d, const qv_type *type, const void *from) {
    char *bytes = d->room;
    if (type->size > sizeof d->room || type->align > _Alignof(draft)) {
        bytes = align_up(lua_newuserdatauv(L, type->size + type->align, 0), type->align);
    }
    return from ? memcpy(bytes, from, type->size) : memset(bytes, 0, type->size);
}

/* What a type with its own `copy` does not list may point at memory that is about to be freed. */
static void clear_unlisted(const qv_type *type, char *value) {
    for (uint32_t at = 0; at < type->size;) {
        const qv_field *next = NULL;
        for (const qv_field *f = type->fields; f && f->name; f++) {
            if (f->offset >= at && f->size && (!next || f->offset < next->offset)) next = f;
        }
        memset(value + at, 0, (next ? next->offset : type->size) - at);
        at = next ? next->offset + next->size * (next->count ? next->count : 1) : type->size;
    }
}

/* Points each string at a copy in the list on top of the stack, which starts as nil. */
static void adopt_strings(lua_State *L, const qv_field *shape, char *at) {
    if (shape->kind != QV_KIND_STRING && shape->kind != QV_KIND_STRUCT) return;
    for (uint32_t i = 0; i < (shape->count ? shape->count : 1); i++, at += shape->size) {
        if (shape->kind == QV_KIND_STRUCT) {
            if (shape->type->copy) clear_unlisted(shape->type, at);
            for (const qv_field *f = shape->type->fields; f && f->name; f++)
                adopt_strings(L, f, at + f->offset);
            continue;
        }
        const char *text;
        memcpy(&text, at, sizeof text);
        if (!text) continue;
        if (lua_isnil(L, -1)) {
            lua_newtable(L);
            lua_remove(L, -2);
        }
        text = lua_pushstring(L, text);
        qv__append(L, lua_gettop(L) - 1);
        memcpy(at, &text, sizeof text);
    }
}

static void keep_strings(lua_State *L, int value, const qv_type *type, char *bytes) {
    value = lua_absindex(L, value);
    qv_field whole = qv__whole(type);
    lua_pushnil(L);
    adopt_strings(L, &whole, bytes);
    lua_setiuservalue(L, value, KEEPS);
}

char *qv__push_value(lua_State *L, const qv_type *type, const void *bytes) {
    luaL_checkstack(L, 8, NULL);
    place *p = qv__new_object(L, CLASS_VIEW, sizeof *p + type->size + type->align, KEEPS);
    *p = (place){IN_SCRIPT, type, qv__whole(type), 0, align_up((char *)(p + 1), type->align)};
    if (bytes) keep_strings(L, -1, type, memcpy(p->bytes, bytes, type->size));
    return p->bytes;
}

char *qv__push_value_from(lua_State *L, const qv_type *type, int index) {
    index = lua_absindex(L, index);
    char *bytes = qv__push_value(L, type, NULL);
    if (lua_isnil(L, index)) return bytes;
    qv_field whole = qv__whole(type);
    qv__store(L, index, &whole, bytes, &(field_path){.name = type->name});
    keep_strings(L, -1, type, bytes);
    return bytes;
}

qv_value qv__to_value(lua_State *L, int index) {
    place p;
    if (qv__to_place(L, index, &p) && is_whole(&p)) return (qv_value){p.type, qv__bytes_of(L, &p)};
    const binding *b = qv__test(L, index, CLASS_TYPE);
    return (qv_value){b ? b->type : NULL, NULL};
}

static bool push_if_plain(lua_State *L, const qv_type *type, const void *bytes) {
    if (!bytes) {
        lua_pushnil(L);
    } else if (type->size == 0) {
        lua_pushboolean(L, true);
    } else if (!qv__has_fields(type)) {
        qv_field whole = qv__whole(type);
        qv__push_scalar(L, &whole, bytes);
    } else {
        return false;
    }
    return true;
}

void qv__push_loan(lua_State *L, const frame *f, unsigned which) {
    if (!push_if_plain(L, f->type, f->values[which]))
        qv__push_tagged(L, LOAN_TAG, f->serial << 1 | which);
}

void qv__push_stored(lua_State *L, qv_entity e, const qv_type *type, const void *bytes) {
    if (push_if_plain(L, type, bytes)) return;
    place *p = qv__new_object(L, CLASS_VIEW, sizeof *p, 0);
    *p = (place){IN_STORE, type, qv__whole(type), .id = e};
}

void qv__push_copy(lua_State *L, const qv_type *type, const void *bytes) {
    if (!push_if_plain(L, type, bytes)) qv__push_value(L, type, bytes);
}

/* Pushes the script's own value that the view at `index` is, or is a part of. */
static void push_whole(lua_State *L, int index, const place *p) {
    if (is_whole(p)) {
        lua_pushvalue(L, index);
    } else {
        lua_getiuservalue(L, index, KEEPS);
    }
}

/* Pushes a part of the view at index 1. */
static void push_part(lua_State *L, const place *p, const qv_field *part) {
    if (!qv__is_compound(part)) {
        qv__push_scalar(L, part, qv__bytes_of(L, p) + part->offset);
        return;
    }
    qv__bytes_of(L, p);
    place *inner = qv__new_object(L, CLASS_VIEW, sizeof *inner, KEEPS);
    *inner = *p;
    inner->shape = *part;
    if (p->home != IN_SCRIPT) return;
    push_whole(L, 1, p);
    lua_setiuservalue(L, -2, KEEPS);
}

static qv_field field_part(const place *p, const qv_field *f) {
    qv_field part = *f;
    part.offset += p->shape.offset;
    return part;
}

/* The part that the key at index 2 names. */
static qv_field check_part(lua_State *L, const place *p) {
    if (!p->shape.count) return field_part(p, qv__check_field(L, 2, &p->shape));
    lua_Integer i = qv__check_integer(L, 2, "the index", 1, p->shape.count);
    return qv__element_of(&p->shape, (uint32_t)i - 1);
}

int qv__read_member(lua_State *L, const place *p) {
    bool ends_ipairs = p->shape.count && lua_tointeger(L, 2) == (lua_Integer)p->shape.count + 1;
    if (ends_ipairs) return 0;
    qv_field part = check_part(L, p);
    push_part(L, p, &part);
    return 1;
}

static void amend(lua_State *L, const place *p, const qv_field *part, const char *bytes) {
    const qv_notice *n = lender_of(L, p->id)->notice;
    if (!n || n->kind != QV_EMIT) {
        qv__error(L, "this %s only tells what happened; change entity[%s] instead", p->type->name,
                  p->type->name);
    }
    qv_world *w = qv__writer(L)->world;
    char *payload = qv_amend_value(n, p->type);
    qv__check(L, qv__assign(w, part, payload + part->offset, bytes + part->offset));
}

int qv__write_member(lua_State *L, const place *p) {
    qv_field part = check_part(L, p);
    draft room;
    char *bytes = qv__draft(L, &room, p->type, qv__bytes_of(L, p));
    field_path whole = {.name = p->type->name};
    qv__store(L, 3, &part, bytes + part.offset, &(field_path){&whole, .name = part.name});

    if (p->home == ON_LOAN) {
        amend(L, p, &part, bytes);
    } else if (p->home == IN_SCRIPT) {
        push_whole(L, 1, p);
        keep_strings(L, -1, p->type, bytes);
        memcpy(p->bytes, bytes, p->type->size);
    } else if (p->type->role == QV_ROLE_STATE) {
        qv__patch_part(L, p->id, p->type, &part, bytes);
    } else {
        qv__set(L, p->id, p->type, bytes);
    }
    return 0;
}

/* Gives false past the last. */
static bool nth_part(const place *p, uint32_t n, qv_field *part) {
    if (p->shape.count) {
        *part = qv__element_of(&p->shape, n);
        return n < p->shape.count;
    }
    const qv_field *fields = p->shape.kind == QV_KIND_STRUCT ? p->shape.type->fields : NULL;
    if (!fields || !fields[n].name) return false;
    *part = field_part(p, &fields[n]);
    return true;
}

static int next_part(lua_State *L) {
    lua_settop(L, 0);
    lua_pushvalue(L, lua_upvalueindex(1));
    place p = check_place(L, 1);
    lua_Integer n = lua_tointeger(L, lua_upvalueindex(2));
    qv_field part;
    if (!nth_part(&p, (uint32_t)n, &part)) return 0;
    lua_pushinteger(L, n + 1);
    lua_copy(L, -1, lua_upvalueindex(2));
    if (!p.shape.count) lua_pushstring(L, part.name);
    push_part(L, &p, &part);
    return 2;
}

int qv__view_pairs(lua_State *L) {
    check_place(L, 1);
    lua_settop(L, 1);
    lua_pushinteger(L, 0);
    lua_pushcclosure(L, next_part, 2);
    return 1;
}

int qv__length(lua_State *L) {
    lua_pushinteger(L, check_place(L, 1).shape.count);
    return 1;
}

static void push_text_of(lua_State *L, const place *p, const qv_field *part) {
    push_part(L, p, part);
    const char *quote = lua_type(L, -1) == LUA_TSTRING ? "\"" : "";
    lua_pushfstring(L, "%s%s%s", quote, luaL_tolstring(L, -1, NULL), quote);
    lua_replace(L, -3);
    lua_pop(L, 1);
}

int qv__view_text(lua_State *L) {
    place p = check_place(L, 1);
    lua_settop(L, 1);
    if (!qv__is_compound(&p.shape)) {
        lua_pushfstring(L, "%s(", p.type->name);
        push_text_of(L, &p, &p.shape);
        lua_pushliteral(L, ")");
        lua_concat(L, 3);
        return 1;
    }
    lua_pushfstring(L, is_whole(&p) ? "%s {" : "{", p.type->name);
    qv_field part;
    uint32_t n = 0;
    for (; n < LONGEST_SHOWN && nth_part(&p, n, &part); n++) {
        lua_pushfstring(L, p.shape.count ? "%s " : "%s %s = ", n ? "," : "", part.name);
        push_text_of(L, &p, &part);
        lua_concat(L, 3);
    }
    lua_pushstring(L, nth_part(&p, n, &part) ? ", ... }" : n ? " }" : "}");
    lua_concat(L, 2);
    return 1;
}

static int read_view(lua_State *L) {
    return qv__read_member(L, qv__check_object(L, 1, CLASS_VIEW));
}

static int write_view(lua_State *L) {
    return qv__write_member(L, qv__check_object(L, 1, CLASS_VIEW));
}

static int copy(lua_State *L) {
    place p;
    lua_settop(L, 1);
    if (!qv__to_place(L, 1, &p)) return 1;
    qv__push_value(L, p.type, qv__bytes_of(L, &p));
    if (is_whole(&p)) return 1;
    lua_replace(L, 1);
    push_part(L, lua_touserdata(L, 1), &p.shape);
    return 1;
}

void qv__push_copy_of(lua_State *L, int index) {
    lua_pushvalue(L, index);
    lua_pushcfunction(L, copy);
    lua_insert(L, -2);
    lua_call(L, 1, 1);
}

void qv__open_views(lua_State *L) {
    static const luaL_Reg metamethods[] = {
        {"__index", read_view},      {"__newindex", write_view},    {"__len", qv__length},
        {"__pairs", qv__view_pairs}, {"__tostring", qv__view_text}, {0}};
    qv__define_class(L, CLASS_VIEW, &(class_desc){"value", .metamethods = metamethods});
    lua_pushcfunction(L, copy);
    lua_setfield(L, -2, "copy");
}
