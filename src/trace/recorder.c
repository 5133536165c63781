#include "trace/recorder.h"

#include <quiver/entity.h>
#include <quiver/trace.h>

#include "base/platform.h"
#include "observer/listeners.h"

enum {
    DEFAULT_CAPACITY = 1 << 16,
    HEAP_PER_RECORD = 32,
    SMALLEST_HEAP = 8192,
    LARGEST_AS_BYTES = 64
};

double qv__nanoseconds_per_tick(const recorder *r) {
    uint64_t ticks = qv__read_ticks() - r->first_tick;
    return ticks ? (double)(qv__read_nanoseconds() - r->first_nanosecond) / (double)ticks : 1;
}

static void keep_in_heap(recorder *r, trace_record *e, int which, const void *bytes, size_t size) {
    uint64_t room = r->heap_size - r->heap_used % r->heap_size;
    if (size > room) r->heap_used += room;
    memcpy(r->heap + r->heap_used % r->heap_size, bytes, size);
    e->values[which] = r->heap_used;
    e->sizes[which] = (uint16_t)size;
    r->heap_used += size;
}

/* What a value owns may be gone by the time that it is read. */
static NOINLINE void keep_large(qv_world *w, trace_record *e, int which, const type_record *r,
                                const void *value) {
    bool as_bytes = r && !(r->traits & (TRAIT_OWNS_MEMORY | TRAIT_OVER_ALIGNED)) &&
                    r->pool.size <= LARGEST_AS_BYTES;
    e->storage[which] = as_bytes ? KEPT_AS_BYTES : KEPT_AS_TEXT;
    if (!r || as_bytes) {
        keep_in_heap(qv__recorder(w), e, which, value,
                     r ? r->pool.size : strnlen(value, LONGEST_KEPT_VALUE));
        return;
    }
    message text;
    qv__message_clear(&text);
    qv__add_value_text(w, &text, r->type, value);
    keep_in_heap(qv__recorder(w), e, which, text.text, text.length);
}

static ALWAYS_INLINE void keep(qv_world *w, trace_record *e, int which, const type_record *r,
                               const void *value) {
    if (!value) {
        e->storage[which] = KEPT_NOWHERE;
    } else if (r && r->pool.size <= sizeof e->values[0] && !(r->traits & TRAIT_OWNS_MEMORY)) {
        e->storage[which] = KEPT_IN_RECORD;
        qv__copy_bytes(&e->values[which], value, r->pool.size);
    } else {
        keep_large(w, e, which, r, value);
    }
}

/* The clock is not read for a notice, which is given the time of the latest run's start or end. */
static ALWAYS_INLINE uint64_t add_record(qv_world *w, const trace_event *s, uint32_t callback) {
    recorder *r = qv__recorder(w);
    uint64_t tree = qv__tree(w);
    if (tree != r->latest_tree) r->latest_tick = qv__read_ticks();
    r->latest_tree = tree;

    trace_record *e = qv__record(r, r->next);
    e->cause = s->cause;
    e->tree = tree;
    e->entity = s->entity;
    e->start = r->latest_tick;
    e->type = s->record ? s->record->index : 0;
    e->callback = callback;
    e->kind = (uint8_t)s->kind;
    e->is_dropped = false;
    e->values[0] = 0;
    keep(w, e, 0, s->record, s->before);
    keep(w, e, 1, s->record, s->after);
    return r->next++;
}

static uint64_t add(qv_world *w, const trace_event *s) {
    recorder *r = qv__recorder(w);
    r->latest_tick = qv__read_ticks();
    return add_record(w, s, qv__callback_index(&r->callbacks, qv__allocator(w), s->label));
}

/* The name goes in the record, for the entries about an entity that is no longer there to ask. */
static NOINLINE uint64_t add_dying(qv_world *w, const task *t) {
    const qv_name *name = qv__stored(w, qv__names(w), qv__slot(t->notice.entity));
    trace_event s = {.kind = QV_DYING, .cause = t->reason, .entity = t->notice.entity};
    s.before = name ? name->text : NULL;
    return add_record(w, &s, 0);
}

static uint64_t add_notice(qv_world *w, const task *t) {
    const qv_notice *n = &t->notice;
    trace_event s = {n->kind, t->reason, {0}, n->entity, t->record, n->before, n->after};
    qv__record(qv__recorder(w), qv__recorder(w)->next)->target = n->target;
    return n->kind == QV_DYING ? add_dying(w, t) : add_record(w, &s, 0);
}

