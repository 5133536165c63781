/* Values as scripts see them. None holds a pointer into the world: a view finds its bytes again at
 * each use, so one that has outlived them is an error and never a bad read. */
#ifndef QV_LUA_VIEW_H
#define QV_LUA_VIEW_H

#include "lua/call.h"
#include "lua/type.h"

/* Entities, and the values lent to a callback, are light userdata, so that passing them takes no
 * memory. The top bits make them addresses that no program has. */
_Static_assert(sizeof(void *) == sizeof(uint64_t), "an entity must fit in a light userdata");
enum { TAG_SHIFT = 53, ENTITY_TAG = 0x711, LOAN_TAG = 0x712 };
#define UNDER_THE_TAG ((UINT64_C(1) << TAG_SHIFT) - 1)

static inline void qv__push_tagged(lua_State *L, uint64_t tag, uint64_t bits) {
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    lua_pushlightuserdata(L, (void *)(uintptr_t)(tag << TAG_SHIFT | bits));
}

/* Gives 0 for a value with another tag. */
static inline uint64_t qv__untag(lua_State *L, int index, uint64_t tag) {
    uint64_t bits = (uintptr_t)lua_touserdata(L, index);
    return bits >> TAG_SHIFT == tag ? bits & UNDER_THE_TAG : 0;
}

static inline qv_entity qv__to_entity(lua_State *L, int index) {
    return qv__untag(L, index, ENTITY_TAG);
}

static inline void qv__push_entity(lua_State *L, qv_entity e) {
    if (e == QV_NONE) {
        lua_pushnil(L);
    } else {
        qv__push_tagged(L, ENTITY_TAG, e & UNDER_THE_TAG);
    }
}

typedef enum home {
    IN_SCRIPT, /* a value that the script made, or a copy */
    IN_STORE,
    ON_LOAN, /* to a callback */
} home;

/* A value, or a struct or an array inside one. */
typedef struct place {
    home home;
    const qv_type *type; /* of the whole value */
    qv_field shape;      /* its offset is from the start of the whole */
    uint64_t id;         /* the entity; or the frame's serial, and which of its values */
    char *bytes;         /* IN_SCRIPT */
} place;

bool qv__to_place(lua_State *L, int index, place *p);
const char *qv__place_name(const place *p);

/* The whole value. It is good until the world is next changed. */
const char *qv__bytes_of(lua_State *L, const place *p);

/* A whole value is told from a part of one by having no name. */
static inline qv_field qv__whole(const qv_type *type) {
    qv_field whole = qv_whole_field(type);
    whole.name = NULL;
    return whole;
}

static inline bool qv__is_compound(const qv_field *shape) {
    return shape->count || shape->kind == QV_KIND_STRUCT;
}

static inline bool qv__has_fields(const qv_type *type) {
    return type->kind == QV_KIND_STRUCT && type->size > 0;
}

/* Pushes one of a frame's two values. This takes memory only for a type that has no fields. */
void qv__push_loan(lua_State *L, const frame *f, unsigned which);

/* Each pushes nil for NULL, true for a tag, and a plain value for a type that has no fields. */
void qv__push_stored(lua_State *L, qv_entity e, const qv_type *type, const void *bytes);
void qv__push_copy(lua_State *L, const qv_type *type, const void *bytes);

/* The same for the value at `index`, as qv.copy gives it. */
void qv__push_copy_of(lua_State *L, int index);

/* These push a value that the script owns, whatever its type, and give its bytes. */
char *qv__push_value(lua_State *L, const qv_type *type, const void *bytes);
char *qv__push_value_from(lua_State *L, const qv_type *type, int index);

/* The value at `index`, where a type stands for its zero value. Its type is NULL if it is none. */
qv_value qv__to_value(lua_State *L, int index);

/* __index and __newindex, for any value with fields. */
int qv__read_member(lua_State *L, const place *p);
int qv__write_member(lua_State *L, const place *p);
int qv__length(lua_State *L);
int qv__view_pairs(lua_State *L);
int qv__view_text(lua_State *L);

/* Room to put a value together. A large one is pushed on the stack. */
typedef struct draft {
    _Alignas(max_align_t) char room[256];
} draft;

/* Starts as the bytes of `from`, or zeros. Its strings are borrowed. */
char *qv__draft(lua_State *L, draft *d, const qv_type *type, const void *from);

/* How an error names a field: `outer`, then `name` or else `element`. */
typedef struct field_path {
    const struct field_path *outer;
    const char *name;
    lua_Integer element;
} field_path;

const char *qv__push_path(lua_State *L, const field_path *p);

/* In these, `at` is the address of what `shape` describes. */
void qv__push_scalar(lua_State *L, const qv_field *shape, const char *at);

/* Strings are borrowed from the Lua value. The first gives false where the second raises
 * an error. */
bool qv__try_store(lua_State *L, int index, const qv_field *shape, char *at);
void qv__store(lua_State *L, int index, const qv_field *shape, char *at, const field_path *name);

/* Stores the named fields of the table at `index`, and leaves the rest. */
void qv__store_fields(lua_State *L, int index, const qv_field *shape, char *at,
                      const field_path *name);

/* Copies into a value that the world owns. It raises no error. */
qv_status qv__assign(qv_world *w, const qv_field *shape, char *to, const char *from);

static inline qv_field qv__element_of(const qv_field *array, uint32_t i) {
    qv_field element = *array;
    element.count = 0;
    element.offset += i * array->size;
    return element;
}

/* Checks the key at `index`. */
const qv_field *qv__check_field(lua_State *L, int index, const qv_field *shape);
_Noreturn void qv__no_such_field(lua_State *L, const qv_field *shape, const char *name);

/* What the caller sees of a component, which during a reload includes what start-up code
 * will set. */
const void *qv__get(lua_State *L, qv_entity e, const qv_type *type);

/* Each gives false where the entity is gone. */
bool qv__set(lua_State *L, qv_entity e, const qv_type *type, const void *bytes);

/* Changes just that part of a state, when its transition runs. */
bool qv__patch_part(lua_State *L, qv_entity e, const qv_type *type, const qv_field *part,
                    const char *bytes);

/* entity[key] = value, for a key that is a type or a machine. */
int qv__write_component(lua_State *L);
int qv__read_machine(lua_State *L);
int qv__write_machine(lua_State *L);

/* entity:tie(owner) */
int qv__entity_tie(lua_State *L);

#endif
