/* A teardown is the steps that despawn one entity (rule 5 of docs/order.md). Removals, owners and a
 * closing world share these parts of it. */
#ifndef QV_WORLD_TEARDOWN_H
#define QV_WORLD_TEARDOWN_H

#include "world/hooks.h"

/* Removing a value of a type with one of these needs a task even if nobody hears it. */
enum {
    TRAITS_OF_NOTICED_REMOVALS =
        TRAIT_STATE | TRAIT_OWNS_MEMORY | TRAIT_HOOKED | TRAIT_FILTERED | TRAIT_TIED
};

/* Erases a value, and leaves it in the record if it must be destroyed. No callback may be running,
 * and the change log must be closed. */
static ALWAYS_INLINE void qv__take_out(qv_world *w, type_record *r, uint32_t slot) {
    ASSERT(!qv__is_logging(w));
    qv__store_erase(qv__store(w), &r->pool, slot,
                    r->traits & TRAIT_OWNS_MEMORY ? r->removed_value : NULL);
}

/* With the log open, gives it the value instead. If that is full, the value stays. */
bool qv__take_out_logged(qv_world *w, type_record *r, uint32_t slot);

/* removal.c: inside a call, queues the removal of a writable entity's component. */
qv_status qv__request_removal(qv_world *w, type_record *r, qv_entity e);

/* Despawns an entity that is not dying, with a task that is TASK_ON_HEAP or TASK_EMBEDDED. It
 * cannot fail. */
void qv__despawn_with(qv_world *w, qv_entity e, task *t, uint32_t flags);

/* The same with the log open, where a failure fails the attempt. */
void qv__despawn_in_log(qv_world *w, qv_entity e);

/* Gives false if the log is full. */
bool qv__mark_dying(qv_world *w, uint32_t slot);

void qv__run_teardown_hooks(qv_world *w, qv_entity e, hook_kind kind);

/* The id dies, and its values are destroyed. */
void qv__destroy_entity(qv_world *w, uint32_t slot);

void qv__end_what_it_owns(qv_world *w, uint32_t slot);

#endif
