// What every other part needs: statuses, times, and the places that reports name.
#ifndef QUIVER_CPP_BASE_HPP
#define QUIVER_CPP_BASE_HPP

#include <cstdio>
#include <cstring>
#include <exception>
#include <new>
#include <quiver/world.h>
#include <type_traits>
#include <utility>

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define QV_HAS_EXCEPTIONS_
#endif

namespace qv {

using status = qv_status;

class entity;
class world_ref;

// A number of seconds, or any std::chrono::duration.
struct seconds {
    double count;

    constexpr seconds(double number) : count(number) {}

    template <class Duration, class Period = typename Duration::period>
    constexpr seconds(Duration time)
        : count(static_cast<double>(time.count()) * Period::num / Period::den) {}
};

// Where a callback was given. It is always a last parameter that the caller leaves out.
struct site {
    const char *file;
    int line;

    static constexpr site here(const char *path = __builtin_FILE(), int number = __builtin_LINE()) {
        return {path, number};
    }
};

namespace detail {

template <class T> struct tag {};
template <class...> constexpr bool never = false;

template <class, template <class> class Expression, class T> constexpr bool is_valid = false;
template <template <class> class Expression, class T>
inline constexpr bool is_valid<std::void_t<Expression<T>>, Expression, T> = true;

// Whether Expression<T> compiles.
template <template <class> class Expression, class T>
constexpr bool has = is_valid<void, Expression, T>;

// The library does not copy a site's text, so each type of callback keeps one. A lambda's type is
// its own; a function that shares its type with an earlier one gets none.
template <class Callback> const char *site_text(site where) {
    struct kept {
        site place;
        char text[256];

        explicit kept(site at) : place(at), text() {
            size_t length = std::strlen(at.file), skipped = length > 200 ? length - 200 : 0;
            std::snprintf(text, sizeof text, "%.200s:%d: .run = lambda@%d", at.file + skipped,
                          at.line, at.line);
        }
    };
    static const kept first(where);
    bool is_same = first.place.line == where.line && !std::strcmp(first.place.file, where.file);
    return is_same ? first.text : nullptr;
}

// What is being done, for a report: {"copying", "Title"}, or {"a callback", site}.
struct activity {
    const char *what, *type = nullptr, *site = nullptr;
};

// With no world, it prints as the default handler does.
inline status report(qv_world *w, status why, activity doing, const char *verb, const char *text) {
    const char *site = doing.site ? doing.site : "", *end = std::strstr(site, ": ");
    while (!std::strncmp(site, "../", 3)) site += 3;
    char line[1024];
    std::snprintf(line, sizeof line, "%.*s%s%s%s %s: %s",
                  end ? static_cast<int>(end + 2 - site) : 0, site, doing.what,
                  doing.type ? " " : "", doing.type ? doing.type : "", verb, text);
    if (w) return qv_report(w, why, line);
    std::fprintf(stderr, "quiver: %s\n", line);
    return why;
}

// Runs `body`. If that throws, this gives what `handle(status, text)` does.
template <class Body, class Handle>
status catching(Body &&body, [[maybe_unused]] Handle &&handle) noexcept {
#ifdef QV_HAS_EXCEPTIONS_
    try {
        body();
    } catch (const std::bad_alloc &error) {
        return handle(QV_NO_MEMORY, error.what());
    } catch (const std::exception &error) {
        return handle(QV_MISUSE, error.what());
    } catch (...) {
        return handle(QV_MISUSE, "something that is no std::exception");
    }
#else
    body();
#endif
    return QV_OK;
}

// All of the program's code that the library calls runs in this. A report fails the running trial.
template <class Body> status guarded(qv_world *w, activity doing, Body &&body) noexcept {
    return catching(
        body, [&](status why, const char *text) { return report(w, why, doing, "threw", text); });
}

} // namespace detail
} // namespace qv

#endif
