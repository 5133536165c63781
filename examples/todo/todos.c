#include "todos.h"

#include <glib.h>

QV_COMPONENT(Todo, QV_FIELDS(title, folded, position), .skip_equal = true);
QV_TAG(Done);
QV_COMPONENT(Editing);
static QV_COMPONENT(Todos, .transient = true);

typedef struct {
    int64_t count;
} Added;
static QV_COMPONENT(Added);

static void fold_search(qv_world *w, void *user) {
    const char *typed = qv_signal_get(w, ((Todos *)user)->search, qv_string);
    g_autofree char *folded = g_utf8_casefold(typed, -1);
    qv_set_result(w, qv_string, g_strstrip(folded));
}

static bool is_wanted(qv_world *w, const void *item, void *user) {
    const Todos *todos = user;
    qv_entity todo = *(const qv_entity *)item;
    int filter = qv_signal_get(w, todos->filter, int);
    if (filter != SHOW_ALL && qv_has(w, todo, Done) != (filter == SHOW_COMPLETED)) return false;
    return strstr(qv_get(w, todo, Todo)->folded, qv_signal_get(w, todos->folded_search, qv_string));
}

static int in_chosen_order(qv_world *w, const void *first, const void *second, void *user) {
    const Todo *a = qv_get(w, *(const qv_entity *)first, Todo);
    const Todo *b = qv_get(w, *(const qv_entity *)second, Todo);
    int order = qv_signal_get(w, ((Todos *)user)->order, int);
    int by_title = order == BY_TITLE ? strcmp(a->folded, b->folded) : 0;
    if (by_title) return by_title;
    return (a->position < b->position) == (order == NEWEST_FIRST) ? 1 : -1;
}

static double one_if_done(qv_world *w, const void *todo, void *user) {
    return qv_has(w, *(const qv_entity *)todo, Done);
}

static void free_block(qv_world *w, void *block) { g_free(block); }

Todos todos_open(qv_world *w) {
    Todos *t = g_new(Todos, 1);
    t->filter = qv_signal_create(w, qv_value_of(int, SHOW_ALL));
    t->order = qv_signal_create(w, qv_value_of(int, OLDEST_FIRST));
    t->search = qv_signal_create(w, qv_value_of(qv_string, ""));
    t->folded_search =
        qv_computed_create(w, qv_string, .run = fold_search, .user = t, .release = free_block);
    t->all = qv_live_list_create(w, .with = QV_TYPES(Todo));
    t->visible =
        qv_list_view_create(w, t->all, .filter = is_wanted, .compare = in_chosen_order, .user = t);
    t->done_count = qv_list_aggregate(w, t->all, QV_SUM, .measure = one_if_done);
    t->edits = qv_undo_stack_create(w, .types = QV_TYPES(Todo, Done));
    qv_set(w, QV_WORLD, Added);
    qv_set(w, QV_WORLD, Todos, *t);
    return *t;
}

static void give_title(qv_world *w, qv_entity todo, const char *title, int64_t position) {
    g_autofree char *trimmed = g_strstrip(g_strdup(title));
    g_autofree char *folded = g_utf8_casefold(trimmed, -1);
    qv_set(w, todo, Todo, {trimmed, folded, position});
}

static bool is_blank(const char *title) {
    while (g_ascii_isspace(*title)) title++;
    return !*title;
}

qv_entity todo_spawn(qv_world *w, const char *title) {
    if (is_blank(title)) return QV_NONE;
    int64_t position = qv_get(w, QV_WORLD, Added)->count;
    qv_set(w, QV_WORLD, Added, {position + 1});
    qv_entity todo = qv_spawn(w);
    give_title(w, todo, title, position);
    return todo;
}

void todos_add_samples(qv_world *w, size_t count) {
    static const char *const verbs[] = {"Water", "Mend", "Paint", "Sell", "Find", "Wash", "Return"};
    static const char *const nouns[] = {"the bicycle", "the fence", "the ferns", "Ada's ladder",
                                        "the kettle",  "the canoe", "the van",   "the old piano"};
    qv_batch_begin(w);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *title = g_strdup_printf("%s %s #%zu", verbs[i % G_N_ELEMENTS(verbs)],
                                                 nouns[i % G_N_ELEMENTS(nouns)], i + 1);
        todo_spawn(w, title);
    }
    qv_batch_end(w);
}

