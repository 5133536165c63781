#include "base/file.h"

#ifndef _WIN32
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

int qv__open_file(const char *path, file_access access) {
    static const int flags[] = {
        [OPEN_TO_READ] = O_RDONLY | O_NONBLOCK,
        [OPEN_TO_UPDATE] = O_RDWR | O_CREAT | O_NONBLOCK,
        [OPEN_TO_WRITE] = O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK,
        [OPEN_TO_OVERWRITE] = O_WRONLY | O_CREAT | O_TRUNC,
    };
    return open(path, flags[access] | O_CLOEXEC, OWNER_ONLY);
}

void qv__close_file(int fd) { close(fd); }

int qv__duplicate_file(int fd) { return fcntl(fd, F_DUPFD_CLOEXEC, 0); }

FILE *qv__open_stream(int fd) { return fdopen(fd, "w"); }

bool qv__seek_stream(FILE *stream, int64_t offset) {
    return fseeko(stream, (off_t)offset, SEEK_SET) == 0;
}

int64_t qv__stream_offset(FILE *stream) { return ftello(stream); }

ptrdiff_t qv__read_file_at(int fd, void *bytes, size_t size, int64_t offset) {
    ssize_t count;
    do count = pread(fd, bytes, size, (off_t)offset);
    while (count < 0 && errno == EINTR);
    return count;
}

ptrdiff_t qv__write_file_at(int fd, const void *bytes, size_t size, int64_t offset) {
    ssize_t count;
    do count = pwrite(fd, bytes, size, (off_t)offset);
    while (count < 0 && errno == EINTR);
    return count;
}

bool qv__resize_file(int fd, int64_t size) { return ftruncate(fd, (off_t)size) == 0; }

void qv__set_permissions(int fd, unsigned permissions) { fchmod(fd, (mode_t)permissions); }

static bool take_facts(const struct stat *info, file_facts *facts) {
    *facts = (file_facts){.size = info->st_size,
                          .number = info->st_ino,
                          .permissions = info->st_mode & 0777,
                          .is_regular = S_ISREG(info->st_mode)};
    return true;
}

bool qv__describe_file(int fd, file_facts *facts) {
    struct stat info;
    return fstat(fd, &info) == 0 && take_facts(&info, facts);
}

bool qv__describe_path(const char *path, file_facts *facts) {
    struct stat info;
    return stat(path, &info) == 0 && take_facts(&info, facts);
}

bool qv__lock_file(int fd) { return flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

/* Linux refuses a read lease on a file that is open for writing. If a writer comes in the moment
 * that the lease is held, the signal chosen is one that is ignored by default. */
bool qv__is_being_written(const char *path) {
#ifdef F_SETLEASE
    int fd = qv__open_file(path, OPEN_TO_READ);
    if (fd < 0) return false;
    bool busy =
        fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN;
    close(fd);
    return busy;
#else
    return false;
#endif
}

bool qv__rename_file(const char *from, const char *to) { return rename(from, to) == 0; }

void qv__delete_file(const char *path) { unlink(path); }

/* On macOS, fsync leaves the data in the drive's own cache. */
bool qv__sync_file(int fd) {
#ifdef F_FULLFSYNC
    if (fcntl(fd, F_FULLFSYNC) == 0) return true;
#endif
    int result;
    do result = fsync(fd);
    while (result != 0 && errno == EINTR);
    return result == 0;
}

bool qv__sync_folder_of(const char *path) {
    char folder[LONGEST_PATH + 1];
    snprintf(folder, sizeof folder, "%.*s.", (int)(qv__file_name(path) - path), path);
    int fd = qv__open_file(folder, OPEN_TO_READ);
    if (fd < 0) return errno == EACCES; /* a folder that can only be written */
    bool synced = qv__sync_file(fd) || errno == EINVAL;
    close(fd);
    return synced;
}

bool qv__real_path(const char *path, char real[LONGEST_PATH]) {
    _Static_assert(PATH_MAX <= LONGEST_PATH, "realpath may fill PATH_MAX bytes");
    return realpath(path, real) != NULL;
}

bool qv__is_absolute_path(const char *path) { return *path == '/'; }
#endif
