#include "shapes/shape.h"

#include <pthread.h>

typedef struct shape_run {
    void (*shape)(qv_world *w, long *tally);
    qv_world *world;
    long tally;
} shape_run;

static void *run_shape(void *argument) {
    shape_run *run = argument;
    run->shape(run->world, &run->tally);
    return NULL;
}

long run_on_small_stack(void (*shape)(qv_world *, long *)) {
    shape_run run = {shape, open_world(), 0};
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    assert_int_equal(pthread_attr_setstacksize(&attributes, 256 << 10), 0);
    assert_int_equal(pthread_create(&thread, &attributes, run_shape, &run), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    close_world(run.world);
    return run.tally;
}
