#include "fuzz/fuzz.h"

#include <stdlib.h>
#include <unistd.h>

static char path[] = "/tmp/quiver-fuzz-XXXXXX";

static void remove_file(void) { unlink(path); }

const char *file_of(const uint8_t *bytes, size_t size) {
    static bool made;
    if (!made) {
        close(mkstemp(path));
        made = atexit(remove_file) == 0;
    }
    FILE *file = fopen(path, "w");
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    fclose(file);
    return path;
}

void discard_world(qv_world *w) {
    qv_world_destroy(w);
    assert_int_equal(memory.live, 0);
}

/* The shared helpers define tests too, which no target runs. */
void register_test(const char *name, CMUnitTestFunction run) {}

/* So that a failed assertion says what it was, and libFuzzer keeps the input. */
__attribute__((constructor)) static void abort_on_failure(void) {
    setenv("CMOCKA_TEST_ABORT", "1", 1);
}
