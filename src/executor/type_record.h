/* A type record is what one world knows of one type: its traits, its pool of values and its spare
 * tasks. A filter, and the notices that have no type, have records too, with only a name. */
#ifndef QV_EXECUTOR_TYPE_RECORD_H
#define QV_EXECUTOR_TYPE_RECORD_H

#include "executor/executor.h"
#include "store/links.h"
#include "store/type.h"

enum {
    TRAIT_NO_COMPONENT = 1 << 0,
    TRAIT_NO_EVENT = 1 << 1,
    TRAIT_STATE = 1 << 2,
    TRAIT_BUILT_IN = 1 << 3,
    TRAIT_OWNS_MEMORY = 1 << 4,
    TRAIT_DEEP = 1 << 5, /* copying or destroying a value runs code, or goes through lists */
    TRAIT_MOVES = 1 << 6,
    TRAIT_OVER_ALIGNED = 1 << 7,
    TRAIT_SKIPS_EQUAL = 1 << 8,
    TRAIT_BUBBLES = 1 << 9,
    TRAIT_LARGE = 1 << 10,    /* past SMALL_VALUE */
    TRAIT_TAG = 1 << 11,      /* a component of no size */
    TRAIT_LINK_TAG = 1 << 12, /* the hidden tag of a relation's sources */
    FIRST_FREE_TRAIT = 1 << 13,

    TRAIT_READ_ONLY = 1 << 30, /* a derived component */
    TRAITS_OF_UNWRITABLE = TRAIT_NO_COMPONENT | TRAIT_READ_ONLY,

    MOST_RECORDS = 1 << 24,
};

struct message;

/* It is the start of a block of executor_ops.record_size bytes. */
struct type_record {
    uint32_t traits;
    uint32_t index;
    task *spare_tasks;
    pool pool;
    const qv_type *type;
    const char *name;
    uint32_t task_size;
    uint32_t string_count, *strings; /* their offsets, unless it has TRAIT_DEEP */
    qv_world *world;
    void *scratch;       /* what a refused edit gives */
    void *removed_value; /* while it is destroyed */
    qv_type *made_type;  /* `type`, if that was made at run time */
    void *made_lists;
    relation *relation; /* once qv__relation_for has been given the type */

    /* If the type is a version of another: what became of the fields that it lacks. */
    const qv_type *earlier_renaming;
    struct field_rule *rules;

    const qv_type *ruling; /* see qv__set_ruling */

    void (*describe)(struct message *m, const void *value); /* for a trace; it may be NULL */
};

/* Adds a record with no type to the world. */
type_record *qv__record_create(qv_world *w, const char *name);
void qv__free_records(qv_world *w);

/* Makes a type for this world alone. */
qv_status qv__make_type(qv_world *w, const qv_type *desc, type_record **out);

/* For a new type that is a copy of the version. From now on it borrows from a version's record. */
void qv__make_changeable(qv_world *w, type_record *r, const type_record *version);

/* Gives such a type the fields of another version, and the values in that one's pool. Its own go to
 * the pool of the version that it had. None of its tasks may be in use. It needs no memory. */
void qv__use_version(qv_world *w, type_record *r, type_record *version);

/* A plugin's declaration can stand in for a changeable type that has its layout. The first checks
 * one, and makes room for it. The second needs no memory, and takes `made_type` to go back. */
qv_status qv__check_type_to_lend(qv_world *w, const qv_type *type);
void qv__go_by_type(qv_world *w, type_record *r, const qv_type *type);

static inline size_t qv__value_limit(const qv_world *w) { return qv__executor(w)->value_limit; }

qv_status qv__record_for_slowly(qv_world *w, const qv_type *type, uint32_t unwanted,
                                const char *call);

/* The record of a type that this world has used, or NULL. */
static ALWAYS_INLINE type_record *qv__known(const qv_world *w, const qv_type *type) {
    if (UNLIKELY(!type)) return NULL;
    uint32_t number = qv__type_number(type);
    if (LIKELY(number < qv__executor(w)->number_count)) return qv__executor(w)->by_number[number];
    type_record *home = type->home_;
    return home && home->world == w ? home : NULL;
}

/* The world's record of a type, made on first use. A type that is faulty, or has one of the
 * `unwanted` traits, is reported as a mistake in `caller`. */
static ALWAYS_INLINE qv_status qv__record_for(qv_world *w, const qv_type *type, uint32_t unwanted,
                                              const char *caller, type_record **out) {
    *out = qv__known(w, type);
    if (LIKELY(*out && !((*out)->traits & unwanted))) return QV_OK;
    qv_status status = qv__record_for_slowly(w, type, unwanted, caller);
    *out = qv__known(w, type);
    ASSUME(status || *out);
    return status;
}

/* Reports that the type is no relation. Either entity may be QV_NONE. */
COLD qv_status qv__refuse_as_relation(qv_world *w, const qv_type *type, const char *call,
                                      qv_entity source, qv_entity target);
qv_status qv__add_relation(qv_world *w, const qv_type *type, const char *call);

/* qv__record_for, for a type that must be a relation. The entities are for the report. */
static ALWAYS_INLINE qv_status qv__relation_for(qv_world *w, const qv_type *type, const char *call,
                                                qv_entity source, qv_entity target,
                                                type_record **out) {
    *out = qv__known(w, type);
    if (LIKELY(*out && (*out)->relation)) return QV_OK;
    qv_status status = type && type->role == QV_ROLE_RELATION
                           ? qv__add_relation(w, type, call)
                           : qv__refuse_as_relation(w, type, call, source, target);
    *out = qv__known(w, type);
    ASSUME(status || (*out && (*out)->relation));
    return status;
}

/* qv__record_for, for a term of a query or a filter. A relation gives the tag of its sources. */
qv_status qv__term_for_slowly(qv_world *w, const qv_type *type, const char *call,
                              type_record **out);

static ALWAYS_INLINE qv_status qv__term_for(qv_world *w, const qv_type *type, const char *call,
                                            type_record **out) {
    *out = qv__known(w, type);
    if (LIKELY(*out && !((*out)->traits & TRAIT_NO_COMPONENT))) return QV_OK;
    return qv__term_for_slowly(w, type, call, out);
}

/* The pool of the entities that have the type, or are a relation's sources. It may be NULL if there
 * have been none. */
static inline const pool *qv__holders_of(const qv_world *w, const qv_type *type) {
    const type_record *r = qv__known(w, type);
    if (!r || type->role != QV_ROLE_RELATION) return r ? &r->pool : NULL;
    return r->relation ? r->relation->tag : NULL;
}

static inline uint32_t qv__record_count(const qv_world *w) { return qv__executor(w)->record_count; }

static inline type_record *qv__record_at(const qv_world *w, uint32_t index) {
    return qv__executor(w)->records[index];
}

/* The record of the notices that have no type. */
static inline type_record *qv__untyped(const qv_world *w) { return qv__record_at(w, 0); }

static inline type_record *qv__record_of(const pool *p) {
    return CONTAINER_OF(p, type_record, pool);
}

static inline type_record *qv__ranked(const qv_world *w, uint32_t rank) {
    return qv__record_of(qv__store(w)->ranked[rank]);
}

/* NULL if the entity lacks the component. */
static ALWAYS_INLINE void *qv__stored(const qv_world *w, const type_record *r, uint32_t slot) {
    return qv__store_value(qv__store(w), &r->pool, slot);
}

#endif
