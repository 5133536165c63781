// Worlds. Their calls for observers, timers, hooks, queries, derived types and trials are in those
// parts' headers.
#ifndef QUIVER_CPP_WORLD_HPP
#define QUIVER_CPP_WORLD_HPP

#include <quiver/cpp/derived.hpp>
#include <quiver/cpp/hook.hpp>
#include <quiver/cpp/owner.hpp>
#include <quiver/cpp/query.hpp>
#include <quiver/cpp/trial.hpp>
#include <quiver/snapshot.h>

namespace qv {

// A world that something else owns, such as C code. It converts to and from a qv_world *.
class world_ref : public detail::observing<world_ref>,
                  public detail::timing<world_ref>,
                  public detail::hooking<world_ref>,
                  public detail::querying<world_ref>,
                  public detail::deriving<world_ref>,
                  public detail::trying<world_ref> {
    qv_world *world_ = nullptr;

  public:
    world_ref() = default;
    world_ref(qv_world *w) : world_(w) {}

    qv_world *c_world() const { return world_; }
    operator qv_world *() const { return world_; }

    // (status, const char *message) hears mistakes, limits and exceptions in place of stderr.
    template <class F> status on_error(F handler) const {
        auto hear = [](qv_world *, status why, const char *message, void *user) {
            detail::closure<F>::run(nullptr, user, [&](F &f) { detail::offer(f, why, message); });
        };
        return qv_set_error_handler(world_, hear,
                                    new detail::closure<F>{std::move(handler), nullptr},
                                    detail::closure<F>::release);
    }

    // As qv_register, so that scripts and files can name them.
    template <class... T> status introduce() const {
        return qv_register_types(world_, detail::type_list<T...>());
    }
    template <class... T> status introduce_events() const {
        return qv_register_types(world_, detail::event_list<T...>());
    }

    // Entities

    // Gives a null entity on failure.
    template <class... Values> entity spawn(Values &&...values) const {
        if constexpr (sizeof...(Values) == 0) {
            return {world_, qv_spawn(world_)};
        } else {
            return spawn_with(
                detail::argument<std::decay_t<Values>>(world_, std::forward<Values>(values))...);
        }
    }

    entity operator[](qv_entity id) const { return {world_, id}; }
    entity find(const char *name) const { return {world_, qv_find(world_, name)}; }
    status clear() const { return qv_world_clear(world_); }

    // The world's own entity, whose components are the resources and the global states.
    entity resources() const { return {world_, QV_WORLD}; }
    template <class T> const T *get() const { return resources().get<T>(); }
    template <class T> T &edit() const { return resources().edit<T>(); }
    template <class T> status set(T &&value) const {
        return resources().set(std::forward<T>(value));
    }

    // Events

    template <class Event> status broadcast(Event &&payload) const {
        using T = std::decay_t<Event>;
        return detail::pass<T>(world_, std::forward<Event>(payload), [&](const void *data) {
            return qv_broadcast_at_(world_, event_type_of<T>(), data, nullptr);
        });
    }

    // To each of several targets, or with qv::settled.
    template <class T, class Entities = std::initializer_list<entity>>
    status send(const Entities &targets, T payload, options<qv_send_desc> desc = {}) const {
        std::vector<qv_entity> ids;
        for (entity target : targets) ids.push_back(target.id());
        if (ids.empty()) return QV_OK;
        desc.targets = ids.data();
        desc.target_count = ids.size();
        return detail::pass<T>(world_, std::move(payload), [&](const void *data) {
            desc.event = {event_type_of<T>(), data};
            return qv_send_using(world_, &desc);
        });
    }

    // The calls that `body` makes are one tree. If it throws, those so far stand, and the exception
    // goes on to the caller.
    template <class F> status batch(F &&body) const {
        detail::batch one(world_);
        body();
        return one.end();
    }

    // Calls `body` once, when the owner ends; never, if this call fails.
    template <size_t N, class F>
    status on_end(const owner<N> &of, F body, site where = site::here()) const {
        using kept = detail::closure<F>;
        auto end = [](qv_world *w, void *user) {
            kept::run(w, user, [](F &f) { f(); });
            kept::release(w, user);
        };
        auto *made = new kept{std::move(body), detail::site_text<F>(where)};
        detail::batch one(world_); // so that a null handle means that it was never made
        if (qv_cleanup_create(world_, of.c_owner(), end, made).id) return one.end();
        status failure = qv_last_status(world_);
        kept::release(world_, made);
        return failure;
    }

    // The loop

    // Time then passes only by `advance`. Call it before anything else uses the clock.
    status use_manual_clock() const {
        qv_loop_desc desc{};
        desc.manual_clock = true;
        return qv_loop_open_using(world_, &desc);
    }

    // Moves a manual clock, and takes a step.
    status advance(seconds elapsed) const {
        status failure = qv_clock_advance(world_, elapsed.count);
        return failure ? failure : step();
    }

    status step() const { return qv_loop_step(world_, nullptr); }
    status run() const { return qv_loop_run(world_); }
    void stop() const { qv_loop_stop(world_); }
    double now() const { return qv_now(world_); }

    // Files. A program that calls these links libquiver-json.

    status save(const char *path, options<qv_save_desc> desc = {}) const {
        desc.path = path;
        return qv_save_using(world_, &desc);
    }

    status load(const char *path, options<qv_load_desc> desc = {}) const {
        desc.path = path;
        return qv_load_using(world_, &desc);
    }

  private:
    friend observing;
    friend timing;

    static qv_entity target_id() { return QV_NONE; }

    template <class... T> entity spawn_with(const detail::argument<T> &...given) const {
        if ((given.failure() || ...)) return {};
        const qv_value values[] = {{type_of<T>(), given.data()}..., {}};
        return {world_, qv_spawn_with_at_(world_, values, nullptr)};
    }
};

// A world that ends with this object. With no memory it throws, or without exceptions is null.
class world : public scoped<world_ref> {
  public:
    world() : world(qv_world_desc{}) {}

    explicit world(const qv_world_desc &desc) : scoped(qv_world_create(&desc)) {
#ifdef QV_HAS_EXCEPTIONS_
        if (!c_world()) throw std::bad_alloc();
#endif
    }
};

inline world_ref entity::world() const { return world_; }

} // namespace qv

#endif
