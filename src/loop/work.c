#include "loop/work.h"

#include <stdatomic.h>

#include "executor/value_callbacks.h"
#include "world/gate.h"

/* The pool's thread is given only the event, so the flag that says to stop lies just before that.
 */

static size_t room_before(const qv_type *type) {
    return qv__round_up(sizeof(atomic_bool), type->align);
}
static atomic_bool *cancel_flag(const void *event) { return (atomic_bool *)event - 1; }

bool qv_work_is_cancelled(const void *event) { return event && atomic_load(cancel_flag(event)); }

static qv_status copy_event(qv_world *w, job *j, qv_value event) {
    type_record *r;
    qv_status status = qv__record_for(w, event.type, TRAIT_NO_EVENT, "qv_work_start", &r);
    if (status) return status;
    size_t offset = room_before(r->type);
    j->block = qv__alloc_aligned(qv__allocator(w), offset + r->type->size, r->type->align);
    if (!j->block) return QV_NO_MEMORY;
    atomic_init(cancel_flag(j->block + offset), false);
    status = qv__copy_value(w, r, j->block + offset, event.data);
    if (!status) j->event = (pending_event){r->type, j->block + offset, j->event.target};
    return status;
}

static void free_event(qv_world *w, const job *j) {
    if (j->event.value) qv__pending_event_destroy_value(w, &j->event);
    qv__free_aligned(qv__allocator(w), j->block);
}

static void end_job(job *j) {
    j->ended = true;
    qv__untie(&j->tie);
}

static void cancel(job *j) {
    end_job(j);
    atomic_store(cancel_flag(j->event.value), true);
    j->dequeued = j->held || uv_cancel((uv_req_t *)&j->request) == 0;
}

static void end_with_owner(qv_world *w, tie *t) { cancel(CONTAINER_OF(t, job, tie)); }

static void release_job(qv_world *w, job *j) {
    free_event(w, j);
    qv__release(w, j->release, j->user);
}

static void free_job(event_loop *l, job *j) {
    uv_sem_destroy(&j->finished);
    qv__slab_give_back(&l->jobs, &j->item);
}

void qv__abandon_job(event_loop *l, job *j) {
    if (!j->ended) cancel(j);
    if (!j->dequeued) uv_sem_wait(&j->finished);
    j->is_released = true;
    release_job(l->world, j);
    j->event = (pending_event){0};
    j->site = NULL;
    if (!j->held) return;
    qv__map_remove(&l->held_jobs, (map_key){1, j->number});
    free_job(l, j);
}

void qv__close_jobs(event_loop *l) {
    /* All are cancelled before any is waited for, or the pool would start more meanwhile. */
    EACH_IN_SLAB(job, j, &l->jobs) {
        if (!j->ended) cancel(j);
    }
    EACH_IN_SLAB(job, j, &l->jobs) {
        if (!j->is_released) qv__abandon_job(l, j);
    }
}

static void run_on_pool(uv_work_t *request) {
    job *j = request->data;
    if (!j->skipped) j->run(j->loop->world, j->event.value, j->user);
    uv_sem_post(&j->finished);
}

void qv__retire_job(event_loop *l, job *j, qv_value result) {
    qv__enter(l->world);
    if (j->done && result.type) {
        nested_scope outer = qv__scope_begin_callback(l->world, (label){.name = "work's end"});
        j->done(l->world, result.data, j->user);
        qv__scope_end(l->world, outer);
    }
    release_job(l->world, j);
    qv__loop_end_tree(l);
    free_job(l, j);
}

static void hand_back(event_loop *l, job *j) {
    qv_world *w = l->world;
    qv__world_pin(w);
    bool is_replayed = !j->ended && j->number && !qv__is_unrecorded(w, j->event.type);
    qv_value result = {j->ended ? NULL : j->event.type, j->event.value};
    if (!j->ended) {
        end_job(j);
        if (!j->done) qv__send_as_input(l, &j->event, j->number);
        if (j->done && is_replayed && l->listener) qv__tell_of_event(l, &j->event, j->number);
    }
    qv__set_in_input(w, is_replayed);
    qv__retire_job(l, j, result);
    qv__set_in_input(w, false);
    qv__world_unpin(w);
}

static void after_pool(uv_work_t *request, int error) {
    job *j = request->data;
    event_loop *l = j->loop;
    if (j->is_released) {
        free_job(l, j);
    } else {
        hand_back(l, j);
    }
    qv__loop_release(l);
}

static void queue(event_loop *l, job *j) {
    l->references++;
    uv_queue_work(l->uv, &j->request, run_on_pool, after_pool); /* fails only with no function */
}

