/* Loading a script runs its files, and then puts the new version in place of the last one. All that
 * can fail comes first, and can be undone. The files are listed here from the lowest up. */
#ifndef QV_LUA_LOADING_H
#define QV_LUA_LOADING_H

#include "lua/bindings/entities/entities.h"
#include "lua/bindings/handles/machine.h"

/* source_files.c */

/* Pushes the text of a file in the script's folder, or gives why it cannot be read. If it is
 * `confined`, no link may lead out of the folder. */
const char *qv__read_file(lua_State *L, const char *name, bool confined);

/* Runs the load's main file, with the table on top of the stack as its globals. */
void qv__run_main(lua_State *L);

/* backup.c */

/* Copies all that a reload's code can reach of the last version's, and puts it back. */
int qv__back_up(lua_State *L);
int qv__restore_backup(lua_State *L);
void qv__each_backed_up_value(lua_State *L, void (*visit)(lua_State *L, const value_view *p));

/* The first undoes what the last version's top level did to `qv`, `string` and the like. The second
 * notes what the new one has done to them since. */
int qv__reset_libraries(lua_State *L);
int qv__note_library_changes(lua_State *L);

/* change_types.c */

/* Begins the load's change of types, and makes it. */
void qv__change_types(lua_State *L, script_load *l);

/* These need no memory. The first follows a change that is kept, and the second any reload. */
void qv__publish_types(lua_State *L, const script_load *l);
void qv__forget_declarations(script_load *l);

/* recording.c */

/* Around each load. The first may refuse it, or put a journal's files in the place of its own. */
qv_status qv__begin_recorded_load(qv_script *s, const char **name, const qv_source **given,
                                  size_t *count);

/* The first gives one block for free(), or NULL. The second takes that. */
qv_source *qv__copy_sources(const qv_source *sources, size_t count);
qv_status qv__end_recorded_load(qv_script *s, const qv_source *sources, size_t count,
                                qv_source *copy, bool passed);

/* Sets the bool that it is given to whether the running files are those the program asked for. */
int qv__runs_wanted_version(lua_State *L);

/* extras.c: the script's part of a save. */
qv_status qv__change_script_ids(extra_source *source, qv_remap_fn *new_id, void *user);
qv_status qv__list_script_extras(extra_source *source, extra_list *into, bool restores);

/* For a mod that was on in the save that was loaded while it was off. The first, before its load,
 * fills in REGISTRY_ACTIONS. The second follows the load, and takes up the rest. */
int qv__recall_saved_actions(lua_State *L);
void qv__resume_from_save(qv_script *s);

/* mod.c */

qv_status qv__become_mod(qv_script *s, const char *name);
qv_status qv__unload_script(qv_script *s); /* the script may be gone afterwards */
void qv__cancel_switching_off(qv_script *s);

/* Around each load of a mod. The second follows even if the first has failed. */
qv_status qv__begin_mod_load(qv_script *s, script_load *l);
void qv__end_mod_load(qv_script *s, const script_load *l, bool passed);

/* load.c: `given` is NULL to read files. The caller holds a reference to the script. */
qv_status qv__run_load(qv_script *s, const char *name, const qv_source *given, size_t count);

/* database.c */
void qv__open_database(lua_State *L);

/* slots.c */

void qv__open_slots(lua_State *L);
void qv__run_slot_requests(qv_script *s); /* the script may be gone afterwards */
void qv__close_slots(qv_script *s);

/* Pushes qv.Saved or qv.Loaded, if that is the name. */
bool qv__push_slot_event(lua_State *L, const char *name);

/* watch.c */

/* Loads the files in the script's folder, and if it is being watched, watches those. */
qv_status qv__load_files(qv_script *s);
void qv__stop_watching(qv_script *s);

#endif
