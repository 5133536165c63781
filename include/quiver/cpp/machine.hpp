// Running a chart: as one machine, or as a crowd whose members belong to entities.
#ifndef QUIVER_CPP_MACHINE_HPP
#define QUIVER_CPP_MACHINE_HPP

#include <quiver/cpp/world.hpp>
#include <quiver/crowd.h>

namespace qv {

// The data of a chart whose machines have none.
struct no_data {};

// Any machine, or a crowd's member. A null one gives QV_STALE.
class machine_ref {
    qv_machine *machine_ = nullptr;

  public:
    machine_ref() = default;
    machine_ref(qv_machine *m) : machine_(m) {}

    qv_machine *c_machine() const { return machine_; }
    explicit operator bool() const { return machine_ != nullptr; }

    template <class T> status send(T payload) const {
        return deliver(qv_machine_send_value, std::move(payload));
    }
    template <class T> status raise(T payload) const {
        return deliver(qv_machine_raise_value, std::move(payload));
    }

    status change(const char *to) const { return qv_machine_change(machine_, to); }
    status jump(const char *to) const { return qv_machine_jump(machine_, to); }
    status back() const { return qv_machine_back(machine_); }
    status pause() const { return qv_machine_pause(machine_); }
    status resume() const { return qv_machine_resume(machine_); }

    // Null if no state is active.
    const char *current() const { return qv_machine_current(machine_); }
    bool in(const char *active) const { return qv_machine_in(machine_, active); }
    bool running() const { return qv_machine_running(machine_); }
    double time() const { return qv_machine_time(machine_); }
    double dt() const { return qv_machine_dt(machine_); }

    // The event being handled, or null if that is no T.
    template <class T> const T *event() const {
        if (qv_machine_event_type(machine_) != event_type_of<T>()) return nullptr;
        return std::addressof(
            detail::read<T>(nullptr, qv_machine_event_value(machine_, event_type_of<T>())));
    }

    // A member's entity.
    qv::entity entity() const { return {qv_machine_world(machine_), qv_machine_entity(machine_)}; }

  private:
    template <class T>
    status deliver(status (*call)(qv_machine *, const qv_type *, const void *), T payload) const {
        return detail::pass<T>(
            qv_machine_world(machine_), std::move(payload),
            [&](const void *data) { return call(machine_, event_type_of<T>(), data); });
    }
};

// What a chart_builder makes. Machines and crowds keep it alive. It is null if it was faulty.
template <class Data = no_data> class chart {
    std::shared_ptr<qv_chart> chart_;

  public:
    chart() = default;
    explicit chart(qv_chart *made) : chart_(made, qv_chart_release) {}

    qv_chart *c_chart() const { return chart_.get(); }
    explicit operator bool() const { return chart_ != nullptr; }
};

// It owns its data, and ends with this object. Destroy it before its world, if it has one.
template <class Data = no_data> class machine : public machine_ref {
  public:
    machine() = default;

    explicit machine(const chart<Data> &of, Data first = {}, options<qv_machine_desc> desc = {})
        : machine(nullptr, of, std::move(first), desc) {}

    // With qv::rate, it updates itself by the world's clock.
    machine(world_ref w, const chart<Data> &of, Data first = {},
            options<qv_machine_desc> desc = {}) {
        using kept = detail::closure<Data>;
        auto *made = new kept{std::move(first), nullptr};
        desc.chart = of.c_chart();
        desc.world = w;
        desc.data = std::addressof(made->state);
        desc.user = made;
        desc.release = kept::release;
        hold(qv_machine_create_using(&desc));
    }

    machine(machine &&other) noexcept : machine_ref(other.hold(nullptr)) {}
    ~machine() { qv_machine_destroy(c_machine()); }

    machine &operator=(machine &&other) noexcept {
        qv_machine_destroy(hold(other.hold(nullptr)));
        return *this;
    }

    status update(seconds elapsed) const { return qv_machine_update(c_machine(), elapsed.count); }

    // It must not be null.
    Data &data() const { return *static_cast<Data *>(qv_machine_data(c_machine())); }

  private:
    // Gives the one that it held.
    qv_machine *hold(qv_machine *m) {
        return std::exchange(static_cast<machine_ref &>(*this), m).c_machine();
    }
};

// An option that shows each member's state on its entity, as an enum in the order of the chart's.
template <class T> auto shown_as() {
    return configure([](qv_crowd_desc &desc) { desc.state = detail::state_type<T>(); });
}

// A pointer to a crowd, which ends with its owner or its world and is no good after that. Saves
// hold its members' data if that is reflected.
template <class Data = no_data> class crowd {
    static_assert(!detail::is_boxed<Data>,
                  "a crowd moves its data as bytes; keep the rest in a component");
    qv_crowd *crowd_ = nullptr;

  public:
    crowd() = default;

    // With qv::rate, it steps itself by the world's clock.
    crowd(world_ref w, const chart<Data> &of, options<qv_crowd_desc> desc = {}) {
        desc.chart = of.c_chart();
        desc.world = w;
        if constexpr (detail::is_reflected<Data> || detail::is_imported<Data>) {
            desc.data_type = type_of<Data>();
        } else {
            desc.data_size = detail::is_tag<Data> ? 0 : sizeof(Data);
        }
        crowd_ = qv_crowd_create_using(&desc);
    }

    qv_crowd *c_crowd() const { return crowd_; }
    explicit operator bool() const { return crowd_ != nullptr; }

    status attach(entity e, const Data &first = {}) const {
        if (!crowd_ || !e.c_world()) return crowd_ ? QV_GONE : QV_STALE;
        return qv_crowd_attach(crowd_, e.id(), std::addressof(first)).id
                   ? QV_OK
                   : qv_last_status(e.c_world());
    }

    // The entity's member, to use at once; or a null one.
    machine_ref operator[](entity e) const {
        return crowd_ ? qv_crowd_machine(crowd_, qv_crowd_member_of(crowd_, e.id())) : nullptr;
    }

    status step(seconds elapsed) const {
        return crowd_ ? qv_crowd_step(crowd_, elapsed.count) : QV_STALE;
    }
    size_t count(const char *in = nullptr) const { return crowd_ ? qv_crowd_count(crowd_, in) : 0; }
    void destroy() { qv_crowd_destroy(std::exchange(crowd_, nullptr)); }
};

} // namespace qv

#endif
