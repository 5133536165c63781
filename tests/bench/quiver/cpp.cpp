// The game-shaped jobs through the C++ header. Each does what its namesake in C does.
#include <quiver/quiver.hpp>

#include "skirmish.h"

namespace {

// The world copies the text, as it does C's.
struct Title {
    const char *text;
};
QV_REFLECT(Title, text);

struct Label {
    std::string text;
};

struct Attack {
    qv::entity attacker;
    int32_t power;
};

struct Damage {
    qv::entity attacker;
    int32_t amount;
    uint32_t dose;
};

struct Reward {
    uint32_t points;
};

qv::entity spawn_unit(qv::world_ref w, uint32_t index, int32_t hp) {
    Unit values = unit_values(index, hp);
    qv::entity unit = w.spawn(values.position, values.velocity, values.health, values.armour,
                              values.experience, values.stats);
    for (uint32_t i = 0; i < ITEMS_PER_UNIT; i++) w.spawn(Item{i, index}, qv::child_of(unit));
    return unit;
}

// It lists its units by id, as the C does. Its end tallies what the job left in the world.
class game : public qv::world {
    std::vector<qv_entity> units_;

  public:
    ~game() {
        for (qv_entity id : units_) {
            qv::entity e = (*this)[id];
            bench_tally(static_cast<uint32_t>(e.get<Health>()->hp));
            bench_tally(static_cast<uint32_t>(e.get<Position>()->x));
        }
        bench_tally(count<Item>());
    }

    qv_entity *spawn_units(uint32_t size) {
        for (uint32_t i = 0; i < size; i++)
            units_.push_back(spawn_unit(*this, i, first_hp(i)).id());
        return units_.data();
    }
};

template <class T> void tally(T value) { bench_tally(static_cast<uint32_t>(value)); }

void observe_combat(qv::world_ref w) {
    w.on<Attack>([](const Attack &attack) { tally(attack.power); });
    w.on<Attack>([](qv::entity e, const Attack &attack) {
        int32_t amount = attack.power + attack.attacker.get<Stats>()->strength;
        e.emit(Damage{attack.attacker, amount, dose_of(attack.power)});
    });
    w.on<Damage>([](qv::entity e, Damage &hit) { hit.amount -= e.get<Armour>()->rating; },
                 qv::priority(1));
    w.on<Damage>([](qv::entity e, const Damage &hit) {
        if (!hit.dose) return;
        e.has<Poison>() ? e.remove<Poison>() : e.set(Poison{hit.dose});
    });
    w.on<Damage>([](const Damage &hit) { hit.attacker.emit(Reward{REWARD_POINTS}); });
    w.on<Damage>([](qv::entity e, const Damage &hit) { e.edit<Health>().hp -= hit.amount; });
    w.on<Reward>(
        [](qv::entity e, const Reward &reward) { e.edit<Experience>().points += reward.points; });
    w.on_change<Health>([](qv::entity e, const Health &now) {
        tally(now.hp);
        if (now.hp <= 0) e.despawn();
    });
    w.on_change<Experience>([](const Experience &now) { tally(now.points); });
    w.on_add<Poison>([](const Poison &poison) { tally(poison.dose); });
    w.on_remove<Poison>([](const Poison &poison) { tally(poison.dose + 1); });
}

template <class T> void set_titles(uint32_t size, uint32_t rounds) {
    game w;
    qv_entity *units = w.spawn_units(size);
    for (uint32_t i = 0; i < size; i++) w[units[i]].set(T{title_for(i)});
    w.on_change<T>([](const T &now) { tally(static_cast<unsigned char>(now.text[0])); });
    uint32_t seed = 0;
    bench_start();
    for (uint32_t i = 0; i < size * rounds; i++)
        w[units[bench_random(&seed, size)]].set(T{title_for(i)});
    bench_stop(uint64_t{size} * rounds);
}

} // namespace

