/* An input as one of a journal's records, and back. Members that are zero are left out. */
#include <quiver/event.h>
#include <quiver/reflect.h>
#include <string.h>

#include "json/id_ranges.h"
#include "json/journal.h"
#include "json/library_types.h"

const char *const qv__input_names[] = {
    [QV_INPUT_TIME] = "check",    [QV_INPUT_TURN] = "turn",       [QV_INPUT_FRAME] = "frame",
    [QV_INPUT_SEND] = "send",     [QV_INPUT_POST] = "post",       [QV_INPUT_RESULT] = "result",
    [QV_INPUT_SET] = "set",       [QV_INPUT_EDIT] = "edit",       [QV_INPUT_EDITED] = "edited",
    [QV_INPUT_REMOVE] = "remove", [QV_INPUT_KEEP] = "keep",       [QV_INPUT_REENTER] = "reenter",
    [QV_INPUT_SPAWN] = "spawn",   [QV_INPUT_DESPAWN] = "despawn", [QV_INPUT_REORDER] = "reorder",
    [QV_INPUT_TIE] = "tie",       [QV_INPUT_UNTIE] = "untie",     [QV_INPUT_TIMER] = "timer",
    [QV_INPUT_CANCEL] = "cancel", [QV_INPUT_RESTART] = "restart", [QV_INPUT_PAUSE] = "pause",
    [QV_INPUT_RESUME] = "resume", [QV_INPUT_MACHINE] = "machine", [QV_INPUT_RESTORE] = "restore",
    [QV_INPUT_SCRIPT] = "script", [QV_INPUT_END] = "end",         [QV_INPUT_ADJUST] = "adjust",
    [QV_INPUT_CLOCK] = "clock",   [QV_INPUT_LINK] = "link",       [QV_INPUT_UNLINK] = "unlink",
    [QV_INPUT_TRIAL] = "trial",   [QV_INPUT_VERDICT] = "verdict", [QV_INPUT_UNDO] = "undo",
};

