// Objects that are not plain C: their lifetimes in every part, and their exceptions.
#include <list>
#include <map>
#include <stdexcept>
#include <thread>

#include "cpp/fixture.hpp"

// NOLINTBEGIN(bugprone-exception-escape): these types' moves are copies, which throw
namespace {

// Every live one is at the address where it was made, and has not been destroyed.
class Anchored {
    const Anchored *self_ = this;
    std::list<int> number_;

    void check() const {
        if (self_ != this) std::abort();
    }

  public:
    static inline std::atomic<int> live = 0;
    static inline int copies_left = -1; // the copy after these throws

    explicit Anchored(int n) : number_{n} { live++; }
    Anchored(const Anchored &from) : number_{from.get()} {
        if (copies_left >= 0 && copies_left-- == 0) throw std::runtime_error("no copy");
        live++;
    }
    Anchored &operator=(const Anchored &) = delete;
    ~Anchored() {
        check();
        self_ = nullptr;
        live--;
    }

    int get() const { return check(), number_.back(); }
    void add(int n) { number_.push_back(get() + n); }
    bool operator==(const Anchored &other) const { return get() == other.get(); }
};

// With no default and no assignment, and aligned more strictly than malloc's blocks.
struct alignas(64) Bag : Anchored {
    using Anchored::Anchored;
};

struct Mood : Anchored {
    using Anchored::Anchored;
};
QV_DECLARE(Mood, qv::state);

struct Bond : Anchored {
    using Anchored::Anchored;
};
QV_DECLARE(Bond, qv::relation);

struct Row {
    int id = 0;
    Anchored part{0};
};
QV_REFLECT(Row, id, QV_TRANSIENT(part));

struct Health {
    int hp;
};
struct Poke {};
struct Marked {};

struct none_left {
    none_left() {
        qv::type_of<Row>(); // which keeps one Row, for its defaults
        Anchored::live = 0;
    }
    ~none_left() { assert_int_equal(Anchored::live, 0); }
};

// Its end also asserts that every object has been destroyed.
struct counted_world : none_left, test_world {};

int bag_of(qv::entity e) { return e.get<Bag>()->get(); }

void grow(qv::entity e, int n) {
    if (Bag *bag = e.try_edit<Bag>()) bag->add(n);
}

[[noreturn]] void boom() { throw std::runtime_error("boom"); }

} // namespace

TEST(an_object_stays_put_while_rows_move) {
    counted_world w;
    std::vector<qv::entity> all(300);
    for (size_t i = 0; i < all.size(); i++) all[i] = w.spawn(Bag(static_cast<int>(i)));
    const Bag *first = all[1].get<Bag>();
    for (size_t i = 0; i < all.size(); i++) i % 3 ? all[i].add<Marked>() : all[i].despawn();
    w.each([](Bag &bag) { bag.add(1000); }, qv::with<Marked>);
    for (size_t i = 1; i < all.size(); i += 3) assert_int_equal(bag_of(all[i]), i + 1000);
    assert_ptr_not_equal(first, all[1].get<Bag>());
    assert_int_equal(reinterpret_cast<uintptr_t>(all[1].get<Bag>()) % alignof(Bag), 0);
    assert_int_equal(Anchored::live, 200);
}

TEST(each_notice_keeps_the_objects_of_its_own_write) {
    counted_world w;
    qv::entity e = w.spawn(Bag(1));
    w.hook_replace<Bag>([](const Bag &old) { note("hook:%d", old.get()); });
    w.on_change<Bag>([](const Bag &now, const Bag &old) { note("%d>%d", old.get(), now.get()); });
    w.on_remove<Bag>([](const Bag &old) { note("last:%d", old.get()); });
    w.batch([&] {
        e.set(Bag(2));
        grow(e, 1);
        grow(e, 1);
        e.remove<Bag>();
        e.set(Bag(10));
        grow(e, 1);
    });
    assert_log("hook:1 hook:2 hook:3 1>2 2>3 3>4 last:4 hook:10 10>11");

    // A copy that is made during an edit does not share the edit's object.
    w.batch([&] {
        Bag *open = e.try_edit<Bag>();
        w.on_add<Bag>([](const Bag &b) { note("caught:%d", b.get()); }, qv::catch_up);
        open->add(1);
    });
    assert_log("hook:11 11>12 caught:11");
}

