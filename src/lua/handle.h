/* A handle stands for something that a script has registered: an observer, a timer, a routine and
 * so on. It is checked and filled in first, and then launched: at once, or when
 * a reload succeeds. */
#ifndef QV_LUA_HANDLE_H
#define QV_LUA_HANDLE_H

#include "lua/call.h"
#include "lua/class.h"

typedef struct handle handle;

typedef struct handle_kind {
    class_id class_id;

    /* Registers it. One call of qv__release_handle must follow, even if this fails. */
    qv_status (*start)(qv_world *w, handle *h);

    /* Ends it, so that qv__release_handle follows. */
    void (*stop)(qv_world *w, handle *h);

    /* The rest are optional. */
    void (*started)(lua_State *L, handle *h);

    /* For one that outlasts reloads: moves the handle at index 1 over to the changed types. */
    void (*renew)(lua_State *L, handle *h);

    /* For one that runs routines: one of them needs time to pass. */
    void (*wake)(handle *h);
} handle_kind;

typedef enum phase { NOT_LAUNCHED, LIVE, ENDED } phase;

struct handle {
    ring link;
    callback by;
    const handle_kind *kind;
    uint64_t id; /* the core's */
    qv_owner owner;
    int self, function; /* in the registry, while the core holds it */
    phase phase;
    bool lasting;     /* a reload does not end it */
    uint32_t waiters; /* its routines that wait for time to pass */
};

/* A handle's user values. The keeper is a list of all that its descriptor points at. */
enum { HANDLE_FUNCTION = 1, HANDLE_KEEPER, HANDLE_VALUE, HANDLE_VALUES = HANDLE_VALUE };

/* Pushes a handle of `size` bytes, and then its keeper. `function` is an index, or 0. */
void *qv__new_handle(lua_State *L, const handle_kind *kind, size_t size, int function);

handle *qv__check_handle(lua_State *L, int index);

/* Launches the handle at `index`, and returns it as a Lua function's result. */
int qv__launch(lua_State *L, int index);

/* The same without waiting for a reload. */
void qv__launch_now(lua_State *L, int index);

/* What `start` ends with. */
static inline qv_status qv__started_as(qv_world *w, handle *h, uint64_t id) {
    h->id = id;
    return id ? QV_OK : qv_last_status(w);
}

/* For a signal or a list, which has no release of its own: makes a cleanup that stands in for one.
 * A node with no owner belongs to the running effect, so its handle is given that owner too. */
qv_cleanup qv__release_with_owner(qv_world *w, handle *h);

void qv__release_handle(qv_world *w, void *released);

/* Ends what a load and its callbacks registered, except what is lasting. */
void qv__end_generation(qv_script *s, uint32_t generation);
void qv__end_all_handles(qv_script *s);

/* Pushes a list of the live handles, oldest first. */
void qv__push_handles(lua_State *L);

/* Defines a class that also has `cancel` and `alive`. */
void qv__define_handle_class(lua_State *L, class_id id, const class_desc *desc);

/* Calls the handle's function with no arguments. */
void qv__call_handle(const handle *h);

/* Pushes a cleanup, not yet launched, for the function at `index`; and then its keeper. */
handle *qv__new_cleanup(lua_State *L, int index);

/* Reads the option "owner" into the handle at `index`. */
void qv__read_owner(lua_State *L, int index, int options);

/* Reads the option "when". */
qv_condition qv__read_condition(lua_State *L, int options, int keeper);

typedef enum predicates { NO_PREDICATES, WITH_PREDICATES } predicates;

/* The matcher at `index`, or NULL for nil. It lasts as long as `keeper`. */
const qv_pattern *qv__check_matcher(lua_State *L, int index, int keeper, const qv_type *type,
                                    predicates allowed);

/* The same matcher for another version of its type, by the names of fields and constants. */
const qv_pattern *qv__carry_matcher(lua_State *L, const qv_pattern *old, int keeper,
                                    const qv_type *type);

bool qv__is_any(lua_State *L, int index);

/* A body for the core, which runs the function that `made` holds (see qv__new_callback) as a
 * coroutine. `made` must outlast it. */
typedef struct routine_source {
    callback by;
    handle *host;
} routine_source;
qv_body qv__body(routine_source *made);

#endif
