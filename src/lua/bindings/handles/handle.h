/* A handle stands for something that a script has registered: an observer, a timer, a routine and
 * so on. It is checked and filled in first, and then launched: at once, or when a reload succeeds.
 * A reload replaces the handles that the top level made. Those that rules made carry on. */
#ifndef QV_LUA_HANDLE_H
#define QV_LUA_HANDLE_H

#include "lua/startup/startup.h"
#include "lua/values/matcher.h"

typedef struct handle handle;

typedef struct handle_kind {
    class_id class_id;

    /* Registers it. One call of qv__release_handle must follow, even if this fails. */
    qv_status (*start)(qv_world *w, handle *h);

    /* Ends it, so that qv__release_handle follows. */
    void (*stop)(qv_world *w, handle *h);

    /* The rest are optional. */
    void (*use_value)(handle *h, qv_value value); /* HANDLE_VALUE, when it is launched again */
    bool released_on_failure;                     /* for a `start` that does not see to that */
    bool never_staged;   /* start-up code may read it, and making it changes nothing */
    bool ignores_tables; /* in telling whether its line has changed */
    bool goes_by_name;   /* it replaces only one whose line is the same */
    bool starts_in_turn; /* starting it runs it, so a reload cannot do that ahead of time */
    bool faces_outward;  /* so a block or a trial can neither make it nor end it */

    /* Whether the core has ended it. In a trial, that is some time before it is released. */
    bool (*is_over)(qv_world *w, const handle *h);

    /* The steps of a reload, in order; `h->old` is live for the first three. `inherit` may fail,
     * and `stop` must undo it. The next two follow once the reload is certain, and need no memory:
     * if a kind has `carry_on`, an unchanged handle stays in place of the new one. `open` comes in
     * the line's turn among the postponed calls, and until then the handle is held. */
    void (*inherit)(lua_State *L, handle *h);
    void (*take_over)(lua_State *L, handle *h);
    void (*carry_on)(lua_State *L, handle *h);
    void (*open)(lua_State *L, handle *h);

    /* For one that the reload has no line for. Gives true if it should wait for a later one. */
    bool (*set_aside)(handle *h);
} handle_kind;

typedef enum phase { NOT_LAUNCHED, LIVE, ENDED } phase;

struct handle {
    list link;
    script_callback by;
    const handle_kind *kind;
    uint64_t id; /* the core's */
    qv_owner owner;
    qv_cleanup releaser; /* see qv__release_with_owner */
    int self, function;  /* in the registry, while the core holds it */
    phase phase;
    bool is_action;    /* start-up code starts it once, and no reload replaces it */
    bool is_mirrored;  /* a mirror made it */
    bool outlasts_mod; /* it is a timer that is data, and happens once */

    /* For a catch-up observer; see catch_up.c. */
    uint64_t spawns_run; /* the name of the run in which its spawns' ids mean them */
    bool has_lost_spawns;

    /* What it has made and will make again, if its callback `makes_again`. */
    chain *made, in_maker;
    qv_entity made_for, made_for_target; /* what its maker was told of */
    const qv_type *made_for_type;

    /* For one of the top level's. */
    uint64_t fingerprint;
    uint64_t order, order_range; /* see qv__reserve_order */

    /* In a reload. */
    handle *old;          /* which it replaces */
    lua_Integer position; /* in its list, once its kind has been paired */
    bool is_same;         /* as the old one */
    bool is_held;
    bool is_claimed, stays; /* of an old one */
};

#define EACH_HANDLE(h, s)                                                                          \
    for (handle *h = (handle *)(s)->handles.next; &h->link != &(s)->handles;                       \
         h = (handle *)h->link.next)

/* A handle's user values. Its anchors hold all that its descriptor points at. */
enum {
    HANDLE_FUNCTION = 1,
    HANDLE_ANCHORS,
    HANDLE_VALUE,
    HANDLE_SUCCESSOR,
    HANDLE_VALUES = HANDLE_SUCCESSOR
};

/* Pushes a handle of `size` bytes, and then its anchors. `function` and `options` are indexes, or
 * 0. It takes its owner from the options. */
void *qv__new_handle(lua_State *L, const handle_kind *kind, size_t size, int function, int options);

/* For what tells a line from another and is not among its arguments. */
static inline void qv__add_to_fingerprint(handle *h, uint64_t word) {
    h->fingerprint = h->fingerprint * 31 + word;
}

/* Checks the handle at `index`. If a reload has replaced it, its successor takes its place there.
 */
void *qv__check_handle(lua_State *L, int index, class_id id);

/* Gives the handle at `index` to the core, in a batch. Gives false if its owner has ended. */
bool qv__register_handle(lua_State *L, int index);

