/* Keeping the records that are still wanted when the ring comes round. A *sweep* comes after each
 * half of the ring, and judges the half before that one, so most records have been replaced by then
 * and are never copied. A record's *reach* is how much of its chain is wanted, itself included. */
#include <stdlib.h>

#include "executor/attempt.h"
#include "trace/recorder.h"

/* Any of the running tree's records may yet be a cause, but a runaway's are not all kept for that.
 */
enum { MOST_OF_RUNNING_TREE = 1 << 20 };

static int compare_with_record(const void *id, const void *record) {
    uint64_t a = *(const uint64_t *)id, b = ((const archived_record *)record)->id;
    return (a > b) - (a < b);
}

/* A record's cause is most often the one before it. */
static archived_record *search(const archive *a, uint32_t end, uint64_t id) {
    if (!end) return NULL;
    if (a->records[end - 1].id == id) return &a->records[end - 1];
    return bsearch(&id, a->records, end, sizeof *a->records, compare_with_record);
}

static bool is_large(const trace_record *e, int which) {
    return e->storage[which] >= KEPT_AS_BYTES;
}

static const void *value_in_ring(const recorder *r, const trace_record *e, int which) {
    if (!is_large(e, which)) return e->storage[which] ? &e->values[which] : NULL;
    bool overwritten = r->heap_used - e->values[which] > r->heap_size;
    return overwritten ? NULL : r->heap + e->values[which] % r->heap_size;
}

found_record qv__find_record(const recorder *r, uint64_t id) {
    found_record found = {0};
    if (id < r->first || id >= r->next) return found;
    archived_record *a = id < r->archive.end ? search(&r->archive, r->archive.count, id) : NULL;
    if (!a && id < r->archive.end && id < qv__oldest_id(r)) return found;
    trace_record *e = found.record = a ? &a->record : qv__record(r, id);
    for (int i = 0; i < 2; i++)
        found.values[i] =
            a && is_large(e, i) ? r->archive.bytes + e->values[i] : value_in_ring(r, e, i);
    return found;
}

static uint64_t first_of_running_tree(const recorder *r) {
    return r->next - r->first_of_tree > MOST_OF_RUNNING_TREE ? r->next - MOST_OF_RUNNING_TREE
                                                             : r->first_of_tree;
}

/* Collecting */

static void want(archive *a, uint64_t id) {
    archived_record *found = id && id < a->end ? search(a, a->count, id) : NULL;
    if (found) found->reach = LONGEST_KEPT_CHAIN;
}

static void want_roots(qv_world *w, recorder *r) {
    archive *a = &r->archive;
    const latest_causes *l = &r->latest;
    uint64_t running = qv__depth(w) ? first_of_running_tree(r) : r->next;
    for (archived_record *it = a->records; it < a->records + a->count; it++)
        it->reach = qv__is_still_latest(w, it) || it->id >= running ? LONGEST_KEPT_CHAIN : 0;
    for (uint64_t id = a->end; id < r->next; id++) want(a, qv__record(r, id)->cause);
    for (subject s = {0}; qv__next_quiet_subject(w, &s);) want(a, qv__latest_of(r, s));
    for (uint32_t i = 0; i < r->reasons.count; i++) want(a, qv__map_at(&r->reasons, i)->number);
    for (uint32_t i = 0; qv__attempt(w) && i < l->replaced_count; i++) want(a, l->replaced[i].was);
    for (uint32_t i = 0; i < l->death_capacity; i++) {
        want(a, l->deaths[0].ids[i]);
        want(a, l->deaths[1].ids[i]);
    }
    for (size_t kind = 0; kind < TALLY_KINDS; kind++) {
        for (uint32_t i = 0; i < l->tally_counts[kind]; i++) want(a, l->tallies[kind][i].latest);
    }
    want(a, qv__reason(w));
}

/* `to` has room, and may be where the values are already. */
static void move_values(trace_record *e, const void *const *values, char *to, uint32_t *used) {
    for (int i = 0; i < 2; i++) {
        if (!is_large(e, i)) continue;
        if (!values[i]) e->storage[i] = KEPT_NOWHERE;
        if (!values[i]) continue;
        memmove(to + *used, values[i], e->sizes[i]);
        e->values[i] = *used;
        *used += e->sizes[i];
    }
}

