// Components and states that follow from others. Each lasts as long as the world.
#ifndef QUIVER_CPP_DERIVED_HPP
#define QUIVER_CPP_DERIVED_HPP

#include <quiver/cpp/entity.hpp>
#include <quiver/derived.h>

namespace qv::detail {

template <class T> status set_result(qv_world *w, T &&result) {
    return pass<T>(w, std::forward<T>(result), [&](const void *data) {
        return qv_set_result_at_(w, type_of<T>(), data, nullptr);
    });
}

template <class T, class F, class... Sources> struct state_function {
    F compute;
    qv_world *world;
    std::unique_ptr<T> object{}; // the library copies these after the call
    std::unique_ptr<argument<T>> result{};

    template <size_t... I>
    bool work_out(const void *const *sources, void *value, std::index_sequence<I...>) {
        std::optional<T> next = compute(read_if<Sources>(sources[I])...);
        if (!next) return false;
        object = std::make_unique<T>(std::move(*next));
        result = std::make_unique<argument<T>>(world, *object);
        std::memcpy(value, result->data(), type_of<T>()->size);
        return !result->failure();
    }

    static bool call(const void *const *sources, void *value, void *user) noexcept {
        bool exists = false;
        using kept = closure<state_function>;
        kept::run(static_cast<kept *>(user)->state.world, user, [&](state_function &self) {
            exists = self.work_out(sources, value, std::index_sequence_for<Sources...>{});
        });
        return exists;
    }
};

template <class World> class deriving {
  public:
    // w.derive<Power, Base>([](qv::entity e, const Base &base) { return Power{...}; }) gives one to
    // each entity that has the sources. It may return a std::optional.
    template <class T, class... Sources, class F>
    status derive(F compute, options<qv_derived_desc> desc = {}, site where = site::here()) const {
        auto body = [f = std::move(compute)](qv_world *w, qv_entity id) mutable {
            const entity e(w, id);
            if (!e.has<Sources...>()) return;
            std::optional<T> result = offer(f, e, *e.get<Sources>()...);
            if (result) set_result<T>(w, std::move(*result));
        };
        desc.type = type_of<T>();
        desc.with = type_list<Sources...>();
        desc.run = callback<qv_entity>(desc, std::move(body), where);
        return qv_derive_using(raw(), &desc);
    }

    // w.substate(Pause::running, Screen::game) exists while the parent has one of those values.
    template <class T, class Parent, class... More>
    status substate(T initial, Parent value, More... more) const {
        const qv_pattern patterns[] = {equals(value), equals(more)..., {}};
        return pass<T>(raw(), std::move(initial), [&](const void *data) {
            qv_substate_desc desc{};
            desc.initial = {state_type<T>(), data};
            desc.parent = state_type<Parent>();
            desc.patterns = patterns;
            return qv_substate_using(raw(), &desc);
        });
    }

    // w.computed_state<Alarm, Door, Guard>([](const Door *, const Guard *) -> std::optional<Alarm>)
    template <class T, class... Sources, class F>
    status computed_state(F compute, site where = site::here()) const {
        using function = state_function<T, F, Sources...>;
        qv_computed_state_desc desc{};
        desc.type = state_type<T>();
        desc.sources = type_list<Sources...>();
        desc.compute = function::call;
        desc.site = site_text<F>(where);
        desc.user = new closure<function>{{std::move(compute), raw()}, desc.site};
        if (qv_cleanup_create(raw(), qv_owner{}, closure<function>::release, desc.user).id)
            return qv_computed_state_using(raw(), &desc);
        status failure = qv_last_status(raw());
        closure<function>::release(raw(), desc.user);
        return failure;
    }

  private:
    qv_world *raw() const { return static_cast<const World &>(*this).c_world(); }
};

} // namespace qv::detail

#endif
