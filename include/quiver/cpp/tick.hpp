// Ticks, and the systems that run in them.
#ifndef QUIVER_CPP_TICK_HPP
#define QUIVER_CPP_TICK_HPP

#include <quiver/cpp/world.hpp>
#include <quiver/tick.h>

namespace qv {

class system : public detail::handle<qv_system> {
  public:
    using handle::handle;

    status cancel() const { return change(qv_system_remove); }
};

class tick : public detail::handle<qv_tick> {
  public:
    using handle::handle;

    // With no rate, it comes once in each step.
    explicit tick(world_ref w, double per_second = 0, options<qv_tick_desc> desc = {}) {
        desc.rate = per_second;
        *this = {w.c_world(), qv_tick_start_using(w, &desc)};
    }

    // (double dt, const qv_frame &)
    template <class F>
    system add(F run, options<qv_system_desc> desc = {}, site where = site::here()) const {
        if (!c_world()) return {};
        auto body = [f = std::move(run)](qv_world *, const qv_frame *frame) mutable {
            detail::offer(f, frame->dt, *frame);
        };
        desc.tick = id();
        desc.run = detail::callback<const qv_frame *>(desc, std::move(body), where);
        return {c_world(), qv_system_add_using(c_world(), &desc)};
    }

    status cancel() const { return change(qv_tick_cancel); }
};

} // namespace qv

#endif
