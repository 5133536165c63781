/* One running chart, which its user owns and updates. It needs no world.
 *
 * After each event and each change, a machine runs to completion. It follows the transitions that
 * need no event, up to 1,000, and handles the events that were raised or are no longer deferred.
 *
 * A call on a machine from one of its own callbacks is queued, gives QV_OK, and runs when that
 * stage of the update (or that change, or that event) is over. Past 100 in a row they are dropped,
 * and the outer call gives QV_LOOP. Naming a state that does not exist is reported, gives
 * QV_MISUSE and does nothing else. A NULL machine gives QV_STALE, and reads as a disabled one. */
#ifndef QUIVER_MACHINE_H
#define QUIVER_MACHINE_H

#include <quiver/chart.h>

QV_BEGIN_DECLS_

/* The most for `.history`. */
#define QV_MAX_HISTORY 255

/* Hears the name of a state whose update is about to run, or has just run. */
typedef void qv_profile_fn(const char *state, void *user);

/* The options that machines and crowds share. */
#define QV_MACHINE_OPTIONS_                                                                        \
    qv_chart *chart;                                                                               \
    qv_world *world;      /* gives the allocator and error handler; makes each call a batch */     \
    const void *shared;   /* what all may read and none may write; not copied */                   \
    uint32_t every;       /* run on every Nth update only, with their times added up */            \
    bool disabled;        /* start with no state active */                                         \
    bool enable_resumes;  /* enabling enters the last state, not the default */                    \
    bool enable_restarts; /* enabling an enabled machine disables it first */                      \
    bool timed;           /* count each state's updates and their time */                          \
    qv_profile_fn *begin; /* for an outside profiler */                                            \
    qv_profile_fn *end;                                                                            \
    void *user;            /* for `begin`, `end` and `release` */                                  \
    qv_release_fn *release /* called once, last of all, even if creating fails */

typedef struct qv_machine_desc {
    QV_MACHINE_OPTIONS_;
    void *data;       /* handed to callbacks; not copied, so machines can share it */
    uint32_t history; /* entries kept, the oldest being dropped: 16 */
    const char *site; /* QV_SITE; not copied */

    /* With a world and a rate, up to 1000, it keeps the clock's time and updates itself: when a
     * delay ends, and that often in each second while it has anything to run or to poll. */
    double rate;
    qv_clock clock;
} qv_machine_desc;

/* qv_machine_create(door, .data = &d) runs every state's create, then enables the machine. Gives
 * NULL, having reported why, on failure. Destroy it before its world, if it has one. */
#define qv_machine_create(...)                                                                     \
    qv_machine_create_using(&(qv_machine_desc){.site = QV_SITE(), .chart = __VA_ARGS__})
QV_API qv_machine *qv_machine_create_using(const qv_machine_desc *desc);

/* Exits, runs every state's destroy and frees the machine. A crowd's member leaves its crowd.
 * From a callback this waits its turn, is never dropped, and later calls do nothing. */
QV_API qv_status qv_machine_destroy(qv_machine *machine);

/* Takes a pending jump, follows transitions, runs the active states from the outside in, and
 * follows transitions again. Following stops after eight moves; if a ninth would pass, that is
 * counted, is reported the first time, and gives QV_LOOP. `dt` is seconds, from 0 to a year, and
 * is rounded up to whole microseconds. */
QV_API qv_status qv_machine_update(qv_machine *machine, double dt);

/* qv_machine_send(m, Push, {.force = 2}) takes the first transition on that event that passes in
 * each region, and then resumes the routines that still wait for it. If none passes, a body that
 * has yet to run first runs up to its first wait. A paused or disabled machine ignores it. */
#define qv_machine_send(m, ...) qv_machine_send_at_(m, QV_TYPED_(__VA_ARGS__, ), QV_HERE_)
QV_API qv_status qv_machine_send_value(qv_machine *machine, const qv_type *event,
                                       const void *payload);
QV_API qv_status qv_machine_send_at_(qv_machine *machine, const qv_type *event, const void *payload,
                                     const char *site);

/* The same, but from the machine's own exit, action or enter it is handled before any call that is
 * queued. Past 1,000 in a row they are dropped, and the outer call gives QV_LOOP. */
#define qv_machine_raise(m, ...) qv_machine_raise_at_(m, QV_TYPED_(__VA_ARGS__, ), QV_HERE_)
QV_API qv_status qv_machine_raise_value(qv_machine *machine, const qv_type *event,
                                        const void *payload);
QV_API qv_status qv_machine_raise_at_(qv_machine *machine, const qv_type *event,
                                      const void *payload, const char *site);

/* Exits, records the previous state, pushes history, enters and tells `changed`, even if it is the
 * same state. Other regions stay as they are. It works on a paused machine, and enables a disabled
 * one. */
QV_API qv_status qv_machine_change(qv_machine *machine, const char *state);

/* A change to the current state. A disabled machine ignores it. */
QV_API qv_status qv_machine_restart(qv_machine *machine);

/* A change; but to the current state, just an exit and an enter. */
QV_API qv_status qv_machine_force(qv_machine *machine, const char *state);

