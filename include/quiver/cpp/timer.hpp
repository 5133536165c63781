// Timers. An entity's belong to it and are aimed at it, and a world's have no target.
#ifndef QUIVER_CPP_TIMER_HPP
#define QUIVER_CPP_TIMER_HPP

#include <quiver/cpp/callback.hpp>
#include <quiver/cpp/handle.hpp>
#include <quiver/cpp/options.hpp>
#include <quiver/timer.h>

namespace qv {

class timer : public detail::handle<qv_timer> {
  public:
    using handle::handle;

    status cancel() const { return change(qv_timer_cancel); }
    status restart(seconds delay) const { return change(qv_timer_restart, delay.count); }
    status pause() const { return change(qv_timer_pause); }
    status resume() const { return change(qv_timer_resume); }
    status fire() const { return change(qv_timer_fire); }
    bool alive() const { return ask(qv_timer_alive); }
    double left() const { return ask(qv_timer_left, QV_NEVER); }
};

using timer_options = options<qv_timer_desc>;

namespace detail {

// `Self` is as for `observing`.
template <class Self, class Entity = entity> class timing {
  public:
    // (entity, timer)
    template <class F>
    timer after(seconds delay, F run, timer_options desc = {}, site where = site::here()) const {
        if (!self().c_world()) return {};
        auto body = [f = std::move(run)](qv_world *w, const qv_timer_call *call) mutable {
            offer(f, Entity(w, call->target), timer(w, call->timer));
        };
        desc.run = callback<const qv_timer_call *>(desc, std::move(body), where);
        return start_timer(delay, desc);
    }

    template <class F>
    timer every(seconds period, F run, timer_options desc = {}, site where = site::here()) const {
        desc.every = period.count;
        return after(period, std::move(run), desc, where);
    }

    // These are data, so they are saved. A world's is a broadcast.
    template <class T> timer emit_after(seconds delay, T payload, timer_options desc = {}) const {
        return start_with(delay, desc, &qv_timer_desc::event, event_type_of<T>(),
                          std::move(payload));
    }

    template <class T> timer emit_every(seconds period, T payload, timer_options desc = {}) const {
        desc.every = period.count;
        return emit_after(period, std::move(payload), desc);
    }

  protected:
    timer start_timer(seconds delay, qv_timer_desc &desc) const {
        qv_world *w = self().c_world();
        desc.after = delay.count;
        desc.target = self().target_id();
        return w ? timer(w, qv_timer_start_using(w, &desc)) : timer();
    }

    template <class T>
    timer start_with(seconds delay, qv_timer_desc desc, qv_value qv_timer_desc::*place,
                     const qv_type *type, T value) const {
        argument<T> given(self().c_world(), std::move(value));
        desc.*place = {type, given.data()};
        return given.failure() ? timer() : start_timer(delay, desc);
    }

  private:
    const Self &self() const { return static_cast<const Self &>(*this); }
};

} // namespace detail
} // namespace qv

#endif