/* Launches the handle at `index`, and returns it as a Lua function's result. */
int qv__launch(lua_State *L, int index);

/* Launches it again, if it has ended. */
void qv__relaunch(lua_State *L, int index);

void qv__end_handle(handle *h);

static inline bool qv__catches_up(qv_notice_kind kind) {
    return kind == QV_ADD || kind == QV_MATCH || kind == QV_ENTER || kind == QV_LINK;
}

/* What `start` ends with. */
static inline qv_status qv__started_as(qv_world *w, handle *h, uint64_t id) {
    h->id = id;
    return id ? QV_OK : qv_last_status(w);
}

/* The core has no release function for a signal or a list, so this makes a cleanup in its place.
 * With no owner they belong to the running effect, so the handle is given that owner too. */
bool qv__release_with_owner(qv_world *w, handle *h);

void qv__release_handle(qv_world *w, void *released);

/* What it has made so far carries on through a reload. */
void qv__let_go_of_made(handle *h);

/* The first takes a list of their links. */
void qv__end_handles(list *ending, qv_world *w);
void qv__end_all_handles(qv_script *s);

/* Defines a class that also has `cancel` and `alive`. */
void qv__define_handle_class(lua_State *L, class_id id, const class_desc *desc);

/* As qv__enter_script, but it pushes the handle's function too. */
static inline bool qv__begin_handle_call(const handle *h, call_frame *f) {
    if (!qv__enter_script(h->by.script, f)) return false;
    lua_rawgeti(h->by.script->thread, LUA_REGISTRYINDEX, h->function);
    return true;
}

/* Pushes a cleanup, not yet launched, for the function at `index`; and then its anchors. */
handle *qv__new_cleanup(lua_State *L, int index);

/* clock.c: the option `clock` of the table at `index`, or the main clock. */
qv_clock qv__clock_option(lua_State *L, int index);

/* changes.c: raises an error unless it is a change set that has not ended. */
qv_changes qv__check_changes(lua_State *L, int index);

/* signal.c: starts a tween of the signal at `index`, which must hold a number. */
qv_timer qv__tween_signal(lua_State *L, int index, qv_tween_desc *desc);

/* observer.c: if the handle is a catch-up observer, ends what it made and tells it of all that
 * fits, as if for the first time. */
void qv__tell_afresh(lua_State *L, handle *h);

/* tick.c. The first is what the core calls for a handle's system. The second raises an error unless
 * qv.tick gave the value. */
void qv__run_system(qv_world *w, const qv_frame *step, void *user);
const handle *qv__check_tick(lua_State *L, int index);

/* catch_up.c */

/* For an entity that has come to fit the observer only in the reload that is under way. */
void qv__note_unheard(lua_State *L, const handle *h, qv_entity e);
bool qv__is_unheard(lua_State *L, const handle *h, qv_entity e);

/* Gives a new observer what the old one knows of its spawns. It needs no memory. */
void qv__take_over_spawns(lua_State *L, handle *h);

/* For qv.spawn in the running observer. It calls `spawn` unless that has been done before. */
typedef qv_entity spawn_fn(lua_State *L, const void *values);
qv_entity qv__spawn_in_catch_up(lua_State *L, const char *action, spawn_fn *spawn,
                                const void *values);

/* replace.c. All but the first and the last need no memory. */

/* Starts a reload's handles beside the old ones, and holds them. Ending them undoes this. */
int qv__start_replacements(lua_State *L);
void qv__finish_replacing(lua_State *L);

/* Ends the handles in one of the two lists of them, and what they would make again. */
void qv__end_top_level(lua_State *L, registry_table which);

/* Has a function that is still running use the variables of a new one with the same code. */
void qv__share_variables(lua_State *L, int old_function, int function);

/* Adds a line to the reload's report. */
void qv__tell_of_restart(lua_State *L, const char *site, const char *text);

/* Each adds its part to the module, which is on top of the stack. */
void qv__open_handles(lua_State *L);
void qv__open_cleanups(lua_State *L);
void qv__open_observers(lua_State *L);
void qv__open_hooks(lua_State *L);
void qv__open_signals(lua_State *L);
void qv__open_lists(lua_State *L);
void qv__open_changes(lua_State *L);
void qv__open_grids(lua_State *L);
void qv__open_timers(lua_State *L);
void qv__open_clocks(lua_State *L);
void qv__open_tweens(lua_State *L);
void qv__open_ticks(lua_State *L);
void qv__open_systems(lua_State *L);
void qv__open_routines(lua_State *L);
void qv__open_trials(lua_State *L);
void qv__open_histories(lua_State *L);
void qv__open_work(lua_State *L);
void qv__open_machines(lua_State *L);
void qv__open_members(lua_State *L);

#endif
