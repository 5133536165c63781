/* One entity's values, with the shapes that the page builds its fields from. */
#include <quiver/derived.h>
#include <quiver/json.h>
#include <quiver/link.h>

#include "base/fields.h"
#include "net/inspector/answers.h"

enum { LARGEST_VALUE = 64 << 10, LARGEST_LINK_VALUE = 1 << 10, MOST_LINKS = 50 };

static const char *const kind_names[] = {
    [QV_KIND_STRUCT] = "struct", [QV_KIND_BOOL] = "bool",   [QV_KIND_INT] = "int",
    [QV_KIND_UINT] = "int",      [QV_KIND_FLOAT] = "float", [QV_KIND_ENUM] = "int",
    [QV_KIND_STRING] = "text",   [QV_KIND_CHARS] = "text",  [QV_KIND_ENTITY] = "entity",
};

static json_t *shape_of(const qv_field *f) {
    ASSUME(f->kind != QV_KIND_LIST || f->type);
    json_t *fields = json_array(), *constants = json_array();
    for (const qv_field *inner = f->type ? f->type->fields : NULL; inner && inner->name; inner++)
        fields = qv__with_element(fields, shape_of(inner));
    for (const qv_constant *c = f->type ? f->type->constants : NULL; c && c->name; c++)
        constants = qv__with_element(constants, qv__inspect_text(c->name));
    return json_pack("{s:o,s:s,s:b,s:o,s:o}", "name", qv__inspect_text(f->name), "kind",
                     kind_names[qv__element_field(f).kind], "isList", f->kind == QV_KIND_LIST,
                     "fields", fields, "constants", constants);
}

typedef struct name_collector {
    qv_world *world;
    json_t *names; /* of the entities that values point at, by id */
} name_collector;

static qv_entity note_name(qv_entity entity, void *user) {
    name_collector *collector = user;
    char key[24];
    snprintf(key, sizeof key, "%llu", (unsigned long long)entity);
    if (qv_alive(collector->world, entity)) {
        collector->names = qv__with_member(collector->names, key,
                                           qv__inspect_entity_name(collector->world, entity));
    }
    return entity;
}

static json_t *describe_component(name_collector *collector, qv_entity e, const qv_type *type) {
    qv_fault fault = {0};
    qv_field whole = qv_whole_field(type);
    json_t *value = qv_to_json(collector->world, {type, qv_get_value(collector->world, e, type)},
                               .remap = note_name, .user = collector, .fault = &fault);
    if (!value && qv_last_status(collector->world) == QV_NO_MEMORY) return NULL;
    if (value && json_dumpb(value, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY) > LARGEST_VALUE) {
        qv__set_fault(&fault, QV_FULL, "its value is over 64 KiB as JSON, and is not shown");
        json_decref(value);
        value = NULL;
    }
    return json_pack("{s:o,s:b,s:b,s:b,s:o,s:o,s:o}", "type", qv__inspect_text(type->name),
                     "isState", type->role == QV_ROLE_STATE, "isDerived",
                     qv_is_derived(collector->world, type), "isComputed",
                     qv__is_computed_state(collector->world, type), "shape", shape_of(&whole),
                     "value", value ? value : json_null(), "fault", qv__inspect_text(fault.text));
}

/* A value that is too large, or that JSON cannot hold, is left out. */
static json_t *describe_link(qv_world *w, const qv_type *type, qv_entity other, const void *data) {
    qv_fault unshown;
    json_t *value = qv_to_json(w, ((qv_value){type, data}), .fault = &unshown);
    if (!value && qv_last_status(w) == QV_NO_MEMORY) return NULL;
    if (value && json_dumpb(value, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY) > LARGEST_LINK_VALUE) {
        json_decref(value);
        value = NULL;
    }
    return json_pack("{s:o,s:o,s:o}", "id", json_id(other), "name",
                     qv__inspect_entity_name(w, other), "value", value ? value : json_null());
}

static json_t *with_links(json_t *groups, qv_world *w, qv_entity e, const qv_type *type,
                          bool is_source) {
    size_t count = (is_source ? qv_count_targets_type : qv_count_sources_type)(w, e, type);
    if (count == 0) return groups;
    json_t *others = json_array();
    qv_links l = (is_source ? qv_targets_type : qv_sources_type)(w, e, type);
    for (int i = 0; i < MOST_LINKS && qv_next_link(&l); i++)
        others = qv__with_element(others,
                                  describe_link(w, type, is_source ? l.target : l.source, l.value));
    return qv__with_element(groups, json_pack("{s:o,s:b,s:o,s:o}", "type",
                                              qv__inspect_text(type->name), "isSource", is_source,
                                              "count", json_id(count), "others", others));
}

static json_t *describe_links(qv_world *w, qv_entity e) {
    json_t *groups = json_array();
    for (const qv_type *type = NULL; (type = qv_next_type(w, type));) {
        if (type->role == QV_ROLE_RELATION)
            groups = with_links(with_links(groups, w, e, type, true), w, e, type, false);
    }
    return groups;
}

typedef struct dead_entity {
    qv_entity id;
    json_t *name;
} dead_entity;

/* Those with names come first. */
static bool find_name(qv_entity e, const char *name, void *user) {
    dead_entity *dead = user;
    if (e == dead->id) dead->name = qv__inspect_text(name);
    return e != dead->id && *name;
}

static json_t *describe_dead(qv_world *w, qv_entity entity) {
    dead_entity dead = {.id = entity};
    qv__each_death(w, find_name, &dead);
    return json_pack("{s:o,s:o,s:b,s:[],s:{},s:[],s:[]}", "id", json_id(entity), "name",
                     dead.name ? dead.name : json_string(""), "isDead", true, "components", "names",
                     "machines", "links");
}

json_t *qv__inspect_entity(qv_world *w, qv_entity entity) {
    if (!qv_alive(w, entity)) return describe_dead(w, entity);
    name_collector collector = {w, json_object()};
    json_t *components = json_array();
    for (const qv_type *type = NULL; (type = qv_next_component(w, entity, type));)
        components = qv__with_element(components, describe_component(&collector, entity, type));
    return json_pack("{s:o,s:o,s:o,s:o,s:o,s:o}", "id", json_id(entity), "name",
                     qv__inspect_entity_name(w, entity), "components", components, "names",
                     collector.names, "machines", qv__inspect_machines(w, entity), "links",
                     describe_links(w, entity));
}