JOB(damage, "cpp-damage") {
    game w;
    qv_entity *units = w.spawn_units(size);
    w.on<Hit>([](qv::entity e, const Hit &hit) {
        e.edit<Health>().hp -= static_cast<int32_t>(hit.amount);
    });
    w.on_change<Health>([](const Health &now) { tally(now.hp); });
    uint32_t seed = 0;
    bench_start();
    for (uint32_t i = 0; i < size * rounds; i++)
        w[units[bench_random(&seed, size)]].emit(Hit{1 + i % 8});
    bench_stop(uint64_t{size} * rounds);
}

JOB(skirmish, "cpp-skirmish") {
    game w;
    qv_entity *units = w.spawn_units(size);
    observe_combat(w);
    uint32_t seed = 0;
    bench_start();
    for (uint32_t i = 0; i < size * rounds; i++) {
        Turn turn = next_turn(&seed, size);
        qv::entity target = w[units[turn.target]];
        target.emit(Attack{w[units[turn.attacker]], turn.power});
        if (!target.alive()) units[turn.target] = spawn_unit(w, turn.target, FULL_HP).id();
    }
    bench_stop(uint64_t{size} * rounds);
}

JOB(senses, "cpp-senses") {
    game w;
    qv_entity *units = w.spawn_units(size);
    w.on<Noise>([](const Noise &noise) { tally(noise.x); });
    w.on<Noise>([](const Noise &noise) { tally(noise.loudness); });
    w.on<Noise>([](const Noise &noise) { tally(noise.kind); });
    w.on<Sighting>([](const Sighting &seen) { tally(seen.x); });
    w.on<Sighting>([](const Sighting &seen) { tally(seen.distance); });
    w.on<Sighting>([](const Sighting &seen) { tally(seen.kind); });
    uint32_t seed = 0;
    bench_start();
    for (uint32_t i = 0; i < size * rounds; i++) {
        float x = static_cast<float>(i % 1024);
        w[units[bench_random(&seed, size)]].emit(Noise{x, 2, 3, i});
        w[units[bench_random(&seed, size)]].emit(Sighting{x, 2, 1, 0, i, i % 64});
    }
    bench_stop(2 * uint64_t{size} * rounds);
}

JOB(moved, "cpp-moved") {
    game w;
    w.spawn_units(size);
    w.on_change<Position>([](const Position &now) { tally(now.x); });
    bench_start();
    for (uint32_t round = 0; round < rounds; round++) {
        w.each([](Position &p, const Velocity &v) {
            p.x += v.x;
            p.y += v.y;
        });
    }
    bench_stop(uint64_t{size} * rounds);
}

JOB(batched, "cpp-batched") {
    game w;
    qv_entity *units = w.spawn_units(size);
    w.on_change<Health>([](const Health &now) { tally(now.hp); });
    uint32_t seed = 0, batches = size * rounds / BATCH_SIZE;
    bench_start();
    for (uint32_t batch = 0; batch < batches; batch++) {
        w.batch([&] {
            for (uint32_t i = 0; i < BATCH_SIZE; i++)
                w[units[pick_for_batch(&seed, size, i)]].set(
                    Health{static_cast<int32_t>(batch + i), FULL_HP});
        });
    }
    bench_stop(uint64_t{batches} * BATCH_SIZE);
}

JOB(indexed, "cpp-indexed") {
    std::vector<uint32_t> cells(GRID_CELLS);
    game w;
    w.hook_insert<Position>([grid = cells.data()](const Position &p) { index_position(grid, &p); });
    qv_entity *units = w.spawn_units(size);
    uint32_t seed = 0;
    bench_start();
    for (uint32_t i = 0; i < size * rounds; i++)
        w[units[bench_random(&seed, size)]].set(position_for(i));
    bench_stop(uint64_t{size} * rounds);
}

JOB(titled, "cpp-titled") { set_titles<Title>(size, rounds); }
JOB(labelled, "std-string") { set_titles<Label>(size, rounds); }

JOB(squad, "cpp-squad") {
    game w;
    qv_entity *units = w.spawn_units(size);
    uint32_t seed = 0;
    bench_start();
    for (uint32_t i = 0; i < size * rounds; i++) {
        uint32_t index = bench_random(&seed, size);
        w[units[index]].despawn();
        units[index] = spawn_unit(w, index, first_hp(i)).id();
    }
    bench_stop(uint64_t{size} * rounds);
}
