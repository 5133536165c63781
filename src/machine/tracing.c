#include "machine/tracing.h"

#include "base/text.h"

const char *qv__traced_name(const runner *r) { return r->env.name ? r->env.name : "a machine"; }

/* A crowd goes by its name, which outlasts a reload. */
uint64_t qv__region_key(const runner *r) {
    uint64_t key = r->kind->id_of && r->env.name ? qv__hash_text(r->env.name) : (uintptr_t)r;
    return key * QV_MAX_REGIONS | UINT64_C(1) << 63;
}

const char *qv__machine_site(const runner *r) {
    return r->options.site ? r->options.site : r->options.chart->site;
}

const char *qv__callback_site(const runner *r, void *user, qv_callback_ which) {
    const qv_chart *chart = r->options.chart;
    const char *site = chart->site_of && user ? chart->site_of(user, which) : NULL;
    return site ? site : chart->site ? chart->site : r->options.site;
}

static char *append(char *end, const char *text) {
    size_t length = strnlen(text, QV_MAX_STATE_NAME);
    memcpy(end, text, length);
    end[length] = '\0';
    return end + length;
}

trace_span qv__trace_callback(const runner *r, qv_entity e, const chart_state *n, void *user,
                              qv_callback_ which) {
    static const char *const names[] = {
        [QV_ENTER_] = " enter", [QV_UPDATE_] = " update", [QV_EXIT_] = " exit",
        [QV_BODY_] = " body",   [QV_ACTION_] = " action", [QV_CHANGED_] = " changed"};
    char name[3 * (QV_MAX_STATE_NAME + 1)];
    char *end = append(name, qv__traced_name(r));
    if (n) end = append(append(end, "."), n->name);
    append(end, names[which]);
    label who = {name, qv__callback_site(r, user, which)};
    return qv__trace_begin(r->env.world,
                           (trace_event){.kind = TRACED_STATE, .label = who, .entity = e});
}

trace_span qv__trace_part(const runner *r, qv_entity e, const chart_part *p, qv_callback_ which) {
    return qv__trace_callback(r, e, &r->options.chart->states[p->state], p->does.user, which);
}

trace_span qv__trace_move(const qv_machine *m, const chart_state *from, const chart_state *to,
                          const chart_transition *by) {
    const runner *r = m->runner;
    bool has_callers_line = !by && !qv__is_event(qv__reason(r->env.world));
    const char *site =
        has_callers_line ? NULL : qv__callback_site(r, by ? by->user : NULL, QV_MOVE_);
    return qv__trace_begin(r->env.world,
                           (trace_event){.kind = TRACED_MACHINE,
                                         .label = {qv__traced_name(r), site},
                                         .entity = m->entity,
                                         .before = from ? from->name : NULL,
                                         .after = to ? to->name : "(off)",
                                         .target = qv__region_key(r) + qv__first_lane(to)});
}

void qv__trace_placing(const qv_machine *m) {
    for (uint32_t lane = 0; lane < qv__chart_of(m)->lane_count; lane++) {
        const chart_state *leaf = m->enabled ? qv__leaf_in(m, lane) : NULL;
        if (leaf || !lane) qv__trace_end(m->runner->env.world, qv__trace_move(m, NULL, leaf, NULL));
    }
}
