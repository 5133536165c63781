#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/test.h"

enum { MOST_TESTS = 1024 };

static struct CMUnitTest tests[MOST_TESTS];
static size_t test_count;

static int start_with_empty_log(void **state) {
    take_log();
    return 0;
}

void (*after_test)(void);

static int finish_test(void **state) {
    if (after_test) after_test();
    after_test = NULL;
    return 0;
}

/* LEFT_OUT lists the tests that a platform cannot run, each with a space on both sides. */
static bool is_left_out(const char *name) {
    char word[256];
    snprintf(word, sizeof word, " %s ", name);
    const char *names = getenv("LEFT_OUT");
    return names && strstr(names, word);
}

void register_test(const char *name, CMUnitTestFunction run) {
    if (is_left_out(name)) {
        printf("# left out: %s\n", name);
        return;
    }
    if (test_count == MOST_TESTS) abort();
    tests[test_count++] = (struct CMUnitTest){.name = name,
                                              .test_func = run,
                                              .setup_func = start_with_empty_log,
                                              .teardown_func = finish_test};
}

int main(void) {
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
    if (getenv("TESTS")) cmocka_set_test_filter(getenv("TESTS"));
    if (getenv("OTHER_THAN")) cmocka_set_skip_filter(getenv("OTHER_THAN"));
    return _cmocka_run_group_tests("quiver", tests, test_count, NULL, NULL) != 0;
}
