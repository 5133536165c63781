/* A machine that is in no crowd, and so has a runner of its own. */
#include "internal.h"
#include "machine/held_calls.h"
#include "machine/interpreter.h"
#include "machine/readers.h"
#include "machine/tracing.h"

enum { DEFAULT_HISTORY = 16 };

/* For a machine with a rate. Its time is its timer's, which lasts as long as it does. */
typedef struct self_updater {
    double rate;
    qv_clock clock;
    qv_timer timer;
    micros read_at;
    micros due; /* when the timer is set for: 0 for the next frame */
} self_updater;

typedef struct single_machine {
    runner runner;
    qv_machine machine;
    self_updater updater;
    uint32_t in_a_row;
    bool end_asked; /* kept out of the queue, so that it needs no memory */
    uint8_t jump;
    _Alignas(max_align_t) char storage[];
} single_machine;

static single_machine *single_of(runner *r) { return CONTAINER_OF(r, single_machine, runner); }

static void run_state(qv_machine *m, const chart_state *n) {
    runner *r = m->runner;
    uint64_t began = qv__runner_watched(r) ? qv__runner_begin_timing(r, n) : 0;
    EACH_PART(p, n) {
        if (p->does.update_many) {
            member_batch b = {.members = {.count = 1,
                                          .data = m->data,
                                          .state = (n->lane ? n : m->state)->index,
                                          .jumps_ = m->jump},
                              .runner = r};
            qv__machine_run_batch(&b, p);
        }
        qv__machine_run_part(m, n, p);
    }
    if (qv__runner_watched(r)) qv__runner_end_timing(r, n, began, 1);
}

static void run(qv_machine *m) {
    EACH_ACTIVE(n, m) {
        if (n->runs) run_state(m, n);
    }
}

static void drain(single_machine *one);

/* An update that was itself queued leaves the calls that it causes to the drain that it is in. */
static void update(single_machine *one, double dt, bool drains) {
    static void (*const phases[])(qv_machine *) = {qv__machine_prepare, run, qv__machine_follow};
    qv_machine *m = &one->machine;
    if (!qv__runner_tick(&one->runner, dt) || !qv__machine_advances(m)) return;
    if (one->updater.rate == 0) m->age += one->runner.tick;
    for (size_t i = 0; i < COUNT_OF(phases) && qv__machine_advances(m); i++) {
        phases[i](m);
        if (drains) drain(one);
    }
}

static void perform_queued(void *target, const machine_call *c) {
    single_machine *one = target;
    if (c->kind == CALL_UPDATE) {
        update(one, c->dt, false);
    } else {
        qv__machine_perform(&one->machine, c);
    }
}

static void drain(single_machine *one) {
    runner *r = &one->runner;
    while (qv__perform_next_call(&r->queue, &r->env, perform_queued, one)) continue;
    one->in_a_row = 0;
    if (!one->end_asked || one->machine.ended) return;
    qv__machine_perform(&one->machine, &(machine_call){.kind = CALL_END});
    if (r->log_depth) qv__hold_end(&one->machine, NULL);
}

static NOINLINE qv_status queue(single_machine *one, const machine_call *c) {
    runner *r = &one->runner;
    if (c->kind == CALL_END) one->end_asked = true;
    if (one->end_asked) return QV_OK;
    if (one->in_a_row > MOST_IN_A_ROW) return QV_LOOP;
    if (++one->in_a_row > MOST_IN_A_ROW) return qv__report_call_loop(&r->env, one->machine.state);
    return qv__queue_call(&r->queue, &r->env, c);
}

static micros time_of_timer(const single_machine *one) {
    qv_world *w = one->runner.env.world;
    const self_updater *u = &one->updater;
    return qv_timer_alive(w, u->timer) ? qv__time_of_timer(w, u->timer) / NANOS_PER_MICRO
                                       : u->read_at;
}

static micros uncounted_time(const qv_machine *m) {
    const single_machine *one = single_of(m->runner);
    bool counts = one->updater.rate > 0 && !one->runner.busy && qv__machine_advances(m);
    return counts ? time_of_timer(one) - one->updater.read_at : 0;
}

