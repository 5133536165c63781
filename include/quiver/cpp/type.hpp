// The qv_type of a C++ type, and passing its values to the library and back.
#ifndef QUIVER_CPP_TYPE_HPP
#define QUIVER_CPP_TYPE_HPP

#include <quiver/cpp/box.hpp>
#include <quiver/entity.h>

namespace qv {

// The tag that qv::entity::disable sets.
struct disabled {};

namespace detail {

QV_IMPORT_AS(disabled, qv_disabled);
QV_IMPORT_AS(entity, qv_entity);
QV_IMPORT(qv_name);
QV_IMPORT(qv_parent);

template <class T> constexpr bool is_tag = std::is_empty_v<T> &&is_trivial<T>;

template <class T> constexpr bool needs_box() {
    if constexpr (is_imported<T>) {
        return false;
    } else if constexpr (is_reflected<T>) {
        return !form<T>::is_native;
    } else {
        return !is_trivial<T>;
    }
}

template <class T> constexpr bool is_boxed = needs_box<T>();

// What the library holds for a T.
template <class T>
using stored =
    std::conditional_t<is_boxed<T>, boxed_value<T>, std::conditional_t<is_entity<T>, qv_entity, T>>;

// The role that it was declared with, or else the one that it is used in.
template <class T> constexpr qv_role role_of(qv_role use) {
    qv_type type{};
    type.role = use;
    if constexpr (has<declaration_of, T>) type = qv_declare(tag<T>{}, type);
    return type.role;
}

// Only C knows the role of an imported type, and it reports a wrong one.
template <class T> constexpr bool may_be(qv_role role) {
    return is_imported<T> || role_of<T>(QV_ROLE_COMPONENT) == role;
}

template <class T> bool equal_objects(const void *a, const void *b) noexcept {
    bool is_equal = false;
    guarded(nullptr, {"comparing", name_of<T>.data()}, [&] {
        is_equal = static_cast<bool>(*static_cast<const T *>(a) == *static_cast<const T *>(b));
    });
    return is_equal;
}

template <class T> constexpr qv_type describe_plain() {
    qv_type type = is_tag<T> ? bare_type<T>(0, 1) : describe_native<T>();
    if constexpr (kind_of<T>() == QV_KIND_STRUCT && !is_tag<T> && comparable<T>::value)
        type.equal = equal_objects<T>;
    return type;
}

template <class T, qv_role Role> constexpr qv_type declare(qv_type type) {
    type.role = Role;
    if constexpr (has<declaration_of, T>) type = qv_declare(tag<T>{}, type);
    if constexpr (Role == QV_ROLE_STATE) {
        static_assert(is_reflected<T> || is_tag<T> || comparable<T>::value,
                      "a state is compared, so it needs QV_REFLECT or an operator==");
        type.state_ops_ = qv_state_ops_;
    }
    return type;
}

template <class T, qv_role Role> inline qv_type plain_type = declare<T, Role>(describe_plain<T>());

template <class T, qv_role Use> const qv_type *type_for() {
    static_assert(std::is_same_v<T, std::decay_t<T>>, "name the type with no const or reference");
    static_assert(std::is_copy_constructible_v<T>,
                  "the world copies values; hold this one by a std::shared_ptr");
    if constexpr (is_imported<T>) {
        return qv_import(tag<T>{});
    } else if constexpr (is_boxed<T>) {
        static qv_type type = declare<T, role_of<T>(Use)>(boxing<T>::describe());
        return &type;
    } else {
        return &plain_type<T, role_of<T>(Use)>;
    }
}

} // namespace detail

// For the C API. A type that has no declared role is an event where it is sent, and a component
// elsewhere.
template <class T> const qv_type *type_of() { return detail::type_for<T, QV_ROLE_COMPONENT>(); }
template <class T> const qv_type *event_type_of() { return detail::type_for<T, QV_ROLE_EVENT>(); }

namespace detail {

template <class T> const qv_type *state_type() {
    static_assert(may_be<T>(QV_ROLE_STATE), "declare it with QV_DECLARE(T, qv::state)");
    return type_of<T>();
}

template <class T> const qv_type *relation_type() {
    static_assert(may_be<T>(QV_ROLE_RELATION), "declare it with QV_DECLARE(T, qv::relation)");
    return type_of<T>();
}

// As QV_TYPES.
template <class... T> const qv_type *const *type_list() {
    static const qv_type *const list[] = {type_of<T>()..., nullptr};
    return list;
}

template <class... T> const qv_type *const *event_list() {
    static const qv_type *const list[] = {event_type_of<T>()..., nullptr};
    return list;
}

// Reading the library's values

// A tag has no bytes, so the library may give no address for it.
template <class T> T &tag_instance() {
    alignas(T) static char bytes[sizeof(T)];
    return *reinterpret_cast<T *>(bytes);
}

template <class T>
decltype(auto) read([[maybe_unused]] qv_world *w, [[maybe_unused]] const void *value) {
    if constexpr (is_entity<T>) {
        return T(w, *static_cast<const qv_entity *>(value));
    } else if constexpr (is_boxed<T>) {
        return boxing<T>::object(value);
    } else if constexpr (is_tag<T>) {
        return std::as_const(tag_instance<T>());
    } else {
        return *static_cast<const T *>(value);
    }
}

template <class T> const T *read_if(const void *value) {
    static_assert(!is_entity<T>, "put the entity in a struct");
    return value ? std::addressof(read<T>(nullptr, value)) : nullptr;
}

// For a value that the library has opened for a change. It throws if a copy does.
template <class T> T &lend([[maybe_unused]] qv_world *w, [[maybe_unused]] void *value) {
    if constexpr (is_boxed<T>) {
        return boxing<T>::lend(w, value);
    } else if constexpr (is_tag<T>) {
        return tag_instance<T>();
    } else {
        return *static_cast<T *>(value);
    }
}

// Passing values

// A T as the library takes it, for the length of one call. If failure() is set, the call is not
// made.
template <class T, bool = is_boxed<T>> class argument {
    const T *value_;

  public:
    argument(qv_world *, const T &value) : value_(std::addressof(value)) {}
    static constexpr status failure() { return QV_OK; }
    const void *data() const { return value_; }
};

template <class T> class argument<T, true> {
    boxed_value<T> value_{};
    box_ptr<T> held_;
    std::conditional_t<has_form<T>, form_memory, tag<T>> memory_;
    status failure_ = QV_OK;

    template <class From> void fill(qv_world *w, From &&from) {
        held_.reset(value_.held = new box<T>(w, std::forward<From>(from)));
        if constexpr (has_form<T>) whole_form<T>::write(held_->object, value_.fields, memory_);
    }

  public:
    template <class From> argument(qv_world *w, From &&from) {
        failure_ =
            guarded(w, {"copying", name_of<T>.data()}, [&] { fill(w, std::forward<From>(from)); });
        if constexpr (has_form<T>) failure_ = failure_ ? failure_ : boxing<T>::check(w, memory_);
    }

    // For another thread, which cannot report.
    argument(qv_world *w, T &&from, std::nothrow_t) {
        fill(w, std::move(from));
        if constexpr (has_form<T>) failure_ = memory_.is_too_long ? QV_FULL : QV_OK;
    }

    status failure() const { return failure_; }
    const void *data() const { return &value_; }
};

template <> class argument<entity, false> {
    qv_entity id_;

  public:
    template <class Entity> argument(qv_world *, const Entity &e) : id_(e.id()) {}
    static constexpr status failure() { return QV_OK; }
    const void *data() const { return &id_; }
};

// Gives `call(data)`, unless the value cannot be copied.
template <class T, class From, class Call> status pass(qv_world *w, From &&from, Call &&call) {
    argument<T> given(w, std::forward<From>(from));
    return given.failure() ? given.failure() : call(given.data());
}

} // namespace detail
} // namespace qv

#endif
