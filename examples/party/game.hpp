// The rules of a small fight. Nothing here knows of the window.
#ifndef PARTY_GAME_HPP
#define PARTY_GAME_HPP

#include <algorithm>
#include <quiver/quiver.hpp>
#include <string>

struct Title {
    std::string text;
};

struct Health {
    int hp, most;
};

struct Mana {
    int points;
};

struct Down {};

// Its source takes half of the damage that is meant for its target.
struct Guards {};
QV_DECLARE(Guards, qv::relation, qv::exclusive);

struct Damage {
    int amount; // negative to heal
    bool is_shared = false;
};

struct Spell {
    const char *name;
    int cost, damage;
};

inline constexpr int most_mana = 12;
inline constexpr Spell spells[] = {{"Spark", 1, 6}, {"Fireball", 5, 20}, {"Mend", 3, -12}};

inline void add_rules(qv::world_ref w) {
    w.on<Spell>([w](qv::entity target, const Spell &spell) {
        if (target.has<Down>() && spell.damage > 0) w.veto("already down");
        w.edit<Mana>().points -= spell.cost;
        target.emit(Damage{spell.damage});
    });
    w.on_change<Mana>([w](const Mana &mana) {
        if (mana.points < 0) w.veto("not enough mana");
    });

    auto share = [](qv::entity target, Damage &hit) {
        for (qv::entity guard : target.sources<Guards>()) {
            if (hit.amount <= 0 || hit.is_shared || guard.has<Down>()) continue;
            hit.amount /= 2;
            guard.emit(Damage{hit.amount, true});
        }
    };
    w.on<Damage>(share, qv::priority(1));
    w.on<Damage>([](qv::entity target, const Damage &hit) {
        Health &health = target.edit<Health>();
        health.hp = std::clamp(health.hp - hit.amount, 0, health.most);
    });
    w.on_change<Health>(
        [](qv::entity e, const Health &now) { now.hp ? e.remove<Down>() : e.add<Down>(); });
}

// Gives the first fighter.
inline qv::entity set_the_scene(qv::world_ref w) {
    w.set(Mana{most_mana});
    qv::entity shaman = w.spawn(Title{"Goblin shaman"}, Health{18, 18});
    w.spawn(Title{"Ogre"}, Health{60, 60}).link<Guards>(shaman);
    w.spawn(Title{"Goblin archer"}, Health{14, 20});
    w.spawn(Title{"Wolf"}, Health{25, 25});
    return shaman;
}

#endif
