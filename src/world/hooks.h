/* Hooks are users' functions that run inside a write of their type. They run one at a time: a write
 * that a hook makes joins a queue, and its hooks run when that one returns. */
#ifndef QV_WORLD_HOOKS_H
#define QV_WORLD_HOOKS_H

#include "base/owner_link.h"
#include "world/world.h"

typedef enum hook_kind {
    HOOK_ADD,
    HOOK_REPLACE,
    HOOK_INSERT,
    HOOK_DESPAWN,
    HOOK_REMOVE,
    HOOK_KINDS
} hook_kind;

/* The hooks that one qv_hook added. */
extern const char *const qv__hook_names[HOOK_KINDS];

typedef struct hook_set {
    slab_item item;
    list link;
    uint64_t order;
    qv_hook_fn *run[HOOK_KINDS]; /* all NULL once it has ended */
    void *user;
    const char *site;
    qv_release_fn *release;
    type_record *record;
    tie tie; /* once it has ended, its link is in the world's `ended_hooks` */
} hook_set;

static inline bool qv__has_hooks(const qv_world *w) { return w->hook_sets.used; }

/* hook_registration.c */
void qv__free_ended_hooks(qv_world *w);
void qv__end_hooks(qv_world *w);

/* The write, of a hooked type, has been stored. Its task must last until its hooks have run. */
static inline void qv__hooks_fall_due(qv_world *w, task *write) {
    write->as.write.next_due = NULL;
    write->as.write.set_off_by = w->hooking;
    *w->due_end = write;
    w->due_end = &write->as.write.next_due;
}

void qv__drain_hooks(qv_world *w);

/* Inside a hook this does nothing, as the outer call will get to them. */
static inline void qv__run_due_hooks(qv_world *w) {
    if (w->due && !w->hooking) qv__drain_hooks(w);
}

/* Runs one set's hook on a stored value. The set may not be freed until qv__drain_hooks is called.
 */
void qv__run_stored_hook(qv_world *w, const hook_set *set, hook_kind kind, qv_entity e,
                         bool despawning);

/* Runs the type's hooks of one kind on a stored value, and those that they set off. */
void qv__run_stored_hooks(qv_world *w, type_record *r, hook_kind kind, qv_entity e,
                          bool despawning);

/* The same on any value. */
void qv__run_hooks_on(qv_world *w, type_record *r, hook_kind kind, qv_entity e, const void *value,
                      bool despawning);

#endif
