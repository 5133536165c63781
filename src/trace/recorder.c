#include "trace/recorder.h"

#include <quiver/entity.h>
#include <quiver/trace.h>
#include <stdlib.h>

#include "base/platform.h"
#include "base/reserve.h"
#include "observer/listeners.h"
#include "trace/followers.h"

enum {
    DEFAULT_CAPACITY = 1 << 16,
    FEWEST_SLOTS = 64,
    HEAP_PER_RECORD = 32,
    SMALLEST_HEAP = 8192,
    LARGEST_AS_BYTES = 64,
    SLOTS_PER_DEATH = 8,
    FEWEST_DEATHS = 1024,
};

double qv__nanoseconds_per_tick(const recorder *r) {
    uint64_t ticks = qv__read_ticks() - r->first_tick;
    return ticks ? (double)(qv__read_nanoseconds() - r->first_nanosecond) / (double)ticks : 1;
}

/* Large values bring the next sweep forward, so that the archive gets them before they are lost. */
static void keep_in_heap(recorder *r, trace_record *e, int which, const void *bytes, size_t size) {
    uint64_t room = r->heap_size - r->heap_used % r->heap_size;
    if (size > room) r->heap_used += room;
    memcpy(r->heap + r->heap_used % r->heap_size, bytes, size);
    e->values[which] = r->heap_used;
    e->sizes[which] = (uint16_t)size;
    r->heap_used += size;
    if (r->heap_used - r->archive.heap_then > r->heap_size / 3) r->next_sweep = r->next + 1;
}

/* What a value owns may be gone by the time that it is read. */
static NOINLINE void keep_large(qv_world *w, trace_record *e, int which, const type_record *r,
                                const void *value, const void *other) {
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
    qv__add_value_text(w, &text, r, value, other);
    keep_in_heap(qv__recorder(w), e, which, text.text, text.length);
}

static ALWAYS_INLINE void keep(qv_world *w, trace_record *e, int which, const type_record *r,
                               const void *value, const void *other) {
    if (!value) {
        e->storage[which] = KEPT_NOWHERE;
    } else if (r && r->pool.size <= sizeof e->values[0] && !(r->traits & TRAIT_OWNS_MEMORY)) {
        e->storage[which] = KEPT_IN_RECORD;
        qv__copy_bytes(&e->values[which], value, r->pool.size);
    } else {
        keep_large(w, e, which, r, value, other);
    }
}

/* The clock is not read for a notice, which is given the time of the latest run's start or end. */
static ALWAYS_INLINE uint64_t add_record(qv_world *w, const trace_event *s, uint32_t callback) {
    recorder *r = qv__recorder(w);
    if (UNLIKELY(r->next == r->next_sweep)) qv__sweep_ring(w);
    uint64_t tree = qv__tree(w);
    if (UNLIKELY(tree != r->latest_tree)) {
        r->latest_tick = qv__read_ticks();
        r->latest_tree = tree;
        r->first_of_tree = r->next;
    }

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
    keep(w, e, 0, s->record, s->before, s->after);
    keep(w, e, 1, s->record, s->after, s->before);
    return r->next++;
}

/* A death's record has the name, for the entries about an entity that is no longer there to ask. A
 * report that is made at rest belongs to no tree. */
static uint64_t add(qv_world *w, const trace_event *event) {
    recorder *r = qv__recorder(w);
    trace_event s = *event;
    const qv_name *name =
        s.kind == QV_DYING ? qv__stored(w, qv__names(w), qv__slot(s.entity)) : NULL;
    if (name) s.before = name->text;
    if (s.kind >= NOTICE_KINDS) r->latest_tick = qv__read_ticks();
    uint64_t id = add_record(w, &s, qv__callback_index(&r->callbacks, s.label));
    trace_record *e = qv__record(r, id);
    e->target = s.target;
    if (!qv__depth(w)) e->tree = 0;
    qv__note_record(w, e, id, s.after);
    if (r->followers) qv__tell_followers(w, &s, id);
    return id;
}

/* A child's death is caused by its parent's, though one task sees to both. */
static NOINLINE uint64_t add_dying(qv_world *w, const task *t) {
    trace_event s = {.kind = QV_DYING, .cause = t->reason, .entity = t->notice.entity};
    uint32_t parent = t->notice.restored ? 0 : t->as.teardown.resume_at;
    uint64_t of_parent = parent ? qv__latest_of(qv__recorder(w), (subject){.slot = parent}) : 0;
    if (of_parent >= qv__recorder(w)->first_of_tree) s.cause = of_parent;
    s.after = parent ? "with its parent" : t->flags & TASK_ON_HEAP ? "with its owner" : NULL;
    return add(w, &s);
}

static NOINLINE uint64_t add_any_notice(qv_world *w, const task *t) {
    const qv_notice *n = &t->notice;
    if (n->kind == QV_DYING) return add_dying(w, t);
    return add(w,
               &(trace_event){
                   n->kind, t->reason, {0}, n->entity, t->record, n->before, n->after, n->target});
}

