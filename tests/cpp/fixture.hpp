// The C suites' support, for C++.
#ifndef QV_TESTS_CPP_FIXTURE_HPP
#define QV_TESTS_CPP_FIXTURE_HPP

#include <quiver/quiver.hpp>

extern "C" {
#include "support/world.h"
}

// A world whose end asserts that nothing leaked, and that no error went unchecked.
struct test_world : qv::world_ref {
    test_world() : world_ref(open_world()) {}
    test_world(const test_world &) = delete;
    ~test_world() { close_world(*this); }
};

// These take whatever converts to bool, with any commas in it.
#undef assert_true
#undef assert_false
#define assert_true(...)                                                                           \
    _assert_true(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define assert_false(...) assert_true(!(__VA_ARGS__))

#undef TEST
#define TEST(name)                                                                                 \
    static void name(void **);                                                                     \
    static const bool has_##name = (register_test(#name, name), true);                             \
    static void name(void **)

#endif
