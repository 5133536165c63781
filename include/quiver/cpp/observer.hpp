// Observers. A world has these calls for every entity, and an entity has them for itself.
#ifndef QUIVER_CPP_OBSERVER_HPP
#define QUIVER_CPP_OBSERVER_HPP

#include <quiver/cpp/callback.hpp>
#include <quiver/cpp/handle.hpp>
#include <quiver/cpp/options.hpp>
#include <quiver/observer.h>

namespace qv {

class observer : public detail::handle<qv_observer> {
  public:
    using handle::handle;

    status cancel() const { return change(qv_observer_revoke); }
    status pause() const { return change(qv_observer_pause); }
    status resume() const { return change(qv_observer_resume); }
    bool alive() const { return ask(qv_observer_alive); }
};

// Every observer is offered one, as its last argument. It is good until the observer returns.
class notice {
    qv_world *world_;
    const qv_notice *notice_;

  public:
    notice(qv_world *w, const qv_notice *heard) : world_(w), notice_(heard) {}

    const qv_notice *operator->() const { return notice_; }
    status stop() const { return qv_stop(notice_); }
    status stop_bubbling() const { return qv_stop_bubbling(notice_); }

    // Where an event that has bubbled was sent.
    template <class Entity = entity> Entity target() const { return {world_, notice_->target}; }

