/* Each allocation of opening real ports fails in turn. hungry_party.c has what comes after. */
#include <quiver/inspector.h>

#include "game.h"
#include "support/famine.h"

static void opening(void) {
    world = open_hungry_world();
    qv_server first;
    qv_inspector inspector;
    famine_begin();
    if (fed(qv_serve(world, .folder = ".", .origins = (const char *[]){"https://example.com", NULL},
                     .shared = QV_TYPES(Label), .started = &first))) {
        assert_ok(qv_server_stop(world, first));
    }
    fed(qv_inspect(world, .started = &inspector));
    famine_end();

    Visitor v;
    serve_game((qv_server_desc){0});
    join(&v, QV_NONE);
    assert_plays_on(&v);
    link_close(&v.link);
    close_hungry_world(world);
}

TEST(a_port_that_is_short_of_memory_opens_or_says_so) { starve(opening, ONE_REFUSAL, 20); }