bool todo_is_edited(qv_world *w, qv_entity todo) {
    const Editing *editing = qv_get(w, QV_WORLD, Editing);
    return editing && editing->todo == todo && qv_alive(w, todo);
}

/* Steps. One that a widget asks for while the world is busy waits its turn, so it has a copy of all
 * that it needs. */

typedef struct {
    char *title;
    bool done;
    size_t count;
    qv_entity todos[];
} Change;

static void free_change(qv_world *w, void *change) {
    g_free(((Change *)change)->title);
    g_free(change);
}

static void warn_of_failure(qv_world *w, const qv_outcome *outcome, void *user) {
    if (outcome->status) g_warning("the change was not made: %s", outcome->reason);
}

static void step(qv_world *w, qv_trial_fn *run, const qv_entity *todos, size_t count,
                 const char *title, bool done) {
    Change *c = g_malloc(sizeof *c + count * sizeof *todos);
    *c = (Change){g_strdup(title), done, count};
    for (size_t i = 0; i < count; i++) c->todos[i] = todos[i];
    qv_undo_step(w, qv_get(w, QV_WORLD, Todos)->edits, .run = run, .done = warn_of_failure,
                 .user = c, .release = free_change);
}

static void add(qv_world *w, void *change) { todo_spawn(w, ((Change *)change)->title); }

static void rename_todo(qv_world *w, void *change) {
    const Change *c = change;
    const Todo *old = qv_get(w, c->todos[0], Todo);
    if (old) give_title(w, c->todos[0], c->title, old->position);
}

static void mark(qv_world *w, void *change) {
    const Change *c = change;
    for (size_t i = 0; i < c->count; i++)
        c->done ? qv_set(w, c->todos[i], Done) : qv_remove(w, c->todos[i], Done);
}

static void despawn(qv_world *w, void *change) {
    const Change *c = change;
    for (size_t i = 0; i < c->count; i++) qv_despawn(w, c->todos[i]);
}

void todo_add(qv_world *w, const char *title) {
    if (!is_blank(title)) step(w, add, NULL, 0, title, false);
}

void todo_finish_editing(qv_world *w, qv_entity todo, const char *title) {
    if (!todo_is_edited(w, todo)) return;
    g_autofree char *trimmed = g_strstrip(g_strdup(title));
    qv_remove(w, QV_WORLD, Editing);
    if (!g_str_equal(trimmed, qv_get(w, todo, Todo)->title))
        step(w, *trimmed ? rename_todo : despawn, &todo, 1, trimmed, false);
}

void todo_mark(qv_world *w, qv_entity todo, bool done) {
    if (qv_alive(w, todo) && qv_has(w, todo, Done) != done) step(w, mark, &todo, 1, NULL, done);
}

void todos_delete(qv_world *w, const qv_entity *todos, size_t count) {
    if (count) step(w, despawn, todos, count, NULL, false);
}

static void gather(qv_world *w, const qv_rows *rows, void *found) {
    for (size_t i = 0; i < rows->count; i++)
        g_array_append_vals(found, &(qv_entity){qv_row_entity(rows, i)}, 1);
}

static GArray *find_todos(qv_world *w, bool done) {
    GArray *found = g_array_new(FALSE, FALSE, sizeof(qv_entity));
    if (done) {
        qv_query(w, .terms = {qv_reads(Todo), qv_reads(Done)}, .run = gather, .user = found);
    } else {
        qv_query(w, .terms = {qv_reads(Todo), qv_without(Done)}, .run = gather, .user = found);
    }
    return found;
}

void todos_mark_all(qv_world *w, bool done) {
    g_autoptr(GArray) others = find_todos(w, !done);
    if (others->len) step(w, mark, (void *)others->data, others->len, NULL, done);
}

void todos_clear_completed(qv_world *w) {
    g_autoptr(GArray) completed = find_todos(w, true);
    todos_delete(w, (void *)completed->data, completed->len);
}
