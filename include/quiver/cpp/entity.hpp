// An entity is an id with its world. A null one behaves as one that is gone.
#ifndef QUIVER_CPP_ENTITY_HPP
#define QUIVER_CPP_ENTITY_HPP

#include <quiver/cpp/observer.hpp>
#include <quiver/cpp/range.hpp>
#include <quiver/cpp/timer.hpp>
#include <quiver/event.h>
#include <quiver/link.h>
#include <quiver/state.h>
#include <quiver/tween.h>

namespace qv {
namespace detail {

// One batch, which ends even if an exception passes.
class batch {
    qv_world *world_;

  public:
    explicit batch(qv_world *w) : world_(w) { qv_batch_begin(w); }
    batch(const batch &) = delete;
    batch &operator=(const batch &) = delete;
    ~batch() {
        if (world_) end();
    }

    status end() { return qv_batch_end(std::exchange(world_, nullptr)); }
};

// The library may call a patch at any time in its tree, or never.
template <class T, class F> struct patch : qv_attachment_ {
    F change;

    static status request(qv_world *w, qv_entity e, F change) {
        auto end = [](qv_attachment_ *self) { delete static_cast<patch *>(self); };
        auto *made = new patch{{nullptr, nullptr, end}, std::move(change)};
        qv_attach_to_tree_(w, made);
        return qv_patch_value(w, e, type_of<T>(), apply, made);
    }

    static void apply(qv_world *w, void *value, void *user) noexcept {
        guarded(w, {"an update of", name_of<T>.data()},
                [&] { static_cast<patch *>(user)->change(lend<T>(w, value)); });
    }
};

// What a refused edit writes to.
template <class T> T &thrown_away() {
    thread_local std::optional<T> spare;
    return spare.emplace();
}

struct child_cursor;
template <class T, bool IsFromSource> struct link_cursor;

} // namespace detail

class entity : public detail::observing<entity>, public detail::timing<entity> {
    qv_world *world_ = nullptr;
    qv_entity id_ = QV_NONE;

  public:
    entity() = default;
    entity(qv_world *w, qv_entity number) : world_(w), id_(number) {}

    qv_entity id() const { return id_; }
    qv_world *c_world() const { return world_; }
    world_ref world() const;

    friend bool operator==(entity a, entity b) { return a.id_ == b.id_; }
    friend bool operator!=(entity a, entity b) { return a.id_ != b.id_; }
    friend bool operator<(entity a, entity b) { return a.id_ < b.id_; }

    // Life

    bool alive() const { return world_ && qv_alive(world_, id_); }
    bool dying() const { return world_ && qv_dying(world_, id_); }
    explicit operator bool() const { return alive(); }
    status despawn() const { return world_ ? qv_despawn(world_, id_) : QV_GONE; }

    status disable() const { return world_ ? qv_disable(world_, id_) : QV_GONE; }
    status enable() const { return world_ ? qv_enable(world_, id_) : QV_GONE; }
    bool enabled() const { return world_ && qv_enabled(world_, id_); }

    // Despawns it when the owner ends.
    template <class Owner> status tie(const Owner &owner) const {
        return world_ ? qv_tie(world_, id_, owner.c_owner()) : QV_GONE;
    }

    // Components and states

    // Null if it has none. The pointer is good as long as qv_get's.
    template <class T> const T *get() const { return detail::read_if<T>(find(type_of<T>())); }
    template <class... T> bool has() const { return (find(type_of<T>()) && ...); }

    // Whether it has this very value: door.is(Door::open).
    template <class T> bool is(const T &value) const {
        const T *now = get<T>();
        return now && *now == value;
    }

    template <class Value> status set(Value &&value) const {
        using T = std::decay_t<Value>;
        if (!world_) return QV_GONE;
        return detail::pass<T>(world_, std::forward<Value>(value), [&](const void *data) {
            return qv_set_at_(world_, id_, type_of<T>(), data, nullptr);
        });
    }

    template <class T> status add() const { return set(T{}); }

    template <class T> status remove() const {
        return world_ ? qv_remove_at_(world_, id_, type_of<T>(), nullptr) : QV_GONE;
    }

    // As qv_edit, in a callback or a batch. A refused edit gives a value that is thrown away.
    template <class T> T &edit() const {
        static_assert(std::is_default_constructible_v<T>, "with no default to give, use try_edit");
        T *value = open<T>(0);
        return value ? *value : detail::thrown_away<T>();
    }

    template <class T> T *try_edit() const { return open<T>(QV_EDIT_TRY); }

    // Has `change` edit a T &, from anywhere; a state's waits for its transition, as qv_patch does.
    template <class T, class F> status update(F change) const {
        if (!world_) return QV_GONE;
        detail::batch one(world_);
        status result = QV_OK;
        if (type_of<T>()->role == QV_ROLE_STATE) {
            result = detail::patch<T, F>::request(world_, id_, std::move(change));
        } else if (T *value = try_edit<T>()) {
            result = detail::guarded(world_, {"an update of", type_of<T>()->name},
                                     [&] { change(*value); });
        } else {
            result = !alive() ? QV_GONE : has<T>() ? QV_MISUSE : QV_ABSENT;
        }
        status ended = one.end();
        return result ? result : ended;
    }

    template <class T> status keep() const {
        return world_ ? qv_keep_value(world_, id_, detail::state_type<T>()) : QV_GONE;
    }

    template <class T> status reenter() const {
        return world_ ? qv_reenter_value(world_, id_, detail::state_type<T>()) : QV_GONE;
    }

    // Events

