/* Reads a snapshot into an image. The sections are found first, so they may come in any order. */
#include <inttypes.h>
#include <quiver/crowd.h>
#include <quiver/entity.h>
#include <quiver/reflect.h>
#include <string.h>

#include "base/fields.h"
#include "internal_storage.h"
#include "json/decode_stream.h"
#include "json/id_ranges.h"
#include "json/library_types.h"
#include "json/parse.h"
#include "json/snapshot.h"

enum { MOST_REPORTS = 1000 };

/* Enough for a value of any size that a world allows by default, as types may have shrunk. */
enum { PARTS_OF_ANY_VALUE = 1 << 18 };

struct snapshot_loader {
    decoder decoder;
    qv_world *world;
    const qv_load_desc *desc;
    stream_reader *reader; /* NULL if it comes in pieces */
    error_state *error;
    qv_image *image;
    uint32_t revision;
    json_t *reported;    /* an object whose keys are the paths of unknown data */
    json_t *dropped;     /* NULL, or one whose keys are mods' types that `.drop` takes out */
    const qv_type *type; /* the last that was looked for */
    json_t *layouts;     /* NULL, or the items of "types" that are no mod's, by name */
    nanos shift;         /* of the piece */
};

/* "Hero.bag.weight" names "Hero.bag[2].weight". */
static bool names_path(const char *name, const char *path) {
    while (*name || *path) {
        if (*path == '[' && *name != '[' && strchr(path, ']')) {
            path = strchr(path, ']') + 1;
        } else if (*name++ != *path++) {
            return false;
        }
    }
    return true;
}

static void tell_of_unknown(snapshot_loader *l, const char *path) {
    size_t count = json_object_size(l->reported);
    if (count > MOST_REPORTS || json_object_get(l->reported, path)) return;
    if (count == MOST_REPORTS) path = "(and more)";
    if (json_object_set_new_nocheck(l->reported, path, json_null()) != 0) {
        qv__fail_for_memory(l->error);
    } else {
        l->desc->unknown(path, l->desc->user);
    }
}

static bool is_dropped(const snapshot_loader *l, const char *path) {
    for (const char *const *name = l->desc->drop; path && name && *name; name++) {
        if (names_path(*name, path)) return true;
    }
    return false;
}

/* Whether it is a type of a mod that is being dropped, or is within one of its crowds. */
static bool is_of_dropped_mod(const snapshot_loader *l, const char *path) {
    if (!l->dropped) return false;
    const char *mod = strncmp(path, "members.", strlen("members.")) ? NULL : strchr(path, '.') + 1;
    char tag[sizeof MOD_PREFIX + LONGEST_MOD_NAME];
    if (mod) snprintf(tag, sizeof tag, MOD_PREFIX "%.*s", (int)strcspn(mod, "."), mod);
    return json_object_get(l->dropped, mod ? tag : path);
}

static void on_unknown(const char *path, void *user) {
    snapshot_loader *l = user;
    if (is_dropped(l, path) || is_of_dropped_mod(l, path)) return;
    if (l->desc->unknown && !l->desc->strict) {
        tell_of_unknown(l, path);
        return;
    }
    INVALID(l->error, NULL,
            "%s: this program has no place for it; declare or register it before the load, or "
            "drop it by name",
            path);
}

static bool report_unknown_key(const char *key, void *user) {
    return qv__decode_unknown(&((snapshot_loader *)user)->decoder, MEMBER(NULL, key));
}

static nanos shifted(nanos time, nanos shift) {
    if (time == NANOS_NEVER || (shift > 0 && time > NANOS_NEVER - shift)) return NANOS_NEVER;
    return (shift < 0 && time < 0) || time + shift < 0 ? 0 : time + shift;
}

static bool add(snapshot_loader *l, const qv_fact *fact) {
    qv_fact moved;
    if (l->shift &&
        (fact->kind == QV_FACT_TIMER || fact->kind == QV_FACT_TICK || qv__is_age(fact))) {
        moved = *fact;
        moved.exact_time = shifted(fact->exact_time, l->shift);
        moved.time = qv__to_seconds(moved.exact_time);
        fact = &moved;
    }
    qv_fault fault;
    qv_status status = qv_image_add(l->image, fact, &fault);
    return !status || qv__fail(l->error, status, NULL, "%s", fault.text);
}

static size_t most_parts(qv_world *w);

