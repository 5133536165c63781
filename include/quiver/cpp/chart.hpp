// Building a chart:
//
//     qv::chart_builder<Door> door("door");
//     door.state("shut");
//     door.state("open").enter([](Door &d) { d.openings++; });
//     door.from("shut").on<Push>().when([](const Push &p) { return p.force > 1; }).to("open");
//     door.from("open").after(5).to("shut");
//     qv::machine gate(w, door.finish());
//
// Each callback is offered (machine_ref, Data &), and after `on<T>()` a const T & too. A guard that
// throws does not pass.
#ifndef QUIVER_CPP_CHART_HPP
#define QUIVER_CPP_CHART_HPP

#include <atomic>
#include <quiver/cpp/machine.hpp>

namespace qv {
namespace detail {

// A callback of any type. Only a guard's result is used.
class chart_function {
    struct erased {
        virtual bool run(qv_machine *m, void *data) = 0;
        virtual ~erased() = default;
    };

    template <class Data, class Event, bool IsGuard, class F> struct typed final : erased {
        F f;

        explicit typed(F &&given) : f(std::move(given)) {}

        bool run(qv_machine *m, void *data) override {
            const machine_ref running(m);
            Data &own = is_tag<Data> ? tag_instance<Data>() : *static_cast<Data *>(data);
            if constexpr (std::is_void_v<Event>) {
                return call(running, own);
            } else {
                return call(running, own, *running.event<Event>());
            }
        }

        template <class... Offered> bool call(Offered &...offered) {
            if constexpr (IsGuard) {
                return static_cast<bool>(offer(f, offered...));
            } else {
                offer(f, offered...);
                return true;
            }
        }
    };

    std::unique_ptr<erased> function_;
    const char *site_ = nullptr;

  public:
    template <class Data, class Event = void, bool IsGuard = false, class F>
    void set(F f, site where) {
        function_ = std::make_unique<typed<Data, Event, IsGuard, F>>(std::move(f));
        site_ = site_text<F>(where);
    }

    const char *site_given() const { return site_; }

    bool operator()(qv_machine *m, void *data) const noexcept {
        bool passes = false;
        guarded(qv_machine_world(m), {"a chart's callback", nullptr, site_},
                [&] { passes = function_->run(m, data); });
        return passes;
    }
};

// The C function for one member of a descriptor's `user`.
template <class Result, class Record, chart_function Record::*Function>
Result call_member(qv_machine *m, void *data, void *user) {
    return static_cast<Result>((static_cast<Record *>(user)->*Function)(m, data));
}

struct state_record {
    qv_state_desc desc{};
    chart_function enter, update, exit;
};

struct transition_record {
    qv_transition_desc desc{};
    chart_function guard, action;
    std::vector<const char *> targets;
    const char *site = nullptr;
};

// A line's text, for as long as the program runs.
inline const char *lasting_site(site where) {
    struct kept {
        site place;
        kept *next;
        char text[224];
    };
    static std::atomic<kept *> newest{nullptr};
    for (kept *at = newest; at; at = at->next) {
        if (at->place.line == where.line && at->place.file == where.file) return at->text;
    }
    auto *made = new kept{where, newest, {}};
    std::snprintf(made->text, sizeof made->text, "%.200s:%d: ", where.file, where.line);
    while (!newest.compare_exchange_weak(made->next, made)) continue;
    return made->text;
}

inline const char *site_of(void *user, qv_callback_ which) {
    switch (which) {
    case QV_ENTER_: return static_cast<state_record *>(user)->enter.site_given();
    case QV_UPDATE_: return static_cast<state_record *>(user)->update.site_given();
    case QV_EXIT_: return static_cast<state_record *>(user)->exit.site_given();
    case QV_ACTION_: return static_cast<transition_record *>(user)->action.site_given();
    case QV_MOVE_: return static_cast<transition_record *>(user)->site;
    default: return nullptr;
    }
}

// A chart's `user`.
struct chart_records {
    std::vector<std::unique_ptr<state_record>> states;
    std::vector<std::unique_ptr<transition_record>> transitions;
    std::vector<std::unique_ptr<std::string>> names;
    qv_fault *fault = nullptr; // while it is being finished

    const char *keep(const char *name) {
        return name ? names.emplace_back(std::make_unique<std::string>(name))->c_str() : nullptr;
    }

