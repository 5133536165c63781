#include <quiver/quiver.hpp>
#include <cstdio>
#include <string>

struct Health { int hp; };
struct Title { std::string text; };
struct Damage { int amount; };

int main() {
    qv::world w;
    w.on<Damage>([](qv::entity e, const Damage &hit) { e.edit<Health>().hp -= hit.amount; });
    w.on_change<Health>([](qv::entity e, const Health &now, const Health &before) {
        std::printf("%s: %d -> %d\n", e.get<Title>()->text.c_str(), before.hp, now.hp);
    });
    qv::entity orc = w.spawn(Health{30}, Title{"orc"});
    orc.emit(Damage{40});
}
