/* Undo and redo.
 *
 *     qv_undo_stack edits = qv_undo_stack_create(w, .limit = 50);
 *     qv_undo_step(w, edits, .run = delete_selection);
 *     qv_undo(w, edits);
 *
 * An undo brings back values, states, links, the order of siblings, and entities under their old
 * ids, and takes back changes to clocks and to timers with no callback. No rule runs for it. Hooks,
 * mirrors and effects hear the net difference, as after a load. Loads, changes of type and
 * compactions empty every stack. docs/undo.md has the rules. */
#ifndef QUIVER_UNDO_H
#define QUIVER_UNDO_H

#include <quiver/owner.h>
#include <quiver/trial.h>

QV_BEGIN_DECLS_

typedef struct qv_undo_stack {
    uint64_t id;
} qv_undo_stack;

typedef struct qv_undo_stack_desc {
    /* It covers only these components and relations, and the entities that have one. The list ends
     * with NULL, as QV_TYPES makes it, and is copied. NULL covers all that are not transient. */
    const qv_type *const *types;
    qv_entity top;  /* it covers only this entity and its descendants; QV_NONE covers all */
    uint32_t limit; /* how many steps can be undone: 100 */
    qv_owner owner;
    const char *site; /* QV_SITE; not copied */
} qv_undo_stack_desc;

/* qv_undo_stack_create(w), or with options. Gives a zero handle on failure. */
#define qv_undo_stack_create(...) QV_UNDO_STACK_CREATE_(__VA_ARGS__, )
#define QV_UNDO_STACK_CREATE_(w, ...)                                                              \
    qv_undo_stack_create_using(w, &(qv_undo_stack_desc){.site = QV_SITE(), __VA_ARGS__})
QV_API qv_undo_stack qv_undo_stack_create_using(qv_world *world, const qv_undo_stack_desc *desc);
QV_API qv_status qv_undo_stack_cancel(qv_world *world, qv_undo_stack stack);

/* As qv_try. What is kept becomes a step, or with `.merge` a part of the latest step, and nothing
 * is left to redo. In a trial or a block it is queued, and so needs `.done`. */
#define qv_undo_step(w, stack, ...) qv_undo_step_using(w, stack, QV_TRIAL_DESC_(__VA_ARGS__))
QV_API qv_status qv_undo_step_using(qv_world *world, qv_undo_stack stack,
                                    const qv_trial_desc *desc);

/* qv_undo(w, stack), or with `.outcome`, `.done`, `.user` and `.release`. Each gives QV_ABSENT if
 * there is no step, and changes nothing if it fails. Where a step could not run at once, each is
 * queued, and gives QV_QUEUED. */
#define qv_undo(w, ...) QV_UNDO_CALL_(qv_undo_using, w, __VA_ARGS__, )
#define qv_redo(w, ...) QV_UNDO_CALL_(qv_redo_using, w, __VA_ARGS__, )
#define qv_undo_clear(w, ...) QV_UNDO_CALL_(qv_undo_clear_using, w, __VA_ARGS__, )
#define QV_UNDO_CALL_(call, w, stack, ...)                                                         \
    call(w, stack, &(qv_trial_desc){.site = QV_SITE(), __VA_ARGS__})
QV_API qv_status qv_undo_using(qv_world *world, qv_undo_stack stack, const qv_trial_desc *desc);
QV_API qv_status qv_redo_using(qv_world *world, qv_undo_stack stack, const qv_trial_desc *desc);

/* Forgets every step, both to undo and to redo. It is queued as they are. */
QV_API qv_status qv_undo_clear_using(qv_world *world, qv_undo_stack stack,
                                     const qv_trial_desc *desc);

/* How many steps there are; 0 for a stale handle. Effects and computeds track these. */
QV_API size_t qv_undo_count(qv_world *world, qv_undo_stack stack);
QV_API size_t qv_redo_count(qv_world *world, qv_undo_stack stack);

QV_END_DECLS_

#endif
