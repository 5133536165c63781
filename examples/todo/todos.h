/* The todos, with no word of how they are shown. */
#ifndef TODO_TODOS_H
#define TODO_TODOS_H

#include <quiver/quiver.h>

typedef struct {
    const char *title;
    int64_t position;
} Todo;
QV_EXTERN(Todo);
QV_EXTERN_TAG(Done);

typedef enum { SHOW_ALL, SHOW_ACTIVE, SHOW_COMPLETED } Filter;
QV_EXTERN(Filter);

/* A resource: the todo whose title is being changed. */
typedef struct {
    qv_entity todo;
} Editing;
QV_EXTERN(Editing);

typedef struct {
    qv_list visible, active, completed;
} Todos;

Todos todos_open(qv_world *w);

/* Titles are trimmed. An empty one adds nothing, and deletes the todo that is being edited. */
qv_entity todo_add(qv_world *w, const char *title);
void todo_finish_editing(qv_world *w, qv_entity todo, const char *title);

bool todo_is_edited(qv_world *w, qv_entity todo);
void todo_mark(qv_world *w, qv_entity todo, bool done);
void todos_mark_all(qv_world *w, const Todos *todos, bool done);
void todos_clear_completed(qv_world *w, const Todos *todos);

#endif
