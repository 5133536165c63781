/* Hooks keep a component type's invariants. They run inside the write that sets them off, before
 * any observer hears of an add or change and after every observer has heard of a removal.
 * Hooks never nest: those that a hook's writes set off run when it returns. So a hook should trust
 * the value that it is handed, as the store may already hold a later one. */
#ifndef QUIVER_HOOK_H
#define QUIVER_HOOK_H

#include <quiver/type.h>

QV_BEGIN_DECLS_

/* Good until the hook returns. */
typedef struct qv_hook_call {
    qv_entity entity;
    const qv_type *type;
    const void *value; /* the old value for `replace`, else the current one */
    bool despawning;   /* the entity, or the world, is ending */
} qv_hook_call;

typedef void qv_hook_fn(qv_world *world, const qv_hook_call *call, void *user);

typedef struct qv_hook_desc {
    const qv_type *type;
    qv_hook_fn *add;     /* the component has just appeared */
    qv_hook_fn *replace; /* a set or a finished edit has overwritten a value */
    qv_hook_fn *insert;  /* after `add` or `replace` */
    qv_hook_fn *despawn; /* the entity is about to die, and still has all its components */
    qv_hook_fn *remove;  /* the component is about to go */
    void *user;
    qv_release_fn *release; /* called once: when these hooks are replaced, fail to be set, or end */
    const char *site;       /* QV_SITE; not copied */
} qv_hook_desc;

/* qv_hook(w, Position, .insert = index_it, .remove = unindex_it, .user = grid) replaces the type's
 * hooks in this world. Not from inside a hook. */
#define qv_hook(w, T, ...)                                                                         \
    qv_hook_sized(w, &(qv_hook_desc){.site = QV_SITE(), .type = qv_type_of(T), __VA_ARGS__},       \
                  sizeof(qv_hook_desc))
QV_API qv_status qv_hook_sized(qv_world *world, const qv_hook_desc *desc, size_t desc_size);

/* The value that the hook was handed, good until it returns; NULL, with a report, if not a T. */
#define qv_hooked(call, T) ((const T *)qv_hooked_value(call, qv_type_of(T)))
QV_API const void *qv_hooked_value(const qv_hook_call *call, const qv_type *type);

QV_END_DECLS_

#endif
