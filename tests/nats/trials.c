/* What other nodes hear of blocks, trials and undos. */
#include <quiver/undo.h>
#include <stdio.h>

#include "real_broker.h"

static qv_nats_ticket ticket;
static char answered[32];

OBSERVER(keep_ticket) {
    ticket = qv_nats_ticket_of(user, n);
    note("asked:%d", qv_payload(n, Order)->number);
}

static void note_answer(qv_world *w, const qv_nats_answer *answer, void *user) {
    const Chat *chat = answer->value;
    snprintf(answered, sizeof answered, "%s", chat ? chat->text : "nothing");
}

static void ask(node *n, int number) {
    assert_ok(qv_nats_request(n->nats, qv_value_of(Order, {.number = number}), .timeout = 3600,
                              .reply = qv_type_of(Chat), .done = note_answer));
}

static node *add_server(const char *name) {
    node *n = add_node(name, false);
    assert_ok(qv_nats_share(n->nats, Chat));
    assert_ok(qv_nats_serve(n->nats, Order));
    qv_observe(n->world, .on = {qv_on_event(Order)}, .run = keep_ticket, .user = n->nats);
    return n;
}

static void chat_and_reply(qv_world *w, void *text) {
    const node *n = qv_world_user(w);
    qv_broadcast(w, Chat, {.text = text});
    assert_ok(qv_nats_reply(n->nats, ticket, Chat, {.text = text}));
    if (strcmp(text, "vetoed") == 0) qv_veto(w, NULL);
}

static void ask_for(qv_world *w, void *number) { ask(qv_world_user(w), *(int *)number); }

static void close_bridge(qv_world *w, void *user) { qv_nats_close(((node *)user)->nats); }

TEST(events_requests_and_replies_leave_only_once_they_are_kept) {
    begin();
    node *a = add_node("a", false), *b = add_server("b");
    assert_ok(qv_nats_share(a->nats, Chat));
    drain(b, a);
    assert_ok(qv_preview(a->world, .run = close_bridge, .user = a));
    assert_ok(qv_preview(a->world, .run = ask_for, .user = &(int){1}));
    assert_ok(qv_try(a->world, .run = ask_for, .user = &(int){2}));
    await_log("asked:2");

    assert_ok(qv_preview(b->world, .run = chat_and_reply, .user = "previewed"));
    assert_status(qv_try(b->world, .run = chat_and_reply, .user = "vetoed"), QV_VETOED);
    assert_status(qv_atomic(b->world, .run = chat_and_reply, .user = "vetoed"), QV_VETOED);
    drain(b, a);
    assert_log("");
    assert_ok(qv_try(b->world, .run = chat_and_reply, .user = "kept"));
    AWAIT(a->chats == 1 && *answered);
    assert_string_equal(answered, "kept");
    assert_log("a:kept(b>all)");
    finish();
}

static void withdraw(qv_world *w, void *nats) { qv_nats_withdraw(nats, Order); }

TEST(a_trial_cannot_change_what_a_bridge_serves) {
    begin();
    node *a = add_server("a");
    assert_status(qv_try(a->world, .run = withdraw, .user = a->nats), QV_MISUSE);
    await_error(a, "qv_nats_withdraw: a block or a trial could not take that back");
    finish();
}

static void despawn(qv_world *w, void *name) { qv_despawn(w, qv_find(w, name)); }

TEST(the_broker_keeps_what_a_dropped_trial_despawned_and_what_an_undo_revived) {
    begin();
    node *a = add_node("a", true);
    char *names[] = {"previewed", "revived", "slain"};
    for (int i = 0; i < 3; i++) assert_ok(qv_nats_keep(a->nats, add_token(a, names[i], i)));
    settle(a);
    qv_undo_stack edits = qv_undo_stack_create(a->world);
    assert_ok(qv_preview(a->world, .run = despawn, .user = names[0]));
    assert_ok(qv_undo_step(a->world, edits, .run = despawn, .user = names[1]));
    settle(a);
    assert_ok(qv_undo(a->world, edits));
    assert_ok(qv_try(a->world, .run = despawn, .user = names[2]));
    settle(a);
    assert_string_equal(a->errors, "");

    end_node(a);
    a = add_node("a", true);
    settle(a);
    assert_true(qv_find(a->world, names[0]) && qv_find(a->world, names[1]));
    assert_int_equal(qv_count(a->world, Token), 2);
    take_log();
    finish();
}