job *qv__claim_held_job(event_loop *l, uint64_t number) {
    map_key key = {1, l->jobs_uncounted + number};
    const map_value *found = number ? qv__map_find(&l->held_jobs, key) : NULL;
    if (!found) return NULL;
    job *j = found->pointer;
    qv__map_remove(&l->held_jobs, key);
    end_job(j);
    return j;
}

/* Those that were cancelled go through the pool too, so that they are released as any others. */
void qv__release_held_jobs(event_loop *l) {
    qv__map_clear(&l->held_jobs, &l->allocator);
    EACH_IN_SLAB(job, j, &l->jobs) {
        if (!j->held) continue;
        j->skipped = j->ended;
        j->held = j->dequeued = false;
        queue(l, j);
    }
}

static qv_status new_job(event_loop *l, const qv_work_desc *desc, job **out) {
    if (l->held &&
        !qv__map_reserve(&l->held_jobs, &l->allocator, l->jobs.used + 1 - l->held_jobs.count))
        return QV_NO_MEMORY;
    job *j = qv__slab_take(&l->jobs, &l->allocator);
    if (!j) return QV_NO_MEMORY;
    *j = (job){
        .item = j->item,
        .held = true,
        .made = qv__provenance(l->world, desc->transient, &desc->owner),
        .site = desc->site,
        .event.target = desc->target,
        .run = desc->run,
        .user = desc->user,
        .release = desc->release,
        .loop = l,
        .request.data = j,
    };
    *out = j;
    if (uv_sem_init(&j->finished, 0) == 0) return QV_OK;
    qv__slab_give_back(&l->jobs, &j->item);
    return QV_SYSTEM;
}

/* Until now it has counted as held. A replay does not start late work, so the result of that is
 * recorded as a post. */
static void launch(event_loop *l, job *j, bool is_late) {
    j->number = is_late ? 0 : ++l->jobs_started;
    j->held = l->held;
    if (j->held) {
        qv__map_ensure(&l->held_jobs, &l->allocator, (map_key){1, j->number})->pointer = j;
        return;
    }
    j->skipped = j->ended || j->tie.endings;
    j->dequeued = false;
    queue(l, j);
}

/* Work that is started in a block or a trial waits until that is kept. */
typedef struct logged_job {
    log_entry entry;
    job *job;
    bool is_late;
} logged_job;

static void call_off(qv_world *w, void *entry) { end_job(((logged_job *)entry)->job); }

static void launch_kept(qv_world *w, void *entry) {
    logged_job *logged = entry;
    launch(qv__loop_of(w), logged->job, logged->is_late);
    logged->job = NULL;
}

static void free_if_called_off(qv_world *w, void *entry) {
    job *j = ((logged_job *)entry)->job;
    if (!j) return;
    release_job(w, j);
    free_job(qv__loop_of(w), j);
}

static qv_status launch_when_kept(qv_world *w, job *j) {
    static const log_kind kind = {
        .undo = call_off, .keep = launch_kept, .free = free_if_called_off};
    logged_job *logged = LOG_ENTRY(w, logged_job, &kind);
    if (logged) *logged = (logged_job){logged->entry, j, qv__makes_late_callbacks(w)};
    return logged ? QV_OK : QV_NO_MEMORY;
}

qv_status qv__start_work(event_loop *l, const qv_work_desc *desc, work_done_fn *done,
                         uint64_t *id) {
    qv_world *w = l->world;
    if (!desc->run) return qv__mistake(w, "qv_work_start: .run is NULL");
    job *j;
    qv_status status = new_job(l, desc, &j);
    if (status) return status;

    status = qv__pending_event_tie(w, &j->event, &j->tie, end_with_owner, &desc->owner);
    if (!status) status = copy_event(w, j, desc->event);
    if (!status && qv__is_logging(w)) status = launch_when_kept(w, j);
    if (status) {
        free_event(w, j);
        end_job(j);
        free_job(l, j);
        return status;
    }
    j->done = done;
    *id = qv__slab_id(&j->item);
    qv__item_changed(qv__store(w), ITEM_NEW_WORK, j, 0);
    if (!qv__is_logging(w)) launch(l, j, qv__makes_late_callbacks(w));
    return QV_OK;
}

qv_status qv_work_cancel(qv_world *w, qv_work handle) {
    const event_loop *l = qv__loop_of(w);
    job *j = l ? qv__slab_find(&l->jobs, handle.id) : NULL;
    if (!j || j->ended || j->tie.endings) return QV_STALE;
    qv_status status = qv__begin_ending(w);
    if (!status) status = qv__end_tie(w, &j->tie);
    return qv__end(w, status);
}
