/* Writes a snapshot. Jansson writes each value, and this file the brackets and ids between them, so
 * no tree of the whole world is built. stream_reader.h says what that would cost. */
#include <inttypes.h>
#include <quiver/query.h>
#include <quiver/reflect.h>

#include "base/file.h"
#include "json/id_ranges.h"
#include "json/snapshot.h"

enum { IDS_IN_A_LINE = 16, BLOCK_SIZE = 16 << 10 };

static const char *const sections[] = {
    [QV_FACT_ENTITY] = "entities",    [QV_FACT_SPARE] = "spares",
    [QV_FACT_TYPE] = "components",    [QV_FACT_PLACE] = "order",
    [QV_FACT_TIE] = "ties",           [QV_FACT_MEMBER] = "members",
    [QV_FACT_TICK] = "schedule",      [QV_FACT_PAGE] = "pages",
    [QV_FACT_EXTRA] = "extras",       [QV_FACT_SUCCESSOR] = "successors",
    [QV_FACT_OTHER_CLOCK] = "clocks", [QV_FACT_LINK] = "links",
};

const char *const qv__action_keys[] = {"event", "set", "remove", "despawn", "tween"};

typedef struct snapshot_writer {
    encoder encoder;
    FILE *file;           /* or NULL, to keep all of the text */
    text_buffer text;     /* that the file has yet to be given */
    qv_fact_kind section; /* QV_FACT_CLOCK before the first */
    size_t count;         /* in the section */
    size_t rows;          /* of the type */
    json_t *mod_types;    /* those met so far, by name; NULL for none */
    bool describes_all;   /* types, and not only mods' */
    id_range spares;      /* that have yet to be written */
} snapshot_writer;

bool qv__write_checked(error_state *err, text_buffer *to, json_t *json) {
    size_t start = to->length;
    qv__write_json(to, json);
    if (to->failed) qv__fail_for_memory(err);
    if (to->length - start > LARGEST_VALUE)
        qv__fail(err, QV_FULL, NULL, "one value is past the limit of 64 MiB");
    if (err->status) to->length = start;
    to->failed = false;
    return !err->status;
}

static void put(snapshot_writer *out, const char *text) { qv__buffer_put(&out->text, text); }

static void put_number(snapshot_writer *out, const char *before, uint64_t number) {
    put(out, before);
    qv__buffer_number(&out->text, number);
}

static void write_json(snapshot_writer *out, json_t *json) {
    qv__write_checked(out->encoder.error, &out->text, json);
}

/* Hands the text to the file, if there is at least so much of it. */
static bool flush_text(snapshot_writer *out, size_t least) {
    error_state *err = out->encoder.error;
    if (out->text.failed) qv__fail_for_memory(err);
    if (err->status || !out->file || out->text.length < least) return !err->status;
    fwrite(out->text.bytes, 1, out->text.length, out->file);
    out->text.length = 0;
    return !ferror(out->file) || qv__fail_for_errno(err, "write it");
}

static void end_section(snapshot_writer *out) {
    if (out->section == QV_FACT_TYPE) put(out, "]}");
    if (out->section != QV_FACT_CLOCK) put(out, "\n]");
}

static void begin_item(snapshot_writer *out, qv_fact_kind section) {
    if (section != out->section) {
        end_section(out);
        put(out, ",\n\"");
        put(out, sections[section]);
        put(out, "\":[");
        out->section = section;
        out->count = 0;
    } else {
        put(out, section == QV_FACT_TYPE ? "]}," : ",");
    }
    if (section > QV_FACT_SPARE || out->count % IDS_IN_A_LINE == 0) put(out, "\n ");
    out->count++;
}

static void flush_spares(snapshot_writer *out) {
    if (out->spares.count == 0) return;
    begin_item(out, QV_FACT_SPARE);
    qv__write_range(&out->text, &out->spares);
    out->spares = (id_range){0};
}

