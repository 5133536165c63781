/* Types: declared once at file scope for any number of worlds, or made in one world at run time.
 *
 *     typedef struct { int hp; const char *title; } Hero;
 *     QV_COMPONENT(Hero, QV_FIELDS(hp, title));
 *
 * Put `static` before a declaration to keep it to one file. Values are moved with memcpy, so a
 * type whose values point into themselves must give `move`. */
#ifndef QUIVER_TYPE_H
#define QUIVER_TYPE_H

#include <quiver/base.h>
#include <quiver/field_list_.h>

QV_BEGIN_DECLS_

typedef struct qv_type qv_type;

typedef enum qv_role {
    QV_ROLE_DATA, /* only a field of other types, or the value of a signal */
    QV_ROLE_COMPONENT,
    QV_ROLE_EVENT,
    QV_ROLE_STATE,
    QV_ROLE_RELATION,
} qv_role;

typedef enum qv_kind {
    QV_KIND_STRUCT,
    QV_KIND_BOOL,
    QV_KIND_INT,
    QV_KIND_UINT,
    QV_KIND_FLOAT,
    QV_KIND_ENUM,
    QV_KIND_STRING, /* a char pointer or NULL; each copy of the value owns a copy of the text */
    QV_KIND_CHARS,  /* a char array that holds terminated text */
    QV_KIND_ENTITY,
    QV_KIND_LIST, /* only a field can be one; see <quiver/items.h> */
} qv_kind;

typedef struct qv_field {
    const char *name; /* NULL ends a list */
    qv_kind kind;
    uint32_t offset;
    uint32_t size;       /* of one element */
    uint32_t count;      /* of an array; 0 for a single value */
    const qv_type *type; /* of a struct, an enum or a list's items */
    const char *struct_name_;
} qv_field;

typedef struct qv_constant {
    const char *name; /* NULL ends a list */
    int64_t value;
} qv_constant;

typedef const void *qv_state_ops_fn_(void);

/* A declared one must not change once a world has used it, and must outlive every such world. */
struct qv_type {
    uint32_t number_;
    void *home_;
    const char *name;
    qv_role role;
    qv_kind kind;
    uint32_t size; /* 0 for a tag */
    uint32_t align;
    const qv_field *fields;
    const qv_constant *constants; /* an enum's names */

    /* For a type that owns memory other than its listed strings and lists: give both, or neither.
     * `to` starts as a copy of the bytes of `from`. A failed copy is not destroyed. `copy` may
     * allocate, and may not change the world. */
    qv_status (*copy)(qv_world *world, void *to, const void *from);
    void (*destroy)(qv_world *world, void *value);

    /* For a type that has those two, and whose values point into themselves. `to` starts as a copy
     * of the bytes of `from`, which is then neither used nor destroyed. It may make no calls. */
    void (*move)(void *to, void *from);

    /* By default values are equal when their listed fields are. NaN equals NaN, and -0 is not 0. */
    bool (*equal)(const void *a, const void *b);

    bool skip_equal; /* writing an equal value makes no notice and runs no hook */
    bool bubbles;    /* the event goes on to its target's ancestors */
    bool transient;  /* it is never saved or summed, and a load leaves its values as they are */

    /* For a relation; see link.h. */
    bool exclusive;      /* a source has one target, and a new link replaces the old */
    bool acyclic;        /* a link that would close a cycle is refused */
    bool despawn_source; /* a source is despawned with its target */

    /* An exclusive, acyclic relation, along which the event bubbles in place of the parents. */
    const qv_type *bubbles_along;

    /* The members that `fields` leaves out on purpose, each by its name, offset and size. */
    const qv_field *transient_fields;

    /* A value whose members stand in for those that a file, a message or a script leaves out.
     * Without it, each member is zero or has the defaults of its own type. */
    const void *defaults;

    /* For a type with `copy` that keeps more than its fields show. It hears that a value has been
     * changed in place, before anything else reads that. It may not change the world. */
    void (*sync_)(qv_world *world, void *value, bool is_over);

