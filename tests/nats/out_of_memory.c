/* Each allocation of two bridges fails in turn. */
#include <string.h>

#include "scripted_nodes.h"
#include "support/failing_allocator.h"

static void play(const char *script) { pair_play(script, strlen(script)); }

static void begin(void) {
    qv_world *east = open_test_world();
    pair_set_up(east, open_test_world());
}

static void begin_connected(void) {
    begin();
    assert_ok(pair_open_bridges());
    play("T\n");
}

/* Nothing is stuck, nor lost or doubled, and the bridges still talk. */
static void finish(void) {
    stop_failing();
    assert_ok(pair_open_bridges());
    pair_rest();
    assert_int_equal(pair_count_tokens(), pair.tokens_made - pair.tokens_ended);
    assert_int_equal(pair.orders_open, 0);
    pair.chats_heard = pair.orders_answered = 0;
    play("C0hello\nO1east\nT\n");
    assert_true(pair.chats_heard == 1 && pair.orders_answered == 1);
    for (int i = 0; i < 2; i++) {
        const qv_nats_state *state = qv_nats_state_of(pair.bridges[i]);
        assert_true(state->connected);
        assert_int_equal(state->unsettled, 0);
        assert_int_equal(state->rejected, 0);
    }
    for (int i = 0; i < 2; i++) close_test_world(pair.worlds[i]);
}

static void opening(void) {
    begin();
    start_failing();
    succeeded(pair_open_bridges());
    play("T\n");
    finish();
}

TEST(a_bridge_that_is_short_of_memory_fails_to_open_or_connects_later) {
    fail_each_allocation(opening, ONE_REFUSAL | LASTING, 100);
}

static void talking(void) {
    begin_connected();
    start_failing();
    play("C0a word that is longer than sixteen bytes\nO0west\nT\n");
    assert_true(allocation_failed() || (pair.chats_heard == 1 && pair.orders_answered == 1));
    finish();
}

TEST(a_bridge_that_is_short_of_memory_sends_whole_messages_or_none) {
    fail_each_allocation(talking, ONE_REFUSAL | LASTING, 50);
}

static void moving(void) {
    begin_connected();
    play("S0\n");
    start_failing();
    play("M0west\nT\n");
    assert_true(allocation_failed() || qv_count(pair.worlds[1], Token) == 2);
    finish();
}

TEST(a_move_that_is_short_of_memory_neither_loses_nor_doubles) {
    fail_each_allocation(moving, ONE_REFUSAL | LASTING, 200);
}

static void recovering(void) {
    begin_connected();
    play("S0\nK0\nT\nR0\n");
    start_failing();
    play("T\n");
    finish();
}

TEST(a_recovery_that_is_short_of_memory_is_tried_again) {
    fail_each_allocation(recovering, ONE_REFUSAL | LASTING, 200);
}

static void ending(void) {
    begin_connected();
    play("S0\nK0\nT\n");
    start_failing();
    play("K0\nT\nD0\nT\n");
    stop_failing();
    pair_rest();
    play("K0\nT\nR0\n");
    finish();
}

TEST(what_ends_in_a_node_that_is_short_of_memory_does_not_come_back) {
    fail_each_allocation(ending, ONE_REFUSAL | LASTING, 30);
}
