/* The state of one open script, which any function can find from its lua_State.
 *
 * Whatever takes a lua_State in these folders may raise a Lua error, so Quiver's callbacks reach
 * such code only through call.h. An argument named `anchors` is the stack index of a Lua list that
 * keeps memory from the collector for as long as C points at it. */
#ifndef QV_LUA_SCRIPT_STATE_H
#define QV_LUA_SCRIPT_STATE_H

#include <lauxlib.h>
#include <lua.h>
#include <quiver/lua.h>
#include <quiver/quiver.h>
#include <quiver/reflect.h>
#include <string.h>

#include "base/c_locale.h"
#include "base/map.h"
#include "internal.h"
#include "internal_trial.h"

/* The tables that a script keeps in Lua's registry. */
typedef enum registry_table {
    REGISTRY_MODULE,
    REGISTRY_LIBRARY,        /* the globals that each load starts with */
    REGISTRY_METATABLES,     /* by class */
    REGISTRY_TYPES,          /* by the address of the qv_type */
    REGISTRY_SITES,          /* "file:line" */
    REGISTRY_CALLBACKS,      /* weak, by address */
    REGISTRY_CURSORS,        /* weak: where `next` is in each table */
    REGISTRY_FIELD_CACHE,    /* anchors the keys of `field_cache` */
    REGISTRY_STATE_REQUESTS, /* what the latest tree has asked of states, and has read of them */
    REGISTRY_OLD_BODIES,     /* weak: see machine_reload.c */
    REGISTRY_ITEM_TABLES,    /* weak: see list_item.h */
    REGISTRY_SPAWN_SLOTS,    /* the set of slots in the ids of start-up spawns */
    REGISTRY_GENERATOR,      /* not a table: the state of math.random */
    REGISTRY_SOURCES,        /* of the latest load: name, text, name, text... */

    /* Of the version that is running. */
    REGISTRY_ACTIONS,         /* what start-up code has done */
    REGISTRY_TOP_LEVEL,       /* the handles that it made, in order */
    REGISTRY_LASTING,         /* its observers and repeating events, which saves take note of */
    REGISTRY_LIBRARY_CHANGES, /* see backup.c */
    REGISTRY_REPORT,          /* a string, if its load started anything again */

    /* The rest are about the load that is under way, and are false between loads. The first five
     * replace those above, in the same order. */
    REGISTRY_NEW_ACTIONS,
    REGISTRY_NEW_TOP_LEVEL,
    REGISTRY_NEW_LASTING,
    REGISTRY_NEW_LIBRARY_CHANGES,
    REGISTRY_NEW_REPORT,
    REGISTRY_SPAWNED,   /* where each entity's spawn is among the actions */
    REGISTRY_NEW_TYPES, /* by name */
    REGISTRY_NEW_ENTITIES,
    REGISTRY_NEW_CLOCKS, /* how many of each kind it has asked for */
    REGISTRY_BACKUP,
    REGISTRY_LIBRARIES_BEFORE,
    REGISTRY_POSTPONED,     /* calls that wait for the load to succeed */
    REGISTRY_STAGED_VALUES, /* the values that those will set, by type and entity */
    REGISTRY_LEFT_VALUES,   /* whether a mod found its own value there, by type and entity */
    REGISTRY_UNHEARD,       /* see catch_up.c */
    REGISTRY_PAIRS, /* which earlier action each one is; it lasts from one run to the next */
    REGISTRY_COUNT
} registry_table;

typedef enum class_id {
    CLASS_ENTITY, /* all light userdata */
    CLASS_TYPE,
    CLASS_VIEW,
    CLASS_PATTERN,
    CLASS_MEMBER,
    CLASS_IMAGE,
    CLASS_CLOCK,
    CLASS_TWEEN,
    CLASS_REQUEST,

    /* The rest are handles. */
    CLASS_HANDLE,
    CLASS_OBSERVER,
    CLASS_TIMER,
    CLASS_SIGNAL,
    CLASS_LIST,
    CLASS_GRID,
    CLASS_CHANGES,
    CLASS_MACHINE,
    CLASS_SERVER,
    CLASS_WORK,
    CLASS_HISTORY,
    CLASS_COUNT
} class_id;

