/* Linking and unlinking as the rules see them. A link is to these files what a component is to
 * write.c and removal.c: it has a queue of its own in the history, and while it is being unlinked,
 * writes of it are held. If the relation is exclusive, so are all of its source's.
 *
 * The running callback reads its own waiting writes. The stored links that they will end are marked
 * as hidden, and the links that they will make are *proposed*, in a link set of their own. */
#ifndef QV_WORLD_LINKS_H
#define QV_WORLD_LINKS_H

#include <quiver/link.h>

#include "executor/task_stack.h"
#include "store/links.h"
#include "world/world.h"

/* It holds up no teardown by itself, as it belongs to two entities. */
static inline uint64_t qv__link_queue(const type_record *r, uint32_t number) {
    return qv__component_queue(r, number) | WAITING_QUEUE;
}

/* NULL unless the link is being unlinked. The number may be 0. */
static inline task *qv__unlink_under_way(const qv_world *w, const type_record *r, uint32_t number) {
    task *oldest = number ? qv__oldest_in(w, qv__link_queue(r, number)) : NULL;
    return oldest && oldest->flags & TASK_REMOVAL ? oldest : NULL;
}

/* The stored link that a write of these two would change or replace, or 0. */
static ALWAYS_INLINE uint32_t qv__link_in_the_way(const type_record *r, uint32_t source,
                                                  uint32_t target) {
    const link_set *set = &r->relation->links;
    return r->type->exclusive ? qv__link_list(set, AT_SOURCE, source)->first
                              : qv__find_link(set, source, target);
}

/* What ends with the link, or NULL. */
static inline chain **qv__link_ties(const type_record *r, uint32_t number) {
    return TABLE_FIND(&qv__world_type(r)->ties, chain *, number);
}

/* link_reads.c */

/* The waiting write that makes the link as the caller sees it, or NULL. */
task *qv__proposal(const type_record *r, uint32_t source, uint32_t target);

/* Room to show a waiting link. An unlink needs none. */
bool qv__reserve_proposal(qv_world *w, type_record *r, uint32_t source, uint32_t target);

/* Shows a waiting write to the running callback; and, when that returns, stops showing it. */
void qv__show_link_write(qv_world *w, task *t);
void qv__stop_showing_link_write(qv_world *w, task *t);

/* What qv_linked gives for two that are alive. No read is noted, here or in the listing. */
const void *qv__visible_link(const type_record *r, uint32_t source, uint32_t target);
qv_links qv__list_links(qv_world *w, type_record *r, link_end end, qv_entity e);

/* link_cycles.c: gives QV_CYCLE if the target leads to the source, by the links that the caller
 * sees or else by those that are stored. */
qv_status qv__seek_cycle(qv_world *w, type_record *r, qv_entity source, qv_entity target,
                         bool as_seen);

/* link.c */

/* For a relation that despawns sources: what a new link needs, so that its target can end with no
 * memory. Otherwise it does nothing. On failure, `*despawn` is NULL. */
qv_status qv__prepare_despawn(qv_world *w, const type_record *r, qv_entity source, tie **despawn);

/* The store's reserve and add, with that tie, which may be NULL. */
qv_status qv__reserve_link(qv_world *w, type_record *r, uint32_t source, uint32_t target);
uint32_t qv__add_link(qv_world *w, type_record *r, uint32_t source, uint32_t target, void *value,
                      tie *despawn);

/* Has a notice that has its listeners join its link's queue, and queues it. */
void qv__post_link_notice(qv_world *w, task *t);

/* Finds what ends with a QV_OWNER_LINK. */
qv_status qv__find_link_ties(qv_world *w, const qv_owner *owner, chain ***ties);

/* unlink.c */

/* Queues a write with this step, or holds it behind an unlink, which may be NULL. */
void qv__link_write_wait(qv_world *w, task *t, step_fn *step, task *unlink);

/* From the step of a link that is to replace this one: unlinks that, and holds the task meanwhile.
 */
qv_status qv__unlink_before(qv_world *w, task *t, uint32_t number);

/* Before the despawn tie of the link with this number is added or taken away. */
bool qv__log_despawn_tie(qv_world *w, const type_record *r, uint32_t number);

/* Ends a link and what it owns, and tells no observer. It stays if the change log is full. */
void qv__destroy_link(qv_world *w, type_record *r, uint32_t number);

/* For a closing world. */
void qv__end_link_ties(qv_world *w);
void qv__destroy_links(qv_world *w);

/* The steps of a teardown. Each of the first two gives true if the step must return, and be taken
 * again. The first lets the notices about the entity's links finish, and `as.teardown.links` must
 * start as zero. The second unlinks them all; if it leaves the task TASK_REMOVAL, then the task is
 * telling of an unlink, and the third must follow. */
bool qv__gives_way_to_links(qv_world *w, task *t);
bool qv__unlink_entity(qv_world *w, task *t);
void qv__resume_teardown(qv_world *w, task *t);

#endif
