#include "net/directory.h"

#include <stdlib.h>

static directory_entry **bucket_of(const directory *d, qv_entity entity) {
    return &d->buckets[(entity * 0x9E3779B97F4A7C15U >> 32) & (d->size - 1)];
}

static void insert(directory *d, directory_entry *entry) {
    directory_entry **bucket = bucket_of(d, entry->entity);
    entry->next = *bucket;
    *bucket = entry;
    d->count++;
}

void *qv__directory_find(const directory *d, qv_entity entity) {
    directory_entry *entry = d->size ? *bucket_of(d, entity) : NULL;
    while (entry && entry->entity != entity) entry = entry->next;
    return entry;
}

static bool grow(directory *d) {
    directory larger = {.size = d->size ? 2 * d->size : 64};
    larger.buckets = calloc(larger.size, sizeof *larger.buckets);
    if (!larger.buckets) return false;
    for (size_t i = 0; i < d->size; i++) {
        for (directory_entry *entry = d->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            insert(&larger, entry);
        }
    }
    free(d->buckets);
    *d = larger;
    return true;
}

void *qv__directory_add(directory *d, qv_entity entity, size_t size) {
    directory_entry *entry = d->count < d->size || grow(d) ? calloc(1, size) : NULL;
    if (!entry) return NULL;
    entry->entity = entity;
    insert(d, entry);
    return entry;
}

void qv__directory_remove(directory *d, directory_entry *entry) {
    directory_entry **at = bucket_of(d, entry->entity);
    while (*at != entry) at = &(*at)->next;
    *at = entry->next;
    d->count--;
    free(entry);
}

void qv__directory_free(directory *d) {
    for (size_t i = 0; i < d->size; i++) {
        for (directory_entry *entry = d->buckets[i], *next; entry; entry = next) {
            next = entry->next;
            free(entry);
        }
    }
    free(d->buckets);
}
