// What all handles share, and the wrapper that ends one with its scope.
#ifndef QUIVER_CPP_HANDLE_HPP
#define QUIVER_CPP_HANDLE_HPP

#include <quiver/attachment_.h>
#include <quiver/cpp/base.hpp>

namespace qv {
namespace detail {

// A null one gives QV_STALE.
template <class Id> class handle {
    qv_world *world_ = nullptr;
    Id id_{};

  public:
    handle() = default;
    handle(qv_world *w, Id made) : world_(w), id_(made) {}

    qv_world *c_world() const { return world_; }
    Id id() const { return id_; }

    // False if it is null, as it is when making it failed.
    explicit operator bool() const { return id_.id != 0; }

  protected:
    template <class... Rest>
    status change(status (*call)(qv_world *, Id, Rest...), std::common_type_t<Rest>... rest) const {
        return world_ ? call(world_, id_, rest...) : QV_STALE;
    }

    template <class Result>
    Result ask(Result (*call)(qv_world *, Id), Result otherwise = {}) const {
        return world_ ? call(world_, id_) : otherwise;
    }
};

template <class Handle> void end(const Handle &ending) {
    if constexpr (std::is_same_v<Handle, world_ref>) {
        qv_world_destroy(ending.c_world());
    } else if constexpr (std::is_same_v<Handle, entity>) {
        ending.despawn();
    } else {
        ending.cancel();
    }
}

} // namespace detail

// qv::scoped watch = w.on<Damage>(...) cancels the handle when it goes, or despawns an entity.
// It can be moved and not copied. If its world ends first, it becomes null.
template <class Handle> class scoped : public Handle, private qv_attachment_ {
  public:
    scoped() {
        next_ = nullptr;
        link_ = nullptr;
        end_ = [](qv_attachment_ *self) { static_cast<scoped *>(self)->release(); };
    }

    scoped(Handle held) : scoped() { hold(held); }
    scoped(scoped &&other) noexcept : scoped(other.release()) {}
    ~scoped() { reset(); }

    scoped &operator=(scoped &&other) noexcept {
        Handle next = other.release();
        reset();
        hold(next);
        return *this;
    }

    // Ends it now.
    void reset() {
        if (this->c_world()) detail::end(Handle(*this));
        release();
    }

    // Gives up the handle without ending it.
    Handle release() {
        qv_detach_(this);
        return std::exchange(static_cast<Handle &>(*this), Handle());
    }

  private:
    void hold(Handle held) {
        static_cast<Handle &>(*this) = held;
        if (held.c_world()) qv_attach_to_world_(held.c_world(), this);
    }
};

} // namespace qv

#endif
