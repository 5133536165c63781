#include "signal/publish.h"

#include "react/report.h"
#include "signal/computed.h"
#include "signal/diff.h"
#include "signal/effect.h"
#include "signal/signal.h"

static bool list_shown_rows(qv_world *w, const row_list *l, diff_list *out) {
    *out = (diff_list){qv__alloc(qv__allocator(w), qv__sequence_count(&l->shown) * sizeof(qv_diff)),
                       0};
    if (!out->diffs) return false;
    for (const place *p = qv__sequence_at(&l->shown, 0); p; p = qv__place_next(p), out->count++) {
        qv_signal item = CONTAINER_OF(p, row, shown)->item;
        out->diffs[out->count] = (qv_diff){QV_ROW_INSERTED, out->count, out->count, item};
    }
    return true;
}

/* It runs past the callback limit, as one that missed some diffs could make no sense of the next.
 */
static void call_watcher(qv_world *w, const node *n, qv_diffs_fn *run, diff_list changes) {
    if (changes.count == 0) return;
    aside saved = qv__aside_begin_callback(w, qv__node_label(n));
    run(w, changes.diffs, changes.count, n->user);
    qv__aside_end(w, saved);
}

static void tell(qv_world *w, const row_list *l, watcher *who, diff_list changes) {
    const node *n = qv__find_effect(w, who->effect);
    if (!n) return;
    if (who->caught_up) {
        call_watcher(w, n, who->run, changes);
    } else if (list_shown_rows(w, l, &changes)) {
        who->caught_up = true;
        call_watcher(w, n, who->run, changes);
        qv__free(qv__allocator(w), changes.diffs);
    } else {
        qv__run_lacks_memory(w);
    }
}

static void forget_ended_watchers(const qv_world *w, row_list *l) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < l->watcher_count; i++) {
        if (qv__find_effect(w, l->watchers[i].effect)) l->watchers[kept++] = l->watchers[i];
    }
    l->watcher_count = kept;
}

/* Those that a watcher has just removed are still shown, and wait for the next turn. */
static void free_departed(qv_world *w, row_list *l) {
    for (row **link = &l->noted, *r; (r = *link);) {
        if (qv__is_listed(r) || qv__is_shown(r)) {
            link = &r->next_noted;
            continue;
        }
        *link = r->next_noted;
        l->noted_count--;
        qv__row_free(w, l, r);
    }
}

void qv__publish(qv_world *w, void *user) {
    row_list *l = user;
    diff_list changes;
    if (!qv__follow_signal(w, l->node)) return;
    if (!qv__diff_rows(w, l, &changes)) {
        qv__run_lacks_memory(w);
        return;
    }
    forget_ended_watchers(w, l);
    for (uint32_t i = 0, count = l->watcher_count; i < count; i++) {
        if (!w->doomed && !(l->node->flags & NODE_ENDED)) tell(w, l, &l->watchers[i], changes);
    }
    qv__free(qv__allocator(w), changes.diffs);
    free_departed(w, l);
}

static qv_status watch(qv_world *w, const qv_list_watch_desc *desc, uint64_t *id) {
    if (!desc->run) return qv__mistake(w, "qv_list_watch: .run is NULL");
    row_list *l = qv__find_list(w, desc->list);
    if (!l) return QV_STALE;
    if (!RESERVE(qv__allocator(w), l->watchers, l->watcher_capacity, l->watcher_count + (size_t)1))
        return QV_NO_MEMORY;
    node *n = qv__node_create(w, NODE_EFFECT | NODE_BUILT_IN);
    if (!n) return QV_NO_MEMORY;
    n->user = desc->user;
    qv_status status =
        qv__node_adopt(w, n, &desc->owner, (label){.site = desc->site}, desc->release);
    if (status) {
        qv__node_end(w, n);
        return status;
    }
    *id = qv__slab_id(&n->item);
    l->watchers[l->watcher_count++] = (watcher){.effect = {*id}, .run = desc->run};
    qv__invalidate(w, l->publisher);
    return QV_OK;
}

qv_effect qv_list_watch_sized(qv_world *w, const qv_list_watch_desc *given, size_t size) {
    qv_list_watch_desc spare;
    const qv_list_watch_desc *desc = qv__descriptor(given, size, &spare, sizeof spare);
    uint64_t id = 0;
    qv_status status = qv__begin(w);
    if (!status) status = desc ? watch(w, desc, &id) : qv__bad_descriptor(w, "qv_list_watch");
    if (status && desc) qv__release(w, desc->release, desc->user);
    return (qv_effect){qv__end_with_handle(w, status, id)};
}
