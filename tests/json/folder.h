/* Files in a scratch folder that goes when the tests end. */
#ifndef QV_TESTS_FOLDER_H
#define QV_TESTS_FOLDER_H

#include <stddef.h>

/* The path of a file that does not exist yet. It lasts until the fourth call after this. */
const char *fresh_path(void);

/* Terminated, for free(). */
char *read_file(const char *path);
void write_file(const char *path, const char *text, size_t length);

/* As a full disk does, makes writes past this size fail; 0 lifts the limit. */
void limit_file_size(size_t size);

/* Runs a function in a child process, and kills that so long after it first calls `progress`.
 * Gives the last number that it passed there. */
int kill_after(void (*run)(const char *path), const char *path, unsigned microseconds);
void progress(int number);

#endif