static void write_page(snapshot_writer *out, const qv_page *page) {
    json_t *types = json_array();
    for (const qv_type *const *type = page->types; type && *type; type++)
        types = qv__with_element(types, json_string((*type)->name));
    put_number(out, "{\"number\":", page->number);
    put(out, ",\"types\":");
    write_json(out, types);

    size_t length = QV_PAGE_ROWS;
    while (length > 0 && !page->entities[length - 1]) length--;
    if (page->takes_new) put(out, ",\"takes_new\":true");
    put(out, ",\"rows\":[");
    for (size_t i = 0; i < length;) {
        id_range range = {0};
        if (i > 0) put(out, ",");
        while (i < length && qv__range_extend(&range, page->entities[i])) i++;
        qv__write_range(&out->text, &range);
    }
    const char *separator = "],\"unsorted\":[";
    for (size_t i = 0; i < length; i++) {
        if (!page->unsorted[i]) continue;
        put_number(out, separator, i);
        separator = ",";
    }
    put(out, "]}");
}

static json_t *encode_value(encoder *e, qv_value value) {
    return qv__encode(e, value.type, value.data, MEMBER(NULL, value.type->name));
}

static json_t *encode_member(encoder *e, const qv_fact *f) {
    if (!f->crowd) {
        qv__fail(e->error, QV_MISUSE, NULL, "its crowd needs a .name of its own to be saved");
        return NULL;
    }
    const value_path *at = MEMBER(NULL, f->crowd);
    json_t *json =
        json_pack("{s:o,s:o,s:o,s:o}", "entity", qv__encode_uint(f->entity), "crowd",
                  qv__encode_text(e, f->crowd, at), "state", qv__encode_text(e, f->state, at),
                  "time", qv__encode_int(f->exact_time));
    if (f->jump) json = qv__with_member(json, "jump", qv__encode_text(e, f->jump, at));
    return f->paused ? qv__with_member(json, "paused", json_true()) : json;
}

/* These add a member unless it is NULL or zero. */
static json_t *with_text(encoder *e, json_t *json, const char *key, const char *text) {
    return text ? qv__with_member(json, key, qv__encode_text(e, text, MEMBER(NULL, key))) : json;
}

static json_t *with_number(json_t *json, const char *key, uint64_t number) {
    return number ? qv__with_member(json, key, qv__encode_uint(number)) : json;
}

static json_t *with_value(encoder *e, json_t *json, const char *type_key, qv_value value) {
    if (value.type) json = with_text(e, json, type_key, value.type->name);
    return value.type && value.data ? qv__with_member(json, "value", encode_value(e, value)) : json;
}

/* For a detail or an extra. */
static json_t *encode_keyed(encoder *e, const qv_fact *f) {
    json_t *json = with_text(e, json_object(), "key", f->key);
    json = with_text(e, with_number(json, "entity", f->entity), "crowd", f->crowd);
    json = with_number(with_text(e, json, "state", f->state), "number", f->number);
    if (f->exact_time) json = qv__with_member(json, "time", qv__encode_int(f->exact_time));
    return with_value(e, json, "type", f->value);
}

static json_t *with_clock(json_t *json, const qv_fact *f) {
    json = with_number(with_number(json, "every", (uint64_t)f->exact_every), "clock", f->clock.id);
    return f->paused ? qv__with_member(json, "paused", json_true()) : json;
}

static json_t *with_tween(encoder *e, json_t *json, const qv_tween_path *path) {
    json = qv__with_member(with_text(e, json, "field", path->field), "from",
                           qv__encode_real(path->from));
    return with_number(qv__with_member(json, "to", qv__encode_real(path->to)), "ease", path->ease);
}

static json_t *encode_main_clock(const qv_fact *f) {
    json_t *json =
        json_pack("{s:o,s:b}", "time", qv__encode_int(f->exact_time), "paused", f->paused);
    json = with_number(json, "number", f->number);
    return f->lead ? qv__with_member(json, "lead", qv__encode_int(f->lead)) : json;
}

static json_t *encode_other_clock(encoder *e, const qv_fact *f) {
    json_t *json = with_clock(with_text(e, json_object(), "name", f->key), f);
    json = with_number(with_number(json, "follows", f->number), "time", (uint64_t)f->exact_time);
    json = qv__with_member(json, "scale", qv__encode_real(f->rate));
    return f->owner.kind ? qv__with_member(json, "owner", qv__encode_owner(e, &f->owner)) : json;
}

