/* Showing a journal's replay, and going to any of its steps. */
#include <quiver/inspector.h>

#include "base/memory.h"
#include "net/inspector/inspector.h"

#define THE_END UINT64_MAX

inspector *qv__inspect_recording(qv_fault *fault) {
    inspector *in;
    if (qv__open_inspector(0, &in, fault)) return NULL;
    in->read_only = true;
    in->recording = (recording){.is_open = true, .is_seeking = true, .target = THE_END};
    char url[sizeof(qv_inspector){0}.url];
    qv__inspector_url(in, url, sizeof url);
    fprintf(stderr, "quiver: the inspector is at %s\n", url);
    return in;
}

qv_status qv__inspect_replay(inspector *in, qv_world *w) {
    recording *r = &in->recording;
    r->replays++;
    r->step = 0;
    r->must_restart = r->is_at_end = r->is_in_step = false;
    for (size_t i = 0; i < MOST_PAGES; i++) in->pages[i].cursor = 0;
    qv_observer life;
    return qv__attach_inspector(in, w, (qv_owner){0}, &life);
}

static void note_rest(recording *r, uint64_t step) {
    uint32_t known = r->rest_capacity;
    r->step = step;
    r->is_in_step = false;
    if (r->furthest < step) r->furthest = step;
    if (step >= UINT32_MAX ||
        !RESERVE(LIBC_ALLOCATOR, r->is_rest, r->rest_capacity, (size_t)step + 1))
        return;
    memset(r->is_rest + known, 0, r->rest_capacity - known);
    r->is_rest[step] = true;
}

bool qv__inspect_between_steps(uint64_t steps, void *user) {
    inspector *in = user;
    recording *r = &in->recording;
    if (r->must_restart || in->is_interrupted) return false;
    note_rest(r, steps);
    qv__serve_pages_if_due(in, false);
    if (r->is_seeking && !r->must_restart && steps >= r->target) in->mode = PAUSING;
    if (!r->must_restart) qv__stop_if_asked(in, false);
    r->is_in_step = true;
    return !r->must_restart && !in->is_interrupted;
}

bool qv__inspect_end_of_replay(inspector *in, uint64_t steps) {
    recording *r = &in->recording;
    if (!r->must_restart && !in->is_interrupted) {
        note_rest(r, steps);
        r->is_at_end = r->has_known_end = true;
    }
    while (in->world && !r->must_restart && !in->is_interrupted) {
        in->mode = PAUSING;
        qv__stop_if_asked(in, false);
    }
    return r->must_restart && !in->is_interrupted;
}

void qv__close_recording(inspector *in) {
    qv__free(LIBC_ALLOCATOR, in->recording.is_rest);
    in->recording = (recording){0};
    qv__release_inspector(in);
}

/* A step inside a batch stands for that batch's start on the way back, and for its end otherwise.
 */
void qv__go_to_step(inspector *in, uint64_t step) {
    recording *r = &in->recording;
    bool is_earlier = step < r->step || (step == r->step && r->is_in_step);
    if (!is_earlier && (r->is_at_end || (step == r->step && in->mode == PAUSED))) return;
    while (is_earlier && step > 0 && step < r->rest_capacity && !r->is_rest[step]) step--;
    r->target = r->has_known_end && step >= r->furthest && !is_earlier ? THE_END : step;
    r->must_restart |= is_earlier;
    r->is_seeking = true;
    in->mode = RUNNING;
    in->hit = 0;
}

json_t *qv__describe_recording(const recording *r) {
    if (!r->is_open) return json_null();
    return json_pack("{s:o,s:o,s:o,s:b,s:b,s:b}", "step", json_id(r->step), "steps",
                     json_id(r->furthest), "replays", json_id(r->replays), "isSeeking",
                     r->is_seeking, "isInStep", r->is_in_step, "isAtEnd", r->is_at_end);
}
