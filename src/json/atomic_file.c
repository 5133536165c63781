#include "json/atomic_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "json/stream_reader.h"

/* The last holder may have renamed it, or renamed another over it, just before letting go. */
static bool still_has_name(int fd, const char *name) {
    file_facts held, named;
    return qv__describe_file(fd, &held) && qv__describe_path(name, &named) &&
           held.number == named.number;
}

int qv__open_locked(error_state *err, const char *name, file_access access) {
    int fd = qv__open_file(name, access);
    if (fd < 0) {
        qv__fail_for_errno(err, "write it");
        return -1;
    }
    if (qv__lock_file(fd) && still_has_name(fd, name)) return fd;
    qv__close_file(fd);
    qv__fail(err, QV_FULL, NULL, "something else is writing it");
    return -1;
}

/* A link stays a link, and the file that it leads to is replaced. */
static bool choose_names(atomic_file *f, const char *target) {
    char real[LONGEST_PATH];
    bool exists = qv__real_path(target, real);
    if (exists || errno != ENOMEM) f->target = strdup(exists ? real : target);
    size_t size = f->target ? strlen(f->target) + sizeof ".tmp" : 0;
    f->name = size ? malloc(size) : NULL;
    return f->name && snprintf(f->name, size, "%s.tmp", f->target) > 0;
}

/* The library writes the format first, so even a file that was cut short shows it. */
static bool begins_as(stream_reader *r, const char *format) {
    char wanted[64], found[sizeof wanted];
    size_t length = (size_t)snprintf(wanted, sizeof wanted, "{\"format\":\"%s\"", format);
    ptrdiff_t count = qv__read_file_at(r->fd, found, length, 0);
    return count > 0 && memcmp(found, wanted, (size_t)count) == 0;
}

bool qv__check_replaceable(error_state *err, const char *name, const char *format) {
    file_facts facts;
    if (!qv__describe_path(name, &facts) || facts.size == 0) return true;
    error_state reading = {0};
    stream_reader r;
    file_position at = {0};
    bool is_same = qv__reader_open(&r, &reading, name) && begins_as(&r, format);
    if (!is_same && !reading.status)
        qv__index_object(&r, (const char *const[]){"format", NULL}, &at, NULL, NULL);
    if (reading.status == QV_INVALID) reading.status = QV_OK;
    json_t *found = qv__read_at(&r, at);
    const char *kind = json_string_value(found);
    qv__reader_close(&r);
    if (reading.status && reading.status != QV_INVALID) {
        *err = reading;
    } else if (!is_same && !(kind && strcmp(kind, format) == 0)) {
        INVALID(err, NULL,
                "it is %s%.40s, so a %s may not replace it; delete it or use another name",
                kind ? "a " : "some other kind of file", kind ? kind : "", format);
    }
    json_decref(found);
    return !err->status;
}

bool qv__atomic_open(atomic_file *f, error_state *err, const char *target, const char *format) {
    *f = (atomic_file){0};
    err->file = target;
    if (!choose_names(f, target)) return qv__fail_for_memory(err);
    file_facts old;
    bool replaces = qv__describe_path(f->target, &old);
    if (replaces && !old.is_regular)
        return qv__fail(err, QV_SYSTEM, NULL, "it is not a regular file");
    if (!qv__check_replaceable(err, target, format)) return false;
    int fd = qv__open_locked(err, f->name, OPEN_TO_WRITE);
    if (fd < 0) return false;
    qv__set_permissions(fd, replaces ? old.permissions : OWNER_ONLY);
    f->file = qv__resize_file(fd, 0) ? qv__open_stream(fd) : NULL;
    if (f->file) return true;
    qv__fail_for_errno(err, "write it");
    qv__delete_file(f->name);
    qv__close_file(fd);
    return false;
}

bool qv__atomic_commit(atomic_file *f, error_state *err) {
    if (err->status) return false;
    if (fflush(f->file) != 0 || ferror(f->file) || !qv__sync_file(fileno(f->file)))
        return qv__fail_for_errno(err, "write it");
    if (!qv__rename_file(f->name, f->target)) return qv__fail_for_errno(err, "replace it");
    f->committed = true;
    return qv__sync_folder_of(f->name) || qv__fail_for_errno(err, "sync its folder");
}

void qv__atomic_close(atomic_file *f) {
    if (f->file && !f->committed) qv__delete_file(f->name);
    if (f->file) fclose(f->file);
    free(f->target);
    free(f->name);
    *f = (atomic_file){0};
}