typedef struct budget {
    int64_t fuel;        /* instructions left to the running callback */
    int64_t memory_fuel; /* the same for filling memory, whose cost depends on the collector */
    int64_t instruction_limit;
    int64_t granted;     /* to the outermost frame */
    uint64_t tree;       /* the latest to call the script */
    int64_t tree_fuel;   /* what is left for all of that tree's callbacks */
    uint64_t calls_left; /* in that tree, before it counts as a runaway */
    uint64_t most_calls;
    bool has_run_away; /* since the last report */

    uint64_t timed_frame; /* the serial of the latest outermost frame to run for long */
    uint64_t next_timing; /* when to look at its processor time again */
    uint64_t first_timing;
    bool is_late; /* it has passed the limit on time */

    memory_meter meter;
    map world_blocks; /* the sizes of those that the world took for the script, by address */
    size_t world_bytes;
    size_t used, memory_limit;
    size_t exempt; /* not counted in a reload, so that a script at its limit can be replaced */
    bool refused;  /* an allocation, since the last report */
    uint64_t blocks_made; /* so far, in a state of our own */
    allocator worlds;     /* such a state shares it, to draw on the reserve of a restore */
    lua_Alloc host_allocator;
    void *host_data;
} budget;

/* A field that was read lately, known by the address of the Lua string that named it. */
typedef struct cached_field {
    const void *key;
    const qv_field *fields; /* of the type, which a reload may change */
    const qv_field *field;
    uint32_t offset;
    bool is_int32;
} cached_field;

enum { FIELD_CACHE_SIZE = 64 };

/* Whose code is running. Whatever the core is given as a `user` pointer has one. */
typedef struct script_callback {
    qv_script *script;
    const char *site;    /* where the script gave the function, as "file:line" */
    uint32_t generation; /* the number of the load that it came from; 0 for the host's Lua code */
    bool makes_again;    /* it is a handle's, and each run makes afresh what the last one made */
} script_callback;

typedef enum frame_kind {
    FRAME_CALLBACK,
    FRAME_READ_ONLY, /* a predicate, a patch or a computed */
    FRAME_START_UP,  /* the top level of a script that is being loaded */
    FRAME_SERVICE,   /* the library's own work, which has no limits */
} frame_kind;

/* How a catch-up observer comes to hear of an entity; see catch_up.c. */
typedef enum telling { NOT_TOLD, TOLD_FIRST, TOLD_AGAIN, TOLD_AGAIN_WHEN_EDITED } telling;

/* One running call from C into the script. */
typedef struct call_frame {
    const script_callback *by;
    frame_kind kind;
    bool has_own_fuel; /* even if it is nested */
    telling telling;

    /* What the callback borrows. The script refers to the values by the frame's serial. */
    const qv_notice *notice;
    const qv_type *type;
    const void *values[2];
    qv_routine *routine;

    struct call_frame *outer;
    uint64_t serial;
    int64_t outer_fuel;
    bool has_had_last_fuel;
    int handler; /* the message handler's index on the thread's stack */
} call_frame;

typedef struct random_state {
    uint64_t words[4];
} random_state;

/* A run of the script's top level. */
typedef struct script_load {
    script_callback by;
    bool staged;  /* it is a reload, so its changes wait until it has succeeded */
    bool resumes; /* it is the first of a mod that was on in the save, and so is staged too */
    bool has_backup;
    bool must_repeat;       /* it has mistaken one earlier action for another */
    const qv_source *given; /* NULL to read files */
    size_t given_count;
    struct type_object *first_declared, *last_declared;
    type_change *change;
    random_state random; /* as play had left it */
    uint64_t seeding;    /* the fingerprint of its calls of math.randomseed */
} script_load;

struct qv_script {
    qv_world *world;   /* NULL once closed */
    lua_State *thread; /* where callbacks run */
    call_frame *frame;
    uint64_t frames_begun;
    uintptr_t stack_start; /* of the nested frames */
    budget budget;
    c_locale locale; /* entered while a frame runs, since Lua goes by the locale */
    cached_field field_cache[FIELD_CACHE_SIZE];

    lua_State *state;
    qv_script_desc options;
    int thread_ref;
    int registry[REGISTRY_COUNT];
    const void *metatables[CLASS_COUNT];

    uint32_t generation; /* of the latest load that passed */
    uint64_t seeding;    /* of that load */
    uint32_t loads_begun;
    uint64_t first_order; /* a range that comes before those of its handles */
    random_state first_random;
    logged_region generator;
    bool is_preparing; /* a reload has run the top level, and may yet fail */
    bool is_replacing; /* it is ending what the top level registered */
    bool has_run;
    bool lacked_memory; /* that was the latest error */
    script_load *load;
    list handles, images;
    extra_source extras;
    char name[64]; /* of the first main file, by which saves know the script */
    struct slot_queue *slots;
    uint32_t unanswered; /* requests for pool work */