TEST(each_target_amends_its_own_event) {
    counted_world w;
    w.use_manual_clock();
    w.on<Bag>([](Bag &bag) { bag.add(1); });
    w.on<Bag>([](const Bag &bag) { note("%d", bag.get()); });
    qv::entity a = w.spawn(), b = w.spawn();
    w.send({a, b}, Bag(1));
    a.emit_every(1, Bag(10));
    a.set_after(1, Bag(20));
    b.set_after(9, Bag(0));
    w.advance(2);
    assert_log("2 2 11 11");
    assert_int_equal(bag_of(a), 20);
}

TEST(objects_cross_threads_in_posts) {
    counted_world w;
    int sum = 0;
    w.on<Bag>([&sum](const Bag &bag) { sum += bag.get(); });
    qv::mailbox inbox(w);
    std::thread([&inbox] {
        for (int i = 1; i <= 100; i++) inbox.post(Bag(i));
        inbox.close();
    }).join();
    assert_ok(w.run());
    assert_int_equal(sum, 5050);
}

TEST(objects_are_states_links_signals_rows_and_machines_data) {
    counted_world w;
    qv::entity a = w.spawn(Mood(1)), b = w.spawn();
    w.on_transition<Mood>(
        [](const Mood &now, const Mood &old) { note("%d>%d", old.get(), now.get()); });
    a.set(Mood(1));
    a.update<Mood>([by = Anchored(2)](Mood &mood) { mood.add(by.get()); });
    b.update<Mood>([unused = Anchored(0)](Mood &) {});
    a.link(b, Bond(4));
    a.link(b, Bond(5));
    note("bond:%d", a.linked<Bond>(b)->get());

    qv::signal held(w, Bag(6));
    qv::computed doubled(w, [=] { return Bag(2 * held().get()); });
    qv::effect(w, [=] { note("effect:%d", doubled().get()); });
    held.set(Bag(6));
    held.set(Bag(7));
    assert_log("1>3 bond:5 effect:12 effect:14");

    qv::list<Row> rows(w, &Row::id);
    rows.assign({{1, Anchored(9)}, {2, Anchored(8)}});
    for (const Row &row :
         rows.sorted([](const Row &x, const Row &y) { return x.part.get() < y.part.get(); }))
        note("row:%d", row.id);

    qv::chart_builder<Bag> chart;
    chart.state("idle").enter([](qv::machine_ref m) { m.send(Bag(3)); });
    chart.from("idle").on<Bag>().run([](Bag &own, const Bag &event) { own.add(event.get()); });
    qv::machine one(w, chart.finish(), Bag(1));
    note("machine:%d", one.data().get());
    assert_log("row:2 row:1 machine:4");
}

TEST(standard_containers_are_values) {
    counted_world w;
    using Index = std::map<std::string, std::list<Health>>;
    qv::entity e =
        w.spawn(Index{{"a", {{1}}}}, std::string("short"), std::make_shared<Anchored>(1));
    e.update<Index>([](Index &index) { index["a"].push_back({2}); });
    assert_int_equal(e.get<Index>()->at("a").back().hp, 2);
    assert_string_equal(e.get<std::string>()->c_str(), "short");
}

TEST(trials_undo_and_images_give_objects_back) {
    counted_world w;
    qv::entity a = w.spawn(Bag(1), Mood(2)), b = w.spawn(Bag(3));
    a.link(b, Bond(4));
    auto change = [=] {
        grow(a, 10);
        grow(a, 10);
        a.update<Mood>([](Mood &mood) { mood.add(10); });
        a.link(b, Bond(14));
        b.despawn();
        a.world().spawn(Bag(0));
    };
    auto show = [=] {
        note("%d,%d,%d,%d", bag_of(a), a.get<Mood>()->get(), b ? bag_of(b) : 0,
             b ? a.linked<Bond>(b)->get() : 0);
    };
    assert_true(w.preview(change, show));
    show();
    assert_int_equal(Anchored::live, 4);
    qv::undo_stack history(w);
    assert_true(history.step(change));
    assert_true(history.undo());
    show();
    assert_true(history.redo());
    show();
    assert_true(history.undo());
    assert_log("21,12,0,0 1,2,3,4 1,2,3,4 21,12,0,0");

    qv_image *image = qv_image_capture(w, QV_WORLD, nullptr);
    assert_string_equal(take_errors(), "");
    w.batch(change);
    assert_ok(qv_image_restore(image, nullptr, nullptr));
    qv_image_destroy(image);
    show();
    assert_log("1,2,3,4");
}

