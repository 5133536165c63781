/* What every other header needs: the version, statuses, and the ids of worlds and entities.
 *
 * Conventions of the whole API:
 * - A lower-case macro is sugar over the function declared beside it. That has the macro's name and
 *   `_using` if it takes a descriptor, or else `_value`, `_values`, `_type` or `_types`. The macro
 *   also tells reports of mistakes its file and line.
 * - A descriptor's zero value is its default.
 * - The values, lists and patterns that macros make last until the end of the enclosing block.
 * - The library copies what it is given, with its strings and lists, unless a comment says "not
 *   copied". A qv_type is never copied. A `user` pointer stays the caller's; where there is a
 *   `release`, that ends it.
 * - What is created or opened as a pointer is destroyed, released or closed by the caller, once.
 *   If it also ends with its world, the pointer is no good after that.
 * - A struct with an `id` is a handle: it needs no freeing, and zero is null. One whose object has
 *   ended is safe to use, and gives QV_STALE. An entity that is gone gives QV_GONE.
 * - Any call that can fail may give QV_NO_MEMORY, QV_CLOSED, QV_RESTORING, the status of a limit
 *   that has tripped, or QV_MISUSE with a report to the error handler. Its comment names the rest.
 *   A root call gives the first limit that its tree tripped, though it did its own work.
 * - A call that makes a handle or an entity gives zero on failure; qv_last_status says why. It
 *   also gives zero if one of its callbacks destroyed the world.
 * - Any call may be made from any callback, unless its comment or the callback's says otherwise.
 * - Every time is seconds, as a double.
 * - Names that end in an underscore are not for programs to use. */
#ifndef QUIVER_BASE_H
#define QUIVER_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define QV_VERSION_MAJOR 2
#define QV_VERSION_MINOR 0
#define QV_VERSION_PATCH 0

/* Defining QV_PLAIN_C11 turns off every use of GCC's and Clang's extensions. */
#if defined(__GNUC__) && !defined(QV_PLAIN_C11)
#define QV_GNU_
#endif

/* Marks what the libraries export. On Windows, a program that links them as archives must define
 * QV_STATIC, which the Meson and CMake targets do for it. */
#if defined(_WIN32) && defined(QV_STATIC)
#define QV_API
#elif defined(_WIN32) && defined(QV_BUILDING_)
#define QV_API __declspec(dllexport)
#elif defined(_WIN32)
#define QV_API __declspec(dllimport)
#elif defined(QV_GNU_)
#define QV_API __attribute__((visibility("default")))
#else
#define QV_API
#endif

#ifdef QV_GNU_
#define QV_COLD_ __attribute__((cold))
#else
#define QV_COLD_
#endif

#ifdef __cplusplus
#define QV_BEGIN_DECLS_ extern "C" {
#define QV_END_DECLS_ }
#else
#define QV_BEGIN_DECLS_
#define QV_END_DECLS_
#endif

#define QV_STRING_(x) #x
#define QV_LINE_(line) QV_STRING_(line)

/* Where a call was written and what it said. Reports take a callback's line and name from it. */
#define QV_SITE(...) QV_HERE_ #__VA_ARGS__

/* A macro that passed its arguments on to QV_SITE would quote them expanded, at great length.
 * The library's own calls have no place, as a report should name the program's lines alone. */
#ifdef QV_BUILDING_
#define QV_HERE_ ": "
#else
#define QV_HERE_ __FILE__ ":" QV_LINE_(__LINE__) ": "
#endif

/* A descriptor with its site, for arguments that may be empty or may start without a name. */
#define QV_DESC_(T, ...) ((T *)qv_with_site_(&(T){__VA_ARGS__}, offsetof(T, site), QV_SITE()))

QV_BEGIN_DECLS_

static inline void *qv_with_site_(void *desc, size_t offset, const char *site) {
    *(const char **)(void *)((char *)desc + offset) = site;
    return desc;
}

/* Gives each qv_status, with its message, to the macro X. */
#define QV_STATUS_MAP(X)                                                                           \
    X(QV_OK, "success")                                                                            \
    X(QV_GONE, "the entity is gone, or is being torn down")                                        \
    X(QV_ABSENT, "the component, state or trigger is not there")                                   \
    X(QV_STALE, "the handle's object has ended")                                                   \
    X(QV_CYCLE, "something would be its own ancestor, or read itself")                             \
    X(QV_MISUSE, "a mistake in use, explained to the error handler")                               \
    X(QV_NO_MEMORY, "out of memory")                                                               \
    X(QV_LOOP, "a loop was stopped")                                                               \
    X(QV_CALLBACK_LIMIT, "one tree ran too many callbacks")                                        \
    X(QV_QUEUE_LIMIT, "one tree queued too much memory")                                           \
    X(QV_CLOSED, "the world is being destroyed")                                                   \
    X(QV_FULL, "there is no room left")                                                            \
    X(QV_SYSTEM, "the operating system refused")                                                   \
    X(QV_INVALID, "the data is malformed, or does not fit this program")                           \
    X(QV_RESTORING, "the world is being restored")                                                 \
    X(QV_DIVERGED, "a replay differs from its recording")                                          \
    X(QV_TIMEOUT, "no answer came in time")                                                        \
    X(QV_PENDING, "something is under way that a save cannot hold")                                \
    X(QV_VETOED, "it was vetoed")                                                                  \
    X(QV_QUEUED, "it will run once the world has come to rest")

#define QV_STATUS_NAME_(name, message) name,
typedef enum qv_status { QV_STATUS_MAP(QV_STATUS_NAME_) } qv_status;

/* A name such as "QV_GONE", and its sentence. Both are static strings. */
QV_API const char *qv_status_name(qv_status status);
QV_API const char *qv_status_message(qv_status status);

/* Receives one line that says what is wrong with some data, and where. A call that is given none
 * tells the error handler instead. */
typedef struct qv_fault {
    char text[512];
} qv_fault;

/* The version of the library that is linked, such as "2.0.0". */
QV_API const char *qv_version(void);

typedef struct qv_world qv_world;

/* An id is below 2^53. It is never reused, unless a restore goes back to before it was made. */
typedef uint64_t qv_entity;

#define QV_NONE ((qv_entity)0)

/* The world's own entity. Its components are the resources and the global states. */
#define QV_WORLD ((qv_entity)1)

/* Translates a reference between two worlds' ids. It is not asked about QV_NONE, and must not
 * change the world. */
typedef qv_entity qv_remap_fn(qv_entity entity, void *user);

/* Frees, or otherwise ends, a `user` pointer. While the world is being destroyed, calls that would
 * change it give QV_CLOSED, but handles can still be cancelled. */
typedef void qv_release_fn(qv_world *world, void *user);

QV_END_DECLS_

#endif
