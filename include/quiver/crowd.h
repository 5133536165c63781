/* A crowd runs one chart as many machines, and keeps the members of each state together in memory.
 *
 * Members that share no writable data behave exactly as single machines would. One with nothing to
 * update and no guard to poll sleeps, at no cost, until its time or its event comes. From the
 * crowd's callbacks, calls on any of its members are queued, as a machine's calls on itself are. */
#ifndef QUIVER_CROWD_H
#define QUIVER_CROWD_H

#include <quiver/machine.h>

QV_BEGIN_DECLS_

/* Past this, joining fails. */
#define QV_MAX_MEMBERS 16000000

typedef struct qv_crowd qv_crowd;

typedef struct qv_member {
    uint64_t id;
} qv_member;

typedef struct qv_crowd_desc {
    QV_MACHINE_OPTIONS_;

    /* Of each member's data, which the crowd holds and moves with memcpy: a pointer to it is good
     * until the callback returns, or outside one until the next call that changes the crowd. */
    size_t data_size;

    /* In place of that, a type with a field list that owns no memory, so that saves hold the data.
     * Without it or `.restored`, a world in which the crowd has members with data cannot be saved.
     */
    const qv_type *data_type;

    /* Entries kept for each member. With none, qv_machine_back is a mistake, and so is
     * qv_machine_previous except in the enter and changed callbacks of a move. */
    uint32_t history;

    /* The rest need a world. A crowd ends with its owner, and at the latest with its world. */
    qv_owner owner;
    const char *name; /* for qv_find_crowd; the chart's by default */

    /* An enum or integer declared with QV_STATE. Each member's entity is given the index of its
     * current state, for observers, signals and matchers. Setting it changes the member to that
     * state, and removing it disables the member, once the entity's transitions have run.
     * If the enum lists its constants, each state with no children must have one, and a constant
     * with a state's name must equal that state's index. For regions, see a state's `.shown_as`. */
    const qv_type *state;

    /* Hears, with `user`, of each member that a load or qv_crowd_restore makes. It must rebuild any
     * data that has no `.data_type`. */
    qv_state_fn *restored;

    /* With a rate, up to 1000, the crowd steps itself that often in each second of the clock, for
     * as long as any member needs it. Its members' times then count from the very moment of a move.
     */
    double rate;
    qv_clock clock;

    const char *site; /* QV_SITE; not copied */
} qv_crowd_desc;

/* qv_crowd_create(chart, .data_size = sizeof(Critter)) makes one with no members. Gives NULL,
 * having reported why, on failure. */
#define qv_crowd_create(...)                                                                       \
    qv_crowd_create_using(&(qv_crowd_desc){.site = QV_SITE(), .chart = __VA_ARGS__})
QV_API qv_crowd *qv_crowd_create_using(const qv_crowd_desc *desc);

/* Every member leaves. From one of the crowd's callbacks, that happens when the outer call ends.
 * NULL is ignored. */
QV_API void qv_crowd_destroy(qv_crowd *crowd);

/* Updates every member exactly once, as one batch. Not from the crowd's own callbacks. */
QV_API qv_status qv_crowd_step(qv_crowd *crowd, double dt);

/* Copies `data` (NULL for zeros), runs every state's create and enables the member; from one of
 * the crowd's callbacks, the last two wait until the outer call ends. Gives a zero handle, having
 * reported why, on failure. */
QV_API qv_member qv_crowd_join(qv_crowd *crowd, const void *data);

/* qv_machine_destroy of the member. Gives QV_STALE if it has left. */
QV_API qv_status qv_crowd_leave(qv_crowd *crowd, qv_member member);

/* The member as a machine, for every call in machine.h except update; NULL if it has left.
 * Use it at once: it is good until the next call of this, or the next change to another member.
 *
 *     qv_machine_send(qv_crowd_machine(crowd, member), Noise); */
QV_API qv_machine *qv_crowd_machine(qv_crowd *crowd, qv_member member);

/* NULL, or a zero handle, for a single machine. */
QV_API qv_crowd *qv_machine_crowd(const qv_machine *machine);
QV_API qv_member qv_machine_member(const qv_machine *machine);

/* Sends the event to every member. */
#define qv_crowd_send(crowd, ...) qv_crowd_send_at_(crowd, QV_TYPED_(__VA_ARGS__, ), QV_HERE_)
QV_API qv_status qv_crowd_send_value(qv_crowd *crowd, const qv_type *event, const void *payload);
QV_API qv_status qv_crowd_send_at_(qv_crowd *crowd, const qv_type *event, const void *payload,
                                   const char *site);

/* How many members are in the state or its descendants; with NULL, how many there are.
 * A name that is no state's is reported. For a region after the first, it looks at each member. */
QV_API size_t qv_crowd_count(const qv_crowd *crowd, const char *state);

/* Stores the entities of those members, but for disabled entities, in an order that repeats. It
 * stops at `capacity`, and gives how many it has stored. */
QV_API size_t qv_crowd_list(const qv_crowd *crowd, const char *state, qv_entity *found,
                            size_t capacity);

/* As for a machine. */
QV_API const qv_chart *qv_crowd_chart(const qv_crowd *crowd);
QV_API qv_timing qv_crowd_timing(const qv_crowd *crowd, const char *state);

/* Joins a member that belongs to the entity, which can have one in each crowd. It leaves after the
 * entity's other dying observers, and hears the events sent to it. (Every member of a crowd in a
 * world hears broadcasts.) While the entity is disabled, it stands still as if paused. Gives a zero
 * handle on failure, and qv_last_status says why: QV_GONE, which is not reported, if the entity is
 * gone or dying. */
QV_API qv_member qv_crowd_attach(qv_crowd *crowd, qv_entity entity, const void *data);

/* A zero handle, or QV_NONE, if there is none. */
QV_API qv_member qv_crowd_member_of(const qv_crowd *crowd, qv_entity entity);
QV_API qv_entity qv_machine_entity(const qv_machine *machine);

/* Sent to a member's entity for every move, where `.state` shows only the last of a batch. */
typedef struct qv_moved {
    const char *crowd; /* its name */
    int from, to;      /* QV_NO_STATE when it is enabled or disabled */
} qv_moved;
QV_API QV_EXTERN(qv_moved);

typedef struct qv_member_desc {
    qv_entity entity;
    const char *state; /* NULL for disabled */
    double seconds;    /* spent in it */
    bool paused;
    const void *data; /* NULL for zeros */
    const char *site; /* QV_SITE; not copied */

    /* The states of other regions, and then NULL. One that cannot be active too is passed over. */
    const char *const *regions;
} qv_member_desc;

/* qv_crowd_restore(crowd, orc, .state = "angry", .seconds = 2) attaches a member as it was saved.
 * It runs only `restored`, not even create, and writes nothing to the entity. States' data starts
 * zeroed, and bodies start afresh at the next step. Not from the crowd's own callbacks. */
#define qv_crowd_restore(crowd, ...)                                                               \
    qv_crowd_restore_using(crowd, &(qv_member_desc){.site = QV_SITE(), .entity = __VA_ARGS__})
QV_API qv_status qv_crowd_restore_using(qv_crowd *crowd, const qv_member_desc *desc);

/* A world's crowds, oldest first: NULL gives the first, and the last gives NULL. */
QV_API qv_crowd *qv_next_crowd(qv_world *world, const qv_crowd *after);

/* The oldest crowd of this name, or NULL. A name lasts as long as its crowd. */
QV_API qv_crowd *qv_find_crowd(qv_world *world, const char *name);
QV_API const char *qv_crowd_name(const qv_crowd *crowd);

QV_END_DECLS_

#endif
