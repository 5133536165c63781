// Each part of the C++ layer. This file is built with no exceptions and no RTTI.
#include <chrono>
#include <unordered_set>

#include "cpp/fixture.hpp"

namespace game {

struct Health {
    int hp = 10;
};
QV_REFLECT(Health, hp);

struct Position {
    float x, y;
};
QV_REFLECT(Position, x, y);

struct Velocity {
    float x, y;
};

struct Title {
    std::string text;
};

struct Power {
    int amount;
};
QV_REFLECT(Power, amount);

struct Asleep {};
struct Damage {
    int amount;
};

struct Alarm {};
QV_DECLARE(Alarm, qv::event, qv::bubbles);

struct Threat {
    int amount;
};
QV_DECLARE(Threat, qv::relation);

struct Holds {};
QV_DECLARE(Holds, qv::relation, qv::exclusive, qv::named("Carries"));

enum class Door { shut, open, locked };
QV_REFLECT_ENUM(Door, shut, open, locked);
QV_DECLARE(Door, qv::state);

enum class Draught : uint8_t { faint, strong = 200 };
QV_DECLARE(Draught, qv::state);

struct Menu {
    int depth;
};
QV_REFLECT(Menu, depth);
QV_DECLARE(Menu, qv::state);

struct Song {
    int id;
    std::string title;
};
QV_REFLECT(Song, id, title);

template <class T> struct Pair { T first, second; };

} // namespace game

using namespace game;

TEST(a_type_is_named_without_its_scope) {
    struct Local {};
    assert_string_equal(qv::type_of<Health>()->name, "Health");
    assert_string_equal(qv::type_of<Local>()->name, "Local");
    assert_string_equal(qv::type_of<Pair<Health>>()->name, "Pair<game::Health>");
    assert_string_equal(qv::type_of<Holds>()->name, "Carries");
    assert_string_equal(qv_constant_of(qv::type_of<Door>(), 2)->name, "locked");
    assert_int_equal(qv::type_of<Damage>()->role, QV_ROLE_COMPONENT);
    assert_int_equal(qv::event_type_of<Damage>()->role, QV_ROLE_EVENT);
    assert_ptr_equal(qv::type_of<Alarm>(), qv::event_type_of<Alarm>());
}

TEST(an_entity_has_components_children_and_a_name) {
    test_world w;
    qv::entity orc = w.spawn(Health{30}, Title{"orc"}, Asleep{}, qv::name("Grak"));
    assert_true((orc.has<Health, Asleep>() && !orc.has<Health, Position>()));
    assert_true(w.find("Grak") == orc && w[orc.id()] == orc && orc.world() == w);
    assert_ok(orc.update<Title>([](Title &t) { t.text += " chief"; }));
    assert_string_equal(orc.get<Title>()->text.c_str(), "orc chief");
    assert_status(orc.update<Position>([](Position &) { note("never"); }), QV_ABSENT);
    assert_ok(orc.remove<Asleep>());
    assert_null(orc.get<Asleep>());

    w.spawn(qv::name("axe"), qv::child_of(orc));
    qv::entity rope = w.spawn(qv::name("rope"));
    assert_ok(rope.set_parent(orc));
    assert_true(rope.parent() == orc && std::unordered_set<qv::entity>{orc}.count(rope.parent()));
    assert_ok(orc.disable());
    assert_true(!rope.enabled() && orc.has<qv::disabled>());
    for (qv::entity item : orc.children()) {
        note("%s", item.name());
        item.despawn();
    }
    assert_log("axe rope");
    assert_false(rope.alive());
}

TEST(null_entities_and_handles_behave_as_ended_ones) {
    test_world w;
    qv::entity none;
    none.edit<Health>().hp = 1;
    assert_int_equal(none.edit<Health>().hp, 10);
    assert_true(!none && !none.get<Health>() && !none.parent() && !none.after(1, [] {}));
    assert_status(none.set(Title{"lost"}), QV_GONE);
    assert_status(qv::observer().cancel(), QV_STALE);
    assert_int_equal(qv::signal<int>().get(), 0);

    // It must not come to mean every entity, or the world.
    qv::entity missing = w.find("nobody");
    assert_false(missing.on<Damage>([] {}));
    assert_false(missing.emit_after(1, Damage{1}));
}