static NOINLINE void follow_clock(single_machine *one) {
    micros now = time_of_timer(one);
    if (qv__machine_advances(&one->machine)) one->machine.age += now - one->updater.read_at;
    one->updater.read_at = now;
}

static qv_status ask(qv_machine *m, machine_call *c);

static void update_on_time(qv_world *w, const qv_timer_call *call, void *user) {
    single_machine *one = user;
    one->updater.due = NEVER;
    ask(&one->machine, &(machine_call){.kind = CALL_UPDATE, .dt = 1 / one->updater.rate});
}

/* The machine is the program's own variable, so its timer is late, and a replay has none. */
static bool ensure_timer(single_machine *one) {
    qv_world *w = one->runner.env.world;
    self_updater *u = &one->updater;
    if (qv_timer_alive(w, u->timer)) return true;
    qv_timer_desc timer = {.after = QV_NEVER,
                           .every = QV_NEVER,
                           .run = update_on_time,
                           .user = one,
                           .transient = true,
                           .clock = qv_clock_alive(w, u->clock) ? u->clock : QV_MAIN_CLOCK,
                           .site = qv__machine_site(&one->runner)};
    u->timer = qv__start_late_timer(w, &timer);
    if (!u->timer.id && qv_last_status(w) == QV_NO_MEMORY)
        qv__env_fail(&one->runner.env, QV_NO_MEMORY, "there is no memory to update it");
    u->read_at = time_of_timer(one);
    u->due = NEVER;
    return u->timer.id;
}

static NOINLINE void set_timer(single_machine *one) {
    qv_world *w = one->runner.env.world;
    self_updater *u = &one->updater;
    const qv_machine *m = &one->machine;
    if (m->ended) qv_timer_cancel(w, u->timer);
    if (m->ended || !ensure_timer(one)) return;
    micros wake = !qv__machine_advances(m) ? NEVER : *m->jump ? 0 : qv__machine_wake_age(m);
    micros due = wake >= NEVER ? NEVER : wake <= m->age ? 0 : u->read_at + wake - m->age;
    if (due == u->due) return;
    u->due = due;
    qv_timer_restart(w, u->timer,
                     due == NEVER ? QV_NEVER
                     : due == 0   ? 1 / u->rate
                                  : qv__micros_to_seconds(due - u->read_at));
}

/* The change log */

typedef struct logged_single {
    logged_machine machine;
    runner_mark mark;
    self_updater updater;
    bool end_asked;
} logged_single;

static void undo_single(qv_world *w, void *entry) {
    logged_single *logged = entry;
    if (!logged->machine.base.runner) return;
    single_machine *one = single_of(logged->machine.base.runner);
    qv_machine *m = &one->machine;
    qv__withdraw_deferred(&logged->machine, m);
    *m = logged->machine.was;
    m->storage = one->storage;
    m->jump = &one->jump;
    qv__put_storage_back(&logged->machine, m);
    qv__return_to_mark(&one->runner, &logged->mark);
    one->updater = logged->updater;
    one->end_asked = logged->end_asked;
    qv__tell_readers(m);
}

static size_t storage_size_for(const qv_chart *chart, uint32_t history_limit) {
    return chart ? chart->storage_size + qv__history_size(chart, history_limit) : 0;
}

static bool log_single(qv_machine *m) {
    static const log_kind kind = {.undo = undo_single, .free = qv__free_logged_machine};
    const single_machine *one = single_of(m->runner);
    logged_single *made = qv__log_machine(
        m, &kind, sizeof *made, storage_size_for(qv__chart_of(m), m->runner->history_limit));
    if (!made) return false;
    made->mark = qv__mark_runner(m->runner);
    made->updater = one->updater;
    made->end_asked = one->end_asked;
    return true;
}

static qv_machine *begin_held(runner *r, const held_call *held) { return &single_of(r)->machine; }

static void end_held(qv_machine *m, const held_call *held) {
    if (!held->body.part) qv__machine_destroy_states(m);
}

/* Calls */

