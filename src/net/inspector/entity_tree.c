/* The rows of the entity tree that a page has opened, or has searched for. */
#include <inttypes.h>
#include <stdlib.h>

#include "net/inspector/answers.h"

enum { FIRST_ROWS = 100, MOST_ROWS = 5000, DEEPEST = 200, TYPES_IN_A_ROW = 4, MOST_DEAD = 50 };

typedef struct tree_builder {
    qv_world *world;
    const json_t *open; /* by id, how many of its children to show */
    const char *sought;
    qv_entity sought_id;
    int dead_count;
    json_t *rows;
} tree_builder;

static bool is_built_in(const qv_type *type) {
    return type == qv_type_of(qv_name) || type == qv_type_of(qv_parent);
}

static void add_row(tree_builder *b, qv_entity e, int depth) {
    qv_world *w = b->world;
    json_t *types = json_array();
    for (const qv_type *t = NULL; (t = qv_next_component(w, e, t));) {
        if (json_array_size(types) == TYPES_IN_A_ROW) break;
        if (!is_built_in(t)) types = qv__with_element(types, qv__inspect_text(t->name));
    }
    b->rows = qv__with_element(b->rows,
                               json_pack("{s:o,s:o,s:i,s:b,s:o}", "id", json_id(e), "name",
                                         qv__inspect_entity_name(w, e), "depth", depth, "branches",
                                         !*b->sought && qv_first_child(w, e), "types", types));
}

static bool is_called(const tree_builder *b, qv_entity e, const char *name) {
    return (name && strcasestr(name, b->sought)) || b->sought_id == e;
}

static bool is_sought(const tree_builder *b, qv_entity e) {
    const char *name = qv_name_of(b->world, e);
    if (is_called(b, e, name || e != QV_WORLD ? name : "world")) return true;
    for (const qv_type *t = NULL; (t = qv_next_component(b->world, e, t));) {
        if (!is_built_in(t) && strcasestr(t->name, b->sought)) return true;
    }
    return false;
}

/* At the top are those with no parent, or else all that the search finds. */
static qv_entity next_under(const tree_builder *b, qv_entity parent, qv_entity after) {
    qv_world *w = b->world;
    if (parent) return after ? qv_next_sibling(w, after) : qv_first_child(w, parent);
    do after = qv_next_entity(w, after);
    while (after && (*b->sought ? !is_sought(b, after) : qv_parent_of(w, after) != QV_NONE));
    return after;
}

static uint64_t rows_wanted(const tree_builder *b, qv_entity parent) {
    char key[24];
    snprintf(key, sizeof key, "%" PRIu64, parent);
    uint64_t wanted = id_in(b->open, key);
    return wanted || parent ? wanted : FIRST_ROWS;
}

static void add_children(tree_builder *b, qv_entity parent, int depth) {
    uint64_t wanted = rows_wanted(b, parent), shown = 0;
    qv_entity e = wanted ? next_under(b, parent, QV_NONE) : QV_NONE;
    for (; e && b->rows && shown < wanted && json_array_size(b->rows) < MOST_ROWS; shown++) {
        add_row(b, e, depth);
        if (!*b->sought && depth < DEEPEST) add_children(b, e, depth + 1);
        e = next_under(b, parent, e);
    }
    if (!e) return;
    b->rows = qv__with_element(b->rows, json_pack("{s:o,s:i,s:o}", "id", json_id(parent), "depth",
                                                  depth, "shown", json_id(shown)));
}

static bool add_if_sought(qv_entity e, const char *name, void *user) {
    tree_builder *b = user;
    if (!is_called(b, e, name)) return *name || b->sought_id;
    b->rows =
        qv__with_element(b->rows, json_pack("{s:o,s:o,s:i,s:b}", "id", json_id(e), "name",
                                            qv__inspect_text(name), "depth", 0, "isDead", true));
    return ++b->dead_count < MOST_DEAD;
}

json_t *qv__inspect_entity_tree(qv_world *w, const json_t *look) {
    const char *sought = text_in(look, "find"), *digits = sought + (*sought == '#');
    tree_builder b = {w, json_object_get(look, "open"), sought, .rows = json_array()};
    if (!digits[strspn(digits, "0123456789")]) b.sought_id = strtoull(digits, NULL, 10);
    add_children(&b, QV_NONE, 0);
    if (*sought) qv__each_death(w, add_if_sought, &b);
    return b.rows;
}