static json_t *encode_timer(encoder *e, const qv_fact *f) {
    json_t *json = f->action == QV_TIMER_DESPAWN
                       ? json_pack("{s:b}", qv__action_keys[f->action], true)
                       : with_value(e, json_object(), qv__action_keys[f->action], f->value);
    json = qv__with_member(json, "entity", qv__encode_uint(f->entity));
    json =
        with_text(e, qv__with_member(json, "time", qv__encode_int(f->exact_time)), "key", f->key);
    json = with_clock(json, f);
    if (f->action == QV_TIMER_TWEEN) json = with_tween(e, json, &f->tween);
    bool is_default = f->owner.kind == QV_OWNER_NONE ||
                      (f->owner.kind == QV_OWNER_ENTITY && f->owner.id == f->entity);
    return is_default ? json : qv__with_member(json, "owner", qv__encode_owner(e, &f->owner));
}

static json_t *encode_fact(encoder *e, const qv_fact *f) {
    switch (f->kind) {
    case QV_FACT_CLOCK: return encode_main_clock(f);
    case QV_FACT_OTHER_CLOCK: return encode_other_clock(e, f);
    case QV_FACT_TYPE: return json_string(f->value.type->name);
    case QV_FACT_RUN: return json_sprintf("%" PRIu64, f->number);
    case QV_FACT_VALUE: return encode_value(e, f->value);
    case QV_FACT_PLACE: return json_pack("[o,s]", qv__encode_uint(f->entity), f->value.type->name);
    case QV_FACT_LINK:
        return json_pack("[o,s,o,o]", qv__encode_uint(f->entity), f->value.type->name,
                         qv__encode_uint(f->target), encode_value(e, f->value));
    case QV_FACT_TIE:
        return json_pack("{s:o,s:o}", "entity", qv__encode_uint(f->entity), "owner",
                         qv__encode_owner(e, &f->owner));
    case QV_FACT_MEMBER: return encode_member(e, f);
    case QV_FACT_DETAIL:
    case QV_FACT_EXTRA: return encode_keyed(e, f);
    case QV_FACT_TICK:
        if (f->key)
            return qv__with_member(with_clock(encode_keyed(e, f), f), "rate", json_integer(0));
        return with_clock(json_pack("{s:o,s:o,s:o,s:o}", "rate", qv__encode_real(f->rate), "time",
                                    qv__encode_int(f->exact_time), "number",
                                    qv__encode_uint(f->number), "dropped",
                                    qv__encode_uint(f->dropped)),
                          f);
    default: return encode_timer(e, f);
    }
}

bool qv__write_fact(error_state *err, text_buffer *to, const qv_fact *f) {
    encoder e = {.error = err};
    return qv__write_checked(err, to,
                             f->kind == QV_FACT_TYPE ? qv__encode_mod_type(&e, f->value.type)
                                                     : encode_fact(&e, f));
}

static void write_encoded(snapshot_writer *out, const qv_fact *f) {
    write_json(out, encode_fact(&out->encoder, f));
}

static void note_type(snapshot_writer *out, const qv_type *type) {
    bool is_wanted =
        type && (type->mod_ || (out->describes_all && strncmp(type->name, "qv_", 3) != 0));
    if (!is_wanted || qv__is_opaque(type) || json_object_get(out->mod_types, type->name)) return;
    if (!out->mod_types) out->mod_types = json_object();
    json_t *json = qv__encode_mod_type(&out->encoder, type);
    if (json_object_set_new_nocheck(out->mod_types, type->name, json) != 0)
        qv__fail_for_memory(out->encoder.error);
}

static void write_mod_types(snapshot_writer *out) {
    const char *name, *separator = ",\n\"types\":[\n ";
    json_t *type;
    json_object_foreach(out->mod_types, name, type) {
        put(out, separator);
        write_json(out, json_incref(type));
        separator = ",\n ";
    }
    if (out->mod_types) put(out, "\n]");
}

