/* An atomic file is written as NAME.tmp, and is renamed to NAME only once it is whole and on the
 * disk. The temporary name is fixed, so crashes leave at most one behind. It is locked, so it
 * has one writer. */
#ifndef QV_JSON_ATOMIC_FILE_H
#define QV_JSON_ATOMIC_FILE_H

#include "base/file.h"
#include "json/error.h"

typedef struct atomic_file {
    FILE *file;
    char *target, *name;
    bool committed;
} atomic_file;

/* Fails if there is a file of that name which holds anything but this format. */
bool qv__check_replaceable(error_state *err, const char *name, const char *format);

/* It needs closing even if this fails. A file that it replaces passes on its permissions. */
bool qv__atomic_open(atomic_file *f, error_state *err, const char *target, const char *format);

/* The file stays open and locked. It may be `committed` though syncing its folder fails. */
bool qv__atomic_commit(atomic_file *f, error_state *err);

/* Deletes the temporary file, unless it was committed. */
void qv__atomic_close(atomic_file *f);

/* Opens a file and locks it, or gives -1. One that is locked already is QV_FULL. */
QV_API int qv__open_locked(error_state *err, const char *name, file_access access);

#endif