TEST(a_refused_edit_is_reported_and_safe) {
    test_world w;
    qv::entity orc = w.spawn();
    w.batch([&] {
        Title &lost = orc.edit<Title>();
        orc.edit<Title>().text.assign(100, 'x');
        lost.text.clear();
        assert_null(orc.try_edit<Title>());
    });
    assert_error("has no Title");
}

TEST(an_observer_takes_the_arguments_that_it_wants) {
    test_world w;
    qv::entity orc = w.spawn(Health{30}, qv::name("orc"));
    w.on<Damage>([](qv::entity e, const Damage &hit) { e.edit<Health>().hp -= hit.amount; });
    w.on<Damage>([](Damage &hit) { hit.amount /= 2; }, qv::priority(1));
    w.on<Damage>([] { note("once"); }, qv::once);
    w.on_change<Health>(
        [](auto e, auto &now, auto &before) { note("%s:%d>%d", e.name(), before.hp, now.hp); });
    orc.on_change<Health>(
        [runs = std::make_unique<int>()](const Health &now) { note("%d:%d", ++*runs, now.hp); });
    w.on_add<Health>([](Health added) { note("add:%d", added.hp); }, qv::catch_up);
    w.on_remove<Health>(
        [](const Health &last, qv::notice n) { note("last:%d,%d", last.hp, n->despawning); });
    w.on_dying([] { note("dying"); });
    w.on_despawn([](qv::entity e) { note("gone:%d", e.has<Health>()); });
    assert_log("add:30");
    orc.emit(Damage{20});
    assert_log("orc:30>20 1:20 once");
    orc.despawn();
    assert_log("dying last:20,1 gone:0");
}

TEST(events_bubble_stop_and_pass_filters) {
    test_world w;
    qv::entity keep = w.spawn(qv::name("keep"));
    qv::entity gate = w.spawn(qv::name("gate"), qv::child_of(keep), Door::shut);
    keep.on<Alarm>([](qv::entity e, qv::notice n) { note("%s<%s", e.name(), n.target().name()); });
    gate.on<Alarm>([](qv::notice n) { n.stop_bubbling(); }, qv::when(Door::locked));
    w.on<Damage>([](qv::entity e) { note("hit:%s", e.name()); },
                 {qv::with<Door>, qv::without<Asleep>});
    gate.emit(Alarm{});
    gate.set(Door::locked);
    gate.emit(Alarm{});
    w.send({keep, gate}, Damage{1}, qv::settled);
    assert_log("keep<gate hit:gate");

    w.on_match<Door>([] { note("awake"); }, qv::without<Asleep>);
    w.on_unmatch<Door>([] { note("asleep"); }, qv::without<Asleep>);
    gate.add<Asleep>();
    gate.emit(Damage{1});
    gate.remove<Asleep>();
    assert_log("asleep awake");
}

TEST(a_report_names_the_line_of_a_lambda) {
    test_world w;
    int line = __LINE__ + 1;
    w.on_change<Health>([](qv::entity e) { e.edit<Health>().hp++; });
    assert_status(w.spawn(Health{}).set(Health{1}), QV_LOOP);
    assert_error(("parts.cpp:" + std::to_string(line)).c_str());
}

TEST(hooks_run_in_their_places) {
    test_world w;
    qv::hook added = w.hook_add<Health>([](const Health &h) { note("add:%d", h.hp); });
    w.hook_replace<Health>([](const Health &old) { note("replace:%d", old.hp); });
    w.hook_insert<Health>([](const Health &h) { note("insert:%d", h.hp); });
    w.hook_despawn<Health>([](qv::entity e) { note("despawn:%d", e.alive()); });
    w.hook_remove<Health>([](const qv_hook_call &call) { note("remove:%d", call.despawning); });
    qv::entity orc = w.spawn(Health{1});
    orc.set(Health{2});
    orc.despawn();
    assert_log("add:1 insert:1 replace:1 insert:2 despawn:1 remove:1");
    assert_ok(added.cancel());
    w.spawn(Health{3});
    assert_log("insert:3");
}

