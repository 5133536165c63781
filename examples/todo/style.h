#ifndef TODO_STYLE_H
#define TODO_STYLE_H

/* CSS. */
extern const char todo_style[];

#endif
