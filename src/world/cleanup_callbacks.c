/* Users' functions that run when an owner ends. */
#include "executor/call_frame.h"
#include "executor/error_report.h"
#include "internal_trial.h"
#include "world/owners.h"

static void forget(qv_world *w, tie *t) {
    qv__untie(t);
    qv__slab_give_back(&w->cleanups, &CONTAINER_OF(t, cleanup, tie)->item);
    qv__trim_if_sparse(w, &w->cleanups);
}

static void run_cleanup(qv_world *w, tie *t) {
    cleanup due = *CONTAINER_OF(t, cleanup, tie);
    forget(w, t);
    qv__release(w, due.run, due.user);
}

static qv_status add_cleanup(qv_world *w, const qv_owner *owner, qv_release_fn *run, void *user,
                             uint64_t *id) {
    if (!run) return qv__mistake(w, "qv_cleanup_create: the function is NULL");
    cleanup *c = qv__slab_take(&w->cleanups, qv__allocator(w));
    if (!c) return QV_NO_MEMORY;
    c->run = run;
    c->user = user;
    c->site = NULL;
    *id = qv__slab_id(&c->item);
    qv_status status = qv__tie(w, &c->tie, run_cleanup, owner);
    if (!status) status = qv__log_new(w, &c->tie);
    if (status) forget(w, &c->tie);
    return status;
}

qv_cleanup qv_cleanup_create(qv_world *w, qv_owner owner, qv_release_fn *run, void *user) {
    uint64_t id = 0;
    qv_status status = qv__begin(w);
    if (!status) status = add_cleanup(w, &owner, run, user, &id);
    return (qv_cleanup){qv__end_with_handle(w, status, id)};
}

void qv__make_cleanup_early(qv_world *w, qv_cleanup handle) {
    cleanup *c = qv__slab_find(&w->cleanups, handle.id);
    if (c) qv__chain_push(&w->early_cleanups, &c->tie.link);
}

void qv__set_cleanup_site(qv_world *w, qv_cleanup handle, const char *site) {
    cleanup *c = qv__slab_find(&w->cleanups, handle.id);
    if (c) c->site = site;
}

qv_status qv_cleanup_cancel(qv_world *w, qv_cleanup handle) {
    cleanup *c = qv__slab_find(&w->cleanups, handle.id);
    if (!c || (c->tie.endings && qv__is_logging(w))) return QV_STALE;
    return qv__end_tie_with(w, &c->tie, forget);
}

bool qv__cleanup_is_pending(const qv_world *w, qv_cleanup handle) {
    const cleanup *c = qv__slab_find(&w->cleanups, handle.id);
    return c && !c->tie.endings;
}

bool qv__run_cleanup_if_kept(qv_world *w, qv_cleanup handle) {
    cleanup *c = qv__is_logging(w) ? qv__slab_find(&w->cleanups, handle.id) : NULL;
    if (c && !c->tie.endings) qv__end_tie(w, &c->tie);
    return c;
}

void qv__end_cleanups(qv_world *w) {
    EACH_IN_SLAB(cleanup, c, &w->cleanups) run_cleanup(w, &c->tie);
}