TEST(a_query_s_terms_are_its_parameters) {
    test_world w;
    qv::entity bat = w.spawn(Position{0, 0}, Velocity{1, 2}, Title{"bat"});
    w.spawn(Position{5, 5}, Velocity{1, 1});
    w.spawn(Position{9, 9}, Velocity{1, 1}, Asleep{});
    qv::changes moved = w.track_changes<Position>();
    w.each([](const Position &) {}, moved);
    w.on_change<Title>([](const Title &now, const Title &old) {
        note("%s>%s", old.text.c_str(), now.text.c_str());
    });

    assert_ok(w.each(
        [](Position &p, Velocity v, Title *title) {
            p = {p.x + v.x, p.y + v.y};
            if (title) title->text += "s";
        },
        qv::without<Asleep>));
    assert_log("bat>bats");
    assert_int_equal(moved.size(), 2);
    w.each([&](qv::entity e, const Position &p) { note("%d:%g", e == bat, p.y); },
           {moved, qv::with<Title>});
    w.each([](const Position &p, Asleep) { note("asleep:%g", p.x); });
    assert_log("1:2 asleep:9");
    assert_int_equal(w.count<Position>(), 3);
}

TEST(links_are_listed_from_either_end) {
    test_world w;
    qv::entity orc = w.spawn(qv::name("orc")), elf = w.spawn(qv::name("elf")),
               imp = w.spawn(qv::name("imp"));
    w.on_link<Threat>([](qv::entity from, qv::entity to,
                         const Threat &t) { note("%s>%s:%d", from.name(), to.name(), t.amount); },
                      qv::at_target(elf));
    orc.on_relink<Threat>(
        [](const Threat &now, const Threat &old) { note("%d>%d", old.amount, now.amount); });
    w.on_unlink<Holds>([](qv::entity, qv::entity item) { note("drops:%s", item.name()); });
    orc.link(elf, Threat{5});
    orc.link(imp, Threat{1});
    orc.link(imp, Threat{2});
    orc.link<Holds>(elf);
    w.on_end(qv::owned_by_link<Holds>(orc, elf), [] { note("free"); });
    orc.link<Holds>(imp);
    assert_log("orc>elf:5 1>2 drops:elf free");

    for (auto [foe, threat] : orc.targets<Threat>()) note("%s:%d", foe.name(), threat.amount);
    for (qv::entity holder : imp.sources<Holds>()) note("%s", holder.name());
    assert_log("elf:5 imp:2 orc");
    assert_ok(orc.unlink<Threat>(elf));
    assert_true(!orc.linked<Threat>(elf) && orc.linked<Threat>(imp)->amount == 2 &&
                orc.target<Holds>() == imp);
}

TEST(states_are_matched_by_value_or_predicate) {
    test_world w;
    w.substate(Draught::strong, Door::open);
    w.computed_state<Menu, Door>([](const Door *d) {
        return *d == Door::locked ? std::nullopt : std::optional(Menu{static_cast<int>(*d)});
    });
    qv::entity gate = w.spawn(Door::shut);
    w.on_enter(Door::open, [](qv::entity e) {
        e.world().on_end(qv::owned_by_state(e, Door::open, Door::locked), [] { note("scope"); });
    });
    w.on_enter(
        Draught::strong, [] { note("draught"); }, qv::once);
    w.on_exit<Door>([](Door left) { note("left:%d", static_cast<int>(left)); }, qv::once);
    w.on_exit([deep = 1](const Menu &m) { return m.depth >= deep; }, [] { note("shallow"); });
    w.on_transition(Door::open, Door::locked, [] { note("slam"); });
    gate.set(Door::open);
    assert_log("left:0 draught");
    gate.set(Door::locked);
    assert_log("shallow slam");

    // The function outlives the callback that gives it.
    w.on<Damage>([](qv::entity e) {
        e.update<Door>([to = std::make_unique<Door>(Door::shut)](Door &d) { d = *to; });
        note("still:%d", e.is(Door::locked));
    });
    gate.emit(Damage{});
    assert_log("still:1 scope");
    assert_true(gate.is(Door::shut) && gate.get<Menu>()->depth == 0 && !gate.has<Draught>());
}

