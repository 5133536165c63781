// Atomic blocks, trials and previews.
#ifndef QUIVER_CPP_TRIAL_HPP
#define QUIVER_CPP_TRIAL_HPP

#include <quiver/cpp/callback.hpp>
#include <quiver/cpp/type.hpp>
#include <quiver/trial.h>

namespace qv {

// True if it ran to its end. Otherwise `status` and `reason` say why not.
struct outcome : qv_outcome {
    explicit operator bool() const { return status == QV_OK; }
};

namespace detail {

// Each of the three may be nullptr.
template <class Run, class Look, class Done> struct trial_functions {
    Run run;
    Look look;
    Done done;
};

// `start` is given the descriptor.
template <class Start, class Run, class Look, class Done>
outcome attempt(Start start, Run run, Look look, Done done, site where) {
    using functions = trial_functions<Run, Look, Done>;
    using kept = closure<functions>;
    outcome result{};
    qv_trial_desc desc{};
    desc.outcome = &result;
    kept::give(desc, functions{std::move(run), std::move(look), std::move(done)}, where);
    if constexpr (!std::is_null_pointer_v<Run>)
        desc.run = [](qv_world *w, void *user) {
            kept::run(w, user, [](functions &f) { f.run(); });
        };
    if constexpr (!std::is_null_pointer_v<Look>)
        desc.look = [](qv_world *w, void *user) {
            kept::run(w, user, [](functions &f) { f.look(); });
        };
    if constexpr (!std::is_null_pointer_v<Done>) {
        desc.done = [](qv_world *w, const qv_outcome *how, void *user) {
            kept::run(w, user, [&](functions &f) { offer(f.done, outcome{*how}); });
        };
    }
    status ended = start(desc);
    if (!result.status) result.status = ended;
    return result;
}

template <class World> class trying {
  public:
    // A batch that happens whole or not at all.
    template <class Run> outcome atomic(Run run, site where = site::here()) const {
        return attempt(starter(qv_atomic_using), std::move(run), nullptr, nullptr, where);
    }

    // As qv_try: `look` runs once the rules have. With `done`, which is offered the outcome, one
    // that cannot run at once is queued, so the functions should then capture by value.
    template <class Run, class Look = std::nullptr_t, class Done = std::nullptr_t>
    outcome trial(Run run, Look look = nullptr, Done done = nullptr,
                  site where = site::here()) const {
        return attempt(starter(qv_try_using), std::move(run), std::move(look), std::move(done),
                       where);
    }

    // The same, but it is never kept.
    template <class Run, class Look = std::nullptr_t, class Done = std::nullptr_t>
    outcome preview(Run run, Look look = nullptr, Done done = nullptr,
                    site where = site::here()) const {
        return attempt(starter(qv_preview_using), std::move(run), std::move(look), std::move(done),
                       where);
    }

    status veto(const char *reason = nullptr) const { return qv_veto_with(raw(), reason); }
    bool in_trial() const { return qv_in_trial(raw()); }

    // In a `look`: an event that `run` sent, as amended. Null if that one is no T.
    template <class T> const T *sent(size_t index = 0) const {
        qv_value event = qv_sent_at(raw(), index).event;
        return event.type == event_type_of<T>() ? std::addressof(read<T>(raw(), event.data))
                                                : nullptr;
    }

  private:
    qv_world *raw() const { return static_cast<const World &>(*this).c_world(); }

    auto starter(status (*call)(qv_world *, const qv_trial_desc *)) const {
        return [w = raw(), call](qv_trial_desc &desc) { return call(w, &desc); };
    }
};

} // namespace detail
} // namespace qv

#endif
