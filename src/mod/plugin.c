/* Loading and unloading a plugin. */
#include "executor/call_frame.h"
#include "executor/error_report.h"
#include "loop/timer.h"
#include "machine/crowd/crowd.h"
#include "mod/mod.h"
#include "trace/recorder.h"

/* A release function may register something more, and so may the next. */
enum { MOST_TURNS = 100 };

static qv_mod *mod_of(mod_code *code) { return CONTAINER_OF(code, qv_mod, plugin_code); }

static qv_status admit(qv_world *w, const char *call, const char *site) {
    if (!qv__is_gated(w)) return QV_OK;
    return qv__report_at(w, site, QV_MISUSE,
                         "%s: the journal's replay could not open a library; call qv_journal_hold "
                         "before this, and qv_journal_note after it",
                         call);
}

static bool end(mod_code *code) {
    qv_mod *mod = mod_of(code);
    qv_world *w = mod->world;
    bool has_more = true;
    for (int turn = 0; has_more && turn < MOST_TURNS && !qv__is_closing(w); turn++) {
        qv_batch_begin(w);
        has_more = qv__end_plugin_callbacks(mod, turn == 0);
        qv_batch_end(w);
    }
    if (has_more) return false;
    qv_batch_begin(w);
    qv__release_plugin_types(mod);
    if (qv__recorder(w)) qv__forget_sites(&qv__recorder(w)->callbacks);
    mod->plugin = NULL;
    mod->code = NULL;
    qv_batch_end(w);
    return true;
}

/* Members are kept under their crowd's name, by which a load must know whose they are. */
static qv_status check_crowds(const qv_mod *mod) {
    library own = {.base = mod->library};
    EACH_CROWD(c, mod->world) {
        if (!c->binding.links.count || qv__mod_in_name(mod->world, qv_crowd_name(c)) == mod->tag ||
            !qv__library_holds(&own, (uintptr_t)c->runner.options.site))
            continue;
        return qv__report_at(mod->world, c->runner.options.site, QV_MISUSE,
                             "unloading the plugin %s would lose this crowd's members; give it a "
                             ".name that begins with \"%s.\"",
                             mod->name, mod->name);
    }
    return QV_OK;
}

static qv_status unload(mod_code *code) {
    qv_mod *mod = mod_of(code);
    qv_world *w = mod->world;
    qv_status status = admit(w, "qv_mod_unload", NULL);
    if (!status) status = qv__check_plugin_types_are_free(mod);
    if (!status) status = check_crowds(mod);
    if (!status) status = qv__switch_mod_off(mod);
    if (status || !mod->plugin) return status;
    return qv__report_at(w, NULL, QV_LOOP,
                         "the plugin %s keeps registering callbacks as it is unloaded; keep its "
                         "library open",
                         mod->name);
}

/* Starting it again would repeat those, so no save may bring them back as well. */
static void mark_repeating_timers(qv_mod *mod, event_loop *l, uint64_t first_order) {
    EACH_IN_SLAB(timer, t, &l->timers) {
        if (t->made.maker != BY_START_UP || t->entry.order < first_order) continue;
        mod->has_timers |= !t->made.marked && (t->run || t->every);
        t->made.marked |= t->every > 0;
    }
}

static qv_status run_start(qv_mod *mod, void *user) {
    qv_world *w = mod->world;
    uint64_t first_order = qv__tick(w);
    uint8_t outer = qv__swap_maker(w, BY_START_UP);
    qv_status status = mod->plugin->start ? mod->plugin->start(w, mod, user) : QV_OK;
    qv__swap_maker(w, outer);
    if (qv__loop_of(w)) mark_repeating_timers(mod, qv__loop_of(w), first_order);
    return status ? status : qv__take_back_members(mod);
}

static bool is_unlisted(const qv_world *w, const qv_type *type) {
    for (const qv_mod *mod = NULL; (mod = qv_next_mod((qv_world *)w, mod));) {
        if (mod->is_on && mod->plugin && mod->library &&
            qv__library_at((uintptr_t)type) == mod->library)
            return true;
    }
    return false;
}

static qv_status load(qv_mod *mod, const qv_plugin *plugin, void *user, const char *site) {
    qv_world *w = mod->world;
    qv_status status = qv__give_mod_code(mod, &mod->plugin_code, site);
    if (status) return status;
    uintptr_t base = qv__library_at((uintptr_t)plugin);
    mod->plugin_code = (mod_code){.unload = unload, .end = end};
    mod->plugin = plugin;
    mod->has_timers = mod->is_of_set_up = false;
    bool is_linked_in = base == qv__library_at((uintptr_t)site) ||
                        base == qv__library_at((uintptr_t)qv_plugin_load_at_);
    mod->library = is_linked_in ? 0 : base;
    status = qv__take_up_plugin_types(mod, site);
    if (status) {
        mod->plugin = NULL;
        mod->code = NULL;
        return status;
    }
    qv__refuse_unlisted_types(w, is_unlisted);
    bool was_waiting = qv_mod_state_of(mod) == QV_MOD_WAITING;
    status = qv__switch_mod_on(mod);
    if (!status) status = run_start(mod, user);
    if (!status || qv__is_closing(w)) return status;
    qv__report_at(w, site, status, "the plugin %s could not start: %s", mod->name,
                  qv_status_message(status));
    if (!was_waiting) qv__switch_mod_off(mod);
    if (mod->plugin) qv__end_mod_code(mod);
    return status;
}

qv_mod *qv_plugin_load_at_(qv_world *w, const qv_plugin *plugin, void *user, const char *site) {
    if (qv__is_missing(w, plugin, "qv_plugin_load")) return NULL;
    qv_status status = qv__require_root(w, "qv_plugin_load", site);
    if (!status) status = admit(w, "qv_plugin_load", site);
    if (!status && !qv__is_mod_name(plugin->name))
        status = qv__report_at(w, site, QV_MISUSE, "qv_plugin_load: .name " MOD_NAME_RULE);
    qv_mod *mod = status ? NULL : qv__mod_named(w, plugin->name);
    if (!status && !mod) status = qv_report(w, QV_NO_MEMORY, NULL);
    qv__world_pin(w);
    if (mod) status = load(mod, plugin, user, site);
    qv__set_last_status(w, status);
    return qv__world_unpin(w) || status ? NULL : mod;
}

qv_mod *qv_plugin_load_using(qv_world *w, const qv_plugin *plugin, void *user) {
    return qv_plugin_load_at_(w, plugin, user, NULL);
}

void qv__note_plugins_of_set_up(qv_world *w) {
    for (qv_mod *mod = NULL; (mod = qv_next_mod(w, mod));)
        mod->was_in_set_up = mod->is_of_set_up = mod->plugin;
}

qv_status qv__check_plugins_are_as_set_up(qv_world *w, qv_fault *fault) {
    for (const qv_mod *mod = NULL; (mod = qv_next_mod(w, mod));) {
        if (mod->plugin ? !mod->is_of_set_up : mod->was_in_set_up) {
            return qv__set_fault(fault, QV_PENDING,
                                 "the %s of the plugin %s would be lost, as only a note repeats it",
                                 mod->plugin ? "loading" : "unloading", mod->name);
        }
        if (mod->plugin && mod->has_timers) {
            return qv__set_fault(
                fault, QV_PENDING,
                "the times of the timers that the plugin %s started would be lost; "
                "use systems, or mark them transient",
                mod->name);
        }
    }
    return QV_OK;
}