static void end_run(qv_world *w, uint64_t run) {
    recorder *r = qv__recorder(w);
    r->latest_tick = qv__read_ticks();
    trace_record *e = qv__record(r, run);
    if (run >= qv__oldest_id(r) && e->kind >= TRACED_OBSERVER)
        e->values[0] = r->latest_tick - e->start;
}

static void drop(qv_world *w, uint64_t first) {
    const recorder *r = qv__recorder(w);
    for (uint64_t id = first > qv__oldest_id(r) ? first : qv__oldest_id(r); id < r->next; id++)
        qv__record(r, id)->is_dropped = true;
}

static void run_listener(qv_world *w, const task *t, const listener *l) {
    qv__recorder(w)->latest_tick = qv__read_ticks();
    trace_event s = {
        TRACED_OBSERVER, qv__trace_id(t), {0}, t->notice.entity, t->record, NULL, NULL};
    uint32_t callback =
        qv__callback_index(&qv__recorder(w)->callbacks, qv__allocator(w), qv__label_of(l));
    uint64_t run = add_record(w, &s, callback);
    qv__use_reason(w, run);
    l->run(w, &t->notice, l->user);
    end_run(w, run);
    qv__use_reason(w, t->reason);
}

/* With no memory for it, the later work is shown with no cause. */
static void remember(qv_world *w, const void *key) {
    map_value *kept = qv__map_ensure(&qv__recorder(w)->reasons, qv__allocator(w), qv__key(key, 0));
    if (kept) kept->number = qv__reason(w);
}

static uint64_t recall(qv_world *w, const void *key) {
    const map_value *kept = qv__map_find(&qv__recorder(w)->reasons, qv__key(key, 0));
    return kept ? kept->number : 0;
}

static const tracer ring_tracer = {add, add_notice, run_listener, end_run, drop, remember, recall};

static void clear_records(qv_world *w, recorder *r) {
    qv__free(qv__allocator(w), r->records);
    qv__clear_callbacks(&r->callbacks, qv__allocator(w));
    qv__map_clear(&r->reasons, qv__allocator(w));
    r->first = r->next;
}

static void close_recorder(qv_world *w, part *self) { qv_trace_stop(w); }

static void free_recorder(qv_world *w, part *self) {
    recorder *r = qv__recorder(w);
    clear_records(w, r);
    qv__map_free(&r->reasons, qv__allocator(w));
    qv__free(qv__allocator(w), r);
    qv__attach_part(w, PART_TRACE, NULL);
}

static recorder *ensure_recorder(qv_world *w) {
    if (qv__recorder(w)) return qv__recorder(w);
    recorder *r = qv__alloc_zeroed(qv__allocator(w), sizeof *r);
    if (!r) return NULL;
    r->part = (part){.close = close_recorder, .free = free_recorder};
    r->first = r->next = 1;
    qv__attach_part(w, PART_TRACE, &r->part);
    return r;
}

static qv_status start(qv_world *w, uint32_t capacity) {
    size_t slots = 1;
    while (slots < capacity) slots *= 2;
    size_t heap_size = slots * HEAP_PER_RECORD + SMALLEST_HEAP;
    recorder *r = ensure_recorder(w);
    trace_record *records =
        r ? qv__alloc(qv__allocator(w), slots * sizeof *records + heap_size) : NULL;
    if (!records) return QV_NO_MEMORY;

    clear_records(w, r);
    r->records = records;
    r->mask = slots - 1;
    r->capacity = capacity;
    r->heap = (char *)(records + slots);
    r->heap_size = heap_size;
    r->first_nanosecond = qv__read_nanoseconds();
    r->first_tick = r->latest_tick = qv__read_ticks();
    qv__set_tracer(w, &ring_tracer);
    return QV_OK;
}

qv_status qv_trace_start_using(qv_world *w, const qv_trace_desc *desc) {
    if (qv__is_missing(w, desc, "qv_trace_start")) return QV_MISUSE;
    if (desc->capacity > QV_MAX_TRACE_CAPACITY)
        return qv__report_at(w, desc->site, QV_MISUSE, "qv_trace_start: .capacity is above %d",
                             QV_MAX_TRACE_CAPACITY);
    return qv__is_closing(w) ? QV_CLOSED
                             : start(w, desc->capacity ? desc->capacity : DEFAULT_CAPACITY);
}

void qv_trace_stop(qv_world *w) { qv__set_tracer(w, NULL); }

bool qv_tracing(const qv_world *w) { return qv__is_traced(w); }
