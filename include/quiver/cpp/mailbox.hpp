// Posting events from other threads.
#ifndef QUIVER_CPP_MAILBOX_HPP
#define QUIVER_CPP_MAILBOX_HPP

#include <quiver/cpp/world.hpp>
#include <quiver/thread.h>

namespace qv {

// Open it on the world's thread. It closes when it is destroyed, and may outlive the world.
class mailbox {
    struct closer {
        void operator()(qv_mailbox *open) const { qv_mailbox_close(open); }
    };

    qv_world *world_;
    std::unique_ptr<qv_mailbox, closer> box_;

  public:
    explicit mailbox(world_ref w, size_t capacity = 0)
        : world_(w), box_(qv_mailbox_open(w, capacity)) {}

    explicit operator bool() const { return box_ != nullptr; }
    void close() { box_.reset(); }

    // From any thread. If the event throws as it is copied, the exception goes to the caller.
    template <class T> status post(T payload) const { return post(entity(), std::move(payload)); }

    template <class T> status post(entity target, T payload) const {
        if (!box_) return QV_CLOSED;
        const void *data = std::addressof(payload);
        std::optional<detail::argument<T>> given;
        if constexpr (detail::is_boxed<T>) {
            data = given.emplace(world_, std::move(payload), std::nothrow).data();
            if (given->failure()) return given->failure();
        }
        return qv_post_value(box_.get(), target.id(), event_type_of<T>(), data);
    }
};

} // namespace qv

#endif
