#include "cpp/c_side.h"

QV_COMPONENT(Purse, QV_FIELDS(coins, mint));
QV_EVENT(Tax, QV_FIELDS(coins));
QV_TAG(Poor);

static void pay(qv_world *w, const qv_notice *n, void *user) {
    qv_edit(w, n->entity, Purse)->coins -= qv_payload(n, Tax)->coins;
    qv_set(w, n->entity, Poor);
}

void collect_taxes(qv_world *w) { qv_observe(w, .on = {qv_on_event(Tax)}, .run = pay); }