static ALWAYS_INLINE void note_write(qv_world *w, recorder *r, subject s, uint64_t id) {
    const latest_causes *l = &r->latest;
    if (LIKELY(s.type < l->type_count && qv__table_has(&l->by_type[s.type], s.slot) &&
               !qv__attempt(w))) {
        qv__replace_latest(r, TABLE_AT(&l->by_type[s.type], uint64_t, s.slot), id);
    } else {
        qv__note_write_slowly(w, s, id);
    }
}

/* As add_any_notice, but quicker for writes and events. */
static uint64_t add_notice(qv_world *w, const task *t) {
    recorder *r = qv__recorder(w);
    const qv_notice *n = &t->notice;
    if (UNLIKELY(r->followers || !(KIND_BIT(n->kind) & (WRITE_KINDS | KIND_BIT(QV_EMIT)))))
        return add_any_notice(w, t);
    trace_event s = {n->kind, t->reason, {0}, n->entity, t->record, n->before, n->after, 0};
    ASSUME(t->record);
    uint64_t id = add_record(w, &s, 0);
    if (n->kind != QV_EMIT)
        note_write(w, r, (subject){t->record->index, qv__slot(n->entity), 0}, id);
    return id;
}

/* A long run may be in the archive, as well as or in place of the ring. */
static NOINLINE void end_any_run(recorder *r, uint64_t run) {
    trace_record *e = qv__find_record(r, run).record;
    if (!e || e->kind < TRACED_OBSERVER) return;
    e->values[0] = r->latest_tick - e->start;
    if (r->followers) qv__count_cost(r, e);
    if (e->kind == TRACED_TRIAL) qv__note_trial_end(r, e, run);
}

static void end_run(qv_world *w, uint64_t run) {
    recorder *r = qv__recorder(w);
    r->latest_tick = qv__read_ticks();
    end_any_run(r, run);
}

/* What the body has written in other ways is later than its column. */
static void add_row(qv_world *w, const trace_event *row, uint64_t of_column) {
    recorder *r = qv__recorder(w);
    subject s = {row->record->index, qv__slot(row->entity), 0};
    if (qv__latest_of(r, s) < of_column) qv__note_shared_write(w, s, of_column);
    if (r->followers) qv__tell_followers(w, row, of_column);
}

static void drop(qv_world *w, uint64_t first) {
    recorder *r = qv__recorder(w);
    uint64_t oldest = qv__oldest_id(r) < r->archive.end ? qv__oldest_id(r) : r->archive.end;
    for (uint64_t id = first > oldest ? first : oldest; id < r->next; id++)
        qv__record(r, id)->is_dropped = true;
    for (uint32_t i = r->archive.count; i-- > 0 && r->archive.records[i].id >= first;)
        r->archive.records[i].record.is_dropped = true;
    qv__drop_latest(r, first);
    qv__tell_followers_of_drop(r, first);
}

static void run_listener(qv_world *w, const task *t, const listener *l) {
    recorder *r = qv__recorder(w);
    r->latest_tick = qv__read_ticks();
    trace_event s = {
        TRACED_OBSERVER, qv__trace_id(t), {0}, t->notice.entity, t->record, NULL, NULL, 0};
    uint64_t run = add_record(w, &s, qv__callback_index(&r->callbacks, qv__label_of(l)));
    qv__use_reason(w, run);
    l->run(w, &t->notice, l->user);
    r->latest_tick = qv__read_ticks();
    if (LIKELY(run >= r->archive.end && !r->followers)) {
        qv__record(r, run)->values[0] = r->latest_tick - qv__record(r, run)->start;
    } else {
        end_any_run(r, run);
    }
    qv__use_reason(w, t->reason);
}

/* With no memory for it, the later work is shown with no cause. */
static void remember(qv_world *w, const void *key) {
    recorder *r = qv__recorder(w);
    map_value *kept = qv__map_ensure(&r->reasons, &r->allocator, qv__key(key, 0));
    if (kept) kept->number = qv__reason(w);
    qv__hold_record(r, qv__reason(w));
}

static uint64_t recall(qv_world *w, const void *key) {
    const map_value *kept = qv__map_find(&qv__recorder(w)->reasons, qv__key(key, 0));
    return kept ? kept->number : 0;
}

static uint64_t place_of(qv_world *w, const char *site) {
    return PLACE_BIT | qv__callback_index(&qv__recorder(w)->callbacks, (label){.site = site});
}

static const tracer ring_tracer = {
    .add = add,
    .add_notice = add_notice,
    .run_listener = run_listener,
    .end_run = end_run,
    .add_row = add_row,
    .drop = drop,
    .remember = remember,
    .recall = recall,
    .place = place_of,
    .rest = qv__let_followers_rest,
};

void qv__trace_root_calls_at(qv_world *w, const char *place) {
    if (!qv__is_traced(w)) return;
    qv__use_root_place(w,
                       place ? PLACE_BIT | qv__find_place(&qv__recorder(w)->callbacks, place) : 0);
}

uint64_t qv__place_of_root_calls(const qv_world *w) {
    return qv__is_traced(w) ? qv__root_place(w) : 0;
}