    static void on_error(qv_world *, status, const char *message, void *user) {
        qv_fault *fault = static_cast<chart_records *>(user)->fault;
        if (fault) std::snprintf(fault->text, sizeof fault->text, "%s", message);
        if (!fault) std::fprintf(stderr, "quiver: %s\n", message);
    }
};

} // namespace detail

// Each call sets a member of a qv_state_desc.
template <class Data> class state_builder {
    using record = detail::state_record;
    detail::chart_records &chart_;
    record &state_;

  public:
    state_builder(detail::chart_records &of, record &made) : chart_(of), state_(made) {}

    template <class F> state_builder enter(F run, site where = site::here()) {
        state_.enter.set<Data>(std::move(run), where);
        return with(state_.desc.enter, detail::call_member<void, record, &record::enter>);
    }

    template <class F> state_builder update(F run, site where = site::here()) {
        state_.update.set<Data>(std::move(run), where);
        return with(state_.desc.update, detail::call_member<void, record, &record::update>);
    }

    template <class F> state_builder exit(F run, site where = site::here()) {
        state_.exit.set<Data>(std::move(run), where);
        return with(state_.desc.exit, detail::call_member<void, record, &record::exit>);
    }

    state_builder initial(const char *descendant) {
        return with(state_.desc.initial, chart_.keep(descendant));
    }
    state_builder history(qv_history kind = QV_HISTORY_SHALLOW) {
        return with(state_.desc.history, kind);
    }
    state_builder parallel() { return with(state_.desc.parallel, true); }
    state_builder final() { return with(state_.desc.final, true); }

    template <class... T> state_builder defers() {
        return with(state_.desc.defers, detail::event_list<T...>());
    }
    template <class T> state_builder shown_as() {
        return with(state_.desc.shown_as, detail::state_type<T>());
    }

  private:
    template <class Member> state_builder with(Member &member, std::common_type_t<Member> value) {
        member = value;
        return *this;
    }
};

// Each call sets a member of a qv_transition_desc.
template <class Data, class Event = void> class transition_builder {
    using record = detail::transition_record;
    detail::chart_records &chart_;
    record &transition_;

  public:
    transition_builder(detail::chart_records &of, record &made) : chart_(of), transition_(made) {}

    // With several, any one will do, and callbacks ask the machine which it was.
    template <class T, class... More> auto on() {
        transition_.desc.event = event_type_of<T>();
        if constexpr (sizeof...(More) > 0) transition_.desc.events = detail::event_list<More...>();
        return transition_builder<Data, std::conditional_t<sizeof...(More) == 0, T, void>>(
            chart_, transition_);
    }

    transition_builder on_done(const char *of) {
        return with(transition_.desc.done, chart_.keep(of));
    }
    transition_builder after(seconds delay) { return with(transition_.desc.seconds, delay.count); }
    transition_builder internal() { return with(transition_.desc.internal, true); }

    // More than one are each in a region of their own.
    template <class... More> transition_builder to(const char *target, More... more) {
        transition_.targets = {chart_.keep(more)..., nullptr};
        if (sizeof...(More) > 0) transition_.desc.targets = transition_.targets.data();
        return with(transition_.desc.to, chart_.keep(target));
    }

    template <class F> transition_builder when(F guard, site where = site::here()) {
        transition_.guard.set<Data, Event, true>(std::move(guard), where);
        return with(transition_.desc.guard, detail::call_member<bool, record, &record::guard>);
    }

    template <class F> transition_builder run(F action, site where = site::here()) {
        transition_.action.set<Data, Event>(std::move(action), where);
        return with(transition_.desc.action, detail::call_member<void, record, &record::action>);
    }

  private:
    template <class Member>
    transition_builder with(Member &member, std::common_type_t<Member> value) {
        member = value;
        return *this;
    }
};

template <class Data = no_data> class chart_builder {
    static_assert(std::is_class_v<Data>, "a machine's data is a struct");
    using records = detail::chart_records;

    std::string name_;
    const char *site_;
    std::unique_ptr<records> records_ = std::make_unique<records>();

  public:
    explicit chart_builder(std::string called = "chart", site where = site::here())
        : name_(std::move(called)), site_(detail::lasting_site(where)) {}

    // The first is the default.
    state_builder<Data> state(const char *called, const char *parent = nullptr) {
        auto &made = *records_->states.emplace_back(std::make_unique<detail::state_record>());
        made.desc.name = records_->keep(called);
        made.desc.parent = records_->keep(parent);
        made.desc.user = &made;
        return {*records_, made};
    }

    transition_builder<Data> from(const char *source, site where = site::here()) {
        auto &made =
            *records_->transitions.emplace_back(std::make_unique<detail::transition_record>());
        made.desc.from = records_->keep(source);
        made.site = detail::lasting_site(where);
        made.desc.user = &made;
        return {*records_, made};
    }

    transition_builder<Data> from_any(site where = site::here()) { return from(nullptr, where); }

    // Leaves the builder empty. What is wrong with a faulty chart goes to `fault`, or to stderr.
    chart<Data> finish(qv_fault *fault = nullptr) {
        records *all = std::exchange(records_, std::make_unique<records>()).release();
        qv_chart_desc desc{};
        desc.name = name_.c_str();
        desc.on_error = records::on_error;
        desc.user = all;
        desc.site = site_;
        desc.site_of_ = detail::site_of;
        desc.release = [](qv_world *, void *user) { delete static_cast<records *>(user); };
        all->fault = fault;
        qv_chart_builder *builder = qv_chart_begin_using(&desc);
        if (!builder) return {};
        for (const auto &each : all->states) qv_chart_add_state(builder, &each->desc);
        for (const auto &each : all->transitions) qv_chart_add_transition(builder, &each->desc);
        qv_chart *made = qv_chart_finish(builder);
        if (!made) return {};
        all->fault = nullptr;
        return chart<Data>(made);
    }
};

} // namespace qv

#endif