static qv_status write_fact(const qv_fact *f, void *user) {
    snapshot_writer *out = user;
    error_state *err = out->encoder.error;
    err->entity = f->entity;
    if (f->kind == QV_FACT_SPARE && qv__range_extend(&out->spares, f->entity)) return err->status;
    flush_spares(out);
    if (f->kind != QV_FACT_VALUE) note_type(out, f->value.type);
    switch (f->kind) {
    case QV_FACT_CLOCK:
        put(out, ",\n\"clock\":");
        write_encoded(out, f);
        break;
    case QV_FACT_SPARE: qv__range_extend(&out->spares, f->entity); break;
    case QV_FACT_PAGE:
        begin_item(out, f->kind);
        write_page(out, f->page);
        break;
    case QV_FACT_RUN:
        end_section(out);
        out->section = QV_FACT_CLOCK;
        put(out, ",\n\"run\":");
        write_encoded(out, f);
        break;
    case QV_FACT_SUCCESSOR:
    case QV_FACT_ENTITY:
        begin_item(out, f->kind);
        put_number(out, "", f->entity);
        break;
    case QV_FACT_TYPE:
        begin_item(out, f->kind);
        put(out, "{\"type\":");
        write_encoded(out, f);
        put(out, ",\"values\":[");
        out->rows = 0;
        break;
    case QV_FACT_VALUE:
        put_number(out, out->rows++ ? ",\n  [" : "\n  [", f->entity);
        put(out, ",");
        write_encoded(out, f);
        put(out, "]");
        break;
    default:
        begin_item(out, f->kind == QV_FACT_TIMER    ? QV_FACT_TICK
                        : f->kind == QV_FACT_DETAIL ? QV_FACT_MEMBER
                                                    : f->kind);
        write_encoded(out, f);
    }
    err->entity = QV_NONE;
    flush_text(out, BLOCK_SIZE);
    return err->status;
}

static snapshot_writer begin(FILE *file, uint32_t revision, error_state *err) {
    snapshot_writer out = {.encoder.error = err, .file = file};
    put_number(&out, "{\"format\":\"" SNAPSHOT_FORMAT "\",\"version\":", QV_SNAPSHOT_VERSION);
    put_number(&out, ",\"revision\":", revision);
    return out;
}

/* Without a file, the text is left for the caller to take. */
static bool end(snapshot_writer *out, qv_status status) {
    error_state *err = out->encoder.error;
    if (status) {
        qv__fail(err, status, NULL, "it cannot be saved: %s", qv_status_message(status));
    } else {
        flush_spares(out);
        end_section(out);
        write_mod_types(out);
    }
    json_decref(out->mod_types);
    put(out, "}\n");
    if (flush_text(out, 1) &&
        (out->file ? qv__stream_offset(out->file) : (int64_t)out->text.length) >= LARGEST_FILE)
        qv__fail(err, QV_FULL, NULL, "it is past the limit of 16 GiB");
    if (out->file || err->status) qv__buffer_clear(&out->text, 0);
    return !err->status;
}

bool qv__check_saveable(qv_world *w, const qv_save_desc *desc, error_state *err) {
    for (const qv_type *type = NULL; (type = qv_next_type(w, type));) {
        if (!qv_count_all_values(w, type) || type->transient || qv__is_listed(desc->skip, type))
            continue;
        if (qv_find_type(w, type->name) == type) continue;
        return qv__fail(err, QV_MISUSE, NULL, "two types are named %s; rename one", type->name);
    }
    qv_fault fault;
    qv_status status = desc->partial
                           ? QV_OK
                           : qv_can_save(w, desc->top ? desc->top : QV_WORLD, desc->skip, &fault);
    return !status || qv__fail(err, status, NULL, "it cannot be saved: %s", fault.text);
}

static bool write_world(qv_world *w, const qv_save_desc *desc, snapshot_writer *out) {
    return end(out, qv_describe(w, desc->top ? desc->top : QV_WORLD, desc->skip, write_fact, out));
}

bool qv__write_world(qv_world *w, const qv_save_desc *desc, FILE *file, error_state *err) {
    if (!qv__check_saveable(w, desc, err)) return false;
    snapshot_writer out = begin(file, desc->revision, err);
    return write_world(w, desc, &out);
}

char *qv__write_world_text(qv_world *w, const qv_save_desc *desc, bool describes_all,
                           error_state *err) {
    if (!qv__check_saveable(w, desc, err)) return NULL;
    snapshot_writer out = begin(NULL, desc->revision, err);
    out.describes_all = describes_all;
    if (!write_world(w, desc, &out)) return NULL;
    char *text = qv__buffer_take(&out.text);
    if (!text) qv__fail_for_memory(err);
    return text;
}

bool qv__write_image(const qv_image *image, uint32_t revision, FILE *file, error_state *err) {
    snapshot_writer out = begin(file, revision, err);
    return end(&out, qv__image_describe(image, write_fact, &out));
}
