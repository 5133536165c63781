#include <quiver/snapshot.h>
#include <quiver/world.h>

int main() {
    qv_world *w = qv_world_create(nullptr);
    qv_save_desc desc{};
    desc.path = "saved.json";
    qv_status status = qv_save_using(w, &desc);
    qv_world_destroy(w);
    return status;
}
