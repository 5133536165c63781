// Turning lambdas into the library's callbacks, and giving each the arguments that it takes.
#ifndef QUIVER_CPP_CALLBACK_HPP
#define QUIVER_CPP_CALLBACK_HPP

#include <quiver/cpp/base.hpp>

namespace qv::detail {

template <class... T> struct types {};

// Whether F can be called with the arguments that are `Taken`, and then some of the `Rest`.
template <class F, class Taken, class... Rest> struct accepts;

template <class F, class... Taken>
struct accepts<F, types<Taken...>> : std::is_invocable<F &, Taken &...> {};

template <class F, class... Taken, class Next, class... Rest>
struct accepts<F, types<Taken...>, Next, Rest...>
    : std::disjunction<accepts<F, types<Taken..., Next>, Rest...>,
                       accepts<F, types<Taken...>, Rest...>> {};

template <class F, class... Offered> constexpr bool takes = accepts<F, types<>, Offered...>::value;

template <class... Taken> struct caller {
    template <class F> static decltype(auto) call(F &f, Taken &...taken) { return f(taken...); }

    template <class F, class Next, class... Rest>
    static decltype(auto) call(F &f, Taken &...taken, [[maybe_unused]] Next &next, Rest &...rest) {
        if constexpr (accepts<F, types<Taken..., Next>, Rest...>::value) {
            return caller<Taken..., Next>::call(f, taken..., next, rest...);
        } else {
            return call(f, taken..., rest...);
        }
    }
};

// Calls `f` with those of the arguments that it takes, preferring the earlier.
template <class F, class... Offered> decltype(auto) offer(F &f, Offered &&...offered) {
    static_assert(takes<F, std::remove_reference_t<Offered>...>,
                  "a callback may take only the arguments that its call offers, in their order");
    return caller<>::call(f, offered...);
}

// The parameters of a function, or of a lambda that is not generic.
template <class F> struct parameters : parameters<decltype(&F::operator())> {};
template <class R, class... P> struct parameters<R (*)(P...)> { using list = types<P...>; };
template <class R, class... P> struct parameters<R (*)(P...) noexcept> : parameters<R (*)(P...)> {};
template <class R, class C, class... P>
struct parameters<R (C::*)(P...)> : parameters<R (*)(P...)> {};
template <class R, class C, class... P>
struct parameters<R (C::*)(P...) const> : parameters<R (*)(P...)> {};
template <class R, class C, class... P>
struct parameters<R (C::*)(P...) noexcept> : parameters<R (*)(P...)> {};
template <class R, class C, class... P>
struct parameters<R (C::*)(P...) const noexcept> : parameters<R (*)(P...)> {};

// The `user` of a descriptor.
template <class State> struct closure {
    State state;
    const char *site;

    // Hands one to the descriptor, whose call will release it.
    template <class Desc> static closure &give(Desc &desc, State &&state, qv::site where) {
        auto *made = new closure{std::move(state), site_text<State>(where)};
        desc.user = made;
        desc.release = release;
        desc.site = made->site;
        return *made;
    }

    static void release(qv_world *w, void *user) noexcept {
        guarded(w, {"a callback's destructor"}, [&] { delete static_cast<closure *>(user); });
    }

    // Gives `body` the state.
    template <class Body> static status run(qv_world *w, void *user, Body &&body) noexcept {
        closure &self = *static_cast<closure *>(user);
        return catching(
            [&] { body(self.state); },
            [&](status why, const char *text) {
                return report(w, why, {"a callback", nullptr, self.site}, "threw", text);
            });
    }
};

template <class Body, class... Middle> struct c_function {
    static void call(qv_world *w, Middle... middle, void *user) noexcept {
        closure<Body>::run(w, user, [&](Body &body) { body(w, middle...); });
    }
};

// Makes `body(world, middle...)` the descriptor's `user`, and gives the function that calls it.
template <class... Middle, class Desc, class Body>
auto callback(Desc &desc, Body body, site where) {
    closure<Body>::give(desc, std::move(body), where);
    return &c_function<Body, Middle...>::call;
}

} // namespace qv::detail

#endif
