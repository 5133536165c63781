/* The clocks that a program makes, besides the main one. A clock's id is the same in every run, so
 * saves and input name it by that: it is a hash of the clock's name, or else a serial number. */
#ifndef QV_LOOP_OTHER_CLOCKS_H
#define QV_LOOP_OTHER_CLOCKS_H

#include "loop/clock_tree.h"

#define LARGEST_SCALE 1e6
#define NAMED_CLOCK (UINT64_C(1) << 52)

uint64_t qv__id_of_clock_name(const char *name);

/* Whether a new clock may follow this one. */
bool qv__has_room_to_follow(const loop_clock *above);

/* All are for use inside a call. The first asks the gate, and the second takes the id as given. */
qv_status qv__create_clock(event_loop *l, const qv_clock_desc *desc, uint64_t *id);
qv_status qv__add_clock(event_loop *l, const qv_clock_desc *desc, uint64_t id);

/* It goes on unseen, at the pace of the clock that it follows, for as long as it has entries. */
void qv__end_clock(event_loop *l, loop_clock *c);
void qv__close_clocks(event_loop *l);

void qv__scale_clock(event_loop *l, loop_clock *c, double scale);

/* For a prefab's copy, which has just been made: has it show this time. It is a whole call. */
qv_status qv__set_clock_time(qv_world *w, qv_clock handle, qv_time time);

/* The clock that the tie is part of, or NULL. */
loop_clock *qv__tied_clock(const tie *t);

#endif
