#include "machine/chart/builder.h"

#include "machine/routine.h"

enum { MOST_PARTS = 256, MOST_TRANSITIONS = 65536 };

QV_EVENT(qv_done, QV_FIELDS(state));

static qv_status status_of(const qv_chart_builder *b) {
    return b ? b->chart->env.status : QV_NO_MEMORY;
}

/* NULL stays NULL, and so does everything after a failure. */
static const char *copy_name(qv_chart_builder *b, const char *name) {
    if (!name || status_of(b) != QV_OK) return NULL;
    if (strnlen(name, QV_MAX_STATE_NAME + 1) > QV_MAX_STATE_NAME) {
        REFUSE(b, "the name \"%.20s...\" is longer than %d bytes", name, QV_MAX_STATE_NAME);
        return NULL;
    }
    const char *copy = qv__copy_string(&b->chart->env.memory, name);
    if (!copy) qv__builder_lacks_memory(b);
    return copy;
}

static qv_status add_part(qv_chart_builder *b, chart_state *n, const qv_state_part *given) {
    machine_env *env = &b->chart->env;
    if (given->data_size > QV_MAX_MACHINE_DATA)
        return REFUSE(b, "\"%s\" keeps over %d bytes of data", n->name, QV_MAX_MACHINE_DATA);
    const char *fault = qv__data_type_fault(given->data_type, given->data_size);
    if (fault) return REFUSE(b, "the .data_type of \"%s\" %s", n->name, fault);
    qv_body body = given->body;
    if (!body.run && (body.cleanup || body.locals_size))
        return REFUSE(b, "the body of \"%s\" has no .run", n->name);
    if (body.run && qv__env_keep(env, qv__body_check(env, b->site, &body)) != QV_OK)
        return env->status;
    if (body.locals) {
        void *copy = qv__alloc(&env->memory, body.locals_size);
        if (!copy) return qv__builder_lacks_memory(b);
        body.locals = memcpy(copy, body.locals, body.locals_size);
    }
    chart_part *p = &n->parts[n->part_count++];
    *p = (chart_part){.does = *given, .state = n->index};
    p->does.body = body;
    n->parts_end = p + 1;
    return QV_OK;
}

static bool does_something(const qv_state_part *p) {
    return p->create || p->enter || p->update_many || p->update || p->exit || p->destroy ||
           p->body.run || p->body.cleanup || p->body.locals_size;
}

static qv_status add_parts(qv_chart_builder *b, chart_state *n, const qv_state_desc *s) {
    size_t count = 0;
    while (s->parts && s->parts[count]) count++;
    if (count > MOST_PARTS) return REFUSE(b, "\"%s\" has over %d parts", n->name, MOST_PARTS);
    n->parts = qv__alloc(&b->chart->env.memory, (count + 1) * sizeof(chart_part));
    n->parts_end = n->parts;
    if (!n->parts) return qv__builder_lacks_memory(b);

    qv_state_part own = {s->create, s->enter,   s->update_many, s->update, s->body,
                         s->exit,   s->destroy, s->data_size,   s->user,   s->data_type};
    if (does_something(&own)) add_part(b, n, &own);
    for (size_t i = 0; i < count && status_of(b) == QV_OK; i++) add_part(b, n, s->parts[i]);
    return status_of(b);
}

static qv_status add_target(qv_chart_builder *b, draft_transition *d, const char *name) {
    if (!name || status_of(b) != QV_OK) return status_of(b);
    if (d->made.target_count == QV_MAX_REGIONS)
        return REFUSE(b, "transition %u has over %d targets", d->number, QV_MAX_REGIONS);
    if (!RESERVE(&b->chart->env.memory, b->targets, b->target_capacity, b->target_count + 1))
        return qv__builder_lacks_memory(b);
    if (d->made.target_count++ == 0) d->first_target = b->target_count;
    b->targets[b->target_count++] = copy_name(b, name);
    return status_of(b);
}

/* Adds a copy of the draft that waits for this event, which may be NULL. */
static qv_status add_draft(qv_chart_builder *b, draft_transition d, const qv_type *event) {
    machine_env *env = &b->chart->env;
    if (status_of(b) != QV_OK) return status_of(b);
    if (b->draft_count == MOST_TRANSITIONS)
        return REFUSE(b, "it has over %d transitions", MOST_TRANSITIONS);
    if (event && qv__env_keep(env, qv__env_check_event(env, b->site, event)) != QV_OK)
        return env->status;
    if (!RESERVE(&env->memory, b->drafts, b->draft_capacity, b->draft_count + 1))
        return qv__builder_lacks_memory(b);
    d.made.event = event;
    d.from = copy_name(b, d.from);
    d.done = copy_name(b, d.done);
    b->drafts[b->draft_count++] = d;
    return status_of(b);
}

static void add_states_transitions(qv_chart_builder *b, int index, const qv_state_desc *s) {
    draft_transition initial = {.made.is_initial = true, .state = index};
    if (s->initial && add_target(b, &initial, s->initial) == QV_OK) add_draft(b, initial, NULL);
    for (const qv_type *const *event = s->defers; event && *event && !status_of(b); event++)
        add_draft(b, (draft_transition){.made.is_deferral = true, .state = index}, *event);
}