TEST(an_exception_is_reported_and_the_world_goes_on) {
    counted_world w;
    w.use_manual_clock();
    qv::entity e = w.spawn(Health{1}, Mood(1));
    int line = __LINE__ + 1;
    w.on<Poke>([] { boom(); });
    w.on<Poke>([] { note("next"); });
    e.emit(Poke{});
    assert_error(("objects.cpp:" + std::to_string(line) + ": a callback threw: boom").c_str());
    assert_log("next");

    auto throws = [&](auto &&act) {
        act();
        assert_error("threw: boom");
    };
    throws([&] { w.hook_add<Marked>(boom), e.add<Marked>(); });
    throws([&] { assert_status(w.each([](Health &) { boom(); }), QV_MISUSE); });
    throws([&] { assert_status(e.update<Health>([](Health &) { boom(); }), QV_MISUSE); });
    throws([&] { e.update<Mood>([](Mood &) { boom(); }); });
    throws([&] { w.after(1, boom), w.advance(1); });
    throws([&] { qv::scoped(qv::tick(w).add(boom)), w.step(); });
    throws([&] { qv::effect(w, boom); });
    throws([&] { w.on_end(qv::owned_by<Marked>(e), boom), e.remove<Marked>(); });
    throws([&] { qv::live_list<Health>(w).filter([](qv::entity) -> bool { boom(); }).size(); });
    throws([&] {
        w.on_enter([](const Mood &) -> bool { boom(); }, [] { note("never"); }), e.set(Mood(5));
    });
    throws([&] {
        qv::chart_builder<> chart;
        chart.state("a").enter(boom);
        assert_true(qv::machine(w, chart.finish()).in("a"));
    });
    w.on<Health>([] { throw 7; });
    e.emit(Health{});
    assert_error("no std::exception");
    assert_log("");
}

TEST(an_exception_ends_the_batches_that_it_leaves) {
    test_world w;
    w.on<Health>([] { note("heard"); });
    try {
        w.batch([&] { w.broadcast(Health{}), boom(); });
    } catch (const std::runtime_error &) {
        note("caught");
    }
    w.on<Poke>([&] { w.batch([&] { w.broadcast(Health{}), boom(); }); });
    w.broadcast(Poke{});
    assert_string_equal(std::strchr(take_errors(), '\n'), "\n");
    assert_log("heard caught heard");
}

TEST(a_computed_that_throws_fails_until_its_source_changes) {
    test_world w;
    qv::signal<std::string> text(w, "x");
    qv::computed number(w, [=] { return std::stoi(text()); });
    assert_false(number.try_get());
    assert_non_null(std::strstr(number.failure(), "stoi"));
    number.get();
    assert_error("stoi");
    text.set("12");
    assert_int_equal(number(), 12);
}

TEST(an_exception_vetoes_a_trial) {
    counted_world w;
    qv::entity e = w.spawn(Bag(1));
    w.on<Poke>([](qv::entity target) { grow(target, 1), boom(); });
    qv::outcome how = w.trial([e] { e.emit(Poke{}); });
    assert_true(!how && std::strstr(how.reason, "threw: boom"));
    assert_false(w.trial([e] { grow(e, 1); }, boom));
    assert_false(w.atomic([e] { grow(e, 1), boom(); }));
    assert_error("threw: boom");
    assert_int_equal(bag_of(e), 1);
}

TEST(any_copy_that_throws_fails_its_trial_whole) {
    counted_world w;
    qv::entity e = w.spawn(Bag(1), Mood(1));
    w.on<Bag>([](Bag &bag) { bag.add(1); });
    auto change = [e] {
        e.set(Bag(2));
        grow(e, 1);
        e.world().each([](Bag &bag) { bag.add(1); });
        e.update<Mood>([](Mood &mood) { mood.add(1); });
        e.world().spawn(Bag(0)).emit(Bag(0));
    };
    int copies = 0;
    for (; Anchored::copies_left = copies, !w.trial(change); copies++) {
        assert_error("threw: no copy");
        assert_true(bag_of(e) == 1 && e.get<Mood>()->get() == 1 && Anchored::live == 2);
    }
    Anchored::copies_left = -1;
    assert_in_range(copies, 6, 7);
    assert_int_equal(bag_of(e), 4);
}
// NOLINTEND(bugprone-exception-escape)
