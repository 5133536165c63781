#include "executor/error_report.h"

#include <inttypes.h>
#include <quiver/entity.h>
#include <stdio.h>

#include "executor/attempt.h"
#include "executor/call_frame.h"
#include "executor/tracer.h"
#include "internal.h"

enum { MOST_REPORTS_PER_TREE = 16, SHOWN_CAUSES = 10 };

void qv__print_error(qv_world *w, qv_status status, const char *text, void *user) {
    fprintf(stderr, "quiver: %s\n", text);
}

static qv_status tell_handler(qv_world *w, qv_status status, const message *m) {
    if (qv__executor(w)->reporting) return status;
    if (status) qv__fail_attempt(w, status, m->text);
    nested_scope outer = qv__scope_begin(w, QV_MISUSE);
    qv__executor(w)->reporting = true;
    qv__executor(w)->on_error(w, status, m->text, qv__executor(w)->error_user);
    qv__scope_end(w, outer);
    qv__executor(w)->reporting = false;
    return status;
}

qv_status qv__report(qv_world *w, qv_status status, const message *m) {
    qv__trace(w, (trace_event){.kind = status == QV_LOOP ? TRACED_TROUBLE : TRACED_ERROR,
                               .after = m->text});
    return tell_handler(w, status, m);
}

void qv__replace_error_handler(qv_world *w, qv_error_fn *run, void *user, qv_release_fn *release) {
    executor *x = qv__executor(w);
    qv_release_fn *old_release = x->error_release;
    void *old_user = x->error_user;
    x->on_error = run ? run : qv__print_error;
    x->error_user = user;
    x->error_release = release;
    if (old_release) old_release(w, old_user);
}

qv_status qv_set_error_handler(qv_world *w, qv_error_fn *run, void *user, qv_release_fn *release) {
    if (qv__executor(w)->reporting) {
        if (release) release(w, user);
        return QV_MISUSE;
    }
    qv__replace_error_handler(w, run, user, release);
    return QV_OK;
}

qv_status qv_report(qv_world *w, qv_status status, const char *text) {
    return qv__report_at(w, NULL, status, "%s", text ? text : qv_status_message(status));
}

qv_status qv__mistake(qv_world *w, const char *format, ...) {
    message m = {0};
    qv__message_add_site(&m, qv__site_of_call(w));
    MESSAGE_ADD_REST(&m, format);
    return qv__report(w, QV_MISUSE, &m);
}

qv_status qv__report_at(qv_world *w, const char *site, qv_status status, const char *format, ...) {
    message m = {0};
    qv__message_add_site(&m, site);
    MESSAGE_ADD_REST(&m, format);
    return qv__executor(w)->last_status = qv__report(w, status, &m);
}

qv_status qv__fail_tree(qv_world *w, qv_status status, const message *m) {
    qv__needs_cleanup(w);
    if (!qv__executor(w)->tree_status) qv__executor(w)->tree_status = status;
    qv__fail_attempt(w, status, m->text);
    qv__trace(w, (trace_event){.kind = TRACED_TROUBLE, .after = m->text});

    /* A million entities caught in one loop should not make a million lines. */
    uint32_t earlier = qv__executor(w)->guard.reports;
    if (earlier <= MOST_REPORTS_PER_TREE) qv__executor(w)->guard.reports++;
    if (earlier < MOST_REPORTS_PER_TREE || status == QV_CALLBACK_LIMIT)
        return tell_handler(w, status, m);
    if (earlier > MOST_REPORTS_PER_TREE) return status;
    message last = {0};
    qv__message_add(&last, "this tree has more such trouble, not listed");
    return tell_handler(w, status, &last);
}

qv_status qv__dropped(qv_world *w, qv_status status, const char *what, const char *name) {
    message m = {0};
    qv__message_add(&m, "%s %s was dropped: %s", what, name, qv_status_message(status));
    return qv__fail_tree(w, status, &m);
}