/* The world holds the values of a type that the file describes, until a script declares that. */
static const qv_type *hold_described(snapshot_loader *l, const char *name) {
    const json_t *layout = json_object_get(l->layouts, name);
    if (!layout || is_dropped(l, name)) return NULL;
    qv__load_mod_type(&l->decoder, l->world, layout, MEMBER(MEMBER(NULL, "types"), name));
    if (l->error->status) return NULL;
    if (l->reader) l->reader->most_parts = most_parts(l->world);
    qv__report_at(l->world, NULL, QV_INVALID,
                  "%.200s: this program has no %.100s, so its data is kept as it is; declare or "
                  "register it first, or drop it by name",
                  l->error->file ? l->error->file : "a save", name);
    return qv_find_type(l->world, name);
}

/* NULL for a type that is skipped, transient, derived or unknown. */
static const qv_type *find_type(snapshot_loader *l, const char *name, bool has_data) {
    if (!name || json_object_get(l->dropped, name)) return NULL;
    bool is_new = !l->type || strcmp(l->type->name, name) != 0;
    if (is_new && qv__find_stored_type(l->world, name, &l->type)) {
        qv__fail_for_memory(l->error);
        return NULL;
    }
    if (!l->type && has_data) l->type = hold_described(l, name);
    if (!l->type && has_data) qv__decode_unknown(&l->decoder, MEMBER(NULL, name));
    bool is_unsaved = !l->type || l->type->transient || qv_is_derived(l->world, l->type);
    return is_unsaved || qv__is_listed(l->desc->skip, l->type) ? NULL : l->type;
}

static bool migrates(const snapshot_loader *l) {
    return l->desc->migrate && l->revision != l->desc->revision;
}

/* The migration holds references, which end_migration releases. */
static bool migrate(snapshot_loader *l, qv_migration *m) {
    json_incref(m->value);
    json_incref(m->patterns);
    if (!migrates(l)) return true;
    const char *name = m->type;
    m->revision = l->revision;
    m->added = json_object();
    if (!m->added) return qv__fail_for_memory(l->error);
    return l->desc->migrate(m, l->desc->user) ||
           INVALID(l->error, MEMBER(NULL, name), "it cannot be migrated from revision %" PRIu32,
                   l->revision);
}

static void end_migration(const qv_migration *m) {
    json_decref(m->value);
    json_decref(m->patterns);
    json_decref(m->added);
}

/* For a type that is only named. NULL if it is dropped. */
static const qv_type *find_renamed(snapshot_loader *l, const char *name, qv_entity e,
                                   bool has_data) {
    qv_migration m = {.entity = e, .type = name};
    const qv_type *type = migrate(l, &m) ? find_type(l, m.type, has_data) : NULL;
    end_migration(&m);
    return type;
}

static bool decode_value(snapshot_loader *l, const char *name, const json_t *json,
                         qv_value *value) {
    value->type = find_type(l, name, true);
    if (!value->type) return false;
    value->data = qv__decode(&l->decoder, value->type, json, NULL, MEMBER(NULL, name));
    return value->data != NULL;
}

static bool decode_pair(snapshot_loader *l, const json_t *json, qv_entity *e,
                        const value_path *at) {
    if (json_array_size(json) != 2) return qv__expected(l->error, "[entity, value]", json, at);
    return qv__decode_id(&l->decoder, json_array_get(json, 0), e, ELEMENT(at, 0));
}

/* One item of a section. */
typedef void item_fn(snapshot_loader *l, json_t *json, const value_path *at);

static void load_items(snapshot_loader *l, item_fn *load, const value_path *at) {
    for (array_cursor items = {.at = at}; qv__next_element(l->reader, &items);) {
        json_t *json = qv__read_value(l->reader);
        if (json) load(l, json, ELEMENT(at, items.count - 1));
        json_decref(json);
        qv__decoder_reset(&l->decoder);
    }
}

/* A mod is dropped by its tag's name. */
static void load_mod_type(snapshot_loader *l, json_t *json, const value_path *at) {
    const char *name = json_string_value(json_object_get(json, "name"));
    const char *mod = json_string_value(json_object_get(json, "mod"));
    if (name && !json_object_get(json, "mod")) {
        if (!l->layouts) l->layouts = json_object();
        if (json_object_set_nocheck(l->layouts, name, json) != 0) qv__fail_for_memory(l->error);
        return;
    }
    char tag[sizeof MOD_PREFIX + LONGEST_MOD_NAME];
    snprintf(tag, sizeof tag, MOD_PREFIX "%s", mod ? mod : "");
    if (!name || !(is_dropped(l, name) || is_dropped(l, tag))) {
        qv__load_mod_type(&l->decoder, l->world, json, at);
        return;
    }
    if (!l->dropped) l->dropped = json_object();
    if (json_object_set_new_nocheck(l->dropped, name, json_null()) != 0)
        qv__fail_for_memory(l->error);
}