qv_status qv_chart_add_state(qv_chart_builder *b, const qv_state_desc *s) {
    if (status_of(b) != QV_OK) return status_of(b);
    qv_chart *chart = b->chart;
    uint32_t index = chart->state_count;
    if (!s) return REFUSE(b, "state %u is NULL", index);
    if (!s->name || !*s->name) return REFUSE(b, "state %u has no name", index);
    if (index == QV_MAX_STATES) return REFUSE(b, "it has over %d states", QV_MAX_STATES);
    if (s->history > QV_HISTORY_DEEP) return REFUSE(b, "\"%s\" has an unknown .history", s->name);

    if (!RESERVE(&chart->env.memory, chart->states, b->state_capacity, index + 1))
        return qv__builder_lacks_memory(b);
    chart_state *n = &chart->states[chart->state_count++];
    *n = (chart_state){.index = (uint8_t)index,
                       .history = (uint8_t)s->history,
                       .is_parallel = s->parallel,
                       .is_final = s->final,
                       .shown_as = s->shown_as};
    n->own_name = n->name = copy_name(b, s->name);
    b->parents[index] = copy_name(b, s->parent);
    add_states_transitions(b, (int)index, s);
    return status_of(b) == QV_OK ? add_parts(b, n, s) : status_of(b);
}

/* NULL if there is none. */
static const char *fault_in(const qv_transition_desc *t) {
    bool has_target = t->to || (t->targets && *t->targets);
    bool names_event = t->event || (t->events && *t->events) || t->done;
    if (t->initial && (!has_target || names_event || t->any_event || t->seconds > 0 || t->guard))
        return "is an .initial, so it has targets and perhaps an action, and no more";
    if (t->any_event && names_event) return "has .any_event, so it needs no other";
    if (has_target || names_event || t->any_event) return NULL;
    if (!t->action) return "has no .to, no .action and no event";
    return t->seconds > 0 && !t->from ? "has a delay and no .to, so it needs a .from" : NULL;
}

qv_status qv_chart_add_transition(qv_chart_builder *b, const qv_transition_desc *t) {
    if (status_of(b) != QV_OK) return status_of(b);
    uint32_t number = b->transitions_given++;
    if (!t) return REFUSE(b, "transition %u is NULL", number);
    if (!qv__is_within_a_year(t->seconds)) {
        return REFUSE(b, "transition %u has .seconds = %g; give from 0 to a year", number,
                      t->seconds);
    }
    if (fault_in(t)) return REFUSE(b, "transition %u %s", number, fault_in(t));

    draft_transition d = {.made = {.guard = t->guard,
                                   .action = t->action,
                                   .user = t->user,
                                   .after = qv__micros(t->seconds),
                                   .on_any_event = t->any_event,
                                   .is_internal = t->internal,
                                   .is_initial = t->initial},
                          .from = t->from,
                          .number = number,
                          .state = QV_NO_STATE};
    add_target(b, &d, t->to);
    for (const char *const *name = t->targets; name && *name && !status_of(b); name++)
        add_target(b, &d, *name);

    uint32_t before = b->draft_count;
    if (t->event) add_draft(b, d, t->event);
    for (const qv_type *const *event = t->events; event && *event && !status_of(b); event++)
        add_draft(b, d, *event);
    d.done = t->done;
    if (t->done || b->draft_count == before) add_draft(b, d, t->done ? qv_type_of(qv_done) : NULL);
    return status_of(b);
}

static void add_listed(qv_chart_builder *b, const qv_chart_desc *d) {
    if ((d->state_count && !d->states) || (d->transition_count && !d->transitions)) {
        REFUSE(b, "a list is NULL, but its count is not 0");
        return;
    }
    for (size_t i = 0; i < d->state_count && status_of(b) == QV_OK; i++)
        qv_chart_add_state(b, &d->states[i]);
    for (size_t i = 0; i < d->transition_count && status_of(b) == QV_OK; i++)
        qv_chart_add_transition(b, &d->transitions[i]);
}

qv_chart_builder *qv_chart_begin_using(const qv_chart_desc *d) {
    if (qv__lacks_desc(d, "chart")) return NULL;
    allocator memory = {d->resize ? d->resize : qv__resize_with_libc, .user = d->user};
    machine_env env = {memory, .on_error = d->on_error, .user = d->user, .kind = "chart"};

    qv_chart_builder *b = qv__alloc_zeroed(&env.memory, sizeof *b);
    qv_chart *chart = b ? qv__alloc(&env.memory, sizeof *chart) : NULL;
    if (!chart) {
        qv__free(&env.memory, b);
        qv__env_report(&env, NULL, QV_NO_MEMORY, "there is no memory to build it");
        if (d->release) d->release(NULL, d->user);
        return NULL;
    }
    *chart = (qv_chart){.env = env,
                        .references = 1,
                        .enter = d->enter,
                        .exit = d->exit,
                        .changed = d->changed,
                        .release = d->release,
                        .shown_as = d->shown_as,
                        .site = d->site,
                        .site_of = d->site_of_};
    b->chart = chart;
    b->site = d->site;
    chart->env.name = copy_name(b, d->name);
    if (status_of(b) == QV_OK) add_listed(b, d);
    return b;
}

qv_chart *qv_chart_finish(qv_chart_builder *builder) {
    if (!builder) return NULL;
    if (status_of(builder) == QV_OK) qv__link_chart(builder);

    qv_chart *chart = builder->chart;
    const allocator *memory = &chart->env.memory;
    for (uint32_t i = 0; i < chart->state_count; i++) qv__free(memory, builder->parents[i]);
    for (uint32_t i = 0; i < builder->draft_count; i++) {
        qv__free(memory, builder->drafts[i].from);
        qv__free(memory, builder->drafts[i].done);
    }
    for (uint32_t i = 0; i < builder->target_count; i++) qv__free(memory, builder->targets[i]);
    qv__free(memory, builder->drafts);
    qv__free(memory, (void *)builder->targets);
    qv__free(memory, builder);

    if (chart->env.status == QV_OK) return chart;
    qv_chart_release(chart);
    return NULL;
}
