/* qv_trace_take and qv_why, which turn the recorder's records into entries with text. */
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
    [TRACED_DROP] = "dropped",
    [TRACED_TRIAL] = "trial",
    [TRACED_OBSERVER] = "observer",
    [TRACED_HOOK] = "hook",
    [TRACED_EFFECT] = "effect",
    [TRACED_TIMER] = "timer",
    [TRACED_SYSTEM] = "system",
};

typedef struct entry_maker {
    qv_world *world;
    recorder *recorder;
    double nanoseconds_per_tick;
} entry_maker;

static const char *value_text(const entry_maker *taker, message *m, const trace_record *e,
                              int which) {
    qv__message_clear(m);
    const void *value = qv__recorded_value(taker->recorder, e, which);
    if (!value) return e->storage[which] == KEPT_NOWHERE ? "" : "...";
    if (e->storage[which] == KEPT_AS_TEXT) {
        qv__message_add(m, "%.*s", e->sizes[which], (const char *)value);
    } else {
        qv__add_value_text(taker->world, m, qv__record_at(taker->world, e->type)->type, value);
    }
    return m->text;
}

static const char *entity_text(const entry_maker *taker, message *m, const trace_record *e) {
    if (e->entity == QV_NONE) return "";
    qv__message_clear(m);
    qv__add_traced_entity(taker->world, m, e->entity);
    if (!(LINK_KINDS & KIND_BIT(e->kind))) return m->text;
    qv__message_add(m, " -> ");
    qv__add_traced_entity(taker->world, m, e->target);
    return m->text;
}

static double in_seconds(const entry_maker *taker, uint64_t ticks) {
    return qv__to_seconds((nanos)((double)(int64_t)ticks * taker->nanoseconds_per_tick));
}

static qv_trace *append(const entry_maker *taker, qv_trace *t, uint64_t id) {
    const trace_record *e = qv__record(taker->recorder, id);
    label who = qv__callback_label(&taker->recorder->callbacks, e->callback);
    bool is_run = e->kind >= TRACED_OBSERVER;
    message name, source, entity, before, after;
    qv__message_clear(&name);
    qv__message_clear(&source);
    if (is_run || who.name) qv__add_name(&name, who);
    qv__message_add_place(&source, who.site);

    qv_trace_entry entry = {
        .id = id,
        .cause = e->cause,
        .tree = e->tree,
        .kind = kind_names[e->kind],
        .is_run = is_run,
        .is_dropped = e->is_dropped,
        .name = name.text,
        .source = source.text,
        .entity = e->entity,
        .entity_name = entity_text(taker, &entity, e),
        .type = qv__record_at(taker->world, e->type)->name,
        .before = e->kind == QV_DYING ? "" : value_text(taker, &before, e, 0),
        .after = value_text(taker, &after, e, 1),
        .start = in_seconds(taker, e->start - taker->recorder->first_tick),
        .duration = is_run ? in_seconds(taker, e->values[0]) : 0,
    };
    return qv__trace_append(t, &entry);
}

static bool find_deaths(const entry_maker *taker, uint64_t first) {
    for (uint64_t id = first; id < taker->recorder->next; id++) {
        trace_record *e = qv__record(taker->recorder, id);
        if (e->kind != QV_DYING || !qv__recorded_value(taker->recorder, e, 0)) continue;
        map_value *death = qv__map_ensure(&taker->recorder->deaths, qv__allocator(taker->world),
                                          (map_key){e->entity, 0});
        if (!death) return false;
        death->pointer = e;
    }
    return true;
}

qv_trace *qv_trace_take(qv_world *w, uint64_t after) {
    recorder *r = qv__recorder(w);
    if (!r || after >= r->next) return qv__trace_create(qv__allocator(w));
    entry_maker taker = {w, r, qv__nanoseconds_per_tick(r)};
    uint64_t first = after < qv__oldest_id(r) ? qv__oldest_id(r) : after + 1;
    qv_trace *t = find_deaths(&taker, first) ? qv__trace_create(qv__allocator(w)) : NULL;
    for (uint64_t id = first; t && id < r->next; id++) t = append(&taker, t, id);
    qv__map_free(&r->deaths, qv__allocator(w));
    return t;
}

qv_status qv_why_at_(qv_world *w, qv_entity e, const qv_type *type, FILE *out, const char *site) {
    if (!type || !out)
        return qv__report_at(w, site, QV_MISUSE, "qv_why: the type or the stream is NULL");
    qv_trace *all = qv_trace_take(w, 0);
    qv_trace *causes = all ? qv_trace_why(all, e, type->name) : NULL;
    qv_status status = !causes         ? QV_NO_MEMORY
                       : causes->count ? qv_trace_write(causes, QV_TRACE_TEXT, out)
                                       : QV_ABSENT;
    qv_trace_destroy(causes);
    qv_trace_destroy(all);
    if (status != QV_ABSENT) return status;

    message m = {0};
    qv__message_add(&m, "the trace has no write of %s on ", type->name);
    qv__add_entity(w, &m, e);
    fprintf(out, "%s%s\n", m.text, qv__recorder(w) ? "" : "; call qv_trace_start first");
    return status;
}

qv_status qv_why_value(qv_world *w, qv_entity e, const qv_type *type, FILE *out) {
    return qv_why_at_(w, e, type, out, NULL);
}