static ALWAYS_INLINE void perform(single_machine *one, const machine_call *c) {
    switch (c->kind) {
    case CALL_SEND: qv__machine_send(&one->machine, c->event, c->payload); break;
    case CALL_UPDATE: update(one, c->dt, true); break;
    case CALL_END: one->end_asked = true; break;
    default: qv__machine_perform(&one->machine, c);
    }
    if (UNLIKELY(one->in_a_row || one->end_asked)) drain(one);
}

/* With no call, it makes only those that are held. */
static qv_status perform_in_world(single_machine *one, const machine_call *c) {
    runner *r = &one->runner;
    qv__runner_open(r);
    if (one->updater.rate > 0) follow_clock(one);
    if (!r->log_depth && !qv__list_empty(&r->held)) {
        qv__make_held_calls(r);
        drain(one);
    }
    if (c && !one->machine.ended) perform(one, c);
    if (one->updater.rate > 0) set_timer(one);
    return qv__runner_close(r, one->machine.ended && !r->log_depth);
}

static void catch_up(runner *r) { perform_in_world(single_of(r), NULL); }

/* A destructor may end it while a trial is being dropped. */
static NOINLINE qv_status ask_in_world(single_machine *one, const machine_call *c) {
    qv_status status = c->kind == CALL_END ? QV_OK : qv__check_loggable(&one->runner);
    if (status) return status;
    if (qv__is_newly_logged(&one->runner) && !log_single(&one->machine)) return QV_NO_MEMORY;
    return one->runner.busy ? queue(one, c) : perform_in_world(one, c);
}

static qv_status ask(qv_machine *m, machine_call *c) {
    single_machine *one = single_of(m->runner);
    if (one->runner.env.world) return ask_in_world(one, c);
    if (one->runner.busy) return queue(one, c);
    qv__runner_open(&one->runner);
    perform(one, c);
    return qv__runner_close(&one->runner, m->ended);
}

static qv_machine *batch_member(runner *r, uint32_t row) { return &single_of(r)->machine; }

static const runner_kind single_kind = {.name = "machine",
                                        .ask = ask,
                                        .batch_member = batch_member,
                                        .uncounted_time = uncounted_time,
                                        .log = log_single,
                                        .catch_up = catch_up,
                                        .begin_held = begin_held,
                                        .end_held = end_held};

static void announce(qv_machine *m, const chart_state *from, const chart_state *to,
                     const chart_state *domain) {
    qv__tell_readers(m);
}

/* Its maker will get no pointer, so its end cannot wait for a trial to be kept. */
static void stop_holding(runner *r) {
    r->log_depth = 0;
    qv__make_held_calls(r);
}

qv_machine *qv_machine_create_using(const qv_machine_desc *d) {
    if (qv__lacks_desc(d, "machine")) return NULL;
    uint32_t kept = d->history ? d->history : DEFAULT_HISTORY;
    size_t storage_size = storage_size_for(d->chart, kept);
    single_machine *one =
        qv__runner_create(&single_kind, OPTIONS_OF(d), kept, sizeof(single_machine) + storage_size);
    if (!one) return NULL;
    if (qv__runner_check_rate(&one->runner, d->rate, d->clock) != QV_OK) {
        qv__runner_free(&one->runner);
        return NULL;
    }
    one->updater = (self_updater){.rate = d->rate, .clock = d->clock};
    if (d->world) one->runner.moved = announce;
    qv__name_for_readers(&one->runner);

    qv_machine *m = &one->machine;
    *m = (qv_machine){.runner = &one->runner, .data = d->data, .storage = one->storage};
    m->jump = &one->jump;
    one->runner.running = m;

    qv__runner_open(&one->runner);
    if (d->rate > 0) ensure_timer(one);
    qv__machine_perform(m, &(machine_call){.kind = CALL_START});
    if (one->runner.env.status == QV_NO_MEMORY) one->end_asked = true;
    if (one->end_asked) stop_holding(&one->runner);
    drain(one);
    if (m->ended) stop_holding(&one->runner);
    if (d->rate > 0) set_timer(one);
    bool ended = m->ended;
    qv__runner_close(&one->runner, ended);
    return ended ? NULL : m;
}
