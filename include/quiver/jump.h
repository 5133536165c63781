/* A state machine as one function with labels. This header is C99, and needs no library.
 *
 *     enum { WALK, EAT, STATE_COUNT };
 *     typedef struct { qv_place at; int hunger; } Cow;
 *
 *     static void think(Cow *cow) {
 *         QV_DISPATCH(cow->at) {
 *         QV_DEFAULT_LABEL(WALK);
 *             if (++cow->hunger < 9) return;
 *             QV_GOTO(EAT);
 *         QV_LABEL(EAT);
 *             if (--cow->hunger == 0) QV_GOTO(WALK);
 *         }
 *     }
 *
 * Each run starts at the machine's label. QV_GOTO names the label for the next run and returns at
 * once. A plain return stays. With neither, the run falls through and the machine moves on to the
 * next label. States are numbered from 0 to 255, and one with no label goes to the default. */
#ifndef QUIVER_JUMP_H
#define QUIVER_JUMP_H

#include <stddef.h>

/* Starts zeroed. */
typedef struct qv_place {
    unsigned char state;
    unsigned char mark; /* the frame in which it was last handled; no frame is 0 */
} qv_place;

#define QV_DISPATCH(place)                                                                         \
    qv_place *const qv_place_ = &(place);                                                          \
    switch (qv_state_of_(qv_place_))                                                               \
    case -1:

static inline int qv_state_of_(const qv_place *place) { return place->state; }

/* The `if`, and the case above, keep compilers from warning of a fall through that is meant. */
#define QV_LABEL(label)                                                                            \
    if (0) {                                                                                       \
    case label:;                                                                                   \
    }                                                                                              \
    qv_place_->state = (label)

#define QV_DEFAULT_LABEL(label)                                                                    \
    if (0) {                                                                                       \
    default:;                                                                                      \
    }                                                                                              \
    qv_place_->state = (label)

#define QV_GOTO(label)                                                                             \
    do {                                                                                           \
        qv_place_->state = (label);                                                                \
        return;                                                                                    \
    } while (0)

/* Calls handler(&array[i]) once for each element: first those in state 0, then those in state 1,
 * and so on, with invalid states in the last pass. `field` names the element's qv_place. `frame` is
 * an unsigned char that goes with the array and starts at 0. When it wraps, the marks are cleared.
 * Zero the mark of an element that comes from elsewhere, or that has missed frames. */
#define QV_RUN_BY_STATE(array, count, field, frame, state_count, handler)                          \
    do {                                                                                           \
        if (++(frame) == 0) {                                                                      \
            for (size_t qv_i_ = 0; qv_i_ < (count); qv_i_++) (array)[qv_i_].field.mark = 0;        \
            (frame) = 1;                                                                           \
        }                                                                                          \
        for (int qv_pass_ = 0; qv_pass_ < (state_count); qv_pass_++) {                             \
            for (size_t qv_i_ = 0; qv_i_ < (count); qv_i_++) {                                     \
                if (qv_claim_(&(array)[qv_i_].field, qv_pass_, state_count, frame))                \
                    handler(&(array)[qv_i_]);                                                      \
            }                                                                                      \
        }                                                                                          \
    } while (0)

static inline int qv_claim_(qv_place *place, int pass, int state_count, unsigned char frame) {
    if ((place->state != pass && pass != state_count - 1) || place->mark == frame) return 0;
    place->mark = frame;
    return 1;
}

/* Defines `name` as an update_many that runs the handler on a crowd of T, whose chart lists the
 * states in the order of their numbers. Only this needs <quiver/crowd.h> and the library. */
#define QV_CROWD_HANDLER(name, T, field, handler)                                                  \
    void name(const qv_members *members, void *user) {                                             \
        T *all = (T *)members->data;                                                               \
        const int state = members->state;                                                          \
        (void)user;                                                                                \
        for (size_t i = 0; i < members->count; i++) {                                              \
            all[i].field.state = (unsigned char)state;                                             \
            handler(&all[i]);                                                                      \
            int next = all[i].field.state;                                                         \
            if (next != state) qv_members_jump(members, i, next);                                  \
        }                                                                                          \
    }                                                                                              \
    struct qv_members

#endif