/* A change at the start of the next update, unless another comes first. The last jump wins.
 * Each region has its own. A disabled machine ignores it. */
QV_API qv_status qv_machine_jump(qv_machine *machine, const char *state);

/* Pops the history and changes to the entry below, without pushing; nothing if there is none.
 * An entry holds every region's state. A crowd needs a `.history` for this. */
QV_API qv_status qv_machine_back(qv_machine *machine);

/* Forgets all but the current state. */
QV_API qv_status qv_machine_clear_history(qv_machine *machine);

/* While paused, time stands still and an update only stores its frame time. */
QV_API qv_status qv_machine_pause(qv_machine *machine);
QV_API qv_status qv_machine_resume(qv_machine *machine);

/* Enabling enters the default state, and pushes it on the history unless it is on top. Disabling
 * exits, and keeps the history. Neither tells `changed`. */
QV_API qv_status qv_machine_enable(qv_machine *machine);
QV_API qv_status qv_machine_disable(qv_machine *machine);

/* The innermost active state, and the one before it: NULL, or QV_NO_STATE, if there is none. With
 * regions, it is that of the region whose callback is running, or else of the first. A state is
 * active from the start of its enter to the end of its exit. The names last as long as the chart.
 *
 * In a world, effects and computeds track these reads, and those of `in`, `active` and `paused`. */
QV_API const char *qv_machine_current(const qv_machine *machine);
QV_API const char *qv_machine_previous(const qv_machine *machine);
QV_API int qv_machine_state(const qv_machine *machine);

/* Whether the state is active, in any region. */
QV_API bool qv_machine_in(const qv_machine *machine, const char *state);

/* The innermost active state of each region in turn, from 0; NULL past the last. */
QV_API const char *qv_machine_active(const qv_machine *machine, size_t region);

/* Running means enabled, unless it is in a final state with no parent, or the active states' bodies
 * have all ended and none has an update. In the second case it still follows transitions. */
QV_API bool qv_machine_running(const qv_machine *machine);
QV_API bool qv_machine_paused(const qv_machine *machine);

/* Seconds in the current state, and the latest frame time. */
QV_API double qv_machine_time(const qv_machine *machine);
QV_API double qv_machine_dt(const qv_machine *machine);

/* How often following has hit its cap. For a member this covers its whole crowd. */
QV_API uint64_t qv_machine_capped(const qv_machine *machine);

/* What it was made with. A crowd's member has its own data: see qv_crowd_desc. */
QV_API const qv_chart *qv_machine_chart(const qv_machine *machine);
QV_API qv_world *qv_machine_world(const qv_machine *machine);
QV_API void *qv_machine_data(const qv_machine *machine);
QV_API const void *qv_machine_shared(const qv_machine *machine);

/* The `data_size` bytes of the state or part whose callback is running, which start zeroed and
 * are aligned as malloc's blocks are. NULL elsewhere. Good until the callback returns. */
QV_API void *qv_machine_state_data(const qv_machine *machine);

/* The payload of the event being handled, or NULL if it is not a T. Good until the callback
 * returns. */
#define qv_machine_event(m, T) ((const T *)qv_machine_event_value(m, qv_type_of(T)))
QV_API const void *qv_machine_event_value(const qv_machine *machine, const qv_type *event);

/* The type of the event being handled, or NULL. */
QV_API const qv_type *qv_machine_event_type(const qv_machine *machine);

typedef struct qv_timing {
    uint64_t calls; /* one for each machine updated */
    double seconds;
} qv_timing;

/* Zeros unless the machine is `.timed`. */
QV_API qv_timing qv_machine_timing(const qv_machine *machine, const char *state);

/* For update_many: one member as a machine, good until the next such call. NULL past the end. */
QV_API qv_machine *qv_members_machine(const qv_members *members, size_t i);

/* For update_many: finds each member's component at once, with no handle to look up.
 *
 *     Position *at[QV_MAX_BATCH];
 *     qv_members_edit(members, Position, at);
 *     for (size_t i = 0; i < members->count; i++) if (at[i]) at[i]->x += members->dt;
 *
 * Each pointer is as qv_get or qv_try_edit gives, and so is NULL for a member that has no such
 * component or no entity. */
#define qv_members_get(members, T, out)                                                            \
    qv_members_get_values(members, qv_type_of(T), 1 ? (out) : (const T **)0)
#define qv_members_edit(members, T, out)                                                           \
    qv_members_edit_values(members, qv_type_of(T), 1 ? (out) : (T **)0)
QV_API qv_status qv_members_get_values(const qv_members *members, const qv_type *type, void *out);
QV_API qv_status qv_members_edit_values(const qv_members *members, const qv_type *type, void *out);

/* qv_machine_jump for one member, by the state's index. Both report a member or a state that is not
 * there; the inline one is faster, and gives no status. */
QV_API qv_status qv_members_jump_checked(const qv_members *members, size_t i, int state);
static inline void qv_members_jump(const qv_members *members, size_t i, int state) {
    if (i < members->count && state >= 0 && state < members->state_count_) {
        members->jumps_[i] = (uint8_t)(state + 1);
    } else {
        qv_members_jump_checked(members, i, state);
    }
}

QV_END_DECLS_

#endif
