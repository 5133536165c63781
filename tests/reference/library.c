/* The library as a runtime, through its public API alone. */
#include <string.h>

#include "react/validate.h"
#include "reference/transcript.h"
#include "reference/types.h"
#include "support/world.h"

static struct {
    qv_world *world;
    qv_entity ids[MOST_ENTITIES];
    int id_count;
    qv_observer observers[MOST_OBSERVERS];
    qv_cleanup cleanups[FUEL];
    const qv_notice *being_heard;
    int endings_due; /* releases and cleanups that have yet to run */
    bool closing;    /* the order in which a world ends is not promised, so it is not compared */
} lib;

/* A spawn's callbacks meet the new entity before the call returns it. */
static int number_of(qv_entity e) {
    for (int number = 0; number <= lib.id_count; number++) {
        if (lib.ids[number] == e) return number;
    }
    assert_true(lib.id_count + 1 < MOST_ENTITIES);
    lib.ids[++lib.id_count] = e;
    return lib.id_count;
}

static const void *value_for(any_value *room, int type, int value) {
    return type == PARENT ? &lib.ids[value] : make_value(room, type, value);
}

static int value_of(int type, const void *value) {
    if (!value) return 0;
    if (type == PARENT) return number_of(((const qv_parent *)value)->entity);
    const int *number = number_in(value, type);
    return number ? *number : type == WET;
}

static void overwrite(int type, void *value, int replacement) {
    int *number = value ? number_in(value, type) : NULL;
    if (number) *number = replacement;
}

/* Tracing takes other paths, and must change no order. */
static void start(bool strict_pause) {
    static int worlds;
    memset(&lib, 0, sizeof lib);
    live_copies = 0;
    lib.world = open_world_with((qv_world_desc){.family_limit = 4 * FUEL, .repeat_limit = FUEL});
    if (++worlds % 7 == 0) qv_trace_start(lib.world, .capacity = 4096);
    assert_ok(qv_substate(lib.world, {types[PAUSE], &(int){1}}, .parent = types[MODE],
                          .patterns = patterns_for(MODE, ONE_OR_TWO), .strict = strict_pause));
}

static bool follows_from_a_write(const qv_trace_entry *e, const qv_trace_entry *cause) {
    return strcmp(e->kind, "dying") == 0 || strcmp(e->kind, "derived") == 0 ||
           strcmp(cause->kind, "derived") == 0;
}

static void check_causes(void) {
    qv_trace *trace = qv_trace_take(lib.world, 0);
    for (size_t i = 0; i < qv_trace_count(trace); i++) {
        const qv_trace_entry *e = qv_trace_at(trace, i);
        const qv_trace_entry *cause = e->cause ? qv_trace_at(trace, e->cause - 1) : NULL;
        assert_true(!cause || (cause->id < e->id && cause->tree == e->tree));
        if (strcmp(e->kind, "observer") == 0) {
            assert_true(cause && !cause->is_run && cause->entity == e->entity &&
                        strcmp(cause->type, e->type) == 0);
        } else if (!e->is_run) {
            assert_true(!cause || cause->is_run || follows_from_a_write(e, cause));
        }
    }
    qv_trace_destroy(trace);
}

static void finish(void) {
    check_causes();
    validate_world(lib.world);
    lib.closing = true;
    close_world(lib.world);
    assert_int_equal(live_copies, 0);
    assert_int_equal(lib.endings_due, 0);
}

static void batch(void (*body)(void)) {
    qv_batch_begin(lib.world);
    body();
    assert_ok(qv_batch_end(lib.world));
}

static int entity_count(void) { return lib.id_count; }

static bool alive(int e) { return qv_alive(lib.world, lib.ids[e]); }

static bool dying(int e) { return qv_dying(lib.world, lib.ids[e]); }

static int get(int e, int type) {
    return value_of(type, qv_get_value(lib.world, lib.ids[e], types[type]));
}

static int owning_values(void) { return live_copies; }

static int spawn(const typed_value *values, int count) {
    any_value rooms[TYPES];
    qv_value list[TYPES] = {0};
    for (int i = 0; i < count; i++) {
        int type = values[i].type;
        list[i] = (qv_value){types[type], value_for(&rooms[i], type, values[i].value)};
    }
    return number_of(count ? qv_spawn_with_values(lib.world, list) : qv_spawn(lib.world));
}

static qv_status despawn(int e) { return qv_despawn(lib.world, lib.ids[e]); }

