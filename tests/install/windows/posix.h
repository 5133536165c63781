/* The POSIX calls that tests use to set their scenes. On Windows, this comes before each test's own
 * includes. The libraries never see it. */
#ifndef QV_TESTS_WINDOWS_POSIX_H
#define QV_TESTS_WINDOWS_POSIX_H

#include <direct.h>
#include <fcntl.h>
#include <ftw.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int setenv(const char *name, const char *value, int replaces);
int unsetenv(const char *name);
char *strsep(char **rest, const char *separators);
ssize_t getdelim(char **text, size_t *size, int end, FILE *file);
char *realpath(const char *path, char *room);
char *mkdtemp(char *path);
int mkstemps(char *path, int ending);
FILE *fmemopen(void *bytes, size_t size, const char *mode);
static inline char *stpcpy(char *to, const char *text) { return strcpy(to, text) + strlen(text); }
#define malloc_usable_size(block) ((block) ? _msize(block) : 0)

/* Microsoft's own take no UTF-8, change line ends, or replace no file. */
#undef truncate
#define fopen(path, mode) posix_fopen(path, mode)
#define fclose(file) posix_fclose(file)
#define mkdir(path, mode) posix_mkdir(path)
#define remove posix_remove
#define rename(from, to) posix_rename(from, to)
#define truncate(path, size) posix_truncate(path, size)
#undef nftw
#define nftw(folder, visit, depth, flags) ((void)(visit), remove_all(folder))
FILE *posix_fopen(const char *path, const char *mode);
int posix_fclose(FILE *file);
int posix_mkdir(const char *path);
int posix_remove(const char *path);
int posix_rename(const char *from, const char *to);
int posix_truncate(const char *path, long long size);
int remove_all(const char *folder); /* which is all that tests walk a folder for */

/* Tests want a pipe only as something that is not a regular file. */
#define mkfifo(path, mode) posix_mkdir(path)

/* Tests use this name, which <io.h> takes. */
#define tell tell_in_test

/* These fail the test, which then belongs in tests/install/left_out.txt. */
int lacks(const char *call, ...);
#define fork() lacks("fork")
#define pipe(ends) lacks("pipe", ends)
#define kill(process, signal) lacks("kill", process)
#define waitpid(process, status, options) lacks("waitpid", process, status)
#define WIFSIGNALED(status) lacks("waitpid", status)
#define WTERMSIG(status) lacks("waitpid", status)
#define symlink(to, path) lacks("symlink", to, path)
#define getrlimit(which, limit) lacks("getrlimit", limit)
#define setrlimit(which, limit) lacks("setrlimit", limit)
enum { SIGKILL = 9, SIGXFSZ = 25 };

#endif