void qv__trace_root_calls_from(qv_world *w, uint64_t place) {
    if (qv__is_traced(w) && place) qv__use_root_place(w, place);
}

uint64_t qv__begin_inspector_edit(qv_world *w) {
    qv__use_reason(w, 0);
    label who = {.name = "an edit on the page"};
    return qv__trace_begin(w, (trace_event){.kind = TRACED_INSPECTOR, .label = who}).id;
}

void qv__end_inspector_edit(qv_world *w, uint64_t id) { qv__trace_end(w, (trace_span){.id = id}); }

static void clear_records(recorder *r) {
    qv__free(&r->allocator, r->records);
    qv__free(&r->allocator, r->archive.records);
    qv__free(&r->allocator, r->archive.bytes);
    qv__clear_callbacks(&r->callbacks);
    qv__clear_latest(r);
    qv__map_clear(&r->reasons, &r->allocator);
    r->first = r->first_of_tree = r->next;
    r->archive = (archive){.end = r->next, .swept_at = r->next, .heap_then = r->heap_used};
}

static void close_recorder(qv_world *w, part *self) { qv_trace_stop(w); }

static void free_recorder(qv_world *w, part *self) {
    recorder *r = qv__recorder(w);
    allocator a = r->allocator;
    clear_records(r);
    while (r->followers) qv__chain_remove(r->followers);
    qv__map_free(&r->reasons, &a);
    qv__free(&a, r);
    qv__attach_part(w, PART_TRACE, NULL);
}

static recorder *ensure_recorder(qv_world *w) {
    if (qv__recorder(w)) return qv__recorder(w);
    allocator a = qv__without_reserve(qv__allocator(w));
    recorder *r = qv__alloc_zeroed(&a, sizeof *r);
    if (!r) return NULL;
    r->part = (part){.close = close_recorder, .free = free_recorder};
    r->allocator = r->callbacks.allocator = a;
    r->first = r->next = 1;
    qv__attach_part(w, PART_TRACE, &r->part);
    return r;
}

/* One block holds the records, the deaths, the heap and the marks. */
static qv_status start(qv_world *w, uint32_t capacity) {
    size_t slots = FEWEST_SLOTS;
    while (slots < capacity) slots *= 2;
    size_t heap_size = slots * HEAP_PER_RECORD + SMALLEST_HEAP;
    size_t deaths =
        slots / SLOTS_PER_DEATH > FEWEST_DEATHS ? slots / SLOTS_PER_DEATH : FEWEST_DEATHS;
    size_t size =
        slots * sizeof(trace_record) + 2 * deaths * sizeof(uint64_t) + heap_size + 2 * slots;
    recorder *r = ensure_recorder(w);
    trace_record *records = r ? qv__alloc(&r->allocator, size) : NULL;
    if (!records) return QV_NO_MEMORY;

    clear_records(r);
    r->records = records;
    r->mask = slots - 1;
    r->capacity = capacity;
    r->next_sweep = r->next + slots / 2;
    r->latest.death_capacity = (uint32_t)deaths;
    r->latest.deaths[0].ids = memset(records + slots, 0, 2 * deaths * sizeof(uint64_t));
    r->latest.deaths[1].ids = r->latest.deaths[0].ids + deaths;
    r->heap = (char *)(r->latest.deaths[1].ids + deaths);
    r->heap_size = heap_size;
    r->marks = memset(r->heap + heap_size, 0, slots);
    r->first_nanosecond = qv__read_nanoseconds();
    r->first_tick = r->latest_tick = qv__read_ticks();
    qv__set_tracer(w, &ring_tracer);
    return QV_OK;
}

static uint32_t default_capacity(qv_world *w) {
    const char *text = qv__read_environment("QUIVER_TRACE_SIZE");
    if (!text || !*text) return DEFAULT_CAPACITY;
    unsigned long long size = text[strspn(text, "0123456789")] ? 0 : strtoull(text, NULL, 10);
    if (size >= 1 && size <= QV_MAX_TRACE_CAPACITY) return (uint32_t)size;
    qv__report_at(w, NULL, QV_INVALID, "QUIVER_TRACE_SIZE is \"%.40s\", and not from 1 to %d", text,
                  QV_MAX_TRACE_CAPACITY);
    return DEFAULT_CAPACITY;
}

qv_status qv_trace_start_using(qv_world *w, const qv_trace_desc *desc) {
    if (qv__is_missing(w, desc, "qv_trace_start")) return QV_MISUSE;
    if (desc->capacity > QV_MAX_TRACE_CAPACITY)
        return qv__report_at(w, desc->site, QV_MISUSE, "qv_trace_start: .capacity is above %d",
                             QV_MAX_TRACE_CAPACITY);
    return qv__is_closing(w) ? QV_CLOSED
                             : start(w, desc->capacity ? desc->capacity : default_capacity(w));
}

void qv_trace_stop(qv_world *w) { qv__set_tracer(w, NULL); }

bool qv_tracing(const qv_world *w) { return qv__is_traced(w); }