qv_status qv__arena_failure(qv_world *w) {
    if (!qv__executor(w)->arena.hit_limit) return QV_NO_MEMORY;
    if (qv__executor(w)->tree_status == QV_QUEUE_LIMIT) return QV_QUEUE_LIMIT;
    message m = {0};
    qv__message_add(
        &m, "one tree queued more than %zu bytes; use smaller batches, or raise .queue_limit",
        qv__executor(w)->arena.limit);
    return qv__fail_tree(w, QV_QUEUE_LIMIT, &m);
}

void qv__add_entity(qv_world *w, message *m, qv_entity e) {
    bool alive = qv__entity_alive(qv__entities(w), e);
    const type_record *names = qv__known(w, qv_type_of(qv_name));
    const qv_name *name = alive && names ? qv__stored(w, names, qv__slot(e)) : NULL;
    if (name && name->text) {
        qv__message_add(m, "%.*s", LONGEST_SHOWN_NAME, name->text);
    } else if (e == QV_WORLD) {
        qv__message_add(m, "world");
    } else {
        qv__message_add(m, "#%" PRIu64, e);
    }
}

void qv__add_name(message *m, label l) {
    const char *run = !l.name && l.site ? strstr(l.site, ".run") : NULL;
    if (!run) {
        qv__message_add(m, "%s", l.name ? l.name : "(unnamed)");
        return;
    }
    run += strlen(".run");
    run += strspn(run, " =");
    qv__message_add(m, "%.*s", (int)strcspn(run, ",}"), run);
}

void qv__add_source(message *m, label l) {
    qv__add_name(m, l);
    if (qv__site_has_place(l.site)) qv__message_add(m, " at ");
    qv__message_add_place(m, l.site);
}

static void add_link(qv_world *w, message *m, const callback_run *link) {
    qv__add_name(m, link->label);
    qv__message_add(m, "(%s%s", link->type ? link->type : "",
                    link->type && link->entity ? ", " : "");
    if (link->entity) qv__add_entity(w, m, link->entity);
    qv__message_add(m, ")");
}

static bool is_first_mention(const callback_run *links, size_t at) {
    for (size_t i = 0; i < at; i++) {
        if (qv__same_label(links[i].label, links[at].label)) return false;
    }
    return true;
}

void qv__add_cycle(qv_world *w, message *m, const callback_run *links, size_t count,
                   size_t omitted) {
    for (size_t i = 0; i < count; i++) {
        if (i > 0) qv__message_add(m, " -> ");
        add_link(w, m, &links[i]);
        if (i == 0 && omitted) qv__message_add(m, " -> (%zu more)", omitted);
    }
    const char *separator = "; ";
    for (size_t i = 0; i < count; i++) {
        if (!links[i].label.site || !is_first_mention(links, i)) continue;
        qv__message_add(m, "%s", separator);
        qv__add_source(m, links[i].label);
        separator = ", ";
    }
}

/* It is filled from the end. A long one keeps its latest links, and its start. */
typedef struct cause_list {
    callback_run links[SHOWN_CAUSES];
    size_t count, omitted;
} cause_list;

static void add_earlier(cause_list *causes, callback_run link) {
    ++*(causes->count < SHOWN_CAUSES ? &causes->count : &causes->omitted);
    causes->links[SHOWN_CAUSES - causes->count] = link;
}

qv_status qv__report_with_causes(qv_world *w, qv_status status, const char *text) {
    const executor *x = qv__executor(w);
    const reaction *open = x->reactions.open;
    cause_list causes = {0};
    if (x->running || x->acting) add_earlier(&causes, qv__running_callback(w));
    for (uint32_t at = (x->running ? x->task->position : x->position).cause; at;
         at = open[at].cause)
        add_earlier(&causes, qv__run_of(w, &open[at]));

    message m = {0};
    qv__message_add(&m, "%s", text ? text : qv_status_message(status));
    if (causes.count) {
        qv__message_add(&m, "; reactions: ");
        qv__add_cycle(w, &m, causes.links + SHOWN_CAUSES - causes.count, causes.count,
                      causes.omitted);
    }
    return qv__report(w, status, &m);
}
