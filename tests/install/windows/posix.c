#include "posix.h"

#include <string.h>
#include <windows.h>

#include "base/file.h"
#include "support/test.h"

int lacks(const char *call, ...) {
    fail_msg("Windows has no %s", call);
    return -1;
}

/* It lasts until the second call after this. */
static const wchar_t *wide(const char *text) {
    static wchar_t texts[2][LONGEST_PATH];
    static int turn;
    MultiByteToWideChar(CP_UTF8, 0, text, -1, texts[turn ^= 1], LONGEST_PATH);
    return texts[turn];
}

int setenv(const char *name, const char *value, int replaces) {
    return SetEnvironmentVariableW(wide(name), wide(value)) ? 0 : -1;
}

int unsetenv(const char *name) { return SetEnvironmentVariableW(wide(name), NULL) ? 0 : -1; }

char *strsep(char **rest, const char *separators) {
    char *start = *rest, *end = start ? strpbrk(start, separators) : NULL;
    if (end) *end++ = '\0';
    *rest = end;
    return start;
}

ssize_t getdelim(char **text, size_t *size, int end, FILE *file) {
    size_t length = 0;
    for (int c = EOF; c != end && (c = fgetc(file)) != EOF;) {
        if (length + 2 > *size) *text = realloc(*text, *size = 2 * length + 64);
        (*text)[length++] = (char)c;
        (*text)[length] = '\0';
    }
    return length ? (ssize_t)length : -1;
}

char *realpath(const char *path, char *room) {
    char real[LONGEST_PATH];
    if (!qv__real_path(path, real) || strlen(real) >= PATH_MAX) return NULL;
    return room ? strcpy(room, real) : _strdup(real);
}

/* Fills in the six Xs that come before a path's last `ending` bytes. */
static char *choose_name(char *path, size_t ending) {
    static unsigned long count;
    char digits[8];
    do {
        snprintf(digits, sizeof digits, "%06lx",
                 (GetCurrentProcessId() * 256 + count++) % 0x1000000);
        memcpy(path + strlen(path) - ending - 6, digits, 6);
    } while (_waccess(wide(path), 0) == 0);
    return path;
}

char *mkdtemp(char *path) { return posix_mkdir(choose_name(path, 0)) == 0 ? path : NULL; }

int mkstemps(char *path, int ending) {
    return qv__open_file(choose_name(path, (size_t)ending), OPEN_TO_UPDATE);
}

/* One at a time, for writing. The text goes to a file, and is read back when that is closed. */
static struct {
    FILE *file;
    char *bytes;
    size_t size;
} in_memory;

FILE *fmemopen(void *bytes, size_t size, const char *mode) {
    assert_string_equal(mode, "w");
    in_memory.bytes = bytes;
    in_memory.size = size;
    return in_memory.file = tmpfile();
}

int posix_fclose(FILE *file) {
    if (file == in_memory.file) {
        rewind(file);
        in_memory.bytes[fread(in_memory.bytes, 1, in_memory.size - 1, file)] = '\0';
        in_memory.file = NULL;
    }
    return (fclose)(file);
}

FILE *posix_fopen(const char *path, const char *mode) {
    char binary[8];
    snprintf(binary, sizeof binary, "%s%s", mode, strchr(mode, 'b') ? "" : "b");
    return _wfopen(wide(path), wide(binary));
}

int posix_mkdir(const char *path) { return _wmkdir(wide(path)); }

static int remove_wide(const wchar_t *path) {
    return DeleteFileW(path) || RemoveDirectoryW(path) ? 0 : -1;
}

int posix_remove(const char *path) { return remove_wide(wide(path)); }

int posix_rename(const char *from, const char *to) { return qv__rename_file(from, to) ? 0 : -1; }

int posix_truncate(const char *path, long long size) {
    int fd = qv__open_file(path, OPEN_TO_UPDATE);
    bool resized = qv__resize_file(fd, size);
    if (fd >= 0) qv__close_file(fd);
    return resized ? 0 : -1;
}

static int remove_tree(const wchar_t *path) {
    wchar_t inside[MAX_PATH];
    WIN32_FIND_DATAW found;
    _snwprintf(inside, MAX_PATH, L"%ls/*", path);
    HANDLE search = FindFirstFileW(inside, &found);
    if (search == INVALID_HANDLE_VALUE) return remove_wide(path);
    do {
        _snwprintf(inside, MAX_PATH, L"%ls/%ls", path, found.cFileName);
        if (wcscmp(found.cFileName, L".") && wcscmp(found.cFileName, L"..")) remove_tree(inside);
    } while (FindNextFileW(search, &found));
    FindClose(search);
    return remove_wide(path);
}

int remove_all(const char *folder) { return remove_tree(wide(folder)); }
