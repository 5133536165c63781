/* The input is a program of API calls. Every callback of every kind goes on running it, so any call
 * can come from anywhere, with any limit about to trip and any allocation about to fail. */
#ifndef QV_TESTS_FUZZ_PROGRAM_H
#define QV_TESTS_FUZZ_PROGRAM_H

#include "fuzz/fuzz.h"

enum { SLOTS = 4 };

typedef struct {
    int n;
} Plain;
typedef struct {
    int *n;
} Owning, Letter;
typedef int Mode, Submode, Total;

QV_EXTERN(Plain);
QV_EXTERN(Owning);
QV_EXTERN(Letter);
QV_EXTERN(Mode);
QV_EXTERN(Submode);
QV_EXTERN(Total);

/* Handles are kept after they go stale, and used all the same. */
extern struct program {
    const uint8_t *next, *end;
    qv_world *world;
    int depth;
    qv_entity entities[SLOTS];
    qv_observer observers[SLOTS];
    qv_cleanup cleanups[SLOTS];
    qv_signal signals[SLOTS];
    qv_effect effects[SLOTS];
    qv_list list;
    qv_binding binding;
    qv_timer timers[SLOTS];
    qv_tick tick;
    qv_system system;
    qv_task task;
    qv_chart *chart;
} p;

/* The next byte of the program, below `bound`. */
unsigned pick(unsigned bound);
#define PICK(array) (array)[pick(sizeof(array) / sizeof(array)[0])]

/* Runs a few calls, as a callback's body. */
void act(void);

/* A `user` pointer that a sanitizer will miss unless it is released exactly once. */
void *token(void);
void release_token(qv_world *w, void *user);
void use_token(const void *user);

qv_entity any_entity(void);
qv_owner any_owner(void);
const qv_type *any_component(void);
const qv_type *any_event(void);

/* Good until the next call. */
const void *any_value(const qv_type *type);
void read_value(const qv_type *type, const void *value);

/* Each makes one call that can change the world. */
void call_store(qv_world *w);
void call_observers(qv_world *w);
void call_signals(qv_world *w);
void call_time(qv_world *w);

#endif
