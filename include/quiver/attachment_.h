/* What <quiver/quiver.hpp> needs of the library beyond its API. Nothing here is for programs. */
#ifndef QUIVER_ATTACHMENT__H
#define QUIVER_ATTACHMENT__H

#include <quiver/type.h>

QV_BEGIN_DECLS_

/* An object of the caller's that hears when a tree or a world has ended. It needs no memory, and no
 * trial takes it back. It is detached before `end_` is called. */
typedef struct qv_attachment_ {
    struct qv_attachment_ *next_, **link_;
    void (*end_)(struct qv_attachment_ *attachment);
} qv_attachment_;

/* The first is for use in a callback or a batch. */
QV_API void qv_attach_to_tree_(qv_world *world, qv_attachment_ *attachment);
QV_API void qv_attach_to_world_(qv_world *world, qv_attachment_ *attachment);

/* It does nothing to one that is zeroed or detached. */
QV_API void qv_detach_(qv_attachment_ *attachment);

/* The first makes a value own the strings and lists that it borrows, and the second frees them. Any
 * thread may call them, and the world need not know the type. */
QV_API qv_status qv_own_fields_(qv_world *world, const qv_type *type, void *value);
QV_API void qv_free_fields_(qv_world *world, const qv_type *type, void *value);

QV_END_DECLS_

#endif
