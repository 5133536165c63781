// Owners and conditions. Each is an option, and an owner also suits entity::tie and world::on_end.
#ifndef QUIVER_CPP_OWNER_HPP
#define QUIVER_CPP_OWNER_HPP

#include <quiver/cpp/entity.hpp>

namespace qv {

// `Values` is how many values of a state it names.
template <size_t Values = 0> class owner : public detail::option {
    qv_owner owner_{};
    std::array<qv_pattern, Values ? Values + 1 : 0> patterns_;

  public:
    template <class... Value>
    owner(qv_owner_kind kind, uint64_t id, const qv_type *type, qv_entity target, Value... values)
        : owner_{kind, id, type, nullptr, target}, patterns_{detail::equals(values)...} {}

    // It borrows from this.
    qv_owner c_owner() const {
        qv_owner whole = owner_;
        if constexpr (Values > 0) whole.patterns = patterns_.data();
        return whole;
    }

    template <class Desc> void operator()(Desc &desc) const { desc.owner = c_owner(); }
};

inline owner<> owned_by(entity e) { return {QV_OWNER_ENTITY, e.id(), nullptr, QV_NONE}; }

// One of the entity's components.
template <class T> owner<> owned_by(entity e) {
    return {QV_OWNER_COMPONENT, e.id(), type_of<T>(), QV_NONE};
}

template <class T> owner<> owned_by_link(entity source, entity target) {
    return {QV_OWNER_LINK, source.id(), detail::relation_type<T>(), target.id()};
}

// qv::owned_by_state(room, Phase::playing, Phase::paused) lasts while it has one of those.
template <class T, class... More>
owner<1 + sizeof...(More)> owned_by_state(entity e, T value, More... more) {
    return {QV_OWNER_SCOPE, e.id(), detail::state_type<T>(), QV_NONE, value, more...};
}

// An observer or a system runs only while the entity has one of the values.
template <class T, class... More> auto when(entity e, T value, More... more) {
    std::array<qv_pattern, sizeof...(More) + 2> patterns{detail::equals(value),
                                                         detail::equals(more)...};
    return configure([id = e.id(), patterns](auto &desc) {
        desc.when = {id, type_of<T>(), patterns.data()};
    });
}

// The same for the entity that an observer hears of; for a system, that is the world's.
template <class T, class... More> auto when(T value, More... more) {
    return when(entity(), value, more...);
}

} // namespace qv

#endif
