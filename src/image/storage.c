/* Finding a world's storage, waiting for it, and keeping the world in step with its subtrees. */
#include "executor/executor.h"
#include "image/image_private.h"

QV_TAG(qv_put_away);
QV_COMPONENT(qv_subtrees, QV_FIELDS(QV_UNSIGNED(sum)));

world_storage *qv__storage_of(const qv_world *w) {
    return qv__store(w)->follower ? qv__store(w)->follower->storage : NULL;
}

bool qv__wait_until_stored(qv_world *w, stored_waiter *waiter) {
    world_storage *s = qv__storage_of(w);
    qv__list_leave(&waiter->link);
    if (s) s->add_waiter(s, waiter);
    return s != NULL;
}

static uint64_t sum_in(const qv_subtrees *subtrees) { return subtrees ? subtrees->sum : 0; }

/* A rule may restore a captured image, and must be refused in a replay too, which has no storage.
 */
qv_status qv__check_subtrees(const qv_image *image, qv_fault *fault) {
    qv_world *w = image->world;
    const world_storage *s = qv__storage_of(w);
    const type_record *r = qv__known(w, qv_type_of(qv_subtrees));
    if (!r || qv__is_checkpoint(w) || !(image->captured || (s && s->has_loaded))) return QV_OK;
    const qv_subtrees *saved = qv__first_saved_value(image, r->type);
    if (sum_in(saved) == sum_in(qv__stored(w, r, QV_WORLD))) return QV_OK;
    return qv__image_fault(
        w, fault,
        "the database has other entities put away than when this was saved, so "
        "some would be doubled or lost; restore a backup of the database instead");
}
