// Options. Each sets a member of a C descriptor, so it suits the calls whose descriptors have that
// member, and does not compile with any other.
#ifndef QUIVER_CPP_OPTIONS_HPP
#define QUIVER_CPP_OPTIONS_HPP

#include <quiver/cpp/type.hpp>
#include <quiver/loop.h>
#include <quiver/query.h>

namespace qv {
namespace detail {

struct option {};

template <class Set> struct setter : option {
    Set set;

    constexpr explicit setter(Set how) : set(how) {}
    template <class Desc> constexpr void operator()(Desc &desc) const { set(desc); }
};

// A term past the spare one is dropped, as the library refuses the query already.
inline void add_term(qv_query_desc &desc, qv_term term) {
    for (qv_term &place : desc.terms) {
        if (place.type) continue;
        place = term;
        return;
    }
}

template <class... T> struct with_types : option {
    template <class Desc> void operator()(Desc &desc) const { desc.with = type_list<T...>(); }
    void operator()(qv_query_desc &desc) const {
        (add_term(desc, {type_of<T>(), QV_ACCESS_READ, false}), ...);
    }
};

template <class... T> struct without_types : option {
    template <class Desc> void operator()(Desc &desc) const { desc.without = type_list<T...>(); }
    void operator()(qv_query_desc &desc) const {
        (add_term(desc, {type_of<T>(), QV_ACCESS_WITHOUT, false}), ...);
    }
};

} // namespace detail

// A descriptor that is made from options. It borrows from them, so use it only as an argument.
template <class Desc> struct options : Desc {
    template <class... Options,
              class = std::enable_if_t<(std::is_base_of_v<detail::option, Options> && ...)>>
    options(const Options &...each) : Desc{} {
        (each(static_cast<Desc &>(*this)), ...);
    }
};

// Any other member: qv::configure([](qv_observer_desc &desc) { desc.family_limit = 500; }).
template <class Set> constexpr auto configure(Set set) { return detail::setter<Set>(set); }

#define QV_OPTION_OF_(name, member, value)                                                         \
    namespace detail {                                                                             \
    struct name##_option : option {                                                                \
        template <class Desc> constexpr void operator()(Desc &desc) const { desc.member = value; } \
    };                                                                                             \
    }                                                                                              \
    inline constexpr detail::name##_option name {}
#define QV_FLAG_(name) QV_OPTION_OF_(name, name, true)

// For QV_DECLARE.
QV_OPTION_OF_(component, role, QV_ROLE_COMPONENT);
QV_OPTION_OF_(event, role, QV_ROLE_EVENT);
QV_OPTION_OF_(state, role, QV_ROLE_STATE);
QV_OPTION_OF_(relation, role, QV_ROLE_RELATION);
QV_FLAG_(skip_equal);
QV_FLAG_(bubbles);
QV_FLAG_(exclusive);
QV_FLAG_(acyclic);
QV_FLAG_(despawn_source);

// For calls; `transient` and `named` suit a type too.
QV_FLAG_(once);
QV_FLAG_(catch_up);
QV_FLAG_(mirror);
QV_FLAG_(transient);
QV_FLAG_(include_disabled);
QV_FLAG_(settled);

constexpr auto named(const char *name) {
    return configure([name](auto &desc) { desc.name = name; });
}

constexpr auto priority(int16_t rank) {
    return configure([rank](auto &desc) { desc.priority = rank; });
}

constexpr auto rate(double per_second) {
    return configure([per_second](auto &desc) { desc.rate = per_second; });
}

constexpr auto on_clock(qv_clock clock) {
    return configure([clock](auto &desc) { desc.clock = clock; });
}

// The components that an entity must have, and must lack. Give each option once.
template <class... T> inline constexpr detail::with_types<T...> with{};
template <class... T> inline constexpr detail::without_types<T...> without{};

} // namespace qv

#endif
