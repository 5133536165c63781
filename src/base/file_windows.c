/* libuv's calls would do for much of this. But a program that only observes should not need libuv,
 * and a libuv that was built with another C library has descriptors of its own. */
#include "base/file.h"

#ifdef _WIN32
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <windows.h>

enum { SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };

static int to_errno(DWORD error) {
    switch (error) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_INVALID_NAME: return ENOENT;
    case ERROR_ACCESS_DENIED: return EACCES;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION: return EBUSY;
    case ERROR_WRITE_PROTECT: return EROFS;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL: return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
    case ERROR_OUTOFMEMORY: return ENOMEM;
    case ERROR_TOO_MANY_OPEN_FILES: return EMFILE;
    case ERROR_INVALID_HANDLE: return EBADF;
    case ERROR_INSUFFICIENT_BUFFER:
    case ERROR_FILENAME_EXCED_RANGE: return ENAMETOOLONG;
    case ERROR_NO_UNICODE_TRANSLATION: return EILSEQ;
    default: return EIO;
    }
}

/* Passes on what a call of the system's gave, with errno set if that is a failure. */
static bool succeeded(BOOL result) {
    if (!result) errno = to_errno(GetLastError());
    return result;
}

static bool widen(const char *path, wchar_t wide[LONGEST_PATH]) {
    return succeeded(
        MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, LONGEST_PATH));
}

/* Gives NULL on failure. FILE_FLAG_BACKUP_SEMANTICS lets the path be a folder's. */
static HANDLE open_handle(const char *path, DWORD access, DWORD sharing, DWORD creation,
                          DWORD flags) {
    wchar_t wide[LONGEST_PATH];
    if (!widen(path, wide)) return NULL;
    HANDLE file = CreateFileW(wide, access, sharing, NULL, creation, flags, NULL);
    return succeeded(file != INVALID_HANDLE_VALUE) ? file : NULL;
}

static HANDLE open_to_describe(const char *path) {
    return open_handle(path, FILE_READ_ATTRIBUTES, SHARE_ALL, OPEN_EXISTING,
                       FILE_FLAG_BACKUP_SEMANTICS);
}

/* Microsoft's C library ends the program if it is given a bad descriptor. */
static HANDLE handle_of(int fd) { return fd < 0 ? NULL : (HANDLE)_get_osfhandle(fd); }

static int descriptor_for(HANDLE file) {
    int fd = file ? _open_osfhandle((intptr_t)file, _O_NOINHERIT) : -1;
    if (file && fd < 0) CloseHandle(file);
    return fd;
}

int qv__open_file(const char *path, file_access access) {
    static const struct {
        DWORD access, creation, flags;
    } ways[] = {
        [OPEN_TO_READ] = {GENERIC_READ, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS},
        [OPEN_TO_UPDATE] = {GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS, 0},
        [OPEN_TO_WRITE] = {GENERIC_WRITE | FILE_READ_ATTRIBUTES, OPEN_ALWAYS,
                           FILE_FLAG_OPEN_REPARSE_POINT},
        [OPEN_TO_OVERWRITE] = {GENERIC_WRITE, CREATE_ALWAYS, 0},
    };
    return descriptor_for(open_handle(path, ways[access].access, SHARE_ALL, ways[access].creation,
                                      ways[access].flags));
}

void qv__close_file(int fd) { _close(fd); }

int qv__duplicate_file(int fd) {
    HANDLE self = GetCurrentProcess(), copy;
    if (!succeeded(
            DuplicateHandle(self, handle_of(fd), self, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS)))
        return -1;
    return descriptor_for(copy);
}

FILE *qv__open_stream(int fd) { return _fdopen(fd, "wb"); }

bool qv__seek_stream(FILE *stream, int64_t offset) {
    return _fseeki64(stream, offset, SEEK_SET) == 0;
}

int64_t qv__stream_offset(FILE *stream) { return _ftelli64(stream); }

/* Reading or writing at an offset moves the file's own position, so that is put back. */
static ptrdiff_t transfer(int fd, void *into, const void *from, size_t size, int64_t offset) {
    HANDLE file = handle_of(fd);
    LARGE_INTEGER position;
    if (!succeeded(SetFilePointerEx(file, (LARGE_INTEGER){.QuadPart = 0}, &position, FILE_CURRENT)))
        return -1;
    OVERLAPPED at = {0};
    at.Offset = (DWORD)offset;
    at.OffsetHigh = (DWORD)(offset >> 32);
    DWORD most = size < 1 << 30 ? (DWORD)size : 1 << 30, count = 0;
    BOOL done =
        into ? ReadFile(file, into, most, &count, &at) : WriteFile(file, from, most, &count, &at);
    bool is_fine = succeeded(done || GetLastError() == ERROR_HANDLE_EOF);
    SetFilePointerEx(file, position, NULL, FILE_BEGIN);
    return is_fine ? (ptrdiff_t)count : -1;
}

