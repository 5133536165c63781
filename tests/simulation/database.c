/* With a database, the program starts from that, and its journal begins afresh in each life. No
 * transaction comes unless the program waits for one, so a restart must give exactly the game that
 * was last stored, or the one that was being stored. */
#include <quiver/sqlite.h>
#include <string.h>

#include "simulation/faults.h"

#define KEY "traveller"

static qv_database *database;
static bool has_stale_glows;

OUTCOME(stored)
OUTCOME(storing_failed)
OUTCOME(restarted_from_the_database)
OUTCOME(killed_while_storing)
OUTCOME(killed_with_a_subtree_under_way)

static void expect_stored(qv_world *w) {
    static summary found;
    if (!the->stored.serial) return;
    if (the->storing.serial) happened(killed_while_storing);
    if (the->is_travelling) happened(killed_with_a_subtree_under_way);
    summarize(w, &found);
    expect(found.serial == the->stored.serial || found.serial == the->storing.serial,
           "a restart has come to serial %d, and %d was stored", found.serial, the->stored.serial);
    if (found.serial == the->storing.serial) the->stored = the->storing;
    the->storing.serial = 0;
    if (!the->is_travelling)
        expect_same_text(found.text, the->stored.text, "the database has given another game");
    happened(restarted_from_the_database);
}

static qv_status open_file(qv_world *w) {
    database = qv_database_open(w, DATABASE, .interval = 1e6, .slow_after = 1e6);
    return database ? QV_OK : qv_last_status(w);
}

bool open_database(game *g) {
    if (!attempt(open_file(g->world))) return false;
    expect_stored(g->world);
    has_stale_glows = true;
    expect(qv_database_sync(database, NULL) == QV_OK, "a new life cannot be stored");
    return true;
}

void store(game *g, bool has_fault) {
    summarize(g->world, &the->storing);
    if (has_fault) plan_storing_fault(stored_index);
    if (!has_fault || !attempt(qv_database_sync(database, NULL))) {
        if (has_fault) happened(storing_failed);
        expect(qv_database_sync(database, NULL) == QV_OK, "the database has not recovered");
    }
    the->stored = the->storing;
    the->storing.serial = 0;
    happened(stored);
}

/* Whatever has struck, the traveller is in the world or is put away, and is whole. */
static void end_travel(game *g) {
    qv_world *w = g->world;
    works(qv_database_sync(database, NULL));
    bool is_away = qv_database_has(database, KEY);
    expect(is_away == !qv_find(w, KEY), "the traveller is %s", is_away ? "doubled" : "lost");
    if (is_away) qv_database_fetch(database, KEY);
    works(qv_database_sync(database, NULL));
    qv_entity traveller = qv_find(w, KEY);
    expect(traveller || was_told(), "the traveller cannot be fetched");
    if (!traveller) return;
    expect(qv_has(w, qv_first_child(w, traveller), Hand), "the traveller has lost a child");
    expect(qv_crowd_member_of(qv_find_crowd(w, "monsters"), traveller).id &&
               qv_find_clock(w, KEY, &(qv_clock){0}),
           "the traveller has lost a machine or a clock");
    if (!works(qv_despawn(w, traveller))) return;
    the->is_travelling = false;
    store(g, false);
}

/* The database has said that it cannot keep what would have ended each glow. */
void repair_database(game *g) {
    qv_entity found[MOST_ENTITIES];
    const qv_type *glow = qv_find_type(g->world, "Glow");
    size_t left = has_stale_glows ? find_all(g->world, glow, found) : 0;
    while (left > 0 && works(qv_remove_value(g->world, found[left - 1], glow))) left--;
    has_stale_glows = left > 0;
    if (the->is_travelling) end_travel(g);
}

ACTION(put_away_and_fetch, 16) {
    qv_world *w = g->world;
    if (!database) return false;
    qv_entity traveller = qv_spawn_with(w, qv_value_of(qv_name, {KEY}));
    qv_spawn_with(w, qv_value_of(Hand), qv_value_of(qv_parent, {traveller}));
    qv_crowd_attach(qv_find_crowd(w, "monsters"), traveller, NULL);
    qv_clock_create(w, .name = KEY, .owner = qv_owned_by(traveller));
    store(g, false);
    the->is_travelling = true;
    plan_storing_fault(put_away_and_fetch_index);
    begin_fault();
    qv_database_put_away(database, KEY, traveller);
    bool is_away = works(qv_database_sync(database, NULL)) && qv_database_has(database, KEY);
    if (!is_calm() && one_in(3)) await_kill();
    if (is_away && qv_database_fetch(database, KEY).id) works(qv_database_sync(database, NULL));
    end_fault();
    expect(is_away || has_struck(), "the traveller was not put away");
    end_travel(g);
    return is_away;
}

CHECK(no_traveller_is_left) {
    const qv_subtrees *away = database ? qv_get(g->world, QV_WORLD, qv_subtrees) : NULL;
    expect(!the->is_travelling, "the traveller has not come back");
    expect(!away || away->sum == 0, "the world takes something to be put away");
}
