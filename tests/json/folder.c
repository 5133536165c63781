#include "json/folder.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/test.h"

static char folder[256];
static int to_parent;

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    return remove(path);
}

static void remove_folder(void) { nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS); }

const char *fresh_path(void) {
    static char paths[4][300];
    static unsigned count;
    if (!*folder) {
        const char *parent = getenv("TMPDIR");
        snprintf(folder, sizeof folder, "%s/quiver-XXXXXX", parent ? parent : "/tmp");
        assert_non_null(mkdtemp(folder));
        atexit(remove_folder);
    }
    count++;
    snprintf(paths[count % 4], sizeof paths[0], "%s/%u.json", folder, count);
    return paths[count % 4];
}

char *read_file(const char *path) {
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    char *text = NULL;
    assert_true(getdelim(&text, &(size_t){0}, '\0', file) > 0);
    fclose(file);
    return text;
}

void write_file(const char *path, const char *text, size_t length) {
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(text, 1, length, file), length);
    assert_int_equal(fclose(file), 0);
}

void limit_file_size(size_t size) {
    struct rlimit limit;
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = size ? size : limit.rlim_max;
    setrlimit(RLIMIT_FSIZE, &limit);
}

void progress(int number) {
    if (write(to_parent, &number, sizeof number) != sizeof number) _exit(1);
}

int kill_after(void (*run)(const char *path), const char *path, unsigned microseconds) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        close(ends[0]);
        to_parent = ends[1];
        run(path);
        _exit(1);
    }
    assert_true(child > 0);
    close(ends[1]);
    int last = -1;
    int status;
    ssize_t first = read(ends[0], &last, sizeof last);
    usleep(microseconds);
    kill(child, SIGKILL);
    waitpid(child, &status, 0);
    while (read(ends[0], &last, sizeof last) == sizeof last) continue;
    close(ends[0]);
    assert_true(first == sizeof last && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    return last;
}