ptrdiff_t qv__read_file_at(int fd, void *bytes, size_t size, int64_t offset) {
    return transfer(fd, bytes, NULL, size, offset);
}

ptrdiff_t qv__write_file_at(int fd, const void *bytes, size_t size, int64_t offset) {
    return transfer(fd, NULL, bytes, size, offset);
}

bool qv__resize_file(int fd, int64_t size) {
    FILE_END_OF_FILE_INFO end = {.EndOfFile.QuadPart = size};
    return succeeded(
        SetFileInformationByHandle(handle_of(fd), FileEndOfFileInfo, &end, sizeof end));
}

void qv__set_permissions(int fd, unsigned permissions) {}

static bool describe(HANDLE file, file_facts *facts) {
    *facts = (file_facts){.permissions = OWNER_ONLY};
    DWORD type = GetFileType(file);
    if (type == FILE_TYPE_CHAR || type == FILE_TYPE_PIPE) return true;
    BY_HANDLE_FILE_INFORMATION info;
    if (!succeeded(GetFileInformationByHandle(file, &info))) return false;
    facts->size = (int64_t)info.nFileSizeHigh << 32 | info.nFileSizeLow;
    facts->number = (uint64_t)info.nFileIndexHigh << 32 | info.nFileIndexLow;
    facts->is_regular = !(info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY);
    return true;
}

bool qv__describe_file(int fd, file_facts *facts) { return describe(handle_of(fd), facts); }

bool qv__describe_path(const char *path, file_facts *facts) {
    HANDLE file = open_to_describe(path);
    bool described = file && describe(file, facts);
    if (file) CloseHandle(file);
    return described;
}

/* Nobody else can read a byte that is locked, so it is one far beyond the end of any file. */
bool qv__lock_file(int fd) {
    OVERLAPPED at = {0};
    at.OffsetHigh = 1 << 30;
    return LockFileEx(handle_of(fd), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0,
                      &at) ||
           GetLastError() != ERROR_LOCK_VIOLATION;
}

/* A file that is open for writing cannot be opened by one who will not share it with writers. */
bool qv__is_being_written(const char *path) {
    HANDLE file =
        open_handle(path, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, OPEN_EXISTING, 0);
    if (file) CloseHandle(file);
    return !file && errno == EBUSY;
}

/* Virus scanners and indexers hold a new file open for a moment. */
bool qv__rename_file(const char *from, const char *to) {
    enum { MOST_TRIES = 25, PAUSE_MS = 20 };
    wchar_t wide_from[LONGEST_PATH], wide_to[LONGEST_PATH];
    if (!widen(from, wide_from) || !widen(to, wide_to)) return false;
    for (int tries = 1;; tries++) {
        if (succeeded(MoveFileExW(wide_from, wide_to,
                                  MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH)))
            return true;
        if (tries == MOST_TRIES || (errno != EACCES && errno != EBUSY)) return false;
        Sleep(PAUSE_MS);
    }
}

void qv__delete_file(const char *path) {
    wchar_t wide[LONGEST_PATH];
    if (widen(path, wide)) DeleteFileW(wide);
}

bool qv__sync_file(int fd) { return succeeded(FlushFileBuffers(handle_of(fd))); }

/* The renaming has waited for the disk already. */
bool qv__sync_folder_of(const char *path) { return true; }

/* The system gives \\?\C:\folder, or \\?\UNC\server\share for what is written \\server\share. */
bool qv__real_path(const char *path, char real[LONGEST_PATH]) {
    HANDLE file = open_to_describe(path);
    if (!file) return false;
    wchar_t wide[LONGEST_PATH];
    DWORD length = GetFinalPathNameByHandleW(file, wide, LONGEST_PATH, VOLUME_NAME_DOS);
    if (length >= LONGEST_PATH) SetLastError(ERROR_INSUFFICIENT_BUFFER);
    bool found = succeeded(length > 0 && length < LONGEST_PATH);
    CloseHandle(file);
    if (!found) return false;

    bool is_remote = wcsncmp(wide, L"\\\\?\\UNC\\", 8) == 0;
    wchar_t *start = wide + (is_remote ? 6 : wcsncmp(wide, L"\\\\?\\", 4) == 0 ? 4 : 0);
    if (is_remote) *start = L'/';
    for (wchar_t *c = start; (c = wcschr(c, L'\\'));) *c = L'/';
    return succeeded(WideCharToMultiByte(CP_UTF8, 0, start, -1, real, LONGEST_PATH, NULL, NULL));
}

bool qv__is_absolute_path(const char *path) {
    return *path == '/' || *path == '\\' || (*path && path[1] == ':');
}
#endif
