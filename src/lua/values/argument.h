/* Checking the arguments that scripts give, and their tables of options. Each raises an error that
 * calls the argument `what`. Tables are read raw, so no Lua code runs meanwhile. */
#ifndef QV_LUA_ARGUMENT_H
#define QV_LUA_ARGUMENT_H

#include "lua/values/value.h"

/* "WHAT should be EXPECTED, not ..." for the value at `index`. */
_Noreturn void qv__type_error(lua_State *L, int index, const char *what, const char *expected);

void *qv__check_object(lua_State *L, int index, class_id id);
void qv__check_function(lua_State *L, int index, const char *what);
lua_Integer qv__check_integer(lua_State *L, int index, const char *what, lua_Integer least,
                              lua_Integer most);
double qv__check_seconds(lua_State *L, int index, const char *what);

/* Text with no zero byte. Numbers are not taken for text. */
const char *qv__check_text(lua_State *L, int index, const char *what);

/* The position in `names`, which ends in NULL, of the text at `index`. */
int qv__check_choice(lua_State *L, int index, const char *what, const char *const *names);
const char *qv__check_state_name(lua_State *L, int index, const qv_chart *chart);

const qv_type *qv__check_type(lua_State *L, int index, unsigned roles);

/* This user value of an observed machine has the type of its top level at 0. It
 * then lists three things for each state: its name, and the type and the constant that show it. */
enum { MACHINE_STATES = 1 };
void qv__push_shown_states(lua_State *L, int machine);

/* machine_state.c: if a machine is followed by its states' names, up to `last`, replaces them with
 * those. */
void qv__resolve_machine_states(lua_State *L, int machine, int last);

/* One component or a list of them, as an array that ends in NULL. */
const qv_type **qv__check_types(lua_State *L, int index, int anchors);

/* The same for { A, B, without = C }, as matches and live lists take. */
void qv__check_filter(lua_State *L, int index, int anchors, const qv_type *const **with,
                      const qv_type *const **without);

/* The value at `index` is absent, or a table with only these named keys and at most `items` values
 * that have none. `known` ends in NULL. */
void qv__check_keys(lua_State *L, int index, size_t items, const char *const *known);
#define qv__check_options(L, index, known) qv__check_keys(L, index, 0, known)
#define NO_OPTIONS ((const char *const[]){NULL})
#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Each gives false, 0 or NULL if the option is absent. A function is pushed. */
bool qv__function_option(lua_State *L, int index, const char *name);
const char *qv__text_option(lua_State *L, int index, const char *name, int anchors);
bool qv__flag_option(lua_State *L, int index, const char *name);
lua_Integer qv__integer_option(lua_State *L, int index, const char *name, lua_Integer least,
                               lua_Integer most);

/* Adds functions to the module, which is on top of the stack, and as methods of entities. */
void qv__add_shared_functions(lua_State *L, const luaL_Reg *functions);

/* Makes the function that it pops a method of entities. Such a method refuses a call with a dot,
 * which would be taken for a call of the module's function. */
void qv__add_shared_method(lua_State *L, const char *name);

#endif