    template <class Event> status emit(Event &&payload) const {
        using T = std::decay_t<Event>;
        if (!world_) return QV_GONE;
        return detail::pass<T>(world_, std::forward<Event>(payload), [&](const void *data) {
            return qv_emit_at_(world_, id_, event_type_of<T>(), data, nullptr);
        });
    }

    // Timed changes

    template <class T> timer set_after(seconds delay, T value, timer_options desc = {}) const {
        return start_with(delay, desc, &qv_timer_desc::set, type_of<T>(), std::move(value));
    }

    template <class T> timer remove_after(seconds delay, timer_options desc = {}) const {
        desc.remove = type_of<T>();
        return start_timer(delay, desc);
    }

    timer despawn_after(seconds delay, timer_options desc = {}) const {
        desc.despawn = true;
        return start_timer(delay, desc);
    }

    // orc.tween<Position>("x", 10, 0.5) moves a listed field.
    template <class T>
    timer tween(const char *field, double to, seconds time, qv_ease ease = QV_EASE_LINEAR,
                options<qv_tween_desc> desc = {}) const {
        desc.target = id_;
        desc.type = type_of<T>();
        desc.field = field;
        desc.to = to;
        desc.seconds = time.count;
        desc.ease = ease;
        return world_ ? timer(world_, qv_tween_start_using(world_, &desc)) : timer();
    }

    // The hierarchy, and names

    entity parent() const { return {world_, world_ ? qv_parent_of(world_, id_) : QV_NONE}; }
    status set_parent(entity above) const { return set(qv_parent{above.id_}); }

    // The loop may move or despawn the child that it is on.
    detail::range<detail::child_cursor> children() const;

    // Null if it has none.
    const char *name() const { return world_ ? qv_name_of(world_, id_) : nullptr; }
    status set_name(const char *text) const { return set(qv_name{text}); }

    // Links

    template <class T> status link(entity to, T value = T{}) const {
        if (!world_) return QV_GONE;
        return detail::pass<T>(world_, std::move(value), [&](const void *data) {
            return qv_link_value(world_, id_, to.id_, detail::relation_type<T>(), data);
        });
    }

    template <class T> status unlink(entity to) const {
        return world_ ? qv_unlink_value(world_, id_, to.id_, detail::relation_type<T>()) : QV_GONE;
    }

    // Null if there is no such link.
    template <class T> const T *linked(entity to) const {
        if (!world_) return nullptr;
        return detail::read_if<T>(qv_linked_value(world_, id_, to.id_, detail::relation_type<T>()));
    }

    template <class T> entity target() const {
        return {world_, world_ ? qv_target_type(world_, id_, detail::relation_type<T>()) : QV_NONE};
    }

    // for (auto [foe, threat] : orc.targets<Threat>()), or for (qv::entity foe : ...).
    template <class T> auto targets() const {
        return detail::range(detail::link_cursor<T, true>(*this));
    }
    template <class T> auto sources() const {
        return detail::range(detail::link_cursor<T, false>(*this));
    }

  private:
    friend observing;
    friend timing;

    // To a trigger or a timer, QV_NONE would mean any entity.
    qv_entity target_id() const { return id_ ? id_ : UINT64_MAX; }

    const void *find(const qv_type *type) const {
        return world_ ? qv_get_at_(world_, id_, type, nullptr) : nullptr;
    }

    template <class T> T *open(unsigned flags) const {
        void *value = world_ ? qv_edit_at_(world_, id_, type_of<T>(), flags, nullptr) : nullptr;
        if constexpr (detail::is_boxed<T>) {
            T *lent = nullptr;
            if (value && static_cast<detail::boxed_value<T> *>(value)->held) {
                detail::guarded(world_, {"copying", type_of<T>()->name},
                                [&] { lent = std::addressof(detail::lend<T>(world_, value)); });
            }
            return lent;
        } else {
            return static_cast<T *>(value);
        }
    }
};

// The other end of a link, and its value.
template <class T> struct link_end {
    entity other;
    const T &value;

    operator entity() const { return other; }
};

// For spawn: w.spawn(Item{}, qv::child_of(bag), qv::name("rope")).
inline qv_parent child_of(entity parent) { return {parent.id()}; }
inline qv_name name(const char *text) { return {text}; }

// An option that narrows an observer of links to those that lead to one entity.
inline auto at_target(entity target) {
    return configure(
        [target](qv_observer_desc &desc) { desc.on[0] = qv_at_target(target.id(), desc.on[0]); });
}

namespace detail {

struct child_cursor {
    qv_world *world;
    qv_entity current, following;

    bool next() {
        current = following;
        if (current) following = qv_next_sibling(world, current);
        return current != QV_NONE;
    }

    entity get() const { return {world, current}; }
};

template <class T, bool IsFromSource> struct link_cursor {
    qv_world *world;
    qv_links at{};

    explicit link_cursor(entity e) : world(e.c_world()) {
        if (world)
            at = (IsFromSource ? qv_targets_type : qv_sources_type)(world, e.id(),
                                                                    relation_type<T>());
    }

    bool next() { return world && qv_next_link(&at); }
    link_end<T> get() const {
        return {{world, IsFromSource ? at.target : at.source}, read<T>(world, at.value)};
    }
};

} // namespace detail

inline detail::range<detail::child_cursor> entity::children() const {
    return detail::range(
        detail::child_cursor{world_, QV_NONE, world_ ? qv_first_child(world_, id_) : QV_NONE});
}

} // namespace qv

template <> struct std::hash<qv::entity> {
    size_t operator()(qv::entity e) const noexcept { return std::hash<qv_entity>()(e.id()); }
};

#endif
