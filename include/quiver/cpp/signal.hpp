// Signals, computeds and effects. Values are compared by their operator==, or their listed fields.
#ifndef QUIVER_CPP_SIGNAL_HPP
#define QUIVER_CPP_SIGNAL_HPP

#include <quiver/cpp/world.hpp>
#include <quiver/signal.h>

namespace qv {

// A signal, a computed or a list's row, for reading.
template <class T> class readable : public detail::handle<qv_signal> {
  public:
    using handle::handle;

    // A reference is good as long as qv_get's pointer is.
    using result = std::conditional_t<detail::is_boxed<T>, const T &, T>;

    // One that has ended gives zeros, or a default object.
    result get() const { return fetch(0); }
    result operator()() const { return fetch(0); }
    result peek() const { return fetch(QV_GET_UNTRACKED); }

    // Empty if it has ended or has failed, and the failure is then not reported.
    std::optional<T> try_get() const {
        const void *value = find(QV_GET_TRY);
        return value ? std::optional<T>(detail::read<T>(c_world(), value)) : std::nullopt;
    }

    // Null, unless it has failed. For a computed that threw, it is the exception's what().
    const char *failure() const { return ask(qv_signal_failure, qv_status_message(QV_STALE)); }

    // (const T &now, const T &before)
    template <class F>
    observer on_change(F run, observer_options desc = {}, site where = site::here()) const {
        if (!c_world()) return {};
        auto body = [f = std::move(run)](qv_world *w, const qv_notice *n) mutable {
            detail::offer(f, detail::read<T>(w, n->after), detail::read<T>(w, n->before),
                          notice(w, n));
        };
        desc.on[0] = qv_on_signal(c_world(), id());
        desc.run = detail::callback<const qv_notice *>(desc, std::move(body), where);
        return {c_world(), qv_observe_using(c_world(), &desc)};
    }

    status cancel() const { return change(qv_signal_dispose); }

  private:
    const void *find(unsigned flags) const {
        return c_world() ? qv_signal_get_at_(c_world(), id(), type_of<T>(), flags, nullptr)
                         : nullptr;
    }

    result fetch(unsigned flags) const {
        const void *value = find(flags);
        return value ? detail::read<T>(c_world(), value) : detail::default_of<T>();
    }
};

template <class T> class signal : public readable<T> {
  public:
    using readable<T>::readable;

    explicit signal(world_ref w, T initial = T{}, options<qv_signal_desc> desc = {}) {
        detail::argument<T> given(w, std::move(initial));
        desc.initial = {type_of<T>(), given.data()};
        if (!given.failure()) *this = {w.c_world(), qv_signal_create_using(w, &desc)};
    }

    status set(const T &value) const { return store(value); }
    status set(T &&value) const { return store(std::move(value)); }

    // Has `edit` change a copy, and sets that. It does not make a reader depend on the signal.
    template <class F> status update(F &&edit) const {
        T value = this->peek();
        edit(value);
        return set(std::move(value));
    }

  private:
    template <class Value> status store(Value &&value) const {
        qv_world *w = this->c_world();
        if (!w) return QV_STALE;
        return detail::pass<T>(w, std::forward<Value>(value), [&](const void *data) {
            return qv_signal_set_at_(w, this->id(), type_of<T>(), data, nullptr);
        });
    }
};

template <class T> signal(world_ref, T, options<qv_signal_desc> = {}) -> signal<T>;
signal(world_ref, const char *, options<qv_signal_desc> = {})->signal<std::string>;

// If its function throws, it fails as by qv_set_failure, which a reader either handles or reports.
template <class T> class computed : public readable<T> {
  public:
    using readable<T>::readable;

    template <class F, class = std::invoke_result_t<F &>>
    computed(world_ref w, F compute, options<qv_computed_desc> desc = {},
             site where = site::here()) {
        auto body = [f = std::move(compute)](qv_world *in) mutable {
            auto fail = [&](status why, const char *text) { return qv_set_failure(in, why, text); };
            detail::catching(
                [&] {
                    if (status failure = detail::set_result<T>(in, f())) fail(failure, nullptr);
                },
                fail);
        };
        desc.type = type_of<T>();
        desc.run = detail::callback(desc, std::move(body), where);
        *this = {w.c_world(), qv_computed_create_using(w, &desc)};
    }
};

template <class F>
computed(world_ref, F, options<qv_computed_desc> = {})
    -> computed<std::decay_t<std::invoke_result_t<F &>>>;

class effect : public detail::handle<qv_effect> {
  public:
    using handle::handle;

    // (effect)
    template <class F, class = std::enable_if_t<!std::is_same_v<F, qv_effect>>>
    effect(world_ref w, F run, options<qv_effect_desc> desc = {}, site where = site::here()) {
        auto body = [f = std::move(run)](qv_world *in) mutable {
            detail::offer(f, effect(in, qv_effect_self(in)));
        };
        desc.run = detail::callback(desc, std::move(body), where);
        *this = {w.c_world(), qv_effect_create_using(w, &desc)};
    }

    status cancel() const { return change(qv_effect_dispose); }
    bool alive() const { return ask(qv_effect_alive); }
};

// It ends before the effect's next run, or with it.
inline owner<> owned_by(effect running) {
    return {QV_OWNER_EFFECT, running.id().id, nullptr, QV_NONE};
}

} // namespace qv

#endif