#define MEMBER_AS(key, kind, member)                                                               \
    { #key, kind, offsetof(step_record, member), sizeof((step_record *)0)->member, 0, NULL, NULL }
#define INPUT_FIELD(key, kind) MEMBER_AS(key, kind, input.key)

/* A record's plain members: first those that are not written with the input. */
enum { OUTER_FIELDS = 8 };
static const qv_type step_type = {
    .name = "step",
    .size = sizeof(step_record),
    QV_FIELDS(UINT64_FIELD(step_record, step), QV_FIELD(step_record, kind),
              MEMBER_AS(now, QV_KIND_INT, input.exact_now), QV_FIELD(step_record, sum),
              QV_FIELD(step_record, where), QV_FIELD(step_record, revision),
              UINT64_FIELD(step_record, run), QV_FIELD(step_record, optional),
              MEMBER_AS(until, QV_KIND_INT, input.exact_until), INPUT_FIELD(origin, QV_KIND_UINT),
              INPUT_FIELD(batched, QV_KIND_BOOL), INPUT_FIELD(settled, QV_KIND_BOOL),
              INPUT_FIELD(work, QV_KIND_UINT), INPUT_FIELD(entity, QV_KIND_ENTITY),
              INPUT_FIELD(next, QV_KIND_ENTITY), INPUT_FIELD(target, QV_KIND_ENTITY),
              INPUT_FIELD(quiet, QV_KIND_BOOL), INPUT_FIELD(ends, QV_KIND_BOOL),
              INPUT_FIELD(action, QV_KIND_UINT), INPUT_FIELD(after, QV_KIND_FLOAT),
              INPUT_FIELD(every, QV_KIND_FLOAT), INPUT_FIELD(crowd, QV_KIND_STRING),
              INPUT_FIELD(call, QV_KIND_STRING), INPUT_FIELD(state, QV_KIND_STRING),
              INPUT_FIELD(script, QV_KIND_UINT), INPUT_FIELD(captured, QV_KIND_BOOL),
              INPUT_FIELD(lead, QV_KIND_INT), INPUT_FIELD(lead_until, QV_KIND_INT),
              INPUT_FIELD(lossless, QV_KIND_BOOL), MEMBER_AS(clock, QV_KIND_UINT, input.clock.id),
              INPUT_FIELD(name, QV_KIND_STRING), INPUT_FIELD(scale, QV_KIND_FLOAT),
              INPUT_FIELD(paused, QV_KIND_BOOL),
              MEMBER_AS(field, QV_KIND_STRING, input.tween.field),
              MEMBER_AS(from, QV_KIND_FLOAT, input.tween.from),
              MEMBER_AS(goal, QV_KIND_FLOAT, input.tween.to),
              MEMBER_AS(ease, QV_KIND_UINT, input.tween.ease)),
};

static json_t *with_plain_members(encoder *e, json_t *record, const qv_input *in) {
    static const char zeros[sizeof(uint64_t)];
    const step_record s = {.input = *in};
    for (const qv_field *f = step_type.fields + OUTER_FIELDS; f->name; f++) {
        const char *at = (const char *)&s + f->offset;
        if (memcmp(at, zeros, f->size) != 0)
            record = qv__with_member(record, f->name, qv__encode_element(e, f, at, NULL));
    }
    return record;
}

static json_t *with_value(encoder *e, json_t *to, const char *key, qv_value value, bool has_data) {
    const qv_type *type = value.type;
    to = qv__with_member(to, key, json_string(type->name));
    if (!has_data || !type->size) return to;
    return qv__with_member(to, "value", qv__encode(e, type, value.data, MEMBER(NULL, type->name)));
}

static json_t *names_of(const qv_type *const *types) {
    json_t *names = json_array();
    while (*types) names = qv__with_element(names, json_string((*types++)->name));
    return names;
}

static json_t *encode_targets(const qv_input *in) {
    json_t *targets = json_array();
    for (size_t i = 0; i < in->target_count; i++)
        targets = qv__with_element(targets, qv__encode_uint(in->targets[i]));
    return targets;
}

static json_t *encode_components(encoder *e, const qv_value *v, const qv_type *const *skip) {
    json_t *items = json_array();
    for (; v->type; v++) {
        if (!v->type->transient && !qv__is_listed(skip, v->type))
            items = qv__with_element(items, with_value(e, json_object(), "type", *v, true));
    }
    return items;
}

/* A file is split at each zero byte, which a string cannot hold. */
static json_t *encode_source(encoder *e, const qv_source *source) {
    json_t *parts = qv__with_element(json_array(), qv__encode_text(e, source->name, NULL));
    for (size_t at = 0; parts && at <= source->size; at += strlen(source->text + at) + 1)
        parts = qv__with_element(parts, qv__encode_text(e, source->text + at, NULL));
    return parts;
}

static json_t *encode_sources(encoder *e, const qv_input *in) {
    json_t *items = json_array();
    for (size_t i = 0; i < in->source_count; i++)
        items = qv__with_element(items, encode_source(e, &in->sources[i]));
    return items;
}

static bool gives_component(const qv_input *in) {
    return in->kind == QV_INPUT_SET || in->kind == QV_INPUT_EDITED || in->kind == QV_INPUT_LINK ||
           in->action == QV_TIMER_SET;
}

json_t *qv__with_input(json_t *record, const qv_input *in, const qv_type *const *skip,
                       error_state *err) {
    encoder e = {.error = err};
    const qv_type *type = in->component.type;

    /* An edit can be refused only before it begins, and encoding zeros says what is wrong. */
    if (in->kind == QV_INPUT_EDIT && qv__is_opaque(type))
        json_decref(qv__encode(&e, type, NULL, MEMBER(NULL, type->name)));
    record = with_plain_members(&e, record, in);
    if (in->event.type) record = with_value(&e, record, "event", in->event, true);
    if (type) record = with_value(&e, record, "type", in->component, gives_component(in));
    if (in->kind == QV_INPUT_END) record = qv__with_member(record, "end", json_true());
    if (in->targets) record = qv__with_member(record, "to", encode_targets(in));
    if (in->aimed) record = qv__with_member(record, "aimed", names_of(in->aimed));
    if (in->keep) record = qv__with_member(record, "keep", names_of(in->keep));
    if (in->owner.kind) record = qv__with_member(record, "owner", qv__encode_owner(&e, &in->owner));
    if (in->components)
        record = qv__with_member(record, "components", encode_components(&e, in->components, skip));
    return in->sources ? qv__with_member(record, "sources", encode_sources(&e, in)) : record;
}

typedef struct step_decoder {
    qv_journal *journal;
    decoder *decoder;
    error_state *error;
    step_record *step;
} step_decoder;

/* The decoder keeps what the migration leaves. */
static bool migrate(const step_decoder *d, qv_migration *m) {
    const qv_journal_desc *desc = &d->journal->desc;
    if (!desc->migrate || d->journal->revision == desc->revision) return true;
    const char *name = m->type;
    m->revision = d->journal->revision;
    m->added = json_object();
    if (!m->added) return qv__fail_for_memory(d->error);
    json_incref(m->value);
    json_incref(m->patterns);
    if (!desc->migrate(m, desc->user)) {
        INVALID(d->error, MEMBER(NULL, name), "it cannot be migrated from revision %u",
                (unsigned)m->revision);
    }
    json_t *left[] = {m->value, m->patterns, m->added};
    for (size_t i = 0; i < COUNT_OF(left); i++) {
        if (left[i]) qv__decoder_hold(d->decoder, left[i]);
        json_decref(left[i]);
    }
    return !d->error->status;
}

/* Version 1 recorded a bridge's own mail, which meant nothing to a later bridge. */
static bool is_old_mail(const step_decoder *d, const char *name) {
    return d->journal->version == 1 && name && strcmp(name, "qv_nats_mail") == 0;
}

static const qv_type *find_type(const step_decoder *d, const char *name, const value_path *at) {
    const qv_type *type;
    if (qv__find_stored_type(d->journal->world, name, &type)) {
        qv__fail_for_memory(d->error);
    } else if (!type && !d->step->optional && !is_old_mail(d, name)) {
        INVALID(d->error, at, "this world has no type %.80s; register it", name);
    }
    return type;
}

/* Gives NULL too, with no failure, if a migration drops it. */
static const qv_type *migrate_type(const step_decoder *d, const json_t *name, qv_migration *m,
                                   const value_path *at) {
    m->entity = d->step->input.entity;
    m->type = json_string_value(name);
    if (!m->type) qv__expected(d->error, "a name", name, at);
    return m->type && migrate(d, m) && m->type ? find_type(d, m->type, at) : NULL;
}

static qv_value decode_data(const step_decoder *d, const qv_type *type, const json_t *json) {
    bool has_data = type && json;
    return (qv_value){
        type, has_data ? qv__decode(d->decoder, type, json, NULL, MEMBER(NULL, type->name)) : NULL};
}

/* Leaves what a migration adds in the object `added`, which is NULL for an event. */
static qv_value decode_value(const step_decoder *d, const json_t *name, json_t *value,
                             json_t *added, const char *key) {
    qv_migration m = {.value = value};
    const qv_type *type = migrate_type(d, name, &m, MEMBER(NULL, key));
    if (type && !added && type->role != QV_ROLE_EVENT)
        INVALID(d->error, NULL, "%s is no event", type->name);
    if (added && m.added && json_object_update(added, m.added) != 0) qv__fail_for_memory(d->error);
    return decode_data(d, type, m.value);
}

/* Gives a list of those in the array, which may be NULL, and then those in the object. */
static qv_value *decode_components(const step_decoder *d, const json_t *items, json_t *added) {
    size_t size = json_array_size(items), count = 0;
    qv_value *given = qv__decoder_block(d->decoder, size * sizeof *given);
    for (size_t i = 0; !d->error->status && i < size; i++) {
        const json_t *item = json_array_get(items, i);
        given[count] = decode_value(d, json_object_get(item, "type"),
                                    json_object_get(item, "value"), added, "components");
        count += given[count].type != NULL;
    }
    qv_value *all =
        qv__decoder_block(d->decoder, (count + json_object_size(added) + 1) * sizeof *all);
    if (d->error->status) return NULL;
    memcpy(all, given, count * sizeof *all);
    const char *name;
    json_t *value;
    json_object_foreach(added, name, value) all[count++] =
        decode_data(d, find_type(d, name, NULL), value);
    return all;
}

static void decode_targets(const step_decoder *d, const json_t *json) {
    qv_input *in = &d->step->input;
    const value_path *at = MEMBER(NULL, "to");
    if (!json_is_array(json)) qv__expected(d->error, "an array", json, at);
    in->target_count = json_array_size(json);
    qv_entity *targets = qv__decoder_block(d->decoder, in->target_count * sizeof *targets);
    in->targets = targets;
    for (size_t i = 0; !d->error->status && i < in->target_count; i++)
        qv__decode_id(d->decoder, json_array_get(json, i), &targets[i], ELEMENT(at, i));
}

/* A replay need not have the types that a restore kept, as it has no values of them. */
static const qv_type **decode_names(const step_decoder *d, const json_t *json, const char *key) {
    if (!json_is_array(json)) qv__expected(d->error, "an array", json, MEMBER(NULL, key));
    size_t size = json_array_size(json), count = 0;
    const qv_type **types = qv__decoder_block(d->decoder, (size + 1) * sizeof(const qv_type *));
    for (size_t i = 0; !d->error->status && i < size; i++) {
        const json_t *name = json_array_get(json, i);
        types[count] = d->step->input.kind == QV_INPUT_RESTORE
                           ? qv_find_type(d->journal->world, json_string_value(name))
                           : migrate_type(d, name, &(qv_migration){0}, MEMBER(NULL, key));
        count += types[count] != NULL;
    }
    return types;
}

static void decode_owner(const step_decoder *d, const json_t *json) {
    qv_owner *owner = &d->step->input.owner;
    const value_path *at = MEMBER(NULL, "owner");
    const json_t *name = json_object_get(json, "type");
    qv_migration m = {.patterns = json_object_get(json, "scope")};
    const json_t *target = json_object_get(json, "target");
    owner->kind = target       ? QV_OWNER_LINK
                  : m.patterns ? QV_OWNER_SCOPE
                  : name       ? QV_OWNER_COMPONENT
                               : QV_OWNER_ENTITY;
    if ((target && !qv__decode_id(d->decoder, target, &owner->target, at)) ||
        !qv__decode_id(d->decoder, json_object_get(json, "entity"), &owner->id, at) ||
        owner->kind == QV_OWNER_ENTITY)
        return;
    owner->type = migrate_type(d, name, &m, at);
    d->step->is_dropped |= !owner->type;
    if (owner->type && owner->kind == QV_OWNER_SCOPE)
        owner->patterns = qv__decode_patterns(d->decoder, owner->type, m.patterns, at);
}

static const char *decode_text(const step_decoder *d, const json_t *json) {
    static const qv_field string = {.kind = QV_KIND_STRING, .size = sizeof(char *)};
    const char *text = NULL;
    const value_path *at = MEMBER(NULL, "sources");
    if (json) qv__decode_element(d->decoder, &string, json, (void *)&text, at);
    if (!text) qv__expected(d->error, "text", json, at);
    return text ? text : "";
}

static qv_source decode_source(const step_decoder *d, const json_t *parts) {
    text_buffer whole = {0};
    for (size_t i = 1; i == 1 || i < json_array_size(parts); i++) {
        const char *part = decode_text(d, json_array_get(parts, i));
        qv__buffer_add(&whole, part, strlen(part) + 1);
    }
    char *text = whole.failed ? NULL : qv__decoder_block(d->decoder, whole.length);
    if (!text) qv__fail_for_memory(d->error);
    qv_source source = {decode_text(d, json_array_get(parts, 0)),
                        text ? memcpy(text, whole.bytes, whole.length) : NULL, whole.length - 1};
    qv__buffer_clear(&whole, 0);
    return source;
}

static void decode_sources(const step_decoder *d, const json_t *items) {
    qv_input *in = &d->step->input;
    in->source_count = json_array_size(items);
    qv_source *sources = qv__decoder_block(d->decoder, in->source_count * sizeof *sources);
    in->sources = sources;
    for (size_t i = 0; !d->error->status && i < in->source_count; i++)
        sources[i] = decode_source(d, json_array_get(items, i));
}

static bool needs_event(const qv_input *in) {
    return in->kind >= QV_INPUT_SEND && in->kind <= QV_INPUT_RESULT;
}

static void decode_values(const step_decoder *d, const json_t *event, const json_t *type,
                          json_t *value, const json_t *components) {
    step_record *s = d->step;
    qv_input *in = &s->input;
    json_t *added = json_object();
    if (!added) qv__fail_for_memory(d->error);
    if (event || needs_event(in)) {
        in->event = decode_value(d, event, value, NULL, "event");
        s->is_dropped |= !in->event.type;
    } else if (type) {
        in->component = decode_value(d, type, value, added, "type");
        s->is_dropped |= !in->component.type;
    }
    bool may_lose;
    if (in->kind == QV_INPUT_TIMER && in->action == QV_TIMER_TWEEN && in->component.type &&
        !qv__rename_tween(d->decoder, in->component.type, &in->tween, &may_lose))
        s->is_dropped |= may_lose;
    if (components) in->components = decode_components(d, components, added);
    if (in->kind == QV_INPUT_SET || in->kind == QV_INPUT_EDITED)
        s->added = decode_components(d, NULL, added);
    json_decref(added);
}

bool qv__decode_step(qv_journal *j, decoder *from, json_t *record, step_record *s) {
    enum { EVENT, TYPE, VALUE, COMPONENTS, TO, AIMED, KEEP, OWNER, SOURCES, END, KEYS };
    static const char *const keys[KEYS] = {"event", "type", "value", "components", "to",
                                           "aimed", "keep", "owner", "sources",    "end"};
    const step_decoder d = {j, from, from->error, s};
    json_t *members[KEYS];
    for (size_t i = 0; i < KEYS; i++) members[i] = qv__take_member(from, record, keys[i]);
    *s = (step_record){.note = members[VALUE]};
    if (!qv__decode_struct(from, &step_type, record, s, NULL)) return false;
    if (!s->kind) return qv__expected(d.error, "a name", NULL, MEMBER(NULL, "kind"));

    qv_input *in = &s->input;
    in->now = qv__to_seconds(in->exact_now);
    in->until = qv__to_seconds(in->exact_until);
    if (strcmp(s->kind, "note") == 0 || strcmp(s->kind, "upgrade") == 0) return true;
    while (strcmp(s->kind, qv__input_names[in->kind]) != 0) {
        if (in->kind++ == QV_INPUT_END)
            return INVALID(d.error, NULL, "\"%.40s\" is no kind of step", s->kind);
    }
    decode_values(&d, members[EVENT], members[TYPE], members[VALUE], members[COMPONENTS]);
    if (members[TO]) decode_targets(&d, members[TO]);
    if (members[AIMED]) in->aimed = decode_names(&d, members[AIMED], keys[AIMED]);
    if (members[KEEP]) in->keep = decode_names(&d, members[KEEP], keys[KEEP]);
    if (members[OWNER]) decode_owner(&d, members[OWNER]);
    if (members[SOURCES]) decode_sources(&d, members[SOURCES]);
    return !d.error->status;
}
