/* qv.wait_stored, qv.put_away and qv.fetch. A routine waits for an event with its own number, which
 * outside code sends. So a journal records each answer, and its replay needs no database. */
#include <stdlib.h>

#include "internal_storage.h"
#include "lua/bindings/handles/routine.h"
#include "lua/loading/loading.h"

/* That of a wait answers every earlier wait too. */
typedef struct qv_stored_answer {
    int64_t number;
    bool is_of_wait;
    qv_entity entity;
    const char *error;
} qv_stored_answer;
static QV_EVENT(qv_stored_answer, QV_FIELDS(number, is_of_wait, QV_ENTITY(entity), error));

/* One for all of a world's scripts. */
typedef struct questions {
    int64_t count;
    list waits; /* in order */
    list early; /* not yet asked, as a host may be about to open the database */
} questions;

/* It is a to-be-closed value on the routine's stack, so it ends with the wait. */
typedef struct question {
    int64_t number;
    const char *key;         /* of a fetch. Its user value keeps the text. */
    const char *site;        /* of a fetch too */
    qv_entity asker, parent; /* the routine's entity, and that of what is fetched */
    questions *all;
    list link;
    stored_waiter waiter;
    qv_timer fetch;
} question;

enum { QUESTION = 3 }; /* its index on the stack */

/* A routine hears nothing while its entity is disabled, and a timer waits for as long. */
static bool send_when_enabled(qv_world *w, qv_entity asker, const qv_stored_answer *answer) {
    if (!qv_alive(w, asker) || qv_enabled(w, asker)) return false;
    qv_timer_start(w, .event = {qv_type_of(qv_stored_answer), answer}, .target = asker,
                   .transient = true);
    return true;
}

/* One event serves all the waits of a transaction, as every routine that is waiting hears it. */
static void on_stored(qv_world *w, stored_waiter *waiter, qv_status status) {
    list *waits = &CONTAINER_OF(waiter, question, waiter)->all->waits;
    qv_stored_answer answer = {.is_of_wait = true};
    if (status) answer.error = "the database has closed without storing it";
    uint64_t transaction = waiter->transaction;
    qv_batch_begin(w);
    EACH_IN_LIST(link, waits) {
        question *q = CONTAINER_OF(link, question, link);
        if (q->waiter.transaction != transaction) break;
        qv__list_leave(&q->link);
        qv__list_leave(&q->waiter.link);
        answer.number = q->number;
        send_when_enabled(w, q->asker, &answer);
    }
    qv_broadcast_value(w, qv_type_of(qv_stored_answer), &answer);
    qv_batch_end(w);
}

static void send_answer(qv_world *w, const qv_database_answer *it, void *asked) {
    const question *q = asked;
    qv_stored_answer answer = {.number = q->number, .is_of_wait = !q->key, .entity = it->entity};
    if (it->status && it->status != QV_ABSENT) answer.error = it->fault;
    if (send_when_enabled(w, q->asker, &answer)) return;
    if (q->asker) {
        qv_emit_value(w, q->asker, qv_type_of(qv_stored_answer), &answer);
    } else {
        qv_broadcast_value(w, qv_type_of(qv_stored_answer), &answer);
    }
}

static void free_copy(qv_world *w, void *copy) { free(copy); }

static int collect(lua_State *L) {
    question *q = lua_touserdata(L, 1);
    qv__list_leave(&q->link);
    qv__list_leave(&q->waiter.link);
    return 0;
}

static int close_question(lua_State *L) {
    const question *q = lua_touserdata(L, 1);
    const qv_script *s = qv__find_script(L);
    if (s && s->world) qv_timer_cancel(s->world, q->fetch);
    return collect(L);
}

static question *push_question(lua_State *L, const char *key) {
    qv_entity asker = qv_routine_entity(qv__current_routine(L));
    questions *all = qv__alloc_for_world(L, "questions for the database", sizeof *all);
    if (!all->waits.next) {
        qv__list_init(&all->waits);
        qv__list_init(&all->early);
    }
    lua_settop(L, QUESTION - 1);
    question *q = lua_newuserdatauv(L, sizeof *q, 1);
    *q = (question){++all->count, key, .asker = asker, .all = all, .waiter.run = on_stored};
    lua_pushvalue(L, 1);
    lua_setiuservalue(L, QUESTION, 1);
    if (luaL_newmetatable(L, "quiver.question"))
        luaL_setfuncs(L, FUNCTION_LIST({"__close", close_question}, {"__gc", collect}), 0);
    lua_setmetatable(L, QUESTION);
    lua_toclose(L, QUESTION);
    return q;
}