    qv_state_ops_fn_ *state_ops_;
    const char *struct_name_;
    const qv_type *version_;    /* of one that a reload can change */
    const qv_type *changeable_; /* of such a version */
    const char *mod_;           /* the name of the mod that declared it */
    bool is_changing_;
    bool has_own_fields_; /* and no list that it shares with another name for its struct */
};

/* Each takes a type's name, then any of QV_FIELDS, QV_CONSTANTS, QV_DEFAULTS and members of
 * qv_type. */
#define QV_COMPONENT(...) QV_DECLARE_(QV_ROLE_COMPONENT, __VA_ARGS__, )
#define QV_EVENT(...) QV_DECLARE_(QV_ROLE_EVENT, __VA_ARGS__, )
#define QV_STATE(...) QV_DECLARE_STATE_(__VA_ARGS__, )
#define QV_RELATION(...) QV_DECLARE_(QV_ROLE_RELATION, __VA_ARGS__, )
#define QV_DATA(...) QV_DECLARE_(QV_ROLE_DATA, __VA_ARGS__, )

/* A component, an event and a relation that hold no data. They declare the C type too. */
#define QV_TAG(...) QV_DECLARE_TAG_(QV_ROLE_COMPONENT, __VA_ARGS__, )
#define QV_EVENT_TAG(...) QV_DECLARE_TAG_(QV_ROLE_EVENT, __VA_ARGS__, )
#define QV_RELATION_TAG(...) QV_DECLARE_TAG_(QV_ROLE_RELATION, __VA_ARGS__, )

/* For headers: the type is declared in some other file. */
#define QV_EXTERN(T) extern qv_type qv_type_of_##T
#define QV_EXTERN_TAG(T)                                                                           \
    QV_EXTERN(T);                                                                                  \
    typedef qv_tag T

/* The qv_type of a declared type, by its name. */
#define qv_type_of(T) (&qv_type_of_##T)

/* These are declared already, for signals and for the items of lists. */
typedef const char *qv_string;
QV_API QV_EXTERN(bool);
QV_API QV_EXTERN(int);
QV_API QV_EXTERN(int64_t);
QV_API QV_EXTERN(double);
QV_API QV_EXTERN(qv_string);
QV_API QV_EXTERN(qv_entity);

/* For where the preprocessor turns `bool` into `_Bool`. */
#define qv_type_of__Bool qv_type_of_bool

/* A list of up to eight types by name. Functions take any NULL-terminated array. */
#define QV_TYPES(...) ((const qv_type *const[]){QV_EACH_TYPE_(__VA_ARGS__), NULL})

/* Lists a struct's members, up to 64, so that they are compared, shown, saved and sent:
 *
 *     QV_COMPONENT(Hero, QV_FIELDS(hp, title, QV_ENTITY(foe), QV_STRUCT(home, Point)));
 *
 * A boolean, a number, a string or a char array needs only its name, and so does an array of any
 * but the last. List every member: a gap that padding cannot explain refuses the type. */
#define QV_FIELDS(...) QV_FIELDS_FORM_(QV_SECOND_(__VA_ARGS__, , )())(__VA_ARGS__)

/* The other members of such a list, and arrays of them. C cannot tell a qv_entity from a uint64_t,
 * so each must say which it is: only entities are translated in copies. `T` is a declared type. */
#define QV_ENTITY(member) (QV_TYPED_MEMBER_, member, QV_KIND_ENTITY, qv_entity, NULL)
#define QV_UNSIGNED(member) (QV_UNSIGNED_MEMBER_, member, , , )
#define QV_ENUM(member, T) (QV_TYPED_MEMBER_, member, QV_KIND_ENUM, T, qv_type_of(T))
#define QV_STRUCT(member, T) (QV_TYPED_MEMBER_, member, QV_KIND_STRUCT, T, qv_type_of(T))

/* A member that was declared as QV_LIST_OF(T); see <quiver/items.h>. */
#define QV_LIST(member, T) (QV_LIST_MEMBER_, member, T)

