/* Patterns test a value or its fields. A matcher is an ordered list of them.
 *
 * In a transition a pattern is tried on a main and a secondary value: on exit the old and the new,
 * on enter the reverse. It fires if the main value fits and the secondary does not. If both fit,
 * the matcher stops without firing, unless the pattern is marked QV_EVERY.
 *
 * The macros are initialisers, for use wherever patterns are listed. Lists are copied. */
#ifndef QUIVER_PATTERN_H
#define QUIVER_PATTERN_H

#include <quiver/type.h>

QV_BEGIN_DECLS_

typedef enum qv_pattern_op {
    QV_OP_END, /* ends a list */
    QV_OP_ANY,
    QV_OP_EQ,
    QV_OP_NE,
    QV_OP_LT,
    QV_OP_LE,
    QV_OP_GT,
    QV_OP_GE,
    QV_OP_ONE_OF,
    QV_OP_ALL,
    QV_OP_EITHER,
    QV_OP_NOT,
    QV_OP_EVERY,
    QV_OP_USE,
    QV_OP_WHERE,
    QV_OP_JUDGE,
} qv_pattern_op;

typedef enum qv_verdict {
    QV_NO_MATCH,           /* try the next pattern */
    QV_TRANSITION_MATCHES, /* fire */
    QV_MAIN_MATCHES,       /* stop without firing */
} qv_verdict;

/* Predicates may read the world and may not change it. */
typedef bool qv_where_fn(const void *value, void *user);
typedef qv_verdict qv_judge_fn(const void *main_value, const void *secondary, void *user);

typedef struct qv_pattern {
    qv_pattern_op op;

    /* A comparison: the field, and the operand in the member that `operand_kind` names. */
    const qv_type *type;
    qv_kind kind;
    uint32_t offset;
    uint32_t size;
    qv_kind operand_kind;
    int64_t integer;
    double real;
    const char *text;

    const int64_t *set;
    size_t set_count;

    const struct qv_pattern *parts;
    qv_where_fn *where;
    qv_judge_fn *judge;
    void *user; /* not copied: it must outlive whatever uses the pattern */
} qv_pattern;

/* clang-format off */
/* Fits every value. */
#define QV_ANY {.op = QV_OP_ANY}

/* The whole value, for a type that is an enum, a number or a string. */
#define QV_IS(T, v) {.op = QV_OP_EQ, QV_WHOLE_(T), QV_OPERAND_(v)}
#define QV_IS_ONE_OF(T, ...) {.op = QV_OP_ONE_OF, QV_WHOLE_(T), QV_SET_(__VA_ARGS__)}

/* A field, which may be nested: QV_LT(App, player.lives, 2). */
#define QV_EQ(T, f, v) {.op = QV_OP_EQ, QV_PLACE_(T, f), QV_OPERAND_(v)}
#define QV_NE(T, f, v) {.op = QV_OP_NE, QV_PLACE_(T, f), QV_OPERAND_(v)}
#define QV_LT(T, f, v) {.op = QV_OP_LT, QV_PLACE_(T, f), QV_OPERAND_(v)}
#define QV_LE(T, f, v) {.op = QV_OP_LE, QV_PLACE_(T, f), QV_OPERAND_(v)}
#define QV_GT(T, f, v) {.op = QV_OP_GT, QV_PLACE_(T, f), QV_OPERAND_(v)}
#define QV_GE(T, f, v) {.op = QV_OP_GE, QV_PLACE_(T, f), QV_OPERAND_(v)}

/* A set of integers or enum constants. For other values, use QV_EITHER. */
#define QV_ONE_OF(T, f, ...) {.op = QV_OP_ONE_OF, QV_PLACE_(T, f), QV_SET_(__VA_ARGS__)}

/* And, or, and none of. */
#define QV_ALL(...) {.op = QV_OP_ALL, .parts = QV_PATTERNS(__VA_ARGS__)}
#define QV_EITHER(...) {.op = QV_OP_EITHER, .parts = QV_PATTERNS(__VA_ARGS__)}
#define QV_NOT(...) {.op = QV_OP_NOT, .parts = QV_PATTERNS(__VA_ARGS__)}

/* Fires even when the secondary value fits too. */
#define QV_EVERY(...) {.op = QV_OP_EVERY, .parts = QV_PATTERNS(__VA_ARGS__)}

/* A predicate of one value, and one that takes both (either may be NULL) and gives the verdict. */
#define QV_WHERE(fn, user_) {.op = QV_OP_WHERE, .where = (fn), .user = (user_)}
#define QV_JUDGE(fn, user_) {.op = QV_OP_JUDGE, .judge = (fn), .user = (user_)}

/* Names a matcher at file scope; a header shares it as `extern const qv_pattern name[]`.
 * QV_USE stands for its patterns, in order. */
#define QV_MATCHER(name, ...) const qv_pattern name[] = {__VA_ARGS__, {.op = QV_OP_END}}
#define QV_USE(matcher) {.op = QV_OP_USE, .parts = (matcher)}

/* A list of patterns, for a member such as `.patterns`. */
#define QV_PATTERNS(...) QV_LIST_(__VA_ARGS__, )

#define QV_LIST_(...) ((const qv_pattern[]){__VA_ARGS__{.op = QV_OP_END}})
#define QV_WHOLE_(T) .type = qv_type_of(T), .kind = QV_KIND_OF_(*(T *)0), .size = sizeof(T)
#define QV_PLACE_(T, f) .type = qv_type_of(T), .kind = QV_KIND_OF_(QV_MEMBER_(T, f)),              \
    .offset = offsetof(T, f), .size = sizeof QV_MEMBER_(T, f)
#define QV_SET_(...) .set = (const int64_t[]){__VA_ARGS__},                                        \
    .set_count = sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t)
#define QV_OPERAND_(v)                                                                             \
    .operand_kind = _Generic((v), float: QV_KIND_FLOAT, double: QV_KIND_FLOAT,                     \
        char *: QV_KIND_STRING, const char *: QV_KIND_STRING,                                      \
        unsigned long: QV_KIND_UINT, unsigned long long: QV_KIND_UINT, default: QV_KIND_INT),      \
    .integer = (int64_t)_Generic((v), float: 0, double: 0, char *: 0, const char *: 0,             \
        default: (v)),                                                                             \
    .real = _Generic((v), float: (v), double: (v), default: 0),                                    \
    .text = _Generic((v), char *: (v), const char *: (v), default: NULL)
/* clang-format on */

/* A state, or any component, of one entity, and the patterns that it should fit. */
typedef struct qv_condition {
    qv_entity entity;
    const qv_type *type;
    const qv_pattern *patterns; /* none: any value */
} qv_condition;

/* qv_in(QV_WORLD, App, QV_EQ(App, screen, IN_GAME)) makes a condition. */
#define qv_in(e, ...) QV_CONDITION_(e, __VA_ARGS__, )
#define QV_CONDITION_(e, T, ...) ((qv_condition){e, qv_type_of(T), QV_LIST_(__VA_ARGS__)})

/* Whether the value is there now and fits one of the patterns. A faulty one is reported. */
QV_API bool qv_holds(qv_world *world, qv_condition condition);

QV_END_DECLS_

#endif
