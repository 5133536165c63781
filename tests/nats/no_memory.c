/* Each allocation of a real line fails in turn, on whichever thread. hungry_caravan.c has
 * the rest. */
#include "rig.h"
#include "support/famine.h"

static void count_answer(qv_world *w, const qv_nats_answer *answer, void *count) {
    ++*(int *)count;
}

static void a_line(void) {
    qv_world *w = open_hungry_world();
    famine_begin();
    qv_nats *nats = qv_nats_open(w, broker.url, .cluster = cluster, .patience = QV_SECONDS(30));
    if (!nats) assert_false(fed(qv_last_status(w)));

    /* The broker itself answers that nobody serves it. The clock stands, so it cannot time out. */
    int answers = 0;
    if (nats && fed(qv_nats_request(nats, qv_value_of(Nod), .reply = qv_type_of(Nod),
                                    .done = count_answer, .user = &answers))) {
        AWAIT((qv_loop_step(w, NULL), answers > 0 || strstr(take_errors(), "memory")));
    }
    close_hungry_world(w);
}

TEST(a_line_that_is_short_of_memory_fails_to_open_or_delivers_its_mail) {
    begin();
    starve(a_line, ONE_REFUSAL, 20);
}
