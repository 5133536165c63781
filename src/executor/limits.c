#include "executor/limits.h"

#include <inttypes.h>

#include "executor/attempt.h"
#include "executor/error_report.h"
#include "executor/recursion_limit.h"
#include "internal.h"

/* Small trees are never sampled. The stride is prime, so that it drifts through a cycle. */
enum { LONGEST_FIRST_COUNTDOWN = 1 << 16, SAMPLE_STRIDE = 251, SAMPLES_WANTED = 1000 };

void qv__guard_init(qv_world *w, const qv_world_desc *desc) {
    guard *g = &qv__executor(w)->guard;
    g->family_limit = desc->family_limit ? desc->family_limit : 100;
    g->repeat_limit = desc->repeat_limit ? desc->repeat_limit : 100;
    g->callback_limit = desc->callback_limit ? desc->callback_limit : 10000000;
    uint64_t unsampled = (g->callback_limit - 1) / 16 + 1;
    g->first_countdown =
        unsampled < LONGEST_FIRST_COUNTDOWN ? (int32_t)unsampled : LONGEST_FIRST_COUNTDOWN;
    g->budget = g->callback_limit - (uint64_t)g->first_countdown;
    qv__restart_callback_count(w);
}

void qv__guard_reset(qv_world *w) {
    guard *g = &qv__executor(w)->guard;
    if (g->hot_callbacks[0].samples) memset(g->hot_callbacks, 0, sizeof g->hot_callbacks);
    g->budget = g->callback_limit - (uint64_t)g->first_countdown;
    qv__restart_callback_count(w);
    g->exhausted = false;
    g->reports = 0;
    g->repeat_count = 0;
    qv__map_clear(&g->tallies, qv__allocator(w));
    if (qv__is_closing(w)) qv__guard_exhaust(w);
}

uint64_t qv__cut_short_count(const qv_world *w) { return qv__executor(w)->guard.cut_short_count; }

void qv__guard_exhaust(qv_world *w) {
    qv__executor(w)->guard.cut_short_count += !qv__is_in_trial(w);
    qv__executor(w)->guard.exhausted = true;
    qv__executor(w)->countdown = 0;
    qv__needs_cleanup(w);
}

void qv__guard_give_up(qv_world *w, qv_status why) {
    if (!qv__executor(w)->guard.exhausted) qv__dropped(w, why, "the rest of", "the tree");
    qv__guard_exhaust(w);
}

/* Keeps the most frequent in order. A newcomer takes over the last one's count, so a frequent
 * callback cannot be kept out by many rare ones. */
static void take_sample(guard *g, label l) {
    size_t i = 0;
    while (i < HOT_CALLBACKS - 1 && g->hot_callbacks[i].samples &&
           !qv__same_label(g->hot_callbacks[i].label, l))
        i++;
    uint64_t samples = g->hot_callbacks[i].samples + 1;
    for (; i > 0 && g->hot_callbacks[i - 1].samples < samples; i--)
        g->hot_callbacks[i] = g->hot_callbacks[i - 1];
    g->hot_callbacks[i].label = l;
    g->hot_callbacks[i].samples = samples;
}

static void report_hot_callbacks(qv_world *w) {
    const guard *g = &qv__executor(w)->guard;
    uint64_t total = 0;
    for (size_t i = 0; i < HOT_CALLBACKS; i++) total += g->hot_callbacks[i].samples;

    message m = {0};
    qv__message_add(&m, "one tree ran %" PRIu64 " callbacks, and the rest are skipped; most were",
                    g->callback_limit);
    for (size_t i = 0; i < 3 && total && g->hot_callbacks[i].samples; i++) {
        qv__message_add(&m, i ? ", " : " ");
        qv__add_source(&m, g->hot_callbacks[i].label);
        qv__message_add(&m, " (about %" PRIu64 "%%)", 100 * g->hot_callbacks[i].samples / total);
    }
    qv__fail_tree(w, QV_CALLBACK_LIMIT, &m);
}

