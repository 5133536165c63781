/* Work on libuv's thread pool. */
#include "loop/fixture.h"

static void square(qv_world *w, void *event, void *thread) {
    Ping *ping = event;
    ping->n *= ping->n;
    if (thread) *(uv_thread_t *)thread = uv_thread_self();
}

TEST(work_runs_on_another_thread_and_comes_back_as_an_event) {
    qv_world *w = real_world();
    uv_thread_t here = uv_thread_self(), there = here;
    qv_work work = qv_work_start(w, qv_value_of(Ping, {7}), .run = square, .user = &there,
                                 .target = qv_spawn(w));
    assert_int_equal(qv_loop_run(w), QV_OK);
    assert_log("ping(49)");
    assert_false(uv_thread_equal(&here, &there));
    assert_int_equal(qv_work_cancel(w, work), QV_STALE);
    qv_world_destroy(w);
}

static void reply(qv_world *w, void *event, void *text) {
    qv_assign_string(w, &((Letter *)event)->text, text);
}

TEST(a_result_can_own_memory_and_is_heard_before_the_release) {
    qv_world *w = real_world();
    qv_work_start(w, qv_value_of(Letter, {"question"}), .run = reply, .user = "answer",
                  .release = log_release);
    qv_loop_run(w);
    assert_log("answer release(answer)");
    qv_world_destroy(w);
}

typedef struct {
    uv_sem_t started, may_finish;
} Gate;

static void wait_at_gate(qv_world *w, void *event, void *user) {
    Gate *gate = user;
    uv_sem_post(&gate->started);
    uv_sem_wait(&gate->may_finish);
}

static void remove_gate(qv_world *w, void *user) {
    Gate *gate = user;
    uv_sem_destroy(&gate->started);
    uv_sem_destroy(&gate->may_finish);
    note("released");
}

TEST(work_that_has_begun_is_cancelled_by_its_owner_and_released_when_it_ends) {
    qv_world *w = real_world();
    Gate gate;
    uv_sem_init(&gate.started, 0);
    uv_sem_init(&gate.may_finish, 0);
    qv_entity orc = qv_spawn(w);
    qv_work work = qv_work_start(w, qv_value_of(Ping), .run = wait_at_gate, .user = &gate,
                                 .release = remove_gate, .owner = qv_owned_by(orc));
    uv_sem_wait(&gate.started);
    qv_despawn(w, orc);
    assert_int_equal(qv_work_cancel(w, work), QV_STALE);
    qv_loop_step(w, NULL);
    assert_log("");
    uv_sem_post(&gate.may_finish);
    qv_loop_run(w);
    assert_log("released");
    qv_world_destroy(w);
}

static void run_until_cancelled(qv_world *w, void *event, void *user) {
    Gate *gate = user;
    if (qv_work_is_cancelled(event)) return;
    uv_sem_post(&gate->started);
    while (!qv_work_is_cancelled(event)) uv_sleep(1);
}

TEST(running_work_sees_a_cancel_the_end_of_its_owner_and_the_end_of_the_world) {
    qv_world *w = real_world();
    Gate gate;
    for (int way = 0; way < 3; way++) {
        uv_sem_init(&gate.started, 0);
        uv_sem_init(&gate.may_finish, 0);
        qv_entity orc = qv_spawn(w);
        qv_work work = qv_work_start(w, qv_value_of(Ping), .run = run_until_cancelled,
                                     .user = &gate, .release = remove_gate, .target = orc);
        uv_sem_wait(&gate.started);
        if (way == 0) qv_work_cancel(w, work);
        if (way == 1) qv_despawn(w, orc);
        if (way < 2) qv_loop_run(w);
    }
    qv_world_destroy(w);
    assert_log("released released released");
}

TEST(cancelled_work_sends_nothing) {
    qv_world *w = real_world();
    for (int i = 0; i < 100; i++) {
        qv_work work = qv_work_start(w, qv_value_of(Ping, {i}), .run = square);
        if (i != 9) assert_int_equal(qv_work_cancel(w, work), QV_OK);
    }
    qv_loop_run(w);
    assert_log("ping(81)");
    qv_world_destroy(w);
}

TEST(work_that_cannot_start_says_why_and_is_released) {
    qv_world *w = real_world();
    assert_int_equal(qv_work_start(w, qv_value_of(Ping), .user = "a", .release = log_release).id,
                     0);
    qv_work_start(w, qv_value_of(Haste), .run = square);
    qv_work_start(w, qv_value_of(Letter, {"x"}), .run = reply, .target = 12345);
    assert_int_equal(qv_last_status(w), QV_GONE);
    assert_log("QV_MISUSE release(a) QV_MISUSE");
    qv_world_destroy(w);
}
