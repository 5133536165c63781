#include "support/world.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

test_memory memory;

static char errors[1 << 16];
static size_t errors_length;

void *test_resize(void *block, size_t size, void *user) {
    if (size == 0) {
        memory.live--;
        free(block);
        return NULL;
    }
    memory.requests++;
    bool past = memory.keep_failing && memory.requests > memory.fail_at;
    if (memory.fail_at && (memory.requests == memory.fail_at || past)) return NULL;
    if (!block) memory.live++;
    return realloc(block, size);
}

void record_error(qv_world *w, qv_status status, const char *message, void *user) {
    if (errors_length + strlen(message) + 2 > sizeof errors) return;
    errors_length += (size_t)sprintf(errors + errors_length, "%s\n", message);
}

const char *take_errors(void) {
    errors[errors_length] = '\0';
    errors_length = 0;
    return errors;
}

qv_world *open_world_with(qv_world_desc desc) {
    memory = (test_memory){0};
    take_errors();
    desc.resize = test_resize;
    desc.on_error = record_error;
    qv_world *w = qv_world_create(&desc);
    assert_non_null(w);
    return w;
}

qv_world *open_world(void) { return open_world_with((qv_world_desc){0}); }

void close_world(qv_world *w) {
    qv_world_destroy(w);
    assert_string_equal(take_errors(), "");
    assert_int_equal(memory.live, 0);
}

void assert_contains(const char *text, const char *part, const char *file, int line) {
    if (!strstr(text, part)) _assert_string_equal(text, part, file, line);
}

void say(qv_world *w, const qv_notice *n, void *user) { note("%s", (const char *)user); }

void say_released(qv_world *w, void *user) { note("released:%s", (const char *)user); }

qv_entity spawn_named(qv_world *w, const char *name) {
    return qv_spawn_with(w, qv_value_of(qv_name, {name}));
}
