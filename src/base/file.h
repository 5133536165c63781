/* Files, the same on every system: paths are UTF-8, offsets have 64 bits, line ends are left alone,
 * and child processes inherit nothing. A call that fails gives false, NULL or -1, and sets errno.
 * file_posix.c and file_windows.c each have all of it. */
#ifndef QV_BASE_FILE_H
#define QV_BASE_FILE_H

#include <quiver/base.h>
#include <stdio.h>
#include <string.h>

/* In bytes, with the terminator. */
enum { LONGEST_PATH = 4096 };

/* The permissions of a new file, which may hold what players typed. On Windows it has its folder's.
 */
enum { OWNER_ONLY = 0600 };

#ifdef _WIN32
#define PATH_SEPARATORS "/\\:"
enum { CAN_REPLACE_OPEN_FILE = false };
#else
#define PATH_SEPARATORS "/"
enum { CAN_REPLACE_OPEN_FILE = true };
#endif

/* All but the first make a file that is missing. Only the last waits for a pipe's other end. */
typedef enum file_access {
    OPEN_TO_READ,
    OPEN_TO_UPDATE,    /* to read and write */
    OPEN_TO_WRITE,     /* and not through a link */
    OPEN_TO_OVERWRITE, /* and empty it */
} file_access;

typedef struct file_facts {
    int64_t size;
    uint64_t number; /* its own, among the files of its disk */
    unsigned permissions;
    bool is_regular;
} file_facts;

QV_API int qv__open_file(const char *path, file_access access);
QV_API void qv__close_file(int fd);

/* Another descriptor, which shares the first's lock. */
QV_API int qv__duplicate_file(int fd);

/* A stream to write to. It takes the descriptor, unless it fails. */
QV_API FILE *qv__open_stream(int fd);
QV_API bool qv__seek_stream(FILE *stream, int64_t offset);
QV_API int64_t qv__stream_offset(FILE *stream);

/* These give how many bytes they moved, and leave a stream's place in the file as it is. */
QV_API ptrdiff_t qv__read_file_at(int fd, void *bytes, size_t size, int64_t offset);
QV_API ptrdiff_t qv__write_file_at(int fd, const void *bytes, size_t size, int64_t offset);

QV_API bool qv__resize_file(int fd, int64_t size);
QV_API void qv__set_permissions(int fd, unsigned permissions);
QV_API bool qv__describe_file(int fd, file_facts *facts);
QV_API bool qv__describe_path(const char *path, file_facts *facts);

/* Takes a lock that lasts until the file is closed, and gives false only if another has it: a file
 * system that has no locks is no reason to lose a save. Readers are not kept out. */
QV_API bool qv__lock_file(int fd);

/* Whether any process has it open for writing, on systems that can tell. */
QV_API bool qv__is_being_written(const char *path);

/* In one step. The file itself may be open; for the one that it replaces, see the constant. */
QV_API bool qv__rename_file(const char *from, const char *to);
QV_API void qv__delete_file(const char *path);

/* These wait until the disk has the file's contents, or has the names in the file's folder. */
QV_API bool qv__sync_file(int fd);
QV_API bool qv__sync_folder_of(const char *path);

/* The absolute path of something that exists, without links, and with '/' between its parts. */
QV_API bool qv__real_path(const char *path, char real[LONGEST_PATH]);

QV_API bool qv__is_absolute_path(const char *path);

/* The last part of a path. */
static inline const char *qv__file_name(const char *path) {
    const char *name = path;
    for (const char *c = path; *c; c++) {
        if (strchr(PATH_SEPARATORS, *c)) name = c + 1;
    }
    return name;
}

/* A stream to a file that is emptied, or made. */
static inline FILE *qv__create_private_file(const char *path) {
    int fd = qv__open_file(path, OPEN_TO_OVERWRITE);
    FILE *file = fd >= 0 ? qv__open_stream(fd) : NULL;
    if (fd >= 0 && !file) qv__close_file(fd);
    return file;
}

#endif
