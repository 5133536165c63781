/* What the agenda holds: tasks, which are notices to deliver or requests to carry out, and the
 * marks of open reactions. */
#ifndef QV_REACT_TASK_H
#define QV_REACT_TASK_H

#include <quiver/observer.h>

#include "base/list.h"

typedef struct task task;
typedef struct reaction reaction;
typedef struct subject subject;
typedef struct observer observer;
typedef struct trigger trigger;

/* Called whenever the task is on top of the agenda, until the task takes itself off. */
typedef void step_fn(qv_world *w, task *t);

typedef struct step {
    list link;
    step_fn *run; /* NULL for a reaction */
    reaction *cause;
} step;

/* It sits on the agenda under what its observer asked for, and closes when that has finished.
 * A reaction that asks for nothing is never opened. */
struct reaction {
    step step;
    observer *observer;
    subject *subject;
    qv_entity entity;
    reaction *older;    /* the previous open reaction on this entity's slot */
    uint32_t on_entity; /* how many are open on the entity, counting this */
    uint32_t depth;     /* the number of its causes */

    /* Worked out by the guard, and only when many reactions are open. */
    reaction *family;
    struct shortcut *shortcuts;
    uint32_t family_size; /* kept in the family's first reaction */
    uint32_t least_depth; /* of the reactions open on the entity, up to this one */
};

enum {
    TASK_OWNS_BEFORE = 1 << 0,
    TASK_OWNS_AFTER = 1 << 1,
    TASK_IN_HISTORY = 1 << 2,
    TASK_IN_LANE = 1 << 3,
    TASK_REMOVAL = 1 << 4,
    TASK_OPEN_EDIT = 1 << 5,
    TASK_AIMED = 1 << 6,
    TASK_STOPPED = 1 << 7,
    TASK_STAYS_PUT = 1 << 8, /* bubbling was stopped */
    TASK_ON_HEAP = 1 << 9,   /* set aside before its tree began */
    TASK_SEEN = 1 << 10,     /* by a witness, when it was stored */

    TASK_OWNS_VALUES = TASK_OWNS_BEFORE | TASK_OWNS_AFTER,
};

/* An observer hears of one entity or any, and of one type or any. */
enum { MOST_LISTS = 4 };

struct task {
    step step;
    qv_notice notice; /* its values follow the task in memory */
    subject *subject;
    uint64_t born;          /* triggers added after this time do not hear it */
    uint64_t reason, entry; /* for a witness: its cause, and its notice */
    uint32_t size;          /* of its arena block, or 0 */
    uint16_t flags;
    uint8_t phase;

    uint8_t cursor_count;
    trigger *cursors[MOST_LISTS];
    observer *last_heard_by;

    list in_history, in_lane;

    union {
        struct {
            task *next_due, *next_edit;
            const task *set_off_by; /* the write whose hook made this one */
            chain *ties;            /* made while it waited */
        } write;
        struct {
            list *held;       /* writes of this component asked for meanwhile */
            reaction *holder; /* who asked for the first of them */
        } removal;
        struct {
            const qv_type *const *aimed;
            struct route *route;
            struct culprit *sender; /* of a settled one */
        } event;
        struct {
            uint32_t rank, filter;
            uint32_t resume_at; /* the slot of the parent whose teardown led here */
        } teardown;
        struct {
            void (*run)(qv_world *w, void *value, void *user);
            void *user;
        } patch;
        trigger *only; /* a notice for one observer */
    } as;
};

#define TASK_SIZE ((sizeof(task) + _Alignof(max_align_t) - 1) & ~(_Alignof(max_align_t) - 1))

static inline task *qv__task_of(list *link) { return (task *)(void *)link; }

#endif
