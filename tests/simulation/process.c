/* One life of the program: it starts from its journal or its database, and takes steps until it
 * quits or dies. */
#include <stdlib.h>
#include <unistd.h>

#include "simulation/clients.h"
#include "simulation/faults.h"
#include "simulation/resources.h"

enum { SECONDS_FOR_A_STEP = 120, MOST_TRIES = 20 };

/* Longer than the server's tick, and than its pulse while the clock is paused. */
#define MOMENT QV_MS(34)

OUTCOME(restarted)
OUTCOME(restarted_within_a_step)
OUTCOME(start_refused)

void pass_time(game *g, qv_time seconds) {
    the->nanoseconds += (uint64_t)(seconds * 1e9);
    qv_clock_advance(g->world, seconds);
    works(qv_loop_step(g->world, NULL));
}

/* What one tick notices, such as a client from a save, goes out with a later one. So does the end
 * of a client's grace, which may come just after a tick. */
void settle(game *g) {
    size_t clients = 0;
    for (int i = 0; i < 3 || clients != qv_count(g->world, qv_client); i++) {
        clients = qv_count(g->world, qv_client);
        pass_time(g, MOMENT);
    }
    catch_up_players(g);
}

/* All up to now must outlast a kill once this write has given QV_OK. Loads go back to old serials,
 * so each is new. */
static bool acknowledge(game *g, bool has_fault) {
    static int acknowledgements;
    int serial = (int)(the->step * 100) + ++acknowledgements % 100;
    note_ended_sessions(g->world);
    if (!works(qv_set(g->world, QV_WORLD, Serial, {serial}))) return false;
    if (the->has_database) store(g, has_fault);
    summarize(g->world, &the->acknowledged);
    the->loading.serial = 0;
    the->is_playing = false;
    return true;
}

/* Does what a program would about the failures that it has been told of. */
static void recover(game *g) {
    repair_mods(g);
    repair_script(g);
    repair_views(g);
    repair_database(g);
    if (g->server.id) return;
    expect(was_told(), "the server has stopped in silence");
    catch_up_players(g);
    start_server(g);
}

/* After a fault it goes round once more, for the server to do what the journal had refused. */
static void come_to_rest(game *g) {
    bool is_recording = !has_struck();
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        recover(g);
        settle(g);
        bool was_recording = is_recording;
        is_recording = g->server.id && acknowledge(g, false);
        if (was_recording && is_recording) return;
        if (!is_recording) works(qv_clock_resume(g->world));
    }
    fail_seed("the program has not recovered from its fault");
}

static int choose_action(void) {
    unsigned total = 0;
    for (int i = 0; i < entry_count; i++) total += entries[i].weight;
    int chosen = 0;
    for (unsigned left = roll(total); left >= entries[chosen].weight; chosen++)
        left -= entries[chosen].weight;
    return chosen;
}

/* No tick comes between a step's actions, so the server meets their changes together. */
static void act(game *g) {
    do {
        int chosen = choose_action();
        the->action = entries[chosen].name;
        the->is_playing = true;
        plan_fault(chosen);
        bool took_effect = entries[chosen].act(g);
        explain(took_effect ? "done" : "no effect");
        if (the->verbose) print_reports();
        if (took_effect) count(chosen);
    } while (!has_struck() && acknowledge(g, true) && !has_struck() && !one_in(3));
}

static void check(game *g) {
    for (int i = 0; i < entry_count; i++) {
        if (!entries[i].check) continue;
        the->action = entries[i].name;
        entries[i].check(g);
        count(i);
    }
}

static void expect_acknowledged(qv_world *w) {
    int serial = qv_get(w, QV_WORLD, Serial)->number;
    bool has_loaded = the->loading.serial && serial == the->loading.serial;
    const summary *wanted = has_loaded ? &the->loading : &the->acknowledged;
    expect(serial == wanted->serial, "a restart has come to serial %d, and %d was acknowledged",
           serial, wanted->serial);
    if (!wanted->serial) return;
    if (!the->is_playing) expect_summary(w, wanted, "a restart has given another game");
    if (the->is_playing) happened(restarted_within_a_step);
    happened(restarted);
}

static bool resume_journal(game *g) {
    allow_replayed_reports(true);
    if (!attempt(qv_journal_start(g->journal, NULL))) return false;
    allow_replayed_reports(false);
    expect_acknowledged(g->world);
    return true;
}

/* The summary has ids, which a load changes if the script's spawns have moved. */
static void start(game *g) {
    bool serves_first = one_in(2);
    the->action = "starting";
    if (the->has_database) the->edit.reordered = false;
    write_script(the->edit);
    open_game(g, the->has_database ? QV_RECORD : QV_RESUME);
    if (serves_first) start_server(g);
    if (the->has_database) works(qv_journal_start(g->journal, NULL));
    plan_fault(restarted_index);
    if (!(the->has_database ? open_database : resume_journal)(g)) {
        happened(start_refused);
        quit(g);
    }
    allow_for_reserve();
    if (!serves_first) start_server(g);
    expect(shape_of_script(g->world) == the->edit.shape || was_told(), "an edit was not loaded");
}

/* The sanitizers look for leaks at exit. */
void quit(game *g) {
    if (one_in(2)) works(qv_journal_close(g->journal, NULL));
    close_game(g);
    forget_players();
    expect_resources_returned();
    exit(EXIT_SUCCESS);
}

ACTION(quit_and_restart, 1) {
    the->is_playing = false;
    count(quit_and_restart_index);
    quit(g);
}

ACTION(kill_and_restart, 2) {
    if (is_calm()) return false;
    the->is_playing = false;
    count(kill_and_restart_index);
    await_kill();
}

/* The checks follow each start too, as a kill ends a step. */
void run_process(void) {
    game g;
    simulate_environment();
    start_counting_resources();
    alarm(SECONDS_FOR_A_STEP);
    start(&g);
    for (;;) {
        come_to_rest(&g);
        check(&g);
        if (the->step == the->last_step) break;
        the->step++;
        alarm(SECONDS_FOR_A_STEP);
        act(&g);
    }
    the->action = "ending";
    the->has_ended = true;
    quit(&g);
}
