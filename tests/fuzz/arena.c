/* Lines for the arena. A byte from 1 to 3 picks the player who is typing, and 4 lets time pass. */
#include "fuzz/fuzz.h"
#include "react/validate.h"
#include "text/commands.h"
#include "text/lines.h"
#include "text/narrator.h"

enum { PLAYERS = 3 };

typedef struct {
    qv_world *world;
    qv_entity entity;
    LineReader reader;
} Typist;

static void obey(char *line, size_t length, void *user) {
    const Typist *t = user;
    run_command(t->world, t->entity, line, length);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    qv_world *w = open_world();
    qv_loop_open(w, .manual_clock = true);
    assert_true(rules_install(w, 1));
    narrator_install(w);
    Typist typists[PLAYERS];
    for (int i = 0; i < PLAYERS; i++) typists[i] = (Typist){.world = w, .entity = rules_admit(w)};

    Typist *t = typists;
    for (const uint8_t *byte = bytes; byte < bytes + size; byte++) {
        if (*byte >= 1 && *byte <= PLAYERS) {
            t = &typists[*byte - 1];
        } else if (*byte == PLAYERS + 1) {
            qv_clock_advance(w, QV_SECONDS(3));
            qv_loop_step(w, NULL);
        } else {
            lines_feed(&t->reader, (const char *)byte, 1, obey, t);
        }
    }
    validate_world(w);
    discard_world(w);
    return 0;
}