static qv_status set(int e, int type, int value) {
    any_value room;
    return qv_set_value(lib.world, lib.ids[e], types[type], value_for(&room, type, value));
}

static qv_status remove_component(int e, int type) {
    return qv_remove_value(lib.world, lib.ids[e], types[type]);
}

static int edit(int e, int type, int value, bool quiet) {
    unsigned flags = QV_EDIT_TRY | (quiet ? QV_EDIT_QUIET : 0);
    void *place = qv_edit_value(lib.world, lib.ids[e], types[type], flags);
    int found = value_of(type, place);
    overwrite(type, place, value);
    return found;
}

static void hooked(int kind, const qv_hook_call *call) {
    if (lib.closing) return;
    int type = type_number(call->type);
    int e = number_of(call->entity);
    program_hooked(kind, e, type, value_of(type, call->value), call->despawning);
}

HOOK(on_add) { hooked(ADD_HOOK, call); }
HOOK(on_replace) { hooked(REPLACE_HOOK, call); }
HOOK(on_insert) { hooked(INSERT_HOOK, call); }
HOOK(on_despawn) { hooked(DESPAWN_HOOK, call); }
HOOK(on_remove) { hooked(REMOVE_HOOK, call); }

static void hook(int kind, int type) {
    qv_hook_desc *desc = &(qv_hook_desc){.type = types[type]};
    if (kind == ADD_HOOK) desc->add = on_add;
    if (kind == REPLACE_HOOK) desc->replace = on_replace;
    if (kind == INSERT_HOOK) desc->insert = on_insert;
    if (kind == DESPAWN_HOOK) desc->despawn = on_despawn;
    if (kind == REMOVE_HOOK) desc->remove = on_remove;
    assert_ok(qv_hook_using(lib.world, desc));
}

ROWS(visit_run) {
    const query_spec *spec = user;
    const qv_type *type = types[spec->column];
    bool edits = spec->access != QV_ACCESS_READ;
    char *column = edits ? qv_edit_column_values(rows, type) : (char *)qv_column_values(rows, type);
    assert_true(rows->count > 0);
    for (size_t i = 0; i < rows->count; i++) {
        int e = number_of(qv_row_entity(rows, i));
        char *place = column + i * type->size;
        transcript_note_visit(spec->id, e);
        int value = program_visits(e, spec->column, value_of(spec->column, place));
        if (edits) overwrite(spec->column, place, value);
    }
    transcript_note_visit(spec->id, 0);
    program_ends_run();
}

static void query(const query_spec *spec) {
    qv_query_desc desc = {.run = visit_run, .user = (void *)spec};
    qv_term *term = desc.terms;
    *term++ = (qv_term){.type = types[spec->column], .access = spec->access};
    if (spec->with) *term++ = (qv_term){.type = types[spec->with]};
    if (spec->without) *term = (qv_term){.type = types[spec->without], .access = QV_ACCESS_WITHOUT};
    assert_ok(qv_query_using(lib.world, &desc));
}

static void patch(qv_world *w, void *value, void *user) { *(int *)value = patched(*(int *)value); }

static qv_status request(int e, int type, state_request what) {
    if (what == PATCH) return qv_patch_value(lib.world, lib.ids[e], types[type], patch, NULL);
    if (what == KEEP) return qv_keep_value(lib.world, lib.ids[e], types[type]);
    return qv_reenter_value(lib.world, lib.ids[e], types[type]);
}

static qv_status emit(int e, int type, int payload, bool settled) {
    any_value room;
    const void *value = make_value(&room, type, payload);
    if (settled) {
        return qv_send(lib.world, {types[type], value}, .targets = e ? &lib.ids[e] : NULL,
                       .target_count = e != 0, .settled = true);
    }
    return e ? qv_emit_value(lib.world, lib.ids[e], types[type], value)
             : qv_broadcast_value(lib.world, types[type], value);
}

static void amend(int payload) {
    const qv_notice *n = lib.being_heard;
    overwrite(type_number(n->type), qv_amend_value(n, n->type), payload);
}

static void stop_event(bool only_bubbling) {
    assert_ok(only_bubbling ? qv_stop_bubbling(lib.being_heard) : qv_stop(lib.being_heard));
}

