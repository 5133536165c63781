/* The simulation runs one whole program, and drives it from one seed. A *step* is a few random
 * *actions*, some of them with a fault, and then every *check*. The program runs in a *process*
 * that may be killed, so all that the simulation must remember is in a *ledger* of shared memory.
 *
 * A feature joins with an ACTION and a CHECK, in any file of this folder. */
#ifndef QV_TESTS_SIMULATION_H
#define QV_TESTS_SIMULATION_H

#include <sys/types.h>

#include "simulation/game.h"
#include "simulation/summary.h"

enum { PLAYERS = 4, SLOTS = 2, MOST_COUNTS = 128 };

#define JOURNAL "game.journal"
#define DATABASE "game.db"

typedef struct saved_game {
    ino_t file; /* 0 if there is none */
    summary summary;
} saved_game;

/* What a player needs in order to resume. */
typedef struct session {
    char token[128];
    qv_entity entity;
    uint64_t number;
    bool has_ended; /* though a load may have brought its client back */
} session;

typedef struct ledger {
    uint64_t random, step, last_step;
    uint64_t digest;      /* of all that has happened, to show that a seed repeats */
    uint64_t nanoseconds; /* on the system's clocks */
    const char *action;
    bool verbose, has_ended;
    int port;
    long counts[MOST_COUNTS];
    long allocations[MOST_COUNTS]; /* that each action made when it last ran with no fault */
    bool renames[MOST_COUNTS];     /* few do, so a kill there would be rare by chance */

    /* A restart must come to `acknowledged`, or to `loading` if a load was under way. While an
     * action `is_playing`, it may have gone further. */
    summary acknowledged, loading;
    bool is_playing;

    /* With a database, it must come to `stored` or to `storing` instead. */
    bool has_database;
    bool is_travelling; /* a subtree is on its way to the file and back */
    summary stored, storing;
    long kills;

    script_edit edit;
    saved_game slots[SLOTS], saving[SLOTS];
    session sessions[PLAYERS];
} ledger;

/* ledger.c */

extern ledger *the;

uint32_t roll(uint32_t bound);
static inline bool one_in(uint32_t n) { return roll(n) == 0; }

/* Ends the process, and the supervisor then says how to repeat it. */
_Noreturn void fail_seed(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define expect(condition, ...) ((condition) ? (void)0 : fail_seed(__VA_ARGS__))

/* Prints a line under --verbose. */
void explain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* An action gives whether it took effect. */
typedef bool action_fn(game *g);
typedef void check_fn(game *g);

/* An action, a check, or an outcome: something else that a run must come upon. Each is counted. */
typedef struct entry {
    const char *name;
    unsigned weight;
    action_fn *act;
    check_fn *check;
} entry;

extern entry entries[MOST_COUNTS];
extern int entry_count;

int add_entry(entry e);
void count(int index);

#define ENTRY_(id, ...)                                                                            \
    static int id##_index;                                                                         \
    __attribute__((constructor)) static void add_##id(void) {                                      \
        id##_index = add_entry((entry){.name = #id, __VA_ARGS__});                                 \
    }

/* It is chosen in proportion to its weight. */
#define ACTION(id, weight)                                                                         \
    static action_fn id;                                                                           \
    ENTRY_(id, weight, .act = id) static bool id(game *g)

#define CHECK(id)                                                                                  \
    static check_fn id;                                                                            \
    ENTRY_(id, .check = id) static void id(game *g)

#define OUTCOME(id) ENTRY_(id, 0)
#define happened(id) count(id##_index)

/* supervisor.c: runs the seed for `last_step` steps, and gives whether it passed. */
bool supervise(void);

/* In the process: has the supervisor kill it, here. */
_Noreturn void await_kill(void);

/* process.c */

_Noreturn void run_process(void);

/* Closes the game in good order, and ends the process. */
_Noreturn void quit(game *g);

/* Lets time pass, for the world and for the system, and steps the loop. */
void pass_time(game *g, qv_time seconds);

/* Runs until the server has ticked, and every client has read all that it was sent. */
void settle(game *g);

/* database.c. Opening gives whether it worked. Storing returns once all is on the disk. */
bool open_database(game *g);
void store(game *g, bool has_fault);
void repair_database(game *g);

/* environment.c: from now on this thread's clocks and random bytes come from the ledger. */
void simulate_environment(void);

#endif
