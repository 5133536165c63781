/* Saves, loads, images in memory, and the journal. */
#include <quiver/reflect.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "simulation/clients.h"
#include "simulation/faults.h"
#include "simulation/resources.h"

static const char *const paths[SLOTS] = {"first.save", "second.save"};

OUTCOME(save_refused_as_pending)
OUTCOME(loaded_with_changed_types)
OUTCOME(loaded_from_another_process)

/* This process wrote the slot. */
static bool is_own[SLOTS];

/* A save puts a new file in the old one's place, so the file says whether the last one happened. */
static const saved_game *look_at_slot(uint32_t slot) {
    struct stat file = {0};
    stat(paths[slot], &file);
    if (file.st_ino != the->slots[slot].file) {
        the->slots[slot] = the->saving[slot];
        the->slots[slot].file = file.st_ino;
    }
    return &the->slots[slot];
}

static void begin_saving(void) {
    the->is_playing = false;
    allow_report("would be lost");
    begin_fault();
}

/* Gives whether it was saved, as it must be unless something glows, or it is a compaction and a
 * routine is waiting. */
static bool end_saving(game *g, qv_status status, bool compacts) {
    end_fault();
    bool glows = qv_count_values(g->world, qv_find_type(g->world, "Glow")) > 0;
    expect_summary(g->world, &the->acknowledged, "saving has changed the game");
    expect(status || !glows, "what is pending was left out of a save");
    if (status != QV_PENDING) return works(status);
    expect(was_reported("would be lost"), "a save was refused in silence");
    bool is_routine = compacts && (was_reported("the routine ") || has_plugin(g));
    expect(glows || is_routine || qv_can_save(g->world, QV_WORLD, NULL, &(qv_fault){0}),
           "nothing is pending");
    happened(save_refused_as_pending);
    return false;
}

ACTION(save, 5) {
    uint32_t slot = roll(SLOTS);
    ino_t old = look_at_slot(slot)->file;
    the->saving[slot].summary = the->acknowledged;
    begin_saving();
    bool saved = end_saving(g, qv_save(g->world, paths[slot]), false);
    expect(saved == (look_at_slot(slot)->file != old), "the file disagrees with the save's status");
    is_own[slot] |= saved;
    return saved;
}

static void begin_loading(const summary *coming) {
    the->is_playing = false;
    the->loading = *coming;
    restart_grace();
    begin_fault();
}

/* A load is whole or changes nothing. With no room to record its end, it fails and is whole. */
static bool end_loading(game *g, qv_status status) {
    end_attempt(status, "a load");
    allow_for_reserve();
    bool is_loaded = qv_get(g->world, QV_WORLD, Serial)->number == the->loading.serial;
    expect(is_loaded || status, "a load has done nothing");
    expect_summary(g->world, is_loaded ? &the->loading : &the->acknowledged,
                   is_loaded ? "a load has given another game"
                             : "a load that failed has changed the game");
    expect(!is_loaded || !qv_can_save(g->world, QV_WORLD, NULL, &(qv_fault){0}),
           "something that began after the save has outlasted the load");
    return !status;
}

static void end_sessions(qv_world *w, void *user) {
    for (int i = 0; i < PLAYERS; i++) the->sessions[i].has_ended = true;
}

/* The load of another run ends every client, as it does the bank, even one that it brings back. */
ACTION(load, 6) {
    uint32_t slot = roll(SLOTS);
    const saved_game *saved = look_at_slot(slot);
    if (!saved->file || !make_mods_fit(g, &saved->summary)) return false;
    bool has_changed = saved->summary.shape != shape_of_script(g->world);
    qv_cleanup with_bank =
        qv_cleanup_create(g->world, qv_owned_by(qv_find(g->world, "bank")), end_sessions, NULL);
    begin_loading(&saved->summary);
    bool loaded = end_loading(g, qv_load(g->world, paths[slot]));
    qv_cleanup_cancel(g->world, with_bank);
    if (loaded && !is_own[slot]) happened(loaded_from_another_process);
    if (loaded && has_changed) happened(loaded_with_changed_types);
    return loaded;
}

static summary captured;

ACTION(capture, 4) {
    begin_saving();
    qv_image *image = qv_image_capture(g->world, QV_WORLD, NULL);
    if (!end_saving(g, image ? QV_OK : qv_last_status(g->world), false)) return false;
    qv_image_destroy(g->image);
    g->image = image;
    captured = the->acknowledged;
    return true;
}

ACTION(restore, 7) {
    if (!g->image || !make_mods_fit(g, &captured)) return false;
    begin_loading(&captured);
    return end_loading(g, qv_image_restore(g->image, NULL, NULL));
}

/* A glow is over too soon for a load to meet one often by chance. */
ACTION(enchant_and_restore, 2) {
    qv_entity monsters[MOST_ENTITIES];
    if (!g->image && (!capture(g) || has_struck())) return false;
    for (size_t i = find_all(g->world, qv_type_of(Monster), monsters); i--;)
        works(qv_emit(g->world, monsters[i], Enchant));
    summarize(g->world, &the->acknowledged);
    return restore(g);
}

ACTION(compact, 10) {
    begin_saving();
    return end_saving(g, qv_journal_compact(g->journal, NULL), true);
}

/* Whatever is pending cannot be compared, but the replay has checked every step's checksum. Loading
 * the database makes some clocks again, and so lists them in another order; the summary has those.
 */
static char *text_of(qv_world *w) {
    char *text = qv_save_text(w, QV_WORLD, .partial = true);
    expect(text, "the world cannot be written");
    char *clocks = the->has_database ? strstr(text, "\"clocks\"") : NULL;
    if (clocks) memset(clocks, ' ', strcspn(clocks, "]"));
    return text;
}

CHECK(the_journal_replays) {
    game replica;
    open_game(&replica, QV_REPLAY);
    allow_replayed_reports(true);
    expect(qv_journal_start(replica.journal, NULL) == QV_OK, "the journal does not replay");
    allow_replayed_reports(false);
    char *replayed = text_of(replica.world), *played = text_of(g->world);
    expect_same_text(replayed, played, "a replay has given another world");
    expect_summary(replica.world, &the->acknowledged, "a replay has given another game");
    free(replayed);
    free(played);
    check_views(&replica);
    close_game(&replica);
}
