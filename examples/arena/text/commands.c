#include "text/commands.h"

#include <string.h>
#include <strings.h>

#include "text/lines.h"
#include "text/narrator.h"

#define SPACES " \t"

/* Cuts the first word off `*rest`. It is empty if there are no more. */
static const char *take_word(char **rest) {
    char *word = *rest + strspn(*rest, SPACES);
    char *end = word + strcspn(word, SPACES);
    *rest = end + strspn(end, SPACES);
    *end = '\0';
    return word;
}

/* Which of the choices the only word left is, or is the start of; or -1. */
static int take_choice(char *rest, const char *const *choices) {
    const char *word = take_word(&rest);
    for (int i = 0; *word && !*rest && choices[i]; i++) {
        if (strncasecmp(word, choices[i], strlen(word)) == 0) return i;
    }
    return -1;
}

static const char *const directions[] = {"north", "east", "south", "west", NULL};
static const char *const buffs[] = {"thorns", "rage", NULL};

/* With a journal, input that cannot be recorded does not happen. */
#define act(w, player, ...) refuse_if_lost(w, player, qv_emit(w, player, __VA_ARGS__))

static void refuse_if_lost(qv_world *w, qv_entity player, qv_status status) {
    if (status == QV_SYSTEM) qv_emit(w, player, Refused, {"the server cannot save that just now"});
}

/* Each returns false if it cannot make sense of the rest of the line. */
typedef bool Command(qv_world *w, qv_entity player, char *rest);

static bool join(qv_world *w, qv_entity player, char *rest) {
    const char *room = take_word(&rest);
    const char *name = take_word(&rest);
    if (!*name || *rest) return false;
    act(w, player, Join, {room, name});
    return true;
}

static bool ready(qv_world *w, qv_entity player, char *rest) {
    act(w, player, GetReady);
    return true;
}

static bool move(qv_world *w, qv_entity player, char *rest) {
    int direction = take_choice(rest, directions);
    if (direction >= 0) act(w, player, Move, {(Direction)direction});
    return direction >= 0;
}

static bool hit(qv_world *w, qv_entity player, char *rest) {
    int direction = take_choice(rest, directions);
    if (direction >= 0) act(w, player, Attack, {(Direction)direction});
    return direction >= 0;
}

static bool use(qv_world *w, qv_entity player, char *rest) {
    int buff = take_choice(rest, buffs);
    if (buff >= 0) act(w, player, Use, {(Buff)buff});
    return buff >= 0;
}

static bool say(qv_world *w, qv_entity player, char *rest) {
    act(w, player, Say, {rest});
    return true;
}

static bool look(qv_world *w, qv_entity player, char *rest) {
    if (qv_parent_of(w, player)) {
        describe_room(w, player);
    } else {
        qv_emit(w, player, Refused, {"join a room first"});
    }
    return true;
}

static bool quit(qv_world *w, qv_entity player, char *rest) {
    tell(w, player, "goodbye");
    act(w, player, Leave);
    return true;
}

static Command help;

static const struct {
    const char *verb;
    Command *run;
    const char *usage;
} commands[] = {
    {"join", join, "join ROOM NAME: enter a room, or open a new one"},
    {"ready", ready, "ready: the match starts when two or more are there and all are ready"},
    {"move", move, "move n|e|s|w: take a step; coins beside you are yours"},
    {"hit", hit, "hit n|e|s|w: strike a fighter, a rat or a barrel"},
    {"use", use, "use thorns|rage: reflect hits, or double yours; twice a match"},
    {"say", say, "say TEXT: talk to the room"},
    {"look", look, "look: show the floor, with & for a rat, 0 for a barrel and $ for coins"},
    {"help", help, "help: list the commands"},
    {"quit", quit, "quit: leave"},
};
enum { COMMAND_COUNT = sizeof commands / sizeof commands[0] };

static bool help(qv_world *w, qv_entity player, char *rest) {
    for (size_t i = 0; i < COMMAND_COUNT; i++) tell(w, player, "  %s", commands[i].usage);
    return true;
}

/* Returns what is wrong with the line, or NULL. */
static const char *dispatch(qv_world *w, qv_entity player, char *line, size_t length) {
    if (length > LONGEST_COMMAND) return "a line is at most 200 bytes";
    if (strlen(line) != length) return "that is not text";
    const char *verb = take_word(&line);
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        if (strcasecmp(verb, commands[i].verb) != 0) continue;
        return commands[i].run(w, player, line) ? NULL : commands[i].usage;
    }
    return "unknown command; try help";
}

void run_command(qv_world *w, qv_entity player, char *line, size_t length) {
    const char *fault = dispatch(w, player, line, length);
    if (fault) qv_emit(w, player, Refused, {fault});
}
