/* The first failure of a save, a load or a conversion, with the file, line and field where it
 * happened. Later failures are ignored, so a caller may carry on and check once. */
#ifndef QV_JSON_ERROR_H
#define QV_JSON_ERROR_H

#include <quiver/type.h>
#include <quiver/world.h>

#include "base/message.h"
#include "internal.h"

/* One step of the way to a value. Steps are linked on the C stack, and only spelt out on demand. */
typedef struct value_path {
    const struct value_path *outer;
    const char *name; /* NULL for an index */
    size_t index;
} value_path;

#define MEMBER(outer, name) (&(const value_path){outer, name, 0})
#define ELEMENT(outer, index) (&(const value_path){outer, NULL, index})

typedef struct error_state {
    qv_status status;
    qv_fault fault;
    const char *site; /* of the public call, for a report of its misuse */
    const char *file; /* these begin the message, where they are known */
    size_t line;
    qv_entity entity;
} error_state;

/* Writes "Hero.bag[2].weight". */
qv_fault qv__path_text(const value_path *at);

/* Each keeps only the first failure, and gives false. `at` may be NULL. */
QV_API bool qv__fail(error_state *err, qv_status status, const value_path *at, const char *format,
                     ...) PRINTF_LIKE(4, 5);
QV_API bool qv__fail_for_memory(error_state *err);
QV_API bool qv__fail_for_errno(error_state *err, const char *doing);

#define INVALID(err, at, ...) qv__fail(err, QV_INVALID, at, __VA_ARGS__)

/* Hands any failure to `fault`, or else to the error handler, and gives its status. */
QV_API qv_status qv__hand_over_error(qv_world *w, const error_state *err, qv_fault *fault);

/* Has the world check a caller's type. */
bool qv__check_given_type(qv_world *w, const qv_type *type, error_state *err);

#endif
