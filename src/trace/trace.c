#include "trace/trace.h"

#include <stdlib.h>

#include "base/reserve.h"
#include "base/text.h"

enum { LONGEST_LINE = 2048, BLOCK_SIZE = 8 * LONGEST_LINE };

typedef struct text_block {
    struct text_block *next;
    size_t used;
    char text[BLOCK_SIZE];
} text_block;

qv_trace *qv__trace_create(const allocator *from) {
    const allocator a = qv__without_reserve(from);
    qv_trace *t = qv__alloc_zeroed(&a, sizeof *t);
    if (t) t->allocator = a;
    return t;
}

void qv_trace_destroy(qv_trace *t) {
    if (!t) return;
    allocator a = t->allocator;
    for (text_block *block = t->text, *next; block; block = next) {
        next = block->next;
        qv__free(&a, block);
    }
    qv__free(&a, t->entries);
    qv__free(&a, t);
}

static bool keep_text(qv_trace *t, const char **text) {
    if (!*text || !**text) {
        *text = "";
        return true;
    }
    if (!t->text || t->text->used + LONGEST_LINE > BLOCK_SIZE) {
        text_block *block = qv__alloc(&t->allocator, sizeof *block);
        if (!block) return false;
        block->next = t->text;
        block->used = 0;
        t->text = block;
    }
    char *copy = t->text->text + t->text->used;
    t->text->used += qv__copy_as_line(copy, LONGEST_LINE, *text) + 1;
    *text = copy;
    return true;
}

static bool add(qv_trace *t, qv_trace_entry e) {
    const char **strings[] = {&e.kind, &e.name,   &e.source, &e.entity_name,
                              &e.type, &e.before, &e.after};
    bool kept = RESERVE(&t->allocator, t->entries, t->capacity, (size_t)t->count + 1);
    for (size_t i = 0; kept && i < COUNT_OF(strings); i++) kept = keep_text(t, strings[i]);
    if (kept) t->entries[t->count++] = e;
    return kept;
}

qv_trace *qv__trace_append(qv_trace *t, const qv_trace_entry *entry) {
    if (add(t, *entry)) return t;
    qv_trace_destroy(t);
    return NULL;
}

qv_trace *qv_trace_create(void) { return qv__trace_create(LIBC_ALLOCATOR); }

qv_status qv_trace_add(qv_trace *t, const qv_trace_entry *e) {
    if (!t) return QV_NO_MEMORY;
    if (!e || e->id <= (t->count ? t->entries[t->count - 1].id : 0)) return QV_INVALID;
    if (t->count == QV_MAX_TRACE_CAPACITY) return QV_FULL;
    return add(t, *e) ? QV_OK : QV_NO_MEMORY;
}

size_t qv_trace_count(const qv_trace *t) { return t ? t->count : 0; }

const qv_trace_entry *qv_trace_at(const qv_trace *t, size_t index) {
    return index < qv_trace_count(t) ? &t->entries[index] : NULL;
}

static int compare_with_entry(const void *id, const void *entry) {
    uint64_t a = *(const uint64_t *)id, b = ((const qv_trace_entry *)entry)->id;
    return (a > b) - (a < b);
}

const qv_trace_entry *qv__find_entry(const qv_trace *t, uint32_t end, uint64_t id) {
    return end ? bsearch(&id, t->entries, end, sizeof *t->entries, compare_with_entry) : NULL;
}

uint32_t qv__trace_cause(const qv_trace *t, uint32_t index) {
    const qv_trace_entry *cause = qv__find_entry(t, index, t->entries[index].cause);
    return cause ? (uint32_t)(cause - t->entries) : NO_ENTRY;
}

uint64_t qv_trace_biggest_tree(const qv_trace *t) {
    uint64_t biggest = 0;
    for (size_t i = 0, size = 0, most = 0; i < qv_trace_count(t); i++) {
        size = i > 0 && t->entries[i].tree == t->entries[i - 1].tree ? size + 1 : 1;
        if (size <= most) continue;
        most = size;
        biggest = t->entries[i].tree;
    }
    return biggest;
}

qv_trace *qv_trace_tree(const qv_trace *from, uint64_t tree) {
    qv_trace *t = qv__trace_create(from ? &from->allocator : LIBC_ALLOCATOR);
    for (size_t i = 0; t && i < qv_trace_count(from); i++) {
        if (from->entries[i].tree == tree) t = qv__trace_append(t, &from->entries[i]);
    }
    return t;
}

static bool is_write_of(const qv_trace_entry *e, qv_entity entity, const char *type) {
    if (e->entity != entity || e->is_dropped) return false;
    if (strcmp(e->kind, "dying") == 0) return true;
    static const char *const writes[] = {"add",    "change", "remove",    "link",
                                         "relink", "unlink", "quiet edit"};
    if (strcmp(e->kind, "signal") == 0 || strcmp(e->kind, "machine") == 0)
        return type && strcmp(e->name, type) == 0;
    bool is_write = false;
    for (size_t i = 0; i < COUNT_OF(writes); i++) is_write |= strcmp(e->kind, writes[i]) == 0;
    return is_write && type && strcmp(e->type, type) == 0;
}

qv_trace *qv_trace_why(const qv_trace *from, qv_entity entity, const char *type) {
    qv_trace *t = qv__trace_create(from ? &from->allocator : LIBC_ALLOCATOR);
    uint32_t i = (uint32_t)qv_trace_count(from) - 1;
    while (i != NO_ENTRY && !is_write_of(&from->entries[i], entity, type)) i--;
    for (; t && i != NO_ENTRY; i = qv__trace_cause(from, i))
        t = qv__trace_append(t, &from->entries[i]);

    for (size_t first = 0, end = qv_trace_count(t); first + 1 < end; first++, end--) {
        qv_trace_entry latest = t->entries[first];
        t->entries[first] = t->entries[end - 1];
        t->entries[end - 1] = latest;
    }
    return t;
}