bool qv__check_callback_limit(qv_world *w, label next) {
    guard *g = &qv__executor(w)->guard;
    qv__executor(w)->countdown = 0;
    if (g->exhausted) return false;
    if (g->budget == 0) {
        qv__guard_exhaust(w);
        report_hot_callbacks(w);
        return false;
    }
    take_sample(g, next);
    uint64_t stride = g->callback_limit / SAMPLE_STRIDE < SAMPLES_WANTED ? 1 : SAMPLE_STRIDE;
    if (qv__is_vetoed(w)) stride = 1; /* so that each listener is seen, and skipped */
    if (stride > g->budget) stride = g->budget;
    g->budget -= stride;
    qv__executor(w)->countdown = (int32_t)stride - 1;
    qv__needs_cleanup(w);
    return true;
}

uint64_t *qv__tally(qv_world *w, const void *key, uint64_t number) {
    qv__needs_cleanup(w);
    map_value *count =
        qv__map_ensure(&qv__executor(w)->guard.tallies, qv__allocator(w), qv__key(key, number));
    if (count) return &count->number;
    qv__guard_give_up(w, QV_NO_MEMORY);
    return NULL;
}

void qv__drop_tally(qv_world *w, const void *key, uint64_t number) {
    qv__map_remove(&qv__executor(w)->guard.tallies, qv__key(key, number));
}

void qv__guard_forget_name(qv_world *w, const char *name) {
    guard *g = &qv__executor(w)->guard;
    for (size_t i = 0; i < HOT_CALLBACKS; i++) qv__forget_name_in(&g->hot_callbacks[i].label, name);
    for (size_t i = 0; i < REMEMBERED_REPEATS; i++) qv__forget_name_in(&g->repeats[i].label, name);
}

callback_run qv__running_callback(const qv_world *w) {
    if (qv__executor(w)->acting) return *qv__executor(w)->acting;
    reaction running = qv__running_reaction(w);
    return running.listener ? qv__run_of(w, &running)
                            : (callback_run){.label = {.name = "the program"}};
}

static bool same_run(const callback_run *x, const callback_run *y) {
    return qv__same_label(x->label, y->label) && x->type == y->type && x->entity == y->entity;
}

/* The callbacks in the loop: those that asked for a repeat since the latest one last did. */
static size_t latest_cycle(const guard *g, callback_run links[REMEMBERED_REPEATS]) {
    size_t known = g->repeat_count < REMEMBERED_REPEATS ? g->repeat_count : REMEMBERED_REPEATS;
    size_t count = 0;
    while (count < known) {
        callback_run *link = &links[REMEMBERED_REPEATS - ++count];
        *link = g->repeats[(g->repeat_count - count) % REMEMBERED_REPEATS];
        if (count > 1 && same_run(link, &links[REMEMBERED_REPEATS - 1])) break;
    }
    return count;
}

bool qv__may_repeat(qv_world *w, const void *key, qv_entity e, const char *what, const char *name,
                    callback_run asked_by) {
    guard *g = &qv__executor(w)->guard;
    g->repeats[g->repeat_count++ % REMEMBERED_REPEATS] = asked_by;
    uint64_t *count = qv__tally(w, key, e);
    if (!count) return false;
    if (++*count <= g->repeat_limit) return true;
    if (*count > g->repeat_limit + UINT64_C(1)) return false;

    message m = {0};
    qv__message_add(&m, "loop: %u %s %s", g->repeat_limit, what, name);
    if (e != QV_NONE) {
        qv__message_add(&m, " on ");
        qv__add_entity(w, &m, e);
    }
    qv__message_add(&m, " in one tree, and the rest are skipped: ");
    callback_run links[REMEMBERED_REPEATS];
    size_t length = latest_cycle(g, links);
    qv__add_cycle(w, &m, links + REMEMBERED_REPEATS - length, length, 0);
    qv__fail_tree(w, QV_LOOP, &m);
    return false;
}

uint64_t qv__callback_limit(const qv_world *w) { return qv__executor(w)->guard.callback_limit; }
