/* The page asks, and is answered at once from the world as it stands. So nothing is observed, and
 * with no page open nothing runs. page/connection.mjs gives the shapes of the messages.
 *
 * Each of these gives a new reference, or NULL if there is no memory. */
#ifndef QV_NET_INSPECTOR_ANSWERS_H
#define QV_NET_INSPECTOR_ANSWERS_H

#include <jansson.h>
#include <quiver/quiver.h>

/* outline.c: the rows of the entity tree that `look` has opened, or has searched for. */
json_t *qv__inspect_outline(qv_world *w, const json_t *look);

/* details.c: one entity's components and machines; null if it is gone. */
json_t *qv__inspect_entity(qv_world *w, qv_entity entity);

/* Sets one field. Call it in a batch. */
qv_status qv__inspect_edit(qv_world *w, const json_t *edit, qv_fault *fault);

/* census.c */
json_t *qv__inspect_crowds(qv_world *w, qv_entity member);
json_t *qv__inspect_states(qv_world *w);

/* reactions.c */

/* The latest trees, or those that touch `only`, and some in which a limit tripped. */
json_t *qv__inspect_trees(const qv_trace *trace, qv_entity only);
json_t *qv__inspect_entries(const qv_trace *trace);
json_t *qv__inspect_costs(const qv_trace *trace);

/* text.c */

/* A name as a string, however long or malformed. NULL gives "". */
json_t *qv__inspect_text(const char *text);

json_t *qv__inspect_entity_name(qv_world *w, qv_entity entity);

/* Takes the element. An array that would lack one becomes NULL, and so does all that holds it. */
static inline void add_at(json_t **array, size_t index, json_t *element) {
    if (json_array_insert_new(*array, index, element) == 0) return;
    json_decref(*array);
    *array = NULL;
}

static inline void add_to(json_t **array, json_t *element) {
    add_at(array, json_array_size(*array), element);
}

/* The same for an object. */
static inline void set_in(json_t **object, const char *key, json_t *member) {
    if (json_object_set_new(*object, key, member) == 0) return;
    json_decref(*object);
    *object = NULL;
}

static inline json_t *json_id(uint64_t id) { return json_integer((json_int_t)id); }

static inline uint64_t id_in(const json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static inline const char *text_in(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

#endif