static void load_entity(snapshot_loader *l, json_t *json, const value_path *at) {
    qv_fact fact = {.kind = QV_FACT_ENTITY};
    if (qv__decode_id(&l->decoder, json, &fact.entity, at)) add(l, &fact);
}

static void load_successor(snapshot_loader *l, json_t *json, const value_path *at) {
    qv_fact fact = {.kind = QV_FACT_SUCCESSOR};
    if (qv__decode_id(&l->decoder, json, &fact.entity, at)) add(l, &fact);
}

static void load_run(snapshot_loader *l, json_t *json, const value_path *at) {
    static const qv_field name = {.kind = QV_KIND_UINT, .size = sizeof(uint64_t)};
    qv_fact fact = {.kind = QV_FACT_RUN};
    if (qv__decode_element(&l->decoder, &name, json, &fact.number, at)) add(l, &fact);
}

static void load_spare(snapshot_loader *l, json_t *json, const value_path *at) {
    id_range range;
    bool loaded = qv__decode_range(&l->decoder, json, &range, at);
    for (size_t i = 0; loaded && i < range.count; i++)
        loaded = add(l, &(qv_fact){QV_FACT_SPARE, .entity = qv__range_at(&range, i)});
}

static void load_value(snapshot_loader *l, json_t *json, const value_path *at) {
    qv_fact fact = {.kind = QV_FACT_VALUE};
    if (!decode_pair(l, json, &fact.entity, at)) return;
    l->error->entity = fact.entity;
    qv_migration m = {
        .entity = fact.entity, .type = at->outer->name, .value = json_array_get(json, 1)};
    if (migrate(l, &m) && decode_value(l, m.type, m.value, &fact.value)) add(l, &fact);
    const char *name;
    json_t *value;
    json_object_foreach(m.added, name, value) {
        if (decode_value(l, name, value, &fact.value)) add(l, &fact);
    }
    end_migration(&m);
}

static void load_large_value(snapshot_loader *l, const qv_type *type, const value_path *at) {
    stream_reader *r = l->reader;
    qv_fact fact = {QV_FACT_VALUE, .value.type = type};
    array_cursor pair = {.at = at};
    json_t *id = qv__next_element(r, &pair) ? qv__read_value(r) : NULL;
    if (id && qv__decode_id(&l->decoder, id, &fact.entity, at) && qv__next_element(r, &pair)) {
        l->error->entity = fact.entity;
        fact.value.data = qv__decode_stream(&l->decoder, r, type, at->outer);
    }
    json_decref(id);
    if (!fact.value.data || qv__next_element(r, &pair))
        INVALID(l->error, at, "expected [entity, value]");
    if (!l->error->status) add(l, &fact);
    qv__decoder_reset(&l->decoder);
}

/* A migration needs each value as a tree, and so do the rules of a type that can change. */
static void load_values(snapshot_loader *l, const qv_type *type, const value_path *at) {
    if (!type || type->size < LARGE_TYPE || migrates(l) || type->version_ || type->mod_) {
        load_items(l, load_value, at);
        return;
    }
    for (array_cursor items = {.at = at}; qv__next_element(l->reader, &items);)
        load_large_value(l, type, ELEMENT(at, items.count - 1));
}

static const qv_type *place_type(snapshot_loader *l, const char *name) {
    const qv_type *type = find_renamed(l, name, QV_NONE, false);
    if (type && !qv__is_opaque(type)) add(l, &(qv_fact){QV_FACT_TYPE, .value.type = type});
    return type;
}

static void load_column(snapshot_loader *l, const value_path *at) {
    static const char *const keys[] = {"type", "values", NULL};
    stream_reader *r = l->reader;
    file_position positions[2] = {0};
    if (!qv__index_object(r, keys, positions, report_unknown_key, l)) return;
    file_position end = r->at;
    json_t *json = qv__read_at(r, positions[0]);
    const char *name = json_string_value(json);
    if (!name) qv__expected(l->error, "a name", json, MEMBER(at, "type"));
    if (!positions[1].line) qv__expected(l->error, "an array", NULL, MEMBER(at, "values"));
    if (name && qv__reader_seek(r, positions[1]))
        load_values(l, place_type(l, name), MEMBER(NULL, name));
    json_decref(json);
    qv__reader_seek(r, end);
}

static void load_place(snapshot_loader *l, json_t *json, const value_path *at) {
    qv_fact fact = {.kind = QV_FACT_PLACE};
    if (!decode_pair(l, json, &fact.entity, at)) return;
    const json_t *name = json_array_get(json, 1);
    if (!json_is_string(name)) {
        qv__expected(l->error, "a name", name, ELEMENT(at, 1));
        return;
    }
    fact.value.type = find_renamed(l, json_string_value(name), fact.entity, false);
    if (fact.value.type) add(l, &fact);
}

