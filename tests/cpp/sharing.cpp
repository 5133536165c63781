// One type in C, C++, Lua, saves and journals.
#include <cstdlib>
#include <quiver/journal.h>
#include <quiver/lua.h>
#include <unistd.h>

#include "cpp/c_side.h"
#include "cpp/fixture.hpp"

QV_IMPORT(Purse);
QV_IMPORT(Tax);

namespace {

struct IsPoor {};
QV_IMPORT_AS(IsPoor, Poor);

enum class Rank : uint8_t { page, knight = 200 };
QV_REFLECT_ENUM(Rank, page, knight);

struct Point {
    float x, y;
};
QV_REFLECT(Point, x, y);

// C++ lays this out as C does.
struct Stats {
    int hp = 10;
    Rank rank = Rank::page;
    char code[4] = "";
    std::array<Point, 2> route{};
    qv_entity foe = QV_NONE;
    uint64_t seed = 0;
    void *sprite = nullptr;
};
QV_REFLECT(Stats, hp, rank, code, route, QV_ENTITY(foe), QV_UNSIGNED(seed), QV_TRANSIENT(sprite));

struct Item {
    std::string name;
    int count = 1;
};
QV_REFLECT(Item, name, count);

struct Hero {
    std::string title = "novice";
    double speed = 1.5;
    std::vector<Item> bag;
    std::vector<Point> path;
    qv::entity ally;
    std::shared_ptr<int> cache;
};
QV_REFLECT(Hero, title, speed, bag, path, ally, QV_TRANSIENT(cache));

struct Shout {
    std::string words;
};
QV_REFLECT(Shout, words);

struct Page {
    std::string name;
    std::vector<std::string> trail;
};
QV_REFLECT(Page, name, trail);
QV_DECLARE(Page, qv::state);

struct scripted_world : test_world {
    qv_script *script;

    scripted_world() {
        introduce<Purse, Stats, Hero, Page>();
        introduce_events<Tax, Shout>();
        qv_script_desc desc{};
        script = qv_script_open_using(*this, &desc);
    }

    void run_lua(const std::string &code) const {
        std::string whole = "local qv = require 'quiver'; local T = qv.types\n" + code;
        qv_source source{};
        source.name = "test.lua";
        source.text = whole.c_str();
        source.size = whole.size();
        assert_ok(qv_script_load_sources(script, &source, 1));
    }
};

void show(qv::entity e) {
    const Hero &hero = *e.get<Hero>();
    note("%s,%g,%s", hero.title.c_str(), hero.speed, hero.ally ? hero.ally.name() : "alone");
    for (const Item &item : hero.bag) note("%s*%d", item.name.c_str(), item.count);
    for (Point p : hero.path) note("(%g,%g)", p.x, p.y);
}

struct temporary_file {
    char path[32] = "/tmp/quiver-cpp-XXXXXX";

    temporary_file() { close(mkstemp(path)), std::remove(path); }
    ~temporary_file() { std::remove(path); }
};

} // namespace

TEST(c_lua_and_cpp_share_a_type_that_c_declares) {
    scripted_world w;
    collect_taxes(w);
    std::string mint = "north";
    qv::entity e = w.spawn(Purse{10, mint.c_str()}, qv::name("e"));
    mint = "south";
    w.on_change<Purse>([](const Purse &p) { note("%d:%s", p.coins, p.mint); });
    e.emit(Tax{3});
    w.run_lua("qv.find('e'):emit(T.Tax { coins = qv.find('e')[T.Purse].coins })");
    assert_log("7:north 0:north");
    assert_true(e.has<IsPoor>());
}

TEST(lua_reads_and_writes_a_plain_struct) {
    scripted_world w;
    qv::entity e = w.spawn(qv::name("e"));
    w.run_lua("local e = qv.find('e')\n"
              "e:set(T.Stats { rank = 'knight', code = 'abc', route = { { x = 1 }, { y = 2 } }, "
              "foe = e })");
    const Stats &stats = *e.get<Stats>();
    assert_true(stats.hp == 10 && stats.rank == Rank::knight && stats.route[1].y == 2 &&
                stats.foe == e.id());
    assert_string_equal(stats.code, "abc");
}

