#include "machine/routine.h"

#include <math.h>

#include "internal.h"

enum { MOST_STARTS = 1000000 };

/* How soon a routine notices that the tween it awaits was cut short. */
#define AWAITING_FRAME (1.0 / 60)

typedef enum activity {
    READY,    /* to run before the tree is left */
    RUNNING,  /* and has asked for nothing yet */
    POLLING,  /* resumed every frame */
    SLEEPING, /* until its deadline or its event */
    JOINING,  /* waits for its children */
    FAILED,   /* what it asked for was refused */
    ENDING,
    CANCELLING,
} activity;

struct qv_routine {
    leaf_node leaf;
    qv_routine *parent;
    routine_context *context; /* while its function or cleanup runs */
    qv_routine_fn *run, *cleanup;
    void *user;
    const qv_type *event;
    micros deadline; /* if it is READY, what its next wait counts from */
    micros last_run;
    uint32_t size;
    uint32_t position; /* among its siblings */
    uint32_t children; /* that have not ended */
    uint32_t winner;
    int line;
    uint8_t activity;
    bool racing, timed_out, heard;
    _Alignas(max_align_t) char locals[];
};

qv_status qv__body_check(const machine_env *env, const char *site, const qv_body *body) {
    if (!body->run) return qv__env_mistake(env, site, "a routine's body has no .run");
    if (body->locals_size <= QV_MAX_LOCALS) return QV_OK;
    return qv__env_mistake(env, site, "a routine has %zu bytes of locals; the limit is %d",
                           body->locals_size, QV_MAX_LOCALS);
}

static qv_routine *create(routine_context *t, const qv_body *body) {
    size_t size = sizeof(qv_routine) + body->locals_size;
    qv_routine *r = qv__env_take(t->env, size);
    if (!r) {
        qv__env_fail(t->env, QV_NO_MEMORY, "there is no memory to start a routine");
        return NULL;
    }
    *r = (qv_routine){.run = body->run,
                      .cleanup = body->cleanup,
                      .user = body->user,
                      .last_run = NEVER,
                      .size = (uint32_t)size};
    if (body->locals) {
        memcpy(r->locals, body->locals, body->locals_size);
    } else {
        memset(r->locals, 0, body->locals_size);
    }
    return r;
}

static qv_routine *routine_at(const leaf_node *l) { return (qv_routine *)l; }

static qv_routine *beside(const qv_routine *r, side to) {
    return routine_at(qv__leaf_beside(&r->leaf, to));
}

/* Types may share a bit. The lowest is for a routine that is ready. */
enum { READY_BIT = 1 };

static uint32_t bit_of(const qv_type *event) {
    return 2U << ((uint32_t)((uintptr_t)event >> 3) * 0x9E3779B1U >> 16) % 31;
}

static void note_wait(qv_routine *r) {
    r->leaf.due = r->activity == SLEEPING ? r->deadline : 0;
    r->leaf.awaited = r->activity == READY                  ? READY_BIT
                      : r->activity == SLEEPING && r->event ? bit_of(r->event)
                                                            : 0;
}

static void insert_ready(routine_context *t, qv_routine *r, qv_routine *before) {
    r->activity = READY;
    r->deadline = t->from;
    note_wait(r);
    qv__insert_leaf(t->leaves, &r->leaf, &before->leaf);
}

/* Frees a leaf. If it was the last child, its parent becomes a leaf in its place. */
static void end_leaf(routine_context *t, qv_routine *r, activity how) {
    r->activity = (uint8_t)how;
    r->context = t;
    if (r->cleanup) r->cleanup(r, r->locals, r->user);
    if (r->parent && --r->parent->children == 0) insert_ready(t, r->parent, r);
    qv__remove_leaf(t->leaves, &r->leaf);
    qv__env_give_back(t->env, r, r->size);
}

/* In a race every sibling is still there, so the winner's position says how many lie each side. */
static void cancel_losers(routine_context *t, qv_routine *winner) {
    qv_routine *parent = winner->parent;
    uint32_t not_before = parent->children - winner->position;
    while (parent->children > not_before) end_leaf(t, beside(winner, BEFORE), CANCELLING);
    while (parent->children > 1) end_leaf(t, beside(winner, AFTER), CANCELLING);
    parent->winner = winner->position;
}

/* Returns the leaf to look at next. */
static qv_routine *finish(routine_context *t, qv_routine *r) {
    qv_routine *parent = r->parent;
    if (parent && parent->racing) cancel_losers(t, r);
    qv_routine *next = parent && parent->children == 1 ? parent : beside(r, AFTER);
    end_leaf(t, r, ENDING);
    return next;
}

