// Saying more about a type than the compiler knows. A type needs none of this until it is saved,
// sent, scripted, a state or a relation. Put each line straight after the type, in its namespace.
#ifndef QUIVER_CPP_REFLECT_HPP
#define QUIVER_CPP_REFLECT_HPP

#include <array>
#include <cstddef>
#include <quiver/cpp/base.hpp>
#include <quiver/type.h>
#include <tuple>

// QV_REFLECT(Hero, hp, title) lists all of a struct's members, up to 64. A member may be a number,
// a bool, an enum, a std::string, a qv::entity or a listed struct, or an array or a std::vector of
// those. QV_ENTITY, QV_UNSIGNED and QV_TRANSIENT mark members as they do in QV_FIELDS.
#define QV_REFLECT(T, ...)                                                                         \
    [[maybe_unused]] constexpr auto qv_reflect(::qv::detail::tag<T>) {                             \
        return ::qv::detail::after_first(                                                          \
            0 QV_ALL_1_(QV_REFLECTED_, T, __VA_ARGS__, , , , , , , , ));                           \
    }                                                                                              \
    static_assert(true)

// QV_REFLECT_ENUM(Door, shut, open) names an enum's values, up to 64.
#define QV_REFLECT_ENUM(T, ...)                                                                    \
    [[maybe_unused]] constexpr auto qv_reflect_enum(::qv::detail::tag<T>) {                        \
        return std::array{QV_ALL_1_(QV_NAMED_VALUE_, T, __VA_ARGS__, , , , , , , , )               \
                              qv_constant{}};                                                      \
    }                                                                                              \
    static_assert(true)

// QV_DECLARE(Holds, qv::relation, qv::exclusive) gives a type its role and its options.
#define QV_DECLARE(T, ...)                                                                         \
    [[maybe_unused]] constexpr qv_type qv_declare(::qv::detail::tag<T>, qv_type qv_type_) {        \
        return ::qv::detail::with_options(qv_type_, __VA_ARGS__);                                  \
    }                                                                                              \
    static_assert(true)

// QV_IMPORT(Health) uses the type that C code has declared, whose QV_EXTERN must be in sight. All
// of C's tags are one C++ type, so each needs a struct of its own: QV_IMPORT_AS(IsFrozen, Frozen).
#define QV_IMPORT(T) QV_IMPORT_TYPE_(T, qv_type_of_##T)
#define QV_IMPORT_AS(T, c_name) QV_IMPORT_TYPE_(T, qv_type_of_##c_name)
#define QV_IMPORT_TYPE_(T, declared)                                                               \
    [[maybe_unused]] constexpr const qv_type *qv_import(::qv::detail::tag<T>) {                    \
        return &declared;                                                                          \
    }                                                                                              \
    static_assert(!std::is_same_v<T, qv_tag>, "import a tag with QV_IMPORT_AS")

// QV_ALL_1_ goes through a list with these, whose C forms no C++ program can use.
#undef QV_PLAIN_MEMBER_
#undef QV_UNSIGNED_MEMBER_
#undef QV_TYPED_MEMBER_
#undef QV_TRANSIENT_MEMBER_
#define QV_PLAIN_MEMBER_(pick, T, x) pick(T, x, none)
#define QV_UNSIGNED_MEMBER_(pick, T, x) QV_MARKED_(pick, T, QV_SECOND_ x, number)
#define QV_TYPED_MEMBER_(pick, T, x) QV_MARKED_(pick, T, QV_SECOND_ x, entity)
#define QV_TRANSIENT_MEMBER_(pick, T, x) QV_MARKED_(pick, T, QV_SECOND_ x, transient)
#define QV_MARKED_(pick, T, f, how) pick(T, f, how)
#define QV_NAMED_VALUE_(T, name, how) qv_constant{#name, static_cast<int64_t>(T::name)},

// The lambda puts off offsetof, which not every struct allows.
#define QV_REFLECTED_(T, f, how)                                                                   \
    , ::qv::detail::make_member<::qv::detail::marking::how>(#f, &T::f, [](auto *qv_whole_) {       \
        return offsetof(std::remove_pointer_t<decltype(qv_whole_)>, f);                            \
    })