TEST(lua_reads_and_writes_strings_vectors_and_entities) {
    scripted_world w;
    auto cache = std::make_shared<int>();
    qv::entity e = w.spawn(Hero{"squire", 2, {{"rope", 3}}, {}, {}, cache}, qv::name("e"));
    w.on<Shout>([](qv::entity to, Shout &s) { to.edit<Hero>().title = s.words += " c++"; },
                qv::priority(1));
    w.on<Shout>([](const Shout &s) { note("[%s]", s.words.c_str()); }, qv::priority(-1));
    w.run_lua("qv.on(T.Shout, function(e, s) s.words = s.words .. ' lua' end)\n"
              "qv.on_change(T.Hero, function(e, hero)\n"
              "    if #e[T.Hero].bag > 1 then return end\n"
              "    table.insert(e[T.Hero].bag, { name = hero.title .. hero.bag[1].count })\n"
              "    e:update(T.Hero, { ally = e, path = { { x = 4, y = 5 } } })\n"
              "    qv.spawn(T.Hero {}).name = 'fresh'\n"
              "end)");
    e.emit(Shout{"hi"});
    show(e);
    show(w.find("fresh"));
    assert_log("[hi c++ lua] hi c++,2,e rope*3 hi c++3*1 (4,5) novice,1.5,alone");
    assert_ptr_equal(e.get<Hero>()->cache.get(), cache.get());
}

TEST(patches_in_both_languages_compose) {
    scripted_world w;
    qv::entity e = w.spawn(Page{"home", {}});
    w.run_lua("qv.on(T.Shout, function(e) e:update(T.Page, function(p) p.name = p.trail[#p.trail] "
              ".. '!' end) end)");
    auto visit = [](qv::entity to) { to.update<Page>([](Page &p) { p.trail.push_back(p.name); }); };
    w.on<Shout>(visit, qv::priority(1));
    w.on<Shout>(visit, qv::priority(-1));
    e.emit(Shout{});
    assert_true(e.get<Page>()->trail == std::vector<std::string>({"home", "home!"}));
}

TEST(a_save_holds_strings_vectors_and_entities) {
    temporary_file file;
    {
        test_world w;
        qv::entity ally = w.spawn(qv::name("ally"));
        qv::entity e =
            w.spawn(Hero{"squire", 2, {{"rope", 3}}, {{1, 2}}, ally, nullptr}, qv::name("e"));
        w.each([](Hero &hero) { hero.bag.push_back({"a name that is too long to be inline", 1}); });
        e.tween<Hero>("speed", 4, 1).fire();
        assert_ok(w.save(file.path));
    }
    test_world w;
    w.introduce<Hero>();
    assert_ok(w.load(file.path));
    show(w.find("e"));
    assert_log("squire,4,ally rope*3 a name that is too long to be inline*1 (1,2)");
}

TEST(a_journal_replays_edits_of_objects) {
    temporary_file file;
    for (bool is_replay : {false, true}) {
        test_world w;
        w.introduce<Hero>();
        qv::entity e = w.spawn(Hero{}), other = w.spawn();
        qv_journal_desc desc{};
        desc.path = file.path;
        qv_journal *journal = qv_journal_open_using(w, &desc);
        assert_ok(qv_journal_start(journal, nullptr));
        if (!is_replay) {
            w.batch([&] {
                Hero &hero = e.edit<Hero>();
                hero.title = "first";
                other.set_name("other");
                hero.title += ",second";
                hero.ally = other;
            });
        }
        show(e);
        assert_log("first,second,1.5,other");
        assert_ok(qv_journal_close(journal, nullptr));
    }
}

TEST(a_list_past_the_limit_is_refused_whole) {
    test_world w;
    Hero far;
    far.path.resize(QV_MAX_ITEMS + 1);
    qv::entity e = w.spawn(Hero{});
    assert_status(e.set(far), QV_FULL);
    assert_error("copying Hero failed: a list is past 65536 items");
    e.update<Hero>([&](Hero &hero) { hero = far, hero.title = "lost"; });
    assert_error("a list is past");
    show(e);
    assert_log("novice,1.5,alone");
}

TEST(a_write_with_no_memory_changes_nothing) {
    test_world w;
    qv::entity e = w.spawn(Hero{"old", 1, {{"rope", 1}}, {}, {}, nullptr});
    auto change = [&] {
        e.edit<Hero>().title = "new";
        e.edit<Hero>().bag.push_back({"axe", 2});
    };
    long failures = 0;
    for (; memory.fail_at = memory.requests + failures + 1, !w.atomic(change); failures++) {
        take_errors();
        show(e);
        assert_log("old,1,alone rope*1");
    }
    memory.fail_at = 0;
    show(e);
    assert_log("new,1,alone rope*1 axe*2");
    assert_true(failures > 8);
}

TEST(a_prefab_s_objects_refer_to_their_own_copies) {
    test_world w;
    qv::entity model = w.spawn();
    model.set(Hero{"twin", 1, {}, {}, w.spawn(qv::child_of(model)), nullptr});
    qv_image_spawn_desc desc{};
    qv_image *prefab = qv_image_capture(w, model.id(), nullptr);
    desc.image = prefab;
    qv::entity copy = w[qv_image_spawn_using(&desc)];
    qv_image_destroy(prefab);
    assert_true(copy.get<Hero>()->ally.parent() == copy &&
                model.get<Hero>()->ally.parent() == model);
}
