/* Edits: sets done in place. An open edit is a change notice whose value after is not yet known. */
#ifndef QV_REACT_EDIT_H
#define QV_REACT_EDIT_H

#include "react/history.h"

/* Inside a call. Gives QV_GONE or QV_ABSENT where an edit is refused and that is no mistake. */
qv_status qv__edit(qv_world *w, subject *s, qv_entity e, bool quiet, void **out);

/* Reports a type that cannot be edited. */
qv_status qv__check_editable(qv_world *w, const subject *s);

/* Whether editing an idle entity's value is no more than writing through the pointer. */
static inline bool qv__edits_are_plain(const qv_world *w, const subject *s, bool quiet) {
    if (quiet) return !(s->traits & TRAIT_OWNS_MEMORY);
    return !(s->traits & (TRAIT_OWNS_MEMORY | TRAIT_HOOKED | TRAIT_TRACKED)) &&
           !qv__heard(w, s, WRITE_KINDS);
}

void qv__end_edit(qv_world *w, task *edit);

/* Ends the callback's edits from this place in its list on. */
void qv__end_edits(qv_world *w, task **from);

static inline task *qv__open_edit(const lane *l) {
    task *newest = qv__newest_in_lane(l);
    return newest && newest->flags & TASK_OPEN_EDIT ? newest : NULL;
}

static inline void qv__end_edit_of(qv_world *w, const subject *s, uint32_t slot) {
    task *edit = w->edits ? qv__open_edit(qv__lane(s, slot)) : NULL;
    if (edit) qv__end_edit(w, edit);
}

#endif
