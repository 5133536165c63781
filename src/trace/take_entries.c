/* Turning the recorder's records into entries with text. */
#include <stdlib.h>

#include "trace/recorder.h"
#include "trace/trace.h"

static const char *const kind_names[TRACED_KINDS] = {
    [QV_ADD] = "add",
    [QV_CHANGE] = "change",
    [QV_REMOVE] = "remove",
    [QV_DYING] = "dying",
    [QV_DESPAWN] = "despawn",
    [QV_EMIT] = "event",
    [QV_MATCH] = "match",
    [QV_UNMATCH] = "unmatch",
    [QV_EXIT] = "exit",
    [QV_TRANSITION] = "transition",
    [QV_ENTER] = "enter",
    [QV_LINK] = "link",
    [QV_RELINK] = "relink",
    [QV_UNLINK] = "unlink",
    [TRACED_SIGNAL] = "signal",
    [TRACED_DERIVED] = "derived",
    [TRACED_MACHINE] = "machine",
    [TRACED_TROUBLE] = "trouble",
    [TRACED_QUIET] = "quiet edit",
    [TRACED_ERROR] = "error",
    [TRACED_STATE] = "state",
    [TRACED_LOAD] = "load",
    [TRACED_INSPECTOR] = "inspector",
    [TRACED_DROP] = "dropped",
    [TRACED_TRIAL] = "trial",
    [TRACED_OBSERVER] = "observer",
    [TRACED_HOOK] = "hook",
    [TRACED_EFFECT] = "effect",
    [TRACED_TIMER] = "timer",
    [TRACED_SYSTEM] = "system",
};

const char *qv__traced_kind_name(unsigned kind) { return kind_names[kind]; }

const char *qv__recorded_text(qv_world *w, message *m, const found_record *found, int which) {
    const trace_record *e = found->record;
    const void *value = found->values[which];
    qv__message_clear(m);
    if (!value) return e->storage[which] == KEPT_NOWHERE ? "" : "...";
    if (e->storage[which] == KEPT_AS_TEXT) {
        qv__message_add(m, "%.*s", e->sizes[which], (const char *)value);
    } else {
        qv__add_value_text(w, m, qv__record_at(w, e->type), value, found->values[!which]);
    }
    return m->text;
}

static const char *entity_text(qv_world *w, message *m, const trace_record *e) {
    if (e->entity == QV_NONE) return "";
    qv__message_clear(m);
    qv__add_traced_entity(w, m, e->entity);
    if (!(LINK_KINDS & KIND_BIT(e->kind))) return m->text;
    qv__message_add(m, " -> ");
    qv__add_traced_entity(w, m, e->target);
    return m->text;
}

static double in_seconds(uint64_t ticks, double nanoseconds_per_tick) {
    return qv__to_seconds((nanos)((double)(int64_t)ticks * nanoseconds_per_tick));
}

/* What outside code has done has the line of its call. */
static const char *site_of(const recorder *r, const trace_record *e, label who) {
    if (who.site || e->kind >= TRACED_OBSERVER || !(e->cause & PLACE_BIT)) return who.site;
    return qv__callback_label(&r->callbacks, (uint32_t)e->cause).site;
}

/* One that is forgotten is left out. */
static qv_trace *append(qv_world *w, qv_trace *t, uint64_t id, double nanoseconds_per_tick) {
    const recorder *r = qv__recorder(w);
    found_record found = qv__find_record(r, id);
    const trace_record *e = found.record;
    if (!e) return t;
    label who = qv__callback_label(&r->callbacks, e->callback);
    bool is_run = e->kind >= TRACED_OBSERVER;
    message name, source, entity, before, after;
    qv__message_clear(&name);
    qv__message_clear(&source);
    if (is_run || who.name || e->kind == TRACED_SIGNAL) qv__add_name(&name, who);
    qv__message_add_place(&source, site_of(r, e, who));

    qv_trace_entry entry = {
        .id = id,
        .cause = e->cause & PLACE_BIT ? 0 : e->cause,
        .tree = e->tree,
        .kind = kind_names[e->kind],
        .is_run = is_run,
        .is_dropped = e->is_dropped,
        .name = name.text,
        .source = source.text,
        .entity = e->entity,
        .entity_name = entity_text(w, &entity, e),
        .type = qv__record_at(w, e->type)->name,
        .before = e->kind == QV_DYING ? "" : qv__recorded_text(w, &before, &found, 0),
        .after = qv__recorded_text(w, &after, &found, 1),
        .start = in_seconds(e->start - r->first_tick, nanoseconds_per_tick),
        .duration = is_run ? in_seconds(e->values[0], nanoseconds_per_tick) : 0,
    };
    return qv__trace_append(t, &entry);
}