/* The other sections hold objects whose plain members are those of a qv_fact. A field list for each
 * lets the ordinary decoder read them. */
#define TIME_FIELD(name)                                                                           \
    { #name, QV_KIND_INT, offsetof(qv_fact, exact_##name), sizeof(nanos), 0, NULL, NULL }
#define FACT_FIELD(key, kind, member)                                                              \
    { #key, kind, offsetof(qv_fact, member), sizeof((qv_fact *)0)->member, 0, NULL, NULL }
#define CLOCK_FIELDS                                                                               \
    TIME_FIELD(time), TIME_FIELD(every), FACT_FIELD(clock, QV_KIND_UINT, clock.id),                \
        FACT_FIELD(paused, QV_KIND_BOOL, paused)
#define FACT_TYPE(name_, ...)                                                                      \
    static const qv_type name_ = {.name = #name_, .size = sizeof(qv_fact), QV_FIELDS(__VA_ARGS__)}

FACT_TYPE(clock_fact, TIME_FIELD(time), QV_FIELD(qv_fact, paused), UINT64_FIELD(qv_fact, number),
          FACT_FIELD(lead, QV_KIND_INT, lead));
FACT_TYPE(other_clock_fact, CLOCK_FIELDS, FACT_FIELD(name, QV_KIND_STRING, key),
          FACT_FIELD(follows, QV_KIND_UINT, number), FACT_FIELD(scale, QV_KIND_FLOAT, rate));
FACT_TYPE(tie_fact, QV_ENTITY_FIELD(qv_fact, entity));
FACT_TYPE(member_fact, QV_ENTITY_FIELD(qv_fact, entity), QV_FIELD(qv_fact, crowd),
          QV_FIELD(qv_fact, state), QV_FIELD(qv_fact, jump), TIME_FIELD(time),
          QV_FIELD(qv_fact, paused));
FACT_TYPE(tick_fact, QV_FIELD(qv_fact, rate), CLOCK_FIELDS, UINT64_FIELD(qv_fact, number),
          UINT64_FIELD(qv_fact, dropped), QV_FIELD(qv_fact, key));
FACT_TYPE(detail_fact, QV_FIELD(qv_fact, key), QV_ENTITY_FIELD(qv_fact, entity),
          QV_FIELD(qv_fact, crowd), QV_FIELD(qv_fact, state), UINT64_FIELD(qv_fact, number),
          TIME_FIELD(time));
FACT_TYPE(extra_fact, QV_FIELD(qv_fact, key), QV_ENTITY_FIELD(qv_fact, entity),
          UINT64_FIELD(qv_fact, number));
FACT_TYPE(timer_fact, QV_ENTITY_FIELD(qv_fact, entity), CLOCK_FIELDS, QV_FIELD(qv_fact, key),
          FACT_FIELD(field, QV_KIND_STRING, tween.field),
          FACT_FIELD(from, QV_KIND_FLOAT, tween.from), FACT_FIELD(to, QV_KIND_FLOAT, tween.to),
          FACT_FIELD(ease, QV_KIND_UINT, tween.ease));

static bool decode_fact(snapshot_loader *l, const qv_type *shape, const json_t *json, qv_fact *fact,
                        const value_path *at) {
    if (!qv__decode_struct(&l->decoder, shape, json, fact, at)) return false;
    fact->time = qv__to_seconds(fact->exact_time);
    fact->every = qv__to_seconds(fact->exact_every);
    return true;
}

/* Gives false too, with no failure, if the owner's type is dropped. What it owned goes with it. */
static bool decode_owner(snapshot_loader *l, json_t *json, qv_owner *owner, const value_path *at) {
    if (!json_is_object(json)) return qv__expected(l->error, "an object", json, at);
    json_t *name = qv__take_member(&l->decoder, json, "type");
    json_t *scope = qv__take_member(&l->decoder, json, "scope");
    json_t *target = qv__take_member(&l->decoder, json, "target");
    qv_fact rest = {0};
    if (!decode_fact(l, &tie_fact, json, &rest, at)) return false;
    *owner = qv_owned_by(rest.entity);
    if (!name && !scope && !target) return true;
    if (target && !qv__decode_id(&l->decoder, target, &owner->target, MEMBER(at, "target")))
        return false;
    if (!json_is_string(name)) return qv__expected(l->error, "a name", name, MEMBER(at, "type"));

    qv_migration m = {.entity = owner->id, .type = json_string_value(name), .patterns = scope};
    owner->kind = target ? QV_OWNER_LINK : scope ? QV_OWNER_SCOPE : QV_OWNER_COMPONENT;
    owner->type = migrate(l, &m) ? find_type(l, m.type, true) : NULL;
    if (owner->type && scope && qv__decoder_hold(&l->decoder, m.patterns)) {
        owner->patterns =
            qv__decode_patterns(&l->decoder, owner->type, m.patterns, MEMBER(at, "scope"));
    }
    end_migration(&m);
    return owner->type && !l->error->status;
}

static void load_clock(snapshot_loader *l, json_t *json, const value_path *at) {
    qv_fact fact = {.kind = QV_FACT_CLOCK};
    if (decode_fact(l, &clock_fact, json, &fact, at)) add(l, &fact);
}

static void load_other_clock(snapshot_loader *l, json_t *json, const value_path *at) {
    qv_fact fact = {.kind = QV_FACT_OTHER_CLOCK};
    json_t *owner = qv__take_member(&l->decoder, json, "owner");
    if (decode_fact(l, &other_clock_fact, json, &fact, at) &&
        (!owner || decode_owner(l, owner, &fact.owner, MEMBER(at, "owner"))))
        add(l, &fact);
}

static void load_tie(snapshot_loader *l, json_t *json, const value_path *at) {
    qv_fact fact = {.kind = QV_FACT_TIE};
    json_t *owner = qv__take_member(&l->decoder, json, "owner");
    if (decode_fact(l, &tie_fact, json, &fact, at) &&
        decode_owner(l, owner, &fact.owner, MEMBER(at, "owner"))) {
        add(l, &fact);
    }
}

/* Adds a fact that holds a value of the named type, unless a migration drops it. */
static void add_with_value(snapshot_loader *l, qv_fact *fact, const char *name, json_t *value) {
    qv_migration m = {.entity = fact->entity, .type = name, .value = value};
    if (migrate(l, &m) && decode_value(l, m.type, m.value, &fact->value)) add(l, fact);
    end_migration(&m);
}

static void load_link(snapshot_loader *l, json_t *json, const value_path *at) {
    qv_fact fact = {.kind = QV_FACT_LINK};
    const char *name = json_string_value(json_array_get(json, 1));
    if (json_array_size(json) != 4 || !name) {
        qv__expected(l->error, "[source, relation, target, value]", json, at);
    } else if (qv__decode_id(&l->decoder, json_array_get(json, 0), &fact.entity, ELEMENT(at, 0)) &&
               qv__decode_id(&l->decoder, json_array_get(json, 2), &fact.target, ELEMENT(at, 2))) {
        l->error->entity = fact.entity;
        add_with_value(l, &fact, name, json_array_get(json, 3));
    }
}

/* The world keeps the members of a mod's crowd until the mod wants them. */
static bool has_place_for(const snapshot_loader *l, const char *crowd) {
    if (qv_find_crowd(l->world, crowd)) return true;
    if (!qv__mod_in_name(l->world, crowd)) return false;
    const value_path *at = MEMBER(MEMBER(NULL, "members"), crowd);
    return !is_dropped(l, qv__path_text(at).text) && !is_of_dropped_mod(l, qv__path_text(at).text);
}

/* A crowd that is missing has been dealt with at its member. */
static void load_detail(snapshot_loader *l, json_t *json, const value_path *at) {
    qv_fact fact = {.kind = QV_FACT_DETAIL};
    json_t *name = qv__take_member(&l->decoder, json, "type");
    json_t *value = qv__take_member(&l->decoder, json, "value");
    if (!decode_fact(l, &detail_fact, json, &fact, at) || !has_place_for(l, fact.crowd)) return;
    if (!name) {
        add(l, &fact);
    } else if (json_is_string(name)) {
        add_with_value(l, &fact, json_string_value(name), value);
    } else {
        qv__expected(l->error, "a name", name, MEMBER(at, "type"));
    }
}

static void load_extra(snapshot_loader *l, json_t *json, const value_path *at) {
    qv_fact fact = {.kind = QV_FACT_EXTRA};
    if (decode_fact(l, &extra_fact, json, &fact, at)) add(l, &fact);
}

static void load_member(snapshot_loader *l, json_t *json, const value_path *at) {
    if (json_object_get(json, "key")) {
        load_detail(l, json, at);
        return;
    }
    qv_fact fact = {.kind = QV_FACT_MEMBER};
    if (!decode_fact(l, &member_fact, json, &fact, at)) return;
    if (!fact.crowd) {
        qv__expected(l->error, "a name", NULL, MEMBER(at, "crowd"));
    } else if (has_place_for(l, fact.crowd)) {
        add(l, &fact);
    } else {
        qv__decode_unknown(&l->decoder, MEMBER(MEMBER(NULL, "members"), fact.crowd));
    }
}

static void load_timer(snapshot_loader *l, json_t *json, const value_path *at) {
    qv_fact fact = {.kind = QV_FACT_TIMER};
    for (qv_timer_action a = QV_TIMER_SET; a <= QV_TIMER_TWEEN; a++) {
        if (json_object_get(json, qv__action_keys[a])) fact.action = a;
    }
    const char *key = qv__action_keys[fact.action];
    json_t *name = qv__take_member(&l->decoder, json, key);
    json_t *value = qv__take_member(&l->decoder, json, "value");
    json_t *owner = qv__take_member(&l->decoder, json, "owner");
    if (!decode_fact(l, &timer_fact, json, &fact, at)) return;
    bool despawns = fact.action == QV_TIMER_DESPAWN;
    if (despawns ? !json_is_true(name) : !json_is_string(name))
        qv__expected(l->error, despawns ? "true" : "a name", name, MEMBER(at, key));
    if (l->error->status || (owner && !decode_owner(l, owner, &fact.owner, MEMBER(at, "owner"))))
        return;
    if (fact.action <= QV_TIMER_SET) {
        add_with_value(l, &fact, json_string_value(name), value);
        return;
    }
    if (!despawns) fact.value.type = find_renamed(l, json_string_value(name), fact.entity, true);
    bool may_lose;
    if (fact.action == QV_TIMER_TWEEN && fact.value.type &&
        !qv__rename_tween(&l->decoder, fact.value.type, &fact.tween, &may_lose)) {
        const value_path *of = MEMBER(NULL, fact.value.type->name);
        if (!migrates(l) && !may_lose)
            qv__decode_unknown(&l->decoder, fact.tween.field ? MEMBER(of, fact.tween.field) : of);
        return;
    }
    if (despawns || fact.value.type) add(l, &fact);
}

static void load_scheduled(snapshot_loader *l, json_t *json, const value_path *at) {
    qv_fact fact = {.kind = QV_FACT_TICK};
    if (!json_object_get(json, "rate")) {
        load_timer(l, json, at);
    } else if (decode_fact(l, &tick_fact, json, &fact, at)) {
        add(l, &fact);
    }
}

static bool decode_rows(snapshot_loader *l, const json_t *rows, qv_page *page,
                        const value_path *at) {
    if (!json_is_array(rows)) return qv__expected(l->error, "an array", rows, at);
    size_t length = 0;
    for (size_t n = 0; n < json_array_size(rows); n++) {
        id_range range;
        if (!qv__decode_range(&l->decoder, json_array_get(rows, n), &range, ELEMENT(at, n)))
            return false;
        if (length + range.count > QV_PAGE_ROWS)
            return INVALID(l->error, at, "a page has at most %d rows", QV_PAGE_ROWS);
        for (size_t i = 0; i < range.count; i++) page->entities[length++] = qv__range_at(&range, i);
    }
    return true;
}

static bool decode_unsorted(snapshot_loader *l, const json_t *unsorted, qv_page *page,
                            const value_path *at) {
    static const qv_field row_number = {.kind = QV_KIND_UINT, .size = sizeof(uint8_t)};
    if (unsorted && !json_is_array(unsorted))
        return qv__expected(l->error, "an array", unsorted, at);
    for (size_t n = 0; n < json_array_size(unsorted); n++) {
        uint8_t row = 0;
        if (!qv__decode_element(&l->decoder, &row_number, json_array_get(unsorted, n), &row,
                                ELEMENT(at, n)))
            return false;
        page->unsorted[row] = true;
    }
    return true;
}

/* A skipped type still decided how the saved entities were grouped into pages. */
static const qv_type *find_grouping_type(snapshot_loader *l, const char *name) {
    for (const qv_type *const *type = l->desc->skip; type && *type; type++) {
        if (strcmp((*type)->name, name) == 0) return *type;
    }
    return find_renamed(l, name, QV_NONE, false);
}

static const qv_type page_shape = {
    .name = "page",
    .size = sizeof(qv_page),
    QV_FIELDS(QV_FIELD(qv_page, number), QV_FIELD(qv_page, takes_new))};

static void load_page(snapshot_loader *l, json_t *json, const value_path *at) {
    const json_t *names = qv__take_member(&l->decoder, json, "types");
    const json_t *rows = qv__take_member(&l->decoder, json, "rows");
    const json_t *unsorted = qv__take_member(&l->decoder, json, "unsorted");
    qv_page page = {0};
    if (!qv__decode_struct(&l->decoder, &page_shape, json, &page, at) ||
        !decode_rows(l, rows, &page, MEMBER(at, "rows")) ||
        !decode_unsorted(l, unsorted, &page, MEMBER(at, "unsorted"))) {
        return;
    }
    size_t size = json_array_size(names), count = 0;
    const qv_type **types = qv__decoder_block(&l->decoder, (size + 1) * sizeof(qv_type *));
    for (size_t n = 0; types && n < size; n++) {
        const json_t *name = json_array_get(names, n);
        if (!json_is_string(name)) qv__expected(l->error, "a name", name, MEMBER(at, "types"));
        types[count] = l->error->status ? NULL : find_grouping_type(l, json_string_value(name));
        count += types[count] != NULL;
    }
    page.types = types;
    if (!l->error->status) add(l, &(qv_fact){QV_FACT_PAGE, .page = &page});
}

bool qv__check_version(error_state *err, int64_t number, int newest) {
    if (number <= newest) return true;
    return INVALID(err, NULL,
                   "it is of format version %" PRId64
                   ", and this library reads up to %d; use a newer Quiver",
                   number, newest);
}

bool qv__check_format(error_state *err, const json_t *format, const json_t *version,
                      const char *wanted, int newest) {
    if (!json_is_string(format))
        return INVALID(err, NULL, "it is not a %s: it has no format", wanted);
    if (strcmp(json_string_value(format), wanted) != 0)
        return INVALID(err, NULL, "it is a %.40s, and not a %s", json_string_value(format), wanted);
    static const qv_field whole = {.kind = QV_KIND_INT, .size = sizeof(int64_t)};
    const value_path *at = MEMBER(NULL, "version");
    int64_t number = 0;
    if (version && !qv__decode_element(&(decoder){.error = err}, &whole, version, &number, at))
        return false;
    if (number < 1) return qv__expected(err, "1 or more", version, at);
    return qv__check_version(err, number, newest);
}

enum {
    FORMAT,
    VERSION,
    REVISION,
    TYPES,
    CLOCK,
    ENTITIES,
    SPARES,
    COMPONENTS,
    ORDER,
    LINKS,
    TIES,
    MEMBERS,
    CLOCKS,
    SCHEDULE,
    PAGES,
    EXTRAS,
    SUCCESSORS,
    RUN,
    SECTIONS
};

static const char *const section_names[SECTIONS + 1] = {
    "format", "version",    "revision", "types",  "clock",      "entities",
    "spares", "components", "order",    "links",  "ties",       "members",
    "clocks", "schedule",   "pages",    "extras", "successors", "run",
};

static item_fn *const loaders[SECTIONS] = {
    [ENTITIES] = load_entity, [SPARES] = load_spare,         [ORDER] = load_place,
    [TIES] = load_tie,        [MEMBERS] = load_member,       [SCHEDULE] = load_scheduled,
    [PAGES] = load_page,      [SUCCESSORS] = load_successor, [CLOCK] = load_clock,
    [RUN] = load_run,         [EXTRAS] = load_extra,         [CLOCKS] = load_other_clock,
    [LINKS] = load_link,      [TYPES] = load_mod_type,       [COMPONENTS] = load_value,
};

static bool check_revision(snapshot_loader *l) {
    if (l->revision <= l->desc->revision) return !l->error->status;
    return INVALID(l->error, NULL,
                   "it is of revision %" PRIu32 ", from a program newer than this one at %" PRIu32,
                   l->revision, l->desc->revision);
}

static bool load_header(snapshot_loader *l, const file_position *positions) {
    static const qv_field number = {.kind = QV_KIND_UINT, .size = sizeof l->revision};
    json_t *format = qv__read_at(l->reader, positions[FORMAT]);
    json_t *version = qv__read_at(l->reader, positions[VERSION]);
    json_t *revision = qv__read_at(l->reader, positions[REVISION]);
    if (qv__check_format(l->error, format, version, SNAPSHOT_FORMAT, QV_SNAPSHOT_VERSION) &&
        revision) {
        qv__decode_element(&l->decoder, &number, revision, &l->revision, MEMBER(NULL, "revision"));
    }
    json_decref(format);
    json_decref(version);
    json_decref(revision);
    return check_revision(l);
}

static void load_section(snapshot_loader *l, int section) {
    const value_path *at = MEMBER(NULL, section_names[section]);
    if (section == CLOCK || section == RUN) {
        json_t *json = qv__read_value(l->reader);
        if (json) loaders[section](l, json, at);
        json_decref(json);
    } else if (section == COMPONENTS) {
        for (array_cursor columns = {.at = at}; qv__next_element(l->reader, &columns);)
            load_column(l, ELEMENT(at, columns.count - 1));
    } else {
        load_items(l, loaders[section], at);
    }
}

/* Unknown keys are reported later, as a file of another format or version should say just that. */
static bool count_unknown_key(const char *key, void *count) { return ++*(size_t *)count > 0; }

/* The bytes of a value whose lists are full, as far as the text of one value could go. */
static uint64_t fullest_size(const qv_type *type) {
    uint64_t size = type->size;
    for (const qv_field *f = type->fields; f && f->name; f++) {
        if (f->kind == QV_KIND_LIST) size += qv__most_items(f->type) * fullest_size(f->type);
        if (f->kind == QV_KIND_STRUCT)
            size += (f->count ? f->count : 1) * (fullest_size(f->type) - f->size);
    }
    return size > type->size + (uint64_t)LARGEST_VALUE ? type->size + (uint64_t)LARGEST_VALUE
                                                       : size;
}

/* A byte of a value may be a number in an array, in a struct in an array. */
static size_t most_parts(qv_world *w) {
    size_t largest = 0;
    for (const qv_type *type = NULL; (type = qv_next_type(w, type));) {
        if (fullest_size(type) > largest) largest = (size_t)fullest_size(type);
    }
    return PARTS_OF_ANY_VALUE + 4 * largest;
}

static void load(snapshot_loader *l) {
    stream_reader *r = l->reader;
    file_position start = r->at;
    file_position positions[SECTIONS] = {0};
    size_t unknown_count = 0;
    if (!qv__index_object(r, section_names, positions, count_unknown_key, &unknown_count)) return;
    file_position end = r->at;
    if (!load_header(l, positions)) return;
    if (unknown_count && qv__reader_seek(r, start))
        qv__index_object(r, section_names, (file_position[SECTIONS]){0}, report_unknown_key, l);
    for (int section = TYPES; section < SECTIONS; section++) {
        if (positions[section].line && qv__reader_seek(r, positions[section]))
            load_section(l, section);
        if (section == TYPES) r->most_parts = most_parts(l->world);
    }
    qv__reader_seek(r, end);
}

static bool begin_loading(snapshot_loader *l) {
    l->decoder = (decoder){l->error, .unknown = on_unknown, .user = l, .world = l->world};
    l->image = qv_image_create(l->world);
    l->reported = json_object();
    return (l->image && l->reported && !qv_register(l->world, qv_parent)) ||
           qv__fail_for_memory(l->error);
}

static qv_image *end_loading(snapshot_loader *l) {
    if (!l->error->status) {
        qv_fault fault;
        qv_status status = qv__image_check(l->image, &fault);
        l->error->line = 0;
        if (status) qv__fail(l->error, status, NULL, "%s", fault.text);
    }
    json_decref(l->reported);
    json_decref(l->dropped);
    json_decref(l->layouts);
    qv__decoder_reset(&l->decoder);
    if (!l->error->status) return l->image;
    qv_image_destroy(l->image);
    return NULL;
}

qv_image *qv__read_image(qv_world *w, const qv_load_desc *desc, stream_reader *r) {
    snapshot_loader l = {.world = w, .desc = desc, .reader = r, .error = r->error};
    if (begin_loading(&l)) {
        r->most_parts = most_parts(w);
        load(&l);
        r->most_parts = 0;
    }
    return end_loading(&l);
}

qv_image *qv__read_pieces(qv_world *w, const qv_load_desc *desc, uint32_t revision,
                          piece_source *source, void *user, error_state *err) {
    snapshot_loader l = {.world = w, .desc = desc, .error = err, .revision = revision};
    if (begin_loading(&l) && check_revision(&l)) source(&l, user);
    return end_loading(&l);
}

void qv__load_piece(snapshot_loader *l, const snapshot_piece *piece) {
    int section = TYPES;
    while (section < RUN && strcmp(section_names[section], piece->section) != 0) section++;
    const value_path *at = MEMBER(NULL, piece->type ? piece->type : piece->section);
    if (piece->type && !piece->text) {
        place_type(l, piece->type);
        return;
    }
    parse_error problem;
    json_t *json =
        qv__parse_json(piece->text ? piece->text : "", piece->length, SIZE_MAX, &problem);
    if (!json) qv__fail(l->error, problem.status, at, "%s", problem.text);
    if (json && piece->is_list && !json_is_array(json))
        qv__expected(l->error, "an array", json, at);
    l->shift = piece->shift;
    for (size_t i = 0; !l->error->status && i < (piece->is_list ? json_array_size(json) : 1); i++) {
        loaders[section](l, piece->is_list ? json_array_get(json, i) : json, ELEMENT(at, i));
        qv__decoder_reset(&l->decoder);
        l->error->entity = QV_NONE;
    }
    json_decref(json);
}