    // The observer that is running.
    observer self() const { return {world_, qv_observer_self(world_)}; }
};

using observer_options = options<qv_observer_desc>;

namespace detail {

template <class T> qv_pattern equals(T value) {
    static_assert(std::is_enum_v<T> || std::is_integral_v<T>, "match a struct with a predicate");
    qv_pattern pattern{};
    pattern.op = QV_OP_EQ;
    pattern.type = type_of<T>();
    pattern.kind = pattern.operand_kind = kind_of<T>();
    pattern.size = sizeof(T);
    pattern.integer = static_cast<int64_t>(value);
    return pattern;
}

// One side of a transition: an enum's value, or a predicate of the state. The library keeps the
// address of the second kind.
template <class Which, bool = std::is_enum_v<Which>> struct matcher {
    using state = Which;
    Which which;

    qv_pattern pattern(qv_world *) const { return equals(which); }
};

template <class Predicate> struct matcher<Predicate, false> {
    template <class P> static std::decay_t<P> parameter(types<P>);
    using state = decltype(parameter(typename parameters<Predicate>::list{}));

    Predicate which;
    qv_world *world = nullptr;

    qv_pattern pattern(qv_world *w) {
        world = w;
        qv_pattern made{};
        made.op = QV_OP_WHERE;
        made.user = this;
        made.where = [](const void *value, void *user) noexcept {
            matcher &self = *static_cast<matcher *>(user);
            bool fits = false;
            guarded(self.world, {"a predicate of", name_of<state>.data()},
                    [&] { fits = self.which(read<state>(self.world, value)); });
            return fits;
        };
        return made;
    }
};

// Which of a notice's parts an observer is offered.
enum class parts { none, payload, after, before, both };

// An observer's function. `Entity` is a parameter because that class is not complete yet.
template <class T, parts Offered, class F, class Entity = entity> struct listener {
    F run;

    void operator()(qv_world *w, const qv_notice *n) {
        const Entity e(w, n->entity);
        const notice about(w, n);
        if constexpr (Offered == parts::none) {
            offer(run, e, about);
        } else if constexpr (Offered == parts::both) {
            offer(run, e, read<T>(w, n->after), read<T>(w, n->before), about);
        } else if constexpr (Offered != parts::payload) {
            offer(run, e, read<T>(w, Offered == parts::after ? n->after : n->before), about);
        } else if constexpr (takes<F, const Entity, const T, const notice>) {
            offer(run, e, read<T>(w, n->after), about);
        } else {
            amendment payload{w, qv_amend_at_(n, n->type, nullptr)};
            offer(run, e, lend<T>(w, payload.value), about);
        }
    }

    struct amendment {
        qv_world *world;
        void *value;

        ~amendment() {
            if constexpr (is_boxed<T>) boxing<T>::sync(world, value, true);
        }
    };
};

// The same for a link, whose target follows its source.
template <class T, parts Offered, class F, class Entity = entity> struct link_listener {
    F run;

    void operator()(qv_world *w, const qv_notice *n) {
        const Entity source(w, n->entity), target(w, n->target);
        const T &value = read<T>(w, Offered == parts::before ? n->before : n->after);
        if constexpr (Offered == parts::both) {
            offer(run, source, target, value, read<T>(w, n->before), notice(w, n));
        } else {
            offer(run, source, target, value, notice(w, n));
        }
    }
};

// A listener with the matchers that its trigger refers to.
template <class Listener, class From, class To> struct matched_listener : Listener {
    From from;
    To to;
};

// `Self` has c_world(), and target_id(), which is QV_NONE for a world.
template <class Self> class observing {
  public:
    // (entity, const T &). One that takes a T & changes the event for the observers that follow.
    template <class T, class F>
    observer on(F run, observer_options desc = {}, site where = site::here()) const {
        return add(QV_EMIT, event_type_of<T>(), listener<T, parts::payload, F>{std::move(run)},
                   desc, where);
    }

    // (entity, const T &)
    template <class T, class F>
    observer on_add(F run, observer_options desc = {}, site where = site::here()) const {
        return add(QV_ADD, type_of<T>(), listener<T, parts::after, F>{std::move(run)}, desc, where);
    }

    template <class T, class F>
    observer on_remove(F run, observer_options desc = {}, site where = site::here()) const {
        return add(QV_REMOVE, type_of<T>(), listener<T, parts::before, F>{std::move(run)}, desc,
                   where);
    }

    // (entity, const T &now, const T &before)
    template <class T, class F>
    observer on_change(F run, observer_options desc = {}, site where = site::here()) const {
        return add(QV_CHANGE, type_of<T>(), listener<T, parts::both, F>{std::move(run)}, desc,
                   where);
    }

    // (entity)
    template <class F>
    observer on_dying(F run, observer_options desc = {}, site where = site::here()) const {
        return add(QV_DYING, nullptr, listener<int, parts::none, F>{std::move(run)}, desc, where);
    }

    template <class F>
    observer on_despawn(F run, observer_options desc = {}, site where = site::here()) const {
        return add(QV_DESPAWN, nullptr, listener<int, parts::none, F>{std::move(run)}, desc, where);
    }

    // (entity) when it starts, or stops, having all of these and none of a qv::without.
    template <class... T, class F>
    observer on_match(F run, observer_options desc = {}, site where = site::here()) const {
        return add_match(QV_MATCH, type_list<T...>(), std::move(run), desc, where);
    }

    template <class... T, class F>
    observer on_unmatch(F run, observer_options desc = {}, site where = site::here()) const {
        return add_match(QV_UNMATCH, type_list<T...>(), std::move(run), desc, where);
    }

    // (entity source, entity target, const T &). An entity hears of the links that lead from it.
    template <class T, class F>
    observer on_link(F run, observer_options desc = {}, site where = site::here()) const {
        return add(QV_LINK, relation_type<T>(), link_listener<T, parts::after, F>{std::move(run)},
                   desc, where);
    }

    template <class T, class F>
    observer on_unlink(F run, observer_options desc = {}, site where = site::here()) const {
        return add(QV_UNLINK, relation_type<T>(),
                   link_listener<T, parts::before, F>{std::move(run)}, desc, where);
    }

    // (entity source, entity target, const T &now, const T &before)
    template <class T, class F>
    observer on_relink(F run, observer_options desc = {}, site where = site::here()) const {
        return add(QV_RELINK, relation_type<T>(), link_listener<T, parts::both, F>{std::move(run)},
                   desc, where);
    }

    // (entity, const T &) for every value of a state.
    template <class T, class F>
    observer on_enter(F run, observer_options desc = {}, site where = site::here()) const {
        return add(QV_ENTER, state_type<T>(), listener<T, parts::after, F>{std::move(run)}, desc,
                   where);
    }

    template <class T, class F>
    observer on_exit(F run, observer_options desc = {}, site where = site::here()) const {
        return add(QV_EXIT, state_type<T>(), listener<T, parts::before, F>{std::move(run)}, desc,
                   where);
    }

    // (entity, const T &now, const T &before)
    template <class T, class F>
    observer on_transition(F run, observer_options desc = {}, site where = site::here()) const {
        return add(QV_TRANSITION, state_type<T>(), listener<T, parts::both, F>{std::move(run)},
                   desc, where);
    }

    // The same for some values. Each of `from` and `to` is an enum's value or a predicate.
    template <class To, class F>
    auto on_enter(To to, F run, observer_options desc = {}, site where = site::here()) const
        -> std::enable_if_t<!std::is_base_of_v<option, F>, observer> {
        using T = typename matcher<To>::state;
        return add_matched<T, parts::after>(QV_ENTER, nullptr, matcher<To>{std::move(to)},
                                            std::move(run), desc, where);
    }

    template <class From, class F>
    auto on_exit(From from, F run, observer_options desc = {}, site where = site::here()) const
        -> std::enable_if_t<!std::is_base_of_v<option, F>, observer> {
        using T = typename matcher<From>::state;
        return add_matched<T, parts::before>(QV_EXIT, matcher<From>{std::move(from)}, nullptr,
                                             std::move(run), desc, where);
    }

    template <class From, class To, class F>
    observer on_transition(From from, To to, F run, observer_options desc = {},
                           site where = site::here()) const {
        using T = typename matcher<From>::state;
        return add_matched<T, parts::both>(QV_TRANSITION, matcher<From>{std::move(from)},
                                           matcher<To>{std::move(to)}, std::move(run), desc, where);
    }

  private:
    const Self &self() const { return static_cast<const Self &>(*this); }

    observer start(qv_notice_kind kind, const qv_type *type, qv_observer_desc &desc) const {
        desc.on[0].kind = kind;
        desc.on[0].type = type;
        if (self().target_id()) desc.on[0].entity = self().target_id();
        return {self().c_world(), qv_observe_using(self().c_world(), &desc)};
    }

    template <class Listener>
    observer add(qv_notice_kind kind, const qv_type *type, Listener hear, qv_observer_desc &desc,
                 site where) const {
        if (!self().c_world()) return {};
        desc.run = callback<const qv_notice *>(desc, std::move(hear), where);
        return start(kind, type, desc);
    }

    template <class F>
    observer add_match(qv_notice_kind kind, const qv_type *const *all, F run,
                       qv_observer_desc &desc, site where) const {
        desc.on[0].with = all;
        desc.on[0].without = std::exchange(desc.without, nullptr);
        return add(kind, nullptr, listener<int, parts::none, F>{std::move(run)}, desc, where);
    }

    template <class T, parts Offered, class From, class To, class F>
    observer add_matched(qv_notice_kind kind, From from, To to, F run, qv_observer_desc &desc,
                         site where) const {
        using whole = matched_listener<listener<T, Offered, F>, From, To>;
        qv_world *w = self().c_world();
        if (!w) return {};
        const qv_type *type = state_type<T>();
        desc.run = callback<const qv_notice *>(
            desc, whole{{std::move(run)}, std::move(from), std::move(to)}, where);
        whole &kept = static_cast<closure<whole> *>(desc.user)->state;
        qv_pattern leaving[2]{}, entering[2]{};
        if constexpr (!std::is_null_pointer_v<From>)
            desc.on[0].from = &(leaving[0] = kept.from.pattern(w));
        if constexpr (!std::is_null_pointer_v<To>)
            desc.on[0].to = &(entering[0] = kept.to.pattern(w));
        return start(kind, type, desc);
    }
};

} // namespace detail
} // namespace qv

#endif
