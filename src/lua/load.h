/* Loading and reloading.
 *
 * A script's top level is its start-up code. Each thing that this does to the world is a deed,
 * known by what it is and by how many like it came before, and is done once however often the
 * script is loaded. In a reload the top level is also staged: new deeds and all registrations wait
 * in a list, and happen only if it reaches its end. */
#ifndef QV_LUA_LOAD_H
#define QV_LUA_LOAD_H

#include "lua/call.h"
#include "lua/type.h"

typedef struct load {
    callback by;
    bool staged;
    const qv_source *given; /* NULL to read files */
    size_t given_count;
} load;

qv_status qv__check_at_rest(qv_script *s, const char *call);

/* Loads the files in the script's folder again. */
qv_status qv__load_files(qv_script *s);

static inline bool qv__starts_up(const qv_script *s) {
    return s->frame && s->frame->kind == FRAME_START_UP;
}

/* Whether the running code belongs to a reload that may yet fail. */
static inline bool qv__is_staging(const qv_script *s) {
    return s->load && s->load->staged && s->frame &&
           s->frame->by->generation == s->load->by.generation;
}

/* Counts a deed of start-up code, and gives whether an earlier load has done it. */
bool qv__was_done(lua_State *L, const char *verb, const char *object, qv_entity e);

/* Makes the top `count` values the arguments of a call that waits for the reload to succeed, and
 * leaves them there. */
void qv__postpone(lua_State *L, lua_CFunction function, int count);

/* For a Lua function that changes the world: gives true, having pushed a result, if start-up code
 * called it and it must not act now. With no `object` it is no deed, and is merely staged. */
bool qv__put_off(lua_State *L, lua_CFunction self, const char *verb, const char *object,
                 qv_entity e);

/* For a deed that has a result. Pushes that of an earlier load and gives 0; or pushes nothing, and
 * gives the number by which to remember the new one, which is on top of the stack by then. */
lua_Integer qv__recall(lua_State *L, const char *deed);
void qv__remember(lua_State *L, const char *deed, lua_Integer number);

/* The load's deeds now count as done. */
void qv__keep_deeds(lua_State *L);

/* What staged code will have stored: the value on top of the stack, or nothing if that is false. */
void qv__overlay(lua_State *L, qv_entity e, const qv_type *type);
const void *qv__staged_value(lua_State *L, qv_entity e, const qv_type *type, const void *stored);
qv_entity qv__staged_entity(lua_State *L, const char *name);

/* Pushes a value of a changed type, with the fields that an old one can fill. Gives the name of one
 * that no longer fits, or NULL. */
const char *qv__push_carried(lua_State *L, const qv_type *type, const qv_type *old_type,
                             const void *old_bytes);

/* Pushes a copy of the event, of its type's next version if there is one, and points `event` at it.
 * This and the next give whether the type has changed. */
bool qv__carry_event(lua_State *L, qv_value *event);

/* The owner's new patterns last as long as `keeper`. Raises an error if they no longer fit. */
bool qv__carry_owner(lua_State *L, qv_owner *owner, int keeper);

bool qv__changes_types(lua_State *L);

/* Restoring a world replaces the events that start-up code repeats with copies that have no handle.
 * Counting them lets the next load's review end those. It also notes what is to be moved. */
void qv__count_repeat(lua_State *L, const qv_timer_desc *desc);
void qv__review_bonds(lua_State *L);
void qv__move_bonds(lua_State *L);

/* Gives the reload's types their names, and moves the world's data over to them. */
void qv__migrate(lua_State *L);

/* Forgets what a failed reload declared. */
void qv__unlink_versions(lua_State *L);

/* Machines that are about to end leave their members for the next of the same name. */
void qv__remember_members(lua_State *L, uint32_t generation);

/* Pushes the text of a file in the script's folder, or gives why it cannot be read. */
const char *qv__read_file(lua_State *L, const char *name, bool confined);

/* Runs the load's main file, with the table on top of the stack as its globals. */
void qv__run_main(lua_State *L);

void qv__stop_watching(qv_script *s);

/* Watches the folders of the latest load's files, if the script is being watched. */
void qv__watch_sources(lua_State *L);

#endif
