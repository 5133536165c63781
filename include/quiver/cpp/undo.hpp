// Undo and redo.
#ifndef QUIVER_CPP_UNDO_HPP
#define QUIVER_CPP_UNDO_HPP

#include <quiver/cpp/world.hpp>
#include <quiver/undo.h>

namespace qv {

// Options for a stack: how many steps it keeps, and what it covers.
constexpr auto limit(uint32_t steps) {
    return configure([steps](qv_undo_stack_desc &desc) { desc.limit = steps; });
}

template <class... T> auto covering() {
    return configure([](qv_undo_stack_desc &desc) { desc.types = detail::type_list<T...>(); });
}

inline auto under(entity top) {
    return configure([top](qv_undo_stack_desc &desc) { desc.top = top.id(); });
}

class undo_stack : public detail::handle<qv_undo_stack> {
  public:
    using handle::handle;

    explicit undo_stack(world_ref w, options<qv_undo_stack_desc> desc = {})
        : handle(w.c_world(), qv_undo_stack_create_using(w, &desc)) {}

    // As world::trial. What is kept becomes a step, or with `merge` a part of the latest.
    template <class Run, class Done = std::nullptr_t>
    outcome step(Run run, Done done = nullptr, site where = site::here()) const {
        return start(qv_undo_step_using, false, std::move(run), std::move(done), where);
    }

    template <class Run, class Done = std::nullptr_t>
    outcome merge(Run run, Done done = nullptr, site where = site::here()) const {
        return start(qv_undo_step_using, true, std::move(run), std::move(done), where);
    }

    template <class Done = std::nullptr_t>
    outcome undo(Done done = nullptr, site where = site::here()) const {
        return start(qv_undo_using, false, nullptr, std::move(done), where);
    }

    template <class Done = std::nullptr_t>
    outcome redo(Done done = nullptr, site where = site::here()) const {
        return start(qv_redo_using, false, nullptr, std::move(done), where);
    }

    outcome clear(site where = site::here()) const {
        return start(qv_undo_clear_using, false, nullptr, nullptr, where);
    }

    size_t undo_count() const { return ask(qv_undo_count); }
    size_t redo_count() const { return ask(qv_redo_count); }
    status cancel() const { return change(qv_undo_stack_cancel); }

  private:
    template <class Run, class Done>
    outcome start(status (*call)(qv_world *, qv_undo_stack, const qv_trial_desc *), bool merges,
                  Run run, Done done, site where) const {
        if (!c_world()) return {{QV_STALE, false, 0, "the stack is null"}};
        auto begin = [&](qv_trial_desc &desc) {
            desc.merge = merges;
            return call(c_world(), id(), &desc);
        };
        return detail::attempt(begin, std::move(run), nullptr, std::move(done), where);
    }
};

} // namespace qv

#endif