TEST(a_derived_component_follows_its_sources) {
    test_world w;
    assert_ok((w.derive<Power, Health>([](qv::entity e, const Health &h) {
        return e.has<Asleep>() ? std::nullopt : std::optional(Power{2 * h.hp});
    })));
    qv::entity orc = w.spawn(Health{4});
    assert_int_equal(orc.get<Power>()->amount, 8);
    orc.add<Asleep>();
    assert_null(orc.get<Power>());
}

TEST(timers_and_ticks_keep_time) {
    using namespace std::chrono_literals;
    test_world w;
    w.use_manual_clock();
    qv::entity orc = w.spawn(Health{}, Position{}, qv::name("orc"));
    w.on<Damage>([](const Damage &hit) { note("hit:%d", hit.amount); });
    qv::timer beat = w.every(500ms, [n = 0](qv::timer self) mutable {
        note("beat");
        if (++n == 2) self.cancel();
    });
    orc.after(0.75, [](qv::entity e) { note("%s", e.name()); });
    orc.emit_after(2, Damage{7});
    orc.set_after(1, Title{"old"});
    orc.remove_after<Health>(1);
    orc.tween<Position>("x", 8, 4s);
    qv::timer end = orc.despawn_after(3);
    qv::tick(w, 1).add([](double dt) { note("tick:%g", dt); },
                       qv::owned_by<Health>(w.spawn(Health{})));
    w.advance(2s);
    assert_log("beat orc beat tick:1 hit:7 tick:1");
    assert_true(!beat.alive() && orc.has<Title>() && !orc.has<Health>());
    assert_time(orc.get<Position>()->x, 4);
    assert_time(end.left(), 1);
    w.advance(1);
    assert_false(orc.alive());
}

TEST(a_scoped_handle_ends_what_it_holds) {
    qv::scoped<qv::observer> outlives;
    test_world w;
    qv::entity orc;
    {
        std::vector<qv::scoped<qv::observer>> watches;
        for (int i = 0; i < 3; i++) watches.emplace_back(w.on<Damage>([i] { note("%d", i); }));
        qv::scoped owned = w.spawn();
        orc = owned;
        watches.erase(watches.begin());
        outlives = std::move(watches.back());
        qv::scoped(w.on<Damage>([] { note("released"); })).release();
        w.broadcast(Damage{});
    }
    w.broadcast(Damage{});
    assert_log("1 2 released 2 released");
    assert_false(orc.alive());
}

TEST(a_world_can_be_moved_and_ended_from_a_callback) {
    qv::world first;
    first.on_error([said = std::string("heard")](qv::status why) {
        note("%s:%d", said.c_str(), why == QV_MISUSE);
    });
    qv::world w = std::move(first);
    qv::scoped watch = w.on<Damage>([&w] {
        qv::world_ref closing = w;
        w.reset();
        qv_report(closing, QV_MISUSE, "late");
    });
    assert_status(w.spawn().emit(Damage{}), QV_CLOSED);
    assert_log("heard:1");
    assert_true(!w.c_world() && !watch);
}