    uint32_t references; /* by the world, by each live handle and by a load */
    qv_cleanup world_cleanup;
    bool closing;
    uint32_t type_count;
    uint64_t patch_tree;  /* the tree that REGISTRY_STATE_REQUESTS is about */
    uint64_t write_backs; /* how often a signal has been set to the table that it held */
    struct compute_rule *rules;
    char *folder, *main_name;
    script_link link;
    qv_source *wanted; /* what its first load was given, if a journal may have chosen others */
    size_t wanted_count;
    struct script_watcher *watcher;
    const struct handle *retold; /* the catch-up observer that a reload is telling again */
    uint64_t joining_tree;       /* the latest to load a save in which its mod was off */
    bool is_resuming;            /* see script_load's `resumes` */

    /* mod.c. Any script declares its types as its `code`. */
    mod_code code;
    bool is_unloaded;     /* by the program or as a runaway, so saving its files loads nothing */
    bool needs_clearing;  /* the registry has what an earlier time on left */
    bool has_been_loaded; /* ever, though it may have been unloaded since */
    bool is_silenced;     /* it is about to be switched off */
    uint32_t runaways;
    uint64_t runaway_tree; /* the latest */
    void (*on_runaways)(qv_script *s);
    struct uv_idle_s *switcher;
};

/* Whether the running code is a catch-up observer that has heard of this entity before. */
static inline bool qv__is_told_again(const qv_script *s) {
    return s->frame && s->frame->telling > TOLD_FIRST;
}

/* Whether a mod is meeting the world afresh, which may still have the values that it left. */
static inline bool qv__is_switching_on(const qv_script *s) {
    if (s->load) return s->link.mod && !s->load->staged;
    return s->joining_tree && s->joining_tree == qv__current_tree(s->world);
}

/* The mod, as an owner; or none. */
static inline qv_owner qv__mod_owner(const qv_script *s) {
    return s->link.mod ? qv_owned_by_mod(s->link.mod) : (qv_owner){0};
}

static inline bool qv__starts_up(const qv_script *s) {
    return s->frame && s->frame->kind == FRAME_START_UP;
}

/* Whether the running code belongs to a reload that may yet fail. */
static inline bool qv__is_staging(const qv_script *s) {
    return s->load && s->load->staged && s->frame &&
           s->frame->by->generation == s->load->by.generation;
}

/* As lua_error and luaL_error, for compilers that must know that they do not return. */
_Noreturn void qv__throw(lua_State *L);
_Noreturn void qv__error(lua_State *L, const char *format, ...);

/* Gives the state its script, and the script its tables. */
void qv__attach_script(lua_State *L, qv_script *s);

/* Drops a reference. The last one frees the script. */
void qv__release_script(qv_script *s);

/* The first gives NULL if there is none. The second raises an error then, or if it has closed. */
qv_script *qv__find_script(lua_State *L);
qv_script *qv__script(lua_State *L);

static inline qv_world *qv__world(lua_State *L) { return qv__script(L)->world; }

/* The second replaces the table with the one that it pops. */
void qv__push_registry(lua_State *L, registry_table which);
void qv__set_registry(lua_State *L, registry_table which);
void qv__clear_registry(lua_State *L, registry_table which);

/* Pushes the table that one of those has under `key`, making it if need be. */
void qv__push_subtable(lua_State *L, registry_table which, const char *key);

/* Follows any call that can run callbacks. Gives whether the call worked, and raises an error if it
 * was a mistake, or if the script has closed meanwhile. The second makes that a Lua result. */
bool qv__check(lua_State *L, qv_status status);
int qv__result(lua_State *L, qv_status status);

/* What goes before the names of the script's files in errors and traces, or NULL: its mod's name,
 * or its folder's if another script's main file is called the same. */
const char *qv__whose(const qv_script *s);

/* Pushes a name as the world knows it: in a mod, after the mod's own and a dot. */
const char *qv__push_own_name(lua_State *L, const char *name);

/* Zeroed memory. The first is qv__lasting_block, and the second lasts as long as `anchors`. */
void *qv__alloc_for_world(lua_State *L, const char *key, size_t size);
void *qv__alloc_anchored(lua_State *L, int anchors, size_t size);

/* Our own recursion is bounded, so only a lack of memory keeps the stack from growing. */
static inline void qv__reserve_stack(lua_State *L, int slots) {
    luaL_checkstack(L, slots, "not enough memory");
}

/* Pops a value onto the end of a Lua list. */
void qv__append(lua_State *L, int list_index);

/* Pushes a field, if there is a table at `index` and it has one. No metamethod runs. */
bool qv__option(lua_State *L, int index, const char *name);

#define FUNCTION_LIST(...) ((const luaL_Reg[]){__VA_ARGS__, {0}})

#endif
