/* A script's part of a save: its random generator, what its start-up code did, and which of the
 * observers and repeating events that it began are still going. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "internal_storage.h"
#include "lua/loading/loading.h"
#include "lua/sandbox/sandbox.h"

typedef struct listing {
    extra_list *into; /* NULL for a mod that resumes, which takes what was set aside for it */
    bool restores;
} listing;

/* What stays on the stack: then the facts that were set aside, by key, and the key of each start-up
 * spawn, by entity. */
enum { LISTING = 1, SET_ASIDE, SPAWN_KEYS };

/* An action's key is this, 16 digits that stand for its entity, a space and the action. */
#define DID "did "
enum { BEFORE_ACTION = sizeof DID "0123456789abcdef", MOST_RECALLED = 1 << 24 };

static const listing *listing_of(lua_State *L) { return lua_touserdata(L, LISTING); }

static const qv_fact *saved(lua_State *L, const char *key) {
    if (listing_of(L)->into) return qv__saved_extra(listing_of(L)->into, key);
    lua_getfield(L, SET_ASIDE, key);
    const qv_fact *f = lua_touserdata(L, -1);
    lua_pop(L, 1);
    return f;
}

/* The rest of the text, or NULL if it does not begin so. */
static const char *after(const char *start, const char *text) {
    return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

static void add(lua_State *L, extra_desc it) {
    if (it.timer.id && listing_of(L)->restores && qv__script(L)->link.mod) {
        const qv_fact *left = saved(L, lua_pushfstring(L, "%s" TIME_LEFT, it.key));
        lua_pop(L, 1);
        if (left && left->number <= INT64_MAX)
            qv_timer_restart(qv__world(L), it.timer, qv__to_seconds((nanos)left->number));
    }
    if (listing_of(L)->into) {
        qv__check(L, qv__add_extra(listing_of(L)->into, &it));
    } else if (it.timer.id && saved(L, it.key) && !saved(L, it.key)->number) {
        qv_timer_cancel(qv__world(L), it.timer);
    }
}

static void list_generator(lua_State *L) {
    qv__push_registry(L, REGISTRY_GENERATOR);
    uint64_t *words = lua_touserdata(L, -1);
    for (size_t i = 0; words && i < lua_rawlen(L, -1) / sizeof *words; i++) {
        char key[32];
        snprintf(key, sizeof key, "random %zu", i + 1);
        if (listing_of(L)->restores && saved(L, key)) words[i] = saved(L, key)->number;
        if (listing_of(L)->into)
            qv__check(L, qv__add_live_extra(listing_of(L)->into, key, &words[i]));
    }
    lua_pop(L, 1);
}

static const char *push_numbered(lua_State *L, const char *key, lua_Integer number) {
    return lua_pushfstring(L, "%s, %I", key, number);
}

static const char *push_key_of_fingerprint(lua_State *L, const char *key, lua_Integer number) {
    return lua_pushfstring(L, "line %I that %s", number, key);
}

static void push_saved_fingerprints(lua_State *L, const char *action) {
    lua_newtable(L);
    for (lua_Integer n = 1;; n++) {
        const qv_fact *f = saved(L, push_numbered(L, action, n));
        lua_pop(L, 1);
        if (!f) return;
        lua_pushinteger(L, (lua_Integer)f->number);
        lua_rawseti(L, -2, n);
    }
}

/* Takes one kind of spawn's table, on top of the stack. Each spawn is paired with a saved one as it
 * would be in a reload, and is listed under that one's number. */
static void list_like_spawns(lua_State *L, const char *action) {
    int results = lua_gettop(L), fingerprints = results + 1;
    if (lua_rawgeti(L, results, QV_NONE) != LUA_TTABLE) return;
    push_saved_fingerprints(L, action);
    lua_Integer highest = (lua_Integer)lua_rawlen(L, -1);
    const line_pair *pairs = qv__pair_action_lists(L, fingerprints + 1, fingerprints);
    int top = lua_gettop(L);
    for (lua_Integer i = 1; lua_rawgeti(L, fingerprints, i) != LUA_TNIL; i++, lua_settop(L, top)) {
        lua_rawgeti(L, results, i);
        extra_desc it = {.number = (uint64_t)lua_tointeger(L, -2), .entity = qv__to_entity(L, -1)};
        it.key = push_numbered(L, action, pairs[i - 1].old ? pairs[i - 1].old : ++highest);
        add(L, it);
        if (it.entity) lua_rawseti(L, SPAWN_KEYS, (lua_Integer)it.entity);
    }
}

static int by_size(const void *x, const void *y) {
    return *(const qv_entity *)x < *(const qv_entity *)y ? -1 : 1;
}

/* Pushes the entities that the table on top of the stack has lists for, in order. */
static qv_entity *push_subjects(lua_State *L, size_t *count) {
    int lists = lua_gettop(L);
    size_t most = 0;
    for (lua_pushnil(L); lua_next(L, lists); lua_pop(L, 1)) most++;
    qv_entity *subjects = lua_newuserdatauv(L, most * sizeof *subjects, 0);
    for (lua_pushnil(L); lua_next(L, lists); lua_pop(L, 1)) {
        if (lua_tointeger(L, -2) <= 0) subjects[(*count)++] = (qv_entity)-lua_tointeger(L, -2);
    }
    qsort(subjects, *count, sizeof *subjects, by_size);
    return subjects;
}

/* Takes the table of another kind of action. Those that give a component are listed so that a load
 * can tell which are new. The rest are for a mod, whose start-up may have to be taken as done, and
 * for a checkpoint, which has each one's fingerprint too. */
static void list_like_actions(lua_State *L, const char *action) {
    const char *given = after("set ", action) ? after("set ", action) : after("with ", action);
    bool is_checkpoint = qv__is_checkpoint(qv__world(L));
    if (!given && !qv__script(L)->link.mod && !is_checkpoint) return;
    const qv_type *type = qv_find_type(qv__world(L), given);
    if (type && (type->transient || type == qv_type_of(qv_parent))) type = NULL;
    int lists = lua_gettop(L);
    size_t count = 0;
    const qv_entity *subjects = push_subjects(L, &count);
    for (size_t i = 0; i < count; i++, lua_settop(L, lists + 1)) {
        qv_entity e = subjects[i];
        bool is_spawn = lua_rawgeti(L, SPAWN_KEYS, (lua_Integer)e) != LUA_TNIL;
        char start[BEFORE_ACTION + 1];
        snprintf(start, sizeof start, DID "%016" PRIx64 " ",
                 is_spawn ? qv__hash_text(lua_tostring(L, -1)) : e);
        lua_rawgeti(L, lists, -(lua_Integer)e);
        extra_desc it = {.number = lua_rawlen(L, -1), .subject = e, .gives = type};
        it.key = lua_pushfstring(L, "%s%s", start, action);
        add(L, it);
        for (lua_Integer n = 1; is_checkpoint && n <= (lua_Integer)it.number; n++, lua_pop(L, 2)) {
            lua_rawgeti(L, -2, n);
            uint64_t fingerprint = (uint64_t)lua_tointeger(L, -1);
            add(L, (extra_desc){push_key_of_fingerprint(L, it.key, n), .number = fingerprint});
        }
    }
}

/* Lua's own order of keys differs from run to run, and a save should not. */
static void list_actions(lua_State *L) {
    enum { ACTIONS = SPAWN_KEYS + 1, NAMES };
    qv__push_registry(L, REGISTRY_ACTIONS);
    lua_newtable(L);
    for (lua_pushnil(L); lua_next(L, ACTIONS);) {
        lua_pop(L, 1);
        lua_pushvalue(L, -1);
        qv__append(L, NAMES);
    }
    lua_pushcfunction(L, qv__sort);
    lua_pushvalue(L, NAMES);
    lua_call(L, 1, 0);
    for (int spawns = 1; spawns >= 0; spawns--, lua_settop(L, NAMES)) {
        for (lua_Integer i = 1; lua_rawgeti(L, NAMES, i) != LUA_TNIL; i++, lua_settop(L, NAMES)) {
            const char *action = lua_tostring(L, -1);
            lua_getfield(L, ACTIONS, action);
            if (spawns == (after("spawn ", action) != NULL))
                (spawns ? list_like_spawns : list_like_actions)(L, action);
        }
    }
    lua_settop(L, SPAWN_KEYS);
}

/* Equal lines are numbered, with the table of counts at `counts`. */
static const char *push_key_of_line(lua_State *L, const lasting_line *line, int counts) {
    char digits[sizeof "0123456789abcdef"];
    snprintf(digits, sizeof digits, "%016" PRIx64, line->fingerprint);
    bool has_subject = lua_rawgeti(L, SPAWN_KEYS, (lua_Integer)line->subject) != LUA_TNIL;
    const char *like = lua_pushfstring(L, has_subject ? "%s %s for %s" : "%s %s", line->kind,
                                       digits, lua_tostring(L, -1));
    lua_getfield(L, counts, like);
    lua_Integer number = lua_tointeger(L, -1) + 1;
    lua_pushinteger(L, number);
    lua_setfield(L, counts, like);
    return push_numbered(L, like, number);
}

/* An observer is listed only once it has ended, as one that ran once has. A save with no list
 * leaves the observers as they are. */
static void list_lasting(lua_State *L) {
    enum { LINES = SPAWN_KEYS + 1, COUNTS, LINE, HANDLE };
    bool restores = listing_of(L)->restores, has_list = saved(L, "random 1") != NULL;
    qv__push_registry(L, REGISTRY_LASTING);
    lua_newtable(L);
    for (lua_Integer i = 1; lua_rawgeti(L, LINES, i) != LUA_TNIL; i++, lua_settop(L, COUNTS)) {
        const lasting_line *line = lua_touserdata(L, LINE);
        if (line->is_code && !qv__is_checkpoint(qv__world(L))) continue;
        lua_getiuservalue(L, LINE, 1);
        handle *h = lua_touserdata(L, HANDLE);
        const char *key = push_key_of_line(L, line, COUNTS);
        if (h->kind->class_id == CLASS_TIMER) {
            if (restores && !line->is_code) qv__relaunch(L, HANDLE);
            add(L, (extra_desc){key, .timer = {h->phase == LIVE ? h->id : 0}});
            continue;
        }
        if (restores && saved(L, key)) qv__end_handle(h);
        if (restores && has_list && !line->is_code && !saved(L, key)) qv__relaunch(L, HANDLE);
        if (h->phase == ENDED) add(L, (extra_desc){.key = key});
    }
    lua_settop(L, SPAWN_KEYS);
}

/* A journal's replay must switch the mod off when the recording did. */
static void list_runaways(lua_State *L) {
    static const char key[] = "runaways";
    qv_script *s = qv__script(L);
    if (!s->link.mod || !qv__is_checkpoint(s->world)) return;
    if (listing_of(L)->restores && saved(L, key)) {
        s->runaways = (uint32_t)(saved(L, key)->number % (MOST_RUNAWAYS + 1));
        if (s->runaways == MOST_RUNAWAYS && !s->is_silenced) s->on_runaways(s);
    }
    add(L, (extra_desc){key, .number = s->runaways});
}

/* The save has nothing of what a mod that was off would have done on being switched on. Its spawns
 * and values are kept, and this has its catch-up observers do the rest when the load ends. */
static void join_saved_game(lua_State *L) {
    qv_script *s = qv__script(L);
    qv__clear_registry(L, REGISTRY_LEFT_VALUES);
    s->joining_tree = qv__current_tree(s->world);
    qv__push_registry(L, REGISTRY_TOP_LEVEL);
    for (lua_Integer i = 1; lua_rawgeti(L, SPAWN_KEYS + 1, i) == LUA_TUSERDATA; i++, lua_pop(L, 1))
        qv__tell_afresh(L, lua_touserdata(L, -1));
}

/* Pushes the action's table, and then its list for the entity. */
static void push_action_list(lua_State *L, const char *action, qv_entity e) {
    qv__push_subtable(L, REGISTRY_ACTIONS, action);
    if (lua_rawgeti(L, -1, -(lua_Integer)e) == LUA_TTABLE) return;
    lua_newtable(L);
    lua_copy(L, -1, -2);
    lua_rawseti(L, -3, -(lua_Integer)e);
}

static void recall_spawn(lua_State *L, const qv_fact *f, const char *key) {
    const char *comma = strrchr(key, ',');
    if (!comma || f->entity <= QV_WORLD || f->entity >> 53) return;
    push_action_list(L, lua_pushlstring(L, key, (size_t)(comma - key)), QV_NONE);
    lua_pushinteger(L, (lua_Integer)f->number);
    qv__append(L, -2);
    qv__push_entity(L, f->entity);
    lua_rawseti(L, -3, (lua_Integer)lua_rawlen(L, -2));
    qv__mark_spawn_slot(L, f->entity, true);
}

/* Adds those that the list lacks. Only a `checkpoint` has more than how many there were, so others
 * are paired by their places. An action with a result gets false for it. `*room` bounds what a file
 * can make this take. */
static void recall_action(lua_State *L, const qv_fact *f, const char *key,
                          const extra_list *checkpoint, uint64_t *room) {
    if (!after(DID, key) || strlen(key) <= BEFORE_ACTION) return;
    if (f->entity >> 53 || after("spawn ", key + BEFORE_ACTION)) return;
    push_action_list(L, key + BEFORE_ACTION, f->entity);
    for (lua_Integer n = (lua_Integer)lua_rawlen(L, -1) + 1; (uint64_t)n <= f->number && *room;
         n++, --*room) {
        const qv_fact *line = NULL;
        if (checkpoint) {
            line = qv__saved_extra(checkpoint, push_key_of_fingerprint(L, key, n));
            lua_pop(L, 1);
        }
        lua_pushinteger(L, line ? (lua_Integer)line->number : 0);
        lua_rawseti(L, -2, n);
        if (f->entity) continue;
        lua_pushboolean(L, false);
        lua_rawseti(L, -3, n);
    }
}

/* What an earlier version did stays done while its line is gone, in a journal's replay too. */
static void recall_removed_lines(lua_State *L) {
    const extra_list *checkpoint = listing_of(L)->into;
    uint64_t room = MOST_RECALLED;
    const char *key;
    for (const qv_fact *f = NULL; (f = qv__next_saved_extra(checkpoint, f, &key));) {
        if (after("spawn ", key) && lua_rawgeti(L, SPAWN_KEYS, (lua_Integer)f->entity) == LUA_TNIL)
            recall_spawn(L, f, key);
        recall_action(L, f, key, checkpoint, &room);
        lua_settop(L, SPAWN_KEYS);
    }
}

#define EACH_SET_ASIDE(f, s)                                                                       \
    for (const qv_fact *f = NULL;                                                                  \
         (f = qv__next_set_aside_extra((s)->world, qv_owned_by_mod((s)->link.mod).type->name,      \
                                       f));)

static const char *own_key(const qv_fact *f) { return strchr(f->key, ':') + strlen(": "); }

static int list_all(lua_State *L) {
    lua_newtable(L);
    lua_newtable(L);
    if (!listing_of(L)->into) {
        EACH_SET_ASIDE(f, qv__script(L)) {
            lua_pushlightuserdata(L, (void *)f);
            lua_setfield(L, SET_ASIDE, own_key(f));
        }
    }
    list_generator(L);
    list_actions(L);
    if (listing_of(L)->restores && listing_of(L)->into && qv__is_checkpoint(qv__world(L)))
        recall_removed_lines(L);
    list_lasting(L);
    list_runaways(L);
    if (listing_of(L)->restores && qv__script(L)->link.mod && !saved(L, MOD_IS_ON))
        join_saved_game(L);
    return 0;
}

qv_status qv__list_script_extras(extra_source *source, extra_list *into, bool restores) {
    qv_script *s = CONTAINER_OF(source, qv_script, extras);
    qv_world *w = s->world;
    const script_callback by = {.script = s, .generation = s->generation};
    uint8_t outer = qv__swap_maker(w, BY_START_UP);
    bool passed =
        qv__run(&(call_frame){&by, .kind = FRAME_SERVICE}, list_all, &(listing){into, restores});
    qv__swap_maker(w, outer);
    return passed ? QV_OK : QV_NO_MEMORY;
}

void qv__resume_from_save(qv_script *s) { qv__list_script_extras(&s->extras, NULL, true); }

int qv__recall_saved_actions(lua_State *L) {
    uint64_t room = MOST_RECALLED;
    EACH_SET_ASIDE(f, qv__script(L)) {
        const char *key = own_key(f);
        if (after("spawn ", key)) recall_spawn(L, f, key);
        recall_action(L, f, key, NULL, &room);
        lua_settop(L, 1);
    }
    return 0;
}

typedef struct id_change {
    qv_remap_fn *new_id;
    void *user;
} id_change;

/* Copies one kind of action's table, which is on top of the stack. See startup/run_once.c. */
static void push_with_new_ids(lua_State *L, const id_change *c) {
    lua_newtable(L);
    for (lua_pushnil(L); lua_next(L, -3);) {
        lua_Integer key = lua_tointeger(L, -2);
        qv_entity spawned = qv__to_entity(L, -1);
        if (spawned) {
            lua_pop(L, 1);
            qv__push_entity(L, c->new_id(spawned, c->user));
            qv__mark_spawn_slot(L, qv__to_entity(L, -1), true);
        }
        lua_rawseti(L, -3, key < 0 ? -(lua_Integer)c->new_id((qv_entity)-key, c->user) : key);
    }
}

static int change_ids_of_actions(lua_State *L) {
    enum { CHANGE = 1, ACTIONS, ACTION };
    qv__clear_registry(L, REGISTRY_SPAWN_SLOTS);
    qv__push_registry(L, REGISTRY_ACTIONS);
    for (lua_pushnil(L); lua_next(L, ACTIONS); lua_settop(L, ACTION)) {
        push_with_new_ids(L, lua_touserdata(L, CHANGE));
        lua_setfield(L, ACTIONS, lua_tostring(L, ACTION));
    }
    return 0;
}

/* A reload is the one way to give the script's variables other entities. */
qv_status qv__change_script_ids(extra_source *source, qv_remap_fn *new_id, void *user) {
    qv_script *s = CONTAINER_OF(source, qv_script, extras);
    script_link *link = &s->link;
    const script_callback by = {.script = s, .generation = s->generation};
    if (!link->sources) return QV_OK;
    if (!qv__run(&(call_frame){&by, .kind = FRAME_SERVICE}, change_ids_of_actions,
                 &(id_change){new_id, user}))
        return QV_NO_MEMORY;
    return link->load(link, link->sources, link->source_count);
}