TEST(effects_follow_signals_and_computeds) {
    test_world w;
    qv::signal count(w, 1);
    qv::signal unit(w, "coin");
    qv::signal<qv::entity> owner(w, w.spawn(qv::name("orc")));
    qv::computed label(w,
                       [=] { return std::to_string(count()) + unit() + (count() > 1 ? "s" : ""); });
    qv::scoped shown = qv::effect(w, [=, at = qv::world_ref(w)](qv::effect self) {
        note("%s:%s", owner().name(), label().c_str());
        at.on_end(qv::owned_by(self), [] { note("wipe"); });
    });
    count.on_change([](int now, int before) { note("%d>%d", before, now); });
    unit.set("coin");
    count.update([](int &n) { n++; });
    assert_log("orc:1coin 1>2 wipe orc:2coins");
    shown.reset();
    assert_ok(unit.cancel());
    assert_true(unit.get().empty() && !unit.try_get());
    assert_log("wipe");
}

TEST(a_list_keeps_its_views_and_aggregates) {
    test_world w;
    qv::list<Song> songs(w, &Song::title);
    assert_ok(songs.assign({{3, "cello"}, {1, "alto"}}));
    qv::signal least(w, 0);
    auto shown = songs.view([=](const Song &s) { return s.id > least(); },
                            [](const Song &a, const Song &b) { return a.title < b.title; });
    qv::readable<double> total = shown.sum([](const Song &s) { return s.id; });
    shown.watch(
        [](const qv::diff<Song> &d) { note("%d@%zu:%s", d.kind, d.index, d.row().title.c_str()); });
    assert_ok(songs.push_back({2, "bass"}));
    assert_log("1@0:alto 1@1:cello 1@1:bass");
    least.set(1);
    assert_ok(songs.update({7, "cello"}));
    assert_log("0@0:alto 3@1:cello");
    assert_time(total(), 9);
    assert_ok(songs.erase(songs.find({0, "alto"})));
    for (const Song &s : songs) note("%d", s.id);
    assert_log("7 2");

    qv::list<std::string> words(w);
    words.push_back("one");
    assert_status(words.push_back("one"), QV_MISUSE);
    assert_error("duplicate key \"one\"");

    auto weak =
        qv::live_list<Health>(w).filter([](qv::entity e) { return e.get<Health>()->hp < 5; });
    qv::entity orc = w.spawn(Health{9});
    assert_true(weak.empty());
    orc.set(Health{1});
    assert_true(weak.size() == 1 && weak[0] == orc);
}

static qv::chart<Power> door_chart() {
    qv::chart_builder<Power> door("door");
    door.state("shut");
    door.state("open").enter([](Power &p) { p.amount++; }).exit([] { note("creak"); });
    door.state("locked").update([](qv::machine_ref m) { note("dt:%g", m.dt()); });
    door.from("shut")
        .on<Damage>()
        .when([](const Damage &push) { return push.amount > 1; })
        .to("open");
    door.from("open").after(5).to("shut").run([](const Power &p) { note("opened:%d", p.amount); });
    door.from_any().on<Alarm>().to("locked");
    return door.finish();
}

TEST(a_chart_runs_as_a_machine_or_a_crowd) {
    qv::machine gate(door_chart(), Power{10});
    gate.send(Damage{1});
    assert_true(gate.in("shut"));
    gate.send(Damage{2});
    gate.update(6);
    gate.send(Alarm{});
    gate.update(2);
    assert_log("creak opened:11 dt:2");
    assert_int_equal(gate.data().amount, 11);

    test_world w;
    qv::crowd doors(w, door_chart(), qv::shown_as<Door>());
    qv::entity cellar = w.spawn();
    assert_ok(doors.attach(cellar, Power{0}));
    cellar.emit(Damage{9});
    assert_true(cellar.is(Door::open) && doors[cellar].entity() == cellar &&
                doors.count("open") == 1);
    doors.step(5);
    assert_log("creak opened:1");

    qv::chart_builder<> faulty;
    faulty.state("a");
    faulty.from("a").to("b");
    qv_fault fault{};
    assert_false(faulty.finish(&fault));
    assert_non_null(std::strstr(fault.text, "\"b\""));
}