static qv_routine *run_leaf(routine_context *t, qv_routine *r) {
    r->heard = t->event && r->activity == SLEEPING;
    if (r->activity == SLEEPING) r->timed_out = !r->heard;
    bool was_due = r->activity == READY || (r->activity == SLEEPING && !r->heard);
    t->from = !was_due ? t->now : r->deadline > t->now - t->slack ? r->deadline : t->now - t->slack;
    r->activity = RUNNING;
    r->context = t;
    r->run(r, r->locals, r->user);
    r->last_run = t->now;
    t->site = NULL;

    if (r->activity == JOINING) qv__remove_leaf(t->leaves, &r->leaf);
    if (UNLIKELY(t->has_failed)) {
        if (r->activity != JOINING) end_leaf(t, r, CANCELLING);
        qv__routine_cancel(t);
        return NULL;
    }
    if (r->activity == RUNNING) return finish(t, r);
    if (r->activity == JOINING) return t->first_child;
    note_wait(r);
    qv__leaf_changed(&r->leaf);
    return beside(r, AFTER);
}

static bool is_due(const routine_context *t, const qv_routine *r) {
    return !t->event || r->activity == READY || r->event == t->event;
}

/* A task may be cancelled by one of its own routines. */
static bool goes_on(const routine_context *t) {
    return t->machine || t->is_last_run || qv_observer_alive(t->env->world, t->env->listener);
}

void qv__routine_resume(routine_context *t) {
    const leaf_search due = {t->now, t->event ? READY_BIT | bit_of(t->event) : 0};
    qv_routine *r = routine_at(qv__first_leaf(*t->leaves));
    while (r && goes_on(t) && (r = routine_at(qv__find_leaf(&r->leaf, due)))) {
        r = is_due(t, r) ? run_leaf(t, r) : beside(r, AFTER);
        if (LIKELY(t->started <= MOST_STARTS)) continue;
        qv__env_fail(t->env, QV_LOOP,
                     "a routine started over %d children without waiting, and is cancelled",
                     MOST_STARTS);
        qv__routine_cancel(t);
        return;
    }
}

qv_status qv__routine_start(routine_context *t, const qv_body *body) {
    qv_routine *r = create(t, body);
    *t->leaves = r ? &r->leaf : NULL;
    if (!r) return QV_NO_MEMORY;
    r->activity = POLLING;
    return QV_OK;
}

void qv__routine_cancel(routine_context *t) {
    while (*t->leaves) end_leaf(t, routine_at(qv__first_leaf(*t->leaves)), CANCELLING);
}

void qv__routine_replace_user(leaf_node *leaves, const void *user, void *new_user) {
    for (leaf_node *l = qv__first_leaf(leaves); l && user != new_user;
         l = qv__leaf_beside(l, AFTER)) {
        for (qv_routine *r = routine_at(l); r && r->user == user; r = r->parent) r->user = new_user;
    }
}

micros qv__routine_due(const leaf_node *leaves) { return leaves ? leaves->soonest : NEVER; }

bool qv__routine_is_new(const leaf_node *leaves) {
    return leaves && !routine_at(leaves)->parent && routine_at(leaves)->last_run == NEVER;
}

bool qv__routine_awaits(leaf_node *leaves, const qv_type *event) {
    const leaf_search like = {.awaited = bit_of(event)};
    for (leaf_node *l = qv__first_leaf(leaves); (l = qv__find_leaf(l, like));
         l = qv__leaf_beside(l, AFTER)) {
        if (routine_at(l)->event == event) return true;
    }
    return false;
}

#define MISTAKE(r, ...) qv__env_mistake((r)->context->env, (r)->context->site, __VA_ARGS__)

static qv_status check_running(const qv_routine *r) {
    if (r->activity == RUNNING) return QV_OK;
    return MISTAKE(r, "a routine asks for one wait and then returns; a cleanup asks for none");
}

static qv_status refuse(qv_routine *r, qv_status status) {
    r->activity = FAILED;
    r->context->has_failed = true;
    return qv__env_keep(r->context->env, status);
}

static qv_status suspend(qv_routine *r, activity how, const qv_type *event, double seconds) {
    qv_status status = check_running(r);
    if (status != QV_OK) return status;
    bool in_machine = r->context->machine;
    bool fits = in_machine ? qv__is_within_a_year(seconds) : !qv__delay_fault(seconds);
    if (!fits && seconds != QV_FOREVER && seconds != QV_NEVER) {
        status = MISTAKE(r, "a routine waits for %g seconds; give from 0 to %s, or QV_FOREVER",
                         seconds, in_machine ? "a year" : "31 years");
    }
    if (status == QV_OK && event && !r->context->is_last_run)
        status = qv__env_listen(r->context->env, event);
    if (status != QV_OK) return refuse(r, status);

    r->activity = (uint8_t)how;
    r->event = event;
    r->timed_out = false;
    micros from = seconds > 0 ? r->context->from : r->context->now;
    r->deadline =
        qv__micros(seconds) == NEVER ? NEVER : qv__sooner(from + qv__micros(seconds), NEVER);
    return QV_OK;
}

qv_status qv_routine_yield(qv_routine *routine) { return suspend(routine, POLLING, NULL, 0); }