OBSERVER(hear) {
    int type = type_number(n->type);
    heard h = {.kind = n->kind, .type = type, .despawning = n->despawning, .reentry = n->reentry};
    h.entity = number_of(n->entity);
    h.target = number_of(n->target);
    h.before = value_of(type, n->before);
    h.after = value_of(type, n->after);
    lib.being_heard = n;
    program_hears((int)((qv_observer *)user - lib.observers), h);

    /* A write's values outlast whatever the observer did to the component. */
    if (n->kind != QV_ADD && n->kind != QV_CHANGE) return;
    assert_int_equal(value_of(type, n->before), h.before);
    assert_int_equal(value_of(type, n->after), h.after);
}

static void release(qv_world *w, void *user) {
    lib.endings_due--;
    if (!lib.closing) program_releases((int)((qv_observer *)user - lib.observers));
}

static qv_owner owner_for(owner o) {
    return (qv_owner){o.kind, lib.ids[o.entity], types[o.type],
                      .patterns = patterns_for(o.type, o.pattern)};
}

typedef struct type_lists {
    const qv_type *with[3], *without[2];
} type_lists;

static qv_trigger trigger_for(const interest *i, type_lists *lists) {
    const filter *f = &filters[i->filter];
    *lists = (type_lists){{types[f->with[0]], types[f->with[1]]}, {types[f->without]}};
    return (qv_trigger){.kind = i->kind,
                        .delivery = i->delivery,
                        .type = types[i->type],
                        .entity = lib.ids[i->entity],
                        .with = i->filter ? lists->with : NULL,
                        .without = i->filter ? lists->without : NULL,
                        .from = patterns_for(i->type, i->from),
                        .to = patterns_for(i->type, i->to)};
}

static qv_status observe(int id, const observer_spec *spec) {
    type_lists lists;
    type_lists own = {{types[spec->with]}, {types[spec->without]}};
    qv_observer_desc desc = {
        .on = {trigger_for(spec->interests, &lists)},
        .run = hear,
        .user = &lib.observers[id],
        .release = spec->has_release ? release : NULL,
        .priority = (int16_t)spec->priority,
        .once = spec->once,
        .owner = owner_for(spec->owner),
        .with = spec->with ? own.with : NULL,
        .without = spec->without ? own.without : NULL,
    };
    if (spec->when)
        desc.when = (qv_condition){QV_NONE, types[MODE], patterns_for(MODE, spec->when)};
    lib.endings_due += spec->has_release;
    lib.observers[id] = qv_observe_using(lib.world, &desc);
    qv_status status = qv_last_status(lib.world);
    for (int i = 1; i < spec->count && !status; i++) {
        qv_trigger trigger = trigger_for(&spec->interests[i], &lists);
        assert_ok(qv_observer_add(lib.world, lib.observers[id], trigger));
    }
    return status;
}

static qv_status revoke_observer(int id) {
    return qv_observer_revoke(lib.world, lib.observers[id]);
}

static qv_status pause_observer(int id, bool paused) {
    return (paused ? qv_observer_pause : qv_observer_resume)(lib.world, lib.observers[id]);
}

static qv_status tie(int e, owner o) { return qv_tie(lib.world, lib.ids[e], owner_for(o)); }

static void clean_up(qv_world *w, void *user) {
    lib.endings_due--;
    if (!lib.closing) program_cleans_up((int)((qv_cleanup *)user - lib.cleanups));
}

static qv_status add_cleanup(int id, owner o) {
    lib.cleanups[id] = qv_cleanup_create(lib.world, owner_for(o), clean_up, &lib.cleanups[id]);
    lib.endings_due += lib.cleanups[id].id != 0;
    return qv_last_status(lib.world);
}

static qv_status cancel_cleanup(int id) {
    qv_status status = qv_cleanup_cancel(lib.world, lib.cleanups[id]);
    lib.endings_due -= status == QV_OK;
    return status;
}

const runtime library = {
    .start = start,
    .finish = finish,
    .batch = batch,
    .entity_count = entity_count,
    .alive = alive,
    .dying = dying,
    .get = get,
    .owning_values = owning_values,
    .spawn = spawn,
    .despawn = despawn,
    .set = set,
    .remove = remove_component,
    .edit = edit,
    .hook = hook,
    .query = query,
    .request = request,
    .emit = emit,
    .amend = amend,
    .stop_event = stop_event,
    .observe = observe,
    .revoke = revoke_observer,
    .pause = pause_observer,
    .tie = tie,
    .add_cleanup = add_cleanup,
    .cancel_cleanup = cancel_cleanup,
};