void qv__collect_archive(qv_world *w) {
    recorder *r = qv__recorder(w);
    archive *a = &r->archive;
    if (!a->count) return;
    want_roots(w, r);
    for (uint32_t i = a->count; i-- > 0;) {
        const archived_record *it = &a->records[i];
        archived_record *cause = it->reach > 1 ? search(a, i, it->record.cause) : NULL;
        if (cause && cause->reach < it->reach) cause->reach = (uint8_t)(it->reach - 1);
    }
    uint32_t count = a->count;
    a->count = a->byte_count = 0;
    for (archived_record *it = a->records; it < a->records + count; it++) {
        if (!it->reach) continue;
        trace_record *e = &it->record;
        const void *values[] = {is_large(e, 0) ? a->bytes + e->values[0] : NULL,
                                is_large(e, 1) ? a->bytes + e->values[1] : NULL};
        move_values(e, values, a->bytes, &a->byte_count);
        a->records[a->count++] = *it;
    }
    a->count_kept = a->count;
}

/* Sweeping */

/* With no memory it is forgotten, and why then says that it does not know. */
static void add(recorder *r, uint64_t id) {
    archive *a = &r->archive;
    const trace_record *e = qv__record(r, id);
    size_t bytes =
        1 + (size_t)(is_large(e, 0) ? e->sizes[0] : 0) + (is_large(e, 1) ? e->sizes[1] : 0);
    if (!RESERVE(&r->allocator, a->records, a->capacity, a->count + (size_t)1) ||
        !RESERVE(&r->allocator, a->bytes, a->byte_capacity, a->byte_count + bytes))
        return;
    archived_record *it = &a->records[a->count++];
    *it = (archived_record){.record = *e, .id = id, .subjects_type = e->type};
    const void *values[] = {value_in_ring(r, e, 0), value_in_ring(r, e, 1)};
    move_values(&it->record, values, a->bytes, &a->byte_count);
}

/* Whether the eight from this id on are all zero. The ring's size is a multiple of eight. */
static bool are_unwanted(const recorder *r, const uint8_t *reaches, uint64_t id) {
    uint64_t eight = 1;
    if (id % 8 == 0) memcpy(&eight, reaches + (id & r->mask), sizeof eight);
    return !eight;
}

static void pass_on_reaches(const recorder *r, uint8_t *reaches) {
    for (uint64_t id = r->next; id-- > r->archive.end;) {
        while (id >= r->archive.end + 8 && are_unwanted(r, reaches, id - 7)) id -= 8;
        unsigned reach = reaches[id & r->mask];
        if (reach > LONGEST_KEPT_CHAIN) reach = LONGEST_KEPT_CHAIN;
        uint64_t cause = reach > 1 ? qv__record(r, id)->cause : 0;
        if (qv__is_unswept(r, cause) && reaches[cause & r->mask] < reach)
            reaches[cause & r->mask] = (uint8_t)(reach - 1);
    }
}

static void fill(const recorder *r, uint8_t *bytes, uint64_t from, uint64_t end, uint8_t value) {
    uint64_t start = from & r->mask, count = end - from, room = r->mask + 1 - start;
    memset(bytes + start, value, (size_t)(count < room ? count : room));
    if (count > room) memset(bytes, value, (size_t)(count - room));
}

void qv__sweep_ring(qv_world *w) {
    recorder *r = qv__recorder(w);
    archive *a = &r->archive;
    uint8_t *reaches = memcpy(r->marks + r->mask + 1, r->marks, (size_t)r->mask + 1);
    uint64_t running = first_of_running_tree(r);
    fill(r, reaches, running > a->end ? running : a->end, r->next, IS_HELD);
    pass_on_reaches(r, reaches);
    for (uint64_t id = a->end; id < a->swept_at; id++) {
        while (id + 8 < a->swept_at && are_unwanted(r, reaches, id)) id += 8;
        if (reaches[id & r->mask]) add(r, id);
    }
    fill(r, r->marks, a->end, a->swept_at, 0);
    a->end = a->swept_at;
    a->swept_at = r->next;
    a->heap_then = r->heap_used;
    r->next_sweep = r->next + (r->mask + 1) / 2;

    /* A collection's time goes with all of these. */
    if (a->count > 2 * (uint64_t)a->count_kept + (r->mask + r->reasons.count) / 4)
        qv__collect_archive(w);
}

/* The records are archived first, as a subject goes by its type's own index. */
void qv__keep_traced_version(qv_world *w, const type_record *of, const type_record *old) {
    recorder *r = qv__recorder(w);
    if (!r || !r->records) return;
    qv__sweep_ring(w);
    qv__sweep_ring(w);
    for (uint64_t id = qv__oldest_id(r); id < r->next; id++) {
        if (qv__record(r, id)->type == of->index) qv__record(r, id)->type = old->index;
    }
    for (uint32_t i = 0; i < r->archive.count; i++) {
        trace_record *e = &r->archive.records[i].record;
        if (e->type == of->index) e->type = old->index;
    }
}