static qv_trace *append_ring(qv_world *w, qv_trace *t, uint64_t first) {
    const recorder *r = qv__recorder(w);
    double nanoseconds_per_tick = qv__nanoseconds_per_tick(r);
    for (uint64_t id = first; t && id < r->next; id++) t = append(w, t, id, nanoseconds_per_tick);
    return t;
}

qv_trace *qv_trace_take(qv_world *w, uint64_t after) {
    const recorder *r = qv__recorder(w);
    qv_trace *t = qv__trace_create(qv__allocator(w));
    if (!r || after >= r->next) return t;
    return append_ring(w, t, after < qv__oldest_id(r) ? qv__oldest_id(r) : after + 1);
}

/* Only the recorder knows which rows a quiet query has changed, so each gets an entry beneath it.
 * In the middle of a call, a value may be another's work that is not yet recorded. */
static qv_trace *append_quiet_rows(qv_world *w, qv_trace *t, bool is_at_rest) {
    const recorder *r = qv__recorder(w);
    uint64_t next = r->next;
    for (subject s = {0}; t && t->count < QV_MAX_TRACE_CAPACITY && qv__next_quiet_subject(w, &s);) {
        const qv_trace_entry *column = qv__find_entry(t, t->count, qv__latest_of(r, s));
        if (!column || column->entity) continue;
        const type_record *of = qv__record_at(w, s.type);
        message name, value;
        qv_trace_entry row = {.id = next++,
                              .cause = column->id,
                              .tree = column->tree,
                              .kind = column->kind,
                              .entity = qv__entity_at(qv__entities(w), s.slot),
                              .entity_name = name.text,
                              .type = of->name,
                              .after = value.text,
                              .start = column->start};
        qv__message_clear(&name);
        qv__message_clear(&value);
        qv__add_traced_entity(w, &name, row.entity);
        if (is_at_rest) qv__add_value_text(w, &value, of, qv__stored(w, of, s.slot), NULL);
        t = qv__trace_append(t, &row);
    }
    return t;
}

/* A file holds only so many, and the oldest give way. */
qv_trace *qv__take_everything(qv_world *w, const allocator *a, bool is_at_rest) {
    const recorder *r = qv__recorder(w);
    const archive *kept = &r->archive;
    uint64_t first = qv__oldest_id(r) < kept->end ? qv__oldest_id(r) : kept->end;
    uint64_t room = QV_MAX_TRACE_CAPACITY - (r->next - first);
    double nanoseconds_per_tick = qv__nanoseconds_per_tick(r);
    qv_trace *t = qv__trace_create(a);
    for (uint32_t i = kept->count > room ? kept->count - (uint32_t)room : 0;
         t && i < kept->count && kept->records[i].id < first; i++)
        t = append(w, t, kept->records[i].id, nanoseconds_per_tick);
    return append_quiet_rows(w, append_ring(w, t, first), is_at_rest);
}

uint64_t qv__newest_entry(const qv_world *w) {
    return qv__recorder(w) ? qv__recorder(w)->next - 1 : 0;
}

void qv__pick_chain(id_picks *p, uint64_t id, uint32_t causes, bool in_its_tree) {
    const recorder *r = qv__recorder(p->world);
    const trace_record *first = r ? qv__find_record(r, id).record : NULL;
    for (const trace_record *e = first; e && !(in_its_tree && e->tree != first->tree);
         e = qv__find_record(r, id = e->cause).record) {
        p->has_failed |= !RESERVE(&r->allocator, p->ids, p->capacity, p->count + (size_t)1);
        if (p->has_failed) return;
        p->ids[p->count++] = id;
        if (causes-- == 0) return;
    }
}

static int by_id(const void *x, const void *y) {
    uint64_t a = *(const uint64_t *)x, b = *(const uint64_t *)y;
    return (a > b) - (a < b);
}

qv_trace *qv__take_picks(id_picks *p) {
    qv_world *w = p->world;
    qv_trace *t = p->has_failed ? NULL : qv__trace_create(qv__allocator(w));
    if (!p->ids) return t;
    qsort(p->ids, p->count, sizeof *p->ids, by_id);
    double nanoseconds_per_tick = qv__nanoseconds_per_tick(qv__recorder(w));
    for (uint32_t i = 0; t && i < p->count; i++) {
        if (i == 0 || p->ids[i] != p->ids[i - 1]) t = append(w, t, p->ids[i], nanoseconds_per_tick);
    }
    qv__free(&qv__recorder(w)->allocator, p->ids);
    return t;
}

qv_trace *qv__take_entry(qv_world *w, uint64_t id, uint32_t causes) {
    id_picks p = {.world = w};
    qv__pick_chain(&p, id, causes, false);
    return qv__take_picks(&p);
}
