/* Answering a page's questions, and carrying out its commands. */
#include "base/memory.h"
#include "internal.h"
#include "net/inspector/inspector.h"

enum { MOST_HELD_EDITS = 100 };

static json_t *refuse(const char *why) {
    return json_pack("{s:o}", "fault", qv__inspect_text(why));
}

static bool may_stop(const inspector *in) { return !in->read_only || in->recording.is_open; }

static json_t *describe_run(const inspector *in) {
    static const char *const modes[] = {"running", "pausing", "tree", "tick", "paused"};
    bool is_hit = in->mode == PAUSED && in->hit;
    return json_pack("{s:s,s:o,s:o,s:i,s:f,s:b,s:b,s:o}", "mode", modes[in->mode], "stops",
                     json_id(in->stops), "hit", json_id(is_hit ? in->hit : 0), "hitIndex",
                     is_hit ? in->hit_index : -1, "time", qv__to_seconds(qv__time_shown(in->world)),
                     "hasTicks", qv__has_ticks(in->world), "mayStop", may_stop(in), "recording",
                     qv__describe_recording(&in->recording));
}

static json_t *with_panels(json_t *view, qv_world *w, const json_t *question) {
    static const struct {
        const char *name;
        json_t *(*describe)(qv_world *w, const json_t *look);
    } panels[] = {{"problems", qv__inspect_problems},
                  {"trials", qv__inspect_trials},
                  {"callbacks", qv__inspect_callbacks},
                  {"charts", qv__inspect_states},
                  {"graph", qv__inspect_graph}};
    const json_t *wanted = json_object_get(question, "panels");
    for (size_t i = 0; view && i < COUNT_OF(panels); i++) {
        if (json_is_true(json_object_get(wanted, panels[i].name)))
            view = qv__with_member(view, panels[i].name, panels[i].describe(w, question));
    }
    return view;
}

static json_t *look(inspector *in, open_page *p, const json_t *question) {
    qv_world *w = in->world;
    uint64_t after = json_is_true(json_object_get(question, "afresh")) ? 0 : p->cursor;
    p->cursor = qv__newest_entry(w);
    json_t *breakpoints = in->breakpoints.json ? json_incref(in->breakpoints.json) : json_array();
    json_t *view =
        json_pack("{s:o,s:o,s:o,s:o,s:o,s:o,s:b}", "rows", qv__inspect_entity_tree(w, question),
                  "entity", qv__inspect_entity(w, id_in(question, "selected")), "trees",
                  qv__inspect_trees(w, after, id_in(question, "only")), "run", describe_run(in),
                  "breakpoints", breakpoints, "problemCount", json_id(qv__count_problems(w)),
                  "tracing", qv_tracing(w));
    return with_panels(view, w, question);
}

static json_t *why(inspector *in, open_page *p, const json_t *question) {
    return qv__inspect_why(in->world, question);
}

static json_t *tree(inspector *in, open_page *p, const json_t *question) {
    return qv__inspect_tree_from(in->world, id_in(question, "first"), id_in(question, "only"));
}

/* What the edit sets off may end the inspector, or the world. */
static json_t *make_edit(inspector *in, const json_t *question) {
    qv_world *w = in->world;
    qv_fault fault = {0};
    qv_batch_begin(w);
    uint64_t first = qv__begin_inspector_edit(w);
    qv_status status = qv__inspect_edit(w, question, &fault);
    qv__end_inspector_edit(w, first);
    bool is_closed = qv_batch_end(w) == QV_CLOSED;
    if (is_closed && in->mode == PAUSED) in->mode = RUNNING;
    if (is_closed || !in->world) return NULL;
    return status ? refuse(fault.text) : qv__inspect_tree_from(w, first, QV_NONE);
}

/* A journal records a turn whole, so a replay could not put an edit in the middle of one. */
static json_t *edit(inspector *in, open_page *p, const json_t *question) {
    if (in->recording.is_open) return refuse("a recording cannot be changed");
    if (in->read_only) return refuse("this inspector is read-only");
    if (!in->is_mid_turn || !qv__is_recording(in->world)) return make_edit(in, question);
    if (json_array_size(in->held_edits) == MOST_HELD_EDITS)
        return refuse("too many edits are waiting");
    if (!in->held_edits) in->held_edits = json_array();
    if (json_array_append_new(in->held_edits, json_deep_copy(question)) != 0) return NULL;
    return json_pack("{s:b}", "isHeld", true);
}

void qv__make_held_edits(inspector *in) {
    json_t *edits = in->held_edits;
    in->held_edits = NULL;
    in->is_serving = true;
    for (size_t i = 0; in->world && i < json_array_size(edits); i++)
        json_decref(make_edit(in, json_array_get(edits, i)));
    in->is_serving = false;
    json_decref(edits);
}

static json_t *run(inspector *in, open_page *p, const json_t *question) {
    static const char *const names[] = {
        [RUNNING] = "on", [PAUSING] = "pause", [TO_NEXT_TREE] = "tree", [TO_NEXT_TICK] = "tick"};
    const char *to = text_in(question, "to");
    if (!may_stop(in)) return refuse("this inspector is read-only");
    if (in->recording.is_open && strcmp(to, "step") == 0) {
        qv__go_to_step(in, id_in(question, "step"));
        return json_object();
    }
    size_t mode = 0;
    while (mode < COUNT_OF(names) && strcmp(names[mode], to) != 0) mode++;
    if (mode == COUNT_OF(names)) return refuse("that is no way to run");
    bool stays = in->mode == PAUSED && (mode == PAUSING || in->recording.is_at_end);
    if (!stays && !in->recording.must_restart) in->mode = (run_mode)mode;
    return json_object();
}

static json_t *set_breakpoints(inspector *in, open_page *p, const json_t *question) {
    qv_fault fault;
    if (!may_stop(in)) return refuse("this inspector is read-only");
    if (qv__set_breakpoints(&in->breakpoints, in->world, json_object_get(question, "all"), &fault))
        return refuse(fault.text);
    in->hit_index = -1;
    return json_object();
}

static json_t *reset(inspector *in, open_page *p, const json_t *question) {
    qv__reset_costs(in->world);
    return json_object();
}

bool qv__answer(inspector *in, open_page *p, const json_t *question, json_t **answer) {
    static const struct {
        const char *type;
        json_t *(*answer)(inspector *in, open_page *p, const json_t *question);
    } questions[] = {{"look", look},  {"why", why}, {"tree", tree},
                     {"edit", edit},  {"run", run}, {"breakpoints", set_breakpoints},
                     {"reset", reset}};
    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        if (strcmp(questions[i].type, text_in(question, "type")) != 0) continue;
        *answer = in->world ? questions[i].answer(in, p, question) : NULL;
        return true;
    }
    return false;
}