/* QV_COMPONENT(Hero, QV_FIELDS(hp, title), QV_DEFAULTS(.hp = 10)) gives the type its `defaults`.
 * A value that C code writes out is not affected. */
#define QV_DEFAULTS(...) (QV_DEFAULTS_, (__VA_ARGS__))

/* A member of any type, such as a pointer or a cache, that is never shown, saved or sent. It is
 * compared by its bytes, and is zero in a value that a load has changed. */
#define QV_TRANSIENT(member) (QV_TRANSIENT_MEMBER_, member, , , )

/* One qv_field, for a list outside a declaration, such as one for qv_type_create. QV_FIELDS takes
 * a list of these too. `E` and `S` are declared types. */
#define QV_FIELD(T, f) QV_FIELD_(T, f, QV_PLAIN_KIND_(QV_MEMBER_(T, f), #f), NULL)
#define QV_ENTITY_FIELD(T, f) QV_FIELD_(T, f, QV_KIND_ENTITY, NULL)
#define QV_CHARS_FIELD(T, f) QV_FIELD_(T, f, QV_KIND_CHARS, NULL)
#define QV_ENUM_FIELD(T, f, E) QV_FIELD_(T, f, QV_KIND_ENUM, qv_type_of(E))
#define QV_STRUCT_FIELD(T, f, S) QV_FIELD_(T, f, QV_KIND_STRUCT, qv_type_of(S))
#define QV_LIST_FIELD(T, f, S) QV_FIELD_(T, f, QV_KIND_LIST, qv_type_of(S))

/* Fixed arrays of the same, but for lists. */
#define QV_ARRAY(T, f) QV_ARRAY_(T, f, QV_PLAIN_KIND_(QV_MEMBER_(T, f)[0], #f), NULL)
#define QV_ENTITY_ARRAY(T, f) QV_ARRAY_(T, f, QV_KIND_ENTITY, NULL)
#define QV_ENUM_ARRAY(T, f, E) QV_ARRAY_(T, f, QV_KIND_ENUM, qv_type_of(E))
#define QV_STRUCT_ARRAY(T, f, S) QV_ARRAY_(T, f, QV_KIND_STRUCT, qv_type_of(S))

/* Names an enum's values: QV_STATE(Door, QV_CONSTANTS(QV_CONSTANT(SHUT), QV_CONSTANT(OPEN))). */
#define QV_CONSTANTS(...) .constants = ((const qv_constant[]){__VA_ARGS__, {0}})
#define QV_CONSTANT(c)                                                                             \
    { #c, (c) }

/* A type with a value, for calls that take several or have options. */
typedef struct qv_value {
    const qv_type *type;
    const void *data; /* NULL for all zeros */
} qv_value;

/* qv_value_of(Health, {30}). The value is braces, a variable or an enum constant; without one it
 * is zero. */
#define qv_value_of(...) ((qv_value){QV_TYPED_(__VA_ARGS__, )})

/* qv_type_create(w, &desc) makes a type for this world alone, which lasts as long as the world.
 * Names, fields, constants and defaults are copied; the types that fields refer to must outlive the
 * world or be made in it. On failure it gives NULL; see qv_last_status. */
QV_API const qv_type *qv_type_create(qv_world *world, const qv_type *desc);

/* Replaces a listed string in a value being edited, and frees the old one. `text` is copied, and
 * may be NULL. On failure the field is unchanged. */
QV_API qv_status qv_assign_string(qv_world *world, const char **field, const char *text);

/* The C type of every tag. */
typedef struct qv_tag {
    char unused_;
} qv_tag;

QV_API const void *qv_state_ops_(void);

#define QV_MEMBER_(T, f) (((T *)0)->f)

/* clang-format off */
#define QV_KIND_OF_(x) _Generic((x),                                                               \
    bool: QV_KIND_BOOL, char: (char)-1 < 0 ? QV_KIND_INT : QV_KIND_UINT,                           \
    signed char: QV_KIND_INT, short: QV_KIND_INT, int: QV_KIND_INT,                                \
    long: QV_KIND_INT, long long: QV_KIND_INT,                                                     \
    unsigned char: QV_KIND_UINT, unsigned short: QV_KIND_UINT, unsigned: QV_KIND_UINT,             \
    unsigned long: QV_KIND_UINT, unsigned long long: QV_KIND_UINT,                                 \
    float: QV_KIND_FLOAT, double: QV_KIND_FLOAT,                                                   \
    char *: QV_STRING_KIND_(&(x)), const char *: QV_STRING_KIND_(&(x)),                            \
    default: QV_KIND_STRUCT)

