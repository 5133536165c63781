/* The answers to an inspector page's questions. Each is made at once from the world as it
 * stands, so nothing is observed, and nothing runs while no page is open. page/connection.mjs
 * gives the shapes of the messages.
 *
 * Each function gives a new reference, or NULL if there is no memory. */
#ifndef QV_NET_INSPECTOR_ANSWERS_H
#define QV_NET_INSPECTOR_ANSWERS_H

#include <inttypes.h>
#include <quiver/quiver.h>
#include <stdlib.h>

#include "base/text.h"
#include "internal_debug.h"
#include "json/encode_value.h"

/* entity_tree.c: the rows of the entity tree that `look` has opened, or has searched for. */
json_t *qv__inspect_entity_tree(qv_world *w, const json_t *look);

/* entity_details.c: one entity's components, links and machines. */
json_t *qv__inspect_entity(qv_world *w, qv_entity entity);

/* edits.c */

/* A field or an element of a value. */
typedef struct value_part {
    qv_field field;
    const char *at;
} value_part;

/* Follows a path of names and indexes. With no value, it goes by the type alone. */
bool qv__find_part(const qv_type *type, const void *value, const json_t *path, value_part *found);

/* Sets one field, or changes a machine's state. Call it in a batch. */
qv_status qv__inspect_edit(qv_world *w, const json_t *edit, qv_fault *fault);

/* state_counts.c */
json_t *qv__inspect_machines(qv_world *w, qv_entity member);
json_t *qv__inspect_states(qv_world *w, const json_t *look);

/* signal_graph.c */
json_t *qv__inspect_graph(qv_world *w, const json_t *look);

/* trace_summary.c */

/* The latest trees, newest first; with `only`, what they have about that entity. */
json_t *qv__inspect_trees(qv_world *w, uint64_t after, qv_entity only);

/* The tree of that entry, from there on. It is empty if the trace has forgotten it. */
json_t *qv__inspect_tree_from(qv_world *w, uint64_t first, qv_entity only);
json_t *qv__inspect_why(qv_world *w, const json_t *question);
json_t *qv__inspect_problems(qv_world *w, const json_t *look);
json_t *qv__inspect_trials(qv_world *w, const json_t *look);
json_t *qv__inspect_callbacks(qv_world *w, const json_t *look);
uint64_t qv__count_problems(const qv_world *w);

static inline json_t *qv__unless_failed(json_t *json, bool has_worked) {
    if (!has_worked) json_decref(json);
    return has_worked ? json : NULL;
}

/* A name as a string, however long or malformed. NULL gives "". */
static inline json_t *qv__inspect_text(const char *text) {
    char line[204];
    qv__copy_as_line(line, sizeof line, text ? text : "");
    return json_string_nocheck(line);
}

static inline json_t *qv__inspect_entity_name(qv_world *w, qv_entity entity) {
    const char *name = qv_name_of(w, entity);
    return qv__inspect_text(name || entity != QV_WORLD ? name : "world");
}

static inline json_t *json_id(uint64_t id) { return json_integer((json_int_t)id); }

static inline uint64_t id_in(const json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static inline const char *text_in(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* A handle may have more bits than JavaScript's numbers do, so it goes as text. */
static inline json_t *json_handle(uint64_t id) { return json_sprintf("%" PRIu64, id); }

static inline uint64_t handle_in(const json_t *object, const char *key) {
    return strtoull(text_in(object, key), NULL, 10);
}

#endif