TEST(trials_are_kept_vetoed_previewed_and_undone) {
    test_world w;
    qv::entity orc = w.spawn(Health{10});
    w.on<Damage>([](qv::entity e, Damage &hit) { e.edit<Health>().hp -= ++hit.amount; });
    w.on_change<Health>([&](const Health &h) {
        if (h.hp < 0 && w.in_trial()) w.veto("too much");
    });
    auto hit = [orc](int amount) { return [=] { orc.emit(Damage{amount}); }; };

    assert_true(
        w.preview(hit(1), [&] { note("%d,%d", w.sent<Damage>()->amount, orc.get<Health>()->hp); }));
    assert_string_equal(w.trial(hit(10)).reason, "too much");
    assert_false(w.atomic([&] {
        orc.set(Health{1});
        w.veto();
    }));
    assert_int_equal(orc.get<Health>()->hp, 10);
    w.on<Alarm>(
        [&] { w.trial(hit(0), nullptr, [](const qv::outcome &o) { note("done:%d", bool(o)); }); });
    w.broadcast(Alarm{});
    assert_log("2,8 done:1");

    qv::undo_stack history(w, {qv::limit(5), qv::covering<Health>()});
    assert_true(history.step(hit(1)) && history.merge(hit(1)) && history.undo());
    assert_true(orc.get<Health>()->hp == 9 && history.redo_count() == 1 && history.redo());
    assert_int_equal(orc.get<Health>()->hp, 5);
}

TEST(a_chart_has_regions_history_and_deferred_events) {
    qv::chart_builder<> job;
    job.state("idle").defers<Alarm>();
    job.state("busy").parallel();
    job.state("left", "busy").initial("l1").history();
    job.state("l0", "left");
    job.state("l1", "left");
    job.state("l2", "left").final();
    job.state("right", "busy");
    job.state("r1", "right");
    job.state("r2", "right").final();
    job.state("over").final();
    job.from("idle").on<Damage, Power>().to("l1", "r2").run([](qv::machine_ref m) {
        note("%d", m.event<Power>()->amount);
    });
    job.from("left").on<Alarm>().internal().to("l2");
    job.from("busy").on_done("busy").to("over");

    test_world w;
    qv::machine one(w, job.finish());
    one.send(Alarm{});
    assert_true(one.in("idle"));
    one.send(Power{4});
    assert_log("4");
    assert_true(one.in("over") && !one.running());
}

static void count_up(Health &h) { h.hp++; }

TEST(plain_values_and_functions_need_no_wrapping) {
    test_world w;
    w.spawn(Health{1});
    w.each(count_up);
    w.each([](const Health &h) { note("%d", h.hp); });

    qv::list<int> numbers(w);
    numbers.assign({3, 1});
    numbers.insert(1, 2);
    numbers.move(0, 2);
    auto same = [](int n) { return n; };
    note("%d,%g,%g", numbers[0], numbers.minimum(same)(), numbers.maximum(same)());
    qv::list<qv::entity> party(w);
    party.assign({w[1]});
    assert_true(party.find(w.resources()) == 0 && party.find(w.spawn()) == qv::no_index);

    qv::signal ratio(w, 0.5F, qv::named("ratio"));
    qv::computed is_high(
        w, [=] { return ratio() > 1; }, qv::named("is_high"));
    is_high.on_change([](bool now) { note("high:%d", now); });
    ratio.set(2);
    assert_log("2 2,1,3 high:1");
}

TEST(a_request_can_be_dropped_and_a_state_entered_again) {
    test_world w;
    w.set(Door::open);
    qv::entity guest = w.spawn();
    guest.tie(qv::owned_by_state(w.resources(), Door::open));
    w.on_exit(Door::open, [] { note("exit"); });
    w.batch([&] { w.set(Door::shut), w.resources().keep<Door>(); });
    assert_true(guest.alive());
    w.resources().reenter<Door>();
    assert_false(guest.alive());
    assert_log("exit");
}
