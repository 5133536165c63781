/* qv.cleanup: a function that is called when its owner ends. */
#include "lua/bindings/handles/handle.h"

typedef struct cleanup_handle {
    handle h;
    bool is_cancelled; /* in a trial, so it is yet to be released */
} cleanup_handle;

static qv_cleanup cleanup_of(const handle *h) { return (qv_cleanup){h->id}; }

static void run_cleanup(qv_world *w, void *user) {
    handle *h = user;
    h->phase = ENDED;
    call_frame f = {.by = &h->by};
    if (!((cleanup_handle *)h)->is_cancelled && qv__begin_handle_call(h, &f))
        qv__finish_call(h->by.script, &f, 0);
    qv__release_handle(w, h);
}

static bool is_over(qv_world *w, const handle *h) {
    return !qv__cleanup_is_pending(w, cleanup_of(h));
}

static qv_status start_cleanup(qv_world *w, handle *h) {
    return qv__started_as(w, h, qv_cleanup_create(w, h->owner, run_cleanup, h).id);
}

/* One that is running is no longer there to cancel, and releases itself. A mirror that a reload
 * replaces makes its things again, so its cleanups free the old ones. */
static void stop_cleanup(qv_world *w, handle *h) {
    bool *is_cancelled = &((cleanup_handle *)h)->is_cancelled;
    if (is_over(w, h) && qv__can_be_taken_back(w)) return;
    if (qv__run_cleanup_if_kept(w, cleanup_of(h))) {
        *is_cancelled = qv__log_bytes(w, is_cancelled, sizeof *is_cancelled);
        return;
    }
    if (qv_cleanup_cancel(w, cleanup_of(h)) != QV_OK) return;
    (h->is_mirrored && h->by.script->is_replacing ? run_cleanup : qv__release_handle)(w, h);
}

handle *qv__new_cleanup(lua_State *L, int index) {
    static const handle_kind kind = {CLASS_HANDLE, start_cleanup, stop_cleanup,
                                     .released_on_failure = true, .is_over = is_over};
    return qv__new_handle(L, &kind, sizeof(cleanup_handle), index, 0);
}

static int cleanup(lua_State *L) {
    enum { OWNER = 1, FUNCTION, SELF, ANCHORS };
    qv__check_function(L, FUNCTION, "a cleanup");
    lua_settop(L, FUNCTION);
    handle *h = qv__new_cleanup(L, FUNCTION);
    h->owner = qv__check_owner(L, OWNER, ANCHORS);
    return qv__launch(L, SELF);
}

void qv__open_cleanups(lua_State *L) { luaL_setfuncs(L, FUNCTION_LIST({"cleanup", cleanup}), 0); }
