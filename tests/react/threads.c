#include <pthread.h>

#include "react/game.h"

OBSERVER(take_hit) { qv_edit(w, n->entity, Health)->n -= qv_payload(n, Hit)->n; }

typedef struct {
    int n;
} Fresh;
static QV_COMPONENT(Fresh);

static void *play_alone(void *result) {
    qv_world *w = qv_world_create(NULL);
    qv_entity e = qv_spawn_with(w, qv_value_of(Fresh), qv_value_of(Health));
    qv_observe(w, .on = {qv_on_event(Hit)}, .run = take_hit);
    for (int i = 0; i < 1000; i++) qv_emit(w, e, Hit, {1});
    *(int *)result = qv_get(w, e, Health)->n;
    qv_world_destroy(w);
    return NULL;
}

TEST(two_worlds_on_two_threads_share_their_type_declarations) {
    pthread_t threads[2];
    int results[2];
    for (int i = 0; i < 2; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, play_alone, &results[i]), 0);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    assert_true(results[0] == -1000 && results[1] == -1000);
}
