/* Scripts on disk: how they are saved, what they may require, and reloading on save. */
#include <ftw.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fixture.h"

enum { POLL_MS = 10, PATIENCE_MS = 20000, LONGER_THAN_QUIET_MS = 250 };

static char folder[64];
static int loads;

static const char *in_folder(const char *name) {
    static char paths[2][256];
    static int turn;
    snprintf(paths[turn ^= 1], sizeof *paths, "%s/%s", folder, name);
    return paths[turn];
}

static FILE *begin_saving(const char *name, const char *text) {
    FILE *file = fopen(in_folder(name), "w");
    assert_non_null(file);
    fputs(text, file);
    fflush(file);
    return file;
}

static void save(const char *name, const char *text) { fclose(begin_saving(name, text)); }

static void count_load(qv_world *w, const qv_source *sources, size_t count, qv_status status,
                       void *replayer) {
    loads++;
    if (replayer) assert_int_equal(qv_script_load_sources(replayer, sources, count), status);
}

static qv_script *open_folder(qv_world *w, qv_script *replayer) {
    strcpy(folder, "/tmp/quiver-r\xC3\xA8gles du jeu XXXXXX");
    assert_non_null(mkdtemp(folder));
    mkdir(in_folder("traps"), 0700);
    loads = 0;
    return open_script(w, (qv_script_desc){.loaded = count_load, .user = replayer});
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk) {
    return remove(path);
}

static void close_folder(qv_world *w) {
    close_world(w); /* first, as Windows keeps a folder that is being watched */
    assert_int_equal(nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
}

/* Gives whether there was a load. */
static bool run_until_a_load(qv_world *w, int most_ms) {
    int before = loads;
    for (int ms = 0; ms < most_ms && loads == before; ms += POLL_MS) {
        poll(NULL, 0, POLL_MS);
        qv_loop_step(w, NULL);
    }
    return loads > before;
}

TEST(a_file_runs_the_same_however_it_was_saved) {
    static const char *const texts[] = {
        "note([[a\nb]] == 'a\\nb')\n\nerror 'here'\n",
        "\xEF\xBB\xBFnote([[a\r\nb]] == 'a\\nb')\r\n\r\nerror 'here'",
        "note([[a\rb]] == 'a\\nb')\r\rerror 'here'\r",
        "\xEF\xBB\xBF#!/usr/bin/env quiver\r\nnote(true)\r\n\r\nerror 'here'",
    };
    qv_world *w = open_world();
    qv_script *script = open_folder(w, NULL);
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        save("d\xC3\xA9j\xC3\xA0 vu.lua", texts[i]);
        qv_script_load(script, in_folder("d\xC3\xA9j\xC3\xA0 vu.lua"));
        assert_log("true");
        assert_error("d\xC3\xA9j\xC3\xA0 vu.lua:4: here");
    }
    close_folder(w);
}

TEST(a_file_that_cannot_run_says_why) {
    static const char *const faults[][2] = {
        {"wide.lua", "saved as UTF-16"},
        {"compiled.lua", "is compiled"},
        {"huge.lua", "larger than 16 MiB"},
        {"pipe.lua", "not a regular file"},
        {"traps", "not a regular file"},
        {"absent.lua", "absent.lua: cannot read it: No such file"},
        {"no/such.lua", "such.lua: cannot read it: No such file"},
    };
    qv_world *w = open_world();
    qv_script *script = open_folder(w, NULL);
    save("wide.lua", "\xFF\xFEx");
    save("compiled.lua", "\x1BLuaT");
    save("huge.lua", "");
    assert_int_equal(truncate(in_folder("huge.lua"), (16 << 20) + 1), 0);
    assert_int_equal(mkfifo(in_folder("pipe.lua"), 0600), 0);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        assert_status(qv_script_load(script, in_folder(faults[i][0])), QV_MISUSE);
        assert_error(faults[i][1]);
    }
    close_folder(w);
}

TEST(require_stays_inside_the_folder) {
    qv_world *w = open_world();
    qv_script *script = open_folder(w, NULL);
    save("outside.lua", "note 'escaped'");
    save("traps/main.lua", "note(require 'spikes', require 'spikes', pcall(require, 'link'))"
                           "note(pcall(require, 'loop'))");
    save("traps/spikes.lua", "note 'once' return 3");
    save("traps/loop.lua", "require 'loop'");
    assert_int_equal(symlink("../outside.lua", in_folder("traps/link.lua")), 0);
    assert_ok(qv_script_load(script, in_folder("traps/main.lua")));
    assert_log("once 3:3:false:cannot require \"link\": link.lua: it is a link out of the script's "
               "folder false:loop.lua:1: \"loop\" requires itself, or has failed");
    close_folder(w);
}

