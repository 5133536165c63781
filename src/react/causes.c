/* Where in a tree the running callback stands, for libraries that report their own errors. */
#include "react/guard.h"
#include "react/report.h"

enum { SHOWN_LINKS = 10 };

/* It is filled from the end. A long one keeps its latest links, and its start. */
typedef struct trail {
    culprit links[SHOWN_LINKS];
    size_t count, omitted;
} trail;

static void add_earlier(trail *t, culprit link) {
    ++*(t->count < SHOWN_LINKS ? &t->count : &t->omitted);
    t->links[SHOWN_LINKS - t->count] = link;
}

uint64_t qv_current_tree(const qv_world *w) { return w->depth ? w->root.notice.tree : 0; }

qv_status qv_report_with_causes(qv_world *w, qv_status status, const char *text) {
    trail t = {0};
    if (w->running || w->acting) add_earlier(&t, qv__culprit(w));
    for (const reaction *r = w->task->step.cause; r; r = r->step.cause)
        add_earlier(&t, qv__culprit_of(r));
    for (uint32_t i = w->relay.count; i-- > 0;) {
        const leg *l = &w->relay.legs[i];
        qv_entity e = qv__entity_at(qv__entities(w), l->slot);
        add_earlier(&t, (culprit){qv__observer_label(l->observer), l->subject->name, e});
    }

    message m = {0};
    qv__message_add(&m, "%s", text ? text : qv_status_message(status));
    if (t.count) {
        qv__message_add(&m, "; reactions: ");
        qv__add_cycle(w, &m, t.links + SHOWN_LINKS - t.count, t.count, t.omitted);
    }
    return qv__report(w, status, &m);
}