qv_status qv_routine_wait(qv_routine *routine, double seconds) {
    return suspend(routine, SLEEPING, NULL, seconds);
}

qv_status qv_routine_poll(qv_routine *routine, double timeout) {
    return suspend(routine, POLLING, NULL, timeout);
}

bool qv_routine_poll_again(qv_routine *routine) {
    if (check_running(routine) != QV_OK) return false;
    routine->timed_out = routine->deadline <= routine->context->now;
    if (!routine->timed_out) routine->activity = POLLING;
    return !routine->timed_out;
}

/* Both may be due in the same moment, and the tween's end must come first. */
static bool has_yet_to_end(qv_world *w, qv_timer timer) {
    if (qv_timer_left(w, timer) == 0 && !qv__timer_stands_still(w, timer)) qv_timer_fire(w, timer);
    return qv_timer_alive(w, timer);
}

qv_status qv_routine_await(qv_routine *routine, qv_timer timer) {
    qv_status status = check_running(routine);
    if (status != QV_OK) return status;
    qv_world *w = routine->context->env->world;
    if (!w)
        return refuse(routine, MISTAKE(routine, "a routine needs a .world to wait for a tween"));
    routine->context->from = routine->context->now;
    double left = qv_timer_alive(w, timer) ? qv_timer_left(w, timer) : 0;
    bool is_steady = left > 0 || !qv_timer_alive(w, timer);
    return qv_routine_wait(routine, is_steady ? fmin(left, AWAITING_FRAME) : AWAITING_FRAME);
}

bool qv_routine_await_again(qv_routine *routine, qv_timer timer) {
    if (!has_yet_to_end(routine->context->env->world, timer)) return false;
    qv_routine_await(routine, timer);
    return true;
}

qv_status qv_routine_listen(qv_routine *routine, const qv_type *event, double timeout) {
    qv_status status = check_running(routine);
    if (status != QV_OK) return status;
    status = qv__env_check_event(routine->context->env, routine->context->site, event);
    return status == QV_OK ? suspend(routine, SLEEPING, event, timeout) : refuse(routine, status);
}

static qv_status add_child(qv_routine *r, const qv_body *body) {
    qv_status status = qv__body_check(r->context->env, r->context->site, body);
    if (status != QV_OK) return status;
    qv_routine *child = create(r->context, body);
    if (!child) return QV_NO_MEMORY;
    child->parent = r;
    child->position = r->children++;
    if (child->position == 0) r->context->first_child = child;
    insert_ready(r->context, child, r);
    return QV_OK;
}

static void discard_children(qv_routine *r) {
    for (; r->children > 0; r->children--) {
        qv_routine *child = beside(r, BEFORE);
        qv__remove_leaf(r->context->leaves, &child->leaf);
        qv__env_give_back(r->context->env, child, child->size);
    }
}

qv_status qv_routine_fork(qv_routine *routine, qv_join join, const qv_body *children,
                          size_t count) {
    qv_status status = check_running(routine);
    if (status != QV_OK) return status;
    if (!children || count == 0 || count > MOST_STARTS)
        return refuse(routine,
                      MISTAKE(routine, "a routine forks from 1 to %d children", MOST_STARTS));
    for (size_t i = 0; i < count && status == QV_OK; i++) status = add_child(routine, &children[i]);
    if (status != QV_OK) {
        discard_children(routine);
        return refuse(routine, status);
    }
    routine->context->started += routine->children;
    routine->racing = join == QV_JOIN_FIRST;
    routine->activity = JOINING;
    return QV_OK;
}

void qv_routine_fail(qv_routine *routine) {
    if (routine->activity == ENDING || routine->activity == CANCELLING) return;
    routine->context->has_failed = true;
}

int *qv_routine_line_at_(qv_routine *routine, const char *site) {
    routine->context->site = site;
    return &routine->line;
}

routine_context *qv__routine_context(const qv_routine *r) { return r->context; }
int *qv_routine_line(qv_routine *routine) { return &routine->line; }
bool qv_timed_out(const qv_routine *routine) { return routine->timed_out; }
size_t qv_routine_winner(const qv_routine *routine) { return routine->winner; }
bool qv_routine_cancelled(const qv_routine *routine) { return routine->activity == CANCELLING; }
qv_machine *qv_routine_machine(const qv_routine *routine) { return routine->context->machine; }
qv_world *qv_routine_world(const qv_routine *routine) { return routine->context->env->world; }
qv_entity qv_routine_entity(const qv_routine *routine) { return routine->context->entity; }

const void *qv_heard_value(const qv_routine *routine, const qv_type *event) {
    return routine->heard && routine->context->event == event ? routine->context->payload : NULL;
}

double qv_routine_dt(const qv_routine *routine) {
    return routine->last_run == NEVER
               ? 0
               : qv__micros_to_seconds(routine->context->now - routine->last_run);
}
