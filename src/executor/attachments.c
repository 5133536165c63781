/* Callers' objects that hear when a tree or the world has ended. */
#include "executor/call_frame.h"

static void attach(qv_attachment_ **head, qv_attachment_ *a) {
    a->next_ = *head;
    a->link_ = head;
    if (*head) (*head)->link_ = &a->next_;
    *head = a;
}

void qv_attach_to_tree_(qv_world *w, qv_attachment_ *a) {
    attach(&qv__executor(w)->tree_attachments, a);
    qv__needs_cleanup(w);
}

void qv_attach_to_world_(qv_world *w, qv_attachment_ *a) {
    attach(&qv__executor(w)->world_attachments, a);
}

void qv_detach_(qv_attachment_ *a) {
    if (!a->link_) return;
    *a->link_ = a->next_;
    if (a->next_) a->next_->link_ = a->link_;
    a->link_ = NULL;
}

static void end_all(qv_world *w, void *head) {
    for (qv_attachment_ *a; (a = *(qv_attachment_ **)head);) {
        qv_detach_(a);
        a->end_(a);
    }
}

void qv__end_tree_attachments(qv_world *w) {
    qv__release(w, end_all, &qv__executor(w)->tree_attachments);
}

void qv__end_attachments(qv_world *w) {
    end_all(w, &qv__executor(w)->tree_attachments);
    end_all(w, &qv__executor(w)->world_attachments);
}