/* A char array decays to a pointer above; its address tells the two apart. */
#define QV_STRING_KIND_(p) _Generic((p),                                                           \
    char **: QV_KIND_STRING, const char **: QV_KIND_STRING,                                        \
    char *const *: QV_KIND_STRING, const char *const *: QV_KIND_STRING,                            \
    default: QV_KIND_CHARS)

#define QV_FIELD_(T, f, kind, type) {#f, (qv_kind)(kind) + QV_KIND_STRUCT, offsetof(T, f),          \
    sizeof QV_MEMBER_(T, f), 0, type, #T}
#define QV_ARRAY_(T, f, kind, type) {#f, (qv_kind)(kind) + QV_KIND_STRUCT, offsetof(T, f),          \
    sizeof QV_MEMBER_(T, f)[0], sizeof QV_MEMBER_(T, f) / sizeof QV_MEMBER_(T, f)[0], type, #T}
#define QV_PLAIN_KIND_(x, name)                                                                    \
    (QV_KIND_OF_(x) + QV_REQUIRE_PLAIN_(QV_KIND_OF_(x) != QV_KIND_UINT || sizeof(x) < 8, name))

#define QV_DECLARE_(role_, T, ...) qv_type qv_type_of_##T = {                                      \
    .name = #T, .role = role_, .kind = QV_KIND_OF_(*(T *)0), .size = sizeof(T),                    \
    .align = _Alignof(T), .struct_name_ = #T,                                                      \
    QV_OPTIONS_(T, __VA_ARGS__, , , , , , , , , , , , , , )}

/* Naming the function here means that only a program with a state links the states. */
#define QV_DECLARE_STATE_(T, ...) QV_DECLARE_(QV_ROLE_STATE, T, .state_ops_ = qv_state_ops_, __VA_ARGS__)

#define QV_DECLARE_TAG_(role_, T, ...) qv_type qv_type_of_##T = {                                  \
    .name = #T, .role = role_, .align = 1, __VA_ARGS__};                                           \
    typedef qv_tag T

/* A type and a pointer to a value of it. The leading member lets the value be left out. */
#define QV_TYPED_(T, ...) qv_type_of(T),                                                           \
    &(const struct { char lead_; T value_; }){.lead_ = 0, __VA_ARGS__}.value_

#define QV_NINTH_(a, b, c, d, e, f, g, h, i, ...) i
#define QV_EACH_TYPE_(...) QV_NINTH_(__VA_ARGS__, QV_T8_, QV_T7_, QV_T6_, QV_T5_, QV_T4_, QV_T3_,  \
    QV_T2_, qv_type_of, )(__VA_ARGS__)
/* clang-format on */
#define QV_T2_(T, ...) qv_type_of(T), qv_type_of(__VA_ARGS__)
#define QV_T3_(T, ...) qv_type_of(T), QV_T2_(__VA_ARGS__)
#define QV_T4_(T, ...) qv_type_of(T), QV_T3_(__VA_ARGS__)
#define QV_T5_(T, ...) qv_type_of(T), QV_T4_(__VA_ARGS__)
#define QV_T6_(T, ...) qv_type_of(T), QV_T5_(__VA_ARGS__)
#define QV_T7_(T, ...) qv_type_of(T), QV_T6_(__VA_ARGS__)
#define QV_T8_(T, ...) qv_type_of(T), QV_T7_(__VA_ARGS__)

QV_END_DECLS_

#endif