TEST(the_sources_that_a_host_hears_of_replay_without_the_files) {
    qv_world *w = open_world();
    qv_world *replay = qv_world_create(NULL);
    qv_script *script = open_folder(w, open_script(replay, (qv_script_desc){0}));
    save("main.lua", "note(require 'traps', (pcall(require, 'absent')))");
    save("traps/init.lua", "return 'spikes'");
    assert_ok(qv_script_load(script, in_folder("main.lua")));
    assert_log("spikes:false spikes:false");
    qv_world_destroy(replay);
    close_folder(w);
}

static qv_script *watch_main(qv_world *w, const char *text) {
    qv_script *script = open_folder(w, NULL);
    save("main.lua", text);
    qv_script_load(script, in_folder("main.lua"));
    assert_ok(qv_script_watch(script, true));
    return script;
}

TEST(saving_reloads_in_place_by_renaming_and_in_modules) {
    qv_world *w = open_world();
    watch_main(w, "note 'first'");
    save("main.lua", "note 'rewritten'");
    assert_true(run_until_a_load(w, PATIENCE_MS));

    save("main.tmp", "note(require 'traps.spikes')");
    assert_int_equal(rename(in_folder("main.tmp"), in_folder("main.lua")), 0);
    assert_true(run_until_a_load(w, PATIENCE_MS));
    assert_error("traps/spikes.lua: No such file or directory; the earlier version is still");

    save("traps/spikes.lua", "return 'spikes'");
    assert_true(run_until_a_load(w, PATIENCE_MS));
    assert_log("first rewritten spikes");

    save("traps/spikes.lua", "return 'spikes'");
    assert_false(run_until_a_load(w, LONGER_THAN_QUIET_MS));
    close_folder(w);
}

TEST(a_half_written_script_never_replaces_a_good_one) {
    qv_world *w = open_world();
    watch_main(w, "note 'good'");
    save("main.lua", "");
    assert_false(run_until_a_load(w, LONGER_THAN_QUIET_MS));

    FILE *file = begin_saving("main.lua", "note 'half'\n");
    assert_false(run_until_a_load(w, LONGER_THAN_QUIET_MS));
    fputs("note 'whole'\n", file);
    fclose(file);
    assert_true(run_until_a_load(w, PATIENCE_MS));
    assert_log("good half whole");
    close_folder(w);
}

TEST(a_script_that_is_no_longer_watched_lets_the_loop_end) {
    qv_world *w = open_world();
    assert_ok(qv_script_watch(watch_main(w, ""), false));
    save("main.lua", "note 'unheard'");
    assert_ok(qv_loop_run(w));
    assert_log("");
    close_folder(w);
}

TEST(watching_survives_a_folder_that_is_removed_and_made_again) {
    qv_world *w = open_world();
    qv_script *script = open_folder(w, NULL);
    save("traps/main.lua", "note 'first'");
    assert_ok(qv_script_load(script, in_folder("traps/main.lua")));
    assert_ok(qv_script_watch(script, true));
    for (int pauses = 0; pauses < 2; pauses++) {
        assert_int_equal(remove(in_folder("traps/main.lua")) + remove(in_folder("traps")), 0);
        if (pauses) assert_false(run_until_a_load(w, LONGER_THAN_QUIET_MS));
        mkdir(in_folder("traps"), 0700);
        save("traps/main.lua", "note 'back'");
        assert_true(run_until_a_load(w, PATIENCE_MS));
        assert_false(run_until_a_load(w, LONGER_THAN_QUIET_MS));
        save("traps/main.lua", "note 'edited'");
        assert_true(run_until_a_load(w, PATIENCE_MS));
    }
    assert_log("first back edited back edited");
    close_folder(w);
}

TEST(watching_finds_a_module_whose_folder_is_made_later) {
    qv_world *w = open_world();
    watch_main(w, "note(require 'monsters.cave.bat')");
    assert_error("No such file");
    mkdir(in_folder("monsters"), 0700);
    assert_false(run_until_a_load(w, LONGER_THAN_QUIET_MS));
    mkdir(in_folder("monsters/cave"), 0700);
    assert_false(run_until_a_load(w, LONGER_THAN_QUIET_MS));
    save("monsters/cave/bat.lua", "return 'bat'");
    assert_true(run_until_a_load(w, PATIENCE_MS));
    assert_log("bat");
    close_folder(w);
}
