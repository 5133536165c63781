/* Finds records by entity. Each record starts with its entry. Zero is empty. */
#ifndef QV_NET_DIRECTORY_H
#define QV_NET_DIRECTORY_H

#include <quiver/base.h>

typedef struct directory_entry {
    qv_entity entity;
    struct directory_entry *next;
} directory_entry;

typedef struct directory {
    directory_entry **buckets;
    size_t size, count;
} directory;

/* Gives NULL if there is none. */
void *qv__directory_find(const directory *d, qv_entity entity);

/* Makes a zeroed record of `size` bytes, or gives NULL if there is no memory. */
void *qv__directory_add(directory *d, qv_entity entity, size_t size);

/* These free the records too. */
void qv__directory_remove(directory *d, directory_entry *entry);
void qv__directory_free(directory *d);

#endif
