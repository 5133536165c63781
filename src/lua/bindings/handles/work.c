/* qv.work: a request for pool work that the host offers. Its answer goes to its own handle. */
#include "internal_trial.h"
#include "internal_work.h"
#include "lua/bindings/handles/await.h"

typedef struct work_handle {
    awaited_handle base; /* its answer comes with no value if the work is cancelled */
    const qv_work_offer *offer;
    qv_value question;
    qv_cleanup with_owner;
} work_handle;

static void run_on_pool(qv_world *w, void *event, void *user) {
    const qv_work_offer *offer = ((const work_handle *)user)->offer;
    offer->run(w, event, offer->user);
}

static void settle(qv_world *w, work_handle *job) {
    qv_script *s = job->base.h.by.script;
    if (job->base.answer.has_come) return;
    s->unanswered--;
    job->base.h.phase = ENDED;
    job->base.answer.has_come = true;
    qv_cleanup_cancel(w, job->with_owner);
    if (!s->closing) qv__wake(w, &job->base.answer);
}

static int keep_answer(lua_State *L) {
    const call_frame *f = qv__script(L)->frame;
    const work_handle *job = lua_touserdata(L, 1);
    lua_rawgeti(L, LUA_REGISTRYINDEX, job->base.h.self);
    qv__push_value(L, job->offer->event, f->values[0]);
    lua_setiuservalue(L, -2, HANDLE_VALUE);
    return 0;
}

static void on_done(qv_world *w, const void *event, void *user) {
    work_handle *job = user;
    qv__run(&(call_frame){&job->base.h.by, .kind = FRAME_SERVICE, .values = {event}}, keep_answer,
            job);
    settle(w, job);
}

static void unsettle(qv_world *w, void *user) {
    work_handle *job = user;
    job->base.h.by.script->unanswered++;
    job->base.answer.has_come = false;
}

static void do_nothing(qv_world *w, void *user) {}

/* Work that has begun is released only when it ends, and a routine should not wait for that. */
static void stop(qv_world *w, handle *h) {
    if (((work_handle *)h)->base.answer.has_come || !qv__log_change(w, unsettle, do_nothing, h))
        return;
    qv_work_cancel(w, (qv_work){h->id});
    settle(w, (work_handle *)h);
}

static void on_owners_end(qv_world *w, void *user) { stop(w, user); }

static void release(qv_world *w, void *user) {
    settle(w, user);
    qv__release_handle(w, user);
}

/* Only a routine can hear the answer, so a save that can be made has no use for the work. */
static qv_status start(qv_world *w, handle *h) {
    work_handle *job = (work_handle *)h;
    h->by.script->unanswered++;
    if (h->owner.kind) job->with_owner = qv_cleanup_create(w, h->owner, on_owners_end, h);
    if (h->owner.kind && !job->with_owner.id) {
        qv_status status = qv_last_status(w);
        release(w, h);
        return status;
    }
    qv_work_desc desc = {job->question, run_on_pool, .transient = true, .user = job,
                         .release = release};
    return qv__started_as(w, h, qv__start_private_work(w, &desc, on_done).id);
}

static int push_answer(lua_State *L) {
    const work_handle *job = lua_touserdata(L, 1);
    if (lua_getiuservalue(L, 1, HANDLE_VALUE) != LUA_TNIL) {
        qv_value answer = qv__to_value(L, -1);
        qv__push_copy(L, answer.type, answer.data);
        return 1;
    }
    lua_pushstring(L, job->base.answer.has_come ? "cancelled" : "timeout");
    return 2;
}

static int new_work(lua_State *L) {
    static const handle_kind kind = {CLASS_WORK, start, stop, .never_staged = true};
    enum { QUESTION = 1, SETTINGS, SELF, ANCHORS };
    lua_settop(L, SETTINGS);
    qv_value question = qv__to_value(L, QUESTION);
    if (!question.type) qv__type_error(L, QUESTION, "this", "an event");
    const qv_work_offer *offer = qv__script(L)->options.work;
    while (offer && offer->event && offer->event != question.type) offer++;
    if (!offer || !offer->event)
        qv__error(L, "this host offers no work for %s", question.type->name);
    qv__check_options(L, SETTINGS, OPTIONS("owner"));
    work_handle *job = qv__new_handle(L, &kind, sizeof *job, 0, SETTINGS);
    job->base.push_answer = push_answer;
    job->offer = offer;
    job->question = question;
    return qv__launch(L, SELF);
}

void qv__open_work(lua_State *L) {
    const qv_script *s = qv__script(L);
    for (const qv_work_offer *offer = s->options.work; offer && offer->event; offer++) {
        if (offer->event->role != QV_ROLE_EVENT || !offer->run)
            qv__error(L, "qv_script_open: each of .work needs an event and a function");
        qv__check(L, qv_register_types(s->world, (const qv_type *[]){offer->event, NULL}));
    }
    qv__define_handle_class(L, CLASS_WORK, &(class_desc){.name = "request for work"});
    luaL_setfuncs(L, FUNCTION_LIST({"work", new_work}), 0);
}