static int after_answer(lua_State *L, int status, lua_KContext context) {
    const question *q = lua_touserdata(L, QUESTION);
    const qv_stored_answer *answer = qv_heard(qv__current_routine(L), qv_stored_answer);
    if (!answer || answer->is_of_wait != !q->key ||
        (q->key ? answer->number != q->number : answer->number < q->number))
        return qv__wait_for_event(L, qv_type_of(qv_stored_answer), after_answer);
    if (!q->key && !answer->error) {
        lua_pushboolean(L, true);
    } else {
        qv__push_entity(L, answer->entity);
    }
    if (answer->error) lua_pushstring(L, answer->error);
    return answer->error ? 2 : 1;
}

static qv_status ask(qv_world *w, world_storage *storage, question *q) {
    if (!q->key) {
        qv__list_insert_before(&q->all->waits, &q->link);
        qv__wait_until_stored(w, &q->waiter);
        return QV_OK;
    }
    question *copy = malloc(sizeof *q);
    if (!copy) return QV_NO_MEMORY;
    *copy = *q;
    const qv_database_request_desc desc = {.key = q->key,
                                           .parent = q->parent,
                                           .done = send_answer,
                                           .user = copy,
                                           .release = free_copy,
                                           .site = q->site};
    q->fetch = storage->request(storage, REQUEST_FETCH, &desc);
    return q->fetch.id ? QV_OK : qv_last_status(w);
}

static void ask_early_ones(qv_world *w, const qv_timer_call *call, void *all) {
    world_storage *storage = qv__storage_of(w);
    for (list *link; (link = qv__list_take(&((questions *)all)->early));) {
        question *q = CONTAINER_OF(link, question, link);
        qv_status status = storage ? ask(w, storage, q) : QV_OK;
        if (status || !storage)
            send_answer(
                w, &(qv_database_answer){.status = status, .fault = qv_status_message(status)}, q);
    }
}

static void check_status(lua_State *L, qv_status status) {
    if (!qv__check(L, status)) qv__error(L, "%s", qv_status_message(status));
}

/* A replay asks nothing, as it has the answers. */
static int ask_and_wait(lua_State *L, question *q) {
    qv_world *w = qv__world(L);
    world_storage *storage = qv__is_feeding(w) ? NULL : qv__storage_of(w);
    qv__check(L, qv_register(w, qv_stored_answer));
    if (storage && qv__list_empty(&q->all->early)) {
        check_status(L, ask(w, storage, q));
    } else {
        qv__list_insert_before(&q->all->early, &q->link);
        qv__start_late_timer(w, &(qv_timer_desc){.run = ask_early_ones,
                                                 .user = q->all,
                                                 .clock = QV_REAL_TIME,
                                                 .transient = true});
        check_status(L, qv_last_status(w));
    }
    return qv__wait_for_event(L, qv_type_of(qv_stored_answer), after_answer);
}

static int wait_stored(lua_State *L) { return ask_and_wait(L, push_question(L, NULL)); }

static const char *check_key(lua_State *L, int index) {
    const char *key = qv__check_text(L, index, "a key");
    if (!qv__is_subtree_key(key)) qv__error(L, SUBTREE_KEY_RULE);
    return key;
}

static int fetch(lua_State *L) {
    const char *key = check_key(L, 1);
    qv__check_options(L, 2, OPTIONS("parent"));
    lua_settop(L, 2);
    qv_entity parent = qv__option(L, 2, "parent") ? qv_lua_check_entity(L, -1) : QV_NONE;
    question *q = push_question(L, key);
    script_callback by = qv__caller(L);
    q->parent = parent;
    q->site = qv__world_site(L, &by);
    return ask_and_wait(L, q);
}

static int put_away(lua_State *L) {
    qv_world *w = qv__world(L);
    qv_database_request_desc desc = {.entity = qv_lua_check_entity(L, 1), .key = check_key(L, 2)};
    if (desc.entity == QV_WORLD) qv__error(L, "the world's own entity cannot be put away");
    if (qv__starts_up(qv__writer(L))) qv__error(L, "the top level cannot put an entity away");
    if (qv__is_feeding(w) || !qv_alive(w, desc.entity)) {
        lua_pushboolean(L, qv_alive(w, desc.entity));
        return 1;
    }
    world_storage *storage = qv__storage_of(w);
    if (!storage)
        qv__error(
            L, "this world has no database; quiver run --data FILE opens one after the top level");
    script_callback by = qv__caller(L);
    desc.site = qv__world_site(L, &by);
    if (!storage->request(storage, REQUEST_PUT_AWAY, &desc).id) check_status(L, qv_last_status(w));
    lua_pushboolean(L, true);
    return 1;
}

void qv__open_database(lua_State *L) {
    qv__add_shared_functions(L, FUNCTION_LIST({"put_away", put_away}));
    luaL_setfuncs(L, FUNCTION_LIST({"wait_stored", wait_stored}, {"fetch", fetch}), 0);
}
