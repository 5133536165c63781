/* The objects that scripts are given, their arguments, and errors that suggest what was meant. */
#ifndef QV_LUA_CLASS_H
#define QV_LUA_CLASS_H

#include "lua/script.h"

/* As lua_error and luaL_error, for compilers that must know that they do not return. */
_Noreturn void qv__throw(lua_State *L);
_Noreturn void qv__error(lua_State *L, const char *format, ...);

/* "WHAT should be EXPECTED, not ..." for the value at `index`. */
_Noreturn void qv__wrong(lua_State *L, int index, const char *what, const char *expected);

enum { MOST_CHOICES = 8 };

/* The nearest name so far to one that was not found. */
typedef struct guess {
    const char *wrong, *best;
    size_t distance, count;
    const char *choices[MOST_CHOICES]; /* sorted, and all of them unless `count` is more */
} guess;

static inline guess qv__guess(const char *wrong) { return (guess){.wrong = wrong}; }
void qv__consider(guess *g, const char *name);
void qv__consider_keys(lua_State *L, guess *g, int table);

/* Pushes `; did you mean "name"?`, or if none is near a short list of choices, or
 * an empty string. */
const char *qv__hint(lua_State *L, const guess *g);

/* Any list may be NULL. A getter is given the object, and a setter the object and the value. */
typedef struct class_desc {
    const char *name;
    const luaL_Reg *methods, *getters, *setters, *metamethods;
} class_desc;

void qv__define_class(lua_State *L, class_id id, const class_desc *desc);
void qv__push_metatable(lua_State *L, class_id id);
void qv__add_methods(lua_State *L, class_id id, const luaL_Reg *methods);

/* Adds the function on top of the stack, and leaves it there. */
void qv__add_method(lua_State *L, class_id id, const char *name);
void qv__add_getters(lua_State *L, class_id id, const luaL_Reg *getters);

/* The default __index and __newindex. */
int qv__get_member(lua_State *L);
int qv__set_member(lua_State *L);

/* Pushes a zeroed object. */
void *qv__new_object(lua_State *L, class_id id, size_t size, int user_values);

/* CLASS_COUNT for anything but one of our full userdata. */
class_id qv__class_of(lua_State *L, int index);

void *qv__test(lua_State *L, int index, class_id id);
void *qv__check_object(lua_State *L, int index, class_id id);

/* For a method that the module has too, where leaving out the entity would mean another thing. */
void qv__check_self(lua_State *L);

/* Gives the table on top of the stack a metatable with this __index. */
void qv__set_index(lua_State *L, lua_CFunction index);

/* Pops a value onto the end of a list. */
void qv__append(lua_State *L, int list);

/* Zeroed memory that lasts as long as the list `keeper`. */
void *qv__keep_block(lua_State *L, int keeper, size_t size);

void qv__check_function(lua_State *L, int index, const char *what);

/* Text with no zero byte. Numbers are not taken for text. */
const char *qv__check_text(lua_State *L, int index, const char *what);

lua_Integer qv__check_integer(lua_State *L, int index, const char *what, lua_Integer least,
                              lua_Integer most);
double qv__check_seconds(lua_State *L, int index, const char *what);

/* The value at `index` is absent, or a table with only these named keys. `known` ends in NULL. */
void qv__check_options(lua_State *L, int index, const char *const *known);
#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Pushes the option, if there is a table at `index` and it has one. */
bool qv__option(lua_State *L, int index, const char *name);

bool qv__flag_option(lua_State *L, int index, const char *name);
lua_Integer qv__integer_option(lua_State *L, int index, const char *name, lua_Integer least,
                               lua_Integer most);

/* The position in `names`, which ends in NULL, of the text at `index`. */
int qv__check_choice(lua_State *L, int index, const char *what, const char *const *names);

#endif
