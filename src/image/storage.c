/* Finding a world's storage, and waiting for it. */
#include "executor/executor.h"
#include "internal_storage.h"

QV_TAG(qv_put_away);

world_storage *qv__storage_of(const qv_world *w) {
    return qv__store(w)->follower ? qv__store(w)->follower->storage : NULL;
}

bool qv__wait_until_stored(qv_world *w, stored_waiter *waiter) {
    world_storage *s = qv__storage_of(w);
    qv__list_leave(&waiter->link);
    if (s) s->add_waiter(s, waiter);
    return s != NULL;
}
