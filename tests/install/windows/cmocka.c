/* What the tests use of cmocka 1.1, which Debian does not build for Windows. It prints TAP. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static jmp_buf on_failure;
static const char *wanted = "*", *unwanted = "";

void cmocka_set_test_filter(const char *pattern) { wanted = pattern; }
void cmocka_set_skip_filter(const char *pattern) { unwanted = pattern; }

#define PRINT(format)                                                                              \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    vprintf(format, arguments);                                                                    \
    va_end(arguments)

void print_message(const char *format, ...) { PRINT(format); }
void print_error(const char *format, ...) { PRINT(format); }

void _fail(const char *file, int line) {
    printf("# at %s:%d\n", file, line);
    longjmp(on_failure, 1);
}

static void require(bool holds, const char *file, int line, const char *format, ...) {
    if (holds) return;
    PRINT(format);
    _fail(file, line);
}

typedef LargestIntegralType number;

void _assert_true(number result, const char *expression, const char *file, int line) {
    require(result, file, line, "# %s\n", expression);
}

void _assert_int_equal(number a, number b, const char *file, int line) {
    require(a == b, file, line, "# %lld != %lld\n", a, b);
}

void _assert_int_not_equal(number a, number b, const char *file, int line) {
    require(a != b, file, line, "# both are %lld\n", a);
}

void _assert_in_range(number value, number least, number most, const char *file, int line) {
    require(least <= value && value <= most, file, line, "# %llu is not from %llu to %llu\n", value,
            least, most);
}

void _assert_string_equal(const char *a, const char *b, const char *file, int line) {
    require(strcmp(a, b) == 0, file, line, "# \"%s\" != \"%s\"\n", a, b);
}

void _assert_string_not_equal(const char *a, const char *b, const char *file, int line) {
    require(strcmp(a, b) != 0, file, line, "# both are \"%s\"\n", a);
}

void _assert_memory_equal(const void *a, const void *b, size_t size, const char *file, int line) {
    require(memcmp(a, b, size) == 0, file, line, "# the bytes differ\n");
}

static bool matches(const char *name, const char *pattern) {
    if (*pattern == '*') return matches(name, pattern + 1) || (*name && matches(name + 1, pattern));
    return *name == *pattern && (!*name || matches(name + 1, pattern + 1));
}

static bool fixture_passes(CMFixtureFunction fixture, void **state) {
    if (setjmp(on_failure)) return false;
    return !fixture || fixture(state) == 0;
}

static bool body_passes(CMUnitTestFunction body, void **state) {
    if (setjmp(on_failure)) return false;
    body(state);
    return true;
}

int _cmocka_run_group_tests(const char *group, const struct CMUnitTest *tests, size_t count,
                            CMFixtureFunction set_up_group, CMFixtureFunction end_group) {
    int ran = 0, failed = 0;
    for (const struct CMUnitTest *t = tests; t < tests + count; t++) {
        if (!matches(t->name, wanted) || matches(t->name, unwanted)) continue;
        void *state = t->initial_state;
        bool passed = fixture_passes(t->setup_func, &state) && body_passes(t->test_func, &state);
        passed &= fixture_passes(t->teardown_func, &state);
        failed += !passed;
        printf("%s %d - %s\n", passed ? "ok" : "not ok", ++ran, t->name);
        fflush(stdout);
    }
    printf("1..%d\n", ran);
    return failed;
}