namespace qv::detail {

enum class marking { none, entity, number, transient };

template <marking How, class Owner, class Member, class Offset> struct member {
    using type = Member;
    static constexpr marking how = How;

    const char *name;
    Member Owner::*pointer;
    Offset offset;
};

template <marking How, class Owner, class Member, class Offset>
constexpr auto make_member(const char *name, Member Owner::*pointer, Offset offset) {
    return member<How, Owner, Member, Offset>{name, pointer, offset};
}

template <class... Members> constexpr auto after_first(int, Members... members) {
    return std::tuple<Members...>(members...);
}

template <class... Options> constexpr qv_type with_options(qv_type type, Options... options) {
    (options(type), ...);
    return type;
}

constexpr const qv_type *qv_import(tag<bool>) { return qv_type_of(bool); }
QV_IMPORT(int);
QV_IMPORT(int64_t);
QV_IMPORT(double);
QV_IMPORT(qv_string);

template <class T> using members_of = decltype(qv_reflect(tag<T>{}));
template <class T> using constants_of = decltype(qv_reflect_enum(tag<T>{}));
template <class T> using declaration_of = decltype(qv_declare(tag<T>{}, qv_type{}));
template <class T> using import_of = decltype(qv_import(tag<T>{}));

template <class T> constexpr bool is_reflected = has<members_of, T>;
template <class T> constexpr bool is_imported = has<import_of, T>;

template <class T, class Visit> constexpr void each_member(Visit &&visit) {
    std::apply([&](auto... members) { (visit(members), ...); }, qv_reflect(tag<T>{}));
}

// Names

struct text_span {
    const char *chars;
    size_t start, end;
};

template <class T> constexpr text_span signature() {
#if defined(_MSC_VER) && !defined(__clang__)
    return {__FUNCSIG__, 0, sizeof __FUNCSIG__ - 1};
#else
    return {__PRETTY_FUNCTION__, 0, sizeof __PRETTY_FUNCTION__ - 1};
#endif
}

// Two signatures differ only in their types' names. Compilers differ in how they write a scope, so
// that is left out.
template <class T> constexpr text_span spelling() {
    constexpr text_span one = signature<int>(), other = signature<char>();
    text_span name = signature<T>();
    while (one.chars[name.start] == other.chars[name.start]) name.start++;
    name.end -= one.end - name.start - (sizeof "int" - 1);
    int depth = 0;
    for (size_t i = name.start; i < name.end && !std::is_fundamental_v<T>; i++) {
        char c = name.chars[i];
        depth += (c == '<' || c == '(') - (c == '>' || c == ')');
        if (depth == 0 && (c == ':' || (c == ' ' && !std::is_pointer_v<T>))) name.start = i + 1;
    }
    return name;
}

template <class T> constexpr auto spell() {
    constexpr text_span name = spelling<T>();
    std::array<char, name.end - name.start + 1> text{};
    for (size_t i = name.start; i < name.end; i++) text[i - name.start] = name.chars[i];
    return text;
}

template <class T> inline constexpr auto name_of = spell<T>();

// Equality

template <class T>
using equality_of = decltype(bool(std::declval<const T &>() == std::declval<const T &>()));
template <class T> using item_of = typename T::value_type;

// The standard containers claim an operator== whether or not their items have one.
template <class T> struct comparable {
    static constexpr bool check() {
        if constexpr (has<equality_of, T> && has<item_of, T>) {
            using item = std::remove_cv_t<item_of<T>>;
            return std::disjunction_v<std::is_same<item, T>, comparable<item>>;
        } else {
            return has<equality_of, T>;
        }
    }
    static constexpr bool value = check();
};
template <class... T> struct comparable<std::tuple<T...>> : std::conjunction<comparable<T>...> {};
template <class A, class B> struct comparable<std::pair<A, B>> : comparable<std::tuple<A, B>> {};

} // namespace qv::detail

#endif
