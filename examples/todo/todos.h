/* The todos, with no word of how they are shown. */
#ifndef TODO_TODOS_H
#define TODO_TODOS_H

#include <quiver/quiver.h>

typedef struct {
    const char *title;
    const char *folded; /* in no letter case, to search and sort by */
    int64_t position;
} Todo;
QV_EXTERN(Todo);
QV_EXTERN_TAG(Done);

/* A resource: the todo whose title is being changed. */
typedef struct {
    qv_entity todo;
} Editing;
QV_EXTERN(Editing);

enum { SHOW_ALL, SHOW_ACTIVE, SHOW_COMPLETED };
enum { OLDEST_FIRST, NEWEST_FIRST, BY_TITLE };

/* A resource. */
typedef struct {
    qv_signal filter, order; /* int */
    qv_signal search;        /* qv_string */
    qv_signal folded_search;
    qv_list all, visible;
    qv_signal done_count; /* double */
    qv_undo_stack edits;
} Todos;

Todos todos_open(qv_world *w);

/* These add todos with no step to undo, as a load would. An empty title adds nothing. */
qv_entity todo_spawn(qv_world *w, const char *title);
void todos_add_samples(qv_world *w, size_t count);

bool todo_is_edited(qv_world *w, qv_entity todo);

/* Each of these is one step to undo. Titles are trimmed, and an empty one deletes its todo. */
void todo_add(qv_world *w, const char *title);
void todo_finish_editing(qv_world *w, qv_entity todo, const char *title);
void todo_mark(qv_world *w, qv_entity todo, bool done);
void todos_mark_all(qv_world *w, bool done);
void todos_delete(qv_world *w, const qv_entity *todos, size_t count);
void todos_clear_completed(qv_world *w);

#endif
